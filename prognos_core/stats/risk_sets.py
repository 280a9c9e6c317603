"""Sums over who is at risk at each event: the core of every Cox computation."""

import copy

import numpy as np


class RiskSets:
    """Arrays "per event" have one row for each event, in time order; ties are not merged."""

    def __init__(self, time: np.ndarray, event: np.ndarray) -> None:
        self.event = event
        self._latest_first = np.argsort(-time, kind="stable")
        self.rows = self._latest_first[event[self._latest_first]][::-1]
        self.times = time[self.rows]
        self._last_at_risk = np.searchsorted(-time[self._latest_first], -self.times, side="right") - 1
        self._events_seen = np.searchsorted(self.times, time, side="right")
        _, self._tie_starts, self._tie, sizes = np.unique(
            self.times, return_index=True, return_inverse=True, return_counts=True
        )
        self.tie_ends = self._tie_starts + sizes - 1
        self._has_ties = len(sizes) < len(self.rows)
        # Efron: the k-th of d tied events sees the tied patients with weight 1 - k/d.
        self._gone = (np.arange(len(self.rows)) - self._tie_starts[self._tie]) / sizes[self._tie]

    def without(self, gaps: np.ndarray) -> "RiskSets":
        """For (patients, columns) values that are 0 in `gaps`: each column's ties count only its own patients."""
        if not self._has_ties:
            return self
        present = 1.0 - gaps[self.rows]
        before = np.cumsum(present, axis=0) - present
        sets = copy.copy(self)
        sets._gone = ((before - before[self._tie_starts[self._tie]]) / np.maximum(self._over_ties(present), 1)).T
        return sets

    def at_risk(self, values: np.ndarray, efron: bool = True) -> np.ndarray:
        """Per event, the sum of `values` (patients, ...) over those at risk."""
        total = np.cumsum(values[self._latest_first], axis=0)[self._last_at_risk]
        if efron and self._has_ties:
            total -= (self._gone * self._over_ties(values[self.rows]).T).T
        return total

    def accumulated(self, steps: np.ndarray, efron: bool = True) -> np.ndarray:
        """Per patient, the sum of `steps` (events, ...) over the events they were at risk for."""
        running = np.zeros((len(steps) + 1, *steps.shape[1:]))
        np.cumsum(steps, axis=0, out=running[1:])
        total = running[self._events_seen]
        if efron and self._has_ties:
            total[self.rows] -= self._over_ties((self._gone * steps.T).T)
        return total

    def _over_ties(self, per_event: np.ndarray) -> np.ndarray:
        return np.add.reduceat(per_event, self._tie_starts, axis=0)[self._tie]
