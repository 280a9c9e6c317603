"""Many small support vector machines at once, by LIBSVM's algorithm (Fan 2005) with a batch axis."""

import numpy as np

_TOLERANCE = 1e-3


def solve_machines(kernels: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signed weights (machines, patients) and the offsets.

    Args:
        kernels: (machines, patients, patients), with ones on the diagonals.
        bounds: Each patient's cost, negative outside the class, and 0 to leave the patient out.
    """
    machines = np.arange(len(kernels))
    low, high = np.minimum(bounds, 0), np.maximum(bounds, 0)
    weights, residual = np.zeros_like(bounds), np.sign(bounds)
    while True:
        can_rise, can_fall = weights < high - 1e-12, weights > low + 1e-12
        i = np.where(can_rise, residual, -np.inf).argmax(axis=1)
        gap = np.maximum(residual[machines, i, None] - residual, 0) * can_fall
        unsolved = gap.max(axis=1) >= _TOLERANCE
        if not unsolved.any():
            break
        row = kernels[machines, i]
        steps = gap / np.maximum(2 - 2 * row, 1e-12)
        j = (gap * steps).argmax(axis=1)
        room = np.minimum(high[machines, i] - weights[machines, i], weights[machines, j] - low[machines, j])
        step = np.minimum(steps[machines, j], room) * unsolved
        weights[machines, i] += step
        weights[machines, j] -= step
        residual -= step[:, None] * (row - kernels[machines, j])
    free = can_rise & can_fall
    between = (residual[machines, i] + np.where(can_fall, residual, np.inf).min(axis=1)) / 2
    return weights, np.where(free.any(axis=1), (residual * free).sum(axis=1) / np.maximum(free.sum(axis=1), 1), between)
