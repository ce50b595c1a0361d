"""The frame pipeline as a generator.

The pipeline runs on one thread, and each iterable on another, so that the caller only waits for a queue,
which Ctrl-C interrupts. An iterable that hangs is left behind: its thread runs nothing of the extension.

The garbage collector may close a stream on any thread, even in the middle of one of these methods. SimpleQueue is the
one means of waiting that allows for that.
"""

import atexit
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, picture
from ._native import RefusedError

_SECONDS_FOR_A_LAST_FRAME = 1


class Result(NamedTuple):
    source: int
    dropped: int  # since that source's frame before
    frame: Array
    answer: Any


# Takes the readers, and a sink for a source's number, a frame's index, the frame and its answer.
Run = Callable[[list["_Reader"], Callable[[int, int, Array, Any], bool]], None]
Results = Generator[Result, None, None]


class _Reader:
    """One iterable as a source of the pipeline."""

    def __init__(self, frames: Iterable[ArrayLike], live: bool) -> None:
        self._frames, self.live = iter(frames), bool(live)
        self._stopped = False
        # A frame is asked for only once the one before has been copied, so an iterable may use one buffer for all.
        self._frame_wanted: SimpleQueue[None] = SimpleQueue()
        self._next_frame: SimpleQueue[Array | None] = SimpleQueue()
        self.asking_thread: int | None = None

    def read(self, on_error: Callable[[BaseException], None]) -> None:
        try:
            with suppress(StopIteration):
                self._frame_wanted.get()
                while not self._stopped:
                    self._next_frame.put(picture(next(self._frames)))
                    self._frame_wanted.get()
        except BaseException as error:
            on_error(error)
        self.end()

    def next_frame(self) -> Array | None:
        self.asking_thread = threading.get_ident()
        self._frame_wanted.put(None)
        return None if self._stopped else self._next_frame.get()

    def end(self) -> None:
        self._next_frame.put(None)

    def stop(self) -> None:
        self._stopped = True
        self._frame_wanted.put(None)
        self.end()


class _Stream:
    def __init__(self, run: Run, sources: list[tuple[Iterable[ArrayLike], bool]]) -> None:
        self._run = run
        self._readers = [_Reader(*each) for each in sources]
        self._last_index = [-1] * len(sources)
        self._stopped = False
        self._error: BaseException | None = None
        self._result_wanted: SimpleQueue[None] = SimpleQueue()
        self._results: SimpleQueue[Result | None] = SimpleQueue()
        self._reading = [
            threading.Thread(target=each.read, args=[self._end_with], name="oclnet frames", daemon=True)
            for each in self._readers
        ]
        self._runner = threading.Thread(target=self._run_pipeline, name="oclnet pipeline", daemon=True)

    def _end_with(self, error: BaseException) -> None:
        """The error comes once all the sources have ended, which a camera would never do by itself."""
        self._error = self._error or error
        for reader in self._readers:
            reader.end()

    def _sink(self, source: int, index: int, frame: Array, answer: Any) -> bool:
        if not self._stopped:
            self._result_wanted.get()
            self._results.put(Result(source, index - self._last_index[source] - 1, frame, answer))
            self._last_index[source] = index
        return not self._stopped

    def _run_pipeline(self) -> None:
        try:
            self._run(self._readers, self._sink)
        except BaseException as error:
            self._error = error
        self._results.put(None)

    def results(self) -> Results:
        self._result_wanted.put(None)
        for thread in (*self._reading, self._runner):
            thread.start()
        _running.add(self)
        patience = _SECONDS_FOR_A_LAST_FRAME
        try:
            while result := self._results.get():
                self._result_wanted.put(None)
                yield result
            if self._error:
                raise self._error
        except KeyboardInterrupt:
            patience = 0
            raise
        finally:
            self.stop(patience)

    def stop(self, patience: float) -> None:
        """Waits for the pipeline, and for at most `patience` seconds for the iterables."""
        self._stopped = True
        self._result_wanted.put(None)
        for reader in self._readers:
            reader.stop()
        own = [each.asking_thread for each in self._readers] + [each.ident for each in (*self._reading, self._runner)]
        if threading.get_ident() not in own:
            self._runner.join()
            deadline = time.monotonic() + patience
            for thread in self._reading:
                thread.join(max(deadline - time.monotonic(), 0))


_running: weakref.WeakSet[_Stream] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    """Python ends a thread that asks for the GIL during its shutdown, which the extension would not survive."""
    for each in list(_running):
        each.stop(0)


def stream(run: Run, sources: Iterable[Iterable[ArrayLike]], live: bool | Iterable[bool]) -> Results:
    """Each frame with its result. An error comes after the frames before it."""
    sources = list(sources)
    lives = list(live) if isinstance(live, Iterable) else [live] * len(sources)
    if len(lives) != len(sources):
        raise RefusedError(f"live has {len(lives)} values for {len(sources)} sources")
    for frames in sources:
        if isinstance(frames, np.ndarray) and (frames.ndim < 3 or (frames.ndim == 3 and frames.shape[2] <= 4)):
            raise TypeError("frames is one picture; call the task with it, or put it in a list")
    return _Stream(run, list(zip(sources, lives, strict=True))).results()
