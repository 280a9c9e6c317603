"""The result of freezing a model."""

from dataclasses import replace

from prognos_core.analyses.base import analysis
from prognos_core.analyses.borrowing.lenders_telling import add_borrowing
from prognos_core.analyses.parts.gene_evidence_telling import add_test_methods, add_test_table
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.parts.performance import Performance
from prognos_core.analyses.parts.performance_telling import (
    add_performance,
    against_chance,
    metric_key,
    validation_methods,
)
from prognos_core.analyses.patient.fit import GIVEN_LIST, FitSettings, compute
from prognos_core.analyses.patient.fit_equation_telling import add_equation, add_gene_choice, lasso_methods
from prognos_core.analyses.patient.model_telling import shown_card, unstated_note
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.titles import models_named, signature_title
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.outcome import Survival
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import MODEL_FILE, card_table, load_model, model_bytes, stored_model
from prognos_core.frozen.freezing import members, named
from prognos_core.frozen.model import DRAWS, Frozen, FrozenRisk, FrozenSignature
from prognos_core.methods.catalogue import HOSHIDA, citations
from prognos_core.methods.lasso import LassoModel
from prognos_core.methods.netrank.marker_panel import FinalPanel

CARD = "Model card"


def _recipe(frozen: FrozenRisk, settings: FitSettings) -> str:
    model = frozen.model
    if isinstance(model, LassoModel):
        return lasso_methods(model, model.has_list or settings.signature is not None)
    if isinstance(model, FinalPanel):
        markers, kept = (some(map(frozen.card.label, names), 60) for names in (model.markers, model.kept_))
        return f"Markers ({markers}) were cut at their medians, and backward elimination kept {kept}. "
    return f"It combined the models {models_named(*members(model))}. " if members(model) else ""


def _risk(frozen: FrozenRisk, performance: Performance, cohort: Cohort, settings: FitSettings) -> Result:
    card, parts = frozen.card, members(frozen.model)
    answer = f"Froze {models_named(card.model)} for {card.predicted()}."
    verdict = Verdict(
        f"{answer} In held-out patients, it {against_chance(performance, card.model, cohort)}.",
        [
            *(metric_key(performance, model) for model in performance.models),
            Key("Trained on", f"all {len(cohort):,} patients"),
        ],
        [note for note in card.notes if note == GIVEN_LIST],
    )
    return Result(
        verdict,
        methods=f"The model “{card.title}”{settings.published([card.model])} was fitted to all {len(cohort):,} "
        f"patients and frozen with its preprocessing, calibration and cut-off (identity {card.identity}). "
        f"{_recipe(frozen, settings)}{validation_methods(cohort, settings)}",
        citations=citations([card.model, *parts]),
        notes=[note for note in card.notes if note != GIVEN_LIST],
    )


def _signature(frozen: FrozenSignature, settings: FitSettings) -> Result:
    card = frozen.card
    return Result(
        Verdict(
            f"Froze the signature “{signature_title(card.endpoint)}”. It gives a class or no call, and no risk.",
            [
                Key("Markers", f"{len(frozen.genes):,}", f"of {len(card.classes)} classes"),
                Key("Samples in its reference", f"{card.patients:,}"),
            ],
        ),
        methods=f"The signature {signature_title(card.endpoint)} was frozen with the gene means and SDs of "
        f"{card.patients:,} reference samples, for nearest template prediction by {settings.distance} distance. "
        f"A call needs a nominal p < {frozen.level:g} from {DRAWS:,} random gene sets (identity {card.identity}).",
        citations=[HOSHIDA],
    )


def _described(frozen: Frozen, cohort: Cohort, settings: FitSettings) -> Frozen:
    frozen = named(frozen, cohort)
    return replace(frozen, card=frozen.card.described(settings.disease, settings.predicts, settings.population))


@analysis("fit", "Frozen model", FitSettings, compute)
def fit(numbers: Numbers, cohort: Cohort, settings: FitSettings) -> Result:
    """Validate a model, then fit it to all patients and freeze it for other cohorts and single patients.

    `result.model` is the model, and `result.model.save(path)` writes its file. Tables: `card`, and for a risk model
    the held-out `metrics` and `predictions`. A linear model adds `equation` and `baseline`, a short one
    `files["calculator.html"]`, and lasso `sizes` and `selection`.
    """
    frozen = _described(stored_model(numbers["model"]), cohort, settings)
    if isinstance(cohort.outcome, Survival):
        cohort = replace(cohort, outcome=replace(cohort.outcome, called=frozen.card.event))
    result = (
        _risk(frozen, numbers["performance"], cohort, settings)
        if isinstance(frozen, FrozenRisk)
        else _signature(frozen, settings)
    )
    result.add_table("card", card_table(frozen), CARD, "This travels inside the file.", CARD, shown=shown_card(frozen))
    if isinstance(frozen, FrozenRisk):
        add_performance(result, cohort, numbers["performance"], settings)
        add_borrowing(result, numbers, cohort)
        add_equation(result, frozen)
        if "selection" in numbers:
            add_gene_choice(result, numbers)
        if numbers["evidence"] is not None:
            add_test_table(result, numbers["evidence"])
            add_test_methods(result)
    else:
        result.add_table("coverage", numbers["coverage"], "Markers measured, per class", section=CARD)
        result.notes += numbers["notes"]
    result.notes += unstated_note(frozen.card)
    # Opened with its trial, so that a later version cannot save it again with other predictions.
    unnamed = Upload(MODEL_FILE, numbers["model"])
    result.files[MODEL_FILE] = lambda: model_bytes(_described(load_model(unnamed).parts, cohort, settings))
    return of_models(result, cohort)
