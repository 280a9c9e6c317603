"""Single Cox models on the Rotterdam cohort, against R. Run: python -m benchmarks.cox_models"""

import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import markdown, run_r, seconds
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.readers.cohort import load_cohort
from prognos_core.stats.regression.imputation import CYCLES, imputations
from prognos_core.stats.regression.ratios import RatioModel, pooled_table
from prognos_core.stats.regression.shapes import PLAIN, Shapes, Spline
from prognos_core.stats.survival.proportional_hazards import check_hazards

IMPUTATIONS, CHANGE = 20, 3.0

_R = f"""
suppressMessages({{library(survival); library(cmprsk); library(rms); library(mice); library(jsonlite)}})
d <- transform(read.csv(commandArgs(TRUE)[1]), size = factor(size), size_gaps = factor(size_gaps), event = cause == 1)
plain <- Surv(time, event) ~ nodes + age + er + grade + size
checked <- function(fit) {{ cox.zph(fit); coef(fit) }}
tasks <- list(
  plain = function() checked(coxph(plain, d)),
  strata = function() checked(coxph(Surv(time, event) ~ nodes + age + er + grade + strata(size), d)),
  entry = function() checked(coxph(Surv(entry, time, event) ~ nodes + age + er + grade + size, d)),
  periods = function() coef(coxph(Surv(tstart, time, event) ~ nodes + age + er:strata(period) + grade + size,
                                  survSplit(Surv(time, event) ~ ., d, cut = {CHANGE}, episode = "period"))),
  spline = function() {{
    fit <- cph(Surv(time, event) ~ nodes + rcs(age, 4) + er + grade + size, d, eps = 1e-9); anova(fit)
    at <- function(age) list(age = age, nodes = 0, er = 0, grade = 2, size = "1")
    contrast(fit, at(seq(30, 80, 0.5)), at(55)); coef(fit) }},
  fine_gray = function() crr(d$time, d$cause, model.matrix(plain, d)[, -1])$coef,
  imputed = function() {{
    gaps <- d[c("nodes", "age", "er_gaps", "grade", "size_gaps", "event")]
    gaps$hazard <- nelsonaalen(transform(d, event = 1 * event), time, event)
    filled <- mice(gaps, m = {IMPUTATIONS}, maxit = {CYCLES}, method = "pmm", printFlag = FALSE, seed = 1)
    pool(with(filled, coxph(Surv(d$time, event) ~ nodes + age + er_gaps + grade + size_gaps)))$pooled$estimate }})
timed <- function(name) {{
  first <- system.time(found <- tasks[[name]]())[["user.self"]]
  again <- if (first < 1) min(replicate(3, system.time(for (i in 1:5) tasks[[name]]())[["user.self"]] / 5))
  c(min(first, again), found[[1]])
}}
cat(toJSON(sapply(names(tasks), timed, simplify = FALSE), digits = 10))
"""


def _data() -> tuple[pd.DataFrame, Survival]:
    """The cohort has neither delayed entry nor gaps, so those are made up."""
    cohort, rng = load_cohort(example="clinical_rotterdam"), np.random.default_rng(0)
    clinical, outcome = cohort.clinical, cohort.survival()
    data = clinical[["age", "er", "grade"]].astype(float)
    data = data.assign(nodes=clinical["lymph_nodes"], size=cohort.groups("t_stage"), time=outcome.time)
    data = data.assign(cause=outcome.causes, entry=np.round(outcome.time * rng.random(len(data)) / 2, 2))
    gaps = {f"{name}_gaps": data[name].mask(rng.random(len(data)) < 0.15) for name in ("er", "size")}
    return data.assign(**gaps), outcome


def ratios() -> list[tuple[str, str, float, float]]:
    """Both sides go from a data frame to ratios with their errors, and must agree on the first."""
    data, outcome = _data()
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(file := Path(folder, "data.csv"), index=False)
        peer = json.loads(run_r(_R, file))
    columns = [data[name] for name in ("nodes", "age", "er", "grade", "size")]

    def fit(target: Outcome = outcome, used: list[pd.Series] = columns, shapes: Shapes = PLAIN) -> RatioModel:
        model = RatioModel.of(used, target, shapes=shapes)
        assert model is not None
        return model

    def checked(model: RatioModel) -> pd.DataFrame:
        check_hazards(model)
        return model.table()

    def curved() -> pd.DataFrame:
        model = fit(shapes=Shapes({"age": Spline.learn(data["age"].to_numpy(float), 4)}))
        model.wald(model.bends)
        model.curve("age", np.linspace(30, 80, 101), 55)
        return model.table()

    def imputed() -> pd.DataFrame:
        gaps = [data[name] for name in ("nodes", "age", "er_gaps", "grade", "size_gaps")]
        return pooled_table(fit(used=each) for each in imputations(gaps, outcome, IMPUTATIONS, 0))

    stratified = replace(outcome, strata=data["size"].cat.codes.to_numpy())
    late, periods = replace(outcome, entry=data["entry"].to_numpy()), Shapes(varying=("er",), change=CHANGE)
    tasks: dict[str, tuple[str, str, Callable[[], pd.DataFrame]]] = {
        "plain": ("Cox model and its hazards test", "coxph, cox.zph", lambda: checked(fit())),
        "strata": ("Stratified model and its test", "coxph, cox.zph", lambda: checked(fit(stratified, columns[:-1]))),
        "entry": ("Delayed entry and its test", "coxph, cox.zph", lambda: checked(fit(late))),
        "periods": ("An early and a late ratio", "survSplit, coxph", lambda: fit(shapes=periods).table()),
        "spline": ("Spline, curve and test", "cph, anova, contrast", curved),
        "fine_gray": ("Fine-Gray with robust errors", "crr", lambda: fit(outcome.for_risk()).table()),
        "imputed": (f"{IMPUTATIONS} imputations, pooled", "mice, coxph, pool", imputed),
    }
    rows = []
    for name, (task, functions, work) in tasks.items():
        theirs, coefficient = peer[name]
        np.testing.assert_allclose(np.log(work()["hazard_ratio"][0]), coefficient, 0.03 if name == "imputed" else 1e-4)
        ours = seconds(work, 2 if theirs > 1 else 15)
        rows.append((f"{task}, {len(data):,} patients", f"R: {functions}", theirs, ours))
    return rows


if __name__ == "__main__":
    table = pd.DataFrame(ratios(), columns=["Task", "Peer", "Peer, s", "Prognos, s"])
    print(markdown(table.assign(Ratio=table["Peer, s"] / table["Prognos, s"]), ".3g"))
