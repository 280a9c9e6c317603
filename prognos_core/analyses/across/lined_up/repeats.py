"""Patients who are in two of several cohorts."""

from itertools import combinations

import pandas as pd

from prognos_core.analyses.overlap import pairs_of
from prognos_core.data.cohorts import Cohorts
from prognos_core.runtime.progress import report
from prognos_core.stats.samples.fingerprints import ENOUGH_GENES


def repeats_across(cohorts: Cohorts) -> tuple[pd.DataFrame, list[tuple[int, int]]]:
    """A row for each patient who was found twice, with the places of both cohorts; and the pairs of cohorts that
    share too few genes to rule that out."""
    tables, unchecked = [], []
    places = list(combinations(range(len(cohorts)), 2))
    for done, (first, second) in enumerate(places):
        report("Looking for patients in two cohorts", done, len(places))
        a, b = cohorts[first], cohorts[second]
        tables.append(pairs_of(a, b).assign(earlier=first, later=second))
        if len(a.genes.intersection(b.genes)) < ENOUGH_GENES:
            unchecked.append((first, second))
    table = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    return table.astype({"first": str, "second": str, "evidence": str, "correlation": float}), unchecked
