"""Metric tables and curves from held-out predictions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats import metrics
from prognos_core.stats.intervals import Z95, Estimate, wilson
from prognos_core.stats.metrics import Truth
from prognos_core.stats.pairs import Pairs
from prognos_core.stats.regression.solver import regress
from prognos_core.stats.survival.curves import event_curve
from prognos_core.validation.held_out import HeldOut, Part, Statistic
from prognos_core.validation.rank_error import RankError

METRIC_TITLES = {
    "c_index": "Harrell's C",
    "uno_c": "Uno's C",
    "auc": "AUC",
    "brier": "Brier score",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "net_benefit": "Net benefit",
    "calibration_gap": "Predicted less observed",
    "calibration_slope": "Calibration slope",
}
_SIGNED = ("net_benefit", "calibration_gap")
AT_THE_CUT = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "net_benefit")
_RATES = ("sensitivity", "specificity")
_PAIRS: dict[str, Callable[[Truth], Pairs]] = {
    "c_index": lambda truth: metrics.harrell_pairs(truth.target),
    "uno_c": metrics.uno_pairs,
    "auc": metrics.horizon_pairs,
}
THRESHOLDS = np.arange(1, 50) / 50


def _statistics(whole: Truth) -> dict[str, Statistic]:
    statistics: dict[str, Statistic] = {
        "c_index": lambda part, truth: metrics.harrell_pairs(truth.target).ordered(part.risk, truth.counts),
        "uno_c": lambda part, truth: metrics.uno_c(part.risk, truth),
        "auc": lambda part, truth: metrics.auc(part.risk, truth),
        "brier": lambda part, truth: metrics.brier(part.probability, truth),
        "accuracy": lambda part, truth: metrics.accuracy(part.call, truth),
        "balanced_accuracy": lambda part, truth: (
            (metrics.sensitivity(part.call, truth) + metrics.specificity(part.call, truth)) / 2
        ),
        "sensitivity": lambda part, truth: metrics.sensitivity(part.call, truth),
        "specificity": lambda part, truth: metrics.specificity(part.call, truth),
        "net_benefit": lambda part, truth: metrics.benefit_of_calls(part.call, truth, part.cut),
        "calibration_gap": lambda part, truth: metrics.calibration_gap(part.probability, truth),
    }
    if not isinstance(whole.target, Survival):
        del statistics["c_index"], statistics["uno_c"]
    return statistics


def _long(models: list[str], column: str, keys: object, estimate: Estimate) -> pd.DataFrame:
    """An estimate of shape (models, keys) as a table."""
    index = pd.MultiIndex.from_product([models, keys], names=["model", column])
    return pd.DataFrame(np.reshape(estimate, (3, -1)).T, index, ["estimate", "low", "high"]).reset_index()


@partial(np.vectorize, signature="(g),(n),(n)->(g)")
def _on_grid(grid: np.ndarray, false: np.ndarray, true: np.ndarray) -> np.ndarray:
    """NaN without cases or without controls. Where the curve rises at a point of the grid, its top counts."""
    if np.isnan(false[-1] + true[-1]):
        return np.full(len(grid), np.nan)
    return np.interp(grid.round(12), false.round(12), true)


class Metrics(ABC):
    @abstractmethod
    def metric(self, metric: str | None = None) -> pd.DataFrame:
        """Estimate, low and high, indexed by model; by default of Harrell's C or, for a class, the AUC."""

    def reversed(self) -> list[str]:
        """The models whose C or AUC is clearly below chance."""
        high = np.fmin(self.metric()["high"], self.metric("auc")["high"])
        return list(high.index[high < 0.5])


class Scores(Metrics):
    """Every metric of every model, computed within each split and averaged."""

    def __init__(self, held_out: HeldOut) -> None:
        self.held_out = held_out
        self.models = held_out.models
        self.primary = held_out.truth.target.metric
        self._statistics = _statistics(held_out.truth)
        self._values: dict[str, np.ndarray] = {}
        self._errors: dict[str, RankError] = {}

    def values(self, metric: str | None = None) -> np.ndarray:
        """(splits, models) of one metric; by default Harrell's C for survival and the AUC for a class."""
        metric = metric or self.primary
        if metric not in self._values:
            # Beside a competing event, C weights its pairs by the censoring in each draw.
            reweighted = metric in ("c_index", "uno_c") and "causes" in self.held_out.truth.target.demands
            self._values[metric] = self.held_out.per_split(self._statistics[metric], takes_counts=not reweighted)
        return self._values[metric]

    def _estimate(self, metric: str | None, level: float = 0.95, reference: int | None = None) -> Estimate:
        """Of each model, or of its difference from the one at the position `reference`."""
        metric, limits = metric or self.primary, None
        if metric in _PAIRS and len(self.held_out.judged) > 1:
            if metric not in self._errors:
                self._errors[metric] = RankError(self.held_out, _PAIRS[metric])
            limits = partial(self._errors[metric].limits, level=level, reference=reference)
        values = self.values(metric)
        return self.held_out.summarise(values if reference is None else values - values[:, [reference]], level, limits)

    def metric(self, metric: str | None = None) -> pd.DataFrame:
        estimate = np.column_stack(self._estimate(metric))
        if metric in (*_RATES, "balanced_accuracy"):
            below, over = self._least_margins((metric,) if metric in _RATES else _RATES)
            estimate[:, 1] = np.minimum(estimate[:, 1], estimate[:, 0] - below)
            estimate[:, 2] = np.maximum(estimate[:, 2], estimate[:, 0] + over)
        bounded = estimate if metric in _SIGNED else np.clip(estimate, 0, 1)
        return pd.DataFrame(bounded, index=pd.Index(self.models, name="model"), columns=["estimate", "low", "high"])

    def _least_margins(self, rates: tuple[str, ...]) -> np.ndarray:
        """Below and above the mean of these rates, by Wilson's interval on the patients that each is a share of."""
        tested = self.held_out.truth[np.unique(np.concatenate([part.rows for part in self.held_out.judged]))]
        tested, margins = tested[~tested.target.repeated], []
        for rate in rates:
            weight = tested.cases if rate == "sensitivity" else tested.controls
            share = self.held_out.summarise(self.values(rate)).value.clip(0, 1)
            # Unequal weights for censoring make the patients count as fewer (Kish).
            count = weight.sum() ** 2 / (weight @ weight) if weight.any() else np.nan
            margins.append(np.array(wilson(share, count)) - share)
        return np.linalg.norm(margins, axis=0) / len(rates)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Model, metric, estimate, low, high. Metrics that a model cannot have are left out."""
        tables = {name: self.metric(name) for name in self._statistics}
        slopes = [self.calibration_slope(model) for model in self.models]
        tables["calibration_slope"] = self.metric().assign(**pd.DataFrame(slopes, self.models))
        table = pd.concat(tables, names=["metric"]).swaplevel().loc[self.models]
        return table.dropna(subset="estimate").reset_index()

    def difference(self, reference: str, metric: str | None = None, level: float = 0.95) -> pd.DataFrame:
        """Each model less the reference, paired by split; indexed by model."""
        estimate = np.column_stack(self._estimate(metric, level, self.models.index(reference)))
        estimate = estimate if metric in _SIGNED else np.clip(estimate, -1, 1)
        table = pd.DataFrame(estimate, pd.Index(self.models, name="model"), ["estimate", "low", "high"])
        return table.drop(index=reference)

    def differences(self) -> pd.DataFrame:
        """All pairs of models, for the rank metrics and the Brier score."""
        tables = {
            (reference, metric): self.difference(reference, metric).iloc[position:]
            for position, reference in enumerate(self.models)
            for metric in dict.fromkeys([self.primary, "auc", "brier"])
        }
        table = pd.concat(tables, names=["less", "metric"]).reset_index().dropna(subset="estimate")
        return table[["model", "less", "metric", "estimate", "low", "high"]]

    def spread(self, metric: str | None = None) -> pd.DataFrame:
        """One row per split, one column per model."""
        names = [part.name for part in self.held_out.judged]
        return pd.DataFrame(self.values(metric)[: len(names)], pd.Index(names, name="split"), self.models)

    def roc(self) -> pd.DataFrame:
        """Mean sensitivity over splits at each false positive rate."""
        grid = np.linspace(0, 1, 101)

        def curves(part: Part, truth: Truth) -> np.ndarray:
            rates = np.array([_on_grid(grid, *metrics.roc_curve(risk, truth)[:2]).T for risk in part.risk])
            rates[np.isnan(part.risk[:, 0])] = np.nan
            return rates

        estimate = Estimate(*np.clip(self.held_out.estimate(curves, takes_counts=True), 0, 1))
        return _long(self.models, "false_positive_rate", grid, estimate)

    def operating_points(self) -> pd.DataFrame:
        """Sensitivity and specificity of 'predicted probability >= threshold'."""

        def rates(part: Part, truth: Truth) -> np.ndarray:
            calls = metrics.calls_at(part.probability, THRESHOLDS)
            return np.array([metrics.sensitivity(calls, truth), metrics.specificity(calls, truth)])

        sensitivity, specificity = self.held_out.estimate(rates, takes_counts=True).value
        index = pd.MultiIndex.from_product([self.models, THRESHOLDS], names=["model", "threshold"])
        table = pd.DataFrame({"sensitivity": sensitivity.ravel(), "specificity": specificity.ravel()}, index)
        return table.dropna().reset_index()

    def decision_curves(self) -> pd.DataFrame:
        estimate = self.held_out.estimate(
            lambda part, truth: metrics.net_benefit(part.probability, truth, THRESHOLDS), takes_counts=True
        )
        return _long(self.models, "threshold", THRESHOLDS, estimate).dropna(subset="estimate")

    def calibration(self) -> pd.DataFrame:
        """Predicted and observed risk in equal groups of patients; Kaplan-Meier or Aalen-Johansen under censoring."""
        rows = []
        for model in self.models:
            probability, target = self._probabilities(model)
            groups = int(np.clip(len(target) // 25, 2, 10)) if len(target) > 1 else 0
            for members in np.array_split(np.argsort(probability, kind="stable"), groups) if groups else []:
                rows.append((model, len(members), probability[members].mean(), *observed_risk(target[members])))
        return pd.DataFrame(rows, columns=["model", "patients", "predicted", "observed", "low", "high"])

    def _probabilities(self, model: str) -> tuple[np.ndarray, Outcome]:
        probability = self.held_out.per_patient(model)["probability"].to_numpy()
        known = ~np.isnan(probability)
        return probability[known], self.held_out.truth.target[known]

    def calibration_slope(self, model: str) -> dict[str, float]:
        probability, target = self._probabilities(model)
        slope = error = np.nan
        if len(target) and target.poor.any() and not target.poor.all():
            fit = regress(target.link(np.clip(probability, 1e-6, 1 - 1e-6))[:, None], target.until_horizon())
            if fit.errors[0] > 0 and not fit.separated[0]:
                slope, error = fit.coefficients[0], fit.errors[0]
        return {"estimate": slope, "low": slope - Z95 * error, "high": slope + Z95 * error}


def observed_risk(target: Outcome) -> tuple[Any, ...]:
    """The share with the class or an event by the horizon, and its 95% interval."""
    if isinstance(target, Survival) and target.poor.any():
        curve = event_curve(target)
        observed, low, high = (1 - float(curve.at(target.horizon, name)) for name in ("survival", "high", "low"))
        if observed < 1:
            return observed, low, high
    count, known = int(target.poor.sum()), int(target.labelled.sum())
    return (count / known, *wilson(count / known, known)) if known else (np.nan,) * 3
