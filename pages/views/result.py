"""A result on the page: the verdict, figures, tables and downloads."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pages.state.figure_styles import as_typed
from pages.state.session import current_tab, is_narrow, on_its_own, remembered
from pages.views.next_steps import Step, remedies, steps_after
from pages.views.saving_figures import save_menu
from pages.views.sections import tabs_of
from pages.views.tables import show_frame
from pages.views.text import guarded, md, page_words
from pages.views.verdict import show_verdict
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.figures.saving.style import FORMATS
from prognos_core.figures.survival.narrow_forest import is_forest, stacked
from prognos_core.figures.theme import WIDE, plot_config
from prognos_core.figures.trees.narrow_diagram import indented, is_wide_tree
from prognos_core.reports.folder import result_files
from prognos_core.reports.html import REPORT_HOLDS, SHEET_HOLDS, is_sheet, result_html
from prognos_core.reports.styles import restyled
from prognos_core.reports.tables import safe_name, table_bytes
from prognos_core.reports.word import result_word
from prognos_core.reports.wording import reworded
from prognos_core.store.archive import zipped

# Draws one tab in place of its stored figures. It reads the result and the cohort, and never refits.
View = Callable[[Result], None]

ZIP_HOLDS = "**The zip holds patient data:** ids, with each patient's values. Keep it as you keep the source files."
_MOST_CELLS_SHOWN = 200_000
_MOST_COLUMNS_SHOWN = 60


def is_current(result: Result, cohort: Cohort | Cohorts) -> bool:
    """Whether the result is of this very cohort, so that a view may draw from both."""
    return result.provenance.cohort_digest == cohort.digest


def _titled(title: str) -> Any:
    """A row with a title, and room for a control at its end."""
    row = st.container(horizontal=True, vertical_alignment="center", wrap=False)
    title = re.sub(r"^[a-z](?=[a-z]+ )", lambda first: first[0].upper(), title)
    row.markdown(f"**{md(title)}**" if title else "", width="stretch")
    return row


def _narrowed(figure: go.Figure) -> go.Figure:
    if is_forest(figure):
        return stacked(figure)
    return indented(figure) if is_wide_tree(figure) else figure


def show_figure(figure: go.Figure, name: str, title: str = "", reading: str = "", **chart: Any) -> Any:
    """A figure with its Save menu. `chart` goes to st.plotly_chart, whose value is returned."""
    save_menu(_titled(title), name, {title: lambda: figure})
    chart.setdefault("key", f"figure/{name}")
    figure = as_typed()(name, figure)
    shown = _narrowed(figure) if is_narrow() else figure
    with st.container(key=f"{'wide' if shown.layout.meta == WIDE else 'fitted'}-figure/{name}"):
        event = st.plotly_chart(shown, config=plot_config(), alt=title or None, **chart)
    if reading:
        st.caption(md(reading))
    return event


class ClickChoice:
    """A select box that a click in a figure also sets. A point's custom data starts with a number."""

    def __init__(self, name: str) -> None:
        self._name, self._state = name, current_tab().state
        # New keys after each click give a box that starts from the clicked value, and a chart with nothing selected.
        self._clicks = self._state.get("clicks", 0)

    @property
    def value(self) -> Any:
        return self._state.get(self._name)

    def ask(self, label: str, options: list[Any], **arguments: Any) -> Any:
        scope = str(self._clicks)
        return remembered(st.selectbox, label, self._name, options[0], scope=scope, options=options, **arguments)

    def chart(self, choice: Callable[[int], Any]) -> dict[str, Any]:
        """Options for `show_figure`. `choice` turns the point's number into one of the box's options."""
        key = f"figure/click/{self._clicks}"

        def click() -> None:
            for point in st.session_state[key].selection.points[:1]:
                if "customdata" in point:
                    self._state |= {self._name: choice(int(point["customdata"][0])), "clicks": self._clicks + 1}

        return {"key": key, "on_select": click, "selection_mode": "points"}


def show_table(
    table: pd.DataFrame, name: str, title: str = "", text: str = "", shown: pd.DataFrame | None = None
) -> None:
    """`table` is what downloads, and `shown` what a reader sees in its place."""
    with _titled(title):
        download("Download table", lambda: table_bytes(table), f"{name}.tsv", type="tertiary")
    whole = table if shown is None else shown
    part = whole.iloc[: _MOST_CELLS_SHOWN // max(min(whole.shape[1], _MOST_COLUMNS_SHOWN), 1), :_MOST_COLUMNS_SHOWN]
    show_frame(part)
    if part.shape != whole.shape:
        text += f" The download has all {len(table):,} rows and {table.shape[1]:,} columns."
    if "sample" in table:
        text += " This table and its download name samples."
    if text:
        st.caption(md(text))


def show_stored_table(result: Result, name: str) -> None:
    result = reworded(result, page_words)
    caption, file = result.table_captions[name], f"{result.provenance.analysis}_{name}"
    show_table(result.tables[name], file, caption.title, caption.text, result.shown.get(name))


def download(label: str, content: Callable[[], bytes | str], name: str, **style: Any) -> None:
    """The content is made only on a click, outside the script run: it must not use session state."""
    style.setdefault("key", f"download/{label}/{name}")
    st.download_button(md(label), content, safe_name(name), on_click="ignore", icon=":material/download:", **style)


def show_section(result: Result, section: str) -> None:
    """The stored figures and tables of one section. One that cannot be drawn leaves the others."""
    prefix = result.provenance.analysis
    for name, caption in result.figure_captions.items():
        if caption.section == section:
            with guarded(prefix):
                show_figure(result.figures[name], f"{prefix}_{name}", caption.title, page_words(caption.text, prefix))
    for name, caption in result.table_captions.items():
        if caption.section == section:
            show_stored_table(result, name)


def _show_tables(result: Result) -> None:
    titles = {name: result.table_captions[name].title for name in result.tables}
    key, names = f"{result.provenance.analysis}/table", list(titles)
    show_stored_table(result, remembered(st.selectbox, "Table", key, names[0], options=names, format_func=titles.get))


def _show_downloads(result: Result) -> None:
    name, result = result.provenance.analysis, restyled(result, as_typed())
    with st.container(horizontal=True):
        download("Report (Word)", lambda: result_word(result), f"{name}_report.docx")
        download("Report (HTML)", lambda: result_html(result), f"{name}_report.html")
        download("Everything (zip)", lambda: zipped(result_files(result, figures=FORMATS)), f"{name}_result.zip")
        for file in result.files:
            download(file, partial(result.files.__getitem__, file), file)
    st.caption(f"{SHEET_HOLDS if is_sheet(result) else REPORT_HOLDS}  \n{ZIP_HOLDS}")
    st.markdown("**The command that repeats this result**")
    st.code(result.provenance.command, language="bash", wrap_lines=True)
    if result.uploads:
        st.caption("The zip's inputs folder has the small files that the command names.")
    if result.methods:
        st.markdown("**Methods**")
        st.markdown(md(result.methods))
        st.caption("  \n".join(map(md, result.citations)))


def lazy_tabs(titles: list[str], name: str) -> tuple[str, Any]:
    """Tabs of which only the open one is drawn: its title and its container. The choice is remembered."""
    here = current_tab()
    labels = [md(title) for title in titles]
    key = f"{here.generation}/tabs/{name}"
    if st.session_state.get(key) not in labels:
        earlier = here.state.get(f"tabs/{name}")
        st.session_state[key] = md(earlier) if earlier in titles else labels[0]
    tabs = st.tabs(labels, key=key, on_change="rerun")
    title, tab = next((pair for pair in zip(titles, tabs, strict=True) if pair[1].open), (titles[0], tabs[0]))
    here.state[f"tabs/{name}"] = title
    return title, tab


def _open_section(sections: list[str], analysis: str) -> tuple[str, Any]:
    """Tabs, and in a tab of several sections a row of their names: the section that is open, and its container."""
    state, tabs = current_tab().state, tabs_of(sections)
    wanted = state.pop(f"section/{analysis}", None)
    for title, members in tabs.items():
        if wanted in members:
            state |= {f"tabs/{analysis}": title, f"tabs/{analysis}/{title}": wanted}
    title, tab = lazy_tabs(list(tabs), analysis)
    if len(members := tabs[title]) == 1:
        return members[0], tab
    style: dict[str, Any] = {"options": members, "format_func": md, "required": True, "label_visibility": "collapsed"}
    with tab:
        return remembered(st.pills, title, f"tabs/{analysis}/{title}", members[0], **style), tab


def _offer(title: str, steps_for: Callable[[Result, Cohort, Any], list[Step]], result: Result) -> None:
    here = current_tab()
    if (cohort := here.cohort) is None or not is_current(result, cohort):
        return
    run = here.runs.get((cohort.name, result.provenance.analysis))
    if run and run.result is result and (steps := steps_for(result, cohort, run.settings)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{title}**", width="content")
            for step in steps:
                step.offer(cohort)


def show_result(result: Result, views: Mapping[str, View] | None = None) -> None:
    """`views` draw the sections of their names, and add those that the result has no figure for."""
    analysis = result.provenance.analysis
    show_verdict(result)
    # A container even if it is empty, so that the tabs keep their place.
    with st.container(), guarded(analysis):
        _offer("Remedy", remedies, result)
    captions = (*result.figure_captions.values(), *result.table_captions.values())
    standard = ({"Tables": _show_tables} if result.tables else {}) | {"Download": _show_downloads}
    drawn = {**(views or {}), **standard}
    titles = list(dict.fromkeys([*(caption.section for caption in captions if caption.section), *drawn]))

    def show_tabs() -> None:
        title, tab = _open_section(titles, analysis)
        with tab, guarded(analysis):
            if title in drawn:
                drawn[title](result)
            else:
                show_section(result, title)

    on_its_own(show_tabs)
    with guarded(analysis):
        _offer("Next", steps_after, result)
