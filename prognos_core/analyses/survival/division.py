"""Patients put in groups by one factor, and the ratios and tests that hold given how the groups were chosen."""

from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Context
from typing import Literal

import numpy as np
import pandas as pd

from prognos_core.analyses.parts.group_survival import name_of_test
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.factors import Factor
from prognos_core.analyses.titles import classes_seen
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.regression.variables import well_referenced
from prognos_core.stats.survival.curves import log_rank, trend_test
from prognos_core.stats.survival.cut_points import CutSearch, candidate_cuts, search_cuts
from prognos_core.stats.survival.proportional_hazards import check_hazards

Split = Literal["auto", "median", "quantiles", "cut", "best", "levels"]
MOST_GROUPS = 12
_MOST_VALUES_AS_LEVELS = 5
_BY_LEVEL = "by level"
EVERYONE = "all patients"
_RATIO_COLUMNS = ["term", "hazard_ratio", "low", "high", "p", "patients", "events", "note"]


@dataclass(frozen=True)
class Rule:
    """How to divide. A `cut` makes the split 'cut', and categories are always split by their levels."""

    split: Split = "auto"
    groups: int = 3
    cut: float | None = None
    draws: int = 9999
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Division:
    """Attributes:
    levels: For the whole cohort, with gaps for patients outside `rows` or without a value.
    how: In words, as in 'at the median (0.12)'.
    search: If the cut was searched for or chosen by hand, all that could have been chosen.
    """

    factor: Factor
    rows: np.ndarray
    levels: pd.Categorical
    how: str
    search: CutSearch | None = None
    cut: float = np.nan

    @property
    def groups(self) -> pd.Categorical:
        """The levels with the factor's name, as in 'High ESR1' or 'grade 2'."""
        name = self.factor.name
        if not self.by_level:
            return self.levels.rename_categories(lambda level: f"{level} {name}")
        bare = self.factor.kind != "clinical" and not self.factor.numeric
        return self.levels if bare else self.levels.rename_categories(lambda level: f"{name} {level}")

    def labelled(self, cohort: Cohort) -> Division:
        """Under the names that readers see."""
        factor, levels = self.factor, self.levels
        if factor.kind == "subtype":
            levels = classes_seen(levels)
        elif factor.kind == "clinical" and self.by_level:
            levels = levels.rename_categories(lambda level: cohort.level(factor.name, level))
        return replace(self, factor=factor.labelled(cohort), levels=levels)

    @property
    def by_level(self) -> bool:
        return self.how == _BY_LEVEL


def natural_split(factor: Factor) -> Split:
    few = factor.kind == "clinical" and factor.values.nunique() <= _MOST_VALUES_AS_LEVELS
    return "levels" if few or not factor.numeric else "median"


def _by_level(factor: Factor, rows: np.ndarray) -> pd.Categorical:
    levels = pd.Categorical(factor.values.where(rows), ordered=factor.numeric or None).remove_unused_categories()
    if len(levels.categories) > MOST_GROUPS:
        remedy = "Split it at the median or in quantiles" if factor.numeric else "Merge some in the clinical table"
        raise PrognosError(
            f"{factor.name} has {len(levels.categories):,} values, and at most {MOST_GROUPS} curves can be read. "
            f"{remedy}."
        )
    return levels.rename_categories(lambda level: f"{level:.12g}" if factor.numeric else str(level))


def _between(factor: Factor, rows: np.ndarray, edges: np.ndarray) -> pd.Categorical:
    """A value on an edge belongs to the group below it."""
    middle = ["Middle"] if len(edges) == 2 else [f"Q{number}" for number in range(2, len(edges) + 1)]
    names = ["Low", *middle, "High"]
    return pd.Categorical.from_codes(np.where(rows, np.searchsorted(edges, factor.values), -1), names, ordered=True)


def _quantile_edges(values: np.ndarray, groups: int) -> np.ndarray:
    """Observed values as edges, so that ties leave no group empty."""
    edges = np.quantile(values, np.arange(1, groups) / groups, method="lower")
    return np.unique(np.minimum(edges, values[values < values.max()].max()))


def _cut_text(cut: float, values: np.ndarray) -> str:
    """Rounded, but never so that a patient would change sides."""
    rounded = (
        float(Context(digits, rounding).create_decimal(float(cut)))
        for digits in range(4, 16)
        for rounding in (ROUND_HALF_EVEN, ROUND_CEILING)
    )
    return f"{next((each for each in rounded if (values > each).sum() == (values > cut).sum()), cut):.15g}"


def _quantile_words(values: np.ndarray, edges: np.ndarray, split: Split) -> str:
    cuts, median = " and ".join(_cut_text(edge, values) for edge in edges), np.median(values)
    if split != "median":
        return f"into {len(edges) + 1} quantile groups (at {cuts})"
    if median < values.max():
        return f"at the median ({_cut_text(median, values)})"
    return f"at {cuts} (no value is above the median)"


def divide(factor: Factor, rule: Rule, outcome: Survival, within: np.ndarray | None = None) -> Division:
    """Cuts are found among the patients `within` alone. Each refusal begins with the factor's name."""
    rows = factor.values.notna().to_numpy() & (True if within is None else within)
    if factor.values[rows].nunique() < 2:
        raise PrognosError(f"{factor.name} has no two different values among these patients.")
    split = "cut" if rule.cut is not None else natural_split(factor) if rule.split == "auto" else rule.split
    if split == "levels" or not factor.numeric:
        if split != "levels":
            raise PrognosError(f"{factor.name} has categories, so it cannot be cut. Leave out `split` and `cut`.")
        return Division(factor, rows, _by_level(factor, rows), _BY_LEVEL)
    values = factor.values.to_numpy()[rows]
    if split in ("median", "quantiles"):
        edges = _quantile_edges(values, 2 if split == "median" else rule.groups)
        return Division(factor, rows, _between(factor, rows, edges), _quantile_words(values, edges, split))
    cuts, cut = candidate_cuts(values), rule.cut
    if split == "cut":
        if cut is None or not values.min() <= cut < values.max():
            raise PrognosError(
                f"{factor.name} runs from {values.min():.6g} to {values.max():.6g}. "
                "Give a cut (`cut`) that leaves patients on both sides."
            )
        # A cut outside the usual range widens the search that it is corrected for.
        cuts = np.r_[cuts, values[values <= cut].max()]
        cuts = np.unique(values[(values >= cuts.min()) & (values <= cuts.max())])
    if not len(cuts):
        raise PrognosError(f"{factor.name} has no cut with a tenth of the patients on each side. Use the median.")
    search = search_cuts(values, outcome[rows], cuts, rule.draws, rule.seed)
    how = f"at the best cut ({_cut_text(search.best, values)})" if cut is None else f"at {cut:.15g}"
    cut = search.best if cut is None else cut
    return Division(factor, rows, _between(factor, rows, np.array([cut])), how, search, cut)


def nested_groups(first: Division, inner: dict[str, Division]) -> pd.Categorical:
    """The groups that patients end in, when some groups of the first division are divided again."""
    members: dict[str, np.ndarray] = {}
    for name in first.groups.categories:
        if name in inner:
            parts = inner[name].groups
            members |= {f"{name}, {part}": parts == part for part in parts.categories}
        else:
            members[name] = first.groups == name
    if len(members) > MOST_GROUPS:
        raise PrognosError(
            f"That makes {len(members)} groups, and at most {MOST_GROUPS} curves can be read. "
            "Split only one group again (`within`)."
        )
    return pd.Categorical.from_codes(np.select(list(members.values()), range(len(members)), -1), list(members))


def _tests(division: Division, outcome: Survival) -> list[tuple[str, float, float, float]]:
    name = name_of_test(outcome)
    if (performance := division.factor.performance) is not None:
        shuffled = [] if performance.shuffles is None else performance.shuffles.query("statistic == 'log_rank'")["p"]
        return [(f"{name}, by permutation", np.nan, np.nan, p) for p in shuffled if not np.isnan(p)]
    if (search := division.search) is not None:
        return [(f"{name}, corrected for the search", search.statistic(division.cut), np.nan, search.p(division.cut))]
    test = log_rank(outcome, division.groups)
    tests: list[tuple[str, float, float, float]] = [(name, test.statistic, test.df, test.p)]
    if division.levels.ordered and len(division.levels.categories) > 2:
        statistic, p = trend_test(test)
        tests.append((f"{name} for trend", statistic, 1, p))
    return tests


def compare_groups(division: Division, outcome: Survival) -> Numbers:
    """The factor's own ratios come first, and `drift_p` tests whether they change over time.

    Beside a competing event they are Fine and Gray's, which go with the curves of incidence.
    """
    factor, outcome = division.factor, outcome.for_risk()
    columns = well_referenced([factor.column()], outcome) if factor.performance is None else []
    if factor.numeric and division.search is None:
        columns.append(pd.Series(division.groups, factor.values.index, name="Group"))
    models = [model for column in columns if (model := RatioModel.of([column], outcome, division.rows))]
    return {
        "hazard_ratios": pd.concat([model.table()[_RATIO_COLUMNS] for model in models]) if models else pd.DataFrame(),
        "drift_p": check_hazards(models[0]).table["p"].iloc[-1] if models else np.nan,
        "tests": pd.DataFrame(_tests(division, outcome), columns=["test", "statistic", "df", "p"]),
    }
