"""Patients who appear in two cohorts, under the same id or another."""

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.methods.encoding import GeneScaler
from prognos_core.readers.samples import match_samples, tcga_patient
from prognos_core.stats.fingerprints import ENOUGH_GENES, ENOUGH_PATIENTS, FINGERPRINT_GENES, correlations, look_alikes


def _fingerprints(a: Cohort, b: Cohort) -> tuple[np.ndarray, np.ndarray]:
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


def _copies(a: Cohort, b: Cohort) -> set[tuple[int, int]]:
    """Samples with the very same values, which needs no scaling and few genes."""
    genes = a.genes.intersection(b.genes).sort_values()[:FINGERPRINT_GENES]
    first, second = (cohort.expression[genes].round(6).fillna(np.inf).to_numpy() + 0.0 for cohort in (a, b))
    telling = {values.tobytes(): row for row, values in enumerate(second) if len(set(values)) >= 8}
    return {(row, telling[values.tobytes()]) for row, values in enumerate(first) if values.tobytes() in telling}


def shared_patients(a: Cohort, b: Cohort) -> pd.DataFrame:
    """One row for each pair of samples from one patient: first, second, evidence, correlation.

    Equal ids count unless expression shows different people; TCGA barcodes always count.
    Different ids count if the expression profiles are all but the same.
    """
    ids = [[tcga_patient(str(name)) or str(name) for name in cohort.samples] for cohort in (a, b)]
    by_id = {(row, other) for row, other in enumerate(match_samples(*ids).rows.tolist()) if other >= 0}
    barcodes = {pair for pair in by_id if tcga_patient(ids[0][pair[0]])}
    first, second = _fingerprints(a, b)
    by_values = _copies(a, b)
    similarity = np.full((len(a), len(b)), np.nan)
    comparable = max(len(a), len(b)) >= ENOUGH_PATIENTS
    if comparable and first.shape[1] >= ENOUGH_GENES:
        similarity = correlations(first, second)
        by_values |= look_alikes(similarity)
        # Another platform or biopsy agrees less well, but still better than anyone else does.
        by_values |= {
            p
            for p in by_id
            if similarity[p] > 0.3
            and similarity[p] >= similarity[p[0]].max()
            and similarity[p] >= similarity[:, p[1]].max()
        }
        by_id &= by_values | barcodes
    elif comparable and len(by_id) * first.shape[1] >= 50:
        # Too few genes to judge one patient, but enough values to judge the ids as a whole.
        rows, others = np.array(sorted(by_id)).T
        if correlations(first[rows].reshape(1, -1), second[others].reshape(1, -1))[0, 0] < 0.4:
            by_id &= by_values | barcodes
    evidence = {(True, True): "id and expression", (True, False): "id", (False, True): "expression"}
    return pd.DataFrame(
        [
            (a.samples[pair[0]], b.samples[pair[1]], evidence[pair in by_id, pair in by_values], similarity[pair])
            for pair in sorted(by_id | by_values)
        ],
        columns=["first", "second", "evidence", "correlation"],
    )
