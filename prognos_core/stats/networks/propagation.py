"""Scores spread over a network, and the networks that test whether that helps."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

from prognos_core.data.network import Network

EXACT = 1e-13
# The series needs about 20 / sqrt(1 - d) terms, so nearer to 1 a direct solve is quicker.
_HIGHEST_BY_SERIES = 0.99999
_TERMS_AT_ONCE = 64
_REWIRING_ROUNDS = 12


def _limit(network: Network, start: np.ndarray) -> np.ndarray:
    """At d = 1 each component shares out its total by degree."""
    component, degree = network.components, network.degree
    totals = np.array([np.bincount(component, column) for column in start.T]).T
    return totals[component] * (degree / np.maximum(np.bincount(component, degree), 1)[component])[:, None]


def _chebyshev(step: sparse.csr_array, start: np.ndarray) -> Iterator[np.ndarray]:
    yield start
    earlier, term = start, step @ start
    while True:
        yield term
        following = step @ term
        following *= 2
        following -= earlier
        earlier, term = term, following


def _series(network: Network, start: np.ndarray, dampings: np.ndarray, tolerance: float) -> np.ndarray:
    """(1 - d) / (1 - d x) as a Chebyshev series in x = W D^-1, whose eigenvalues lie in [-1, 1].

    The terms do not depend on d, so one sequence of sparse products serves every damping.
    """
    root = np.sqrt(1 - dampings**2)
    ratio = dampings / (1 + root)
    count = int(np.log(tolerance) / np.log(max(ratio.max(), tolerance))) + 1
    weights = ((1 - dampings) / root)[:, None] * ratio[:, None] ** np.arange(count)
    weights[:, 1:] *= 2
    total, terms = np.zeros((len(dampings), start.size)), _chebyshev(network.transition, start)
    for first in range(0, count, _TERMS_AT_ONCE):
        block = weights[:, first : first + _TERMS_AT_ONCE]
        total += block @ np.array([next(terms).ravel() for _ in block.T])
    return total.reshape(len(dampings), *start.shape)


def netrank(network: Network, start: np.ndarray, dampings: Sequence[float], tolerance: float = EXACT) -> np.ndarray:
    """Solve (I - d W D^-1) r = (1 - d) c. `start` is (network genes, k); the result (dampings, network genes, k)."""
    d = np.asarray(dampings, float)
    by_series = d <= _HIGHEST_BY_SERIES
    scores = _series(network, start, np.where(by_series, d, 0), tolerance)
    for index in np.flatnonzero(~by_series):
        if d[index] == 1:
            scores[index] = _limit(network, start)
        else:
            system = sparse.eye_array(len(start), format="csr") - d[index] * network.transition
            scores[index] = sparse.linalg.spsolve(system, (1 - d[index]) * start).reshape(start.shape)
    return scores


@lru_cache(1)
def _centrality(network: Network, damping: float) -> np.ndarray:
    """It owes nothing to the patients, so one result serves every split."""
    return netrank(network, np.ones((len(network.genes), 1)), [damping])[0, :, 0]


class Placement:
    """Measured genes on a network. One that the network lacks is a node without links."""

    def __init__(self, network: Network, genes: pd.Index) -> None:
        position = network.positions(genes)
        self.network = network
        self.inside = position >= 0
        self._nodes = position[self.inside]
        self.degree = np.where(self.inside, network.degree[position], 0)

    def _on_nodes(self, values: np.ndarray) -> np.ndarray:
        placed = np.zeros((len(self.network.genes), *values.shape[1:]))
        placed[self._nodes] = values[self.inside]
        return placed

    def netrank(self, start: np.ndarray, dampings: Sequence[float], tolerance: float = EXACT) -> np.ndarray:
        """From (genes, k) to (dampings, genes, k). The network's other genes start at 0."""
        scores = (1 - np.asarray(dampings, float))[:, None, None] * start
        spread = netrank(self.network, self._on_nodes(start), dampings, tolerance)
        scores[:, self.inside] = spread.take(self._nodes, 1)
        return scores

    def centrality(self, damping: float) -> np.ndarray:
        """The scores if every gene, measured or not, starts at 1."""
        scores = np.full(len(self.inside), 1 - damping)
        scores[self.inside] = _centrality(self.network, damping)[self._nodes]
        return scores

    def neighbour_mean(self, values: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(values))
        totals[self.inside] = (self.network.adjacency @ self._on_nodes(values))[self._nodes]
        return totals / np.maximum(self.degree, 1)


def rewired(network: Network, seed: int) -> Network:
    """Random links with every gene's degree kept: pairs of links swap partners unless a loop or repeat results."""
    rng, size = np.random.default_rng(seed), len(network.genes)
    edges = np.column_stack(sparse.triu(network.adjacency).nonzero()).astype(np.int64)
    half = len(edges) // 2

    def keys(pairs: np.ndarray) -> np.ndarray:
        return np.minimum(pairs[:, 0], pairs[:, 1]) * size + np.maximum(pairs[:, 0], pairs[:, 1])

    for _ in range(_REWIRING_ROUNDS):
        edges = rng.permuted(edges.take(rng.permutation(len(edges)), 0), axis=1)
        swapped = np.column_stack([edges[: 2 * half, 0], np.roll(edges[: 2 * half, 1], half)])
        ordered = np.sort(np.concatenate([proposed := keys(swapped), keys(edges)]))
        repeated = pd.Index(proposed).isin(ordered[1:][np.diff(ordered) == 0])
        refused = (repeated | (swapped[:, 0] == swapped[:, 1])).reshape(2, half).any(axis=0)
        np.copyto(edges[: 2 * half, 1], swapped[:, 1], where=np.tile(~refused, 2))
    return Network(f"{network.name}, rewired", network.genes, edges)


def coexpression(values: np.ndarray, genes: pd.Index, partners: int = 5) -> Network:
    """Each gene linked to those with which it has the largest absolute correlation."""
    centred = values - values.mean(axis=0)
    unit = (centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)).astype(np.float32).T
    nearest = np.empty((len(genes), min(partners, len(genes) - 1)), int)
    for first in range(0, len(genes), 256):
        likeness = np.abs(unit[first : first + 256] @ unit.T)
        rows = np.arange(len(likeness))
        likeness[rows, first + rows] = -1
        for column in range(nearest.shape[1]):
            nearest[first + rows, column] = best = likeness.argmax(axis=1)
            likeness[rows, best] = -1
    pairs = np.column_stack([np.repeat(np.arange(len(genes)), nearest.shape[1]), nearest.ravel()])
    return Network("coexpression", genes, pairs)
