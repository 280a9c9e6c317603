"""Who was studied: the flow of patients, and their characteristics by cohort or by group."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from prognos_core.analyses.cohort.description import MOST_LEVELS, baseline_numbers, flow_table, follow_up_table
from prognos_core.analyses.identifiers import identifiers
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.analyses.titles import shown_flow
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import endpoint
from prognos_core.data.errors import counted
from prognos_core.data.outcome import Classes, Survival
from prognos_core.readers.clinical.subgroups import FEWEST_IN_A_SUBGROUP
from prognos_core.reports.finished import cells
from prognos_core.reports.finished.table import Footnotes, Row, Table

TITLE = "Characteristics of the patients"
# The space keeps it apart from a level of that name.
_MISSING, _TOO_FEW = "Missing ", "too few"
_READING = "Values are median (quartiles), or number (% of those whose value is known)."
_TESTS = {
    "Wilcoxon": "Wilcoxon rank-sum test",
    "Kruskal-Wallis": "Kruskal-Wallis test",
    "chi-square": "Pearson's chi-square test",
    "Fisher": "Fisher's exact test",
    "Fisher, simulated": "Fisher's test, with a simulated p-value",
}
# For each variable, the cell of each level. A measurement's only level is ''.
type _Column = dict[str, dict[str, str]]


def flow(cohorts: Sequence[Cohort]) -> Table:
    rows, several = [], len(cohorts) > 1
    for cohort in cohorts:
        rows += [Row((cohort.name, "", ""), heading=True)] if several else []
        for step, excluded, remaining in shown_flow(flow_table(cohort), cohort).itertuples(index=False):
            left_out = f"{excluded:,}" if excluded else cells.NONE
            rows.append(Row((step, left_out, f"{remaining:,}"), indented=several))
    note = "An analysis that leaves out further patients gives its own numbers."
    return Table("Patient flow", ("Step", "Excluded", "Remaining"), tuple(rows), (note,))


def characteristics(cohort: Cohort) -> Sequence[str]:
    """The covariates, or else every column that was known at the start."""
    return cohort.covariates or (clinical_factors(cohort) if cohort.outcome else list(cohort.clinical))


def _count(count: int, of: int) -> str:
    return f"{count:,} ({cells.percent(count / of)})"


def _headings(numbers: pd.DataFrame, cohort: Cohort) -> dict[str, str]:
    """Of the variables that can be summed up, and that name nobody."""
    summed = numbers[numbers["median"].notna() | numbers["share"].notna()]["variable"].unique()
    private = identifiers(cohort).id_columns
    headings = {name: cohort.heading(name) for name in summed if name not in private}
    uses = Counter(headings.values())
    return {name: f"{text} [{name}]" if uses[text] > 1 else text for name, text in headings.items()}


def _columns(numbers: pd.DataFrame, cohort: Cohort, headings: Mapping[str, str]) -> list[_Column]:
    """From `baseline_numbers`: for everyone, and then for each group."""
    columns: dict[str, _Column] = {group: {} for group in numbers["group"]}
    for name, heading in headings.items():
        own = numbers[numbers["variable"] == name]
        quartiles = own[["q1", "median", "q3"]].astype(float)
        # Halves and quarters of whole numbers need one decimal at most.
        whole = quartiles.min(axis=None) >= 10 and (quartiles % 1).any(axis=None)
        form = cells.fixed(1) if whole and quartiles.max(axis=None) < 1000 else cells.form_of(quartiles)
        for row in own.to_dict("records"):
            known, levels = row["patients"] - row["missing"], columns[row["group"]].setdefault(heading, {})
            if pd.notna(row["share"]):
                levels[cohort.level(name, row["level"])] = _count(row["count"], known)
            elif known >= FEWEST_IN_A_SUBGROUP:
                levels[""] = cells.interval_cell(row["median"], row["q1"], row["q3"], form)
            else:
                levels[""] = _TOO_FEW if known else cells.NONE
            levels[_MISSING] = f"{row['missing']:,}"
    return list(columns.values())


def _rows(columns: Sequence[_Column], tests: Mapping[str, str] | None = None) -> Iterator[Row]:
    for variable in dict.fromkeys(name for column in columns for name in column):
        own = [column.get(variable, {}) for column in columns]
        first = [each.get("", "") if each else cells.NONE for each in own]
        yield Row((variable, *first, *([] if tests is None else [tests[variable]])), heading=True)
        for level in sorted(dict.fromkeys(level for each in own for level in each if level), key=_MISSING.__eq__):
            row = [each.get(level, cells.NONE if each else "") for each in own]
            if level != _MISSING or set(row) - {"0", ""}:
                yield Row((level.strip(), *row, *([""] if tests is not None else [])), indented=True)


def _reading(rows: Sequence[Row]) -> str:
    used = {cell for row in rows for cell in row.cells}
    few = f" Quartiles of fewer than {FEWEST_IN_A_SUBGROUP} patients are not given." if _TOO_FEW in used else ""
    return _READING + few + (f" {cells.NONE}, not recorded or not used." if cells.NONE in used else "")


def _outcome(cohort: Cohort) -> dict[str, str]:
    if isinstance(outcome := cohort.outcome, Survival):
        _, median, low, high, unit = follow_up_table(outcome).iloc[0]
        form = cells.form_of(pd.Series([median, low, high], dtype=float))
        length = cells.interval_cell(median, low, high, form, cells.NOT_REACHED)
        events = {f"Events: {endpoint(cohort)}": _count(int(outcome.event.sum()), len(cohort))}
        if outcome.causes is not None:
            events["Competing events"] = _count(int(outcome.competed.sum()), len(cohort))
        return events | {f"Median follow-up{f', {unit}' if unit else ''} (95% CI)": length}
    if isinstance(outcome, Classes) and len(outcome.levels) <= MOST_LEVELS:
        name, counts = cohort.label(outcome.name), Counter(outcome.labels)
        return {f"{name}: {cohort.level(outcome.name, at)}": _count(counts[at], len(cohort)) for at in outcome.levels}
    return {}


def can_be_described(cohort: Cohort) -> bool:
    """A summary of a handful of patients would give their values away."""
    return len(cohort) >= FEWEST_IN_A_SUBGROUP and (cohort.outcome is not None or cohort.clinical.shape[1] > 0)


def baseline_by_cohort(cohorts: Sequence[Cohort]) -> Table:
    """Without tests: cohorts may share patients, and code a variable each in its own way."""
    columns = []
    for cohort in cohorts:
        numbers = baseline_numbers(cohort, columns=characteristics(cohort))
        columns.append(next(iter(_columns(numbers, cohort, _headings(numbers, cohort))), {}))
    rows, outcomes = list(_rows(columns)), list(map(_outcome, cohorts))
    if labels := dict.fromkeys(label for outcome in outcomes for label in outcome):
        rows.append(Row(("Outcome", *[""] * len(cohorts)), heading=True))
        for label in sorted(labels, key=lambda label: label.startswith("Median follow-up")):
            rows.append(Row((label, *(each.get(label, cells.NONE) for each in outcomes)), indented=True))
    notes = _reading(rows)
    if any(isinstance(cohort.outcome, Survival) for cohort in cohorts):
        late = any(cohort.outcome and "entry" in cohort.outcome.demands for cohort in cohorts)
        notes += f" Follow-up is by reverse Kaplan-Meier{', from entry' if late else ''}; CI, confidence interval"
        notes += "; NR, not reached." if any(cells.NOT_REACHED in str(each.values()) for each in outcomes) else "."
    headings = (f"{cohort.name}\nn = {len(cohort):,}" for cohort in cohorts)
    return Table(TITLE, ("Characteristic", *headings), tuple(rows), (notes,))


def baseline_by_group(numbers: pd.DataFrame, shown: pd.DataFrame, cohort: Cohort, text: str) -> Table:
    """From `baseline_numbers` or `compared_baseline`. `shown` is their `shown_baseline`, which names the groups."""
    headings, footnotes, tests = _headings(numbers, cohort), Footnotes(), None
    sizes = numbers.groupby("group", sort=False)["patients"].first()
    # A group with nobody, or with no known value, has a heading but no numbers.
    titles = [title.rpartition(" (n = ") for title in shown.columns[2:] if " (n = " in title]
    titles = [each for each in titles if each[2] != "0)"]
    names = [name for name, _, _ in titles] if len(titles) == len(sizes) else list(sizes.index)
    if "p" in numbers:
        first = numbers.drop_duplicates("variable").set_index("variable").loc[list(headings)]
        tests = {
            headings[str(name)]: cells.p_cell(p) + footnotes.mark(_TESTS.get(test, test))
            for name, test, p in first[["test", "p"]].itertuples()
        }
    rows = tuple(_rows(_columns(numbers, cohort, headings), tests))
    caveat = "Tests leave out missing values, and are not corrected for their number." if tests else ""
    note = f"{_reading(rows)} {caveat}"
    if ungrouped := int(sizes.iloc[0] - sizes.iloc[1:].sum()):
        note += f" In no group, and counted only under All: {counted(ungrouped, 'patient')}."
    columns = (f"{name}\nn = {size:,}" for name, size in zip(["All", *names[1:]], sizes, strict=True))
    headers = ("Characteristic", *columns, *(["p"] if tests is not None else []))
    return Table(f"{TITLE}, by group", headers, rows, (f"{note} {text}".strip(), *footnotes))
