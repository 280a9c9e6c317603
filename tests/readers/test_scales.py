"""Counts in disguise, z-scores and qPCR cycles, and what saved models do with them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.data.cohort import Preparation
from prognos_core.frozen.file import load_model
from prognos_core.readers.cohort import load_expression
from tests.frozen.write_fixtures import FIXTURES
from tests.readers.made_up import file, load, matrix, refusal

RANDOM = np.random.default_rng(0)
LEVELS = RANDOM.lognormal(3, 2.5, (300, 1)) * RANDOM.lognormal(0, 0.3, (300, 8))
COUNTS = RANDOM.poisson(LEVELS * np.linspace(0.4, 3, 8))
CYCLES = RANDOM.normal(27, 2, (12, 8)).round(2)
Z_SCORES = np.vstack([RANDOM.normal(size=(9, 8)).round(3), [0, 0, 0, 0, 0, 0, 0, 412.7]])


def written(values, extra=()):
    rows = [*(f"p{n}_at" for n in range(len(values) - len(extra))), *extra]
    return matrix(rows, [f"S{n}" for n in range(values.shape[1])], values)


@pytest.mark.parametrize(
    ("logged", "tolerance"),
    [
        (np.log2(COUNTS + 1), 1e-9),
        (np.log2(COUNTS + 1).round(2), 0.02),
        (np.log1p(COUNTS).astype("float32"), 1e-4),
        (np.log10(COUNTS + 1).round(4), 1e-3),
        (np.log2(COUNTS + 0.5).round(6), 1e-4),
    ],
)
def test_logged_counts_give_what_the_counts_give(logged, tolerance):
    cohort = load(written(logged))
    assert cohort.preparation.scale == "log-counts"
    np.testing.assert_allclose(cohort.expression, load(written(COUNTS)).expression, atol=tolerance)
    alone = load_expression(file(written(logged[:, :1])), like=cohort.preparation)
    pd.testing.assert_frame_equal(alone.expression, cohort.expression.iloc[:1])


def test_logged_counts_of_expressed_genes_are_known_by_their_depth():
    assert load(written(np.log2(COUNTS[COUNTS.min(axis=1) > 20] + 1))).preparation.scale == "log-counts"


@pytest.mark.parametrize("decimals", [0, 1, 2, 4, 8])
@pytest.mark.parametrize("linear", [COUNTS / COUNTS.sum(axis=0) * 1e5, COUNTS / 1.37, LEVELS.round() + 20])
def test_normalised_values_and_whole_intensities_stay_as_they_are(linear, decimals):
    logged = np.log2(linear + 1).round(decimals)
    np.testing.assert_array_equal(load(written(logged)).expression.T, logged)


def test_real_logged_counts_and_real_intensities(external):
    counts = pd.read_csv(external / "colorectal_tcga_counts" / "expression.tsv.gz", sep="\t", index_col=0).iloc[:, :6]
    logged = load(np.log2(counts + 1).round(4).to_csv())
    np.testing.assert_allclose(logged.expression, load(counts.to_csv()).expression, atol=1e-3)
    assert load(external.parent / "bundle" / "breast_duke_gse3143" / "expression.tsv.gz").preparation.scale == "log"


@pytest.mark.parametrize("copies", [1, 5])
def test_z_scores_with_an_amplified_gene_stay_as_they_are(copies):
    values = np.vstack([Z_SCORES] * copies)
    np.testing.assert_array_equal(load(written(values)).expression.T, values)


def test_cycles_are_asked_about_once():
    question = refusal(written(CYCLES))
    assert (question.setting, question.choices) == ("scale", ("ct", "log"))
    assert refusal(file(written(CYCLES - 22), "plate_dCt.txt")).setting == "scale"
    for answer, sign in ("ct", -1), ("log", 1):
        cohort = load(written(CYCLES), scale=answer)
        np.testing.assert_array_equal(cohort.expression.T, sign * CYCLES)
        for new in CYCLES[:, :1], CYCLES[:, :1] - 12:
            np.testing.assert_array_equal(
                load_expression(file(written(new)), like=cohort.preparation).expression.T, sign * new
            )


def test_samples_for_a_model_of_the_first_release_are_prepared_as_then():
    first = load_model(FIXTURES / "norway_consensus.prognos").parts.reference.preparation
    assert first.rules == Preparation().rules == 1

    def prepared(text, scale):
        return load_expression(file(text), like=replace(Preparation(scale), recognised=scale)).expression.T

    np.testing.assert_array_equal(prepared(written(np.log2(COUNTS + 1)), "log"), np.log2(COUNTS + 1))
    np.testing.assert_array_equal(prepared(written(CYCLES), "log"), CYCLES)
    np.testing.assert_allclose(prepared(written(Z_SCORES), "linear"), np.log2(Z_SCORES.clip(0) + 1))
    with_controls = written(COUNTS + 1, ["POS_A(128)", "__too_low_aQual"])
    np.testing.assert_allclose(
        prepared(with_controls, "counts"), np.log2((COUNTS + 1) / (COUNTS + 1).sum(axis=0) * 1e6 + 1)
    )
