"""A figure that is laid out, drawn from the back to the front."""

from prognos_core.figures.saving import marks
from prognos_core.figures.saving.chart import axis_of
from prognos_core.figures.saving.layout.plot import Plot
from prognos_core.figures.saving.marks import Axis
from prognos_core.figures.saving.pen import Pen
from prognos_core.figures.saving.words import INK, Box

_GRID, _STRIPE = "#E4E6E9", "#F3F4F6"


def _frame(plot: Plot, x: Axis, y: Axis) -> Box:
    return x.start, y.end - 2 * (not plot.chart.has_cells), x.end, y.start + 1.5 * (not plot.chart.has_cells)


def _draw_shapes(plot: Plot, pen: Pen, layer: str) -> None:
    for shape in plot.chart.layout.get("shapes", ()):
        if shape.get("layer", "above") == layer:
            references = [shape.get(f"{letter}ref", letter) for letter in "xy"]
            across, up = (
                plot.place(letter, reference, [shape[f"{letter}0"], shape[f"{letter}1"]])
                for letter, reference in zip("xy", references, strict=True)
            )
            left, top, right, bottom = _frame(
                plot, *(plot.axes.get(r, plot.axes[n]) for r, n in zip(references, "xy", strict=True))
            )
            left, right = (0, plot.width) if references[0] == "paper" else (left, right)
            top, bottom = (0, plot.height) if references[1] == "paper" else (top, bottom)
            pen.clip = left, top, right, bottom
            marks.draw_shape(pen, shape, across, up)


def draw(plot: Plot, pen: Pen) -> None:
    pen.paint, traces = plot.chart.paint, plot.chart.traces
    pen.boxes(plot.stripes, _STRIPE)
    pen.lines(plot.grid, _GRID, 0.8)
    _draw_shapes(plot, pen, "below")
    placed = [(trace, plot.axes[axis_of(trace, "x")], plot.axes[axis_of(trace, "y")]) for trace in traces]
    # Bands go first, so that none tints another group's line.
    bands_first = "least_width" not in plot.chart.meta
    for early in (True, False):
        for at, (trace, x, y) in enumerate(placed):
            pen.clip = _frame(plot, x, y)
            if trace.get("fill", "none") != "none" and early == bands_first:
                marks.draw_fill(pen, trace, traces[at - 1], x, y)
            if not early:
                marks.DRAW[trace["type"]](pen, trace, x, y)
    _draw_shapes(plot, pen, "above")
    pen.clip = None
    pen.lines(plot.rules, INK, 1)
    for note, path in plot.arrows:
        pen.lines([path], pen.paint(note.get("arrowcolor", INK)), 1)
    pen.origin += plot.legend_at
    for key in plot.legend.keys:
        key(pen)
    pen.origin -= plot.legend_at
    for label in plot.labels:
        pen.write(label)
