"""What must hold for every model in the list."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes
from prognos_core.methods.catalogue import MODELS, build_model
from prognos_core.validation.cuts import Cut
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan, Split
from tests.cohorts import make_cohort

every_model = pytest.mark.parametrize("name", MODELS)
both_outcomes = pytest.mark.parametrize("survival", [True, False], ids=["survival", "class"])


class OneSplit:
    cut = Cut()

    def draw(self, target):
        return [Split("only", np.arange(60), np.arange(60, 80))]


@pytest.mark.slow
@every_model
@both_outcomes
@pytest.mark.parametrize("as_published", [False, True], ids=["default", "published"])
def test_no_held_out_patient_informs_a_prediction(name, survival, as_published):
    cohort = make_cohort(survival=survival)
    features, target = cohort.features(), cohort.target()
    features.iloc[60, :3] = np.nan
    models = {name: build_model(name, as_published, clinical=cohort.covariates)}

    # Every held-out outcome changes, and all data of every held-out patient but the first.
    tampered, test = features.copy(), np.arange(80) >= 60
    tampered.iloc[61:, :-3] *= -7
    tampered.loc[tampered.index[61:], ["age", "site"]] = [500.0, "left"]
    other = Classes.binary(target.event ^ test)
    if survival:
        other = replace(target, event=other.event, time=np.where(test, 200 - target.time, target.time))

    before, after = (
        validate(models, X, y, OneSplit()).parts[0].values for X, y in ((features, target), (tampered, other))
    )
    assert np.isfinite(before).all()
    assert after[..., 0] == pytest.approx(before[..., 0], abs=1e-12)
    assert not np.allclose(after[0], before[0])


@pytest.mark.slow
@every_model
@both_outcomes
def test_signal_is_found_and_order_does_not_matter(name, survival):
    cohort = make_cohort(400, survival=survival, gene_effect=1.5, clinical_effect=1.0)
    X, y = cohort.features(), cohort.outcome.y
    model = build_model(name, clinical=cohort.covariates).fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.56

    rows = np.random.default_rng(0).permutation(100)
    again = clone(model).fit(X.iloc[rows, ::-1], y[rows])
    assert again.predict_risk(X[100:]) == pytest.approx(model.predict_risk(X[100:]), abs=1e-8)

    value, low, high = model.predict_event(X[100:105], [10, 40])
    assert ((low >= 0) & (low <= value) & (value <= high) & (high <= 1)).all()
    assert (value[:, -1] >= value[:, 0]).all()


@pytest.mark.slow
@every_model
def test_noise_comes_out_at_chance(name):
    values = []
    for seed in range(4):
        cohort = make_cohort(240, 60, seed % 2 == 0, gene_effect=0, clinical_effect=0, seed=seed)
        models = {name: build_model(name, clinical=cohort.covariates)}
        held_out = validate(models, cohort.features(), cohort.target(), Plan(folds=3, repeats=1))
        assert not held_out.failures
        values.append(Scores(held_out).metric()["estimate"][name])
    assert np.mean(values) == pytest.approx(0.5, abs=0.06)


@both_outcomes
def test_pipeline_and_grid_search(survival):
    cohort = make_cohort(200, survival=survival)
    y = cohort.outcome.y if survival else cohort.outcome.labels
    pipeline = Pipeline([("model", build_model("sum", clinical=cohort.covariates, n_steps=30))])
    search = GridSearchCV(pipeline, {"model__n_genes": [5, 20]}, cv=3, error_score="raise").fit(cohort.features(), y)
    assert search.best_score_ > 0.65
    predicted = search.predict(cohort.features())
    assert predicted.dtype == float if survival else set(predicted) == {"good", "poor"}


def test_a_level_or_gap_that_only_the_test_side_has_counts_as_average():
    cohort = make_cohort()
    model = build_model("clinical", clinical=cohort.covariates).fit(cohort.features(), cohort.outcome.y)
    patient = cohort.features().iloc[[0]].assign(age=np.nan, grade=None, site="elsewhere")
    assert model.predict_risk(patient) == pytest.approx([0], abs=1e-12)


def test_a_matrix_without_the_models_genes_is_refused():
    cohort = make_cohort()
    model = build_model("ridge").fit(cohort.expression, cohort.outcome.y)
    with pytest.raises(PrognosError, match="Fewer than half"):
        model.predict_risk(cohort.expression.add_prefix("other_"))


def test_consensus_leaves_out_a_member_that_cannot_apply():
    cohort = make_cohort()
    cohort = replace(cohort, expression=cohort.expression.add_suffix("_at"))
    model = build_model("consensus", clinical=cohort.covariates, members=("clinical", "ntp", "netrank", "ridge"))
    X = cohort.features()
    model.fit(X, cohort.outcome.y)
    assert list(model.members_) == ["clinical", "ntp", "ridge"]
    assert "left out “NetRank" in model.notes_[0]
    parts = np.array([member.predict_risk(X) for member in model.members_.values()])
    assert model.predict_risk(X) == pytest.approx(model.weights_ @ parts)


def test_typed_parameters_are_checked():
    assert build_model("boost").configured({"n_genes": "50"}).n_genes == 50
    for wrong in ({"n_genes": 0}, {"stopping": "never"}, {"genes": 1}):
        with pytest.raises(PrognosError):
            build_model("boost").configured(wrong)
    with pytest.raises(PrognosError, match="no parameter genes"):
        build_model("boost", genes=1)


def test_consensus_starts_from_equal_weights():
    cohort = make_cohort()
    model = build_model("consensus", clinical=cohort.covariates, spread=1e-4).fit(cohort.features(), cohort.outcome.y)
    assert list(model.members_) == ["ridge", "modules", "sum", "clinical"]
    assert model.shares_[:3] / (1 - model.shares_[3]) == pytest.approx([1 / 3] * 3, abs=1e-3)
