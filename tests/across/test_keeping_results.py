"""Commands, project files, saved work and reports of several cohorts."""

import io
import re
import shlex
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from pages.state.projects import as_project
from pages.state.tab import CHOSEN, MAP, Tab
from pages.state.work_folder import WorkFolder
from pages.state.workspace import Workspace
from prognos_core import PrognosError, inspect, load_cohort, load_cohorts, load_project, pool, read_cohort, write_result
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.cli import main
from prognos_core.data.cohorts import SEVERAL
from prognos_core.data.sources.source import Upload
from prognos_core.project import project_bytes
from prognos_core.readers.clinical.subgroups import subgroup
from prognos_core.reports.folder import result_files
from prognos_core.reports.html import result_html
from prognos_core.reports.study import Entry, Study
from prognos_core.reports.study_files import study_html, study_zip
from prognos_core.store.archive import zipped
from prognos_core.store.cohort_file import cohort_upload
from tests.across.several import GENE, A, B, C, with_columns

pytestmark = pytest.mark.slow
NAMES = ["line-up", "pool", "pool-genes"]


def files(cohort):
    clinical = cohort.clinical.assign(months=cohort.outcome.time, dead=cohort.outcome.event.astype(int))
    return {"expression": cohort.expression.T.rename_axis("gene").to_csv(), "clinical": clinical.to_csv()}


def uploaded(cohort):
    """Every cohort's files have the same names."""
    uploads = {role: Upload(f"{role}.csv", text.encode()) for role, text in files(cohort).items()}
    return load_cohort(**uploads, time="months", event="dead", covariates="age").renamed(cohort.name)


def pooled(folder):
    return pd.read_csv(Path(folder, "pooled_adjusted.tsv"), sep="\t")[["cohort", "log_ratio", "error"]]


def repeat(command, result):
    words = shlex.split(command)[1:]
    assert main([*words, "--jobs", "1"]) == 0
    expected = result.tables["pooled_adjusted"][["cohort", "log_ratio", "error"]]
    pd.testing.assert_frame_equal(pooled(words[-1]), expected, check_dtype=False)


def test_an_inspected_folder_is_the_same_cohort_until_it_is_edited(tmp_path):
    cohort = uploaded(A).renamed(event="relapse", variables={"age": "Age"}, levels={"site": {"left": "L"}})
    write_result(result := inspect(cohort), tmp_path / "a")
    for source in (tmp_path / "a", Upload("a.zip", zipped(result_files(result))), cohort_upload(cohort)):
        back = read_cohort(source)
        assert (back.digest, back.name, back.outcome.name) == (cohort.digest, "A", "relapse")
        assert (back.labels, back.preparation) == (cohort.labels, cohort.preparation)
    (tmp_path / "a/clinical.tsv").write_text("sample\n")
    for source, words in ((tmp_path / "a", "was changed"), (tmp_path / "b", "neither"), (Upload("x", b"1"), "no insp")):
        with pytest.raises(PrognosError, match=words):
            read_cohort(source)


def test_the_command_repeats_folders_subgroups_and_names(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for cohort in (A, B):
        write_result(inspect(uploaded(cohort)), cohort.name)
    result = pool({"it's, one": "A", "two": subgroup(read_cohort("B"), ["age>50"])}, by=GENE, only="site=left|both")
    repeat(result.provenance.command, result)
    assert main(["pool", "--cohort", "A", "--cohort", "B", "--out", "A"]) == 2
    assert main(["pool", "--cohort", "A", "--cohort", "B", "--where", "age>50", "--out", "x"]) == 2
    assert "use --only" in capsys.readouterr().err


def test_an_inspected_folder_takes_another_outcome_in_any_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_result(inspect(uploaded(A)), "A")
    outcome = ["--time", "months", "--event", "dead", "--event-value", "0", "--covariates", "site"]
    assert main(["inspect", "--cohort", "A", *outcome, "--where", "age>50", "--out", "again"]) == 0
    again, older = read_cohort("again"), A.clinical["age"] > 50
    assert (again.covariates, list(again.outcome.event)) == (("site",), list(~A.outcome.event[older]))
    assert main(["inspect", "--cohort", "A", "--scale", "counts", "--out", "refused"]) == 2


def test_a_study_repeats_cohorts_whose_files_have_one_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohorts, analysis = load_cohorts([uploaded(A), uploaded(B)]), load_analysis("pool")
    result = analysis(cohorts, settings := analysis.settings(by=GENE))
    study = Study("Study", [Entry(cohorts, settings, result)])
    contents = {Upload("", text.encode()).digest: text for each in (A, B) for text in files(each).values()}
    for (_, digest), place in study.cohort_files().items():
        Path(place).parent.mkdir(parents=True, exist_ok=True)
        Path(place).write_bytes(contents[digest].encode())
    repeat(zipfile.ZipFile(io.BytesIO(study_zip(study))).read("repeat.sh").decode().splitlines()[-1], result)


def tab_after(name, cohorts=(A, B, C), **values):
    analysis, tab = load_analysis(name), Tab(Workspace())
    for cohort in cohorts:
        tab.add_cohort(cohort)
    settings = analysis.settings(**values)
    tab.record((SEVERAL, name), settings, analysis(cohorts, settings, jobs=1))
    return tab


@pytest.mark.parametrize("name", NAMES)
def test_a_result_comes_back_from_a_project_and_from_saved_work(name, tmp_path):
    before = tab_after(name, map="site:left=right", only="age>45")
    (tmp_path / "parts").mkdir()
    WorkFolder(tmp_path).write([as_project(before)])
    for project in (load_project(Upload("p", project_bytes(as_project(before)))), *WorkFolder(tmp_path).read()):
        old, new = before.runs[SEVERAL, name].result, project.results[SEVERAL, name]
        assert dict(result_files(new, report=False)) == dict(result_files(old, report=False))
        assert new.cohort[1].expression is project.cohorts["B"].expression


@pytest.mark.parametrize("name", NAMES)
def test_no_report_names_a_patient_of_any_cohort(name):
    second = with_columns(B, mrn=pd.Categorical([f"Zq.{number}" for number in range(70)]))
    twins = second.expression.copy()
    twins.iloc[:10] = A.expression.iloc[:10].to_numpy()
    cohorts = uploaded(A), uploaded(replace(second, expression=twins))
    tab = tab_after(name, cohorts)
    run = tab.runs[SEVERAL, name]
    assert len(run.result.tables["repeated_patients"]) == 10
    study = Study("Study", [Entry(run.result.cohort, run.settings, run.result)], tab.workspace.history, cohorts)
    assert not any(re.search(r"Zq[AB]-\d|Zq\.\d", page) for page in (result_html(run.result), study_html(study)))
    assert "Cohorts since removed" not in study_html(study)
    assert "Cohorts since removed" in study_html(replace(study, entries=[], others=cohorts[:1]))


def test_a_renamed_cohort_keeps_its_place_its_mapping_and_its_results():
    tab = tab_after("pool", by="years", map=["A/age=years", "B/age=years", "C/age=years"])
    run = tab.runs[SEVERAL, "pool"]
    tab.state |= {CHOSEN: ["A", "B", "C"], MAP: list(run.settings.map)}
    tab.add_cohort(B.renamed("Bergen", event="relapse"), "B")
    cohorts = load_cohorts([tab.workspace.cohorts[name] for name in tab.state[CHOSEN]])
    anew = pool(cohorts, by="years", map=tab.state[MAP])
    assert "relapse (Bergen)" in run.result.summary
    assert (run.result.summary, tab.workspace.history[0][1]) == (anew.summary, anew.summary)
    assert replace(run.result.provenance, created="") == replace(anew.provenance, created="")
    assert load_project(Upload("p", project_bytes(as_project(tab)))).results[SEVERAL, "pool"].summary == anew.summary


def test_deleting_a_cohort_for_good_takes_it_out_of_every_result():
    tab = tab_after("pool")
    workspace = tab.workspace
    tab.record((SEVERAL, "pool"), workspace.runs[SEVERAL, "pool"].settings, pool([A, B]))
    workspace.remove_cohort("C")
    assert len(workspace.all_runs((SEVERAL, "pool"))) == 2
    workspace.delete_for_good(workspace.removed[0])
    assert {cohort.name for cohort in workspace.held()} == {"A", "B"}
    assert tab.runs[SEVERAL, "pool"].result.cohort.names == ["A", "B"]
