"""From frames to answers: boxes, tracks, classes, mattes, depth and larger pictures."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

import oclnet._native as native

from ._arrays import Array, picture
from ._native import Classification, Detection
from ._net import Net, read_labels, read_net
from ._settings import (
    INTERPOLATIONS,
    InputSettings,
    ModelSettings,
    Path,
    Settings,
    choose,
    enter,
    per_channel,
    refuse_others,
)
from ._stream import stream

if TYPE_CHECKING:
    from typing_extensions import Unpack

Model = Path | bytes | Net
Labels = Path | Iterable[str]
_Result = TypeVar("_Result")


class Setting(NamedTuple):
    """A setting's value, as the command's flag takes it, and where it comes from."""

    value: str
    origin: str


def _net_of(model: Model, settings: Mapping[str, Any]) -> Net:
    refuse_others(settings, Settings.__annotations__)
    of_the_model = {name: settings[name] for name in settings.keys() & ModelSettings.__annotations__.keys()}
    if not isinstance(model, Net):
        return read_net(model, **of_the_model)
    if of_the_model:
        raise TypeError(f"{min(of_the_model)!r} is for read_net(), and this net has been read already")
    return model


def _label_list(labels: Labels) -> list[str]:
    return read_labels(labels) if isinstance(labels, str | os.PathLike) else list(labels)


class _Task(Generic[_Result]):
    def __init__(self, net: Net, task: Any) -> None:
        self.net = net
        self._task = task

    def __repr__(self) -> str:
        return f"<oclnet.{type(self).__name__} of {self.net!r}>"

    def _bound(self) -> Any:
        self.net._bound()
        return self._task

    def stream(
        self,
        frames: Iterable[ArrayLike],
        *,
        live: bool = False,
        batch: int = 0,
        on_drop: Callable[[int], object] | None = None,
    ) -> Generator[tuple[Array, _Result], None, None]:
        """Yields a copy of each frame with its answer, while later frames are being read, uploaded and worked on.

        frames: it is read on another thread.
        live: `frames` is read all the time, like a camera, and those that grow stale are dropped.
        batch: how many frames go through the net together. With 0 the task chooses, and never waits for a frame.
        on_drop: gets the number of frames that were dropped, on your thread, just before the next one is yielded.
        """
        results = self.streams(
            [frames], live=live, batch=batch, on_drop=(lambda _, dropped: on_drop(dropped)) if on_drop else None
        )

        def pairs() -> Generator[tuple[Array, _Result], None, None]:
            with closing(results):
                for _, frame, answer in results:
                    yield frame, answer

        return pairs()

    def streams(
        self,
        sources: Iterable[Iterable[ArrayLike]],
        *,
        live: bool | Iterable[bool] = False,
        batch: int = 0,
        on_drop: Callable[[int, int], object] | None = None,
    ) -> Generator[tuple[int, Array, _Result], None, None]:
        """As stream(), for several sources that share the net's batches. Yields a source's number, a frame, its answer.

        Each source's frames come in order, and one that stalls does not hold up the others. `live` is for all of them,
        or has a value for each. `on_drop` gets the source's number first.
        """
        results = stream(lambda readers, sink: self._bound().run(readers, sink, batch), sources, live)

        def triples() -> Generator[tuple[int, Array, _Result], None, None]:
            with closing(results):
                for source, dropped, frame, answer in results:
                    if dropped and on_drop:
                        on_drop(source, dropped)
                    yield source, frame, answer

        return triples()


class _FrameTask(_Task[_Result]):
    def __init__(self, kind: Any, model: Model, argument: int | str, settings: Mapping[str, Any]) -> None:
        net = _net_of(model, settings)
        super().__init__(net, kind.create(net._bound(), argument))
        params = native.InputParams()
        self._task.set_input_params(params, enter(settings, params))

    def settings(self, frame_size: tuple[int, int] = (640, 480)) -> dict[str, Setting]:
        """Each setting for frames of this width and height: the user's, the model's own, or a default."""
        return {each.name: Setting(each.value, each.origin) for each in self._task.settings(frame_size)}


class Detector(_FrameTask[list[Detection]]):
    """Finds objects, with key points, masks or turned boxes if the model has them.

    `model` is a path or a net. Whatever is left out comes from the model's own files. The other keywords are those of
    read_net().

    threshold: only scores above it are reported.
    nms: a box is dropped if it overlaps a better one of its class by more than this.
    classes: reports only these, each by its label or its number.
    labels: a file of names, or the names.
    layout: how the outputs hold the boxes, such as "yolov8", for a model of which that cannot be told.
    """

    def __init__(
        self,
        model: Model,
        *,
        threshold: float | None = None,
        nms: float | None = None,
        classes: str | Iterable[str | int] = (),
        labels: Labels | None = None,
        layout: str = "auto",
        **settings: Unpack[Settings],
    ) -> None:
        super().__init__(native.Detector, model, choose("layout", layout, native.layouts), settings)
        if threshold is not None:
            self.threshold = threshold
        if nms is not None:
            self.nms = nms
        if labels is not None:
            self._task.set_labels(_label_list(labels))
        self._task.set_classes([classes] if isinstance(classes, str) else [str(each) for each in classes])

    def __call__(self, frame: ArrayLike) -> list[Detection]:
        """The objects in a frame, best first."""
        return self._bound().detect(picture(frame))

    @property
    def threshold(self) -> float:
        """Only scores above it are reported."""
        return self._task.get_threshold()

    @threshold.setter
    def threshold(self, value: float) -> None:
        self._task.set_threshold(value)

    @property
    def nms(self) -> float:
        """The most that two boxes of one class may overlap, as intersection over union."""
        return self._task.get_nms()

    @nms.setter
    def nms(self, value: float) -> None:
        self._task.set_nms(value)

    @property
    def labels(self) -> list[str]:
        """The names of the classes."""
        return self._task.get_labels()


class Classifier(_FrameTask[list[Classification]]):
    """Tells what frames show. `model`, `labels` and the other keywords are as for Detector.

    top: how many classes are reported.
    tensor: the one with the scores, if the net has several outputs.
    """

    def __init__(
        self,
        model: Model,
        *,
        top: int = 5,
        labels: Labels | None = None,
        tensor: str = "",
        **settings: Unpack[Settings],
    ) -> None:
        super().__init__(native.Classifier, model, tensor, settings)
        self._task.set_top(top)
        if labels is not None:
            self._task.set_labels(_label_list(labels))

    def __call__(self, frame: ArrayLike) -> list[Classification]:
        """The likeliest classes of a frame, best first."""
        return self._bound().classify(picture(frame))

    @property
    def labels(self) -> list[str]:
        """The names of the classes."""
        return self._task.get_labels()


class Segmenter(_FrameTask[Array]):
    """Tells for each pixel whether it is the subject's, or of which class it is. Each call advances a model's state.

    `model` and the keywords are as for Detector. `tensor` names the map, if that is not the first.
    """

    def __init__(self, model: Model, *, tensor: str = "", **settings: Unpack[Settings]) -> None:
        super().__init__(native.Segmenter, model, tensor, settings)

    def __call__(self, frame: ArrayLike) -> Array:
        """At the frame's size: a matte of floats from 0 for the background to 1, or the classes' numbers."""
        return self._bound().segment(picture(frame))

    def matte(self, frame: ArrayLike) -> Array:
        """Always a matte: of a model with classes, how likely a pixel is not the background."""
        return self._bound().matte(picture(frame))

    def blur_background(self, frame: ArrayLike, sigma: float = 0) -> Array:
        """The frame with all but the subject blurred. `sigma` is in pixels; 0 is an 80th of the longer side."""
        return self._bound().blur_background(picture(frame), sigma)

    def replace_background(self, frame: ArrayLike, background: ArrayLike) -> Array:
        """The subject in front of a colour, or of a picture of the frame's shape."""
        if np.ndim(background) < 2:
            return self._bound().replace_background_by_colour(picture(frame), per_channel("background", background))
        return self._bound().replace_background_by_picture(picture(frame), picture(background, "background"))

    def remove_background(self, frame: ArrayLike) -> Array:
        """The frame in BGRA, with the matte as its alpha."""
        return self._bound().remove_background(picture(frame))


class DepthEstimator(_FrameTask[Array]):
    """Tells how far each pixel is from the camera. The arguments are as for Segmenter."""

    def __init__(self, model: Model, *, tensor: str = "", **settings: Unpack[Settings]) -> None:
        super().__init__(native.DepthEstimator, model, tensor, settings)

    def __call__(self, frame: ArrayLike) -> Array:
        """The model's own values at the frame's size. For most models they rise towards the camera."""
        return self._bound().estimate(picture(frame))


class Upscaler(_Task[Array]):
    """Enlarges or restores pictures. Without a model it takes the built-in one, which doubles photos and video.

    scale: how many times larger the result is; the default is what one pass of the model gives.
    memory: the most bytes that it takes where the net runs. Pictures are cut into tiles to fit.
    tile: the longest side of a tile.
    blend_tiles: lets a model that sees the whole picture run in tiles too, which changes its result.
    skip_unchanged: for video, computes only the tiles that differ from the frame before.
    pre_enlarge: a factor and an interpolation, for a model that only adds detail, such as SRCNN.
    output_range: what the model gives for black and for white.

    The other keywords are those of read_net(). Of the input settings, only order, mean and std count.
    """

    def __init__(
        self,
        model: Model | None = None,
        *,
        scale: float | None = None,
        memory: int = 1 << 30,
        tile: int | None = None,
        blend_tiles: bool = False,
        skip_unchanged: bool = False,
        pre_enlarge: tuple[int, Literal["nearest", "cubic"]] | None = None,
        output_range: tuple[float, float] | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        if unused := settings.keys() & InputSettings.__annotations__.keys() - {"order", "mean", "std"}:
            raise TypeError(f"an upscaler takes pictures as they are, so it has no {min(unused)!r}")
        net = Net(native.Upscaler.built_in_net(), "built in", settings) if model is None else _net_of(model, settings)
        super().__init__(net, native.Upscaler.create(net._bound()))
        params = net._bound().get_input_params()
        if enter(settings, params):
            net._bound().set_input_params(params)
        self._task.set_scale(scale or 0)
        self._task.set_memory_budget(memory)
        self._task.set_tile_size(tile or 0)
        self._task.set_blend_tiles(blend_tiles)
        self._task.set_skip_unchanged(skip_unchanged)
        if pre_enlarge:
            self._task.set_pre_enlargement(pre_enlarge[0], choose("pre_enlarge", pre_enlarge[1], INTERPOLATIONS))
        if output_range:
            self._task.set_output_range(*output_range)

    def __call__(self, frame: ArrayLike) -> Array:
        """The picture enlarged. It is grey, BGR or BGRA, in 8 or 16 bits or in floats from 0 to 1."""
        return self._bound().upscale(picture(frame))

    @property
    def scale(self) -> float:
        """How many times larger the result is."""
        return self._task.get_scale()


class Tracker:
    """Gives each object an id that stays from frame to frame, by ByteTrack's method.

    high_score: a detection above it may start a track.
    low_score: one above only this may continue a track, so make it the detector's threshold.
    patience: for how many frames a lost track is kept.
    """

    def __init__(self, *, high_score: float = 0.25, low_score: float = 0.1, patience: int = 30) -> None:
        params = native.TrackerParams()
        params.high_score, params.low_score, params.patience = high_score, low_score, patience
        self._tracker = native.Tracker.create(params)
        self.low_score = low_score

    def __call__(self, detections: Sequence[Detection], frames: int = 1) -> list[Detection]:
        """Those of a frame's detections that are on a track, with its id. `frames` have passed since the last call."""
        return self._tracker.update(list(detections), frames)

    def reset(self) -> None:
        """Forgets all tracks, as for another video."""
        self._tracker.reset()
