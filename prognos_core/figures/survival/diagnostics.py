"""Checks on a survival result: how well each cut separates the patients, and a hazard ratio over time or values."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.data.outcome import Survival
from prognos_core.figures.survival.forest import ratio_axis
from prognos_core.figures.survival.kaplan_meier import time_title
from prognos_core.figures.theme import (
    BLUE,
    RED,
    band,
    group_colours,
    guide,
    line_trace,
    new_figure,
    plain,
    point_trace,
    with_legend,
)
from prognos_core.stats.survival.cut_points import CutSearch

CUT_READING = (
    "The line is the evidence at each cut, and the diamond the cut in use. Even when a marker means nothing, its best "
    "cut passes the dotted line one time in twenty. A lone narrow peak rarely holds in new patients."
)


def cut_search_figure(search: CutSearch, cut: float, name: str) -> go.Figure:
    hover = "%{y:.2f} at %{x:.4g}<extra></extra>"
    diamond = {"color": RED, "size": 13, "symbol": "diamond"}
    traces = [
        line_trace(search.cuts, search.statistics, "Every cut", BLUE, hover, {"shape": "hv"}),
        point_trace([cut], [search.statistic(cut)], "In use", diamond, hover),
    ]
    return new_figure(
        traces,
        name,
        "Standardised log-rank statistic",
        340,
        yaxis={"range": [0, 1.1 * max(search.threshold, search.statistics.max(), 1)]},
        shapes=[guide(y=search.threshold)],
        showlegend=False,
    )


def _round_times(times: np.ndarray, progress: np.ndarray) -> np.ndarray:
    """For an axis that is even in `progress`: the roundest time in the middle of each sixth of it."""
    bounds = np.interp(np.arange(24) / 24 + 1 / 48, (progress - progress[0]) / (np.ptp(progress) or 1), times)
    steps = np.outer(10.0 ** np.arange(6, -7, -1), [5, 1]).ravel()
    multiples = np.ceil(bounds[0::4, None] / steps) * steps
    inside = multiples <= bounds[3::4, None]
    found = np.where(inside.any(axis=1), multiples[np.arange(6), inside.argmax(axis=1)], bounds[0::4])
    return np.unique(found.round(6))


def residuals_figure(terms: pd.DataFrame, times: np.ndarray, progress: np.ndarray, outcome: Survival) -> go.Figure:
    """`terms` has residuals by event. Time is stretched to `progress` as in the test, and labelled as it was."""
    traces, ends = [], progress[[0, -1]]
    for term, colour in group_colours(terms).items():
        name, residuals = plain(term), terms[term].to_numpy()
        trend = np.polyval(np.polyfit(progress, residuals, 1), ends)
        style = {"legendgroup": name, "marker": {"color": colour, "opacity": 0.6}, "line": {"color": colour}}
        traces += [
            go.Scatter(x=progress, y=residuals, name=name, mode="markers", hoverinfo="y", **style),
            go.Scatter(x=ends, y=trend, name=f"{name} (trend)", mode="lines", showlegend=False, hoverinfo="y", **style),
        ]
    ticks = _round_times(times, progress)
    figure = new_figure(
        traces,
        time_title(outcome),
        "Log hazard ratio",
        320,
        xaxis={"tickvals": np.interp(ticks, times, progress), "ticktext": [f"{time:g}" for time in ticks]},
        shapes=[guide(y=0)],
        showlegend=False,
    )
    return with_legend(figure) if terms.shape[1] > 1 else figure


def spline_figure(curve: pd.DataFrame, knots: np.ndarray, title: str) -> go.Figure:
    """`curve` has value, hazard_ratio, low and high."""
    x, ratio, low, high = (curve[name].to_numpy() for name in ("value", "hazard_ratio", "low", "high"))
    knots, hover = knots[(knots >= x[0]) & (knots <= x[-1])], "%{y:.2f} at %{x:.4g}<extra></extra>"
    traces = [
        *band(x, low, high, BLUE, "Hazard ratio"),
        line_trace(x, ratio, "Hazard ratio", BLUE, hover),
        point_trace(knots, np.interp(knots, x, ratio), "Knots", {"color": BLUE, "size": 9, "symbol": "diamond"}, hover),
    ]
    # A band that flares out at one end is cut off, so that it does not flatten the curve.
    ends = np.log10([min(max(low.min(), ratio.min() / 5), 0.8), max(min(high.max(), ratio.max() * 5), 1.25)])
    return new_figure(
        traces, title, "Hazard ratio", 360, yaxis=ratio_axis(*ends), shapes=[guide(y=1)], showlegend=False
    )
