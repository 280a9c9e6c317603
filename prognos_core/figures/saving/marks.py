"""Traces and shapes, drawn between two placed axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prognos_core.figures.saving.chart import Scale, Spec, each, error_ends, is_numeric, part
from prognos_core.figures.saving.paint import CLEAR, Paint
from prognos_core.figures.saving.pen import Pen

# With more cells a heatmap is an image, which keeps the file small.
_MOST_DRAWN_CELLS = 2500
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Axis:
    """A scale on the paper: its low end is at `start`."""

    scale: Scale
    start: float
    end: float

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    def at(self, units: Any) -> Any:
        shares = (units - self.scale.low) / (self.scale.high - self.scale.low)
        return self.start + np.clip(shares, -1e3, 1e3) * (self.end - self.start)

    def place(self, values: Any) -> np.ndarray:
        return self.at(self.scale.units(values))


def shown_points(trace: Spec, x: Axis, y: Axis) -> tuple[np.ndarray, np.ndarray]:
    """Every point's place, and whether it is within the axes."""
    across, up = x.scale.units(trace["x"]), y.scale.units(trace["y"])
    return np.column_stack([x.at(across), y.at(up)]), x.scale.holds(across) & y.scale.holds(up)


def value_range(values: Any, low: float | None, high: float | None) -> tuple[float, float]:
    finite = np.array(values, float)[np.isfinite(np.array(values, float))]
    least, most = (finite.min(), finite.max()) if finite.size else (0.0, 1.0)
    return least if low is None else low, most if high is None else high


def fills(trace: Spec, paint: Paint, count: int) -> np.ndarray:
    marker = trace["marker"]
    if is_numeric(colours := marker["color"]):
        ends = value_range(colours, marker.get("cmin"), marker.get("cmax"))
        painted = paint.scaled(np.array(colours, float), marker.get("colorscale"), *ends)
    else:
        painted = np.array([paint(colour) for colour in each(colours, 1)]).reshape(-1, 4)
    painted = np.resize(painted, (count, 4))
    painted[:, 3] *= np.resize(marker.get("opacity", 1), count) * trace.get("opacity", 1)
    return painted


def cell_colours(trace: Spec, paint: Paint) -> np.ndarray:
    ends = value_range(trace["z"], trace.get("zmin"), trace.get("zmax"))
    return paint.scaled(trace["z"], trace.get("colorscale"), *ends)


def draw_markers(pen: Pen, trace: Spec, places: np.ndarray, shown: np.ndarray, largest: float = np.inf) -> None:
    marker, count = trace["marker"], len(places)
    symbols, fill = np.resize(marker.get("symbol", "circle"), count), fills(trace, pen.paint, count)
    edge = np.resize([pen.paint(colour) for colour in each(part(marker, "line.color", "#444444"), 1)], (count, 4))
    sizes = np.resize(marker.get("size", 6), count).clip(max=largest)
    widths = np.resize(part(marker, "line.width", 0), count)
    for symbol in dict.fromkeys(symbols[shown]):
        at = shown & (symbols == symbol)
        look = (CLEAR, fill[at], widths[at].clip(1)) if symbol.endswith("-open") else (fill[at], edge[at], widths[at])
        pen.markers(places[at], symbol.removesuffix("-open"), sizes[at], *look)


def draw_line(pen: Pen, trace: Spec, path: Any) -> None:
    line = trace["line"]
    colour = pen.paint(line["color"], trace.get("opacity", 1))
    pen.lines([path], colour, line.get("width", 2), line.get("dash", "solid"))


def path_of(trace: Spec, x: Axis, y: Axis) -> np.ndarray:
    across, up = x.place(trace["x"]), y.place(trace["y"])
    if (shape := trace["line"].get("shape")) in ("hv", "vh"):
        first, second = (slice(1, None), slice(-1)) if shape == "hv" else (slice(-1), slice(1, None))
        across, up = across.repeat(2)[first], up.repeat(2)[second]
    return np.column_stack([across, up])


def _stretches(values: np.ndarray) -> list[slice]:
    return np.ma.clump_unmasked(np.ma.masked_invalid(values.sum(axis=1))) if len(values) else []


def draw_fill(pen: Pen, trace: Spec, before: Spec, x: Axis, y: Axis) -> None:
    path = path_of(trace, x, y)
    if trace["fill"] == "toself":
        outlines = [path[stretch] for stretch in _stretches(path)]
    else:
        other = path_of(before if trace["fill"] == "tonexty" else trace | {"y": np.zeros(len(trace["x"]))}, x, y)
        stretches = _stretches(path + other) if len(path) == len(other) else [slice(None)]
        outlines = [np.vstack([path[stretch], other[stretch][::-1]]) for stretch in stretches]
    colour = pen.paint(trace["fillcolor"]) if "fillcolor" in trace else pen.paint(trace["line"]["color"], 0.5)
    pen.areas(outlines, colour)


def _error_bars(pen: Pen, trace: Spec, x: Axis, y: Axis) -> None:
    """One that runs past the axis ends in an arrow."""
    for letter, along, across, heads in (("x", x, y, ("left", "right")), ("y", y, x, ("down", "up"))):
        if (errors := trace.get(f"error_{letter}")) is None:
            continue
        units, rows = along.scale.units(error_ends(trace, letter)), across.scale.units(trace["yx"[letter == "y"]])
        kept = across.scale.holds(rows) & ~np.isnan(units).any(axis=0)
        units, rows = units[:, kept], across.at(rows[kept])
        ends = along.at(units.clip(*sorted((along.scale.low, along.scale.high))))
        places = np.stack([ends, [rows, rows]][:: 1 if letter == "x" else -1], axis=-1)
        colour = pen.paint(errors.get("color", trace["line"]["color"]))
        pen.lines(places.swapaxes(0, 1), colour, errors.get("thickness", 2))
        for head, beyond in zip(heads, (units[0] < along.scale.low, units[1] > along.scale.high), strict=True):
            if beyond.any():
                pen.markers(places[heads.index(head), beyond], f"triangle-{head}", 7, colour)


def _scatter(pen: Pen, trace: Spec, x: Axis, y: Axis) -> None:
    if "lines" in trace["mode"]:
        draw_line(pen, trace, path_of(trace, x, y))
    pen.clip = None
    _error_bars(pen, trace, x, y)
    if "markers" in trace["mode"]:
        draw_markers(pen, trace, *shown_points(trace, x, y))


def _bars(pen: Pen, trace: Spec, x: Axis, y: Axis) -> None:
    (left, right), (bottom, top) = x.at(trace["edges"]["x"]), y.at(trace["edges"]["y"])
    boxes = np.column_stack([left, top, right, bottom])
    kept = np.isfinite(boxes).all(axis=1)
    edge = pen.paint(part(trace, "marker.line.color", "#444444")), part(trace, "marker.line.width", 0)
    pen.boxes(boxes[kept], fills(trace, pen.paint, len(boxes))[kept], *edge)
    _error_bars(pen, trace, x, y)


def _box(pen: Pen, trace: Spec, x: Axis, y: Axis) -> None:
    """Plotly's quartiles, and whiskers to the last value within 1.5 times the box's length."""
    order = 1 if trace["orientation"] == "h" else -1
    (along, across), (letter, other) = (x, y)[::order], ("x", "y")[::order]
    values = np.array(trace[letter], float)
    if not len(values := values[np.isfinite(values)]):
        return
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75], method="hazen")
    near = np.abs(values - (first + third) / 2) <= 2 * (third - first)
    low, first, median, third, high = along.place(
        np.array([values[near].min(), first, median, third, values[near].max()])
    )
    row, half = across.place(trace[other])[0], min(0.28 * abs(across.at(1) - across.at(0)), 18)
    colour, width = trace["marker"]["color"], trace["line"].get("width", 2)
    corners = np.array([[first, row - half], [third, row + half]])
    pen.boxes(corners[:, ::order], pen.paint(colour, 0.2), pen.paint(colour), width)
    strokes = [[[low, row], [first, row]], [[third, row], [high, row]], [[median, row - half], [median, row + half]]]
    pen.lines(np.array(strokes)[..., ::order], pen.paint(colour), 1.3 * width)
    points = values if trace.get("boxpoints") == "all" else values[~near]
    places = np.column_stack([along.place(points), row + 1.3 * half * (np.arange(len(points)) * _GOLDEN % 1 - 0.5)])
    draw_markers(pen, trace, places[:, ::order], along.scale.holds(points))


def _heatmap(pen: Pen, trace: Spec, x: Axis, y: Axis) -> None:
    colours, across, up = cell_colours(trace, pen.paint), x.scale.units(trace["x"]), y.scale.units(trace["y"])
    gap = min(trace.get("ygap", 0), 2) / 2
    if trace["z"].size > _MOST_DRAWN_CELLS or (len(across) > 40 and not trace.get("xgap")):
        pen.image(colours, (x.at(across[0] - 0.5), y.at(up[0] - 0.5) + gap, x.at(across[-1] + 0.5), y.at(up[-1] + 0.5)))
        return
    across, up = (grid.ravel() for grid in np.meshgrid(across, up))
    boxes = np.column_stack([x.at(across - 0.5), y.at(up - 0.5), x.at(across + 0.5), y.at(up + 0.5)])
    # An edge in the cell's own colour hides the seams that viewers draw between cells.
    edge = ("white", 2 * gap) if trace.get("xgap") else (colours.reshape(-1, 4), 0.3)
    pen.boxes(boxes, colours.reshape(-1, 4), *edge)


DRAW = {"scatter": _scatter, "bar": _bars, "box": _box, "heatmap": _heatmap}


def draw_shape(pen: Pen, shape: Spec, across: np.ndarray, up: np.ndarray) -> None:
    line, opacity = {"color": "#444444", "width": 2} | shape.get("line", {}), shape.get("opacity", 1)
    if shape["type"] == "line":
        draw_line(pen, {"line": line, "opacity": opacity}, np.column_stack([across, up]))
    else:
        fill = pen.paint(shape.get("fillcolor", CLEAR), opacity)
        pen.boxes([across[0], up[0], across[1], up[1]], fill, pen.paint(line["color"], opacity), line["width"])
