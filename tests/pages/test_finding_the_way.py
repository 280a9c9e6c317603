from dataclasses import replace

import pandas as pd
import pytest

from pages.frame.signature_views import VIEWS
from pages.views.next_steps import steps_after
from pages.views.sections import MOST_TABS, tabs_of
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.analyses.parts.modelling import build_models, model_names
from prognos_core.analyses.result import Provenance, Result
from tests.cohorts import make_cohort

ACCURACY = ["ROC", "Calibration", "Decision curves", "Kaplan-Meier", "Spread over splits", "Shuffled outcomes"]


@pytest.mark.parametrize(
    "sections",
    [
        ["Trees", "Variables", "Patients", "Metagenes", *ACCURACY],
        [*ACCURACY, "Weights", "Genes", "Boosting", "Gene counts"],
        ["Leaderboard", *ACCURACY, "Agreement"],
        ["Summary", *ACCURACY, "Populations", "Keep the model"],
        ["Power graph", "Signature", "Gene sets", "Contest", "Curves", "Stability"],
    ],
)
def test_a_long_result_has_five_tabs_that_lose_nothing_and_start_alike(sections):
    sections = [*sections, "Tables", "Download"]
    tabs = tabs_of(sections)
    shown = [section for members in tabs.values() for section in members]
    assert len(tabs) == MOST_TABS
    assert (shown[0], sorted(shown)) == (sections[0], sorted(sections))


def test_a_short_result_keeps_its_tabs():
    sections = ["ROC", "Calibration", "Tables", "Download"]
    assert list(tabs_of(sections)) == sections


@pytest.mark.parametrize(
    ("analysis", "chosen", "expected"),
    [
        ("trees", {"metagenes": 9, "depth": 2, "seed": 4}, {"n_metagenes": 9, "depth": 2, "random_state": 4}),
        ("trees", {"as_published": True}, {"subsamples": 0, "min_bayes_factor": 9}),
        ("added-value", {"genes": 12, "stopping": "trace"}, {"n_genes": 12, "stopping": "trace"}),
        ("markers", {"network": "coexpression", "damping": "tuned"}, {"coexpression": True, "damping": None}),
    ],
)
def test_freezing_starts_from_the_model_that_was_judged(analysis, chosen, expected):
    cohort, result = make_cohort(40, 30), Result("", provenance=Provenance(analysis))
    (step,) = steps_after(result, cohort, load_analysis(analysis).settings(**chosen))
    settings = load_analysis(step.analysis).settings(**step.settings)
    (model,) = build_models(cohort, settings, [settings.model]).values()
    assert {name: model.get_params()[name] for name in expected} == expected


def test_freezing_the_leader_says_that_covariate_scores_stay_behind():
    result = Result("", provenance=Provenance("compare"))
    result.add_table("leaderboard", pd.DataFrame({"model": ["ridge"]}), "Leaderboard")
    for scores in ((), ("ggi",)):
        (step,) = steps_after(result, make_cohort(40, 30), load_analysis("compare").settings(covariate_scores=scores))
        assert ("without the scores" in step.label) == bool(scores)


def test_a_ranking_hands_its_network_to_the_test():
    settings = load_analysis("rank").settings(network="pathwaycommons", n_genes=5, method="pearson")
    (step,) = steps_after(Result("", provenance=Provenance("rank")), make_cohort(40, 30), settings)
    assert (step.analysis, step.settings) == ("markers", {"network": "pathwaycommons", "n_genes": 5})


def test_without_genes_only_models_that_need_none_are_offered():
    cohort = make_cohort(40, 30)
    assert "netrank" in model_names(cohort)
    assert model_names(replace(cohort, expression=cohort.expression.iloc[:, :0])) == ["clinical", "trees"]


def test_the_pictures_of_start_are_bundled_and_small():
    assert all(0 < view.picture.stat().st_size < 80_000 for view in VIEWS)
