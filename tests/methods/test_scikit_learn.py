"""The models behave as scikit-learn expects."""

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.base import is_classifier
from sklearn.metrics import RocCurveDisplay
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from prognos_core.data.errors import PrognosError
from prognos_core.methods.catalogue import MODELS, build_model
from tests.cohorts import make_cohort

# The checks are of the interface, and fit each model some hundred times.
SMALL = {name: {"n_steps": 20} for name in ("boost", "sum", "prevalidated")} | {"trees": {"subsamples": 12}}


# NetRank needs the names of genes, and `clinical` its named columns; the checks give arrays.
@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"netrank", "clinical"}))
def test_the_checks_of_scikit_learn(name, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips itself
    model = build_model(name, **SMALL.get(name, {}))
    exceptions = {"check_dtype_object": "It refuses a cell that is no number, in words of its own."}
    if not model.has_own_call():
        exceptions["check_classifiers_train"] = "The call is at a calibrated probability of 50%, not at a score of 0."
    if name == "voting":
        exceptions["check_classifiers_train"] = "The call is Golub's vote, not the likelier class after calibration."
    if name == "ntp":
        exceptions["check_fit2d_1feature"] = "It refuses one gene, in words of its own."
    checks = check_estimator(model, expected_failed_checks=exceptions)
    assert sum(check["status"] == "passed" for check in checks) >= 50


def test_a_number_of_folds_stratifies_classes_and_a_roc_curve_can_be_drawn():
    cohort = make_cohort(120, 20, survival=False)
    cohort = cohort.take(np.argsort(cohort.outcome.labels))
    X, y, model = cohort.expression, cohort.outcome.labels, build_model("ridge")
    assert cross_val_score(model, X, y, cv=3).min() > 0.6
    assert RocCurveDisplay.from_estimator(model.fit(X, y), X, y).roc_auc == pytest.approx(model.score(X, y))
    pyplot.close()


def test_a_number_of_folds_splits_survival_too():
    cohort = make_cohort(120, 20)
    X, y, model = cohort.expression, cohort.outcome.y, build_model("ridge")
    assert cross_val_score(make_pipeline(StandardScaler(), model), X, y, cv=3).min() > 0.6
    search = GridSearchCV(model, {"most_variable": np.array([5, 20])}, cv=3).fit(X, y)
    assert search.best_score_ > 0.6
    assert not is_classifier(search.best_estimator_)


def test_an_array_that_lacks_a_column_is_refused_and_a_frame_is_matched_by_name():
    cohort = make_cohort(40, 20)
    X, y = cohort.expression, cohort.outcome.y
    with pytest.raises(PrognosError, match="X has 19 features"):
        build_model("ridge").fit(X.to_numpy(), y).predict(X.to_numpy()[:, 1:])
    model = build_model("ridge").fit(X, y)
    assert np.allclose(model.predict(X.iloc[:, ::-1]), model.predict(X))


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        *((name, "most_variable", -5) for name in MODELS),
        ("boost", "n_genes", -5),
        ("svm", "n_genes", "5"),
        ("svm", "weighted", "no"),
        ("netrank", "damping", 1.5),
        ("netrank", "ranker", "best"),
        ("netrank", "network", "string"),
        ("ridge", "horizon", np.nan),
    ],
)
def test_a_parameter_is_checked_in_fit(name, parameter, value):
    cohort, model = make_cohort(20, 10), build_model(name, **{parameter: value})
    with pytest.raises(PrognosError, match=f"Parameter {parameter}="):
        model.fit(cohort.expression, cohort.outcome.y)
