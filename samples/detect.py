"""Finds the objects in each frame of a video file or a camera, and writes the video with their boxes drawn in.

    python3 detect.py MODEL LABELS VIDEO|CAMERA_NUMBER OUTPUT.avi

It needs an OpenCV that was built with this module: see docs/cv2.md.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np


def frames_of(video: cv2.VideoCapture) -> Iterator[np.ndarray]:
    while True:
        more, frame = video.read()
        if not more:
            return
        yield frame


def main(model: str, labels: str, source: str, output: str) -> None:
    if Path(source).resolve() == Path(output).resolve():
        sys.exit(f"{output} is the input")
    cv2.oclnet.selectDevice()
    print("running on", cv2.oclnet.getDeviceName() or "the CPU path", file=sys.stderr)

    # A Darknet model says what pixels it takes. Tell others with Net.setInputParams.
    detector = cv2.oclnet.Detector.create(cv2.oclnet.readNet(model))
    detector.setLabels(cv2.oclnet.readLabels(labels))

    video = cv2.VideoCapture(int(source) if source.isdecimal() else source)
    if not video.isOpened():
        sys.exit(f"cannot open {source}")
    size = round(video.get(cv2.CAP_PROP_FRAME_WIDTH)), round(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
    writer = cv2.VideoWriter(output, cv2.VideoWriter_fourcc(*"MJPG"), video.get(cv2.CAP_PROP_FPS) or 30, size)
    if not writer.isOpened():
        sys.exit(f"cannot write {output}")

    try:
        for index, frame in enumerate(frames_of(video)):
            # A UMat is on the device, where any of OpenCV's functions could work on it first.
            detections = detector.detect(cv2.UMat(frame))
            for found in detections:
                print(f"frame {index}: {found.label} {found.score:.2f} at", *map(round, found.box))
            cv2.oclnet.drawDetections(frame, detections)
            writer.write(frame)
    finally:
        writer.release()  # also after Ctrl-C, so that the file is whole


if __name__ == "__main__":
    if len(sys.argv) != 5:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    try:
        main(*sys.argv[1:])
    except cv2.error as error:
        sys.exit(str(error))
