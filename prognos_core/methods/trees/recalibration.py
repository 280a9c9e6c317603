"""Three faults of the averaged forests, mended on out-of-bag predictions.

Averaging many small trees draws everyone toward the cohort's risk, and no Weibull curve levels off as real ones do.
Single leaves also stray further from a patient's risk than their average does, so their mixture is too wide
unless the trees have missed much of the signal.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.methods.trees.leaves import Leaves
from prognos_core.stats.survival.curves import kaplan_meier

# The slope has a normal prior, and a floor so that it never turns the patients' order around. In simulations new
# patients need a little over 2, and a small cohort's out-of-bag scores say little more about it.
_USUAL_SLOPE, _SLOPE_SD = 2.1, 0.6
_SLOPES = (0.25, 6.0)
_MORE_OUTSIDE, _HALF_AT_P = 0.03, 0.1
# The curve gets a knot whenever it has fallen by this share of its whole fall, and keeps any step above `_STEP`.
_FALL_PER_KNOT, _STEP = 0.05, 0.04


def _anchors(exposure: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Clocks, and Kaplan-Meier's value at each, such that a line through them stays near the whole curve."""
    curve = kaplan_meier(Survival(exposure, event))
    clocks, events, at_risk = (values[curve.events > 0] for values in (curve.time, curve.events, curve.at_risk))
    # Half a patient is kept alive, since no finite clock brings a curve to zero.
    after = np.cumprod(np.maximum(at_risk - events, 0.5) / at_risk)
    before = np.r_[1.0, after[:-1]]
    level = np.floor((1 - after) / (1 - after[-1]) / _FALL_PER_KNOT + 1e-9)
    # A step of tied times, or among the last few patients, must not be spread over the quiet time before it.
    steps = before - after > _STEP
    kept = steps | (np.diff(level, prepend=0) > 0)
    knots, survival = np.r_[clocks[steps] * (1 - 1e-9), clocks[kept]], np.r_[before[steps], after[kept]]
    return np.sort(knots), survival[np.argsort(knots)].clip(max=1 - 0.05 / len(event))


@dataclass(frozen=True)
class Recalibration:
    """By default it changes nothing.

    Attributes:
        offset, slope: A patient's link moves from cohort + score to cohort + offset + slope x score.
        knots, warped: The leaves' clock is read through the broken line that joins these points.
        tail: That line's slope after the last knot.
        outside: The share of the leaves' mixture that lies beyond each end of an interval.
    """

    offset: float = 0.0
    slope: float = 1.0
    knots: tuple[float, ...] = (0.0,)
    warped: tuple[float, ...] = (0.0,)
    tail: float = 1.0
    outside: float = 0.025

    @classmethod
    def learn(
        cls,
        leaves: Leaves,
        target: Outcome,
        scores: np.ndarray,
        free: Callable[[np.ndarray], np.ndarray],
        reference: float,
    ) -> Recalibration:
        """From training patients' out-of-bag scores at the clock `reference`, and their curves as `free(clocks)`."""
        exposure = leaves.exposure(target)
        # Effects fade with time, so follow-up beyond the time that the scores refer to would flatten the slope.
        early = target.event & (exposure <= reference), np.minimum(exposure, reference)

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            offset, slope = point
            log_likelihood, residual = leaves.fit_at(offset + slope * scores, *early)
            pull = (slope - _USUAL_SLOPE) / _SLOPE_SD**2
            return pull * (slope - _USUAL_SLOPE) / 2 - log_likelihood, np.array(
                [-residual.sum(), pull - residual @ scores]
            )

        best = optimize.minimize(loss, [0.0, 1.0], jac=True, bounds=[(-5, 5), _SLOPES], method="L-BFGS-B", tol=1e-12)
        spread = cls(float(best.x[0]), float(best.x[1]))
        if not isinstance(target, Survival):
            return spread
        # The leaves put a time of zero a little later, but the curve must fall at once.
        event, exposure = target.event, exposure * np.where(target.time > 0, 1, 1e-9)
        # The clock is bent so that the patients' mean curve follows Kaplan-Meier's.
        knots, observed = _anchors(exposure, event)
        clocks = np.geomspace(0.01 / len(event), 300, 60) * leaves.b / leaves.a
        risk = leaves.shifted(1 - free(clocks), spread.shift(scores)).mean(axis=0)
        links = leaves.link((1 - risk).clip(1e-12, 1 - 1e-12))
        warped = np.exp(np.interp(leaves.link(observed), links, np.log(clocks)))
        # After the last event the hazard falls by as much as the quiet follow-up warrants, but never to zero.
        quiet = np.maximum(exposure - knots[-1], 0)
        _, residual = leaves.fit_at(spread.offset + spread.slope * scores, event * 0, quiet)
        tail = float(1 / (1 - residual.sum()))
        return replace(spread, knots=(0.0, *knots.tolist()), warped=(0.0, *warped.tolist()), tail=tail)

    def narrowed(self, p: float) -> Recalibration:
        """`p` tests whether the genes add anything to the out-of-bag scores. If they clearly do, nothing changes."""
        return replace(self, outside=self.outside + _MORE_OUTSIDE * p / (p + _HALF_AT_P))

    def warp(self, clock: np.ndarray) -> np.ndarray:
        return np.interp(clock, self.knots, self.warped) + self.tail * np.maximum(clock - self.knots[-1], 0)

    def shift(self, scores: np.ndarray) -> np.ndarray:
        """What to add to each patient's link, as a column."""
        return (self.offset + (self.slope - 1) * scores)[:, None]
