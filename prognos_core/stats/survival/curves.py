"""Kaplan-Meier and incidence curves, their summaries and tests, and censoring weights, as R computes them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from prognos_core.data.outcome import Survival
from prognos_core.stats.intervals import Z95
from prognos_core.stats.regression.fine_gray import entry_times
from prognos_core.stats.survival.incidence import Counts, gray_scores


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """One value for each distinct observed time. The band is R's default: Greenwood, on the log scale.

    Attributes:
        entries: When the patients who entered late did so, ascending. They are at risk only after that.
    """

    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    low: np.ndarray
    high: np.ndarray
    entries: np.ndarray

    @property
    def leaving(self) -> np.ndarray:
        return self.events + self.censored

    @property
    def patients(self) -> int:
        return int(self.leaving.sum())

    def at(self, times: np.ndarray | float, curve: str = "survival") -> np.ndarray:
        """The step function `curve` (survival, low or high) at any times."""
        return np.r_[1.0, getattr(self, curve)][np.searchsorted(self.time, times, side="right")]

    def still_at_risk(self, times: np.ndarray | float) -> np.ndarray:
        return _at_risk(self.time, self.leaving, self.entries, times)

    def median(self, curve: str = "survival") -> float:
        """NaN if not reached. Where the curve rests on one half before it falls further, the middle of that stretch."""
        values = getattr(self, curve)
        reached, passed = self.time[values <= 0.5 + 1e-9], self.time[values < 0.5 - 1e-9]
        if not reached.size:
            return np.nan
        return float((reached[0] + (passed[0] if passed.size else reached[0])) / 2)


@dataclass(frozen=True, eq=False)
class Incidence(KaplanMeier):
    """The Aalen-Johansen estimate. `survival` is one less the incidence, so it includes those with a competing event.

    The band is R's default, on the log of the incidence.
    """

    competing: np.ndarray

    @property
    def leaving(self) -> np.ndarray:
        return self.events + self.censored + self.competing

    @property
    def counts(self) -> Counts:
        return Counts(self.at_risk, self.events, self.competing)

    def competing_at(self, times: np.ndarray | float) -> np.ndarray:
        return np.r_[0.0, self.counts.incidence(self.competing)][np.searchsorted(self.time, times, side="right")]


def _at_risk(time: np.ndarray, leaving: np.ndarray, entries: np.ndarray, when: np.ndarray | float) -> np.ndarray:
    not_gone = np.r_[np.cumsum(leaving[::-1])[::-1], 0][np.searchsorted(time, when)]
    return not_gone - (len(entries) - np.searchsorted(entries, when))


def greenwood_band(at_risk: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    survival = np.cumprod(1 - events / at_risk)
    survivors = np.where(at_risk > events, at_risk - events, np.nan)
    spread = np.exp(Z95 * np.sqrt(np.cumsum(events / (at_risk * survivors))))
    return survival / spread, np.minimum(survival * spread, 1)


def kaplan_meier(outcome: Survival) -> KaplanMeier:
    """A competing event counts as censoring here. For a risk, use `event_curve`."""
    times, position, leaving = np.unique(outcome.time, return_inverse=True, return_counts=True)
    events = np.bincount(position, weights=outcome.event).astype(int)
    entries = np.zeros(0) if outcome.entry is None else np.sort(entry_times(outcome)[outcome.entry > 0])
    at_risk = _at_risk(times, leaving, entries, times)
    survival = np.cumprod(1 - events / at_risk)
    return KaplanMeier(times, at_risk, events, leaving - events, survival, *greenwood_band(at_risk, events), entries)


def event_curve(outcome: Survival) -> KaplanMeier:
    """The share without the event: by Kaplan-Meier or, beside a competing event, by Aalen-Johansen."""
    curve = kaplan_meier(outcome)
    if outcome.causes is None:
        return curve
    competing = np.bincount(np.searchsorted(curve.time, outcome.time[outcome.competed]), minlength=len(curve.time))
    counts = Counts(curve.at_risk, curve.events, competing)
    risk = np.minimum(counts.incidence(curve.events), 1)
    spread = np.exp(Z95 * counts.error() / np.where(risk > 0, risk, 1))
    band = 1 - np.minimum(risk * spread, 1), 1 - risk / spread
    censored = curve.censored - competing
    return Incidence(curve.time, curve.at_risk, curve.events, censored, 1 - risk, *band, curve.entries, competing)


def curves_by_group(outcome: Survival, groups: object) -> dict[str, KaplanMeier]:
    """A curve for each group that has patients, in category order. Gaps belong to no group."""
    levels = pd.Categorical(groups).remove_unused_categories()
    return {str(level): event_curve(outcome[levels.codes == code]) for code, level in enumerate(levels.categories)}


def median_table(curves: dict[str, KaplanMeier]) -> pd.DataFrame:
    rows = [
        (name, curve.patients, curve.events.sum(), *map(curve.median, ("survival", "low", "high")))
        for name, curve in curves.items()
    ]
    table = pd.DataFrame(rows, columns=["group", "patients", "events", "median", "low", "high"])
    if competing := [curve.competing.sum() for curve in curves.values() if isinstance(curve, Incidence)]:
        table.insert(3, "competing_events", competing)
    return table


def incidence_table(curves: dict[str, KaplanMeier], times: np.ndarray | None = None) -> pd.DataFrame:
    """Both incidences at these times, or wherever either changes; NaN for a group that was not followed that long."""
    tables = []
    for name, curve in curves.items():
        assert isinstance(curve, Incidence)
        at = curve.time[curve.leaving > curve.censored] if times is None else times
        parts = {"incidence": "survival", "low": "high", "high": "low"}
        risks = {column: 1 - curve.at(at, part) for column, part in parts.items()}
        risks["competing_incidence"] = curve.competing_at(at)
        known = {column: np.where(at <= known_until(curve), risk, np.nan) for column, risk in risks.items()}
        tables.append(pd.DataFrame({"group": name, "time": at, "at_risk": curve.still_at_risk(at), **known}))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["group", "time", "incidence"])


@dataclass(frozen=True, eq=False)
class LogRank:
    """`excess` is observed minus expected events per group, and `covariance` its covariance."""

    statistic: float
    df: int
    p: float
    excess: np.ndarray
    covariance: np.ndarray


def _log_rank_scores(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    deaths, everyone = counts.events.sum(axis=0), counts.at_risk.sum(axis=0)
    share = counts.at_risk / everyone
    spread = deaths * (everyone - deaths) / np.maximum(everyone - 1, 1)
    return counts.events.sum(axis=1) - share @ deaths, np.diag(share @ spread) - (share * spread) @ share.T


def log_rank(outcome: Survival, groups: object) -> LogRank:
    """The test of `curves_by_group`: beside a competing event it is Gray's, the log-rank test's form for incidence.

    Gaps in `groups` are left out. With nothing to compare, p is NaN.
    """
    curves = list(curves_by_group(outcome, groups).values())
    ends = [curve.leaving > curve.censored for curve in curves]
    times = np.unique(np.concatenate([np.zeros(0), *(c.time[end] for c, end in zip(curves, ends, strict=True))]))
    counts = Counts(*np.zeros((3, len(curves), len(times))))
    for row, (curve, end) in enumerate(zip(curves, ends, strict=True)):
        places = np.searchsorted(times, curve.time[end])
        counts.at_risk[row], counts.events[row, places] = curve.still_at_risk(times), curve.events[end]
        counts.competing[row, places] = (curve.leaving - curve.censored - curve.events)[end]
    excess, covariance = (_log_rank_scores if outcome.causes is None else gray_scores)(counts)
    df = int(np.linalg.matrix_rank(covariance, tol=1e-9 * max(np.trace(covariance) / 1e3, 1))) if curves else 0
    if not df:
        return LogRank(0.0, 0, np.nan, excess, covariance)
    statistic = float(excess @ np.linalg.pinv(covariance, rcond=1e-10, hermitian=True) @ excess)
    return LogRank(statistic, df, float(chdtrc(df, statistic)), excess, covariance)


def censoring_weights(outcome: Survival) -> np.ndarray:
    """Inverse probability that a patient's state at the horizon was seen; 0 where it was not.

    At a tied time, events come before censoring.
    """
    ended, time, horizon = outcome.event | outcome.competed, outcome.time, outcome.horizon
    curve = kaplan_meier(Survival(time, ended))
    exposed = np.maximum(curve.at_risk - curve.events, 1)
    uncensored = np.r_[1.0, np.cumprod(1 - curve.censored / exposed)]
    early = ended & (time <= horizon)
    steps = np.where(early, np.searchsorted(curve.time, time), np.searchsorted(curve.time, horizon, "right"))
    return np.divide(1, uncensored[steps], out=np.zeros(len(time)), where=outcome.labelled)


def trend_test(test: LogRank) -> tuple[float, float]:
    """The log-rank test for trend, with the groups scored 1, 2, 3 ...: chi-square on one degree, and p."""
    scores = np.arange(len(test.excess))
    variance = scores @ test.covariance @ scores
    if variance <= 1e-9:
        return np.nan, np.nan
    statistic = float((scores @ test.excess) ** 2 / variance)
    return statistic, float(chdtrc(1, statistic))


def known_until(curve: KaplanMeier) -> float:
    """A curve says nothing beyond its last patient, unless nobody is left to have the event."""
    left = curve.counts.free if isinstance(curve, Incidence) else curve.survival
    return float(curve.time[-1]) if left[-1] > 0 else np.inf


def landmark_table(curves: dict[str, KaplanMeier], time: float) -> pd.DataFrame:
    """Survival at one time with its interval; NaN for a group that was not followed that long."""
    rows = []
    for name, curve in curves.items():
        estimate = [float(curve.at(time, part)) for part in ("survival", "low", "high")]
        known = np.where(time <= known_until(curve), estimate, np.nan)
        rows.append((name, time, int(curve.still_at_risk(time)), *known))
    return pd.DataFrame(rows, columns=["group", "time", "at_risk", "survival", "low", "high"])


def restricted_mean(curve: KaplanMeier, until: float) -> tuple[float, float]:
    """The area under the curve up to a time, and its standard error, as survfit's `rmean`."""
    seen = curve.time <= until
    areas = np.diff(np.r_[0, curve.time[seen], until]) * np.r_[1, curve.survival[seen]]
    still_to_come = np.cumsum(areas[::-1])[::-1][1:]
    if isinstance(curve, Incidence):
        a, b, c = (term[seen] for term in curve.counts.variance_terms())
        rest = until - curve.time[seen]
        later = curve.survival[seen] * rest - still_to_come
        return float(areas.sum()), float(np.sqrt(max(a @ later**2 + b @ rest**2 - 2 * c @ (later * rest), 0)))
    at_risk, events = curve.at_risk[seen], curve.events[seen]
    variance = still_to_come**2 @ (events / (at_risk * np.where(at_risk > events, at_risk - events, np.inf)))
    return float(areas.sum()), float(np.sqrt(variance))


def restricted_mean_table(curves: dict[str, KaplanMeier], until: float) -> pd.DataFrame:
    """Each group's restricted mean, and its difference from the first group's, with Wald intervals."""
    mean, error = np.array([restricted_mean(curve, until) for curve in curves.values()]).T
    difference, spread = np.r_[np.nan, mean[1:] - mean[0]], np.hypot(error, error[0])
    spread[spread == 0] = np.nan
    margin = Z95 * np.where(error > 0, error, np.nan)
    return pd.DataFrame(
        {
            "group": list(curves),
            "until": until,
            "mean": mean,
            "low": np.maximum(mean - margin, 0),
            "high": np.minimum(mean + margin, until),
            "difference": difference,
            "difference_low": difference - Z95 * spread,
            "difference_high": difference + Z95 * spread,
            "p": 2 * ndtr(-np.abs(difference / spread)),
        }
    )


def time_lost(means: pd.DataFrame) -> pd.DataFrame:
    """From `restricted_mean_table`, the areas under the incidence instead."""
    lost = means.copy()
    lost[["mean", "low", "high"]] = means[["until"]].to_numpy() - means[["mean", "high", "low"]].to_numpy()
    differences = means[["difference", "difference_high", "difference_low"]].to_numpy()
    lost[["difference", "difference_low", "difference_high"]] = -differences
    return lost
