import json
import math
from pathlib import Path

import pytest


def test_the_bundled_cohorts_are_matched_and_pooled_in_a_subgroup(visit):
    app = visit("across")
    app.click("Use the bundled breast cohorts")
    app.expect_text("4 cohorts with 475 patients have 1,988 genes in common.")
    app.unfold("Match columns and levels")
    app.click("Accept")
    app.choose("Only patients with", "ER positive")
    app.expect_text("has no column 'er' to choose the subgroup by")
    app.click("Remove Breast cancer, van")
    app.tab("One factor")
    app.click("Run")
    app.expect_text("Only this subgroup was analysed: ER positive.")
    reference = json.loads((Path(__file__).parents[1] / "reference/pooled_cohorts.json").read_text())["er_positive"]
    assert app.traces()[1]["x"][:2] == pytest.approx([reference["low"], math.exp(reference["log_ratio"][-1])], abs=1e-4)

    second = app.another_tab(app.page.url)
    second.expect_text("Only this subgroup was analysed: ER positive.")
    assert "stale" not in second.main.inner_text()
