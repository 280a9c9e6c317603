from dataclasses import replace

import pytest

import prognos_core as prognos
from tests.cohorts import make_cohort


@pytest.mark.parametrize("analysis", [prognos.survival, prognos.cox])
def test_a_ratio_that_rests_on_one_value_gets_a_caution(analysis):
    cohort = make_cohort()
    gene, expression = cohort.genes[0], cohort.expression.copy()
    assert "One patient" not in analysis(cohort, by=gene).summary
    expression[gene] = (expression[gene] - expression[gene].mean()) / expression[gene].std()
    expression.iloc[0, 0] = 1000
    caution = analysis(replace(cohort, expression=expression), by=gene).verdict.cautions[0]
    assert caution.startswith(f"One patient's value makes up 99% of the variance of {gene}")
