"""A platform's mark on every sample: which genes it reads as high and which as low.

A sample is regressed on the training average and on the main ways in which patients differ, so that its biology does
not blur the result. The slope on the average is then near 1. It is near -1 with the sign reversed, the ratio of the
bases with another log, and mostly near 0 on another platform.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import ndtri, stdtrit

from prognos_core.data.moments import gene_moments, row_medians
from prognos_core.methods.encoding import GeneScaler

_MOST_GENES, _FEWEST_GENES = 1000, 30
_MOST_FACTORS = 20
_FEWEST_PATIENTS = 20
_FOLDS = 5
_MOST_Z = 6
# The share of good samples that a normal slope would put beyond each limit.
_TAIL = 0.002
# A slope this near 1 always passes: the mildest mistake, a natural log for log2, makes it 0.69 or 1.44.
_HARMLESS = 1.25
_NOISE_MARGIN, _CLARITY_MARGIN, _AGREEMENT_MARGIN = 1.3, 0.6, 1.25
_LEAST_TRUE_SLOPE = 0.5


def row_correlation(values: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of each row with `other`, over the columns that the row has. NaN if either is constant."""
    tables = pd.DataFrame(values), pd.DataFrame(np.where(np.isnan(values), np.nan, other))
    own, others = (table.sub(table.mean(axis=1), axis=0) for table in tables)
    return ((own * others).sum(axis=1) / ((own**2).sum(axis=1) * (others**2).sum(axis=1)) ** 0.5).to_numpy()


def _positions(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, _MOST_GENES)).round().astype(int)


def _scaled(values: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """z-scores and their units. Neither a nearly constant gene nor a mistyped value may decide a fit."""
    unit = np.fmax(sd, np.median(sd[sd > 0]) / 2)
    return np.clip((values - mean) / unit, -_MOST_Z, _MOST_Z), unit


def _factors(values: np.ndarray, mean: np.ndarray, sd: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Principal axes, each as long as its SD. They are few, so that no patient can be read from them."""
    z = np.nan_to_num(_scaled(values, mean, sd)[0])
    count = min(_MOST_FACTORS, len(set(patients)) // 5, z.shape[1] // 10)
    wide = len(z) < z.shape[1]
    gram = z @ z.T if wide else z.T @ z
    variance, axes = linalg.eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))
    return (axes.T @ z if wide else (axes * np.sqrt(np.abs(variance))).T) / np.sqrt(len(z))


def _regress(values: np.ndarray, mean: np.ndarray, sd: np.ndarray, factors: np.ndarray) -> pd.DataFrame:
    """For each sample, over the genes that it has.

    Columns: slope, and its standard error from the choice of genes; noise, the median size of what is left;
    agreement, the correlation between how far its genes stray and how much they varied in training.
    """
    z, unit = _scaled(values, mean, sd)
    terms = np.vstack([(mean - mean.mean()) / unit, 1 / unit, factors])
    products = (terms[:, None] * terms).reshape(-1, len(mean))
    normal = (np.isfinite(z) @ products.T).reshape(len(z), len(terms), len(terms))
    # The factors are random effects; the slope and the level are free.
    inverse = np.linalg.inv(normal + np.diag(np.r_[1e-6, 1e-6, np.ones(len(factors))]))
    weights = np.einsum("sij,sj->si", inverse, np.nan_to_num(z) @ terms.T)
    noise = row_medians(np.abs(z - weights @ terms))
    stray = np.sqrt(np.abs(z - weights[:, :2] @ terms[:2]) * unit)
    columns = {
        "slope": 1 + weights[:, 0],
        "error": noise / ndtri(0.75) * np.sqrt(inverse[:, 0, 0]),
        "noise": noise,
        "agreement": row_correlation(stray, np.sqrt(unit)),
    }
    return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False)
class Pattern:
    """Limits, from training samples that were held out of the average and the factors in turn.

    Attributes:
        slope: Their median slope.
        leeway: How far from it a good sample's may lie.
        gene_leeway: The part of that which is due to the choice of genes.
        least_clarity: Of the slope divided by the noise, which no change of log base alters.
    """

    factors: np.ndarray
    slope: float
    leeway: float
    gene_leeway: float
    most_noise: float
    least_clarity: float
    least_agreement: float

    @classmethod
    def learn(cls, values: np.ndarray, genes: GeneScaler, patients: np.ndarray | None) -> Pattern | None:
        patients = np.arange(len(values)) if patients is None else pd.factorize(patients)[0]
        count = patients.max() + 1
        if count < _FEWEST_PATIENTS or len(genes.names) < _FEWEST_GENES:
            return None
        positions = _positions(len(genes.names))
        values, genes, fits = values[:, positions], genes.take(positions), []
        # Neighbouring ids are often one batch, so folds of neighbours stand better for a new sample.
        for fold in range(_FOLDS):
            rows = patients * _FOLDS // count == fold
            mean, sd, _ = gene_moments(values[~rows])
            fits.append(_regress(values[rows], mean, sd, _factors(values[~rows], mean, sd, patients[~rows])))
        held, reach = pd.concat(fits), -stdtrit(count - 1, _TAIL)
        limits = (
            held["slope"].median(),
            reach * held["slope"].std(),
            reach * held["error"].median(),
            _NOISE_MARGIN * held["noise"].max(),
            _CLARITY_MARGIN * (held["slope"] / held["noise"]).quantile(0.02),
            held["agreement"].median() - _AGREEMENT_MARGIN * reach * held["agreement"].std(),
        )
        factors = _factors(values, genes.mean, genes.sd, patients).astype(np.float32)
        return cls(factors, *(round(float(limit), 6) for limit in limits))

    @property
    def telling(self) -> bool:
        """Whether new samples share the average's pattern. They do not where each gene was centred."""
        return self.slope > max(self.leeway, _LEAST_TRUE_SLOPE)

    def measure(self, values: np.ndarray, genes: GeneScaler) -> pd.DataFrame:
        """Each sample's slope, noise and agreement, and their limits, which are wider for one that lacks genes."""
        positions = _positions(len(genes.names))
        values, genes = values[:, positions], genes.take(positions)
        table = _regress(values, genes.mean, genes.sd, self.factors)
        measured = np.maximum(np.isfinite(values).sum(axis=1), 1)
        lacking = np.sqrt(len(positions) / measured - 1)
        leeway = np.hypot(self.leeway, lacking * self.gene_leeway) if self.telling else np.inf
        return table.assign(
            least_slope=np.minimum(self.slope - leeway, 1 / _HARMLESS),
            # Slopes are skewed to the right.
            most_slope=np.maximum(self.slope + leeway + leeway**2, _HARMLESS),
            least_clarity=self.least_clarity - (leeway - self.leeway) / table["noise"],
            most_noise=self.most_noise * (1 + 2 / np.sqrt(measured)),
            least_agreement=self.least_agreement - lacking / np.sqrt(len(positions)),
        )
