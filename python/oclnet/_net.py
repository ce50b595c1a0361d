"""A network: tensors or frames in, tensors out."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

import oclnet._native as native

from ._arrays import DTYPES, Array, dense, numbers, pictures
from ._settings import Path, Settings, choose, enter, refuse_others

if TYPE_CHECKING:
    from typing_extensions import Unpack

_AUTO, _OPENCL, _CPU = range(3)
_PRECISIONS = {"fp32": 0, "fp16": 1, "fp16-fast": 2}


def names_of(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


class Net:
    """A network, as read_net() gives it. Threads take turns in one net; to work side by side, give each a clone()."""

    def __init__(self, net: native.Net, name: str, settings: Mapping[str, Any]) -> None:
        refuse_others(settings, Settings.__annotations__)
        self._net, self._name = net, name
        self._ranks: tuple[object, list[int]] = (None, [])  # of the last such call's outputs, and what they depend on

        backend = choose("backend", settings.get("backend", "auto"), {"auto": _AUTO, "opencl": _OPENCL, "cpu": _CPU})
        self._execution = None if backend == _CPU else native.select_device(str(settings.get("device", "auto")))
        if backend == _OPENCL and not self._execution:
            raise native.DeviceError(f"there is no OpenCL device; {native.how_to_get_a_device()}")
        net.set_backend(_OPENCL if self._execution else _CPU)

        if "precision" in settings:
            net.set_precision(choose("precision", settings["precision"], _PRECISIONS))
        for layer in names_of(settings.get("keep_fp32", ())):
            net.set_layer_precision(layer, _PRECISIONS["fp32"])
        for output, target in settings.get("state", {}).items():
            net.set_state(output, target)
        for input_name, value in settings.get("values", {}).items():
            self.set_value(input_name, value)
        params = net.get_input_params()
        if enter(settings, params):
            net.set_input_params(params)

    def __repr__(self) -> str:
        return f"<oclnet.Net {self._name!r} on {self.device or 'the CPU path'}, {self.precision}>"

    def _bound(self) -> native.Net:
        """The library works on the calling thread's device, so each call starts by making that the net's."""
        if self._execution:
            self._execution.bind()
        return self._net

    def _with_ranks(self, outputs: list[Array], key: object, ask: Callable[[], list[int]]) -> list[Array]:
        """OpenCV has a list as a column, and a scalar as 1 x 1."""
        if not any(each.shape[1:] == (1,) for each in outputs):
            return outputs
        known, ranks = self._ranks
        if known != key:
            ranks = ask()
            self._ranks = key, ranks
        return [each.reshape(each.shape[:rank]) for each, rank in zip(outputs, ranks, strict=False)]

    def _tensors(self, given: Sequence[ArrayLike]) -> list[Array]:
        depths = self._net.input_depths(len(given))
        return [dense(np.asarray(each), DTYPES[depths[at]], f"input {at}") for at, each in enumerate(given)]

    def forward(self, *tensors: ArrayLike, outputs: str | Sequence[str] = ()) -> list[Array]:
        """Runs the net on a tensor for each input that has no value and is not state, or else for every input.

        Each is converted to the type that the model takes. `outputs` picks from `tensor_names`.
        """
        arrays, names = self._tensors(tensors), names_of(outputs)
        results = self._bound().forward(arrays, names)
        key = names, [each.shape for each in arrays]
        return self._with_ranks(results, key, lambda: self._net.ranks_for_tensors(arrays, names))

    def apply(self, frames: ArrayLike, *, outputs: str | Sequence[str] = ()) -> list[Array]:
        """Runs the net on a frame, or on a list of them as a batch, resized and normalised by the input settings."""
        arrays, names = pictures(frames), names_of(outputs)
        results = self._bound().apply(arrays, names)
        key = names, len(arrays), arrays[0].shape
        return self._with_ranks(results, key, lambda: self._net.ranks_for_frames(arrays, names))

    def set_value(self, name: str, value: ArrayLike | None) -> None:
        """Gives an input its value for all later calls. A number or a flat list fills the shape that it declares."""
        array = numbers([] if value is None else value, name)
        if array.ndim < 2:
            self._net.set_input_value(name, array.astype(float).ravel().tolist())
        else:
            self._net.set_input_tensor(name, array)

    def reset_state(self) -> None:
        """Sets the state of a recurrent model to zero, as for a new video."""
        self._bound().reset_state()

    def clone(self) -> Net:
        """A net with the same settings and shared weights, whose state is its own and starts at zero."""
        twin = copy.copy(self)
        twin._net = self._bound().clone()
        return twin

    def save(self, path: Path) -> None:
        """Writes the net with its settings to a .yml, .yaml, .xml or .json file, or one of those with .gz."""
        self._net.save(os.fsdecode(path))

    def inspect(self, size: tuple[int, int] = (0, 0), batch: int = 0) -> str:
        """A report of the inputs, the outputs, the settings for frames, and the steps that remain after fusion."""
        return self._bound().inspect(size, batch)

    def verify(self, *tensors: ArrayLike, size: tuple[int, int] = (0, 0), batch: int = 0) -> str:
        """Holds each layer on the device against the CPU path, on these tensors or on random ones.

        Returns the errors that it has measured. Raises RefusedError, naming the first layer that strays, if one does.
        """
        return self._on_opencl("verify").verify(size, batch, self._tensors(tensors))

    def tune(self, size: tuple[int, int] = (0, 0), batch: int = 0, *, exhaustive: bool = False) -> str:
        """Finds and stores the fastest kernels for this device, which can take minutes. Returns a report."""
        return self._on_opencl("tune").tune(size, batch, exhaustive)

    def _on_opencl(self, action: str) -> native.Net:
        if not self._execution:
            raise native.DeviceError(f"{action} is about OpenCL's kernels, and this net runs on the CPU path")
        return self._bound()

    @property
    def device(self) -> str | None:
        """The name of the OpenCL device, or None for the CPU path."""
        return self._execution.device_name if self._execution else None

    @property
    def precision(self) -> str:
        """One of "fp32", "fp16" and "fp16-fast". The CPU path has only the first."""
        return list(_PRECISIONS)[self._net.get_precision()] if self._execution else "fp32"

    @property
    def inputs(self) -> dict[str, tuple[int | None, ...]]:
        """Each input's shape as the model declares it, with None for a free size."""
        return {
            name: tuple(size if size >= 0 else None for size in self._net.input_shape(index))
            for index, name in enumerate(self._net.input_names())
        }

    @property
    def output_names(self) -> list[str]:
        """In the order of the results."""
        return self._net.output_names()

    @property
    def tensor_names(self) -> list[str]:
        """Every tensor that can be asked for as an output."""
        return self._net.tensor_names()

    @property
    def layer_names(self) -> list[str]:
        """For `keep_fp32`."""
        return self._net.layer_names()

    @property
    def labels(self) -> list[str]:
        """The names of the classes, if the model brings them."""
        return self._net.labels()


def read_net(model: Path | bytes, **settings: Unpack[Settings]) -> Net:
    """Reads a model from its file or its bytes: ONNX, Darknet, Caffe, waifu2x, DeepSense or a saved net.

    For the net: weights, device, backend, precision, keep_fp32, values, state.
    For the frames of apply(): size, fit, fit_size, interpolation, pad, order, mean, std, transpose.
    """
    weights = settings.get("weights")
    if isinstance(model, bytes):
        if not isinstance(weights, bytes | None):
            raise TypeError("the model is bytes, so its weights must be too")
        return Net(native.read_net_from_bytes(model, weights or b""), "bytes", settings)
    if isinstance(weights, bytes):
        raise TypeError("the model is a path, so its weights must be one too")
    path = os.fsdecode(model)
    return Net(native.read_net(path, os.fsdecode(weights or "")), os.path.basename(path), settings)


def read_labels(path: Path) -> list[str]:
    """Reads the names of classes from a list, a table, JSON or YAML."""
    return native.read_labels(os.fsdecode(path))
