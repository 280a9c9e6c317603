"""Cohorts of any size as TSV files, with real gene symbols and a structure that no default was tuned to."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from prognos_core.data.paths import ASSETS
from prognos_core.readers.genes.network import read_network
from prognos_core.readers.genes.signature import read_signature

SIGNATURE = "smid_breast_subtypes"
MARKERS = ("AURKA", "ESR1", "TP53", "EGFR", "MYC")
_FACTORS = 25


def gene_names(genes: int) -> list[str]:
    """First those that the benchmarks' markers, signature and network need."""
    symbols = pd.read_csv(ASSETS / "genes/human_genes.tsv.gz", sep="\t", keep_default_na=False)["symbol"]
    wanted = [*MARKERS, *read_signature(SIGNATURE).table["gene"], *read_network("string").genes, *symbols]
    return sorted(list(dict.fromkeys(wanted))[:genes])


def write_cohort(folder: Path, genes: int, samples: int, seed: int) -> None:
    """Each gene follows one of 25 hidden factors; two of those, and age and grade, drive survival."""
    rng = np.random.default_rng(seed)
    names = gene_names(genes)
    # The genes' behaviour depends on the size alone, so that another seed gives a validation cohort.
    biology = np.random.default_rng(genes)
    follows, loading, level = (
        biology.integers(_FACTORS, size=genes),
        biology.normal(0, 0.7, genes),
        biology.normal(8, 1.5, genes),
    )
    factors = rng.normal(size=(samples, _FACTORS))
    ids = [f"C{seed}_{number:04d}" for number in range(samples)]
    columns = {
        sample: (level + loading * own[follows] + rng.standard_t(6, genes) * 0.7).round(3).astype(np.float32)
        for sample, own in zip(ids, factors, strict=True)
    }
    folder.mkdir(parents=True)
    csv.write_csv(
        pa.table({"gene": names, **columns}),
        folder / "expression.tsv",
        csv.WriteOptions(delimiter="\t", quoting_style="none"),
    )
    age, grade = rng.normal(62, 11, samples).round(), rng.integers(1, 4, samples)
    time = (
        70
        * rng.weibull(1.3, samples)
        * np.exp(-(0.5 * factors[:, 0] + 0.3 * factors[:, 1] + 0.03 * (age - 62) + 0.3 * (grade - 2)))
    )
    end = rng.uniform(12, 120, samples)
    clinical = {
        "sample": ids,
        "months": np.minimum(time, end).round(1),
        "event": (time <= end) * 1,
        "age": age,
        "grade": grade,
    }
    subtype = np.where(factors[:, 2] > 0, "A", "B")
    pd.DataFrame(clinical).assign(subtype=subtype).to_csv(folder / "clinical.tsv", sep="\t", index=False)
