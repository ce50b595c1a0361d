"""The image functions. On NumPy arrays they run on the processor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import oclnet._native as native

from ._arrays import Array, changed_in_place, dense, depth_of, numbers, picture, pictures
from ._settings import InputSettings, PerChannel, choose, input_params, per_channel

if TYPE_CHECKING:
    from typing_extensions import Unpack

Border = Literal["constant", "replicate", "reflect", "wrap", "reflect-101"]
_BORDERS = {"constant": 0, "replicate": 1, "reflect": 2, "wrap": 3, "reflect-101": 4}


def blob_from_frames(frames: ArrayLike, *, channels: int = 0, **settings: Unpack[InputSettings]) -> Array:
    """An NCHW tensor of a frame or of a list of them, by the input settings of read_net()."""
    return native.blob_from_frames(pictures(frames), input_params(settings), channels)


def frames_from_blob(blob: ArrayLike, dtype: DTypeLike = np.uint8, **settings: Unpack[InputSettings]) -> list[Array]:
    """The frames of an NCHW tensor, with mean, std, order and transpose undone."""
    return native.frames_from_blob(dense(np.asarray(blob), np.float32, "blob"), depth_of(dtype), input_params(settings))


def sep_filter(
    image: ArrayLike,
    along_rows: ArrayLike = (),
    along_columns: ArrayLike = (),
    *,
    dtype: DTypeLike | None = None,
    anchor: tuple[int, int] = (-1, -1),
    delta: float = 0,
    border: Border = "reflect",
) -> Array:
    """Correlates an image with two lists of taps. `anchor` is the tap on the pixel itself; -1 is the middle one."""
    x, y = (dense(np.asarray(taps), np.float32, "the taps") for taps in (along_rows, along_columns))
    return native.sep_filter(picture(image), depth_of(dtype), x, y, anchor, delta, choose("border", border, _BORDERS))


def gaussian_blur(
    image: ArrayLike,
    sigma: float | tuple[float, float] = 0,
    *,
    taps: tuple[int, int] = (0, 0),
    border: Border = "reflect",
) -> Array:
    """Blurs an image. Give `sigma`, or the `taps` across and down, or both."""
    x, y = sigma if isinstance(sigma, tuple) else (sigma, sigma)
    return native.gaussian_blur(picture(image), taps, x, y, choose("border", border, _BORDERS))


def convert_to(array: ArrayLike, dtype: DTypeLike | None = None, alpha: float = 1, beta: float = 0) -> Array:
    """array * alpha + beta in another type. Integers are rounded to nearest even and clamped, and NaN becomes 0."""
    values = numbers(array, "array")
    if values.size == 0:
        return values.astype(dtype or values.dtype)
    return native.convert_to(values.reshape(1, -1), depth_of(dtype), alpha, beta).reshape(values.shape)


def _mask(mask: ArrayLike | None) -> Array:
    return np.empty((0, 0), np.uint8) if mask is None else numbers(np.asarray(mask) != 0, "mask")


def set_to(image: Array, value: PerChannel, mask: ArrayLike | None = None) -> None:
    """Sets the pixels of an image, or those where the mask is not 0."""
    with changed_in_place(image, "image") as target:
        native.set_to(target, per_channel("value", value), _mask(mask))


def copy_masked(source: ArrayLike, destination: Array, mask: ArrayLike) -> None:
    """Copies the pixels where the mask is not 0 into an image of the same shape and type."""
    with changed_in_place(destination, "destination") as target:
        native.copy_masked(numbers(source, "source"), target, _mask(mask))
