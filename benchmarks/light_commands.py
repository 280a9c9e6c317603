"""Light commands from start to exit, beside another checkout. Run: python -m benchmarks.light_commands FOLDER"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.synthetic_files import MARKERS, SIGNATURE, write_cohort
from benchmarks.timing import markdown

COMMANDS = {"survival": ["--by", MARKERS[0]], "screen": [], "ntp": ["--signature", SIGNATURE]}
REPEATS = 3


def _cpu_seconds(checkout: Path, *words: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, *map(str, words)], cwd=checkout, env=environment, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ratios(peer: Path, commands: list[str]) -> pd.DataFrame:
    """The least of a few runs each, taken in turns, on 3,000 genes x 80 patients."""
    checkouts = {"Peer, s": peer.resolve(), "Prognos, s": Path(__file__).resolve().parents[1]}
    for checkout in checkouts.values():
        _cpu_seconds(checkout, "-m", "compileall", "prognos_core")
    runs = []
    with tempfile.TemporaryDirectory() as name:
        write_cohort(files := Path(name, "cohort"), 3000, 80, seed=1)
        data = ["--expression", files / "expression.tsv", "--clinical", files / "clinical.tsv"]
        data += ["--time", "months", "--event", "event", "--jobs", 1]
        for number, command in enumerate(commands * REPEATS):
            words = ["-m", "prognos_core", command, *COMMANDS[command], *data, "--out"]
            times = {key: _cpu_seconds(at, *words, Path(name, f"{key[:4]}{number}")) for key, at in checkouts.items()}
            runs.append({"Command": command, **times})
    table = pd.DataFrame(runs).groupby("Command", sort=False).min()
    return table.assign(Ratio=table["Peer, s"] / table["Prognos, s"]).reset_index()


if __name__ == "__main__":
    print(markdown(ratios(Path(sys.argv[1]), sys.argv[2:] or list(COMMANDS)), ".2f"))
