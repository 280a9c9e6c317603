"""Cohorts made ready to be analysed together: alike in columns and time unit, and with each patient once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from prognos_core.analyses.across.lined_up.repeats import repeats_across
from prognos_core.analyses.base import AnalysisSettings
from prognos_core.analyses.circularity import Independence
from prognos_core.analyses.repeats import each_patient_once
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.data.cohort import Cohort, Note
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.labels import rule_column
from prognos_core.data.outcome import DAYS_IN, Survival
from prognos_core.readers.clinical.subgroups import exclude, filtered
from prognos_core.readers.several.mapping import MAP_HELP, mapped, read_rules
from prognos_core.runtime.settings import setting

OUTSIDE, REPEATED, SOURCE = "Outside the subgroup", "Counted already", "Used to derive a signature"
CONVERTED = "Follow-up was converted from"


class AcrossSettings(AnalysisSettings):
    map: tuple[str, ...] = setting((), "Match columns and levels", MAP_HELP)
    only: tuple[str, ...] = setting(
        (), "Only patients with", "In every cohort, keep those who meet each filter, such as er=1, after mapping."
    )
    unit: Literal["auto", "days", "weeks", "months", "years"] = setting(
        "auto", "Common time unit", "All follow-up is converted to it. By default, the unit that most cohorts have."
    )


def _in_unit(cohort: Cohort, unit: str) -> Cohort:
    if not isinstance(outcome := cohort.outcome, Survival) or outcome.unit in ("", unit):
        return cohort
    factor = DAYS_IN[outcome.unit] / DAYS_IN[unit]
    times = {name: getattr(outcome, name) for name in ("time", "entry", "chosen_horizon")}
    # Rounded, so that five years are exactly 60 months.
    converted = {name: np.round(value * factor, 10) for name, value in times.items() if value is not None}
    notes = (*cohort.notes, Note(CONVERTED, outcome.unit))
    return replace(cohort, outcome=replace(outcome, unit=unit, **converted), notes=notes)


def made_alike(cohorts: Cohorts, settings: AcrossSettings) -> Cohorts:
    """With mapped columns, and in one time unit as far as theirs are known. No matrix is copied."""
    units = Counter(c.outcome.unit for c in cohorts if isinstance(c.outcome, Survival) and c.outcome.unit)
    unit = max(units, key=units.__getitem__, default="") if settings.unit == "auto" else settings.unit
    changes = read_rules(settings.map, cohorts.members)
    alike = (_in_unit(mapped(c, own, cohorts.members), unit) for c, own in zip(cohorts, changes, strict=True))
    return replace(cohorts, members=tuple(alike))


def _in_subgroup(cohort: Cohort, rules: Sequence[str]) -> np.ndarray:
    if lacking := [
        name for name in map(rule_column, rules) if name and name.casefold() not in map(str.casefold, cohort.clinical)
    ]:
        own = some(clinical_factors(cohort), 10)
        raise PrognosError(
            f"'{cohort.name}' has no column '{lacking[0]}' to choose the subgroup by. Leave that cohort out"
            + (f", or use `map` on one of its columns: {own}." if own else ".")
        )
    try:
        bare = replace(cohort, expression=cohort.expression.iloc[:, :0], whole=None)
        return cohort.samples.isin(filtered(bare, rules).samples)
    except PrognosError as error:
        raise PrognosError(
            f"In '{cohort.name}': {str(error).replace('`where`', '`only`')} Make its columns and values like the "
            "others' with `map`, or leave that cohort out."
        ) from None


def choose_patients(given: Cohorts, settings: AcrossSettings) -> Numbers:
    """Who is left out of each cohort, and why. A patient who is in two counts in the first that was named."""
    alike, (pairs, unchecked) = made_alike(given, settings), repeats_across(given)
    signatures = settings.signatures_on_trial()
    left_out: list[dict[str, np.ndarray]] = []
    origins = []
    kept: list[Cohort] = []
    for at, cohort in enumerate(alike):
        outside, repeated = ~_in_subgroup(cohort, settings.only), np.zeros(len(cohort), bool)
        if len(once := each_patient_once(given[at])[0]) < len(cohort):
            repeated = ~cohort.samples.isin(once.samples)
        for earlier, found in pairs[pairs["later"] == at].groupby("earlier"):
            repeated |= cohort.samples.isin(found["second"][found["first"].isin(kept[earlier])])
        source = np.zeros(len(cohort), bool)
        for check in (Independence.of(signature, cohort) for signature in signatures):
            source |= check.found if check.testable else True
            origins.append({"cohort": at, **vars(check)})
        left_out.append({OUTSIDE: outside, REPEATED: repeated & ~outside, SOURCE: source & ~outside & ~repeated})
        kept.append(cohort.samples[~(outside | repeated | source)])
    if sum(len(samples) > 0 for samples in kept) < 2:
        empty = some(repr(name) for name, samples in zip(given.names, kept, strict=True) if not len(samples))
        raise PrognosError(
            f"No patient is left in {empty}: all are in an earlier cohort too, or the signature was derived from "
            "them. That leaves fewer than two cohorts. Add a cohort of other patients."
        )
    return {"left_out": left_out, "pairs": pairs, "unchecked": unchecked, "origins": origins}


def lined_up(given: Cohorts, settings: AcrossSettings, chosen: Numbers) -> Cohorts:
    """The patients that `choose_patients` kept. A cohort with none is dropped."""
    members = (
        exclude(cohort, reasons)
        for cohort, reasons in zip(made_alike(given, settings), chosen["left_out"], strict=True)
        if not np.any(list(reasons.values()), axis=0).all()
    )
    return replace(given, members=tuple(members))
