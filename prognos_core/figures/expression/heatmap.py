"""The ordered heatmap, with tracks above it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from prognos_core.figures import theme
from prognos_core.figures.theme import DIVERGING, group_colours, new_figure, plain, plains, point_trace

MOST_CELLS = 250_000
MOST_COLUMNS = 1000
MOST_ROWS = 800
_TRACK_PIXELS = 17
_TITLE_STANDOFF = 34  # Plotly draws this figure's bottom title 24 pixels closer than it is told to
_MOST_TRACK_LEVELS = 10
_OTHERS = "#C9CCD1"
_TRACK_SCALE = [[0, "#ECE7F2"], [1, "#4A1486"]]


def _runs(groups: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.r_[True, groups[1:] != groups[:-1]])


def _bin_starts(size: int, width: int, breaks: Sequence[int] | np.ndarray) -> np.ndarray:
    edges = np.unique(np.r_[0, breaks, size]).astype(int)
    return np.concatenate([np.arange(start, end, width) for start, end in pairwise(edges)])


def _bin_names(names: pd.Index, starts: np.ndarray) -> list[str]:
    sizes = np.diff(starts, append=len(names))
    labels = [
        plain(names[start]) + (f" and {size - 1} more" if size > 1 else "")
        for start, size in zip(starts, sizes, strict=True)
    ]
    # A category axis would merge two rows of one name, as for a gene that marks two classes.
    repeats = pd.Series(labels).groupby(labels).cumcount()
    return [label + " " * repeat for label, repeat in zip(labels, repeats, strict=True)]


def _bin_means(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Of the rows from each start to the next, skipping gaps."""
    bins = np.searchsorted(starts, np.arange(len(values)), "right")
    return pd.DataFrame(values).groupby(bins).mean().to_numpy()


def _keys(title: str, colours: Mapping[str, str]) -> list[go.Scatter]:
    """A track's scale, as a column of the legend."""
    group: dict[str, Any] = {"legendgroup": plain(title), "legendgrouptitle": {"text": plain(title)}}
    return [
        point_trace([None], [None], plain(name), {"symbol": "square", "size": 11, "color": colour}, **group)
        for name, colour in colours.items()
    ]


def _track(title: str, values: pd.Series, samples: list[str], row: int) -> list[Any]:
    """A strip of colour, and its legend entries."""
    common = {"x": samples, "y": [row], "yaxis": "y2", "showscale": False, "ygap": 2, "name": plain(title)}
    hover = "%{x}<br>%{fullData.name}: %{text}<extra></extra>"
    if pd.api.types.is_float_dtype(values) and values.nunique() > 5:
        text = [[f"{value:.3g}" for value in values]]
        strip = go.Heatmap(z=[values.to_numpy()], text=text, colorscale=_TRACK_SCALE, hovertemplate=hover, **common)
        marks = [f"{value:.3g}" for value in np.linspace(values.min(), values.max(), 3)]
        return [strip, *_keys(title, dict(zip(marks, sample_colorscale(_TRACK_SCALE, 3), strict=True)))]
    levels = values.astype("category")
    names = [f"{level:g}" if isinstance(level, float) else str(level) for level in levels.cat.categories]
    # Beyond so many levels colours cannot be told apart, and the rest share one.
    keys, others = group_colours(names[:_MOST_TRACK_LEVELS]), names[_MOST_TRACK_LEVELS:]
    colours = keys | dict.fromkeys(others, _OTHERS)
    codes = levels.cat.codes.to_numpy()
    steps = [[(i + edge) / len(names), colours[name]] for i, name in enumerate(names) for edge in (0, 1)]
    strip = go.Heatmap(
        z=[np.where(codes < 0, np.nan, codes)],
        text=[plains(np.array([*names, "missing"])[codes])],
        zmin=-0.5,
        zmax=len(names) - 0.5,
        colorscale=steps or None,
        hovertemplate=hover,
        **common,
    )
    return [strip, *_keys(title, keys | ({f"{len(others):,} more": _OTHERS} if others else {}))]


def ordered_heatmap(
    z: pd.DataFrame,
    tracks: Mapping[str, pd.Series] | None = None,
    gene_groups: Sequence[str] | np.ndarray | None = None,
    dividers: Sequence[int] = (),
) -> go.Figure:
    """Draw z-scores (samples by genes) in the order given.

    Args:
        tracks: Values indexed by sample, drawn as strips on top.
        gene_groups: A label for each gene; runs of one label are marked at the side.
        dividers: Sample positions before which a line is drawn.
    """
    tracks = tracks or {}
    groups = np.asarray([""] * z.shape[1] if gene_groups is None else gene_groups, object)
    column_width = -(-len(z) // MOST_COLUMNS)
    columns = _bin_starts(len(z), column_width, list(dividers))
    row_width = -(-z.shape[1] // min(MOST_ROWS, MOST_CELLS // len(columns)))
    rows = _bin_starts(z.shape[1], row_width, _runs(groups))
    cells = _bin_means(_bin_means(z.to_numpy(float).T, rows).T, columns).T
    samples, genes = _bin_names(z.index, columns), _bin_names(z.columns, rows)
    bar = theme.colour_bar("Expression (z)", tickvals=[-2, 0, 2])
    scale = {"zmin": -2.5, "zmax": 2.5, "colorscale": DIVERGING, "colorbar": bar}
    hover = "%{y} in %{x}<br>z = %{z:.2f}<extra></extra>"
    traces = [
        go.Heatmap(z=cells.astype(np.float32), x=samples, y=genes, name="Expression", hovertemplate=hover, **scale)
    ]
    for row, (title, values) in enumerate(tracks.items()):
        traces += _track(title, values.reindex(z.index).iloc[columns], samples, row)
    named = len(genes) <= 40
    body = int(np.clip(18 * len(genes), 120, 640 if named else 400))
    strip = _TRACK_PIXELS * len(tracks)
    starts = _runs(groups[rows])
    middles = (starts + np.r_[starts[1:], len(rows)] - 1) / 2
    line = {"type": "line", "line": {"color": "#222222", "width": 1.2}}
    shapes = [{**line, "xref": "paper", "x0": 0, "x1": 1, "y0": at - 0.5, "y1": at - 0.5} for at in starts[1:]]
    for at in np.searchsorted(columns, dividers) - 0.5:
        shapes.append({**line, "yref": "paper", "y0": 0, "y1": 1, "x0": at, "x1": at})
    binned = [f"{width} {what}" for width, what in ((row_width, "genes"), (column_width, "samples")) if width > 1]
    side = {"tickvals": middles, "ticktext": plains(groups[rows][starts])} if gene_groups is not None else {}
    below = [f"{len(z):,} samples", *([f"each cell is the mean of up to {' and '.join(binned)}"] if binned else [])]
    figure = new_figure(
        traces,
        "",
        "" if named else f"{z.shape[1]:,} genes",
        body + strip + 125 + 18 * len(below),
        xaxis={"type": "category", "showticklabels": False, "showgrid": False, "range": [-0.5, len(samples) - 0.5]}
        | {"ticks": "", "title_text": "<br>".join(below), "title_standoff": _TITLE_STANDOFF},
        yaxis={"type": "category", "showgrid": False, "range": [len(genes) - 0.5, -0.5]}
        | {"domain": [0, body / (body + strip + 6)]}
        | ({"dtick": 1} if named else side or {"showticklabels": False}),
        yaxis2={"domain": [(body + 5) / (body + strip + 6), 1], "range": [len(tracks) - 0.5, -0.5]}
        | {"tickvals": list(range(len(tracks))), "ticktext": plains(tracks), "showgrid": False, "zeroline": False},
        shapes=shapes,
    )
    longest = max(Counter(trace.legendgroup for trace in traces if trace.legendgroup).values(), default=-1)
    return theme.with_legend(
        figure, longest + 1, traceorder="grouped", itemwidth=30, itemclick=False, itemdoubleclick=False
    )


def marker_heatmap(
    expression: pd.DataFrame,
    markers: pd.DataFrame,
    samples: pd.Index,
    tracks: Mapping[str, pd.Series],
    dividers: Sequence[int] = (),
) -> go.Figure:
    """Of these samples, in this order. `markers` has names, the mean and sd to scale each by, and perhaps class."""
    z = (expression.loc[samples, markers["names"]] - markers["mean"].to_numpy()) / markers["sd"].to_numpy()
    return ordered_heatmap(z, tracks, markers["class"].to_numpy() if "class" in markers else None, dividers)
