"""Saving the workspace as a project file, and opening one."""

import streamlit as st

from pages.state.projects import as_project
from pages.state.session import current_tab
from pages.views.result import download
from pages.views.text import md
from prognos_core.data.sources.source import Upload
from prognos_core.project import NOTICE, SUFFIX, load_project, project_bytes


def open_project() -> bool:
    """Whether one was opened. The work that was open is put away, and replaced only if it cannot be saved."""
    tab = current_tab()
    workspace, saving = tab.workspace, tab.workspace.saving
    file = st.file_uploader(f"Project file ({SUFFIX})", key=f"{tab.generation}/project")
    if saving and workspace.cohorts and not saving.error:
        st.caption("The work that is open now stays saved, and is listed on Start.")
    if file is None:
        return False
    keeps = saving and saving.save()
    if workspace.running() or ((workspace.cohorts or workspace.removed) and not keeps):
        loss = "cancel the runs in progress" if keeps else "replace the cohorts and results that are here now"
        st.warning(f"It will {loss}.", icon=":material/warning:")
        if not st.button("Replace the workspace", type="primary"):
            return False
    with st.spinner("Opening"):
        project = load_project(Upload(file.name, file.getvalue()))
        if saving and keeps:
            saving.begin(lambda: workspace.take_up([project], tab))
        else:
            workspace.take_up([project], tab)
    return True


def project_panel() -> None:
    tab = current_tab()
    workspace = tab.workspace
    if tab.state.pop("report/opened", None):
        opened = f"Opened the project. Cohorts: {len(workspace.cohorts)}. Results: {len(workspace.runs)}."
        st.success(md(opened), icon=":material/check_circle:")
    saving, opening = st.columns(2, border=True)
    with saving:
        st.markdown("**Save this workspace**")
        st.markdown("Its cohorts with the files that you uploaded, whole, and its settings, runs and frozen models.")
        st.warning(NOTICE, icon=":material/lock_open:")
        download(
            "Save the project",
            lambda: project_bytes(as_project(tab)),
            f"workspace{SUFFIX}",
            type="primary",
            disabled=not (workspace.cohorts or tab.state.get("patient/choices", {}).get("sample")),
        )
    with opening:
        st.markdown("**Open a project**")
        if open_project():
            tab.state |= {"report/opened": True, "tabs/report": "Project file"}
            st.rerun()
