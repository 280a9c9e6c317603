"""The editor of display names. Names change no number, so every result follows them without a new run."""

from dataclasses import replace
from typing import Any, get_args

import pandas as pd
import streamlit as st

from pages.state.session import current_tab
from pages.state.tab import Tab
from pages.views.text import md
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.event_names import EventName
from prognos_core.data.outcome import Survival
from prognos_core.readers.reopening import with_values

NAMING = "data/naming"
_MOST_LEVELS = 12


def rename(tab: Tab, cohort: Cohort, name: str, event: str | None, **names: Any) -> None:
    """`names` are the variables, levels and units of `Cohort.renamed`."""
    name = name.strip() or cohort.name
    if name != cohort.name and name in tab.workspace.cohorts:
        raise PrognosError(f"Another cohort is called '{name}'. Choose another name.")
    named = cohort.renamed(name, **names)
    shown = pd.Index([named.label(column) for column in cohort.clinical])
    # Names that differ only in case read alike, unless the file's own do so too.
    folded, own = (pd.Index([each.casefold() for each in given]) for given in (shown, cohort.clinical))
    alike = shown.duplicated() | (folded.duplicated() & ~own.duplicated())
    if alike.any():
        raise PrognosError(f"Two variables would be called {some(shown[alike])}. Give each its own name.")
    values = {"event_name": event} if event and event != cohort.survival().noun else {}
    if values:
        named = replace(named.renamed(event=event), origin=with_values(cohort.origin, values))
    tab.add_cohort(named, cohort.name)
    if name in tab.workspace.sources:
        tab.workspace.sources[name] = tab.workspace.sources[name] | values


def _edited(title: str, rows: list[tuple[str, str, str]], fixed: list[str], free: list[str]) -> list[list[str]]:
    if not rows:
        return []
    st.markdown(title)
    table = st.data_editor(pd.DataFrame(rows, columns=[*fixed, *free]), disabled=fixed, hide_index=True)
    return table.fillna("").to_numpy().tolist()


def _name_tables(cohort: Cohort) -> dict[str, Any]:
    few = [name for name, values in cohort.clinical.items() if values.nunique() <= _MOST_LEVELS]
    left, right = st.columns(2)
    with left:
        rows = [(name, cohort.label(name), cohort.unit_of(name)) for name in cohort.clinical]
        variables = _edited("Variables", rows, ["Column"], ["Shown as", "Unit"])
    with right:
        rows = [(name, v, cohort.level(name, v)) for name in few for v in cohort.groups(name).cat.categories]
        levels: dict[str, dict[str, str]] = {}
        for name, level, text in _edited("Levels", rows, ["Column", "Value"], ["Shown as"]):
            levels.setdefault(name, {})[level] = text
    return {
        "variables": {name: text for name, text, _ in variables},
        "units": {name: unit for name, _, unit in variables},
        "levels": levels,
    }


def names_form(cohort: Cohort) -> None:
    tab, event = current_tab(), None
    st.markdown(f"**Names in {md(cohort.name)}**")
    st.caption("Double-click a cell to change it. Results and reports follow at once, and no number changes.")
    with st.form(f"{tab.generation}/names/{cohort.name}", border=False, enter_to_submit=False):
        with st.container(horizontal=True):
            name = st.text_input("Cohort's name", cohort.name, max_chars=80, width=420)
            if isinstance(cohort.outcome, Survival):
                events, noun = get_args(EventName), cohort.outcome.noun
                at = events.index(noun) if noun in events else None
                event = st.selectbox("The event is", events, at, placeholder="Not named", width=220)
        names = _name_tables(cohort)
        with st.container(horizontal=True):
            accepted = st.form_submit_button("Use these names", type="primary", icon=":material/check:")
            cancelled = st.form_submit_button("Cancel", type="tertiary")
    if accepted:
        rename(tab, cohort, name, event, **names)
    if accepted or cancelled:
        del tab.state[NAMING]
        st.rerun()
