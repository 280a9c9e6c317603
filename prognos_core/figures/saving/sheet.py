"""One figure, or several as lettered panels, on a sheet of paper: in the largest type at which all text has room."""

import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

import matplotlib
import numpy as np

from prognos_core.data.errors import PrognosError
from prognos_core.figures.saving.chart import Chart
from prognos_core.figures.saving.drawing import draw
from prognos_core.figures.saving.fonts import CJK, NO_FONT, font_faces
from prognos_core.figures.saving.layout.arranging import arranged
from prognos_core.figures.saving.layout.plot import Plot
from prognos_core.figures.saving.pen import Pen
from prognos_core.figures.saving.style import AUTO, SIZES, Paper
from prognos_core.figures.saving.words import BASE_SIZE, Label, Words

_SHRINKING = 0.94 ** np.arange(36)
_STRETCHES = (1.0, 1.25, 1.6)
_SLIDE_MARGIN, _GUTTER = 14.0, 8.0
# 235 mm: with its caption, a figure this tall fills a journal's page.
_PAGE_HEIGHT, _SMALL_TYPE = 666.0, 6.5
_SETTINGS = {
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "prognos",
    "text.hinting": "no_hinting",
    "image.composite_image": False,
    "font.sans-serif": ["Helvetica"],
}
_METADATA = {
    "pdf": {"CreationDate": None, "Creator": "Prognos", "Producer": None},
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "png": {"Software": None},
}
_MOST_DOTS = 60_000_000
_lock = threading.RLock()


@contextmanager
def own_settings() -> Iterator[None]:
    """Matplotlib's settings and fonts are global: this keeps out the user's own, and other threads."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if not key.startswith("backend")}
    settings: dict[Any, Any] = defaults | _SETTINGS
    with _lock, matplotlib.rc_context(settings):
        yield


@dataclass
class Sheet:
    """`type_size` is that of axis titles, in points. `plots` have their top left corners."""

    paper: Paper
    type_size: float
    height: float
    title: Label
    plots: list[tuple[Plot, float, float]]

    @property
    def points_per_pixel(self) -> float:
        return self.type_size / BASE_SIZE

    @property
    def millimetres(self) -> tuple[float, float]:
        return self.paper.width * 25.4 / 72, self.height * self.points_per_pixel * 25.4 / 72

    @property
    def clashes(self) -> int:
        return sum(plot.clashes for plot, _, _ in self.plots)

    def drawn(self) -> Pen:
        pen = Pen(self.paper.width / self.points_per_pixel, self.height, self.points_per_pixel)
        pen.write(self.title)
        for plot, left, top in self.plots:
            pen.origin = np.array([left, top])
            draw(plot, pen)
        return pen

    def type_range(self) -> tuple[float, float]:
        """Of the smallest and the largest words that are written, in points."""
        with own_settings():
            sizes = self.drawn().type_sizes or {self.type_size}
        return min(sizes), max(sizes)

    def file(self, file_format: str, dots_per_inch: int | None = None) -> bytes:
        file = io.BytesIO()
        with own_settings(), warnings.catch_warnings():
            pen = self.drawn()
            if lacking := "".join(text for text, path in pen.written if path == NO_FONT):
                if file_format != "svg":
                    raise PrognosError(
                        f"The fonts of saved figures lack the letters '{lacking[:12]}'. Write the names in another "
                        "script, or save the figure as SVG."
                    )
                warnings.filterwarnings("ignore", "Glyph .* missing")
            if any(path == CJK for _, path in pen.written):
                # Matplotlib would declare this font's PostScript outlines as TrueType, which readers may reject.
                matplotlib.rcParams["pdf.fonttype"] = 3
            most = int((_MOST_DOTS / pen.figure.get_size_inches().prod()) ** 0.5)
            dots = min(dots_per_inch or self.paper.dots_per_inch, most)
            packing: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if file_format == "png" else {}
            pen.figure.savefig(file, format=file_format, dpi=dots, metadata=_METADATA[file_format], **packing)
            if file_format != "svg":
                return file.getvalue()
            return file.getvalue().replace(b"</style>", font_faces(pen.written).encode() + b"</style>", 1)


def _rows(charts: Sequence[Chart], columns: int, slide: bool) -> list[list[int]]:
    """On paper, a figure that needs the width has a row to itself."""
    rows: list[list[int]] = []
    for at, chart in enumerate(charts):
        alone = not slide and rows and (_is_wide(chart) or _is_wide(charts[at - 1]))
        if not rows or alone or len(rows[-1]) == columns:
            rows.append([])
        rows[-1].append(at)
    return rows


def _is_wide(chart: Chart) -> bool:
    return bool(chart.meta.get("wide") or chart.meta.get("least_width"))


def _best_plot(chart: Chart, width: float, height: float | None, letter: str) -> Plot | None:
    best = None
    for stretch in _STRETCHES:
        if (plot := arranged(chart, width, height, stretch, letter)) and plot.cornered:
            plot = arranged(chart, width, height, stretch, letter, lifted=True)
        if plot is None:
            break
        if not plot.clashes:
            return plot
        best = best or plot
    return best


def _sheet(charts: Sequence[Chart], paper: Paper, type_size: float, columns: int, title: str) -> Sheet | None:
    scale, rows = BASE_SIZE / type_size, _rows(charts, columns, bool(paper.height))
    margin = _SLIDE_MARGIN * scale if paper.height else 0
    width = paper.width * scale - 2 * margin
    heading = Label(Words.read(title, 15, bold=True).wrapped(width - 12), margin + 6, margin + 6)
    top, plots = heading.box[3] + 4 if title else margin, []
    height = paper.height and (paper.height * scale - margin - top) / len(rows)
    for row in rows:
        across = 1 if len(row) == 1 and (_is_wide(charts[row[0]]) or len(charts) == 1) else min(columns, len(charts))
        step, letters = (width + _GUTTER) / across, ascii_uppercase if len(charts) > 1 else [""]
        own = [_best_plot(charts[at], step - _GUTTER, height, letters[at]) for at in row]
        if None in own:
            return None
        tallest = max(plot.height for plot in own if plot)
        for column, (at, plot) in enumerate(zip(row, filter(None, own), strict=True)):
            if 0.7 * tallest < plot.height < tallest:
                level = _best_plot(charts[at], step - _GUTTER, tallest, letters[at])
                plot = level if level and not level.clashes else plot
            plots.append((plot, margin + column * step, top))
        top += tallest + (0 if height else _GUTTER)
    return Sheet(paper, type_size, paper.height * scale if paper.height else top - _GUTTER, heading, plots)


def _fitted(charts: Sequence[Chart], paper: Paper, columns: int, title: str) -> Sheet:
    tried: list[Sheet] = []
    for type_size in paper.type_size * _SHRINKING:
        if (sheet := _sheet(charts, paper, float(type_size), columns, title)) is None:
            continue
        too_tall = sheet.height * sheet.points_per_pixel > _PAGE_HEIGHT and type_size * 0.94 >= _SMALL_TYPE
        if not sheet.clashes and not too_tall:
            return sheet
        tried.append(sheet)
    if not tried:
        raise PrognosError("There is too much in this figure for that size. Choose a wider one, or fewer panels.")
    return min(tried, key=lambda sheet: sheet.clashes)


def lay_out(charts: Sequence[Chart], size: str, columns: int, title: str) -> Sheet:
    """`title` is markup, and stands above all panels."""
    if size == AUTO and len(charts) == 1 and not _is_wide(charts[0]):
        single = SIZES["single"]
        sheet = _sheet(charts, single, single.type_size, columns, title)
        if sheet and not sheet.clashes and sheet.millimetres[1] < 1.5 * sheet.millimetres[0]:
            return sheet
    paper = SIZES["double" if size == AUTO else size]
    if min(len(charts), columns) > 1:
        paper = replace(paper, type_size=min(paper.type_size, 16 if paper.height else SIZES["single"].type_size))
    return _fitted(charts, paper, columns, title)
