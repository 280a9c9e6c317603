"""The contest's curves as figures."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import plotly.graph_objects as go

from prognos_core.analyses.result import Result
from prognos_core.figures.estimates import lines_figure
from prognos_core.figures.theme import BLUE, GREEN, GREY, ORANGE, PALETTE, model_colours
from prognos_core.methods.catalogue import RANKER_TITLES
from prognos_core.validation.scoring import METRIC_TITLES

SECTION = "Curves"
VARIED = {"patients": "Training patients", "genes": "Signature size", "damping": "Damping"}
READING = (
    "Held-out means with 95% bands; the dotted line is chance. Each split chose its own genes. "
    "The best point of a curve is flattered by being the best, so do not report it as the result."
)
_COLOURS = model_colours(["netrank", "random"]) | {"rewired": GREEN, "cox": ORANGE, "pearson": BLUE, "fixed": GREY}
_OTHERS = [name for name in RANKER_TITLES if name not in _COLOURS]
RANKER_COLOURS = _COLOURS | dict(zip(_OTHERS, (c for c in PALETTE if c not in _COLOURS.values()), strict=False))


def first_shown(curves: pd.DataFrame) -> list[str]:
    """NetRank, a ranking without the network, and the rewired control."""
    return ["netrank", "cox" if (curves["model"] == "cox").any() else "pearson", "rewired"]


def curve_figure(curves: pd.DataFrame, varied: str, metric: str, models: Sequence[str]) -> go.Figure:
    rows = curves[(curves["varied"] == varied) & (curves["metric"] == metric) & curves["model"].isin(models)]
    rows = rows.assign(model=rows["model"].map(RANKER_TITLES))
    colours = {RANKER_TITLES[model]: colour for model, colour in RANKER_COLOURS.items()}
    rows = rows.drop(columns=["low", "high"]) if rows["model"].nunique() > 4 else rows
    return lines_figure(rows, "value", VARIED[varied], METRIC_TITLES[metric], 0.5, colours)


def add_curves(result: Result, curves: pd.DataFrame) -> None:
    result.add_table("curves", curves, "Performance by training size, signature size and damping")
    for varied, title in VARIED.items():
        draw = partial(curve_figure, curves, varied, "balanced_accuracy", first_shown(curves))
        result.add_figure(f"curve_{varied}", draw, f"Accuracy against {title.lower()}", READING, SECTION)
