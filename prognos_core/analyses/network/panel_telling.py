"""The result of marker panels."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.network.panel import EVERYONE, PanelSettings, compute
from prognos_core.analyses.parts import gene_evidence_telling as genes_test
from prognos_core.analyses.parts import performance_telling as held_out
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.parts.performance_telling import validation_methods
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.outcome import Outcome
from prognos_core.figures.estimates import interval_figure
from prognos_core.figures.theme import model_colours
from prognos_core.methods.catalogue import WINTER
from prognos_core.validation.scoring import METRIC_TITLES

PANELS = "Panels"


def added_value(evidence: Numbers, metric: pd.DataFrame, gain: pd.Series, target: Outcome) -> str:
    """An SVM on useless factors often scores below chance when held out, and beating that proves nothing."""
    clinical = metric.loc["clinical", "estimate"]
    text = genes_test.statement(evidence, gain, target, "marker", proven=metric.loc["both", "low"] > 0.5)
    if clinical < 0.5 and gain["estimate"] > 0:
        text += f" That change is inflated because the clinical factors alone score {clinical:.2f}, below chance."
    return text


def _corrected(evidence: Numbers, tried: int) -> Numbers:
    """By Bonferroni: among enough subgroups, useless markers pass in one."""
    tests = evidence["tests"]
    return evidence | {"tests": tests.assign(p=(tests["p"] * tried).clip(upper=1))}


def _tell_group(numbers: Numbers, cohort: Cohort, settings: PanelSettings, group: str, tried: int = 1) -> Result:
    """`tried` counts the subgroups in which the markers were tested."""
    performance, fitted = numbers["performance"], numbers["fitted"]
    metric, colours = performance.metric(), model_colours(performance.models)
    verdict = Verdict(f"In held-out patients, the panel {held_out.against_chance(performance, fitted[-1], cohort)}.")
    verdict.keys = [Key("The panel", some(map(cohort.label, numbers["kept"]), 12))] if group == EVERYONE else []
    verdict.keys.append(held_out.metric_key(performance, fitted[-1], group))
    result = Result(verdict)
    evidence = numbers["evidence"]
    if evidence is not None:
        gain = performance.difference("clinical").loc["both"]
        text = added_value(_corrected(evidence, tried), metric, gain, cohort.target())
        if tried > 1:
            text += f" That p is corrected for {tried} subgroups; the table has it uncorrected."
        verdict.cautions.append(text)
        genes_test.add_test_table(result, evidence, "markers")
    draw = partial(interval_figure, metric.loc[fitted], METRIC_TITLES[performance.primary], 0.5, colours)
    result.add_figure(
        "panels",
        lambda: draw().update_xaxes(range=[0, 1.01]),  # The same for every subgroup, so that they compare by eye.
        "Panels from markers, clinical factors and both",
        "Held-out means with 95% intervals; the dotted line is chance. Each split made its own cuts and removals.",
        PANELS,
    )
    text = "The final panel is from all the patients."
    result.add_table("panels", numbers["panels"], "What elimination kept", text, PANELS)
    held_out.add_metrics(result, cohort, performance, settings)
    held_out.add_roc(result, cohort, performance)
    held_out.add_permutation_test(result, performance, settings)
    held_out.add_risk_groups(result, cohort, performance)
    if numbers["interactions"] is not None:
        text = "A small FDR says that the marker's effect differs with the factor; a large one proves nothing."
        result.add_table("interactions", numbers["interactions"], "Marker by factor", text, "Interactions")
    return result


def _absorb(result: Result, part: Result, group: str, key: str, suffix: str) -> None:
    """Add a group's figures under its name, and its rows to the tables under `key`."""
    result.verdict.answer = result.verdict.answer or part.verdict.answer
    result.verdict.keys += part.verdict.keys
    result.verdict.cautions += [text if group == EVERYONE else f"{group}: {text}" for text in part.verdict.cautions]
    result.notes += [f"{group}: {note}" for note in part.notes]
    result.citations += part.citations
    for name, caption in part.figure_captions.items():
        draw = partial(part.figures.__getitem__, name)
        result.add_figure(name + suffix, draw, f"{group}. {caption.title}", caption.text, caption.section)
    for name, caption in part.table_captions.items():
        part.tables[name].insert(0, "subgroup", key)
        table = pd.concat([result.tables.get(name), part.tables[name]])
        result.add_table(name, table, caption.title, caption.text, caption.section)


@analysis("panel", "Marker panel", PanelSettings, compute)
def panel(numbers: Numbers, cohort: Cohort, settings: PanelSettings) -> Result:
    """Reduce a few markers and clinical factors to a panel by backward elimination, overall and in each subgroup.

    The main tables are `panels`, `test`, `metrics` and `interactions`, each with a column `subgroup`.
    """
    cohort = replace(cohort, expression=cohort.expression.iloc[:, :0], outcome=cohort.target())
    markers = ", ".join(map(cohort.label, numbers["markers"]))
    inner = "accuracy under leave-one-out" if settings.as_published else "concordance in 5 inner folds"
    result = Result(
        Verdict(""),
        methods=f"Markers ({markers}) were dichotomised at their training medians. Variables were removed "
        f"one at a time from a radial SVM while that improved its {inner}. {validation_methods(cohort, settings)} "
        "Interactions were tested by likelihood ratio in Cox or logistic models, with Benjamini-Hochberg correction.",
        citations=[WINTER],
    )
    if numbers["everyone"]["evidence"] is not None:
        genes_test.add_test_methods(result, "markers' uncut values")
    _absorb(result, _tell_group(numbers["everyone"], cohort, settings, EVERYONE), EVERYONE, EVERYONE, "")
    groups = {}
    if column := settings.subgroups:
        levels = cohort.groups(column)
        tried = sum(part.get("evidence") is not None for part in numbers["subgroups"].values())
        if tried > 1:
            result.methods += f" In subgroups, that test was corrected by Bonferroni's method for {tried} tests."
        for number, (level, part) in enumerate(numbers["subgroups"].items(), 1):
            key = f"{column} = {level}"
            groups[key] = group = f"{cohort.label(column)} = {cohort.level(column, level)}"
            if "error" in part:
                result.notes.append(f"{group} has no panel. {part['error']}")
            else:
                told = _tell_group(part, cohort.take(np.asarray(levels == level)), settings, group, tried)
                _absorb(result, told, group, key, f"_{number}")
        if lacking := levels.isna().sum():
            result.notes.append(f"{lacking} patients lack {cohort.label(column)}, and are in no subgroup.")
    if cohort.labels:
        labels = dict.fromkeys(("subgroup", "variable", "marker", "factor"), groups | cohort.labels)
        result.shown = {name: table.replace(labels) for name, table in result.tables.items()}
    if settings.signature is None or settings.candidates:
        result.verdict.cautions.append("These figures hold only if the markers were chosen on other patients.")
    return of_models(result, cohort)
