"""Figures for the quality of samples. `table` has one row per sample, indexed by its id."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.figures import theme
from prognos_core.figures.theme import BLUE, GREY, RED, new_figure, plain, plains, point_trace

_MOST_LABELS = 8
_MOST_BARS = 2000  # more than a screen has pixels for
_LINE = 0.08  # of text, as a share of the plot's height


def distribution_figure(table: pd.DataFrame) -> go.Figure:
    """A bar from the first to the third quartile of each sample, over a paler one from 5% to 95%."""
    title, step = "Samples, in the file's order", -(-len(table) // _MOST_BARS)
    if step > 1:
        table = table[(np.arange(len(table)) % step == 0) | (table["outlying"] != "")]
        title += f" (1 in {step}, and all that are outlying)"
    position, names = np.arange(1, len(table) + 1), plains(table.index)
    colours = np.where(table["outlying"] != "", RED, BLUE)
    bars = [
        go.Bar(
            x=position,
            y=table[high] - table[low],
            base=table[low],
            name=name,
            marker={"color": [theme.translucent(colour, opacity) for colour in colours], "line": {"width": 0}},
            hoverinfo="skip",
        )
        for low, high, name, opacity in (("p5", "p95", "5% to 95%", 0.25), ("q1", "q3", "Quartiles", 0.55))
    ]
    marker, hover = (
        {"color": colours, "size": 5 if len(table) < 300 else 2},
        "%{text}<br>median %{y:.3g}<extra></extra>",
    )
    traces = [*bars, point_trace(position, table["median"], "Median", marker, hover, text=names)]
    figure = new_figure(traces, title, "Expression as analysed", 360, barmode="overlay", hovermode="x")
    if len(table) <= 40:
        figure.update_xaxes(tickvals=position, ticktext=names)
    return theme.with_legend(figure.update_layout(bargap=0.15 if len(table) < 300 else 0), 1)


def _points(part: pd.DataFrame, name: str, marker: dict[str, object], **style: Any) -> go.Scatter:
    marker, hover = {"size": 8, "opacity": 0.85, **marker}, "%{text}<extra>%{fullData.name}</extra>"
    return point_trace(part["pc1"], part["pc2"], plain(name), marker, hover, text=plains(part.index), **style)


def _label_places(table: pd.DataFrame, samples: pd.Index) -> dict[str, str]:
    """Above or below each sample, towards the middle, on a line of its own. With none free, it is named on hover."""
    points = table[["pc1", "pc2"]]
    shares = (points - points.min()) / (points.max() - points.min() + 1e-9)
    places, taken = {}, list[float]()
    for sample, x, y in shares.loc[samples].itertuples():
        for level, line in (("top", y + _LINE * 0.75), ("bottom", y - _LINE * 0.75)):
            if all(abs(line - other) >= _LINE for other in taken):
                places[sample] = f"{level} {'left' if x > 0.5 else 'right'}"
                taken.append(line)
                break
    return places


def pca_figure(table: pd.DataFrame, explained: np.ndarray, colour: pd.Series) -> go.Figure:
    """The first two components, coloured by a categorical or numeric variable, with outlying samples ringed."""
    title = {"text": plain(colour.name)}
    if colour.dtype == "category":
        colours = theme.group_colours(colour.cat.categories)
        traces = [_points(table[colour == level], level, {"color": colours[level]}) for level in colour.cat.categories]
    else:
        scale = {"color": colour.dropna(), "colorscale": "Viridis", "colorbar": {"title": title, "thickness": 12}}
        traces, title = [_points(table[colour.notna()], str(colour.name), scale, showlegend=False)], {"text": ""}
    if colour.isna().any():
        traces.append(_points(table[colour.isna()], "missing", {"color": GREY}))
    if len(outlying := table[table["outlying"] != ""]):
        ring = {"symbol": "circle-open", "size": 16, "color": GREY, "line": {"width": 2}}
        traces.append(_points(outlying, "outlying", ring, cliponaxis=False))
        if len(outlying) <= _MOST_LABELS:
            places = _label_places(table, outlying.index)
            style = {"mode": "text", "textposition": list(places.values()), "cliponaxis": False, **theme.UNLISTED}
            traces.append(_points(table.loc[list(places)], "outlying", ring, **style))
    axes = [f"Component {number + 1} ({share:.0%} of the variance)" for number, share in enumerate(explained)]
    return new_figure(
        traces, axes[0], axes[1], 360, legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "title": title}
    )
