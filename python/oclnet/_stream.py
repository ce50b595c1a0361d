"""The frame pipeline as a generator.

The pipeline runs on one thread, and the user's iterable on another, so that the caller only ever waits for a queue,
which Ctrl-C interrupts. An iterable that hangs is left behind: its thread runs nothing of the extension.

The garbage collector may close a stream on any thread, even in the middle of one of these methods. SimpleQueue is the
one means of waiting that allows for that.
"""

import atexit
import threading
import weakref
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, picture

# Takes a source, a sink, and what wakes the source.
Run = Callable[[Callable[[], Array | None], Callable[[Array, Any], bool], Callable[[], None]], None]
Results = Generator[tuple[Array, Any], None, None]

_SECONDS_FOR_A_LAST_FRAME = 1


class _Stream:
    def __init__(self, run: Run, frames: Iterable[ArrayLike]) -> None:
        self._run, self._frames = run, iter(frames)
        self._stopped = False
        self._error: BaseException | None = None
        # A frame is asked for only once the one before has been copied, so an iterable may use one buffer for all.
        self._frame_wanted: SimpleQueue[None] = SimpleQueue()
        self._next_frame: SimpleQueue[Array | None] = SimpleQueue()
        self._result_wanted: SimpleQueue[None] = SimpleQueue()
        self._results: SimpleQueue[tuple[Array, Any] | None] = SimpleQueue()
        self._reader = threading.Thread(target=self._read_frames, name="oclnet frames", daemon=True)
        self._runner = threading.Thread(target=self._run_pipeline, name="oclnet pipeline", daemon=True)
        self._own_threads: set[int | None] = set()

    def _read_frames(self) -> None:
        try:
            with suppress(StopIteration):
                self._frame_wanted.get()
                while not self._stopped:
                    self._next_frame.put(picture(next(self._frames)))
                    self._frame_wanted.get()
        except BaseException as error:
            self._error = self._error or error
        self._end_frames()

    def _end_frames(self) -> None:
        self._next_frame.put(None)

    def _source(self) -> Array | None:
        self._own_threads.add(threading.get_ident())
        self._frame_wanted.put(None)
        return None if self._stopped else self._next_frame.get()

    def _sink(self, frame: Array, result: Any) -> bool:
        if not self._stopped:
            self._result_wanted.get()
            self._results.put((frame, result))
        return not self._stopped

    def _run_pipeline(self) -> None:
        try:
            self._run(self._source, self._sink, self._end_frames)
        except BaseException as error:
            self._error = error
        self._results.put(None)

    def results(self) -> Results:
        self._result_wanted.put(None)
        self._reader.start()
        self._runner.start()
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
        """Waits for the pipeline, and for at most `patience` seconds for the iterable."""
        self._stopped = True
        self._frame_wanted.put(None)
        self._result_wanted.put(None)
        self._end_frames()
        if threading.get_ident() not in {*self._own_threads, self._reader.ident, self._runner.ident}:
            self._runner.join()
            self._reader.join(patience)


_running: weakref.WeakSet[_Stream] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    """Python ends a thread that asks for the GIL during its shutdown, which the extension would not survive."""
    for each in list(_running):
        each.stop(0)


def stream(run: Run, frames: Iterable[ArrayLike]) -> Results:
    """Each frame with its result. An error comes after the frames before it."""
    if isinstance(frames, np.ndarray) and (frames.ndim < 3 or (frames.ndim == 3 and frames.shape[2] <= 4)):
        raise TypeError("frames is one picture; call the task with it, or put it in a list")
    return _Stream(run, frames).results()
