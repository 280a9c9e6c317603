"""What the benchmarks share: one-core timing, R, the public cohorts and Markdown tables."""

import os
import subprocess
import time
from collections.abc import Callable

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.outside_data import EXTERNAL
from prognos_core.data.cohort import Cohort
from prognos_core.readers.cohort import load_cohort


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The least CPU time of several runs on one thread."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            began = time.process_time()
            work()
            times.append(time.process_time() - began)
    return min(times)


def run_r(script: str, *arguments: object) -> str:
    """What an R script prints, on one thread. RSCRIPT names the program, where several R's are installed."""
    command = [os.environ.get("RSCRIPT", "Rscript"), "-", *map(str, arguments)]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True, check=True, env=one_thread).stdout


def external_cohort(name: str, **settings: object) -> Cohort:
    folder = EXTERNAL / name
    return load_cohort(expression=folder / "expression.tsv.gz", clinical=folder / "clinical.tsv", **settings)


def six_cohorts() -> dict[str, Cohort]:
    """The survival cohorts behind the accuracy figures, each with its clinical covariates."""

    def external(name: str, unit: str, *covariates: str) -> Cohort:
        return external_cohort(name, time="time", event="event", time_unit=unit, covariates=covariates)

    return {
        "NKI": external("breast_nki295", "years", "age", "size_cm", "grade", "er", "node"),
        "UNC": load_cohort(example="breast_unc_gse1992"),
        "Norway": load_cohort(example="breast_norway_gse4335"),
        "Duke": load_cohort(example="breast_duke_gse3143"),
        "Pancreas": external("pancreas_tcga", "months", "age", "grade", "node", "lymph_nodes"),
        "Ovary": external("ovarian_gse51088", "days", "age", "stage", "grade"),
    }


def markdown(table: pd.DataFrame, form: str = ".3f") -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.itertuples(index=False)]
    cells = [[format(cell, form) if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    return "\n".join("| " + " | ".join(row) + " |" for row in cells)
