"""From whatever NumPy takes to the arrays that the extension does: dense, aligned, and of one of OpenCV's types."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._native import RefusedError

Array = NDArray[Any]

# By OpenCV's depth.
DTYPES = tuple(
    np.dtype(name) for name in ("uint8", "int8", "uint16", "int16", "int32", "float32", "float64", "float16")
)
_PIXEL_DTYPES = {np.dtype(name) for name in ("uint8", "uint16", "int16", "float32")}


def dense(array: Array, dtype: DTypeLike, name: str) -> Array:
    """The array in that type, which must hold its values. It is copied only if need be."""
    if array.dtype != dtype:
        wanted = np.dtype(dtype)
        if array.dtype.kind not in "buif":
            raise TypeError(f"{name} must be an array of numbers, not of {array.dtype}")
        if wanted.kind != "f" and array.size > 0:
            limits = np.iinfo(wanted)
            whole = array.dtype.kind != "f" or bool((array == np.floor(array)).all())
            if not whole or float(array.min()) < limits.min or float(array.max()) > limits.max:
                raise RefusedError(f"{name} must hold whole numbers from {limits.min} to {limits.max}")
        return array.astype(wanted, order="C")
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def numbers(values: ArrayLike, name: str) -> Array:
    """In their own type if OpenCV has that, and else in the nearest."""
    array = np.asarray(values)
    own = array.dtype.newbyteorder("=")
    nearest = {"b": np.uint8, "f": np.float64}.get(own.kind, np.int32)
    return dense(array, own if own in DTYPES else nearest, name)


def picture(frame: ArrayLike, name: str = "frame") -> Array:
    """Other floats become float32, and other integers are taken for 8-bit pixels."""
    if frame is None:
        raise TypeError(f"{name} is None, as cv2.imread gives for a file that it cannot read")
    array = np.asarray(frame)
    if not (array.ndim == 2 or (array.ndim == 3 and 1 <= array.shape[2] <= 4)):
        raise RefusedError(f"{name} must be height x width, or height x width x 1 to 4 channels, not {array.shape}")
    if array.dtype in _PIXEL_DTYPES:
        return dense(array, array.dtype, name)
    own = array.dtype.newbyteorder("=")
    return dense(array, own if own in _PIXEL_DTYPES else np.float32 if own.kind == "f" else np.uint8, name)


def pictures(frames: ArrayLike) -> list[Array]:
    """One frame, or a batch: a list of arrays, or an array of four axes."""
    is_list = isinstance(frames, list | tuple) and all(
        isinstance(each, np.ndarray) and each.ndim > 1 for each in frames
    )
    batch: Any = frames if is_list or np.ndim(frames) == 4 else [frames]
    return [picture(each) for each in batch]


@contextmanager
def changed_in_place(target: Array, name: str) -> Iterator[Array]:
    """A dense array to write, which then is or becomes the content of `target`."""
    if not isinstance(target, np.ndarray) or not target.flags.writeable:
        raise TypeError(f"{name} is changed in place, so it must be a writable NumPy array")
    work = numbers(target, name)
    yield work
    if work is not target:
        target[...] = work


def depth_of(dtype: DTypeLike | None) -> int:
    """OpenCV's number for a type; -1 for None."""
    if dtype is None:
        return -1
    if np.dtype(dtype) not in DTYPES:
        raise RefusedError(f"dtype must be one of {', '.join(map(str, DTYPES))}, not {np.dtype(dtype)}")
    return DTYPES.index(np.dtype(dtype))
