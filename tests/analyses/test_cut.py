"""One cut for high risk serves a whole result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import CensoredData, binomtest, ecdf

from prognos_core.analyses.across.external_telling import external
from prognos_core.analyses.evaluation.validate_telling import validate
from prognos_core.analyses.parts.modelling import SplitSettings
from prognos_core.analyses.parts.performance import Performance
from prognos_core.analyses.parts.performance_telling import add_metrics
from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.analyses.result import Result
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import MODEL_FILE, load_model
from prognos_core.stats.metrics import Truth
from prognos_core.stats.survival.curves import kaplan_meier
from prognos_core.validation.cuts import cut_outputs
from prognos_core.validation.held_out import HeldOut, Part
from prognos_core.validation.scoring import Scores
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import FIXTURES, QUICK, training_cohort

RIDGE = FIXTURES / "ridge.prognos"


def event_rate(outcome, time):
    return ecdf(CensoredData.right_censored(outcome.time, ~outcome.event)).cdf.evaluate(time)


def by_hand(high, poor, cut):
    benefit = (high & poor).mean() - (high & ~poor).mean() * cut / (1 - cut)
    rates = {"sensitivity": high[poor].mean(), "specificity": (~high)[~poor].mean()}
    return rates | {"accuracy": (high == poor).mean(), "net_benefit": benefit}


def estimates(result, model):
    return result.tables["metrics"].set_index(["model", "metric"]).loc[model, "estimate"]


@pytest.fixture(scope="module")
def new_model():
    return Upload("m.prognos", fit(training_cohort(), model="ridge", **QUICK).files[MODEL_FILE])


@pytest.mark.slow
@pytest.mark.parametrize(("old", "cut"), [(True, None), (True, 0.25), (False, None)])
def test_at_another_horizon_one_stated_cut_gives_groups_and_metrics(new_model, old, cut):
    cohort = make_cohort(90, 60, seed=5)
    # Nobody is censored by then, so the metrics are plain counts.
    cohort = replace(cohort, outcome=replace(cohort.outcome, chosen_horizon=8))
    result = external(cohort, model=RIDGE if old else new_model, cut=cut)
    table, poor = result.tables["predictions"], cohort.target().poor
    (used,) = set(table["cut"])
    if cut or not old:
        assert used == pytest.approx(cut or event_rate(training_cohort().outcome, 8))
    high = table["probability"].to_numpy() > used
    assert ((table["group"] == "High risk") == high).all()
    assert result.tables["risk_groups"]["patients"].tolist() == [(~high).sum(), high.sum()]
    for model, calls in (("ridge", high), ("clinical", table["clinical_probability"].to_numpy() > used)):
        expected = by_hand(calls, poor, used)
        assert estimates(result, model)[list(expected)].to_dict() == pytest.approx(expected)
    texts = result.table_captions["metrics"].text, result.figure_captions["risk_groups"].text, result.methods
    assert all("within 8 months" in text and f"{100 * used:.3g}%" in text for text in texts)
    batch = predict(cohort, model=RIDGE if old else new_model, cut=cut)
    assert batch.tables["predictions"]["group"].tolist() == table["group"].tolist()
    assert f"{100 * used:.3g}%" in batch.summary


@pytest.mark.parametrize(("survival", "cut"), [(True, None), (True, 0.3), (False, None), (False, 0.3)])
def test_a_validation_cuts_on_the_training_side(survival, cut):
    cohort = make_cohort(60, 30, survival=survival)
    if survival:
        cohort = replace(cohort, outcome=replace(cohort.outcome, chosen_horizon=15))
    result, found = validate(cohort, models=["voting"], cut=cut, folds=3, repeats=1), []
    for _, rows in result.tables["predictions"].groupby("split"):
        tested = cohort.samples.isin(rows["sample"])
        used = cut or (float(event_rate(cohort.outcome[~tested], 15)) if survival else 0.5)
        high = rows["probability"].to_numpy() > used
        assert rows["cut"].to_numpy() == pytest.approx(used)
        assert (rows["call"] == high).all()
        assert (rows["high_risk"] == high).all()
        found.append(by_hand(high, cohort.target().poor[tested], used))
    expected = pd.DataFrame(found).mean()
    np.testing.assert_allclose(estimates(result, "voting")[expected.index], expected)
    stated = "30%" if cut else "the event rate on the training side" if survival else "50%"
    assert f"above {stated}" in result.table_captions["metrics"].text


def test_a_published_classifier_keeps_its_call_and_a_file_its_cut():
    cohort, patients = training_cohort(), make_cohort(30, 60, seed=3)
    result = fit(cohort, model="voting", as_published=True, **QUICK)
    rows = result.tables["predictions"].query("model == 'voting'")
    assert (rows["high_risk"] == (rows["risk"] > 0)).all()
    assert "for “Weighted voting” it is the classifier's own call" in result.table_captions["metrics"].text
    table = predict(patients, model=Upload("m", result.files[MODEL_FILE])).tables["predictions"]
    assert ((table["group"] == "High risk") == (table["risk"] > 0)).all()
    chosen = Upload("m", fit(cohort, model="clinical", cut=0.6, **QUICK).files[MODEL_FILE])
    table = predict(patients, model=chosen).tables["predictions"]
    assert ((table["group"] == "High risk") == (table["probability"] > 0.6)).all()
    assert "above 60%" in predict(patients.take([0]), model=chosen).tables["sheet"].to_csv()
    with pytest.raises(PrognosError, match="nothing to cut"):
        predict(patients, model=FIXTURES / "signature.prognos", cut=0.3)


def scores_of(risk, poor, parts):
    values = cut_outputs(risk, risk, risk > 0.5, 0.5)[:, None]
    rows = np.arange(len(poor))
    tests = [Part(str(start), rows[start::parts], values[..., start::parts]) for start in range(parts)]
    return Scores(HeldOut(["m"], pd.Index(rows), Truth.of(Classes.binary(poor)), tests))


@pytest.mark.parametrize("parts", [1, 5])
def test_a_perfect_rate_proves_only_what_its_own_patients_can(parts):
    poor = np.arange(200) < 5
    scores = scores_of(poor * 1.0, poor, parts)
    for metric, count in (("sensitivity", 5), ("specificity", 195)):
        wilson = binomtest(count, count).proportion_ci(method="wilson")
        assert scores.metric(metric).loc["m"].tolist() == pytest.approx([1, wilson.low, 1])
    assert scores.metric("balanced_accuracy").loc["m", "low"] < 0.8


def test_a_validation_says_when_a_model_is_clearly_below_chance():
    cohort = make_cohort(100, 10, survival=False)
    poor = cohort.outcome.y
    risk = 0.3 + 0.2 * poor + np.random.default_rng(0).uniform(0, 0.4, 100)
    for each, backwards in ((risk, False), (1 - risk, True)):
        add_metrics(result := Result(""), cohort, Performance.of(scores_of(each, poor, 5)), SplitSettings())
        assert ("may be reversed" in result.summary) == backwards


def test_the_training_cohorts_rate_has_its_interval_in_old_files_too(new_model):
    outcome = training_cohort().outcome
    curve = kaplan_meier(outcome)
    expected = 1 - curve.at(30, "high"), 1 - curve.at(30, "low")
    for model in (RIDGE, new_model):
        assert load_model(model).parts.course.interval(30, 50) == pytest.approx(expected)
        sheet = predict(make_cohort(1, 60, seed=3), model=model, at=30).tables["headline"]
        assert sheet["detail"].iloc[-1] == "95% interval {:.0%} to {:.0%}; 50 patients".format(*expected)
