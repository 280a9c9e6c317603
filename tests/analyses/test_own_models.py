"""Models given as Python objects."""

import json

import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from prognos_core.analyses.evaluation.compare_telling import compare
from prognos_core.analyses.evaluation.validate import ValidateSettings
from prognos_core.analyses.evaluation.validate_telling import validate
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.methods.linear import RandomGenesModel, RidgeModel
from prognos_core.methods.templates.model import TemplateModel
from prognos_core.project import Project, load_project, project_bytes
from prognos_core.readers.cohort import load_cohort
from prognos_core.readers.genes.signature import read_signature
from tests.cohorts import make_cohort

COHORT = make_cohort(120, 60, gene_effect=1.5, clinical_effect=0.2)
QUICK = {"folds": 3, "repeats": 1, "jobs": 1}


def test_an_object_predicts_as_its_name_does_and_is_left_untouched():
    model = RandomGenesModel()
    result = validate(COHORT, models=["random", model], seed=3, **QUICK)
    risks = result.tables["predictions"].pivot(index="sample", columns="model", values="risk")
    assert risks["RandomGenesModel"].tolist() == risks["random"].tolist()
    assert vars(model) == vars(RandomGenesModel())


def test_objects_without_names_are_told_apart():
    settings = ValidateSettings(models=[LogisticRegression(), "ridge", LogisticRegression(C=2)]).replace(seed=1)
    assert settings.models == ("LogisticRegression", "ridge", "LogisticRegression 2")
    assert settings.own_models()["LogisticRegression 2"] == "LogisticRegression(C=2)"


def test_a_comparison_with_an_estimator_is_saved_and_says_that_no_command_repeats_it():
    settings = compare.settings(models={"mine": LogisticRegression(tol=0.01), "voting": "voting"}, as_published=True)
    result = compare(COHORT, settings, **QUICK)
    assert result.tables["leaderboard"].set_index("model").loc["mine", "gain_low"] > 0
    assert "The model mine was LogisticRegression(tol=0.01)." in result.methods
    assert any(note.startswith("No command can repeat") for note in result.notes)
    assert json.loads(json.dumps(result.provenance.settings))["models"] == ["mine", "voting"]
    slot = (COHORT.name, "compare")
    runs = {slot: (dict(settings.replace(folds=3, repeats=1)), result)}
    project = load_project(Upload("p", project_bytes(Project({COHORT.name: COHORT}, None, {}, runs, [], {}, {}))))
    again = project.results[slot]
    assert (again.summary, again.methods, again.notes) == (result.summary, result.methods, result.notes)
    assert "mine" in again.figures["leaderboard"].to_json()
    pd.testing.assert_frame_equal(again.tables["leaderboard"], result.tables["leaderboard"])
    with pytest.raises(PrognosError, match="no model 'mine'"):
        compare(COHORT, project.settings(slot), jobs=1)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"ridge": LogisticRegression()}, "no other model has"),
        ({"a/b": LogisticRegression()}, "plain name"),
        ({"baseline": "clinical"}, "keeps its name"),
        (LinearRegression(), "gives no risk score"),
        ([RidgeModel(clinical=["age"])], "other clinical variables"),
    ],
)
def test_what_would_mislead_is_refused(models, message):
    with pytest.raises(PrognosError, match=message):
        validate(COHORT, models=models, **QUICK)


def test_a_signature_inside_an_object_is_not_judged_on_its_own_patients():
    model = TemplateModel(signature=read_signature("vantveer_metastasis"))
    with pytest.raises(PrognosError, match="these very patients"):
        validate(load_cohort(example="breast_vantveer78"), models=[model], **QUICK)
