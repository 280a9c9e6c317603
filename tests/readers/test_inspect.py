import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.cohort.description import baseline_table, flow_table
from prognos_core.analyses.cohort.inspect_telling import inspect
from prognos_core.analyses.overlap import shared_patients
from prognos_core.cli import main
from prognos_core.data.cohort import Cohort
from tests.readers.made_up import CLINICAL, EXPRESSION, SURVIVAL, load, matrix, table


def noise(samples=30, genes=300, seed=0, prefix="S"):
    random = np.random.default_rng(seed)
    values = random.normal(size=(samples, genes)) + np.linspace(4, 12, genes)
    expression = pd.DataFrame(values, [f"{prefix}{n}" for n in range(samples)], [f"g{n}" for n in range(genes)])
    return Cohort(prefix, expression, expression[[]])


def test_the_command_writes_the_cohort_as_understood_and_reads_its_own_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e.csv").write_text(EXPRESSION.replace("ESR1", "2099").replace("\t", ";").replace(".", ","))
    (tmp_path / "c.tsv").write_text(table(months=[5, 8, -1, 20], event=["Dead", "alive", "Dead", "alive"]))
    assert not main(shlex.split("inspect --expression e.csv --clinical c.tsv --time months --event event --out a"))
    expression, clinical, notes = (
        pd.read_csv(tmp_path / "a" / f"{name}.tsv", sep="\t") for name in ("expression", "clinical", "notes")
    )
    assert expression.iloc[1].to_dict() == {"gene": "ESR1", "S1": 5, "S2": 6.5, "S4": 8.125}
    assert clinical.iloc[:, :3].to_dict("list") == {
        "sample": ["S1", "S2", "S4"],
        "time": [5, 8, 20],
        "event": [1, 0, 0],
    }
    assert "Negative follow-up time: S3." in notes["message"].tolist()
    again = inspect(load(tmp_path / "a" / "expression.tsv", tmp_path / "a" / "clinical.tsv", **SURVIVAL))
    pd.testing.assert_frame_equal(again.tables["expression"], expression, check_dtype=False)


def test_flow_and_baseline():
    cohort = load(
        None, table(y=[*"aabbb", ""], age=[40, 50, 60, "", 75, 1], er=["+", "-", "+", "+", "", "+"]), label="y"
    )
    assert flow_table(cohort).to_numpy().tolist()[1:] == [["No class", 1, 5], ["Analysed", 0, 5]]
    baseline = baseline_table(replace(cohort, covariates=("er",)))
    assert list(baseline)[2:] == ["all (n = 5)", "y a (n = 2)", "y b (n = 3)", "missing"]
    assert baseline.iloc[0].tolist() == ["ER", "+", "3 (75%)", "1 (50%)", "2 (100%)", "1 (20%)"]
    assert baseline_table(load(None, table(age=range(41, 50)))).iloc[0, 2] == "45 (43 to 47)"


def test_median_follow_up_is_by_reverse_kaplan_meier():
    # Censored at 3 of 5 at risk, at 6 of 3 and at 7 of 2: the curve goes 4/5, 8/15, 4/15. The plain median is 5.
    cohort = load(None, table(time=[1, 3, 4, 6, 7, 9], event=[1, 0, 1, 0, 0, 1]), **SURVIVAL)
    assert inspect(cohort).tables["follow_up"]["median"][0] == 7


def test_quality_numbers_match_numpy_and_reach_the_figures():
    cohort = noise()
    result = inspect(cohort, colour_by="g7")
    samples, values = result.tables["samples"], cohort.expression.to_numpy()
    np.testing.assert_allclose(samples[["q1", "median", "q3"]].T, np.quantile(values, [0.25, 0.5, 0.75], axis=1))
    left, sizes, _ = np.linalg.svd(values - values.mean(axis=0))
    np.testing.assert_allclose(samples[["pc1", "pc2"]].abs(), np.abs(left[:, :2] * sizes[:2]), atol=1e-8)
    points = result.figures["pca"].data[0]
    np.testing.assert_array_equal([points.x, points.marker.color], [samples["pc1"], values[:, 7]])
    np.testing.assert_array_equal(result.figures["distributions"].data[2].y, samples["median"])


def test_failed_samples_are_flagged_but_a_subtype_is_not():
    cohort = noise()
    values = cohort.expression.copy()
    values.iloc[:6, :20] += 5
    values.iloc[10] += 3
    values.iloc[11] = values.iloc[11].to_numpy()[::-1]
    values.iloc[12, ::2] = np.nan
    flags = inspect(replace(cohort, expression=values)).tables["samples"].set_index("sample")["outlying"]
    assert flags[flags != ""].to_dict() == {
        "S10": "unlike any other, shifted",
        "S11": "unlike any other",
        "S12": "many gaps",
    }


@pytest.mark.parametrize(
    ("expression", "clinical", "settings"),
    [
        (matrix(["TP53"], ["S1"]), None, {}),
        (matrix(["TP53", "ESR1"], ["gene", "b", "c"], np.ones((2, 3))), None, {}),
        (None, CLINICAL, SURVIVAL),
        (EXPRESSION, table(time=[0] * 4, event=[1] * 4, empty=[""] * 4), SURVIVAL),
        ("gene\tS1\tS2\tS3\nTP53\t\t1\t2\nESR1\t3\t\t5\nPGR\t\t\t\n", CLINICAL, {"label": "event"}),
    ],
)
def test_awkward_cohorts(expression, clinical, settings):
    cohort = load(expression, clinical, **settings)
    assert inspect(cohort).tables["expression"].shape == (len(cohort.genes), len(cohort) + 1)
    assert shared_patients(cohort, cohort)["first"].tolist() == list(cohort.samples)


@pytest.mark.parametrize("genes", [20, 300])
def test_equal_ids_of_different_people_are_not_shared(genes):
    first = noise(genes=genes)
    assert shared_patients(first, noise(genes=genes, seed=1)).empty
    assert shared_patients(first, first.take(np.arange(2)))["evidence"].tolist() == ["id and expression"] * 2
    no_genes = replace(first, expression=first.expression[[]])
    assert set(shared_patients(first, no_genes)["evidence"]) == {"id"}


def test_patients_are_found_under_other_ids_on_another_platform():
    first, second = noise(), noise(seed=1, prefix="T")
    values = second.expression.copy()
    values.iloc[:3] = 0.95 * first.expression.iloc[5:8].to_numpy() + 0.2 * (values.iloc[:3] - values.mean()) + 0.4
    shared = shared_patients(first, replace(second, expression=values * 3 + np.arange(300) % 7))
    assert shared[["first", "second"]].to_numpy().tolist() == [["S5", "T0"], ["S6", "T1"], ["S7", "T2"]]


def test_nki_and_van_t_veer_share_patients_and_unrelated_cohorts_none(external):
    nki, veer, west = (
        load(external / f"breast_{name}" / "expression.tsv.gz") for name in ("nki295", "vantveer78", "west46")
    )
    assert 55 <= len(shared_patients(nki, veer)) <= 64
    assert shared_patients(veer, replace(west, expression=west.expression.set_axis(veer.samples[:46]))).empty


def test_replicates_under_two_ids_are_named():
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (200, 20))
    genes, samples = [f"p{n}_at" for n in range(200)], [f"S{n}" for n in range(20)]
    assert not inspect(load(matrix(genes, samples, values))).notes
    values[:, 7] = values[:, 3] + rng.normal(0, 0.2, 200)
    assert "one patient twice (1): S3 and S7" in " ".join(inspect(load(matrix(genes, samples, values))).notes)
