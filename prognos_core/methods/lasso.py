"""The model `lasso`: clinical variables and a few genes, chosen by an elastic net."""

from collections.abc import Iterator
from dataclasses import field, replace
from itertools import takewhile
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Outcome
from prognos_core.data.signature import Signature
from prognos_core.methods.borrowing import Loan
from prognos_core.methods.encoding import Design, GeneScaler
from prognos_core.methods.linear import CLINICAL_PENALTY, BorrowingModel, RidgeModel
from prognos_core.stats.regression.elastic_net import Loss, elastic_net_path, outcome_loss, squared_loss, standardised
from prognos_core.stats.regression.solver import regress
from prognos_core.stats.screens import top

USUAL_GENES = 30
_SIZES = (1, 2, 3, 5, 10, 15, 20, 30, 50, 100, 200)
_FALL = np.geomspace(1, 0.001, 100)
_CLINICAL_FACTOR = 0.05


def _penalties(genes: np.ndarray, loss: Loss, l1_ratio: float) -> np.ndarray:
    """Falling from the penalty at which the first gene enters."""
    return _FALL * np.abs(loss(np.zeros(len(genes))).residuals @ genes).max() / (len(genes) * l1_ratio)


def _prior_spreads(design: Design, target: Outcome) -> np.ndarray:
    """Alike for most genes. One whose own z is beyond about 4 gets more room, or ridge would drown it in the rest."""
    clinical = regress(design.clinical, target, CLINICAL_PENALTY)
    point = outcome_loss(target)(clinical.score(design.clinical) + clinical.intercept)
    # An inner fold whose patients have no event leaves no residual.
    z = point.residuals @ design.genes / (np.linalg.norm(point.residuals) or 1.0)
    variance = 1 + 0.002 * np.exp(np.minimum(0.45 * z**2, 12))
    return np.sqrt(variance / variance.mean())


def distilled(genes: np.ndarray, score: np.ndarray, l1_ratio: float, sizes: list[int]) -> list[np.ndarray]:
    """For each of the rising sizes, slopes on at most that many genes that mimic the score."""
    found, slopes = [], np.zeros(genes.shape[1])
    if not score.std():
        return [slopes] * len(sizes)
    loss = squared_loss(score / score.std())
    path = elastic_net_path(genes, loss, _penalties(genes, loss, l1_ratio)[1:], l1_ratio, np.ones(len(slopes)), 1e-5)
    for size in sizes:
        while np.count_nonzero(slopes) < min(size, len(slopes)) and (further := next(path, None)) is not None:
            slopes = further
        kept, few = top(np.abs(slopes), size), np.zeros(len(slopes))
        mimic = genes[:, kept] @ slopes[kept]
        # The teacher has shrunk the effects already, so the elastic net's shrinkage is undone.
        few[kept] = slopes[kept] * (mimic @ score) / (mimic @ mimic)
        found.append(few)
    return found


class LassoModel(BorrowingModel):
    """A short equation. By default, ridge regression on all genes is distilled into a few by an elastic net.

    Args:
        n_genes: The most genes in the equation. None is 30, or every gene of the user's list.
        genes, signature: The user's list, as names or as a table.
        l1_ratio: glmnet's alpha. 1 is the lasso, which takes one gene where lower values take several alike.
        distil: Without it, this is elastic-net Cox or logistic regression, with the penalty from inner folds.
        strength: glmnet's lambda. With it, this is that regression at that penalty, however many genes it takes.
        clinical_factor: In that regression, glmnet's penalty factor of a clinical term. A gene's is 1.
    """

    n_genes: PositiveInt | None = None
    genes: tuple[str, ...] = ()
    signature: Signature | None = field(default=None, metadata={"stored": False})
    l1_ratio: Annotated[float, Field(ge=0.01, le=1)] = 0.25
    distil: bool = True
    strength: PositiveFloat | None = None
    clinical_factor: NonNegativeFloat = _CLINICAL_FACTOR

    @property
    def has_list(self) -> bool:
        return bool(self.genes) or self.signature is not None

    @property
    def distils(self) -> bool:
        return self.distil and self.strength is None

    @property
    def can_borrow(self) -> bool:
        """It is the ridge regression on all genes that borrows."""
        return self.distils and not self.has_list

    def idle_parameters(self) -> dict[str, str]:
        idle = {"most_variable": "the genes are listed"} if self.has_list else {}
        if self.strength is not None:
            return idle | {"n_genes": "the strength decides how many genes there are"}
        if self.distil and self.has_list and self.n_genes is None:
            idle["l1_ratio"] = "every listed gene is kept"
        return idle | ({"clinical_factor": "it needs distil=False or a strength"} if self.distil else {})

    def learn_genes(self, genes: pd.DataFrame) -> GeneScaler:
        if not self.has_list:
            return super().learn_genes(genes)
        if absent := [name for name in self.genes if name not in genes.columns]:
            raise PrognosError(f"These genes were not measured in this cohort: {some(absent)}. Leave them out.")
        usable, listed = GeneScaler.learn(genes), list(self.genes)
        lacking = len(set(listed).difference(usable.names))
        if self.signature is not None:
            listed += list(self.signature.on(usable.names).table["gene"])
            coverage = self.signature.coverage(usable.names)
            lacking += (coverage["markers"] - coverage["found"]).sum()
        if lacking:
            self.notes_ += (f"The lasso lacks {lacking} of the listed genes: not measured, or constant.",)
        return usable.take(np.flatnonzero(usable.names.isin(listed)))

    def fit_design(self, design: Design, target: Outcome) -> None:
        most = self.n_genes or (design.genes.shape[1] if self.has_list else USUAL_GENES)
        sizes = [*(size for size in _SIZES if size < most), most]
        # Inner folds have patients of their own, on whom the genes are not centred.
        design = replace(design, genes=design.genes - design.genes.mean(axis=0))
        fits = self.trace_["sizes"] = (self._distil if self.distils else self._regress)(design, target, sizes)
        self.clinical_slopes_, slopes = np.split(fits[max(fits)], [design.clinical.shape[1]])
        self.chosen_ = np.flatnonzero(slopes)
        self.slopes_ = slopes[self.chosen_]

    def _distil(self, design: Design, target: Outcome, sizes: list[int]) -> dict[int, np.ndarray]:
        spreads, names = _prior_spreads(design, target), design.encoder.genes.names
        teacher = RidgeModel(most_variable=None, loan=self.loan and Loan(names, self.loan.on(names) / spreads))
        teacher.trace_ = {}
        weighted = replace(design, genes=design.genes * spreads)
        teacher.fit_design(weighted, target)
        score = weighted.genes @ teacher.slopes_
        # Part of each training score is an echo of that patient's own outcome, which no few genes should chase.
        offset = regress(teacher.score_design(weighted)[:, None], target).intercept
        residuals = outcome_loss(target)(teacher.score_design(weighted) + offset).residuals
        lesson = score - residuals * (weighted.genes**2).mean(axis=1) * teacher.spread_**2 / 2
        # Among few genes the echo is no smaller than the signal, and cannot be told from it.
        lesson = lesson if design.genes.shape[1] > len(design) else score
        slopes = distilled(design.genes, lesson - lesson.mean(), self.l1_ratio, sizes)
        if sizes[-1] >= len(spreads):
            slopes[-1] = teacher.slopes_ * spreads
        return {size: np.r_[teacher.clinical_slopes_, each] for size, each in zip(sizes, slopes, strict=True)}

    def _path(self, x: np.ndarray, clinical: int, target: Outcome, penalties: np.ndarray) -> Iterator[np.ndarray]:
        """As in glmnet, the factors are scaled to a mean of 1."""
        width, (columns, spread) = x.shape[1], standardised(x, target)
        factors = np.where(np.arange(width) < clinical, self.clinical_factor, 1.0)
        factors = np.pad(factors / factors.mean(), (0, columns.shape[1] - width))
        path = elastic_net_path(columns, outcome_loss(target), penalties, self.l1_ratio, factors, tolerance=1e-8)
        return (beta[:width] / spread for beta in path)

    def _regress(self, design: Design, target: Outcome, sizes: list[int]) -> dict[int, np.ndarray]:
        x, clinical = np.column_stack([design.clinical, design.genes]), design.clinical.shape[1]
        penalties = 1.5 * _penalties(design.genes, outcome_loss(target), self.l1_ratio)

        def count(beta: np.ndarray) -> int:
            return int(np.count_nonzero(beta[clinical:]))

        if self.strength is not None:
            *_, beta = self._path(x, clinical, target, np.r_[penalties[penalties > self.strength][::3], self.strength])
            return {count(beta): beta}
        path = [np.zeros(x.shape[1])]
        path += takewhile(lambda beta: count(beta) <= sizes[-1], self._path(x, clinical, target, penalties))
        fit = np.zeros(len(path) - 1)
        for split in self.inner_splits(target):
            train = target[split.train]
            whole, part = outcome_loss(target), outcome_loss(train)
            for at, beta in enumerate(self._path(x[split.train], clinical, train, penalties[: len(fit)])):
                score = x @ beta
                score += regress(score[split.train, None], train).intercept - score[split.train].mean()
                # Verweij and van Houwelingen: what the held-out patients add to the likelihood.
                fit[at] += whole(score).value - part(score[split.train]).value
        path = path[: 2 + int(fit.argmax())] if len(fit) else path
        return {size: next(beta for beta in reversed(path) if count(beta) <= size) for size in sizes}

    def score_design(self, design: Design) -> np.ndarray:
        return design.clinical @ self.clinical_slopes_ + design.genes[:, self.chosen_] @ self.slopes_

    def risks_by_size(self, X: pd.DataFrame) -> dict[int, np.ndarray]:
        """The scores that this fit gives when it is allowed fewer genes. A model from a file no longer knows them."""
        design = self.encode(X)
        x = np.column_stack([design.clinical, design.genes])
        return {size: x @ beta for size, beta in self.trace_["sizes"].items()}
