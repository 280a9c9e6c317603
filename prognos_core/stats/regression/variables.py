"""Clinical variables as the columns of a regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.levels import level_key
from prognos_core.data.outcome import Outcome

MOST_LEVELS = 50
_FEWEST_IN_A_REFERENCE, _LEAST_SHARE_IN_A_REFERENCE, _FEWEST_EVENTS_IN_A_REFERENCE = 10, 0.05, 3
_ABSENT = ("0", "no", "negative", "none", "absent", "false")


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    try:
        return table.to_numpy(dtype=float)
    except TypeError, ValueError:
        words = table.select_dtypes(exclude="number").columns
        raise PrognosError(
            f"These columns are not numbers: {some(words)}. Name them in the parameter 'clinical'."
        ) from None


@dataclass(frozen=True, eq=False)
class Variable:
    """A clinical variable as seen in training. It is a number if it has no levels."""

    name: str
    levels: tuple[str, ...] = ()
    ordered: bool = False
    low: float = 0.0
    high: float = 0.0

    @classmethod
    def learn(cls, values: pd.Series) -> Variable:
        name = str(values.name)
        if pd.api.types.is_numeric_dtype(values):
            seen = values.dropna().to_numpy(float)
            return cls(name, low=float(seen.min()), high=float(seen.max())) if seen.size else cls(name)
        levels = pd.Categorical(values).remove_unused_categories()
        if len(levels.categories) > MOST_LEVELS:
            raise PrognosError(
                f"The covariate '{name}' has {len(levels.categories)} levels, and at most {MOST_LEVELS} can be "
                "modelled. Group its levels, or leave it out of the covariates."
            )
        return cls(name, tuple(map(str, levels.categories)) or ("",), bool(levels.ordered))

    def codes(self, values: pd.Series) -> np.ndarray:
        """The number, or the level's position. NaN for a gap or a level that training did not have."""
        if not self.levels:
            return values.to_numpy() if values.dtype == float else as_numbers(values.to_frame())[:, 0]
        position = {level: float(index) for index, level in enumerate(self.levels)}
        # Another cohort may spell a level its own way, as 'stage iia' for 'Stage IIA'.
        by_meaning = {level_key(level): index for level, index in position.items()}
        rows, known = pd.factorize(values.array)
        codes = [position.get(text, by_meaning.get(level_key(text), np.nan)) for text in map(str, known)]
        return np.array([*codes, np.nan])[rows]

    def columns(self, codes: np.ndarray, ordinal_scores: bool = True) -> dict[str, np.ndarray]:
        """Regression columns: the number, a score for ordered levels, or contrasts with the first level."""
        if not self.levels or (self.ordered and ordinal_scores and len(self.levels) > 2):
            return {self.name + (" (per level)" if self.levels else ""): codes}
        return {
            f"{self.name}: {level} vs {self.levels[0]}": np.where(np.isnan(codes), np.nan, codes == index)
            for index, level in enumerate(self.levels)
            if index
        }


def terms_of(values: pd.Series) -> pd.DataFrame:
    """Columns for a table of ratios: one contrast per level, natural units, gaps kept. Each starts with the name."""
    variable = Variable.learn(values)
    return pd.DataFrame(variable.columns(variable.codes(values), ordinal_scores=False), index=values.index)


def reference_level(values: pd.Series, event: np.ndarray) -> str:
    """The first category, unless it is so thin that all ratios to it would be vague: then that with the most events.

    Two levels with a natural direction keep it, since either way round the ratio is as precise.
    """
    levels, codes = values.cat.categories, values.cat.codes.to_numpy()
    patients, events = (np.bincount(codes + 1, counts, len(levels) + 1)[1:] for counts in (None, event))
    fullest = int(np.lexsort((-patients, -events))[0])
    directed = values.cat.ordered or level_key(str(levels[0])) in _ABSENT or all(str(v).isdigit() for v in levels)
    enough = max(_FEWEST_IN_A_REFERENCE, _LEAST_SHARE_IN_A_REFERENCE * patients.sum())
    filled = patients[0] >= enough and events[0] >= _FEWEST_EVENTS_IN_A_REFERENCE
    return levels[0 if filled or 2 * events[0] >= events[fullest] or (directed and len(levels) == 2) else fullest]


def with_reference(values: pd.Series, level: str) -> pd.Series:
    """With this category first, which is the one that `terms_of` compares the others with."""
    return values.cat.reorder_categories([level, *values.cat.categories.drop(level)])


def well_referenced(columns: Sequence[pd.Series], outcome: Outcome) -> list[pd.Series]:
    """Each with the `reference_level` of the patients who have every value."""
    rows = complete_rows(columns)
    return [
        with_reference(values, reference_level(values[rows], outcome.event[rows]))
        if isinstance(values.dtype, pd.CategoricalDtype) and rows.any()
        else values
        for values in columns
    ]


def complete_rows(columns: Sequence[pd.Series]) -> np.ndarray:
    return np.all([column.notna() for column in columns], axis=0)
