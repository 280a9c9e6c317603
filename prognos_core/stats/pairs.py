"""Weighted pairs of patients, and the share that a score puts in the right order. Time n log n, and memory n."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from prognos_core.stats.regression.spans import running_sums

# Up to this many pairs, one table of them all is quicker than sorting.
_FEW_PAIRS = 60_000
_AT_ONCE = 12_000
# With this many patients on each side of the pairs, a bootstrap draw's share is all but linear in the counts.
_LINEAR_FROM = 500


def _run_edges(changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each position, where its run starts and stops. `changes` is True between runs."""
    edges, run = np.flatnonzero(np.r_[True, changes, True]), np.r_[0, np.cumsum(changes)]
    return edges[run], edges[run + 1]


def _beaten(level: np.ndarray, risk: np.ndarray, weight: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted patient, the weight of those with a lower level and a lower risk; an equal risk counts half.

    Two levels first differ in one bit. So for each bit from the top, patients who agree on the bits above it are kept
    together in order of risk, and those who have the bit collect a running sum over those who lack it.
    `weight` may have a column for each of several weightings.
    """
    order, twice = np.argsort(risk), np.zeros(weight.shape)
    level, risk = level[order], risk[order]
    for bit in reversed(range(int(level.max(initial=0)).bit_length())):
        upper, apart = (level >> bit & 1).astype(bool), np.diff(level >> bit + 1) != 0
        lower, asking = np.flatnonzero(~upper), np.flatnonzero(upper & wanted[order])
        running, before = running_sums(weight.take(order[lower], axis=0)), np.r_[0, np.cumsum(~upper)]
        edges = *_run_edges(apart | (risk[1:] != risk[:-1])), _run_edges(apart)[0]
        # Up to where the tie starts, and up to where it stops, each less all before the patient's group.
        entries = np.tile([1.0, 1, -2], len(asking)), before[np.column_stack(edges)[asking]].ravel()
        reading = sparse.csr_array((*entries, 3 * np.arange(len(asking) + 1)), (len(asking), len(running)))
        twice[order[asking]] += reading @ running
        parted = np.r_[lower, np.flatnonzero(upper)]
        order, level, risk = order[parted], level[parted], risk[parted]
    return twice / 2


@dataclass(eq=False)
class Ranking:
    """Patient i should have a higher risk than j if level[i] > level[j]. That pair weighs first[i] x second[j]."""

    level: np.ndarray
    first: np.ndarray
    second: np.ndarray

    @cached_property
    def _steps(self) -> np.ndarray:
        """The levels as few whole numbers: a level at which no pair begins joins the one below it."""
        level = np.unique(self.level, return_inverse=True)[1]
        begins = np.bincount(level, self.first != 0) > 0
        return np.r_[0, np.cumsum(begins[1:])][level]

    def sides(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, int]]:
        """As the first of a pair and as the second: the level, own weight, other's weight, and the risk's sign."""
        yield self._steps, self.first, self.second, 1
        yield self._steps.max() - self._steps, self.second, self.first, -1


def _below(level: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return running_sums(weight[np.argsort(level)])[np.r_[0, np.cumsum(np.bincount(level))][level]]


def _halves_ahead(risk: np.ndarray, other: np.ndarray) -> np.ndarray:
    """2 if it is higher, and 1 for a tie. Several times as fast as `np.heaviside` of the difference."""
    return np.add(risk > other, risk >= other, dtype=np.int8)


class Pairs:
    """All the pairs of some rankings, in which the same patients come first. A score with any gap gets NaN."""

    def __init__(self, *rankings: Ranking) -> None:
        self._rankings, self._rows = rankings, rankings[0].first.nonzero()[0]
        self._table: np.ndarray | None = None
        if len(self._rows) * len(rankings[0].level) <= _FEW_PAIRS:
            for each in rankings:
                table = (each.level < each.level[self._rows][:, None]) * each.second
                table *= each.first[self._rows][:, None]
                self._table = table if self._table is None else self._table + table

    def ordered(self, risk: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
        """The weighted share of pairs in the right order; ties count half. Patients are on the last axis.

        `counts`, (patients, draws), is how often each patient is in each of several draws, which become the last axis.
        """
        flat = risk.reshape(-1, risk.shape[-1])
        if (table := self._table) is not None and counts is None:
            total = table.sum()
            lead, at_once = np.empty(len(flat)), max(_AT_ONCE // max(table.size, 1), 1)
            for start in range(0, len(flat), at_once):
                scores = flat[start : start + at_once]
                signs = np.sign(scores.take(self._rows, axis=1)[:, :, None] - scores[:, None])
                lead[start : start + at_once] = signs.reshape(len(scores), -1) @ table.ravel()
            return (0.5 + lead / (2 * total if total > 0 else np.nan)).reshape(risk.shape[:-1])
        if counts is not None and min(len(self._rows), np.count_nonzero(self._rankings[0].second)) >= _LINEAR_FROM:
            shares = self.by_patient(flat)
            drawn = shares @ counts - shares.sum(axis=1, keepdims=True) / 2
            return (drawn[1:] / drawn[0]).reshape(*risk.shape[:-1], -1)
        times = np.ones((flat.shape[1], 1)) if counts is None else counts
        pairs, right = np.zeros(times.shape[1]), np.zeros((len(flat), times.shape[1]))
        for level, own, other, _ in (next(ranking.sides()) for ranking in self._rankings):
            weight = other[:, None] * times
            pairs += own @ (times * _below(level, weight))
            right += [own @ (times * _beaten(level, scores, weight, own != 0)) for scores in flat]
        right[np.isnan(flat).any(axis=1)] = np.nan
        right /= np.where(pairs > 0, pairs, np.nan)
        return right.reshape(risk.shape[:-1] + (() if counts is None else counts.shape[1:]))

    def by_patient(self, risks: np.ndarray) -> np.ndarray:
        """(1 + models, patients): the share of all pairs that each patient is in, then of those in the right order."""
        shares = np.zeros((1 + len(risks), risks.shape[1]))
        if (table := self._table) is not None:
            for share, risk in zip(shares, [None, *risks], strict=True):
                pairs = table if risk is None else table * _halves_ahead(risk[self._rows, None], risk)
                share[:] = pairs.sum(axis=0)
                share[self._rows] += pairs.sum(axis=1)
            shares[1:] /= 2
        else:
            for level, own, other, sign in (side for ranking in self._rankings for side in ranking.sides()):
                beaten = (_beaten(level, sign * risk, other, own != 0) for risk in risks)
                shares += own * np.array([_below(level, other), *beaten])
        shares[1:][np.isnan(risks).any(axis=1)] = np.nan
        return shares / (shares[0].sum() / 2 or np.nan)

    def products(self, risks: np.ndarray) -> np.ndarray:
        """The sum over pairs of (its share of all)² u u', where u is 1 and then whether each score orders it rightly.

        Among very many pairs, it is estimated from those of evenly spaced patients.
        """
        step = int(np.sqrt(len(self._rows) * risks.shape[1] / _FEW_PAIRS)) + 1
        first, second = self._rows[::step, None], np.arange(0, risks.shape[1], step)
        table = sum((r.level[second] < r.level[first]) * r.first[first] * r.second[second] for r in self._rankings)
        table = np.ravel(table / (np.sum(table) * step or np.nan))
        right = np.heaviside(risks[:, first] - risks[:, None, second], 0.5).reshape(len(risks), -1)
        u = np.vstack([table, right * table])
        return u @ u.T
