"""Grow many forests at once, a level at a time. All splits of all nodes are scored by one matrix product."""

from dataclasses import dataclass

import numpy as np

from prognos_core.data.outcome import Outcome
from prognos_core.methods.trees.forest import Forest
from prognos_core.methods.trees.leaves import Leaves
from prognos_core.methods.trees.splits import Splits
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.blocks import in_blocks

SUBSAMPLE_SHARE = 0.632
_CELLS_AT_ONCE = 100_000
_MEMBERSHIPS_AT_ONCE = 1_000_000
_ENOUGH_NODES = 128
# Up to here, single precision has a Bayes factor to within 1%, which is plenty for drawing splits by it.
_MOST_IN_SINGLE = 10_000


def subsamples(event: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Subsamples by patients: True for those drawn. Each has the cohort's share of events."""
    drawn = np.empty((count, len(event)), bool)
    for stratum in (event, ~event):
        ranks = rng.permuted(np.tile(np.arange(stratum.sum()), (count, 1)), axis=1)
        drawn[:, stratum] = ranks + rng.random((count, 1)) < SUBSAMPLE_SHARE * stratum.sum()
    return drawn


@dataclass(frozen=True, eq=False)
class Grower:
    """The training patients, and the rules of growth.

    Attributes:
        right: Questions by patients, from `splits`.
        split_prior: The prior probability that a node splits. None charges nothing, and always splits if it can.
    """

    target: Outcome
    leaves: Leaves
    splits: Splits
    right: np.ndarray
    depth: int
    min_leaf: int
    min_bayes_factor: float
    split_prior: float | None

    def best(self, branches: int) -> Forest:
        """One forest on everyone. A node is copied for its best variables: `branches` at the root, fewer below."""
        return self._grow(np.ones((1, len(self.target)), bool), branches, None)

    def drawn(self, patients: np.ndarray, rng: np.random.Generator) -> Forest:
        """A forest for each row of `patients`: a tree of splits drawn from their posterior, and its prunings."""
        return self._grow(patients, 1, rng)

    def _grow(self, inside: np.ndarray, branches: int, rng: np.random.Generator | None) -> Forest:
        sums = np.array([np.ones(len(self.target)), self.target.event, self.leaves.exposure(self.target)])
        answers = self.right.T.astype(np.float32 if rng and len(self.target) <= _MOST_IN_SINGLE else float)
        roots, first = len(inside), 0
        totals = [sums @ inside.T]
        forks = [np.zeros((5, 0))]
        # Each product reads all the answers, which with many patients costs more than leaving the cache does.
        step = max(_CELLS_AT_ONCE // max(len(self.splits), 1), min(len(self.target) // 16, _ENOUGH_NODES), 8)
        # Few questions allow many nodes at once, but each node also takes a row of all patients.
        step = min(step, max(_MEMBERSHIPS_AT_ONCE // len(self.target), _ENOUGH_NODES))
        for level in range(self.depth if len(self.splits) else 0):
            large = np.flatnonzero(totals[-1][0] >= 2 * self.min_leaf)
            found = [np.zeros((5, 0))]
            for nodes in np.split(large, np.arange(step, len(large), step)) if len(large) else []:
                checkpoint()
                log_bf = self._log_bayes_factors(sums.astype(answers.dtype)[:, None] * inside[nodes], answers)
                found.append(self._choose(nodes, inside, log_bf, max(branches >> level, min(branches, 2)), rng))
            forks.append(np.hstack(found))
            parent, split = forks[-1][:2].astype(int)
            forks[-1][0] += first
            first += len(inside)
            sides = inside[parent] & ~self.right[split], inside[parent] & self.right[split]
            inside = np.stack(sides, axis=1).reshape(-1, len(self.target))
            totals.append(in_blocks(lambda nodes: nodes @ sums.T, inside, len(self.target)).T)
        every = np.hstack(forks)
        (parent, split), (log_bf, log_weight, log_stop) = every[:2].astype(int), every[2:]
        stop = np.zeros(roots + 2 * len(parent))
        stop[parent] = log_stop
        ends = np.cumsum([len(level[0]) for level in forks])
        return Forest(roots, ends, parent, split, log_bf, log_weight, stop, *np.hstack(totals))

    def _log_bayes_factors(self, sums: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """Nodes by questions, from (count, event, exposure) by nodes by patients. -inf where a side is too small."""
        all_count, all_events, all_exposure = sums.sum(axis=2, keepdims=True)
        count, events, exposure = np.split(np.vstack(sums) @ answers, 3)
        marginal = self.leaves.log_marginal
        log_bf = marginal(events, exposure)
        log_bf += marginal(all_events - events, np.maximum(all_exposure - exposure, 0))
        log_bf -= marginal(all_events, all_exposure)
        np.putmask(log_bf, (count < self.min_leaf) | (count > all_count - self.min_leaf), -np.inf)
        return log_bf

    def _choose(
        self, nodes: np.ndarray, inside: np.ndarray, log_bf: np.ndarray, count: int, rng: np.random.Generator | None
    ) -> np.ndarray:
        """A column per chosen split: its node, question, ln BF and log weight, and the log weight of stopping."""
        prior = np.ones(len(self.splits)) if self.split_prior is None else self.splits.prior
        prior = prior.astype(log_bf.dtype)
        possible = np.isfinite(log_bf) @ prior
        if self.min_bayes_factor:
            log_bf = np.where(log_bf > np.log(self.min_bayes_factor), log_bf, -np.inf)
        top = log_bf.max(axis=1)
        if not (splitting := np.isfinite(top)).all():
            nodes, log_bf, possible, top = (each[splitting] for each in (nodes, log_bf, possible, top))
        mass = np.exp(log_bf - top[:, None])
        mass *= prior
        if rng is None:
            row, split, share = self._best_variables(inside[nodes], mass, count)
        else:
            running = mass.cumsum(axis=1)
            row, share = np.arange(len(nodes)), np.ones(len(nodes))
            split = (running > rng.random((len(nodes), 1)) * running[:, -1:]).argmax(axis=1)
        chosen = log_bf[row, split]
        if self.split_prior is None:
            return np.array([nodes[row], split, chosen, chosen, np.full(len(row), -np.inf)])
        # The chosen splits stand for all: together they carry the Bayes factor averaged over the prior.
        weight = np.log(self.split_prior * share * (mass.sum(axis=1) / possible)[row]) + top[row]
        return np.array([nodes[row], split, chosen, weight, np.full(len(row), np.log1p(-self.split_prior))])

    def _best_variables(self, inside: np.ndarray, mass: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
        """Row, question and share of the mass, for the best question on each of a node's best variables."""
        starts = np.flatnonzero(np.diff(self.splits.column, prepend=-1))
        ends = np.r_[starts[1:], len(self.splits)]
        # Rounded, so that the last bit does not decide between splits that are equally good.
        mass = mass.astype(np.float32)
        support = (np.maximum if self.split_prior is None else np.add).reduceat(mass, starts, axis=1).astype(float)
        chosen = []
        for row, members in enumerate(inside):
            partitions: dict[bytes, tuple[int, float]] = {}
            for variable in np.argsort(-support[row], kind="stable"):
                if len(partitions) == count or not support[row, variable]:
                    break
                split = starts[variable] + mass[row, starts[variable] : ends[variable]].argmax()
                sides = self.right[split, members]
                partitions.setdefault((sides == sides[0]).tobytes(), (split, support[row, variable]))
            total = sum(value for _, value in partitions.values())
            chosen += [(row, split, value / total) for split, value in partitions.values()]
        rows, splits, shares = np.array(chosen).reshape(-1, 3).T
        return rows.astype(int), splits.astype(int), shares
