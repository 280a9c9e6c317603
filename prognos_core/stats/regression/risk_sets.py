"""Sums over who is at risk at each event: the core of every Cox computation."""

import copy

import numpy as np
from scipy import sparse

from prognos_core.data.outcome import Survival


def _run_sums(members: np.ndarray, ends: np.ndarray, size: int) -> sparse.csr_array:
    """Row k adds up the k-th run of `members`. As a product, that is ten times faster than NumPy's `reduceat`."""
    bounds = np.concatenate([[0], ends])
    return sparse.csr_array((np.ones(bounds[-1]), members[: bounds[-1]], bounds), shape=(len(ends), size))


class RiskSets:
    """Arrays "per event" have one row for each event, in time order; ties are not merged."""

    def __init__(self, outcome: Survival) -> None:
        time, event = outcome.time, outcome.event
        self.event = event
        latest_first = np.argsort(-time, kind="stable")
        self.rows = latest_first[event[latest_first]][::-1]
        self.times = time[self.rows]
        distinct, self._tie_starts, self._tie, sizes = np.unique(
            self.times, return_index=True, return_inverse=True, return_counts=True
        )
        self.tie_ends = self._tie_starts + sizes - 1
        self._has_ties = len(sizes) < len(self.rows)
        self._times_seen = np.searchsorted(distinct, time, side="right")
        at_risk = np.searchsorted(-time[latest_first], -distinct[::-1], side="right")
        self._joining = _run_sums(latest_first, at_risk, len(time))
        if self._has_ties:
            self._tied = _run_sums(np.arange(len(self.rows)), self.tie_ends + 1, len(self.rows))
        # Efron: the k-th of d tied events sees the tied patients with weight 1 - k/d.
        self._gone = (np.arange(len(self.rows)) - self._tie_starts[self._tie]) / sizes[self._tie]

    def without(self, gaps: np.ndarray) -> RiskSets:
        """For (patients, columns) values that are 0 in `gaps`: each column's ties count only its own patients."""
        if not self._has_ties:
            return self
        present = 1.0 - gaps[self.rows]
        before = np.cumsum(present, axis=0) - present
        sets = copy.copy(self)
        sets._gone = ((before - before[self._tie_starts[self._tie]]) / np.maximum(self._over_ties(present), 1)).T
        return sets

    def at_risk(self, values: np.ndarray, efron: bool = True) -> np.ndarray:
        """Per event, the sum of `values` (patients, or patients by columns) over those at risk."""
        total = np.cumsum(self._joining @ values, axis=0)[::-1][self._tie]
        if efron and self._has_ties:
            total -= (self._gone * self._over_ties(values[self.rows]).T).T
        return total

    def accumulated(self, steps: np.ndarray, efron: bool = True) -> np.ndarray:
        """Per patient, the sum of `steps` (events, ...) over the events they were at risk for."""
        running = np.zeros((len(self.tie_ends) + 1, *steps.shape[1:]))
        np.cumsum(self._tied @ steps if self._has_ties else steps, axis=0, out=running[1:])
        total = running[self._times_seen]
        if efron and self._has_ties:
            total[self.rows] -= self._over_ties((self._gone * steps.T).T)
        return total

    def _over_ties(self, per_event: np.ndarray) -> np.ndarray:
        return (self._tied @ per_event)[self._tie]
