"""The display names that a cohort starts with. The user can change each."""

import re
from dataclasses import replace

import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.labels import level_text
from prognos_core.data.outcome import Survival
from prognos_core.readers.clinical.follow_up import is_follow_up, is_outcome
from prognos_core.readers.examples import EXAMPLE_LABELS

_UNIT = re.compile(r"(.+?)_(?:in_)?(mm|cm|kg|days|weeks|months|years)", re.IGNORECASE)
_CAPITALS = {"er", "pr", "her2", "t", "n", "m", "tnm", "ajcc", "figo", "ecog", "psa", "bmi", "id"}
# Columns in which 0 and 1 have one meaning by custom. Sex, stage and the like have none.
_CUSTOMARY = {
    re.compile(r"(er|pr|pgr|her2|nodes?|nodal|lymph_?nodes?)(_?(status|pos|positive))?"): ("negative", "positive"),
    re.compile(r"(chemo|radio|hormone?|hormonal|endocrine)(_?therapy)?|tamoxifen|treated|smoker"): ("no", "yes"),
}


def _spelled(name: str) -> str:
    words = " ".join(word.upper() if word.lower() in _CAPITALS else word for word in name.split("_") if word)
    # The case of pT, p53 or miR21 is part of the name.
    return words[:1].upper() + words[1:] if re.match(r"[a-z]{2,}\b", words) else words


def with_proposed_names(cohort: Cohort) -> Cohort:
    """From spelling alone: size_cm is 'Size', in cm. What a code such as 1 means is never guessed."""
    numbers = cohort.clinical.select_dtypes(float)
    measured = {name: found for name in numbers if (found := _UNIT.fullmatch(name))}
    names = {name: _spelled(measured[name][1] if name in measured else name) for name in cohort.clinical}
    clashing = pd.Series(names, dtype=object).duplicated(keep=False)
    names = {name: label for name, label in names.items() if not clashing[name] and name not in cohort.doubts}
    units = {name: found[2].lower() for name, found in measured.items() if name in names}
    return cohort.renamed(variables=names, units=units)


def two_codes(cohort: Cohort) -> dict[str, list[str]]:
    """The columns that hold two single digits and nothing else, with these in order. Covariates come first."""
    names = [name for name in dict.fromkeys([*cohort.covariates, *cohort.clinical]) if name not in cohort.doubts]
    pairs = {name: values for name in names if len(values := cohort.clinical[name].dropna().unique()) == 2}
    codes = {name: sorted(map(level_text, values)) for name, values in pairs.items()}
    coded = {name: pair for name, pair in codes.items() if all(re.fullmatch(r"\d", code) for code in pair)}
    if not isinstance(cohort.outcome, Survival):
        return coded
    # The status of an endpoint gets its words from the name of its event.
    statuses = [name for name in coded if is_outcome(cohort, own := cohort.clinical[name]) or is_follow_up(cohort, own)]
    return {name: pair for name, pair in coded.items() if name not in statuses}


def customary_words(name: str, codes: list[str]) -> tuple[str, str] | None:
    """For a form to propose, where the user sees and can correct them."""
    found = (words for names, words in _CUSTOMARY.items() if names.fullmatch(name.lower().replace(" ", "_")))
    return next(found, None) if codes == ["0", "1"] else None


def with_example_names(cohort: Cohort) -> Cohort:
    return replace(cohort, labels=cohort.labels | replace(cohort, labels=EXAMPLE_LABELS).labels_of(*cohort.clinical))
