"""The keywords that nets and tasks share. They are the command's flags."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._native import InputParams, RefusedError, YuvFormat

Path = str | PathLike[str]
PerChannel = float | Sequence[float]
Interpolation = Literal["nearest", "linear", "cubic", "area", "pillow-linear", "pillow-cubic"]
_Value = TypeVar("_Value")


class Yuv(NamedTuple):
    """Says that frames are 8-bit 4:2:0, as a decoder gives them: arrays of height * 3 // 2 rows and width columns.

    full_range: luma is from 0 to 255, and not from 16 to 235.
    chroma: where its samples lie among 2 x 2 pixels. "repeated" does not interpolate, as cv2.cvtColor.
    """

    layout: Literal["nv12", "i420"]
    matrix: Literal["bt601", "bt709", "bt2020"] = "bt709"
    full_range: bool = False
    chroma: Literal["left", "center", "top-left", "repeated"] = "left"


class InputSettings(TypedDict, total=False):
    """How a frame becomes a net's input: resized to `size`, and then (pixel - mean) / std, for pixels of 0 to 255."""

    size: tuple[int, int]  # width and height
    fit: Literal["stretch", "crop", "letterbox"]
    fit_size: tuple[int, int]  # what the frame is fitted to, before it is cut or padded to `size`
    interpolation: Interpolation
    pad: PerChannel  # the pixel around a letterbox
    order: Literal["bgr", "rgb"]  # that the net takes; `mean`, `std` and `pad` are in this order
    mean: PerChannel
    std: PerChannel
    transpose: bool
    yuv: Literal["nv12", "i420"] | Yuv  # what frames of one channel are, if not grey


class ModelSettings(TypedDict, total=False):
    """Where and how a net runs."""

    weights: Path | bytes  # for Darknet and Caffe; the default lies beside the model
    device: str | int  # "auto", "gpu", "cpu" for an OpenCL device such as PoCL, an index, or part of a name
    backend: Literal["auto", "opencl", "cpu"]  # "cpu" is the path without OpenCL
    precision: Literal["fp32", "fp16", "fp16-fast"]
    keep_fp32: Iterable[str]  # layers that stay in fp32 under fp16
    values: Mapping[str, ArrayLike]  # of the inputs other than the frame
    state: Mapping[str, str]  # for an output, the input that gets it in the next call


class Settings(ModelSettings, InputSettings, total=False):
    """All the keywords of read_net() and of a task."""


FITS = {"stretch": 0, "crop": 1, "letterbox": 2}
INTERPOLATIONS = {"nearest": 0, "linear": 1, "cubic": 2, "area": 3, "pillow-linear": 64, "pillow-cubic": 65}


def choose(name: str, word: str, choices: Mapping[str, _Value]) -> _Value:
    if word not in choices:
        raise RefusedError(f"{name} must be one of {', '.join(map(repr, choices))}, not {word!r}")
    return choices[word]


def refuse_others(settings: Mapping[str, Any], known: Iterable[str]) -> None:
    if unknown := settings.keys() - set(known):
        raise TypeError(f"unexpected keyword {min(unknown)!r}; the settings are {', '.join(known)}")


def per_channel(name: str, given: ArrayLike, missing: float = 0) -> tuple[float, float, float, float]:
    values = np.asarray(given, float).ravel().tolist()
    if not 1 <= len(values) <= 4:
        raise RefusedError(f"{name} must be one number, or one for each channel, not {len(values)}")
    first, second, third, fourth = values * 4 if len(values) == 1 else values + [missing] * (4 - len(values))
    return first, second, third, fourth


def _scale(std: ArrayLike) -> tuple[float, ...]:
    divisors = per_channel("std", std, 1)
    if 0 in divisors:
        raise RefusedError("std must not be 0")
    return tuple(1 / each for each in divisors)


def _size(name: str, given: Sequence[int]) -> tuple[int, ...]:
    if np.shape(given) != (2,) or min(given) < 1:
        raise RefusedError(f"{name} must be a width and a height, such as (640, 480), not {given!r}")
    return tuple(given)


def _yuv(given: Literal["nv12", "i420"] | Yuv) -> YuvFormat:
    yuv = given if isinstance(given, Yuv) else Yuv(given)
    made = YuvFormat()
    made.layout = choose("yuv", yuv.layout, {"nv12": 1, "i420": 2})
    made.matrix = choose("matrix", yuv.matrix, {"bt601": 0, "bt709": 1, "bt2020": 2})
    made.full_range = bool(yuv.full_range)
    made.chroma = choose("chroma", yuv.chroma, {"left": 0, "center": 1, "top-left": 2, "repeated": 3})
    return made


# For each keyword: its member of InputParams, its bit in C++'s InputSetting, and what makes the value.
_MEMBERS: dict[str, tuple[str, int, Any]] = {
    "size": ("size", 1, lambda given: _size("size", given)),
    "fit_size": ("fit_size", 1, lambda given: _size("fit_size", given)),
    "mean": ("mean", 2, lambda given: per_channel("mean", given)),
    "std": ("scale", 4, _scale),
    "order": ("swap_rb", 8, lambda word: choose("order", word, {"bgr": False, "rgb": True})),
    "fit": ("fit", 16, lambda word: choose("fit", word, FITS)),
    "pad": ("pad", 32, lambda given: per_channel("pad", given)),
    "interpolation": ("interpolation", 64, lambda word: choose("interpolation", word, INTERPOLATIONS)),
    "transpose": ("transpose", 128, bool),
    "yuv": ("yuv", 256, _yuv),
}


def enter(settings: Mapping[str, Any], params: InputParams) -> int:
    """Writes the input settings among the keywords into `params`, and returns their bits."""
    bits = 0
    for keyword in settings.keys() & _MEMBERS.keys():
        member, bit, convert = _MEMBERS[keyword]
        setattr(params, member, convert(settings[keyword]))
        bits |= bit
    return bits


def input_params(settings: Mapping[str, Any]) -> InputParams:
    refuse_others(settings, InputSettings.__annotations__)
    params = InputParams()
    enter(settings, params)
    return params
