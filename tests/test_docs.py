"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from prognos_core.cli import main
from tests.cohorts import make_cohort

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Their examples need no file of the reader's own.
RUNNABLE = ["command-line-and-python", "subtypes", "validation", "clinical-and-genes", "compare"]


def blocks(name):
    return re.findall(r"```(bash|python)\n(.*?)```", (ROOT / f"docs/{name}.md").read_text("utf-8"), re.S)


@pytest.mark.parametrize("name", RUNNABLE)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, code in blocks(name):
        if language == "python":
            exec(code, {})
        else:
            for line in code.replace("\\\n", " ").splitlines():
                assert main([*shlex.split(line)[1:], "--jobs", "1"]) == 0
    assert list(tmp_path.glob("*/report.html"))


def test_the_example_of_a_new_method_finds_a_signal():
    names = {"__name__": __name__}
    exec(blocks("architecture")[0][1], names)
    cohort = make_cohort(200)
    X, y = cohort.expression, cohort.outcome.y
    assert names["TopGenes"]().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.6


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!http)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
