"""Kaplan-Meier or cumulative incidence curves, with bands, censor marks and numbers at risk."""

import re
import unicodedata
from string import ascii_uppercase

import numpy as np
import plotly.graph_objects as go

from prognos_core.data.event_names import UNNAMED_EVENT
from prognos_core.data.outcome import Outcome, Survival, round_time
from prognos_core.figures import theme
from prognos_core.figures.theme import UNLISTED, band, guide, line_trace, new_figure, plain, point_trace
from prognos_core.stats.survival.curves import Incidence, KaplanMeier

READING = (
    "Each curve is the share of a group still event-free. Bands are 95% intervals, ticks mark patients whose "
    "follow-up ended, and the numbers below count those still followed."
)
NO_TEST = "For a p-value, run with shuffled outcomes"
# A longer name of a group stands above its counts: beside them, it would take the curves' room.
_NAME_BESIDE = 12
_HEIGHT = 410  # without the numbers at risk
_TIME_TITLE = re.compile(r"Time(?: \((.*)\))?")


def curve_reading(outcome: Survival) -> str:
    reading = READING
    if outcome.causes is not None:
        share = f"who have had {outcome.noun}, given that {outcome.competing_noun} can come first"
        reading = reading.replace("still event-free", share)
    if outcome.entry is not None:
        reading += " Patients count only from their entry, so those numbers can rise."
    return reading


def time_title(outcome: Outcome) -> str:
    return f"Time ({outcome.unit})" if outcome.unit else "Time"


def free_title(outcome: Survival) -> str:
    return {"death": "Alive", UNNAMED_EVENT: "Event-free"}.get(outcome.noun, f"Free of {outcome.noun}")


def incidence_title(outcome: Survival) -> str:
    return "Cumulative incidence" + ("" if outcome.noun == UNNAMED_EVENT else f" of {outcome.noun}")


def _step(span: float, unit: str) -> float:
    steps = np.outer(10.0 ** np.arange(-6, 10), [1, 2, 5]).ravel()
    if unit == "months" and 18 < span <= 480:
        steps = np.array([3, 6, 12, 24, 36, 60])
    return steps[np.argmax(steps >= span / 8)]


def _count_steps(curve: KaplanMeier) -> dict[str, list[float]]:
    """The number at risk at any time: `count[i]` holds until `until[i]`, inclusive."""
    until = np.union1d(curve.time, curve.entries)
    return {"until": until.tolist(), "count": [*curve.still_at_risk(until).tolist(), 0]}


def has_time_axis(figure: go.Figure) -> bool:
    axis = figure.layout.xaxis
    return bool(_TIME_TITLE.fullmatch(axis.title.text or "")) and axis.ticktext is None


def with_times(figure: go.Figure, start: float, end: float, ticks: np.ndarray | None = None) -> go.Figure:
    """Sets the range and ticks of a time axis. Any numbers at risk move to the ticks."""
    if ticks is None:
        unit = _TIME_TITLE.fullmatch(figure.layout.xaxis.title.text)
        step = _step(end - start, unit[1] if unit else "")
        ticks = np.round(np.arange(np.ceil(start / step), end / step + 1e-6) * step, 8)
    meta = figure.layout.meta if isinstance(figure.layout.meta, dict) else {}
    rows = zip(figure.select_traces({"yaxis": "y2"}), meta.get("at_risk", ()), strict=False)
    for row, (trace, steps) in enumerate(rows):
        counts = np.array(steps["count"])[np.searchsorted(steps["until"], ticks)]
        trace.update(x=ticks, y=np.full(len(ticks), row), text=[str(count) for count in counts])
    # Before time 0 nothing is drawn, so there the axis can leave room for the first count.
    return figure.update_layout(xaxis={"tickvals": ticks, "range": [start or -0.03 * end, end]})


def _letters_wide(name: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in name)


def _risk_table(colours: dict[str, str], height: int) -> tuple[theme.Style, list[theme.Style], int]:
    """Its axis, its annotations, and what it adds to a figure's `height`."""
    names = [f'<span style="color:{colour}">■</span> {plain(group)}' for group, colour in colours.items()]
    beside = max(map(_letters_wide, colours), default=0) <= _NAME_BESIDE
    rows = (19 if beside else 38) * len(names)
    top = rows / (height + rows + 22)
    corner = {"xref": "paper", "showarrow": False, "xanchor": "left", "yanchor": "bottom", "x": 0}
    notes = [{**corner, "yref": "paper", "y": top, "text": "<b>Number at risk</b>"}]
    axis = {"domain": [0, top], "showgrid": False, "zeroline": False, "fixedrange": True, "automargin": True}
    if beside:
        axis |= {"range": [len(names) - 0.5, -0.5], "tickvals": list(range(len(names))), "ticktext": names}
        return axis | {"ticklabelstandoff": 8}, notes, rows + 22
    notes += [{**corner, "yref": "y2", "y": row, "yshift": 8, "text": name} for row, name in enumerate(names)]
    return axis | {"range": [len(names) - 0.75, -0.75], "showticklabels": False}, notes, rows + 22


def with_letters(figure: go.Figure) -> go.Figure | None:
    """A copy in which only the legend has the groups' long names, and letters stand for them elsewhere.

    None for any other figure, and for curves whose names are short.
    """
    meta = figure.layout.meta
    if not (isinstance(meta, dict) and "at_risk" in meta and figure.layout.yaxis2.showticklabels is False):
        return None
    figure = go.Figure(figure)
    curves = [trace for trace in figure.data if isinstance(trace.meta, str)]
    if len(curves) > len(ascii_uppercase):
        return None
    letters = {curve.meta: letter for curve, letter in zip(curves, ascii_uppercase, strict=False)}
    for curve in curves:
        curve.name = f"<b>{letters[curve.meta]}</b> {curve.name}"
    # A contrast may leave out the words with which all names begin.
    first = curves[0].meta
    spaces = (space.end() for space in re.finditer(" ", first))
    starts = [0, *(end for end in spaces if all(name.startswith(first[:end]) for name in letters))]
    short = {name[start:]: letter for start in starts for name, letter in letters.items()}
    either = "|".join(map(re.escape, sorted(short, key=len, reverse=True)))
    test = figure.layout.annotations[1]
    contrast = rf"(^|<br>)({either}) vs ({either}):(?:<br>| )"
    test.text = re.sub(contrast, lambda at: f"{at[1]}{short[at[2]]} vs {short[at[3]]}: ", test.text)
    table, notes, table_height = _risk_table({letters[curve.meta]: curve.line.color for curve in curves}, _HEIGHT)
    figure.layout.update({"yaxis2": table, "annotations": [notes[0], test]}, overwrite=True)
    return figure.update_layout(yaxis_domain=_above(table_height), height=figure.layout.height - 19 * len(curves))


def _above(table_height: int) -> list[float]:
    return [(table_height + 66) / (_HEIGHT + table_height), 1]


def kaplan_meier_figure(
    curves: dict[str, KaplanMeier], outcome: Survival, test: str = "", colours: dict[str, str] | None = None
) -> go.Figure:
    """One curve per group. `test` is lines such as the log-rank p-value, shown in the corner."""
    colours = colours or theme.group_colours(curves)
    last = max((float(curve.time[-1]) for curve in curves.values()), default=1.0) or 1.0
    rising = any(isinstance(curve, Incidence) for curve in curves.values())
    # A rare event would otherwise lie along the axis.
    top = min(max(1.25 * (1 - curve.survival[-1]) + 0.05 for curve in curves.values()), 1) if rising else 1
    traces = []
    for row, (group, curve) in enumerate(curves.items()):
        name, colour = plain(group), colours[group]
        time = np.r_[0, curve.time]
        median = curve.median()
        label = f"{name}<br>median " + (
            "not reached" if np.isnan(median) else f"{round_time(median):g} {outcome.unit}".strip()
        )
        value, low, high = (np.r_[1, part] for part in (curve.survival, curve.low, curve.high))
        if rising:
            label, value, low, high = name, 1 - value, 1 - high, 1 - low
        hover, style = "%{y:.1%} at %{x:.4g}<extra>%{meta}</extra>", {"shape": "hv", "width": 2.5}
        if len(curves) > 2:
            style["dash"] = theme.line_dash(row)
        censored, mark = curve.censored > 0, {"symbol": "line-ns", "size": 8, "line": {"color": colour, "width": 1.3}}
        extra = UNLISTED | {"legendgroup": name}
        counts = go.Scatter(name=f"{name} (at risk)", **extra)
        traces += [
            *band(time, low, high, colour, name, "hv", 0.28 / max(len(curves), 2)),
            line_trace(time, value, label, colour, hover, style, meta=name, legendgroup=name),
            point_trace(curve.time[censored], value[1:][censored], f"{name} (censored)", mark, **extra),
            counts.update(mode="text", yaxis="y2", cliponaxis=False),
        ]
    table, notes, table_height = _risk_table({group: colours[group] for group in curves}, _HEIGHT)
    lines = {"text": "<br>".join(map(plain, test.splitlines())) or " ", "font": {"size": 12}, "align": "left"}
    lines["name"] = theme.HINT if test == NO_TEST else theme.CORNER
    corner = {"y": top, "yanchor": "top"} if rising else {"y": 0.02, "yanchor": "bottom"}
    figure = new_figure(
        traces,
        time_title(outcome),
        incidence_title(outcome) if rising else free_title(outcome),
        _HEIGHT + table_height,
        xaxis={"showgrid": False, **theme.AXIS_LINE},
        yaxis={"domain": _above(table_height), "range": [0, 1.03 * top], "tickformat": ".0%"} | theme.AXIS_LINE,
        yaxis2=table,
        shapes=[] if rising else [guide(y=0.5)],
        annotations=[
            notes[0],
            {"xref": "paper", "x": 0.02, "xanchor": "left", "yref": "y", "showarrow": False, **corner, **lines},
            *notes[1:],
        ],
        meta={"at_risk": [_count_steps(curve) for curve in curves.values()]},
    )
    with_times(figure, 0, last).update_layout(xaxis_range=[-0.03 * last, 1.03 * last])
    return theme.with_legend(figure)
