"""The room for each part of a figure, at a given width. Text is measured first, and the plot takes what is left."""

from dataclasses import replace

import numpy as np

from prognos_core.figures.saving.chart import Chart, part
from prognos_core.figures.saving.layout import notes
from prognos_core.figures.saving.layout.annotations import Annotations
from prognos_core.figures.saving.layout.axes import INDENT, add_x_axis, add_y_axis, names_gap
from prognos_core.figures.saving.layout.plot import Plot
from prognos_core.figures.saving.layout.spacing import EDGE, TICK, axis_title, bottom_labels, length_for, ticks_of
from prognos_core.figures.saving.legend import legend_of
from prognos_core.figures.saving.marks import Axis
from prognos_core.figures.saving.words import Label, Words

_COLUMN_GAP, _LEGEND_GAP = 14.0, 18.0
_LEAST_WIDTH, _LEAST_HEIGHT = 130.0, 150.0


def arranged(
    chart: Chart, width: float, height: float | None, stretch: float, letter: str, lifted: bool = False
) -> Plot | None:
    """None if it does not fit. Without a `height` it is as tall as suits it; `stretch` gives its rows more room."""
    plot = Plot(chart, width, height or 0.0)
    steps = _Arranging(plot, Annotations(plot, lifted), stretch)
    steps.add_title(letter)
    steps.make_legend()
    steps.measure_names()
    if not (steps.divide_width() and steps.divide_height()):
        return None
    steps.stack()
    steps.add_texts()
    return plot


class _Arranging:
    """`_top` and `_right` bound the room that is left, and `_wanted` is the height that the plot was made for."""

    def __init__(self, plot: Plot, annotations: Annotations, stretch: float) -> None:
        self._plot, self._annotations, self._stretch = plot, annotations, stretch
        self._chart = chart = plot.chart
        self._x, self._y = chart.scales["x"], chart.scales["y"]
        self._fixed, self._top, self._right = plot.height, 0.0, plot.width - EDGE
        self._square = "scaleanchor" in self._y.spec
        margins = part(chart.layout, "margin.t", 0) + part(chart.layout, "margin.b", 0)
        designed = chart.layout.get("height", 450) - margins
        shares = {name: float(np.ptp(chart.scales[name].domain)) for name in chart.strips("y")}
        self._heights = {name: share * designed for name, share in shares.items()}
        self._wanted = shares["y"] * (designed - (45 if self._x.visible else 0))
        self._columns = {name: annotations.column(name) for name in chart.strips("x")[1:]}

    def add_title(self, letter: str) -> None:
        mark = Label(Words.read(letter, 17, bold=True), EDGE, EDGE - 3)
        left = EDGE + (24 if letter else 0)
        size = self._chart.meta.get("title_size", 14)
        title = Label(Words.read(self._chart.title, size, bold=True).wrapped(self._right - left), left, EDGE)
        self._plot.labels += [mark, title]
        self._top = max(title.box[3] + 6 * bool(title.words), mark.box[3] + 2)

    def make_legend(self) -> None:
        """On a slide a large one stands beside the plot. Otherwise it is above, or below a square or a heatmap."""
        plot, blocky = self._plot, self._square or self._chart.has_cells
        self._beside = 0 < 1.6 * self._fixed < plot.width and (blocky or len(self._chart.legend) > 4)
        self._below = blocky and not self._beside
        room = (0.42 if self._square else 0.3) * plot.width if self._beside else self._right - EDGE
        plot.legend = legend_of(self._chart, room)
        self._legend_height = 0 if self._beside else plot.legend.height
        if self._beside and plot.legend.width:
            self._right -= plot.legend.width + _LEGEND_GAP

    def measure_names(self) -> None:
        """Those at the left: of rows, of groups of rows, and of the y axis."""
        self._columns_start = self._right - sum(width + _COLUMN_GAP for width, _ in self._columns.values())
        width = max(0.42 * self._columns_start, 70)
        self._ticks = {
            name: [(at, words.flat().wrapped(width)) for at, words in ticks_of(self._chart.scales[name], 7)]
            for name in self._heights
        }
        self._headings = [(at, words.wrapped(width + INDENT)) for at, words in self._annotations.headings]
        length = 0.55 * self._fixed or max(min(self._wanted, 0.6 * self._plot.width), _LEAST_HEIGHT)
        self._y_title = axis_title(self._y, length)
        self._names_left = EDGE + (self._y_title.height + 6 if self._y_title else 0)

    def divide_width(self) -> bool:
        plot, chart, start = self._plot, self._chart, self._names_left
        own = [start + INDENT * bool(self._headings) + words.width + TICK + 3 for _, words in self._ticks["y"]]
        own += [start + words.width + 6 for _, words in self._headings]
        strips = {name: ticks for name, ticks in self._ticks.items() if name != "y"}
        others = [EDGE + words.width + names_gap(chart, name) for name in strips for _, words in strips[name]]
        overhang = 10 if self._x.visible else 0
        left, end = max([start + overhang, *own, *others]), self._columns_start - (0 if self._columns else overhang)
        if end - left < max(_LEAST_WIDTH, 0.24 * plot.width * bool(self._columns), chart.meta.get("least_width", 0)):
            return False
        self._names_left += max(left - overhang * (not self._ticks["y"]) - max(own, default=start), 0)
        plot.axes["x"] = Axis(self._x, left, end)
        for name, (width, _) in self._columns.items():
            plot.axes[name] = Axis(chart.scales[name], end + _COLUMN_GAP, end := end + _COLUMN_GAP + width)
        return True

    def divide_height(self) -> bool:
        plot, strips = self._plot, [name for name in self._heights if name != "y"]
        for name in strips:
            needed = length_for(self._chart.scales[name], self._ticks[name], 2)
            self._heights[name] = self._stretch * max(self._heights[name], needed)
        self._above = {name: self._annotations.headroom(name) + 6 for name in self._heights}
        bottom = max(label.box[3] for label in bottom_labels(plot.axes["x"], plot.width))
        self._x_height = bottom + 4 if self._x.visible else 0
        taken = self._top + self._legend_height + self._x_height + sum(self._above.values()) + EDGE
        room = self._fixed - taken - sum(self._heights[name] for name in strips)
        self._heights["y"], least = self._square_height(room) if self._square else self._free_height(room)
        legend_fits = not self._beside or plot.legend.height <= self._fixed - self._top
        return legend_fits and self._heights["y"] >= least - 0.01

    def _square_height(self, room: float) -> tuple[float, float]:
        """Its height, and the least that would do. It is narrowed to keep its shape."""
        x, ratio = self._plot.axes["x"], abs((self._y.high - self._y.low) / (self._x.high - self._x.low))
        height = min(ratio * x.length, room if self._fixed else self._wanted)
        margin = (x.length - height / ratio) / 2
        self._plot.axes["x"] = Axis(self._x, x.start + margin, x.end - margin)
        self._names_left += margin
        self._right -= margin * self._beside
        return height, max(1.15 * _LEAST_HEIGHT, ratio * self._chart.meta.get("least_width", 0), self._y_title.width)

    def _free_height(self, room: float) -> tuple[float, float]:
        """Its height, and the least that would do."""
        named, wanted, width = self._y.named, self._wanted, self._plot.axes["x"].length
        rows = [length_for(self._y, [*self._ticks["y"], *self._headings], 2) * named]
        rows += [need for _, need in self._columns.values()]
        labelled = named and not self._columns and any(map(notes.point_words, self._chart.traces))
        rigid = labelled or not self._y.visible
        least = self._stretch * max(*rows, self._y_title.width, wanted * 0.9 if rigid else min(wanted, _LEAST_HEIGHT))
        if not (rigid or named):
            wanted = min(max(wanted, 0.45 * width), 0.72 * width)
        if not self._fixed:
            return max(wanted * (0.88 if named else 1), least), least
        if named and not self._chart.has_cells:
            # A few rows are not pulled far apart.
            height = min(room, max(1.5 * wanted, least))
            self._top += (room - height) / 2
            return height, least
        return room, least

    def stack(self) -> None:
        """The legend and the strips, from the top down."""
        plot, y = self._plot, self._top + (0 if self._below else self._legend_height)
        for name, height in self._heights.items():
            y += self._above[name]
            plot.axes[name] = Axis(self._chart.scales[name], y + height, y)
            y += height + (self._x_height if name == "y" else 0)
        plot.height = self._fixed or y + (self._legend_height + 4 if self._below else 0) + EDGE
        if self._beside:
            middle = (plot.axes["y"].start + self._top - plot.legend.height) / 2
            plot.legend_at = self._right + _LEGEND_GAP, max(self._top, middle)
        else:
            left = min(plot.axes["x"].start, self._right - plot.legend.width)
            plot.legend_at = max(left, EDGE), y + 4 if self._below else self._top

    def add_texts(self) -> None:
        plot, (left, top) = self._plot, self._plot.legend_at
        add_x_axis(plot)
        for name, ticks in self._ticks.items():
            add_y_axis(plot, name, ticks, self._headings if name == "y" else [], self._names_left)
        middle = (plot.axes["y"].start + plot.axes["y"].end) / 2
        plot.labels.append(Label(self._y_title, self._names_left - 6, middle, 1, 0.5, True))
        plot.labels += [replace(label, x=label.x + left, y=label.y + top) for label in plot.legend.labels]
        plot.labels += notes.settled([*self._annotations.choices()], plot.labels, 1, plot.width - 1)
        plot.labels = [label for label in plot.labels if label.words]
