"""The figures and tables that a report can print, and those that its main text has unless the user picks others."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import zip_longest

import pandas as pd

from prognos_core.analyses.cohort.description import column_groups, compared_baseline, shown_baseline
from prognos_core.analyses.repeats import with_patients_known
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Classes
from prognos_core.reports.blocks import Picture
from prognos_core.reports.finished import patients
from prognos_core.reports.finished.of_result import SUMMARY, finished_tables
from prognos_core.reports.finished.table import Table

FIGURE, TABLE = "Figure", "Table"
_ROOM = {FIGURE: 7, TABLE: 7}
_MOST_CLASSES = 6
_HELD_OUT = f"table/{SUMMARY} figure/roc figure/calibration"
# What each analysis puts forward, the most telling first. Any other puts forward its first figure and table.
_LEADS = {
    "inspect": "table/baseline figure/pca",
    "survival": "figure/* table/hazard_ratios table/baseline",
    "cox": "table/hazard_ratios figure/forest table/subdistribution_ratios figure/subgroups",
    "ntp": "figure/* figure/survival",
    "rank": "table/signature figure/power_graph",
    "markers": "table/signature figure/contest table/contest figure/power_graph",
    "panel": _HELD_OUT,
    "validate": _HELD_OUT,
    "trees": _HELD_OUT,
    "fit": f"table/{SUMMARY} figure/calibration figure/nomogram figure/competing_points",
    "added-value": f"table/{SUMMARY} figure/gain table/test figure/roc",
    "compare": f"table/{SUMMARY} figure/leaderboard figure/gain",
    "scores": "table/performance figure/performance table/adjusted",
    "external": "table/measures figure/risk_groups figure/calibration",
    "pool": "table/pooled figure/forest",
    "external-across": "table/measures figure/* figure/c_index figure/subgroups",
    "cross-cohort": "table/metrics figure/leaderboard",
    "line-up": "table/overview",
}


@dataclass(frozen=True, eq=False)
class Exhibit:
    """Attributes:
    key: Names it for good, as COHORT/ANALYSIS/figure/NAME or COHORT/ANALYSIS/table/NAME.
    result: Where it comes from; None if it describes patients.
    """

    key: str
    title: str
    make: Callable[[], Table | Picture]
    result: Result | None = None

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def kind(self) -> str:
        return self.key.rsplit("/", 2)[1].capitalize()


def class_baseline(cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The classes compared, as numbers and as shown; None if the outcome has no such few classes."""
    if not isinstance(outcome := cohort.outcome, Classes) or len(outcome.levels) > _MOST_CLASSES:
        return None
    if not (columns := [name for name in patients.characteristics(cohort) if name != outcome.name]):
        return None
    classes = pd.Series(pd.Categorical(outcome.labels, outcome.levels), name=outcome.name)
    groups, seen = (column_groups(classes, readers) for readers in (None, cohort))
    numbers = compared_baseline(with_patients_known(cohort), groups, columns, seed=0)
    return numbers, shown_baseline(numbers, cohort, groups, seen)


def of_patients(cohorts: Sequence[Cohort]) -> Iterator[Exhibit]:
    """All cohorts side by side, and each by its classes."""
    if described := list(filter(patients.can_be_described, cohorts)):
        yield Exhibit("patients/table/baseline", patients.TITLE, cache(partial(patients.baseline_by_cohort, described)))
    for cohort in described:
        if (found := class_baseline(cohort)) and (table := patients.baseline_by_group(*found, cohort, "")).rows:
            title = f"{patients.TITLE}, by outcome" + f" ({cohort.name})" * (len(cohorts) > 1)
            yield Exhibit(f"{cohort.name}/patients/table/by_outcome", title, partial(replace, table, title=title))


def of_result(result: Result, tables: dict[str, pd.DataFrame], place: str) -> tuple[list[Exhibit], list[str]]:
    """Its exhibits, and the names of the tables that are too long to be one."""
    found, too_long = [], []
    for name, table in finished_tables(result, tables):
        if table is None:
            too_long.append(name)
        else:
            found.append(Exhibit(f"{place}/table/{name}", table.title, partial(replace, table), result))
    cohorts = result.cohort.names if isinstance(result.cohort, Cohorts) else ()
    for name, caption in result.figure_captions.items():
        # On a page, the tab says what such a figure shows.
        title = f"{caption.section}: {caption.title}" if caption.title in cohorts else caption.title
        picture = partial(Picture, title, caption.text, partial(result.figures.__getitem__, name))
        found.append(Exhibit(f"{place}/figure/{name.replace('/', '_')}", title, picture, result))
    return found, too_long


def _leads(result: Result, own: Sequence[Exhibit]) -> list[Exhibit]:
    patterns = _LEADS.get(result.provenance.analysis, "table/* figure/*").split()
    if (counts := result.tables.get("cohorts")) is not None and (counts["loaded"] != counts["patients"]).any():
        patterns.insert(1, "table/cohorts")
    found = (next((each for each in own if fnmatchcase(f"{each.kind.lower()}/{each.name}", p)), None) for p in patterns)
    return list(dict.fromkeys(filter(None, found)))


def default_main(exhibits: Sequence[Exhibit]) -> list[Exhibit]:
    """The patients, then each result's most telling exhibit, then each one's second, for as long as there is room."""
    results = dict.fromkeys(each.result for each in exhibits if each.result)
    leads = [_leads(result, [each for each in exhibits if each.result is result]) for result in results]
    taken, used = set(), Counter[str]()
    for turn, offers in enumerate(zip_longest(*leads)):
        for each in filter(None, offers):
            if turn == 0 or used[each.kind] < _ROOM[each.kind]:
                taken.add(each)
                used[each.kind] += 1
    first = [each for each in exhibits if each.result is None]
    return [*first, *(each for own in leads for each in own if each in taken)]


def picked(exhibits: Sequence[Exhibit], keys: Sequence[str] | None) -> list[Exhibit]:
    """In the order of `keys`, each of which may be just the end of one, such as 'cox/figure/forest'."""
    if keys is None:
        return default_main(exhibits)
    chosen = []
    for key in keys:
        found = [each for each in exhibits if each.key == key] or [e for e in exhibits if e.key.endswith(f"/{key}")]
        if len(found) != 1:
            problem = "fits several figures or tables" if found else "is no figure or table of these results"
            raise PrognosError(f"'{key}' {problem}. Choose from: {some((e.key for e in found or exhibits), 200)}.")
        chosen += found
    return list(dict.fromkeys(chosen))
