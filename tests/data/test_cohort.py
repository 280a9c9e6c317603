"""A cohort that is edited by hand."""

import numpy as np
import pytest

from prognos_core import PrognosError, survival
from prognos_core.analyses.circularity import late_covariates
from prognos_core.analyses.repeats import repeats_of
from prognos_core.methods.linear import RidgeModel
from prognos_core.readers.cohort import load_cohort
from prognos_core.reports.html import result_html
from tests.cohorts import make_cohort


def change_a_value(cohort):
    cohort.clinical.loc["P0003", "age"] = 99


def change_the_reference(cohort):
    cohort.clinical["site"] = cohort.clinical["site"].cat.reorder_categories(["left", "both", "right"])


def change_a_gene(cohort):
    cohort.expression.iloc[3, 2] = 0


@pytest.mark.parametrize("edit", [change_a_value, change_the_reference, change_a_gene])
def test_the_digest_follows_an_edit_in_place(edit):
    used, fresh = make_cohort(20, 12), make_cohort(20, 12)
    before = used.digest
    edit(used)
    edit(fresh)
    assert used.digest == fresh.digest != before


def test_an_edit_of_an_example_does_not_reach_the_next_reading():
    edited = load_cohort(example="breast_vantveer78")
    before = edited.digest
    change_a_gene(edited)
    edited.clinical.iloc[0, 0] = 1234
    assert load_cohort(example="breast_vantveer78").digest == before != edited.digest


def test_what_was_found_out_is_kept_only_until_an_edit():
    cohort = make_cohort(60, 150)
    assert late_covariates(cohort) == []
    assert repeats_of(cohort) is repeats_of(cohort)
    cohort.clinical["age"] = np.where(cohort.outcome.event, cohort.outcome.time, 1.0)
    assert late_covariates(cohort) == ["age"]


def test_no_report_describes_a_cohort_that_was_edited_after_its_result():
    cohort = make_cohort(20, 12)
    result = survival(cohort, by="grade")
    change_a_value(cohort)
    with pytest.raises(PrognosError, match="edited after this result"):
        result_html(result)


def test_names_that_are_not_all_text_get_a_clear_error():
    cohort = make_cohort(20, 12)
    with pytest.raises(PrognosError, match="mix text and numbers"):
        RidgeModel().fit(cohort.expression.rename(columns={cohort.genes[1]: 7}), cohort.outcome)
    cohort.clinical[7] = 1.0
    with pytest.raises(PrognosError, match="must be text, unlike 7"):
        survival(cohort, by="grade")
