#!/usr/bin/env python3
"""Trains the built-in 2x upscaler and writes it as ONNX. README.md beside this file is its model card.

Needs torch, onnx, pillow and scikit-image, whose bundled pictures are the training set.
"""

import argparse
import io
import math
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import skimage.data
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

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
COMPRESSED = 0.5  # the share of the patches that go through JPEG after halving
QUALITIES = range(35, 96)


@cache
def load_photo(name: str) -> Image.Image:
    return Image.fromarray(getattr(skimage.data, name)()).convert("RGB")


def through_jpeg(picture: Image.Image, quality: int) -> Image.Image:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return Image.open(file)


def as_image(picture: Picture) -> Image.Image:
    return Image.fromarray(picture.clip(0, 255).round().astype(np.uint8))


def random_view(random: np.random.Generator) -> Image.Image:
    """A square of a photo: turned, reduced and recoloured."""
    odds = np.array(list(PHOTOS.values()))
    photo = load_photo(list(PHOTOS)[random.choice(len(PHOTOS), p=odds / odds.sum())])
    side = min(*photo.size, SHEET if random.random() < 0.35 else int(SHEET * random.uniform(1.1, 2.2)))
    turns = side > 1.3 * SHEET and random.random() < 0.6
    margin = side // 4 if turns else 0
    left, top = (int(random.integers(length - side + 1)) for length in photo.size)
    padded = np.pad(np.asarray(photo), [(margin, margin), (margin, margin), (0, 0)], "reflect")
    square = Image.fromarray(padded[top : top + side + 2 * margin, left : left + side + 2 * margin])
    square = square.rotate(random.uniform(0, 90) if turns else 0, Image.Resampling.BICUBIC)
    square = square.crop((margin, margin, margin + side, margin + side))
    view = np.asarray(square.resize((SHEET, SHEET), Image.Resampling.HAMMING), np.float32)
    view = np.rot90(view[:: random.choice([-1, 1])], int(random.integers(4)))
    view = view[..., random.permutation(3)]
    if random.random() < 0.2:
        view = 255 - view
    gain = random.uniform(0.7, 1.3) * random.uniform(0.85, 1.15, 3)
    return as_image(view * gain + random.uniform(-20, 20, 3))


def collage(random: np.random.Generator) -> Image.Image:
    """Textured shapes and lines that hide each other: the coloured edges that ten photos have too few of."""
    side = 3 * SHEET
    textures = [np.asarray(random_view(random).resize((side, side)), np.float32) for _ in range(2)]
    canvas = Image.new("L", (side, side))
    pen = ImageDraw.Draw(canvas)
    count = int(random.integers(20, 200))
    for layer in range(1, count):
        reach = side * 0.4 * 0.04 ** random.random()
        if random.random() < 0.5:
            corners = random.uniform(-reach, reach, (4, 2))
        else:
            angles = np.linspace(0, 2 * np.pi, 48)
            corners = reach * np.stack([np.cos(angles), np.cos(angles + random.uniform(0.3, 2.8))], 1)
        points = (corners + random.uniform(0, side, 2)).ravel().tolist()
        if random.random() < 0.5:
            pen.polygon(points, layer)
        else:
            pen.line(points, layer, int(random.integers(2, 9)))
    layers = np.asarray(canvas)
    colours = random.uniform(0, 255, (count, 1)) + random.normal(0, random.uniform(5, 45), (count, 3))
    even, odd = (each - each.mean((0, 1)) for each in textures)
    texture = np.where(layers[..., None] % 2 == 0, even, odd)
    picture = as_image(colours.astype(np.float32)[layers] + texture * np.float32(random.uniform(0.2, 0.8)))
    return picture.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 2.2))).reduce(3)


def smooth_colours(random: np.random.Generator) -> Image.Image:
    """Gradients between any colours, which the net must leave as they are."""
    cells = int(random.integers(3, 20))
    spread = random.uniform(10, 70)
    coarse = random.uniform(spread, 255 - spread, 3) + random.uniform(-spread, spread, (cells, cells, 3))
    return as_image(coarse).resize((SHEET, SHEET), Image.Resampling.BICUBIC)


def make_sheet(seed: int) -> tuple[Picture, Picture]:
    """A picture, and what the net is to make it from: the same halved, and perhaps compressed."""
    random = np.random.default_rng(seed)
    large = [random_view, collage, smooth_colours][random.choice(3, p=[0.7, 0.23, 0.07])](random)
    if random.random() < 0.3:
        large = through_jpeg(large, int(random.integers(80, 99)))
    small = large.reduce(2)
    if random.random() < COMPRESSED:
        small = through_jpeg(small, int(random.choice(QUALITIES)))
    return np.asarray(large), np.asarray(small)


def make_sheets(count: int) -> list[torch.Tensor]:
    with ProcessPoolExecutor() as pool:
        pairs = list(pool.map(make_sheet, range(count), chunksize=50))
    return [torch.from_numpy(np.stack(sheets)) for sheets in zip(*pairs, strict=True)]


def random_patches(large: torch.Tensor, small: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A batch of each as NCHW in 0..1, cut without leaving the device."""
    index = torch.randint(len(large), (BATCH, 1, 1), device=large.device)
    top, left = torch.randint((SHEET - PATCH) // 2 + 1, (2, BATCH, 1, 1), device=large.device)

    def cut(sheets: torch.Tensor, zoom: int) -> torch.Tensor:
        span = torch.arange(PATCH // 2 * zoom, device=sheets.device)
        return sheets[index, zoom * top + span[:, None], zoom * left + span].permute(0, 3, 1, 2) / 255

    return cut(large, 2), cut(small, 1)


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

    def load(self, path: Path) -> None:
        """The reverse of export()."""
        arrays = {
            each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in onnx.load(path).graph.initializer
        }
        arrays["conv1.bias"] += 0.5 * arrays["conv1.weight"].sum((1, 2, 3))
        arrays[f"conv{len(self.weights)}.bias"] -= 0.5
        for name, group in [
            ("conv{}.weight", self.weights),
            ("conv{}.bias", self.biases),
            ("prelu{}.slope", self.slopes),
        ]:
            for number, parameter in enumerate(group, 1):
                parameter.detach().copy_(arrays[name.format(number)].reshape(parameter.shape))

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


def train(model: Model, sheets: list[torch.Tensor], seconds: float, peak_rate: float) -> None:
    device = sheets[0].device
    rate = torch.tensor(1e-5, device=device)
    mean_error = torch.zeros((), device=device)
    optimizer = torch.optim.Adam(model.parameters, rate, (0.9, 0.99), fused=True, capturable=sheets[0].is_cuda)

    def step() -> None:
        optimizer.zero_grad()
        large, small = random_patches(*sheets)
        cut = slice(2 * MARGIN, -2 * MARGIN)
        error = ((model(small) - large[..., cut, cut]).square().mean((1, 2, 3)) + 1e-6).sqrt().mean()
        error.backward()
        model.keep_skip_connection()
        optimizer.step()
        mean_error.lerp_(error.detach(), 0.01)

    run, burst = (replayed(step), 50) if sheets[0].is_cuda else (step, 1)
    start, steps = time.monotonic(), 0
    while (progress := (time.monotonic() - start) / seconds) < 1:
        rate.fill_(peak_rate * min(progress * 50, 1 - progress))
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the ONNX file to write")
    parser.add_argument("--seconds", type=float, default=40, help="how long to train")
    parser.add_argument("--sheets", type=int, default=8000, help="how many augmented pictures to train on")
    parser.add_argument("--rate", type=float, default=2e-3, help="the highest learning rate")
    parser.add_argument("--start", type=Path, help="a file of an earlier run, to go on from")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    sheets = make_sheets(arguments.sheets)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = Model(device)
    if arguments.start:
        model.load(arguments.start)
    train(model, [each.to(device) for each in sheets], arguments.seconds, arguments.rate)
    export(model, arguments.output)


if __name__ == "__main__":
    main()
