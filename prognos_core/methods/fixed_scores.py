"""Fixed scores in a validation: as a model of their own, or as covariates of another."""

from collections.abc import Mapping
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from prognos_core.data.outcome import Outcome
from prognos_core.methods.base import Prediction, RiskModel
from prognos_core.methods.encoding import Design, GeneScaler
from prognos_core.methods.linear import ClinicalModel
from prognos_core.validation.reuse import reusable


class Scorer(Protocol):
    @property
    def genes(self) -> pd.Index: ...

    def values(self, expression: pd.DataFrame, scaler: GeneScaler) -> pd.Series: ...


class FixedScore(RiskModel):
    """Ranks patients by its one clinical column, in the direction given. Only the probabilities are learned."""

    supports = ClinicalModel.supports
    needs_genes = False

    def fit_design(self, design: Design, target: Outcome) -> None:
        pass

    def score_design(self, design: Design) -> np.ndarray:
        return design.clinical[:, 0]


class WithScores(BaseEstimator):
    """Gives `model` these scores as clinical columns, with genes standardised on the training patients alone."""

    def __init__(self, model: RiskModel, scores: Mapping[str, Scorer], horizon: float | None = None) -> None:
        self.model, self.scores, self.horizon = model, scores, horizon

    def __getattr__(self, name: str) -> Any:
        """All else is the model's."""
        if name.startswith("_") or "model" not in vars(self):
            raise AttributeError(name)
        return getattr(vars(self).get("model_", self.model), name)

    def _scored(self, X: pd.DataFrame) -> pd.DataFrame:
        table = X.copy(deep=False) if self.model.needs_genes else X[[name for name in self.model.clinical if name in X]]
        for name, score in self.scores.items():
            table[name] = _values(score, X, self.scalers_[name])
        return table

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.scalers_ = {name: _scaler(score, X) for name, score in self.scores.items()}
        self.model_ = clone(self.model).set_params(horizon=self.horizon).fit(self._scored(X), y)
        return self

    def predict_all(self, X: pd.DataFrame) -> Prediction:
        return self.model_.predict_all(self._scored(X))


def _genes(X: pd.DataFrame, score: Scorer) -> pd.DataFrame:
    """Among the features, a gene that shares its name with a covariate is marked."""
    marked = X.columns.get_indexer([f"{gene} (gene)" for gene in score.genes])
    positions = np.where(marked >= 0, marked, X.columns.get_indexer(score.genes))
    return pd.DataFrame(X.iloc[:, positions].to_numpy(float), X.index, score.genes)


@reusable
def _scaler(score: Scorer, X: pd.DataFrame) -> GeneScaler:
    return GeneScaler.learn(_genes(X, score))


@reusable
def _values(score: Scorer, X: pd.DataFrame, scaler: GeneScaler) -> pd.Series:
    return score.values(_genes(X, score), scaler)
