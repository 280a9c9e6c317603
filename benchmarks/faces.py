"""Every analysis at its defaults, timed through Python, the command and the page."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from shutil import which
from typing import Any

import psutil
from playwright.sync_api import expect, sync_playwright

from benchmarks.synthetic_files import MARKERS, SIGNATURE
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.readers.cohort import load_cohort
from prognos_core.readers.settings import DataSettings
from tests.browser.driver import Dashboard, serve


@dataclass(frozen=True)
class Task:
    """`page`, `tab`, `choices` and `button` are the way to it in the dashboard, if it has a button there."""

    settings: dict[str, Any] = field(default_factory=dict)
    page: str = ""
    tab: str = ""
    button: str = "Run"
    choices: tuple[tuple[str, str], ...] = ()


_SMID = (("Signature", "Smid"),)
TASKS = {
    "inspect": Task(),
    "survival": Task({"by": MARKERS[0]}, "Survival", button=""),
    "cox": Task({"by": MARKERS[0]}, "Survival", "Cox models", ""),
    "screen": Task({}, "Survival", "Gene screen", "Screen"),
    "ntp": Task({"signature": SIGNATURE}, "Subtypes", choices=_SMID),
    "signature": Task({"by": "subtype"}, "Subtypes", "Derive a signature", "Derive", (("Classes", "subtype"),)),
    "rank": Task({}, "Network markers", "Rank only"),
    "markers": Task({}, "Network markers", "Find and test a signature"),
    "panel": Task(
        {"candidates": MARKERS},
        "Network markers",
        "Build a marker panel",
        choices=tuple(("Markers", m) for m in MARKERS),
    ),
    "trees": Task({}, "Survival trees"),
    "added-value": Task({}, "Clinical + genes"),
    "validate": Task(),
    "compare": Task({}, "Compare"),
    "overfitting": Task({}, "Compare", "Is it overfitted?", "Check"),
    "random-signatures": Task({"signature": SIGNATURE}, "Compare", "Better than random genes?", "Check", _SMID),
    "fit": Task({}, "Patient", "Freeze a model", "Freeze"),
    "external": Task({"model": "model.prognos"}),
    "predict": Task({"model": "model.prognos"}),
}


def _data(folder: Path, command: str) -> DataSettings:
    files = folder / ("new" if command in ("external", "predict") else "training")
    outcome = {"time": "months", "event": "event", "covariates": ("age", "grade")}
    return DataSettings(expression=files / "expression.tsv", clinical=files / "clinical.tsv", **outcome)


def _settings(folder: Path, command: str) -> Any:
    values = {name: folder / value if name == "model" else value for name, value in TASKS[command].settings.items()}
    return load_analysis(command).settings(**values)


@contextmanager
def peak_memory(pid: int) -> Iterator[list[float]]:
    """The most GB that a process and its workers held together, with shared pages counted once."""
    peak, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            with suppress(psutil.Error):
                family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
                peak[0] = max(peak[0], sum(member.memory_full_info().pss for member in family) / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def by_command(folder: Path, commands: list[str]) -> Iterator[tuple[str, float, float]]:
    """Seconds from start to exit, with reading and writing, and peak memory."""
    for command in commands:
        out = folder / ("model.prognos" if command == "fit" else "out")
        words = [command, *_data(folder, command).arguments(), *_settings(folder, command).arguments(), "--out", out]
        began = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "prognos_core", *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        with peak_memory(process.pid) as peak:
            errors = process.communicate()[1]
        if process.returncode:
            raise RuntimeError(errors.decode())
        yield command, time.perf_counter() - began, peak[0]


def by_python(folder: Path, commands: list[str]) -> Iterator[tuple[str, float]]:
    """Seconds for the call, with the cohort in memory. Run after `by_command`, which leaves the model file."""
    for command in commands:
        cohort, settings = load_cohort(_data(folder, command)), _settings(folder, command)
        began = time.perf_counter()
        load_analysis(command)(cohort, settings)
        yield command, time.perf_counter() - began


@contextmanager
def _timed(seconds: dict[str, float], name: str, app: Dashboard) -> Iterator[None]:
    began = time.perf_counter()
    yield
    expect(app.main.get_by_role("tab", name="Download", exact=True)).to_be_visible(timeout=7_200_000)
    seconds[name] = time.perf_counter() - began
    app.settle()


def by_page(folder: Path, commands: list[str]) -> dict[str, float]:
    """Seconds from the click to the result in Chromium. `inspect` runs from the upload to the cohort's overview."""
    seconds: dict[str, float] = {}
    expect.set_options(timeout=600_000)
    with sync_playwright() as playwright, serve(folder) as server:
        app = Dashboard(playwright.chromium.launch(executable_path=which("chromium")), server.url, "data")
        app.context.set_default_timeout(600_000)
        with _timed(seconds, "inspect", app):
            app.upload("Expression file", folder / "training/expression.tsv")
            app.upload("Clinical file", folder / "training/clinical.tsv")
            app.button("Use this cohort").click()
        for command in (command for command in commands if TASKS[command].page):
            task = TASKS[command]
            if not task.button:
                with _timed(seconds, command, app):
                    app.tab(task.tab) if task.tab else app.go(task.page)
                continue
            app.go(task.page)
            if task.tab:
                app.tab(task.tab)
            for label, option in task.choices:
                app.choose(label, option)
            with _timed(seconds, command, app):
                app.button(task.button).click()
        app.check_and_close()
    return seconds
