"""Whole commands beside a checkout of another release. Run: python -m benchmarks.release FOLDER [TASK ...]"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.synthetic_files import MARKERS, write_cohort
from benchmarks.timing import markdown


class Task(NamedTuple):
    """`size` is the genes and patients of a made-up cohort, for a command that names no example."""

    words: str
    size: tuple[int, int] | None = (20_000, 200)
    repeats: int = 1


TASKS = {
    **{command: Task(command) for command in ("compare", "markers", "trees", "fit", "overfitting")},
    "survival": Task(f"survival --by {MARKERS[0]}", (3000, 80), repeats=3),
    "published": Task(
        "markers --example breast_unc_gse1992 --as-published --splits 200 --train-size 28 --balanced --no-curves", None
    ),
}


def _cpu_seconds(checkout: Path, *words: object) -> float:
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", *map(str, words)]
    process = subprocess.Popen(command, cwd=checkout, env=environment, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return usage.ru_utime + usage.ru_stime


def _seconds(checkout: Path, task: Task, files: Path) -> float:
    words = ["prognos_core", *task.words.split(), "--jobs", 1]
    if task.size:
        words += ["--expression", files / "expression.tsv", "--clinical", files / "clinical.tsv"]
        words += ["--time", "months", "--event", "event", "--covariates", "age,grade"]
    _cpu_seconds(checkout, "compileall", "prognos_core")
    with tempfile.TemporaryDirectory() as folder:
        ending = ".prognos" if task.words == "fit" else ""
        return min(_cpu_seconds(checkout, *words, "--out", f"{folder}/{run}{ending}") for run in range(task.repeats))


def ratios(peer: Path, names: list[str]) -> pd.DataFrame:
    """The two releases run side by side, so that whatever else the machine does slows both."""
    checkouts, rows = [peer.resolve(), Path(__file__).resolve().parents[1]], []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as threads:
        for name in names:
            task = TASKS[name]
            if not (files := Path(folder, str(task.size))).exists() and task.size:
                write_cohort(files, *task.size, seed=3)
            theirs, ours = threads.map(_seconds, checkouts, [task] * 2, [files] * 2)
            rows.append((name, theirs, ours, theirs / ours))
    return pd.DataFrame(rows, columns=["Task", "Peer, s", "Prognos, s", "Ratio"])


if __name__ == "__main__":
    print(markdown(ratios(Path(sys.argv[1]), sys.argv[2:] or list(TASKS)), ".2f"))
