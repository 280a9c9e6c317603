"""What a leaf knows, and a patient's mixture of leaves. Both kinds need only two sums: events and exposure."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from scipy.optimize.elementwise import find_root

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats.intervals import Estimate

_SHAPES = (0.25, 5.0)
_LOG_RATES = (-80.0, 80.0)


def _positive(time: np.ndarray) -> np.ndarray:
    """A time of zero counts as half of the shortest positive time."""
    return np.where(time > 0, time, time[time > 0].min() / 2 if (time > 0).any() else 1.0)


def weibull_shape(time: np.ndarray, event: np.ndarray) -> float:
    """The maximum-likelihood shape, held within bounds because tied times would send it to infinity."""
    logs = np.log(time / time.max())

    def slope(shape: float) -> float:
        return 1 / shape + logs[event].mean() - np.average(logs, weights=np.exp(shape * logs))

    if slope(_SHAPES[0]) * slope(_SHAPES[1]) > 0:
        return _SHAPES[int(slope(_SHAPES[1]) > 0)]
    return float(optimize.brentq(slope, *_SHAPES))


def _log_gamma_table(offset: float, counts: np.ndarray, constant: float = 0.0) -> np.ndarray:
    """lnGamma(offset + counts) + constant for whole counts, which a table gives several times faster."""
    table = special.gammaln(offset + np.arange(int(np.max(counts, initial=0)) + 1)) + constant
    return table.astype(np.result_type(counts, 1.0)).take(np.asarray(counts).astype(np.intp), mode="clip")


@dataclass(frozen=True)
class WeibullLeaves:
    """S(t) = exp(-mu (t / unit)^shape), with mu ~ Gamma(a, rate b)."""

    a: float
    b: float
    shape: float
    unit: float = 1.0

    @classmethod
    def learn(cls, time: np.ndarray, event: np.ndarray, strength: float) -> WeibullLeaves:
        """A prior worth `strength` events, centred on the cohort's own rate."""
        time = _positive(time)
        shape, unit = weibull_shape(time, event), float(time.max())
        return cls(strength, float(strength * ((time / unit) ** shape).sum() / event.sum()), shape, unit)

    def exposure(self, target: Outcome) -> np.ndarray:
        return self.clock(_positive(target.time))

    def log_marginal(self, events: np.ndarray, exposure: np.ndarray) -> np.ndarray:
        """Without the factor of the event times, which all trees share."""
        marginal = np.log(self.b + exposure)
        marginal *= -self.a - events
        marginal += _log_gamma_table(self.a, events, self.a * np.log(self.b) - special.gammaln(self.a))
        return marginal

    def link(self, free: np.ndarray) -> np.ndarray:
        """The log cumulative hazard."""
        return np.log(-np.log(free))

    def free(self, events: np.ndarray, exposure: np.ndarray, clock: np.ndarray) -> np.ndarray:
        """The posterior mean probability of no event during this much further exposure."""
        return np.exp(-(self.a + events) * np.log1p(clock / (self.b + exposure)))

    def cdf(self, events: np.ndarray, exposure: np.ndarray, log_rate: np.ndarray) -> np.ndarray:
        """The posterior probability that ln mu is at most `log_rate`."""
        return special.gammainc(self.a + events, (self.b + exposure) * np.exp(log_rate))

    def probability(self, log_rate: np.ndarray, clock: np.ndarray) -> np.ndarray:
        """Of an event during this much exposure, at a known rate."""
        return -np.expm1(-np.exp(log_rate) * clock)

    def shifted(self, probability: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """The probability after adding `shift` to its link."""
        return 1 - (1 - probability) ** np.exp(shift)

    def fit_at(self, shift: np.ndarray, event: np.ndarray, exposure: np.ndarray) -> tuple[float, np.ndarray]:
        """Log-likelihood and residuals of patients whose links lie this far from the cohort's."""
        expected = self.a / self.b * exposure * np.exp(shift)
        return float((event * shift - expected).sum()), event - expected

    def clock(self, time: np.ndarray | float) -> np.ndarray:
        """The exposure of a patient who is followed for this time."""
        return (np.maximum(time, 0) / self.unit) ** self.shape


@dataclass(frozen=True)
class BernoulliLeaves:
    """The class has probability p ~ Beta(a, b). Each patient is one unit of exposure, and time plays no part."""

    a: float
    b: float

    @classmethod
    def learn(cls, event: np.ndarray, strength: float) -> BernoulliLeaves:
        """A prior worth `strength` patients of the rarer class, centred on the cohort's own rate."""
        rate = float(event.mean())
        size = strength / min(rate, 1 - rate)
        return cls(size * rate, size * (1 - rate))

    def exposure(self, target: Outcome) -> np.ndarray:
        return np.ones(len(target))

    def log_marginal(self, events: np.ndarray, exposure: np.ndarray) -> np.ndarray:
        sides = _log_gamma_table(self.a, events) + _log_gamma_table(self.b, exposure - events)
        return sides - _log_gamma_table(self.a + self.b, exposure, special.betaln(self.a, self.b))

    def link(self, free: np.ndarray) -> np.ndarray:
        """The logit of the class."""
        return -special.logit(free)

    def free(self, events: np.ndarray, exposure: np.ndarray, clock: np.ndarray) -> np.ndarray:
        """The posterior mean probability of the other class."""
        return (self.b + exposure - events) / (self.a + self.b + exposure) + np.zeros_like(clock)

    def cdf(self, events: np.ndarray, exposure: np.ndarray, log_rate: np.ndarray) -> np.ndarray:
        """The posterior probability that logit p is at most `log_rate`."""
        return special.betainc(self.a + events, self.b + exposure - events, special.expit(log_rate))

    def probability(self, log_rate: np.ndarray, clock: np.ndarray) -> np.ndarray:
        return special.expit(log_rate) + np.zeros_like(clock)

    def shifted(self, probability: np.ndarray, shift: np.ndarray) -> np.ndarray:
        return special.expit(special.logit(probability) + shift)

    def fit_at(self, shift: np.ndarray, event: np.ndarray, exposure: np.ndarray) -> tuple[float, np.ndarray]:
        logit = np.log(self.a / self.b) + shift
        return float((event * logit - np.logaddexp(0, logit)).sum()), event - special.expit(logit)

    def clock(self, time: np.ndarray | float) -> np.ndarray:
        return np.zeros_like(time, float)


Leaves = WeibullLeaves | BernoulliLeaves


def learn_leaves(target: Outcome, strength: float) -> Leaves:
    if not isinstance(target, Survival):
        return BernoulliLeaves.learn(target.event, strength)
    return WeibullLeaves.learn(target.time, target.event, strength)


def _log_rate_limits(
    leaves: Leaves, weights: np.ndarray, events: np.ndarray, exposure: np.ndarray, outside: float
) -> np.ndarray:
    """Each patient's lower and upper quantile. The rate fixes the whole curve, so one search serves all times."""

    def excess(squeezed: np.ndarray, patient: np.ndarray, tail: np.ndarray) -> np.ndarray:
        rows = patient.astype(int)
        below = leaves.cdf(events[rows], exposure[rows], np.sinh(squeezed)[..., None])
        return special.logit((weights[rows] * below).sum(axis=-1).clip(1e-12, 1 - 1e-12)) - special.logit(tail)

    tails = np.array([[outside], [1 - outside]])
    # On these two scales the function is nearly straight, which halves the steps.
    found = find_root(excess, np.arcsinh(_LOG_RATES), args=(np.arange(len(weights)), tails), tolerances={"fatol": 1e-9})
    return np.sinh(found.x)


def event_probability(
    leaves: Leaves,
    weights: np.ndarray,
    events: np.ndarray,
    exposure: np.ndarray,
    clocks: np.ndarray,
    survived: np.ndarray | float = 0.0,
    outside: float | None = 0.025,
) -> Estimate:
    """Probability of an event by each reading of the leaves' clock, given none by `survived`: (patients, clocks).

    `weights`, `events` and `exposure` are patients by the leaves that hold each. Having survived is evidence like
    any other: it shifts weight to the milder leaves and adds to their exposure, which makes the mean S(t) / S(s).
    `outside` is the share of the mixture beyond each end of the interval; None asks for no interval.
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
    if outside is None or not len(weights):
        return Estimate(value, value, value)
    low, high = leaves.probability(_log_rate_limits(leaves, weights, events, exposure, outside)[..., None], ahead)
    # A rare, extreme leaf can pull the mean past a quantile.
    return Estimate(value, np.minimum(low, value), np.maximum(high, value))
