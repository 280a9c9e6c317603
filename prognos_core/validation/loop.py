"""The one resampling loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from prognos_core.data.cohort import gene_table
from prognos_core.data.errors import PrognosError, counted
from prognos_core.data.outcome import Target
from prognos_core.stats.fingerprints import replicates
from prognos_core.stats.metrics import Truth
from prognos_core.validation.held_out import OUTPUTS, HeldOut, Part
from prognos_core.validation.splits import Plan, Split
from prognos_core.validation.workers import run_tasks

# Called with each fitted model and its test patients. It runs in a worker, so it must be picklable.
Inspect = Callable[[Any, pd.DataFrame], Any]

HEAVY_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class _Study:
    models: Mapping[str, Any]
    features: pd.DataFrame
    order: np.ndarray
    target: Target
    inspect: Inspect | None


def _fit_and_predict(study: _Study, task: tuple[str, Split]) -> tuple[np.ndarray, Any, str | None, tuple[str, ...]]:
    name, split = task
    try:
        model = clone(study.models[name]).set_params(horizon=study.target.horizon)
        model.fit(study.features.take(study.order[split.train]), study.target[split.train].y)
        test = study.features.take(study.order[split.test])
        outputs = np.array(model.predict_all(test), dtype=float)
        if not np.isfinite(outputs[0]).all():
            raise PrognosError("The model gave a risk that is not a number.")
        return outputs, study.inspect(model, test) if study.inspect else None, None, model.notes_
    except (ValueError, ArithmeticError) as error:
        return np.full((len(OUTPUTS), len(split.test)), np.nan), None, str(error), ()


def id_order(samples: pd.Index) -> np.ndarray:
    """Rows by sample id. Whatever is drawn at random is drawn in this order, so that file order never matters."""
    return np.argsort(samples.to_numpy(), kind="stable")


def _patient_of(study: _Study) -> np.ndarray:
    """A number per row in id order. Samples share one if they have one patient's id, or all but one profile."""
    size, known = len(study.target), study.target.patients
    patient = np.arange(size) if known is None else np.unique(known, return_inverse=True)[1]
    clinical = {name for model in study.models.values() for name in model.clinical}
    genes = gene_table(study.features, [name for name in clinical if name in study.features])
    if genes.index.is_unique:
        for pair in replicates(genes):
            first, second = patient[genes.index[study.order].get_indexer(pair)]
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
) -> HeldOut:
    """Fit a clone of every model on the training side of every split, and predict the other side.

    A split that fails is listed in the result. `on_model` gets the results so far after each model.
    `seconds` per fit of each model make the progress even where the models differ in cost.
    """
    order = id_order(features.index)
    study = _Study(models, features, order, target[order], inspect)
    splits, patient = plan.draw(study.target), _patient_of(study)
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

    tasks = [(name, split) for name in models for split in splits]
    sizes = [1 + int(100 * seconds[name]) for name, _ in tasks] if seconds else None
    results = run_tasks(_fit_and_predict, study, tasks, stage, features.size > HEAVY_CELLS, sizes)
    for (predicted, detail, failure, remarks), (name, split) in zip(results, tasks, strict=True):
        outputs[name].append(predicted)
        if remarks:
            notes.setdefault(name, " ".join(remarks))
        if failure is not None:
            failures.append((name, split.name, failure))
        elif inspect:
            details[name][split.name] = detail
        if on_model and split is splits[-1]:
            on_model(so_far())
    if len(failures) == len(tasks):
        raise PrognosError(f"No model could be fitted. {failures[0][2]}")
    return so_far()
