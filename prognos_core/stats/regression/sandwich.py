"""The robust variance of Fine and Gray's model, as in cmprsk's crr."""

import numpy as np

from prognos_core.data.outcome import Survival
from prognos_core.stats.regression.fine_gray import censored, still_observed, stratum_rows
from prognos_core.stats.regression.likelihood import WIDEST_SCORES
from prognos_core.stats.regression.risk_sets import RiskSets


def _before(times: np.ndarray, values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """For each limit, the sum of the rows of `values` whose time is below it."""
    order = np.argsort(times, kind="stable")
    running = np.vstack([np.zeros(values.shape[1]), np.cumsum(values[order], axis=0)])
    return running[np.searchsorted(times[order], limits)]


def _through_weights(time: np.ndarray, lost: np.ndarray, stayers: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each patient's pull on the score through the curve of censoring. Columns are for 1, then for each term."""
    earlier, later = _before(time, stayers, time), _before(-time, steps, np.nextafter(-time, np.inf))
    at_risk = (len(time) - np.searchsorted(np.sort(time), time))[:, None]
    jump = lost[:, None] * (earlier[:, 1:] * later[:, :1] - earlier[:, :1] * later[:, 1:]) / at_risk
    return jump - _before(time, jump / at_risk, np.nextafter(time, np.inf))


def score_variance(x: np.ndarray, score: np.ndarray, outcome: Survival, sets: RiskSets) -> np.ndarray:
    """The middle of the sandwich. With delayed entry the weights count as known, as in survival's finegray."""
    weight = np.exp(np.maximum(score - score.max(), -WIDEST_SCORES))
    total = sets.at_risk(weight)[:, None]
    means = sets.at_risk(x * weight[:, None]) / total
    steps = np.column_stack([1 / total, means / total])
    exposure = weight[:, None] * sets.accumulated(steps)
    pull = exposure[:, 1:] - x * exposure[:, :1]
    pull[sets.rows] += x[sets.rows] - means
    if outcome.entry is None:
        observed, stays = still_observed(outcome), outcome.competed
        stayers = (stays * weight / observed)[:, None] * np.column_stack([np.ones(len(x)), x])
        own_steps = np.zeros_like(stayers)
        own_steps[sets.rows] = steps * observed[sets.rows, None]
        lost = censored(outcome)
        for rows in stratum_rows(outcome):
            pull[rows] += _through_weights(outcome.time[rows], lost[rows], stayers[rows], own_steps[rows])
    if outcome.patients is not None:
        # A patient has a row for each period, where ratios change over time.
        by_patient = np.zeros((outcome.patient.max() + 1, x.shape[1]))
        np.add.at(by_patient, outcome.patient, pull)
        pull = by_patient
    return pull.T @ pull
