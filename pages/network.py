"""Network markers: a NetRank signature with its power graph and contest, and marker panels."""

from typing import Any

import streamlit as st

from pages.frame.analysis_page import analysis_page, need_cohort
from pages.frame.shell import header
from pages.state.session import current_tab, remembered
from pages.views.power_graph import show_power_graph
from pages.views.result import View, lazy_tabs, show_figure
from prognos_core.analyses.base import Analysis
from prognos_core.analyses.network import marker_curves_telling as marker_curves
from prognos_core.analyses.network.markers_telling import markers
from prognos_core.analyses.network.panel_telling import panel
from prognos_core.analyses.network.rank import NetRankSettings
from prognos_core.analyses.network.rank_telling import POWER_GRAPH, rank
from prognos_core.analyses.result import Result
from prognos_core.methods.catalogue import RANKER_TITLES
from prognos_core.validation.scoring import METRIC_TITLES

header(
    "Network markers",
    "NetRank and power graphs (Winter 2012)",
    "Which few genes predict the outcome, how are they linked, and does the network really help?",
)
cohort = need_cohort("outcome", example="breast_unc_gse1992")


def show_curves(result: Result) -> None:
    curves = result.tables["curves"]
    left, middle, right = st.columns([1, 1, 2])
    with left:
        axes = marker_curves.VARIED
        varied = remembered(st.selectbox, "Against", "curves/x", "patients", options=list(axes), format_func=axes.get)
    with middle:
        offered: dict[str, Any] = {"options": list(curves["metric"].unique()), "format_func": METRIC_TITLES.get}
        metric = remembered(st.selectbox, "Measure", "curves/y", "balanced_accuracy", **offered)
    with right:
        rankers = list(curves.loc[curves["varied"] == varied, "model"].unique())
        first = [name for name in marker_curves.first_shown(curves) if name in rankers]
        offered = {"options": rankers, "format_func": RANKER_TITLES.get}
        shown = remembered(st.multiselect, "Rankings", f"curves/{varied}", first, **offered)
    figure = marker_curves.curve_figure(curves, varied, metric, shown)
    show_figure(figure, "curves", f"{METRIC_TITLES[metric]} against {axes[varied].lower()}", marker_curves.READING)


tasks: dict[str, Analysis[Any]] = {
    "Find and test a signature": markers,
    "Rank only": rank,
    "Build a marker panel": panel,
}
if not len(cohort.genes):
    tasks = {"Build a marker panel": panel}
task, tab = lazy_tabs(list(tasks), "network")
with tab:
    if (analysis := tasks[task]) is panel:
        analysis_page(panel, cohort)
    else:
        drafts, other = current_tab().drafts, rank if analysis is markers else markers
        # A form that is opened for the first time starts from the network and the sizes of the other.
        earlier = drafts.get((cohort.name, other.name), {})
        drafts.setdefault(
            (cohort.name, analysis.name), {name: earlier[name] for name in NetRankSettings.options() if name in earlier}
        )
        views: dict[str, View] = {POWER_GRAPH: lambda result: show_power_graph(result, cohort)}
        run = current_tab().runs.get((cohort.name, analysis.name))
        if run and "curves" in run.result.tables:
            views[marker_curves.SECTION] = show_curves
        analysis_page(analysis, cohort, views)
