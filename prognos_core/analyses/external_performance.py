"""A frozen model's predictions against what happened in another cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import logit

from prognos_core.analyses.group_survival import add_group_survival
from prognos_core.analyses.known_labels import add_known_labels, label_column
from prognos_core.analyses.performance import ROC, add_probability_checks, metric_text, roc_of
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Survival, Target
from prognos_core.figures import roc
from prognos_core.figures.calibration import calibration_figure
from prognos_core.frozen.model import NO_CALL, RISK_GROUPS, FrozenRisk
from prognos_core.methods.base import calibrated
from prognos_core.methods.catalogue import HOSHIDA, MODELS
from prognos_core.stats.intervals import p_text
from prognos_core.stats.metrics import Truth, brier
from prognos_core.validation.held_out import HeldOut, Part
from prognos_core.validation.scoring import Scores

RECALIBRATION = "Recalibration"
_FEWEST_EVENTS = 4
# The usual advice for a validation that can tell a good model from a poor one.
_ADVISED_EVENTS = 100


def _scores(outputs: dict[str, np.ndarray], samples: pd.Index, target: Target) -> Scores:
    """All patients are one test set, so intervals come from a bootstrap of patients."""
    part = Part("external", np.arange(len(samples)), np.stack(list(outputs.values()), axis=1))
    return Scores(HeldOut(list(outputs), samples, Truth.of(target), [part]))


def _outputs(frozen: FrozenRisk, features: pd.DataFrame, predictions: pd.DataFrame) -> dict[str, np.ndarray]:
    models = {frozen.card.model: (frozen.model, "probability")}
    if predictions["clinical_probability"].notna().all():
        models.setdefault("clinical", (frozen.clinical, "clinical_probability"))
    return {
        name: np.array(model.predict_all(features)._replace(probability=predictions[column].to_numpy()), float)
        for name, (model, column) in models.items()
    }


def _add_recalibration(result: Result, scores: Scores, probability: np.ndarray, target: Target) -> None:
    chance = np.clip(probability, 1e-9, 1 - 1e-9)
    link = logit(chance) if target.time is None else np.log(-np.log1p(-chance))
    fit = calibrated(link, Target(target.poor, target.time, target.horizon))
    updated = fit.probability(link[:, None], np.array([target.horizon or 0.0])).value[:, 0]
    truth = scores.held_out.truth
    versions = {"as frozen": probability, "recalibrated": updated}
    rows = [(name, values.mean(), truth.rate, float(brier(values, truth))) for name, values in versions.items()]
    outputs = {name: np.array([values, values, values >= 0.5, values >= 0.5]) for name, values in versions.items()}
    result.add_figure(
        "recalibration",
        calibration_figure(_scores(outputs, scores.held_out.samples, target).calibration()),
        "Calibration after refitting the level and slope",
        "The refit used these patients' outcomes, so it looks good here by construction and is no validation.",
        RECALIBRATION,
    )
    result.add_table(
        "recalibration",
        pd.DataFrame(rows, columns=["probabilities", "mean_predicted", "observed", "brier"]).assign(
            slope_applied=[1.0, fit.coefficients[0]]
        ),
        "Recalibration, apart from the validation",
        "No other table or figure uses the recalibrated probabilities, and the model file is not changed.",
        RECALIBRATION,
    )


def judge_risks(frozen: FrozenRisk, cohort: Cohort, features: pd.DataFrame, predictions: pd.DataFrame) -> Result:
    """Discrimination, calibration, risk groups and recalibration. The patients are in id order."""
    target, name = cohort.target(), frozen.card.model
    cases, controls = int(target.poor.sum()), int((target.labelled & ~target.poor).sum())
    if min(cases, controls) < _FEWEST_EVENTS:
        raise PrognosError(
            f"A validation needs {_FEWEST_EVENTS} patients with {cohort.predicted()} and {_FEWEST_EVENTS} known to be "
            f"without; this cohort has {cases} and {controls}. Add patients"
            + (", or choose another --horizon." if target.time is not None else ".")
        )
    scores = _scores(_outputs(frozen, features, predictions), cohort.samples, target)
    probability = predictions["probability"].to_numpy()
    beside = f"; clinical only, {metric_text(scores, 'clinical')}" if len(scores.models) > 1 else ""
    chance = "" if scores.metric().loc[name, "low"] > 0.5 else " That is not clearly better than chance."
    gap = scores.metric("calibration_gap").loc[name]
    level = "too high" if gap["low"] > 0 else "too low" if gap["high"] < 0 else ""
    verdict = f", so its probabilities are {level} for these patients" * bool(level)
    result = Result(
        f"In {len(cohort):,} other patients, {name} has {metric_text(scores, name)}{beside}.{chance} It predicts "
        f"{cohort.predicted()} in {probability.mean():.0%}; {scores.held_out.truth.rate:.0%} is observed{verdict}.",
        methods=f"Discrimination and calibration were assessed for {cohort.predicted()}, with 95% intervals from a "
        "bootstrap of patients. Recalibration is reported apart.",
        citations=[MODELS[name].citation] if name in MODELS and MODELS[name].citation else [],
    )
    if (events := int(target.event.sum())) < _ADVISED_EVENTS:
        result.notes.append(f"With {events} events the intervals are wide; about {_ADVISED_EVENTS} are advised.")
    inside = frozen.card.performance_table().rename(columns={"estimate": "training_held_out"}).iloc[:, :3]
    result.add_table(
        "metrics",
        scores.table.round(12).merge(inside, how="left"),
        "Metrics in this cohort",
        f"For {cohort.predicted()}. The last column is from the training cohort, for {frozen.card.predicted()}.",
        "Metrics",
    )
    if len(scores.models) > 1:
        result.add_table("differences", scores.differences(), "Paired differences", section="Metrics")
    if isinstance(cohort.outcome, Survival):
        groups = pd.Categorical(predictions["group"], RISK_GROUPS)
        reading = "The cut-off is the model's own, so the log-rank test is valid."
        add_group_survival(result, "risk_groups", "Risk groups", cohort.outcome, groups, reading=reading)
    result.add_figure("roc", roc_of(scores), f"ROC curves for {cohort.predicted()}", roc.READING, ROC)
    add_probability_checks(result, scores)
    result.add_table("calibration", scores.calibration(), "Calibration")
    _add_recalibration(result, scores, probability, target)
    return result


def judge_signature(
    cohort: Cohort, predictions: pd.DataFrame, classes: Sequence[str], truth: str | None, match: Sequence[str]
) -> Result:
    """Calls against survival and known classes, as far as the cohort has them."""
    called = pd.Categorical(predictions["class"].where(predictions["class"] != NO_CALL), classes)
    counts = some((f"{count} {name}" for name, count in called.value_counts().items()), 10)
    result = Result(f"{called.notna().sum():,} of {len(cohort):,} samples get a call: {counts}.", citations=[HOSHIDA])
    if isinstance(cohort.outcome, Survival) and called.notna().any():
        p = add_group_survival(result, "survival", "Survival by call", cohort.outcome, called)
        result.summary += f" Time to {cohort.outcome.noun} by call: log-rank {p_text(p)}."
    if (labels := label_column(cohort, truth)) is not None:
        nearest = pd.Categorical(predictions["nearest"], classes)
        calls = pd.DataFrame({"class": nearest, "confident": called.notna()}, cohort.samples)
        similarity = 1 - predictions[[f"distance_{name}" for name in classes]].set_axis(list(classes), axis=1)
        add_known_labels(result, calls, similarity, labels, match)
    return result
