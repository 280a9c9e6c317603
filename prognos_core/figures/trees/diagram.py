"""One tree, and the map of which variable splits at which level in which tree."""

import textwrap

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.figures.theme import BLUE, GREY, ORANGE, WIDE, colour_bar, line_trace, new_figure, plain, plains

_RISK_SCALE = [[0, "#9CCBEB"], [0.4, "#F3F1EC"], [1, "#F0915F"]]
_MOST_MAP_COLUMNS = 28


def factor_text(log_factor: float) -> str:
    """A Bayes factor from its natural logarithm, which may be too large to exponentiate."""
    digits = log_factor / np.log(10)
    if digits >= 5:
        return f"{10 ** (digits % 1):.1f}e{int(digits)}"
    return f"{10**digits:,.0f}" if digits >= 1 else f"{10**digits:.2g}"


def _places(nodes: set[int]) -> dict[int, float]:
    """Leaves side by side, and each parent midway between its children."""
    places: dict[int, float] = {}

    def place(node: int, first: int) -> int:
        if 2 * node not in nodes:
            places[node] = first
            return first + 1
        after = place(2 * node + 1, place(2 * node, first))
        places[node] = (places[2 * node] + places[2 * node + 1]) / 2
        return after

    place(1, 0)
    return places


def tree_figure(nodes: pd.DataFrame, shown: str, meaning: str, chosen: int | None = None) -> go.Figure:
    """`nodes` is one tree's rows of the table of nodes. Boxes give the column `shown`, and are red for high risk."""
    nodes = nodes.set_index("node")
    places = _places(set(nodes.index))
    x, y = np.array([places[node] for node in nodes.index]), nodes["level"].to_numpy()
    leaves = int(x.max()) + 1
    font = 13 if leaves <= 6 else 11 if leaves <= 12 else 9
    lines: list[tuple[float | None, float | None]] = []
    labels = []
    for node, row in nodes.iterrows():
        at = {"x": places[node], "y": row["level"], "showarrow": False, "font": {"size": font}}
        if node > 1:
            above = row["level"] - 1
            lines += [(places[node // 2], above), (places[node], above), (places[node], above + 0.44), (None, None)]
            wrapped = textwrap.wrap(row["rule"], max(120 // max(leaves, 4), 8), max_lines=2, placeholder="…")
            labels.append({**at, "text": "<br>".join(plains(wrapped)), "yanchor": "bottom", "yshift": 2 * font + 1})
        if 2 * node in places:
            text = f"<i>BF {factor_text(row['log_bayes_factor'])}</i>"
            labels.append({**at, "text": text, "yanchor": "top", "yshift": -2 * font - 2})
    across, down = [point[0] for point in lines], [point[1] for point in lines]
    edges = line_trace(across, down, "Branches", GREY, style={"width": 1.5}, hoverinfo="skip")
    boxes = go.Scatter(
        x=x,
        y=y,
        name="Nodes",
        mode="markers+text",
        text=[f"n {count:,}<br><b>{value:.0%}</b>" for count, value in nodes[["patients", shown]].itertuples(False)],
        textfont={"color": "#1A1A1A", "size": font},
        customdata=[[node] for node in nodes.index],
        hovertext=[
            f"{plain(row['path'])}<br>{row['patients']:,} patients, {row['events']:,} events"
            f"<br>{plain(meaning)}: {row[shown]:.0%}"
            for _, row in nodes.iterrows()
        ],
        hoverinfo="text",
        marker={"symbol": "square", "size": 4 * font, "color": nodes["probability"], "opacity": 1}
        | {"colorscale": _RISK_SCALE, "cmin": 0, "cmax": 1}
        | {"colorbar": colour_bar("Risk", tickvals=[0.08, 0.92], ticktext=["low", "high"])}
        | {"line": {"color": np.where(nodes.index == chosen, BLUE, GREY), "width": 1 + 3 * (nodes.index == chosen)}},
    )
    spare = max(3 - leaves, 0) / 2 + 0.55
    return new_figure(
        [edges, boxes],
        height=50 + 105 * int(y.max()),
        xaxis={"visible": False, "range": [-spare, leaves - 1 + spare]},
        yaxis={"visible": False, "range": [y.max() + 0.35, 0.65]},
        annotations=labels,
        showlegend=False,
        meta=WIDE if leaves > 3 else None,
    )


def variable_map_figure(nodes: pd.DataFrame, trees: pd.DataFrame, importance: pd.DataFrame) -> go.Figure:
    """Trees in rows and variables in columns, each with its weight; a box holds the levels of the splits."""
    splits = nodes[nodes["kind"] != ""]
    used = importance.merge(splits[["variable", "kind"]].drop_duplicates()).head(_MOST_MAP_COLUMNS)
    levels = splits.groupby(["tree", "variable", "kind"])["level"].agg(lambda of: ",".join(map(str, sorted({*of}))))
    cells = levels.reset_index().merge(used[["variable", "kind"]].reset_index(names="column"))
    traces = [
        go.Scatter(
            x=part["column"],
            y=part["tree"],
            name=str(kind).capitalize(),
            mode="markers+text",
            text=part["level"],
            textfont={"color": "white" if kind == "metagene" else "#1A1A1A", "size": 12},
            marker={"symbol": "square", "size": 23, "color": BLUE if kind == "metagene" else ORANGE},
            hovertext=plains(part["variable"]),
            hovertemplate="%{hovertext} splits at level %{text}<extra></extra>",
        )
        for kind, part in cells.groupby("kind")
    ]
    gap = "<br>" if len(used) <= 14 else " "
    columns = [f"{plain(name)}{gap}({weight:.2f})" for name, weight in used[["variable", "weight"]].to_numpy()]
    rows = [f"{row.tree}{': no split' if row.leaves == 1 else ''} ({row.weight:.2g})" for row in trees.itertuples()]
    return new_figure(
        traces,
        "Variable (summed weight of the trees that use it)",
        "Tree (weight)",
        170 + 26 * len(trees),
        xaxis={"tickvals": list(range(len(used))), "ticktext": columns, "showgrid": True}
        | {"range": [-0.6, max(len(used), 1) - 0.4], "ticklabeloverflow": "allow"},
        yaxis={"tickvals": trees["tree"], "ticktext": rows, "range": [len(trees) + 0.6, 0.4]},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        showlegend=True,
        meta=WIDE,
    )
