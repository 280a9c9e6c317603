"""Each patient is at risk for one run of consecutive event times. Sums across those runs, and along them.

Nothing here subtracts one running sum from another: hazards span so many powers of ten that no digit would be left.
"""

from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

# From this many columns a loop over rows pays, and below this many cells a sparse product does not.
_WIDE, _FEW_CELLS = 800, 4000


class Spans(Protocol):
    def across(self, values: np.ndarray) -> np.ndarray:
        """Per time, the sum of the values of the patients whose span includes it."""

    def along(self, steps: np.ndarray) -> np.ndarray:
        """Per patient, the sum of the steps at the times in their span."""


def run_sums(members: np.ndarray, ends: np.ndarray, size: int) -> sparse.csr_array:
    """Row k adds up the k-th run of `members`. As a product, that is ten times faster than NumPy's `reduceat`."""
    bounds = np.concatenate([[0], ends])
    return sparse.csr_array((np.ones(bounds[-1]), members[: bounds[-1]], bounds), shape=(len(ends), size))


def running_sums(values: np.ndarray) -> np.ndarray:
    """Down the rows, from a first row of 0."""
    running = np.empty((len(values) + 1, *values.shape[1:]))
    running[0] = 0
    if values.size >= _WIDE * len(values):
        # NumPy's cumsum goes down one column at a time, and each addition waits for the last.
        for before, row, after in zip(running, values, running[1:], strict=False):
            np.add(before, row, after)
    elif values.ndim == 2 and values.shape[1] > 1 and values.dtype == float and values.flags.c_contiguous:
        # Read as complex numbers, two columns are added in the time of one.
        even = values.shape[1] // 2 * 2
        np.add.accumulate(values[:, :even].view(complex), 0, complex, running[1:, :even].view(complex))
        np.add.accumulate(values[:, even:], 0, float, running[1:, even:])
    else:
        np.add.accumulate(values, 0, float, running[1:])
    return running


class FromStart:
    """Spans that begin at the first time, by running sums. `longest_first` is the order in which patients are added."""

    def __init__(self, stop: np.ndarray, times: int, longest_first: np.ndarray) -> None:
        self._stop, self._order = stop, longest_first
        self._sizes = np.searchsorted(-stop[longest_first], -np.arange(1, times + 1), side="right")

    @cached_property
    def _joining(self) -> sparse.csr_array:
        return run_sums(self._order, self._sizes[::-1], len(self._stop))

    def across(self, values: np.ndarray) -> np.ndarray:
        if values.size < _FEW_CELLS:
            return running_sums(values.take(self._order, 0)).take(self._sizes, 0)
        return running_sums(self._joining @ values)[:0:-1]

    def along(self, steps: np.ndarray) -> np.ndarray:
        return running_sums(steps).take(self._stop, 0)


class ToEnd:
    """Spans that last until the last time."""

    def __init__(self, start: np.ndarray, times: int) -> None:
        self._mirrored = FromStart(times - start, times, np.argsort(start, kind="stable"))

    def across(self, values: np.ndarray) -> np.ndarray:
        return self._mirrored.across(values)[::-1]

    def along(self, steps: np.ndarray) -> np.ndarray:
        return self._mirrored.along(steps[::-1])


class Anywhere:
    """Any spans from `start` to before `stop`, each made of a few nodes of a binary tree over the times."""

    def __init__(self, start: np.ndarray, stop: np.ndarray, times: int) -> None:
        depth = max(times, 1).bit_length()
        leaves = 1 << depth
        low, high, nodes, patients = start + leaves, stop + leaves, [], []
        for _ in range(depth):
            left, right = (np.flatnonzero((low < high) & (edge % 2 == 1)) for edge in (low, high))
            nodes += [low[left], high[right] - 1]
            patients += [left, right]
            low, high = (low + 1) // 2, high // 2
        node, patient = np.concatenate(nodes), np.concatenate(patients)
        self._parts = sparse.csr_array((np.ones(len(node)), (node, patient)), shape=(2 * leaves, len(start)))
        ancestors = (np.arange(times) + leaves)[:, None] >> np.arange(depth)
        self._covering = run_sums(ancestors.ravel(), depth * np.arange(1, times + 1), 2 * leaves)
        self._parts_of, self._covered = self._parts.T, self._covering.T

    def across(self, values: np.ndarray) -> np.ndarray:
        return self._covering @ (self._parts @ values)

    def along(self, steps: np.ndarray) -> np.ndarray:
        return self._parts_of @ (self._covered @ steps)
