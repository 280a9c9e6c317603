"""What the training samples looked like, in summary, so that a new one can be compared with them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Preparation
from prognos_core.data.moments import row_medians
from prognos_core.frozen.checks.pattern import Pattern, row_correlation
from prognos_core.methods.encoding import GeneScaler

WILD_Z = 10
# Where genes were centred, the average profile has no pattern to compare with.
TELLING_LIKENESS = 0.2
# With genes in a random order, coherence passes 2.5 in about one sample of 200.
CHANCE_COHERENCE = 2.5
_AXES = 10
_BACKGROUND_GENES = 1000
_MOST_CODES = 6
_CELLS_AT_ONCE = 2_000_000


def compare_profiles(values: np.ndarray, genes: GeneScaler, training: bool = False) -> pd.DataFrame:
    """For each sample, over the genes that it has.

    Columns: genes, their number; shift and distance, the median z-score and the median of its size; wild, the number
    beyond WILD_Z; spread, the SD of the values; likeness, their correlation with the training mean, from which a
    `training` sample is left out.
    """
    count = len(values)
    tables = [
        _compare(block, genes, (count * genes.mean - block) / (count - 1) if training else genes.mean)
        for block in np.array_split(values, min(values.size // _CELLS_AT_ONCE + 1, count))
    ]
    return pd.concat(tables, ignore_index=True)


def _compare(values: np.ndarray, genes: GeneScaler, average: np.ndarray) -> pd.DataFrame:
    z = pd.DataFrame((values - genes.mean) / genes.sd)
    # One mistyped value must not decide the spread or the likeness.
    values = np.clip(values, genes.mean - WILD_Z * genes.sd, genes.mean + WILD_Z * genes.sd)
    columns = {
        "genes": z.count(axis=1),
        "shift": row_medians(z.to_numpy()),
        "distance": row_medians(z.abs().to_numpy()),
        "wild": (z.abs() > WILD_Z).sum(axis=1),
        "spread": pd.DataFrame(values).std(axis=1, ddof=0),
        "likeness": row_correlation(values, average),
    }
    return pd.DataFrame(columns)


def _departures(values: np.ndarray, genes: GeneScaler) -> np.ndarray:
    """z-scores of some of the genes, less what a shift or a stretch of the whole sample would explain."""
    step = len(genes.names) // _BACKGROUND_GENES + 1
    mean, sd = genes.mean[::step], genes.sd[::step]
    z = np.clip((values[:, ::step] - mean) / sd, -3, 3)
    whole = np.array([np.ones(len(sd)), 1 / sd, mean / sd])
    return z - np.nan_to_num(z) @ np.linalg.pinv(whole, 1e-8) @ whole


def _main_axes(z: np.ndarray) -> np.ndarray:
    return np.linalg.svd(np.nan_to_num(z), full_matrices=False)[2][:_AXES]


def _coherence(z: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """How much of each sample lies along the axes, as a multiple of what chance would put there."""
    by_chance = len(axes) * np.nansum(z**2, axis=1) * np.isfinite(z).mean(axis=1) / z.shape[1]
    return ((np.nan_to_num(z) @ axes.T) ** 2).sum(axis=1) / np.maximum(by_chance, 1e-12)


def _telling_axes(z: np.ndarray) -> np.ndarray:
    """None unless the axes of each half of the samples find every sample of the other half well above chance."""
    halves = [(z[::2], z[1::2]), (z[1::2], z[::2])]
    telling = len(z) >= 4 * _AXES and all(
        _coherence(own, _main_axes(other)).min() > 1.5 * CHANCE_COHERENCE for own, other in halves
    )
    return _main_axes(z) if telling else np.empty(0)


@dataclass(frozen=True, eq=False)
class Reference:
    """The limits are the extremes, among the training samples, of what `compare_profiles` gives.

    Attributes:
        genes: The model's genes and a background of others, which shows a change of platform.
        codes: The values of clinical numbers that have only a few, such as a grade.
        least_coverage: The least share of the model's genes that a training sample had.
        axes: How genes vary together, as principal axes. Kept only where the average profile has no pattern.
        pattern: Absent with few samples or genes, and in the files of version 0.1.0.
    """

    preparation: Preparation
    genes: GeneScaler
    codes: dict[str, tuple[float, ...]]
    least_coverage: float = 1.0
    most_shift: float = 0.0
    most_distance: float = 0.0
    least_spread: float = 0.0
    least_likeness: float = 0.0
    axes: np.ndarray = field(default_factory=lambda: np.empty(0))
    pattern: Pattern | None = None

    def coherence(self, values: np.ndarray) -> np.ndarray:
        """For each sample; NaN if there are no axes."""
        if not len(self.axes):
            return np.full(len(values), np.nan)
        return _coherence(_departures(values, self.genes), self.axes)

    @classmethod
    def learn(
        cls,
        preparation: Preparation,
        genes: pd.DataFrame,
        used: pd.Index,
        clinical: pd.DataFrame,
        patients: np.ndarray | None = None,
    ) -> Reference:
        scaler = GeneScaler.learn(genes if len(used) else genes.iloc[:, :0])
        keep = scaler.names.isin(used)
        keep[:: len(keep) // _BACKGROUND_GENES + 1] = True
        scaler = scaler.take(np.flatnonzero(keep))
        codes = {
            str(name): tuple(np.unique(values.dropna()).tolist())
            for name, values in clinical.select_dtypes("number").items()
            if values.nunique() <= min(_MOST_CODES, values.count() // 4) and not (values.dropna() % 1).any()
        }
        if not len(used):
            return cls(Preparation(), scaler, codes)
        values, count = genes[scaler.names].to_numpy(float), len(genes)
        # A training sample helped to set the means and SDs, so a new one lies further out.
        inflation = (count + 2) / (count - 2)
        profiles = compare_profiles(values, scaler, training=True).fillna({"likeness": 0})
        limits = {
            "least_coverage": np.isfinite(values[:, scaler.names.isin(used)]).mean(axis=1).min(),
            "most_shift": inflation * profiles["shift"].abs().max(),
            "most_distance": inflation * profiles["distance"].max(),
            "least_spread": profiles["spread"].min(),
            "least_likeness": profiles["likeness"].min(),
        }
        limits = {name: round(float(limit), 6) for name, limit in limits.items()}
        if limits["least_likeness"] <= TELLING_LIKENESS:
            limits["axes"] = _telling_axes(_departures(values, scaler))
        return cls(preparation, scaler, codes, pattern=Pattern.learn(values, scaler, patients), **limits)
