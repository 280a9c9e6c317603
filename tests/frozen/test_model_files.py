import io
import json
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognos_core.analyses.parts.modelling import ModelSettings, build_models
from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.data.cohort import Origin
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.frozen import file
from prognos_core.frozen.file import CODEC, FORMAT, MODEL_FILE, card_table, load_model, model_bytes
from prognos_core.frozen.suitability import align
from prognos_core.methods.catalogue import MODELS
from prognos_core.store import archive
from prognos_core.store.names import MODEL_PARTS, PROJECT_PARTS, stored_class, stored_name
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import FIXTURES, NAMES, QUICK, model_file, new_patients, training_cohort

RIDGE = (FIXTURES / "ridge.prognos").read_bytes()


def opened(content):
    return load_model(Upload("m.prognos", content)).parts


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


@cache
def rewritten_ridge():
    return model_bytes(opened(RIDGE))


def resealed(change):
    """The ridge file with its JSON changed, and a checksum that fits."""
    members = members_of(rewritten_ridge())
    del members[archive.MANIFEST]
    content = json.loads(members[archive.CONTENT])
    change(content[0]["FrozenRisk"], members)
    return archive.pack(FORMAT, members | {archive.CONTENT: json.dumps(content).encode()})


def inner(node):
    return next(iter(node.values()))


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_a_reloaded_model_predicts_as_the_fitted_one_and_names_no_patient(name):
    cohort, patients = training_cohort(), make_cohort(12, 60, seed=3)
    fitted = build_models(cohort, ModelSettings(), [name])[name].fit(cohort.features(), cohort.target().y)
    content = model_file(name)
    frozen = opened(content)
    table = frozen.predict(align(frozen, patients).features)
    np.testing.assert_array_equal(table["risk"], fitted.predict_risk(patients.features()))
    expected = np.column_stack(fitted.predict_event(patients.features()))
    np.testing.assert_array_equal(table[["probability", "low", "high"]], expected)
    assert not any(b"P00" in member for member in members_of(content).values())
    assert ("standardised values" in frozen.card.retains) == fitted.retains_patients
    assert "times at which events occurred" in frozen.card.retains


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_file_saved_earlier_predicts_the_same_alone_and_in_any_gene_order(name):
    patients, path = new_patients(), FIXTURES / f"{name}.prognos"
    expected = pd.read_csv(path.with_suffix(".tsv"), sep="\t")
    batch = predict(patients, model=path).tables["predictions"][expected.columns]
    pd.testing.assert_frame_equal(batch, expected, check_dtype=False, rtol=1e-7, atol=1e-9)
    one = patients.take([4])
    one = replace(one, expression=one.expression.iloc[:, ::-1], clinical=one.clinical.iloc[:, ::-1])
    alone = predict(one, model=path).tables["predictions"][expected.columns]
    pd.testing.assert_frame_equal(alone, batch.iloc[[4]].reset_index(drop=True), rtol=1e-11, atol=1e-12)


@pytest.mark.slow
def test_the_identity_follows_the_content_and_not_the_order_of_rows():
    cohort = training_cohort()
    shuffled = cohort.take(np.random.default_rng(0).permutation(len(cohort)))
    same, other, fewer = (
        opened(fit(each, model="ridge", **QUICK).files[MODEL_FILE]).card.identity
        for each in (cohort, shuffled, cohort.take(np.arange(49)))
    )
    assert same == other != fewer


def test_the_card_describes_the_training():
    cohort = training_cohort()
    card = dict(card_table(opened(RIDGE)).to_numpy())
    assert card["Trained on"] == f"made up (50 patients, {cohort.outcome.event.sum()} events)"
    assert card["Predicts"] == cohort.predicted()
    assert card["Clinical variables"] == "age, grade, site"
    assert "clinical only" in card["Held-out performance"]
    assert "numpy" in card["Made"]


def test_ids_stay_off_the_card():
    cohort = training_cohort()
    clinical = cohort.clinical.assign(patient=pd.Categorical("case " + cohort.samples))
    origin = Origin(("--where", "age>20,patient!=case 77"))
    cohort = replace(cohort, name="P0003_counts", clinical=clinical, origin=origin)
    card = opened(fit(cohort, model="clinical", **QUICK).files[MODEL_FILE]).card
    assert (card.cohort, card.subgroup) == ("an unnamed cohort", ("age>20",))
    with pytest.raises(PrognosError, match="like an id"):
        fit(replace(cohort, covariates=("patient",)), model="clinical")


@given(st.integers(0, len(RIDGE) - 1), st.integers(1, 255), st.booleans())
def test_damage_is_refused_or_harmless(place, bits, cut):
    damaged = RIDGE[:place] + (b"" if cut else bytes([RIDGE[place] ^ bits]) + RIDGE[place + 1 :])
    try:
        frozen = opened(damaged)
    except PrognosError:
        return
    assert CODEC.encode(frozen) == CODEC.encode(opened(RIDGE))  # such as a member's date


@pytest.mark.parametrize("content", [b"", b"gene\tS1\n", archive.zipped([("a.txt", b"a")])])
def test_other_files_are_refused(content):
    with pytest.raises(PrognosError, match="not a Prognos model file"):
        opened(content)


def test_an_edit_is_refused():
    members = members_of(RIDGE)
    members[archive.CONTENT] = members[archive.CONTENT].replace(b"made up", b"made in")
    with pytest.raises(PrognosError, match="has been edited"):
        opened(archive.zipped(members.items()))


def test_a_newer_file_says_so(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(archive, "VERSION", archive.VERSION + 1)
        content = archive.pack(FORMAT, {})
    with pytest.raises(PrognosError, match=r"newer Prognos.*Update"):
        opened(content)


@pytest.mark.parametrize("name", MODEL_PARTS | PROJECT_PARTS)
def test_every_stable_name_leads_to_its_class_and_back(name):
    assert stored_name(stored_class(name)) == name


def _pickled(frozen, members):
    buffer = io.BytesIO()
    np.save(buffer, np.array([{}], object), allow_pickle=True)
    members[frozen["quantiles"]["array"]] = buffer.getvalue()


def _announces_more(frozen, members):
    name = frozen["quantiles"]["array"]
    members[name] = members[name].replace(b"(21,), }          ", b"(210000000000,), }")


EDITS = {
    "another library's class": lambda f, _: f.update(model={"collections.OrderedDict": {}}),
    "a class of project files": lambda f, _: f.update(model={"Upload": {"name": "", "content": ""}}),
    "a function of ours": lambda f, _: f.update(model={"methods.base.calibrated": {}}),
    "a field removed, which has a default": lambda f, _: f.pop("cut"),
    "a method replaced": lambda f, _: inner(f["model"]).update(score_design=1),
    "a special attribute": lambda f, _: inner(f["model"]).update(__class__=1),
    "a fitted value removed": lambda f, _: inner(f["model"]).pop("calibration_"),
    "a fitted value changed": lambda f, _: inner(f["model"]).update(cutoff_=9.0),
    "text for a number": lambda f, _: inner(f["reference"]).update(most_distance="far"),
    "a short row": lambda f, _: inner(f["card"]).update(population={"tuple": [{"tuple": ["a"]}]}),
    "deep nesting": lambda f, _: f.update(scores=json.loads("[" * 200 + "]" * 200)),
    "a pickle": _pickled,
    "an array that announces more than it holds": _announces_more,
}


def test_resealing_alone_does_no_harm():
    assert opened(resealed(lambda *_: None)).card.model == "ridge"


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_with_a_fitting_checksum_is_refused_too(edit):
    with pytest.raises(PrognosError, match="edited"):
        opened(resealed(EDITS[edit]))


@pytest.mark.parametrize(
    ("limit", "words"), [({"largest": 1000}, "1,000 bytes"), ({"largest": 50_000}, "unpacked bytes")]
)
def test_an_oversized_file_is_refused(monkeypatch, limit, words):
    padded = archive.zipped([*members_of(RIDGE).items(), ("zeros", bytes(100_000))])
    monkeypatch.setattr(file, "FORMAT", smaller := replace(FORMAT, **limit))
    monkeypatch.setattr(file, "CODEC", replace(CODEC, format=smaller))
    with pytest.raises(PrognosError, match=f"past the limit.*{words}"):
        opened(padded)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary(),
    lambda parts: st.lists(parts) | st.lists(parts).map(tuple) | st.dictionaries(st.text() | st.integers(), parts),
    max_leaves=8,
)


@pytest.mark.slow
@given(VALUES)
def test_plain_values_come_back_as_they_were(value):
    assert repr(CODEC.decode(CODEC.encode(value))) == repr(value)


def test_what_is_not_data_is_not_written():
    with pytest.raises(TypeError, match="cannot be stored"):
        CODEC.encode({"fitted": np.random.default_rng()})


def test_trees_saved_with_collapsed_curves_open_and_refuse_those_times():
    """The fixture's longest follow-up ended in an event."""
    frozen = load_model(FIXTURES / "collapsed_trees.prognos").parts
    patient = make_cohort(60, 40).features()[:1]
    assert frozen.predict(patient, frozen.sound_until)["probability"].between(0.01, 0.99).all()
    assert frozen.sound_until < frozen.course.end
    with pytest.raises(PrognosError, match="longest follow-up ended in an event"):
        frozen.predict(patient, frozen.course.end)
    assert load_model(Upload("again", model_bytes(frozen))).parts.sound_until == frozen.sound_until
