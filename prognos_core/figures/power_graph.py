"""A power graph as a Plotly figure, for results and reports."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from prognos_core.figures.power_scene import HEIGHT, NAMED_FROM, WIDTH, Disc, Label, Scene, Stroke
from prognos_core.figures.theme import new_figure, plains

READING = (
    "A line to an outline stands for a link to every gene inside it, and has the colour of its signature gene. "
    "Genes in a thick, shaded outline are all linked to each other. High expression of red genes goes with a poor "
    "outcome in this cohort, and of blue genes with a good one."
)


def _strokes(strokes: list[Stroke], name: str) -> list[dict[str, Any]]:
    """One trace for each look, with gaps between its strokes."""
    alike = defaultdict(list)
    for at, stroke in enumerate(strokes):
        alike[stroke.colour, round(2 * stroke.width) / 2, stroke.fill, at if stroke.fill else 0].append(stroke)
    traces = []
    for (colour, width, fill, _), group in alike.items():
        paths = [np.vstack([s.points, s.points[: bool(fill)], [np.nan, np.nan]]) for s in group]
        x, y = np.vstack(paths).T.astype(np.float32)
        area = {"fill": "toself", "fillcolor": fill} if fill else {}
        line = {"color": colour, "width": width, "simplify": False}
        traces.append({"x": x, "y": y, "name": name, "mode": "lines", "line": line, "hoverinfo": "skip", **area})
    return traces


def _discs(discs: list[Disc], name: str) -> dict[str, Any]:
    return {
        "x": [disc.x for disc in discs],
        "y": [disc.y for disc in discs],
        "name": name,
        "mode": "markers+text",
        "text": plains(d.text if d.radius >= NAMED_FROM or d.signature or not d.gene else "" for d in discs),
        "textfont": {"size": [max(disc.font * 0.95, 1) for disc in discs]}
        | ({"color": "white", "weight": 700} if name == "Signature" else {}),
        "hovertext": plains(disc.hover for disc in discs),
        "hoverinfo": "skip" if name in ("Legend", "Edge ends") else "text",
        "marker": {
            "size": [(2 * d.radius - d.ring_width * bool(d.ring)) * (0.84 if d.square else 0.98) for d in discs],
            "symbol": ["square" if disc.square else "circle" for disc in discs],
            "color": [disc.fill for disc in discs],
            "opacity": 1,
            "line": {
                "color": [disc.ring or "rgba(0,0,0,0)" for disc in discs],
                "width": [disc.ring_width * bool(disc.ring) for disc in discs],
            },
        },
    }


def _labels(labels: list[Label], name: str, **style: Any) -> dict[str, Any]:
    places = {"x": [label.x for label in labels], "y": [label.y for label in labels], "hoverinfo": "skip"}
    sides = {"start": "middle right", "middle": "middle center", "end": "middle left"}
    style["textposition"] = [sides[label.anchor] for label in labels]
    return {"name": name, "mode": "text", "text": plains(label.text for label in labels), **places, **style}


def power_figure(scene: Scene) -> go.Figure:
    traces = [
        *_strokes(scene.outlines, "Power node"),
        *_strokes(scene.edges, "Edges"),
        _discs(scene.pins, "Edge ends"),
        _discs([disc for disc in scene.discs if not disc.signature], "Neighbours"),
        _discs([disc for disc in scene.discs if disc.signature], "Signature"),
        _discs([replace(d, fill="rgba(0,0,0,0)", ring="#3B4048") for d in scene.named], "Named"),
        _discs(scene.keys, "Legend"),
        _labels(scene.labels, "Names", textfont={"size": 11, "weight": 600, "shadow": "auto"}),
        _labels(scene.key_labels, "Legend", textfont={"size": 12}),
    ]
    return new_figure(
        ({"type": "scatter", **trace} for trace in traces),
        height=HEIGHT,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis={"visible": False, "range": [0, WIDTH]},
        yaxis={"visible": False, "range": [HEIGHT, 0], "scaleanchor": "x"},
        showlegend=False,
    )
