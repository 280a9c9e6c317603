from dataclasses import replace

import numpy as np
import pytest

from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.analyses.subtypes.ntp_telling import ntp
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import MODEL_FILE, load_model
from prognos_core.reports.html import result_html
from prognos_core.stats.survival.curves import kaplan_meier
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import FIXTURES, QUICK, new_patients, signature_of, training_cohort

RIDGE = FIXTURES / "ridge.prognos"


@pytest.fixture(scope="module")
def one():
    return new_patients().take([0])


def test_words_icons_and_curve_show_one_risk_at_the_chosen_time(one):
    result = predict(one, model=RIDGE, at=15)
    row, curve = result.tables["predictions"].iloc[0], result.tables["curve"].set_index("time")
    count = round(100 * row["probability"])
    assert result.summary.startswith(
        f"About {count} of 100 patients like this one are expected to die within 15 months"
    )
    assert [len(trace.x) for trace in result.figures["icons"].data] == [count, 100 - count]
    columns = ["probability", "low", "high"]
    assert curve.loc[15, [*columns, "clinical"]].tolist() == pytest.approx(row[[*columns, "clinical_probability"]])
    drawn = {trace.name: trace.y for trace in result.figures["curve"].data}
    np.testing.assert_array_equal(drawn["This patient"], curve["probability"])
    outcome = training_cohort().outcome
    np.testing.assert_allclose(drawn["Whole cohort"], 1 - kaplan_meier(outcome).at(curve.index))
    assert (outcome.time >= curve.index[-1]).sum() == 10


def test_there_is_no_risk_beyond_follow_up(one):
    with pytest.raises(PrognosError, match="few of its patients were followed"):
        predict(one, model=RIDGE, at=500)


def test_a_driver_is_the_change_from_not_knowing_the_value(one):
    model = load_model(RIDGE).parts.model

    def probability(cohort):
        return model.predict_event(replace(cohort, covariates=tuple(one.clinical)).features()).value

    drivers = predict(one, model=RIDGE).tables["drivers"].set_index("name")
    without_age = replace(one, clinical=one.clinical.assign(age=np.nan))
    assert drivers.loc["age", "change"] == pytest.approx((probability(one) - probability(without_age)).item())
    changes = {
        gene: (probability(one) - probability(replace(one, expression=one.expression.drop(columns=gene)))).item()
        for gene in one.genes
    }
    lead = drivers[drivers["kind"] == "gene"].iloc[0]
    assert lead.name == max(changes, key=lambda gene: abs(changes[gene]))
    assert lead["change"] == pytest.approx(changes[lead.name])


def test_the_place_in_the_cohort_rises_with_the_risk():
    table = predict(training_cohort(), model=RIDGE).tables["predictions"].sort_values("probability")
    assert table["percentile"].is_monotonic_increasing
    assert 35 < table["percentile"].median() < 65


def test_a_class_model_gives_a_class_or_no_call_and_no_survival(one):
    path = FIXTURES / "class_outcome.prognos"
    cohort = make_cohort(120, 60, survival=False)
    model = Upload("m.prognos", fit(cohort, model="ridge", **QUICK).files[MODEL_FILE])
    table = predict(cohort, model=model).tables["predictions"]
    assert table.groupby("class")["probability"].mean().sort_values().index.tolist() == ["good", "No call", "poor"]
    assert ((table["class"] == "No call") == ((table["low"] <= 0.5) & (table["high"] >= 0.5))).all()
    result = predict(one, model=path)
    assert "curve" not in result.figures
    assert "month" not in result.summary
    with pytest.raises(PrognosError, match="has no times"):
        predict(one, model=path, at=12)


def test_a_frozen_signature_calls_as_ntp_does_with_that_reference(one):
    reference, patients, path = training_cohort(), new_patients(), FIXTURES / "signature.prognos"
    matrix = Upload("reference.tsv", reference.expression.T.to_csv(sep="\t").encode())
    expected = ntp(patients, signature=signature_of(reference), reference=matrix).tables["predictions"]
    table = predict(patients, model=path).tables["predictions"]
    np.testing.assert_allclose(table[["distance", "p"]], expected[["distance", "p"]])
    assert table["class"].tolist() == expected["class"].astype(object).where(expected["p"] < 0.05, "No call").tolist()
    assert table[["risk", "probability", "low", "high"]].isna().all(axis=None)
    assert list(predict(one, model=path).figures) == ["templates"]


def test_the_page_names_the_model_and_keeps_text_as_text(one):
    index = ["<b>![x](http://a)"]
    named = replace(one, expression=one.expression.set_axis(index), clinical=one.clinical.set_axis(index))
    page = result_html(predict(named, model=RIDGE)).partition("<body>")[2]
    assert "Patient &lt;b&gt;![x]" in page
    assert "<b>![x]" not in page
    assert load_model(RIDGE).card.identity in page
    assert "no estimate of the benefit of any treatment" in page


def test_a_column_named_alive_is_not_taken_for_the_event():
    cohort = make_cohort(40, 30)
    cohort = replace(cohort, outcome=replace(cohort.outcome, name="alive"))
    model = Upload("m.prognos", fit(cohort, model="clinical", repeats=1, jobs=1).files[MODEL_FILE])
    sheet = predict(cohort.take([0]), model=model)
    assert "expected to have the event (from the column 'alive') within" in sheet.summary
    assert sheet.tables["headline"]["item"][0].startswith("Risk of the event within")
    assert sheet.figures["curve"].layout.yaxis.title.text == "Risk of the event"


def test_a_model_near_chance_says_so_above_the_small_print():
    cohort = make_cohort(40, 30)
    cohort = replace(cohort, outcome=cohort.outcome[np.arange(40)[::-1]])
    model = Upload("m.prognos", fit(cohort, model="clinical", **QUICK).files[MODEL_FILE])
    assert "not clearly better than chance" in predict(cohort.take([0]), model=model).notes[0]
