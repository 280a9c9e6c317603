"""Averaging many small trees draws everyone toward the cohort's risk. Out-of-bag scores show by how much."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from prognos_core.data.outcome import Target
from prognos_core.methods.trees.leaves import Leaves
from prognos_core.stats.intervals import Estimate

# The slope has a normal prior around 1, and a floor so that it never turns the patients' order around.
SLOPE_SD = 1.5
_SLOPES = (0.25, 6.0)


@dataclass(frozen=True)
class Sharpening:
    """Moves a patient's log cumulative hazard (or logit) from cohort + score to cohort + offset + slope x score."""

    offset: float = 0.0
    slope: float = 1.0

    @classmethod
    def learn(cls, leaves: Leaves, scores: np.ndarray, target: Target) -> "Sharpening":
        exposure = leaves.exposure(target)

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            offset, slope = point
            log_likelihood, residual = leaves.fit_at(offset + slope * scores, target.event, exposure)
            pull = (slope - 1) / SLOPE_SD**2
            return pull * (slope - 1) / 2 - log_likelihood, np.array([-residual.sum(), pull - residual @ scores])

        best = optimize.minimize(loss, [0.0, 1.0], jac=True, bounds=[(-5, 5), _SLOPES], method="L-BFGS-B", tol=1e-12)
        return cls(*map(float, best.x))

    def apply(self, leaves: Leaves, estimate: Estimate, scores: np.ndarray) -> Estimate:
        shift = (self.offset + (self.slope - 1) * scores)[:, None]
        return Estimate(*(leaves.shifted(probability, shift) for probability in estimate))
