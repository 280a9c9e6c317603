"""Held-out predictions of several models on shared splits, and estimates from them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.outcome import Outcome
from prognos_core.runtime.progress import checkpoint
from prognos_core.stats.intervals import Estimate, mean_over_splits
from prognos_core.stats.metrics import Truth
from prognos_core.validation.patients import bootstrap_counts
from prognos_core.validation.splits import id_order

# What `cuts.cut_outputs` gives, in order.
OUTPUTS = ("risk", "probability", "call", "high_risk", "cut")
_BOOTSTRAPS = 400
_DRAWS_AT_ONCE = 100


@dataclass(frozen=True, eq=False)
class Part:
    """One test set. `values` is (outputs, models, patients), NaN where a model failed."""

    name: str
    rows: np.ndarray
    values: np.ndarray
    alone: bool = False

    @property
    def risk(self) -> np.ndarray:
        return self.values[0]

    @property
    def probability(self) -> np.ndarray:
        return self.values[1]

    @property
    def call(self) -> np.ndarray:
        return self.values[2]

    @property
    def cut(self) -> np.ndarray:
        return self.values[4]


Statistic = Callable[[Part, Truth], np.ndarray]
# From estimates to the low and the high ends of their intervals.
Limits = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Patients are in id order, which `samples`, `truth` and each part's rows share.

    Attributes:
        details: What the loop's `inspect` gave, by model and split.
        failures: Model, split and reason of each fit that failed.
        notes: By model, what its fits remarked; under "", what concerns all.
    """

    models: list[str]
    samples: pd.Index
    truth: Truth
    parts: list[Part]
    details: dict[str, dict[str, Any]] = field(default_factory=dict)
    failures: list[tuple[str, str, str]] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_table(cls, predictions: pd.DataFrame, samples: pd.Index, target: Outcome) -> HeldOut:
        """The inverse of `predictions`, for judging at another horizon without a refit."""
        models = list(predictions["model"].unique())
        order = id_order(samples)
        parts = []
        for name, rows in predictions.groupby("split", sort=False):
            values = rows.reindex(columns=list(OUTPUTS)).to_numpy(float).T.reshape(len(OUTPUTS), len(models), -1)
            tested = samples[order].get_indexer(rows["sample"].iloc[: values.shape[2]])
            parts.append(Part(str(name), tested, values, str(name).startswith("alone")))
        return cls(models, samples[order], Truth.of(target[order]), parts)

    def only(self, models: list[str]) -> HeldOut:
        keep = [self.models.index(model) for model in models]
        parts = [replace(part, values=part.values[:, keep]) for part in self.parts]
        return replace(self, models=models, parts=parts)

    @cached_property
    def judged(self) -> list[Part]:
        """The test sets that metrics come from. Leave-one-out is pooled only if there is nothing else."""
        if together := [part for part in self.parts if not part.alone]:
            return together
        values = np.concatenate([part.values for part in self.parts], axis=2)
        return [Part("pooled", np.concatenate([part.rows for part in self.parts]), values)]

    @property
    def test_share(self) -> float:
        return float(np.mean([len(part.rows) for part in self.judged])) / len(self.samples)

    @cached_property
    def _counts(self) -> np.ndarray:
        return bootstrap_counts(self.truth.target[self.judged[0].rows], _BOOTSTRAPS, np.random.default_rng(0))

    def per_split(self, statistic: Statistic, takes_counts: bool = False) -> np.ndarray:
        """The statistic in each test set, stacked on a first axis.

        A single test set is followed by bootstrap samples of its patients, which `summarise` expects. That is far
        quicker for a statistic that takes them together, as `Truth.counts`.
        """
        values = [statistic(part, self.truth[part.rows]) for part in self.judged]
        if len(self.judged) > 1:
            return np.array(values)
        (whole,) = self.judged
        truth, rows = self.truth[whole.rows], np.arange(len(whole.rows))
        for counts in np.split(self._counts, _BOOTSTRAPS // _DRAWS_AT_ONCE, axis=1):
            checkpoint()
            if takes_counts:
                together = statistic(whole, replace(truth, counts=np.ascontiguousarray(counts, float)))
                values += list(np.moveaxis(together, -1, 0))
            else:
                for draw in map(rows.repeat, counts.T):
                    values.append(statistic(Part("", whole.rows[draw], whole.values.take(draw, -1)), truth[draw]))
        return np.array(values)

    def summarise(self, values: np.ndarray, level: float = 0.95, limits: Limits | None = None) -> Estimate:
        """Estimate and interval from the values of `per_split`, or from differences between them.

        Without `limits`, the interval comes from the spread of the values.
        """
        value, low, high = self._interval(values, level)
        if limits is not None:
            low, high = limits(value)
        # Splits that all agree, as on a perfectly separable cohort, prove no more than the rule of three allows.
        floor = np.where(high - low < 1e-12, self.least_margin(level), 0)
        return Estimate(value, low - floor, high + floor)

    def least_margin(self, level: float) -> float:
        """The rule of three, at any level."""
        return -np.log(1 - level) / len(self.truth.target.first_rows)

    def _interval(self, values: np.ndarray, level: float) -> Estimate:
        if len(self.judged) > 1:
            return mean_over_splits(values, self.test_share, level)
        draws = pd.DataFrame(values[1:].reshape(len(values) - 1, -1))
        low, high = draws.quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy().reshape(2, *values.shape[1:])
        return Estimate(values[0], low, high)

    def estimate(self, statistic: Statistic, takes_counts: bool = False) -> Estimate:
        return self.summarise(self.per_split(statistic, takes_counts))

    def predictions(self) -> pd.DataFrame:
        """One row for each model, split and held-out patient."""
        rows = np.concatenate([part.rows for part in self.parts])
        names = np.repeat([part.name for part in self.parts], [len(part.rows) for part in self.parts])
        values = np.concatenate([part.values for part in self.parts], axis=2).reshape(len(OUTPUTS), -1)
        return pd.DataFrame(
            {
                "model": np.repeat(np.array(self.models, object), len(rows)),
                "split": np.tile(names.astype(object), len(self.models)),
                "sample": np.tile(self.samples[rows], len(self.models)),
                **dict(zip(OUTPUTS, values, strict=True)),
            }
        )

    def per_patient(self, model: str) -> pd.DataFrame:
        """Each patient's mean held-out outputs, from leave-one-out if that was run. NaN if never tested."""
        parts = [part for part in self.parts if part.alone] or self.parts
        index = self.models.index(model)
        values = np.concatenate([part.values[:, index] for part in parts], axis=1).T
        rows = np.concatenate([part.rows for part in parts])
        means = pd.DataFrame(values, columns=list(OUTPUTS)).groupby(rows).mean()
        return means.reindex(range(len(self.samples))).set_axis(self.samples)

    def risk_groups(self, model: str) -> pd.Categorical:
        """High or low by cut-offs from the training side: the group a patient fell in more often."""
        share = self.per_patient(model)["high_risk"].to_numpy()
        return pd.Categorical.from_codes(np.where(np.isnan(share), -1, share > 0.5), ["Low risk", "High risk"])
