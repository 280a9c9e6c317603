"""Time limits for tests of work on other threads and processes."""

import threading
import time
from contextlib import contextmanager

from prognos_core.runtime.progress import Watcher, watching


def soon(holds, seconds):
    """Wait until it holds or the time is up, and say whether it does."""
    deadline = time.monotonic() + seconds
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds()


@contextmanager
def cancelled_if_hung(watcher=None):
    """A run that hangs is cancelled after a minute, which fails the test."""
    with watching(watcher or Watcher()) as watcher:
        (limit := threading.Timer(60, watcher.cancel)).start()
        try:
            yield
        finally:
            limit.cancel()
