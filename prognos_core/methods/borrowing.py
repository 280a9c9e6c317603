"""What other cohorts teach about the genes, as weights that a model of this cohort can start from.

Each lender's gene effects are a part that all cohorts share plus a part of its own. Only the shared part is lent.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax
from scipy.stats import norm

from prognos_core.data.cohort import Cohort
from prognos_core.methods.encoding import Encoder, GeneScaler
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.added_value import BeyondClinic
from prognos_core.stats.components import leading_components
from prognos_core.stats.screens import top

MOST_GENES = 4000
_MOST_COMPONENTS = 150
# The SD of the genes' summed effect on a lender's log hazard or log odds, and the share of its variance that is common.
_SPREADS, _COMMON = np.geomspace(0.1, 3.2, 6), (0.0, 0.4, 0.8)
# Before the lenders are seen, their genes are as likely as not to say nothing.
_PRIOR_SILENT = 0.5
# In the borrower, the borrowed score has a slope near 1; or none, if the lenders' disease is another.
USUAL_SLOPE, SLOPE_SD, PRIOR_UNRELATED = 1.0, 0.4, 0.1


@dataclass(frozen=True, eq=False)
class Loan:
    """Per gene, the log ratio for one SD. It owes nothing to the borrower's patients."""

    genes: pd.Index
    weights: np.ndarray

    def on(self, genes: pd.Index) -> np.ndarray:
        """The weights of these genes; 0 for one that was not lent."""
        return pd.Series(self.weights, self.genes).reindex(genes, fill_value=0.0).to_numpy()


def allowing_unrelated(beta: np.ndarray, information: np.ndarray) -> tuple[np.ndarray, float]:
    """The posterior mean if the borrowed score, the first column, may also have no effect at all; and the change
    in the log marginal likelihood. `beta` and `information` are those under its normal prior (Savage and Dickey)."""
    covariance = np.linalg.solve(information, np.eye(len(beta))[0])
    if_unrelated = norm.logpdf(0, beta[0], np.sqrt(covariance[0])) - norm.logpdf(0, USUAL_SLOPE, SLOPE_SD)
    both = [np.log(PRIOR_UNRELATED) + if_unrelated, np.log(1 - PRIOR_UNRELATED)]
    return beta - softmax(both)[0] * beta[0] * covariance / covariance[0], float(np.logaddexp(*both))


def clinical_terms(clinical: pd.DataFrame) -> np.ndarray:
    """As a model sees them."""
    return Encoder.learn(GeneScaler.learn(clinical[[]]), clinical).transform(clinical, list(clinical)).clinical


def _lent_genes(scalers: Sequence[GeneScaler], events: Sequence[int]) -> pd.Index:
    """Those that vary most in the most lenders."""
    ranks = pd.concat([pd.Series(each.sd, each.names).rank(pct=True) for each in scalers], axis=1)
    total = ranks.sort_index().fillna(0) @ np.array(events)
    return total.index[np.sort(top(total.to_numpy(np.float32), MOST_GENES))]


def _lesson(lender: Cohort, scaler: GeneScaler, genes: pd.Index, adjusted: bool) -> tuple[np.ndarray, np.ndarray]:
    """A lender's likelihood near no effect, as a regression with noise of SD 1: (rows, genes), and the responses."""
    checkpoint()
    scaler = scaler.take(np.flatnonzero(scaler.names.isin(genes)))
    if not len(scaler.names):
        return np.empty((0, len(genes))), np.empty(0)
    terms = clinical_terms(lender.clinical[list(lender.covariates if adjusted else ())])
    z = np.nan_to_num(scaler.z_scores(lender.expression))
    beyond = BeyondClinic.of(z[:, :0], terms, lender.target(), curved=False)
    z -= beyond.basis @ ((beyond.basis.T * beyond.weights) @ z)
    # A lender that lacks many of the genes has as much signal, in fewer of them.
    z /= np.sqrt(z.shape[1])
    loadings, squares = leading_components(z * np.sqrt(beyond.weights)[:, None], _MOST_COMPONENTS)
    rows = np.zeros((len(squares), len(genes)))
    rows[:, genes.get_indexer(scaler.names)] = (loadings * np.sqrt(squares)).T
    return rows, beyond.residuals @ z @ loadings / np.sqrt(squares)


def _shared_effects(lessons: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The posterior mean, averaged over how strong the effects are, how far the lenders agree, and whether the
    genes' effects are independent or go together as their expression does in all lenders."""
    rows, responses = (np.concatenate(each) for each in zip(*lessons, strict=True))
    lender = np.repeat(np.arange(len(lessons)), [len(each) for _, each in lessons])
    products, own = rows @ rows.T, lender[:, None] == lender
    # The genes' pooled covariance is rows' rows, so a prior in proportion to it acts through the products alone.
    smoothers = np.eye(len(rows)), products * np.trace(products) / np.sum(products**2)
    grid = list(product(_SPREADS, _COMMON))
    evidence = [np.log(len(smoothers) * len(grid) * _PRIOR_SILENT / (1 - _PRIOR_SILENT)) - responses @ responses / 2]
    duals = [np.zeros(len(rows))]
    for smoother in smoothers:
        kernel = products @ smoother
        for spread, common in grid:
            checkpoint()
            factor = cho_factor(spread**2 * kernel * np.where(own, 1, common) + np.eye(len(rows)))
            solved = cho_solve(factor, responses)
            evidence.append(-responses @ solved / 2 - np.log(np.diag(factor[0])).sum())
            duals.append(spread**2 * common * (smoother @ solved))
    return softmax(evidence) @ duals @ rows / np.sqrt(rows.shape[1])


def loan_from(lenders: Sequence[Cohort], measured: pd.Index, beside_clinic: bool) -> Loan:
    """Of the borrower it takes only the names of the `measured` genes, and whether it has clinical variables.

    The lenders hold each patient once, and none of the borrower's. Their clinical variables are seldom the
    borrower's, so beside a clinic the weights lie halfway between the crude ones and those adjusted for them.
    """
    scalers = [GeneScaler.learn(each.expression.loc[:, each.genes.isin(measured)]) for each in lenders]
    genes = _lent_genes(scalers, [each.target().rarer[0] for each in lenders])
    effects = [
        _shared_effects([_lesson(*each, genes, adjusted) for each in zip(lenders, scalers, strict=True)])
        for adjusted in {False, beside_clinic and any(each.covariates for each in lenders)}
    ]
    return Loan(genes, np.mean(effects, axis=0))
