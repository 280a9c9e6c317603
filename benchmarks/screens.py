"""Every page and result tab at four widths, light and dark, and by keyboard: `python -m benchmarks.screens FOLDER`.

It prints what a script can see to be wrong, and leaves pictures in the folder for the eye. Needs Chromium.
"""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from pages.views.sections import MOST_TABS
from tests.browser import layout
from tests.browser.driver import Dashboard, serve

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

    def view(self, name: str, part: str = "") -> None:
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
            (self.app.main.get_by_role("tablist").last if part else page.locator("h1").first).evaluate(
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
    walk.app.go("Data")
    walk.page("Data, empty")
    walk.app.go("Start")
    walk.app.example("breast_unc_gse1992")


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
    app.tab("Freeze a model")
    app.choose("Model", "Clinical and a few genes")
    walk.run("Freeze", "Freeze", few=True)
    app.tab("External validation")
    app.choose("Model", "Example")
    app.choose("Harmonisation", "Another platform")
    walk.run("External", "Validate")


def _across(walk: Walk) -> None:
    app = walk.app
    app.go("Across cohorts")
    app.click("Use the bundled breast cohorts")
    app.click("Remove Breast cancer, van")
    walk.result("Line up")
    for title in ("One factor", "Every gene", "Every method"):
        app.tab(title)
        walk.run(title)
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
    *(_start, _survival, _patient, _across, _subtypes, _data),
    *(_network, _trees, _added_value, _compare, _report),
)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as home, serve(Path(home)) as server, sync_playwright() as play:
        walk = Walk(Dashboard(play.chromium.launch(executable_path=shutil.which("chromium")), server.url), folder)
        for stop in STOPS:
            stop(walk)
        print(f"{walk.views} views on {walk.screens} screens.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
