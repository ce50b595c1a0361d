#!/usr/bin/env python3
"""Trains the built-in 2x upscaler and writes it as ONNX. README.md beside this file is its model card.

Needs torch, onnx, opencv-python and scikit-image, whose bundled pictures are the training set.
"""

import argparse
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import skimage.data
import torch
from numpy.typing import NDArray

Picture = NDArray[Any]

# Only what scikit-image documents as CC0 or public domain, with how often each is drawn.
PHOTOS = {
    "camera": 5,
    "coffee": 5,
    "chelsea": 3,
    "rocket": 2,
    "brick": 1,
    "grass": 1,
    "gravel": 1,
    "text": 1,
    "hubble_deep_field": 0.5,
    "retina": 0.5,
}
CHANNELS = [3, 32, 32, 32, 32, 12]
MARGIN = len(CHANNELS) - 1  # input pixels that the unpadded convolutions take from each edge
SHEET = 160  # the side of the pictures that patches are cut from
PATCH = 96  # the side of a patch before it is halved
BATCH = 64
LEARNING_RATE = 2e-3


def random_view(photos: list[Picture], random: np.random.Generator) -> Picture:
    """A square of a photo: turned, reduced and recoloured. Floats in 0..255."""
    odds = np.array(list(PHOTOS.values()))
    photo = photos[random.choice(len(photos), p=odds / odds.sum())]
    height, width = photo.shape[:2]
    side = min(height, width, SHEET if random.random() < 0.35 else int(SHEET * random.uniform(1.1, 2.2)))
    if side > 1.3 * SHEET and random.random() < 0.6:
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(0, 90), 1)
        photo = cv2.warpAffine(photo, turn, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    top, left = random.integers(height - side + 1), random.integers(width - side + 1)
    view = cv2.resize(photo[top : top + side, left : left + side], (SHEET, SHEET), interpolation=cv2.INTER_AREA)
    view = np.rot90(view[:: random.choice([-1, 1])], int(random.integers(4))).astype(np.float32)
    view = view[..., random.permutation(3)] if view.ndim == 3 else np.dstack([view] * 3)
    if random.random() < 0.2:
        view = 255 - view
    gain = random.uniform(0.7, 1.3) * random.uniform(0.85, 1.15, 3)
    return np.asarray((view * gain + random.uniform(-20, 20, 3)).clip(0, 255), np.float32)


def collage(photos: list[Picture], random: np.random.Generator) -> Picture:
    """Textured shapes and lines that hide each other: the coloured edges that ten photos have too few of."""
    side = 3 * SHEET
    textures = [cv2.resize(random_view(photos, random), (side, side), interpolation=cv2.INTER_CUBIC) for _ in range(2)]
    layers = np.zeros((side, side), np.uint8)
    count = int(random.integers(20, 200))
    for layer in range(1, count):
        x, y = random.integers(side, size=2).tolist()
        reach = int(side * 0.4 * 0.04 ** random.random())
        corners = (random.integers(-reach, reach + 1, (4, 2)) + [x, y]).astype(np.int32)
        kind = random.integers(4)
        if kind == 0:
            cv2.fillPoly(layers, [corners], layer)
        elif kind == 1:
            cv2.polylines(layers, [corners], False, layer, int(random.integers(2, 9)))
        else:
            axes = (reach, int(reach * random.uniform(0.2, 1)))
            outline = int(random.integers(2, 9)) if kind == 2 else cv2.FILLED
            cv2.ellipse(layers, (x, y), axes, random.uniform(0, 180), 0, 360, layer, outline)
    colours = random.uniform(0, 255, (count, 1)) + random.normal(0, random.uniform(5, 45), (count, 3))
    even, odd = (each - each.mean((0, 1)) for each in textures)
    texture = np.where(layers[..., None] % 2 == 0, even, odd)
    picture = (colours.astype(np.float32)[layers] + texture * np.float32(random.uniform(0.2, 0.8))).clip(0, 255)
    picture = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.5, 2.2))
    return np.asarray(cv2.resize(picture, (SHEET, SHEET), interpolation=cv2.INTER_AREA))


def make_sheet(photos: list[Picture], seed: int) -> Picture:
    random = np.random.default_rng(seed)
    sheet = (collage if random.random() < 0.25 else random_view)(photos, random).round().astype(np.uint8)
    if random.random() < 0.3:
        _, jpeg = cv2.imencode(".jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(80, 99))])
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return sheet


def make_sheets(count: int) -> torch.Tensor:
    photos = [getattr(skimage.data, name)() for name in PHOTOS]
    with ThreadPoolExecutor() as pool:
        return torch.from_numpy(np.stack(list(pool.map(lambda seed: make_sheet(photos, seed), range(count)))))


def random_patches(sheets: torch.Tensor) -> torch.Tensor:
    """A batch as NCHW in 0..1, cut without leaving the device."""
    span = torch.arange(PATCH, device=sheets.device)
    index = torch.randint(len(sheets), (BATCH, 1, 1), device=sheets.device)
    top, left = torch.randint(SHEET - PATCH + 1, (2, BATCH, 1, 1), device=sheets.device)
    return sheets[index, top + span[:, None], left + span].permute(0, 3, 1, 2) / 255


class Model:
    """Unpadded 3x3 convolutions at the low resolution, then DepthToSpace.

    The first three channels of each layer are fixed to hand the input on. That is a skip connection which costs no
    pass over memory.
    """

    def __init__(self, device: torch.device) -> None:
        self.weights: list[torch.Tensor] = []
        self.biases: list[torch.Tensor] = []
        self.slopes: list[torch.Tensor] = []
        for inputs, outputs in pairwise(CHANNELS):
            weight = torch.randn(outputs, inputs, 3, 3) / math.sqrt(9 * inputs)
            if outputs == CHANNELS[-1]:
                weight *= 0.01
                weight[:, :3, 1, 1] = torch.eye(3).repeat(4, 1)
            else:
                weight[:3] = 0
                weight[:3, :3, 1, 1] = torch.eye(3)
                self.slopes.append(torch.tensor([1.0] * 3 + [0.2] * (outputs - 3), device=device))
            self.weights.append(weight.to(device, memory_format=torch.channels_last))
            self.biases.append(torch.zeros(outputs, device=device))
        self.parameters = [each.requires_grad_() for each in self.weights + self.biases + self.slopes]

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        x = x - 0.5
        for weight, bias, slope in zip(self.weights, self.biases, self.slopes, strict=False):
            x = torch.prelu(torch.conv2d(x, weight, bias), slope)
        x = torch.conv2d(x, self.weights[-1], self.biases[-1]) + 0.5
        batch, _, height, width = x.shape
        return x.reshape(batch, 2, 2, 3, height, width).permute(0, 3, 4, 1, 5, 2).reshape(batch, 3, 2 * height, -1)

    def keep_skip_connection(self) -> None:
        for parameter in self.weights[:-1] + self.biases[:-1] + self.slopes:
            parameter.grad[:3].zero_()


def replayed(step: Callable[[], None]) -> Callable[[], None]:
    """The step as a CUDA graph: a net this small is otherwise bound by launching its kernels."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda: graph.replay()


def train(model: Model, sheets: torch.Tensor, seconds: float) -> None:
    rate = torch.tensor(1e-5, device=sheets.device)
    mean_error = torch.zeros((), device=sheets.device)
    optimizer = torch.optim.Adam(model.parameters, rate, (0.9, 0.99), fused=True, capturable=sheets.is_cuda)

    def step() -> None:
        optimizer.zero_grad()
        large = random_patches(sheets)
        small = (torch.nn.functional.avg_pool2d(large, 2) * 255 + 0.501).floor() / 255  # as INTER_AREA rounds
        cut = slice(2 * MARGIN, -2 * MARGIN)
        error = ((model(small) - large[..., cut, cut]).square().mean((1, 2, 3)) + 1e-6).sqrt().mean()
        error.backward()
        model.keep_skip_connection()
        optimizer.step()
        mean_error.lerp_(error.detach(), 0.01)

    run, burst = (replayed(step), 50) if sheets.is_cuda else (step, 1)
    start, steps = time.monotonic(), 0
    while (progress := (time.monotonic() - start) / seconds) < 1:
        rate.fill_(LEARNING_RATE * min(progress * 50, 1 - progress))
        for _ in range(burst):
            run()
        steps += burst
        levels = 255 * mean_error.item()  # waits, so that the clock follows the device
        if steps % 5000 == 0:
            print(f"step {steps}: {levels:.3f} levels of error")
    print(f"{steps} steps")


def export(model: Model, path: Path) -> None:
    weights, biases, slopes = (
        [each.detach().cpu().numpy().copy() for each in group] for group in (model.weights, model.biases, model.slopes)
    )
    biases[0] -= 0.5 * weights[0].sum((1, 2, 3))
    biases[-1] += 0.5
    constants: dict[str, NDArray[np.float32]] = {}
    nodes, value = [], "input"
    for number, (weight, bias) in enumerate(zip(weights, biases, strict=True), 1):
        conv, prelu = f"conv{number}", f"prelu{number}"
        constants |= {f"{conv}.weight": weight, f"{conv}.bias": bias}
        nodes.append(onnx.helper.make_node("Conv", [value, f"{conv}.weight", f"{conv}.bias"], [conv], conv))
        value = conv
        if number <= len(slopes):
            constants[f"{prelu}.slope"] = slopes[number - 1].reshape(-1, 1, 1)
            nodes.append(onnx.helper.make_node("PRelu", [conv, f"{prelu}.slope"], [prelu], prelu))
            value = prelu
    nodes.append(onnx.helper.make_node("DepthToSpace", [value], ["output"], "spread", blocksize=2))
    graph = onnx.helper.make_graph(
        nodes,
        "upscale2x",
        [onnx.helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, ["n", 3, "height", "width"])],
        [onnx.helper.make_tensor_value_info("output", onnx.TensorProto.FLOAT, ["n", 3, "rows", "columns"])],
        [onnx.numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    file = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=7)
    onnx.save(file, path)
    onnx.checker.check_model(file)


def report(model: Model, path: Path) -> None:
    """Halves a picture, enlarges it again, and prints the PSNR beside that of bicubic."""
    picture = np.asarray(cv2.imread(str(path)))
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    picture = np.ascontiguousarray(picture[: 2 * height, : 2 * width, ::-1])
    small = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    padded = torch.from_numpy(np.pad(small, [(MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)], "edge"))
    with torch.no_grad():
        large = model(padded.to(model.weights[0].device).permute(2, 0, 1)[None] / 255)
    ours = (large[0] * 255).round().clamp(0, 255).byte().permute(1, 2, 0).contiguous().cpu().numpy()
    cubic = cv2.resize(small, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    print(f"{path.name}: {cv2.PSNR(picture, ours):.2f} dB, bicubic {cv2.PSNR(picture, cubic):.2f} dB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the ONNX file to write")
    parser.add_argument("--seconds", type=float, default=40, help="how long to train")
    parser.add_argument("--sheets", type=int, default=2000, help="how many augmented pictures to train on")
    parser.add_argument("--report", type=Path, nargs="*", default=[], help="pictures to measure the result on")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = Model(device)
    train(model, make_sheets(arguments.sheets).to(device), arguments.seconds)
    export(model, arguments.output)
    for path in arguments.report:
        report(model, path)


if __name__ == "__main__":
    main()
