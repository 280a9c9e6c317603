"""A frozen model's predictions against what happened in another cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from prognos_core.analyses.across.external_measures import FEWEST_EVENTS, scores_of, sides, uncut
from prognos_core.analyses.parts.group_survival import GroupSurvival
from prognos_core.analyses.parts.performance import Performance
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.subtypes.known_labels import judge_calls, label_column
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.frozen.model import NO_CALL, RISK_GROUPS, FrozenRisk
from prognos_core.frozen.recalibrating import refitted
from prognos_core.stats.metrics import Truth, brier
from prognos_core.validation.cuts import above, cut_outputs
from prognos_core.validation.scoring import observed_risk


def _outputs(
    frozen: FrozenRisk, features: pd.DataFrame, predictions: pd.DataFrame, at: float | None
) -> dict[str, np.ndarray]:
    """The calls are the risk groups, and the clinical-only model is cut at the same predicted risk."""
    risk, probability, clinical = predictions[["risk", "probability", "clinical_probability"]].to_numpy(float).T
    high = (predictions["group"] == RISK_GROUPS[1]).to_numpy()
    outputs = {frozen.card.model: cut_outputs(risk, probability, high, predictions["cut"].iloc[0])}
    if "clinical" not in outputs and not np.isnan(clinical).any():
        cut = frozen.threshold(at)
        outputs["clinical"] = cut_outputs(frozen.clinical.predict_risk(features), clinical, above(clinical, cut), cut)
    return outputs


def _case_mix(frozen: FrozenRisk, features: pd.DataFrame, outputs: dict[str, np.ndarray], target: Outcome) -> Numbers:
    """By variable, how many patients are outside its training range; and the performance in all others."""
    beyond = {v.name: (features[v.name] < v.low) | (features[v.name] > v.high) for v in frozen.needed if not v.levels}
    outside = pd.DataFrame(beyond, features.index)
    within = ~outside.any(axis=1).to_numpy()
    numbers: Numbers = {"outside": outside.sum().to_dict(), "within": int(within.sum())}
    if not within.all() and min(sides(target[within])) >= FEWEST_EVENTS:
        rest = {name: values[..., within] for name, values in outputs.items()}
        numbers["performance_within"] = Performance.of(scores_of(rest, features.index[within], target[within]))
    return numbers


def _recalibration(frozen: FrozenRisk, features: pd.DataFrame, probability: np.ndarray, target: Outcome) -> Numbers:
    model = refitted(frozen, frozen.model, features, target)
    versions = {"as frozen": probability, "recalibrated": model.predict_event(features, interval=False).value[:, 0]}
    observed, low, high = observed_risk(target)
    table = pd.DataFrame({"probabilities": list(versions), "mean_predicted": [p.mean() for p in versions.values()]})
    table = table.assign(observed=observed, low=low, high=high, patients=len(target))
    table["brier"] = [float(brier(values, Truth.of(target))) for values in versions.values()]
    before, after = (target.link(np.clip(values, 1e-9, 1 - 1e-9)).std() for values in versions.values())
    outputs = {name: uncut(values, values) for name, values in versions.items()}
    return {
        "recalibration": table.assign(slope_applied=[1.0, after / before if before else np.nan]),
        "recalibrated": scores_of(outputs, features.index, target).calibration(),
    }


def judge_risks(frozen: FrozenRisk, cohort: Cohort, features: pd.DataFrame, predictions: pd.DataFrame) -> Numbers:
    """Discrimination, calibration, risk groups and recalibration. The patients are in id order."""
    target = cohort.target()
    cases, controls = sides(target)
    if min(cases, controls) < FEWEST_EVENTS:
        remedy = "Add patients, or choose another `horizon`." if target.horizon else "Add patients."
        rest = "followed for longer" if target.horizon else "known to be without"
        raise PrognosError(
            f"A validation needs {FEWEST_EVENTS} patients with {cohort.predicted()} and {FEWEST_EVENTS} "
            f"{rest}; this cohort has {cases} and {controls}. {remedy}"
        )
    outputs = _outputs(frozen, features, predictions, target.horizon)
    groups = pd.Categorical(predictions["group"], RISK_GROUPS)
    return {
        "performance": Performance.of(scores_of(outputs, cohort.samples, target)),
        "survival": GroupSurvival.of(target, groups) if isinstance(target, Survival) else None,
        **_case_mix(frozen, features, outputs, target),
        **_recalibration(frozen, features, predictions["probability"].to_numpy(), target),
    }


def judge_signature(
    cohort: Cohort, predictions: pd.DataFrame, classes: Sequence[str], truth: str | None, match: Sequence[str]
) -> Numbers:
    """Calls against survival and known classes, as far as the cohort has them."""
    called = pd.Categorical(predictions["class"].where(predictions["class"] != NO_CALL), classes)
    numbers: Numbers = {"calls": called.value_counts().to_dict()}
    if isinstance(cohort.outcome, Survival) and called.notna().any():
        numbers["survival"] = GroupSurvival.of(cohort.outcome, called)
    if (labels := label_column(cohort, truth)) is not None:
        nearest = pd.Categorical(predictions["nearest"], classes)
        calls = pd.DataFrame({"class": nearest, "confident": called.notna()}, cohort.samples)
        similarity = 1 - predictions[[f"distance_{name}" for name in classes]].set_axis(list(classes), axis=1)
        numbers["known"] = judge_calls(calls, similarity, labels, match)
    return numbers
