"""Small made-up files for the readers' tests."""

import numpy as np
import pandas as pd
import pytest

from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.readers.cohort import load_cohort

EXPRESSION = "gene\tS1\tS2\tS3\tS4\nTP53\t1.5\t2.25\t3\t4\nESR1\t5\t6.5\t7\t8.125\nEGFR\t-1\t0\t0.5\t2\n"
VALUES = [[1.5, 5, -1], [2.25, 6.5, 0], [3, 7, 0.5], [4, 8.125, 2]]
CLINICAL = "sample\ttime\tevent\tage\nS1\t5\t1\t61.5\nS2\t8\t0\t47\nS3\t12\t1\t55\nS4\t20\t0\t70\n"
SURVIVAL = {"time": "time", "event": "event"}


def h5ad(data, folder):
    data.write_h5ad(folder / "data.h5ad")
    return folder / "data.h5ad"


def file(content, name="data.txt"):
    return Upload(name, content.encode() if isinstance(content, str) else content)


def load(expression=None, clinical=None, **settings):
    def source(content, name):
        return file(content, name) if isinstance(content, str | bytes) else content

    return load_cohort(
        expression=source(expression, "expression.txt"), clinical=source(clinical, "clinical.txt"), **settings
    )


def table(**columns):
    """A clinical table whose samples are S1, S2 and so on."""
    count = len(next(iter(columns.values())))
    samples = [f"S{number + 1}" for number in range(count)]
    return pd.DataFrame({"sample": samples, **columns}, dtype=object).to_csv(sep="\t", index=False)


def matrix(genes, samples=("S1", "S2"), values=None):
    shape = len(genes), len(samples)
    values = np.arange(np.prod(shape)).reshape(shape) % 20 + 0.5 if values is None else values
    return pd.DataFrame(values, pd.Index(genes, name="gene"), samples).to_csv(sep="\t")


def refusal(*files, **settings):
    with pytest.raises(PrognosError) as caught:
        load(*files, **settings)
    return caught.value


def assert_clean(cohort):
    assert list(cohort.samples) == ["S1", "S2", "S3", "S4"]
    assert list(cohort.genes) == ["TP53", "ESR1", "EGFR"]
    np.testing.assert_array_equal(cohort.expression, VALUES)


def noted(cohort):
    return " ".join(note.message for note in cohort.notes)
