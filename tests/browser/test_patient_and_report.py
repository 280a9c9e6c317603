import io
import re
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from pages.views.text import md
from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.frozen.file import EXAMPLE, load_model
from prognos_core.readers.cohort import load_cohort
from tests.frozen.write_fixtures import FIXTURES

CLINICAL = {"ER": "positive", "N stage": "2", "Grade": "3", "T stage": "4", "Distant metastasis": "absent"}


def pages(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


@pytest.fixture
def sample():
    return load_model("example").read_samples(expression=EXAMPLE / "example_patient.gct")


def test_train_on_norway_save_open_in_a_fresh_browser_and_print(visit, sample, tmp_path):
    statistician = visit("patient")
    statistician.tab("Freeze a model")
    statistician.click("Use the example: Breast cancer, Norway")
    statistician.few_splits()
    statistician.click("Freeze")
    model = tmp_path / "norway.prognos"
    model.write_bytes(statistician.download("Save the model file"))
    sample.expression.T.to_csv(tmp_path / "sample.csv")
    (2**sample.expression * 500).round().T.to_csv(tmp_path / "counts.csv")

    clinician = visit("patient", color_scheme="dark")
    clinician.upload("Model file", model)
    clinician.upload("Sample", tmp_path / "counts.csv")
    clinician.expect_text("No prediction")
    clinician.expect_text("raw counts")
    clinician.upload("Sample", tmp_path / "sample.csv")
    clinician.expect_text("Fill in the clinical values")
    expect(clinician.main).not_to_contain_text("of 100 patients")
    clinician.fill("Age (years)", 50)
    for name, level in CLINICAL.items():
        clinician.main.get_by_role("combobox", name=md(name), exact=True).click()
        clinician.page.get_by_role("option", name=level, exact=True).click()
    clinician.fill("Time (months)", 36)
    expected = predict(sample, model=model, at=36)
    clinician.expect_text(expected.summary)
    clinician.expect_text(load_model(model).card.identity)
    assert len(clinician.traces()[0]["x"]) == round(100 * expected.tables["predictions"].loc[0, "probability"])

    clinician.page.evaluate("() => { window.print = () => { window.printed = true } }")
    clinician.click("Print")
    clinician.page.wait_for_function("window.printed")
    assert [pages(clinician.page.pdf(format=paper)) for paper in ("A4", "Letter")] == [1, 1]
    clinician.page.emulate_media(media="print")
    expect(clinician.main.get_by_text("no estimate of the benefit of any treatment")).to_be_visible()
    expect(clinician.main.get_by_label("Age (years)", exact=True)).to_be_hidden()


def test_the_example_is_one_click_away_and_the_next_patient_starts_empty(visit, sample, tmp_path):
    app = visit("patient")
    app.click("Use the example model and patient")
    app.expect_text(predict(sample, model="example").summary)
    saved = app.context.new_page()
    saved.set_content(app.download("Save the page").decode())
    expect(saved.locator(".js-plotly-plot")).to_have_count(4)
    assert pages(saved.pdf(format="Letter")) == 1
    app.click("Save a figure")
    assert b"after 24 months" in app.download("SVG")
    assert pages(app.page.pdf(format="Letter")) == 1
    app.fill("Age (years)", 400)
    app.expect_text("No prediction")
    sample.expression.set_axis(["next"]).T.to_csv(tmp_path / "next.csv")
    app.upload("Sample", tmp_path / "next.csv")
    app.expect_text("Go on without Age, ER")
    app.main.get_by_text("Go on without").click()
    app.expect_text("Not known, and taken as average: Age, ER")


def test_a_new_name_starts_empty_and_a_corrected_one_gets_its_values_back(visit, tmp_path):
    cohort = load_cohort(example="breast_norway_gse4335", covariates=["age"])
    fit(cohort, model="clinical", folds=3, repeats=1, jobs=1).model.save(tmp_path / "age.prognos")
    app = visit("patient")
    app.upload("Model file", tmp_path / "age.prognos")
    app.fill("Patient's name or number", "Jnae")
    app.fill("Age (years)", 61)
    app.fill("Patient's name or number", "Jane")
    expect(app.main.get_by_label("Age (years)", exact=True)).to_have_value("")
    expect(app.button("Print")).to_have_count(0)
    app.click("I only corrected the name")
    app.expect_text("Patient Jane")
    app.expect_text("Age 61 years")


def test_a_signature_gives_a_class_and_no_risk(visit, tmp_path):
    app = visit("patient")
    app.upload("Model file", FIXTURES / "new_clinical.tsv")
    app.expect_text("not a Prognos model file")
    app.upload("Model file", FIXTURES / "signature.prognos")
    with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
        for sheet, name in (("one", "new_clinical.tsv"), ("two", "new_expression.tsv")):
            pd.read_csv(FIXTURES / name, sep="\t").to_excel(book, sheet_name=sheet, index=False)
    app.upload("Sample", tmp_path / "lab.xlsx")
    app.click("two")
    app.choose("Which sample", "P0003")
    app.expect_text("Fill in: disease")
    expect(app.button("Print")).to_have_count(0)
    app.fill("Disease", "Liver cancer")
    app.expect_text("Patient P0003")
    app.expect_text("Liver cancer. The model predicts")
    app.expect_text("says nothing about survival")
    expect(app.main).not_to_contain_text("of 100 patients")


def test_validate_on_duke_report_it_and_carry_the_project_to_a_fresh_browser(visit, tmp_path):
    app = visit("patient")
    app.tab("External validation")
    app.click("Use the example: Breast cancer, Duke")
    app.choose("Model", "Example")
    app.click("Validate")
    app.expect_text("declare a harmonisation")
    app.choose("Harmonisation", "Another platform")
    app.click("Validate")
    app.expect_text("which this cohort lacks")
    app.main.get_by_text("Take absent variables as average", exact=True).click()
    app.click("Validate")
    app.unfold("Details and notes")
    app.expect_text("No patient was found in both cohorts")
    verdict = app.main.get_by_text("In 158 other patients").inner_text()
    app.go("Report")
    files = zipfile.ZipFile(io.BytesIO(app.download("Tables, figures and slides")))
    assert "--harmonise standardise" in files.read("repeat.sh").decode()
    report = app.context.new_page()
    report.set_content(app.download("Report (HTML)").decode())
    expect(report.locator(".verdict")).to_contain_text("In 158 other patients")
    expect(report.locator(".js-plotly-plot")).to_have_count(sum("/figures/" in name for name in files.namelist()))
    app.tab("Project file")
    (tmp_path / "study.prognos-project").write_bytes(app.download("Save the project"))

    later = visit("report")
    later.expect_text("no result to report yet")
    later.tab("Project file")
    later.upload("Project file", tmp_path / "study.prognos-project")
    later.expect_text("Cohorts: 1. Results: 1.")
    later.go("Patient")
    later.expect_text(verdict)
    expect(later.main).not_to_contain_text("stale")
