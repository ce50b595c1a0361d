"""The OpenCL devices, and the cache of what was built and tuned for them."""

import os
import pathlib
from dataclasses import dataclass

import oclnet._native as native

from ._settings import Path


@dataclass(frozen=True)
class Device:
    """An OpenCL device. Its index or a part of its name will do as `device=`."""

    index: int
    name: str
    kind: str  # "gpu", "cpu" or "accelerator"
    platform: str
    driver: str
    memory_bytes: int


class DeviceList(list[Device]):
    """A list that, when it is empty, says why."""

    def __repr__(self) -> str:
        return super().__repr__() if self else f"[]  # {why_none()}"


def why_none() -> str:
    return f"there is no OpenCL device, so nets run on the CPU path; {native.how_to_get_a_device()}"


def devices() -> DeviceList:
    """The OpenCL devices. With none, nets run on the CPU path, and printing the list says what is missing."""
    return DeviceList(
        Device(
            index,
            facts.name,
            "gpu" if facts.is_gpu else "cpu" if facts.is_cpu else "accelerator",
            facts.platform,
            facts.driver,
            facts.memory_bytes,
        )
        for index, facts in enumerate(native.list_devices())
    )


def cache_directory() -> pathlib.Path | None:
    """The folder of built kernels and tuning results, or None if there is none."""
    folder = native.get_cache_directory()
    return pathlib.Path(folder) if folder else None


def set_cache_directory(folder: Path | None) -> None:
    """Moves the folder of built kernels and tuning results. None turns it off."""
    native.set_cache_directory("" if folder is None else os.fsdecode(folder))
