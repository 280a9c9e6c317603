"""Clinical variables as the columns of a regression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.levels import level_key

MOST_LEVELS = 50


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
            return as_numbers(values.to_frame())[:, 0]
        position = {level: float(index) for index, level in enumerate(self.levels)}
        # Another cohort may spell a level its own way, as 'stage iia' for 'Stage IIA'.
        by_meaning = {level_key(level): index for level, index in position.items()}
        known = {value: str(value) for value in values.dropna().unique()}
        codes = {value: position.get(text, by_meaning.get(level_key(text), np.nan)) for value, text in known.items()}
        return np.array([codes.get(value, np.nan) for value in values])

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
