"""The frame pipeline as a generator.

The pipeline runs on one thread, and the user's iterable on another, so that the caller only ever waits for a queue,
which Ctrl-C interrupts. An iterable that hangs is left behind: its thread runs nothing of the extension.
"""

import atexit
import threading
import weakref
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from numpy.typing import ArrayLike

from ._arrays import Array, picture

Source = Callable[[], Array | None]
Sink = Callable[[Array, Any], bool]


class _Stream:
    def __init__(self, run: Callable[[Source, Sink], None], frames: Iterable[ArrayLike]) -> None:
        self._run, self._frames = run, iter(frames)
        self._stopped = False
        self._error: BaseException | None = None
        # A frame is asked for only once the one before has been copied, so an iterable may use one buffer for all.
        self._frame_wanted, self._result_taken = threading.Semaphore(0), threading.Semaphore(1)
        self._next_frame: SimpleQueue[Array | None] = SimpleQueue()
        self._results: SimpleQueue[tuple[Array, Any] | None] = SimpleQueue()
        self._runner = threading.Thread(target=self._run_pipeline, name="oclnet pipeline", daemon=True)

    def _read_frames(self) -> None:
        try:
            with suppress(StopIteration):
                while self._frame_wanted.acquire() and not self._stopped:
                    self._next_frame.put(picture(next(self._frames)))
        except BaseException as error:
            self._error = self._error or error
        self._next_frame.put(None)

    def _source(self) -> Array | None:
        self._frame_wanted.release()
        return None if self._stopped else self._next_frame.get()

    def _sink(self, frame: Array, result: Any) -> bool:
        if not self._stopped and self._result_taken.acquire():
            self._results.put((frame, result))
        return not self._stopped

    def _run_pipeline(self) -> None:
        try:
            self._run(self._source, self._sink)
        except BaseException as error:
            self._error = error
        self._results.put(None)

    def results(self) -> Generator[tuple[Array, Any], None, None]:
        threading.Thread(target=self._read_frames, name="oclnet frames", daemon=True).start()
        self._runner.start()
        _running.add(self)
        try:
            while result := self._results.get():
                self._result_taken.release()
                yield result
            if self._error:
                raise self._error
        finally:
            self.stop()

    def stop(self) -> None:
        self._stopped = True
        self._frame_wanted.release()
        self._result_taken.release()
        self._next_frame.put(None)
        if threading.current_thread() is not self._runner:  # the garbage collector closes generators on any thread
            self._runner.join()


_running: weakref.WeakSet[_Stream] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    """Python ends a thread that asks for the GIL during its shutdown, which the extension would not survive."""
    for each in list(_running):
        each.stop()


def stream(run: Callable[[Source, Sink], None], frames: Iterable[ArrayLike]) -> Generator[tuple[Array, Any], None, None]:
    """Each frame with its result. An error comes after the frames before it."""
    return _Stream(run, frames).results()
