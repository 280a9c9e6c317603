"""The one resampling loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from prognos_core.data.cohort import gene_table
from prognos_core.data.errors import PrognosError, counted
from prognos_core.data.outcome import Target
from prognos_core.data.progress import checkpoint
from prognos_core.stats.fingerprints import replicates
from prognos_core.stats.metrics import Truth
from prognos_core.validation.held_out import OUTPUTS, HeldOut, Part
from prognos_core.validation.reuse import reusing
from prognos_core.validation.splits import Plan, Split, id_order
from prognos_core.validation.workers import run_tasks

# Called with each fitted model and its test patients. It runs in a worker, so it must be picklable.
Inspect = Callable[[Any, pd.DataFrame], Any]

HEAVY_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class _Study:
    models: Mapping[str, Any]
    order: np.ndarray
    target: Target
    inspect: Inspect | None


class _Fit(NamedTuple):
    outputs: np.ndarray
    detail: Any = None
    notes: tuple[str, ...] = ()
    failure: str | None = None


def _fit_and_predict(study: _Study, name: str, train: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> _Fit:
    checkpoint()
    try:
        model = clone(study.models[name]).set_params(horizon=study.target.horizon).fit(train, y)
        outputs = np.array(model.predict_all(test), dtype=float)
        if not np.isfinite(outputs[0]).all():
            raise PrognosError("The model gave a risk that is not a number.")
        return _Fit(outputs, study.inspect(model, test) if study.inspect else None, model.notes_)
    except (ValueError, ArithmeticError) as error:
        return _Fit(np.full((len(OUTPUTS), len(test)), np.nan), failure=str(error))


def _run_split(features: pd.DataFrame, study: _Study, task: tuple[list[str], Split]) -> list[_Fit]:
    names, split = task
    train, test = (features.take(study.order[rows]) for rows in (split.train, split.test))
    with reusing():
        return [_fit_and_predict(study, name, train, study.target[split.train].y, test) for name in names]


def patient_numbers(models: Mapping[str, Any], features: pd.DataFrame, target: Target) -> np.ndarray:
    """A number per row. Samples share one if they have one patient's id, or all but one profile."""
    known = target.patients
    patient = np.arange(len(target)) if known is None else np.unique(known, return_inverse=True)[1]
    clinical = {name for model in models.values() for name in model.clinical}
    genes = gene_table(features, [name for name in clinical if name in features])
    if genes.index.is_unique:
        for pair in replicates(genes):
            first, second = patient[genes.index.get_indexer(pair)]
            patient[patient == second] = first
    return patient


def validate(
    models: Mapping[str, Any],
    features: pd.DataFrame,
    target: Target,
    plan: Plan,
    *,
    inspect: Inspect | None = None,
    stage: str | None = "Validating",
    seconds: Mapping[str, float] | None = None,
    on_model: Callable[[HeldOut], None] | None = None,
    patients: np.ndarray | None = None,
) -> HeldOut:
    """Fit a clone of every model on the training side of every split, and predict the other side.

    A split that fails is listed in the result. `on_model` gets the results so far after each model.
    `seconds` per fit of each model make the progress even where the models differ in cost. `patients` spares
    working out `patient_numbers` again.
    """
    order = id_order(features.index)
    study = _Study(models, order, target[order], inspect)
    splits = plan.draw(study.target)
    patient = (patient_numbers(models, features, target) if patients is None else patients)[order]
    notes: dict[str, str] = {}
    if repeated := len(patient) - len(np.unique(patient)):
        splits = [replace(s, train=s.train[~np.isin(patient[s.train], patient[s.test])]) for s in splits]
        notes[""] = (
            f"Going by id or by profile, the cohort has {counted(repeated, 'repeat sample')}. "
            "No split trains on one sample of a patient to predict another."
        )
    truth, samples = Truth.of(study.target), features.index[order]
    outputs: dict[str, list[np.ndarray]] = {name: [] for name in models}
    details: dict[str, dict[str, Any]] = {name: {} for name in models}
    failures: list[tuple[str, str, str]] = []

    def so_far() -> HeldOut:
        names = [name for name in models if len(outputs[name]) == len(splits)]
        parts = [
            Part(split.name, split.test, np.stack([outputs[name][index] for name in names], 1), split.alone)
            for index, split in enumerate(splits)
        ]
        return HeldOut(names, samples, truth, parts, details, failures, notes)

    # Models that share a task share their common steps, but then none finishes before the others.
    groups = [[name] for name in models] if on_model else [list(models)]
    tasks = [(names, split) for names in groups for split in splits]
    sizes = [1 + int(100 * sum(seconds[name] for name in names)) for names, _ in tasks] if seconds else None
    results = run_tasks(_run_split, (features, study), tasks, stage, features.size > HEAVY_CELLS, sizes)
    for fits, (names, split) in zip(results, tasks, strict=True):
        for name, fit in zip(names, fits, strict=True):
            outputs[name].append(fit.outputs)
            if fit.notes:
                notes.setdefault(name, " ".join(fit.notes))
            if fit.failure is not None:
                failures.append((name, split.name, fit.failure))
            elif inspect:
                details[name][split.name] = fit.detail
        if on_model and split is splits[-1]:
            on_model(so_far())
    if len(failures) == len(models) * len(splits):
        raise PrognosError(f"No model could be fitted. {failures[0][2]}")
    return so_far()
