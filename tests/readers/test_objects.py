"""DataFrames, AnnData, graphs, lists and dicts wherever a file would do."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from prognos_core import PrognosError, load_cohort, load_project, ntp, rank, read_network, read_signature
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.data.sources.source import Upload
from prognos_core.project import Project, project_bytes

GENES = ["ESR1", "ERBB2", "TP53", "MKI67", "GATA3", "FOXA1", "EGFR", "KRT5"]
IDS = [f"P{number}" for number in range(30)]
SURVIVAL = {"time": "time", "event": "event", "scale": "log"}


@pytest.fixture
def expression():
    return pd.DataFrame(np.random.default_rng(0).normal(8, 1, (30, 8)).astype(np.float32), IDS, GENES)


@pytest.fixture
def clinical():
    rng = np.random.default_rng(1)
    columns = {
        "time": rng.exponential(30, 30),
        "event": pd.array([True, False, True] * 10, "boolean"),
        "nodes": pd.array([0, 3, None, 1, 2] * 6, "Int64"),
        "size": pd.Categorical(["small", "large", "huge"] * 10, ["small", "large", "huge", "unused"], ordered=True),
        "centre": pd.Categorical([3, 1, 2] * 10, [3, 2, 1]),
        "stage": pd.array(["Stage I", "stage ii", "II", None, "I"] * 6, "string"),
        "surgery": pd.date_range("2010-01-02", periods=30, freq="32D"),
    }
    return pd.DataFrame(columns, IDS)


def assert_as_given(cohort, expression, clinical):
    assert list(cohort.samples) == IDS
    assert np.array_equal(cohort.expression[GENES], expression.to_numpy(float))
    assert np.array_equal(cohort.outcome.time, clinical["time"])
    assert cohort.outcome.event.tolist() == clinical["event"].tolist()
    assert np.array_equal(cohort.clinical["nodes"], [0, 3, np.nan, 1, 2] * 6, equal_nan=True)
    assert cohort.clinical["size"].dtype == pd.CategoricalDtype(["small", "large", "huge"], ordered=True)
    assert list(cohort.clinical["centre"].cat.categories) == ["3", "2", "1"]
    assert cohort.clinical["stage"].nunique() == 2


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("id_column", [False, True])
def test_frames_are_joined_by_id_and_keep_their_values_and_types(expression, clinical, turned, id_column):
    matrix, table = expression.T if turned else expression, clinical.sample(frac=1, random_state=0)
    if id_column:
        matrix = matrix.reset_index(names="gene" if turned else "sample")
        table = table.reset_index(names="patient").sample(frac=1, random_state=1)
    assert_as_given(load_cohort(expression=matrix, clinical=table, **SURVIVAL), expression, clinical)


def test_one_frame_may_hold_both_and_several_may_be_joined(expression, clinical):
    both = expression.join(clinical)
    assert_as_given(load_cohort(expression=both, clinical=both, **SURVIVAL), expression, clinical)
    parts = [clinical.drop(columns="time"), clinical["time"]]
    cohort = load_cohort(expression=[expression[:15].T, expression[15:].T], clinical=parts, **SURVIVAL)
    assert_as_given(cohort, expression, clinical)


@pytest.mark.parametrize("turned", [False, True])
def test_anndata_brings_its_annotation_and_layers(expression, clinical, turned):
    anndata = pytest.importorskip("anndata")
    values = expression.to_numpy()
    data = anndata.AnnData(sparse.csr_matrix(values), clinical, pd.DataFrame(index=GENES), layers={"more": values + 1})
    data = data.T if turned else data
    cohort = load_cohort(expression=data, **SURVIVAL)
    assert_as_given(cohort, expression, clinical)
    assert load_cohort(expression=data, **SURVIVAL).origin == cohort.origin
    assert_as_given(load_cohort(expression=data, measure="more", **SURVIVAL), expression + 1, clinical)


def test_numbered_samples_are_ids_and_row_labels_are_not(expression, clinical):
    numbers = np.arange(101, 131)
    cohort = load_cohort(
        expression=expression.set_axis(numbers).T, clinical=clinical.set_axis(numbers)[::-1], **SURVIVAL
    )
    assert np.array_equal(cohort.outcome.time, clinical["time"])
    with pytest.raises(PrognosError, match="id"):
        load_cohort(
            expression=expression.set_axis(range(1, 31)).T, clinical=clinical.reset_index(drop=True), **SURVIVAL
        )


def test_dates_and_durations_give_the_follow_up(clinical):
    days = np.arange(100, 3100, 100)
    table = clinical.assign(followed=pd.to_timedelta(days, "D")).assign(
        last_seen=lambda t: t["surgery"] + t["followed"]
    )
    for time in ({"time": "followed"}, {"time": "last_seen", "start": "surgery"}):
        outcome = load_cohort(clinical=table, event="event", **time).outcome
        assert (outcome.time.tolist(), outcome.unit) == (days.tolist(), "days")


def test_frames_get_the_audit_that_files_get(expression, clinical):
    table = clinical.assign(age=[999, 999, *range(40, 68)])
    with pytest.raises(PrognosError, match="code for 'unknown'"):
        load_cohort(clinical=table, covariates="age", **SURVIVAL)
    assert load_cohort(clinical=table, read_as="age:999=NA", **SURVIVAL).clinical["age"].isna().sum() == 2
    expression.loc["P3", "TP53"] = np.inf
    with pytest.raises(PrognosError, match=r"TP53.*P3.*not a finite"):
        load_cohort(expression=expression.T)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.ones((3, 3)), "Give a DataFrame"),
        (pd.DataFrame(), "empty|no "),
        (pd.DataFrame(1.5, GENES, ["a", "a"]), "same sample id"),
        (pd.DataFrame(1.5, GENES, pd.MultiIndex.from_product([["a", "b"]] * 2)), "several levels"),
    ],
)
def test_what_is_no_matrix_is_refused(given, message):
    with pytest.raises(PrognosError, match=message):
        load_cohort(expression=given)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["ESR1", "HER2"], {"class": ["signature"] * 2}),
        (pd.Index([2099, 2064]), {"class": ["signature"] * 2}),
        ({"luminal": ["ESR1"], "her2": {"ERBB2"}}, {"class": ["luminal", "her2"]}),
        (pd.DataFrame({"luminal": ["ESR1"], "other": ["ERBB2"]}), {"class": ["luminal", "other"]}),
        ({"ESR1": "a", "ERBB2": "b"}, {"class": ["a", "b"]}),
        ({"ESR1": -1 / 3, "ERBB2": 2}, {"class": ["negative", "positive"], "weight": [-1 / 3, 2]}),
        (pd.Series(np.float32([0.1, 2]), [2099, 2064]), {"weight": [float(np.float32(0.1)), 2]}),
        (pd.DataFrame({"class": ["a", "b"], "gene": ["ESR1", "ERBB2"]}, [7, 3]), {"class": ["a", "b"]}),
        (pd.DataFrame({"coef": [1, 2]}, ["ESR1", "ERBB2"]), {"weight": [1, 2]}),
    ],
)
def test_signatures(given, expected):
    signature = read_signature(given)
    assert signature.table[["gene", *expected]].to_dict("list") == {"gene": ["ESR1", "ERBB2"], **expected}
    assert read_signature(signature).table.equals(signature.table)


@pytest.mark.parametrize("given", [[], {}, nx.path_graph(GENES), [("ESR1", 1)], {"ESR1": np.nan, "TP53": 1}])
def test_a_faulty_signature_is_refused(given):
    with pytest.raises(PrognosError):
        read_signature(given)


def test_weights_are_no_network():
    with pytest.raises(PrognosError, match="networkx graph"):
        read_network({"TP53": 1.0, "ESR1": 2.0})


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
def test_a_graph_keeps_its_direction_and_gets_current_symbols(kind):
    network = read_network(read_network(kind([("TP53", "HER2"), ("TP53", "ESR1")])))
    assert (list(network.genes), list(network.degree)) == (["ERBB2", "ESR1", "TP53"], [1, 1, 2])
    assert list(network.regulators) == ([] if kind is nx.Graph else ["TP53"])


def test_objects_as_settings_have_a_provenance_and_travel_in_a_project(expression, clinical):
    cohort = load_cohort(expression=expression, clinical=clinical, **SURVIVAL)
    assert rank(cohort, network=nx.star_graph(GENES), jobs=1).provenance.inputs.keys() > {"network.parquet"}
    settings = load_analysis("ntp").settings(signature={"a": GENES[:4], "b": GENES[4:]}, reference=expression)
    result = ntp(cohort, settings, jobs=1)
    other = ntp(cohort, settings, signature={"a": GENES[:3], "b": GENES[3:]}, jobs=1)
    assert result.provenance.inputs["signature.parquet"] != other.provenance.inputs["signature.parquet"]
    slot = (cohort.name, "ntp")
    project = Project({cohort.name: cohort}, None, {}, {slot: (dict(settings), result)}, [], {}, {})
    opened = load_project(Upload("saved", project_bytes(project)))
    assert opened.settings(slot) == settings
    assert opened.runs[slot][1].tables["predictions"].equals(result.tables["predictions"])
