"""What a report's reader meets: the patients who were analysed, the author's styles, and no flags or folders."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import prognos_core as pg
from prognos_core.project import load_project
from prognos_core.reports.blocks import Command, Numbered
from prognos_core.reports.folder import result_files
from prognos_core.reports.paper.outline import result_outline
from prognos_core.reports.study import Entry, Study, outline
from tests.across.several import GENE, A, B

pytestmark = pytest.mark.slow


def test_prose_has_no_flag_and_no_folder(tmp_path):
    (path := tmp_path / "mine.txt").write_text("\n".join(A.genes[:12]))
    result = pg.survival(A, by="signature", signature=path, jobs=1)
    result.notes.append(f"Of {path}: try `split='best'`.")
    blocks = result_outline(result).document().blocks
    prose = str([block for block in blocks if not isinstance(block, Command | Numbered)])
    assert re.search("Of mine.txt: try “Split: .*from mine.txt", prose)
    assert str(tmp_path) not in prose
    assert any(str(path) in block.text for block in blocks if isinstance(block, Command))
    files = dict(result_files(result))
    assert (b"try --split" in files["report.html"], b"try --split" in files["provenance.json"]) == (False, True)


def test_the_baseline_is_of_the_mapped_subgroup():
    other = replace(B, clinical=B.clinical.rename(columns={"age": "years"}), covariates=("years",))
    whole, older = (pg.pool([A, other], by=GENE, map="years=age", jobs=1, **only) for only in ({}, {"only": "age>=60"}))
    table = outline(Study("", [Entry.of(whole), Entry.of(older)])).exhibits[0].make()
    assert [int(header.rpartition("= ")[2]) for header in table.columns[1:]] == [
        *(len(cohort) for cohort in (A, B)),
        *((cohort.clinical["age"] >= 60).sum() for cohort in (A, B)),
    ]
    assert "60" in table.columns[3]
    (ages,) = (row.cells for row in table.rows if row.cells[0].casefold().startswith(("age", "years")))
    assert float(ages[4].split()[0]) == pytest.approx(B.clinical["age"].loc[lambda age: age >= 60].median(), abs=0.06)


def test_a_style_reaches_the_report_and_leaves_the_result(tmp_path):
    result, style = pg.survival(A, by=GENE), pg.FigureStyle(title="Our title", colours=["#123456"])
    pg.write_report(result, tmp_path / "report.html", styles={"figure/survival": style})
    assert all(text in (tmp_path / "report.html").read_text("utf-8") for text in ("Our title", "#123456"))
    assert result.figures["survival"].layout.title.text is None


@pytest.mark.parametrize("name", ["uploaded", "example"])
def test_results_of_the_first_release_are_reported_with_their_settings(name, tmp_path):
    project = load_project(Path(__file__).parents[1] / "project" / "fixtures" / f"{name}.prognos-project")
    for slot, result in project.results.items():
        assert Entry.of(result).settings.arguments() == project.settings(slot).arguments()
    pg.write_report(result, tmp_path / "report.html")
    assert "Characteristics of the patients" in (tmp_path / "report.html").read_text("utf-8")
