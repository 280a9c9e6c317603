"""From a learned score to a risk, with an allowance for how far the score lies from a patient's true one.

Most of that distance is signal which the fit missed. Refits miss it too, so their spread cannot measure it.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.methods.competing import SCORE_PENALTY
from prognos_core.stats.regression.elastic_net import outcome_loss
from prognos_core.stats.regression.solver import Regression, regress

# Set by simulation, as the narrowest intervals that hold the true risk of 90% of patients for every kind of signal.
_OF_LEARNED, _OF_MISSED_GENE = 0.13, 0.5
# What is unlearned falls with the events, and what is inexpressible stays. A blend of kinds of signal expresses more.
_OF_ONE_MODEL, _OF_A_BLEND = (1.35, 0.14), (1.55, 0.05)


def calibrated(scores: np.ndarray, target: Outcome) -> Regression:
    """Regression of the outcome on held-out scores. It never turns their order around."""
    fit = regress(scores[:, None], target, penalty=SCORE_PENALTY)
    return fit if fit.coefficients[0] >= 0 else regress(np.zeros((len(scores), 1)), target)


def _missed_gene(genes: np.ndarray, residuals: np.ndarray) -> float:
    """The largest squared score statistic of a gene on the held-out residuals, as far as it stands out from chance."""
    if not genes.shape[1]:
        return 0.0
    variances = np.einsum("ij,ij,i->j", genes, genes, (residuals**2 + np.mean(residuals**2)) / 2)
    square = np.max((residuals @ genes) ** 2 / (variances + 1e-12))
    return float(square * expit(square / 2 - np.log(genes.shape[1]) - 1))


def score_variance(links: np.ndarray, target: Outcome, genes: np.ndarray, terms: int, blend: bool) -> float:
    """From the training patients' calibrated held-out scores, their genes, and the number of clinical terms.

    With few features, the error is no more than that of their coefficients.
    """
    information = target.event.sum() * (1 if isinstance(target, Survival) else 1 - target.event.mean())
    missed = _missed_gene(genes, outcome_loss(target)(links).residuals) / information
    unlearned, inexpressible = _OF_A_BLEND if blend else _OF_ONE_MODEL
    variance = unlearned / np.sqrt(information) + inexpressible + _OF_LEARNED * links.var() + _OF_MISSED_GENE * missed
    return float(min(variance, (genes.shape[1] + terms) / information))


def widened(fit: Regression, variance: float) -> Regression:
    """The same predictions, with intervals that allow for this much more variance of the linear predictor."""
    if (baseline := fit.baseline) is None:
        return replace(fit, covariance=fit.covariance + np.diag([0, variance]))
    return replace(fit, baseline=replace(baseline, variance=baseline.variance + variance * baseline.hazard**2))
