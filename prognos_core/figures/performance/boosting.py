"""The course of a boosting fit."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.figures.theme import (
    BLUE,
    FAINT,
    PALETTE,
    guide,
    line_dash,
    line_trace,
    new_figure,
    plain,
    with_legend,
)

_NAMED = 10


def _stop(step: int) -> dict[str, Any]:
    label = {"text": f"stops at {step}", "x": step, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    return {"shapes": [guide(x=step)], "annotations": [label]}


def stopping_figure(curve: np.ndarray, stop: int, criterion: str) -> go.Figure:
    line = line_trace(np.arange(1, len(curve) + 1), curve, criterion, BLUE)
    return new_figure([line], "Boosting step", criterion, 340, **_stop(stop))


def paths_figure(genes: np.ndarray, sizes: np.ndarray, stop: int) -> go.Figure:
    """From each step's gene (None for the intercept) and change in coefficient. The first genes in are named."""
    steps = pd.DataFrame({"step": np.arange(1, len(genes) + 1), "gene": genes, "size": sizes})
    traces = []
    for rank, (gene, moves) in enumerate(steps.groupby("gene", sort=False)):
        path = moves["size"].cumsum().to_numpy()
        x, y = np.r_[moves["step"].iloc[0] - 1, moves["step"], len(genes)], np.r_[0, path, path[-1]]
        colour, style = PALETTE[rank] if rank < _NAMED else FAINT, {"shape": "hv", "width": 1.8}
        style["dash"] = line_dash(rank if rank < _NAMED else 0)
        traces.append(line_trace(x, y, plain(gene), colour, style=style, showlegend=rank < _NAMED))
    return with_legend(new_figure(traces, "Boosting step", "Coefficient per SD", **_stop(stop)))
