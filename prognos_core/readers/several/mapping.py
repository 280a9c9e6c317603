"""Rules that give one cohort's columns and levels the names that they have in the others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Survival
from prognos_core.readers.clinical.events import find_level
from prognos_core.readers.clinical.levels import as_text, levels_of, read_column
from prognos_core.readers.clinical.subgroups import COMPARISONS

MISSING = "NA"
MAP_HELP = (
    "Make columns alike. n_stage=node renames one; n_stage:1|2|3=1 or n_stage:>0=1 recodes values, and NA makes them "
    "missing; size_mm*0.1=size_cm rescales. COHORT/ before a rule, by name or place, keeps it to that cohort."
)
_MOST_LEVELS = 12
_BOUND = re.compile(r"(>=|<=|>|<)\s*(-?\d+(?:\.\d+)?)")
_RESCALE = re.compile(r"\*\s*(\d+(?:\.\d+)?(?:e-?\d+)?)\s*=(.+)")


@dataclass
class Change:
    """What becomes of one column of one cohort. `levels` go from its own values, as text, to new ones."""

    column: str
    target: str
    levels: dict[str, str] = field(default_factory=dict)
    factor: float = 1.0

    def rules(self, prefix: str = "") -> list[str]:
        sources: dict[str, list[str]] = {}
        for old, new in self.levels.items():
            if old != new:
                sources.setdefault(new, []).append(old)
        rules = [f":{'|'.join(old)}={new}" for new, old in sources.items()]
        if self.target != self.column or self.factor != 1:
            rules.insert(0, f"{'' if self.factor == 1 else f'*{self.factor:.12g}'}={self.target}")
        return [prefix + self.column + rule for rule in rules]

    def applied(self, values: pd.Series) -> pd.Series:
        if self.levels:
            cells = as_text(values).map(lambda old: self.levels.get(old, old), na_action="ignore").fillna(MISSING)
            values = read_column(cells.astype(str), "point", f"The column '{self.column}'").values
        if self.factor != 1 and values.dtype != float:
            raise PrognosError(f"'{self.column}' does not hold numbers, so `map` cannot rescale it. Recode its values.")
        return (values if self.factor == 1 else values * self.factor).rename(self.target)


def _recoding(values: pd.Series, text: str) -> dict[str, str] | None:
    """From 'a|b=c' or '>0=c'. Either side may itself hold a sign. None if the column has no such values."""
    levels = levels_of(values)
    for sign in re.finditer("=", text):
        old, new = text[: sign.start()].strip(), text[sign.end() :].strip()
        if values.dtype == float and (bound := _BOUND.fullmatch(old)):
            found = [level for level in levels if COMPARISONS[bound[1]](float(level), float(bound[2]))]
        else:
            named = (find_level(levels, each.strip()) for each in ([old] if old in levels else old.split("|")))
            found = [level for level in named if level is not None]
        if found and new:
            return dict.fromkeys(found, new)
    return None


def _addressed(rule: str, cohorts: Sequence[Cohort]) -> tuple[list[int], str]:
    """The places of the cohorts that a rule is for, and the rule without their name."""
    ways = [(cohort.name, at) for at, cohort in enumerate(cohorts)]
    ways += [(cohort.origin.value(flag), at) for flag in ("--example", "--cohort") for at, cohort in enumerate(cohorts)]
    ways += [(str(at + 1), at) for at in range(len(cohorts))]
    for name, at in sorted(ways, key=lambda way: -len(way[0])):
        if name and rule.startswith(f"{name}/"):
            return [at], rule[len(name) + 1 :]
    return list(range(len(cohorts))), rule


def _add(changes: dict[str, Change], cohort: Cohort, rule: str) -> bool | None:
    """Whether the rule changes anything here; None if it is not about a column of this cohort."""
    begun = (name for name in cohort.clinical if re.match(rf"{re.escape(name)}\s*[:=*]", rule, re.IGNORECASE))
    if (column := max(begun, key=lambda name: (len(name), rule.startswith(name)), default=None)) is None:
        return None
    rest, change = rule[len(column) :].strip(), changes.get(column, Change(column, column))
    if rest.startswith(":") and (levels := _recoding(cohort.column(column), rest[1:])):
        change.levels = levels | change.levels  # The first rule that covers a value has it.
    elif scaled := _RESCALE.fullmatch(rest):
        change.factor, change.target = float(scaled[1]), scaled[2].strip()
    elif rest.startswith("=") and rest[1:].strip():
        change.target = rest[1:].strip()
    else:
        return False
    changes[column] = change
    return True


def read_rules(rules: Sequence[str], cohorts: Sequence[Cohort]) -> list[list[Change]]:
    """Each cohort's changes. A rule that fits no cohort is refused."""
    changes: list[dict[str, Change]] = [{} for _ in cohorts]
    for whole in rules:
        places, rule = _addressed(whole, cohorts)
        fitted = {at: _add(changes[at], cohorts[at], rule) for at in places}
        if all(fit is None for fit in fitted.values()):
            columns = dict.fromkeys(name for at in places for name in cohorts[at].clinical)
            raise PrognosError(
                f"The rule '{whole}' (`map`) does not begin with a column. Write it like n_stage=node or "
                f"n_stage:1|2=1, with one of: {some(columns, 20) or 'none'}."
            )
        if not any(fitted.values()):
            cohort = next(cohorts[at] for at, fit in fitted.items() if fit is False)
            column = max((name for name in cohort.clinical if rule.casefold().startswith(name.casefold())), key=len)
            raise PrognosError(
                f"The rule '{whole}' (`map`) cannot be applied. In '{cohort.name}', '{column}' has the values "
                f"{some(levels_of(cohort.clinical[column]), 8)}. Write it like {column}=NAME or {column}:OLD=NEW."
            )
    return [list(each.values()) for each in changes]


def _labels(cohort: Cohort, change: Change, others: Sequence[Cohort]) -> dict[str, str]:
    """A changed column reads as it does where it was at home. Its own unit stays true unless its values change."""
    home = next((each for each in others if each is not cohort and change.target in each.clinical), None)
    labels = {} if home is None else home.labels_of(change.target)
    if change.target == change.column and change.column in cohort.labels:
        labels.setdefault(change.target, cohort.label(change.column))
    if not change.levels and change.factor == 1:
        own = cohort.labels_of(change.column).items()
        labels |= {change.target + key.removeprefix(change.column): text for key, text in own if key != change.column}
    return labels


def mapped(cohort: Cohort, changes: Sequence[Change], others: Sequence[Cohort] = ()) -> Cohort:
    """A changed column takes the place of the old one, among the covariates too."""
    if not changes:
        return cohort
    by_column = {change.column: change for change in changes}
    names = {name: by_column[name].target if name in by_column else name for name in cohort.clinical}
    if (taken := pd.Index(names.values())).has_duplicates:
        twice = taken[taken.duplicated()][0]
        raise PrognosError(
            f"In '{cohort.name}', `map` would leave two columns called '{twice}'. Keep the rule to the cohort that "
            f"needs it, by COHORT/ before it, or rename the other too, as in {twice}=old_{twice}."
        )
    columns = {
        names[name]: by_column[name].applied(cohort.column(name)) if name in by_column else values
        for name, values in cohort.clinical.items()
    }
    labels = cohort.labels_of(*(name for name in cohort.clinical if name not in by_column))
    for change in changes:
        labels |= _labels(cohort, change, others)
    outcome = cohort.outcome
    if isinstance(outcome, Survival):
        outcome = replace(outcome, columns=tuple(names.get(name, name) for name in outcome.columns))
    return replace(
        cohort,
        clinical=pd.DataFrame(columns, cohort.samples),
        covariates=tuple(names[name] for name in cohort.covariates),
        labels=labels,
        outcome=outcome,
    )


def change_text(change: Change, before: Cohort, after: Cohort, verb: str = "was") -> str:
    """As in 'N stage was read as Lymph nodes, with 1, 2 or 3 as positive'."""
    groups: dict[str, list[str]] = {}
    levels = levels_of(before.clinical[change.column]) if change.levels else []
    # Values that stay are named too, since they may now read differently.
    for old in levels if len(levels) <= _MOST_LEVELS else change.levels:
        new = change.levels.get(old, old)
        shown = "missing" if new == MISSING else after.level(change.target, new)
        groups.setdefault(shown, []).append(before.level(change.column, old))
    parts = [f"{' or '.join(some(old, 4).rsplit(', ', 1))} as {new}" for new, old in groups.items() if old != [new]]
    parts += [] if change.factor == 1 else [f"values times {change.factor:g}"]
    name, target = before.label(change.column), after.label(change.target)
    start = f"{name} {verb} recoded" if change.target == change.column else f"{name} {verb} read as {target}"
    return start + (f", with {' and '.join(parts) if len(parts) < 3 else '; '.join(parts)}" if parts else "")
