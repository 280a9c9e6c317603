"""The models and scikit-survival's on six cohorts, and ours on seven more, on the same splits: 5-fold, twice.

scikit-survival's rows need the `peers` extra, and are left out without it.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec

import pandas as pd

from benchmarks.timing import external_cohort, markdown, six_cohorts
from prognos_core.data.cohort import Cohort
from prognos_core.methods.base import RiskModel
from prognos_core.methods.catalogue import build_model
from prognos_core.runtime.workers import computing
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan

# No design of the consensus was chosen by its results on these.
SEVEN = {
    "breast_tcga": ("age", "er", "node", "t_stage"),
    "ovarian_emtab386": ("age", "stage"),
    "ovarian_gse8842": ("age", "grade"),
    "lung_beer": ("stage",),
    "lung_bhattacharjee": ("stage",),
    "colorectal_gse24549": ("stage", "msi"),
    "colorectal_gse24550": ("stage", "msi"),
}


def seven_cohorts() -> dict[str, Cohort]:
    return {
        name: external_cohort(name, time="time", event="event", time_unit="years", covariates=covariates)
        for name, covariates in SEVEN.items()
    }


def our_models(clinical: tuple[str, ...]) -> dict[str, RiskModel]:
    names = ["consensus", "ridge", "modules", "prevalidated", "trees"] + (["clinical"] if clinical else [])
    return {name: build_model(name, clinical=clinical) for name in names}


def all_models(clinical: tuple[str, ...]) -> dict[str, RiskModel]:
    models = our_models(clinical) | {"trees, as published": build_model("trees", True, clinical=clinical)}
    if clinical:
        models["clinical, unpenalised"] = build_model("clinical", True, clinical=clinical)
    if not find_spec("sksurv"):
        return models
    from benchmarks.survival_peers import Forest, Lasso

    return models | {
        "scikit-survival lasso Cox": Lasso(clinical=clinical),
        "scikit-survival forest": Forest(clinical=clinical),
    }


def accuracy(
    cohorts: dict[str, Cohort], models: Callable[[tuple[str, ...]], dict[str, RiskModel]] = all_models
) -> pd.DataFrame:
    """Harrell's C per cohort, then its mean, the mean Brier score and the mean calibration slope."""
    scores = {}
    for title, cohort in cohorts.items():
        held_out = validate(models(cohort.covariates), cohort.features(), cohort.target(), Plan())
        for failure in held_out.failures:
            print("Failed:", title, *failure)
        scores[title] = Scores(held_out)
    estimates = pd.DataFrame({k: s.table.set_index(["metric", "model"])["estimate"] for k, s in scores.items()})
    means = {"Mean C": "c_index", "Brier": "brier", "Slope": "calibration_slope"}
    columns = {title: estimates.loc[metric].mean(axis=1) for title, metric in means.items()}
    return estimates.loc["c_index"].assign(**columns).reset_index(names="Model")


def genes_alone() -> dict[str, Cohort]:
    return {title: replace(cohort, covariates=()) for title, cohort in six_cohorts().items()}


if __name__ == "__main__":
    parts = {"six": (six_cohorts, all_models), "alone": (genes_alone, all_models), "seven": (seven_cohorts, our_models)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    with computing():
        for part in parser.parse_args().parts:
            cohorts, models = parts[part]
            print(part, markdown(accuracy(cohorts(), models), ".3f"), sep="\n\n", end="\n\n", flush=True)
