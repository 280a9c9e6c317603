from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import EXAMPLE, MODEL_FILE, load_model
from prognos_core.frozen.model import with_card
from prognos_core.frozen.suitability import FAILED, OUTSIDE, align, check, having, predict_checked
from prognos_core.readers.cohort import load_cohort
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import FIXTURES, NAMES, QUICK, new_patients

pytestmark = pytest.mark.slow

RIDGE = FIXTURES / "ridge.prognos"


@pytest.fixture(scope="module")
def patient():
    return load_model("example").read_samples(expression=EXAMPLE / "example_patient.gct")


def with_clinical(cohort, **values):
    return replace(cohort, clinical=cohort.clinical.assign(**values))


@pytest.mark.parametrize("name", [name for name in NAMES if name != "clinical"])
def test_raw_counts_are_refused_by_an_array_model(name):
    counts = (2 ** new_patients().expression).round().astype(int).T.to_csv(sep="\t").encode()
    for scale, reason in (("auto", "raw counts"), ("log", "too far away")):
        cohort = load_cohort(expression=Upload("c.tsv", counts), clinical=FIXTURES / "new_clinical.tsv", scale=scale)
        with pytest.raises(PrognosError, match=f"no prediction.*{reason}"):
            predict(cohort, model=FIXTURES / f"{name}.prognos")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda values: values.iloc[:, ::2], "Only .* of the model's genes"),
        (lambda values: values.add_prefix("probe_"), "Only 0 of"),
        (lambda values: values + 8, "too far away"),
        (lambda values: values + 0.9, "above the training mean|too far away"),
        (lambda values: values * np.log10(2), "another log base"),
        (lambda values: values.set_axis(np.roll(values.columns, 1), axis=1), "out of step"),
        (lambda values: values * 4, "too far away"),
        (lambda values: values.assign(ESR1=1e6, S100A8=1e6), "far beyond"),
    ],
)
def test_an_unsuitable_sample_gets_only_the_reason(patient, change, reason):
    with pytest.raises(PrognosError, match=reason):
        predict(replace(patient, expression=change(patient.expression)), model="example")


def test_shuffled_names_are_noticed_where_every_gene_has_the_same_mean():
    cohort, rng = make_cohort(80, 300), np.random.default_rng(0)
    values = rng.normal(size=(80, 8)) @ rng.normal(size=(8, 300)) + 2 * rng.normal(size=(80, 300))
    cohort = replace(cohort, expression=pd.DataFrame(values, cohort.samples, cohort.genes))
    model = Upload("m.prognos", fit(cohort.take(np.arange(60)), model="ridge", **QUICK).files[MODEL_FILE])
    new = cohort.take(np.arange(60, 80))
    assert predict(new, model=model).tables["predictions"]["suitable"].all()
    shuffled = replace(new, expression=new.expression.set_axis(rng.permutation(new.genes), axis=1))
    with pytest.raises(PrognosError, match=r"None of the 20.*rise and fall together"):
        predict(shuffled, model=model)
    plain = new.expression.copy()
    plain.iloc[0] = shuffled.expression[new.genes].iloc[0]
    assert predict(replace(new, expression=plain), model=model).tables["predictions"]["suitable"].tolist() == [
        False,
        *[True] * 19,
    ]


def test_a_time_before_follow_up_is_not_blamed_on_its_end():
    with pytest.raises(PrognosError, match="after the start of follow-up, and -3 is not"):
        load_model("example").parts.time(-3)


def test_in_a_batch_only_the_unsuitable_sample_goes_without():
    patients = new_patients()
    values = patients.expression.copy()
    values.iloc[2] += 10
    before, after = (
        predict(cohort, model=RIDGE).tables["predictions"]
        for cohort in (patients, replace(patients, expression=values))
    )
    assert after.loc[2, ["risk", "probability", "low", "high", "group"]].isna().all()
    assert "too far away" in after.loc[2, "note"]
    pd.testing.assert_frame_equal(after.drop(2), before.drop(2))


def test_clinical_values_are_matched_and_judged():
    one = new_patients().take([0])

    def row(cohort):
        return predict(cohort, model=RIDGE).tables["predictions"].iloc[0]

    spelt = with_clinical(one, site=pd.Categorical([" LEFT"]))
    spelt = replace(spelt, clinical=spelt.clinical.rename(columns={"age": "Age"}))
    assert row(spelt)["risk"] == row(with_clinical(one, site=pd.Categorical(["left"])))["risk"]
    unseen = row(with_clinical(one, site=pd.Categorical(["middle"])))
    assert unseen["risk"] == row(with_clinical(one, site=np.nan))["risk"]
    assert "'middle'" in unseen["note"]
    assert "extrapolation" in row(with_clinical(one, age=95.0))["note"]
    with pytest.raises(PrognosError, match="Check its unit"):
        row(with_clinical(one, age=21_900.0))
    with pytest.raises(PrognosError, match="as a number"):
        row(with_clinical(one, age=pd.Categorical(["old"])))
    with pytest.raises(PrognosError, match="needs the clinical columns grade"):
        row(replace(one, clinical=one.clinical.drop(columns="grade")))


@pytest.fixture(scope="module")
def young():
    """A model of patients aged 30 to 50, in which age matters much, and three of its patients."""
    cohort, rng = make_cohort(80, 5), np.random.default_rng(0)
    age = np.interp(cohort.outcome.time, [0, cohort.outcome.time.max()], [50, 30]) + rng.normal(size=80)
    values = {"age": age, "size": rng.uniform(0.5, 5, 80), "grade": rng.integers(1, 4, 80), "er": np.arange(80) % 2}
    cohort = replace(cohort, clinical=pd.DataFrame(values, cohort.samples, dtype=float), covariates=tuple(values))
    return Upload("m.prognos", fit(cohort, model="clinical", **QUICK).files[MODEL_FILE]), cohort.take([0, 1, 2])


@pytest.mark.parametrize(
    ("name", "value", "status"),
    [
        ("age", 95, OUTSIDE),
        ("size", 12, OUTSIDE),
        ("grade", 5, OUTSIDE),
        ("age", 600, FAILED),
        ("size", -2, FAILED),
        ("size", -0.1, FAILED),
        ("grade", 2.5, FAILED),
        ("grade", 9, FAILED),
        ("er", 2, FAILED),
    ],
)
def test_a_validation_keeps_a_possible_patient_and_nothing_keeps_an_impossible_one(young, name, value, status):
    model, cohort = young
    frozen = load_model(model).parts
    cohort = with_clinical(cohort, **{name: [value, *cohort.clinical[name].iloc[1:]]})
    aligned = align(frozen, cohort)
    checks = check(frozen, aligned)
    assert having(checks, cohort.samples, status).tolist() == [True, False, False]
    assert predict(cohort, model=model).tables["predictions"]["suitable"].tolist() == [False, True, True]
    kept = predict_checked(frozen, aligned, checks, keep_outside=True).iloc[0]
    assert kept[["probability", "clinical_probability"]].notna().tolist() == [status == OUTSIDE] * 2
    assert f"{value:g}" in kept["note"]
    if value == 95:
        assert "because of clinical values" in kept["note"]


def test_an_impossible_code_stays_impossible_under_another_name(young):
    model, cohort = young
    frozen = with_card(load_model(model).parts, labels={"er": "ER status"})
    checks = check(frozen, align(frozen, with_clinical(cohort, er=[2.0, 0.0, 1.0])))
    (finding,) = checks.loc[checks["status"] == FAILED, "finding"]
    assert finding.startswith("ER status cannot be 2, where training had only 0, 1.")


def test_a_gene_model_needs_no_clinical_values():
    patients = new_patients()
    bare = replace(patients, clinical=patients.clinical[[]])
    full, without = (predict(each, model=FIXTURES / "svm.prognos").tables["predictions"] for each in (patients, bare))
    assert without["risk"].equals(full["risk"])
    assert without["clinical_probability"].isna().all()
    assert full["clinical_probability"].notna().all()


def test_new_files_are_prepared_as_the_training_files_were():
    """Counts of probes, two for each gene, of which training chose the one with the higher mean."""
    cohort = make_cohort(40, 30)
    counts = (2**cohort.expression).round().astype(int).T
    rows = pd.concat([counts.set_axis("a_" + counts.index), (counts // 3).set_axis("b_" + counts.index)])
    probes = "probe\tgene\n" + "".join(f"{probe}\t{probe[2:]}\n" for probe in rows.index)
    outcome = pd.DataFrame({"time": cohort.outcome.time, "event": cohort.outcome.event * 1}, cohort.samples)
    training = load_cohort(
        expression=Upload("counts.tsv", rows.to_csv(sep="\t").encode()),
        clinical=Upload("outcome.tsv", outcome.to_csv(sep="\t").encode()),
        probe_map=Upload("map.tsv", probes.encode()),
        collapse="highest-mean",
        time="time",
        event="event",
    )
    model = Upload("m.prognos", fit(training, model="ridge", **QUICK).files[MODEL_FILE])
    one = Upload("one.tsv", rows.iloc[::-1, [7]].to_csv(sep="\t").encode())
    alone = predict(load_model(model).read_samples(expression=one), model=model)
    batch = predict(training, model=model)
    assert alone.tables["predictions"].loc[0, "risk"] == pytest.approx(batch.tables["predictions"].loc[7, "risk"])


@pytest.mark.parametrize("name", ["consensus", "clinical"])
@pytest.mark.parametrize("kind", ["eight patients", "one gene", "gaps", "no covariates", "no censoring", "shared name"])
def test_awkward_cohorts_can_be_frozen_and_used(kind, name):
    cohort = make_cohort(8 if kind == "eight patients" else 30, 30)
    gaps = np.random.default_rng(0).random(cohort.expression.shape) < 0.3
    uncensored = {"outcome": replace(cohort.outcome, event=np.ones(len(cohort), bool))}
    changes = {
        "eight patients": uncensored,
        "no censoring": uncensored,
        "one gene": {"expression": cohort.expression.iloc[:, :1]},
        "gaps": {"expression": cohort.expression.mask(gaps)},
        "no covariates": {"covariates": ()},
        "shared name": {"expression": cohort.expression.rename(columns={cohort.genes[0]: "age"})},
    }
    cohort = replace(cohort, **changes[kind])
    model = Upload("m.prognos", fit(cohort, model=name, **QUICK).files[MODEL_FILE])
    table = predict(cohort, model=model).tables["predictions"]
    assert table["suitable"].mean() > 0.9
    assert table["probability"].dropna().between(0, 1).all()
    assert "of 100 patients like this one" in predict(cohort.take([1]), model=model).summary


def test_the_example_model_of_the_first_release_predicts_as_it_did(patient):
    table = predict(patient, model=FIXTURES / "norway_consensus.prognos").tables["predictions"]
    assert table.loc[0, ["probability", "low", "high"]].tolist() == pytest.approx([0.438172, 0.317857, 0.580646], 1e-5)
