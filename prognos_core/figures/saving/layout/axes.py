"""The ticks, names, lines and stripes of axes that have their place."""

from dataclasses import replace

import numpy as np

from prognos_core.figures.saving.chart import Chart, axis_of
from prognos_core.figures.saving.layout.notes import point_words
from prognos_core.figures.saving.layout.plot import Plot
from prognos_core.figures.saving.layout.spacing import EDGE, TICK, Ticks, bottom_labels, spread, thinned
from prognos_core.figures.saving.words import Label

INDENT = 10.0


def names_gap(chart: Chart, strip: str) -> float:
    """A strip's first text is centred near the plot's edge, and so reaches past it."""
    traces = (trace for trace in chart.traces if axis_of(trace, "y") == strip)
    return 6 + max((words.width / 2 for trace in traces for words in point_words(trace)[:1]), default=0)


def add_x_axis(plot: Plot) -> None:
    x, y = plot.axes["x"], plot.axes["y"]
    *ticks, title = (replace(label, y=label.y + y.start) for label in bottom_labels(x, plot.width))
    plot.labels += [*ticks, title]
    if ticks and not plot.chart.has_cells:
        plot.rules += [[[x.start, y.start], [x.end, y.start]]]
        plot.rules += [[[label.x, y.start], [label.x, y.start + TICK]] for label in ticks]
    if x.scale.spec.get("showgrid") and len(plot.chart.strips("x")) == 1:
        places = [label.x for label in ticks] or [x.at(at) for at, _ in x.scale.ticks(8)]
        plot.grid += [[[place, y.start], [place, y.end]] for place in places]


def add_y_axis(plot: Plot, name: str, ticks: Ticks, headings: Ticks, left: float) -> None:
    x, y = plot.axes["x"], plot.axes[name]
    edge = x.start - (TICK + 3 if name == "y" else names_gap(plot.chart, name))
    labels = [Label(words, edge, y.at(at), 1, 0.5) for at, words in ticks]
    if name == "y" and not y.scale.named:
        labels = thinned(labels, y.scale.log)
        plot.rules += [[[x.start, y.start + 0.5], [x.start, y.end]]] * bool(labels)
        plot.rules += [[[x.start - TICK, label.y], [x.start, label.y]] for label in labels]
    elif name == "y" and len(plot.chart.strips("x")) > 1:
        # With columns of numbers it is a table, which is read from the left.
        labels = [replace(label, x=left + INDENT * bool(headings), across=0) for label in labels]
        _add_stripes(plot, [label.y for label in labels], [y.at(at) for at, _ in headings], left - 3)
    elif labels and name != "y" and not plot.chart.has_cells:
        start = min(label.box[0] for label in labels)
        labels = [replace(label, x=start, across=0) for label in labels]
    labels += [Label(words, left, y.at(at), 0, 0.5) for at, words in headings]
    plot.labels += spread(labels)
    if y.scale.spec.get("showgrid"):
        plot.grid += [[[x.start, y.at(at)], [x.end, y.at(at)]] for at, _ in ticks]


def _add_stripes(plot: Plot, rows: list[float], headings: list[float], left: float) -> None:
    y, right = plot.axes["y"], plot.width - EDGE + 3
    plot.rules.append([[left, y.end], [right, y.end]])
    limits = np.array(sorted([*rows, *headings, 2 * y.end - min(rows, default=0), 2 * y.start - max(rows, default=0)]))
    for row in sorted(rows)[1::2]:
        half = np.abs(limits - row)[limits != row].min() / 2
        plot.stripes.append((left, row - half, right, row + half))
