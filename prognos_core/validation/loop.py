"""The one resampling loop."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prognos_core.data.cohort import gene_table
from prognos_core.data.errors import PrognosError, counted
from prognos_core.data.outcome import Outcome
from prognos_core.runtime.progress import checkpoint
from prognos_core.runtime.remarks import collecting_remarks
from prognos_core.runtime.workers import run_tasks
from prognos_core.stats.metrics import Truth
from prognos_core.validation.cuts import Cut
from prognos_core.validation.held_out import OUTPUTS, HeldOut, Part
from prognos_core.validation.patients import with_patients
from prognos_core.validation.reuse import reusing
from prognos_core.validation.sparing import narrowed, without_intervals
from prognos_core.validation.splits import Plan, Split, id_order

# Called with each fitted model and its test patients. It runs in a worker, so it must be picklable.
Inspect = Callable[[Any, pd.DataFrame], Any]

HEAVY_CELLS = 10_000_000
_QUICK_SHARE = 0.125


@dataclass(frozen=True, eq=False)
class _Study:
    models: Mapping[str, Any]
    order: np.ndarray
    target: Outcome
    inspect: Inspect | None
    cut: Cut


class _Fit(NamedTuple):
    outputs: np.ndarray
    detail: Any = None
    notes: tuple[str, ...] = ()
    failure: str | None = None


def _gist(note: str) -> str:
    return re.sub(r"\d+", "", note)


def _fit_and_predict(study: _Study, name: str, train: pd.DataFrame, known: Outcome, test: pd.DataFrame) -> _Fit:
    """A fit fails only for what its patients lack. Any other error is a fault, and ends the run."""
    from sklearn.base import clone  # slow to import, and light commands load this module

    checkpoint()
    try:
        with collecting_remarks() as remarks, without_intervals(study.inspect is None):
            model = clone(study.models[name]).set_params(horizon=known.horizon).fit(train, known)
        outputs = study.cut.outputs(model, known, test)
        if not np.isfinite(outputs[0]).all():
            raise PrognosError("The model gave a risk that is not a number.")
        return _Fit(outputs, study.inspect(model, test) if study.inspect else None, (*model.notes_, *remarks))
    except (PrognosError, np.linalg.LinAlgError) as error:
        return _Fit(np.full((len(OUTPUTS), len(test)), np.nan), failure=str(error))


def _training(study: _Study, split: Split) -> np.ndarray:
    """Each model would leave out the repeat samples itself, and they could then share no step."""
    return split.train[~study.target[split.train].repeated]


def _run_split(features: pd.DataFrame, study: _Study, task: tuple[list[str], Split]) -> list[_Fit]:
    names, split = task
    rows = _training(study, split)
    train, test = (features.take(study.order[each]) for each in (rows, split.test))
    with reusing():
        return [_fit_and_predict(study, name, train, study.target[rows], test) for name in names]


def _quick_then_slow(names: list[str], seconds: Mapping[str, float]) -> list[list[str]]:
    quick = [name for name in names if seconds[name] <= max(seconds.values()) * _QUICK_SHARE]
    return [group for group in (quick, [name for name in names if name not in quick]) if group]


def validate(
    models: Mapping[str, Any],
    features: pd.DataFrame,
    target: Outcome,
    plan: Plan,
    *,
    inspect: Inspect | None = None,
    stage: str | None = "Validating",
    seconds: Mapping[str, float] | None = None,
    on_model: Callable[[HeldOut], None] | None = None,
) -> HeldOut:
    """Fit a clone of every model on the training side of every split, and predict the other side.

    A split that fails is listed in the result. `seconds` per fit of each model make the progress even where the
    models differ in cost. With those, `on_model` gets the quick models' results while the others run.
    """
    order = id_order(features.index)
    clinical = {name for model in models.values() for name in model.clinical if name in features}
    target = with_patients(target.pinned(), gene_table(features, list(clinical)))
    study = _Study(models, order, target[order], inspect, plan.cut)
    splits = plan.draw(study.target)
    notes: dict[str, list[str]] = {}
    if repeated := len(target) - len(study.target.first_rows):
        notes[""] = [
            f"Going by id or by profile, the cohort has {counted(repeated, 'repeat sample')}. A patient's samples stay "
            "together in every split and shuffle, and those with one outcome count once in a fit."
        ]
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
        worded = {name: " ".join(said) for name, said in notes.items() if said}
        return HeldOut(names, samples, truth, parts, details, failures, worded)

    # Models that share a task share their common steps, but then none finishes before the others.
    groups = _quick_then_slow(list(models), seconds) if on_model and seconds else [list(models)]
    tasks = [(names, split) for names in groups for split in splits]
    sizes = [1 + int(100 * sum(seconds[name] for name in names)) for names, _ in tasks] if seconds else None
    if heavy := features.size > HEAVY_CELLS:
        features = narrowed(features, [order[_training(study, split)] for split in splits], list(models.values()))
    results = run_tasks(_run_split, (features, study), tasks, stage, heavy, sizes)
    for fits, (names, split) in zip(results, tasks, strict=True):
        for name, fit in zip(names, fits, strict=True):
            outputs[name].append(fit.outputs)
            # Splits word one finding with their own counts, so only its first wording is kept.
            said = notes.setdefault(name, [])
            said += [note for note in fit.notes if _gist(note) not in map(_gist, said)]
            if fit.failure is not None:
                failures.append((name, split.name, fit.failure))
            elif inspect:
                details[name][split.name] = fit.detail
        if on_model and split is splits[-1]:
            on_model(so_far())
    if len(failures) == len(models) * len(splits):
        raise PrognosError(f"No model could be fitted. {failures[0][2]}")
    return so_far()
