"""A frozen model applied to new samples, none of which gets a prediction unchecked."""

import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import DAYS_IN, Survival
from prognos_core.frozen.card import Card
from prognos_core.frozen.model import Frozen, FrozenRisk, recognised_in
from prognos_core.frozen.suitability import CAUTION, Aligned, align, check, predict_checked
from prognos_core.readers.cohort import assemble, load_cohort
from prognos_core.readers.inputs import read_files
from prognos_core.readers.settings import DataSettings

TRAINING = "Training patient"
_TRAINED_ON = "The model was trained on this sample and has seen its outcome, so this is no independent prediction."


def read_samples(frozen: Frozen, data: DataSettings) -> Cohort:
    """New samples, with rows turned into genes as the training rows were."""
    if data.example:
        return load_cohort(data)
    preparation = frozen.reference.preparation
    if data.strand == DataSettings().strand:
        data = data.replace(strand=preparation.strand)
    return assemble(read_files(data, preparation), data)


def in_model_unit(outcome: Survival, card: Card) -> Survival:
    """The same follow-up, counted in the model's unit of time."""
    if outcome.unit == card.unit or card.unit not in DAYS_IN:
        return outcome
    if outcome.unit not in DAYS_IN:
        raise PrognosError(
            f"The model counts time in {card.unit}, and this cohort's unit is not known. Give it (`time_unit`)."
        )
    return outcome.in_unit(card.unit)


def chosen_time(card: Card, cohort: Cohort, at: float | None) -> float | None:
    """`at`, or else the horizon that was chosen for the cohort. None leaves it to the model."""
    outcome = cohort.outcome
    if at is None and isinstance(outcome, Survival) and outcome.chosen_horizon and card.horizon:
        return (in_model_unit(outcome, card) if outcome.unit else outcome).chosen_horizon
    return at


def checked(frozen: Frozen, cohort: Cohort) -> tuple[Aligned, pd.DataFrame]:
    """The samples in the model's terms, and their checks, with a caution for each that a risk model learned from."""
    aligned = align(frozen, cohort)
    checks = check(frozen, aligned)
    found = recognised_in(frozen, cohort.expression) if isinstance(frozen, FrozenRisk) else None
    if found is not None and found.any():
        cautions = {"sample": cohort.samples[found], "check": TRAINING, "status": CAUTION, "finding": _TRAINED_ON}
        checks = pd.concat([checks, pd.DataFrame(cautions)], ignore_index=True)
    return aligned, checks


def predict_complete(frozen: Frozen, aligned: Aligned, checks: pd.DataFrame, at: float | None) -> pd.DataFrame:
    """As `predict_checked`, but each of the model's variables must have a column."""
    # The expression is judged first: with the wrong kind of sample, a clinical file would not help.
    predictions = predict_checked(frozen, aligned, checks, at)
    if absent := aligned.lacks(frozen):
        raise PrognosError(
            f"The model needs the clinical columns {some(absent, 20)}. Give them in a table (`clinical`), with NA "
            "for a value that is not known."
        )
    return predictions
