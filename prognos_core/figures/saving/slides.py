"""A figure as slides whose type stays large: with less text, or with its rows on several."""

import copy
from dataclasses import replace
from itertools import pairwise

import numpy as np
import plotly.graph_objects as go

from prognos_core.figures.saving.chart import Chart, part
from prognos_core.figures.saving.layout.annotations import row_headings
from prognos_core.figures.saving.layout.large_names import with_large_names
from prognos_core.figures.saving.sheet import Sheet, lay_out
from prognos_core.figures.saving.style import FigureStyle
from prognos_core.figures.survival.kaplan_meier import with_letters

LARGE_TYPE = 14.0
_MOST_SLIDES = 8


def _breaks(chart: Chart) -> np.ndarray:
    """Where rows may be parted: above a heading, or without headings between two names. The axis's ends are in it."""
    scale = chart.scales["y"]
    names = np.unique([at for at, _ in scale.ticks(7)])
    if headings := [note["y"] for note in row_headings(chart)]:
        names = np.setdiff1d(headings, min(headings)) - 0.6
    else:
        points = np.unique(np.concatenate([scale.units(trace["y"]) for trace in chart.traces]))
        names = np.array([_widest_gap(points, *pair) for pair in pairwise(names)])
    return np.unique([scale.low, *names, scale.high])


def _widest_gap(points: np.ndarray, start: float, end: float) -> float:
    """One name may stand for several rows."""
    between = np.r_[start, points[(points > start) & (points < end)], end]
    at = np.diff(between).argmax()
    return between[at : at + 2].mean()


def _rows(chart: Chart, start: float, end: float) -> Chart:
    rows, scale = copy.copy(chart), chart.scales["y"]
    low, high = (start, end) if scale.low < scale.high else (end, start)
    rows.scales = chart.scales | {"y": replace(scale, low=low, high=high)}
    frame = part(chart.layout, "margin.t", 0) + part(chart.layout, "margin.b", 0) + 45
    share = (end - start) / abs(scale.high - scale.low)
    rows.layout = chart.layout | {"height": frame + share * (chart.layout.get("height", 450) - frame)}
    return rows


def one_slide(figure: go.Figure, style: FigureStyle) -> Sheet:
    sheet = lay_out([Chart(with_large_names(figure), style)], "slide", 1, "")
    if sheet.type_size < LARGE_TYPE and (lettered := with_letters(figure)) is not None:
        return lay_out([Chart(lettered, style)], "slide", 1, "")
    return sheet


def slides(figure: go.Figure) -> list[Sheet]:
    """As few as give large type, on one x axis. What is not a list of rows stays whole."""
    best = [one_slide(figure, FigureStyle())]
    chart = best[0].plots[0][0].chart
    if not chart.scales["y"].named or chart.has_cells or len(chart.strips("y")) > 1:
        return best
    breaks = _breaks(chart)
    for count in range(2, min(len(breaks) - 1, _MOST_SLIDES) + 1):
        if min(sheet.type_size for sheet in best) >= LARGE_TYPE:
            break
        nearest = np.abs(breaks[:, None] - np.linspace(breaks[0], breaks[-1], count + 1)).argmin(axis=0)
        parts = [lay_out([_rows(chart, *ends)], "slide", 1, "") for ends in pairwise(breaks[np.unique(nearest)])]
        best = max(best, parts, key=lambda sheets: min(sheet.type_size for sheet in sheets))
    return best
