"""The questions that a tree may ask: a grid of thresholds on each number, and sets of levels of each category."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from prognos_core.methods.encoding import Design, Variable
from prognos_core.methods.trees.metagenes import Metagenes
from prognos_core.stats.blocks import row_blocks

THRESHOLDS = 9
_MOST_LEVELS_GROUPED = 5


def _thresholds(values: np.ndarray) -> list[np.ndarray]:
    """Per column, midway between neighbouring values: all such places if they are few, or those at the deciles."""
    ordered = np.sort(values.T, axis=1)
    steps = np.diff(ordered, axis=1, append=np.nan) > 0
    known, places = (~np.isnan(ordered)).sum(axis=1, keepdims=True), np.where(steps, np.arange(len(values)), np.inf)
    kept = steps & (steps.sum(axis=1, keepdims=True) <= THRESHOLDS)
    for decile in range(1, THRESHOLDS + 1):
        kept[np.arange(len(kept)), np.abs(places + 1 - decile * known / (THRESHOLDS + 1)).argmin(axis=1)] = True
    midway = (ordered + np.roll(ordered, -1, axis=1)) / 2
    return [row[mask] for row, mask in zip(midway, kept & steps, strict=True)]


def _level_sets(count: int) -> np.ndarray:
    """As bit masks: every way to part a few levels in two, or each of many against the rest."""
    return 2 * np.arange(1, 2 ** (count - 1)) if count <= _MOST_LEVELS_GROUPED else 2 ** np.arange(count)


@dataclass(frozen=True, eq=False)
class Splits:
    """One entry per question, in the order of the columns that they ask about.

    Attributes:
        threshold: Values above it go right. NaN for a category.
        levels: For a category, a bit mask of the levels that go right; otherwise 0.
        gaps_right: Where a gap or an unknown level goes: with most of the training patients.
        prior: Half is shared by the clinical variables and half by the metagenes, then by a column's questions.
    """

    column: np.ndarray
    threshold: np.ndarray
    levels: np.ndarray
    gaps_right: np.ndarray
    prior: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray, variables: Sequence[Variable]) -> Splits:
        """`values` holds the codes of the clinical variables, then the metagenes."""
        thresholds, levels = [np.zeros(0)], [np.zeros(0, np.int64)]
        for index, grid in enumerate(_thresholds(values)):
            if index < len(variables) and variables[index].levels and not variables[index].ordered:
                levels.append(_level_sets(len(variables[index].levels)))
                thresholds.append(np.full(len(levels[-1]), np.nan))
            else:
                thresholds.append(grid)
                levels.append(np.zeros(len(grid), np.int64))
        counts = np.array([len(each) for each in thresholds[1:]], int)
        columns = np.repeat(np.arange(len(counts)), counts)
        genomic = (np.arange(len(counts)) >= len(variables)).astype(int)
        prior = 1 / (counts[columns] * np.bincount(genomic, counts > 0)[genomic[columns]])
        gaps_left = np.zeros(len(columns), bool)
        splits = cls(columns, np.concatenate(thresholds), np.concatenate(levels), gaps_left, prior / (prior.sum() or 1))
        known = (~np.isnan(values)).sum(axis=0)[columns]
        return replace(splits, gaps_right=2 * splits.right(values).sum(axis=1) > known)

    def __len__(self) -> int:
        return len(self.column)

    def right(self, values: np.ndarray) -> np.ndarray:
        """Questions by patients: True for those who go right."""
        right, columns = np.empty((len(self), len(values)), bool), np.ascontiguousarray(values.T)
        for rows in row_blocks(len(self), 8 * len(values)):
            np.greater(columns[self.column[rows]], self.threshold[rows, None], out=right[rows])
        sets, gapped = self.levels > 0, np.isnan(columns).any(axis=1)[self.column]
        right[sets] = (self.levels[sets, None] >> np.nan_to_num(columns[self.column[sets]]).astype(np.int64)) & 1
        right[gapped] = np.where(np.isnan(columns[self.column[gapped]]), self.gaps_right[gapped, None], right[gapped])
        return right

    def rule(self, index: int, right: bool, variable: Variable, digits: int = 8) -> str:
        """One answer in words, without the variable's name."""
        if not variable.levels:
            return f"{'>' if right else '≤'} {self.threshold[index]:.{digits}g}"
        codes = np.arange(len(variable.levels))
        goes_right = codes > self.threshold[index] if variable.ordered else (self.levels[index] >> codes) & 1
        return "= " + " or ".join(np.array(variable.levels)[goes_right == right])


def _values(design: Design, variables: Sequence[Variable], metagenes: Metagenes) -> np.ndarray:
    return np.hstack([design.codes[:, : len(variables)], metagenes.scores(design.genes)])


@dataclass(frozen=True, eq=False)
class Questions:
    """The splits of the clinical variables and of one set of metagenes."""

    variables: tuple[Variable, ...]
    metagenes: Metagenes
    splits: Splits

    @classmethod
    def learn(cls, design: Design, variables: tuple[Variable, ...], count: int, seed: int) -> Questions:
        metagenes = Metagenes.learn(design.genes, count, seed)
        return cls(variables, metagenes, Splits.learn(_values(design, variables, metagenes), variables))

    def columns(self) -> list[Variable]:
        return [*self.variables, *map(Variable, self.metagenes.names)]

    def values(self, design: Design) -> np.ndarray:
        """Patients by `columns`."""
        return _values(design, self.variables, self.metagenes)

    def right(self, design: Design) -> np.ndarray:
        return self.splits.right(self.values(design))
