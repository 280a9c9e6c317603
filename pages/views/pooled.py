"""Pooled results on the page: one cohort's curves at a time, and any gene's forest plot."""

from typing import Any

import streamlit as st

from pages.state.session import remembered
from pages.views.result import ClickChoice, View, show_figure
from pages.views.text import md
from prognos_core.analyses.across.pool.factor_telling import CURVES
from prognos_core.analyses.across.pool.genes_telling import VOLCANO, gene_forest
from prognos_core.analyses.result import Result
from prognos_core.figures.survival.pooled_forest import READING

_LISTED_GENES = 500


def _curves(result: Result) -> None:
    titles = {name: caption.title for name, caption in result.figure_captions.items() if caption.section == CURVES}
    style: dict[str, Any] = {"options": list(titles), "required": True, "label_visibility": "collapsed"}
    name = remembered(
        st.pills, "Cohort", "across/curves", next(iter(titles)), format_func=lambda n: md(titles[n]), **style
    )
    show_figure(result.figures[name], f"pool_{name}", titles[name], result.figure_captions[name].text)


def _volcano(result: Result) -> None:
    genes, choice = result.tables["genes"]["gene"].tolist(), ClickChoice("across/gene")
    reading = f"{result.figure_captions['volcano'].text} Click a gene to see it in each cohort."
    show_figure(result.figures["volcano"], "pooled_volcano", VOLCANO, reading, **choice.chart(genes.__getitem__))
    listed = dict.fromkeys([*genes[:_LISTED_GENES], *([choice.value] if choice.value in genes else [])])
    gene = choice.ask("Gene, strongest first", list(listed), width=260)
    names = result.tables["cohorts"].query("patients > 0")["cohort"].tolist()
    show_figure(
        gene_forest(result.numbers or {}, names, genes.index(gene)), "pooled_gene", f"{gene} in each cohort", READING
    )


FACTOR_VIEWS: dict[str, View] = {CURVES: _curves}
GENE_VIEWS: dict[str, View] = {VOLCANO: _volcano}
