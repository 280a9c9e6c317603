import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.api import Logit, PHReg, add_constant

from prognos_core.analyses.across.external_measures_telling import adds_text
from prognos_core.analyses.across.external_telling import external
from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.data.errors import PrognosError
from prognos_core.frozen.file import RECALIBRATED_FILE, load_model
from prognos_core.readers.clinical.subgroups import subgroup
from prognos_core.stats.intervals import interval_text
from prognos_core.stats.survival.curves import kaplan_meier
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import FIXTURES, QUICK

pytestmark = pytest.mark.slow


def site(name, seed, patients=120, slower=1.0, **options):
    cohort = make_cohort(patients, 150, seed=seed, **options)
    ids = name + cohort.samples
    cohort = replace(
        cohort, name=name, expression=cohort.expression.set_axis(ids), clinical=cohort.clinical.set_axis(ids)
    )
    return (
        cohort if slower == 1 else replace(cohort, outcome=replace(cohort.outcome, time=cohort.outcome.time * slower))
    )


@pytest.fixture(scope="module")
def model():
    return fit(site("Home", 1), model="lasso", **QUICK).model


@pytest.fixture(scope="module")
def away():
    """Longer lives, and another platform without some of the genes."""
    cohort = site("Away", 2, slower=3)
    moved = (cohort.expression * np.linspace(0.5, 3, 150) - 20).drop(columns=cohort.genes[::7])
    return replace(cohort, expression=moved.copy())


@pytest.fixture(scope="module")
def result(model, away):
    return external(away, model=model, harmonise="standardise", subgroups="site")


def measures(result, subgroup=""):
    table = result.tables["measures"]
    return table[table["subgroup"] == subgroup].set_index("metric")[["estimate", "low", "high"]]


def design(cohort, result):
    risk = result.tables["predictions"].set_index("sample")["risk"][cohort.samples]
    clinical = pd.get_dummies(cohort.clinical[list(cohort.covariates)], drop_first=True, dtype=float)
    return clinical.assign(score=risk / risk.std())[cohort.clinical[list(cohort.covariates)].notna().all(axis=1)]


def test_ratios_are_those_of_a_cox_model_in_the_cohort_and_in_each_subgroup(result, away):
    x, level = design(away, result), away.clinical["site"].cat.categories[0]
    for name, rows in (("", x), (level, x[away.clinical["site"][x.index] == level])):
        outcome, rows = away.outcome[away.samples.get_indexer(rows.index)], rows.loc[:, rows.nunique() > 1]
        cox = PHReg(outcome.time, rows.to_numpy(), outcome.event, ties="efron").fit()
        expected = np.exp([cox.params[-1], *cox.conf_int()[-1]])
        np.testing.assert_allclose(measures(result, name).loc["adjusted_ratio"], expected, rtol=1e-4)
    assert "Its score is independently prognostic, " in result.verdict.answer
    assert measures(result).loc["gain", "low"] > 0


def test_a_class_has_an_odds_ratio():
    cohort = make_cohort(120, 60, seed=5, survival=False)
    result = external(cohort, model=FIXTURES / "class_outcome.prognos")
    x = design(cohort, result)
    logit = Logit(cohort.outcome.event[cohort.samples.get_indexer(x.index)], add_constant(x)).fit(disp=0)
    assert measures(result).loc["adjusted_ratio", "estimate"] == pytest.approx(np.exp(logit.params["score"]), 1e-4)
    assert "odds ratio" in result.summary
    assert result.recalibrated.predict(cohort)["probability"].mean() == pytest.approx(cohort.outcome.event.mean())


def test_a_score_of_noise_gains_nothing(model):
    cohort = site("Noise", 3)
    noise = cohort.expression.sample(frac=1, random_state=0).set_axis(cohort.samples)
    result = external(replace(cohort, expression=noise), model=model)
    assert measures(result).loc["gain", "low"] < 0
    assert "does not clearly add" in result.verdict.answer


def test_observed_over_expected_and_the_auc_over_time_by_hand(result, away, model):
    predictions = result.tables["predictions"].set_index("sample").loc[away.samples]
    observed = 1 - kaplan_meier(away.outcome).at(model.card.horizon)
    ratio = measures(result).loc["observed_expected"]
    assert ratio["estimate"] == pytest.approx(observed / predictions["probability"].mean())
    assert ratio["high"] < 1
    time, event, risk = away.outcome.time, away.outcome.event, predictions["risk"].to_numpy()
    weight = 1 / kaplan_meier(away.outcome.reversed()).at(time - 1e-9)
    course = result.tables["auc_over_time"]
    assert len(course) > 2
    for row in course.itertuples():
        cases = event & (time <= row.time)
        wins = (risk[cases, None] > risk[time > row.time]).mean(axis=1)
        assert row.estimate == pytest.approx(np.average(wins, weights=weight[cases]), abs=1e-3)


def test_an_endpoint_is_no_subgroup(model, away):
    leaky = replace(away, clinical=away.clinical.assign(status=away.outcome.event * 1.0))
    for name in ("subgroups", "adjust"):
        with pytest.raises(PrognosError, match="looks like an endpoint"):
            external(leaky, model=model, harmonise="standardise", **{name: "status"})


def test_attached_results_reach_the_sheet_and_change_no_prediction(result, model, away):
    patient = site("Next", 4).take(np.arange(1))
    sheet = predict(patient, model=result.model)
    said = sheet.tables["sheet"].set_index("item").loc["In other cohorts", "value"]
    assert said.startswith("Away (120 patients")
    assert f"Harrell's C {measures(result).loc['c_index', 'estimate']:.2f}" in said
    assert "The model's risks were clearly too high in: Away." in sheet.notes
    assert result.model.card.identity == model.card.identity
    pd.testing.assert_frame_equal(result.model.predict(patient), model.predict(patient))
    again = external(replace(away, name="Renamed"), model=result.model, harmonise="standardise", adjust="age")
    assert [each.cohort for each in again.model.card.validations] == ["Renamed"]


def test_a_recalibrated_model_takes_single_samples_of_its_new_platform(result, model, away):
    new, observed = result.recalibrated, measures(result).loc["observed", "estimate"]
    table = new.predict(away)
    assert new.card.identity != model.card.identity
    assert "Home (120 patients" in new.card.trained_on()
    assert "recalibrated on Away (120 patients" in new.card.trained_on()
    np.testing.assert_allclose(table["risk"], result.tables["predictions"].set_index("sample")["risk"][away.samples])
    assert table["probability"].mean() == pytest.approx(result.tables["recalibration"]["mean_predicted"][1])
    assert table["probability"].mean() == pytest.approx(observed, abs=0.04)
    assert new.parts.cohort_risk() == pytest.approx(observed)
    alone = new.predict(away.take(np.arange(1))).iloc[0]
    assert alone["probability"] == pytest.approx(table["probability"].iloc[0])
    assert "no independent prediction" in alone["note"]
    with pytest.raises(PrognosError, match="suits this model"):
        new.predict(site("Next", 4))
    genes = result.tables["recalibrated_equation"].query("kind == 'gene'").set_index("term")
    np.testing.assert_allclose(genes["centre"], away.expression[genes.index].mean())
    survival, slope = result.tables["recalibrated_baseline"].set_index("time").loc[new.card.horizon]
    np.testing.assert_allclose(1 - survival ** np.exp(slope * table["risk"]), table["probability"])
    page = result.files["recalibrated_calculator.html"].decode()
    data = json.JSONDecoder().raw_decode(page[page.index('{"centre"') :])[0]
    offset = next(each["offset"] for each in data["outcomes"] if each["time"] == new.card.horizon)
    link = (table["risk"] - data["centre"][0]) * data["slopes"][0] + offset
    np.testing.assert_allclose(-np.expm1(-np.exp(link)), table["probability"])


def test_no_patient_that_it_learned_from_validates_a_recalibrated_model(result, away):
    new, third = result.recalibrated, site("Third", 6, slower=3)
    again = external(third, model=new, harmonise="standardise")
    assert "other patients" in again.summary
    assert measures(again).loc["observed_expected", "low"] < 1 < measures(again).loc["observed_expected", "high"]
    for own in (site("Home", 1), subgroup(away, ["age>=55"]), third):
        with pytest.raises(PrognosError, match="cannot validate"):
            external(own, model=again.recalibrated, harmonise="standardise")


@pytest.mark.parametrize("name", ["clinical", "trees"])
def test_a_model_with_probabilities_of_its_own_is_recalibrated_too(name):
    cohort, path = make_cohort(120, 60, seed=5), FIXTURES / f"{name}.prognos"
    cohort = replace(cohort, outcome=replace(cohort.outcome, time=cohort.outcome.time * 3))
    result = external(cohort, model=path)
    observed = measures(result).loc["observed", "estimate"]
    assert load_model(path).predict(cohort)["probability"].mean() > observed + 0.1
    assert result.recalibrated.predict(cohort)["probability"].mean() == pytest.approx(observed, abs=0.04)
    with pytest.raises(PrognosError, match="cannot validate"):
        external(cohort, model=result.recalibrated)


def test_no_recalibrated_model_rests_on_averaged_variables(model):
    cohort = site("Bare", 7)
    ages = cohort.clinical[["age"]].iloc[70:].reindex(cohort.samples)
    cohort = replace(cohort, clinical=ages, covariates=("age",))
    with pytest.raises(PrognosError, match=r"needs .*site, which this cohort lacks.*`average_absent`"):
        external(cohort, model=model)
    result = external(cohort, model=model, average_absent=True)
    assert "Unknown, and taken as the training average: age in 70 patients." in result.verdict.cautions
    assert RECALIBRATED_FILE not in result.files
    assert "lacks some of the model's variables" in result.summary


def test_a_score_that_all_but_repeats_the_clinic_is_said_to_have_an_unstable_ratio(result):
    home, away = (site(name, seed, gene_effect=0, clinical_effect=1.5) for name, seed in (("Home", 1), ("Away", 2)))
    cautions = external(away, model=fit(home, model="consensus", **QUICK).model).verdict.cautions
    assert any("largely repeats" in text for text in cautions)
    assert not any("largely repeats" in text for text in result.verdict.cautions)
    assert interval_text(205, 0.001, 5.4e13) == "205.00 (95% CI 0.00 to 5.4e+13)"


@pytest.mark.parametrize(
    ("gain", "ending"),
    [(0.01, "and improves prediction"), (-0.01, "no clear gain in prediction"), (np.nan, "prognostic")],
)
def test_a_ratio_above_1_is_not_taken_for_a_gain_in_prediction(gain, ending):
    rows = pd.DataFrame({"low": [1.2, gain], "high": [2, 0.05]}, ["adjusted_ratio", "gain"])
    assert adds_text(rows).endswith(ending)
