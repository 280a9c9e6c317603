"""What the pages say of saved work: whether it is saved, what there is, where it is kept, and how to delete it."""

from datetime import UTC, datetime

import streamlit as st

from pages.inputs.work.earlier_runs import go_back
from pages.state.saving import Saving
from pages.state.session import current_tab, current_workspace, redraw_unasked, turn_to, workspace_key
from pages.state.store import STORE
from pages.state.tab import Tab
from pages.state.workspace import Workspace
from pages.views.places import PLACES, go_to
from pages.views.text import guarded, md
from prognos_core.data.errors import counted

_MOST_RECENT = 4


def _status(workspace: Workspace, error: str) -> None:
    """Does not open the workspace, which would count as a change."""
    if (saving := workspace.saving) is None:
        return
    if saving.error != error:
        redraw_unasked()
    if error:
        st.caption(":red[:material/error: Not saved]")
    elif workspace.unsaved():
        st.caption(":material/sync: Saving…")
    elif saving.saved:
        st.caption(":material/check: Saved")


def save_status() -> None:
    """For the sidebar. It keeps looking while a save is due, so that a failure shows without a click."""
    workspace = current_workspace()
    if workspace.saving:
        due = workspace.unsaved() or workspace.running()
        st.fragment(_status, run_every=2 if due else None)(workspace, workspace.saving.error)


def save_problems() -> None:
    """For the top of every page. One container whatever the state, so that what follows keeps its place."""
    saving = current_workspace().saving
    with st.container():
        if saving and saving.error:
            remedy = "Prognos keeps trying. Until it succeeds, save a project file on the Report page."
            st.error(md(f"{saving.error} {remedy}"), icon=":material/error:")
        if saving and saving.notice:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(md(saving.notice), icon=":material/warning:")
                st.button("Understood", on_click=setattr, args=(saving, "notice", ""))


def clear_button(label: str) -> None:
    tab = current_tab()
    with st.popover(label, icon=":material/delete:", type="tertiary", key=f"{tab.generation}/clear/{label}"):
        where = "memory and from the disk, with all your earlier work" if tab.workspace.saving else "memory"
        st.write(
            f"This deletes your cohorts, settings, results and models from {where}. It cannot be undone. "
            "Your own files are not touched."
        )
        st.button("Clear everything", f"clear/{label}", type="primary", on_click=STORE.clear, args=(workspace_key(),))


def _recent(tab: Tab) -> None:
    latest = sorted(tab.workspace.runs.items(), key=lambda pair: pair[1].result.provenance.created)[::-1]
    for name, cohort in reversed(tab.workspace.cohorts.items()):
        runs = [(slot, run) for slot, run in latest if slot[0] == name and slot[1] in PLACES][:_MOST_RECENT]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{md(name)}** :gray[{counted(len(cohort), 'patient')}]", width="content")
            if st.button("Data", f"recent/{name}", type="tertiary", icon=":material/table:"):
                tab.active, tab.state["tabs/data"] = name, "This cohort"
                turn_to("data")
            for slot, run in runs:
                if st.button(md(run.result.title), f"recent/{slot}", type="tertiary", icon=":material/history:"):
                    go_back(tab, slot, run)
                    tab.active = name
                    go_to(slot[1])


def _other_work(workspace: Workspace, saving: Saving) -> None:
    for work in saving.others():
        when = datetime.fromtimestamp(work.time, UTC).strftime("%Y-%m-%d %H:%M UTC")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{md(work.title)} :gray[put away {when}]", width="stretch")
            busy = "A run is in progress." if workspace.running() else None
            opening = st.button("Open", f"work/{work.path.name}", disabled=bool(busy), help=busy)
            with st.popover("Delete", icon=":material/delete:", type="tertiary", key=f"delete/{work.path.name}"):
                deleting = st.button("Delete for good", f"delete/{work.path.name}/sure", type="primary")
        with guarded():
            if opening:
                with st.spinner("Opening"):
                    saving.open(work.path, workspace.take_up)
            elif deleting:
                saving.delete(work.path)
            else:
                continue
            saving.notice = ""
            st.rerun()


def recent_work() -> None:
    """Nothing for a new user."""
    tab = current_tab()
    saving = tab.workspace.saving
    if tab.workspace.cohorts or (saving and saving.others()):
        st.subheader("Recent work")
        with st.container(border=True, gap="xsmall"):
            _recent(tab)
            if saving:
                _other_work(tab.workspace, saving)


def your_data() -> None:
    saving = current_workspace().saving
    st.subheader("Your data")
    if saving:
        owner = "for your sign-in" if st.user.get("is_logged_in") else "for this browser, which a cookie identifies"
        st.markdown(
            f"Your work, patient data included, is saved as you go, {owner}. It is not encrypted, and only the "
            f"account that runs Prognos can read it. It is kept on that machine, in {md(str(saving.home))}."
        )
    else:
        st.markdown("Nothing is saved: your work ends when Prognos stops, or after four idle hours.")
    with st.container(horizontal=True):
        # Only when open, since reading a project needs every analysis, and Start must appear at once.
        box = st.popover("Open a project file", icon=":material/folder_open:", type="tertiary", on_change="rerun")
        if box.open:
            from pages.inputs.work.project_file import open_project

            with box, guarded():
                if open_project():
                    st.rerun()
        clear_button("Delete all my data")
