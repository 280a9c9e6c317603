"""What may honestly be said of a division's groups, and the wording that the survival analyses share."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.analyses.parts.group_survival_telling import contrast_lines, who_fares_worse
from prognos_core.analyses.parts.performance_telling import metric_key, model_answer, reversal
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.survival.division import EVERYONE, Division, Rule, divide
from prognos_core.analyses.survival.factors import Factor
from prognos_core.analyses.titles import class_words
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.figures.survival.kaplan_meier import NO_TEST, kaplan_meier_figure
from prognos_core.stats.intervals import p_text, ratio_interval
from prognos_core.stats.survival.curves import curves_by_group

UNRELATED_ENTRY = "A subdistribution hazard ratio holds only if the time of entry is unrelated to the factor."
_FEW_EVENTS = 10


def ratio_text(row: pd.Series) -> str:
    """A row of `RatioModel.table` in words."""
    if np.isnan(row["hazard_ratio"]):
        return f"not available ({row['note']})"
    return f"{ratio_interval(row['hazard_ratio'], row['low'], row['high'])}, {p_text(row['p'])}"


def relabel(text: str, factor: Factor, cohort: Cohort) -> str:
    """A term or a message that begins with the factor's name, as readers see it."""
    if factor.kind == "clinical":
        return cohort.term(factor.name, text)
    rest = text.removeprefix(factor.name)
    return factor.labelled(cohort).name + (
        " ".join(map(class_words, rest.split(" "))) if factor.kind == "subtype" else rest
    )


def in_sentence(factor: Factor) -> str:
    """A clinical factor's name without the capital of a heading: 'age', but 'ER'."""
    first = factor.name.partition(" ")[0]
    heading = factor.kind == "clinical" and len(first) > 1 and first.isalpha() and first.istitle()
    return factor.name[0].lower() + factor.name[1:] if heading else factor.name


def hazard_name(outcome: Survival) -> str:
    return "Hazard" if outcome.causes is None else "Subdistribution hazard"


def ratio_key(row: pd.Series, kind: str = "Hazard") -> Key:
    return Key.of(f"{kind} ratio, {row['term']}", ratio_text(row))


def with_labels(table: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    """`labels` gives what readers see of variables, terms and groups."""
    columns = table.columns.intersection(["variable", "term", "among", "group", "subgroup"])
    return table.assign(**{name: table[name].map(lambda text: labels.get(text, text), "ignore") for name in columns})


def _test_text(division: Division, tests: pd.DataFrame, outcome: Survival) -> str:
    p, *trend = map(p_text, tests["p"])
    name = "log-rank" if outcome.causes is None else "Gray's test"
    if division.factor.performance is not None:
        return f"{name} by permutation, {p}"
    if division.search is not None:
        return f"{p}, corrected for {len(division.search.cuts):,} possible cuts"
    return "; trend ".join([f"{name} {p}", *trend])


def _answer(division: Division, ratios: pd.DataFrame, p: float, cohort: Cohort) -> str:
    factor, outcome, name = division.factor, cohort.survival(), in_sentence(division.factor)
    if np.isnan(p):
        return f"The groups of {name} cannot be compared: no event tells them apart."
    if division.by_level:
        answer = who_fares_worse(outcome, division.groups, p, name)
    else:
        levels = division.levels.rename_categories(lambda level: level if level[0] == "Q" else level.lower())
        article = "a " if factor.kind == "signature" else ""
        answer = who_fares_worse(
            outcome, levels, p, name, f"with {article}{{}} " + name.replace("{", "{{").replace("}", "}}")
        )
    if factor.numeric and p >= 0.05 and len(ratios) and ratios["p"].iloc[0] < 0.05:
        trend = "rises" if ratios["hazard_ratio"].iloc[0] > 1 else "falls"
        return f"The risk of {outcome.noun} {trend} with {name}, though these groups do not clearly differ."
    return answer


def verdict(division: Division, ratios: pd.DataFrame, tests: pd.DataFrame, cohort: Cohort) -> tuple[Verdict, str]:
    """The verdict on a division as readers see it, and the test in a line short enough for a figure."""
    factor, said, line = division.factor, Verdict(""), ""
    if (performance := factor.performance) is not None:
        said.answer = model_answer(performance, performance.models[0], cohort)
        said.keys, said.cautions = [metric_key(performance, performance.models[0])], reversal(performance)
    elif len(ratios) and (factor.numeric or len(ratios) == 1):
        said.keys.append(ratio_key(ratios.iloc[0], hazard_name(cohort.survival())))
    if tests.empty:
        said.cautions.append("Its groups get a p-value only from shuffled outcomes (`permutations`).")
        return said, NO_TEST
    p = tests["p"].iloc[0]
    said.answer = _answer(division, ratios, p, cohort)
    if not np.isnan(p):
        test = _test_text(division, tests, cohort.survival())
        groups = f"Split {division.how}, the groups" if factor.numeric else f"The groups of {in_sentence(factor)}"
        said.keys.append(Key(groups, "differ" if p < 0.05 else "do not clearly differ", test))
        line = test.replace("log-rank", "Log-rank", 1)
    return said, line


def ratio_lines(division: Division, ratios: pd.DataFrame, outcome: Survival) -> list[str]:
    """The ratios between the curves. Groups that were searched for, or learned from these outcomes, have none."""
    if ratios.empty or division.search is not None or division.factor.performance is not None:
        return []
    prefix = "Group: " if division.factor.numeric else f"{division.factor.name}: "
    between = ratios[ratios["term"].str.startswith(prefix)]
    return contrast_lines(between.assign(term=between["term"].str.removeprefix(prefix)), outcome)


def methods(division: Division, among: str, outcome: Survival) -> str:
    who = "Patients were" if among == EVERYONE else f"The group {among} was"
    how = f" {division.how}" if division.factor.numeric else ""
    text = f"{who} split by {division.factor.name}{how}. "
    if outcome.causes is None:
        text += "Hazard ratios came from Cox models with Efron's method for ties. "
        test, statistic = "the log-rank test", "log-rank"
    else:
        text += "Subdistribution hazard ratios came from Fine-Gray models, with robust intervals. "
        test, statistic = "Gray's test", "Fine-Gray score"
    if division.search is None:
        return f"{text}Groups were compared by {test}."
    return text + (
        f"The p-value of the cut was corrected for the search, by the maximally selected {statistic} statistic in "
        f"{len(division.search.null):,} permutations."
    )


def add_cautions(result: Result, division: Division, among: str, comparison: Numbers, cohort: Cohort) -> None:
    if (p := comparison["drift_p"]) < 0.05:
        result.verdict.cautions.append(
            f"In {among}, the effect of {division.factor.name} seems to change over time ({p_text(p)}), so its hazard "
            "ratio is an average. The restricted mean does not assume a constant ratio."
        )
    if division.search is not None:
        result.verdict.cautions.append(
            "A cut chosen while looking at the outcomes exaggerates the gap between its groups, so they get no hazard "
            "ratio and no ordinary p-value. Quote the continuous hazard ratio."
        )
    if cohort.survival().demands >= {"entry", "causes"}:
        result.verdict.cautions.append(f"{UNRELATED_ENTRY} The curves and Gray's test do not need that.")
    if (events := int(cohort.survival().event[division.rows].sum())) < _FEW_EVENTS:
        result.verdict.cautions.append(f"Events in {among}: only {events}. Intervals and p-values are rough.")


def median_split_figure(cohort: Cohort, gene: str, line: str) -> go.Figure:
    """The curves of a gene that was picked for its result, so that `line` stands in place of a p-value."""
    outcome = cohort.survival()
    groups = divide(Factor("gene", gene, cohort.expression[gene]), Rule("median"), outcome).groups
    return kaplan_meier_figure(curves_by_group(outcome, groups), outcome, line)
