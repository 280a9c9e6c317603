"""How well does a frozen model do in each of several cohorts?"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

import pandas as pd

from prognos_core.analyses.across.external import (
    Applied,
    TrialSettings,
    Untestable,
    apply_model,
    measure,
    subgroup_columns,
    with_model_outcome,
)
from prognos_core.analyses.across.lined_up.lining import AcrossSettings, LinedUp, shared_columns
from prognos_core.analyses.across.pool.variables import interval_setting
from prognos_core.analyses.parts.group_survival import GroupSurvival
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.rivals.choosing import published_setting
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Survival
from prognos_core.frozen.file import stored_model
from prognos_core.frozen.model import RISK_GROUPS, FrozenRisk, with_cut
from prognos_core.readers.genes.published_scores import PUBLISHED
from prognos_core.runtime.progress import foresee, report
from prognos_core.runtime.settings import setting


def _in_two(cohorts: Cohorts) -> list[str]:
    named = [name for cohort in cohorts for name in subgroup_columns(cohort)]
    return [name for name in dict.fromkeys(named) if named.count(name) > 1]


class FrozenAcrossSettings(AcrossSettings, TrialSettings):
    adjust: tuple[str, ...] = setting(
        (),
        "Adjust for",
        "Clinical columns that every cohort has. If none is named, each cohort's own covariates.",
        options=shared_columns,
    )
    subgroups: tuple[str, ...] = setting(
        (), "Subgroups", "Judge and pool within the groups of each of these columns too.", main=True, options=_in_two
    )
    scores: tuple[str, ...] = published_setting(
        "Rivals",
        f"Scores to compare the model with, and to adjust it for: {', '.join(PUBLISHED)}, or a clinical column.",
    )
    at: float | None = setting(
        None, "Time", "The time that risks are judged at, in the model's unit; by default its horizon.", low=0
    )
    interval: Literal["hartung-knapp", "normal"] = interval_setting("hartung-knapp")

    def standardises(self) -> bool:
        return self.harmonise != "none" or bool(self.scores or self.own_scores)

    def as_judged(self, cohorts: Cohorts, numbers: Numbers) -> Cohorts:
        if isinstance(frozen := stored_model(numbers["model"]), FrozenRisk) and frozen.card.horizon is None:
            return replace(cohorts, members=tuple(with_model_outcome(frozen, cohort) for cohort in cohorts))
        return cohorts


def at_time(cohort: Cohort, frozen: FrozenRisk, at: float | None) -> Cohort:
    """With its outcome in the model's terms. One time serves all cohorts, whatever each was loaded with."""
    if isinstance(outcome := cohort.outcome, Survival):
        cohort = replace(cohort, outcome=replace(outcome, chosen_horizon=None))
    cohort = with_model_outcome(frozen, cohort)
    return replace(cohort, outcome=cohort.target().pinned(frozen.time(at)))


def _refuse_averaging(frozen: FrozenRisk, cohorts: Cohorts, applied: dict[int, Applied]) -> None:
    if lacking := [
        f"'{cohorts.names[at]}' lacks {some(absent, 20)}"
        for at, each in applied.items()
        if (absent := each.aligned.lacks(frozen))
    ]:
        raise PrognosError(
            f"The model needs variables that some cohorts do not have: {'; '.join(lacking)}. Match their columns and "
            "levels to the model's (`map`), freeze a model without those covariates, or have them count as the "
            "training average (`average_absent`)."
        )


def _measured(frozen: FrozenRisk, applied: Applied, given: Cohort, settings: FrozenAcrossSettings) -> Numbers:
    cohort, columns = applied.cohort, {name.casefold() for name in applied.cohort.clinical}
    subgroups = tuple(name for name in settings.subgroups if name.casefold() in columns)
    numbers = measure(frozen, applied, given, settings.replace(subgroups=subgroups)) | applied.facts
    numbers["ungrouped"] = [name for name in settings.subgroups if name not in subgroups]
    if isinstance(target := cohort.target(), Survival):
        numbers["survival"] = GroupSurvival.of(target, pd.Categorical(applied.predictions["group"], RISK_GROUPS))
    return numbers


@contextmanager
def naming(cohort: Cohort) -> Iterator[None]:
    """Says which cohort a refusal is about."""
    try:
        yield
    except Untestable:
        raise
    except PrognosError as error:
        raise PrognosError(f"In '{cohort.name}': {error}") from None


def compute(cohorts: LinedUp, settings: FrozenAcrossSettings) -> Numbers:
    """`each` and `left_out` go by the cohorts' places."""
    model = settings.opened()
    if not isinstance(frozen := with_cut(model.parts, settings.cut), FrozenRisk):
        raise PrognosError("A frozen signature gives classes, which cannot be pooled. Validate it in each cohort.")
    competing = [each.name for each in cohorts if each.outcome and "causes" in each.outcome.demands]
    if 0 < len(competing) < len(cohorts):
        raise PrognosError(
            f"'{competing[0]}' has a competing event and some cohorts have none, so their ratios and risks are of "
            "different kinds. Name it in all of them (`competing_value`), or in none."
        )
    known = {name.casefold() for cohort in cohorts for name in cohort.clinical}
    if unknown := [name for name in settings.subgroups if name.casefold() not in known]:
        raise PrognosError(
            f"No cohort has a column '{unknown[0]}' (`subgroups`). Choose from {some(_in_two(cohorts))}."
        )
    foresee(("Applying the model", 0.3), ("Judging each cohort", 1))
    applied, left_out = {}, {}
    for at, cohort in enumerate(cohorts):
        report("Applying the model", at, len(cohorts))
        try:
            with naming(cohort):
                applied[at] = apply_model(frozen, at_time(cohort, frozen, settings.at), settings)
        except Untestable as error:
            left_out[at] = str(error)
    if len(applied) < 2:
        reasons = " ".join(f"In '{cohorts.names[at]}': {why}" for at, why in left_out.items())
        raise PrognosError(f"Fewer than two cohorts can test this model. {reasons}")
    if not settings.average_absent:
        _refuse_averaging(frozen, cohorts, applied)
    each = {}
    for done, (at, one) in enumerate(applied.items()):
        report("Judging each cohort", done, len(applied))
        with naming(cohorts[at]):
            each[at] = _measured(frozen, one, cohorts.given[cohorts.names[at]], settings)
    return {"model": model.content, "each": each, "left_out": left_out}
