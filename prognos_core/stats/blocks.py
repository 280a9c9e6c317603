"""Working through a large table a few rows at a time."""

from collections.abc import Callable

import numpy as np

from prognos_core.runtime.progress import checkpoint

_CELLS_AT_ONCE = 1_000_000
_FEWEST_ROWS = 128  # for a matrix product to run at full speed


def row_blocks(rows: int, columns: int) -> list[slice]:
    """A table of this shape, a few rows at a time. An empty one has one block."""
    height = max(_CELLS_AT_ONCE // max(columns, 1), _FEWEST_ROWS)
    return [slice(start, start + height) for start in range(0, max(rows, 1), height)]


def in_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, columns: int) -> np.ndarray:
    """`function(rows)`, for one that treats each row alone and needs this many cells for it."""
    results = []
    for block in row_blocks(len(rows), columns):
        checkpoint()
        results.append(function(rows[block]))
    return np.concatenate(results)
