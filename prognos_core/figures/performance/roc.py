"""ROC curves."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from prognos_core.figures import theme
from prognos_core.figures.theme import band, line_trace, plain

READING = "A curve nearer the top left corner separates the outcomes better. The dotted diagonal is chance."
_LONGEST_ENTRY = 46


def _entry(label: str) -> str:
    """A legend does not wrap its text, and a phone would cut a long entry off."""
    return plain(label).replace(": ", ":<br>", 1) if len(label) > _LONGEST_ENTRY else plain(label)


def roc_figure(
    curves: pd.DataFrame,
    labels: Mapping[str, str],
    colours: Mapping[str, str],
    points: pd.DataFrame | None = None,
) -> go.Figure:
    """Overlaid curves.

    Args:
        curves: model, false_positive_rate, estimate, and perhaps low and high.
        labels: The legend's text for each model.
        points: model, threshold, sensitivity, specificity; adds a slider that moves a point on each curve.
    """
    traces, hover = [], "Sensitivity %{y:.0%}<br>False positives %{x:.0%}<extra>%{meta}</extra>"
    for position, (model, curve) in enumerate(curves.groupby("model", sort=False)):
        rate, name = curve["false_positive_rate"], plain(model)
        if "low" in curve:
            # A ROC curve never falls. Where few splits make a limit do so, the wider one is drawn.
            low, high = curve["low"][::-1].cummin()[::-1], curve["high"].cummax()
            traces += band(rate, low, high, colours[model], name, opacity=0.2 / max(len(labels), 1.5))
        style = {"width": 2.5, "dash": theme.line_dash(position)}
        line = line_trace([0, *rate], [0, *curve["estimate"]], _entry(labels[model]), colours[model], hover, style)
        traces.append(line.update(meta=name, legendgroup=name))
    figure = theme.unit_square(traces, "False positive rate (1 − specificity)", "Sensitivity")
    if points is not None and len(points):
        _add_threshold(figure, points, colours)
        return theme.with_legend(figure, traceorder="grouped", **theme.CENTRED)
    return theme.with_legend(figure, **theme.CENTRED)


def _add_threshold(figure: go.Figure, points: pd.DataFrame, colours: Mapping[str, str]) -> None:
    models = list(points["model"].unique())
    moved = list(range(len(figure.data), len(figure.data) + len(models)))
    steps: list[dict[str, Any]] = []
    for threshold, at in points.groupby("threshold"):
        places = {
            "x": [[1 - value] for value in at["specificity"]],
            "y": [[value] for value in at["sensitivity"]],
            "name": [
                f"sensitivity {row.sensitivity:.0%}, specificity {row.specificity:.0%}" for row in at.itertuples()
            ],
        }
        steps.append({"label": f"{threshold:.0%}", "method": "restyle", "args": [places, moved]})
    # Start where the first model's two error rates are closest.
    lead = points[points["model"] == models[0]]
    active = int((lead["sensitivity"] - lead["specificity"]).abs().argmin())
    start = steps[active]["args"][0]
    for index, model in enumerate(models):
        figure.add_scatter(
            **{key: values[index] for key, values in start.items()},
            legendgroup=plain(model),
            mode="markers",
            marker={"color": colours[model], "size": 11, "line": {"color": "white", "width": 1.5}}
            | {"symbol": theme.point_symbol(index)},
            hoverinfo="skip",
        )
    slider = {
        "steps": steps,
        "active": active,
        "len": 0.9,
        "x": 0.05,
        # Above the plot and below the toolbar: under the plot, it would run into the legend.
        "y": 1,
        "yanchor": "bottom",
        "pad": {"t": 24, "b": 14},
        "ticklen": 0,
        "minorticklen": 0,
        # Its steps' labels would be read as the plot's top axis.
        "font": {"color": "rgba(0,0,0,0)", "size": 1},
    }
    prefix = {
        "prefix": "High risk from a probability of ",
        "xanchor": "center",
        "font": {"color": theme.GREY, "size": 13},
    }
    figure.update_layout(sliders=[slider | {"currentvalue": prefix}], height=figure.layout.height + 80)
