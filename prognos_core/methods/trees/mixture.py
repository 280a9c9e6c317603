"""A patient's predictive distribution: the leaves that hold them, mixed by the weights of their trees."""

import numpy as np
from scipy.optimize.elementwise import find_root

from prognos_core.methods.trees.leaves import Leaves
from prognos_core.stats.intervals import Estimate

_TAILS = np.array([0.025, 0.975])
_LOG_RATES = (-80.0, 80.0)


def _log_rate_limits(leaves: Leaves, weights: np.ndarray, events: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """Each patient's 2.5% and 97.5% points. The rate fixes the whole curve, so one search serves all times."""

    def excess(log_rate: np.ndarray, patient: np.ndarray, tail: np.ndarray) -> np.ndarray:
        rows = patient.astype(int)
        below = leaves.cdf(events[rows], exposure[rows], log_rate[..., None])
        return (weights[rows] * below).sum(axis=-1) - tail

    return find_root(excess, _LOG_RATES, args=(np.arange(len(weights)), _TAILS[:, None]), tolerances={"xatol": 1e-9}).x


def event_probability(
    leaves: Leaves,
    weights: np.ndarray,
    events: np.ndarray,
    exposure: np.ndarray,
    clocks: np.ndarray,
    survived: np.ndarray | float = 0.0,
    interval: bool = True,
) -> Estimate:
    """Probability of an event by each reading of the leaves' clock, given none by `survived`: (patients, clocks).

    `weights`, `events` and `exposure` are patients by the leaves that hold each. Having survived is evidence like
    any other: it shifts weight to the milder leaves and adds to their exposure, which makes the mean S(t) / S(s).
    """
    past = np.broadcast_to(survived, len(weights))[:, None]
    if past.any():
        weights = weights * np.maximum(leaves.free(events, exposure, past), 1e-300)
        exposure = exposure + past
    weights = weights / weights.sum(axis=1, keepdims=True)
    ahead = np.maximum(clocks - past, 0)
    value = np.empty(ahead.shape)
    for index, clock in enumerate(ahead.T):
        value[:, index] = (weights * (1 - leaves.free(events, exposure, clock[:, None]))).sum(axis=1)
    value = value.clip(0, 1)
    if not interval or not len(weights):
        return Estimate(value, value, value)
    low, high = leaves.probability(_log_rate_limits(leaves, weights, events, exposure)[..., None], ahead)
    # A rare, extreme leaf can pull the mean past a quantile.
    return Estimate(value, np.minimum(low, value), np.maximum(high, value))
