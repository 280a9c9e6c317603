"""The questions that a tree may ask: a grid of thresholds on each number, and sets of levels of each category."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from prognos_core.methods.encoding import Variable

THRESHOLDS = 9
_MOST_LEVELS_GROUPED = 5


def _thresholds(values: np.ndarray) -> np.ndarray:
    """Midway between neighbouring values: all such places if they are few, otherwise those at the deciles."""
    ordered = np.sort(values[~np.isnan(values)])
    steps = np.flatnonzero(ordered[1:] > ordered[:-1])
    if len(steps) > THRESHOLDS:
        wanted = np.arange(1, THRESHOLDS + 1) * len(ordered) / (THRESHOLDS + 1) - 1
        steps = steps[np.unique(np.abs(steps - wanted[:, None]).argmin(axis=1))]
    return (ordered[steps] + ordered[steps + 1]) / 2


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
    def learn(cls, values: np.ndarray, variables: Sequence[Variable]) -> "Splits":
        """`values` holds the codes of the clinical variables, then the metagenes."""
        thresholds, levels = [np.zeros(0)], [np.zeros(0, np.int64)]
        for index, column in enumerate(values.T):
            if index < len(variables) and variables[index].levels and not variables[index].ordered:
                levels.append(_level_sets(len(variables[index].levels)))
                thresholds.append(np.full(len(levels[-1]), np.nan))
            else:
                thresholds.append(_thresholds(column))
                levels.append(np.zeros(len(thresholds[-1]), np.int64))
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
        asked = values.T[self.column]
        right = asked > self.threshold[:, None]
        sets = self.levels > 0
        right[sets] = (self.levels[sets, None] >> np.nan_to_num(asked[sets]).astype(np.int64)) & 1
        return np.where(np.isnan(asked), self.gaps_right[:, None], right)

    def rule(self, index: int, right: bool, variable: Variable, digits: int = 8) -> str:
        """One answer in words, without the variable's name."""
        if not variable.levels:
            return f"{'>' if right else '≤'} {self.threshold[index]:.{digits}g}"
        codes = np.arange(len(variable.levels))
        goes_right = codes > self.threshold[index] if variable.ordered else (self.levels[index] >> codes) & 1
        return "= " + " or ".join(np.array(variable.levels)[goes_right == right])
