"""A tree diagram for a narrow window."""

import plotly.graph_objects as go

from prognos_core.figures.theme import WIDE


def is_wide_tree(figure: go.Figure) -> bool:
    return figure.layout.meta == WIDE and [trace.name for trace in figure.data] == ["Branches", "Nodes"]


def indented(tree: go.Figure) -> go.Figure:
    """For a narrow window: the same boxes, each on a line of its own, below its parent and further in."""
    figure = go.Figure(tree)
    edges, boxes = figure.data
    nodes = [int(node) for (node,) in boxes.customdata]
    # In binary, a node's number spells the way to it from the root.
    lines = {node: line for line, node in enumerate(sorted(nodes, key=bin))}
    beside = {"showarrow": False, "xanchor": "left", "xshift": 28, "align": "left", "font": {"size": 12}}
    figure.layout.annotations = [
        {"x": y, "y": lines[node], "text": "<br>".join(n.text for n in tree.layout.annotations if (n.x, n.y) == (x, y))}
        | beside
        for node, x, y in zip(nodes, boxes.x, boxes.y, strict=True)
    ]
    edges.x = [x for node in nodes if node > 1 for x in (*[node.bit_length() - 1] * 2, node.bit_length(), None)]
    edges.y = [y for node in nodes if node > 1 for y in (lines[node // 2], lines[node], lines[node], None)]
    boxes.update(x=boxes.y, y=[lines[node] for node in nodes], marker_size=46, textfont_size=12)
    figure.layout.meta = None
    ranges = {"xaxis_range": [0.2, max(boxes.x) + 4.5], "yaxis_range": [len(nodes) - 0.5, -0.5]}
    return figure.update_layout(height=90 + 54 * len(nodes), **ranges)
