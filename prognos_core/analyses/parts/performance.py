"""Held-out performance as numbers, for any analysis that validates models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.analyses.parts.group_survival import GroupSurvival
from prognos_core.analyses.parts.modelling import SplitSettings
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.runtime.progress import SHUFFLING, Stage
from prognos_core.validation.held_out import HeldOut
from prognos_core.validation.permutation import permutation_test
from prognos_core.validation.scoring import Metrics, Scores

_ESTIMATE = ["estimate", "low", "high"]


@dataclass(frozen=True, eq=False)
class Performance(Metrics):
    """The tables of `Scores`, and what goes with them.

    Attributes:
        rate: The observed share with the class, or with an event by the horizon.
        without_auc: How many test sets lack one of the two outcomes.
        shuffles, null: The permutation tests and every shuffled value, if shuffles were asked for.
    """

    models: list[str]
    primary: str
    metrics: pd.DataFrame
    differences: pd.DataFrame
    predictions: pd.DataFrame
    spread: pd.DataFrame
    roc: pd.DataFrame
    operating_points: pd.DataFrame
    calibration: pd.DataFrame
    decision: pd.DataFrame
    failures: pd.DataFrame
    notes: list[str]
    rate: float
    without_auc: int
    risk_groups: dict[str, GroupSurvival]
    shuffles: pd.DataFrame | None = None
    null: pd.DataFrame | None = None

    @classmethod
    def of(cls, scores: Scores, grouped: Sequence[str] = (), shuffles: Sequence[pd.DataFrame] = ()) -> Performance:
        """`grouped` names the models whose risk groups get survival curves."""
        held_out, outcome = scores.held_out, scores.held_out.truth.target
        groups = {model: held_out.risk_groups(model) for model in grouped}
        return cls(
            scores.models,
            scores.primary,
            scores.table,
            scores.differences(),
            held_out.predictions(),
            scores.spread(),
            scores.roc(),
            scores.operating_points(),
            scores.calibration(),
            scores.decision_curves(),
            pd.DataFrame(held_out.failures, columns=["model", "split", "reason"]),
            list(dict.fromkeys(held_out.notes.values())),
            held_out.truth.rate,
            int(np.isnan(scores.spread("auc")).all(axis=1).sum()),
            {
                model: GroupSurvival.of(outcome, each, tested=False)
                for model, each in groups.items()
                if isinstance(outcome, Survival) and each.notna().any()
            },
            *shuffles,
        )

    def metric(self, metric: str | None = None) -> pd.DataFrame:
        rows = self.metrics[self.metrics["metric"] == (metric or self.primary)]
        return rows.set_index("model")[_ESTIMATE].reindex(self.models)

    def difference(self, reference: str, metric: str | None = None) -> pd.DataFrame:
        """Each other model less the reference, paired by split; indexed by model."""
        rows = self.differences[self.differences["metric"] == (metric or self.primary)]
        later = rows[rows["less"] == reference].set_index("model")[_ESTIMATE]
        earlier = 0 - rows[rows["model"] == reference].set_index("less")[["estimate", "high", "low"]]
        others = pd.Index([model for model in self.models if model != reference], name="model")
        return later.reindex(others).fillna(earlier.set_axis(_ESTIMATE, axis=1))


def stages_of(settings: SplitSettings, first: str = "Validating", shuffled: float = 1.0) -> tuple[Stage, Stage]:
    """A validation, and the shuffles of `measure`, each of which repeats the share `shuffled` of it."""
    return (first, 1.0), (SHUFFLING, settings.permutations * shuffled)


def measure(
    cohort: Cohort,
    scores: Scores,
    models: Mapping[str, Any],
    settings: SplitSettings,
    grouped: Sequence[str] | None = None,
) -> Performance:
    """`models` are shuffled if the settings ask for it, and have risk groups unless `grouped` names fewer."""
    shuffles: Sequence[pd.DataFrame] = ()
    if settings.permutations:
        held_out, study = scores.held_out.only(list(models)), (cohort.features(), cohort.target(), settings.plan())
        shuffles = permutation_test(held_out, models, *study, settings.permutations)
    return Performance.of(scores, list(models) if grouped is None else grouped, shuffles)


def roc_at(predictions: pd.DataFrame, cohort: Cohort, horizon: float, models: list[str]) -> Scores:
    """Held-out scores judged at another horizon. Nothing is refitted."""
    return Scores(HeldOut.from_table(predictions, cohort.samples, cohort.target().pinned(horizon)).only(models))
