"""Every page and result tab at four widths, light and dark, and by keyboard: `python -m benchmarks.screens FOLDER`.

It prints what a script can see to be wrong, and leaves pictures in the folder for the eye. Needs Chromium.
Names of stops after the folder, such as `survival trees`, shorten the walk.
"""

import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Error, expect, sync_playwright

from benchmarks.outside_data import EXTERNAL
from pages.views.sections import MOST_TABS
from tests.browser import layout
from tests.browser.driver import Dashboard, launch, serve

_THEMES = ("light", "dark")
_CONTROLS = """() => [...document.querySelectorAll("[data-testid=stMain] :is(button, input, summary)")]
  .map((each) => each.ariaLabel || each.textContent)"""


class Walk:
    def __init__(self, app: Dashboard, folder: Path) -> None:
        self.app, self.folder = app, folder
        self.views = self.screens = 0
        self._theme = 0
        self._controls: set[str] = set()
        self._titles: set[str] = set()

    def view(self, name: str, part: str = "", top: str = "h1") -> None:
        """`part` is the open section. One that an earlier result had too is checked at the narrowest width only."""
        page, found = self.app.page, dict[str, list[str]]()
        widths = [390] if part and part in self._titles else list(layout.WIDTHS)
        widths.sort(key=lambda width: abs(width - page.viewport_size["width"]))
        self._titles.add(part)
        self.views += 1
        for width in widths:
            layout.resize(page, width)
            for turn in (0, 1):
                self._theme ^= turn
                page.emulate_media(color_scheme=(theme := _THEMES[self._theme]))
                layout.resize(page, width)
                self.screens += 1
                for fault in layout.faults(page):
                    found.setdefault(fault, []).append(f"{width} {theme}")
            (self.app.main.get_by_role("tablist").last if part else page.locator(top).first).evaluate(
                "top => { top.style.scrollMarginTop = '60px'; top.scrollIntoView() }"
            )
            file = re.sub(r"\W+", "-", f"{self.views:03} {name} {part} {width}")
            page.screenshot(path=self.folder / f"{file}.jpg")
        if (controls := set(page.evaluate(_CONTROLS))) - self._controls:
            self._controls |= controls
            found |= {f"beyond the keyboard: {each}": [] for each in layout.beyond_the_keyboard(page)}
        for fault, where in found.items():
            print(f"{name}, {part}: {fault} {where}", flush=True)

    def page(self, name: str) -> None:
        self.view(name)
        layout.resize(self.app.page, 1280)

    def menu(self, name: str, label: str) -> None:
        """It closes when the window changes, so it is opened at each width."""
        for width in layout.WIDTHS:
            layout.resize(self.app.page, width)
            self.app.click(label)
            self.app.page.screenshot(path=self.folder / f"{name} {width}.jpg")
            self.app.page.keyboard.press("Escape")
        layout.resize(self.app.page, 1280)

    def result(self, name: str) -> None:
        """The form and the verdict, then each tab and each of its sections, opened by keyboard."""
        app = self.app
        self.view(name)
        tabs = app.main.get_by_role("tablist").last.get_by_role("tab")
        if len(titles := tabs.all_inner_texts()) > MOST_TABS:
            print(f"{name}: {len(titles)} tabs, {titles}")
        for at, title in enumerate(titles):
            tabs.nth(at).press("Enter")
            app.settle()
            sections = app.main.locator(f"[class*='st-key-'][class*='--tabs-'] [aria-label='{title}'] button")
            for section in sections.all() or [None]:
                if section:
                    section.press("Enter")
                    app.settle()
                self.view(name, section.inner_text() if section else title)
        layout.resize(app.page, 1280)

    def run(self, name: str, label: str = "Run", few: bool = False) -> None:
        if few:
            self.app.few_splits()
            self.app.unfold()
        self.app.main.locator("[class*=st-key-run-] button").filter(has_text=label).press("Enter")
        self.app.settle()
        self.result(name)


def _start(walk: Walk) -> None:
    walk.page("Start")
    for title in ("Data", "Survival", "Patient", "Across cohorts", "Report"):
        walk.app.go(title)
        walk.page(f"{title}, empty")


def _upload(walk: Walk) -> None:
    """A bad file, then a cohort that has no names for readers."""
    app, files = walk.app, EXTERNAL / "breast_nki295"
    app.go("Data")
    app.tab("Add a cohort")
    app.upload("Expression file", {"name": "bad.tsv", "mimeType": "text/plain", "buffer": b"\x00\xff" * 99})
    walk.page("Bad upload")
    app.click("Start again")
    if files.exists():
        app.upload("Expression file", files / "expression.tsv.gz")
        app.upload("Clinical file", files / "clinical.tsv")
        app.choose("Time column", "dmfs_time")
        app.choose("Event column", "dmfs_event")
        walk.page("Upload")
        app.click("Use this cohort")
        walk.page("Uploaded cohort")
        app.go("Survival")
        for title in ("Curves", "Cox models"):
            app.tab(title)
            walk.page(f"Uploaded cohort, {title}")


def _running(walk: Walk) -> None:
    app = walk.app
    app.go("Clinical + genes")
    app.unfold()
    app.fill("Repeats", 500)
    app.unfold()
    app.button("Run").click()
    app.expect_text("left")
    walk.page("Running")
    app.click("Cancel")


def _subtypes(walk: Walk) -> None:
    app = walk.app
    app.go("Subtypes")
    walk.result("Subtypes")
    app.tab("Derive a signature")
    app.choose("Classes", "ER")
    walk.run("Derive", "Derive")


def _data(walk: Walk) -> None:
    walk.app.go("Data")
    walk.result("Data")
    for title in ("Subgroup", "All cohorts"):
        walk.app.tab(title)
        walk.page(title)


def _survival(walk: Walk) -> None:
    app = walk.app
    app.go("Survival")
    app.choose("Split by", "Signature score")
    walk.result("Curves")
    app.tab("Cox models")
    app.choose("Subgroups and interactions", "Lymph nodes")
    app.click("More settings")
    app.choose("Curved effect", "Age")
    app.page.keyboard.press("Escape")
    walk.menu("Cox options", "More settings")
    walk.result("Cox")
    app.tab("Gene screen")
    walk.run("Screen", "Screen")


def _network(walk: Walk) -> None:
    app = walk.app
    app.go("Network markers")
    walk.run("Markers", few=True)
    app.tab("Build a marker panel")
    for gene in ("AURKA", "ESR1"):
        app.choose("Markers", gene)
    walk.run("Panel", few=True)


def _trees(walk: Walk) -> None:
    walk.app.go("Survival trees")
    walk.app.fill("Metagenes", 30)
    walk.run("Trees", few=True)


def _added_value(walk: Walk) -> None:
    walk.app.go("Clinical + genes")
    walk.run("Clinical + genes", few=True)


def _compare(walk: Walk) -> None:
    app = walk.app
    app.go("Compare")
    walk.run("Compare", few=True)
    for title, label in (
        ("Published scores", "Run"),
        ("Is it overfitted?", "Check"),
        ("Better than random genes?", "Check"),
    ):
        app.tab(title)
        walk.run(title, label, few="overfitted" in title)


def _patient(walk: Walk) -> None:
    app = walk.app
    app.go("Patient")
    app.click("Use the example model and patient")
    walk.page("Patient")
    walk.view("Patient's sheet", top=".st-key-sheet")
    layout.resize(app.page, 1280)
    app.tab("Freeze a model")
    app.choose("Model", "Clinical and a few genes")
    walk.run("Freeze", "Freeze", few=True)


def _external(walk: Walk) -> None:
    app = walk.app
    app.go("Patient")
    app.tab("External validation")
    app.choose("Model", "Example")
    app.choose("Harmonisation", "Another platform")
    app.main.get_by_text("Take absent variables as average", exact=True).click()
    app.settle()
    walk.run("External", "Validate")


def _three_cohorts(app: Dashboard) -> None:
    app.go("Across cohorts")
    if app.button("Use the bundled").count():
        app.click("Use the bundled")
        app.click("Remove Breast cancer, van")


def _across(walk: Walk) -> None:
    app = walk.app
    _three_cohorts(app)
    walk.result("Line up")
    for title in ("One factor", "Every gene", "Every method"):
        app.tab(title)
        walk.run(title)


def _model_across(walk: Walk) -> None:
    app = walk.app
    _three_cohorts(app)
    app.tab("A frozen model")
    app.choose("Model", "Example")
    app.choose("Harmonisation", "Another platform")
    app.unfold()
    app.main.get_by_text("Take absent variables as average", exact=True).first.click()
    app.settle()
    walk.run("A frozen model", "Validate")


def _report(walk: Walk) -> None:
    walk.app.go("Report")
    walk.result("Report")
    walk.app.tab("Project file")
    walk.page("Project file")


STOPS: tuple[Callable[[Walk], None], ...] = (
    *(_survival, _patient, _external, _across, _model_across, _subtypes, _data),
    *(_network, _trees, _added_value, _compare, _report, _running, _upload),
)


def main(folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as home, serve(Path(home), "--jobs", "1") as server, sync_playwright() as play:
        walk = Walk(Dashboard(launch(play), server.url), folder)
        if not names or "start" in names:
            _start(walk)
        walk.app.go("Start")
        walk.app.example("breast_unc_gse1992")
        for stop in STOPS:
            if not names or stop.__name__[1:] in names:
                try:
                    stop(walk)
                except (Error, AssertionError) as error:
                    print(f"{stop.__name__[1:]} broke off: {error}", flush=True)
                    walk.page("Broken off")
        print(f"{walk.views} views on {walk.screens} screens.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
