"""The censoring weights of Fine and Gray's model of the cumulative incidence."""

import numpy as np

from prognos_core.data.outcome import Outcome, Survival


def stratum_rows(outcome: Outcome) -> list[np.ndarray]:
    if outcome.strata is None:
        return [np.arange(len(outcome))]
    return [np.flatnonzero(outcome.strata == stratum) for stratum in np.unique(outcome.strata)]


def censored(outcome: Survival) -> np.ndarray:
    """By the causes, since a model of one period leaves the events of the other out of `event`."""
    return (outcome.causes == 0) & ~outcome.event


def still_observed(outcome: Survival) -> np.ndarray:
    """Per patient, the chance of being under observation just before their time, within their stratum.

    This is the Kaplan-Meier curve of censoring, as in cmprsk. With delayed entry it is Geskus's product of that and the
    chance of having entered, which is in proportion to the number at risk over the survival from all causes.
    """
    chance, ended = np.empty(len(outcome)), ~censored(outcome)
    for rows in stratum_rows(outcome):
        times, index, leaving = np.unique(outcome.time[rows], return_inverse=True, return_counts=True)
        at_risk, failing = np.cumsum(leaving[::-1])[::-1], np.bincount(index, ended[rows])
        if outcome.entry is None:
            curve = np.cumprod(np.r_[1, 1 - (leaving - failing) / at_risk])[:-1]
        else:
            entry = np.sort(entry_times(outcome)[rows])
            at_risk = at_risk - (len(rows) - np.searchsorted(entry, times))
            # Were everyone at risk to fail before others enter, the survival would stay at 0.
            curve = at_risk / np.cumprod(np.r_[1, np.maximum(at_risk - failing, 0.5) / at_risk])[:-1]
        chance[rows] = curve[index]
    return chance


def entry_times(outcome: Survival) -> np.ndarray:
    """A patient is at risk after this time: always at their own time, and at time 0 if they entered then."""
    assert outcome.entry is not None
    return np.where(outcome.entry > 0, np.minimum(outcome.entry, np.nextafter(outcome.time, -1)), -1.0)
