"""Boosted genes with a rule for when to stop, alone and joined with a clinical regression."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from prognos_core.data.outcome import Classes, Outcome
from prognos_core.methods.base import RiskModel, labelled
from prognos_core.methods.boosting.paths import Path, boost, loss_for
from prognos_core.methods.encoding import Design
from prognos_core.methods.linear import CLINICAL_PENALTY, nonnegative_weights
from prognos_core.stats.regression.solver import Regression, regress
from prognos_core.stats.screens import associations, top
from prognos_core.validation.reuse import reusable
from prognos_core.validation.splits import Split, leave_one_out

_FOLDS_AT_ONCE = 128

_associations = reusable(associations)


@reusable
def _boost_folds(
    x: np.ndarray, outcome: Outcome, train: np.ndarray, n_genes: int, steps: int, rate: float, start: np.ndarray | None
) -> list[tuple[Path, np.ndarray]]:
    """Each fold's path from the linear predictor `start`, with the positions of its columns among the genes."""
    allowed = np.full((train.shape[1], x.shape[1]), n_genes >= x.shape[1])
    if not allowed.all():
        for choice, strength in zip(allowed, _associations(x, outcome, train.T, np.float32), strict=True):
            choice[top(np.abs(strength), n_genes)] = True
    genes, loss = np.flatnonzero(allowed.any(axis=0)), loss_for(outcome)
    offset = None if start is None else start / loss.to_link
    return [(path, genes) for path in boost(x[:, genes], loss, train * 1.0, steps, rate, allowed[:, genes], offset)]


@reusable
def _clinical_folds(values: np.ndarray, outcome: Outcome, train: np.ndarray, penalty: float) -> list[Regression]:
    """Each fold's clinical model. The columns come flat, because only then are they reused by value."""
    clinical = values.reshape(len(train), len(values) // len(train))
    return [regress(clinical[rows], outcome[rows], penalty) for rows in train.T]


class BoostModel(RiskModel):
    """BinomialBoosting for a class, Cox boosting for survival.

    The final fit and the inner folds are boosted as one batch. Each fold selects its own genes.

    Args:
        n_genes: How many genes are pre-selected, by |t| or the Cox score.
        stopping: By inner validation, or by AIC with the active set's size or the trace as degrees of freedom.
        prevalidation: The inner folds, which give each training patient a held-out score.
        form: "class" treats survival as poor or good at the horizon, as the paper does.
        clinical_offset: Start from the clinical model, so that the genes fit only what it leaves.
        penalty: Of the clinical model, where one is used.
    """

    n_genes: PositiveInt = 200
    n_steps: Annotated[int, Field(ge=1, le=100_000)] = 500
    rate: Annotated[float, Field(gt=0, le=1)] = 0.1
    stopping: Literal["validation", "active_set", "trace"] = "validation"
    prevalidation: Literal["k-fold", "leave-one-out"] = "k-fold"
    form: Literal["auto", "class"] = "auto"
    clinical_offset: bool = False
    penalty: NonNegativeFloat = CLINICAL_PENALTY
    most_variable: PositiveInt | None = 20_000

    @property
    def uses_clinical(self) -> bool:  # type: ignore[override]
        return self.clinical_offset

    def idle_parameters(self) -> dict[str, str]:
        return {} if self.uses_clinical else {"penalty": "without clinical_offset there is no clinical model"}

    def inner_splits(self, target: Outcome) -> list[Split]:
        return leave_one_out(target) if self.prevalidation == "leave-one-out" else super().inner_splits(target)

    def fit_design(self, design: Design, target: Outcome) -> None:
        outcome, known = target, np.ones(len(target), bool)
        if self.form == "class":
            labelled(design, target)  # Refuses too few of either class.
            outcome, known = Classes.binary(target.poor, target), target.labelled
        needs_folds = self.calibrate or self.stopping == "validation" or self.uses_clinical
        splits = self.inner_splits(target) if needs_folds else []
        train = np.repeat(known[:, None], 1 + len(splits), axis=1)
        for fold, split in enumerate(splits, 1):
            train[split.test, fold] = False
        clinical = _clinical_folds(design.clinical.ravel(), outcome, train, self.penalty) if self.uses_clinical else []
        self.clinical_: Regression | None = clinical[0] if clinical else None
        fits = []
        for first in range(0, train.shape[1], _FOLDS_AT_ONCE):
            folds, start = slice(first, first + _FOLDS_AT_ONCE), None
            if self.clinical_offset:
                start = np.column_stack([fit.score(design.clinical) + fit.intercept for fit in clinical[folds]])
            fits += _boost_folds(design.genes, outcome, train[:, folds], self.n_genes, self.n_steps, self.rate, start)
        paths = [path for path, _ in fits]
        if self.stopping == "validation":
            curves = [np.sum([path.held_out_deviance(known * 1.0) for path in paths[1:]], axis=0)] * len(paths)
        else:
            curves = [path.aic(by_trace=self.stopping == "trace") for path in paths]
        stops = [int(np.argmin(curve)) + 1 for curve in curves]

        # Pre-validated scores, clinical and genomic, relative to each fold's average patient.
        held_out = np.zeros((len(design), 2))
        for fold, split in enumerate(splits, 1):
            path, genes = fits[fold]
            slopes = path.loss.to_link * path.coefficients(stops[fold])
            held_out[split.test, 1] = (design.genes[np.ix_(split.test, genes)] - path.centre[:-1]) @ slopes
            if clinical:
                held_out[split.test, 0] = clinical[fold].score(design.clinical[split.test])
        path, genes = fits[0]
        slopes = path.loss.to_link * path.coefficients(stops[0])
        self.chosen_, self.slopes_, self.steps_ = genes[slopes != 0], slopes[slopes != 0], stops[0]
        self.weights_ = self.combine(held_out[known], outcome[known])
        names = np.array([*design.encoder.genes.names[genes], None], object)
        self.trace_ |= {
            "prevalidated": held_out,
            "stopping": curves[0],
            "steps": (names[path.picks], path.loss.to_link * path.sizes),
        }

    def combine(self, held_out: np.ndarray, outcome: Outcome) -> np.ndarray:
        """The weights of the clinical and the genomic linear predictor."""
        return np.array([float(self.clinical_offset), 1.0])

    def held_out_scores(self, design: Design, target: Outcome) -> np.ndarray:
        return self.trace_["prevalidated"] @ self.weights_

    def score_design(self, design: Design) -> np.ndarray:
        clinical = 0.0 if self.clinical_ is None else self.clinical_.score(design.clinical)
        return self.weights_[0] * clinical + self.weights_[1] * (design.genes[:, self.chosen_] @ self.slopes_)


class SumModel(BoostModel):
    """The sum of the two linear predictors.

    Args:
        gene_weight: The paper adds mboost's score as it is, which is half a logit: 0.5.
    """

    gene_weight: NonNegativeFloat = 1.0

    uses_clinical = True

    def combine(self, held_out: np.ndarray, outcome: Outcome) -> np.ndarray:
        return np.array([1.0, self.gene_weight])


class PrevalidatedModel(BoostModel):
    """The two linear predictors, weighted by a regression of the outcome on their pre-validated values.

    Args:
        weighting: "absolute" takes each coefficient's size, as the paper does, which rewards a score that
            predicts backwards. "non-negative" starts from the clinical model, and the genes must earn a weight.
    """

    weighting: Literal["non-negative", "absolute"] = "non-negative"

    uses_clinical = True

    def combine(self, held_out: np.ndarray, outcome: Outcome) -> np.ndarray:
        if self.weighting == "absolute":
            return np.abs(regress(held_out, outcome).coefficients)
        if not held_out[:, 0].any():
            return np.array([0.0, 1.0])
        return nonnegative_weights(held_out, outcome, prior=np.array([1.0, 0.0]), spread=0.3)
