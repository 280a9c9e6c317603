"""A full Cox fit for every gene, as R's coxph gives it: Newton's method on a block of genes at a time."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from prognos_core.data.outcome import Survival
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.regression.likelihood import WIDEST_SCORES
from prognos_core.stats.regression.risk_sets import RiskSets
from prognos_core.stats.regression.solver import RUNAWAY, regress

# Fewer cost more in calls, and more in trips to memory.
_CELLS_AT_ONCE = 150_000
_FEWEST_GENES_AT_ONCE = 128
# The squared step, in standard errors, at which a fit has converged.
_TOLERANCE = 1e-12
_MOST_STEPS = 60
# In log hazard per SD. An outlier can make Newton's step far too long.
_LONGEST_STEP = 2.0


class GeneFits(NamedTuple):
    """Per gene. A gene that is constant, or repeats the covariates, has NaN throughout.

    Attributes:
        coefficient: The log hazard ratio per unit. Infinite where the gene separates the outcomes.
        likelihood_ratio: Twice the gain in log-likelihood over the same patients' model without the gene.
    """

    coefficient: np.ndarray
    error: np.ndarray
    likelihood_ratio: np.ndarray


class _Block:
    """Genes in columns, each modelled beside the covariates on the patients in whom it was measured."""

    def __init__(self, genes: np.ndarray, gaps: np.ndarray | None, covariates: np.ndarray, sets: RiskSets) -> None:
        self.genes, self.gaps, self.covariates, self._all = genes, gaps, covariates, sets
        self.sets = sets if gaps is None else sets.without(gaps)
        # As numbers, since masks that are scattered at random are slow to apply.
        self._present = np.ones((len(genes), 1)) if gaps is None else 1.0 - gaps
        self._event = self._present * sets.event[:, None]
        self._counted, self._observed = self._present[sets.rows], sets.event @ genes

    def take(self, columns: np.ndarray) -> _Block:
        gaps = None if self.gaps is None else self.gaps.compress(columns, axis=1)
        return _Block(self.genes.compress(columns, axis=1), gaps, self.covariates, self._all)

    def evaluate(self, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Log-likelihood, gradient and information for each row of `beta`, in which the gene comes last."""
        x, z, sets = self.genes, self.covariates, self.sets
        # At the start all genes share one score, whose single column is broadcast.
        shared = not beta[:, -1].any() and (beta == beta[0]).all()
        score = np.zeros((len(x), 1)) if shared else x * beta[:, -1]
        if z.shape[1]:
            score += z @ beta[: score.shape[1], :-1].T
        # No value lies further from its mean than this many SDs.
        if np.abs(beta).sum(axis=1).max() * np.sqrt(len(x)) > WIDEST_SCORES / 2:
            np.clip(score, -WIDEST_SCORES / 2, WIDEST_SCORES / 2, out=score)
        value = sets.event @ score if self.gaps is None else np.einsum("ij,ij->j", self._event, score)
        weight = np.exp(score, out=score) if self.gaps is None else np.exp(score, out=score) * self._present
        total = sets.at_risk(weight)
        if self.gaps is not None:
            total = total * self._counted + (1 - self._counted)
        step = self._counted / total
        value = value - np.log(total).sum(axis=0)
        hazard, weighted = sets.accumulated(step), weight * x
        means = [sets.at_risk(each) * step for each in (*(weight * column[:, None] for column in z.T), weighted)]
        gradient, information = np.empty(beta.shape), np.empty((*beta.shape, beta.shape[1]))
        weighted *= hazard
        gradient[:, -1] = self._observed - means[-1].sum(axis=0)
        information[:, -1, -1] = np.einsum("ij,ij->j", weighted, x)
        if z.shape[1]:
            expected, products = (hazard * weight).T, (z[:, :, None] * z[:, None, :]).reshape(len(z), -1)
            gradient[:, :-1] = self._event.T @ z - expected @ z
            information[:, :-1, :-1] = (expected @ products).reshape(-1, z.shape[1], z.shape[1])
            information[:, :-1, -1] = weighted.T @ z
        for i, j in combinations_with_replacement(range(len(means)), 2):
            information[:, i, j] -= np.einsum("ij,ij->j", means[i], means[j])
            information[:, j, i] = information[:, i, j]
        return np.broadcast_to(value, len(beta)), gradient, information + 1e-11 * np.eye(len(means))


def _maximise(block: _Block, start: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The coefficients; then the log-likelihood and the gene's variance, each (at the start, at the end)."""
    beta, step = start.copy(), np.zeros_like(start)
    value, variance = np.full((2, 2, len(beta)), -np.inf)
    active, invert = np.arange(len(beta)), np.reciprocal if beta.shape[1] == 1 else np.linalg.inv
    for iteration in range(_MOST_STEPS):
        reached, gradient, information = block.evaluate(beta[active] + step[active])
        better = reached >= value[1, active] - 1e-9
        step[active[~better]] /= 2
        moved, inverse = active[better], invert(information[better])
        beta[moved] += step[moved]
        step[moved] = np.einsum("gij,gj->gi", inverse, gradient[better])
        step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
        value[1, moved], variance[1, moved] = reached[better], inverse[:, -1, -1]
        if not iteration:
            value[0], variance[0] = value[1], variance[1]
        going = ~better
        going[better] = np.einsum("gi,gi->g", step[moved], gradient[better]) > tolerance
        if not going.any():
            return beta + step, value, variance
        if not going.all():
            active, block = active[going], block.take(going)
    variance[1, active] = np.inf
    return beta + step, value, variance


def _fit_block(
    values: np.ndarray, covariates: np.ndarray, without_gene: np.ndarray, sets: RiskSets, tolerance: float
) -> np.ndarray:
    missing = np.isnan(values)
    gaps = missing if missing.any() else None
    count = np.maximum(len(values) - missing.sum(axis=0), 1)
    holes = np.flatnonzero(missing)
    values.put(holes, 0)
    centre = values.sum(axis=0) / count
    values -= centre
    values.put(holes, 0)
    spread = np.sqrt(np.einsum("ij,ij->j", values, values) / count)
    spread[spread <= 1e-12 * np.abs(centre)] = np.inf
    values /= spread
    start = np.tile(np.r_[without_gene, 0], (values.shape[1], 1))
    if gaps is not None and covariates.shape[1]:
        start = _maximise(_Block(np.zeros_like(values), gaps, covariates, sets), start, tolerance)[0]
    beta, value, variance = _maximise(_Block(values, gaps, covariates, sets), start, tolerance)
    informative = (variance[0] > 0) & (variance[0] < 1e8)
    finite = (variance[1] > 0) & (variance[1] < RUNAWAY * variance[0])
    fits = [
        np.where(finite, beta[:, -1] / spread, np.copysign(np.inf, beta[:, -1])),
        np.sqrt(np.where(finite, variance[1], np.nan)) / spread,
        np.maximum(2 * (value[1] - value[0]), 0),
    ]
    return np.where(informative, fits, np.nan)


def cox_screen(
    x: np.ndarray, outcome: Survival, covariates: np.ndarray | None = None, tolerance: float = _TOLERANCE
) -> GeneFits:
    """`x` is patients by genes, with NaN for gaps; `covariates` has no gaps. Ties are handled as by Efron."""
    covariates = np.empty((len(x), 0)) if covariates is None else covariates
    base = regress(covariates, outcome)
    coefficients, errors = base.estimates
    used, spread = errors != 0, covariates.std(axis=0)
    scaled, without_gene = (covariates - base.centre)[:, used] / spread[used], (coefficients * spread)[used]
    sets, fits = RiskSets(outcome), np.empty((3, x.shape[1]))
    width = max(_CELLS_AT_ONCE // len(x), _FEWEST_GENES_AT_ONCE)
    for start in range(0, x.shape[1], width):
        checkpoint()
        block = slice(start, start + width)
        fits[:, block] = _fit_block(np.array(x[:, block], float, order="C"), scaled, without_gene, sets, tolerance)
    return GeneFits(*fits)
