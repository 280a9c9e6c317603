"""Every setting takes effect or is refused, and a fit that goes wrong says how."""

from dataclasses import replace

import numpy as np
import pytest

from prognos_core import PrognosError, cox, fit, load_cohort, survival, validate
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.cli import main
from prognos_core.methods.catalogue import build_model
from prognos_core.methods.linear import ClinicalModel
from prognos_core.stats.regression import likelihood as regression
from tests.cohorts import make_cohort, twice

COHORT = make_cohort(60, 150)
QUICK = {"folds": 2, "repeats": 1, "jobs": 1}


@pytest.mark.parametrize(
    ("command", "settings", "idle"),
    [
        ("fit", {"model": "ridge", "signature": "vantveer_er"}, "signature"),
        ("fit", {"model": "ridge", "as_published": True}, "as_published"),
        ("fit", {"model": "ntp", "distance": "pearson"}, "distance"),
        ("fit", {"model": "ntp", "signature": "vantveer_er", "folds": 3}, "folds"),
        ("validate", {"network": "pathwaycommons"}, "network"),
        ("validate", {"splits": 10, "repeats": 3}, "repeats"),
        ("compare", {"train_size": 20}, "train_size"),
        ("trees", {"as_published": True, "subsamples": 20}, "subsamples"),
        ("rank", {"method": "t", "damping": 0.5}, "damping"),
        ("markers", {"curves": False, "training_sizes": [20]}, "training_sizes"),
        ("survival", {"by": "age", "signature": "vantveer_er"}, "signature"),
        ("survival", {"by": "age", "groups": 4}, "groups"),
        ("survival", {"by": "age", "split": "median", "cut": 50}, "cut"),
        ("survival", {"by": "age", "within": "high"}, "within"),
        ("cox", {"by": "score:ggi", "average_absent": True}, "average_absent"),
        ("compare", {"average_absent": True}, "average_absent"),
        ("cox", {"signature": "vantveer_er"}, "signature"),
    ],
)
def test_a_setting_without_effect_is_refused(command, settings, idle):
    analysis = load_analysis(command)
    with pytest.raises(PrognosError, match="no effect") as error:
        analysis(COHORT, **settings)
    assert error.value.setting == idle
    analysis.settings(**settings).without_idle().refuse_idle()


@pytest.mark.parametrize("pair", ["clinical.most_variable=5", "trees.branches=2", "boost.penalty=1"])
def test_a_model_parameter_without_effect_is_refused(pair):
    with pytest.raises(PrognosError, match="no effect"):
        validate(COHORT, models=pair.partition(".")[0], set=pair)


@pytest.mark.parametrize(
    "data", [{"example": "leukemia_golub_train", "horizon": 3}, {"example": "breast_vantveer78", "positive": "1"}]
)
def test_a_setting_of_the_other_kind_of_outcome_is_refused(data):
    with pytest.raises(PrognosError, match="no effect"):
        load_cohort(**data)


def test_a_second_value_does_not_replace_the_first(tmp_path, capsys):
    flags = ["--example", "leukemia_golub_train", "--signature", "a.tsv", "--signature", "b.tsv"]
    assert main(["ntp", *flags, "--out", str(tmp_path)]) == 2
    assert "--signature takes one value" in capsys.readouterr().err


def test_the_consensus_hands_its_settings_to_its_members():
    model = build_model("consensus", True, most_variable=20, members=("ridge", "sum", "trees"))
    model.fit(COHORT.expression, COHORT.outcome.y)
    assert {len(member.encoder_.genes.names) for member in model.members_.values()} == {20}
    assert (model.members_["trees"].subsamples, model.members_["sum"].stopping) == (0, "trace")


def test_the_methods_name_the_models_that_followed_a_paper():
    result = validate(COHORT, models=["ridge", "svm"], as_published=True, **QUICK)
    assert " (“Support vector machine” as published)." in result.methods


def test_a_programming_error_is_not_a_failed_split(monkeypatch):
    monkeypatch.setattr(ClinicalModel, "fit_design", lambda *_: np.ones(2) + np.ones(3))
    with pytest.raises(ValueError, match="broadcast") as error:
        validate(COHORT, models=["clinical", "ridge"], **QUICK)
    assert not isinstance(error.value, PrognosError)


def test_a_fit_that_did_not_converge_says_so(monkeypatch):
    def said():
        results = cox(COHORT), validate(COHORT, models="ridge", **QUICK), fit(COHORT, model="clinical", **QUICK)
        return ["did not converge" in " ".join(result.notes) for result in results]

    assert said() == [False] * 3
    monkeypatch.setattr(regression, "_MOST_STEPS", 1)
    assert said() == [True] * 3
    with pytest.warns(RuntimeWarning, match="did not converge"):
        build_model("clinical", clinical=COHORT.covariates).fit(COHORT.features(), COHORT.outcome.y)


def test_repeat_samples_change_no_test():
    once = replace(COHORT, outcome=replace(COHORT.outcome, chosen_horizon=30))
    for analysis, settings in ((cox, {}), (survival, {"by": "age", "split": "best", "draws": 199})):
        results = [analysis(cohort, **settings) for cohort in (once, twice(once))]
        assert results[1].summary == results[0].summary
        assert "60 samples" in results[1].notes[-1]
