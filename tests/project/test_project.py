import io
import json
import zipfile
from dataclasses import replace

import pandas as pd
import plotly.graph_objects as go
import pytest

from pages.state.projects import as_project
from pages.state.tab import Tab
from pages.state.workspace import Workspace
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.analyses.result import Result
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import load_model
from prognos_core.project import CODEC, load_project, project_bytes
from tests.cohorts import make_cohort, small_network
from tests.frozen.write_fixtures import FIXTURES, signature_of

COHORT = make_cohort(60, 60, seed=2)
SLOT = (COHORT.name, "ntp")
# Whichever of these an analysis has, so that each one runs, and quickly.
QUICK = {
    "folds": 2,
    "repeats": 1,
    "models": ("clinical", "ridge"),
    "permutations": 0,
    "candidates": tuple(COHORT.genes[:2]),
}
OWN = {
    "signature": {"by": "grade", "fdr": 1},
    "ntp": {"signature": signature_of(COHORT), "draws": 100},
    "trees": {"metagenes": 6, "subsamples": 10},
    "rank": {"network": small_network(COHORT)},
    "markers": {"network": small_network(COHORT), "rivals": ("t",), "curves": False},
    "added-value": {"genes": 10, "gene_counts": (10,), "steps": 20},
    "fit": {"model": "ridge", "candidates": ()},
    "overfitting": {"model": "clinical", "permutations": 19},
    "predict": {"model": Upload("m.prognos", (FIXTURES / "ridge.prognos").read_bytes())},
}
OWN |= {"external": OWN["predict"], "random-signatures": OWN["ntp"], "scores": {"mine": "clinical:age"}}


def quick_settings(analysis):
    values = {key: value for key, value in QUICK.items() if key in analysis.settings.model_fields}
    return analysis.settings(**values | OWN.get(analysis.name, {}))


def tab_after(name, cohort=COHORT):
    analysis, tab = load_analysis(name), Tab(Workspace())
    settings = quick_settings(analysis)
    tab.add_cohort(cohort)
    tab.drafts[cohort.name, name] = dict(settings)
    tab.record((cohort.name, name), settings, analysis(cohort, settings, jobs=1))
    return tab


def opened(content):
    return load_project(Upload("p.prognos-project", content))


def reopened(tab):
    fresh = Tab(Workspace())
    fresh.workspace.take_up([opened(project_bytes(as_project(tab)))], fresh)
    return fresh


@pytest.fixture(scope="module")
def project():
    return as_project(tab_after("ntp"))


def test_cohorts_and_choices_come_back_and_caches_do_not():
    before = Tab(Workspace())
    for cohort in (replace(make_cohort(20, 10, survival=False), name="classes"), COHORT):
        before.add_cohort(cohort)
    before.workspace.signatures["Derived"] = signature_of(COHORT), "classes"
    before.state |= {"tabs/data": "Subgroup", "patient/cache": object()}
    after = reopened(before)
    assert (after.active, after.workspace.signatures, after.state) == (
        "made up",
        before.workspace.signatures,
        {"tabs/data": "Subgroup"},
    )
    for name, cohort in before.workspace.cohorts.items():
        assert after.workspace.cohorts[name].digest == cohort.digest
        pd.testing.assert_frame_equal(after.workspace.cohorts[name].clinical, cohort.clinical)


def test_a_project_says_that_it_holds_patient_data_and_is_no_model(project):
    content = project_bytes(project)
    assert "holds patient data" in json.loads(zipfile.ZipFile(io.BytesIO(content)).read("manifest.json"))["notice"]
    with pytest.raises(PrognosError, match="is a Prognos project file"):
        load_model(Upload("p.prognos", content))
    with pytest.raises(PrognosError, match="is a Prognos model file"):
        load_project(FIXTURES / "ridge.prognos")
    with pytest.raises(PrognosError, match="damaged"):
        opened(content[: len(content) // 2])


def test_a_project_cannot_name_a_file_on_this_machine(project):
    draft = {"signature": "golub_all_aml", "reference": str(FIXTURES / "new_expression.tsv"), "draws": 200}
    assert opened(CODEC.dump(replace(project, drafts={SLOT: draft}))).drafts[SLOT] == {
        "signature": "golub_all_aml",
        "draws": 200,
    }


def test_parts_that_disagree_or_would_fetch_are_refused(project):
    fetching = Result("")
    fetching.add_figure("f", go.Figure(layout={"images": [{"source": "logo.png"}]}), "", "")
    for changes in (
        {"cohorts": {COHORT.name: replace(COHORT, clinical=COHORT.clinical.iloc[:5])}},
        {"history": [("text", 3)]},
        {"runs": {SLOT: ({"draws": -1}, Result(""))}},
        {"runs": {SLOT: ({}, fetching)}},
    ):
        with pytest.raises(PrognosError, match="damaged"):
            opened(CODEC.dump(replace(project, **changes)))


def test_text_keeps_its_gaps_whichever_pandas_wrote_it():
    table = pd.DataFrame({kind: pd.Series(["a", None], dtype=kind) for kind in ("str", "string", "object")})
    pd.testing.assert_frame_equal(CODEC.decode(CODEC.encode(table)), table)
    by_pandas_3 = CODEC.decode({"content.json": b'{"nullable":["str",["a",null]]}'})
    assert pd.isna(by_pandas_3).tolist() == [False, True]
