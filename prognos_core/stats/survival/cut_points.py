"""The search for the best cut of a marker: maximally selected log-rank statistics, as in R's maxstat."""

from dataclasses import dataclass

import numpy as np

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.regression.risk_sets import nelson_aalen

SMALLEST_SHARE = 0.1
_CELLS_AT_ONCE = 200_000


def log_rank_scores(outcome: Survival) -> np.ndarray:
    """Each patient's event less the cumulative hazard at their time, with Hothorn and Lausen's rule for ties.

    With delayed entry the hazard counts from entry. Beside a competing event it is that of the incidence.
    """
    if outcome.entry is not None or outcome.causes is not None:
        return outcome.event - nelson_aalen(outcome.for_risk())
    _, position, leaving = np.unique(outcome.time, return_inverse=True, return_counts=True)
    later = len(outcome) - np.cumsum(leaving)
    return outcome.event - np.cumsum(np.bincount(position, outcome.event) / (later + 1))[position]


def candidate_cuts(values: np.ndarray) -> np.ndarray:
    """The observed values that leave 10% to 90% of the patients at or below them."""
    cuts, counts = np.unique(values, return_counts=True)
    below = np.cumsum(counts)
    least, most = np.floor(len(values) * np.array([SMALLEST_SHARE, 1 - SMALLEST_SHARE]))
    return cuts[(below >= least) & (below <= most)]


@dataclass(frozen=True, eq=False)
class CutSearch:
    """Attributes:
    cuts: The highest value of the lower group, for each cut that was tried.
    statistics: The absolute standardised log-rank statistic of each.
    null: The largest statistic over all cuts, for each shuffle of the outcomes, ascending.
    """

    cuts: np.ndarray
    statistics: np.ndarray
    null: np.ndarray

    @property
    def best(self) -> float:
        return float(self.cuts[np.argmax(self.statistics >= self.statistics.max() - 1e-10)])

    @property
    def threshold(self) -> float:
        """The statistic that the best cut of noise passes one time in twenty."""
        return float(np.quantile(self.null, 0.95))

    def statistic(self, cut: float) -> float:
        return float(self.statistics[np.searchsorted(self.cuts, cut, side="right") - 1])

    def p(self, cut: float) -> float:
        """How often the best cut of shuffled outcomes does as well as this one: valid however it was chosen."""
        return float(1 + (self.null >= self.statistic(cut) - 1e-9).sum()) / (1 + len(self.null))


def can_search(outcome: Survival) -> bool:
    """Fine and Gray's weights are biased wherever entry goes with the marker."""
    return outcome.entry is None or outcome.causes is None


def search_cuts(values: np.ndarray, outcome: Survival, cuts: np.ndarray, draws: int = 9999, seed: int = 0) -> CutSearch:
    """Try `cuts`: ascending observed values, each with patients above it."""
    if not can_search(outcome):
        raise PrognosError(
            "With both delayed entry and a competing event, no p-value can be corrected for the choice of a cut. "
            "Split at the median or in quantiles."
        )
    count, order = len(values), np.argsort(values, kind="stable")
    below = np.searchsorted(values[order], cuts, side="right")
    scores = log_rank_scores(outcome)
    scores -= scores.mean()
    error = np.sqrt(below * (count - below) / (count * (count - 1)) * (scores @ scores))
    scale = 1 / np.where(error > 1e-9, error, np.inf)

    def statistics(ordered: np.ndarray) -> np.ndarray:
        return np.abs(np.cumsum(ordered, axis=-1)[..., below - 1]) * scale

    # Shuffling the sorted scores makes the null independent of the order of the rows.
    rng, ascending, null = np.random.default_rng(seed), np.sort(scores), []
    at_once = max(_CELLS_AT_ONCE // count, 1)
    for drawn in range(0, draws, at_once):
        checkpoint()
        shuffles = np.tile(ascending, (min(at_once, draws - drawn), 1))
        null.append(statistics(rng.permuted(shuffles, axis=1, out=shuffles)).max(axis=1))
    return CutSearch(cuts, statistics(scores[order]), np.sort(np.concatenate(null)))
