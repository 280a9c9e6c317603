"""Warnings of inputs that already know the outcome."""

import re
from dataclasses import replace

from prognos_core.analyses.circularity import Independence, late_covariates
from prognos_core.analyses.result import Result
from prognos_core.analyses.titles import signature_title
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some

_UNCHECKED = re.compile(r"The figures for (.+) hold only if \w+ came from other patients, which could not be checked.")


def tell_origin(result: Result, origin: Independence) -> None:
    """The verdict says who was left out, or what it rests on."""
    name, cautions = signature_title(origin.name), result.verdict.cautions
    if not origin.testable:
        overlap = replace(origin, name=name).overlap
        cautions.append(f"{overlap}, so the calls are not judged against their classes or survival.")
        return
    if count := origin.found.sum():
        cautions.append(
            f"'{name}' was derived from {count:,} of these patients, so it is judged on the other "
            f"{len(origin.found) - count:,}."
        )
        result.methods += f" Patients from whom {name} was derived ({count:,}) were left out of its tests."
    elif origin.checked:
        result.notes.append(f"None of the patients that '{name}' was derived from was found here.")
    if not origin.checked:
        _add_unchecked(cautions, name)


def _add_unchecked(cautions: list[str], name: str) -> None:
    """Several signatures share one caution."""
    for at, caution in enumerate(cautions):
        if earlier := _UNCHECKED.fullmatch(caution):
            cautions[at] = _unchecked(f"{earlier[1]}, '{name}'", "each")
            return
    cautions.append(_unchecked(f"'{name}'", "it"))


def _unchecked(names: str, subject: str) -> str:
    return f"The figures for {names} hold only if {subject} came from other patients, which could not be checked."


def follow_up_note(cohort: Cohort) -> list[str]:
    if names := [cohort.label(name) for name in late_covariates(cohort)]:
        return [
            f"Among the covariates, {some(names)} seems to have been recorded during follow-up. Whatever uses it reads "
            "part of the outcome and looks better than it is. Remove it, unless it was known at the start."
        ]
    return []
