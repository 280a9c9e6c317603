"""Regression models: clinical only, which every other model has to beat; ridge; and the weighting of scores."""

import zlib
from collections.abc import Callable
from dataclasses import field
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt
from scipy.special import softmax

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Outcome
from prognos_core.methods.base import RiskModel
from prognos_core.methods.borrowing import SLOPE_SD, USUAL_SLOPE, Loan, allowing_unrelated
from prognos_core.methods.competing import hazards_of_terms
from prognos_core.methods.encoding import Design, GeneScaler
from prognos_core.stats.components import leading_components
from prognos_core.stats.intervals import Estimate
from prognos_core.stats.regression.likelihood import maximise, outcome_likelihood
from prognos_core.stats.regression.solver import regress
from prognos_core.stats.screens import top

# A normal prior with SD 0.35: 95% of ratios per SD of a variable lie between 0.5 and 2.
CLINICAL_PENALTY = 8.0
# The prior SD of the genes' summed effect on the log hazard or log odds, from negligible to overwhelming.
_SPREADS = np.geomspace(0.2, 6.4, 6)
_MOST_COMPONENTS = 150


class ClinicalModel(RiskModel):
    """Logistic or Cox regression on the clinical variables. Without any, everyone gets the cohort's risk.

    Args:
        penalty: Ridge penalty per SD, which tames separation; 0 is maximum likelihood.
    """

    penalty: NonNegativeFloat = CLINICAL_PENALTY

    needs_genes = False
    self_calibrated = True
    supports = RiskModel.supports

    def idle_parameters(self) -> dict[str, str]:
        return super().idle_parameters() | {"most_variable": "this model uses no genes"}

    def fit_design(self, design: Design, target: Outcome) -> None:
        self.regression_ = regress(design.clinical, target, self.penalty)

    def end_fit(self, scores: np.ndarray, encoded: Callable[[], Design], target: Outcome) -> Self:
        if "causes" in target.demands:
            self.hazards_ = hazards_of_terms(encoded().clinical, target, self.penalty)
        return super().end_fit(scores, encoded, target)

    def score_design(self, design: Design) -> np.ndarray:
        return self.regression_.score(design.clinical)

    def estimate_design(self, design: Design, times: np.ndarray, interval: bool) -> Estimate:
        return self.regression_.probability(design.clinical, times)


class BorrowingModel(RiskModel):
    """A model that can start from what other cohorts taught.

    Args:
        loan: From `loan_from`, on other patients than any that the model is fitted to or tested on.
    """

    loan: Loan | None = field(default=None, metadata={"stored": False})

    @property
    def can_borrow(self) -> bool:
        return True

    def begin_fit(self, X: pd.DataFrame, y: Any) -> tuple[pd.DataFrame, Outcome]:
        if self.loan and not self.can_borrow:
            raise PrognosError("With these parameters, this model cannot borrow. Leave out its loan.")
        return super().begin_fit(X, y)

    def learn_genes(self, genes: pd.DataFrame) -> GeneScaler:
        own = super().learn_genes(genes)
        if self.loan is None:
            return own
        usable = GeneScaler.learn(genes)
        return usable.take(np.flatnonzero(usable.names.isin(own.names.union(self.loan.genes))))


class RidgeModel(BorrowingModel):
    """Logistic or Cox regression. The genes' penalty is set by the marginal likelihood, which is steadier on
    small cohorts than inner validation. A loan's score is one more variable, and ends up among the genes' slopes.

    Args:
        penalty: Of the clinical variables, per SD.
    """

    penalty: NonNegativeFloat = CLINICAL_PENALTY

    def idle_parameters(self) -> dict[str, str]:
        return {} if self.uses_clinical else {"penalty": "this model uses no clinical variables"}

    def genes_at_most(self) -> int | None:
        return None if self.loan else self.most_variable

    def gene_columns(self, design: Design, target: Outcome) -> np.ndarray:
        return np.arange(design.genes.shape[1])

    def _fit(
        self, x: np.ndarray, target: Outcome, clinical: int, spread: float, start: np.ndarray | None
    ) -> tuple[np.ndarray, float]:
        """The parameters, and Laplace's approximation to the log marginal likelihood.

        The columns are the borrowed score if there is one, the clinical terms, and the genes' components.
        """
        lent = int(self.loan is not None)
        penalty = np.repeat(
            [SLOPE_SD**-2, self.penalty + 1e-3, spread**-2], [lent, clinical, x.shape[1] - clinical - lent]
        )
        likelihood, padded = outcome_likelihood(x, target, penalty, USUAL_SLOPE * x[:, 0] if lent else 0.0)
        beta, value, information, _ = maximise(likelihood, padded, None if lent else start, tolerance=1e-4).checked()
        evidence = value - (padded @ beta**2 - np.log(penalty).sum() + np.linalg.slogdet(information)[1]) / 2
        if not lent:
            return beta, evidence
        beta, change = allowing_unrelated(np.r_[USUAL_SLOPE + beta[0], beta[1:]], information)
        return beta, evidence + change

    def fit_design(self, design: Design, target: Outcome) -> None:
        self.chosen_ = self.gene_columns(design, target)
        genes, scaler = design.genes[:, self.chosen_], design.encoder.genes
        # Genes that are here only for the loan get no slope of their own.
        count = self.most_variable or len(scaler.sd)
        own = np.sort(top(scaler.sd.astype(np.float32), count)) if self.loan else slice(None)
        # Ridge has no use for directions in which the training patients do not differ.
        varied = genes[:, own]
        loadings = leading_components(varied, _MOST_COMPONENTS)[0] / np.sqrt(varied.shape[1])
        lent = self.loan.on(scaler.names)[:, None] if self.loan else np.empty((genes.shape[1], 0))
        x, clinical = np.column_stack([genes @ lent, design.clinical, varied @ loadings]), design.clinical.shape[1]
        beta, evidence = None, []
        for spread in _SPREADS:
            beta, value = self._fit(x, target, clinical, spread, beta)
            evidence.append(value)
        self.spread_ = float(np.exp(softmax(evidence) @ np.log(_SPREADS)))
        beta = self._fit(x, target, clinical, self.spread_, None)[0][: x.shape[1]]
        borrowed, self.clinical_slopes_, components = np.split(beta, np.cumsum([lent.shape[1], clinical]))
        self.slopes_ = lent @ borrowed
        self.slopes_[own] += loadings @ components
        self.trace_ |= {"columns": x, "borrowed_variance": (x[:, : len(borrowed)] @ borrowed).var()}

    def held_out_scores(self, design: Design, target: Outcome) -> np.ndarray:
        x, scores = self.trace_.pop("columns"), np.zeros(len(design))
        for split in self.inner_splits(target):
            beta = self._fit(x[split.train], target[split.train], design.clinical.shape[1], self.spread_, None)[0]
            scores[split.test] = x[split.test] @ beta[: x.shape[1]]
        return scores

    def score_design(self, design: Design) -> np.ndarray:
        return design.clinical @ self.clinical_slopes_ + design.genes[:, self.chosen_] @ self.slopes_


class RandomGenesModel(RidgeModel):
    """The control that a signature has to beat: ridge regression on genes drawn at random, anew for each
    training set, and no clinical variables."""

    n_genes: PositiveInt = 50

    uses_clinical = False

    @property
    def can_borrow(self) -> bool:
        return False

    def gene_columns(self, design: Design, target: Outcome) -> np.ndarray:
        rng = np.random.default_rng([self.random_state, zlib.crc32(target.event.tobytes())])
        return np.sort(rng.permutation(design.genes.shape[1])[: self.n_genes])


def nonnegative_weights(scores: np.ndarray, target: Outcome, prior: np.ndarray, spread: float) -> np.ndarray:
    """Regress the outcome on the scores, with each weight drawn from N(prior, spread²) and none below 0."""
    centred = scores - scores.mean(axis=0)
    free = np.ones(len(prior), bool)
    weights = np.zeros(len(prior))
    while free.any():
        x = centred[:, free]
        likelihood, penalty = outcome_likelihood(x, target, np.full(free.sum(), spread**-2.0), x @ prior[free])
        weights[free] = prior[free] + maximise(likelihood, penalty).checked().beta[: free.sum()]
        if weights.min() >= 0:
            break
        worst = weights.argmin()
        weights[worst], free[worst] = 0, False
    return weights
