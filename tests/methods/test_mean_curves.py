"""On new patients from the training population, every model's mean curve is the Kaplan-Meier curve, at all times."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from prognos_core.methods.catalogue import MODELS, build_model
from prognos_core.stats.survival.curves import kaplan_meier
from tests.cohorts import make_cohort

TRAINED = 120


def _latest_is_an_event(time, rng):
    censoring = rng.uniform(2, 45, len(time))
    late = np.argsort(time[:TRAINED])[-1]
    time[late], censoring[late] = 70, np.inf
    return time, censoring


SHAPES = {
    "the longest follow-up is an event": _latest_is_an_event,
    "no censoring": lambda time, rng: (time, np.inf),
    "a cured half": lambda time, rng: (np.where(time > 25, np.inf, time), rng.uniform(30, 200, len(time))),
    "yearly visits": lambda time, rng: (np.ceil(time / 12) * 12, 60),
    "few events": lambda time, rng: (time * 12, rng.uniform(20, 80, len(time))),
    "two waves": lambda time, rng: (np.where(time > 10, 80 + time / 10, time), rng.uniform(50, 150, len(time))),
    "zero times": lambda time, rng: (np.floor(time / 4), rng.integers(3, 30, len(time))),
}


@cache
def cohort_of(shape):
    rng, cohort = np.random.default_rng(1), make_cohort(TRAINED + 300, 40, gene_effect=0.5, clinical_effect=0.4)
    risk = 0.5 * (cohort.expression.iloc[:, :10].mean(axis=1) - 8) + 0.04 * (cohort.clinical["age"] - 60)
    time, censoring = SHAPES[shape](rng.exponential(30 * np.exp(-risk)), rng)
    return replace(cohort, outcome=replace(cohort.outcome, time=np.minimum(time, censoring), event=time <= censoring))


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("shape", SHAPES)
def test_the_mean_curve_follows_kaplan_meier(name, shape):
    cohort = cohort_of(shape)
    X, y = cohort.features(), cohort.outcome.y[:TRAINED]
    model = build_model(name, clinical=cohort.covariates).fit(X[:TRAINED], y)
    times = np.linspace(0, y["time"].max(), 60, endpoint=False)[1:]
    mean = 1 - model.predict_event(X[TRAINED:], times, interval=False).value.mean(axis=0)
    assert mean == pytest.approx(kaplan_meier(cohort.outcome[:TRAINED]).at(times), abs=0.1)
