"""The forest plot: hazard ratios on a log scale, with their numbers beside them."""

from itertools import pairwise

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.figures.theme import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    WIDE,
    Style,
    broken_guide,
    error_bars,
    new_figure,
    plain,
    plains,
    point_trace,
    row_label,
)
from prognos_core.stats.intervals import p_digits, ratio_interval

READING = (
    "Right of the dotted line the risk is higher, left of it lower; a bar that crosses it is no clear effect. Crude "
    "ratios come from each variable alone, adjusted ones from all together."
)
_LINE_HEIGHT = 19
# The axis stops here, so that one hopeless interval does not flatten the others.
_WIDEST_RATIO = 50.0
_MARKERS = {
    "imputed": ("diamond", GREEN),
    "Fine-Gray": ("triangle-up", RED),
    "Fine-Gray, imputed": ("diamond", ORANGE),
    "competing event, cause-specific": ("circle", GREY),
}


def _columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The texts beside the plot, by their heading."""
    ratios = [
        row.note.split(": ")[-1]
        if np.isnan(row.hazard_ratio)
        else ratio_interval(row.hazard_ratio, row.low, row.high, "")
        for row in table.itertuples()
    ]
    p = table["p"].where(table["hazard_ratio"].notna()).map(p_digits, na_action="ignore").fillna("")
    columns = {"Hazard ratio (95% CI)": pd.Series(ratios), "p": p}
    counts = table["events"].map("{:,}".format) + " / " + table["patients"].map("{:,}".format)
    return columns | ({"Events / n": counts} if counts.nunique() > 1 else {})


def ratio_axis(low: float, high: float) -> Style:
    """A log axis with round ticks. Its ends are given as powers of ten."""
    span = high - low
    steps = np.outer(10.0 ** np.arange(-6, 7), [1] if span > 2.6 else [1, 2, 5] if span > 0.8 else [1, 1.5, 2, 3, 5, 7])
    return {
        "type": "log",
        "range": [low - span / 20, high + span / 20],
        "tickvals": steps.ravel(),
        "ticktext": [f"{step:g}" for step in steps.ravel()],
        "showgrid": True,
    }


def forest_figure(table: pd.DataFrame) -> go.Figure:
    """A line per row of heading, label, model, hazard_ratio, low, high, p, patients, events and note."""
    table = table.reset_index(drop=True).assign(y=0.0)
    y, ticks, headings = 0.0, {}, {}
    for heading, section in table.groupby("heading", sort=False):
        if heading:
            headings[heading], y = y + 0.2, y + 1.5
        for label, rows in section.groupby("label", sort=False):
            table.loc[rows.index, "y"] = y + np.arange(len(rows))
            ticks[y + (len(rows) - 1) / 2] = row_label(label)
            y += len(rows) + 0.7
    traces, columns = [], _columns(table)
    starts = [0.62, 0.89, 1] if len(columns) == 2 else [0.5, 0.76, 0.87, 1]
    for model, rows in table.groupby("model", sort=False):
        muted = model == "crude" and table["model"].nunique() > 1
        symbol, colour = _MARKERS.get(str(model), ("circle", GREY) if muted else ("square", BLUE))
        name = str(model)[0].upper() + str(model)[1:]
        counts = [f"{row.patients:,} patients, {row.events:,} events" for row in rows.itertuples()]
        common = {"y": rows["y"].to_numpy(), "legendgroup": name, "hovertext": counts, "hoverinfo": "text"}
        marker = {"symbol": symbol, "size": 9, "color": colour}
        bars = error_bars(rows["hazard_ratio"], rows["low"], rows["high"].clip(upper=1e6))
        traces.append(point_trace(rows["hazard_ratio"].to_numpy(), name=name, marker=marker, error_x=bars, **common))
        traces += [
            go.Scatter(
                x=np.zeros(len(rows)),
                text=plains(texts[rows.index]),
                name=f"{name} ({heading})",
                mode="text",
                textposition="middle right",
                textfont={"size": 12} | ({"color": GREY} if colour == GREY else {}),
                xaxis=f"x{number}",
                showlegend=False,
                cliponaxis=False,
                **common,
            )
            for number, (heading, texts) in enumerate(columns.items(), 2)
        ]
    ends = np.r_[
        table[["low", "high"]].stack().dropna().clip(1 / _WIDEST_RATIO, _WIDEST_RATIO), table["hazard_ratio"].dropna()
    ]
    low, high = np.log10([np.min(ends, initial=0.8), np.max(ends, initial=1.25)])
    left = {"showarrow": False, "xanchor": "left", "xref": "paper"}
    return new_figure(
        traces,
        "Hazard ratio",
        "",
        126 + int(_LINE_HEIGHT * y),
        margin={"t": 50},
        xaxis={**ratio_axis(low, high), "domain": [0, starts[0] - 0.01]},
        **{
            f"xaxis{number}": {"domain": [start, end - 0.005], "range": [0, 1], "visible": False, "fixedrange": True}
            for number, (start, end) in enumerate(pairwise(starts), 2)
        },
        yaxis={"range": [y - 0.7, -1], "tickvals": list(ticks), "ticktext": list(ticks.values()), "showgrid": False},
        shapes=broken_guide(1, -1, y - 0.7, headings.values()),
        annotations=[
            *(
                {**left, "x": x, "y": 1, "yref": "paper", "yanchor": "bottom", "text": f"<b>{heading}</b>"}
                for heading, x in zip(columns, starts, strict=False)
            ),
            *({**left, "x": 0, "y": at, "text": f"<b>{plain(heading)}</b>"} for heading, at in headings.items()),
        ],
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        showlegend=True,
        meta=WIDE,
    )
