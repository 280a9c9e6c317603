"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.catalogue import COMMANDS
from prognos_core.cli import main
from prognos_core.frozen.file import EXAMPLE
from prognos_core.readers.cohort import load_cohort
from tests.cohorts import make_cohort

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Their examples need no file of the reader's own.
RUNNABLE = [
    "command-line-and-python",
    "python",
    "reports",
    "subtypes",
    "validation",
    "cox-models",
    "clinical-and-genes",
    "compare",
    "figures",
    "competing-risks",
    "across-cohorts",
]
VALIDATES = re.compile(r"prognos (fit|compare|validate) (?!.*--(splits|folds)).*")


def blocks(name):
    return re.findall(r"```(bash|python)\n(.*?)```", (ROOT / f"docs/{name}.md").read_text("utf-8"), re.S)


def run_examples(name):
    names = {}
    for language, code in blocks(name):
        if language == "python":
            exec(code, names)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                quick = ["--folds", "2", "--repeats", "1"] if VALIDATES.fullmatch(line) else []
                words = shlex.split(line.replace("--model consensus", "--model ridge"))[1:]
                assert main([*words, *quick, "--jobs", "1"]) == 0
    assert list(Path().glob("*/report.html"))


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNNABLE)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(name)


def test_the_examples_of_reading_ones_own_files_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort = make_cohort(20, 30)
    (2**cohort.expression).round().T.to_csv("counts.tsv.gz", sep="\t")
    status = ["1:DECEASED" if event else "0:LIVING" for event in cohort.outcome.event]
    patients = cohort.clinical.set_axis(["AGE", "STAGE", "SITE"], axis=1)
    patients.assign(OS_MONTHS=cohort.outcome.time, OS_STATUS=status).to_excel("patients.xlsx")
    run_examples("your-data")


@pytest.mark.slow
def test_the_examples_of_freezing_and_using_a_model_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patient = load_cohort(expression=EXAMPLE / "example_patient.gct")
    patient.expression.T.to_csv("sample.tsv", sep="\t")
    patient.clinical.to_csv("patient.tsv", sep="\t")
    run_examples("models-and-patients")


@pytest.mark.slow
def test_the_worked_example_runs_and_gives_its_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples("worked-example")
    page = (ROOT / "docs/worked-example.md").read_text("utf-8")
    tables = ("validation/measures", "validation/rivals", "methods/metrics")
    found = pd.concat(pd.read_csv(f"{name}.tsv", sep="\t") for name in tables)[["estimate", "low", "high"]].to_numpy()
    printed = np.array(re.findall(r"([\d.]+) \(([\d.]+) to ([\d.]+)\)", page), float)
    assert len(printed) > 20
    assert [list(each) for each in printed if not (abs(found - each) < 0.0051).all(axis=1).any()] == []


def test_the_example_of_a_new_method_finds_a_signal():
    names = {"__name__": __name__}
    exec(blocks("architecture")[0][1], names)
    cohort = make_cohort(200)
    X, y = cohort.expression, cohort.outcome.y
    assert names["TopGenes"]().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.6


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose)
    return [(page.parent / path if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [f"{path.name}#{anchor}" for path, anchor in links(page) if anchor and anchor not in anchors(path)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


def test_every_command_is_listed():
    listed = re.findall(r"`([\w-]+)`", (ROOT / "docs/command-line-and-python.md").read_text("utf-8"))
    assert set(COMMANDS) <= set(listed)
