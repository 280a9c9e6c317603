"""A frozen model that allows for a competing event, from its file to a patient's sheet."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import prognos_core as prognos
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival
from prognos_core.figures.patient import icon_array_figure
from prognos_core.methods.linear import ClinicalModel, RidgeModel
from prognos_core.stats.survival.curves import event_curve, kaplan_meier
from tests.cohorts import make_cohort, with_competing
from tests.frozen.test_equation import by_hand

TRAINING, NEW = (with_competing(make_cohort(400, 30, seed=seed), seed + 5) for seed in (0, 1))
NEW = replace(NEW, expression=NEW.expression.rename("N{}".format), clinical=NEW.clinical.rename("N{}".format))


@pytest.fixture(scope="module")
def fitted():
    return prognos.fit(TRAINING, model="ridge", folds=2, repeats=1, jobs=1)


@pytest.fixture(scope="module")
def model(fitted, tmp_path_factory):
    fitted.model.save(path := tmp_path_factory.mktemp("model") / "model.prognos")
    return prognos.load_model(path)


@pytest.mark.parametrize(("event", "other"), [(0.335, 0.665), (0.505, 0.495), (0.004, 0.004), (0.3, 0.2), (1.0, 0.0)])
def test_the_icons_of_three_outcomes_add_up_to_100(event, other):
    traces = icon_array_figure(event, "relapse", "have neither", (other, "die first")).data
    counts = [len(trace.x) for trace in traces]
    assert sum(counts) == 100
    assert counts == [int(trace.name.split()[0]) for trace in traces]
    assert counts == pytest.approx([100 * event, 100 * other, 100 * (1 - event - other)], abs=1)


@pytest.mark.slow
def test_both_predicted_risks_follow_aalen_johansen(model):
    curve, table = event_curve(TRAINING.outcome), prognos.predict(TRAINING, model=model, at=40).tables["predictions"]
    table = table[table["suitable"]]
    assert table["probability"].mean() == pytest.approx(1 - curve.at(40), abs=0.025)
    assert table["competing_probability"].mean() == pytest.approx(curve.competing_at(40), abs=0.025)
    assert 1 - kaplan_meier(TRAINING.outcome).at(40) > table["probability"].mean() + 0.08
    assert (table["probability"] + table["competing_probability"] <= 1 + 1e-12).all()
    old = TRAINING.clinical.loc[table["sample"], "age"].to_numpy() > 60
    assert table["competing_probability"][old].mean() > 1.4 * table["competing_probability"][~old].mean()
    assert model.parts.cohort_risk(40) == pytest.approx(1 - curve.at(40))
    assert model.parts.course.interval(40, 400) == pytest.approx((1 - curve.at(40, "high"), 1 - curve.at(40, "low")))


@pytest.mark.slow
def test_the_equation_gives_the_incidence_and_the_sheet_all_three_outcomes(fitted, model):
    sheet = prognos.predict(NEW.take(np.array([3])), model=model)
    row, equation = sheet.tables["predictions"].iloc[0], fitted.tables["equation"].replace({"coding": {"": None}})
    event, other = (
        np.exp(by_hand(equation.assign(coefficient=equation[f"{name}_coefficient"]), NEW.features().iloc[3]))
        for name in ("event", "competing")
    )
    neither, risks = 1.0, np.zeros(2)
    for step in fitted.tables["baseline"].query(f"time <= {row['time']}").itertuples():
        if (hazards := np.array([event * step.event_hazard, other * step.competing_hazard])).any():
            risks += neither * (1 - np.exp(-hazards.sum())) * hazards / hazards.sum()
            neither = 1 - risks.sum()
    assert risks == pytest.approx([row["probability"], row["competing_probability"]])
    counts = [len(trace.x) for trace in sheet.figures["icons"].data]
    assert counts[:2] == [round(100 * row["probability"]), round(100 * row["competing_probability"])]
    assert f"{counts[1]} of the 100 are expected to die first" in sheet.verdict.answer
    assert b"allows for death" in fitted.files["calculator.html"]


@pytest.mark.slow
@pytest.mark.usefixtures("few_bootstraps")
def test_external_validation_observes_the_incidence_and_says_when_it_cannot(model):
    result = prognos.external(NEW, model=model, jobs=1)
    measures = result.tables["measures"].set_index("metric")
    assert measures.loc["observed", "estimate"] == pytest.approx(
        1 - event_curve(NEW.outcome).at(model.card.horizon), abs=0.01
    )
    # Two standard errors of a ratio between the incidences of two cohorts of this size.
    assert measures.loc["observed_expected", "estimate"] == pytest.approx(1, abs=0.24)
    assert result.recalibrated.card.competing == "death"
    assert "competing_probability" in result.recalibrated.predict(NEW)
    censored = replace(NEW, outcome=Survival(NEW.outcome.time, NEW.outcome.event, "relapse", "months"))
    result = prognos.external(censored, model=model, jobs=1)
    assert "observed risks are too high" in " ".join(result.verdict.cautions)
    assert not result.recalibrated.card.competing


def test_the_nomogram_read_with_a_ruler_gives_the_incidence():
    result = prognos.fit(replace(TRAINING, covariates=("age", "site")), model="clinical", folds=2, repeats=1, jobs=1)
    own, other = (
        {trace.name: pd.Series(trace.customdata, trace.text) for trace in result.figures[name].data}
        for name in ("nomogram", "competing_points")
    )
    rulers = {float(name.split()[-2]): ticks for name, ticks in own.items() if name.startswith("Risk")}
    patients = NEW.take(np.arange(6))
    for (_, patient), expected in zip(
        patients.clinical.iterrows(), result.model.predict(patients)["probability"], strict=True
    ):
        points, competing = (
            np.interp(patient["age"], axes["age"].index.astype(float), axes["age"]) + axes["site"][patient["site"]]
            for axes in (own, other)
        )
        risks = [np.interp(points, ticks, ticks.index.str[:-1].astype(float) / 100) for ticks in rulers.values()]
        assert np.interp(competing, list(rulers), risks) == pytest.approx(expected, abs=0.02)


def test_the_late_risks_of_the_oldest_patients_are_not_overstated():
    cohort = prognos.load_cohort(example="clinical_rotterdam")
    old = cohort.take((cohort.clinical["age"] >= 72).to_numpy())
    model = ClinicalModel(clinical=cohort.covariates, penalty=0).fit(cohort.features(), cohort.outcome)
    risks = model.predict_event(old.features(), [5, 10, 14]).value.mean(axis=0)
    # From riskRegression's CSC. Its Fine-Gray model gives 0.390, 0.529 and 0.586, against 0.506 seen at the last.
    assert risks == pytest.approx([0.390, 0.492, 0.521], abs=0.002)


def test_a_learned_score_follows_the_incidence_at_every_age():
    cohort = with_competing(make_cohort(3000, 12, clinical_effect=0.2))
    model = RidgeModel(clinical=cohort.covariates).fit(cohort.features(), cohort.outcome)
    for rows in cohort.clinical["age"] > 66, cohort.clinical["age"] < 54:
        part, times = cohort.take(rows.to_numpy()), np.array([5.0, 60])
        risks = model.predict_event(part.features(), times).value.mean(axis=0)
        assert risks == pytest.approx(1 - event_curve(part.outcome).at(times), abs=0.025)


def test_without_a_competing_event_among_its_patients_a_model_predicts_none():
    cohort = TRAINING.take(~TRAINING.outcome.competed)
    model = ClinicalModel(clinical=cohort.covariates)
    risks = model.fit(cohort.features(), cohort.outcome).predict_event(NEW.features(), 24).value
    assert risks == pytest.approx(
        model.fit(cohort.features(), cohort.outcome.y).predict_event(NEW.features(), 24).value
    )
    assert model.hazards is None


@pytest.mark.slow
@pytest.mark.usefixtures("few_bootstraps")
def test_a_cohort_is_not_judged_beyond_its_follow_up(model):
    def until(end):
        time, causes = np.minimum(NEW.outcome.time, end), NEW.outcome.causes * (NEW.outcome.time <= end)
        return replace(NEW, outcome=replace(NEW.outcome, time=time, event=causes == 1, causes=causes))

    with pytest.raises(PrognosError, match=r"followed for longer; this cohort has \d+ and 0"):
        prognos.external(until(0.8 * model.card.horizon), model=model, jobs=1)
    short = until(end := 1.1 * model.card.horizon)
    over_time = prognos.external(short, model=model, jobs=1).tables["auc_over_time"]
    assert over_time["time"].max() < end
    assert over_time["still_followed"].tolist() == [(short.outcome.time > time).sum() for time in over_time["time"]]
