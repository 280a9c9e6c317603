"""Patients who appear in two cohorts, under the same id or another."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort, remembered
from prognos_core.data.moments import gene_moments
from prognos_core.data.outcome import Survival
from prognos_core.methods.encoding import GeneScaler
from prognos_core.readers.clinical.samples import match_samples, tcga_patient
from prognos_core.stats.samples.fingerprints import (
    ENOUGH_GENES,
    ENOUGH_PATIENTS,
    FINGERPRINT_GENES,
    same_samples,
    unit_rows,
)

Pairs = set[tuple[int, int]]
_COLUMNS = ["first", "second", "evidence", "correlation"]


@dataclass(frozen=True, eq=False)
class Overlap:
    found: np.ndarray  # whether each sample is a training patient's
    checked: bool  # whether the rest are known to be other patients
    pairs: pd.DataFrame | None  # the matches with a training cohort that was at hand


def _scores(a: Cohort, b: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """z-scores of the shared genes that vary most. Each cohort is scaled on itself, to remove its platform."""
    larger = max(a, b, key=len)
    shared = larger.expression.loc[:, larger.genes.isin(a.genes.intersection(b.genes))]
    scaler = GeneScaler.learn(shared, FINGERPRINT_GENES)

    def scores(cohort: Cohort) -> np.ndarray:
        values = cohort.expression[scaler.names]
        if len(cohort) < ENOUGH_PATIENTS:
            return np.nan_to_num(scaler.z_scores(values))
        return ((values - values.mean()) / values.std().replace(0, np.nan)).fillna(0).to_numpy()

    return scores(a), scores(b)


def _closest(first: np.ndarray, second: np.ndarray, pairs: Pairs) -> Pairs:
    """Another platform or biopsy agrees less well than a copy, but still better than anyone else does."""
    return {
        (row, other)
        for row, other in pairs
        if first[row] @ second[other] > 0.3
        and (second @ first[row]).argmax() == other
        and (first @ second[other]).argmax() == row
    }


def shared_patients(a: Cohort, b: Cohort) -> pd.DataFrame:
    """One row for each pair of samples from one patient: first, second, evidence, correlation.

    Equal ids count unless expression shows different people; TCGA barcodes always count.
    Different ids count if the fingerprints match.
    """
    ids = [[tcga_patient(str(name)) or str(name) for name in cohort.samples] for cohort in (a, b)]
    by_id = {(row, other) for row, other in enumerate(match_samples(*ids).rows.tolist()) if other >= 0}
    barcodes = {pair for pair in by_id if tcga_patient(ids[0][pair[0]])}
    by_values = same_samples(a.expression, b.expression)
    if not (by_id or by_values):
        return pd.DataFrame([], columns=_COLUMNS)
    first, second = _scores(a, b)
    comparable = max(len(a), len(b)) >= ENOUGH_PATIENTS
    if each := comparable and first.shape[1] >= ENOUGH_GENES:
        first, second = unit_rows(first), unit_rows(second)
        by_values |= _closest(first, second, by_id - by_values)
        by_id &= by_values | barcodes
    elif comparable and len(by_id) * first.shape[1] >= 50:
        # Too few genes to judge one patient, but enough values to judge the ids as a whole.
        rows, others = np.array(sorted(by_id)).T
        if np.prod(unit_rows(np.array([first[rows].ravel(), second[others].ravel()])), axis=0).sum() < 0.4:
            by_id &= by_values | barcodes
    evidence = {(True, True): "id and expression", (True, False): "id", (False, True): "expression"}
    table = []
    for pair in sorted(by_id | by_values):
        correlation = first[pair[0]] @ second[pair[1]] if each else np.nan
        table.append((a.samples[pair[0]], b.samples[pair[1]], evidence[pair in by_id, pair in by_values], correlation))
    return pd.DataFrame(table, columns=_COLUMNS)


@remembered
def _most_variable_first(cohort: Cohort) -> pd.Index:
    _, sd, count = gene_moments(cohort.expression.to_numpy())
    spread = pd.Series((sd * count).round(6), cohort.genes).sort_index()
    return spread.sort_values(ascending=False, kind="stable").index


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
    known = a.memo.setdefault(pairs_of, {})
    if b.digest not in known:
        larger, smaller = (a, b) if len(a) >= len(b) else (b, a)
        ranked = _most_variable_first(larger)
        genes = ranked[smaller.genes.get_indexer(ranked) >= 0][:FINGERPRINT_GENES]
        pairs = shared_patients(*(replace(each, expression=each.expression[genes]) for each in (a, b)))
        known[b.digest] = _without_namesakes(pairs, a, b)
    return known[b.digest]
