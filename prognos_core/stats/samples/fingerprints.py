"""Recognising a patient's sample again by its expression: in one matrix, in another, or from fingerprints."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognos_core.data.moments import gene_moments, quantiles
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.blocks import in_blocks, row_blocks
from prognos_core.stats.regression.variables import as_numbers
from prognos_core.stats.samples.neighbours import least, neighbour_distances
from prognos_core.stats.screens import top

FINGERPRINT_GENES = 768
ENOUGH_GENES = 100  # to say that a patient is not there
ENOUGH_PATIENTS = 8  # to estimate a gene's centre and spread
DIGEST_GENES = 12
_FEWEST_GENES = 32  # to say that a patient is there
_REPLICATE_GENES = 2000
_MOST_REPEATS = 4
_LEAST_LIKENESS = 0.7  # the correlation of two samples from one patient
_FARTHEST = 0.3  # of a sample from its patient's fingerprint
_SLACK = 1e-3  # far above the error of a first look in single precision


@dataclass(frozen=True, eq=False, repr=False)
class Fingerprints:
    """Enough of a cohort to recognise its samples, without their names, order or values.

    Attributes:
        genes: The most variable first.
        cuts: Per gene, a value near its median.
        sides: Per patient, a packed bit for each gene: whether the value is above the cut.
        digests: Hashes of the first genes' values, which find exact copies where genes or patients are too few.
    """

    genes: tuple[str, ...]
    cuts: np.ndarray
    sides: np.ndarray
    digests: np.ndarray

    @classmethod
    def of(cls, expression: pd.DataFrame) -> Fingerprints:
        """From samples by genes."""
        prints = _in_order(expression)
        order = sorted(range(len(expression)), key=lambda row: prints.sides[row].tobytes())
        return replace(prints, sides=prints.sides[order], digests=np.sort(prints.digests))

    @property
    def patients(self) -> int:
        return len(self.sides)

    def find(self, expression: pd.DataFrame) -> np.ndarray | None:
        """A mask of the samples that are these patients. None if that cannot be told, for lack of shared genes or
        because a few samples are on another scale."""
        found = (self._by_sides(expression) >= 0) | (self._by_digest(expression) >= 0)
        if found.any():
            return found
        deviations = self._deviations(expression)
        if (np.isfinite(deviations).sum(axis=1) < ENOUGH_GENES).mean() > 0.5:
            return None
        one_sided = abs(np.nansum(deviations)) > 0.8 * np.nansum(abs(deviations))
        return None if one_sided and len(expression) < ENOUGH_PATIENTS else found

    def _deviations(self, expression: pd.DataFrame) -> np.ndarray:
        return expression.reindex(columns=list(self.genes)).to_numpy(float) - self.cuts

    def _by_digest(self, expression: pd.DataFrame) -> np.ndarray:
        known = {digest: row for row, digest in enumerate(self.digests.tolist()) if digest}
        return np.array([known.get(digest, -1) for digest in _digests(expression, self.genes).tolist()], int)

    def _by_sides(self, expression: pd.DataFrame) -> np.ndarray:
        """Per sample, the row of `sides` that is its patient's, or -1."""
        deviations = self._deviations(expression)
        shared = np.isfinite(deviations).any(axis=0)
        if shared.sum() < _FEWEST_GENES:
            return np.full(len(expression), -1)
        signs = np.unpackbits(self.sides, axis=1, count=len(self.genes))[:, shared] * 2.0 - 1
        values = pd.DataFrame(deviations[:, shared])
        rows = _recognised(values, signs)
        if len(values) < ENOUGH_PATIENTS:
            return rows
        # Scaling the samples on themselves removes another normalisation or platform.
        rescaled = _recognised(
            (values - quantiles(values.to_numpy(), [0.5])[0]) / values.std().replace(0, np.nan), signs
        )
        return np.where(rows >= 0, rows, rescaled)


def _in_order(expression: pd.DataFrame) -> Fingerprints:
    _, sd, count = gene_moments(expression.to_numpy(float))
    by_name = np.argsort(expression.columns.astype(str))
    # Rounded, so that the last bit of a sum does not order genes of one variance.
    chosen = by_name[top((sd * count / max(len(expression), 1)).round(9)[by_name], FINGERPRINT_GENES)]
    values = expression.iloc[:, chosen]
    genes = tuple(values.columns.astype(str))
    # Not the median itself, which is one patient's value. Among a few patients any centre gives values away.
    cuts = quantiles(values.to_numpy(float), [0.4, 0.6]).mean(axis=0).round(4)
    if len(values) < ENOUGH_PATIENTS:
        cuts = np.full(len(genes), np.nan)
    return Fingerprints(genes, cuts, np.packbits(values.to_numpy(float) > cuts, axis=1), _digests(expression, genes))


def _digests(expression: pd.DataFrame, genes: tuple[str, ...]) -> np.ndarray:
    """0 for a sample with so few different values that they could be guessed, or shared by chance."""
    values = expression.reindex(columns=list(genes[:DIGEST_GENES])).to_numpy(float).round(6) + 0.0
    hashes = (
        hashlib.sha256(row.astype("<f8").tobytes()).digest()[:8] if len(set(row)) > 5 else bytes(8)
        for row in np.nan_to_num(values, nan=np.inf)
    )
    return np.frombuffer(b"".join(hashes), "<i8")


def _within(bounds: np.ndarray, weights: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The samples whose distance from some row of `signs` may be below their bound. One product tells."""
    tilted = (weights - (bounds * weights.mean(axis=1))[:, None]).astype(np.float32)
    single = signs.astype(np.float32)
    agreement = in_blocks(lambda block: (block @ single.T).max(axis=1), tilted, len(signs))
    return np.flatnonzero(agreement > 1 - bounds - _SLACK)


def _recognised(deviations: pd.DataFrame, signs: np.ndarray) -> np.ndarray:
    """Per sample, the row of `signs` that it fits far better than it fits the others, or -1.

    The distance is 1 less Cohen's kappa, with each gene weighted by how far it is from its cut: 0 for a copy, near 0
    after rounding, and about 1 for a stranger. Tumours of one kind come close too, but to many rows alike.
    """
    genes = deviations.count(axis=1).to_numpy()
    weights = deviations.div(deviations.abs().sum(axis=1), axis=0).fillna(0).to_numpy()
    # The fewer the genes and the rivals, the closer a stranger can come.
    limit = np.minimum(genes / 1200, 0.3) * min(len(signs) / 60, 1)
    candidates, balance = _within(np.minimum(2 * limit, _FARTHEST), weights, signs), signs.mean(axis=1)
    row, nearest = np.zeros(len(weights), int), np.ones((len(weights), 4))
    for block in row_blocks(len(candidates), len(signs)):
        checkpoint()
        rows = candidates[block]
        chance = np.outer(weights[rows].sum(axis=1), balance)
        distance = (1 - weights[rows] @ signs.T + 1e-9) / (1 - chance + 1e-9)
        closest = least(distance, 4)
        row[rows], nearest[rows] = closest[:, 0], np.take_along_axis(distance, closest, axis=1)
    best, second, _, fourth = nearest.T
    # The fourth counts too, since a patient may have been there two or three times.
    rival = np.maximum(second, fourth / 2).clip(max=1)
    sure = (best + 0.5 / genes.clip(1) < limit * rival) & (best < _FARTHEST)
    # Where cohorts are known to overlap, less evidence will do for the patients who are still missing.
    likely = (best < 2 * limit * rival) & (best < _FARTHEST) & ~np.isin(row, row[sure]) & (sure.sum() >= 3)
    return np.where((sure | likely) & (genes >= _FEWEST_GENES), row, -1)


def same_samples(first: pd.DataFrame, second: pd.DataFrame) -> set[tuple[int, int]]:
    """The positions in two matrices of samples from one patient."""
    if len(first) < len(second):
        return {(row, other) for other, row in same_samples(second, first)}
    prints = _in_order(
        first if first.columns.equals(second.columns) else first.loc[:, first.columns.isin(second.columns)]
    )
    rows = prints._by_digest(second)
    rows = np.where(rows >= 0, rows, prints._by_sides(second))
    return {(row, other) for other, row in enumerate(rows.tolist()) if row >= 0}


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Centred and of length 1, so that the product of two is their correlation."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.sqrt(np.einsum("ij,ij->i", centred, centred)), 1e-12)[:, None]
    return centred


def replicates(expression: pd.DataFrame) -> list[tuple[str, str]]:
    """Pairs of one matrix's samples that are nearly the same, or far closer to each other than to the rest."""
    values = as_numbers(expression)
    mean, sd, _ = gene_moments(values)
    genes = top(sd, min(_REPLICATE_GENES, int(np.count_nonzero(sd)))) if sd.any() else np.zeros(0, int)
    if len(values) < ENOUGH_PATIENTS or len(genes) < ENOUGH_GENES:
        return []
    units = unit_rows(np.nan_to_num((values[:, genes] - mean[genes]) / sd[genes], copy=False))
    rows = np.arange(len(units))
    near, likeness = np.zeros((len(units), _MOST_REPEATS + 1), int), np.zeros((len(units), _MOST_REPEATS + 1))
    correlation = 1 - neighbour_distances(units, 1)[:, 0] ** 2 / 2
    candidates = np.flatnonzero(correlation > _LEAST_LIKENESS - _SLACK)
    for block in row_blocks(len(candidates), len(units)):
        checkpoint()
        own = candidates[block]
        unlike = -units[own] @ units.T
        unlike[np.arange(len(own)), own] = 1
        near[own] = least(unlike, _MOST_REPEATS + 1)
        likeness[own] = -np.take_along_axis(unlike, near[own], axis=1)
    near, likeness, following = near[:, :-1], likeness[:, :-1], likeness[:, 1:].clip(0)
    # A patient's other samples are all those before a leap in distance. Beyond a pair, they must be closer still.
    leap = (likeness > np.where(np.arange(_MOST_REPEATS), 0.85, _LEAST_LIKENESS)) & (1 - likeness < (1 - following) / 2)
    close = np.logical_or.accumulate(leap[:, ::-1], axis=1)[:, ::-1]
    mutual = ((near[near] == rows[:, None, None]) & close[near]).any(axis=2)
    row, rank = np.nonzero((likeness > 0.98) | (close & mutual))
    pairs = zip(expression.index[row], expression.index[near[row, rank]], strict=True)
    return sorted({(min(pair), max(pair)) for pair in pairs})
