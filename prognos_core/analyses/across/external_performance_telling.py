"""A frozen model's performance in another cohort, in words, tables and figures."""

from dataclasses import replace
from functools import partial
from typing import cast

import pandas as pd

from prognos_core.analyses.across.external_measures_telling import add_measures, attach, same_endpoint, validation_entry
from prognos_core.analyses.across.external_rivals_telling import add_rivals, rival_cautions, rival_table
from prognos_core.analyses.parts.citations import validation_citations
from prognos_core.analyses.parts.group_survival_telling import add_class_survival, add_group_survival
from prognos_core.analyses.parts.performance import Performance
from prognos_core.analyses.parts.performance_telling import (
    CUT_SERVES,
    ROC,
    add_probability_checks,
    against_chance,
    metric_key,
    metric_text,
    roc_of,
)
from prognos_core.analyses.patient.fit_equation_telling import add_equation
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.subtypes.known_labels_telling import add_known_labels
from prognos_core.analyses.titles import class_counts, classes_seen, models_named
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import counted
from prognos_core.data.outcome import Classes, Outcome, Survival
from prognos_core.data.sources.source import Upload
from prognos_core.figures.performance import roc
from prognos_core.figures.performance.calibration import calibration_figure
from prognos_core.frozen.card import Card
from prognos_core.frozen.file import RECALIBRATED_FILE, load_model, model_bytes, stored_model
from prognos_core.frozen.freezing import named
from prognos_core.frozen.model import Frozen, FrozenRisk, with_card
from prognos_core.methods.catalogue import HOSHIDA, citations
from prognos_core.validation.scoring import AT_THE_CUT

RECALIBRATION = "Recalibration"
# The usual advice for a validation that can tell a good model from a poor one.
_ADVISED_EVENTS = 100


def _assumptions(card: Card, outcome: Outcome) -> list[str]:
    notes = []
    if isinstance(outcome, Survival) and not card.unit:
        notes.append("The model's unit of time is not known; it is taken to be this cohort's.")
    if isinstance(outcome, Classes) and outcome.positive != card.classes[1]:
        notes.append(f"The model's class {card.classes[1]} was taken to be {outcome.positive}.")
    if not same_endpoint(card, outcome):
        notes.append(f"The model is for '{card.endpoint}' and this outcome is '{outcome.name}'. Are they the same?")
    return notes


def _reversal(performance: Performance) -> list[str]:
    if not (backwards := performance.reversed()):
        return []
    worst = min((performance.primary, "auc"), key=lambda metric: performance.metric(metric).loc[backwards[0], "high"])
    figure = "" if worst == performance.primary else f", with {metric_text(performance, backwards[0], worst)}"
    return [
        f"The ranking by {models_named(*backwards)} is clearly the wrong way round{figure}: the coding of the "
        "outcome or of a variable, or the sign of the expression values, may be reversed."
    ]


def _verdict(card: Card, cohort: Cohort, numbers: Numbers) -> Verdict:
    """Ranking, and predicted against observed. With another endpoint, a gap is no fault of the model."""
    target, performance = cohort.target(), numbers["performance"]
    whom = "other patients" if numbers["overlap"]["checked"] else "patients"
    chance = against_chance(performance, performance.models[0], cohort)
    answer = f"In {len(cohort):,} {whom}, the model {chance}."
    verdict = Verdict(answer, [metric_key(performance, model) for model in performance.models], _reversal(performance))
    mean, rate, low, high = numbers["recalibration"].loc[0, ["mean_predicted", "observed", "low", "high"]]
    basis = f"95% CI {low:.0%} to {high:.0%}; {len(target):,} patients"
    if isinstance(target, Survival):
        basis += f", {(target.time >= target.horizon).sum():,} of them followed that long"
    verdict.keys.append(Key(f"Predicted {card.predicted(target.horizon)}", f"{mean:.0%}"))
    verdict.keys.append(Key(f"Observed {cohort.predicted()}", f"{rate:.0%}", basis))
    gap = performance.metric("calibration_gap").iloc[0]
    if not same_endpoint(card, target):
        verdict.cautions.append("The predicted and the observed share compare only if they are one endpoint.")
    elif level := "high" if mean > high and gap["low"] > 0 else "low" if mean < low and gap["high"] < 0 else "":
        verdict.answer += f" Its probabilities are too {level} for these patients."
    return verdict


def _add_case_mix(result: Result, frozen: FrozenRisk, cohort: Cohort, numbers: Numbers, reading: str) -> None:
    """The metrics with and without the patients outside the training range."""
    patients, within = len(numbers["predictions"]), numbers["within"]
    ranges = "; ".join(
        f"{count:,} with {frozen.card.label(v.name)} not from {v.low:g} to {v.high:g}"
        for v in frozen.needed
        if (count := numbers["outside"].get(v.name))
    )
    kept = f"Kept, though outside the training range: {counted(patients - within, 'patient')} ({ranges})."
    if (rest := numbers.get("performance_within")) is None:
        too_few = f"The other {within:,} are too few, in one outcome or both, to judge the model on."
        result.verdict.cautions.append(f"{kept} {too_few}")
        return
    figures = " ".join(metric_key(rest, model).text for model in rest.models)
    without = f"Without them, in {within:,} patients, it {against_chance(rest, rest.models[0], cohort)}. {figures}"
    result.verdict.cautions.append(" ".join([kept, without, *_reversal(rest)]))
    result.methods += (
        " Metrics are also given without the patients whose clinical values lay outside the training range."
    )
    tables = [
        numbers["performance"].metrics.assign(included="all", patients=patients),
        rest.metrics.assign(included="within the training range", patients=within),
    ]
    table = pd.concat(tables).round(12).sort_index(kind="stable")
    columns = ["model", "metric", "included", "patients", "estimate", "low", "high"]
    title = "With and without the patients outside the training range"
    result.add_table("case_mix", table[columns], title, reading, "Case mix")


def _with_names(frozen: Frozen, cohort: Cohort) -> Frozen:
    """A recalibrated model predicts this cohort's endpoint, and keeps the old words for it only if that is the same."""
    frozen = named(frozen, cohort)
    new, old, *_ = frozen.card.lineage()
    event = old.event if same_endpoint(old, cohort.target()) else ""
    return with_card(frozen, labels=new.labels | old.display_names, event=event)


def _add_recalibrated(result: Result, content: bytes, cohort: Cohort) -> None:
    """The new model's file, and what a paper prints of it."""
    file, printed = Upload(RECALIBRATED_FILE, content), Result(Verdict(""))
    result.files[RECALIBRATED_FILE] = lambda: model_bytes(_with_names(load_model(file).parts, cohort))
    add_equation(printed, cast(FrozenRisk, _with_names(stored_model(content), cohort)))
    for name, caption in printed.table_captions.items():
        title, shown = f"{caption.title} of the recalibrated model", printed.shown.get(name)
        result.add_table(f"recalibrated_{name}", printed.tables[name], title, caption.text, shown=shown)
    for name in printed.files:
        result.files[f"recalibrated_{name}"] = partial(printed.files.__getitem__, name)


def _add_recalibration(result: Result, cohort: Cohort, numbers: Numbers) -> None:
    draw = partial(calibration_figure, numbers["recalibrated"])
    reading = "The refit used these patients' outcomes, so it looks good here by construction and is no validation."
    result.add_figure("recalibration", draw, "Calibration after refitting the level and slope", reading, RECALIBRATION)
    title = "Recalibration, apart from the validation"
    text = "No other table or figure uses the recalibrated probabilities. "
    if "recalibrated_model" in numbers:
        text += f"{RECALIBRATED_FILE} is a new model with them, for this cohort's platform and endpoint."
        _add_recalibrated(result, numbers["recalibrated_model"], cohort)
    else:
        text += (none := f"There is no recalibrated model to save: {numbers['not_recalibrated']}.")
        result.verdict.details.append(none)
    result.add_table("recalibration", numbers["recalibration"], title, text, RECALIBRATION)


def tell_risks(frozen: FrozenRisk, cohort: Cohort, numbers: Numbers) -> Result:
    """`cohort` has the patients who were judged, with their outcome in the model's terms."""
    card, target, performance = frozen.card, cohort.target(), numbers["performance"]
    cut = frozen.cut_text(target.horizon)
    result = Result(
        _verdict(card, cohort, numbers),
        methods=f"Discrimination and calibration were assessed for {cohort.predicted()}, with 95% intervals from a "
        f"bootstrap of patients. {cut} Recalibration is reported apart.",
        citations=[*citations([card.model]), *validation_citations(target)],
        notes=_assumptions(card, target),
    )
    if (events := int(target.event.sum())) < _ADVISED_EVENTS:
        result.notes.append(f"With {events} events the intervals are wide; about {_ADVISED_EVENTS} are advised.")
    if numbers["predictions"]["group"].nunique() == 1:
        result.notes.append(f"All patients are on one side of the cut. {cut} Another (`cut`) would divide them.")
    add_measures(result, cohort, numbers)
    result.verdict.cautions += rival_cautions(numbers)
    if rivals := numbers["rivals"]:
        add_rivals(result, table := rival_table(numbers), table, rivals, target)
        result.methods += "".join(f" {rival['methods']}" for rival in rivals)
    inside = pd.DataFrame([row[:3] for row in card.performance], columns=["model", "metric", "training_held_out"])
    metrics = performance.metrics.round(12).merge(inside[~inside["metric"].isin(AT_THE_CUT)], how="left")
    reading = f"For {cohort.predicted()}. {cut} {CUT_SERVES}"
    text = f"{reading} The last column is from the training cohort, for {card.predicted()}."
    result.add_table("metrics", metrics, "Metrics in this cohort", text, "Metrics")
    if len(performance.models) > 1:
        result.add_table("differences", performance.differences, "Paired differences", section="Metrics")
    if survival := numbers["survival"]:
        valid = f"{cut} The test is valid unless the cut was chosen by these patients' outcomes."
        add_group_survival(
            result, "risk_groups", "Risk groups", survival, cohort, reading=valid, with_ratio=not frozen.cut_is_typed
        )
    draw = partial(roc_of, performance.roc, performance.metric("auc"), performance.operating_points)
    result.add_figure("roc", draw, f"ROC curves for {cohort.predicted()}", roc.READING, ROC)
    add_probability_checks(result, performance)
    result.add_table("calibration", performance.calibration, "Calibration")
    if numbers["within"] < len(cohort):
        _add_case_mix(result, frozen, cohort, numbers, reading)
    attach(result, numbers["model"], [validation_entry(card, cohort, numbers)])
    _add_recalibration(result, cohort, numbers)
    return result


def tell_calls(cohort: Cohort, numbers: Numbers) -> Result:
    calls = numbers["calls"]
    answer = f"{sum(calls.values()):,} of {len(cohort):,} samples get a call."
    result = Result(Verdict(answer, [Key("Calls", class_counts(calls))]), citations=[HOSHIDA])
    if survival := numbers.get("survival"):
        seen = replace(survival, groups=classes_seen(survival.groups))
        add_group_survival(result, "survival", "Survival by call", seen, cohort)
        add_class_survival(result, survival, cohort)
    if "known" in numbers:
        add_known_labels(result, cohort, numbers["known"])
    return result
