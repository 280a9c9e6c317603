"""A frozen score with the level and slope of another cohort, as a model of its own."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort, gene_table
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.frozen.card import NOT_YET_VALIDATED
from prognos_core.frozen.checks.reference import Reference
from prognos_core.frozen.freezing import QUANTILES, course_of, doubts, fingerprints_of, new_card, retains, with_identity
from prognos_core.frozen.model import EVENT_RATE, FrozenRisk
from prognos_core.frozen.suitability import Aligned, align
from prognos_core.methods.base import RiskModel
from prognos_core.methods.encoding import GeneScaler
from prognos_core.methods.linear import ClinicalModel
from prognos_core.validation.cuts import CLASS_CUT
from prognos_core.validation.scoring import Metrics

# Recalibration keeps the order of patients, so these still hold.
_OF_THE_RANKING = ("c_index", "uno_c", "auc")


def refitted(frozen: FrozenRisk, model: RiskModel, features: pd.DataFrame, target: Outcome) -> RiskModel:
    """One of the frozen estimators, with probabilities from these patients. Each counts once."""
    learned_from, once = frozen.card.lineage()[-1], ~target.repeated
    return model.recalibrated(features[once], target[once], learned_from.events or 1)


def _on_platform(frozen: FrozenRisk, cohort: Cohort, harmonised: Aligned, moments: pd.DataFrame) -> FrozenRisk:
    """With the harmonisation built in, so that it takes single samples of this cohort's platform."""
    model, old = copy.copy(frozen.model), frozen.reference.genes
    genes, moments = model.encoder_.genes, moments.reindex(old.names)
    stretch = (moments["sd"].where(moments["sd"] > 0) / old.sd).reindex(genes.names)
    mean = (moments["mean"] - old.mean * moments["sd"] / old.sd).reindex(genes.names) + genes.mean * stretch
    measured = stretch.notna().to_numpy()
    scaler = GeneScaler(genes.names, np.where(measured, mean, genes.mean), genes.sd * np.where(measured, stretch, 1))
    model.encoder_ = replace(model.encoder_, genes=scaler)
    names = tuple(variable.name for variable in frozen.variables)
    features = replace(cohort, clinical=harmonised.features[list(names)], covariates=names).features()
    # A gene that the validation did without stays out, whatever a later sample has.
    unused = frozen.model.genes_used().difference(frozen.genes)
    expression, patients = gene_table(features, names).drop(columns=unused, errors="ignore"), cohort.target().patients
    reference = Reference.learn(cohort.preparation, expression, frozen.genes, cohort.clinical[[]], patients)
    return replace(frozen, model=model, reference=replace(reference, codes=frozen.reference.codes))


def _why_not(frozen: FrozenRisk, aligned: Aligned, model: RiskModel) -> str:
    if aligned.lacks(frozen):
        return "the cohort lacks some of the model's variables, so the new slope says nothing of them"
    if aligned.harmonised and len(frozen.needed) < len(frozen.model.encoder_.variables):
        return "a panel cuts its markers at values of its own platform"
    if not (model.calibration_ and model.calibration_.coefficients[0] > 0):
        return "the score does not rank these patients the right way round"
    return ""


def recalibrate(
    frozen: FrozenRisk,
    cohort: Cohort,
    aligned: Aligned,
    moments: pd.DataFrame | None,
    metrics: Metrics,
    table: pd.DataFrame,
    **on_card: Any,
) -> FrozenRisk:
    """The new model. Its card describes this cohort, and has the old card as its `source`.

    Args:
        cohort: The patients who were judged, with their outcome in the model's terms.
        moments: The genes' means and SDs, if the cohort was harmonised by them.
        metrics, table: Of the validation.

    Raises:
        PrognosError: With the clause that says why these patients cannot give such a model.
    """
    old, target = frozen.card, cohort.target()
    if reason := _why_not(frozen, aligned, refitted(frozen, frozen.model, aligned.features, target)):
        raise PrognosError(reason)
    if moments is not None:
        frozen = _on_platform(frozen, cohort, aligned, moments)
    features = align(frozen, cohort).features
    model = refitted(frozen, frozen.model, features, target)
    if aligned.absent or not frozen.clinical.encoder_.variables:
        clinical: RiskModel = ClinicalModel(horizon=target.horizon).fit(features[[]], target)
    else:
        clinical = refitted(frozen, frozen.clinical, features, target)
    course, notes = course_of(target) if isinstance(target, Survival) else (None, [])
    ranking = table[table["metric"].isin(_OF_THE_RANKING) & (table["model"] == old.model)].round(10)
    on_card |= {"unit": target.unit, "horizon": float(target.horizon)} if course else {"classes": old.classes}
    card = new_card(
        cohort,
        old.model,
        endpoint="",
        events=int(target.event.sum()),
        retains=f"{retains(cohort, model)} It also keeps all that the model {old.identity} kept.",
        parameters=old.parameters,
        disease=old.disease_name(),
        validation="the ranking alone, in the cohort of the recalibration, on which the score was not trained",
        performance=tuple(ranking.itertuples(index=False, name=None)),
        notes=(NOT_YET_VALIDATED, *notes, *doubts(old.model, metrics)),
        source=old,
        **on_card,
    )
    risk = model.predict_risk(features)
    return with_identity(
        replace(
            frozen.at_any_time(),
            card=card,
            model=model,
            clinical=clinical,
            course=course,
            quantiles=np.quantile(model.predict_event(features, interval=False).value, QUANTILES),
            scores=(float(risk.min()), float(risk.max())),
            cut=frozen.cut if not isinstance(frozen.cut, str) else EVENT_RATE if course else CLASS_CUT,
            fingerprints=fingerprints_of(cohort),
            earlier_prints=(frozen.fingerprints, *frozen.earlier_prints),
        )
    )
