"""The result of a prediction: one patient's sheet, or a table of many."""

from dataclasses import replace

import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.patient.model_telling import shown_card, shown_predictions, unstated_note
from prognos_core.analyses.patient.predict import ModelFileSettings, PredictSettings, compute
from prognos_core.analyses.patient.sheet import patient_sheet
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.titles import class_counts
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import counted
from prognos_core.frozen.applying import TRAINING
from prognos_core.frozen.card import DISCLAIMER
from prognos_core.frozen.file import card_table, stored_model
from prognos_core.frozen.model import RISK_GROUPS, Frozen, FrozenRisk, with_card, with_cut
from prognos_core.frozen.suitability import CAUTION
from prognos_core.readers.display_names import with_proposed_names
from prognos_core.validation.cuts import cut_percent


def model_as_used(numbers: Numbers, cohort: Cohort, settings: ModelFileSettings) -> Frozen:
    """With the user's cut. The cohort's names come before the model's own, unless they were only proposed."""
    frozen = with_cut(stored_model(numbers["model"]), settings.cut)
    proposed = with_proposed_names(replace(cohort, labels={})).labels
    chosen = {key: label for key, label in cohort.labels.items() if label != proposed.get(key)}
    return with_card(frozen, labels=cohort.labels | frozen.card.display_names | chosen)


def _described(frozen: Frozen, settings: PredictSettings) -> Frozen:
    """What the model's maker said stands: other words would pass it off as a model of something else."""
    return replace(
        frozen, card=frozen.card.described(**{name: getattr(settings, name) for name in frozen.card.unstated()})
    )


def _many(frozen: Frozen, predictions: pd.DataFrame, checks: pd.DataFrame, at: float | None) -> Result:
    suitable = predictions["suitable"]
    share = f"{suitable.sum():,} of {len(suitable):,}"
    verdict = Verdict(f"{share} samples suit the model and have a prediction of {frozen.card.predicted(at)}.")
    if (shown := shown_predictions(frozen.card, predictions)) is not None:
        verdict.keys.append(Key("Calls", class_counts(shown["class"].value_counts())))
    else:
        least, most = predictions["probability"].agg(["min", "max"])
        verdict.keys.append(Key("Predicted risks", f"{least:.0%} to {most:.0%}"))
    result = Result(verdict, notes=[*frozen.card.notes, *frozen.card.warnings(), DISCLAIMER])
    reading = "risk is the model's score. probability has the 95% interval low to high."
    if isinstance(frozen, FrozenRisk):
        high = (predictions["group"] == RISK_GROUPS[1]).sum()
        verdict.keys.append(
            Key("At high risk", f"{high:,} of {suitable.sum():,}", frozen.cut_text(at).removesuffix("."))
        )
        reading += f" {frozen.cut_text(at)}"
        if frozen.competing:
            reading += f" {frozen.card.allows_for()} competing_probability is the chance that it does."
        if "class" in predictions:
            reading += f" A class is called where the interval excludes {cut_percent(frozen.class_cut)}."
    if not suitable.all():
        result.notes.insert(0, f"The column 'note' says why {(~suitable).sum():,} of them got no prediction.")
    if cautioned := checks.loc[checks["status"] == CAUTION, "sample"].nunique():
        result.notes.insert(0, f"The column 'note' has a caution for {counted(cautioned, 'sample')}.")
    if known := (checks["check"] == TRAINING).sum():
        verdict.cautions.append(f"Not independent, as the model was trained on them: {counted(known, 'sample')}.")
    result.add_table("predictions", predictions, "Predictions", reading, shown=shown)
    return result


@analysis("predict", "Predictions", PredictSettings, compute)
def predict(numbers: Numbers, cohort: Cohort, settings: PredictSettings) -> Result:
    """Apply a frozen model to each sample that suits it. One sample gets a sheet to print.

    `model` is a model file, or what `fit(...).model` or `load_model` gives. Tables: `predictions`, `suitability`.
    """
    frozen, checks, at = model_as_used(numbers, cohort, settings), numbers["checks"], numbers["at"]
    frozen = _described(frozen, settings)
    result = patient_sheet(frozen, numbers) if len(cohort) == 1 else _many(frozen, numbers["predictions"], checks, at)
    if len(cohort) == 1:
        result.notes += unstated_note(frozen.card)
    result.methods = f"The frozen model {frozen.card.identity} was applied unchanged to each sample that suited it."
    result.add_table("suitability", checks, "Suitability checks")
    result.add_table("card", card_table(frozen, at), "Model card", shown=shown_card(frozen, at))
    return result
