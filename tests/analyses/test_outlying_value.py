from dataclasses import replace

import numpy as np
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


def with_one_value(cohort, row, value):
    expression = cohort.expression.copy()
    expression.iloc[row, -1] = value
    return replace(cohort, expression=expression)


def test_the_screen_marks_a_gene_that_one_early_death_makes_significant():
    cohort = make_cohort(genes=5, gene_effect=0)
    first = np.where(cohort.outcome.event, cohort.outcome.time, np.inf).argsort()[1]
    result = prognos.screen(with_one_value(cohort, first, 100), fdr=0.5)
    marked = result.tables["screen"].query("note != ''")
    assert marked["gene"].tolist() == [cohort.genes[-1]]
    assert f"one patient's extreme value: {cohort.genes[-1]}." in result.summary
    assert (prognos.screen(cohort).tables["screen"]["note"] == "").all()


def test_the_screen_names_a_gene_that_one_value_hides():
    cohort = make_cohort(genes=5)
    assert prognos.screen(cohort).tables["screen"].set_index("gene")["fdr"][cohort.genes[-1]] < 0.05
    middling = cohort.outcome.time.argsort()[len(cohort) // 2]
    notes = prognos.screen(with_one_value(cohort, middling, 1000)).notes
    assert any(note.endswith(f"may hide an effect: {cohort.genes[-1]}.") for note in notes)


def test_pooling_names_the_cohort_with_the_value():
    clean, other = make_cohort(seed=1), make_cohort(seed=2)
    result = prognos.pool({"Clean": clean, "Mistyped": with_one_value(other, 0, 1000)}, by=clean.genes[-1])
    assert [text[:32] for text in result.verdict.cautions if "variance" in text] == ["In Mistyped: One patient's value"]
