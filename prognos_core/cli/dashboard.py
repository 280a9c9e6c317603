"""Start the dashboard."""

import argparse
import os
import runpy
import sys

from prognos_core.data.paths import DASHBOARD


def open_dashboard(arguments: argparse.Namespace) -> None:
    flags = [f"--server.address={arguments.address}"]
    if arguments.port is not None:
        flags.append(f"--server.port={arguments.port}")
    if arguments.no_browser:
        flags.append("--server.headless=true")
    for name in ("jobs", "scheduler"):
        if value := getattr(arguments, name):
            os.environ[f"PROGNOS_{name.upper()}"] = str(value)
    # Streamlit's own command, in this process, so that a signal reaches the server itself.
    sys.argv = ["streamlit", "run", str(DASHBOARD / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")
