import os
from pathlib import Path

import cv2
import oclnet
import pytest

DATA = Path(os.environ.get("OCLNET_TEST_DATA", Path(__file__).parents[3] / "shared")) / "models"
STREET = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")


def needed(path):
    if not path.exists():
        pytest.skip(f"{path} is missing; see OCLNET_TEST_DATA in the README")
    return path


@pytest.fixture(scope="session", autouse=True)
def cache_off():
    oclnet.set_cache_directory(None)


@pytest.fixture(scope="session")
def model():
    return lambda name: needed(DATA / name)


@pytest.fixture(scope="session")
def photo(model):
    return lambda name: cv2.imread(str(model(f"images/{name}.jpg")))


@pytest.fixture
def street():
    def frames(count):
        video, frame = cv2.VideoCapture(str(STREET)), None
        for _ in range(count):
            _, frame = video.read(frame)  # one buffer for all
            yield frame

    needed(STREET)
    return frames


@pytest.fixture(scope="session")
def yolo(model):
    def make(**settings):
        labels = model("yolo-fastest-1.1/coco.names")
        return oclnet.Detector(model("yolo-fastest-1.1/yolo-fastest-1.1.cfg"), labels=labels, **settings)

    return make
