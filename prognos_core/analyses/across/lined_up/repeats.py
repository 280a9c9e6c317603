"""Patients who are in two of several cohorts."""

from dataclasses import replace
from itertools import combinations
from weakref import WeakKeyDictionary

import pandas as pd

from prognos_core.analyses.across.overlap import shared_patients
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.moments import gene_moments
from prognos_core.data.outcome import Survival
from prognos_core.readers.clinical.samples import tcga_patient
from prognos_core.runtime.progress import report
from prognos_core.stats.fingerprints import ENOUGH_GENES, ENOUGH_PATIENTS, FINGERPRINT_GENES

_ranked: WeakKeyDictionary[Cohort, pd.Index] = WeakKeyDictionary()
_pairs: WeakKeyDictionary[Cohort, dict[str, pd.DataFrame]] = WeakKeyDictionary()


def _most_variable_first(cohort: Cohort) -> pd.Index:
    if cohort not in _ranked:
        _, sd, count = gene_moments(cohort.expression.to_numpy())
        spread = pd.Series((sd * count).round(6), cohort.genes).sort_index()
        _ranked[cohort] = spread.sort_values(ascending=False, kind="stable").index
    return _ranked[cohort]


def _without_namesakes(pairs: pd.DataFrame, a: Cohort, b: Cohort) -> pd.DataFrame:
    """Two studies may both number their patients from 1. Where genes cannot tell, follow-up does."""
    by_id = (pairs["evidence"] == "id") & ~pairs["first"].map(lambda name: bool(tcga_patient(str(name)))).astype(bool)
    if by_id.sum() < ENOUGH_PATIENTS or not (isinstance(a.outcome, Survival) and isinstance(b.outcome, Survival)):
        return pairs
    first = pd.Series(a.outcome.time[a.samples.get_indexer(pairs["first"][by_id])])
    second = pd.Series(b.outcome.time[b.samples.get_indexer(pairs["second"][by_id])])
    return pairs if first.corr(second, method="spearman") > 0.5 else pairs[~by_id]


def pairs_of(a: Cohort, b: Cohort) -> pd.DataFrame:
    """As `shared_patients`, which is shown only the genes that it would choose: whole matrices are slow to copy."""
    known = _pairs.setdefault(a, {})
    if b.digest not in known:
        larger, smaller = (a, b) if len(a) >= len(b) else (b, a)
        ranked = _most_variable_first(larger)
        genes = ranked[smaller.genes.get_indexer(ranked) >= 0][:FINGERPRINT_GENES]
        pairs = shared_patients(*(replace(each, expression=each.expression[genes]) for each in (a, b)))
        known[b.digest] = _without_namesakes(pairs, a, b)
    return known[b.digest]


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
