import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from prognos_core.data.sources.source import Upload
from prognos_core.readers.files import limits
from prognos_core.readers.files.table import find_delimiter
from prognos_core.readers.files.text import read_text
from prognos_core.reports.tables import table_bytes
from tests.readers.made_up import (
    CLINICAL,
    EXPRESSION,
    SURVIVAL,
    assert_clean,
    file,
    load,
    matrix,
    noted,
    refusal,
    table,
)

SPELLINGS = {
    "commas": lambda text: text.replace("\t", ","),
    "semicolons and decimal commas": lambda text: text.replace("\t", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(".", ","),
    "spaces": lambda text: text.replace("\t", "  "),
    "pipes": lambda text: text.replace("\t", "|"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "cp1252": lambda text: ("Données\n" + text).encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "padded": lambda text: text.replace("\t", " \t ").replace("\n", "\xa0\n"),
    "quoted": lambda text: '"' + text.strip().replace("\t", '","').replace("\n", '"\n"') + '"',
    "empty rows": lambda text: "\n\n" + text.replace("\n", "\n\t\t\n\n"),
    "empty columns": lambda text: "".join(f"\t{line}\t\t\n" for line in text.splitlines()),
    "trailing delimiter": lambda text: text.replace("\n", "\t\n").replace("\t\n", "\n", 1),
    "title": lambda text: "Study 12, final export\n\n" + text,
    "title as wide as the table": lambda text: "Study,lab,final\n" + text.replace("\t", ","),
    "comments": lambda text: '# made by "a script\n#\tversion\t2\n' + text + "# the end\n",
    "header as a comment": lambda text: "#" + text,
    "R's short header": lambda text: text.partition("\t")[2],
    "R's empty corner": lambda text: '""\t' + text.partition("\t")[2],
    "row numbers": lambda text: "".join(f"{n or ''}\t{line}\n" for n, line in enumerate(text.splitlines())),
    "ids in the last column": lambda text: re.sub(r"(?m)^(\w+)\t(.*)$", r"\2\t\1", text),
    "code fence": lambda text: f"```\n{text}```\n",
    "typographic minus": lambda text: text.replace("-", "−"),
}


@pytest.mark.slow
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_ordinary_spelling_gives_the_clean_cohort(spelling):
    spell = SPELLINGS[spelling]
    cohort = load(spell(EXPRESSION), spell(CLINICAL), covariates="age", **SURVIVAL)
    assert_clean(cohort)
    assert cohort.outcome.time.tolist() == [5, 8, 12, 20]
    assert cohort.clinical["age"].tolist() == [61.5, 47, 55, 70]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_survive(encoding):
    cohort = load(None, table(site=["Zürich", "Besançon", "Zürich"]).encode(encoding))
    assert cohort.clinical["site"].tolist() == ["Zürich", "Besançon", "Zürich"]


def test_utf_8_with_signs_and_no_accents_is_not_taken_for_windows_text():
    assert load(None, "id,size\nA,≤2cm\nB,≥5cm\n").clinical["size"].tolist() == ["≤2cm", "≥5cm"]


def test_annotation_and_summary_rows_are_never_data():
    rows = [line.split("\t") for line in EXPRESSION.splitlines()]
    extra = [["Entrez_Gene_Id", "about", "Length"], ["7157", "a b", "900"], ["2099", "c d", "80"], ["1956", "e", "7"]]
    text = "".join("\t".join([row[0], *more, *row[1:]]) + "\n" for row, more in zip(rows, extra, strict=True))
    cohort = load(text + "N_unmapped\t\t\t\t9\t9\t9\t9\n__no_feature\t\t\t\t9\t9\t9\t9\n")
    assert_clean(cohort)
    assert "N_unmapped" in noted(cohort)


def test_ids_stay_text():
    cohort = load("gene\t007\t1.10\nNA\t1\t2\nTP53\t3\t4\n", "id\tage\n1.10\t50\n007\t60\n")
    assert list(cohort.samples) == ["007", "1.10"]
    assert list(cohort.genes) == ["NA", "TP53"]
    assert cohort.clinical["age"].tolist() == [60, 50]


def test_samples_in_rows_are_recognised_shown_and_reversible():
    turned = pd.read_csv(io.StringIO(EXPRESSION), sep="\t", index_col=0).T.to_csv()
    assert_clean(load(turned))
    assert "Samples are in rows" in noted(load(turned))
    assert list(load(turned, layout="genes-in-rows").samples) == ["TP53", "ESR1", "EGFR"]


@pytest.mark.parametrize("samples", ["101,102,103", "C2,C3,C5"])
def test_sample_ids_that_are_also_gene_ids_do_not_turn_the_table(samples):
    assert list(load(f",{samples}\nYAL001C,1,2,3\nYAL002W,4,5,6\n").samples) == samples.split(",")


def test_the_clinical_ids_settle_the_layout_when_the_genes_are_unknown():
    cohort = load("x,zq1,zq2,zq3\nS1,1,2,3\nS2,4,5,6\nS3,7,8,9\nS4,1,1,1\n", CLINICAL)
    assert list(cohort.genes) == ["zq1", "zq2", "zq3"]


def test_a_clinical_table_may_have_its_samples_in_columns_but_needs_a_header():
    turned = pd.read_csv(io.StringIO(CLINICAL), sep="\t", index_col=0).T.to_csv()
    assert load(EXPRESSION, turned, **SURVIVAL).outcome.time.tolist() == [5, 8, 12, 20]
    assert "header" in str(refusal(EXPRESSION, "S1\ta\nS2\tb\nS3\tc\n"))


def test_markers_and_clinical_columns_in_one_table():
    text = table(
        age=[50, 60, 70], ESR1=[1, 2, 3], stage=["I", "II", "I"], MKI67=[4, 5, 6], time=[3, 4, 5], event=[1, 0, 1]
    )
    for cohort in load(text, **SURVIVAL), load(file(text), file(text), **SURVIVAL), load(text):
        assert cohort.expression.to_dict("list") == {"ESR1": [1, 2, 3], "MKI67": [4, 5, 6]}
        assert list(cohort.clinical) == ["age", "stage", "time", "event"]
    assert list(load(text, markers="MKI67").genes) == ["MKI67"]
    assert load(None, text, **SURVIVAL).expression.shape == (3, 0)


@pytest.mark.parametrize("gap", ["", "NA", "null", "[Not Available]", "[Unknown]", "#N/A", " NaN "])
def test_gaps_are_missing_and_never_zero(gap):
    cohort = load(EXPRESSION.replace("2.25", gap), CLINICAL.replace("47", gap))
    assert np.isnan(cohort.expression.at["S2", "TP53"])
    assert np.isnan(cohort.clinical.at["S2", "age"])
    assert cohort.expression.isna().sum().sum() == 1


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (EXPRESSION.replace("6.5", "high"), ["line 3", "ESR1", "S2", "high"]),
        (EXPRESSION.replace("6.5", "-Inf"), ["line 3", "ESR1", "S2", "-Inf"]),
        (EXPRESSION.replace("6.5", "1e999"), ["line 3", "S2"]),
        (EXPRESSION.replace("6.5", "<LOD").replace("2.25", "<LOD"), ["line 2", "S2", "<LOD"]),
        (EXPRESSION[:-7], ["line 4", "cut short"]),
        (EXPRESSION.replace("6.5", "6\t5"), ["line 3", "6 cells"]),
        (EXPRESSION.replace("ESR1", '"ESR1'), ["line 3", "quotation"]),
        (EXPRESSION.replace("S3", "S1"), ["columns 2 and 4", "'S1'"]),
        (EXPRESSION.replace("S3", ""), ["column 4", "no sample id"]),
        (EXPRESSION.partition("\n")[2], ["line 1", "header"]),
        (gzip.compress(EXPRESSION.encode())[:-12], ["cut short"]),
        (b"", ["empty"]),
        (bytes(range(256)), ["not text"]),
    ],
)
def test_a_fault_names_its_place(text, place):
    message = str(refusal(text))
    assert [word for word in ["expression.txt", *place] if word not in message] == []


def test_a_word_among_clinical_numbers_matters_once_the_column_is_used():
    clinical = CLINICAL.replace("55", "fifty")
    assert len(load(EXPRESSION, clinical, **SURVIVAL)) == 4
    assert "line 4 ('S3'), column 'age': 'fifty'" in str(refusal(EXPRESSION, clinical, covariates="age"))
    assert "column 'time': 'inf'" in str(refusal(EXPRESSION, CLINICAL.replace("12", "inf"), **SURVIVAL))
    assert "line 5" in str(refusal(EXPRESSION, CLINICAL[:-6], **SURVIVAL))


def test_a_comma_that_may_group_thousands_is_asked_about():
    text = "gene\tS1\tS2\nTP53\t1,234\t567\nESR1\t12,000\t8\n"
    assert refusal(text).setting == "decimal"
    assert load(text, decimal="point", scale="log").expression["TP53"].tolist() == [1234, 567]
    assert load(text, decimal="comma", scale="log").expression["TP53"].tolist() == [1.234, 567]
    assert load(text.replace("567", "5.5"), scale="log").expression["TP53"].tolist() == [1234, 5.5]
    assert load("gene;S1;S2\nTP53;1.234;1.234,5\n", scale="log").expression["TP53"].tolist() == [1234, 1234.5]


def test_a_file_of_many_blocks_keeps_its_values_and_line_numbers():
    values = np.random.default_rng(0).normal(size=(3000, 60))
    text = matrix([f"probe{n}" for n in range(3000)], [f"S{n}" for n in range(60)], values)
    np.testing.assert_array_equal(load(text).expression, values.T)
    assert "line 3001 ('probe2999')" in str(refusal(text.rstrip() + "x\n"))


def test_names_stay_text_through_an_export_and_back():
    names = ["![x](url)", "<b>", "$a$", "HLA-A*02:01", "=1+1", "@home", "-x", 'a "b", c']
    expression = pd.DataFrame(np.eye(8), columns=names).assign(gene=names)[["gene", *names]]
    clinical = pd.DataFrame({"sample": names, "=cmd": names})
    cohort = load(table_bytes(expression), table_bytes(clinical))
    assert list(cohort.samples) == list(cohort.genes) == cohort.clinical["=cmd"].tolist() == names


@pytest.mark.parametrize(
    ("limit", "most"), [("bytes", 50), ("unpacked bytes", 50), ("rows", 3), ("columns", 4), ("cells", 10)]
)
def test_input_past_a_limit_is_refused(monkeypatch, limit, most):
    monkeypatch.setitem(limits.LIMITS, limit, most)
    assert f"limit of {most} {limit}" in str(refusal(EXPRESSION))


@pytest.mark.slow
def test_small_files_that_unpack_to_much_are_refused():
    line = b"TP53" + b"\t0" * 500_000 + b"\n"
    assert "limit" in str(refusal(gzip.compress(line * 10) * 500))
    assert "limit" in str(refusal(gzip.compress(b"0" * 10_000_000) * 500))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 60_000_000)
    assert "limit" in str(refusal(archive.getvalue()))


def test_a_workbook_with_one_far_cell_is_refused():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "gene", 1
    book.save(saved)
    assert "limit" in str(refusal(saved.getvalue()))


@pytest.mark.parametrize(
    ("header", "row", "delimiter"),
    [
        ("Name\tS1", "ENST{0}.9|ENSG{0}.18|OTTHUMG1|TP53-201|TP53|2512|protein_coding|\t5.{0}", "\t"),
        ("poor, good", "G{0}\t-4,5{0}", "\t"),
        ('"S1" "S2" "S3"', '"G{0}|7157" 5.{0} 6.{0} 7.{0}', " "),
        ('"time" "event" "drugs"', '"P{0}" {0}.5 1 "a, b"', " "),
    ],
)
def test_bars_in_ids_and_decimal_commas_are_no_delimiters(header, row, delimiter):
    text = "\n".join([header, *map(row.format, range(20))])
    assert find_delimiter(read_text(Upload("table.txt", text.encode()))) == delimiter
