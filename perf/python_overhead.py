#!/usr/bin/env python3
"""Times calls of the Python package beside the same calls on a Mat from C++.

The two take turns, call by call, so that a busy machine slows both alike. Each timed call follows one that warms up.
"""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable

import cv2
import numpy as np
import oclnet


def seconds_of(call: Callable[[], object]) -> float:
    call()
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detector", help="a model")
    parser.add_argument("photo", help="of at least 128x128")
    parser.add_argument("--backend", choices=["cpu", "opencl"], default="cpu")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--program", default="build/bin/perf_mat_calls")
    options = parser.parse_args()

    detector = oclnet.Detector(options.detector, backend=options.backend)
    upscaler = oclnet.Upscaler(backend=options.backend)
    photo = np.asarray(cv2.imread(options.photo))
    corner, tensor = photo[:128, :128].copy(), np.zeros((1, 3, 12, 12), np.float32)
    calls: dict[str, Callable[[], object]] = {
        "detect": lambda: detector(photo),
        "upscale": lambda: upscaler(corner),
        "forward": lambda: upscaler.net.forward(tensor),
        "blur": lambda: oclnet.gaussian_blur(corner, 1),
    }

    print("| call | C++, µs | Python, µs | longer by |\n| --- | --: | --: | --: |")
    command = [options.program, options.backend, options.detector, options.photo]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        assert program.stdin and program.stdout
        for name, call in calls.items():
            pairs = []
            for _ in range(options.runs):
                print(name, file=program.stdin, flush=True)
                pairs.append((float(program.stdout.readline()), seconds_of(call)))
            cpp, python = (1e6 * statistics.median(times) for times in zip(*pairs))
            print(f"| {name} | {cpp:.0f} | {python:.0f} | {python - cpp:.0f} µs, {python / cpp - 1:.1%} |", flush=True)


if __name__ == "__main__":
    main()
