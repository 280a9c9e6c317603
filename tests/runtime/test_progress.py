from types import SimpleNamespace

import pytest

from prognos_core.runtime import progress


@pytest.fixture
def left_at(monkeypatch):
    """Reports progress at a given second, and gives the estimate."""
    clock = [0.0]
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    watcher = progress.Watcher()

    def report(second, done):
        clock[0] = second
        watcher.update("Validating", done, 100)
        return watcher.seconds_left

    assert report(0, 0) is None
    return report


def test_the_start_of_the_workers_is_no_part_of_the_pace(left_at):
    assert left_at(10, 1) is None
    assert left_at(20, 11) == 89


def test_a_burst_of_parallel_steps_gives_no_estimate(left_at):
    assert [left_at(10, 1), left_at(10.1, 8)] == [None, None]


def test_a_stage_that_starts_again_is_timed_again(left_at):
    left_at(1, 1)
    assert left_at(100, 100) == 0
    assert [left_at(100, 0), left_at(102, 1), left_at(104, 2)] == [None, None, 196]


def test_the_time_left_covers_the_stages_that_were_foreseen(monkeypatch):
    clock, watcher = [0.0], progress.Watcher()
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    watcher.foresee([("Validating", 1), ("Skipped", 1), ("Not asked for", 0), ("Shuffling", 8)])

    def report(second, *state):
        clock[0] = second
        watcher.update(*state)
        return watcher.share, watcher.seconds_left

    assert report(0, "Validating", 0, 10) == (0, None)
    report(1, "Validating", 1, 10)
    assert report(5, "Validating", 5, 10) == pytest.approx((0.05, 95))
    report(10, "Validating", 10, 10)
    assert report(10, "Fitting", 0, 0) == pytest.approx((0.1, 90))
    # The earlier pace serves until this stage has its own, which is half as fast.
    assert report(12, "Shuffling", 0, 8) == pytest.approx((0.2, 80))
    report(32, "Shuffling", 1, 8)
    assert report(52, "Shuffling", 2, 8) == pytest.approx((0.4, 120))
    assert report(172, "Testing the genes", 0, 0) == (1, None)
