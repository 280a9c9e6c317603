"""The rules by which fixed scores combine genes.

Each takes patients by genes, with NaN for gaps, and the score's table with a row for each of those genes. A patient's
score rests on that patient's row alone, and higher is a higher risk.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

type Rule = Callable[[pd.DataFrame, pd.DataFrame], pd.Series]

# Paik's genes run from 0 to 15. Here that range is the mean plus or minus 2.5 SD.
_PAIK_MIDDLE, _PAIK_PER_SD = 7.5, 3.0
# Of each group of genes: its weight, and the floor of its score.
_PAIK_GROUPS = {"her2": (0.47, 8.0), "estrogen": (-0.34, 0.0), "proliferation": (1.04, 6.5), "invasion": (0.10, 0.0)}
# Log ratios lie within this many SDs of zero. Intensities and counts lie much further out.
_RATIO_REACH = 2.5


def are_log_ratios(mean: np.ndarray, sd: np.ndarray) -> bool:
    """Whether genes with these moments already have a reference sample as their zero."""
    return bool(mean.min() < 0 and np.linalg.norm(mean) < _RATIO_REACH * np.linalg.norm(sd))


def weighted_mean(values: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    weight = table["coefficient"].to_numpy(float)
    measured = values.notna() @ np.abs(weight)
    return values.fillna(0) @ weight / measured.where(measured > 0)


def median(values: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    return values.median(axis=1)


def spearman(values: pd.DataFrame, centroid: pd.Series) -> pd.Series:
    """Each patient's rank correlation with the centroid, over the genes that the patient has."""
    profile = (values * 0 + centroid.to_numpy(float)).rank(axis=1)
    first, second = (ranks.sub(ranks.mean(axis=1), axis=0) for ranks in (values.rank(axis=1), profile))
    return (first * second).sum(axis=1) / np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))


def unlike_good(values: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    return -spearman(values, table["good_prognosis_centroid"])


def subtype_blend(values: pd.DataFrame, table: pd.DataFrame, weights: pd.Series) -> pd.Series:
    """The weighted sum of the correlations with the subtypes' centroids."""
    return pd.DataFrame({subtype: spearman(values, table[subtype]) for subtype in weights.index}) @ weights


def welch_t(values: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    """Within a patient, the genes of poor prognosis against those of good."""
    poor, good = (values.loc[:, (sign * table["coefficient"] > 0).to_numpy()] for sign in (1, -1))
    return (poor.mean(axis=1) - good.mean(axis=1)) / np.hypot(poor.sem(axis=1), good.sem(axis=1))


def recurrence(values: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    """Paik's unscaled score from z-scores. A group is the mean of its measured genes, or average if it has none."""
    single = ~table["group"].isin(_PAIK_GROUPS).to_numpy()
    total = (_PAIK_MIDDLE + _PAIK_PER_SD * values.loc[:, single].fillna(0)) @ table["coefficient"].to_numpy()[single]
    for group, (weight, floor) in _PAIK_GROUPS.items():
        own = (table["group"] == group).to_numpy()
        z = weighted_mean(values.loc[:, own], table.loc[own, ["coefficient"]].abs()).astype(float).fillna(0)
        total += weight * (_PAIK_MIDDLE + _PAIK_PER_SD * z).clip(lower=floor)
    return total
