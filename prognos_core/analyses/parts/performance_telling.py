"""Held-out performance in words, tables and figures."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from prognos_core.analyses.parts.group_survival import name_of_test
from prognos_core.analyses.parts.group_survival_telling import add_group_survival
from prognos_core.analyses.parts.modelling import SplitSettings
from prognos_core.analyses.parts.performance import Performance
from prognos_core.analyses.result import Key, Result
from prognos_core.analyses.titles import model_title, models_named
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.moments import gene_moments
from prognos_core.data.outcome import Survival
from prognos_core.figures.estimates import spread_figure
from prognos_core.figures.expression.heatmap import ordered_heatmap
from prognos_core.figures.performance import roc
from prognos_core.figures.performance.calibration import calibration_figure, decision_figure
from prognos_core.figures.survival.kaplan_meier import NO_TEST
from prognos_core.figures.theme import model_colours
from prognos_core.stats.intervals import interval_text, p_text
from prognos_core.validation.cuts import cut_percent
from prognos_core.validation.scoring import METRIC_TITLES

ROC = "ROC"
CUT_SERVES = "Accuracy, sensitivity, specificity and any net benefit are of those calls."
NADEAU = "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning 52: 239-281."


def validation_methods(cohort: Cohort, settings: SplitSettings) -> str:
    """The methods sentences on how performance was estimated."""
    plan = settings.plan()
    intervals = (
        "a bootstrap of patients"
        if plan.pooled
        else "each patient's influence on C and the AUC, with an allowance for overlapping splits, and for other "
        "metrics a widened form of Nadeau and Bengio's correction"
    )
    return (
        f"Prediction of {cohort.predicted()} was assessed by {plan.describe()} (seed {settings.seed}), on stratified "
        "splits shared by all models. Filtering, imputation, scaling, gene selection, tuning and cut-offs were "
        f"learned from the training side of each split. 95% intervals used {intervals}."
    )


def metric_text(performance: Performance, model: str, metric: str | None = None) -> str:
    """As in "Harrell's C 0.71 (95% CI 0.64 to 0.78)"."""
    return f"{METRIC_TITLES[metric or performance.primary]} {interval_text(*performance.metric(metric).loc[model])}"


def metric_key(performance: Performance, model: str, title: str = "") -> Key:
    """The main metric, under the model's title unless another is given."""
    label = f"{title or model_title(model)}, {METRIC_TITLES[performance.primary]}"
    estimate = performance.metric().loc[model]
    return Key.of(label, "not estimated" if pd.isna(estimate["estimate"]) else interval_text(*estimate))


def relation(gain: pd.Series) -> str:
    return "better than" if gain["low"] > 0 else "worse than" if gain["high"] < 0 else "not clearly different from"


def against_chance(performance: Performance, model: str, cohort: Cohort, plural: bool = False) -> str:
    """As in 'predicts relapse better than chance'. Harrell's C has no horizon, so none is named."""
    what = cohort.outcome.noun if isinstance(cohort.outcome, Survival) else cohort.predicted()
    predicts, does = ("predict", "do") if plural else ("predicts", "does")
    if model in performance.reversed():
        return f"{predicts} {what} worse than chance"
    if performance.metric().loc[model, "low"] > 0.5:
        return f"{predicts} {what} better than chance"
    return f"{does} not predict {what} clearly better than chance"


def model_answer(performance: Performance, model: str, cohort: Cohort) -> str:
    if pd.isna(performance.metric().loc[model, "estimate"]):
        return f"{models_named(model)} could not be judged on held-out patients. The notes say why."
    return f"In held-out patients, {models_named(model)} {against_chance(performance, model, cohort)}."


def cut_text(predictions: pd.DataFrame) -> str:
    """What the calls and the risk groups of a validation mean."""
    if predictions["cut"].isna().all():
        return "High risk is each classifier's own call."
    least, most = cut_percent(predictions["cut"].min()), cut_percent(predictions["cut"].max())
    cut = least if least == most else f"the event rate on the training side of each split ({least} to {most})"
    counts = predictions.groupby("model", sort=False)[["cut", "call"]].count()
    own = models_named(*counts.index[(counts["call"] > 0) & (counts["cut"] == 0)])
    but = f"; for {own} it is the classifier's own call" if own else ""
    return f"High risk is a predicted risk above {cut}{but}."


def reversal(performance: Performance) -> list[str]:
    """A caution, if a model is clearly below chance."""
    if not (models := performance.reversed()):
        return []
    return [
        f"Clearly below chance: {models_named(*models)}. The coding may be reversed in part of the cohort, though "
        "cross-validation can also do this where there is no signal."
    ]


def patients_heatmap(
    cohort: Cohort, genes: Iterable[str], name: str, scores: pd.Series, *groups: Any, **style: Any
) -> go.Figure:
    """The z-scores of these genes in the patients of `scores`, in that order, under their scores and outcomes."""
    expression = cohort.expression[list(genes)]
    mean, sd, _ = gene_moments(expression.to_numpy(float))
    target = cohort.target()
    states = pd.Series(target.states, cohort.samples, "category", target.name)
    tracks = {name: scores, "Outcome": states if isinstance(target, Survival) else cohort.seen(states)}
    return ordered_heatmap(((expression - mean) / sd).loc[scores.index], tracks, *groups, **style)


def roc_of(curves: pd.DataFrame, areas: pd.DataFrame, points: pd.DataFrame | None = None) -> go.Figure:
    """The curves of the models by which `areas` is indexed."""
    labels = {
        model: f"{model_title(model)}: AUC {interval_text(*row)}"
        for model, row in areas.dropna(subset="estimate").iterrows()
    }
    curves = curves[curves["model"].isin(labels)].dropna(subset="estimate")
    if len(labels) > 4:
        curves = curves.drop(columns=["low", "high"])
    return roc.roc_figure(curves, labels, model_colours(areas.index), points)


def add_metrics(result: Result, cohort: Cohort, performance: Performance, settings: SplitSettings) -> None:
    """The tables metrics, differences and predictions, and notes on what was left out. It may add to the verdict."""
    predictions, cut = performance.predictions, cut_text(performance.predictions)
    result.verdict.cautions += reversal(performance)
    result.methods = f"{result.methods} {cut}".strip()
    result.add_table(
        "metrics", performance.metrics, "Held-out metrics", f"For {cohort.predicted()}. {cut} {CUT_SERVES}"
    )
    if len(performance.models) > 1:
        result.add_table("differences", performance.differences, "Paired differences between models")
    result.add_table("predictions", predictions, "Held-out predictions", f"One row per model, split and patient. {cut}")
    result.notes += [note for note in performance.notes if note not in result.notes]
    if len(performance.failures):
        result.add_table("failures", performance.failures, "Fits that failed")
        splits = predictions["split"].nunique()
        for model, reasons in performance.failures.groupby("model", sort=False)["reason"]:
            result.notes.append(f"{models_named(model)} failed in {len(reasons)} of {splits} splits: {reasons.iloc[0]}")
    if undefined := performance.without_auc:
        result.notes.append(f"{undefined} test sets lack one of the two outcomes at the horizon, and so give no AUC.")
    if unlabelled := int((~cohort.target().labelled).sum()):
        result.notes.append(
            f"{unlabelled} patients were censored by {cohort.survival().at()}. Class methods cannot train on them, "
            "but all models predict them, and the metrics allow for censoring."
        )
    if settings.plan().pooled:
        result.notes.append(
            "Pooled leave-one-out scores make the AUC and C too low. The default takes them from folds."
        )
    result.citations.append(NADEAU)


def add_own_models(result: Result, described: dict[str, str]) -> None:
    """What the models were that the user gave as objects."""
    for name, description in described.items():
        result.methods += f" The model {name} was {description}."
    if described:
        result.notes.append(f"No command can repeat this result: {some(described, 20)} came from Python objects.")


def add_roc(result: Result, cohort: Cohort, performance: Performance) -> None:
    draw = partial(roc_of, performance.roc, performance.metric("auc"), performance.operating_points)
    reading = roc.READING + " Curves are means over splits; with up to four models they have 95% bands."
    result.add_figure("roc", draw, f"Held-out ROC curves for {cohort.predicted()}", reading, ROC)


def add_probability_checks(result: Result, performance: Performance) -> None:
    """Calibration and decision curves, for the models that give probabilities."""
    if len(performance.calibration):
        reading = "Patients are grouped by predicted risk. On the diagonal, the predicted risk is the one observed."
        result.add_figure("calibration", partial(calibration_figure, performance.calibration), "Calibration", reading)
        reading = "A model is useful at the thresholds where it lies above both 'treat all' and 'treat none'."
        draw = partial(decision_figure, performance.decision, performance.rate)
        result.add_figure("decision", draw, "Decision curves", reading)


def add_permutation_test(result: Result, performance: Performance, settings: SplitSettings) -> None:
    if performance.shuffles is None or performance.null is None:
        return
    section, metric = "Shuffled outcomes", performance.primary
    null, tests = (table[table["statistic"] == metric] for table in (performance.null, performance.shuffles))
    values = pd.DataFrame({model: rows.to_numpy() for model, rows in null.groupby("model", sort=False)["value"]})
    draw = partial(spread_figure, values, METRIC_TITLES[metric], 0.5, marks=tests.set_index("model")["observed"])
    reading = "Points are whole validations on shuffled outcomes; the diamond is the real one."
    result.add_figure("permutation", draw, section, reading)
    text = "p is the share of shuffles that did at least as well."
    result.add_table("permutation", performance.shuffles, "Permutation tests", text, section)
    result.methods += f" The whole procedure was repeated on {settings.permutations:,} permutations of the outcome."


def add_risk_groups(result: Result, cohort: Cohort, performance: Performance) -> None:
    """For survival: Kaplan-Meier curves of each model's cross-validated risk groups."""
    for model, survival in performance.risk_groups.items():
        test = NO_TEST
        if performance.shuffles is not None:
            p = performance.shuffles.set_index(["model", "statistic"]).loc[(model, "log_rank"), "p"]
            test = f"{name_of_test(survival.outcome)}, by permutation: {p_text(p)}"
        cut = cut_text(performance.predictions[performance.predictions["model"] == model])
        reading = f"Each patient was grouped by models that had not seen them. {cut}"
        title = f"Cross-validated risk groups: {model_title(model)}"
        add_group_survival(result, f"risk_groups_{model}", title, survival, cohort, test=test, reading=reading)


def add_performance(result: Result, cohort: Cohort, performance: Performance, settings: SplitSettings) -> None:
    """All of the above, and the spread over splits."""
    add_metrics(result, cohort, performance, settings)
    add_roc(result, cohort, performance)
    add_probability_checks(result, performance)
    add_permutation_test(result, performance, settings)
    add_risk_groups(result, cohort, performance)
    draw = partial(spread_figure, performance.spread, METRIC_TITLES[performance.primary], 0.5)
    reading = "Each point is one test set. A single split could have shown you any of them."
    result.add_figure("spread", draw, "Spread over splits", reading)
