"""Effects that one ratio cannot describe: curved ones, and those that change at a chosen time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats.regression.variables import terms_of

FEWEST_VALUES_FOR_A_SPLINE = 6
_OUTER_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05}


@dataclass(frozen=True, eq=False)
class Spline:
    """A restricted cubic spline. Its first coefficient is the log ratio of `high` to `low`, and the rest are bends."""

    knots: np.ndarray
    low: float
    high: float

    @classmethod
    def learn(cls, values: np.ndarray, count: int) -> Self:
        """Harrell's knots, as in rms, and the quartiles. Knots that ties would put together count once."""
        shares = np.linspace(_OUTER_QUANTILE[count], 1 - _OUTER_QUANTILE[count], count)
        knots = np.quantile(values, shares)
        if 20 <= len(values) < 100:
            knots[[0, -1]] = np.sort(values)[[4, -5]]
        if len(knots := np.unique(knots)) < 3:
            knots = np.quantile(np.unique(values), shares)
        low, high = np.quantile(values, [0.25, 0.75])
        low, high = (low, high) if low < high else knots[[0, -1]]
        decimals = 1 - int(np.floor(np.log10(high - low)))
        return cls(knots, round(float(low), decimals), round(float(high), decimals))

    def bends(self, values: np.ndarray) -> np.ndarray:
        cubes = (np.maximum(values[:, None] - self.knots, 0) / np.ptp(self.knots)) ** 3
        share = (self.knots[-1] - self.knots[:-2]) / (self.knots[-1] - self.knots[-2])
        return cubes[:, :-2] - cubes[:, [-2]] * share + cubes[:, [-1]] * (share - 1)

    def basis(self, values: np.ndarray) -> np.ndarray:
        line = (values[:, None] - self.low) / (self.high - self.low)
        at_low, at_high = self.bends(np.array([self.low, self.high]))
        return np.hstack([line, self.bends(values) - at_low - line * (at_high - at_low)])

    def terms(self, values: pd.Series) -> pd.DataFrame:
        bends = [f"{values.name} (bend {number})" for number in range(1, len(self.knots) - 1)]
        names = [f"{values.name}: {self.high:.12g} vs {self.low:.12g}", *bends]
        return pd.DataFrame(self.basis(values.to_numpy(float)), values.index, names)


def periods(outcome: Outcome, change: float) -> tuple[str, str]:
    """What the terms of the two periods end in."""
    return f", up to {outcome.at(change)}", f", after {outcome.at(change)}"


@dataclass(frozen=True, eq=False)
class Shapes:
    """By the variables' names.

    Attributes:
        varying: Those with one ratio up to the time `change`, and another after it. Every patient then has two rows,
            each in a stratum that holds the events of one period. Unlike cutting the follow-up in two, that keeps Fine
            and Gray's risk sets whole.
    """

    splines: Mapping[str, Spline] = field(default_factory=dict)
    varying: tuple[str, ...] = ()
    change: float = np.inf

    def terms(self, values: pd.Series, outcome: Outcome) -> pd.DataFrame:
        """For the rows of `stacked`."""
        name = str(values.name)
        terms = self.splines[name].terms(values) if name in self.splines else terms_of(values)
        if not self.varying:
            return terms
        if name not in self.varying:
            return pd.concat([terms, terms], ignore_index=True)
        names = [term + period for period in periods(outcome, self.change) for term in terms]
        return pd.DataFrame(np.kron(np.eye(2), terms.to_numpy()), columns=names)

    def stacked(self, outcome: Outcome) -> Outcome:
        if not self.varying or not isinstance(outcome, Survival):
            return outcome
        rows, late = np.tile(np.arange(len(outcome)), 2), np.repeat([False, True], len(outcome))
        strata = 0 if outcome.strata is None else np.unique(outcome.strata, return_inverse=True)[1][rows]
        event = outcome.event[rows] & ((outcome.time[rows] > self.change) == late)
        return replace(outcome[rows], event=event, strata=2 * strata + late, patients=outcome.patient[rows])

    def without(self, name: str) -> Self:
        """With one ratio for this variable at all times."""
        return replace(self, varying=tuple(each for each in self.varying if each != name))


PLAIN = Shapes()
