"""Remake most of the manual's pictures: `python -m benchmarks.manual_pictures [NAME ...]`. Needs Chromium."""

import io
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

import prognos_core as pg
from prognos_core.data.paths import ASSETS
from prognos_core.figures.saving.files import figure_bytes
from tests.browser.driver import Dashboard, launch, serve

IMAGES = Path(__file__).parents[1] / "docs/images"
UNC, NORWAY, DUKE = "breast_unc_gse1992", "breast_norway_gse4335", "breast_duke_gse3143"
_WIDTH = 800
_read = pg.read_cohort


def _norway_to_duke() -> pg.Result:
    return pg.external(
        _read(DUKE), model=pg.fit(_read(NORWAY), jobs=1).model, harmonise="standardise", average_absent=True, jobs=1
    )


def _worked_example() -> pg.Result:
    model = pg.fit(_read("breast_vantveer78"), model="ridge", jobs=1).model
    cohorts = pg.load_cohorts({"UNC": UNC, "Norway": NORWAY, "Duke": DUKE})
    return pg.external(cohorts, model=model, map=("er_level=er", "er_level:>0=1"), harmonise="standardise", jobs=1)


# By picture: the result, and its figure.
FIGURES: dict[str, tuple[Callable[[], pg.Result], str]] = {
    "survival": (lambda: pg.survival(_read(UNC), by="AURKA"), "survival"),
    "cox": (lambda: pg.cox(_read(UNC), by="AURKA"), "forest"),
    "incidence": (lambda: pg.survival(_read("clinical_rotterdam"), by="node"), "survival"),
    "scores": (lambda: pg.scores(_read(UNC), scores=("ggi", "gene70"), mine="sotiriou_grade", jobs=1), "adjusted"),
    "pooled": (lambda: pg.pool(pg.load_cohorts({"UNC": UNC, "Norway": NORWAY, "Duke": DUKE}), by="AURKA"), "forest"),
    "worked-example": (_worked_example, "adjusted_ratio"),
    "external": (_norway_to_duke, "calibration"),
    "nomogram": (lambda: pg.fit(_read(DUKE), model="lasso", candidates=("ESR1", "ERBB2", "MKI67"), jobs=1), "nomogram"),
    "tree": (lambda: pg.trees(_read(NORWAY), repeats=1, jobs=1), "tree"),
    "gain": (lambda: pg.added_value(_read(NORWAY), repeats=1, gene_counts=(200,), jobs=1), "gain"),
    "roc": (lambda: pg.validate(_read(DUKE), models=("clinical", "ridge"), jobs=1), "roc"),
}


def _save(name: str, png: bytes, width: int) -> None:
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.thumbnail((width, 2 * width), Image.Resampling.LANCZOS)
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(IMAGES / f"{name}.png", optimize=True)


def _shoot(app: Dashboard, name: str, height: int) -> None:
    """In full colour: a palette would tint the sidebar."""
    app.screenshot(IMAGES / f"{name}.png", height)


@contextmanager
def _dashboard(path: str) -> Iterator[Dashboard]:
    expect.set_options(timeout=60_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(Path(folder), "--jobs", "1") as server,
        sync_playwright() as play,
    ):
        yield Dashboard(launch(play), server.url, path)


def _shoot_result(app: Dashboard, name: str, height: int) -> None:
    app.page.wait_for_timeout(1500)
    app.page.locator(".st-key-result").evaluate("result => result.scrollIntoView()")
    _shoot(app, name, height)


def _examples() -> None:
    with _dashboard("") as app:
        _shoot(app, "start", 720)
        app.example(UNC)
        _shoot_result(app, "subtypes", 1040)
        app.go("Start")
        app.click("Power graph")
        _shoot_result(app, "power-graph", 1040)


def _compare() -> None:
    with _dashboard("compare") as app:
        app.click("Use the example")
        app.click("Run")
        _shoot_result(app, "compare", 900)


def _screens() -> None:
    with _dashboard("patient") as app:
        app.click("Use the example model and patient")
        app.page.set_viewport_size({"width": 1280, "height": 2000})
        app.traces(3)
        app.page.wait_for_timeout(1500)
        _save("patient", app.page.locator(".st-key-sheet").screenshot(), 1280)
        app.fill("Age (years)", 600)
        _shoot(app, "refusal", 640)
        app.go("Data")
        app.upload("Expression file", ASSETS / "cohorts" / UNC / "expression.tsv.gz")
        app.upload("Clinical file", ASSETS / "cohorts" / UNC / "clinical.tsv")
        app.expect_text("Use this cohort")
        _shoot(app, "data", 900)


def _report() -> None:
    with _dashboard("survival") as app:
        app.click("Use the example")
        app.tab("Cox models")
        app.go("Report")
        _shoot(app, "report", 800)


# Pictures of pages: Start, Subtypes and the power graph; Compare; Patient and Data; Report.
PAGES = {"examples": _examples, "compare": _compare, "screens": _screens, "report": _report}


def main(names: list[str]) -> None:
    for name in names or [*FIGURES, *PAGES]:
        if name in PAGES:
            PAGES[name]()
        else:
            run, figure = FIGURES[name]
            _save(name, figure_bytes(run().figures[figure], "png", pg.FigureStyle("double")), _WIDTH)


if __name__ == "__main__":
    main(sys.argv[1:])
