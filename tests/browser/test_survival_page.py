import io

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.survival.split_telling import survival
from prognos_core.readers.cohort import load_cohort


@pytest.fixture
def page(visit):
    app = visit("survival")
    app.expect_text("needs a cohort with survival times")
    app.click("Use the example")
    return app


def curves(app, index=0):
    return {trace["name"].split("<br>")[0]: trace["y"] for trace in app.traces(index) if "median" in trace["name"]}


def test_split_drag_split_again_and_model(page):
    page.expect_text("Hazard ratio, AURKA (per SD)")
    assert list(curves(page)) == ["Low AURKA", "High AURKA"]

    page.fill("Gene", "foxc")
    page.expect_text("These begin alike: FOXC1")
    page.fill("Gene", "esr1")
    page.main.get_by_text("Slider").click()
    page.settle()
    page.main.get_by_role("slider").press("PageUp")
    page.page.wait_for_timeout(500)
    page.settle()
    page.expect_text("corrected for")
    cut = float(page.main.get_by_test_id("stSliderThumbValue").inner_text())
    page.choose("Then by", "Clinical factor")
    page.choose("Second clinical factor", "Lymph nodes")
    page.choose("Within", "High ESR1")
    expected = survival(load_cohort(example="breast_unc_gse1992"), by="ESR1", cut=cut, then_by="node", within="high")
    page.expect_text(expected.verdict.keys[0].interval)
    page.page.reload()
    page.settle()
    page.expect_text(expected.verdict.keys[0].interval)
    drawn = curves(page)
    assert list(drawn) == ["Low ESR1", "High ESR1, Lymph nodes negative", "High ESR1, Lymph nodes positive"]
    for trace in filter(lambda trace: trace.meta, expected.figures["survival"].data):
        np.testing.assert_allclose(drawn[trace.meta], trace.y)

    page.choose("Then by", "Nothing")
    page.choose("Split by", "Subtype call")
    page.expect_text("groups of subtype")
    page.choose("Split by", "Model, cross-validated")
    page.choose("Model, cross-validated", "Clinical only")
    page.click("Cross-validate")
    page.expect_text("only from shuffled outcomes (“Shuffles for a model”)")
    assert list(curves(page)) == ["Low risk", "High risk"]


def test_cox_models_and_a_click_in_the_volcano(page):
    page.tab("Cox models")
    page.expect_text("118 of 124 patients have every value")
    page.choose("And for genes", "HER2")
    page.expect_text("T stage, ERBB2.")
    page.choose("Subgroups and interactions", "ER")
    page.tab("Subgroups")
    assert [len(trace["x"]) for trace in page.traces() if trace["name"] in ("Crude", "Adjusted")] == [2, 2]

    page.tab("Gene screen")
    page.click("Screen")
    point = (
        page.main.locator(".js-plotly-plot:visible")
        .first.locator(".scatterlayer .trace")
        .nth(1)
        .locator(".point")
        .first
    )
    point.scroll_into_view_if_needed()
    point.hover(force=True)
    page.page.wait_for_timeout(300)
    point.click(force=True)
    page.settle()
    names = list(curves(page, 1))
    page.tab("Tables")
    table = pd.read_csv(io.BytesIO(page.download("Download table")), sep="\t")
    gene, fdr = table.loc[table["hazard_ratio"] < 1, ["gene", "fdr"]].iloc[0]
    assert gene != table["gene"][0]
    assert names == [f"Low {gene}", f"High {gene}"]
    page.tab("Volcano plot")
    page.expect_text(f"FDR in the screen: {fdr:.2g}")
