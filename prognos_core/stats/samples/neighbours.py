"""Comparing every patient with every other, in memory that grows only with their number."""

import numpy as np

from prognos_core.runtime.progress import checkpoint

_TILE = 768


def least(table: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's least values, in order; of equal values, the first. The table has no NaN."""
    if count > 16 or count >= table.shape[1]:
        return np.argsort(table, axis=1, kind="stable")[:, :count]
    left, rows = table.copy(), np.arange(len(table))
    columns = np.empty((len(table), count), int)
    for rank in range(count):
        columns[:, rank] = left.argmin(axis=1)
        left[rows, columns[:, rank]] = np.inf
    return columns


def _keep_least(kept: np.ndarray, tile: np.ndarray) -> None:
    rows = np.flatnonzero(tile.min(axis=1) < kept[:, -1])
    both = np.hstack([kept[rows], tile[rows]])
    kept[rows] = np.take_along_axis(both, least(both, kept.shape[1]), axis=1)


def neighbour_distances(points: np.ndarray, count: int) -> np.ndarray:
    """From each point to its nearest others, (points, count), in single precision. Each pair is measured once."""
    # Two more columns turn the product of two points into the square of their distance.
    padded = np.ones((len(points), points.shape[1] + 2), np.float32)
    padded[:, :-2], padded[:, -2] = points, np.einsum("ij,ij->i", points, points)
    squares = np.full((len(points), count), np.inf, np.float32)
    for first in range(0, len(points), _TILE):
        checkpoint()
        rows = slice(first, first + _TILE)
        own = np.hstack([-2 * padded[rows, :-2], padded[rows, :-3:-1]])
        for second in range(first, len(points), _TILE):
            columns = slice(second, second + _TILE)
            tile = own @ padded[columns].T
            if first == second:
                np.fill_diagonal(tile, np.inf)
            else:
                _keep_least(squares[columns], tile.T)
            _keep_least(squares[rows], tile)
    return np.sqrt(squares.clip(0), dtype=float)
