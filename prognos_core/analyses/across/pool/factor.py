"""A gene, a score or a clinical factor in every cohort, and its pooled hazard ratio."""

from typing import Literal

import numpy as np
import pandas as pd

from prognos_core.analyses.across.lined_up.lining import AcrossSettings
from prognos_core.analyses.across.pool.variables import adjusters, in_each, interval_setting, spelled_out
from prognos_core.analyses.parts.group_survival import GroupSurvival
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.division import Rule, divide
from prognos_core.analyses.survival.factors import Factor, default_factor
from prognos_core.analyses.survival.naming import FACTOR_HELP, FactorSettings
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival
from prognos_core.runtime.progress import report
from prognos_core.runtime.settings import setting
from prognos_core.stats.pooling import pool
from prognos_core.stats.regression.ratios import RatioModel

CRUDE, ADJUSTED = "crude", "adjusted"


class PoolSettings(AcrossSettings, FactorSettings):
    by: str | None = setting(None, "Factor", f"Genes and scores are taken per SD within each cohort. {FACTOR_HELP}")
    adjust: tuple[str, ...] | None = setting(
        None, "Adjust for", "Factors that every cohort has, named in the same way; by default each one's covariates."
    )
    interval: Literal["hartung-knapp", "normal"] = interval_setting("hartung-knapp")

    def factors(self) -> tuple[str | None, ...]:
        return (self.by, *(self.adjust or ()))

    def standardises(self) -> bool:
        return any(text.startswith(("score:", "signature:", "subtype:")) for text in self.factors() if text)

    def idle(self) -> dict[str, str]:
        return self.idle_for(*self.factors())


def _ratios(factor: Factor, others: list[Factor], outcome: Survival) -> pd.DataFrame | None:
    """The factor's terms. A contrast with another reference than the shared one is of no use."""
    column = factor.column()
    if (model := RatioModel.of([column, *(each.column() for each in others)], outcome)) is None:
        return None
    table = model.table()
    coefficient, error = np.where(table["hazard_ratio"].isna(), np.nan, model.fit.estimates)
    table = table.assign(log_ratio=coefficient, error=error, terms=model.degrees)
    own = table["variable"] == column.name
    if not factor.numeric:
        own &= table["term"].str.endswith(f" vs {factor.values.cat.categories[0]}")
    return table[own].drop(columns="variable")


def _pooled(each: pd.DataFrame, settings: PoolSettings) -> tuple[pd.Series, pd.DataFrame]:
    """Each row's weight, and a row for each model and term that two cohorts estimate."""
    weights, rows = pd.Series(np.nan, each.index), []
    for (model, term), own in each.dropna(subset="error").groupby(["model", "term"], sort=False):
        if len(own) > 1:
            found = pool(own["log_ratio"], own["error"], settings.interval == "hartung-knapp")._asdict()
            other = pool(own["log_ratio"], own["error"], settings.interval != "hartung-knapp")
            weights[own.index] = found.pop("weights")
            counts = {"patients": int(own["patients"].sum()), "events": int(own["events"].sum())}
            values = {name: value.item() for name, value in found.items()}
            values |= counts | {"other_low": float(other.low), "other_high": float(other.high)}
            rows.append({"model": model, "term": term, **values})
    table = pd.DataFrame(rows)
    if not len(table) or CRUDE not in set(table["model"]):
        raise PrognosError(
            "Fewer than two cohorts give a finite hazard ratio: in the others a group has no events, or the values "
            "differ. Merge small groups with `map`, or add a cohort."
        )
    return weights, table.sort_values("model", ascending=False, kind="stable")


def _cautions(text: str, cohort: Cohort, settings: PoolSettings) -> list[str]:
    """What a published score says of its own fitness for this cohort."""
    return list(settings.ready([text], cohort)[0].cautions) if text.startswith("score:") else []


def compute(cohorts: Cohorts, settings: PoolSettings) -> Numbers:
    outcomes = cohorts.survival()
    text = spelled_out(settings.by or default_factor(cohorts[0]), cohorts, settings)
    named = settings.adjust and [spelled_out(each, cohorts, settings) for each in settings.adjust]
    factors, absent = in_each(text, cohorts, settings)
    tables, adjusted_for, curves = [], {}, {}
    for at, factor in factors.items():
        report("Fitting each cohort", at, len(cohorts))
        own = factor.kind, factor.name.casefold()
        others = [each for each in adjusters(cohorts[at], named, settings) if (each.kind, each.name.casefold()) != own]
        adjusted_for[at] = [(each.kind, each.name) for each in others]
        # Where all that it is adjusted for is constant, as in its own subgroup, the crude ratio is the adjusted one.
        wanted = [f"clinical:{name}" for name in cohorts[at].covariates] if named is None else named
        adjusted = any(each.casefold() != text.casefold() for each in wanted)
        for model, used in {CRUDE: [], **({ADJUSTED: others} if adjusted else {})}.items():
            if (table := _ratios(factor, used, outcomes[at])) is not None:
                tables.append(table.assign(model=model, place=at))
        division = divide(factor, Rule(), outcomes[at])
        known = division.rows
        curves[at] = division, GroupSurvival.of(outcomes[at][known], division.levels[known])
    each = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["model", "term", "error"])
    weights, pooled = _pooled(each, settings)
    return {
        "each": each.assign(weight=weights),
        "pooled": pooled,
        "curves": curves,
        "absent": absent,
        "cautions": {at: _cautions(text, cohorts[at], settings) for at in factors},
        "adjusted_for": adjusted_for,
    }
