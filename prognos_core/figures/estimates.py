"""Plain charts of estimates: points with intervals, lines with bands, bars and spreads."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.figures.theme import (
    BLUE,
    GREY,
    RED,
    band,
    error_bars,
    guide,
    model_colours,
    new_figure,
    plain,
    plains,
)


def _rows_layout(reference: float | None) -> dict[str, object]:
    shapes = [] if reference is None else [guide(reference, 0, reference, 1, yref="paper")]
    axis = {"type": "category", "autorange": "reversed", "showgrid": False, "dtick": 1}
    return {"yaxis": axis, "xaxis": {"showgrid": True}, "shapes": shapes, "showlegend": False}


def interval_figure(
    table: pd.DataFrame, title: str, reference: float | None = None, colours: Mapping[str, str] | None = None
) -> go.Figure:
    """A row for each entry of the index, with the columns estimate, low and high."""
    traces = [
        go.Scatter(
            x=[row["estimate"]],
            y=[plain(name)],
            name=plain(name),
            mode="markers",
            marker={"size": 11, "color": (colours or {}).get(name, BLUE)},
            error_x=error_bars([row["estimate"]], [row["low"]], [row["high"]]),
            hovertemplate=f"%{{y}}: %{{x:.3f}} ({row['low']:.3f} to {row['high']:.3f})<extra></extra>",
        )
        for name, row in table.iterrows()
    ]
    return new_figure(traces, title, "", 110 + 34 * len(table), **_rows_layout(reference))


def lines_figure(
    table: pd.DataFrame,
    x: str,
    x_title: str,
    y_title: str,
    reference: float | None = None,
    colours: Mapping[str, str] | None = None,
) -> go.Figure:
    """A line per `model` of `estimate` against the column `x`, with a band where there are low and high."""
    colours = colours or model_colours(table["model"].unique())
    traces = []
    for model, line in table.groupby("model", sort=False):
        name = plain(model)
        if "low" in line:
            traces += band(line[x], line["low"], line["high"], colours[model], name)
        traces.append(
            go.Scatter(
                x=line[x],
                y=line["estimate"],
                name=name,
                legendgroup=name,
                mode="lines+markers" if len(line) <= 15 else "lines",
                line={"color": colours[model], "width": 2.2},
                hovertemplate="%{y:.3f} at %{x}<extra>%{fullData.name}</extra>",
            )
        )
    shapes = [] if reference is None else [guide(0, reference, 1, reference, xref="paper")]
    return new_figure(traces, x_title, y_title, shapes=shapes, legend={"tracegroupgap": 0, "traceorder": "grouped"})


def bars_figure(values: pd.Series, title: str, colours: object = BLUE, tickformat: str = ".0%") -> go.Figure:
    """A horizontal bar for each entry of the index, first on top."""
    bars = go.Bar(
        x=values.to_numpy(),
        y=plains(values.index),
        orientation="h",
        marker={"color": colours},
        hovertemplate=f"%{{y}}: %{{x:{tickformat}}}<extra></extra>",
    )
    figure = new_figure([bars], title, "", 110 + 22 * len(values), **_rows_layout(None))
    return figure.update_xaxes(tickformat=tickformat)


def spread_figure(
    table: pd.DataFrame, title: str, reference: float | None = None, marks: pd.Series | None = None
) -> go.Figure:
    """A box with its points for each column. `marks` adds a diamond per column, such as the observed value."""
    colours = model_colours(table.columns)
    traces = [
        go.Box(
            x=table[name].to_numpy(),
            name=plain(name),
            boxpoints="all" if len(table) <= 200 else "outliers",
            pointpos=0,
            jitter=0.5,
            marker={"color": colours[name], "size": 5},
            line={"width": 1.3},
            hoveron="points",
        )
        for name in table
    ]
    if marks is not None:
        diamond = {"symbol": "diamond", "size": 15, "color": RED, "line": {"color": "white", "width": 1}}
        traces.append(
            go.Scatter(x=marks.to_numpy(), y=plains(marks.index), name="Observed", mode="markers", marker=diamond)
        )
    return new_figure(traces, title, "", 110 + 48 * table.shape[1], **_rows_layout(reference))


def histogram_figure(values: np.ndarray, mark: float, title: str, name: str, mark_name: str) -> go.Figure:
    """A null distribution, with a line at the observed value."""
    counts, edges = np.histogram(values, bins=40)
    bars = go.Bar(x=(edges[1:] + edges[:-1]) / 2, y=counts, name=plain(name), marker={"color": GREY})
    line = go.Scatter(
        x=[mark, mark], y=[0, counts.max()], name=plain(mark_name), mode="lines", line={"color": RED, "width": 3}
    )
    return new_figure([bars, line], title, "Count", 360, bargap=0.05)
