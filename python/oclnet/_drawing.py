"""Pictures of the tasks' answers."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

import oclnet._native as native

from ._arrays import Array, changed_in_place, dense, picture


def draw(frame: Array, found: Iterable[native.Detection] | Array) -> Array:
    """Draws a detector's objects or a segmenter's map on an 8-bit frame, in place, and returns the frame."""
    with changed_in_place(frame, "frame") as canvas:
        if isinstance(found, np.ndarray):
            native.draw_segmentation(canvas, picture(found, "the map"))
        else:
            native.draw_detections(canvas, list(found))
    return frame


def draw_depth(depth: ArrayLike, *, colour: bool = True) -> Array:
    """A picture of a depth map, from dark for its lowest value to bright for its highest."""
    return native.draw_depth(dense(np.asarray(depth), np.float32, "depth"), colour)
