import io
import re
from dataclasses import replace

import docx
import pytest

from prognos_core import PrognosError, cox, survival, write_report
from prognos_core.cli import main
from prognos_core.reports.blocks import Command, Document, Heading, Items, Numbered, Paragraph, typeset
from prognos_core.reports.finished.table import Row, Table
from prognos_core.reports.html import document_html
from prognos_core.reports.study import Entry, Study, outline
from prognos_core.reports.word import word_bytes
from tests.cohorts import make_cohort
from tests.reports.reading import html_tables, word_tables, word_xml

COHORT = make_cohort(60, 6)


@pytest.fixture(scope="module")
def results():
    return [survival(COHORT, by=COHORT.genes[0]), cox(COHORT, by=COHORT.genes[0])]


def captions(file):
    texts = (each.text for each in docx.Document(file).paragraphs if each.style.name.endswith("Caption"))
    return [text for text in texts if re.match(r"\w+ \d", text)]


@pytest.mark.slow
def test_word_and_html_have_the_same_tables_and_figures(results):
    document = outline(Study("Study", [*map(Entry.of, results)])).document()
    content, page = word_bytes(document), document_html(document)
    assert word_tables(content) == html_tables(page)
    assert len(word_tables(content)) > 8
    assert len(docx.Document(io.BytesIO(content)).inline_shapes) == page.partition("<body>")[2].count("<figure>") == 3


@pytest.mark.slow
def test_the_main_text_has_what_was_picked_in_that_order(results, tmp_path):
    keys = ["cox/figure/forest", "survival/table/medians", "survival/figure/survival"]
    write_report(results, tmp_path / "paper.docx", main=keys)
    starts = ["Table 1. Patient flow", "Figure 1. Hazard ratios", "Table 2. Median", f"Figure 2. {COHORT.genes[0]}"]
    assert all(text.startswith(start) for text, start in zip(captions(tmp_path / "paper.docx"), starts, strict=True))
    assert "Table S1. Characteristics of the patients" in word_xml((tmp_path / "paper.docx").read_bytes())


@pytest.mark.slow
def test_the_command_writes_word_and_keeps_a_file_that_was_edited(tmp_path, capsys):
    words = ["cox", "--example", "clinical_rotterdam", "--by", "grade", "--word", "--out", str(tmp_path)]
    assert main(words) == 0
    assert "Table 3. Cause-specific hazard ratios" in captions(tmp_path / "report.docx")
    assert "sHR, subdistribution hazard ratio" in word_xml((tmp_path / "report.docx").read_bytes())
    (tmp_path / "report.docx").write_text("mine")
    assert main(words) == 2
    assert (tmp_path / "report.docx").read_text() == "mine"
    assert main(["fit", "--example", "clinical_rotterdam", "--word", "--out", str(tmp_path / "m.prognos")]) == 2
    assert "--word needs a folder" in capsys.readouterr().err


def test_what_cannot_be_written_is_refused_with_the_remedy(results, tmp_path):
    (tmp_path / "edited.docx").write_text("mine")
    other = survival(COHORT.take(range(40)), by=COHORT.genes[0])
    for given, name, keys, message in (
        (results, "edited.docx", None, "exists"),
        (results, "paper.pdf", None, r"\.docx"),
        (results, "paper.docx", ["hazard_ratios"], "fits several.*cox/table/hazard_ratios"),
        (results, "paper.docx", ["volcano"], "is no figure or table.*cox/figure/forest"),
        ([*results, other], "paper.docx", None, "Rename one"),
        ([], "paper.docx", None, "at least one"),
    ):
        with pytest.raises(PrognosError, match=message):
            write_report(given, tmp_path / name, main=keys)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("edited.docx", "mine")]


def test_users_text_stays_text():
    markup = '</w:t><w:fldSimple w:instr="DATE"/><b>{ DATE } {{ 7 * 7 }} &amp; ]]>'
    text = f"\x00\x13{markup}\x15\u202e\uffff"
    table = Table(text, (text,), (Row((text,)),), (text,), (text,))
    blocks = (Heading(text), Paragraph(text), Command(text), Items((text,)), Numbered("", table))
    document = Document(text * 5, blocks)
    content, page = word_bytes(document), document_html(replace(document, title=text))
    assert word_tables(content) == html_tables(page) == [[[markup]] * 3]
    assert [each.text for each in docx.Document(io.BytesIO(content)).paragraphs[1:]] == [markup] * 6
    assert re.findall(r'<w:fldSimple[^>]*"(\w+)">', word_xml(content)) == ["PAGE"]
    assert "<w:fldSimple" not in page


def test_no_line_can_break_inside_a_p_value_or_after_a_minus():
    assert typeset("-0.2 (-1 to 2), p = 1.2e-07") == "−0.2 (−1 to 2), p\u00a0=\u00a01.2e−07"
    assert typeset("HLA-1, 2027-01-08") == "HLA-1, 2027-01-08"
