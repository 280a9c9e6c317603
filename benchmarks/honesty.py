"""By simulation: how often intervals cover the truth, and how often a verdict fires on useless genes."""

import numpy as np
import pandas as pd

from benchmarks.timing import markdown
from prognos_core.analyses.evaluation.compare import clear_gains
from prognos_core.methods.catalogue import build_model
from prognos_core.runtime.workers import computing, run_tasks
from prognos_core.stats.metrics import Truth, c_index
from prognos_core.validation.held_out import OUTPUTS, HeldOut, Part
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan
from tests.cohorts import make_cohort

PATIENTS, GENES, COHORTS = 100, 200, 50
# With fewer, the error of the truth itself would cost a point of coverage.
NEW_PATIENTS, FIRST_SEED = 4000, 5000
MODELS = ("clinical", "voting", "ridge")
# The effects of the genes and of the clinic.
DATA = {"Nothing predicts": (0, 0), "Only the clinic predicts": (0, 0.7), "Both predict": (1, 0.7)}


def covered(scores: Scores, truth: pd.Series) -> pd.Series:
    """Whether the interval holds the truth, for each model and for its difference from the clinical one."""
    table = pd.concat([scores.metric(), scores.difference("clinical").add_suffix(" less clinical", axis=0)])
    truth = pd.concat([truth, (truth - truth["clinical"]).add_suffix(" less clinical")])
    return truth[table.index].between(table["low"], table["high"])


def _held_out(plan: Plan, data: str, seed: int) -> tuple[HeldOut, pd.Series]:
    """Held-out scores, and how each model fitted to the whole cohort does on new patients.

    Every other cohort has a class. Features are scaled once, which would otherwise take most of the time.
    """
    everyone = make_cohort(PATIENTS + NEW_PATIENTS, 60, seed % 2 == 0, *DATA[data], seed)
    cohort, new = everyone.take(np.arange(PATIENTS)), everyone.outcome[np.arange(PATIENTS, len(everyone))]
    target, features = cohort.target().pinned(), everyone.features()
    splits, truth = plan.draw(target), {}
    parts = [Part(each.name, each.test, np.zeros((len(OUTPUTS), len(MODELS), len(each.test)))) for each in splits]
    for at, name in enumerate(MODELS):
        model = build_model(name, clinical=cohort.covariates, calibrate=False).fit(features[:PATIENTS], target)
        design = model.encode(features)
        truth[name] = float(c_index(model.score_design(design)[PATIENTS:], new))
        for split, part in zip(splits, parts, strict=True):
            model.fit_design(design[split.train], target[split.train])
            part.risk[at] = model.score_design(design[split.test])
    return HeldOut(list(MODELS), cohort.samples, Truth.of(target), parts), pd.Series(truth)


def _covers(plan: Plan, data: str, seed: int) -> pd.Series:
    held_out, truth = _held_out(plan, data, seed)
    return covered(Scores(held_out), truth)


def coverage(plan: Plan, cohorts: int) -> pd.DataFrame:
    seeds = range(FIRST_SEED, FIRST_SEED + cohorts)
    shares = {data: pd.DataFrame(list(run_tasks(_covers, (plan, data), seeds, None))).mean() for data in DATA}
    return pd.DataFrame(shares).reset_index(names=plan.describe())


def _fires(clinical_effect: float, seed: int) -> tuple[bool, bool]:
    cohort = make_cohort(PATIENTS, GENES, seed % 2 == 0, 0, clinical_effect, seed)
    names = ("clinical", "random", "ridge", "ntp", "prevalidated")
    models = {name: build_model(name, clinical=cohort.covariates) for name in names}
    scores = Scores(validate(models, cohort.features(), cohort.target(), Plan()))
    return scores.difference("clinical").loc["prevalidated", "low"] > 0, bool(clear_gains(scores))


def false_verdicts() -> pd.DataFrame:
    rows = [
        (title, *np.mean(list(run_tasks(_fires, (effect,), range(COHORTS), None)), axis=0))
        for title, effect in (("Nothing predicts", 0.0), ("Only the clinic predicts", 0.7))
    ]
    return pd.DataFrame(rows, columns=["Cohorts", "In Clinical + genes", "In Compare"])


if __name__ == "__main__":
    with computing():
        for plan, cohorts in ((Plan(), 400), (Plan("monte-carlo", splits=25), 40)):
            print(markdown(coverage(plan, cohorts), ".1%"), end="\n\n")
        print(markdown(false_verdicts(), ".0%"))
