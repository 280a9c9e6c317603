"""A power graph as a Plotly figure, for results and reports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from prognos_core.figures.power_graph.scene import CLEAR, HEIGHT, NAMED_FROM, WIDTH, Disc, Label, Scene, Stroke
from prognos_core.figures.theme import new_figure, plains

READING = (
    "A line to an outline stands for a link to every gene inside it, and has the colour of its signature gene. "
    "Genes in a thick, shaded outline are all linked to each other. A gene's colour shows which outcome its high "
    "expression goes with in this cohort."
)


# Shapes scale with the figure and words do not, so the words are sized to fit a report's narrow column.
_TEXT_SCALE = 0.8
INK = "#3B4048"
HALO = ", ".join(f"{x}px {y}px 1px white" for x in (-1, 1) for y in (-1, 1))
_TURN = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
_SQUARE = 0.9 * _CIRCLE / np.linalg.norm(_CIRCLE, 5, axis=1, keepdims=True)


def _strokes(strokes: Iterable[Stroke], name: str) -> list[dict[str, Any]]:
    """One trace for each look, with gaps between its strokes. Nested outlines keep a trace each, to add up."""
    alike = defaultdict(list)
    for stroke in strokes:
        alike[stroke.colour, round(2 * stroke.width) / 2, stroke.fill, stroke.fill and stroke.nodes].append(stroke)
    traces = []
    for (colour, width, fill, _), group in alike.items():
        paths = [np.vstack([s.points, s.points[: bool(fill)], [np.nan, np.nan]]) for s in group]
        x, y = np.vstack(paths).T.astype(np.float32)
        area = {"fill": "toself", "fillcolor": fill} if fill else {}
        line = {"color": colour or CLEAR, "width": width, "simplify": False}
        traces.append({"x": x, "y": y, "name": name, "mode": "lines", "line": line, "hoverinfo": "skip", **area})
    return traces


def _shapes(disc: Disc) -> Iterator[Stroke]:
    """Polygons, since Plotly's markers would keep their size in a narrow figure and overlap."""
    for radius, fill, ring in disc.layers():
        points = radius * (_SQUARE if disc.square else _CIRCLE) + np.array([disc.x, disc.y])
        yield Stroke(points, ring, disc.ring_width * _TEXT_SCALE, (), fill=fill)


def _words(discs: list[Disc], name: str, **font: Any) -> dict[str, Any]:
    return {
        "x": [disc.x for disc in discs],
        "y": [disc.y for disc in discs],
        "name": name,
        "mode": "markers+text",
        "marker": {"color": CLEAR, "size": [2 * disc.radius for disc in discs], "line": {"width": 0}},
        "text": plains(d.text if d.radius >= NAMED_FROM or d.signature or not d.gene else "" for d in discs),
        "textfont": {"size": [max(disc.font * _TEXT_SCALE, 1) for disc in discs], **font},
        "hovertext": plains(disc.hover for disc in discs),
        "hoverinfo": "text",
        "hoverlabel": {"bgcolor": INK, "font": {"color": "white"}},
    }


def _labels(labels: list[Label], name: str, **style: Any) -> dict[str, Any]:
    places = {"x": [label.x for label in labels], "y": [label.y for label in labels], "hoverinfo": "skip"}
    sides = {"start": "middle right", "middle": "middle center", "end": "middle left"}
    style["textposition"] = [sides[label.anchor] for label in labels]
    return {"name": name, "mode": "text", "text": plains(label.text for label in labels), **places, **style}


def power_figure(scene: Scene) -> go.Figure:
    rings = [replace(disc, fill=CLEAR, ring=INK) for disc in scene.named]
    discs = (*scene.pins, *scene.discs, *rings)
    genes = [[disc.x, disc.y, disc.radius] for disc in scene.named]
    names = {"size": 10, "weight": 600, "color": INK, "shadow": HALO}
    traces = [
        *_strokes(scene.outlines, "Power node"),
        *_strokes(scene.edges, "Edges"),
        *_strokes((shape for disc in discs for shape in _shapes(disc)), "Discs"),
        *_strokes((shape for disc in scene.keys for shape in _shapes(disc)), "Keys"),
        _words([disc for disc in scene.discs if not disc.signature], "Neighbours"),
        _words([disc for disc in scene.discs if disc.signature], "Signature", color="white", weight=700),
        _labels(scene.labels, "Names", textfont=names, customdata=genes),
        _labels(scene.key_labels, "Legend", textfont={"size": 10}),
    ]
    return new_figure(
        ({"type": "scatter", **trace} for trace in traces),
        height=HEIGHT,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis={"visible": False, "range": [0, WIDTH]},
        yaxis={"visible": False, "range": [HEIGHT, 0], "scaleanchor": "x"},
        showlegend=False,
        # Saved on narrower paper, it shrinks whole, words and all.
        meta={"least_width": _TEXT_SCALE * WIDTH * 1.08},
    )
