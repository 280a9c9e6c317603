"""Time and memory to turn a clean TSV into a cohort, against a bare pandas.read_csv.

    python benchmarks/reading.py            20,000 genes x 500 samples
    python benchmarks/reading.py --large    also 60,000 x 2,000 (writes about 0.9 GB to a temporary folder)

Each reading runs in a fresh process on one core, so loading the gene tables is included.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from prognos_core.data.paths import ASSETS
from prognos_core.readers.cohort import load_cohort


def write_files(folder: Path, genes: int, samples: int, counts: bool) -> None:
    """Log values under symbols, or counts under Ensembl ids with genes to collapse."""
    random = np.random.default_rng(0)
    table = pd.read_csv(ASSETS / "genes" / "human_genes.tsv.gz", sep="\t", keep_default_na=False)
    ids = table["symbol"].unique()[:genes]
    if counts:
        ids = np.resize(table["ensembl"][table["ensembl"].str.len() == 15].to_numpy(), genes)
    names = [f"S{number}" for number in range(samples)]
    pool = random.negative_binomial(1, 0.002, (997, samples)) if counts else random.normal(8, 2, (997, samples))
    rows = ["\t".join(map(str, row)) for row in pool.round(4).tolist()]
    with (folder / "expression.tsv").open("w") as file:
        file.write("\t".join(["gene", *names]) + "\n")
        file.writelines(f"{gene}\t{rows[at % len(rows)]}\n" for at, gene in enumerate(ids))
    clinical = {"time": random.exponential(50, samples), "event": random.integers(2, size=samples)}
    pd.DataFrame({"sample": names, **clinical}).to_csv(folder / "clinical.tsv", sep="\t", index=False)


def read_once(reader: str, folder: Path) -> None:
    began = time.process_time()
    if reader == "pandas":
        pd.read_csv(folder / "expression.tsv", sep="\t", index_col=0)
    else:
        files = {name: folder / f"{name}.tsv" for name in ("expression", "clinical")}
        load_cohort(**files, time="time", event="event")
    print(time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)


def measure(reader: str, folder: str, repeats: int) -> np.ndarray:
    command = [sys.executable, __file__, "--read", reader, folder]
    return np.min([np.array(subprocess.check_output(command).split(), float) for _ in range(repeats)], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.read:
        return read_once(arguments.read[0], Path(arguments.read[1]))
    cases = [(20_000, 500, False, 3)] + [(60_000, 2_000, counts, 1) for counts in (False, True)] * arguments.large
    for genes, samples, counts, repeats in cases:
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), genes, samples, counts)
            (seconds, memory), (peer, _) = (measure(name, folder, repeats) for name in ("prognos", "pandas"))
        print(
            f"{genes:,} x {samples:,} {'counts' if counts else 'log values'}: {seconds:.2f} s, "
            f"{seconds / peer:.2f} times read_csv's {peer:.2f} s; peak memory {memory:.2f} GB"
        )


if __name__ == "__main__":
    main()
