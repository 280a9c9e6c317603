"""How each analysis grows with the patients. Run: python -m benchmarks.patients COMMAND [COMMAND ...]

Each run has a process of its own, which counts its CPU time and its peak memory, libraries and cohort included.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.faces import TASKS, peak_memory
from benchmarks.synthetic_files import gene_names
from benchmarks.timing import markdown
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.reports.folder import write_result

_FACTORS = 25
_TRAINING_PATIENTS = 300  # of the model that `external` and `predict` apply


def made_up(patients: int, genes: int, seed: int) -> Cohort:
    """Each gene follows one of 25 hidden factors. No two times are tied, which is the costly case."""
    rng, biology = np.random.default_rng(seed), np.random.default_rng(genes)
    factors, values = rng.normal(size=(patients, _FACTORS)), rng.normal(8, 0.8, (genes, patients))
    for gene in values:
        gene += biology.normal(0, 0.7) * factors[:, biology.integers(_FACTORS)]
    ids = pd.Index([f"C{seed}_{number:06d}" for number in range(patients)], name="sample")
    age, grade = rng.normal(62, 11, patients).round(), rng.integers(1, 4, patients) * 1.0
    subtype = pd.Categorical(np.where(factors[:, 2] > 0, "A", "B"))
    risk = 0.5 * factors[:, 0] + 0.3 * factors[:, 1] + 0.03 * (age - 62) + 0.3 * (grade - 2)
    death, leaves = 70 * rng.weibull(1.3, patients) * np.exp(-risk), rng.uniform(12, 120, patients)
    expression = pd.DataFrame(values.T, ids, gene_names(genes), copy=False)
    clinical = pd.DataFrame({"age": age, "grade": grade, "subtype": subtype}, ids)
    outcome = Survival(np.minimum(death, leaves), death <= leaves)
    return Cohort(f"made up {seed}", expression, clinical, outcome, ("age", "grade"))


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def cost(command: str, patients: int, genes: int, two_folds: bool, folder: Path, jobs: int = 1) -> tuple[float, float]:
    """CPU seconds and peak MB, with the result folder and its report. With workers, only their memory is counted."""
    analysis, settings = load_analysis(command), dict(TASKS[command].settings)
    cohort = made_up(patients, genes, seed=2 if "model" in settings else 1)
    if "model" in settings:
        settings["model"] = folder / "training" / "fit" / settings["model"]
    if "signature" in settings:
        settings["signature"] = pd.DataFrame({"gene": cohort.genes[:30], "class": ["A", "B", "C"] * 10})
    if two_folds and "repeats" in analysis.settings.options():
        settings |= {"folds": 2, "repeats": 1}
    began = time.process_time()
    with peak_memory(os.getpid()) if jobs > 1 else nullcontext([0.0]) as together:
        write_result(analysis(cohort, jobs=jobs, **settings), folder / command)
    return time.process_time() - began, max(_peak_mb(), 1000 * together[0])


def _cost_alone(*arguments: Any) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(cost, *arguments).result()


def growth(commands: list[str], patients: list[int], genes: int, two_folds: bool, jobs: int) -> pd.DataFrame:
    table = pd.DataFrame(index=pd.Index(commands, name=f"{genes:,} genes"))
    for command in commands:
        load_analysis(command)  # so that no run pays for these imports
    with tempfile.TemporaryDirectory() as name:
        if any("model" in TASKS[command].settings for command in commands):
            _cost_alone("fit", _TRAINING_PATIENTS, genes, True, Path(name, "training"))
        for command, size in product(commands, patients):
            figures = _cost_alone(command, size, genes, two_folds, Path(name), jobs)
            print(command, size, *(f"{figure:.1f}" for figure in figures), file=sys.stderr, flush=True)
            table.loc[command, [f"{size:,}: {unit}" for unit in ("s", "MB")]] = figures
    return table.reset_index()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.patients", description=__doc__)
    parser.add_argument("commands", nargs="+", choices=list(TASKS))
    parser.add_argument("--patients", nargs="+", type=int, default=[1000, 10_000])
    parser.add_argument("--genes", type=int, default=500)
    parser.add_argument("--two-folds", action="store_true", help="validate on two folds, once")
    parser.add_argument("--jobs", type=int, default=1)
    print(markdown(growth(**vars(parser.parse_args())), ".1f"))
