"""No patient tests a score or a model that owes anything to them, however it came by them."""

from dataclasses import replace

import pytest

import prognos_core as prognos
from prognos_core import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.reports.tables import table_bytes
from tests.across.several import A, B, C, study

pytestmark = pytest.mark.slow
QUICK = {"folds": 2, "repeats": 1, "jobs": 1}


def test_a_model_as_a_score_is_not_judged_on_the_patients_that_it_borrowed():
    model = prognos.fit(A, model="ridge", borrow=[B], **QUICK).model
    with pytest.raises(PrognosError, match=r"derived from these very patients \(70 of 70\)"):
        prognos.scores(B, mine=model, **QUICK)
    assert prognos.scores(C, mine=model, **QUICK).tables["adjusted"]["patients"].max() == 70


def test_a_model_is_not_validated_on_the_patients_who_chose_its_genes():
    genes = prognos.pool_genes([B, C]).tables["genes"].head(8)
    signature = Upload("genes.tsv", table_bytes(genes[["gene", genes.columns[-1]]]))
    model = prognos.fit(A, model="lasso", signature=signature, **QUICK).model
    result = prognos.external([B, C, study("D", 7), study("E", 8)], model=model, jobs=1)
    assert set(result.tables["measures"]["cohort"]) == {"D", "E", "pooled"}
    assert "B is left out. 70 of these 70" in result.summary


def test_a_cohort_with_some_of_an_untraced_scores_patients_never_judges_it():
    """Its other patients may have been used too, even once the known ones have gone for another reason."""
    known, unc, norway = (
        replace(prognos.load_cohort(example=f"breast_{name}"), covariates=())
        for name in ("vantveer78", "unc_gse1992", "norway_gse4335")
    )
    genes = known.genes.intersection(unc.genes)
    expression = unc.expression.copy()
    expression.loc[unc.samples[:40], genes] = known.expression[genes].iloc[:40].to_numpy()
    mixed = replace(unc, name="Mixed", expression=expression)
    pooled = prognos.pool([mixed, norway, "breast_duke_gse3143"], by="score:ror_s")
    assert "Mixed" not in set(pooled.tables["pooled"]["cohort"])
    assert "of Mixed, so that cohort is left out" in pooled.summary

    model = prognos.fit(known, model="ridge", **QUICK).model
    settings = {"model": model, "harmonise": "standardise", "scores": ["ror_s"], "jobs": 1}
    assert "cannot be recognised" in prognos.external(mixed, **settings).summary
    rivals = prognos.external([known, mixed, norway], **settings).tables["rivals"]
    assert set(rivals["cohort"]) == {norway.name}
