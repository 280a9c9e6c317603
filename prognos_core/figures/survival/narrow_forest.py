"""A forest plot for a narrow window: each line's numbers stand below its bar, and not in columns beside it."""

import html
import re
import textwrap
from collections import defaultdict

import plotly.graph_objects as go

from prognos_core.figures.theme import WIDE, guide, plains

_LINE_HEIGHT, _TEXT_HEIGHT, _MARGINS = 28, 15, 130
# In letters.
_LABEL, _HEADING, _NUMBERS = 16, 38, 44


def is_forest(figure: go.Figure) -> bool:
    return figure.layout.meta == WIDE and "xaxis2" in figure.layout


def _words(text: str) -> str:
    return html.unescape(re.sub("</?b>", "", text).replace("<br>", " "))


def _wrapped(text: str, width: int) -> str:
    lines = "<br>".join(plains(textwrap.wrap(_words(text), width)))
    return f"<b>{lines}</b>" if text.startswith("<b>") else lines


def stacked(forest: go.Figure) -> go.Figure:
    """The same bars and the same numbers."""
    layout, cells = forest.layout, defaultdict[float, list[str]](list)
    headings = [_words(note.text) for note in layout.annotations if note.yref == "paper"]
    for trace in (trace for trace in forest.data if trace.xaxis):
        is_p = headings[int(trace.xaxis[1:]) - 2] == "p"
        for y, text in zip(trace.y, trace.text, strict=True):
            if text:
                cells[y].append(f"p {text}" if is_p else text.replace(" / ", "/"))
    texts = [_wrapped(", ".join(line), _NUMBERS) for line in cells.values()]
    lines = 1 + max(text.count("<br>") for text in texts)
    # One text for all of a line, so it no longer hides with a legend entry.
    numbers = go.Scatter(
        x=[0] * len(cells),
        y=[y + 0.5 for y in cells],
        text=texts,
        name="Numbers",
        mode="text",
        textposition="middle right",
        textfont={"size": 11},
        xaxis="x2",
        cliponaxis=False,
        showlegend=False,
        hoverinfo="skip",
    )
    figure = go.Figure([*(trace for trace in forest.data if not trace.xaxis), numbers], layout)
    # The reference line gives way to the texts.
    upright = {shape.x0 for shape in layout.shapes if shape.x0 == shape.x1}
    figure.layout.shapes = [guide(x=x) | {"yref": "y", "y0": y - 0.25, "y1": y + 0.2} for x in upright for y in cells]
    figure.layout.annotations = [
        note.to_plotly_json() | {"text": _wrapped(note.text, _HEADING), "align": "left"}
        for note in layout.annotations
        if note.yref != "paper"
    ]
    figure.layout.meta = None
    bottom, top = layout.yaxis.range
    title = ", ".join([f"{layout.xaxis.title.text or ''} (95% CI)", *map(str.lower, headings[1:])])
    return figure.update_layout(
        height=_MARGINS + int((_LINE_HEIGHT + _TEXT_HEIGHT * lines) * (bottom - top)),
        xaxis={"domain": [0, 1], "showgrid": False, "ticks": "outside", "title_text": _wrapped(title, _HEADING)},
        xaxis2={"domain": [0, 1], "overlaying": "x"},
        yaxis={"ticktext": [_wrapped(text, _LABEL) for text in layout.yaxis.ticktext], "range": [bottom + 0.4, top]},
        legend={"itemclick": False, "itemdoubleclick": False},
    )
