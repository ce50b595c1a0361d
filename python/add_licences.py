"""Adds to a wheel from auditwheel the licence of everything in it that is not oclnet's. scripts/wheel runs it.

    add_licences.py WHEEL [DEBIAN_PACKAGE]...

Each bundled library gets the copyright file of its Debian package, with the texts that this refers to. So do the packages
that are named, which are those of header-only libraries. It needs the packages wheel and nanobind.
"""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMMON = Path("/usr/share/common-licenses")
ORIGINAL_NAMES = {"libXlib": "libX11"}  # as scripts/wheel renames them


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def package_of(library: Path) -> str:
    """auditwheel has made libz.so.1.2.13 into libz-0123abcd.so.1.2.13."""
    stem, _, version = library.name.partition(".")
    stem = re.sub(r"-[0-9a-f]{8}$", "", stem)
    owners = output_of("dpkg-query", "--search", f"*/{ORIGINAL_NAMES.get(stem, stem)}.{version}")
    packages = {line.partition(":")[0] for line in owners.splitlines() if "diversion " not in line}
    if len(packages) != 1:
        sys.exit(f"{library.name} may be from any of {', '.join(sorted(packages))}")
    return packages.pop()


def add_debian_licence(package: str, folder: Path) -> str:
    """Returns where the package's source is to be had."""
    terms = Path("/usr/share/doc", package, "copyright")
    if not terms.exists():
        sys.exit(f"{terms} is missing; install {package} again, with no path-exclude for it in /etc/dpkg")
    shutil.copyfile(terms, folder / f"{package}.txt")
    for name in re.findall(r"common-licenses/([\w.-]*\w)", terms.read_text("utf-8", "replace")):
        if (COMMON / name).exists():
            shutil.copyfile(COMMON / name, folder / COMMON.name / name)
    source = output_of("dpkg-query", "--show", "--showformat=${source:Package}=${source:Version}\n", package)
    return f"apt-get source {source.split()[0]}"


def nanobind_licences() -> str:
    """That of robin_map is only in the comment that opens its headers."""
    root = importlib.metadata.distribution("nanobind")
    files = {file.name: file for file in root.files or ()}
    return files["LICENSE"].read_text() + "\n" + files["robin_map.h"].read_text().partition("*/")[0] + "*/\n"


def add_licences(tree: Path, header_packages: list[str]) -> None:
    (info,) = tree.glob("*.dist-info")
    folder = info / "licenses/bundled"
    (folder / COMMON.name).mkdir(parents=True)

    owners = {library.name: package_of(library) for library in sorted(tree.glob("*.libs/*"))}
    owners |= {f"the headers of {package}": package for package in header_packages}
    lines = [f"{what}: {package}.txt; {add_debian_licence(package, folder)}" for what, package in owners.items()]

    (folder / "nanobind.txt").write_text(nanobind_licences())
    lines.append("nanobind and its robin_map, which are compiled in: nanobind.txt")

    system = re.findall(r'(?m)^PRETTY_NAME="(.*)"', Path("/etc/os-release").read_text())[0]
    opening = (
        f"What this wheel holds beside oclnet, with the file that has its terms, and how to get its source on\n{system}.\n"
        f"The texts that those files refer to in {COMMON} are in the folder {COMMON.name}.\n"
    )
    (folder / "README.txt").write_text("\n".join([opening, *lines, ""]))


def main(wheel: str, *header_packages: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output_of(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel)
        (tree,) = Path(scratch).iterdir()
        add_licences(tree, list(header_packages))
        Path(wheel).unlink()
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", Path(wheel).parent, tree)


if __name__ == "__main__":
    main(*sys.argv[1:])
