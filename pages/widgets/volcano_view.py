"""The volcano plot of a screen, beside the curves of the gene that was clicked."""

import streamlit as st

from pages.widgets.analysis_page import is_current
from pages.widgets.result_view import show_figure
from pages.widgets.session import current_workspace, remembered
from prognos_core.analyses.gene_screen import screened_gene_figure
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.figures.volcano import READING, volcano_figure
from prognos_core.stats.intervals import ratio_interval


def screen_caption(cohort: Cohort, factor: str) -> None:
    """Once all genes have been screened, any one of them may have been picked for its result."""
    run = current_workspace().runs.get((cohort.name, "screen"))
    if run and is_current(run.result, cohort) and factor.startswith("gene:"):
        table = run.result.tables["screen"]
        for fdr in table.loc[table["gene"] == factor.removeprefix("gene:"), "fdr"]:
            st.caption(f"If you picked this gene from your screen, quote its FDR there: {fdr:.2g}.")


def show_volcano(cohort: Cohort, result: Result) -> None:
    workspace, table = current_workspace(), result.tables["screen"]
    genes = table["gene"].tolist()
    name = f"survival/screened/{cohort.name}/{result.provenance.settings['adjust']}"
    # A new key for each click makes a new widget, which starts from the workspace's value.
    clicks = workspace.state.get("survival/clicks", 0)
    chart = f"figure/volcano/{clicks}"

    def click() -> None:
        for point in st.session_state[chart].selection.points[:1]:
            workspace.state |= {name: genes[int(point["customdata"][0])], "survival/clicks": clicks + 1}

    left, right = st.columns([1, 1.15], gap="medium")
    with right:
        gene = remembered(st.selectbox, "Gene, strongest first", name, genes[0], scope=str(clicks), options=genes)
        row = table.iloc[genes.index(gene)]
        ratio = row["note"] or f"hazard ratio per SD {ratio_interval(row['hazard_ratio'], row['low'], row['high'])}"
        figure = screened_gene_figure(cohort, row).update_layout(legend={"orientation": "h", "y": 1.13})
        reading = (
            f"{gene}: {ratio}, FDR {row['fdr']:.2g}. It was picked from {len(genes):,} genes, so the curves flatter "
            "it: judge it by the FDR. The curves are not adjusted."
        )
        show_figure(figure, "screened_gene", f"{gene} at the median", reading)
    with left:
        figure = volcano_figure(table, result.provenance.settings["fdr"], gene).update_layout(height=550)
        events = {"key": chart, "on_select": click, "selection_mode": "points"}
        show_figure(figure, "screen_volcano", "Click a gene for its curves", READING, **events)
