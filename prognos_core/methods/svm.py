"""The radial support vector machine with e1071's defaults, and a model that feeds it the top genes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import sklearn
from pydantic import PositiveInt
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from prognos_core.data.outcome import Target
from prognos_core.methods.base import RiskModel, labelled
from prognos_core.methods.encoding import Design
from prognos_core.stats.screens import t_statistic, top


@dataclass(frozen=True, eq=False)
class RadialSVM:
    """LIBSVM with cost 1 and gamma 1 / features on standardised inputs, kept as plain arrays."""

    mean: np.ndarray
    sd: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    offset: float

    @classmethod
    def fit(cls, x: np.ndarray, label: np.ndarray, weighted: bool = False) -> "RadialSVM":
        """`label` is boolean. With `weighted`, both classes cost the same in total, whatever their sizes."""
        mean = x.mean(axis=0)
        sd = np.sqrt(((x - mean) ** 2).sum(axis=0) / (len(x) - 1))
        sd[sd < 1e-12] = np.inf
        cost = 0.5 / np.where(label, label.mean(), 1 - label.mean()) if weighted else None
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            machine = SVC(gamma=1 / x.shape[1], random_state=0).fit((x - mean) / sd, label, cost)
        return cls(mean, sd, machine.support_vectors_, machine.dual_coef_[0], float(machine.intercept_[0]))

    def margin(self, x: np.ndarray) -> np.ndarray:
        """Positive on the side of the class."""
        distance = cdist((x - self.mean) / self.sd, self.support, "sqeuclidean")
        return (np.exp(-distance / len(self.mean)) * self.weights).sum(axis=1) + self.offset


@dataclass(kw_only=True, eq=False, repr=False)
class MarginModel(RiskModel):
    """A model whose score is an SVM's margin.

    Args:
        weighted: Give both classes the same total cost. Without it, a rare class is seldom called.
    """

    weighted: bool = True

    retains_patients = True

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        super().fit(X, y)
        if not self.calibrate:
            self.cutoff_ = 0.0
        return self

    def call_design(self, risk: np.ndarray, probability: np.ndarray) -> np.ndarray:
        # A weighted margin takes the classes to be equally common, which the probability corrects.
        return super().call_design(risk, probability) if self.weighted else risk > 0


@dataclass(kw_only=True, eq=False, repr=False)
class TopGenesSVM(MarginModel):
    """The SVM on the genes with the largest |t|."""

    n_genes: PositiveInt = 50

    uses_clinical = False

    def gene_scores(self, design: Design, target: Target) -> np.ndarray:
        known, label = labelled(design, target)
        return np.abs(t_statistic(known.genes, label))

    def fit_design(self, design: Design, target: Target) -> None:
        known, label = labelled(design, target)
        scores = self.trace_["scores"] = self.gene_scores(design, target)
        self.chosen_ = top(scores, self.n_genes)
        self.svm_ = RadialSVM.fit(known.genes[:, self.chosen_], label, self.weighted)

    def score_design(self, design: Design) -> np.ndarray:
        return self.svm_.margin(design.genes[:, self.chosen_])

    def genes_used(self) -> pd.Index:
        return self.encoder_.genes.names[self.chosen_]
