#!/usr/bin/env python3
"""Shows what half precision costs a trained ImageNet classifier: oclnet in fp16 against oclnet and PyTorch in fp32.

The inputs are seeded random crops of the given pictures. Needs torch, timm and onnx, and oclnet on the PATH.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def crops(pictures: list[Path], count: int) -> np.ndarray:
    random = np.random.default_rng(0)
    batch = []
    for index in range(count):
        picture = Image.open(pictures[index % len(pictures)]).convert("RGB")
        side = int(min(picture.size) * random.uniform(0.4, 1))
        left, top = (int(random.integers(size - side + 1)) for size in picture.size)
        batch.append(np.asarray(picture.crop((left, top, left + side, top + side)).resize((224, 224))))
    normalised = (np.stack(batch) / 255 - MEAN) / DEVIATION
    return np.ascontiguousarray(normalised.transpose(0, 3, 1, 2), np.float32)


def run_oclnet(folder: Path, precision: str) -> np.ndarray:
    command = ["oclnet", "run", "net.onnx", "--input", "input.npy", "--output-dir", ".", "--backend", "opencl"]
    subprocess.run([*command, "--precision", precision], cwd=folder, check=True)
    return np.load(folder / "output_0.npy")


def report(title: str, logits: np.ndarray, expected: np.ndarray) -> None:
    mine, theirs = (torch.from_numpy(values).softmax(1) for values in (logits, expected))
    print(
        f"{title}: the same best class on {(logits.argmax(1) == expected.argmax(1)).sum()} of {len(logits)};",
        f"logits off by at most {np.abs(logits - expected).max() / np.abs(expected).max():.1e} of the largest,",
        f"probabilities by {(mine - theirs).abs().max():.1e}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="+", type=Path)
    parser.add_argument("--model", default="resnet18.a1_in1k", help="timm's name for it")
    parser.add_argument("--weights", default="", help="a .safetensors file, instead of a download")
    parser.add_argument("--crops", type=int, default=256)
    args = parser.parse_args()

    net = timm.create_model(args.model, pretrained=not args.weights, checkpoint_path=args.weights).eval()
    inputs = torch.from_numpy(crops(args.pictures, args.crops))
    with tempfile.TemporaryDirectory() as name, torch.no_grad():
        folder = Path(name)
        np.save(folder / "input.npy", inputs.numpy())
        torch.onnx.export(net, inputs[:1], folder / "net.onnx", input_names=["x"], dynamic_axes={"x": [0]}, dynamo=False)
        single = run_oclnet(folder, "fp32")
        report("fp32 against PyTorch", single, net(inputs).numpy())
        report("fp16 against fp32", run_oclnet(folder, "fp16"), single)


if __name__ == "__main__":
    main()
