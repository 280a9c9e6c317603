"""What surrounds every page: the sidebar, and a message instead of any traceback."""

from pathlib import Path
from typing import Any

import streamlit as st

from pages.frame.commit_first import commit_first
from pages.frame.runs import runs_panel
from pages.frame.window import fit_window
from pages.inputs.work.saved_work import clear_button, save_problems, save_status
from pages.state.browser_tabs import closer_of_this_tab
from pages.state.session import arrive, current_tab, current_workspace, forget_press, name_tab_in_address, note_use
from pages.state.sign_in import admitted
from pages.views.text import guarded, md
from prognos_core.data.paths import ASSETS

_STYLE, LIVE_STYLE = (Path(__file__).with_name(name) for name in ("style.css", "live.css"))


def header(title: str, method: str = "", question: str = "") -> None:
    """The top of a page. The text is ours, and may hold Markdown."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(title, width="content")
        st.caption(method, width="content")
    if question:
        st.container(key="question").markdown(question)


def _switch(key: str) -> None:
    current_tab().active = st.session_state[key]


def _sidebar() -> None:
    tab = current_tab()
    if cohort := tab.cohort:
        names = list(tab.workspace.cohorts)
        key = f"{tab.generation}/cohort/{tab.active}"
        st.selectbox("Cohort", names, names.index(cohort.name), key=key, on_change=_switch, args=(key,))
        st.caption(md(cohort.describe()))
    runs_panel()
    save_status()
    clear_button("Clear workspace")
    if st.user.get("is_logged_in"):
        name = st.user.get("name") or st.user.get("email") or st.user.get("sub")
        st.button(md(f"Sign out {name}"), icon=":material/logout:", type="tertiary", on_click=st.logout)


def show_page(page: Any) -> None:
    arrive(page.url_path)
    st.set_page_config(f"{page.title} · Prognos", str(ASSETS / "icon.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    st.html(_STYLE)
    with guarded():
        if not admitted():
            return
        workspace = current_workspace()
        note_use()
        workspace.on_clear.update(closer_of_this_tab())
        with st.container(key="unseen"):
            name_tab_in_address()
            commit_first()
            fit_window()
        with st.sidebar:
            _sidebar()
        save_problems()
        try:
            page.run()
            forget_press()
        finally:
            workspace.touch()
