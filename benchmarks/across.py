"""Pooling every gene over large cohorts: time against R, and memory. Run: python -m benchmarks.across"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import run_r
from prognos_core.analyses.across.pool.genes_telling import pool_genes
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.store.cohort_file import COHORT_FILE, cohort_bytes

GENES = 20_000
# R's loop costs the same for every gene, so it is timed on the first ones and scaled up.
GENES_IN_R = 100

_R = """
suppressMessages({library(survival); library(metafor)})
cohorts <- lapply(commandArgs(TRUE), function(file) as.matrix(read.csv(file, header = FALSE)))
outcomes <- lapply(cohorts, function(d) Surv(d[, 1], d[, 2])); control <- coxph.control()
one <- function(gene) {
  fits <- mapply(function(d, y) {
    fit <- coxph.fit(matrix(d[, gene] / sd(d[, gene])), y, NULL, NULL, NULL, control, NULL, "efron", NULL, FALSE)
    c(fit$coefficients, sqrt(fit$var)) }, cohorts, outcomes)
  c(rma(fits[1, ], sei = fits[2, ], control = list(stepadj = 0.5, maxiter = 1000))$b)
}
took <- system.time(pooled <- sapply(3:ncol(cohorts[[1]]), one))
cat(sum(took[1:2]), format(pooled, digits = 10))
"""


def made_up(number: int, patients: int) -> Cohort:
    rng = np.random.default_rng(number)
    risk, x = rng.normal(size=patients), rng.normal(size=(patients, GENES))
    x[:, ::20] += risk[:, None]
    death, leaves = rng.exponential(50 * np.exp(-risk / 2)), rng.uniform(10, 120, patients)
    expression = pd.DataFrame(x).add_prefix("G").add_prefix(f"C{number}-", axis=0)
    clinical = pd.DataFrame({"age": rng.normal(60, 10, patients), "er": rng.random(patients).round()}, expression.index)
    outcome = Survival(np.minimum(death, leaves), death <= leaves, "death", "months")
    return Cohort(f"Cohort {number}", expression, clinical, outcome, ("age",))


def against_r(patients: int = 200) -> tuple[float, float]:
    """CPU seconds of R and of the whole analysis, from nothing kept, on six cohorts."""
    cohorts = [made_up(number, patients) for number in range(6)]
    began = time.process_time()
    table = pool_genes(cohorts).tables["genes"]
    ours = time.process_time() - began
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.csv") for number in range(6)]
        for file, cohort in zip(files, cohorts, strict=True):
            parts = [cohort.survival().time, cohort.survival().event, cohort.expression.iloc[:, :GENES_IN_R]]
            np.savetxt(file, np.column_stack(parts), delimiter=",")
        took, *pooled = map(float, run_r(_R, *files).split())
    np.testing.assert_allclose(table.set_index("gene")["log_ratio"][cohorts[0].genes[:GENES_IN_R]], pooled, atol=1e-4)
    return took * GENES / GENES_IN_R, ours


def peak_gigabytes() -> float:
    """Of the command on ten cohorts of 500, in a subgroup, for which each matrix is copied."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(10):
            Path(folder, str(number)).mkdir()
            Path(folder, str(number), COHORT_FILE).write_bytes(cohort_bytes(made_up(number, 500)))
        named = [word for number in range(10) for word in ("--cohort", str(Path(folder, str(number))))]
        command = ["pool-genes", *named, "--only", "age>45", "--out", str(Path(folder, "result")), "--jobs", "1"]
        subprocess.run([sys.executable, "-m", "prognos_core", *command], check=True, capture_output=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


if __name__ == "__main__":
    theirs, ours = against_r()
    print(f"Six cohorts of {GENES:,} x 200; R: {theirs:.0f} s against {ours:.1f} s, {theirs / ours:.0f}x")
    print(f"Ten cohorts of {GENES:,} x 500: {peak_gigabytes():.1f} GB")
