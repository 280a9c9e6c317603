"""The tables of docs/performance.md. The peers need R and the `peers` extra."""

import argparse
import importlib
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import faces, response
from benchmarks.synthetic_files import write_cohort
from benchmarks.timing import markdown

SIZES = {"small": (3_000, 80), "usual": (20_000, 200), "tenfold": (50_000, 800), "largest": (60_000, 2_000)}
PEER_BENCHMARKS = (
    "ntp",
    "boosting",
    "netrank_speed",
    "trees_speed",
    "cox_screen",
    "cox_models",
    "lasso_speed",
    "competing_risks",
)
COLUMNS = {"command": ["Command, s", "GB"], "python": ["Python, s"], "page": ["Page, s", "Server, GB"]}
PARTS = ("peers", "response", *SIZES)


def peers() -> pd.DataFrame:
    rows = [row for name in PEER_BENCHMARKS for row in importlib.import_module(f"benchmarks.{name}").ratios()]
    table = pd.DataFrame(rows, columns=["Task", "Peer", "Peer, s", "Prognos, s"])
    return table.assign(Ratio=(table["Peer, s"] / table["Prognos, s"]).map("{:.1f}x".format))


def at_size(size: str, commands: list[str], ways: list[str]) -> pd.DataFrame:
    genes, samples = SIZES[size]
    table = pd.DataFrame(index=pd.Index(commands, name=f"{genes:,} x {samples:,}"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cohort(folder / "training", genes, samples, seed=1)
        write_cohort(folder / "new", genes, samples, seed=2)
        for face in ["command", *ways]:
            for command, *figures in getattr(faces, f"by_{face}")(folder, commands):
                print(f"{size}, {face}: {command}", *(f"{figure:.1f}" for figure in figures), flush=True)
                table.loc[command, COLUMNS[face]] = figures
    return table.astype(object).where(table.notna(), "").reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--skip", nargs="+", choices=faces.TASKS, default=[], help="analyses to leave out")
    parser.add_argument(
        "--also", nargs="*", choices=("python", "page"), default=["python", "page"], help="faces besides the command"
    )
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "peers":
            print(markdown(peers(), ".3g"))
        elif part == "response":
            print(markdown(response.responses(), ".2f"), f"\nTwo cores: {response.second_core():.2f}x", sep="\n")
        else:
            commands = [command for command in faces.TASKS if command not in arguments.skip]
            print(markdown(at_size(part, commands, arguments.also), ".1f"))
        print(flush=True)


if __name__ == "__main__":
    main()
