"""Does a characteristic differ between groups of patients? The tests of a paper's first table."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

_FEWEST_EXPECTED = 5
_RANDOM_TABLES = 9999
UNTESTED = ("", np.nan)


def rank_test(values: np.ndarray, groups: np.ndarray) -> tuple[str, float]:
    """The test's name and p. A gap is NaN in `values`, and -1 in `groups`."""
    known = ~np.isnan(values) & (groups >= 0)
    ranks, count = pd.Series(values[known]).rank(), len(np.unique(groups[known]))
    if count < 2 or not np.ptp(values[known]):
        return UNTESTED
    # The share of the ranks' variance that lies between the groups, which allows for ties.
    statistic = (len(ranks) - 1) * ranks.groupby(groups[known]).transform("mean").var() / ranks.var()
    return "Wilcoxon" if count == 2 else "Kruskal-Wallis", float(chdtrc(count - 1, statistic))


def count_test(levels: np.ndarray, groups: np.ndarray, seed: int) -> tuple[str, float]:
    """Pearson's chi-square, or Fisher's test if a count is expected to be small. -1 is a gap in either."""
    known = (levels >= 0) & (groups >= 0)
    if min(len(pd.unique(levels[known])), len(pd.unique(groups[known]))) < 2:
        return UNTESTED
    row, column = (np.unique(each[known], return_inverse=True)[1] for each in (levels, groups))
    counts = np.zeros((row.max() + 1, column.max() + 1), int)
    np.add.at(counts, (row, column), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    if expected.min() >= _FEWEST_EXPECTED:
        return "chi-square", float(chdtrc(row.max() * column.max(), ((counts - expected) ** 2 / expected).sum()))
    from scipy import stats  # slow to import

    if counts.shape == (2, 2):
        return "Fisher", float(stats.fisher_exact(counts).pvalue)
    method = stats.MonteCarloMethod(n_resamples=_RANDOM_TABLES, rng=np.random.default_rng(seed))
    # With fewer patients than cells, SciPy gives an array of one.
    return "Fisher, simulated", np.asarray(stats.fisher_exact(counts, method=method).pvalue).item()
