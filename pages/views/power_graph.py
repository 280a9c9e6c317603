"""The power graph on the page: switch views, zoom, search, focus on a module, and click a gene."""

from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import streamlit as st

from pages.state.session import LONGEST_LIST, current_tab, remembered
from pages.views.next_steps import gene_curves
from pages.views.result import download, show_figure
from pages.views.saving_figures import save_menu
from pages.views.text import md
from prognos_core.analyses.network.neighbourhood import power_graph_of
from prognos_core.analyses.network.rank_telling import gene_split
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.figures.power_graph.figure import READING, power_figure
from prognos_core.figures.power_graph.scene import Scene, counts_text, module_title, power_scene
from prognos_core.figures.power_graph.svg import power_svg
from prognos_core.stats.networks.power_graph import PowerGraph

_HTML = """<div class="canvas"><div class="stage"></div><div class="tip" hidden></div><div class="tools">
<button class="in" aria-label="Zoom in">+</button><button class="out" aria-label="Zoom out">−</button>
<button class="fit" aria-label="Show everything">Fit</button></div></div>"""
_canvas = st.components.v2.component(
    "power_canvas",
    html=_HTML,
    css=Path(__file__).with_name("power_canvas.css").read_text("utf-8"),
    js=Path(__file__).with_name("power_canvas.js").read_text("utf-8"),
)


@st.dialog("One gene and the outcome", width="large")
def _show_gene(cohort: Cohort, gene: str) -> None:
    if (figure := gene_split(cohort, gene)) is None:
        st.info(md(f"{gene} is in the network, but is not measured or does not vary in this cohort."))
    else:
        reading = "This gene is here because of these very outcomes, so the gap is overstated and no p-value is given."
        show_figure(figure, "gene_split", gene, reading)
        if isinstance(cohort.outcome, Survival):
            gene_curves(cohort, gene).offer(cohort)


def _scene(result: Result, cohort: Cohort, graph: PowerGraph, plain: bool, keep: str | None = None) -> Scene:
    """Layouts are kept as long as the result is, so that a click does not wait for one again."""
    layouts = current_tab().state.setdefault("network/layouts", WeakKeyDictionary()).setdefault(result, {})
    if len(layouts) > 8:
        layouts.clear()
    return power_scene(graph, result.tables["neighbourhood"], plain, keep, cohort.target().sides, layouts)


def _find_gene(scope: str, genes: list[str]) -> str | None:
    if len(genes) <= LONGEST_LIST:
        style: dict[str, Any] = {"options": genes, "index": None, "placeholder": "Type a name"}
        return remembered(st.selectbox, "Find a gene", f"{scope}/gene", None, **style)
    typed = remembered(st.text_input, "Find a gene", f"{scope}/typed", "", placeholder="Name, then Enter").strip()
    found = {gene.casefold(): gene for gene in genes}.get(typed.casefold())
    if typed and not found:
        st.toast(md(f"{typed} is not in this neighbourhood."))
    return found


def show_power_graph(result: Result, cohort: Cohort) -> None:
    whole, genes = power_graph_of(result.tables), result.tables["neighbourhood"]["gene"]
    scope = f"{result.provenance.analysis}/power/{pd.util.hash_pandas_object(genes).sum()}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        switch, search, narrow = st.container(width="content"), st.container(width=190), st.container(width=340)
    with narrow:
        module = remembered(
            st.selectbox,
            "Focus on a module",
            f"{scope}/module",
            None,
            options=sorted(whole.modules, key=lambda module: -len(whole.members[module])),
            format_func=lambda module: module_title(whole, module),
            index=None,
            placeholder="The whole neighbourhood",
        )
    graph = whole if module is None else power_graph_of(result.tables, [whole.genes[g] for g in whole.members[module]])
    with search:
        found = _find_gene(scope, list(genes[genes.isin(graph.genes)]))
    with switch:
        titles = {"power": f"Power: {len(graph.edges):,} edges", "plain": f"Plain: {graph.links:,} edges"}
        view = remembered(
            st.segmented_control,
            "View",
            f"{scope}/view",
            "power",
            options=list(titles),
            format_func=titles.get,
            required=True,
        )
    scene = _scene(result, cohort, graph, plain=view == "plain")
    if keep := found if found in scene.folded else None:
        scene = _scene(result, cohort, graph, plain=view == "plain", keep=keep)
    data = {"svg": power_svg(scene), "found": found, "radius": float(np.min([disc.radius for disc in scene.discs]))}
    clicked = _canvas(data=data, key="power_canvas", on_clicked_change=lambda: None).clicked
    with (row := st.container(horizontal=True, vertical_alignment="center")):
        st.markdown(md(counts_text(graph, result.tables["neighbourhood"], keep)), width="stretch")
        if found and st.button(md(f"{found} and the outcome"), type="tertiary", icon=":material/show_chart:"):
            clicked = found
        graphml = "power_graph.graphml" if view == "power" else "neighbourhood.graphml"
        download("GraphML", lambda: result.files[graphml], graphml, type="tertiary")
    save_menu(row, f"{view}_graph", {view: lambda: power_figure(scene)})
    st.caption(
        f"{READING} Point at a signature gene to light up its links. Click a gene for its outcome, or an outline to "
        "zoom in on its names. Drag to pan; pinch, or scroll with Ctrl, to zoom."
    )
    if clicked in graph.genes:
        _show_gene(cohort, clicked)
