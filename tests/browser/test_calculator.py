"""The saved calculator, opened as a file with no network."""

import numpy as np
import pytest

from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.readers.cohort import load_cohort
from tests.cohorts import make_cohort, with_competing
from tests.frozen.write_fixtures import QUICK

NUMBERS = ["risk", "probability", "low", "high"]


@pytest.fixture
def opened(browser, tmp_path):
    context, faults = browser.new_context(offline=True), []
    context.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
    context.on("weberror", lambda error: faults.append(error.error))

    def open_calculator(cohort, model):
        result = fit(cohort, model=model, **QUICK)
        (path := tmp_path / "calculator.html").write_bytes(result.files["calculator.html"])
        (page := context.new_page()).goto(path.as_uri())
        return page, result.model, path.read_text("utf-8")

    yield open_calculator
    context.close()
    assert not faults


def enter(page, patient):
    page.fill("[name=age]", str(patient["age"]).replace("nan", "NA"))
    for name in ("grade", "site"):
        page.select_option(f"[name={name}]", patient[name] if isinstance(patient[name], str) else "Not known")
    if page.locator("#paste").count():
        page.fill("#paste", patient.iloc[:-3].to_csv(sep="\t", header=False, na_rep="NA"))


def numbers(page):
    return {
        name: float(value) for name, value in page.evaluate("({...document.querySelector('#result').dataset})").items()
    }


@pytest.mark.parametrize("name", ["lasso", "clinical"])
@pytest.mark.parametrize("outcome", ["survival", "class", "competing"])
def test_it_gives_the_models_risk_and_interval(opened, name, outcome):
    cohort = make_cohort(60, 40, survival := outcome != "class")
    page, model, _ = opened(with_competing(cohort) if outcome == "competing" else cohort, name)
    patients = make_cohort(2, 40, survival, seed=1)
    patients.clinical.iloc[1, [0, 2]] = patients.expression.iloc[1, :2] = np.nan
    for time, (sample, patient) in zip((None, 10 if survival else None), patients.features().iterrows(), strict=True):
        enter(page, patient)
        if time:
            page.select_option("#outcome", model.card.predicted(time))
        expected = model.predict(patients, at=time).loc[sample, NUMBERS]
        assert numbers(page) == pytest.approx(expected.to_dict(), abs=1e-9)
        assert f"{expected['probability']:.1%} (95% interval {expected['low']:.1%} to" in page.inner_text("#result")
    assert "taken as average: age, site" in page.inner_text("#cautions")


def test_a_coded_value_is_chosen_by_its_name(opened):
    cohort = load_cohort(example="breast_unc_gse1992", covariates=["age", "er"])
    page, model, _ = opened(cohort, "clinical")
    assert "Age (years)" in page.inner_text("#clinical")
    expected = model.predict(cohort)[NUMBERS]
    for code, name in enumerate(("negative", "positive")):
        sample = cohort.clinical.query(f"er == {code} and age > 0").index[0]
        page.fill("[name=age]", str(cohort.clinical.loc[sample, "age"]))
        page.select_option("[name=er]", label=name)
        assert numbers(page) == pytest.approx(expected.loc[sample].to_dict(), abs=1e-9)


def test_it_refuses_bad_input_keeps_text_as_text_and_holds_no_patient(opened):
    cohort, markup = make_cohort(60, 40), "</script><img src=x onerror=fault()>"
    page, model, html = opened(cohort.renamed(markup, variables={"age": markup}), "lasso")
    assert page.inner_text("body").count(markup) >= 2
    assert not any(sample in html for sample in cohort.samples)
    times = cohort.outcome.time[cohort.outcome.time != model.card.horizon]
    assert not any(f"{value:.9f}"[:-1] in html for value in (*times, *cohort.expression.to_numpy().ravel()))
    assert not numbers(page)

    patient, gene = make_cohort(1, 40, seed=1).features().iloc[0], model.parts.genes[0]
    wrong = [
        ("age", "", "Still to fill in"),
        ("age", "6,5", "decimal point"),
        ("age", "720", "unit"),
        ("age", "-1", "unit"),
    ]
    for name, text, words in [*wrong, (gene, "256", "far outside"), (gene, "0x8", "write a number")]:
        enter(page, patient)
        assert numbers(page)
        page.fill(f"[name='{name}']", text)
        assert not numbers(page)
        assert words in page.inner_text("#answer")
    for genes, words in (patient.iloc[:-3] + 6, "Check the platform"), (patient.iloc[:-3] * np.nan, "Only 0 of the 30"):
        enter(page, patient.mask(patient.index.isin(genes.index), genes))
        assert not numbers(page)
        assert words in page.inner_text("#errors")
