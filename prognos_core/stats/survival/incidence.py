"""Cumulative incidence beside a competing event: the Aalen-Johansen estimate and Gray's test, on tables of counts."""

from typing import NamedTuple

import numpy as np


class Counts(NamedTuple):
    """At each time, on the last axis."""

    at_risk: np.ndarray
    events: np.ndarray
    competing: np.ndarray

    def share(self, counts: np.ndarray) -> np.ndarray:
        return counts / np.maximum(self.at_risk, 1)

    @property
    def free(self) -> np.ndarray:
        """The chance of having had neither event, just after each time."""
        return np.cumprod(1 - self.share(self.events + self.competing), axis=-1)

    @property
    def free_before(self) -> np.ndarray:
        return _before(self.free, 1)

    def incidence(self, counts: np.ndarray) -> np.ndarray:
        """Of `events` or of `competing`."""
        return np.cumsum(self.free_before * self.share(counts), axis=-1)

    def variance_terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By the delta method, each time adds a x later² + b - 2c x later, where `later` is the incidence to come."""
        size, ended = np.maximum(self.at_risk, 1).astype(float), self.events + self.competing
        step = self.free_before * self.events / size**2
        greenwood = ended / (size * np.where(size > ended, size - ended, np.inf))
        return greenwood, step * self.free_before * (1 - self.events / size), step

    def error(self) -> np.ndarray:
        """The standard error of the events' incidence at each time."""
        (a, b, c), level = self.variance_terms(), self.incidence(self.events)
        variance = level**2 * a.cumsum() - 2 * level * (a * level + c).cumsum()
        return np.sqrt(np.maximum(variance + (a * level**2 + b + 2 * c * level).cumsum(), 0))


def _before(values: np.ndarray, first: float) -> np.ndarray:
    return np.insert(values, 0, first, axis=-1)[..., :-1]


def _over(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.inf)


def gray_scores(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    """Observed less expected events of each group (a row of counts), and their covariance (Gray 1988, rho = 0)."""
    at_risk, events, competing = counts
    before, after, total = counts.free_before, counts.free, events.sum(axis=0)
    # How many would be under observation had nobody had either event.
    observed = _over(at_risk, before)
    everyone = observed.sum(axis=0)
    exposed = observed * (1 - _before(counts.incidence(events), 0))
    excess = (events - total * _over(exposed, exposed.sum(axis=0))).sum(axis=1)

    step = _over(total, everyone)
    spared = 1 - np.cumsum(step)
    hazard, share = _over(step, spared + step), _over(observed, everyone)
    odds = _over(spared, after)
    event_variance = _over(step, observed) * (1 - _over(np.maximum(total - 1, 0), everyone * before - 1))
    competing_variance = before**2 * _over(competing, at_risk**2.0) * (1 - _over(competing - 1, at_risk - 1))
    covariance = np.zeros((len(events), len(events)))
    for group, own in enumerate(np.eye(len(events))):
        now = observed[group] * (own[:, None] - share)
        so_far = np.cumsum(now * hazard, axis=1)
        later = so_far[:, -1:] - so_far
        by_event, by_competing = now + (1 - odds[group]) * later, odds[group] * later
        covariance += (by_event * event_variance[group]) @ by_event.T
        covariance += (by_competing * competing_variance[group]) @ by_competing.T
    return excess, covariance
