import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prognos_core.data.outcome import Classes, Survival
from prognos_core.data.paths import ASSETS
from prognos_core.methods.boosting.model import BoostModel
from prognos_core.methods.boosting.paths import BinomialLoss, CoxLoss, boost
from prognos_core.methods.catalogue import build_model
from prognos_core.methods.linear import nonnegative_weights
from prognos_core.readers.simulation import simulate
from prognos_core.stats.screens import association, top
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan
from tests.cohorts import make_cohort

MBOOST = json.loads((Path(__file__).parents[1] / "reference/mboost.json").read_text())
FOLDER = ASSETS / "cohorts/breast_vantveer78"
GENES = pd.read_csv(FOLDER / "expression.tsv.gz", sep="\t", index_col=0).iloc[:300].T
CLINICAL = pd.read_csv(FOLDER / "clinical.tsv", sep="\t")
EVENT = CLINICAL["event"].to_numpy() == 1


def small_case():
    i, j = np.arange(1, 21), np.arange(1, 6)
    return np.sin(np.outer(i, j) + j**2) + 0.1 * j, np.sin(i + 1) + 0.8 * np.cos(3 * i) + 0.3 > 0


@pytest.mark.parametrize("case", ["small", "real", "offset"])
def test_binomial_boosting_is_mboosts(case):
    expected = MBOOST[case]
    x, label = small_case() if case == "small" else (GENES.to_numpy(), EVENT)
    offset = np.sin(np.arange(1, 79))[:, None] / 2 if case == "offset" else None
    steps = len(expected["picks"])
    (path,) = boost(x, BinomialLoss(label), np.ones((len(x), 1)), steps, offset=offset)
    # R counts from 1, with the intercept first.
    assert ((path.picks + 1) % (x.shape[1] + 1) + 1).tolist() == expected["picks"]
    assert path.start[0] == pytest.approx(expected["offset"], abs=1e-9)
    assert path.coefficients(steps) == pytest.approx(expected["slopes"], abs=1e-8)
    if case == "offset":
        return  # mboost has no AIC with an offset per patient.
    assert path.trace(path.scores()) == pytest.approx(expected["df"], abs=1e-8)
    assert path.trace(path.scores()) == pytest.approx(expected["reported_df"], rel=1e-8 if case == "small" else 0.015)
    assert path.aic(by_trace=True) == pytest.approx(expected["aic"], abs=1e-7)
    assert path.aic(by_trace=False) == pytest.approx(expected["active_aic"], abs=1e-7)


@pytest.mark.parametrize(("stopping", "key"), [("trace", "stop"), ("active_set", "active_stop")])
def test_the_model_stops_where_mboost_does(stopping, key):
    model = BoostModel(n_genes=300, n_steps=400, stopping=stopping).fit(GENES, EVENT)
    assert model.steps_ == MBOOST["real"][key]


def test_cox_boosting_is_mboosts():
    time = CLINICAL["time"].to_numpy() + np.arange(1, 79) * 1e-6
    (path,) = boost(GENES.to_numpy(), CoxLoss(Survival(time, EVENT)), np.ones((78, 1)), 200)
    assert (path.picks + 1).tolist() == MBOOST["cox"]["picks"]
    assert path.coefficients(200) == pytest.approx(MBOOST["cox"]["slopes"], abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("survival", [False, True])
@pytest.mark.parametrize("stopping", ["trace", "active_set"])
def test_batched_prevalidation_equals_separate_fits(survival, stopping):
    cohort = make_cohort(30, 40, survival)
    X, y = cohort.expression, cohort.outcome.y
    options = {"n_genes": 12, "n_steps": 60, "stopping": stopping}
    batched = BoostModel(prevalidation="leave-one-out", **options).fit(X, y).trace_["held_out"]
    alone = [
        BoostModel(calibrate=False, **options).fit(X.drop(X.index[row]), np.delete(y, row)).predict_risk(X.iloc[[row]])
        for row in range(30)
    ]
    assert batched == pytest.approx(np.concatenate(alone), abs=1e-9)


def test_only_preselected_genes_are_used():
    cohort = make_cohort()
    model = BoostModel(n_genes=5).fit(cohort.expression, cohort.outcome.y)
    best = cohort.genes[top(np.abs(association(cohort.expression.to_numpy(), cohort.target())), 5)]
    assert set() < set(model.genes_used()) <= set(best)


@pytest.mark.parametrize(("as_published", "share"), [(False, 1.0), (True, 0.5)])
def test_sum_adds_the_two_linear_predictors(as_published, share):
    cohort = make_cohort(survival=False)
    clinical, genes, both = (
        build_model(name, as_published, clinical=cohort.covariates).fit(cohort.features(), cohort.outcome.y)
        for name in ("clinical", "boost", "sum")
    )
    X = cohort.features()
    assert both.predict_risk(X) == pytest.approx(clinical.predict_risk(X) + share * genes.predict_risk(X))


def test_an_offset_leaves_the_genes_only_what_the_clinic_misses():
    cohort = make_cohort(200, survival=False, gene_effect=0, clinical_effect=1.5)
    X = cohort.features().assign(COPY=cohort.clinical["age"] + 0.0)
    plain, offset = (
        BoostModel(clinical=cohort.covariates, clinical_offset=flag).fit(X, cohort.outcome.y) for flag in (False, True)
    )
    slope = [dict(zip(model.genes_used(), model.slopes_, strict=True)).get("COPY", 0) for model in (plain, offset)]
    assert slope[0] > max(1, 3 * slope[1])


def test_a_score_that_predicts_backwards_gets_no_weight():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2000, 2))
    label = scores @ [1.0, -1.0] > rng.logistic(size=2000)
    weights = nonnegative_weights(scores, Classes.binary(label), np.array([0.5, 0.5]), 1.0)
    assert weights[1] == 0
    assert weights[0] == pytest.approx(0.85, abs=0.12)


@pytest.mark.parametrize(
    ("redundant", "paper"),
    [(False, {"sum": 0.69, "clinical": 0.65, "boost": 0.60}), (True, {"sum": 0.94, "clinical": 0.94, "boost": 0.71})],
    ids=["table 1", "table 2"],
)
@pytest.mark.slow
def test_the_simulations_give_the_papers_areas(redundant, paper):
    cohort = simulate(redundant)
    models = {name: build_model(name, True, clinical=cohort.covariates, calibrate=False) for name in paper}
    held_out = validate(models, cohort.features(), cohort.target(), Plan("monte-carlo", splits=20))
    assert Scores(held_out).metric()["estimate"].to_dict() == pytest.approx(paper, abs=0.04)
