"""One look for all figures. Text and background colours are left to the page, so both themes work."""

import html
import re
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe palette, then Tol's muted one.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
PALETTE = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, "#999933", "#AA4499", "#44AA99", "#8C6BD8", "#A6761D")
GREY = "#8A8F98"
FAINT = "rgba(138,143,152,0.22)"
DIVERGING = [[0, "#2166AC"], [0.25, "#7FB3D5"], [0.5, "#F5F5F5"], [0.75, "#EE9A78"], [1, "#B2182B"]]

Style = dict[str, Any]
# For a trace that has neither a legend entry nor a hover label.
UNLISTED: Style = {"showlegend": False, "hoverinfo": "skip"}

# For a figure whose text needs a laptop's width. On a narrower page it scrolls sideways.
WIDE: Style = {"wide": True}
AXIS_LINE: Style = {"showline": True, "linecolor": GREY, "ticks": "outside", "tickcolor": GREY}
# Names for annotations. A saved figure moves the first to whichever corner the curves leave free, and drops the second.
CORNER, HINT = "corner", "hint"
CENTRED: Style = {"x": 0.5, "xanchor": "center"}

# Below the plot, where it wraps: at the side it would take most of a narrow window.
_LEGEND = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0, "itemwidth": 40}
_LEGEND_LINE = 19
_LABEL_WIDTH = 26
_DASHES = (
    "solid",
    "9px,4px",
    "2px,3px",
    "11px,3px,2px,3px",
    "5px,5px",
    "17px,4px",
    "8px,3px,2px,3px,2px,3px",
    "2px,7px",
)
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star", "cross")

_MEANINGS = (
    (re.compile(r"(no confident call|missing|unknown)$", re.I), GREY),
    (re.compile(r"(poor|high|above)(?![a-z])", re.I), RED),
    (re.compile(r"(good|low|below)(?![a-z])", re.I), BLUE),
)
_RELATIVES = {BLUE: (BLUE, SKY, GREEN), RED: (RED, ORANGE, PURPLE)}
_MODEL_COLOURS = {
    "clinical": GREY,
    "consensus": RED,
    "boost": GREEN,
    "sum": ORANGE,
    "prevalidated": BLUE,
    "ridge": SKY,
    "modules": PALETTE[7],
    "lasso": PALETTE[8],
    "trees": PURPLE,
    "netrank": PALETTE[9],
    "ntp": PALETTE[6],
    "random": PALETTE[10],
    # As the Survival trees page names them.
    "combined trees": PURPLE,
    "ridge Cox": SKY,
    "ridge logistic": SKY,
    "clinical Cox": GREY,
    "clinical logistic": GREY,
}

_AXIS = {"gridcolor": FAINT, "zeroline": False, "automargin": True, "title": {"standoff": 8}}
_TEMPLATE = go.layout.Template(
    layout={"font": {"size": 13}, "colorway": PALETTE, "xaxis": _AXIS, "yaxis": _AXIS, "hovermode": "closest"}
)


def plain(text: object) -> str:
    """User text for Plotly, which would otherwise read tags, maths and %{templates} in it."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def plains(texts: Iterable[object]) -> list[str]:
    return [plain(text) for text in texts]


def row_label(name: object, width: int = _LABEL_WIDTH) -> str:
    """On two lines if it is long, so that the labels leave a narrow window to the plot."""
    text = str(name)
    lines = textwrap.wrap(text, max(width, len(text) * 3 // 5)) if len(text) > width else [text]
    return "<br>".join(plains(lines))


def _filled(names: list[str], fixed: dict[str, str]) -> dict[str, str]:
    free = [colour for colour in PALETTE if colour not in fixed.values()] or list(PALETTE)
    rest = [name for name in names if name not in fixed]
    return fixed | {name: free[index % len(free)] for index, name in enumerate(rest)}


def group_colours(levels: Iterable[object]) -> dict[str, str]:
    """A colour per level. Pass all of a variable's levels, used or not, so that each keeps its colour."""
    names = [str(level) for level in levels]
    fixed = {}
    for pattern, colour in _MEANINGS:
        if len(matches := [name for name in names if pattern.match(name)]) == 1:
            fixed[matches[0]] = colour
    return _filled(names, fixed)


def nested_colours(parents: pd.Categorical, children: pd.Categorical) -> dict[str, str]:
    """For groups that were split again: cool stays cool and warm warm, so that a part is seen to belong."""
    inherited = group_colours(parents.categories)
    parent_colour = {child: inherited[parents[children == child][0]] for child in children.categories}
    colours: dict[str, str] = {}
    for child, colour in parent_colour.items():
        # Other groups' colours come last, and serve again once all are taken.
        spare = sorted(PALETTE, key=lambda each: each in inherited.values())
        relatives = [each for each in _RELATIVES.get(colour, ()) if each not in inherited.values()]
        colours[child] = next((each for each in (colour, *relatives, *spare) if each not in colours.values()), colour)
    return colours


def model_colours(models: Iterable[str]) -> dict[str, str]:
    names = list(models)
    return _filled(names, {name: _MODEL_COLOURS[name] for name in names if name in _MODEL_COLOURS})


def line_dash(position: int) -> str:
    """So that lines can be told apart in grey, or without colour vision."""
    return _DASHES[position % len(_DASHES)]


def point_symbol(position: int) -> str:
    return _SYMBOLS[position % len(_SYMBOLS)]


def translucent(colour: str, opacity: float = 0.15) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def new_figure(traces: Iterable[Any] = (), x: str = "", y: str = "", height: int = 420, **layout: Any) -> go.Figure:
    """A themed figure. The axis titles `x` and `y` are escaped here."""
    frame = {"template": _TEMPLATE, "height": height, "margin": {"l": 10, "r": 10, "t": 34, "b": 10}}
    # Plotly keeps room for a title that is empty, and none for one that is absent.
    titles = {"xaxis_title_text": plain(x) or None, "yaxis_title_text": plain(y) or None}
    return go.Figure(list(traces), frame | titles).update_layout(**layout)


def unit_square(traces: Iterable[Any], x: str, y: str) -> go.Figure:
    """Two shares against each other, on a square with its diagonal."""
    axis = {"range": [-0.01, 1.01], "tickformat": ".0%", "dtick": 0.2, "constrain": "domain"}
    return new_figure(traces, x, y, 520, xaxis=axis, yaxis=axis | {"scaleanchor": "x"}, shapes=[guide()])


def with_legend(figure: go.Figure, lines: int | None = None, **legend: Any) -> go.Figure:
    """Put the legend below the plot, and make the figure taller by its `lines`: by default, two entries to a line."""
    if lines is None:
        names = [trace.name or "" for trace in figure.data if trace.showlegend is not False]
        lines = -(-sum(1 + name.count("<br>") for name in names) // 2)
    height = figure.layout.height + _LEGEND_LINE * lines + 12
    style = _LEGEND | {"traceorder": "normal", "tracegroupgap": 0} | legend
    return figure.update_layout(legend=style, showlegend=True, height=height)


def colour_bar(title: str, **ticks: Any) -> Style:
    """A small scale above the plot's left corner, clear of the toolbar."""
    size = {"orientation": "h", "thickness": 8, "lenmode": "pixels", "len": 150, "outlinewidth": 0, "xpad": 0}
    place = {"x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom", "ypad": 4}
    return size | place | {"title": {"text": plain(title), "side": "top", "font": {"size": 12}}} | ticks


def line_trace(
    x: object, y: object, name: str, colour: str, hover: str | None = None, style: Style | None = None, **trace: Any
) -> go.Scatter:
    """`style` is the line's width, shape or dash. A user's text must be `plain` already."""
    line = {"color": colour, **(style or {})}
    return go.Scatter({"mode": "lines"} | trace, x=x, y=y, name=name, line=line, hovertemplate=hover)


def point_trace(x: object, y: object, name: str, marker: Style, hover: str | None = None, **trace: Any) -> go.Scatter:
    return go.Scatter({"mode": "markers"} | trace, x=x, y=y, name=name, marker=marker, hovertemplate=hover)


def band(
    x: object, low: object, high: object, colour: str, group: str, shape: str = "linear", opacity: float = 0.13
) -> list[go.Scatter]:
    """A shaded interval that hides with the legend entry of `group`."""
    edge = {"x": x, "mode": "lines", "line": {"width": 0, "shape": shape}, "legendgroup": group, **UNLISTED}
    return [
        go.Scatter(y=low, name=f"{group} (low)", **edge),
        go.Scatter(y=high, name=f"{group} (high)", fill="tonexty", fillcolor=translucent(colour, opacity), **edge),
    ]


def error_bars(estimate: object, low: object, high: object) -> Style:
    middle, bottom, top = np.array([estimate, low, high], float)
    return {"array": top - middle, "arrayminus": middle - bottom, "thickness": 1.5, "width": 0}


def guide(x: float | None = None, y: float | None = None) -> Style:
    """A dotted reference line, as a layout shape: upright at x, level at y, or else the diagonal."""
    ends: Style = {"x0": 0, "y0": 0, "x1": 1, "y1": 1}
    if x is not None:
        ends |= {"x0": x, "x1": x, "yref": "paper"}
    elif y is not None:
        ends |= {"y0": y, "y1": y, "xref": "paper"}
    return {"type": "line", "line": {"color": GREY, "width": 1, "dash": "dot"}, "layer": "below", **ends}


def broken_guide(x: float, top: float, bottom: float, headings: Iterable[float]) -> list[Style]:
    """An upright reference line that leaves a line's height free at each heading. The y axis runs downward."""
    ends = [top, *(at + side for at in headings for side in (-0.5, 0.5)), bottom]
    spans = zip(ends[::2], ends[1::2], strict=True)
    return [guide(x=x) | {"yref": "y", "y0": start, "y1": end} for start, end in spans if end - start > 0.8]


def plot_config() -> Style:
    """Plotly's toolbar: zooming, and nothing that leaves the machine. Its camera would save the window's picture."""
    return {
        "displaylogo": False,
        "displayModeBar": True,
        "showSendToCloud": False,
        "responsive": True,
        "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    }
