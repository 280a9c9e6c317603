"""Stratified splits of patients, drawn once and shared by all models."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.validation.cuts import Cut


@dataclass(frozen=True, eq=False)
class Split:
    """Row positions, ascending. `alone` marks a leave-one-out split."""

    name: str
    train: np.ndarray
    test: np.ndarray
    alone: bool = False


def id_order(samples: pd.Index) -> np.ndarray:
    """Rows by sample id. Whatever is drawn at random is drawn in this order, so that file order never matters."""
    return np.argsort(samples.to_numpy(), kind="stable")


def _strata(target: Outcome) -> np.ndarray:
    # Events by the horizon first, later events next, so that both are spread evenly.
    return 3 - (2 * target.event + (target.poor | ~target.labelled) * 1)


def _assign_folds(target: Outcome, folds: int, rng: np.random.Generator) -> np.ndarray:
    """A fold for each patient, dealt in turn within strata. Copes with strata smaller than `folds`."""
    shuffled = rng.permutation(len(target))
    fold = np.empty(len(target), int)
    fold[shuffled[np.argsort(_strata(target)[shuffled], kind="stable")]] = np.arange(len(target)) % folds
    return fold


def k_fold(target: Outcome, folds: int, repeats: int = 1, seed: int = 0) -> list[Split]:
    rng, patients = np.random.default_rng(seed), target[target.first_rows]
    folds = min(folds, len(patients))
    return [
        Split(f"{repeat + 1}.{k + 1}", np.flatnonzero(fold != k), np.flatnonzero(fold == k))
        for repeat, fold in enumerate(_assign_folds(patients, folds, rng)[target.patient] for _ in range(repeats))
        for k in range(folds)
    ]


def leave_one_out(target: Outcome) -> list[Split]:
    patient = target.patient
    return [
        Split(f"alone {at + 1}", np.flatnonzero(patient != at), np.flatnonzero(patient == at), alone=True)
        for at in range(len(target.first_rows))
    ]


def _stratified(rows: np.ndarray, strata: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A systematic sample along the strata, which keeps each one's share to within a patient."""
    shuffled = rng.permutation(rows)
    ordered = shuffled[np.argsort(strata[shuffled], kind="stable")]
    return np.sort(ordered[((np.arange(count) + rng.random()) * len(rows) / count).astype(int)])


@dataclass(frozen=True)
class Plan:
    """How to split.

    Attributes:
        train_size: Monte Carlo only: train on this many of the patients outside the test set.
        balanced: Monte Carlo only: test on equal numbers of poor and good outcomes.
        pooled: Leave-one-out only: rank the pooled scores, which is biased, and add no k-fold splits.
    """

    scheme: Literal["k-fold", "monte-carlo", "leave-one-out"] = "k-fold"
    folds: int = 5
    repeats: int = 2
    splits: int = 100
    test_fraction: float = 0.2
    train_size: int | None = None
    balanced: bool = False
    pooled: bool = False
    seed: int = 0
    cut: Cut = field(default_factory=Cut)

    def describe(self) -> str:
        folds = (f"{self.repeats} repeats of " if self.repeats > 1 else "") + f"{self.folds}-fold cross-validation"
        if self.scheme == "monte-carlo":
            return f"{self.splits:,} random splits with {self.test_fraction:.0%} held out"
        if self.scheme == "leave-one-out":
            return "leave-one-out" + ("" if self.pooled else f", with metrics from {folds}")
        return folds

    def draw(self, target: Outcome) -> list[Split]:
        self._check(target)
        if self.scheme == "monte-carlo":
            rng = np.random.default_rng(self.seed)
            return [self._random_split(str(at + 1), target, rng) for at in range(self.splits)]
        alone = leave_one_out(target) if self.scheme == "leave-one-out" else []
        return alone if alone and self.pooled else k_fold(target, self.folds, self.repeats, self.seed) + alone

    def _check(self, target: Outcome) -> None:
        target = target[~target.repeated]
        rarer, kind = target.rarer
        if rarer < 4 or len(target) < 8:
            raise PrognosError(
                f"Validation needs at least 8 patients and 4 {kind}; this cohort has {len(target)} and {rarer}. "
                "Add patients, or choose a more common outcome."
            )
        if isinstance(target, Survival) and not (target.poor.any() and target.outlasting.any()):
            first, last = target.time[target.event].min(), target.time.max()
            remedy = (
                f"Choose a horizon from {first:.4g} to below {last:.4g} (`horizon`)."
                if first < last
                else "All events fall at the last time, so use the status as a class (`label`) instead."
            )
            raise PrognosError(
                f"At the horizon {target.horizon:.4g} there must be both earlier events and patients still "
                f"followed. {remedy}"
            )
        if self.scheme != "monte-carlo" and not self.pooled and rarer < self.folds:
            raise PrognosError(f"{rarer} {kind} cannot fill {self.folds} folds. Use `folds={rarer}` or fewer.")
        if self.scheme == "monte-carlo" and (self.train_size or 0) > (patients := len(target.first_rows)) - 2:
            raise PrognosError(
                f"A training size of {self.train_size} leaves too few of the {patients} patients to test on. "
                f"Use {patients - 2} or fewer."
            )

    def _random_split(self, name: str, samples: Outcome, rng: np.random.Generator) -> Split:
        target = samples[samples.first_rows]
        rows, strata = np.arange(len(target)), _strata(target)
        size = min(max(round(self.test_fraction * len(rows)), 2), len(rows) - (self.train_size or 4))
        sides = rows[target.poor], rows[target.labelled & ~target.poor]
        # Where every patient has a sample of each class, one side is empty and any test set is balanced.
        if self.balanced and all(map(len, sides)):
            each = max(min(size // 2, *(len(side) // 2 for side in sides)), 1)
            test = np.sort(np.concatenate([rng.choice(side, each, replace=False) for side in sides]))
        else:
            test = _stratified(rows, strata, size, rng)
        rest = np.setdiff1d(rows, test, assume_unique=True)
        train = _stratified(rest, strata, self.train_size, rng) if self.train_size else rest
        train, test = (np.flatnonzero(np.isin(samples.patient, side)) for side in (train, test))
        return Split(name, train, test)
