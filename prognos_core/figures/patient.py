"""Small figures for one patient's page."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.figures import theme
from prognos_core.figures.estimates import bars_figure
from prognos_core.figures.theme import BLUE, GREY, ORANGE, RED, guide, line_trace, new_figure, plain, point_trace

HEIGHT = 250
_LONGEST_DRIVER = 32
_COMPACT: dict[str, Any] = {
    "height": HEIGHT,
    "margin": {"l": 10, "r": 10, "t": 28, "b": 10},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": None},
    "dragmode": False,
}


def _of_100(*probabilities: float) -> list[int]:
    """The event's count, any competing event's, and the rest. Only the first is always rounded to the nearest."""
    counts = [round(100 * probabilities[0])]
    counts += [min(round(100 * other), 100 - counts[0]) for other in probabilities[1:]]
    return [*counts, 100 - sum(counts)]


def icon_array_figure(
    probability: float, affected: str, spared: str, competing: tuple[float, str] | None = None
) -> go.Figure:
    """100 patients, of whom the expected number are filled in. `competing` is that event's probability and words."""
    kinds = [(affected, RED, RED, "circle"), (spared, "rgba(0,0,0,0)", GREY, "circle")]
    if competing:
        kinds.insert(1, (competing[1], GREY, GREY, "square"))
    counts = _of_100(probability, *(competing[:1] if competing else ()))
    groups = np.split(np.arange(100), np.cumsum(counts)[:-1])
    traces = []
    for members, (words, fill, line, symbol) in zip(groups, kinds, strict=True):
        name = "<br>".join(map(plain, textwrap.wrap(f"{len(members)} {words}", 24)))
        size = 16 if symbol == "circle" else 14
        marker = {"size": size, "symbol": symbol, "color": fill, "line": {"color": line, "width": 1.5}}
        traces.append(point_trace(members % 10, members // 10, name, marker, hoverinfo="name"))
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    return new_figure(traces, **_COMPACT).update_layout(
        xaxis=axis | {"range": [-0.6, 9.6]},
        yaxis=axis | {"range": [9.6, -0.6], "scaleanchor": "x"},
        legend={"x": 0.5, "xanchor": "center"},
        showlegend=True,
    )


def personal_curve_figure(curves: pd.DataFrame, at: float, time_title: str, event: str) -> go.Figure:
    """From the columns time, probability, low, high, cohort and perhaps clinical: the risk by each time."""
    time = curves["time"]
    lines = {"probability": ("This patient", RED, "solid"), "cohort": ("Whole cohort", GREY, "solid")}
    lines["clinical"] = ("Clinical only", BLUE, "dot")
    traces = theme.band(time, curves["low"], curves["high"], RED, "This patient", "hv")
    hover = "%{y:.0%} by %{x:.3g}<extra>%{fullData.name}</extra>"
    for column, (name, colour, dash) in lines.items():
        if column in curves:
            style = {"dash": dash, "shape": "hv", "width": 2.5 if column == "probability" else 1.8}
            traces.append(line_trace(time, curves[column], name, colour, hover, style, legendgroup=name))
    top = min(1.15 * max(curves.drop(columns="time").max().max(), 0.1), 1.02)
    return new_figure(
        traces,
        time_title,
        f"Risk of {event}",
        **_COMPACT,
        xaxis={"range": [0, time.max()], "showgrid": False},
        yaxis={"range": [0, top], "tickformat": ".0%"},
        shapes=[guide(x=at)],
    )


def drivers_figure(changes: pd.Series) -> go.Figure:
    """Changes in probability by label, drawn in percentage points."""
    colours = np.where(changes > 0, RED, BLUE).tolist()
    figure = bars_figure(100 * changes, "Change in percentage points", colours, "+.1f")
    # The sheet has no height to spare, so labels keep to one line for longer, and shrink if one cannot.
    labels = [theme.row_label(name, _LONGEST_DRIVER) for name in changes.index]
    figure.update_traces(y=labels)
    if any("<br>" in label for label in labels):
        figure.update_yaxes(tickfont_size=10)
    reach = 1.1 * max(100 * changes.abs().max(), 1)
    figure.update_layout(**_COMPACT, shapes=[guide(x=0)])
    return figure.update_layout(xaxis={"range": [-reach, reach], "tickformat": "~g"}, margin={"t": 6})


def place_figure(typical: np.ndarray, own: float, title: str) -> go.Figure:
    """How many of 100 training patients have each predicted risk, and a line at this patient's."""
    top = min(max(typical.max(), own) * 1.1 + 0.01, 1.0)
    counts, edges = np.histogram(typical, 12, (0, top))
    bars = go.Bar(
        x=(edges[:-1] + edges[1:]) / 2,
        y=counts,
        name="Training cohort",
        marker={"color": theme.translucent(GREY, 0.6)},
        hovertemplate="%{y} of 100 near %{x:.0%}<extra></extra>",
    )
    hover = "%{x:.0%}<extra>This patient</extra>"
    line = line_trace([own, own], [0, 1.1 * counts.max()], "This patient", RED, hover, {"width": 3})
    layout: dict[str, Any] = {"xaxis": {"range": [0, top], "tickformat": ".0%"}, "bargap": 0.06}
    return new_figure([bars, line], title, "Of 100 patients", **_COMPACT, **layout)


def templates_figure(distances: pd.Series, called: str) -> go.Figure:
    """The likeness (one minus the distance) of a sample to each class, with the called one in colour."""
    colours = [ORANGE if name == called else GREY for name in distances.index]
    figure = bars_figure(1 - distances, "Likeness to each template", colours, ".2f")
    return figure.update_layout(**_COMPACT, xaxis_range=[-1, 1], shapes=[guide(x=0)])
