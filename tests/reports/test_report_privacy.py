"""No report that is meant to be passed on names a sample or a patient."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.catalogue import ANALYSES, load_analysis
from prognos_core.analyses.cohort.inspect_telling import inspect
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.cli import main
from prognos_core.data.sources.source import Upload
from prognos_core.readers.clinical.subgroups import subgroup
from prognos_core.readers.cohort import load_cohort
from prognos_core.reports import word
from prognos_core.reports.folder import result_files
from prognos_core.reports.html import result_html
from prognos_core.reports.study import Entry, Study
from prognos_core.reports.study_files import study_html, study_word
from prognos_core.reports.word import result_word
from tests.cohorts import make_cohort, named
from tests.frozen.write_fixtures import FIXTURES
from tests.project.test_project import COHORT, quick_settings, reopened, tab_after
from tests.project.test_saved_projects import saved
from tests.reports.reading import word_xml

pytestmark = pytest.mark.slow


def body(page):
    return page.partition("<body>")[2]


def figures(page):
    """The traces and the layout that the page gives to Plotly."""
    found = []
    for start in re.finditer(r'Plotly.newPlot\(\s*"[^"]*",\s*', page := body(page)):
        traces, end = json.JSONDecoder().raw_decode(page, start.end())
        found.append((traces, json.JSONDecoder().raw_decode(page, page.index("{", end))[0]))
    return found


def entry(name, cohort):
    analysis = load_analysis(name)
    settings = quick_settings(analysis)
    return Entry(cohort, settings, analysis(cohort, settings, jobs=1))


def uploaded(ids, **settings):
    """With an outlier, a pair of twins, an exclusion, a row of no sample, and three columns of patients' ids."""
    cohort = named(make_cohort(len(ids), 400), ids)
    expression = cohort.expression.copy()
    expression.iloc[3] += 5
    expression.iloc[7] = expression.iloc[8] + 0.01
    numbers = range(len(ids))
    clinical = cohort.clinical.assign(
        months=np.r_[np.nan, cohort.outcome.time[1:]],
        status=cohort.outcome.event.astype(int),
        mrn=[7700100 + n for n in numbers],
        kin=[f"Zq.Family{n}" for n in numbers],
    )
    clinical.loc["Zq-stray"] = clinical.iloc[5]
    files = {"expression": expression.T.rename_axis("gene"), "clinical": clinical.rename_axis("sample")}
    files = {role: Upload(f"{role} after {ids[2]}.csv", table.to_csv().encode()) for role, table in files.items()}
    return load_cohort(**files, time="months", event="status", **settings)


@pytest.fixture(scope="module", params=ANALYSES)
def tab(request):
    return tab_after(request.param, named(COHORT, [f"Zq-{number:03d}&x" for number in range(len(COHORT))]))


def test_no_analysis_names_a_sample_and_each_keeps_its_figures(tab):
    (run,) = tab.runs.values()
    before = dict(result_files(run.result, report=False))
    for page in (result_html(run.result), study_html(Study("Study", [Entry.of(run.result)]))):
        assert "Zq-" not in body(page)
        assert sorted(len(traces) for traces, _ in figures(page)) == sorted(
            len(f.data) for f in run.result.figures.values()
        )
    assert dict(result_files(run.result, report=False)) == before


def test_a_project_keeps_the_names_and_all_else_of_every_analysis(tab):
    after = reopened(tab)
    (old,), (new,) = tab.runs.values(), after.runs.values()
    assert (new.settings, after.drafts, after.workspace.history) == (old.settings, tab.drafts, tab.workspace.history)
    assert dict(result_files(new.result, report=False)) == dict(result_files(old.result, report=False))
    for key, table in old.result.tables.items():
        pd.testing.assert_frame_equal(new.result.tables[key], table)
    for key, figure in old.result.figures.items():
        assert json.loads(new.result.figures[key].to_json()) == json.loads(figure.to_json())


@pytest.mark.parametrize("name", ["inspect", "ntp", "trees", "survival"])
def test_a_report_is_the_same_whatever_the_samples_are_called(name):
    """Ids that are small numbers go too, and counts that look like them stay."""
    numbers = sorted(str(number) for number in range(1, 41))
    part = COHORT.take(np.arange(40))
    part = replace(part, expression=part.expression.add(5.0 * (np.arange(40) == 3), axis=0))
    pages = [result_html(entry(name, named(part, ids)).result) for ids in (numbers, [f"Zq{n}-x" for n in numbers])]
    assert figures(pages[0]) == figures(pages[1])
    first, second = (
        re.sub(r'(?s)<script.*?</script>|id="[^"]*"|\d\d:\d\d UTC|\[withheld\].*?\.', "", body(p)) for p in pages
    )
    assert first == second


def test_notes_filters_file_names_and_patients_ids_go_too():
    ids = [f"Zq-{number:02d}" for number in range(30)]
    whole = uploaded(ids)
    part = subgroup(whole, ["mrn!=7700111", "kin!=Zq.Family12", "age>=40"])
    result = inspect(part)
    assert "Zq-03" in " ".join(result.notes)
    for page in (result_html(result), study_html(Study("Zq-04 and others", [Entry(part, inspect.settings(), result)]))):
        assert not re.search("Zq[-.]|77001", body(page))
        assert "age&gt;=40" in page
        assert "Outlying samples" in page


def test_word_files_and_their_pictures_name_nobody(monkeypatch):
    drawn = []
    monkeypatch.setattr(word, "_drawn", lambda figure, draw=word._drawn: drawn.append(figure.to_json()) or draw(figure))
    part = subgroup(uploaded([f"Zq-{number:02d}" for number in range(30)]), ["mrn!=7700111", "age>=40"])
    result = inspect(part)
    assert "Zq-03" in result.figures["pca"].to_json()
    for file in (result_word(result), study_word(Study("Zq-04 and others", [Entry.of(result)]))):
        assert not re.search("Zq[-.]|77001", word_xml(file) + "".join(drawn))
        assert "Outlying samples" in word_xml(file)
    assert len(drawn) == 4


def test_short_ids_leave_the_lists_in_notes():
    result = inspect(uploaded([str(number) for number in range(101, 131)]))
    assert re.search(r"104 \(.*108 and 109", " ".join(result.notes))
    notes = " ".join(re.findall("<li>(.*?)</li>", body(result_html(result))))
    assert "Outlying samples" in notes
    assert not re.search(r"\b1[0-3]\d\b", notes)


def test_files_of_single_samples_are_not_named():
    table = COHORT.expression.iloc[:3].set_axis(["7", "8", "9"])
    files = [
        Upload(f"lab_{name}.csv", table.loc[[name]].T.rename_axis("gene").to_csv().encode()) for name in table.index
    ]
    page = body(result_html(inspect(load_cohort(expression=files))))
    assert "lab_" not in page
    assert page.count("--expression") == 1


def test_a_run_on_a_cohort_that_has_gone_names_nobody():
    gone = inspect(uploaded([f"Zq-{number:02d}" for number in range(30)], where=["kin!=Zq.Family12"]))
    page = study_html(Study("Study", [entry("inspect", COHORT)], [(gone.provenance, gone.summary)]))
    assert "not reported" in page
    assert not re.search("Zq[-.]", body(page))
    assert "A removed cohort" in page


def test_results_that_the_first_release_saved_name_nobody():
    tab = saved("uploaded")
    entries = [Entry(tab.workspace.cohorts[name], run.settings, run.result) for (name, _), run in tab.runs.items()]
    page = body(study_html(Study("Study", entries, tab.workspace.history)))
    assert not re.search(r"(WRD|TRL|CLN)-\d", page + body(result_html(tab.runs["Ward", "markers"].result)))
    assert "--clinical ward_clinical.csv" in page
    assert "--where er=positive" in page


def test_the_patients_sheet_keeps_the_name_but_not_in_a_study():
    patient = named(COHORT.take(np.array([0])), ["Zq-Miller"])
    settings = predict.settings(model=FIXTURES / "ridge.prognos")
    result = predict(patient, settings)
    assert "Patient Zq-Miller" in result_html(result)
    assert "Patient Zq-Miller" in word_xml(result_word(result))
    assert "Miller" not in body(study_html(Study("Study", [Entry(patient, settings, result)])))


def test_the_command_names_an_outlier_in_its_folder_and_not_in_its_log(tmp_path, capsys):
    table = COHORT.expression.add(5.0 * (COHORT.samples == "P0003"), axis=0)
    table.T.rename_axis("gene").to_csv(tmp_path / "matrix.csv")
    assert main(["inspect", "--expression", str(tmp_path / "matrix.csv"), "--out", str(tmp_path / "out")]) == 0
    log = capsys.readouterr().err
    assert "Outlying samples" in log
    assert "P0003" not in log
    assert "P0003" in (tmp_path / "out" / "provenance.json").read_text()
