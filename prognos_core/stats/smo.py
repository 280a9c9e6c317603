"""Many small support vector machines at once, by LIBSVM's algorithm (Fan 2005) with a batch axis."""

import numpy as np

# LIBSVM's usual 1e-3 leaves margins that should be equal so far apart that their order depends on the solver's path.
TOLERANCE = 1e-6
_AT_BOUND = 1e-12


def offsets(weights: np.ndarray, residual: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The middle of the optimal offsets, which are a whole interval if every weight is at a bound.

    Args:
        residual: Each patient's class, 1 or -1, less their margin without an offset.
    """
    least = np.where(weights < np.maximum(bounds, 0) - 10 * TOLERANCE, residual, -np.inf).max(axis=-1)
    most = np.where(weights > np.minimum(bounds, 0) + 10 * TOLERANCE, residual, np.inf).min(axis=-1)
    return (least + most) / 2


def solve_machines(kernels: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signed weights (machines, patients) and the offsets.

    Args:
        kernels: (machines, patients, patients), with ones on the diagonals.
        bounds: Each patient's cost, negative outside the class, and 0 to leave the patient out.
    """
    # Single precision, as in LIBSVM, drops the last bits, which differ between processors and would break ties.
    kernels = kernels.astype(np.float32, copy=False)
    solved = np.zeros((2, *bounds.shape))
    count, size = bounds.shape
    machines, starts, rows = np.arange(count), size * np.arange(count), kernels.reshape(-1, size)
    low, high = np.minimum(bounds, 0), np.maximum(bounds, 0)
    weights, residual = np.zeros_like(bounds), np.sign(bounds)
    # Infinite where a weight cannot rise, or fall. Adding them costs less than masking, and a step changes only two.
    topped, floored = np.where(high > 0, 0, np.inf), np.where(low < 0, 0, np.inf)
    while True:
        i = (residual - topped).argmax(axis=1)
        gap = residual.take(starts + i)[:, None] - (residual + floored)
        going = gap.take(starts + gap.argmax(axis=1)) >= TOLERANCE
        # Those that have finished idle until it pays to drop them.
        if 4 * np.count_nonzero(going) <= 3 * len(going):
            solved[:, machines] = weights, residual
            if not going.any():
                break
            state = (machines, low, high, weights, residual, topped, floored, i, gap, going)
            machines, low, high, weights, residual, topped, floored, i, gap, going = (each[going] for each in state)
            starts = starts[: len(machines)]
        row = rows.take(size * machines + i, 0)
        curvature = np.maximum(2 - 2 * row, np.float32(1e-12))
        j = (gap.astype(np.float32) / np.sqrt(curvature)).argmax(axis=1)
        rising, falling = pair = np.array([starts + i, starts + j])
        room = np.minimum(high.take(rising) - weights.take(rising), weights.take(falling) - low.take(falling))
        step = np.where(going, np.minimum(gap.take(falling) / curvature.take(falling), room), 0)
        weights.put(pair, moved := weights.take(pair) + np.array([step, -step]))
        topped.put(pair, np.where(moved < high.take(pair) - _AT_BOUND, 0, np.inf))
        floored.put(pair, np.where(moved > low.take(pair) + _AT_BOUND, 0, np.inf))
        change = np.subtract(row, rows.take(size * machines + j, 0), dtype=float)
        change *= step[:, None]
        residual -= change
    return solved[0], offsets(solved[0], solved[1], bounds)
