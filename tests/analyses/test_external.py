from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import survdiff

from prognos_core.analyses.across.external import apply_model
from prognos_core.analyses.across.external_telling import external
from prognos_core.analyses.parts.training_patients import find_overlap
from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes, Survival
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import MODEL_FILE, load_model, model_bytes
from prognos_core.project import Project, load_project, project_bytes
from prognos_core.readers.clinical.subgroups import subgroup
from prognos_core.readers.cohort import load_cohort
from prognos_core.reports.tables import matrix_upload
from prognos_core.stats.survival.curves import kaplan_meier
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import FIXTURES, QUICK, training_cohort

pytestmark = pytest.mark.slow

RIDGE = FIXTURES / "ridge.prognos"


def other_cohort(**options):
    cohort = make_cohort(70, 60, seed=5, **options)
    names = "V" + cohort.samples
    return replace(cohort, expression=cohort.expression.set_axis(names), clinical=cohort.clinical.set_axis(names))


@pytest.fixture(scope="module")
def result():
    return external(other_cohort(), model=RIDGE)


def test_risk_groups_carry_their_hazard_ratio_unless_the_cut_was_typed(result):
    cohort, model = other_cohort(), load_model(RIDGE).parts.model
    above = model.predict_risk(cohort.features()) > model.cutoff_
    cox = PHReg(cohort.outcome.time, above[:, None].astype(float), cohort.outcome.event, ties="efron").fit()
    ratio, low, high = np.exp([*cox.params, *cox.conf_int()[0]])
    corner = result.figures["risk_groups"].layout.annotations[1].text
    assert f"High risk vs Low risk:<br>HR {ratio:.2f} (95% CI {low:.2f} to {high:.2f})" in corner
    typed = external(cohort, model=RIDGE, cut=float(result.tables["predictions"]["probability"].median()))
    assert len(typed.tables["risk_groups"]) == 2
    assert "HR" not in typed.figures["risk_groups"].layout.annotations[1].text


def test_metrics_and_groups_come_from_the_unchanged_model(result):
    cohort, model = other_cohort(), load_model(RIDGE).parts.model
    time, event, risk = cohort.outcome.time, cohort.outcome.event, model.predict_risk(cohort.features())
    metrics = result.tables["metrics"].set_index(["model", "metric"])
    estimate, low, high = metrics.loc[("ridge", "c_index"), ["estimate", "low", "high"]]
    outlived = event[:, None] & ((time[:, None] < time) | (time[:, None] == time) & ~event)
    assert low < estimate == pytest.approx((np.sign(risk[:, None] - risk)[outlived].mean() + 1) / 2)
    assert high > estimate
    assert ("clinical", "c_index") in metrics.index
    above = risk > model.cutoff_
    assert result.tables["risk_groups"]["patients"].tolist() == [(~above).sum(), above.sum()]
    assert result.tables["risk_groups"]["p"].iloc[0] == pytest.approx(survdiff(time, event, above)[1])
    assert (result.tables["predictions"]["time"] == model.horizon_).all()
    assert {"roc", "calibration", "risk_groups"} <= set(result.figures)
    populations = result.shown["populations"].set_index(["variable", "level"])
    assert populations.loc[("Patients", "")].tolist() == ["50", "70"]
    assert populations.loc[("grade", "G2"), "validation"].startswith(f"{(cohort.clinical['grade'] == 'G2').sum()} (")
    assert "could not be checked" in result.summary
    assert "other patients" not in result.summary


def test_another_unit_of_time_and_row_order_change_nothing(result):
    cohort = other_cohort()
    cohort = replace(cohort, outcome=replace(cohort.outcome, time=cohort.outcome.time / 12, unit="years"))
    again = external(cohort.take(np.arange(70)[::-1]), model=RIDGE)
    pd.testing.assert_frame_equal(again.tables["metrics"], result.tables["metrics"])
    with pytest.raises(PrognosError, match="`time_unit`"):
        external(replace(cohort, outcome=replace(cohort.outcome, unit="")), model=RIDGE)


def test_shared_patients_are_left_out_and_counted(result):
    cohort, copies = other_cohort(), training_cohort().take(np.arange(7))
    names = [*cohort.samples, *(f"renamed {number}" for number in range(7))]
    outcome = {part: np.r_[getattr(cohort.outcome, part), getattr(copies.outcome, part)] for part in ("time", "event")}
    mixed = replace(
        cohort,
        expression=pd.concat([cohort.expression, copies.expression]).set_axis(names),
        clinical=pd.concat([cohort.clinical, copies.clinical]).set_axis(names),
        outcome=replace(cohort.outcome, **outcome),
    )
    again = external(mixed, model=RIDGE, training=matrix_upload(training_cohort()))
    assert "7 patients were also in the training cohort" in again.summary
    assert again.tables["flow"].iloc[-2].tolist() == ["Also in the training cohort", 7, 70]
    pd.testing.assert_frame_equal(again.tables["metrics"], result.tables["metrics"])


def test_the_training_cohort_cannot_validate():
    with pytest.raises(PrognosError, match="cannot validate"):
        external(training_cohort(), model=RIDGE)
    with pytest.raises(PrognosError, match="cannot validate"):
        external(load_cohort(example="breast_norway_gse4335", where="er=1"), model="example")


def test_another_platform_needs_a_declared_harmonisation():
    cohort = other_cohort()
    moved = replace(cohort, expression=cohort.expression * np.linspace(0.5, 3, 60) - 20)
    with pytest.raises(PrognosError, match="`harmonise="):
        external(moved, model=RIDGE)
    same, other = (external(each, model=RIDGE, harmonise="standardise") for each in (cohort, moved))
    np.testing.assert_allclose(other.tables["predictions"]["risk"], same.tables["predictions"]["risk"])
    assert "given the training mean and SD" in other.methods


def test_recalibration_is_apart_and_mends_the_level():
    cohort = other_cohort()
    result = external(replace(cohort, outcome=replace(cohort.outcome, time=cohort.outcome.time * 4)), model=RIDGE)
    frozen, updated = result.tables["recalibration"].itertuples()
    assert "too high" in result.summary
    assert frozen.mean_predicted == pytest.approx(result.tables["predictions"]["probability"].mean())
    assert frozen.mean_predicted > frozen.observed + 0.15
    assert updated.mean_predicted == pytest.approx(updated.observed, abs=0.03)


def test_what_the_cohort_lacks_is_in_the_verdict():
    cohort = other_cohort()
    cohort = replace(cohort, expression=cohort.expression.iloc[:, :45], clinical=cohort.clinical[[]], covariates=())
    result = external(cohort, model=RIDGE, average_absent=True)
    assert "75% of its genes" in result.summary
    assert "lacks age, grade, site" in result.summary
    with pytest.raises(PrognosError, match="Only 45 of"):
        external(cohort, model=RIDGE, least_coverage=0.9)
    with pytest.raises(PrognosError, match="none of the model's variables"):
        external(cohort, model=FIXTURES / "clinical.prognos")


def test_a_class_model_is_judged_on_its_own_class():
    cohort, path = other_cohort(survival=False), FIXTURES / "class_outcome.prognos"
    flipped = replace(cohort, outcome=replace(cohort.outcome, positive="good"))
    summary = external(cohort, model=path).summary
    assert external(flipped, model=path).summary == summary
    assert "reversed" not in summary
    with pytest.raises(PrognosError, match="`label`"):
        external(other_cohort(), model=path)
    with pytest.raises(PrognosError, match="needs 4 patients"):
        external(replace(cohort, outcome=Classes(np.array(["poor"] + ["good"] * 69), "class", "poor")), model=path)


def test_a_frozen_signature_is_judged_on_known_classes():
    cohort = other_cohort()
    labels = np.where(cohort.expression.iloc[:, :10].mean(axis=1) > 8, "up", "down")
    result = external(replace(cohort, outcome=Classes(labels)), model=FIXTURES / "signature.prognos")
    assert result.tables["errors"].set_index("calls").loc["confident", "errors"] == 0
    assert "survival" in external(cohort, model=FIXTURES / "signature.prognos").figures


def risks(cohort, **settings):
    settings = external.settings(model=RIDGE, harmonise="standardise", **settings)
    predictions = apply_model(load_model(RIDGE).parts, cohort, settings).predictions
    return predictions[["risk", "probability", "group"]].set_axis(list(predictions.index))


def loaded(cohort, unknown=0, **settings):
    clinical = cohort.clinical.assign(time=cohort.outcome.time, death=cohort.outcome.event.astype(int))
    clinical["marker"] = cohort.expression.iloc[:, :10].mean(axis=1)
    clinical.loc[clinical["marker"].nlargest(unknown).index, "time"] = np.nan
    files = {"expression": matrix_upload(cohort), "clinical": Upload("c.csv", clinical.to_csv().encode())}
    return load_cohort(**files, time="time", event="death", time_unit="months", scale="log", **settings)


def test_a_harmonised_risk_does_not_depend_on_who_else_is_kept():
    cohort = other_cohort()
    everyone, part = risks(loaded(cohort)), subgroup(loaded(cohort), ["marker>7.6"])
    saved = project_bytes(Project({part.name: part}, None, {}, {}, [], {}, {}))
    cases = [
        risks(loaded(cohort, where="marker>7.6")),
        risks(subgroup(part, ["age>45"])),
        risks(load_project(Upload("p", saved)).cohorts[part.name]),
        risks(loaded(cohort, unknown=12, accept="exclusions")),
        risks(loaded(cohort), training=matrix_upload(cohort.take(np.arange(15)))),
    ]
    for kept in cases:
        assert len(kept) < 60
        pd.testing.assert_frame_equal(kept, everyone.loc[kept.index])


def test_a_part_that_has_lost_its_whole_is_not_harmonised():
    whole = loaded(other_cohort())
    for part in (replace(subgroup(whole, ["age>50"]), whole=None), whole.take(np.arange(50))):
        with pytest.raises(PrognosError, match="Load the files again"):
            risks(subgroup(part, ["age>52"]))


def frozen_on(cohort, model="ridge", **settings):
    return Upload("m.prognos", fit(cohort, model=model, **QUICK, **settings).files[MODEL_FILE])


@pytest.fixture(scope="module")
def wide():
    """A cohort with enough genes for fingerprints, its model, and other patients like them."""
    cohort = make_cohort(160, 200, gene_effect=1.5)
    first, second = cohort.take(np.arange(80)), cohort.take(np.arange(80, 160))
    return first, frozen_on(first), second


def test_a_model_file_knows_its_patients_and_only_then_calls_the_rest_others(wide):
    first, model, second = wide
    names = "renamed " + first.samples
    copy = replace(first, expression=first.expression.round(2).set_axis(names), clinical=first.clinical.set_axis(names))
    with pytest.raises(PrognosError, match="79 of these 79 patients are in the cohort"):
        external(copy.take(np.arange(79)), model=model)
    summary = external(make_cohort(160, 200, gene_effect=1.5).take(np.arange(70, 160)), model=model).summary
    assert summary.startswith("In 80 other patients")
    assert "10 patients were also in the training cohort" in summary
    assert "trained on them: 3 samples" in predict(copy.take([0, 1, 2]), model=model).summary
    assert any("trained on this sample" in note for note in predict(copy.take([5]), model=model).notes)
    assert "trained on them" not in predict(second, model=model).summary
    assert "fingerprint" in load_model(model).card.retains


def test_without_fingerprints_only_the_right_training_cohort_is_a_check(wide):
    first, model, second = wide
    old = Upload("old.prognos", model_bytes(replace(load_model(model).parts, fingerprints=None)))
    stranger = matrix_upload(make_cohort(90, 200, seed=9))
    assert not any(find_overlap(load_model(old).parts, second, training).checked for training in (None, stranger))
    summary = external(second, model=old, training=matrix_upload(first)).summary
    assert "other patients" in summary
    assert "could not be checked" not in summary


def test_an_observed_rate_has_its_interval_its_patients_and_its_own_name():
    cohort = other_cohort()
    time, event = cohort.outcome.time, cohort.outcome.event
    result = external(replace(cohort, outcome=replace(cohort.outcome, name="relapse", chosen_horizon=35)), model=RIDGE)
    curve = kaplan_meier(Survival(time, event))
    rate, low, high = (1 - curve.at(35, name) for name in ("survival", "high", "low"))
    assert "Predicted death within 35 months: " in result.summary
    assert (
        f"Observed relapse within 35 months: {rate:.0%} (95% CI {low:.0%} to {high:.0%}; 70 patients, "
        f"{(time >= 35).sum()} of them followed that long)"
    ) in result.summary


def test_a_reversed_ranking_is_not_called_chance():
    cohort, path = other_cohort(survival=False), FIXTURES / "class_outcome.prognos"
    swapped = Classes(np.where(cohort.outcome.y, "good", "poor"), "class", "poor")
    summary = external(replace(cohort, outcome=swapped), model=path).summary
    assert "may be reversed" in summary
    assert "better than chance" not in summary


def test_older_patients_are_kept_counted_and_also_shown_apart(wide):
    first, _, second = wide
    young = replace(first, clinical=first.clinical.assign(age=(first.clinical["age"] / 3 + 25).round()))
    model, low, high = frozen_on(young), *young.clinical["age"].agg(["min", "max"])
    age = np.where(np.arange(80) % 2, 80.0, (second.clinical["age"] / 3 + 25).clip(low, high))
    older = replace(second, clinical=second.clinical.assign(age=age))
    result = external(older, model=model)
    assert result.tables["predictions"]["probability"].notna().sum() == 80
    assert f"outside the training range: 40 patients (40 with age not from {low:g} to {high:g})" in result.summary
    without = external(older.take(age < 80), model=model).tables["metrics"]
    shown = result.tables["case_mix"].query("patients == 40")
    np.testing.assert_allclose(shown[["estimate", "low", "high"]], without[["estimate", "low", "high"]])
    with pytest.raises(PrognosError, match="cannot be -"):
        external(replace(older, clinical=older.clinical.assign(age=-age)), model=model)
    with pytest.raises(PrognosError, match="does not suit"):
        predict(older.take([1]), model=model)


def test_an_nki_model_validates_on_unc_and_norway(request):
    folder = request.getfixturevalue("external") / "breast_nki295"
    files = {"expression": folder / "expression.tsv.gz", "clinical": folder / "clinical.tsv"}
    nki = load_cohort(**files, time="time", event="event", time_unit="years", covariates=["age", "grade", "er"])
    model = frozen_on(nki)
    for example, patients, older in (("breast_unc_gse1992", 124, 63), ("breast_norway_gse4335", 115, 73)):
        result = external(load_cohort(example=example), model=model, harmonise="standardise")
        assert set(result.tables["case_mix"]["patients"]) == {patients, patients - older}
