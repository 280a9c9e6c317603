"""Fixed scores beside trained models: as rivals on the same splits, or as covariates."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from prognos_core.analyses.parts.modelling import ModelSettings, build_models, model_for
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.rivals.choosing import ScoreSettings, origins, scores_setting
from prognos_core.analyses.rivals.score import Score
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.signature import Signature
from prognos_core.methods.base import RiskModel
from prognos_core.methods.catalogue import MODELS
from prognos_core.methods.fixed_scores import FixedScore, WithScores


class RivalSettings(ScoreSettings, ModelSettings):
    scores: tuple[str, ...] = scores_setting(
        "Fixed scores", "Judged beside the models as they stand, with all of `own_scores` that are no covariates."
    )
    covariate_scores: tuple[str, ...] = scores_setting(
        "Scores as covariates", "Added to the clinical variables of every model, to see what the genes add to them."
    )

    def fixed_scores(self) -> list[str]:
        covariates = [name.removeprefix("score:") for name in self.covariate_scores]
        return [*self.scores, *(name for name in self.own_names() if name not in covariates)]

    def signatures_on_trial(self) -> list[Signature]:
        scores = [self.score(name) for name in (*self.fixed_scores(), *self.covariate_scores)]
        return super().signatures_on_trial() + origins(scores)


def columns_of(scores: Iterable[Score]) -> dict[str, Score]:
    """By the names that they have among a model's clinical variables."""
    return {f"score:{score.name}": score for score in scores}


def fixed_model(cohort: Cohort, settings: ScoreSettings, score: Score) -> WithScores:
    columns = columns_of([score])
    return WithScores(model_for(cohort, settings, FixedScore(), clinical=tuple(columns)), columns)


def with_columns(cohort: Cohort, rivals: Numbers) -> Cohort:
    """As the models see it: with the scores that are covariates."""
    if (columns := rivals["columns"]).empty:
        return cohort
    clinical, covariates = cohort.clinical.join(columns), (*cohort.covariates, *columns)
    return replace(cohort, clinical=clinical, covariates=covariates, labels=cohort.labels | rivals["titles"])


def described(scores: Iterable[Score]) -> list[dict[str, Any]]:
    """What the telling needs of each."""
    names = ("name", "title", "methods", "citation", "notes", "cautions")
    return [{name: getattr(score, name) for name in names} for score in scores]


def models_and_scores(
    cohort: Cohort, settings: RivalSettings, names: Sequence[str]
) -> tuple[Cohort, dict[str, RiskModel], Numbers]:
    """As `build_models`, then the fixed scores. The cohort gains the scores that are covariates.

    Those columns are standardised on the whole file, so each model computes them afresh from its training patients.
    """
    fixed = settings.ready(settings.fixed_scores(), cohort)
    covariates = settings.ready(settings.covariate_scores, cohort)
    added = columns_of(score for score in covariates if score.name not in cohort.covariates)
    values = pd.DataFrame({name: score.of(cohort) for name, score in added.items()}, cohort.samples)
    numbers = {"columns": values, "titles": {name: score.title for name, score in added.items()}}
    cohort = with_columns(cohort, numbers)
    models: dict[str, Any] = build_models(cohort, settings, names) if names or not fixed else {}
    if added:
        models = {name: WithScores(model, added) if model.uses_clinical else model for name, model in models.items()}
    for score in fixed:
        if score.name in (*models, *MODELS):
            raise PrognosError(f"A model is called '{score.name}' too. Give the score's column or file another name.")
        models[score.name] = fixed_model(cohort, settings, score)
    return cohort, models, numbers | {"scores": described([*fixed, *covariates]), "fixed": [s.name for s in fixed]}
