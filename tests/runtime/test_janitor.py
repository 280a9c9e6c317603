"""What is left after a parallel run has been killed."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from prognos_core.runtime.workers import usable_cores
from tests.waiting import soon

# The command, with an analysis that holds a matrix in two workers for an hour.
RUN = """
import os, sys, time, types
import numpy as np
from prognos_core.cli import main
from prognos_core.runtime.workers import computing, run_tasks

def hold(matrix, task):
    print(flush=True)
    time.sleep(3600)

def run_analysis(arguments):
    with computing(jobs=2):
        list(run_tasks(hold, (np.ones((500, 500)),), range(2), None, heavy=True))

sys.modules["prognos_core.cli.run"] = types.SimpleNamespace(run_analysis=run_analysis, add_analysis_flags=lambda *_: 0)
sys.exit(main(["validate"]))
"""


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.skipif(os.name != "posix" or usable_cores(2) < 2, reason="needs process groups and two cores")
@pytest.mark.parametrize(
    ("name", "group"), [("SIGHUP", True), ("SIGTERM", False), ("SIGKILL", False), ("SIGKILL", True)]
)
def test_a_killed_run_leaves_no_worker_and_no_matrix(name, group, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", RUN],
        env=os.environ | {"JOBLIB_TEMP_FOLDER": str(tmp_path)},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as command:
        assert [command.stdout.readline() for _ in range(2)] == [b"\n"] * 2
        children = psutil.Process(command.pid).children(recursive=True)
        try:
            assert max(path.stat().st_size for path in tmp_path.rglob("*")) > 8 * 500 * 500
            (os.killpg if group else os.kill)(command.pid, getattr(signal, name))
            assert command.wait(30) != 0
            soon(lambda: not any(map(running, children)), 15)
            assert list(filter(running, children)) == []
            assert list(tmp_path.iterdir()) == []
            assert list(Path("/dev/shm").glob(f"*-{command.pid}-*")) == []
        finally:
            for process in filter(running, children):
                process.kill()
            command.kill()
