"""What the consensus gains in Harrell's C when each cohort of a cancer borrows from the others: 5-fold, twice."""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy import seven_cohorts
from benchmarks.timing import external_cohort, markdown, six_cohorts
from prognos_core.analyses.borrowing.lenders import borrow
from prognos_core.data.cohort import Cohort
from prognos_core.methods.catalogue import build_model
from prognos_core.runtime.workers import computing
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan

CANCERS = {
    "lung": ("lung_beer", "lung_bhattacharjee"),
    "colorectal": ("colorectal_gse24549", "colorectal_gse24550"),
    "breast": ("NKI", "UNC", "Norway", "Duke", "breast_tcga", "breast_hatzis_gse25066"),
    "ovary": ("Ovary", "ovarian_emtab386", "ovarian_gse8842", "ovarian_gse14764", "ovarian_gse19829"),
}
_MORE = {"breast_hatzis_gse25066": (), "ovarian_gse14764": ("stage", "grade"), "ovarian_gse19829": ()}


def all_cohorts() -> dict[str, Cohort]:
    outcome = {"time": "time", "event": "event", "time_unit": "years"}
    more = {name: external_cohort(name, covariates=covariates, **outcome) for name, covariates in _MORE.items()}
    return six_cohorts() | seven_cohorts() | more


def shuffled(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """Each profile gets another patient's outcome and clinical values."""
    other = cohort.take(rng.permutation(len(cohort)))
    return replace(cohort, clinical=other.clinical.set_axis(cohort.samples), outcome=other.outcome)


def gains(cohort: Cohort, others: list[Cohort], seed: int) -> pd.Series:
    rng = np.random.default_rng(seed)
    lenders = {"Alone": [], "Borrowing": others, "Shuffled": [shuffled(other, rng) for other in others]}
    models = {way: build_model("consensus", clinical=cohort.covariates) for way in lenders}
    for way, model in models.items():
        borrow(cohort, lenders[way], {way: model})
    held_out = validate(models, cohort.features(), cohort.target(), Plan())
    assert not held_out.failures, held_out.failures
    return Scores(held_out).metric()["estimate"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.borrowing", description=__doc__)
    parser.add_argument("--cancers", nargs="+", choices=CANCERS, default=list(CANCERS))
    cancers, cohorts = parser.parse_args().cancers, all_cohorts()
    with computing():
        for names in map(CANCERS.__getitem__, cancers):
            columns = {
                name: gains(cohorts[name], [cohorts[other] for other in names if other != name], seed)
                for seed, name in enumerate(names)
            }
            table = pd.DataFrame(columns)
            print(markdown(table.assign(Mean=table.mean(axis=1)).reset_index(), ".4f"), end="\n\n", flush=True)
