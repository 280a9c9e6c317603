"""Mappings that look right. They are only ever offered."""

import re
from collections import Counter
from dataclasses import dataclass

from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.levels import level_key
from prognos_core.data.outcome import DAYS_IN
from prognos_core.readers.clinical.follow_up import is_outcome
from prognos_core.readers.clinical.levels import levels_of
from prognos_core.readers.files.cells import name_key
from prognos_core.readers.several.mapping import Change

_MEANINGS = {
    "er": r"(er|o?estrogen_receptor)(_status|_ihc|_level|_status_by_ihc)?",
    "pr": r"(pg?r|progesterone_receptor)(_status|_ihc|_level|_status_by_ihc)?",
    "her2": r"(her2|erbb2)(_status|_ihc)?",
    "node": r"(lymph_?)?nod(es?|al)(_status|_positive)?|p?n_?stage|positive_nodes|ln_status",
    "grade": r"(histologic(al)?_|tumou?r_)?grade",
    "age": r"age(_at_diagnosis|_years|_at_dx)?",
    "size": r"(tumou?r_)?(size|diameter)(_in)?(_mm|_cm)?",
    "sex": r"sex|gender",
    "stage": r"(tumou?r_|ajcc_|figo_)?stage",
}
_NO, _YES = {"0", "negative", "no", "false", "absent", "n0", "pn0"}, {"1", "positive", "yes", "true", "present"}
_UNITS = ({"mm": 1.0, "cm": 10.0}, DAYS_IN)
_MOST_LEVELS = 6


@dataclass(frozen=True)
class Proposal:
    place: int
    change: Change

    def rules(self, cohorts: Cohorts) -> list[str]:
        """With the cohort's name only where another has that column too."""
        alone = sum(self.change.column in cohort.clinical for cohort in cohorts) == 1
        return self.change.rules("" if alone else f"{cohorts[self.place].name}/")


def _meaning(name: str) -> str:
    key = name_key(name)
    return next((meaning for meaning, pattern in _MEANINGS.items() if re.fullmatch(pattern, key)), key)


def _grade_key(level: str) -> str:
    key = re.sub(r"^g(?=\d$)", "", level_key(level))
    return {"i": "1", "ii": "2", "iii": "3", "iv": "4"}.get(key, key)


def _levels(own: list[str], theirs: list[str], counts: bool) -> dict[str, str] | None:
    """`counts` says that any number above 0 is a yes, as it is of nodes and of staining."""
    by_key = {_grade_key(level): level for level in theirs}
    if len(theirs) == 2 and (no := _NO & set(by_key)) and (yes := _YES & set(by_key)):
        by_key = dict.fromkeys(_NO, by_key[min(no)]) | dict.fromkeys(_YES, by_key[min(yes)])
        if counts and _NO & set(map(level_key, own)):
            by_key |= {key: by_key["1"] for key in map(level_key, own) if re.fullmatch(r"(p?n)?[1-9]\d*[a-c]?", key)}
    found = {level: by_key.get(_grade_key(level), level) for level in own}
    return {old: new for old, new in found.items() if old != new} if set(found.values()) & set(theirs) else None


def _change(cohort: Cohort, column: str, home: Cohort, target: str) -> Change | None:
    theirs, units = levels_of(home.clinical[target]), (cohort.unit_of(column), home.unit_of(target))
    if len(theirs) <= _MOST_LEVELS:
        levels = _levels(levels_of(cohort.clinical[column]), theirs, _meaning(target) in ("node", "er", "pr"))
        return None if levels is None else Change(column, target, levels)
    if cohort.clinical[column].dtype != home.clinical[target].dtype:
        return None
    sizes = next((sizes for sizes in _UNITS if set(units) <= set(sizes)), None)
    return Change(column, target, factor=sizes[units[0]] / sizes[units[1]] if sizes else 1.0)


def propose(cohorts: Cohorts) -> list[Proposal]:
    """Each variable takes the name and codes of the cohort in which it has its commonest name and fewest values."""
    found: dict[str, dict[int, str]] = {}
    for place, cohort in enumerate(cohorts):
        # Of two columns of one meaning, a covariate comes first.
        for name in dict.fromkeys([*cohort.covariates, *cohort.clinical]):
            if name not in cohort.doubts and not is_outcome(cohort, cohort.clinical[name]):
                found.setdefault(_meaning(name), {}).setdefault(place, name)
    proposals = []
    for columns in found.values():
        counts = Counter(columns.values())
        values = {at: cohorts[at].clinical[name].nunique() for at, name in columns.items()}
        home = min(columns, key=lambda at: (values[at] < 2, -counts[columns[at]], values[at] != 2))
        for place, column in columns.items():
            taken = column != columns[home] and columns[home] in cohorts[place].clinical
            change = None if place == home or taken else _change(cohorts[place], column, cohorts[home], columns[home])
            if change and change.rules():
                proposals.append(Proposal(place, change))
    return proposals
