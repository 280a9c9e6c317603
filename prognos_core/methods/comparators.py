"""The classifiers that Hoshida (2010) compares with, each on the genes with the largest |t|."""

import numpy as np
from pydantic import PositiveInt
from scipy.spatial.distance import cdist
from sklearn.tree import DecisionTreeClassifier

from prognos_core.data.outcome import Outcome
from prognos_core.methods.base import RiskModel, labelled
from prognos_core.methods.encoding import Design
from prognos_core.stats.blocks import in_blocks
from prognos_core.stats.samples.neighbours import least
from prognos_core.stats.screens import t_statistic, top


class TopGeneClassifier(RiskModel):
    """A subclass learns from the chosen genes, and gives a margin that is positive for the poor class."""

    n_genes: PositiveInt = 50

    uses_clinical = False

    def learn(self, x: np.ndarray, label: np.ndarray) -> None:
        raise NotImplementedError

    def margin(self, x: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def gene_scores(self, design: Design, target: Outcome) -> np.ndarray:
        known, label = labelled(design, target)
        return np.abs(t_statistic(known.genes, label))

    def fit_design(self, design: Design, target: Outcome) -> None:
        known, label = labelled(design, target)
        scores = self.trace_["scores"] = self.gene_scores(design, target)
        self.chosen_ = top(scores, self.n_genes)
        self.learn(known.genes[:, self.chosen_], label)

    def score_design(self, design: Design) -> np.ndarray:
        return self.margin(design.genes[:, self.chosen_])

    def call_design(self, risk: np.ndarray, probability: np.ndarray) -> np.ndarray:
        return risk > 0


class VotingModel(TopGeneClassifier):
    """Golub's weighted voting: each gene votes by its signal-to-noise ratio, from midway between the classes."""

    def learn(self, x: np.ndarray, label: np.ndarray) -> None:
        poor, good = x[label], x[~label]
        noise = np.maximum(poor.std(axis=0, ddof=1) + good.std(axis=0, ddof=1), 1e-6)
        self.votes_ = (poor.mean(axis=0) - good.mean(axis=0)) / noise
        self.midpoints_ = (poor.mean(axis=0) + good.mean(axis=0)) / 2

    def margin(self, x: np.ndarray) -> np.ndarray:
        return (x - self.midpoints_) @ self.votes_


class NeighboursModel(TopGeneClassifier):
    """The majority of the nearest training patients, by Euclidean distance."""

    n_neighbours: PositiveInt = 5

    retains_patients = True

    def learn(self, x: np.ndarray, label: np.ndarray) -> None:
        self.points_, self.labels_ = x, label

    def margin(self, x: np.ndarray) -> np.ndarray:
        nearest = in_blocks(lambda rows: least(cdist(rows, self.points_), self.n_neighbours), x, len(self.points_))
        return self.labels_[nearest].mean(axis=1) - 0.5


class CartModel(TopGeneClassifier):
    """One classification tree, kept as arrays so that a model file can hold it."""

    min_leaf: PositiveInt = 5

    def learn(self, x: np.ndarray, label: np.ndarray) -> None:
        grower = DecisionTreeClassifier(min_samples_leaf=self.min_leaf, ccp_alpha=0.01, random_state=self.random_state)
        tree = grower.fit(x, label).tree_
        self.children_ = np.column_stack([tree.children_left, tree.children_right])
        self.features_, self.thresholds_ = np.maximum(tree.feature, 0), tree.threshold.copy()
        self.shares_, self.depth_ = tree.value[:, 0, 1].copy(), int(tree.max_depth)

    def margin(self, x: np.ndarray) -> np.ndarray:
        node, rows = np.zeros(len(x), int), np.arange(len(x))
        for _ in range(min(self.depth_, len(self.shares_))):
            child = self.children_[node, (x[rows, self.features_[node]] > self.thresholds_[node]).astype(int)]
            node = np.where(child < 0, node, child)
        return self.shares_[node] - 0.5
