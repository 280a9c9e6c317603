"""The forest plot of a meta-analysis: a line per cohort, and a diamond for the pooled value."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.figures import theme
from prognos_core.figures.theme import BLUE, RED, UNLISTED, WIDE, new_figure, plain, point_trace

READING = (
    "Each square is a cohort, larger the more it weighs, with its 95% interval. The diamond spans the pooled value's "
    "interval. Any dotted bar below it is the prediction interval: where the true value of a further cohort should lie."
)
_LINE_HEIGHT = 26
_WIDEST_RATIO = 50.0


def _two_decimals(*values: float) -> str:
    return " to ".join(format(value, "z.2f" if abs(value) < 1e4 else ".1e") for value in values).replace("-", "−")


def _numbers(row: pd.Series) -> str:
    if np.isnan(row["estimate"]):
        return plain(row.get("note") or "no estimate")
    text = _two_decimals(row["estimate"])
    if not np.isnan(row["low"]):
        text += f" ({_two_decimals(row['low'], row['high'])})"
    return f"<b>{text}</b>" if row["pooled"] else text


def _diamond(row: pd.Series) -> list[go.Scatter]:
    x, y = row[["low", "estimate", "high", "estimate", "low"]].to_numpy(float), row["y"] + np.r_[0, 0.33, 0, -0.33, 0]
    traces = [theme.line_trace(x, y, "Pooled", RED, style={"width": 1}, fill="toself", fillcolor=RED, **UNLISTED)]
    if np.isfinite(row.get("predicted_low", np.nan)):
        ends, style = row[["predicted_low", "predicted_high"]].to_numpy(float), {"width": 3, "dash": "2px,2px"}
        traces.append(theme.line_trace(ends, [row["y"] + 1] * 2, "Prediction interval", RED, style=style, **UNLISTED))
    return traces


def _axis(table: pd.DataFrame, reference: float | None, log: bool) -> theme.Style:
    ends = table.filter(["estimate", "low", "high", "predicted_low", "predicted_high"]).to_numpy(float).ravel()
    ends = np.r_[ends[np.isfinite(ends)], [] if reference is None else reference]
    ends = np.log10(ends.clip(1 / _WIDEST_RATIO, _WIDEST_RATIO)) if log else ends
    low, high = (ends.min(), ends.max()) if len(ends) else (0, 1)
    span = max(high - low, 0.05)
    axis = {"domain": [0, 0.72], "range": [low - span / 20, high + span / 20], "showgrid": True}
    if not log:
        return axis
    steps = np.outer(10.0 ** np.arange(-2, 3), [1, 2, 5] if span > 0.8 else [1, 1.2, 1.5, 2, 3, 5, 7]).ravel()
    return axis | {"type": "log", "tickvals": steps, "ticktext": [f"{step:g}" for step in steps]}


def pooled_forest(table: pd.DataFrame, title: str, reference: float | None = 1.0, log: bool = True) -> go.Figure:
    """A line per row of label, estimate, low, high and pooled (True for a diamond), on the scale that is read.

    It may also have heading (rows that share one stand together), weight, predicted_low, predicted_high and note.
    """
    table = table.reset_index(drop=True).assign(y=0.0, heading=lambda rows: rows.get("heading", ""))
    y, ticks, texts, headings = 0.0, {}, {}, {}
    for heading, section in table.groupby("heading", sort=False):
        if heading:
            headings[heading], y = y, y + 1
        for at, row in section.iterrows():
            label = theme.row_label(row["label"])
            table.loc[at, "y"], ticks[y], texts[y] = y, f"<b>{label}</b>" if row["pooled"] else label, _numbers(row)
            if row["pooled"] and np.isfinite(row.get("predicted_low", np.nan)):
                y += 1
                ticks[y], texts[y] = "In a further cohort", _two_decimals(row["predicted_low"], row["predicted_high"])
            y += 1.3 if "<br>" in label else 1
        y += 0.6
    pooled = table["pooled"].astype(bool)
    own = table[~pooled & table["estimate"].notna()]
    weight = own["weight"].fillna(0).to_numpy(float) if "weight" in own else np.full(len(own), 0.2)
    marker = {"symbol": "square", "size": 6 + 12 * np.sqrt(weight), "color": BLUE, "opacity": 1}
    bars = theme.error_bars(own["estimate"], own["low"], own["high"].clip(upper=1e6))
    names: dict[str, Any] = {"hovertext": theme.plains(own["label"]), "hoverinfo": "text+x"}
    traces = [point_trace(own["estimate"].to_numpy(), own["y"].to_numpy(), "Cohorts", marker, error_x=bars, **names)]
    traces += [trace for _, row in table[pooled & table["estimate"].notna()].iterrows() for trace in _diamond(row)]
    beside = {"mode": "text", "textposition": "middle right", "xaxis": "x2", "cliponaxis": False, **UNLISTED}
    traces.append(go.Scatter(x=[0] * len(texts), y=list(texts), text=list(texts.values()), name="Numbers", **beside))
    left = {"showarrow": False, "xanchor": "left", "xref": "paper"}
    return new_figure(
        traces,
        title,
        "",
        100 + int(_LINE_HEIGHT * y),
        xaxis=_axis(table, reference, log),
        xaxis2={"domain": [0.74, 1], "range": [0, 1], "visible": False, "fixedrange": True},
        yaxis={"range": [y - 0.8, -0.8], "tickvals": list(ticks), "ticktext": list(ticks.values()), "showgrid": False},
        shapes=[] if reference is None else theme.broken_guide(reference, -0.8, y - 0.8, headings.values()),
        annotations=[
            {**left, "x": 0.74, "y": 1, "yref": "paper", "yanchor": "bottom", "text": "<b>Estimate (95% CI)</b>"},
            *({**left, "x": 0, "y": at, "text": f"<b>{plain(heading)}</b>"} for heading, at in headings.items()),
        ],
        showlegend=False,
        meta=WIDE,
    )
