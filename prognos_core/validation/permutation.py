"""The permutation test: shuffle the outcomes and repeat everything, splits and tuning included."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.runtime.progress import SHUFFLING
from prognos_core.runtime.workers import run_tasks
from prognos_core.stats.survival.curves import log_rank
from prognos_core.validation.held_out import HeldOut
from prognos_core.validation.loop import HEAVY_CELLS, validate
from prognos_core.validation.patients import shuffled_rows
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan, id_order


class _Procedure(NamedTuple):
    models: Mapping[str, Any]
    target: Outcome
    plan: Plan


def _statistics(held_out: HeldOut) -> dict[str, np.ndarray]:
    scores, target = Scores(held_out), held_out.truth.target
    statistics = {scores.primary: scores.metric()["estimate"].to_numpy()}
    if isinstance(target, Survival):
        tests = [log_rank(target, held_out.risk_groups(model)) for model in held_out.models]
        # Signed, since high-risk patients who fare better are no evidence for a model.
        statistics["log_rank"] = np.array([t.statistic * np.sign(t.excess[-1]) if t.df else 0 for t in tests])
    return statistics


def _shuffled(features: pd.DataFrame, procedure: _Procedure, number: int) -> dict[str, np.ndarray]:
    models, target, plan = procedure
    rows = shuffled_rows(target, np.random.default_rng([plan.seed, number]))
    shuffled = replace(target[rows], patients=target.patients)[id_order(features.index).argsort()]
    return _statistics(validate(models, features, shuffled, plan, stage=None))


def permutation_test(
    held_out: HeldOut, models: Mapping[str, Any], features: pd.DataFrame, target: Outcome, plan: Plan, count: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tests (model, statistic, observed, shuffled_mean, p) and every shuffled value.

    A shuffle in which a model failed counts against that model.
    """
    ordered = replace(target[id_order(features.index)], patients=held_out.truth.target.patients)
    procedure = _Procedure(models, ordered, plan)
    heavy = features.size * len(held_out.parts) > HEAVY_CELLS / 10
    nulls = list(run_tasks(_shuffled, (features, procedure), range(count), SHUFFLING, heavy))
    tests, values = [], []
    for statistic, observed in _statistics(held_out).items():
        null = pd.DataFrame([each[statistic] for each in nulls], columns=held_out.models)
        p = np.where(np.isnan(observed), np.nan, (1 + (~(null < observed - 1e-12)).sum()) / (1 + count))
        test = {"statistic": statistic, "observed": observed, "shuffled_mean": null.mean().to_numpy(), "p": p}
        test["shuffled_low"], test["shuffled_high"] = null.quantile([0.025, 0.975]).to_numpy()
        tests.append(pd.DataFrame({"model": held_out.models, **test}))
        values.append(null.melt(var_name="model").assign(statistic=statistic))
    return pd.concat(tests, ignore_index=True), pd.concat(values, ignore_index=True)
