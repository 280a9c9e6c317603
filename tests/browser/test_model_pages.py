import re

from playwright.sync_api import expect

from prognos_core.analyses.titles import model_title


def test_clinical_plus_genes_and_compare(visit):
    app = visit("clinical_genes")
    app.click("Use the example")
    app.few_splits()
    app.fill("Steps, at most", 60)
    app.click("Run")
    app.expect_text(re.compile(r"Harrell's C goes from 0\.\d+ to 0\.\d+.*95% CI"))
    app.tab("ROC")
    curves = [trace["name"].split(":")[0] for trace in app.traces() if "AUC" in trace["name"]]
    assert curves == [model_title(name) for name in ("clinical", "boost", "sum", "prevalidated")]
    app.fill("Horizon (months)", 48)
    app.expect_text("within 48 months")
    for tab in ("Calibration", "Decision curves", "Kaplan-Meier", "Weights", "Genes", "Boosting"):
        app.tab(tab)
        assert app.traces()

    app.go("Compare")
    app.few_splits()
    app.button("Run").click()
    # The models that have finished, while the others run.
    expect(app.main.get_by_role("table")).to_be_visible()
    app.expect_text(", the highest")
    app.settle()
    assert len(app.traces()) == 8
    app.tab("Better than random genes?")
    app.click("Check")
    app.expect_text("random sets of")


def test_a_model_borrows_from_an_example(visit):
    app = visit("patient")
    app.tab("Freeze a model")
    app.click("Use the example")
    app.choose("Model", "Ridge on clinical")
    app.few_splits()
    app.choose("Borrow from", "Example: Breast cancer, Duke")
    app.click("Freeze")
    app.expect_text("also learned from 158 patients of 1 other cohort")
