from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.methods import consensus
from prognos_core.methods.catalogue import MODELS, build_model
from prognos_core.methods.encoding import GeneScaler
from prognos_core.methods.fixed_scores import WithScores
from prognos_core.methods.linear import RidgeModel
from prognos_core.validation import loop
from prognos_core.validation.sparing import genes_read, narrowed, without_intervals
from prognos_core.validation.splits import Plan
from tests.cohorts import make_cohort


@pytest.fixture(scope="module")
def cohort():
    cohort, rng = make_cohort(60), np.random.default_rng(0)
    expression = cohort.expression.copy()
    # The most variable genes have too many gaps to be used.
    expression.iloc[:, -20:] *= np.where(rng.random((60, 20)) < 0.7, np.nan, 9)
    return replace(cohort, expression=expression)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in MODELS if genes_read(build_model(name, most_variable=9))])
def test_leaving_out_genes_that_no_filter_keeps_changes_no_prediction(name, cohort, monkeypatch):
    monkeypatch.setattr(consensus, "_GENES_TESTED", 30)
    models = {name: build_model(name, clinical=cohort.covariates, most_variable=30)}
    arguments = models, cohort.features(), cohort.target(), Plan(folds=2, repeats=1)
    expected = loop.validate(*arguments).predictions()
    assert narrowed(arguments[1], [np.arange(60)], [models[name]]).shape[1] < 60
    monkeypatch.setattr(loop, "HEAVY_CELLS", 0)
    pd.testing.assert_frame_equal(loop.validate(*arguments).predictions(), expected, rtol=1e-9)


def test_a_model_that_may_read_any_gene_gets_them_all(cohort):
    ridge, features = build_model("ridge", clinical=cohort.covariates, most_variable=30), cohort.features()
    for model in (WithScores(ridge, {}), build_model("lasso", most_variable=30), build_model("netrank")):
        assert narrowed(features, [np.arange(60)], [ridge, model]) is features


def test_a_subclass_that_chooses_its_own_genes_validates_alike_on_a_large_cohort(cohort, monkeypatch):
    class OnQuietGenes(RidgeModel):
        def learn_genes(self, genes):
            usable = GeneScaler.learn(genes)
            return usable.take(np.sort(np.argsort(usable.sd)[:10]))

    models = {"own": OnQuietGenes(clinical=cohort.covariates, most_variable=30)}
    arguments = models, cohort.features(), cohort.target(), Plan(folds=2, repeats=1)
    expected = loop.validate(*arguments).predictions()
    monkeypatch.setattr(loop, "HEAVY_CELLS", 0)
    pd.testing.assert_frame_equal(loop.validate(*arguments).predictions(), expected, rtol=1e-9)


@pytest.mark.parametrize("name", ["ridge", "trees"])
def test_sparing_intervals_changes_no_prediction(name, cohort):
    model, features = build_model(name, clinical=cohort.covariates), cohort.features()
    whole = model.fit(features, cohort.target()).predict_event(features)
    with without_intervals():
        model.fit(features, cohort.target())
    assert np.array_equal(model.predict_event(features).value, whole.value)
