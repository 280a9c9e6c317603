"""Fixed scores side by side."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from prognos_core.figures import theme
from prognos_core.figures.estimates import interval_figure


def ratio_figure(table: pd.DataFrame, title: str) -> go.Figure:
    """On a log axis, where one wide interval does not crush the rest."""
    return interval_figure(table, title, 1).update_xaxes(type="log", dtick="D2", minorloglabels="complete")


def paired_figure(table: pd.DataFrame, title: str, references: Sequence[float]) -> go.Figure:
    """A row for each `score`, with an estimate, low and high for each `kind`."""
    rows, kinds, traces = pd.Index(table["score"].unique()), table.groupby("kind", sort=False), []
    for position, (kind, part) in enumerate(kinds):
        y = rows.get_indexer(part["score"]) + 0.3 * (position - (len(kinds) - 1) / 2)
        marker = {"size": 10, "color": theme.PALETTE[position], "symbol": theme.point_symbol(position)}
        bars = theme.error_bars(part["estimate"], part["low"], part["high"])
        hover = "%{x:.3f}<extra>%{fullData.name}</extra>"
        traces.append(theme.point_trace(part["estimate"].to_numpy(), y, theme.plain(kind), marker, hover, error_x=bars))
    axis = {"tickvals": list(range(len(rows))), "ticktext": list(map(theme.row_label, rows)), "showgrid": False}
    layout = {"yaxis": axis | {"range": [len(rows) - 0.5, -0.5]}, "shapes": [theme.guide(x=x) for x in references]}
    return theme.with_legend(theme.new_figure(traces, title, "", 130 + 46 * len(rows), **layout))


def correlation_figure(correlations: pd.DataFrame) -> go.Figure:
    names = list(map(theme.row_label, correlations.index))
    cells = go.Heatmap(
        z=correlations.to_numpy(),
        x=names,
        y=names,
        zmin=-1,
        zmax=1,
        texttemplate="%{z:.2f}",
        colorscale=theme.DIVERGING,
        showscale=False,
        xgap=2,
        ygap=2,
        hovertemplate="%{y} and %{x}: %{z:.2f}<extra></extra>",
    )
    axis = {"type": "category", "showgrid": False}
    return theme.new_figure([cells], "", "", 150 + 40 * len(names), xaxis=axis, yaxis=axis | {"autorange": "reversed"})
