"""Survival trees beside scikit-survival's random survival forest, on the same splits of the six cohorts."""

from dataclasses import replace

import pandas as pd

from benchmarks.survival_peers import Forest
from benchmarks.timing import markdown, six_cohorts
from prognos_core.data.cohort import Cohort
from prognos_core.methods.catalogue import build_model
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan


def judge(cohort: Cohort) -> Scores:
    models = {
        "trees": build_model("trees", clinical=cohort.covariates),
        "trees, as published": build_model("trees", as_published=True, clinical=cohort.covariates),
        "random survival forest": Forest(clinical=cohort.covariates),
    }
    return Scores(validate(models, cohort.features(), cohort.target(), Plan(folds=5, repeats=2, seed=0)))


def table(cohorts: dict[str, Cohort]) -> pd.DataFrame:
    scores = {name: judge(cohort) for name, cohort in cohorts.items()}
    c, brier = (
        pd.DataFrame({name: each.metric(metric)["estimate"] for name, each in scores.items()})
        for metric in ("c_index", "brier")
    )
    return c.assign(**{"Mean C": c.mean(axis=1), "Mean Brier": brier.mean(axis=1)}).reset_index()


if __name__ == "__main__":
    cohorts = six_cohorts()
    print("With clinical variables", markdown(table(cohorts)), sep="\n")
    genes_alone = {name: replace(cohort, covariates=()) for name, cohort in cohorts.items()}
    print("Genes alone", markdown(table(genes_alone)), sep="\n")
