"""Work that a fit can be spared, since nothing will read it: intervals, and genes that its filter is sure to drop."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.cohort import gene_table
from prognos_core.data.moments import gene_moments
from prognos_core.stats.regression.variables import as_numbers

_intervals: ContextVar[bool] = ContextVar("intervals", default=True)
_GENES_AT_ONCE = 1000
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


def narrowed(features: pd.DataFrame, rows: np.ndarray, models: Sequence[Any]) -> pd.DataFrame:
    """The columns that models trained on these rows can use. Copying the others would be most of a worker's memory."""
    counts = [genes_read(model) for model in models]
    if None in counts:
        return features
    clinical = {name for model in models for name in model.clinical if name in features}
    values = as_numbers(gene_table(features, list(clinical)))
    if 1.5 * (most := max([1, *filter(None, counts)])) > values.shape[1]:
        return features
    starts = range(0, values.shape[1], _GENES_AT_ONCE)
    _, sd, count = np.hstack([gene_moments(values[rows, start : start + _GENES_AT_ONCE]) for start in starts])
    # A gene with gaps may be dropped for those, so it takes no place from another.
    least = np.partition(np.where(count == len(rows), sd, 0), -most)[-most]
    kept = features.columns.isin(clinical)
    kept[~kept] = sd >= least * (1 - 1e-5)
    return features.loc[:, kept]
