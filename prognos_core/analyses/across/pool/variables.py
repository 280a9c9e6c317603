"""One variable in several cohorts: found in each, and checked to mean the same."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from prognos_core.analyses.survival.factors import Factor, clinical_factors
from prognos_core.analyses.survival.naming import Factors, FactorSettings
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError, some
from prognos_core.readers.clinical.levels import levels_of
from prognos_core.runtime.settings import setting


def interval_setting(default: str) -> Any:
    return setting(
        default,
        "Pooled interval",
        "Hartung-Knapp allows for how little a few cohorts say of their differences. The normal one is narrower: it "
        "tests whether there is an effect in any cohort, and overstates what is known of the average.",
        labels={"hartung-knapp": "Hartung-Knapp", "normal": "Normal"},
    )


def spelled_out(text: str, cohorts: Cohorts, settings: FactorSettings) -> str:
    """With its kind, so that 'er' is not a column in one cohort and the gene ESR1 in the next."""
    readings = [Factors(cohort, settings).parse(text) for cohort in cohorts]
    kind, name = next((reading for reading in readings if reading[0] == "clinical"), readings[0])
    if kind == "metagene":
        raise PrognosError("Each cohort has metagenes of its own, so they cannot be pooled. Use a gene or a signature.")
    return f"{kind}:{name}"


def _absence(cohort: Cohort, text: str, error: PrognosError) -> str:
    kind, _, name = text.partition(":")
    if kind == "clinical" and name.casefold() not in map(str.casefold, cohort.clinical):
        own = some(map(cohort.label, clinical_factors(cohort)), 8)
        return f"It has no column '{name}'." + (f" If one of its own ({own}) means the same, use `map`." if own else "")
    return f"{name} was not measured." if "was not measured" in str(error) else str(error)


def _refuse_unlike(found: dict[int, Factor], cohorts: Cohorts, problem: str) -> PrognosError:
    name = next(iter(found.values())).name
    values = "; ".join(f"{cohorts[at].name}: {some(levels_of(each.values), 4)}" for at, each in found.items())
    return PrognosError(
        f"'{name}' {problem} ({values}), so its ratios cannot be pooled. Recode it with `map`, as in {name}:OLD=NEW."
    )


def _alike(found: dict[int, Factor], cohorts: Cohorts) -> dict[int, Factor]:
    """Numbers in one unit everywhere, or categories with one reference."""
    if any(each.numeric for each in found.values()):
        if next(iter(found.values())).kind != "clinical":
            return found
        columns = {at: cohorts[at].column(each.name) for at, each in found.items()}
        # Two values among grades are still grades, but 0 and 1 beside a count are no and yes.
        if any(values.dtype != float or set(values.dropna()) == {0, 1} for values in columns.values()):
            raise _refuse_unlike(found, cohorts, "is a number in some cohorts and a category in others")
        if len(units := {cohorts[at].unit_of(each.name) for at, each in found.items()} - {""}) > 1:
            name = next(iter(found.values())).name
            raise PrognosError(
                f"'{name}' is in {' and '.join(sorted(units))}, so its ratios cannot be pooled. Rescale it with `map`, "
                f"as in COHORT/{name}*0.1={name}."
            )
        return {at: replace(each, values=columns[at]) for at, each in found.items()}
    present = {at: each.values.cat.remove_unused_categories().cat.categories for at, each in found.items()}
    levels = list(dict.fromkeys(level for own in sorted(present.values(), key=len, reverse=True) for level in own))
    if not (shared := [level for level in levels if all(level in own for own in present.values())]):
        raise _refuse_unlike(found, cohorts, "has no value that every cohort shares")
    # One cohort's 1 and 2 may be another's 0 and 1, and its patients would drop out or count on the wrong side.
    counts = Counter(level for own in present.values() for level in own)
    alone = any(sum(counts[level] > 1 for level in own) < 2 for own in present.values())
    if alone or (len(levels) > 2 and all(len(own) == 2 for own in present.values())):
        raise _refuse_unlike(found, cohorts, "is coded in different ways")
    order = pd.Index([shared[0], *(level for level in levels if level != shared[0])])
    return {at: replace(each, values=each.values.cat.set_categories(order)) for at, each in found.items()}


def in_each(text: str, cohorts: Cohorts, settings: FactorSettings) -> tuple[dict[int, Factor], dict[int, str]]:
    """By each cohort's place: the factor, or why it cannot be had."""
    found: dict[int, Factor] = {}
    absent: dict[int, str] = {}
    for at, cohort in enumerate(cohorts):
        try:
            found[at] = Factors(cohort, settings).get(text)
        except PrognosError as error:
            if str(error) in absent.values() and len(absent) + 1 == len(cohorts):
                raise
            absent[at] = _absence(cohort, text, error)
    if len(found) < 2:
        at, why = next(iter(absent.items()))
        raise PrognosError(
            f"Pooling needs '{text.partition(':')[2]}' in two cohorts, and {len(found)} of {len(cohorts)} can give it. "
            f"Of '{cohorts[at].name}': {why}"
        )
    # Ratios are pooled by their terms' names, and a cohort may spell this one its own way.
    name = next(iter(found.values())).name
    return _alike({at: replace(each, name=name) for at, each in found.items()}, cohorts), absent


def adjusters(cohort: Cohort, named: Sequence[str] | None, settings: FactorSettings) -> list[Factor]:
    """Those that are named, or else the cohort's covariates. One that is the same for everyone is passed over."""
    if named is None:
        named = [f"clinical:{name}" for name in clinical_factors(cohort) if name in cohort.covariates]
    factors = []
    for text in named:
        kind, _, name = text.partition(":")
        try:
            if kind != "clinical" or cohort.column(name).nunique() != 1:
                factors.append(Factors(cohort, settings).get(text))
        except PrognosError as error:
            raise PrognosError(
                f"'{cohort.name}' cannot be adjusted for '{name}'. {_absence(cohort, text, error)} Otherwise leave it "
                "out of `adjust`, or leave out that cohort."
            ) from None
    return list({each.name: each for each in factors}.values())
