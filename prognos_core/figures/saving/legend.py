"""The legend and colour bars, as a block that fits a given width."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from prognos_core.figures.saving.chart import Chart, Scale, Spec, is_numeric, part
from prognos_core.figures.saving.marks import Axis, draw_line, draw_markers, fills, value_range
from prognos_core.figures.saving.pen import Pen
from prognos_core.figures.saving.words import INK, Label, Words

_SIZE, _GAP, _BAR = 12.0, 16.0, 130.0


@dataclass
class Legend:
    """Places are from its own top left corner."""

    labels: list[Label] = field(default_factory=list)
    keys: list[Callable[[Pen], None]] = field(default_factory=list)
    width: float = 0.0
    height: float = 0.0


def _key_width(trace: Spec) -> float:
    if "lines" not in trace.get("mode", ""):
        return 13
    return 22 if trace["line"].get("dash", "solid") == "solid" else 32


def _draw_key(trace: Spec, left: float, middle: float, width: float, pen: Pen) -> None:
    mode = trace.get("mode", "")
    if not mode or trace.get("fill") == "toself":
        colour = pen.paint(trace["fillcolor"]) if "fillcolor" in trace else fills(trace, pen.paint, 1)
        pen.boxes([left + 1, middle - 5, left + 12, middle + 5], colour)
    elif "lines" in mode:
        draw_line(pen, trace, [[left, middle], [left + width, middle]])
    if "markers" in mode:
        draw_markers(pen, trace, np.array([[left + width / 2, middle]]), np.array([True]), largest=11)


def _add_entries(legend: Legend, title: str, traces: list[Spec], width: float) -> None:
    """In as many columns as fit. The title stands before them if that leaves room, or else above."""
    heading, key = Words.read(title, _SIZE, bold=True).wrapped(width), max(map(_key_width, traces))
    names = [Words.read(trace["name"], _SIZE).wrapped(width - key - 5) for trace in traces]
    # Names too long to stand side by side take one line each, if that has room for all that they say.
    lines = [Words.read(trace["name"].replace("<br>", "; "), _SIZE) for trace in traces]
    room = width - key - 5
    if max(line.width for line in lines) <= room < 2 * max(name.width for name in names):
        names = lines
    widths, left, top = np.array([key + 5 + name.width + _GAP for name in names]), 0.0, legend.height
    if heading:
        legend.labels.append(Label(heading, 0, top))
        beside = len(heading.lines) == 1 and heading.width + widths.sum() <= width
        left, top = (heading.width + _GAP, top) if beside else (0, top + heading.height + 2)
    for count in range(len(traces), 0, -1):
        columns = [widths[column::count].max() for column in range(count)]
        if left + sum(columns) - _GAP <= width:
            break
    for first in range(0, len(traces), count):
        for column, (trace, name) in enumerate(zip(traces[first : first + count], names[first:], strict=False)):
            x = left + sum(columns[:column])
            legend.keys.append(partial(_draw_key, trace, x, top + 0.6 * _SIZE, key))
            legend.labels.append(Label(name, x + key + 5, top))
        top += max(_SIZE, *(name.height for name in names[first : first + count])) + 3
    legend.height = top + 2


def _colour_scales(chart: Chart) -> Iterator[tuple[Spec, tuple[float, float]]]:
    for trace in chart.traces:
        if trace["type"] == "heatmap":
            if trace.get("showscale", True):
                yield trace, value_range(trace["z"], trace.get("zmin"), trace.get("zmax"))
        elif is_numeric((marker := trace["marker"])["color"]) and marker.get("showscale", "colorbar" in marker):
            yield marker, value_range(marker["color"], marker.get("cmin"), marker.get("cmax"))


def _add_bar(legend: Legend, owner: Spec, ends: tuple[float, float], width: float) -> None:
    title = Words.read(part(owner, "colorbar.title.text"), _SIZE, bold=True).wrapped(width)
    beside = title.width + _GAP + _BAR + 16 <= width
    left, top = (title.width + _GAP, legend.height + 3) if beside else (12, legend.height + title.height + 3)
    scale = Scale(owner.get("colorbar", {}), {}, ends[0], ends[1] if ends[1] > ends[0] else ends[0] + 1)
    axis = Axis(scale, left, left + min(_BAR, width - 24))
    ticks = [(axis.at(unit), text) for unit, text in scale.ticks(3)]
    legend.labels += [Label(title, 0, legend.height), *(Label(Words.read(t, 11), x, top + 12, 0.5) for x, t in ticks)]

    def draw(pen: Pen) -> None:
        colours = pen.paint.scaled(np.linspace(0, 1, 128)[None], owner.get("colorscale"), 0, 1)
        pen.image(colours, (axis.start, top, axis.end, top + 8))
        pen.lines([[[x, top + 8], [x, top + 11]] for x, _ in ticks], INK, 0.8)

    legend.keys.append(draw)
    legend.width, legend.height = max(legend.width, axis.end), top + 30


def legend_of(chart: Chart, width: float) -> Legend:
    legend, blocks = Legend(), dict[str, list[Spec]]()
    for owner, ends in _colour_scales(chart):
        _add_bar(legend, owner, ends, width)
    for trace in chart.legend:
        title = part(trace, "legendgrouptitle.text", part(chart.layout, "legend.title.text", ""))
        blocks.setdefault(title, []).append(trace)
    for title, traces in blocks.items():
        _add_entries(legend, title, traces, width)
    for slider in chart.layout.get("sliders", ()):
        text = part(slider, "currentvalue.prefix", "") + slider["steps"][slider.get("active", 0)]["label"]
        legend.labels.append(
            Label(Words.read(f"Points: {text[0].lower()}{text[1:]}", _SIZE).wrapped(width), 0, legend.height)
        )
        legend.height = legend.labels[-1].box[3] + 4
    legend.width = max([legend.width, *(label.box[2] for label in legend.labels)])
    return legend
