"""A power graph for a slide. The graph shrinks as a whole, so its names and its key are made larger first.

Places are in the graph's units, and sizes of type in pixels.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from prognos_core.figures.power_graph.figure import HALO, INK
from prognos_core.figures.power_graph.scene import WIDTH
from prognos_core.figures.saving.chart import unpacked
from prognos_core.figures.saving.words import Label, Words, boxes, overlaps

_LARGE, _TITLE, _SMALL = 18, 24, 10
_SLIDE_WIDTH = 1120
_SIDES = ((0, -1), (0, 1), (1, 0), (-1, 0))


def _sized(label: Label, size: float) -> Label:
    return replace(label, words=replace(label.words, size=size))


def _in_discs(trace: go.Scatter, unit: float) -> list[Label]:
    parts = zip(trace.text, trace.textfont.size, trace.x, trace.y, strict=True)
    return [Label(Words.read(text, size * unit, bold=True), x, y, 0.5, 0.5) for text, size, x, y in parts]


def _grown(names: list[Label], taken: list[Label], unit: float) -> list[Label]:
    """All grow by turns, each until it would touch another."""
    names = list(names)
    for size in unit * np.arange(1, _LARGE + 1):
        for at, name in enumerate(names):
            if size > name.words.size:
                larger, others = _sized(name, size), boxes([*taken, *names[:at], *names[at + 1 :]])
                names[at] = name if overlaps(larger.box, others) else larger
    return names


def _places(name: Label, gene: np.ndarray, unit: float) -> Iterator[Label]:
    """Beside its gene: the largest first, and first on the side that it had."""
    x, y, radius = gene
    for size in unit * np.arange(_LARGE, _SMALL, -1):
        words = replace(name.words, size=size)
        for across, down in ((np.sign(name.x - x), np.sign(name.y - y)), *_SIDES):
            right, below = across * (radius + 2 + words.width / 2), down * (radius + words.height / 2)
            yield replace(name, words=words, x=x + right, y=y + below)


def _beside_genes(trace: go.Scatter, taken: list[Label], unit: float) -> list[Label]:
    parts = zip(trace.text, trace.x, trace.y, strict=True)
    names = [Label(Words.read(text, _SMALL * unit, bold=True), x, y, 0.5, 0.5) for text, x, y in parts]
    genes = np.reshape(trace.customdata, (-1, 3))
    rings = genes[:, [0, 1, 0, 1]] + 0.6 * genes[:, 2:] * [-1, -1, 1, 1]
    for at, name in enumerate(names):
        others = np.vstack([boxes([*taken, *names[:at], *names[at + 1 :]]), rings])
        free = (each for each in _places(name, genes[at], unit) if each.box[1] > 0 and not overlaps(each.box, others))
        names[at] = next(free, name)
    return names


def _widen_key(figure: go.Figure, unit: float) -> None:
    """About its middle, into the width that a slide has to spare."""
    (words,) = figure.select_traces({"name": "Legend"})
    first, last = (Words.read(words.text[at], _SMALL * unit).width for at in (0, -1))
    reach = max(WIDTH / 2 - words.x[0] + first, words.x[-1] + last - WIDTH / 2)
    times = float(np.clip(_SLIDE_WIDTH / 2 / reach, 1, _LARGE / _SMALL))
    middle = np.array([[WIDTH / 2], [words.y[0]]])
    for trace in (words, *figure.select_traces({"name": "Keys"})):
        trace.x, trace.y = middle + times * (np.array([unpacked(trace.x), unpacked(trace.y)]) - middle)
    words.textfont.size = _SMALL * times


def with_large_names(figure: go.Figure) -> go.Figure:
    """A copy of a power graph, or any other figure as it is."""
    if not (isinstance(meta := figure.layout.meta, dict) and "least_width" in meta):
        return figure
    figure, unit = go.Figure(figure), WIDTH / meta["least_width"]
    traces = {trace.name: trace for trace in figure.data}
    taken = [label for label in _in_discs(traces["Neighbours"], unit) if label.words]
    signature = _grown(_in_discs(traces["Signature"], unit), taken, unit)
    # They now reach beyond their discs, where white would not show.
    traces["Signature"].textfont.update(size=[each.words.size / unit for each in signature], color=INK, shadow=HALO)
    names = _beside_genes(traces["Names"], [*taken, *signature], unit)
    sizes = [name.words.size / unit for name in names]
    traces["Names"].update(x=[name.x for name in names], y=[name.y for name in names], textfont_size=sizes)
    _widen_key(figure, unit)
    return figure.update_layout(
        xaxis_range=[(WIDTH - _SLIDE_WIDTH) / 2, (WIDTH + _SLIDE_WIDTH) / 2],
        meta=meta | {"least_width": _SLIDE_WIDTH / unit, "title_size": _TITLE},
    )
