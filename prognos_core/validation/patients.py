"""The patient, and not the sample, as the unit of every shuffle and bootstrap."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prognos_core.data.outcome import Outcome
from prognos_core.stats.samples.fingerprints import replicates


def repeat_rows(genes: pd.DataFrame) -> np.ndarray:
    """The positions of samples that have all but one profile: (pairs, 2)."""
    return np.array(replicates(genes.reset_index(drop=True)), int).reshape(-1, 2)


def patient_numbers(genes: pd.DataFrame, ids: np.ndarray | None = None, pairs: np.ndarray | None = None) -> np.ndarray:
    """A number per row. Samples share one if they have one patient's id, or are a pair of `repeat_rows`."""
    patient = np.arange(len(genes)) if ids is None else pd.factorize(ids)[0]
    joined_to: dict[int, int] = {}

    def final(number: int) -> int:
        while number in joined_to:
            number = joined_to[number]
        return number

    for pair in patient[repeat_rows(genes) if pairs is None else pairs].tolist():
        first, second = map(final, pair)
        if first != second:
            joined_to[second] = first
    return np.array([final(number) for number in patient.tolist()], int) if joined_to else patient


def with_patients(target: Outcome, genes: pd.DataFrame) -> Outcome:
    """Repeat samples are looked for unless the target already says whose each sample is."""
    return replace(target, patients=patient_numbers(genes)) if target.patients is None else target


def _blocks(patient: np.ndarray) -> list[np.ndarray]:
    """For each number of samples that a patient can have, the rows of such patients: (patients, samples)."""
    rows, sizes = np.argsort(patient, kind="stable"), np.bincount(patient)
    return [rows[sizes[patient[rows]] == size].reshape(-1, size) for size in np.unique(sizes)]


def shuffled_rows(target: Outcome, rng: np.random.Generator) -> np.ndarray:
    """Patients swap outcomes with others who have as many samples, and each one's samples swap among themselves."""
    rows = np.empty(len(target), int)
    for block in _blocks(target.patient):
        rows[block] = rng.permuted(rng.permutation(block), axis=1)
    return rows


def bootstrap_counts(target: Outcome, draws: int, rng: np.random.Generator) -> np.ndarray:
    """How often each sample is drawn, (samples, draws). Patients are drawn with replacement, with all their samples."""
    patients, patient = len(target.first_rows), target.patient
    counts = np.empty((draws, len(target)), np.uint16)
    for draw in counts:
        draw[:] = np.bincount(rng.integers(patients, size=patients), minlength=patients)[patient]
    return counts.T
