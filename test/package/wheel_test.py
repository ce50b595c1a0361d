import importlib.metadata
from pathlib import Path

import oclnet
import pytest


def test_each_bundled_library_has_its_licence():
    libraries = sorted(Path(oclnet.__file__).parent.with_name("oclnet.libs").glob("*"))
    if not libraries:
        pytest.skip("this is not the wheel of scripts/wheel")
    package = importlib.metadata.distribution("oclnet")
    lines = package.read_text("licenses/bundled/README.txt").splitlines()
    index = dict(line.split(": ") for line in lines if ": " in line)
    for library in libraries:
        assert "copyright" in package.read_text(f"licenses/bundled/{index[library.name].partition(';')[0]}").lower()
