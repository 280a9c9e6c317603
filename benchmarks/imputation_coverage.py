"""How often do the 95% intervals hold the true log hazard ratio, after imputation and from complete cases?"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.timing import markdown
from prognos_core.data.outcome import Survival
from prognos_core.stats.regression.imputation import imputations
from prognos_core.stats.regression.ratios import RatioModel, pooled_table

TRUTH = {"marker": 0.5, "treated": -0.5, "grade: 2 vs 1": 0.3, "grade: 3 vs 1": 0.6}
SCENARIOS = ("gaps at random", "gaps depend on the outcome")
PATIENTS = 300


def simulate(scenario: str, rng: np.random.Generator) -> tuple[list[pd.Series], Survival]:
    """Three related variables. The marker has gaps in about 30% of the patients, and the grade in 20%."""
    marker = rng.normal(size=PATIENTS)
    treated = rng.random(PATIENTS) < expit(marker)
    grade = np.digitize(0.5 * marker + rng.normal(size=PATIENTS), [-0.5, 0.5])
    score = np.column_stack([marker, treated, grade == 1, grade == 2]) @ list(TRUTH.values())
    time, lost = rng.exponential(np.exp(-score)), rng.uniform(0, 2, PATIENTS)
    event = time < lost
    chance = 0.3 if scenario == SCENARIOS[0] else np.where(event & treated, 0.65, 0.18)
    columns = [
        pd.Series(marker, name="marker").mask(rng.random(PATIENTS) < chance),
        pd.Series(treated, dtype=float, name="treated"),
        pd.Series(grade + 1, dtype="category", name="grade").mask(rng.random(PATIENTS) < 0.2),
    ]
    return columns, Survival(np.minimum(time, lost), event)


def coverage(scenario: str, cohorts: int, count: int = 20) -> pd.DataFrame:
    rng, tables = np.random.default_rng(0), []
    for seed in range(cohorts):
        columns, outcome = simulate(scenario, rng)
        filled = (RatioModel.of(each, outcome) for each in imputations(columns, outcome, count, seed))
        complete = RatioModel.of(columns, outcome)
        assert complete is not None
        tables += [
            complete.table().assign(model="complete cases"),
            pooled_table(filter(None, filled)).assign(model="imputed"),
        ]
    table = pd.concat(tables, ignore_index=True)
    estimate, low, high = (np.log(table[name]) - table["term"].map(TRUTH) for name in ("hazard_ratio", "low", "high"))
    figures = table[["term", "model"]].assign(bias=estimate, coverage=(low < 0) & (high > 0), width=high - low)
    return figures.groupby(["term", "model"], as_index=False).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=300)
    cohorts = parser.parse_args().cohorts
    for each in SCENARIOS:
        print(each, markdown(coverage(each, cohorts)), sep="\n\n", end="\n\n", flush=True)
