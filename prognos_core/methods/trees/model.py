"""The model: metagenes, forests of Bayes-factor trees, and their average."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Outcome
from prognos_core.methods.base import RiskModel
from prognos_core.methods.encoding import Design, GeneScaler
from prognos_core.methods.trees.forest import Forest, Tree, tree_weights
from prognos_core.methods.trees.growth import Grower, subsamples
from prognos_core.methods.trees.leaves import event_probability, learn_leaves
from prognos_core.methods.trees.recalibration import Recalibration
from prognos_core.methods.trees.splits import Questions
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.added_value import added_value_p
from prognos_core.stats.blocks import row_blocks
from prognos_core.stats.intervals import Estimate
from prognos_core.validation.sparing import intervals_wanted

TREES_KEPT = 300
_LEAST = 1e-4
_FLIPS = 199


@dataclass(frozen=True, eq=False)
class Grove:
    """The forests that share one clustering of the genes. `weights` is each node's as a leaf in the whole model."""

    questions: Questions
    forest: Forest
    weights: np.ndarray


class TreeModel(RiskModel):
    """Bayesian trees with Weibull leaves, or Beta-Bernoulli leaves for a class.

    The score is the log cumulative hazard (or the logit) less the cohort's. With subsamples, `trace_["held_out"]`
    holds each training patient's score from the forests that did not see them.

    Args:
        predictors: Whether trees split on clinical variables, on metagenes, or on both.
        n_metagenes: At most this many. With fewer genes than that, each is its own metagene.
        subsamples: The number of forests, each grown on 63% of the patients. With 0, one is grown on everyone.
        clusterings: The subsamples are shared among this many clusterings, since k-means depends on its start.
        branches: In the forest on everyone, the root is copied for this many variables; the number halves per level.
        depth: Levels of splits. None is 3, and one more from 256 and from 512 patients.
        split_prior: The prior probability that a node splits. None weights trees by likelihood alone.
        min_bayes_factor: A split must exceed it.
        leaf_prior: How many events the prior of a leaf is worth.
        recalibrate: With subsamples, correct the predictions' spread, time course and intervals on out-of-bag patients.
    """

    predictors: Literal["combined", "genomic", "clinical"] = "combined"
    n_metagenes: Annotated[int, Field(ge=1, le=2000)] = 200
    subsamples: Annotated[int, Field(ge=0, le=2000)] = 150
    clusterings: Annotated[int, Field(ge=1, le=20)] = 3
    branches: Annotated[int, Field(ge=1, le=12)] = 8
    depth: Annotated[int, Field(ge=1, le=5)] | None = None
    min_leaf: PositiveInt = 5
    split_prior: Annotated[float, Field(gt=0, lt=1)] | None = 0.9
    min_bayes_factor: NonNegativeFloat = 0.0
    leaf_prior: Annotated[float, Field(ge=0.1, le=100)] = 1.0
    recalibrate: bool = True

    needs_genes = False
    self_calibrated = True

    def idle_parameters(self) -> dict[str, str]:
        idle = super().idle_parameters()
        if self.subsamples:
            idle["branches"] = "only the forest on everyone has branches, which needs subsamples=0"
        else:
            idle |= dict.fromkeys(("clusterings", "recalibrate"), "there are no subsamples")
        if self.predictors == "clinical":
            idle |= dict.fromkeys(("n_metagenes", "clusterings", "most_variable"), "these trees use no genes")
        return idle

    def learn_genes(self, genes: pd.DataFrame) -> GeneScaler:
        return GeneScaler.learn(genes.iloc[:, :0] if self.predictors == "clinical" else genes, self.most_variable)

    def genes_at_most(self) -> int | None:
        return self.most_variable

    def fit_design(self, design: Design, target: Outcome) -> None:
        self.variables_ = () if self.predictors == "genomic" else design.encoder.variables
        if not design.genes.shape[1] and not self.variables_ and self.predictors != "clinical":
            raise PrognosError("No gene varies among the training patients. Load an expression matrix.")
        self.leaves_ = learn_leaves(target, self.leaf_prior)
        # Scores refer to a time that the data set, so that neither the unit nor a rounded horizon changes them.
        self.reference_ = float(np.quantile(self.leaves_.exposure(target)[target.event], 0.7))
        self.recalibration_ = Recalibration()
        if self.subsamples:
            self._grow_on_subsamples(design, target)
            return
        questions = Questions.learn(design, self.variables_, self.n_metagenes, self.random_state)
        forest, trees = self.best_trees(questions, design, target)
        weights = np.zeros(len(forest))
        for tree, weight in zip(trees, tree_weights(trees), strict=True):
            weights[list(tree.leaves)] += weight
        self.groves_: tuple[Grove, ...] = (Grove(questions, forest, weights),)

    def _grow_on_subsamples(self, design: Design, target: Outcome) -> None:
        rng = np.random.default_rng(self.random_state)
        drawn = subsamples(target.event[target.first_rows], self.subsamples, rng)[:, target.patient]
        clusterings = min(self.clusterings, self.subsamples) if design.genes.shape[1] > self.n_metagenes else 1
        groves, answers = [], []
        for index, seen in enumerate(np.array_split(drawn, clusterings)):
            questions = Questions.learn(design, self.variables_, self.n_metagenes, self.random_state + index)
            grower = self._grower(questions, design, target, self.split_prior)
            forest = grower.drawn(seen, rng)
            groves.append(Grove(questions, forest, forest.leaf_weights() * len(seen) / len(drawn)))
            answers.append(grower.right)
        self.groves_ = tuple(groves)
        firsts = np.cumsum([0, *(grove.forest.roots for grove in groves)])
        forest_of = np.hstack([first + grove.forest.root_of() for first, grove in zip(firsts, groves, strict=False)])
        unseen = np.ascontiguousarray(~drawn.T)
        scale = len(drawn) / np.maximum(unseen.sum(axis=1, keepdims=True), 1)

        def out_of_bag() -> Iterator[np.ndarray]:
            for rows, inside in self._inside(answers):
                yield (inside & unseen[rows].take(forest_of, axis=1)) * scale[rows]

        scores = self._score(out_of_bag())

        def curves(clocks: np.ndarray) -> np.ndarray:
            cohort, changes = self._centred(clocks)
            return (cohort + np.vstack([inside @ changes for inside in out_of_bag()])).clip(0, 1)

        if self.recalibrate:
            self.recalibration_ = Recalibration.learn(self.leaves_, target, scores, curves, self.reference_)
            if intervals_wanted():
                p = added_value_p(design.genes, np.c_[scores, design.clinical], target, _FLIPS, self.random_state)
                self.recalibration_ = self.recalibration_.narrowed(p)
        self.trace_["held_out"] = self.recalibration_.slope * scores

    @property
    def questions(self) -> Questions:
        """Those of the first clustering, whose metagenes are the ones shown."""
        return self.groves_[0].questions

    def best_trees(self, questions: Questions, design: Design, target: Outcome) -> tuple[Forest, list[Tree]]:
        """The forest on all training patients, and its heaviest trees. Without subsamples, it is the model."""
        # No averaging tames a tree that is read on its own, so its splits must win at even odds.
        prior = min(self.split_prior, 0.5) if self.subsamples and self.split_prior else self.split_prior
        grower = self._grower(questions, design, target, prior)
        forest = grower.best(self.branches)
        return forest, forest.best_trees(grower.right, TREES_KEPT)

    def _grower(self, questions: Questions, design: Design, target: Outcome, split_prior: float | None) -> Grower:
        depth = self.depth or 3 + (len(design) >= 256) + (len(design) >= 512)
        rules = (depth, self.min_leaf, self.min_bayes_factor, split_prior)
        return Grower(target, self.leaves_, questions.splits, questions.right(design), *rules)

    def score_design(self, design: Design) -> np.ndarray:
        return self.recalibration_.slope * self._score(inside for _, inside in self._inside(self._answers(design)))

    def estimate_design(
        self, design: Design, times: np.ndarray, interval: bool, survived: np.ndarray | float = 0.0
    ) -> Estimate:
        survived = np.broadcast_to(survived, len(design))
        blocks = self._inside(self._answers(design))
        return Estimate(
            *np.hstack([self._estimate_block(inside, times, interval, survived[rows]) for rows, inside in blocks])
        )

    def _estimate_block(self, inside: np.ndarray, times: np.ndarray, interval: bool, survived: np.ndarray) -> Estimate:
        weights, events, exposure = self._nodes()
        weights = inside * weights
        # A patient is in few of the nodes: gather those, padded with weights of zero.
        held = np.argsort(weights == 0, axis=1, kind="stable")[:, : np.count_nonzero(weights, axis=1).max(initial=1)]
        weights = np.take_along_axis(weights, held, axis=1)
        clocks, past = (self.recalibration_.warp(self.leaves_.clock(each)) for each in (times, survived))
        outside = self.recalibration_.outside if interval else None
        estimate = event_probability(self.leaves_, weights, events[held], exposure[held], clocks, past, outside)
        shift = self.recalibration_.shift(self._score([inside]))
        return Estimate(*(self.leaves_.shifted(probability, shift) for probability in estimate))

    def predict_event_given(self, X: pd.DataFrame, times: Any, survived: Any) -> Estimate:
        """As `predict_event`, for patients known to be event-free at `survived`: one time, or one for each."""
        at = np.atleast_1d(np.asarray(times, float))
        return self.estimate_design(self.encode(X), at, True, np.asarray(survived, float))

    def _answers(self, design: Design) -> list[np.ndarray]:
        return [grove.questions.right(design) for grove in self.groves_]

    def _inside(self, answers: list[np.ndarray]) -> Iterator[tuple[slice, np.ndarray]]:
        """Patients by nodes, for a few patients at a time: there are some ten thousand nodes."""
        forests = [grove.forest for grove in self.groves_]
        for rows in row_blocks(answers[0].shape[1], sum(map(len, forests))):
            checkpoint()
            yield (
                rows,
                np.hstack([forest.inside(right[:, rows]) for forest, right in zip(forests, answers, strict=True)]),
            )

    def _nodes(self) -> np.ndarray:
        """The weight, events and exposure of every node."""
        return np.hstack([(grove.weights, grove.forest.events, grove.forest.exposure) for grove in self.groves_])

    def _centred(self, clocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cohort's event-free probability at each clock, and the weighted change that each node makes to it."""
        roots, changes = [], []
        for grove in self.groves_:
            free = self.leaves_.free(grove.forest.events[:, None], grove.forest.exposure[:, None], clocks)
            roots.append(free[: grove.forest.roots])
            # Each forest is centred on its own root. Otherwise leaving a patient out would betray their outcome.
            changes.append(grove.weights[:, None] * (free - free[grove.forest.root_of()]))
        return np.vstack(roots).mean(axis=0), np.vstack(changes)

    def _score(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        cohort, changes = self._centred(np.array([self.reference_]))
        free = (cohort + np.hstack([(inside * changes[:, 0]).sum(axis=1) for inside in blocks])).clip(
            _LEAST, 1 - _LEAST
        )
        return self.leaves_.link(free) - self.leaves_.link(cohort.clip(_LEAST, 1 - _LEAST))
