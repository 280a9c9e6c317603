"""Kaplan-Meier or cumulative incidence curves, with bands, censor marks and numbers at risk."""

import numpy as np
import plotly.graph_objects as go

from prognos_core.data.outcome import UNNAMED_EVENT, Survival, round_time
from prognos_core.figures import theme
from prognos_core.figures.theme import UNLISTED, band, guide, line_trace, new_figure, plain, point_trace
from prognos_core.stats.survival.curves import Incidence, KaplanMeier

READING = (
    "Each curve is the share of a group still event-free. Bands are 95% intervals, ticks mark patients whose "
    "follow-up ended, and the numbers below count those still followed."
)


def curve_reading(outcome: Survival) -> str:
    reading = READING
    if outcome.causes is not None:
        share = f"who have had {outcome.noun}, given that {outcome.competing_noun} can come first"
        reading = reading.replace("still event-free", share)
    if outcome.entry is not None:
        reading += " Patients count only from their entry, so those numbers can rise."
    return reading


def time_title(outcome: Survival) -> str:
    return f"Time ({outcome.unit})" if outcome.unit else "Time"


def free_title(outcome: Survival) -> str:
    return {"death": "Alive", UNNAMED_EVENT: "Event-free"}.get(outcome.noun, f"Free of {outcome.noun}")


def incidence_title(outcome: Survival) -> str:
    return "Cumulative incidence" + ("" if outcome.noun == UNNAMED_EVENT else f" of {outcome.noun}")


def _ticks(last: float, unit: str) -> np.ndarray:
    steps = np.outer(10.0 ** np.arange(-6, 10), [1, 2, 5]).ravel()
    if unit == "months" and 18 < last <= 480:
        steps = np.array([3, 6, 12, 24, 36, 60])
    step = steps[np.argmax(steps >= last / 8)]
    return np.round(np.arange(0, last + step / 1e6, step), 8)


def kaplan_meier_figure(
    curves: dict[str, KaplanMeier], outcome: Survival, test: str = "", colours: dict[str, str] | None = None
) -> go.Figure:
    """One curve per group. `test` is a line such as the log-rank p-value, shown in the corner."""
    colours = colours or theme.group_colours(curves)
    last = max((float(curve.time[-1]) for curve in curves.values()), default=1.0) or 1.0
    ticks = _ticks(last, outcome.unit)
    rising = any(isinstance(curve, Incidence) for curve in curves.values())
    # A rare event would otherwise lie along the axis.
    top = min(max(1.25 * (1 - curve.survival[-1]) + 0.05 for curve in curves.values()), 1) if rising else 1
    traces = []
    for row, (group, curve) in enumerate(curves.items()):
        name, colour = plain(group), colours[group]
        time = np.r_[0, curve.time]
        median = curve.median()
        label = f"{name}<br>median " + ("not reached" if np.isnan(median) else f"{round_time(median):g}")
        value, low, high = (np.r_[1, part] for part in (curve.survival, curve.low, curve.high))
        if rising:
            label, value, low, high = name, 1 - value, 1 - high, 1 - low
        hover, style = "%{y:.1%} at %{x:.4g}<extra>%{meta}</extra>", {"shape": "hv", "width": 2.5}
        if len(curves) > 2:
            style["dash"] = theme.line_dash(row)
        censored, mark = curve.censored > 0, {"symbol": "line-ns", "size": 8, "line": {"color": colour, "width": 1.3}}
        at_risk, extra = [str(count) for count in curve.still_at_risk(ticks)], UNLISTED | {"legendgroup": name}
        counts = go.Scatter(x=ticks, y=np.full(len(ticks), row), text=at_risk, name=f"{name} (at risk)", **extra)
        traces += [
            *band(time, low, high, colour, name, "hv", 0.28 / max(len(curves), 2)),
            line_trace(time, value, label, colour, hover, style, meta=name, legendgroup=name),
            point_trace(curve.time[censored], value[1:][censored], f"{name} (censored)", mark, **extra),
            counts.update(mode="text", yaxis="y2", cliponaxis=False),
        ]
    table_height = 38 * len(curves) + 22
    height = 410 + table_height
    corner = {"xref": "paper", "yref": "paper", "showarrow": False, "xanchor": "left", "yanchor": "bottom", "x": 0}
    # A group's name stands above its counts: beside them, a long one would take the curves' room.
    names = [
        {
            **corner,
            "yref": "y2",
            "y": row,
            "yshift": 6,
            "text": f'<span style="color:{colours[group]}">■</span> {plain(group)}',
        }
        for row, group in enumerate(curves)
    ]
    figure = new_figure(
        traces,
        time_title(outcome),
        incidence_title(outcome) if rising else free_title(outcome),
        height,
        xaxis={"tickvals": ticks, "range": [-0.03 * last, 1.03 * last], "showgrid": False},
        yaxis={"domain": [(table_height + 58) / height, 1], "range": [0, 1.03 * top], "tickformat": ".0%"},
        yaxis2={
            "domain": [0, (table_height - 20) / height],
            "range": [len(curves) - 0.75, -0.75],
            "showticklabels": False,
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
        shapes=[] if rising else [guide(y=0.5)],
        annotations=[
            {**corner, "y": (table_height - 20) / height, "text": "<b>At risk</b>"},
            {**corner, "x": 0.02, "y": 0.94 * top if rising else 0.02, "yref": "y", "text": plain(test) or " "},
            *names,
        ],
    )
    return theme.with_legend(figure)
