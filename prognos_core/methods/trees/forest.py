"""Forests whose trees share their nodes, and the weights of those trees.

A node may have several forks, each a split with two children. A tree stops at a node or takes one of its forks, so
a few hundred nodes hold thousands of trees, and a sum over all trees is one pass up the levels and one down.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np


class Tree(NamedTuple):
    """`log_weight` is ln (likelihood x prior), with the likelihood relative to that of no split."""

    log_weight: float
    forks: tuple[int, ...]
    leaves: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Forest:
    """The first `roots` nodes each start a forest. Fork f has the children roots + 2f (left) and the next (right).

    Attributes:
        level_ends: From 0, the number of forks up to each level.
        parent, split, log_bf, log_weight: Per fork: its node, its question, and the logs of its Bayes factor and
            of the factor that it adds to a tree's weight.
        log_stop, patients, events, exposure: Per node: the log of the factor that it adds as a leaf, and its sums.
    """

    roots: int
    level_ends: np.ndarray
    parent: np.ndarray
    split: np.ndarray
    log_bf: np.ndarray
    log_weight: np.ndarray
    log_stop: np.ndarray
    patients: np.ndarray
    events: np.ndarray
    exposure: np.ndarray

    def __len__(self) -> int:
        return len(self.patients)

    def children(self, forks: np.ndarray | int) -> np.ndarray:
        """Left and right, on a new first axis."""
        return np.add.outer([0, 1], self.roots + 2 * np.asarray(forks))

    def _levels(self) -> list[np.ndarray]:
        return [np.arange(start, end) for start, end in pairwise(self.level_ends)]

    def root_of(self) -> np.ndarray:
        root = np.arange(len(self))
        for forks in self._levels():
            root[self.children(forks)] = root[self.parent[forks]]
        return root

    def inside(self, right: np.ndarray) -> np.ndarray:
        """Patients by nodes, from the answers (questions by patients)."""
        inside = np.ones((len(self), right.shape[1]), bool)
        for forks in self._levels():
            above, answer = inside[self.parent[forks]], right[self.split[forks]]
            inside[self.children(forks)] = above & ~answer, above & answer
        return np.ascontiguousarray(inside.T)

    def log_evidence(self, allowed: np.ndarray | None = None) -> np.ndarray:
        """Per node, the log of the summed weights of all trees below it, or of those with `allowed` forks only."""
        total = self.log_stop.copy()
        for forks in reversed(self._levels()):
            forks = forks if allowed is None else forks[allowed[forks]]
            np.logaddexp.at(total, self.parent[forks], self.log_weight[forks] + total[self.children(forks)].sum(axis=0))
        return total

    def leaf_weights(self) -> np.ndarray:
        """Per node, the weight of the trees that end in it. Each forest has the same weight in all."""
        total = self.log_evidence()
        reach = np.full(len(self), 1 / self.roots)
        for forks in self._levels():
            parent, children = self.parent[forks], self.children(forks)
            reach[children] = reach[parent] * np.exp(self.log_weight[forks] + total[children].sum(0) - total[parent])
        return reach * np.exp(self.log_stop - total)

    def weight_with(self, forks: np.ndarray) -> float:
        """The weight of the trees that take any of the forks in this mask."""
        return float(1 - np.exp(self.log_evidence(~forks) - self.log_evidence())[: self.roots].mean())

    def best_trees(self, right: np.ndarray, count: int) -> list[Tree]:
        """The first forest's heaviest trees. Of those that part the training patients alike, one is kept."""
        members = [np.packbits(column).tobytes() for column in self.inside(right).T]
        distinct: dict[frozenset[bytes], Tree] = {}
        for tree in self._best_below(0, count):
            distinct.setdefault(frozenset(members[leaf] for leaf in tree.leaves), tree)
        return list(distinct.values())

    def _best_below(self, node: int, count: int) -> list[Tree]:
        trees = [Tree(float(self.log_stop[node]), (), (node,))] if np.isfinite(self.log_stop[node]) else []
        for fork in np.flatnonzero(self.parent == node).tolist():
            lefts, rights = (self._best_below(child, count) for child in self.children(fork).tolist())
            # The pair of ranks i and j is beaten by i * j - 1 others, so few pairs need a look.
            trees += [
                Tree(
                    self.log_weight[fork] + left.log_weight + right.log_weight,
                    (fork, *left.forks, *right.forks),
                    left.leaves + right.leaves,
                )
                for rank, left in enumerate(lefts, 1)
                for right in rights[: count // rank]
            ]
        return sorted(trees, key=lambda tree: -round(tree.log_weight, 8))[:count]


def tree_weights(trees: list[Tree]) -> np.ndarray:
    """Relative to the trees given."""
    weights = np.exp(np.array([tree.log_weight for tree in trees]) - trees[0].log_weight)
    return weights / weights.sum()
