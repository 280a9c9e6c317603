"""Sums over who is at risk at each event: the core of every Cox computation."""

import copy

import numpy as np

from prognos_core.data.outcome import Subdistribution, Survival
from prognos_core.stats.regression.fine_gray import entry_times, still_observed
from prognos_core.stats.regression.spans import Anywhere, FromStart, Spans, ToEnd, run_sums, running_sums


def _rows_times(factors: np.ndarray, values: np.ndarray) -> np.ndarray:
    return (factors * values.T).T


class _Clock:
    """Puts the strata one after another on a single axis of time."""

    def __init__(self, outcome: Survival) -> None:
        self._grid, self._offset = None, 0
        if outcome.strata is not None:
            self._grid = np.unique(outcome.time)
            self._offset = np.unique(outcome.strata, return_inverse=True)[1] * (len(self._grid) + 1)

    def __call__(self, time: np.ndarray) -> np.ndarray:
        return time if self._grid is None else self._offset + np.searchsorted(self._grid, time, side="right")


class RiskSets:
    """Arrays "per event" have one row for each event, by stratum and then in time order; ties are not merged.

    A patient is at risk in their own stratum, after their `entry` and up to their time. A competing event counts as
    censoring, unless the outcome comes from `Outcome.for_risk`. Then the patient stays at risk with the weight
    G(t) / G(their time), G being the chance of still being observed, and ties are always Breslow's, as in cmprsk.

    Attributes:
        rows: The patient of each event.
        tie: Per event, the number of its group of tied events.
        tie_ends: The last event of each such group.
    """

    def __init__(self, outcome: Survival) -> None:
        clock = _Clock(outcome)
        time, event = clock(outcome.time), outcome.event
        self.event = event
        latest_first = np.argsort(-time, kind="stable")
        self.rows = latest_first[event[latest_first]][::-1]
        self.times = outcome.time[self.rows]
        distinct, self._tie_starts, self.tie, sizes = np.unique(
            time[self.rows], return_index=True, return_inverse=True, return_counts=True
        )
        self.tie_ends = self._tie_starts + sizes - 1
        self._has_ties = len(sizes) < len(self.rows)
        if self._has_ties:
            self._tied = run_sums(np.arange(len(self.rows)), self.tie_ends + 1, len(self.rows))
        # Efron: the k-th of d tied events sees the tied patients with weight 1 - k/d.
        self._gone = (np.arange(len(self.rows)) - self._tie_starts[self.tie]) / sizes[self.tie]
        self._efron = self._has_ties and not isinstance(outcome, Subdistribution)

        def passed(times: np.ndarray) -> np.ndarray:
            return np.searchsorted(distinct, clock(times), side="right")

        stop = passed(outcome.time)
        self._followed: Spans
        if outcome.entry is None and outcome.strata is None:
            self._followed = FromStart(stop, len(distinct), latest_first)
        else:
            entry = np.full(len(time), -np.inf) if outcome.entry is None else entry_times(outcome)
            self._followed = Anywhere(passed(entry), stop, len(distinct))
        self._staying: Spans | None = None
        if isinstance(outcome, Subdistribution):
            end, observed = passed(np.full(len(time), np.inf)), still_observed(outcome)
            self._staying = ToEnd(stop, len(distinct)) if outcome.strata is None else Anywhere(stop, end, len(distinct))
            self._stayer_weight, self._observed = outcome.competed / observed, observed[self.rows[self.tie_ends]]

    def without(self, gaps: np.ndarray) -> RiskSets:
        """For (patients, columns) values that are 0 in `gaps`: each column's ties count only its own patients."""
        if not self._efron:
            return self
        present = 1.0 - gaps[self.rows]
        before = running_sums(present)[:-1]
        sets = copy.copy(self)
        sets._gone = ((before - before[self._tie_starts[self.tie]]) / np.maximum(self._over_ties(present), 1)).T
        return sets

    def at_risk(self, values: np.ndarray, efron: bool = True) -> np.ndarray:
        """Per event, the sum of `values` (patients, or patients by columns) over those at risk."""
        total = self._followed.across(values)
        if self._staying is not None:
            total = total + _rows_times(self._observed, self._staying.across(_rows_times(self._stayer_weight, values)))
        if self._has_ties:
            total = total.take(self.tie, 0)
        if efron and self._efron:
            total -= _rows_times(self._gone, self._over_ties(values[self.rows]))
        return total

    def accumulated(self, steps: np.ndarray, efron: bool = True) -> np.ndarray:
        """Per patient, the sum of `steps` (events, ...) over the events they were at risk for."""
        per_time = self._tied @ steps if self._has_ties else steps
        total = self._followed.along(per_time)
        if self._staying is not None:
            total += _rows_times(self._stayer_weight, self._staying.along(_rows_times(self._observed, per_time)))
        if efron and self._efron:
            total[self.rows] -= self._over_ties(_rows_times(self._gone, steps))
        return total

    def _over_ties(self, per_event: np.ndarray) -> np.ndarray:
        return (self._tied @ per_event).take(self.tie, 0)


def nelson_aalen(outcome: Survival) -> np.ndarray:
    """The cumulative hazard that each patient went through while they were observed."""
    sets = RiskSets(outcome)
    return sets.accumulated(1 / sets.at_risk(np.ones(len(outcome)), efron=False), efron=False)
