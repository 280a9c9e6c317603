"""Subgroups by clinical filters, such as er=1, age>=50 or grade=2|3."""

import operator
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort, FlowStep, Note
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.moments import gene_moments
from prognos_core.readers.clinical.columns import find_column
from prognos_core.readers.clinical.events import find_level
from prognos_core.readers.clinical.levels import as_text, levels_of
from prognos_core.readers.clinical.outcomes import check_horizon
from prognos_core.runtime.settings import join_list, split_list

COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
FEWEST_IN_A_SUBGROUP, _MOST_LEVELS = 6, 12
_SIGN = re.compile(r"!=|==|>=|<=|=|>|<")


def _meets(cohort: Cohort, rule: str) -> np.ndarray:
    clinical = cohort.clinical
    signs = list(_SIGN.finditer(rule))
    if not signs:
        raise PrognosError(f"The filter '{rule}' (`where`) needs a form such as er=1, age>=50 or grade=2|3.")
    # A column's name may itself hold a sign.
    sign = next((sign for sign in signs if rule[: sign.start()].strip() in clinical), signs[0])
    name, text = find_column(clinical, rule[: sign.start()].strip(), "where"), rule[sign.end() :].strip()
    values = cohort.column(name)
    levels = levels_of(values)

    def level(value: str) -> str:
        if (found := find_level(levels, value.strip())) is None:
            raise PrognosError(f"The filter '{rule}': '{name}' has no value '{value}'; it has {some(levels, 10)}.")
        return found

    if compare := COMPARISONS.get(sign[0]):
        if values.dtype != float and not values.cat.ordered:
            raise PrognosError(f"The filter '{rule}': '{name}' has no order. List values, as in {name}=a|b.")
        bound = pd.to_numeric(text, errors="coerce") if values.dtype == float else level(text)
        if pd.isna(bound):
            raise PrognosError(f"The filter '{rule}': '{text}' is not a number. Write it like 2.5.")
        return compare(values, bound).to_numpy()
    listed = as_text(values).isin([text] if text in levels else [level(value) for value in text.split("|")])
    return (~listed & values.notna() if sign[0] == "!=" else listed).to_numpy()


def moments_of(expression: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        np.column_stack(gene_moments(expression.to_numpy())), expression.columns, ["mean", "sd", "count"]
    )


def whole_moments(cohort: Cohort) -> pd.DataFrame | None:
    """Each gene's mean, sd and count over the file's samples, whoever has been left out. None if that is lost."""
    if cohort.whole is not None:
        return cohort.whole
    return None if cohort.flow and cohort.flow[0].remaining > len(cohort) else moments_of(cohort.expression)


def exclude(cohort: Cohort, reasons: dict[str, np.ndarray]) -> Cohort:
    """Without the patients under any of these masks. Each is counted under the first reason that applies."""
    keep = np.ones(len(cohort), bool)
    flow, notes = list(cohort.flow), list(cohort.notes)
    for reason, mask in reasons.items():
        if len(leaving := cohort.samples[keep & mask]):
            keep &= ~mask
            flow.append(FlowStep(reason, len(leaving), int(keep.sum())))
            notes.append(Note("Excluded", f"{reason}: {some(leaving, 50)}.", len(leaving)))
    if not keep.any():
        steps = "; ".join(f"{step.reason}: {step.excluded}" for step in flow if step.excluded)
        raise PrognosError(f"No patient is left ({steps}). Check the outcome columns and any filter.")
    if not keep.all():
        cohort = replace(cohort.take(keep), whole=whole_moments(cohort))
        tidy = {n: v.cat.remove_unused_categories() for n, v in cohort.clinical.items() if v.dtype == "category"}
        cohort = replace(cohort, clinical=pd.DataFrame(dict(cohort.clinical.items()) | tidy, cohort.samples))
    return replace(cohort, flow=tuple(flow), notes=tuple(notes))


def filtered(cohort: Cohort, rules: Sequence[str]) -> Cohort:
    """The patients who meet every rule. A patient whose value is missing does not."""
    return exclude(cohort, {f"Not in the subgroup {rule}": ~_meets(cohort, rule) for rule in rules})


def _is_broad(cohort: Cohort, rule: str) -> bool:
    """A filter that may pick out patients stays as it was typed, which is how reports and model files withhold it."""
    sign = _SIGN.search(rule)
    values = cohort.clinical.get(rule[: sign.start()].strip()) if sign else None
    if sign is None or values is None:
        return False
    return sign[0] in COMPARISONS or values.nunique() <= min(_MOST_LEVELS, values.count() / 3)


def subgroup(cohort: Cohort, rules: Sequence[str]) -> Cohort:
    """A loaded cohort's subgroup, named after its filters, with the flags that load it directly."""
    arguments, earlier = list(cohort.origin.arguments), split_list(cohort.origin.value("--where"))
    if earlier:
        del arguments[(at := arguments.index("--where")) : at + 2]
    origin = replace(cohort.origin, arguments=(*arguments, "--where", join_list([*earlier, *rules])))
    part = filtered(cohort, rules)
    check_horizon(part.outcome)
    words = (
        cohort.rule(rule) if len(part) >= FEWEST_IN_A_SUBGROUP and _is_broad(cohort, rule) else rule for rule in rules
    )
    return replace(part, name=f"{cohort.name}, {' and '.join(words)}", origin=origin)
