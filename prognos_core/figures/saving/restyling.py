"""A user's titles, axes and colours, put into the Plotly figure itself, so that pages and reports show them too."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from prognos_core.figures.saving.style import FigureStyle
from prognos_core.figures.theme import plain

_TITLE_ROOM = 30
_TITLE = {"x": 0, "xanchor": "left", "y": 1, "yref": "container", "yanchor": "top", "pad": {"t": 10, "l": 4}}
_SPAN_COLOUR = re.compile(r'(?<=<span style="color:)[^";]+')


def figure_key(figure: go.Figure, title: str = "") -> str:
    """By its content: a title typed for one gene's curves must not turn up over another's."""
    # The keys are sorted, since copying a figure reorders them.
    content = json.dumps([title, json.loads(figure.to_json())], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _swapped(colour: str, swaps: Mapping[str, str]) -> str:
    from prognos_core.figures.saving.paint import hue, rgba

    if not colour.startswith(("#", "rgb")) or not (new := swaps.get(hue(colour))):
        return colour
    red, green, blue = bytes.fromhex(new[1:])
    return new if (opacity := rgba(colour)[3]) == 1 else f"rgba({red},{green},{blue},{opacity})"


def _recoloured(part: Any, swaps: Mapping[str, str], key: str = "") -> Any:
    if isinstance(part, dict):
        return {name: _recoloured(value, swaps, name) for name, value in part.items()}
    if isinstance(part, list | tuple) or (isinstance(part, np.ndarray) and part.dtype.kind in "OU"):
        return [_recoloured(each, swaps, key) for each in part]
    if isinstance(part, str):
        return _swapped(part, swaps) if "color" in key else _SPAN_COLOUR.sub(lambda at: _swapped(at[0], swaps), part)
    return part


def styled(figure: go.Figure, style: FigureStyle) -> go.Figure:
    """A copy. Size and greyscale belong to a file, and are left out."""
    from prognos_core.figures.saving.chart import Chart

    chart = Chart(figure, replace(style, greyscale=False))
    traces, layout = [trace.to_plotly_json() for trace in chart.figure.data], chart.figure.layout.to_plotly_json()
    figure = go.Figure(*_recoloured([traces, layout], chart.paint.swaps))
    for letter, title in (("x", style.x_title), ("y", style.y_title)):
        axis, scale = figure.layout[f"{letter}axis"], chart.scales[letter]
        if title is not None:
            axis.title.text = plain(title)
        if letter in chart.ranged:
            axis.update(range=[scale.low, scale.high], autorange=False, dtick=None, tickvals=None, ticktext=None)
    if style.title:
        height, top = (figure.layout.height or 450) + _TITLE_ROOM, (figure.layout.margin.t or 0) + _TITLE_ROOM
        figure.update_layout(title=_TITLE | {"text": plain(style.title)}, height=height, margin_t=top)
    return figure
