"""From the settings to the model that they describe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognos_core.analyses.cox import coding
from prognos_core.analyses.cox.settings import CoxSettings
from prognos_core.analyses.survival.factors import Factor, clinical_factors, default_factor, outcome_with_events
from prognos_core.analyses.survival.naming import Factors
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.regression.shapes import FEWEST_VALUES_FOR_A_SPLINE, Shapes, Spline
from prognos_core.stats.regression.variables import complete_rows, well_referenced

MOST_VARIABLES = 40
_EXAMPLES = {"reference": "grade=2", "merge": "grade=1|2", "per": "age=10"}


@dataclass(frozen=True, eq=False)
class Specification:
    """Attributes:
    factors: That of interest first.
    columns: Of each factor, as the regression takes it. A patient who is in no stratum has gaps in all of them.
    texts: What the settings call each factor, by the name of its column.
    placed: The patients who are in a stratum; everyone if there are none.
    """

    factors: list[Factor]
    columns: list[pd.Series]
    texts: dict[str, str]
    strata: list[Factor]
    subgroups: list[Factor]
    outcome: Survival
    placed: np.ndarray
    shapes: Shapes

    def fit(self, columns: Sequence[pd.Series], outcome: Outcome | None = None) -> RatioModel | None:
        return RatioModel.of(columns, self.outcome if outcome is None else outcome, shapes=self.shapes)


class _Names:
    """Finds the factors that settings name, with their levels merged."""

    def __init__(self, finder: Factors, merges: Sequence[str]) -> None:
        self._finder, self._merged = finder, dict[str, Factor]()
        self.texts: dict[str, str] = {}
        for text, levels in (self._pair(each, "merge") for each in merges):
            factor = self.get(text)
            self._merged[factor.name] = coding.merged(factor, levels)

    @staticmethod
    def _pair(text: str, setting: str) -> tuple[str, str]:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise PrognosError(f"'{text}' needs a factor and a value, as in `{setting}={_EXAMPLES[setting]}`.", setting)
        return name, value

    def get(self, text: str) -> Factor:
        factor = self._finder.get(text)
        self.texts[factor.name] = text
        return self._merged.get(factor.name, factor)

    def distinct(self, texts: Sequence[str]) -> list[Factor]:
        return list({each.name: each for each in map(self.get, texts)}.values())

    def values(self, pairs: Sequence[str], setting: str) -> dict[str, str]:
        """By the factor's name."""
        values: dict[str, str] = {}
        for text, value in (self._pair(each, setting) for each in pairs):
            if values.setdefault(name := self.get(text).name, value) != value:
                raise PrognosError(f"`{setting}` has two values for {name}. Keep one.", setting)
        return values

    def refuse_strangers(self, named: dict[str, Sequence[str]], factors: list[Factor], others: list[Factor]) -> None:
        """Levels may also be merged in the `others`."""
        modelled = {factor.name for factor in factors}
        merged = [name for name in self._merged if all(name != other.name for other in others)]
        for setting, names in (named | {"merge": merged}).items():
            if strangers := [name for name in names if name not in modelled]:
                raise PrognosError(
                    f"`{setting}` names {some(strangers)}, which has no ratio in this model. Add it to `adjust`, and "
                    "keep it out of `strata`.",
                    setting,
                )


def _factors(names: _Names, finder: Factors, settings: CoxSettings, strata: list[Factor]) -> list[Factor]:
    cohort, stratified = finder.cohort, {factor.name for factor in strata}
    covariates = [f"clinical:{name}" for name in clinical_factors(cohort) if name in cohort.covariates]
    adjust = covariates if settings.adjust is None else settings.adjust
    if max(len(adjust), len(settings.subgroups)) > MOST_VARIABLES:
        raise PrognosError(
            f"A forest plot holds up to {MOST_VARIABLES} variables. Name fewer in `adjust` or `subgroups`."
        )
    others = [factor for factor in names.distinct(adjust) if factor.name not in stratified]
    first = others[0] if others and not settings.by else names.get(settings.by or default_factor(cohort))
    if first.name in stratified:
        raise PrognosError(
            f"{first.name} is the factor of interest, and as one of the `strata` it would get no ratio. "
            "Choose another factor (`by`), or let its ratio change over time (`varying`)."
        )
    return [first, *(factor for factor in others if factor.name != first.name)]


def _stratified(outcome: Survival, strata: list[Factor]) -> tuple[Survival, np.ndarray]:
    if not strata:
        return outcome, np.ones(len(outcome), bool)
    codes = np.array([factor.values.cat.codes for factor in strata])
    own = [] if outcome.strata is None else [pd.factorize(outcome.strata)[0]]
    combined = np.unique(np.vstack([codes, *own]), axis=1, return_inverse=True)[1]
    return replace(outcome, strata=combined), (codes >= 0).all(axis=0)


def _spline(values: pd.Series, knots: int) -> Spline:
    if not pd.api.types.is_numeric_dtype(values) or values.nunique() < FEWEST_VALUES_FOR_A_SPLINE:
        raise PrognosError(
            f"A curve needs a number with at least {FEWEST_VALUES_FOR_A_SPLINE} different values, and {values.name} "
            "is none. Take it out of `spline`; a `reference` level gives each of its values a ratio.",
            "spline",
        )
    return Spline.learn(values.to_numpy(float), knots)


def _change(outcome: Survival, chosen: float | None) -> float:
    times = outcome.time[outcome.event]
    if times.min() == times.max():
        raise PrognosError("All events are at one time, so no ratio can change. Leave out `varying`.", "varying")
    if chosen is None:
        middle = min(float(np.median(times)), float(times[times < times.max()].max()))
        rounded = float(f"{middle:.2g}")
        return rounded if times.min() <= rounded < times.max() else middle
    if not times.min() <= chosen < times.max():
        raise PrognosError(
            f"The events lie between {times.min():.4g} and {outcome.at(times.max())}. Choose a time (`change_at`) "
            "with events on both sides.",
            "change_at",
        )
    return chosen


def specify(finder: Factors, settings: CoxSettings) -> Specification:
    names = _Names(finder, settings.merge)
    strata = [coding.as_levels(factor, "strata") for factor in names.distinct(settings.strata)]
    factors, subgroups = _factors(names, finder, settings, strata), names.distinct(settings.subgroups)
    references, steps = names.values(settings.reference, "reference"), names.values(settings.per, "per")
    curved, varying = ([each.name for each in names.distinct(texts)] for texts in (settings.spline, settings.varying))
    named = {"reference": list(references), "per": list(steps), "spline": curved, "varying": varying}
    names.refuse_strangers(dict(named), factors, [*strata, *subgroups])
    for one, other in (("reference", "per"), ("reference", "spline"), ("per", "spline"), ("spline", "varying")):
        if both := [name for name in named[one] if name in named[other]]:
            raise PrognosError(f"{both[0]} cannot be in both `{one}` and `{other}`. Keep it in one of them.", other)

    def column(factor: Factor) -> pd.Series:
        if factor.name in references:
            return coding.referenced(factor, references[factor.name])
        if factor.name in steps:
            return coding.in_steps(factor, steps[factor.name])
        return factor.values.rename(factor.name) if factor.name in curved else factor.column()

    outcome, placed = _stratified(outcome_with_events(finder.cohort), strata)
    given = [column(factor).where(placed) for factor in factors]
    rows = complete_rows(given)
    if not outcome.event[rows].any() or all(each[rows].nunique() < 2 for each in given):
        gappiest = max([*factors, *strata], key=lambda each: each.values.isna().sum())
        raise PrognosError(
            f"Too few patients have a value for every variable to fit a model. Leave out {gappiest.name}, which is "
            f"missing for {gappiest.values.isna().sum():,} of {len(outcome):,}."
        )
    columns = {
        factor.name: own if factor.name in references else sensible
        for factor, own, sensible in zip(factors, given, well_referenced(given, outcome), strict=True)
    }
    for name in references:
        if (level := columns[name].cat.categories[0]) not in set(columns[name][rows]):
            raise PrognosError(f"No patient with {name} {level} has every value. Choose another `reference`.")
    shapes = Shapes(
        {name: _spline(columns[name][rows], settings.knots) for name in curved},
        tuple(str(columns[name].name) for name in varying),
        _change(outcome[rows], settings.change_at) if varying else np.inf,
    )
    factors = [coding.as_levels(each, "reference") if each.name in references else each for each in factors]
    texts = {str(values.name): names.texts[name] for name, values in columns.items()}
    return Specification(factors, list(columns.values()), texts, strata, subgroups, outcome, placed, shapes)
