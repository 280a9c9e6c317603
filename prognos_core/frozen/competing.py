"""The third outcome of a patient: the competing event, before the event that a model predicts."""

import numpy as np
import pandas as pd

from prognos_core import methods
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats.regression.solver import Regression, regress

_STEPS = 64
# Per SD. Weaker than the clinical model's, since age often has a very large effect on death from other causes.
_PENALTY = 2.0


def competing_hazard(clinical: methods.RiskModel, features: pd.DataFrame, target: Outcome) -> Regression | None:
    """A cause-specific Cox model on the terms of the clinical model. None where nothing competes."""
    if not isinstance(target, Survival) or target.causes is None:
        return None
    once = ~target.repeated
    other = Survival(target.time[once], target.competed[once])
    return regress(clinical.encode(features).clinical[once], other, _PENALTY)


def competing_risk(
    hazard: Regression, clinical: methods.RiskModel, model: methods.RiskModel, features: pd.DataFrame, time: float
) -> np.ndarray:
    """The incidence that follows from that hazard and the model's own curve, so the outcomes add up to 1.

    Those who have had neither event lose a share to the hazard in each step, and lose the model's new events.
    """
    assert hazard.baseline is not None
    times = np.linspace(0, time, _STEPS + 1)
    spared = 1 - model.predict_event(features, times, interval=False).value
    baseline = hazard.baseline.hazard[np.searchsorted(hazard.baseline.time, times, side="right") - 1]
    relative = np.exp(np.minimum(hazard.score(clinical.encode(features).clinical), 50))
    escaping = np.exp(-np.outer(relative, baseline[-1] - baseline))
    at_once = spared[:, 0] * (escaping[:, 0] - np.exp(-relative * baseline[-1]))
    later = ((spared[:, 1:] + spared[:, :-1]) / 2 * np.diff(escaping)).sum(axis=1)
    return np.minimum(at_once + later, spared[:, -1])
