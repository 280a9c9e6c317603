"""Crude and adjusted hazard ratios: do they hold over time, and in every subgroup?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.division import Division, Rule, divide
from prognos_core.analyses.survival.factors import Factor, clinical_factors, default_factor, outcome_with_events
from prognos_core.analyses.survival.naming import FACTOR_HELP, Factors, FactorSettings, Kept
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival
from prognos_core.runtime.settings import setting
from prognos_core.stats.regression.ratios import RatioModel, interaction_test
from prognos_core.stats.survival.proportional_hazards import check_hazards

MOST_VARIABLES = 40


class CoxSettings(FactorSettings):
    by: str | None = setting(None, "Factor", f"The factor of interest; by default the first covariate. {FACTOR_HELP}")
    adjust: tuple[str, ...] | None = setting(
        None, "Adjust for", "Further factors, named in the same way; by default the covariates."
    )
    subgroups: tuple[str, ...] = setting(
        (), "Subgroups", "Estimate the factor within the groups of each of these, and test the interaction."
    )

    def factors(self) -> tuple[str | None, ...]:
        return (self.by, *(self.adjust or ()), *self.subgroups)

    def idle(self) -> dict[str, str]:
        return self.idle_for(*self.factors())


def _models(columns: Sequence[pd.Series]) -> dict[str, Sequence[pd.Series]]:
    """The first column alone and, if there are others, with them."""
    return {"crude": columns[:1]} | ({"adjusted": columns} if len(columns) > 1 else {})


def _subgroup_ratios(columns: Sequence[pd.Series], division: Division, outcome: Survival) -> list[pd.DataFrame]:
    groups, tables = pd.Series(division.groups, columns[0].index, name="subgroup"), []
    for kind, used in _models(columns).items():
        p = interaction_test(used[0], groups, outcome, used[1:]).p
        for level in division.groups.categories:
            if (model := RatioModel.of(used, outcome, division.groups == level)) is not None:
                table = model.table()
                table = table[table["variable"] == columns[0].name]
                tables.append(table.assign(variable=division.factor.name, subgroup=level, model=kind, interaction_p=p))
    return [table for table in tables if len(table)]


def _subgroups(factors: list[Factor], by: list[Factor], outcome: Survival) -> Numbers:
    name, columns = factors[0].name, [factor.column() for factor in factors]
    if any(each.name == name for each in by):
        raise PrognosError(f"{name} is the factor of interest, so it cannot also define the subgroups.")
    divisions = [divide(each, Rule(), outcome) for each in by]
    if not (tables := [table for division in divisions for table in _subgroup_ratios(columns, division, outcome)]):
        raise PrognosError(f"{name} does not vary within any subgroup that has events. Choose other subgroups.")
    table = pd.concat(tables, ignore_index=True)
    return {"divisions": divisions, "subgroups": table[list(dict.fromkeys(["variable", "subgroup", "model", *table]))]}


def _hazards(model: RatioModel) -> Numbers:
    """The tests, and the residuals of the variable with the smallest p."""
    check = check_hazards(model)
    if (each := check.table.iloc[:-1].dropna()).empty:
        return {}
    worst = each.loc[each["p"].idxmin()]
    terms = (np.array(model.variables) == worst["variable"]) & np.isfinite(check.residuals).all(axis=0)
    return {
        "proportional_hazards": check.table,
        "worst": worst.to_dict(),
        "residuals": pd.DataFrame(check.residuals[:, terms], columns=model.terms.columns[terms]),
        "event_times": check.time,
        "progress": check.progress,
    }


def compute(cohort: Cohort, settings: CoxSettings, kept: Kept | None = None) -> Numbers:
    """`kept` saves scores between calls on one cohort. It changes no number."""
    outcome, finder = outcome_with_events(cohort), Factors(cohort, settings, kept)

    def distinct(names: Sequence[str]) -> list[Factor]:
        return list({each.name: each for each in map(finder.get, names)}.values())

    covariates = [f"clinical:{name}" for name in clinical_factors(cohort) if name in cohort.covariates]
    adjust = covariates if settings.adjust is None else settings.adjust
    if max(len(adjust), len(settings.subgroups)) > MOST_VARIABLES:
        raise PrognosError(
            f"A forest plot holds up to {MOST_VARIABLES} variables. Name fewer in `adjust` or `subgroups`."
        )
    factors = distinct([settings.by or next(iter(adjust), None) or default_factor(cohort), *adjust])
    columns = [each.column() for each in factors]
    if (full := RatioModel.of(columns, outcome)) is None or not full.variables:
        gappiest = max(factors, key=lambda each: each.values.isna().sum())
        raise PrognosError(
            f"Too few patients have a value for every variable to fit a model. Leave out {gappiest.name}, which is "
            f"missing for {gappiest.values.isna().sum():,} of {len(cohort):,}."
        )
    crude = [RatioModel.of([column], outcome) for column in columns]
    tables = [model.table().assign(model="crude") for model in crude if model]
    table = pd.concat(tables + ([full.table().assign(model="adjusted")] if len(factors) > 1 else []), ignore_index=True)
    return {
        "factors": factors,
        "hazard_ratios": table[list(dict.fromkeys(["model", *table]))],
        "p": full.test(str(columns[0].name)).p,
        "patients": len(full.terms),
        "events": int(full.outcome.event.sum()),
        "terms": full.degrees,
        **(_subgroups(factors, distinct(settings.subgroups), outcome) if settings.subgroups else {}),
        **_hazards(full),
    }
