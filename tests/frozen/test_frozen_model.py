"""The model as a Python object, and the names that travel with it."""

import pandas as pd
import pytest

from prognos_core import PrognosError, external, fit, load_model, predict
from prognos_core.data.sources.source import Upload
from prognos_core.methods.base import RiskModel
from prognos_core.reports.html import result_html
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import FIXTURES, QUICK, new_patients, training_cohort

COLLAPSED = FIXTURES / "collapsed_trees.prognos"


@pytest.fixture(scope="module")
def fitted():
    return fit(training_cohort(), model="ridge", **QUICK)


def forbid_fitting(monkeypatch):
    monkeypatch.setattr(RiskModel, "fit", lambda *_, **__: pytest.fail("fitted again"))


def test_a_model_is_saved_and_replaces_only_a_model(fitted, tmp_path):
    path, notes = tmp_path / "new" / "ridge.prognos", tmp_path / "notes.txt"
    load_model("example").save(path)
    fitted.model.save(str(path))
    assert path.read_bytes() == fitted.files["model.prognos"]
    assert list(path.parent.iterdir()) == [path]
    notes.write_text("mine")
    with pytest.raises(PrognosError, match="so it stays"):
        fitted.model.save(notes)
    assert notes.read_text() == "mine"
    assert f"ridge {load_model(path).card.identity}: death within" in repr(fitted.model)


def test_a_model_predicts_as_the_analysis_does_and_checks_each_sample(fitted):
    model, patients = fitted.model, new_patients()
    patients.clinical.loc[patients.samples[0], "age"] = 900
    table = model.predict(patients, at=5)
    pd.testing.assert_frame_equal(table.reset_index(), predict(patients, model=model, at=5).tables["predictions"])
    assert table["probability"].isna().tolist() == [True, *[False] * 5]
    assert "age cannot be 900" in table["note"].iloc[0]
    with pytest.raises(PrognosError, match="needs the clinical columns"):
        model.predict(model.read_samples(expression=FIXTURES / "new_expression.tsv"))
    with pytest.raises(PrognosError, match="predicts for a Cohort"):
        model.predict(patients.expression)
    with pytest.raises(PrognosError, match="between 0 and 1"):
        model.predict(patients, cut=30)


def test_new_names_reach_the_file_and_the_sheet_without_a_fit(fitted, monkeypatch):
    forbid_fitting(monkeypatch)
    model = fitted.renamed(name="Oslo", event="relapse", variables={"age": "Age at surgery"}).model
    assert (model.card.cohort, model.card.endpoint) == ("Oslo", "relapse")
    assert model.card.population[1][2].endswith("(relapse)")
    assert model.card.identity == fitted.model.card.identity
    patient = new_patients().take([0])
    sheet = predict(patient, model=model)
    assert "expected to relapse" in sheet.summary
    assert "Age at surgery" in sheet.tables["sheet"].set_index("item").loc["Clinical values", "value"]
    assert "Age at surgery = " in sheet.figures["drivers"].to_json()
    assert "age" in sheet.tables["drivers"]["name"].tolist()
    assert sheet.tables["predictions"]["probability"][0] == fitted.model.predict(patient)["probability"].iloc[0]
    assert "Years = " in sheet.renamed(variables={"age": "Years"}).figures["drivers"].to_json()


@pytest.mark.slow
def test_the_sheet_names_the_disease_the_event_and_the_training_population(fitted):
    cohort = training_cohort().renamed("My cohort", "status")
    silent = fit(cohort, model="ridge", **QUICK)
    assert silent.notes[-1].endswith("Give `disease`, `predicts`, `population`.")
    words = {"disease": "Kidney failure", "predicts": "graft loss", "population": "Adults in Oslo"}
    told = fit(cohort, model="ridge", **words, **QUICK)
    assert told.notes == silent.notes[:-1]
    assert told.model.card.identity == fitted.model.card.identity
    sheet = predict(new_patients().take([0]), model=told.model)
    facts = sheet.tables["sheet"].set_index("item")["value"]
    assert facts["Disease"].startswith("Kidney failure. The model predicts graft loss within")
    assert facts["Trained on"].startswith("Adults in Oslo (")
    assert sheet.tables["headline"].loc[0, "item"].startswith("Risk of graft loss")
    assert "the event" not in result_html(sheet).split("<body")[1].split("<script")[0]
    assert load_model("example").card.disease_name() == "Breast cancer"


def test_the_numbers_of_a_fit_owe_nothing_to_names(fitted):
    other = training_cohort().renamed("Oslo", "relapse", {"age": "Years"})
    assert fit(other, model="ridge", **QUICK).numbers["model"] == fitted.numbers["model"]


@pytest.mark.slow
def test_an_external_validation_is_renamed_after_its_model_file_is_gone(fitted, tmp_path, monkeypatch):
    fitted.model.save(path := tmp_path / "m.prognos")
    cohort = make_cohort(90, 60, seed=5)
    result = external(cohort, model=path)
    assert external(cohort, model=fitted.model).summary == result.summary
    path.unlink()
    forbid_fitting(monkeypatch)
    renamed = result.renamed(event="relapse", variables={"age": "Years"})
    assert "one endpoint" in renamed.summary
    assert "one endpoint" not in result.summary
    assert "Years" in renamed.shown["populations"]["variable"].tolist()
    table = renamed.tables["populations"].set_index(["variable", "level"])
    assert table.loc[("Events", ""), "validation"] == cohort.outcome.event.sum()
    quartiles = table.loc[("age", "median (quartiles)"), ["validation_q1", "validation", "validation_q3"]]
    assert quartiles.tolist() == pytest.approx(cohort.clinical["age"].quantile([0.25, 0.5, 0.75]).tolist(), rel=1e-3)


def test_collapsed_trees_accept_the_limit_that_their_refusal_names():
    """The limit is 21.0351."""
    patient, model = make_cohort(60, 40).take([0]), Upload("old.prognos", COLLAPSED.read_bytes())
    with pytest.raises(PrognosError, match=r"too fast after 21 months"):
        predict(patient, model=model, at=30)
    sheet = predict(patient, model=model, at=21)
    assert sheet.tables["curve"]["time"].max() < 21.04
    assert "faulty" in sheet.figure_captions["curve"].text
