"""Does a characteristic differ between groups of patients? The tests of a paper's first table."""

import numpy as np
import pandas as pd
import scipy  # which imports scipy.stats, a slow one, on first use

_FEWEST_EXPECTED = 5
_RANDOM_TABLES = 9999
UNTESTED = ("", np.nan)


def rank_test(values: np.ndarray, groups: np.ndarray) -> tuple[str, float]:
    """The test's name and p. A gap is NaN in `values`, and -1 in `groups`."""
    known = ~np.isnan(values) & (groups >= 0)
    samples = [values[known & (groups == group)] for group in np.unique(groups[known])]
    if len(samples) < 2 or not np.ptp(values[known]):
        return UNTESTED
    return "Wilcoxon" if len(samples) == 2 else "Kruskal-Wallis", float(scipy.stats.kruskal(*samples).pvalue)


def count_test(levels: np.ndarray, groups: np.ndarray, seed: int) -> tuple[str, float]:
    """Pearson's chi-square, or Fisher's test if a count is expected to be small. -1 is a gap in either."""
    known = (levels >= 0) & (groups >= 0)
    if min(len(pd.unique(levels[known])), len(pd.unique(groups[known]))) < 2:
        return UNTESTED
    counts = scipy.stats.contingency.crosstab(levels[known], groups[known]).count
    if scipy.stats.contingency.expected_freq(counts).min() >= _FEWEST_EXPECTED:
        return "chi-square", float(scipy.stats.chi2_contingency(counts, correction=False).pvalue)
    if counts.shape == (2, 2):
        return "Fisher", float(scipy.stats.fisher_exact(counts).pvalue)
    method = scipy.stats.MonteCarloMethod(n_resamples=_RANDOM_TABLES, rng=np.random.default_rng(seed))
    # With fewer patients than cells, SciPy gives an array of one.
    return "Fisher, simulated", np.asarray(scipy.stats.fisher_exact(counts, method=method).pvalue).item()
