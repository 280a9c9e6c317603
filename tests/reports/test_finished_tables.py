from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognos_core.analyses.cox.models_telling import cox
from prognos_core.analyses.differences import oriented
from prognos_core.analyses.result import Result
from prognos_core.analyses.survival.split_telling import survival
from prognos_core.data.outcome import Classes
from prognos_core.reports.finished import cells
from prognos_core.reports.finished.of_result import SUMMARY, finished_tables
from prognos_core.reports.finished.patients import baseline_by_cohort
from prognos_core.reports.finished.plain import plain_table
from prognos_core.reports.finished.table import PAGE_WIDTH, Row, Table
from prognos_core.reports.paper.exhibits import of_patients
from tests.cohorts import make_cohort

ENDS = ["estimate", "low", "high"]


def finished(result):
    return dict(finished_tables(result, {name: result.shown.get(name, t) for name, t in result.tables.items()}))


def told(**tables):
    result = Result("")
    for name, table in tables.items():
        result.add_table(name, table, name)
    return finished(result)


def body(table):
    return [list(row.cells) for row in table.rows]


def twelve(**columns):
    cohort = make_cohort(12, 4)
    return replace(cohort, clinical=pd.DataFrame(columns, cohort.samples), covariates=tuple(columns))


@pytest.mark.parametrize(
    ("p", "text"),
    [(3e-9, "<0.0001"), (0.00012, "0.00012"), (0.0496, "0.0496"), (0.05, "0.050"), (0.2, "0.20"), (0.996, ">0.99")],
)
def test_p_values(p, text):
    assert cells.p_cell(p) == text


@given(st.floats(0, 1))
def test_a_printed_p_value_is_on_its_own_side_of_five_percent(p):
    text = cells.p_cell(p)
    assert (text[0] == "<" or float(text.lstrip(">")) < 0.05) == (p < 0.05)


def test_estimates_meet_their_intervals_and_notes_become_footnotes():
    frame = pd.DataFrame(
        [("A", 12.26, 9.5, np.nan, 0.004, ""), ("B", np.nan, np.nan, np.nan, 1, "few events")],
        columns=["group", "median", "low", "high", "share", "note"],
    )
    table = plain_table(frame, "Medians")
    assert table.columns == ("Group", "Median (95% CI)", "Share")
    assert body(table) == [["A", "12.26 (9.50 to NR)", "<1%"], ["B*", "NR", "100%"]]
    assert table.notes == ("NR, not reached.", "* Few events.")


def test_the_baseline_by_cohort_by_hand():
    first = twelve(age=np.arange(40.0, 52), er=pd.Categorical([*"0001111111", None, None]))
    first = first.renamed("One", variables={"er": "ER"}, levels={"er": {0: "negative", 1: "positive"}})
    table = baseline_by_cohort([first, twelve(age=np.arange(60.0, 84, 2), mrn=np.arange(12.0)).renamed("Two")])
    assert table.columns == ("Characteristic", "One\nn = 12", "Two\nn = 12")
    assert body(table)[:6] == [
        ["age", "45.5 (42.8 to 48.2)", "71.0 (65.5 to 76.5)"],
        ["ER", "", "—"],
        ["negative", "3 (30%)", ""],
        ["positive", "7 (70%)", ""],
        ["Missing", "2", ""],
        ["Outcome", "", ""],
    ]


def test_the_outcome_is_not_among_the_characteristics():
    cohort = twelve(age=np.arange(40.0, 52))
    cohort = replace(cohort, clinical=cohort.clinical.assign(months=cohort.outcome.time), covariates=())
    assert [row.cells[0] for row in baseline_by_cohort([cohort]).rows if row.heading] == ["age", "Outcome"]


def test_classes_are_compared_with_the_test_in_a_footnote():
    cohort = twelve(er=pd.Categorical([*"000000111111"]))
    _, by_outcome = of_patients([replace(cohort, outcome=Classes(np.array([*"aaaaaabbbbbb"]), "b"))])
    table = by_outcome.make()
    # Fisher: 2 of the 924 ways to pick six of twelve.
    assert body(table)[:2] == [["er", "", "", "", "0.0022*"], ["0", "6 (50%)", "6 (100%)", "0 (0%)", ""]]
    assert table.notes[-1] == "* Fisher's exact test."


def test_a_handful_of_patients_have_no_quartiles():
    cohort = twelve(age=np.arange(40.0, 52), arm=pd.Categorical([*"aaaaaaaaaabb"]))
    assert body(finished(survival(cohort, by="arm"))["baseline"])[0][2:4] == ["44.5 (42.2 to 46.8)", "too few"]


def test_crude_stands_beside_adjusted_each_with_its_own_patients():
    cohort = make_cohort(80, 4)
    cohort = replace(cohort, clinical=cohort.clinical.assign(age=cohort.clinical["age"].mask(np.arange(80) < 7)))
    result = cox(cohort, by=cohort.genes[0], adjust=("age",))
    table, numbers = finished(result)["hazard_ratios"], result.tables["hazard_ratios"]
    events = cohort.outcome.event
    assert [title for title, _ in table.spans] == ["", "Crude", f"Adjusted\n73 patients, {events[7:].sum()} events"]
    assert [row[1] for row in body(table)] == [f"{events.sum()}/80", f"{events[7:].sum()}/73"]
    for model, at in (("crude", 2), ("adjusted", 4)):
        printed = [float(row[at].split()[0]) for row in body(table)]
        assert printed == pytest.approx(list(numbers[numbers["model"] == model]["hazard_ratio"]), abs=0.005)


def test_a_difference_has_one_sign_whichever_model_was_listed_first():
    metrics = pd.DataFrame(
        [(m, "c_index", 0.7, 0.6, 0.8) for m in ("ridge", "clinical")], columns=["model", "metric", *ENDS]
    )
    rows = [("ridge", "clinical", "c_index", 0.02, -0.01, 0.05), ("clinical", "ridge", "c_index", -0.02, -0.05, 0.01)]
    for row in rows:
        differences = pd.DataFrame([row], columns=["model", "less", "metric", *ENDS])
        assert tuple(oriented(differences).iloc[0]) == rows[0]
        tables = told(metrics=metrics, differences=differences)
        assert body(tables[SUMMARY])[0][2] == body(tables["differences"])[1][1] == "+0.020 (−0.010 to +0.050)"


def test_every_model_is_printed_however_many_there_are():
    models = [f"Model number {number}" for number in range(12)]
    rows = [(model, metric, 0.7, 0.6, 0.8) for model in models for metric in ("c_index", "auc", "brier", "accuracy")]
    tables = told(metrics=pd.DataFrame(rows, columns=["model", "metric", *ENDS]))
    assert [row[0] for row in body(tables[SUMMARY])] == models
    parts = list(tables["metrics"].parts())
    assert len(parts) > 1
    assert [title for part in parts for title in part.columns[1:]] == models


def test_a_long_table_is_whole_or_absent_unless_it_is_a_ranking():
    genes = pd.DataFrame({"gene": [f"G{number}" for number in range(500)], "p": np.linspace(0.9, 0.001, 500)})
    tables = told(screen=genes, equation=genes, curves=genes.head(60).rename(columns={"gene": "model"}))
    assert tables["screen"].title.endswith("the first 10 of 500")
    assert body(tables["screen"])[0] == ["G499", "0.0010"]
    assert tables["equation"] is None
    assert body(told(signature=genes)["signature"]) == [["All (500)", ", ".join(genes["gene"])]]
    assert len(tables["curves"].rows) == 60


@given(
    st.lists(st.sampled_from(["<0.0001", "0.82 (0.72 to 0.93)", "some words " * 9, "W" * 60]), min_size=1, max_size=20)
)
def test_columns_fill_the_page_and_none_is_lost(texts):
    table = Table("", tuple(map(str, range(len(texts) + 1))), (Row(("Name", *texts)),))
    parts = list(table.parts())
    assert {title for part in parts for title in part.columns} == set(table.columns)
    for part in parts:
        assert part.widths().sum() == pytest.approx(PAGE_WIDTH)
        # Seven figures of 8.5 points in a wide font, and the cell's margins.
        assert all(
            width > 42 for width, text in zip(part.widths(), part.rows[0].cells, strict=True) if text == "<0.0001"
        )
