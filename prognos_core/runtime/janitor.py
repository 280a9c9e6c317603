"""Leave no worker and no copy of the matrix behind, however this process ends.

A killed process cannot tidy up, and joblib's own tracker dies with the terminal or the process group. So the workers,
and this file run as a program in a session of its own, each wait on a pipe that only this process holds open.
"""

import atexit
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

_SHARED_MEMORY = Path("/dev/shm")
# As in joblib: a container's shared memory is often too small for a matrix.
_LEAST_SHARED_BYTES = 2 * 10**9


def _end_with_parent(lifeline: Connection) -> None:
    def watch() -> None:
        try:
            lifeline.recv_bytes()
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@cache
def pool_options() -> dict[str, Any]:
    """For joblib's `Parallel`. The first call starts the janitor."""
    roomy = os.access(_SHARED_MEMORY, os.W_OK) and shutil.disk_usage(_SHARED_MEMORY).free > _LEAST_SHARED_BYTES
    root = Path(os.environ.get("JOBLIB_TEMP_FOLDER") or (_SHARED_MEMORY if roomy else tempfile.gettempdir()))
    root.mkdir(parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(prefix="prognos-", dir=root.absolute())
    janitor = subprocess.Popen(
        [sys.executable, "-I", __file__, folder, str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    lifeline, held_end = multiprocessing.Pipe(duplex=False)

    @atexit.register
    def dismiss() -> None:
        held_end.close()
        shutil.rmtree(folder, ignore_errors=True)
        janitor.kill()
        janitor.communicate()

    return {"temp_folder": folder, "initializer": _end_with_parent, "initargs": (lifeline,)}


def _sweep_after_parent(folder: str, parent: str) -> None:
    # A service manager sends this to every process at once.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.stdin.read()
    # The workers let go of the files, and joblib's tracker goes first if it has survived.
    time.sleep(0.5)
    shutil.rmtree(folder, ignore_errors=True)
    for semaphore in _SHARED_MEMORY.glob(f"sem.loky-{parent}-*"):
        semaphore.unlink(missing_ok=True)


if __name__ == "__main__":
    _sweep_after_parent(*sys.argv[1:])
