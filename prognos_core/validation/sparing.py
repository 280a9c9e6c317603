"""Work that a fit can be spared, since nothing will read it: intervals, and genes that its filter is sure to drop."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.cohort import gene_table
from prognos_core.data.moments import gene_moments
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.regression.variables import as_numbers

_intervals: ContextVar[bool] = ContextVar("intervals", default=True)
_GENES_AT_ONCE, _SPLITS_AT_ONCE = 500, 50
_SEEING_ALL_GENES = {"fit", "learn_design", "learn_genes"}


@contextmanager
def without_intervals(spared: bool = True) -> Iterator[None]:
    """For models whose intervals nobody can ask for: a blend's members, and those dropped after one prediction."""
    token = _intervals.set(_intervals.get() and not spared)
    try:
        yield
    finally:
        _intervals.reset(token)


def intervals_wanted() -> bool:
    return _intervals.get()


def genes_read(model: Any) -> int | None:
    """Its `genes_at_most`, unless that was written for a parent class which chose its genes in another way."""
    # Looked up on the types, since a wrapper that passes attributes on may read genes of its own.
    for kind in type(model).__mro__:
        if "genes_at_most" in vars(kind):
            return model.genes_at_most()
        if vars(kind).keys() & _SEEING_ALL_GENES:
            break
    return None


def _variances(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each 0/1 row of `members`, each gene's variance among them, and whether it has no gap there."""
    gaps = np.isnan(values)
    centred = np.where(gaps, 0, values - gene_moments(values)[0])
    count = members @ ~gaps
    squares = members @ centred**2 - (members @ centred) ** 2 / np.maximum(count, 1)
    return np.array([squares.clip(0) / np.maximum(count - 1, 1), count == members.sum(axis=1, keepdims=True)])


def narrowed(features: pd.DataFrame, trainings: Sequence[np.ndarray], models: Sequence[Any]) -> pd.DataFrame:
    """The columns that models trained on any of these sets of rows can use. The others would be most of the memory."""
    counts = [genes_read(model) for model in models]
    if None in counts:
        return features
    clinical = {name for model in models for name in model.clinical if name in features}
    values = as_numbers(gene_table(features, list(clinical)))
    if 1.5 * (most := max([1, *filter(None, counts)])) > values.shape[1]:
        return features
    blocks = np.split(values, range(_GENES_AT_ONCE, values.shape[1], _GENES_AT_ONCE), axis=1)
    wanted = np.zeros(values.shape[1], bool)
    for batch in batched(trainings, _SPLITS_AT_ONCE, strict=False):
        checkpoint()
        members = np.array([np.bincount(rows, minlength=len(values)) for rows in batch], float)
        variance, whole = np.concatenate([_variances(block, members) for block in blocks], axis=2)
        # A gene with gaps may be dropped for those, so it takes no place from another.
        least = np.partition(variance * whole, -most)[:, [-most]]
        wanted |= (variance >= least * (1 - 1e-5)).any(axis=0)
    kept = features.columns.isin(clinical)
    kept[~kept] = wanted
    return features.loc[:, kept]
