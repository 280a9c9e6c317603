import os

import pandas as pd
import pytest

from prognos_core.cli import main
from tests.frozen.write_fixtures import FIXTURES, new_patients, training_cohort, write_cohort

NEW = ["--expression", str(FIXTURES / "new_expression.tsv"), "--clinical", str(FIXTURES / "new_clinical.tsv")]


@pytest.fixture
def fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ["fit", *write_cohort(training_cohort(), "train").arguments(), "--model", "ridge", "--jobs", "1"]


@pytest.mark.slow
def test_fit_then_predict(fit, tmp_path):
    assert main([*fit, "--out", "m.prognos"]) == 0
    assert main(["predict", "m.prognos", *NEW, "--out", "out"]) == 0
    table, expected = pd.read_csv("out/predictions.tsv", sep="\t"), pd.read_csv(FIXTURES / "ridge.tsv", sep="\t")
    assert list(table.columns[:5]) == ["sample", "risk", "probability", "low", "high"]
    pd.testing.assert_frame_equal(table.iloc[:, :3], expected.iloc[:, :3], rtol=1e-6)
    # The fixture's interval, from release 0.1.0, allows for the calibration alone.
    assert ((table["low"] < expected["low"]) & (table["high"] > expected["high"])).all()
    assert (tmp_path / "out" / "report.html").is_file()
    assert main(["predict", "--model", "m.prognos", *NEW, "--horizon", "5", "--out", "early"]) == 0
    assert (pd.read_csv("early/predictions.tsv", sep="\t")["probability"] < table["probability"]).all()


def test_a_failed_write_leaves_the_earlier_file(fit, tmp_path, monkeypatch, capsys):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m.prognos").write_bytes(earlier := (FIXTURES / "boost.prognos").read_bytes())
    before = sorted(os.listdir())
    monkeypatch.setattr(os, "fsync", full)
    assert main([*fit, "--out", "m.prognos"]) == 2
    assert "No space left" in capsys.readouterr().err
    assert (tmp_path / "m.prognos").read_bytes() == earlier
    assert sorted(os.listdir()) == before


def test_an_unsuitable_sample_ends_with_the_reason_and_writes_nothing(tmp_path, capsys):
    (2 ** new_patients().expression.iloc[:1]).round().T.to_csv(tmp_path / "counts.tsv", sep="\t")
    words = ["--expression", str(tmp_path / "counts.tsv"), "--out", str(tmp_path / "out")]
    assert main(["predict", str(FIXTURES / "ridge.prognos"), *words]) == 2
    assert "raw counts" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
    for model, reason in (([], "Name the model file"), (["lost.prognos"], "neither a file")):
        assert main(["predict", *model, *words]) == 2
        assert reason in capsys.readouterr().err
