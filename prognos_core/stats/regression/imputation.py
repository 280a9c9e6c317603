"""Multiple imputation by chained equations, and Rubin's rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from prognos_core.data.outcome import Survival
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.regression.risk_sets import nelson_aalen
from prognos_core.stats.regression.shapes import PLAIN, Shapes
from prognos_core.stats.regression.variables import MOST_LEVELS, terms_of

CYCLES = 10
DONORS = 5


def _outcome_columns(outcome: Survival, shapes: Shapes) -> np.ndarray:
    """After White and Royston. Imputed without the outcome, a variable's ratio would shrink towards 1."""
    events = [outcome.event]
    if shapes.varying:
        events.append(outcome.event & (outcome.time > shapes.change))
    if outcome.causes is not None:
        events.append(outcome.causes > 1)
    columns = [*events, *(nelson_aalen(replace(outcome, event=event)) for event in events)]
    if outcome.entry is not None:
        columns.append(outcome.entry)
    if outcome.strata is not None and len(strata := np.unique(outcome.strata)) <= MOST_LEVELS:
        columns += [outcome.strata == stratum for stratum in strata[1:]]
    return np.column_stack(columns)


def _standardised(values: np.ndarray) -> np.ndarray:
    spread = np.nanstd(values, axis=0)
    return (values - np.nanmean(values, axis=0)) / np.where(spread > 0, spread, np.inf)


def _matches(x: np.ndarray, y: np.ndarray, wanting: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Predictive mean matching: for each row of `wanting`, a row of `x` whose `y` is predicted to be alike.

    The gaps are predicted from a Bayesian bootstrap, which carries the doubt about the regression into the imputations.
    """
    from scipy.spatial import KDTree  # slow to import

    def slopes(weighted: np.ndarray) -> np.ndarray:
        return np.linalg.solve(weighted.T @ x + 1e-5 * len(x) * np.eye(x.shape[1]), weighted.T @ y)

    # Without the jitter, the same few of many equal patients would always be the donors.
    known = x @ slopes(x) + 1e-9 * rng.standard_normal(y.shape)
    wanted = wanting @ slopes(x * rng.exponential(size=(len(x), 1)))
    donors = min(DONORS, len(x))
    nearest = KDTree(known, balanced_tree=False).query(wanted, range(1, donors + 1))[1]
    return nearest[np.arange(len(wanted)), rng.integers(donors, size=len(wanted))]


def imputations(
    columns: Sequence[pd.Series], outcome: Survival, count: int, seed: int, shapes: Shapes = PLAIN
) -> Iterator[list[pd.Series]]:
    """Copies of the columns in which each gap has the value of a similar patient."""
    rng = np.random.default_rng(seed)
    blocks = [_standardised(terms_of(column).to_numpy(float)) for column in columns]
    owner = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    x = np.column_stack([*blocks, _standardised(_outcome_columns(outcome, shapes)), np.ones(len(outcome))])
    owner = np.pad(owner, (0, x.shape[1] - len(owner)), constant_values=-1)
    gaps = {at: column.isna().to_numpy() for at, column in enumerate(columns) if column.hasnans}
    sources = np.tile(np.arange(len(outcome)), (len(columns), 1))
    for _ in range(count):
        checkpoint()
        for cycle in range(1 + (CYCLES if len(gaps) > 1 else 1)):
            for at, gap in gaps.items():
                known, own = np.flatnonzero(~gap), owner == at
                if cycle and own.any():
                    others = x[:, ~own]
                    sources[at, gap] = known[_matches(others[known], blocks[at][known], others[gap], rng)]
                else:
                    sources[at, gap] = rng.choice(known, gap.sum())
                x[:, own] = blocks[at][sources[at]]
        yield [column.iloc[rows].set_axis(column.index) for column, rows in zip(columns, sources, strict=True)]


class Pooled(NamedTuple):
    estimate: np.ndarray
    error: np.ndarray
    df: np.ndarray
    missing_information: np.ndarray


def rubin(estimates: np.ndarray, errors: np.ndarray, complete_df: float) -> Pooled:
    """Pools (imputations, terms), with Barnard and Rubin's degrees of freedom, as mice does."""
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = (errors**2).mean(axis=0) + between
    share = between / total
    observed_df = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - share)
    df = 1 / (share**2 / (count - 1) + 1 / observed_df)
    return Pooled(estimates.mean(axis=0), np.sqrt(total), df, share + (1 - share) * 2 / (df + 3))
