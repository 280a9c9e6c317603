"""Memory grows no faster than the patients. A table of all pairs would grow with their square."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.cohort.inspect import sample_quality
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.figures.expression.samples import distribution_figure
from prognos_core.methods.boosting.paths import BinomialLoss, boost
from prognos_core.methods.catalogue import build_model
from prognos_core.methods.svm import RadialSVM
from prognos_core.stats.metrics import c_index
from prognos_core.stats.samples.fingerprints import Fingerprints, replicates


def genes(patients, count=100):
    """Two tight subtypes, so that no first look rules anyone out."""
    rng = np.random.default_rng(0)
    values = rng.normal(0, 3, (2, count))[np.arange(patients) % 2] + rng.normal(size=(patients, count))
    return pd.DataFrame(values).add_prefix("G").add_prefix("S", axis=0)


def untied(table):
    return Survival(np.exp(table["G0"].to_numpy()), np.arange(len(table)) % 3 > 0)


def boosting_trace(table):
    (path,) = boost(table.to_numpy(), BinomialLoss(untied(table).event), np.ones((len(table), 1)), 20)
    return path.aic(by_trace=True)


def svm(table):
    x = table.to_numpy()[:, :20]
    return RadialSVM.fit(x, untied(table).event).margin(x)


def neighbours(table):
    model = build_model("knn", n_genes=2, calibrate=False)
    return model.fit(table.iloc[:, :5], untied(table).event).predict_risk(table)


def peak_bytes(work, table):
    tracemalloc.start()
    try:
        work(table)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


WORK = {
    "replicates": replicates,
    "fingerprints": lambda table: Fingerprints.of(table).find(table),
    "inspect": lambda table: sample_quality(Cohort("made up", table, table[[]], None)),
    "concordance": lambda table: c_index(table["G1"].to_numpy(), untied(table)),
    "boosting": boosting_trace,
    "svm": svm,
    "neighbours": neighbours,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", WORK)
def test_four_times_the_patients_take_little_over_four_times_the_memory(name):
    WORK[name](genes(200))  # imports and caches
    assert peak_bytes(WORK[name], genes(4000)) < 5 * peak_bytes(WORK[name], genes(1000))


@pytest.mark.slow
def test_trees_hold_no_table_of_all_patients_by_all_nodes():
    table = genes(3000, 3)
    model = build_model("trees", subsamples=100).fit(table[:600], untied(table[:600]))
    nodes = sum(len(grove.forest) for grove in model.groves_)
    assert peak_bytes(model.predict_risk, table) < len(table) * nodes
    np.testing.assert_array_equal(model.predict_risk(table)[::37], model.predict_risk(table[::37]))


def test_a_large_cohort_is_drawn_in_part_with_every_outlying_sample():
    table = pd.DataFrame(dict.fromkeys(("p5", "q1", "median", "q3", "p95"), np.arange(4001.0))).assign(outlying="")
    table.loc[4, "outlying"] = "shifted"
    figure = distribution_figure(table)
    assert list(figure.data[-1].y) == sorted([4, *range(0, 4001, 3)])
    assert "1 in 3" in figure.layout.xaxis.title.text
