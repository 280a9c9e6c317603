"""Cohorts made ready to be analysed together: alike in columns and time unit, and with each patient once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from prognos_core.analyses.across.lined_up.repeats import repeats_across
from prognos_core.analyses.base import AnalysisSettings
from prognos_core.analyses.circularity import Independence
from prognos_core.analyses.repeats import each_patient_once, patients_of
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.data.cohort import Cohort, Note
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.labels import rule_column
from prognos_core.data.outcome import Survival
from prognos_core.frozen.origin import public_origin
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

    def standardises(self) -> bool:
        """Whether a patient's score rests on the means and SDs of the whole cohort."""
        return False

    def as_judged(self, cohorts: Cohorts, numbers: Numbers) -> Cohorts:
        """With the outcomes that were analysed, where the analysis chose the class that counts as positive."""
        return cohorts


@dataclass(frozen=True, eq=False, repr=False)
class LinedUp(Cohorts):
    """`given` has each by its name, with the patients who were left out."""

    given: dict[str, Cohort] = field(default_factory=dict)


def shared_columns(cohorts: Cohorts) -> list[str]:
    return [name for name in clinical_factors(cohorts[0]) if all(name in cohort.clinical for cohort in cohorts)]


def _in_unit(cohort: Cohort, unit: str) -> Cohort:
    if not isinstance(outcome := cohort.outcome, Survival) or outcome.unit in ("", unit):
        return cohort
    return replace(cohort, outcome=outcome.in_unit(unit), notes=(*cohort.notes, Note(CONVERTED, outcome.unit)))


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


def loaded_with(cohort: Cohort, cohorts: Cohorts) -> list[str]:
    """The filters that chose a subgroup as it was loaded. One that only drops whole cohorts of a table is none."""
    column = cohorts.origin.value("--cohort-column").casefold()
    return [rule for rule in public_origin(cohort)[1] if rule_column(rule).casefold() != column]


def choose_patients(given: Cohorts, settings: AcrossSettings) -> Numbers:
    """Who is left out of each cohort, and why. A patient who is in two counts in the first that was named."""
    if settings.standardises() and given.origin.value("--cohort-column") and (rules := loaded_with(given[0], given)):
        raise PrognosError(
            f"Genes are standardised on all of each cohort's patients, and the filter {rules[0]} left some out before "
            "the table was split. Load it without that filter (`where`), and choose the subgroup with `only`."
        )
    alike, (pairs, unchecked) = made_alike(given, settings), repeats_across(given)
    signatures = settings.signatures_on_trial()
    left_out: list[dict[str, np.ndarray]] = []
    origins = []
    kept: list[pd.Index] = []
    counted: list[pd.Index] = []  # Every sample of a patient who counts, in that cohort or in an earlier one.
    for at, cohort in enumerate(alike):
        outside, patients = ~_in_subgroup(cohort, settings.only), patients_of(given[at])
        earlier = np.zeros(len(cohort), bool)
        for place, found in pairs[pairs["later"] == at].groupby("earlier"):
            earlier |= cohort.samples.isin(found["second"][found["first"].isin(counted[place])])
        earlier = np.isin(patients, patients[earlier])
        repeated = earlier | ~cohort.samples.isin(each_patient_once(given[at])[0].samples)
        source = np.zeros(len(cohort), bool)
        for signature in signatures:
            check = Independence.of(signature, cohort)
            source |= check.found if check.testable and not (signature.untraced and check.found.any()) else True
            origins.append({"cohort": at, **vars(check)})
        left_out.append({OUTSIDE: outside, REPEATED: repeated & ~outside, SOURCE: source & ~outside & ~repeated})
        kept.append(cohort.samples[stay := ~(outside | repeated | source)])
        counted.append(cohort.samples[np.isin(patients, patients[stay | earlier])])
    if sum(len(samples) > 0 for samples in kept) < 2:
        empty = some(repr(name) for name, samples in zip(given.names, kept, strict=True) if not len(samples))
        raise PrognosError(
            f"No patient is left in {empty}: all are in an earlier cohort too, or the signature was derived from "
            "them. That leaves fewer than two cohorts. Add a cohort of other patients."
        )
    return {"left_out": left_out, "pairs": pairs, "unchecked": unchecked, "origins": origins}


def lined_up(given: Cohorts, settings: AcrossSettings, chosen: Numbers) -> LinedUp:
    """The patients that `choose_patients` kept. A cohort with none is dropped."""
    members = (
        exclude(cohort, reasons)
        for cohort, reasons in zip(made_alike(given, settings), chosen["left_out"], strict=True)
        if not np.any(list(reasons.values()), axis=0).all()
    )
    return LinedUp(tuple(members), given.origin, dict(zip(given.names, given, strict=True)))
