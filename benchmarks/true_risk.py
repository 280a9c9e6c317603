"""Where each patient's risk is known: what the consensus gains on the clinical model, and what intervals cover."""

import argparse
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.timing import markdown
from benchmarks.trees_simulation import HORIZON, followed_up
from prognos_core.methods.catalogue import build_model
from prognos_core.validation.reuse import reusing

CLINICAL, TESTED = ("age", "grade", "stage"), 400
MODELS = ("consensus", "ridge", "modules", "sum", "clinical")
# Each gene's module: 40 of them, from 160 genes down to 6.
MODULE = np.arange(40).repeat(np.round(160 / np.arange(1, 41) ** 0.9).astype(int))
# The design of the consensus and of the intervals was settled on seeds below 90.
FIRST_SEED = 120

# What the genes add to the log hazard, from the modules' factors, the genes and the stage.
TRUTHS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "useless": lambda factors, genes, stage: 0 * stage,
    "mirror the clinic": lambda factors, genes, stage: 0 * stage,
    "weak module": lambda factors, genes, stage: 0.35 * factors[:, 1],
    "strong module": lambda factors, genes, stage: 0.7 * factors[:, 2],
    "ten modules": lambda factors, genes, stage: 0.2 * factors[:, :10].sum(axis=1),
    "one gene": lambda factors, genes, stage: 0.5 * genes[:, -1],
    "interaction": lambda factors, genes, stage: 1.6 * (factors[:, 3] > 0) * (stage > 0) - 0.4,
}


def simulate(truth: str, patients: int, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Features, outcomes and true risks. The seed also sets the clinic's strength, and every fifth has a class."""
    rng = np.random.default_rng([seed, patients, list(TRUTHS).index(truth)])
    factors = rng.normal(size=(patients, 40))
    genes = factors[:, MODULE] * rng.uniform(0.4, 1.2, len(MODULE)) + rng.normal(size=(patients, len(MODULE)))
    clinical = rng.normal(size=(patients, 3))
    if truth == "mirror the clinic" or (truth != "useless" and seed % 2):
        clinical[:, 1:] = 0.8 * clinical[:, 1:] + 0.6 * factors[:, :2]
    score = clinical @ [0.2, 0.3, 0.5] * (0.6, 1, 1.4)[seed % 3] + TRUTHS[truth](factors, genes, clinical[:, 2])
    X = pd.DataFrame(np.c_[genes, clinical], columns=[*(f"G{number:04d}" for number in range(len(MODULE))), *CLINICAL])
    if seed % 5 == 4:
        chance = expit(1.4 * score - 0.5)
        return X, rng.random(patients) < chance, chance
    return X, *followed_up(0.035 * np.exp(score), rng)


@reusing()
def trial(truth: str, patients: int, seed: int) -> dict[str, float]:
    X, y, true = simulate(truth, patients + TESTED, seed)
    training = X[:patients], y[:patients]
    models = {name: build_model(name, clinical=CLINICAL, horizon=HORIZON).fit(*training) for name in MODELS}
    X, y, true = X[patients:], y[patients:], true[patients:]
    figures = {"gain": models["consensus"].score(X, y) - models.pop("clinical").score(X, y)}
    for name, each in models.items():
        _, low, high = (values[:, 0] for values in each.predict_event(X))
        figures |= {f"{name} covers": np.mean((low <= true) & (true <= high)), f"{name} width": np.mean(high - low)}
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.true_risk", description=__doc__)
    parser.add_argument("--cohorts", type=int, default=20, help="per effect and size")
    parser.add_argument("--truths", nargs="+", choices=TRUTHS, default=list(TRUTHS))
    parser.add_argument("--patients", nargs="+", type=int, default=[50, 100, 250])
    given = parser.parse_args()
    cases = list(product(given.truths, given.patients, range(FIRST_SEED, FIRST_SEED + given.cohorts)))
    index = pd.MultiIndex.from_tuples(cases, names=["truth", "patients", "seed"])
    trials = pd.DataFrame([trial(*case) for case in cases], index)
    for by in (["truth", "patients"], "truth", "patients"):
        groups = trials.groupby(by, sort=False)
        print(markdown(groups.mean().assign(**{"SE of gain": groups["gain"].sem()}).reset_index(), ".4f"), end="\n\n")
