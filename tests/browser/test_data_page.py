import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from prognos_core.data.paths import ASSETS
from tests.readers.made_up import EXPRESSION, matrix, table

UNC = ASSETS / "cohorts" / "breast_unc_gse1992"


def typed(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def test_uploaded_files_reach_heatmap_kaplan_meier_and_roc(visit):
    app = visit("data")
    app.upload("Expression file", UNC / "expression.tsv.gz")
    app.upload("Clinical file", UNC / "clinical.tsv")
    app.expect_text("124 patients, 15,528 genes, 35 events")
    app.fill("Name", "UNC")
    app.click("Use this cohort")
    app.expect_text("Covariates: Age, ER, Node, Grade, T stage")
    app.expect_text("Median follow-up, by reverse Kaplan-Meier")
    app.expect_text("24 months")
    assert {trace["name"]: len(trace["x"]) for trace in app.traces()} == {"censored": 89, "event": 35}
    app.choose("Colour by", "grade")
    assert [len(trace["x"]) for trace in app.traces()] == [12, 44, 64, 4]

    app.go("Subtypes")
    app.choose("Signature", "ER status")
    app.choose("Known", "ER")
    app.click("Run")
    app.tab("Heatmap")
    cells = max((trace["z"] for trace in app.traces() if trace["type"] == "heatmap"), key=len)
    assert len(cells[0]) == 124
    assert len(cells) > 250
    app.tab("Kaplan-Meier")
    curves = [trace["y"] for trace in app.traces() if re.match("ER (negative|positive).*median", trace["name"])]
    assert len(curves) == 2
    assert all(curve[0] == 1 and (np.diff(curve) <= 0).all() and curve[-1] < 0.8 for curve in curves)
    app.tab("ROC and errors")
    roc = max(app.traces(), key=lambda trace: len(trace["x"]))
    assert np.trapezoid(roc["y"], roc["x"]) == pytest.approx(0.93, abs=0.04)


def test_a_question_a_failed_upload_and_a_subgroup(visit):
    app = visit("data")
    assert app.download("clinical.csv").startswith(b"sample,months,event")
    clinical = table(months=[5, 8, 12, 20], status=[2, 1, 2, 1], stage=["I", "II", "ii ", "II"])
    app.upload("Expression file", typed("trial.tsv", EXPRESSION))
    app.upload("Clinical file", typed("patients.tsv", clinical))
    app.expect_text("Which value of 'status' means that the event happened?")
    expect(app.button("Use this cohort")).to_have_count(0)
    app.main.get_by_role("button", name="2", exact=True).click()
    app.expect_text("4 patients, 3 genes, 2 events")
    app.page.reload()
    app.settle()
    app.click("Use this cohort")
    app.tab("Download")
    app.expect_text("--covariates stage --time months --event status --event-value 2")

    app.tab("Add a cohort")
    app.upload("Expression file", typed("trial.tsv", EXPRESSION.replace("6.5", "high")))
    app.expect_text("line 3 ('ESR1'), column 'S2'")
    app.tab("Subgroup")
    app.expect_text("Keep the patients of 'trial'")
    app.choose("Filter by", "stage")
    app.choose("stage is", "II")
    app.click("Add this subgroup")
    app.expect_text("3 patients, 3 genes, 1 event")
    app.expect_text("Shared patients: 3 with 'trial'")


def test_names_stay_text(visit):
    names = ["![x](http://127.0.0.1:9/x)", "<b>", "$a$", "HLA-A*02:01", "=1+1"]
    clinical = pd.DataFrame({"sample": names, "class": names[:2] * 2 + names[4:], names[0]: names})
    app = visit("data")
    app.upload("Expression file", typed("<b>$a$.tsv", matrix(names, names)))
    app.upload("Clinical file", typed("clinical.tsv", clinical.to_csv(index=False)))
    app.click("Use this cohort")
    app.expect_text("2 <b>")
    app.tab("Distributions")
    expect(app.main.locator(".xtick text")).to_have_text(names)
    expect(app.main.locator("img, .katex")).to_have_count(0)
    app.tab("Tables")
    app.choose("Table", "Clinical data as understood")
    assert pd.read_csv(io.BytesIO(app.download("Download table")), sep="\t")["sample"].tolist() == [*names[:4], "'=1+1"]


def test_a_second_file_adds_and_an_abandoned_change_replaces_nothing(visit):
    app = visit("data")
    app.upload("Clinical file", typed("old.tsv", table(months=[5, 8, 12, 20], status=["Dead", "Alive"] * 2)))
    app.go("Start")
    app.go("Data")
    app.upload("Clinical file", typed("new.tsv", table(months=[5, 8, 12, 30])))
    app.expect_text("S4 has '20' in old.tsv, line 5; '30' in new.tsv, line 5")
    app.click("Take the last")
    app.expect_text("In 'status', Dead is the event; Alive is censored.")
    app.expect_text("Median follow-up: 30 months")
    app.click("Use this cohort")
    app.click("Change outcome")
    app.tab("Add a cohort")
    app.upload("Clinical file", typed("other.tsv", table(months=[1, 2, 3], status=[1, 0, 1])))
    app.click("Use this cohort")
    app.tab("All cohorts")
    app.expect_text("4 patients")
    app.expect_text("3 patients")


def test_codes_get_words_before_any_reader_meets_them_and_remove_can_be_undone(visit):
    clinical = table(months=range(5, 17), status=[1, 1, 0] * 4, er=[0, 1] * 6, sex=[1, 2, 2, 1] * 3)
    app = visit("data")
    app.upload("Clinical file", typed("patients.tsv", clinical))
    expect(app.main.get_by_role("combobox", name="Sex: 1, 2 mean")).to_have_value("Keep the codes")
    expect(app.main.get_by_role("combobox", name="0, 1 mean")).to_have_count(1)
    app.choose("Sex: 1, 2 mean", "men, women")
    app.click("Use this cohort")
    app.go("Survival")
    app.expect_text("ER positive")
    app.choose("Clinical factor", "Sex")
    drawn = app.traces()
    assert {"Sex men", "Sex women"} <= {trace["name"].partition("<br>")[0] for trace in drawn}

    app.go("Data")
    app.tab("All cohorts")
    app.click("Remove")
    app.expect_text("with 2 results")
    app.click("Undo")
    app.go("Survival")
    assert app.traces() == drawn
