import io
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pyreadstat
import pytest

from prognos_core.data.errors import PrognosError
from prognos_core.readers.cohort import load_cohort
from prognos_core.readers.examples import EXAMPLES
from prognos_core.readers.genes.signature import read_signature
from prognos_core.readers.templates import TEMPLATES
from tests.readers.made_up import CLINICAL, EXPRESSION, SURVIVAL, assert_clean, file, h5ad, load, refusal

GENES, PATIENTS = (pd.read_csv(io.StringIO(text), sep="\t") for text in (EXPRESSION, CLINICAL))
BODY = EXPRESSION.partition("\n")[2]


def workbook(**sheets):
    saved = io.BytesIO()
    with pd.ExcelWriter(saved) as writer:
        for title, frame in sheets.items():
            frame.to_excel(writer, sheet_name=title, index=False, startrow=1, startcol=1)
    return file(saved.getvalue(), "book.xlsx")


def test_one_workbook_holds_both_tables():
    book = workbook(Clinical=PATIENTS, Expression=GENES)
    cohort = load(book, book, **SURVIVAL)
    assert_clean(cohort)
    assert cohort.outcome.time.tolist() == [5, 8, 12, 20]


def test_sheets_that_say_nothing_are_asked_about():
    book = workbook(one=PATIENTS, two=GENES)
    assert refusal(book).choices == ("one", "two")
    assert_clean(load(book, sheet="two"))
    assert_clean(load(book, book, sheet=["two", "one"], **SURVIVAL))


def test_a_gene_that_a_workbook_stores_as_a_date():
    genes = GENES.assign(gene=["TP53", pd.Timestamp("2021-09-02"), "EGFR"])
    assert list(load(workbook(one=genes)).genes) == ["TP53", "SEPTIN2", "EGFR"]


@pytest.mark.parametrize("frame", [GENES, GENES.set_index("gene"), GENES.set_index("gene").T])
def test_parquet(frame):
    assert_clean(load(frame.to_parquet(), PATIENTS.to_parquet(), **SURVIVAL))


@pytest.mark.filterwarnings("ignore")
def test_h5ad(tmp_path):
    values = GENES.set_index("gene").T
    cohort = load(h5ad(anndata.AnnData(values, obs=PATIENTS.set_index("sample")), tmp_path), **SURVIVAL)
    assert_clean(cohort)
    assert cohort.outcome.event.tolist() == [True, False, True, False]


@pytest.mark.parametrize(("suffix", "writer"), [("sav", "write_sav"), ("dta", "write_dta"), ("xpt", "write_xport")])
def test_statistics_packages(tmp_path, suffix, writer):
    labels = {} if suffix == "xpt" else {"variable_value_labels": {"event": {0: "alive", 1: "dead"}}}
    getattr(pyreadstat, writer)(PATIENTS, str(tmp_path / f"data.{suffix}"), **labels)
    outcome = load(EXPRESSION, tmp_path / f"data.{suffix}", **SURVIVAL).outcome
    assert outcome.y.tolist() == [(True, 5), (False, 8), (True, 12), (False, 20)]


@pytest.mark.parametrize("suffix", ["xls", "sas7bdat"])
def test_old_workbooks_and_sas_tables(suffix):
    path = Path(__file__).parent / "files" / f"clinical.{suffix}"
    assert load(EXPRESSION, path, **SURVIVAL).digest == load(EXPRESSION, CLINICAL, **SURVIVAL).digest
    assert "damaged" in str(refusal(EXPRESSION, file(path.read_bytes()[:700], path.name)))


def gct(descriptions, size="3\t4"):
    rows = [
        f"p{n}\t{about}\t{line.partition(chr(9))[2]}\n"
        for n, (about, line) in enumerate(zip(descriptions, BODY.splitlines(), strict=True))
    ]
    return f"#1.2\n{size}\nName\tDescription\tS1\tS2\tS3\tS4\n" + "".join(rows)


def test_gct_takes_symbols_from_the_description_only_if_it_holds_them():
    assert_clean(load(gct(["TP53", "ESR1", "EGFR"])))
    assert list(load(gct(["a protein", "na", "a kinase"])).genes) == ["p0", "p1", "p2"]
    assert "announces 5 rows" in str(refusal(gct(["TP53", "ESR1", "EGFR"], "5\t4")))


def test_gct_column_data_is_clinical_data():
    text = "#1.3\n3\t4\t0\t2\nid\tS1\tS2\tS3\tS4\ntime\t5\t8\t12\t-666\nevent\t1\t0\t1\t0\n" + BODY
    assert_clean(load(text))
    assert load(text, **SURVIVAL).outcome.time.tolist() == [5, 8, 12]
    assert load(EXPRESSION, text, **SURVIVAL).outcome.time.tolist() == [5, 8, 12]


def test_a_series_matrix_with_characteristics_on_shifted_lines():
    text = (
        '!Series_title\t"A study"\n\n!Sample_geo_accession\t"S1"\t"S2"\t"S3"\t"S4"\n'
        '!Sample_characteristics_ch1\t"age: 50 years"\t"er: pos"\t"age: 70 years"\t"age: 40 years"\n'
        '!Sample_characteristics_ch1\t"er: neg"\t""\t"er: pos"\t"er: neg"\n'
        f'!series_matrix_table_begin\n"ID_REF"\t"S1"\t"S2"\t"S3"\t"S4"\n{BODY}'
    )
    cohort = load(text + "!series_matrix_table_end\n")
    assert_clean(cohort)
    np.testing.assert_array_equal(cohort.clinical["age"], [50, np.nan, 70, 40])
    assert cohort.clinical["er"].tolist() == ["neg", "pos", "pos", "neg"]
    assert "cut short" in str(refusal(text))


@pytest.mark.parametrize("labels", ["# good poor\n0 0 1 1", "# good poor\ngood good poor poor", "#good poor\n1 1 2 2"])
def test_cls(labels):
    outcome = load(EXPRESSION, f"4 2 1\n{labels}\n", label="class").outcome
    assert outcome.labels.tolist() == ["good", "good", "poor", "poor"]
    assert "3 labels" in str(refusal(EXPRESSION, "3 2 1\n# a b\n0 1 1\n"))


def test_cbioportal_patient_and_sample_files():
    patients = "#Patient\tMonths\tStatus\n#STRING\tNUMBER\tSTRING\n#1\t1\t1\nPATIENT_ID\tOS_MONTHS\tOS_STATUS\n"
    patients += "c\t12\t1:DECEASED\na\t5\t1:DECEASED\nb\t8\t0:LIVING\n"
    samples = "PATIENT_ID\tSAMPLE_ID\tSAMPLE_TYPE\na\tS1\tMetastasis\na\tS2\tPrimary\nb\tS3\tPrimary\nc\tS4\tPrimary\n"
    cohort = load(EXPRESSION, [file(patients, "p.txt"), file(samples, "s.txt")], time="OS_MONTHS", event="OS_STATUS")
    assert list(cohort.samples) == ["S2", "S3", "S4"]
    assert cohort.outcome.y.tolist() == [(True, 5), (False, 8), (True, 12)]
    assert cohort.outcome.unit == "months"


def test_xena():
    survival = "sample\t_PATIENT\tOS\tOS.time\nS1\ta\t1\t5\nS2\tb\t0\t8\nS3\tc\t1\t12\nS4\td\t0\t20\n"
    assert_clean(load(EXPRESSION.replace("gene", "sample"), survival, time="OS.time", event="OS"))


def test_feature_counts():
    text = "# Program:featureCounts v2\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tbam/S1.bam\tbam/S2.bam\n"
    text += "TP53\t17;17\t1;9\t5;20\t-;-\t700\t1\t30\nESR1\t6\t100\t900\t+\t800\t3\t10\n"
    cohort = load(text, CLINICAL, **SURVIVAL)
    np.testing.assert_allclose(2**cohort.expression - 1, [[250e3, 750e3], [750e3, 250e3]])
    assert cohort.outcome.time.tolist() == [5, 8]


def test_one_sample_with_and_without_a_header():
    assert load(file("TP53\t5\nESR1\t2\n", "A.counts.txt")).expression.to_dict("index") == {"A": {"TP53": 5, "ESR1": 2}}
    assert list(load("Gene of interest,101\nTP53,5\n").samples) == ["101"]


def test_one_star_file_for_each_sample():
    star = "N_unmapped\t9\t9\t9\nN_noFeature\t9\t9\t9\nENSG00000141510\t{}\t1\t3\nENSG00000091831\t5\t1\t1\n"
    files = [file(star.format(count), f"S{n}_ReadsPerGene.out.tab") for n, count in ((1, 5), (2, 15))]
    cohort = load(files)
    assert list(cohort.samples) == ["S1", "S2"]
    np.testing.assert_allclose(2 ** cohort.expression["TP53"] - 1, [500e3, 750e3])
    np.testing.assert_allclose(2 ** load(files, strand="reverse").expression["TP53"] - 1, [750e3, 750e3])


def test_files_with_different_rows_are_joined_by_id():
    cohort = load([file("gene\tA\nTP53\t1.5\nESR1\t2\n", "a"), file("gene\tB\nEGFR\t4\nTP53\t3\n", "b")])
    np.testing.assert_array_equal(cohort.expression[["TP53", "ESR1", "EGFR"]], [[1.5, 2, np.nan], [3, np.nan, 4]])


def test_swapped_files_are_named():
    assert "`expression`" in str(refusal(CLINICAL, EXPRESSION))


def test_the_templates_load_together():
    files = {name: file(text, name) for name, text in TEMPLATES.items()}
    cohort = load(files["expression.csv"], files["clinical.csv"], time="months", event="event")
    assert cohort.describe() == "4 patients, 3 genes, 2 events"
    assert len(read_signature(files["signature.csv"]).on(cohort.genes).table) == 3


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_loads_with_an_outcome(name):
    cohort, example = load_cohort(example=name), EXAMPLES[name]
    assert cohort.origin.arguments == ("--example", name)
    assert len(cohort.target()) == cohort.flow[-1].remaining
    assert example.truth is None or example.truth in cohort.clinical
    if example.signature:
        assert len(read_signature(example.signature).on(cohort.genes).table) > 20


@pytest.mark.slow
def test_settings_override_an_examples_defaults():
    cohort = load_cohort(example="breast_unc_gse1992", label="er", where="age>=50")
    assert (cohort.outcome.positive, cohort.covariates) == ("1", ("age", "node", "grade", "t_stage"))
    assert cohort.clinical["age"].min() >= 50
    assert load_cohort(example="breast_unc_gse1992", event="node").outcome.name == "node"
    assert load_cohort(example="synthetic_redundant", covariates=[]).covariates == ()


@pytest.mark.parametrize(
    ("expression", "clinical", "shape"),
    [
        ("ERR458837_ReadsPerGene.out.tab", [], (1, 9991)),
        ("GSE19161_series_matrix.txt.gz", [], (61, 658)),
        (None, ["GSE52778_series_matrix.txt"], (16, 0)),
        ("NTP_sorted.dataset.gct", ["NTP_sample_info.txt"], (82, 186)),
        ("NTP_sorted.dataset.gct", ["NTP_predicted_unsorted.cls"], (82, 186)),
        ("all_aml_test.first1500.gct", ["all_aml_test.cls"], (35, 1442)),  # and 58 AFFX controls
        ("data_expression_median.txt", ["data_clinical_patients.txt"], (526, 6)),
        (None, ["data_clinical_patient.txt", "data_clinical_sample.txt"], (186, 0)),
        ("test_p100.gct", [], (96, 86)),
    ],
)
def test_published_files_open_as_they_are(external, expression, clinical, shape):
    folder = external / "formats"
    cohort = load(expression and folder / expression, [folder / name for name in clinical])
    assert cohort.expression.shape == pytest.approx(shape, rel=0.001)


@pytest.mark.parametrize(
    ("role", "name", "lack"),
    [
        ("expression", "GSE52778_series_matrix.txt", "no expression values"),
        ("clinical", "Leukemia.cls", "no sample ids"),
    ],
)
def test_published_files_that_lack_something_say_what(external, role, name, lack):
    with pytest.raises(PrognosError, match=lack):
        load_cohort(**{role: external / "formats" / name})
