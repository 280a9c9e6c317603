"""A frozen model that allows for a competing event, from its file to a patient's sheet."""

from dataclasses import replace

import numpy as np
import pytest

import prognos_core as prognos
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival
from prognos_core.figures.patient import icon_array_figure
from prognos_core.stats.survival.curves import event_curve, kaplan_meier
from tests.cohorts import make_cohort, with_competing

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
    row = sheet.tables["predictions"].iloc[0]
    survival, slope = fitted.tables["baseline"].set_index("time").loc[row["time"]]
    assert 1 - survival ** np.exp(slope * row["risk"]) == pytest.approx(row["probability"])
    counts = [len(trace.x) for trace in sheet.figures["icons"].data]
    assert counts[:2] == [round(100 * row["probability"]), round(100 * row["competing_probability"])]
    assert f"{counts[1]} of the 100 are expected to die first" in sheet.verdict.answer
    assert b"allows for death" in fitted.files["calculator.html"]


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_sheet_says_when_the_two_risks_leave_nobody():
    cohort = prognos.load_cohort(example="clinical_rotterdam")
    model = prognos.fit(cohort, model="clinical", folds=2, repeats=1, jobs=1).model
    old = cohort.take(np.flatnonzero(cohort.clinical.eval("age >= 80 and node == 1"))[:1])
    early, late = (" ".join(prognos.predict(old, model=model, at=time).notes) for time in (4, 15))
    assert "leave nobody" in late
    assert "leave nobody" not in early


@pytest.mark.slow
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
