import io

import pandas as pd

from prognos_core import cox, load_cohort


def test_a_remedy_in_one_click_then_a_curve_and_other_units(visit):
    page = visit("")
    page.example("clinical_rotterdam")
    page.go("Survival")
    page.tab("Cox models")
    page.choose("Clinical factor", "Lymph nodes")
    page.expect_text("Fine-Gray ratios say")
    page.click("Stratify by ER")
    page.expect_text("within strata of ER")

    page.click("More settings")
    page.choose("Curved effect", "Age")
    page.choose("T stage: merge levels", "2")
    page.choose("T stage: merge levels", "3")
    page.page.reload()
    page.settle()
    settings = {"by": "node", "strata": ["er"], "spline": ["age"], "merge": ["t_stage=2|3"]}
    expected = cox(load_cohort(example="clinical_rotterdam"), **settings)
    page.tab("Curved effects")
    page.expect_text("Hazard ratio by age")
    table = pd.read_csv(io.BytesIO(page.download("Download table")), sep="\t")
    pd.testing.assert_frame_equal(table, expected.tables["linearity"])

    page.click("Stratify by T stage")
    page.expect_text("within strata of ER, T stage")
    expected = cox(expected.cohort, **settings | {"strata": ["er", "t_stage"]})
    page.expect_text(expected.verdict.keys[1].interval)
