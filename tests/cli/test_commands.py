import json
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from prognos_core.analyses.catalogue import ANALYSES
from prognos_core.analyses.subtypes.ntp_telling import ntp
from prognos_core.cli import main
from prognos_core.readers.cohort import load_cohort

UNC = ["--example", "breast_unc_gse1992"]


def test_help_imports_no_numerical_library():
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import prognos_core.__main__"
    output = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True).stdout
    assert "validate" in output
    assert not {"numpy", "pandas", "streamlit"} & set(output.split())


@pytest.mark.parametrize("command", ANALYSES)
def test_every_command_lists_its_flags(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert "--expression" in capsys.readouterr().out


@pytest.mark.slow
def test_the_printed_command_repeats_the_python_call(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = {
        "signature": "vantveer_er",
        "distance": "pearson",
        "tracks": ("age", "er"),
        "weighted": False,
        "seed": 4,
    }
    result = ntp(load_cohort(example="breast_unc_gse1992"), **settings)
    assert main(shlex.split(result.provenance.command)[1:]) == 0
    written = pd.read_csv("ntp-result/predictions.tsv", sep="\t")
    assert list(written)[:5] == ["sample", "class", "distance", "p", "fdr"]
    assert written["p"].to_numpy() == pytest.approx(result.tables["predictions"]["p"])
    assert json.loads((tmp_path / "ntp-result/provenance.json").read_text())["command"] == result.provenance.command
    assert "Ordered heatmap" in (tmp_path / "ntp-result/report.html").read_text("utf-8")


@pytest.mark.slow
def test_validate_keeps_its_contract(tmp_path):
    flags = ["--models", "clinical,voting", "--splits", "4", "--test-fraction", "0.25", "--jobs", "1"]
    assert main(["validate", *UNC, *flags, "--out", str(tmp_path)]) == 0
    metrics, predictions = (pd.read_csv(tmp_path / f"{name}.tsv", sep="\t") for name in ("metrics", "predictions"))
    assert list(metrics) == ["model", "metric", "estimate", "low", "high"]
    assert {"c_index", "auc", "accuracy", "brier"} <= set(metrics["metric"])
    assert list(predictions)[:4] == ["model", "split", "sample", "risk"]
    assert len(predictions) == 2 * 4 * 31


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["ntp", *UNC], "--signature"),
        (["ntp", *UNC, "--signature", "vantveer_er", "--draws", "few"], "--draws"),
        (["ntp", *UNC, "--signature", "absent.tsv"], "absent.tsv"),
        (["validate", *UNC, "--models", "oracle"], "no model 'oracle'"),
        (["validate", *UNC, "--models", "clinical", "--horizon", "5000"], "horizon"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(words, message, tmp_path, capsys):
    assert main([*words, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(tmp_path, capsys):
    clinical = tmp_path / "clinical.tsv"
    clinical.write_text(text := "sample\tscore\n" + "".join(f"s{i}\t{i}\n" for i in range(12)))
    assert main(["inspect", "--clinical", str(clinical), "--out", str(tmp_path)]) == 2
    assert clinical.read_text() == text


def test_an_address_beyond_loopback_needs_sign_in(capsys, monkeypatch):
    monkeypatch.setattr("runpy.run_module", lambda *_, **__: pytest.fail("the server was started"))
    assert main(["--address", "0.0.0.0"]) == 2
    assert "--sign-in" in capsys.readouterr().err


@pytest.mark.slow
def test_a_light_command_imports_no_slow_library(tmp_path):
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import prognos_core.__main__"
    words = [sys.executable, "-c", script, "survival", *UNC, "--by", "ESR1", "--out", tmp_path / "out"]
    modules = set(subprocess.run(words, capture_output=True, text=True, check=True).stdout.split())
    assert "pandas" in modules
    assert not {"sklearn", "scipy.stats", "statsmodels", "joblib", "matplotlib", "docx", "streamlit"} & modules


def test_lack_of_memory_is_told(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr("prognos_core.analyses.repeats.repeat_rows", lambda _: bytearray(2**60))
    assert main(["survival", *UNC, "--by", "ESR1", "--out", str(tmp_path / "out")]) == 2
    assert "ran out of memory" in capsys.readouterr().err
