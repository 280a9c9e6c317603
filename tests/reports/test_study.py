import io
import re
import shlex
import zipfile
from dataclasses import replace
from pathlib import Path

import docx
import pandas as pd
import pytest
from PIL import Image

from prognos_core.analyses.across.external_telling import external
from prognos_core.analyses.cohort.inspect_telling import inspect
from prognos_core.analyses.evaluation.validate_telling import validate
from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.subtypes.ntp_telling import ntp
from prognos_core.cli import main
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import MODEL_FILE
from prognos_core.readers.cohort import load_cohort
from prognos_core.reports.blocks import Numbered
from prognos_core.reports.study import Entry, Study, outline, tried
from prognos_core.reports.study_files import study_html, study_zip
from prognos_core.reports.tables import matrix_upload
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import signature_of, training_cohort, write_cohort


def entry(analysis, cohort, **values):
    settings = analysis.settings(**values)
    return Entry(cohort, settings, analysis(cohort, settings, jobs=1))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def study(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        first = load_cohort(write_cohort(training_cohort(), "first cohort"))
        second = load_cohort(write_cohort(make_cohort(70, 60, seed=5), "second"), where="age>=45")
    frozen = entry(fit, first, model="ridge", folds=3, repeats=1, seed=7)
    model = Upload("it's $mine.prognos", frozen.result.files[MODEL_FILE])
    entries = [
        frozen,
        entry(ntp, first, signature=signature_of(first), draws=200),
        entry(external, second, model=model, training=matrix_upload(first)),
    ]
    dropped = entry(validate, first, models=("clinical",), folds=4).result
    history = [(result.provenance, result.summary) for result in (dropped, *(each.result for each in entries))]
    return Study("<i>Trial</i>", entries, history)


@pytest.mark.slow
def test_the_commands_reproduce_every_table(study, folder, monkeypatch):
    monkeypatch.chdir(folder)
    zipfile.ZipFile(io.BytesIO(study_zip(study))).extractall()
    commands = [line for line in Path("repeat.sh").read_text().splitlines() if line.startswith("prognos")]
    assert [main([*shlex.split(line)[1:], "--jobs", "1"]) for line in commands] == [0, 0, 0]
    for name, each in study.folders().items():
        for table in each.result.tables:
            assert Path(f"repeated/{name}/{table}.tsv").read_text() == Path(f"{name}/{table}.tsv").read_text()
        for figure in each.result.figures:
            assert len(pd.read_csv(f"{name}/figures/{figure}.tsv", sep="\t"))
    count = sum(len(result.figures) for result in study.results)
    assert [len(list(Path().glob(kind))) for kind in ("figures/*.pdf", "figures/*.svg", "figures/*.png")] == [count] * 3
    assert [Image.open(io.BytesIO(s.read_bytes())).size for s in Path("slides").iterdir()] == [(1920, 1080)] * count
    assert len(docx.Document("report.docx").inline_shapes) == count
    assert study.cohorts[0].origin.digests["first cohort.tsv"] in Path("README.txt").read_text()


def test_the_report_has_its_parts_and_needs_nothing_from_outside(study):
    page = study_html(study)
    body = page.partition("<body>")[2]
    text = re.sub("<script.*?</script>", "", body, flags=re.S)
    for part in ("Patient flow", "Not in the subgroup Age ≥ 45", "Characteristics of the patients", "TRIPOD checklist"):
        assert part in text
    assert "&lt;i&gt;Trial" in text
    assert "P00" not in text
    assert body.count("Plotly.newPlot") == sum(len(result.figures) for result in study.results)
    assert "default-src 'none'" in page
    assert not re.search(r'(src|href)="(?!#)', text)


def test_the_methods_follow_the_settings_and_cite(study):
    paragraphs, references = outline(study).methods()
    first, software = " ".join(each.text for each in paragraphs[:2]), paragraphs[-1].text
    assert "3-fold cross-validation (seed 7)" in first
    number = next(at for at, text in enumerate(references, 1) if text.startswith("Hoshida"))
    assert re.search(rf"200 random gene sets[^[]*\[{number}\]", first)
    assert f"after {70 - len(study.cohorts[1])} exclusions" in study_html(study)
    assert "run (4), this report shows 3" in software


def test_what_was_tried_and_left_out_is_listed(study):
    table = tried(replace(study, entries=study.entries[1:]))
    assert table["reported"].tolist() == ["no", "no", "yes", "yes"]
    assert "--folds 4" in table["command"].iloc[0]


def test_the_checklists_claim_only_what_the_report_holds(study):
    def tripod(part):
        return outline(part).checklists()["TRIPOD"].set_index("item")

    whole, subtypes_only = tripod(study), tripod(replace(study, entries=study.entries[1:2]))
    assert whole["status"][["13c", "16", "15", "22"]].tolist() == [
        "covered",
        "covered",
        "in part",
        "left to the authors",
    ]
    assert set(subtypes_only["status"][["13c", "16", "15"]]) == {"left to the authors"}
    assert len(study.results[0].tables["equation"]) > 60
    assert "the model itself, which is not printed" in whole["where"]["15"]
    printed = {each.label: each.content for each in outline(study).document().blocks if isinstance(each, Numbered)}
    for label in re.findall(r"Table S?\d+", whole["where"]["16"]):
        assert re.search(r"0\.\d\d \(0\.\d\d to [01]\.\d\d\)", str(printed[label].rows))


def test_two_cohorts_whose_files_share_a_name_are_each_repeated_from_their_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [Upload("clinical.csv", f"sample,age\nA,{age}\nB,60\n".encode()) for age in (40, 50)]
    entries = [entry(inspect, replace(load_cohort(clinical=file), name=file.digest[:4])) for file in files]
    zipfile.ZipFile(io.BytesIO(study_zip(Study("Two", entries)))).extractall()
    listed = {digest: path for path, digest in re.findall(r"(.*)  \(SHA-256 (\w+)", Path("README.txt").read_text())}
    for file in files:
        Path(listed[file.digest]).write_bytes(file.content)
    for line in Path("repeat.sh").read_text().splitlines()[3:]:
        assert main(shlex.split(line)[1:]) == 0
    assert [pd.read_csv(f"repeated/0{n}-inspect/clinical.tsv", sep="\t")["age"][0] for n in (1, 2)] == [40, 50]
