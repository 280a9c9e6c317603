"""How soon things answer, and what a second core gives. Run as a module, it lists every step that it timed."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import which
from typing import Any

import pandas as pd
import psutil
from playwright.sync_api import Browser, expect, sync_playwright

from benchmarks.synthetic_files import write_cohort
from benchmarks.timing import markdown
from prognos_core.analyses.evaluation.validate_telling import validate
from prognos_core.readers.cohort import load_cohort
from tests.browser.driver import Dashboard, serve

_EXAMPLE, _UPLOAD = "UNC", "20,000 x 200"
_RUNS = {"Network markers": 30, "Survival trees": 30, "Clinical + genes": 20, "Compare": 60}
_SWITCH, _VIEW = "page switch", "change of view"

# In the browser: from the first click or key of a step to the frame that shows the last change to the page.
_CLOCK = """() => {
  let input = 0, changed = 0, drawn = 0;
  for (const type of ["pointerup", "keydown"]) addEventListener(type, (event) => (input ||= event.timeStamp), true);
  const change = () => {
    changed = performance.now();
    requestAnimationFrame(() => setTimeout(() => (drawn = performance.now())));
  };
  const main = (node) => (node.closest ? node : node.parentElement)?.closest("[data-testid=stMain], [role=dialog]");
  new MutationObserver((records) => {
    if (records.some((record) => record.attributeName === "data-test-script-state" || main(record.target))) change();
  }).observe(document.body, {subtree: true, childList: true, characterData: true, attributes: true});
  const busy = `[data-testid=stApp]:not([data-test-script-state=notRunning]), [data-stale=true],
    [data-testid=stProgress], [data-testid=stSkeleton], [data-testid=stPlotlyChart]:not(:has(.main-svg))`;
  window.startStep = () => (input = 0);
  window.secondsToDraw = () => drawn > changed && performance.now() - drawn > 500 && !document.querySelector(busy)
    && [(drawn - input) / 1000];
}"""


class Stopwatch:
    """Times steps in one browser. The CPU times and the bytes sent say where a slow step's time went."""

    def __init__(self, browser: Browser, server: Any, cohort: str) -> None:
        self.app, self.cohort = Dashboard(browser, server.url), cohort
        self.rows: list[dict[str, Any]] = []
        self._server, self._sent = psutil.Process(server.process.pid), list[int]()
        page = self.app.page
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: self._sent.append(len(frame))))
        page.reload()
        self.app.settle()
        page.evaluate(_CLOCK)
        self._tools = self.app.context.new_cdp_session(page)
        self._tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def _spent(self) -> pd.Series:
        metrics = {each["name"]: each["value"] for each in self._tools.send("Performance.getMetrics")["metrics"]}
        cpu = {"Server CPU, s": sum(self._server.cpu_times()[:2]), "Browser CPU, s": metrics["TaskDuration"]}
        return pd.Series(cpu | {"Sent, MB": sum(self._sent) / 1e6})

    @contextmanager
    def step(self, kind: str, name: str) -> Iterator[None]:
        self.app.page.evaluate("startStep()")
        before = self._spent()
        yield
        self.app.settle()
        (seconds,) = self.app.page.wait_for_function("secondsToDraw()", polling=100).json_value()
        self.rows.append(
            {"Cohort": self.cohort, "Kind": kind, "Step": name, "Seconds": seconds, **self._spent() - before}
        )

    def view(self, name: str, action: Callable[..., object], *arguments: object) -> None:
        with self.step(_VIEW, name):
            action(*arguments)

    def tabs(self, page: str) -> None:
        """Each tab of the result, ending with the first."""
        first, *others = self.app.main.get_by_role("tablist").last.get_by_role("tab").all_inner_texts()
        for title in (*others, first):
            self.view(f"{page}: {title}", self.app.tab, title)

    def switches(self, state: str) -> None:
        first, *others = self.app.page.get_by_test_id("stSidebarNavLink").all_inner_texts()
        for title in (*others, first):
            with self.step(_SWITCH, f"{title}, {state}"):
                self.app.go(title)


def _wall(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _survival(watch: Stopwatch) -> None:
    app = watch.app
    app.go("Survival")
    watch.view("Survival: another gene", app.fill, "Gene", "ESR1")
    for split in ("Best cut", "Slider"):
        watch.view(f"Survival: {split}", app.main.get_by_text(split, exact=True).click)
    watch.view("Survival: a dragged cut", app.main.get_by_test_id("stSlider").click)
    watch.view("Survival: a second factor", app.choose, "Then by", "Clinical factor")
    watch.tabs("Survival")
    watch.view("Survival: Cox models", app.tab, "Cox models")
    app.tab("Gene screen")
    app.click("Screen")
    watch.view("Gene screen: another gene", app.choose, "Gene, of the strongest", "B")
    watch.tabs("Gene screen")
    watch.view("Survival: Curves", app.tab, "Curves")


def _models(watch: Stopwatch) -> None:
    app = watch.app
    for title in _RUNS:
        app.go(title)
        with watch.step("run", title):
            app.click("Run")
        watch.tabs(title)
    app.tab("ROC")
    watch.view("Compare: another horizon", app.fill, "Horizon (months)", 36)
    app.go("Clinical + genes")
    app.tab("ROC")
    watch.view("Clinical + genes: the ROC threshold", app.main.locator(".slider-rail-touch-rect").click)
    app.go("Survival trees")
    watch.view("Survival trees: another tree", app.main.get_by_test_id("stNumberInputStepUp").last.click)
    app.go("Network markers")
    for view in ("Plain:", "Power:"):
        watch.view(f"Network markers: {view[:-1]} graph", app.main.get_by_text(view).click)
    watch.view("Network markers: a module", app.choose, "Focus on a module", "genes linked")
    app.page.get_by_role("button", name="Clear value").first.click()
    app.settle()


def _walk(watch: Stopwatch) -> None:
    """From a result on the Subtypes page."""
    watch.tabs("Subtypes")
    watch.switches("first visit")
    _survival(watch)
    _models(watch)
    watch.switches("with results")


def _on_example(watch: Stopwatch) -> None:
    app = watch.app
    with watch.step("example", "From an example's button to its heatmap"):
        app.example("breast_unc_gse1992")
    _walk(watch)
    app.go("Compare")
    app.unfold()
    app.fill("Repeats", 500)
    app.button("Run").click()
    app.page.wait_for_timeout(4000)
    with watch.step("cancel", "Cancel"):
        app.click("Cancel")


def _on_upload(watch: Stopwatch, folder: Path) -> None:
    app = watch.app
    write_cohort(folder, 20_000, 200, seed=1)
    app.go("Data")
    app.upload("Expression file", folder / "expression.tsv")
    app.upload("Clinical file", folder / "clinical.tsv")
    app.click("Use this cohort")
    app.go("Subtypes")
    app.choose("Signature", "Smid")
    app.click("Run")
    _walk(watch)


def steps() -> pd.DataFrame:
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=which("chromium"))
        first, began = browser.new_page(), time.perf_counter()
        with serve(Path(folder)) as server:
            first.goto(server.url)
            first.get_by_text("Or start from an example").wait_for()
            start = {"Cohort": _EXAMPLE, "Kind": "start", "Step": "", "Seconds": time.perf_counter() - began}
            first.close()
            _on_example(example := Stopwatch(browser, server, _EXAMPLE))
            example.app.check_and_close()
            _on_upload(upload := Stopwatch(browser, server, _UPLOAD), Path(folder, "cohort"))
            upload.app.check_and_close()
    return pd.DataFrame([start, *example.rows, *upload.rows])


def responses() -> pd.DataFrame:
    command = [sys.executable, "-m", "prognos_core", "--help"]
    rows = [("`prognos --help`", "under 0.5 s", _wall(lambda: subprocess.run(command, stdout=subprocess.DEVNULL)))]
    timed = steps().set_index(["Cohort", "Kind", "Step"])["Seconds"].sort_index()
    rows.append(("From the command to the first page", "under 3 s", timed[_EXAMPLE, "start"].item()))
    rows.append(("From an example's button to its heatmap", "under 5 s", timed[_EXAMPLE, "example"].item()))
    for cohort in (_EXAMPLE, _UPLOAD):
        for kind in (_SWITCH, _VIEW):
            each = timed[cohort, kind]
            rows.append((f"A {kind} on {cohort}: the median of {len(each)}", "under 1 s", each.median()))
            rows.append((f"A {kind} on {cohort}: the slowest ({each.idxmax()})", "under 1 s", each.max()))
    rows += [(f"{title} on UNC", f"under {limit} s", timed[_EXAMPLE, "run"][title]) for title, limit in _RUNS.items()]
    rows.append(("Cancel", "under 2 s", timed[_EXAMPLE, "cancel"].item()))
    return pd.DataFrame(rows, columns=["What", "Aim", "Seconds"])


def second_core() -> float:
    """How much faster 100 consensus fits on the UNC example are with two workers than with one, start-up included."""
    cohort = load_cohort(example="breast_unc_gse1992")
    one, two = (_wall(lambda jobs=jobs: validate(cohort, repeats=20, jobs=jobs)) for jobs in (1, 2))
    return one / two


if __name__ == "__main__":
    print(markdown(steps(), ".2f"))
