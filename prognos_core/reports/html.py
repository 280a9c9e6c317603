"""Self-contained HTML. Templates escape every value, and the page may load nothing from outside."""

from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from prognos_core.analyses.patient.sheet import FACTS
from prognos_core.analyses.result import Result
from prognos_core.figures.theme import plot_config
from prognos_core.reports.blocks import Document, Numbered, typeset
from prognos_core.reports.finished.table import Table
from prognos_core.reports.paper.outline import NO_DEVICE, result_outline
from prognos_core.reports.paper.outline import REPORT_HOLDS as REPORT_HOLDS
from prognos_core.reports.templating import templates
from prognos_core.reports.wording import report_words, reworded

SHEET_HOLDS = "The page names the patient, and shows their clinical values and result."


def _figure_html(figure: go.Figure, name: str, toolbar: bool = True) -> Markup:
    # A toolbar that always showed would cover the heading of a forest plot's numbers.
    config, height = plot_config() | {"displayModeBar": toolbar and "hover"}, f"{figure.layout.height or 450}px"
    # Plotly's JSON encoder writes <, > and / as escapes, so no text can end the script.
    return Markup(figure.to_html(config, include_plotlyjs=False, full_html=False, default_height=height))


def _page(template: str, **values: Any) -> str:
    tools = {"figure_html": _figure_html, "plotly_js": lambda: Markup(get_plotlyjs()), "typeset": typeset}
    return templates.get_template(template).render(**tools, **values)


def document_html(document: Document) -> str:
    kinds = (type(block.content if isinstance(block, Numbered) else block).__name__ for block in document.blocks)
    return _page("report.html", title=document.title, blocks=zip(kinds, document.blocks, strict=True))


def table_html(table: Table) -> str:
    """With its style, to stand in another page."""
    macros: Any = templates.get_template("table.html").module
    return f"{macros.style()}{macros.finished(table)}"


def is_sheet(result: Result) -> bool:
    return FACTS in result.tables


def result_html(result: Result) -> str:
    """A report without ids; but one patient's sheet is for that patient, and has their name."""
    if is_sheet(result):
        return _page("patient.html", title=result.title, result=reworded(result, report_words), no_device=NO_DEVICE)
    return document_html(result_outline(result).document())


def sheet_parts(result: Result) -> tuple[str, str, str]:
    """The style, and what stands above and below the figures, of one patient's page."""
    macros: Any = templates.get_template("sheet.html").module
    return str(macros.style()), str(macros.head(result)), str(macros.foot(result))
