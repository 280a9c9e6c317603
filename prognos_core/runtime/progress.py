"""Progress and cancelling, without a parameter on every function.

Long work calls `report`. Whoever started it (a page, a terminal) listens with `watching`. Work of several long
stages names them first, with `foresee`, so that the time left is that of the whole run.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# A stage's name, and how much work it is beside the run's other stages.
type Stage = tuple[str, float]
SHUFFLING = "Repeating with shuffled outcomes"


class Cancelled(BaseException):
    """The user stopped the work. Not an Exception, so that no handler takes it for a failed fit."""


class Watcher:
    """The state of one run, written by its thread and read by any other."""

    def __init__(self) -> None:
        self.stage = "Starting"
        self.done = 0
        self.total = 0
        self.preview: Any = None
        self.cancelled = threading.Event()
        self.interrupt: Callable[[], None] | None = None
        self._stage_began = time.monotonic()
        # When the stage's first progress came, and how much it was.
        self._first: tuple[float, int] | None = None
        # The foreseen stages that have not begun; the work of all, of those that are over, and of the present one.
        self._ahead: list[Stage] = []
        self._whole = self._behind = self._work = 0.0
        self._seconds_per_work: float | None = None

    def foresee(self, stages: Iterable[Stage]) -> None:
        self._ahead = [stage for stage in stages if stage[1] > 0]
        self._whole, self._behind, self._work = sum(work for _, work in self._ahead), 0.0, 0.0

    def _begin(self, stage: str) -> None:
        self._seconds_per_work = self._pace()
        self._stage_began, self._first = time.monotonic(), None
        self._work = 0.0
        if stage in (names := [name for name, _ in self._ahead]):
            at = names.index(stage)
            self._work, self._ahead = self._ahead[at][1], self._ahead[at + 1 :]
        self._behind = self._whole - self._work - sum(work for _, work in self._ahead)

    def update(self, stage: str, done: int, total: int) -> None:
        if (stage, total) != (self.stage, self.total) or done < self.done:
            self._begin(stage)
        if done and self._first is None:
            self._first = time.monotonic(), done
        self.stage, self.done, self.total = stage, done, total

    @property
    def share(self) -> float:
        """How much of the run is done."""
        own = min(self.done / self.total, 1.0) if self.total else 0.0
        return min((self._behind + own * self._work) / self._whole, 1.0) if self._whole else own

    @property
    def seconds_left(self) -> float | None:
        """Of the run, at the pace that was measured last. None if there is none yet, or in a last, uncounted stage."""
        if not self._whole:
            seconds = self._stage_seconds()
        else:
            seconds = pace * self._whole if (pace := self._pace()) and (self._work or self._ahead) else None
        return None if seconds is None else seconds * (1 - self.share)

    def _pace(self) -> float | None:
        seconds, work = self._stage_seconds(), self._work
        return seconds / work if seconds and work else self._seconds_per_work

    def _stage_seconds(self) -> float | None:
        """The whole present stage, at its pace since its first step, which also paid for starting the workers.

        None until that pace has been watched for as long as the first step took: parallel steps end in bursts.
        """
        if (first := self._first) is None:
            return None
        watched, steps = time.monotonic() - first[0], self.done - first[1]
        if steps <= 0 or watched < first[0] - self._stage_began:
            return None
        return watched * self.total / steps

    def cancel(self) -> None:
        self.cancelled.set()
        if interrupt := self.interrupt:
            interrupt()


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[Watcher]:
    token = _watcher.set(watcher)
    try:
        yield watcher
    finally:
        _watcher.reset(token)


def current_watcher() -> Watcher:
    return _watcher.get() or Watcher()


def checkpoint() -> None:
    """Raise `Cancelled` if the user has asked to stop."""
    if (watcher := _watcher.get()) and watcher.cancelled.is_set():
        raise Cancelled


@contextmanager
def interruptible(interrupt: Callable[[], None]) -> Iterator[None]:
    """For work that waits on others and so passes no checkpoint: Cancel calls `interrupt`, from its own thread."""
    watcher = current_watcher()
    watcher.interrupt = interrupt
    try:
        checkpoint()
        yield
    finally:
        watcher.interrupt = None


def report(stage: str, done: int = 0, total: int = 0) -> None:
    checkpoint()
    current_watcher().update(stage, done, total)


def foresee(*stages: Stage) -> None:
    """The long stages to come, in order. Only the ratios of their work matter: seconds are measured."""
    current_watcher().foresee(stages)


def preview(table: Any) -> None:
    """Offer a table of results so far."""
    current_watcher().preview = table
