"""Runs share one pool of workers. However one of them ends, the next finds the pool free and whole."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from prognos_core.runtime.progress import Cancelled, Watcher, watching
from prognos_core.runtime.workers import computing, run_tasks, usable_cores

pytestmark = [pytest.mark.slow, pytest.mark.skipif(usable_cores(2) < 2, reason="needs two cores")]


def run(function, tasks, watcher=None):
    """A run that hangs is cancelled after a minute."""
    with watching(watcher or Watcher()) as watcher, computing(jobs=2):
        (limit := threading.Timer(60, watcher.cancel)).start()
        try:
            return list(run_tasks(function, (), tasks, "Working", heavy=True))
        finally:
            limit.cancel()


class Acting(Watcher):
    """Does something when the first result comes."""

    def __init__(self, action):
        super().__init__()
        self.action = action

    def update(self, stage, done, total):
        if done == 1:
            self.action()


def test_cancel_ends_tasks_that_would_run_for_an_hour_and_the_waiting_run_goes_on():
    began = threading.Event()
    with ThreadPoolExecutor() as threads:
        first = threads.submit(run, time.sleep, [0, *[3600] * 4], watcher := Acting(began.set))
        assert began.wait(60)
        second = threads.submit(run, abs, [-1, -2, -3])
        watcher.cancel()
        assert isinstance(first.exception(30), Cancelled)
        assert second.result() == [1, 2, 3]


def test_a_cancel_that_lands_after_its_own_turn_spares_the_next_run():
    # On a busy server, the thread that cancels can be held up between finding the interrupt and calling it.
    found = []
    run(abs, [-1, -2], first := Acting(lambda: found.append(first.interrupt)))
    assert run(time.sleep, [0, 0.3, 0.3], Acting(found[0])) == [None] * 3


@pytest.mark.filterwarnings("ignore:.*adjusting the input task iterator")
def test_an_interrupted_run_frees_the_pool_even_if_a_notebook_keeps_its_traceback():
    def interrupted():
        with computing(jobs=2):
            results = run_tasks(time.sleep, (), [0, *[3600] * 4], None, heavy=True)
            next(results)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as kept:
        interrupted()
    assert run(abs, [-1, -2, -3]) == [1, 2, 3]
    assert "results" in kept.traceback[-1].locals
