import numpy as np
import pandas as pd
import pytest

from prognos_core.data.outcome import Survival
from prognos_core.figures.estimates import lines_figure
from prognos_core.figures.expression.heatmap import ordered_heatmap
from prognos_core.figures.expression.samples import pca_figure
from prognos_core.figures.expression.volcano import volcano_figure
from prognos_core.figures.performance.calibration import calibration_figure
from prognos_core.figures.performance.roc import roc_figure
from prognos_core.figures.survival.kaplan_meier import kaplan_meier_figure
from prognos_core.figures.theme import model_colours
from prognos_core.stats.survival.curves import curves_by_group

MODELS = ["clinical", "random", "ridge", "ntp", "netrank", "prevalidated", "trees", "consensus"]
LINES = pd.DataFrame({"model": np.repeat(MODELS, 2), "x": [0.2, 0.8] * 8, "estimate": 0.5, "low": 0.4, "high": 0.6})
OUTCOME = Survival(np.arange(1.0, 17), np.ones(16, bool))
FIGURES = {
    "lines": lambda: lines_figure(LINES, "x", "", ""),
    "roc": lambda: roc_figure(
        LINES.rename(columns={"x": "false_positive_rate"}),
        dict(zip(MODELS, MODELS, strict=True)),
        model_colours(MODELS),
    ),
    "calibration": lambda: calibration_figure(LINES.rename(columns={"x": "predicted", "estimate": "observed"})),
    "curves": lambda: kaplan_meier_figure(curves_by_group(OUTCOME, LINES["model"]), OUTCOME),
}


@pytest.mark.parametrize("name", FIGURES)
def test_eight_models_differ_in_dash_and_their_legend_takes_no_width(name):
    figure = FIGURES[name]()
    assert len({trace.line.dash for trace in figure.data if trace.showlegend is not False}) == len(MODELS)
    assert figure.layout.legend.orientation == "h"
    assert figure.layout.xaxis.domain is None


def test_every_track_of_a_heatmap_has_a_scale():
    tracks = {"age": pd.Series(np.linspace(30, 80, 12)), "site": pd.Series(list("abcdefghijkl"))}
    figure = ordered_heatmap(pd.DataFrame(np.eye(12)), tracks)
    keys = {track: [trace.name for trace in figure.data if trace.legendgroup == track] for track in tracks}
    assert keys == {"age": ["30", "55", "80"], "site": [*"abcdefghij", "2 more"]}


def test_a_wild_ratio_stands_at_the_edge_of_the_volcano():
    ratios = [1e9, *np.geomspace(0.5, 2, 99)]
    table = pd.DataFrame({"gene": [f"G{n}" for n in range(100)], "hazard_ratio": ratios, "p": 0.2, "fdr": 0.5})
    points = volcano_figure(table, 0.05).data[0]
    assert 1 < points.x[0] <= 3
    assert (points.marker.symbol[0], points.customdata[0][1]) == ("triangle-right", 1e9)
    np.testing.assert_allclose(points.x[1:], np.log2(ratios[1:]))


def test_outliers_that_lie_together_get_labels_on_different_lines():
    table = pd.DataFrame({"pc1": [0, 9, 9.1, 9.2, 1], "pc2": [0, 5, 5, 5, 10]}, [*"abcde"])
    table["outlying"] = ["", "far", "far", "far", "far"]
    *_, rings, labels = pca_figure(table, np.array([0.5, 0.2]), table["pc1"]).data
    assert list(rings.text) == [*"bcde"]
    assert dict(zip(labels.text, labels.textposition, strict=True)) == {
        "b": "top left",
        "c": "bottom left",
        "e": "top right",
    }
