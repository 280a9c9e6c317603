"""Elastic-net paths against glmnet's, at the same penalties and at least its accuracy, down to 30 and to 100 genes."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import markdown, run_r, seconds
from prognos_core.data.outcome import Classes, Outcome, Survival
from prognos_core.stats.regression.elastic_net import elastic_net_path, outcome_loss, standardised

# glmnet's default threshold, and a fine one.
THRESHOLDS = (1e-7, 1e-12)
TOLERANCES = 10.0 ** -np.arange(2, 11)
GLMNET = """
suppressMessages({library(glmnet); library(survival)}); a <- commandArgs(TRUE); n <- as.integer(a[2])
d <- matrix(readBin(a[1], "double", file.size(a[1]) / 8), n); x <- d[, -(1:2)]
y <- if (a[3] == "cox") Surv(d[, 1], d[, 2]) else d[, 2]
run <- function(...) suppressWarnings(glmnet(x, y, a[3], alpha = 0.5, ...))
first <- run(dfmax = as.integer(a[4])); lambda <- first$lambda[first$df <= as.integer(a[4])]
cat(sprintf("%.15g", lambda), "\\n")
for (thresh in as.numeric(a[-(1:4)])) {
  path <- function() run(lambda = lambda, thresh = thresh)
  cat(min(replicate(3, sum(system.time(for (i in 1:3) path(), FALSE)[1:2]))) / 3, "")
  cat(sprintf("%.15g", as.matrix(path()$beta)), "\\n")
}
"""


def _path(x: np.ndarray, target: Outcome, penalties: np.ndarray, tolerance: float) -> np.ndarray:
    """Penalties by genes, on the genes' own scale."""
    columns, spread = standardised(x, target)
    factors = 1.0 * (np.arange(columns.shape[1]) < x.shape[1])
    path = elastic_net_path(columns, outcome_loss(target), penalties, 0.5, factors, tolerance)
    return np.array([beta[: x.shape[1]] / spread for beta in path])


def _races(x: np.ndarray, target: Outcome, printed: str) -> Iterator[tuple[float, ...]]:
    """For each threshold: it, both largest errors of a coefficient, and both times."""
    penalties, *runs = (np.array(line.split(), float) for line in printed.splitlines())
    path = partial(_path, x, target, penalties)
    exact = path(1e-12)
    errors = {tolerance: np.abs(path(tolerance) - exact).max() for tolerance in TOLERANCES}
    for threshold, run in zip(THRESHOLDS, runs, strict=True):
        error = np.abs(run[1:].reshape(exact.shape) - exact).max()
        tolerance = max(each for each, ours in errors.items() if ours <= error)
        yield threshold, error, errors[tolerance], run[0], seconds(partial(path, tolerance))


def races() -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), []
    for patients, genes in (130, 3000), (200, 6000):
        modules = rng.normal(size=(patients, 30))
        x = np.asfortranarray(modules[:, np.arange(genes) % 30] + 1.5 * rng.normal(size=(patients, genes)))
        time, end = rng.exponential(np.exp(-modules[:, 0])), rng.uniform(0, 1.5, patients)
        survival = Survival(np.minimum(time, end), time < end, "death", "years")
        targets = {"cox": survival, "binomial": Classes.binary(survival.event)}
        with tempfile.TemporaryDirectory() as folder:
            np.column_stack([survival.time, survival.event, x]).T.tofile(file := Path(folder) / "data")
            for family, most in product(targets, (30, 100)):
                task = f"Elastic net, {family}, {patients} x {genes:,}, to {most} genes"
                printed = run_r(GLMNET, file, patients, family, most, *THRESHOLDS)
                rows += [(task, *race) for race in _races(x, targets[family], printed)]
    return pd.DataFrame(rows, columns=["Task", "Threshold", "glmnet's error", "Our error", "glmnet, s", "Prognos, s"])


def ratios() -> list[tuple[str, str, float, float]]:
    table = races()
    return [(row[0], "glmnet", *row[-2:]) for row in table[table["Threshold"] == THRESHOLDS[0]].to_numpy()]


if __name__ == "__main__":
    table = races()
    print(markdown(table.assign(Ratio=table["glmnet, s"] / table["Prognos, s"]), ".2g"))
