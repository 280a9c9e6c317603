"""The result of splitting patients by one factor or two."""

from dataclasses import replace
from functools import partial

import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.cohort.description import BASELINE_TESTS, shown_baseline
from prognos_core.analyses.parts.citations import AALEN_JOHANSEN, KAPLAN_MEIER
from prognos_core.analyses.parts.group_survival_telling import add_group_survival, curve_methods, median_title
from prognos_core.analyses.parts.performance_telling import cut_text, validation_methods
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.survival import group_comparison_telling as comparisons
from prognos_core.analyses.survival.division import EVERYONE, Division, nested_groups
from prognos_core.analyses.survival.factors import Factor
from prognos_core.analyses.survival.group_comparison_telling import relabel, with_labels
from prognos_core.analyses.survival.split import UNSPLIT, SurvivalSettings, compute
from prognos_core.analyses.titles import classes_seen
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.figures.survival.diagnostics import CUT_READING, cut_search_figure
from prognos_core.figures.theme import nested_colours

NUMBERS = "Numbers"
_SECOND_SPLIT = "Second split"
_MOST_LINES = 8  # in the corner of a figure
HOTHORN = (
    "Hothorn T, Lausen B (2003). On the exact distribution of maximally selected rank statistics. "
    "Computational Statistics & Data Analysis 43(2): 121-137."
)


def _labels(numbers: Numbers, cohort: Cohort) -> dict[str, str]:
    """What readers see of each group and term."""
    labels: dict[str, str] = {}
    first, inner = numbers["first"], numbers["inner"]
    for among, division in ({EVERYONE: first} | inner).items():
        names, seen = division.groups.categories, division.labelled(cohort).groups.categories
        terms = numbers["comparisons"].get(among, {}).get("hazard_ratios", {}).get("term", ())
        labels |= {term: relabel(term, division.factor, cohort) for term in terms}
        for name, label in zip(names, seen, strict=True):
            labels[f"Group: {name} vs {names[0]}"] = f"Group: {label} vs {seen[0]}"
            labels |= {name: label} if among == EVERYONE else {f"{among}, {name}": f"{labels[among]}, {label}"}
    return labels


def _factor_methods(factor: Factor, cohort: Cohort, settings: SurvivalSettings) -> str:
    if (performance := factor.performance) is None:
        return factor.methods
    text = (
        f"Patients were put in risk groups by the model {factor.name}, each by fits and cut-offs that had not seen "
        f"them. {validation_methods(cohort, settings.validation())} {cut_text(performance.predictions)}"
    )
    if performance.shuffles is not None:
        text += f" The p-value came from repeating all of this on {settings.permutations:,} shuffles of the outcome."
    return text


def _add_cut_searches(result: Result, divisions: dict[str, Division]) -> None:
    for number, (among, division) in enumerate(divisions.items(), 1):
        if division.search is not None:
            draw = partial(cut_search_figure, division.search, division.cut, division.factor.name)
            title = f"Every cut of {division.factor.name} in {among}"
            result.add_figure(f"cut_search_{number}", draw, title, CUT_READING, "Cut search")
            result.citations.append(HOTHORN)


def _add_numbers(result: Result, numbers: Numbers, outcome: Survival) -> None:
    competing = outcome.causes is not None
    source = f"From {outcome.for_risk().regression} models, with 95% intervals."
    for name, title, text in (
        ("hazard_ratios", f"{comparisons.hazard_name(outcome)} ratios", source),
        ("tests", "Tests", "Chi-square statistics; for a searched cut, a z-score."),
    ):
        if tables := {among: each[name] for among, each in numbers["comparisons"].items() if len(each[name])}:
            result.add_table(name, pd.concat(tables, names=["among"]).reset_index("among"), title, text, NUMBERS)
    del result.tables["survival"], result.table_captions["survival"]
    text = "An empty median was not reached."
    result.add_table("medians", numbers["survival"].medians, median_title(outcome), text, NUMBERS)
    time, until = numbers["time"], numbers["until"]
    text = "With 95% intervals. A group that was not followed that long has no value."
    title = f"{'Incidence' if competing else 'Free'} of {outcome.noun} at {outcome.at(time)}"
    result.add_table("landmark", numbers["landmark"], title, text, NUMBERS)
    spent = "lost to" if competing else "free of"
    title = f"Restricted mean: time {spent} {outcome.noun} in the first {outcome.at(until)}"
    text = "Differences are from the first group. They need no proportional hazards."
    if until < time:
        text += " The limit is the shortest follow-up of a group."
    result.add_table("restricted_mean", numbers["restricted_mean"], title, text, NUMBERS)


def _add_patients(result: Result, cohort: Cohort, groups: pd.Categorical, factors: list[Factor]) -> None:
    outcome = cohort.survival()
    patients = {"sample": cohort.samples, **outcome.as_columns(), "group": groups}
    values = {column: factor.values.array for column, factor in zip(("value", "second_value"), factors, strict=False)}
    result.add_table("groups", pd.DataFrame(patients | values), "Each patient's group")
    for name, factor in zip(("genes", "second_genes"), factors, strict=False):
        if factor.members is not None:
            result.add_table(name, factor.members, f"The genes of {factor.name}")


def _add_baseline(result: Result, numbers: Numbers, cohort: Cohort, labels: dict[str, str], learned: bool) -> None:
    table, groups = numbers["baseline"], numbers["survival"].groups
    text = f"Percentages are of the patients whose value is known. {BASELINE_TESTS}"
    text += " Variables that the model uses differ by design." if learned else ""
    shown = shown_baseline(table, cohort, groups, groups.rename_categories(labels))
    result.add_table("baseline", table, "Baseline characteristics by group", text, "Baseline table", shown)


def _add_curves(
    result: Result, numbers: Numbers, cohort: Cohort, divisions: dict[str, Division], lines: dict[str, str]
) -> None:
    inner = {among: division for among, division in divisions.items() if among != EVERYONE}
    first, name = divisions[EVERYONE], "first_split" if inner else "survival"
    title = f"{first.factor.name} {first.how}" if first.factor.numeric else f"By {first.factor.name}"
    if inner:
        groups, second = nested_groups(first, inner), next(iter(inner.values())).factor
        line = "\n".join(f"In {among}, by {second.name}:\n{lines[among]}" for among in inner if lines.get(among))
        line = line if line.count("\n") < _MOST_LINES else ""
        both, colours = replace(numbers["survival"], groups=groups), nested_colours(first.groups, groups)
        add_group_survival(
            result, "survival", f"{title}, then by {second.name}", both, cohort, test=line, colours=colours
        )
    add_group_survival(result, name, title, replace(numbers[name], groups=first.groups), cohort, test=lines[EVERYONE])


def _split_notes(numbers: Numbers, cohort: Cohort, labels: dict[str, str]) -> list[str]:
    inner, notes = list(numbers["inner"].values()), []
    for group, reason in numbers["refusals"].items():
        notes.append(UNSPLIT.format(labels[group], relabel(reason, inner[0].factor, cohort)))
    if inner and len(numbers["comparisons"]) == 1:
        notes.append("A second split that involves a learned score gets no p-value.")
    elif inner and numbers["first"].search is not None:
        notes.append("The second split's p-values take the first cut as given: moving it to improve them voids them.")
    if missing := int(numbers["survival"].groups.isna().sum()):
        notes.append(f"Patients left out because they lack a value: {missing:,} of {len(cohort):,}.")
    return notes


def _add_second_split(verdict: Verdict, among: str, said: Verdict) -> None:
    """One key number for all the groups that were split again, so that none of their answers folds away."""
    test = f" ({said.keys[-1].interval})" if said.keys else ""
    finding = f"Within {among}: {said.answer.removesuffix('.')}{test}"
    if verdict.keys and verdict.keys[-1].label == _SECOND_SPLIT:
        finding = f"{verdict.keys.pop().value}. {finding}"
    verdict.keys.append(Key(_SECOND_SPLIT, finding))
    verdict.cautions += said.cautions
    verdict.details += [f"Within {among}: {key.text}" for key in said.keys]


@analysis("survival", "Survival by group", SurvivalSettings, compute, once=True)
def survival(numbers: Numbers, cohort: Cohort, settings: SurvivalSettings) -> Result:
    """Do patients fare differently when split by a gene, a score or a clinical factor? Draws Kaplan-Meier curves.

    Tables: `hazard_ratios`, `tests`, `medians`, `landmark`, `restricted_mean`, `baseline`, and `groups` per patient.
    With a competing event the curves are of cumulative incidence, which the table `incidence` holds.
    """
    labels, named = _labels(numbers, cohort), {EVERYONE: numbers["first"]} | numbers["inner"]
    divisions = {labels.get(among, among): division.labelled(cohort) for among, division in named.items()}
    factors = [division.factor for division in divisions.values()][:2]
    estimator = KAPLAN_MEIER if cohort.survival().causes is None else AALEN_JOHANSEN
    result = Result(
        Verdict(""),
        f"Survival by {' and '.join(factor.name for factor in factors)}",
        citations=[estimator, *(citation for factor in factors for citation in factor.citations)],
        notes=_split_notes(numbers, cohort, labels),
    )
    methods, lines = [_factor_methods(factor, cohort, settings) for factor in factors], {}
    for group, comparison in numbers["comparisons"].items():
        among = labels.get(group, group)
        division = divisions[among]
        ratios = with_labels(comparison["hazard_ratios"], labels)
        said, line = comparisons.verdict(division, ratios, comparison["tests"], cohort)
        drawn = comparisons.ratio_lines(division, ratios, cohort.survival())
        lines[among] = "\n".join([*drawn, line]).strip()
        if group == EVERYONE:
            result.verdict = said
        else:
            _add_second_split(result.verdict, among, said)
        if division.factor.performance is None:
            methods.append(comparisons.methods(division, among, cohort.survival()))
            comparisons.add_cautions(result, division, among, comparison, cohort)
    methods.append(curve_methods(cohort.survival()))
    result.methods = " ".join(dict.fromkeys(filter(None, methods)))
    _add_curves(result, numbers, cohort, divisions, lines)
    _add_cut_searches(result, divisions)
    _add_numbers(result, numbers, cohort.survival())
    _add_patients(result, cohort, numbers["survival"].groups, factors)
    result.notes += [note for factor in factors for note in factor.notes]
    result.verdict.cautions[:0] = [caution for factor in factors for caution in factor.cautions()]
    result.shown = {name: with_labels(table, labels) for name, table in result.tables.items()}
    for column, factor in zip(("value", "second_value"), factors, strict=False):
        if factor.kind == "subtype":
            result.shown["groups"][column] = classes_seen(result.shown["groups"][column])
    if numbers.get("baseline") is not None:
        _add_baseline(result, numbers, cohort, labels, any(factor.kind == "model" for factor in factors))
    return result
