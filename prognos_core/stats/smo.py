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
    kernels = kernels.astype(np.float32)
    solved = np.zeros((2, *bounds.shape))
    machines = rows = np.arange(len(kernels))
    low, high = np.minimum(bounds, 0), np.maximum(bounds, 0)
    weights, residual = np.zeros_like(bounds), np.sign(bounds)
    while len(machines):
        i = np.where(weights < high - _AT_BOUND, residual, -np.inf).argmax(axis=1)
        gap = np.maximum(residual[rows, i, None] - residual, 0) * (weights > low + _AT_BOUND)
        going = gap.max(axis=1) >= TOLERANCE
        if not going.all():
            solved[:, machines] = weights, residual
            machines, low, high, weights, residual = (each[going] for each in (machines, low, high, weights, residual))
            i, gap, rows = i[going], gap[going], rows[: len(machines)]
        row = kernels[machines, i].astype(float)
        steps = gap / np.maximum(2 - 2 * row, 1e-12)
        j = (gap * steps).argmax(axis=1)
        room = np.minimum(high[rows, i] - weights[rows, i], weights[rows, j] - low[rows, j])
        step = np.minimum(steps[rows, j], room)
        weights[rows, i] += step
        weights[rows, j] -= step
        residual -= step[:, None] * (row - kernels[machines, j])
    return solved[0], offsets(solved[0], solved[1], bounds)
