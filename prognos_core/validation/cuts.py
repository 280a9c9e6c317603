"""The one cut for "high risk", which serves calls, risk groups and net benefit alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.runtime.settings import setting
from prognos_core.stats.survival.curves import event_curve

CLASS_CUT = 0.5
# Sums differ in their last bits between one patient and a batch, which must not change a group.
TIE = 1e-9


def cut_setting(default: str) -> Any:
    return setting(
        None,
        "High risk above",
        f"The predicted risk, such as 0.3, above which a patient counts as high risk. By default {default}.",
        low=0.01,
        high=0.99,
    )


def above(probability: np.ndarray, cut: float) -> np.ndarray:
    return probability > cut + TIE


def cut_outputs(risk: np.ndarray, probability: np.ndarray, high: np.ndarray, cut: float) -> np.ndarray:
    """One model's held-out outputs. The calls are the risk groups; the cut is NaN where they are the model's own."""
    return np.array([risk, probability, high, high, np.full(len(risk), cut)], float)


@dataclass(frozen=True)
class Cut:
    """How a validation calls its held-out patients.

    Attributes:
        chosen: The user's cut. Without one it is 50% for a class, and for survival the training side's event rate.
        published: Without a chosen cut, a classifier keeps its paper's call.
    """

    chosen: float | None = None
    published: bool = False

    def keeps_call(self, model: Any) -> bool:
        return self.published and self.chosen is None and model.has_own_call()

    def learn(self, training: Outcome) -> float:
        if self.chosen is not None:
            return self.chosen
        if not isinstance(training, Survival):
            return CLASS_CUT
        return 1 - float(event_curve(training).at(training.horizon))

    def outputs(self, model: Any, training: Outcome, test: Any) -> np.ndarray:
        risk, probability, call = model.predict_all(test)
        uncalibrated = np.isnan(probability).all()
        if uncalibrated and self.chosen is not None:
            raise PrognosError("The model gives no probabilities to cut. Leave out `cut`, or let it calibrate.")
        if uncalibrated or self.keeps_call(model):
            return cut_outputs(risk, probability, call, np.nan)
        cut = self.learn(training)
        return cut_outputs(risk, probability, above(probability, cut), cut)


def cut_percent(cut: float) -> str:
    return f"{100 * cut:.3g}%"
