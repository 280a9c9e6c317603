"""Do patients fare differently when split by a gene, a score or a clinical factor?"""

import numpy as np
import pandas as pd

from prognos_core.analyses.cohort.description import compared_baseline
from prognos_core.analyses.parts.group_survival import GroupSurvival
from prognos_core.analyses.parts.modelling import ModelSettings
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival import division
from prognos_core.analyses.survival.division import EVERYONE, MOST_GROUPS, Division, Rule, Split, divide
from prognos_core.analyses.survival.factors import Factor, clinical_factors, default_factor, outcome_with_events
from prognos_core.analyses.survival.naming import FACTOR_HELP, Factors, FactorSettings, Kept, signature_setting
from prognos_core.analyses.survival.scores import risk_groups
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Survival
from prognos_core.data.sources.source import Source
from prognos_core.readers.genes.network import NETWORKS
from prognos_core.runtime.settings import setting
from prognos_core.stats.survival.curves import (
    curves_by_group,
    incidence_table,
    known_until,
    landmark_table,
    restricted_mean_table,
    time_lost,
)

_MOST_CHARACTERISTICS = 20
UNSPLIT = "'{}' could not be split again. {}"


class SurvivalSettings(FactorSettings):
    by: str | None = setting(None, "Split by", f"{FACTOR_HELP} model:NAME gives cross-validated risk groups.")
    split: Split = setting("auto", "Split", "auto: by level for categories and up to five values, else at the median.")
    groups: int = setting(3, "Groups", "How many quantile groups.", low=2, high=6)
    cut: float | None = setting(None, "Cut", "Split at this value. Its p-value is corrected as for a search.")
    then_by: str | None = setting(None, "Then by", "A second factor, named like the first, to split groups again.")
    within: str | None = setting(None, "Within", "The one group to split again, such as high; by default each.")
    then_split: Split = setting("auto", "Second split", "As the first split, within each group.")
    then_groups: int = setting(3, "Second groups", "How many quantile groups of the second factor.", low=2, high=6)
    then_cut: float | None = setting(None, "Second cut", "Split the second factor at this value.")
    then_signature: Source | None = signature_setting(
        "Second signature", "For the second factor, if it differs from the first's."
    )
    landmark: float | None = setting(
        None, "Landmark time", "For survival at a time, and the restricted mean; by default the horizon.", low=0
    )
    draws: int = setting(9999, "Shuffles for a cut", "Behind the p-value of a searched cut.", low=99, high=1_000_000)
    permutations: int = setting(
        0,
        "Shuffles for a model",
        "Repeat its cross-validation on shuffled outcomes, for a p-value.",
        low=0,
        high=10_000,
    )
    network: Source = setting("string", "Network", "For the model netrank.", library=lambda: NETWORKS)

    def factors(self) -> tuple[str | None, ...]:
        return self.by, self.then_by

    def idle(self) -> dict[str, str]:
        idle = self.idle_for(*self.factors())
        if "signature" in self.idle_for(self.then_by):
            idle["then_signature"] = "the second factor is no signature score or subtype"
        elif self.then_signature and "signature" in self.idle_for(self.by):
            idle["signature"] = "the second factor has its own, and the first needs none"
        for prefix, rule in zip(("", "then_"), self.rules(), strict=True):
            if rule.split != "quantiles":
                idle[f"{prefix}groups"] = "the split is not into quantiles"
            if rule.split not in ("auto", "cut"):
                idle[f"{prefix}cut"] = f"the split is '{rule.split}'"
        if all(rule.split != "best" and rule.cut is None for rule in self.rules()):
            idle["draws"] = "no cut is searched for or given"
        if not (self.by or "").startswith("model:"):
            idle["permutations"] = "the first factor is no model"
        if "model:netrank" not in (self.by, self.then_by):
            idle["network"] = "no factor is model:netrank"
        if not self.then_by:
            idle |= dict.fromkeys(("within", "then_split", "then_groups", "then_cut"), "there is no second factor")
        return idle

    def rules(self) -> tuple[Rule, Rule]:
        return (
            Rule(self.split, self.groups, self.cut, self.draws, self.seed),
            Rule(self.then_split, self.then_groups, self.then_cut, self.draws, self.seed),
        )

    def validation(self, second: bool = False) -> ModelSettings:
        """A second factor is given no p-value, so it needs no shuffles."""
        return ModelSettings(seed=self.seed, network=self.network, permutations=0 if second else self.permutations)


def _factor(factors: Factors, settings: SurvivalSettings, text: str, second: bool = False) -> Factor:
    kind, name = factors.parse(text)
    if kind != "model":
        return factors.get(text, settings.then_signature if second else None)
    validation = settings.validation(second)
    return factors.keep((name, validation), lambda: risk_groups(factors.cohort, name, validation))


def first_division(cohort: Cohort, settings: SurvivalSettings, kept: Kept | None = None) -> Division:
    factor = _factor(Factors(cohort, settings, kept), settings, settings.by or default_factor(cohort))
    return divide(factor, settings.rules()[0], outcome_with_events(cohort))


def models_to_validate(cohort: Cohort, settings: SurvivalSettings, kept: Kept) -> list[tuple[str, ModelSettings]]:
    """The cross-validations that these settings still need."""
    factors = Factors(cohort, settings)
    asked = [(*factors.parse(text or ""), second) for text, second in ((settings.by, False), (settings.then_by, True))]
    keys = [(name, settings.validation(second)) for kind, name, second in asked if kind == "model"]
    return [key for key in keys if key not in kept]


def _chosen_groups(names: list[str], within: str | None) -> list[str]:
    if within is None or within in names:
        return names if within is None else [within]
    word = within.casefold()
    matches = [name for name in names if word in (name.casefold(), *name.casefold().split())]
    if len(matches) != 1:
        raise PrognosError(f"`within={within!r}` does not name one of the groups: {some(names, MOST_GROUPS)}.")
    return matches


def _split_again(
    first: Division, factor: Factor, settings: SurvivalSettings, outcome: Survival
) -> tuple[dict[str, Division], dict[str, str]]:
    """The division of each group that was split, and why the others could not be."""
    divisions, refusals = {}, {}
    for name in _chosen_groups(list(first.groups.categories), settings.within):
        try:
            divisions[name] = divide(factor, settings.rules()[1], outcome, first.groups == name)
        except PrognosError as error:
            refusals[name] = str(error)
    if not divisions:
        raise PrognosError(next(UNSPLIT.format(*refusal) for refusal in refusals.items()))
    return divisions, refusals


def _summaries(outcome: Survival, groups: pd.Categorical, landmark: float | None, tested: bool) -> Numbers:
    time = outcome.horizon if landmark is None else landmark
    if time > outcome.time.max():
        raise PrognosError(f"Follow-up ends at {outcome.at(outcome.time.max())}. Choose a landmark before that.")
    curves = curves_by_group(outcome, groups)
    until = min(time, *map(known_until, curves.values()))
    means = restricted_mean_table(curves, until)
    if outcome.causes is not None:
        means = time_lost(means)
    return {
        "time": time,
        "until": until,
        "landmark": landmark_table(curves, time) if outcome.causes is None else incidence_table(curves, np.r_[time]),
        "restricted_mean": means if tested else means.drop(columns=["difference_low", "difference_high", "p"]),
    }


def _baseline(cohort: Cohort, groups: pd.Categorical, factors: list[Factor], seed: int) -> pd.DataFrame | None:
    """The covariates, or else the first clinical factors, but for those that made the groups."""
    names = cohort.covariates or clinical_factors(cohort)[:_MOST_CHARACTERISTICS]
    splitting = {factor.name for factor in factors if factor.kind == "clinical"}
    columns = [name for name in names if name not in splitting and name not in cohort.doubts]
    return compared_baseline(cohort, groups, columns, seed) if columns else None


def compute(cohort: Cohort, settings: SurvivalSettings, kept: Kept | None = None) -> Numbers:
    """`kept` saves scores between calls on one cohort. It changes no number."""
    outcome, kept = outcome_with_events(cohort), {} if kept is None else kept
    first = first_division(cohort, settings, kept)
    factors, inner, refusals = [first.factor], dict[str, Division](), dict[str, str]()
    if settings.then_by:
        factors.append(_factor(Factors(cohort, settings, kept), settings, settings.then_by, second=True))
        inner, refusals = _split_again(first, factors[1], settings, outcome)
    groups = division.nested_groups(first, inner) if inner else first.groups
    learned = any(factor.kind == "model" for factor in factors)
    compared = {EVERYONE: first} | ({} if learned else inner)
    fixed = not learned and all(each.search is None for each in compared.values())
    return {
        "first": first,
        "inner": inner,
        "refusals": refusals,
        "comparisons": {among: division.compare_groups(each, outcome) for among, each in compared.items()},
        "first_split": GroupSurvival.of(outcome, first.groups, tested=False) if inner else None,
        "survival": GroupSurvival.of(outcome, groups, tested=False),
        "baseline": _baseline(cohort, groups, factors, settings.seed),
        **_summaries(outcome, groups, settings.landmark, fixed),
    }
