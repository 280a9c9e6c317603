"""Samples whose expression profiles are so alike that they must be one patient's."""

import numpy as np
import pandas as pd

from prognos_core.stats.screens import gene_moments, top

FINGERPRINT_GENES = 2000
ENOUGH_GENES = 100
ENOUGH_PATIENTS = 8  # to estimate a gene's mean and spread


def correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    centred = [rows - rows.mean(axis=1, keepdims=True) for rows in (first, second)]
    units = [rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12) for rows in centred]
    return units[0] @ units[1].T


def look_alikes(similarity: np.ndarray) -> set[tuple[int, int]]:
    """Mutual best matches that are nearly the same, or far closer than the runner-up."""
    pairs = set()
    for row, column in enumerate(similarity.argmax(axis=1).tolist()):
        best = similarity[row, column]
        rivals = np.r_[np.delete(similarity[row], column), np.delete(similarity[:, column], row), 0]
        if best > 0.98 or (best > 0.7 and 1 - best < (1 - rivals.max()) / 2):
            pairs.add((row, column))
    return pairs


def replicates(expression: pd.DataFrame) -> list[tuple[str, str]]:
    """Pairs of one matrix's samples whose profiles are all but the same."""
    values = expression.to_numpy(float)
    mean, sd, _ = gene_moments(values)
    genes = top(sd, min(FINGERPRINT_GENES, int(np.count_nonzero(sd)))) if sd.any() else np.zeros(0, int)
    if len(values) < ENOUGH_PATIENTS or len(genes) < ENOUGH_GENES:
        return []
    scores = np.nan_to_num((values[:, genes] - mean[genes]) / sd[genes])
    similarity = correlations(scores, scores)
    np.fill_diagonal(similarity, -1)
    pairs = [(expression.index[row], expression.index[other]) for row, other in look_alikes(similarity)]
    return sorted({(min(pair), max(pair)) for pair in pairs})
