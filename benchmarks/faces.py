"""Every analysis at its defaults, timed through Python, the command and the page."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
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
    """`page`, `tab`, `choices` and `button` are the way to it in the dashboard."""

    settings: dict[str, Any] = field(default_factory=dict)
    page: str = ""
    tab: str = ""
    button: str = "Run"
    choices: tuple[tuple[str, str], ...] = ()


_PATIENCE = 3_600_000
_SMID = (("Signature", "Smid"),)
_FROZEN = (("Model", "Frozen here"),)
TASKS = {
    "inspect": Task({}, "Data"),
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
    "compare": Task({}, "Compare"),
    "validate": Task({}, "Compare", choices=(("Models", "consensus"),)),
    "scores": Task({}, "Compare", "Published scores"),
    "overfitting": Task({}, "Compare", "Is it overfitted?", "Check"),
    "random-signatures": Task({"signature": SIGNATURE}, "Compare", "Better than random genes?", "Check", _SMID),
    "fit": Task({}, "Patient", "Freeze a model", "Freeze"),
    "external": Task({"model": "model.prognos"}, "Patient", "External validation", "Validate", _FROZEN),
    "predict": Task({"model": "model.prognos"}, "Patient", "One patient", "Go on without"),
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
        while not done.is_set():
            with suppress(psutil.Error):
                family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
                peak[0] = max(peak[0], sum(member.memory_full_info().pss for member in family) / 1e9)
            done.wait(0.5)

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
    load = lru_cache(1)(load_cohort)
    for command in commands:
        # A copy, so that no call finds the cohort's digest ready.
        cohort, settings = replace(load(_data(folder, command))), _settings(folder, command)
        began = time.perf_counter()
        load_analysis(command)(cohort, settings)
        yield command, time.perf_counter() - began


def _load(app: Dashboard, files: Path) -> None:
    app.upload("Expression file", files / "expression.tsv")
    app.upload("Clinical file", files / "clinical.tsv")
    app.button("Use this cohort").click()


def _reach(app: Dashboard, folder: Path, command: str) -> Callable[[], None]:
    """Goes to the analysis and fills in its form. Gives the step that starts it."""
    task = TASKS[command]
    if command == "external":
        app.go("Data")
        app.tab("Add a cohort")
        _load(app, folder / "new")
        app.settle()
    if not task.button and not task.tab:
        return lambda: app.go(task.page)
    app.go(task.page)
    if not task.button:
        return lambda: app.tab(task.tab)
    if task.tab:
        app.tab(task.tab)
    if command == "validate":
        app.main.get_by_role("button", name="Clear all").first.click()
        app.settle()
    for label, option in task.choices:
        app.choose(label, option)
    if command == "inspect":
        return lambda: _load(app, folder / "training")
    if command == "predict":
        return lambda: (app.upload("Sample", folder / "new/expression.tsv"), app.main.get_by_text(task.button).click())
    return app.button(task.button).click


def by_page(folder: Path, commands: list[str]) -> Iterator[tuple[str, float, float]]:
    """Seconds from the click or upload to the result in Chromium, and the peak memory of the one server."""
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright, serve(folder) as server:
        app = Dashboard(playwright.chromium.launch(executable_path=which("chromium")), server.url)
        app.context.set_default_timeout(600_000)
        for command in dict.fromkeys(["inspect", *commands]):
            start, done = _reach(app, folder, command), app.main.get_by_role("tab", name="Download", exact=True)
            with peak_memory(server.process.pid) as peak:
                began = time.perf_counter()
                start()
                expect(app.main.get_by_text("This result is stale").or_(app.button("Cancel"))).to_have_count(0)
                expect(app.button("Print") if command == "predict" else done).to_be_visible()
                seconds = time.perf_counter() - began
                app.settle()
            yield command, seconds, peak[0]
        app.check_and_close()
