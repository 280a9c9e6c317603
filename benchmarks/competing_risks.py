"""Competing risks and delayed entry: speed against R on Rotterdam, and calibration on both it and mgus2."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import prognos_core as prognos
from benchmarks.outside_data import EXTERNAL
from benchmarks.timing import markdown, run_r, seconds
from prognos_core.stats import metrics
from prognos_core.stats.regression.solver import regress
from prognos_core.stats.survival.curves import curves_by_group, event_curve, kaplan_meier, log_rank

_R = """
suppressMessages({library(survival); library(cmprsk); library(riskRegression)})
d <- read.csv(commandArgs(TRUE)[1])
x <- as.matrix(d[c("node", "age", "er", "grade", "t_stage")])
least <- function(work, runs) cat(min(replicate(3, system.time(for (i in 1:runs) work())[["user.self"]])) / runs, "")
least(function() cuminc(d$time, d$event, d$node), 20)
least(function() survfit(Surv(entry, time, event == 1) ~ node, d), 20)
least(function() predict(crr(d$time, d$event, x), x), 1)
least(function() Score(list(d$risk), Hist(time, event) ~ 1, d, times = 5, cause = 1, null.model = FALSE,
                       se.fit = FALSE), 3)
least(function() concordance(Surv(time, event == 1) ~ risk, d), 20)
"""


def ratios() -> list[tuple[str, str, float, float]]:
    """The task, the peer, and the seconds that each takes. Entry times are made up, as Rotterdam has none."""
    cohort = prognos.load_cohort(example="clinical_rotterdam", horizon=5)
    outcome, clinical = cohort.target(), cohort.clinical[list(cohort.covariates)]
    x, node, plain = clinical.to_numpy(), clinical["node"].to_numpy(), replace(cohort.survival(), causes=None)
    late = replace(plain, entry=(np.random.default_rng(0).uniform(size=len(x)) * plain.time / 2).round(4))
    risk, times = regress(x, outcome).probability(x, np.array([5.0])).value[:, 0], np.unique(plain.time[plain.event])

    def fine_gray() -> object:
        fit = regress(x, outcome)
        assert fit.baseline is not None
        return -np.expm1(-np.outer(np.exp(fit.score(x)), fit.baseline.hazard[-len(times) :]))

    tasks = {
        ("Incidence by group, and Gray's test", "cmprsk cuminc"): lambda: (
            curves_by_group(outcome, node),
            log_rank(outcome, node),
        ),
        ("Curves by group with delayed entry", "survival survfit"): lambda: curves_by_group(late, node),
        ("Fine-Gray fit, and each patient's curve", "cmprsk crr, predict"): fine_gray,
        ("AUC and Brier score", "riskRegression Score"): lambda: (
            metrics.auc(risk, truth := metrics.Truth.of(outcome)),
            metrics.brier(risk, truth),
        ),
        ("Harrell's C with each patient's influence", "survival concordance"): lambda: metrics.harrell_pairs(
            plain
        ).by_patient(risk[None]),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rotterdam.csv")
        clinical.assign(**outcome.as_columns(), entry=late.entry, risk=risk).to_csv(path)
        theirs = map(float, run_r(_R, path).split())
    return [(*names, peer, seconds(work, 15)) for (names, work), peer in zip(tasks.items(), theirs, strict=True)]


def mgus2() -> pd.DataFrame:
    """Progression, beside death. Each fifth of the patients is predicted by a model frozen on the others."""
    cohort = prognos.load_cohort(
        clinical=EXTERNAL / "clinical_mgus2/clinical.tsv",
        time="cr_time",
        event="cr_cause",
        event_value="1",
        competing_value="2",
        covariates=["age", "sex", "hgb", "creat", "mspike"],
    )
    times, folds, tables = np.array([5.0, 10, 15, 20]), np.arange(len(cohort)) % 5, []
    for fold in range(5):
        frozen = prognos.fit(cohort.take(folds != fold), model="clinical", folds=2, repeats=1, jobs=1).model.parts
        tables += [frozen.predict(cohort.take(folds == fold).features(), time) for time in times]
    means, curve = pd.concat(tables).groupby("time").mean(numeric_only=True), event_curve(cohort.survival())
    return pd.DataFrame(
        {
            "Years": times.astype(int),
            "Mean predicted": means["probability"].to_numpy(),
            "Aalen-Johansen": 1 - curve.at(times),
            "1 - Kaplan-Meier": 1 - kaplan_meier(cohort.survival()).at(times),
            "Death first, predicted": means["competing_probability"].to_numpy(),
            "Death first, Aalen-Johansen": curve.competing_at(times),  # type: ignore[attr-defined]
        }
    )


def oldest() -> pd.DataFrame:
    """Where the competing event is commonest: Rotterdam's patients aged 72 or over, by a model frozen on everyone."""
    cohort = prognos.load_cohort(example="clinical_rotterdam")
    frozen = prognos.fit(cohort, model="clinical", folds=2, repeats=1, jobs=1).model.parts
    old = cohort.take((cohort.clinical["age"] >= 72).to_numpy())
    curve, rows = event_curve(old.survival()), []
    for time in (5, 10, 14):
        event, other = frozen.predict(old.features(), time)[["probability", "competing_probability"]].to_numpy().T
        fine_gray = frozen.model.regression_.probability(
            frozen.model.encode(old.features()).clinical, np.r_[time]
        ).value
        observed = [1 - float(curve.at(time, part)) for part in ("survival", "high", "low")]
        competing = float(curve.competing_at(time))  # type: ignore[attr-defined]
        rows.append((time, len(old), event.mean(), *observed, fine_gray.mean(), other.mean(), competing))
    columns = ["Years", "Patients", "Mean predicted", "Aalen-Johansen", "Low", "High"]
    return pd.DataFrame(rows, columns=[*columns, "Fine-Gray", "Death first, predicted", "Death first, observed"])


if __name__ == "__main__":
    table = pd.DataFrame(ratios(), columns=["Task", "Peer", "Peer, s", "Prognos, s"])
    print(markdown(table.assign(Ratio=table["Peer, s"] / table["Prognos, s"]), ".3g"))
    print("", markdown(mgus2()), "", markdown(oldest()), sep="\n")
