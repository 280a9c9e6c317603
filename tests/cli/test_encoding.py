import os
import subprocess
import sys

import pytest

from tests.cohorts import make_cohort

pytestmark = pytest.mark.slow


def test_redirected_output_is_whole_under_a_windows_code_page(tmp_path):

    outcome = make_cohort(40, 5).outcome
    rows = (f"p{at}\t{outcome.time[at]}\t{outcome.event[at]:d}\t{at}\n" for at in range(40))
    (tmp_path / "c.tsv").write_text("sample\ttime\tevent\tcells ≥ 2 μm\n" + "".join(rows), "utf-8")
    python = [sys.executable, "-m", "prognos_core"]
    flags = ["--clinical", tmp_path / "c.tsv", "--time", "time", "--event", "event", "--out", tmp_path / "out"]
    run = subprocess.run(
        [*python, "survival", *flags, "--by", "cells ≥ 2 μm", "--jobs", "1"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert run.returncode == 0, run.stderr
    assert "cells ≥ 2 μm" in run.stdout.decode("utf-8")


def test_a_closed_pipe_spoils_no_result(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    words = ["survival", "--example", "clinical_rotterdam", "--by", "age", "--out", tmp_path / "out"]
    run = subprocess.run([sys.executable, "-m", "prognos_core", *words], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "out" / "report.html").is_file()
