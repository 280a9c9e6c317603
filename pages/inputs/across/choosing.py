"""Which cohorts the page Across cohorts is about."""

from typing import Any

import streamlit as st

from pages.inputs.examples import open_example
from pages.inputs.file_input import MOST_MEGABYTES
from pages.state.session import current_tab, remembered
from pages.state.tab import CHOSEN
from pages.state.workspace import free_name
from pages.views.text import guarded, md
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.sources.source import Upload
from prognos_core.readers.examples import EXAMPLES
from prognos_core.readers.several.splitting import cohort_columns, names_cohorts
from prognos_core.store.cohort_file import load_cohorts, read_cohort

BREAST = ("breast_unc_gse1992", "breast_norway_gse4335", "breast_duke_gse3143", "breast_vantveer78")
_SEPARATE, _ONE_TABLE = "Separate cohorts", "One table with a cohort column"


def _choose(names: list[str]) -> None:
    tab = current_tab()
    tab.state |= {CHOSEN: list(dict.fromkeys(names)), "across/from": _SEPARATE}
    tab.reset_widgets()
    st.rerun()


def _opened(examples: list[str] | tuple[str, ...]) -> list[str]:
    """Their names in the workspace. The cohort that other pages use stays."""
    tab = current_tab()
    active = tab.cohort and tab.active
    with st.spinner("Reading the cohorts"):
        names = [open_example(name).name for name in examples]
    tab.active = active or names[0]
    return names


def _add_inspected(chosen: list[str]) -> None:
    tab = current_tab()
    files = st.file_uploader(
        "Inspected cohorts",
        accept_multiple_files=True,
        key=f"{tab.generation}/across/inspected",
        max_upload_size=MOST_MEGABYTES,
        help="The zip of a folder that `prognos inspect` wrote, or the cohort file in it.",
    )
    st.caption("For expression and clinical files, set each cohort up first.")
    st.page_link("pages/data.py", label="Set up a cohort", icon=":material/upload_file:")
    if files:
        with guarded(), st.spinner("Reading the cohorts"):
            for cohort in [read_cohort(Upload(file.name, file.getvalue())) for file in files]:
                known = tab.workspace.cohorts
                name = next((name for name, each in known.items() if each.digest == cohort.digest), None)
                if name is None:
                    tab.workspace.add_cohort(cohort.renamed(name := free_name(cohort.name, known)))
                chosen = [*chosen, name]
            _choose(chosen)


def _separate() -> Cohorts | None:
    cohorts = current_tab().workspace.cohorts
    loaded = {cohort.origin.arguments for cohort in cohorts.values()}
    examples = {
        f"example:{name}": f"Example: {example.title}"
        for name, example in EXAMPLES.items()
        if ("--example", name) not in loaded and "time" in example.defaults
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = remembered(
            st.multiselect,
            "Cohorts",
            CHOSEN,
            [],
            options=[*cohorts, *examples],
            format_func=lambda name: examples.get(name, name),
            placeholder="Choose two or more",
            wrap=True,
            help="A patient who is in two counts in the one that comes first.",
        )
        with st.popover("Add files", icon=":material/upload_file:"):
            _add_inspected(chosen)
    if any(name in examples for name in chosen):
        _choose([_opened([name.removeprefix("example:")])[0] if name in examples else name for name in chosen])
    return load_cohorts([cohorts[name] for name in chosen]) if len(chosen) > 1 else None


def _one_table() -> Cohorts | None:
    tab = current_tab()
    tables = [name for name, cohort in tab.workspace.cohorts.items() if cohort_columns(cohort)]
    if not tables:
        st.page_link("pages/data.py", label="First set the table up as one cohort", icon=":material/upload_file:")
        return None
    left, right = st.columns(2)
    with left:
        likely = [name for name in tables if names_cohorts(cohort_columns(tab.workspace.cohorts[name])[0])]
        first = tab.active if tab.active in (likely or tables) else (likely or tables)[0]
        whole = tab.workspace.cohorts[remembered(st.selectbox, "Table", "across/table", first, options=tables)]
    with right:
        columns = cohort_columns(whole)
        key = f"across/column/{whole.name}"
        style: dict[str, Any] = {
            "options": [None, *columns],
            "format_func": lambda name: whole.label(name) if name else "Choose",
        }
        column = remembered(
            st.selectbox, "Cohort column", key, columns[0] if names_cohorts(columns[0]) else None, **style
        )
    if column is None:
        return None
    # Splitting copies the matrix.
    if (kept := tab.state.get("across/split")) is None or kept[0] is not whole or kept[1] != column:
        kept = tab.state["across/split"] = whole, column, load_cohorts(whole, column)
    st.caption(md("; ".join(f"{cohort.name}: {len(cohort):,}" for cohort in kept[2])))
    return kept[2]


def choose_cohorts() -> Cohorts | None:
    """None, with the way on, until there are two."""
    style: dict[str, Any] = {"options": [_SEPARATE, _ONE_TABLE], "required": True, "label_visibility": "collapsed"}
    way = remembered(st.segmented_control, "Cohorts come from", "across/from", _SEPARATE, **style)
    if way == _SEPARATE:
        current_tab().state.pop("across/split", None)
    if (cohorts := _separate() if way == _SEPARATE else _one_table()) is None:
        st.info("This page needs two or more cohorts.", icon=":material/info:")
        if st.button("Use the bundled breast cohorts", type="primary"):
            _choose(_opened(BREAST))
    return cohorts
