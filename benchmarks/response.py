"""How soon things answer, and what a second core gives."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from shutil import which

import pandas as pd
from playwright.sync_api import expect, sync_playwright

from prognos_core.analyses.validate import validate
from prognos_core.readers.cohort import load_cohort
from tests.browser.driver import Dashboard, serve


def _wall(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _click_until(app: Dashboard, click: Callable[[], object], selector: str) -> float:
    appeared = app.page.locator(selector).first
    seconds = _wall(lambda: (click(), appeared.wait_for()))
    app.settle()
    return seconds


def responses() -> pd.DataFrame:
    command = [sys.executable, "-m", "prognos_core", "--help"]
    rows = [("`prognos --help`", "under 0.5 s", _wall(lambda: subprocess.run(command, stdout=subprocess.DEVNULL)))]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=which("chromium"))
        first, began = browser.new_page(), time.perf_counter()
        with serve(Path(folder)) as server:
            first.goto(server.url)
            first.get_by_text("Or start from an example").wait_for()
            rows.append(("From the command to the first page", "under 3 s", time.perf_counter() - began))
            app = Dashboard(browser, server.url)
            page, plot = app.page, ".js-plotly-plot .main-svg"
            example = page.locator(".st-key-example-breast_unc_gse1992 button")
            rows.append(
                ("From an example's button to its heatmap", "under 5 s", _click_until(app, example.click, plot))
            )
            tab = page.get_by_role("tab", name="Kaplan-Meier")
            rows.append(("To another view of a result", "under 1 s", _click_until(app, tab.click, "text=At risk")))
            links = page.get_by_test_id("stSidebarNavLink")
            for visit in ("first", "later"):
                switches = {
                    title: _click_until(app, links.nth(index).click, f"h1:has-text('{title}')")
                    for index, title in enumerate(links.all_inner_texts())
                    if index
                }
                rows.append((f"The slowest page switch, {visit} visit", "under 1 s", max(switches.values())))
            app.go("Clinical + genes")
            rows.append(("Clinical + genes on UNC", "under 20 s", _click_until(app, app.button("Run").click, plot)))
            for title, limit in (("Network markers", 30), ("Survival trees", 30), ("Compare", 60)):
                app.go(title)
                seconds = _click_until(app, app.button("Run").click, "role=tab[name='Download']")
                rows.append((f"{title} on UNC", f"under {limit} s", seconds))
            app.unfold()
            app.fill("Repeats", 500)
            app.button("Run").click()
            page.wait_for_timeout(4000)
            rows.append(("Cancel", "under 2 s", _click_until(app, app.button("Cancel").click, "text=Cancelled")))
    return pd.DataFrame(rows, columns=["What", "Aim", "Seconds"])


def second_core() -> float:
    """How much faster 100 consensus fits on the UNC example are with two workers than with one, start-up included."""
    cohort = load_cohort(example="breast_unc_gse1992")
    one, two = (_wall(lambda jobs=jobs: validate(cohort, repeats=20, jobs=jobs)) for jobs in (1, 2))
    return one / two
