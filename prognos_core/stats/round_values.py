"""Round numbers for a ruler or a grid of times."""

import numpy as np


def round_values(low: float, high: float, most: int) -> np.ndarray:
    """At most that many evenly spaced round numbers between the two."""
    if not high > low:
        return np.array([low])
    least = (high - low) / (most - 1)
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least * (1 - 1e-9)][0]
    return (np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step).round(12) + 0.0
