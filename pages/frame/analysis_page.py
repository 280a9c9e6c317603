"""The steps of a method page: a cohort, settings, Run, progress, and the result."""

from collections.abc import Collection, Mapping
from typing import Any, Literal
from weakref import WeakSet

import streamlit as st

from pages.frame.runs import note_place, show_progress
from pages.inputs.examples import open_example
from pages.inputs.form import Extra, settings_form
from pages.inputs.work.earlier_runs import earlier_runs
from pages.state.jobs import Job
from pages.state.session import current_tab, pressed, redraw_unasked
from pages.views.result import View, is_current, show_result
from pages.views.tables import show_frame
from pages.views.text import md, page_words, show_error
from prognos_core.analyses.base import Analysis, AnalysisSettings
from prognos_core.analyses.circularity_telling import follow_up_note
from prognos_core.analyses.honouring import refusal
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.outcome import Survival
from prognos_core.readers.examples import EXAMPLES

Need = Literal["genes", "outcome", "survival", "covariates"]
_NEEDS = {
    "genes": "an expression matrix",
    "outcome": "an outcome",
    "survival": "survival times",
    "covariates": "clinical covariates",
}


def need_cohort(*needs: Need, example: str) -> Cohort:
    """The active cohort. If it lacks something, says what, offers the example, and ends the page."""
    cohort = current_tab().cohort
    lacking = list(needs)
    if cohort is not None:
        has = {
            "genes": len(cohort.genes) > 0,
            "outcome": cohort.outcome is not None,
            "survival": isinstance(cohort.outcome, Survival),
            "covariates": len(cohort.covariates) > 0,
        }
        if not (lacking := [need for need in needs if not has[need]]):
            if {"outcome", "survival"} & set(needs):
                for note in follow_up_note(cohort):
                    st.warning(md(note), icon=":material/warning:")
            return cohort
    wanted = " and ".join(", ".join(_NEEDS[need] for need in lacking).rsplit(", ", 1))
    state = "None is loaded yet." if cohort is None else f"'{cohort.name}' has none."
    st.info(md(f"This page needs a cohort{' with ' + wanted if wanted else ''}. {state}"), icon=":material/info:")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(md(f"Use the example: {EXAMPLES[example].title}"), type="primary"):
            open_example(example)
            st.rerun()
        st.page_link("pages/data.py", label="Or set up your own data", icon=":material/upload_file:")
    st.stop()


def is_refused(analysis: Analysis[Any], cohort: Cohort | Cohorts) -> bool:
    """If no settings could make it run on this outcome, says why, in place of a form."""
    if reason := refusal(analysis.name, cohort):
        st.info(md(page_words(reason)), icon=":material/info:")
        st.page_link("pages/data.py", label="Change the outcome, or add a cohort", icon=":material/upload_file:")
    return bool(reason)


@st.fragment(run_every=0.4)
def _show_progress(job: Job, name: str) -> None:
    if not job.active:
        redraw_unasked()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show_progress(job)
        st.button("Cancel", key=f"cancel/{name}", on_click=job.cancel)
    if job.preview is not None:
        show_frame(job.preview)


def run_panel[S: AnalysisSettings](
    analysis: Analysis[S],
    cohort: Cohort | Cohorts,
    settings: S | None,
    label: str = "Run",
    show_stale: bool = True,
    ready: bool = True,
) -> Result | None:
    """The Run button, or progress and Cancel. Gives the latest result, marked if stale."""
    tab, slot = current_tab(), (cohort.name, analysis.name)
    if job := tab.job(slot):
        note_place(job)
        # The browser draws the form meanwhile.
        if job.active and job.ends_soon():
            st.rerun()
    # One container whatever the state, so that what follows keeps its place and is not drawn again.
    with st.container():
        if job and job.active:
            _show_progress(job, analysis.name)
            return None
        with st.container(horizontal=True, vertical_alignment="center"):
            # Never disabled: the click may be what commits the value that was lacking.
            clicked = pressed(label, f"run/{analysis.name}", cohort.name, type="primary", icon=":material/play_arrow:")
            if clicked and settings is not None and ready:
                note_place(started := tab.start(analysis, cohort, settings))
                started.ends_soon()
                st.rerun()
            earlier_runs(slot, cohort)
            if clicked:
                st.caption("Not started: see the message above.", width="content")
            elif job and job.cancelled.is_set():
                st.caption("Cancelled.", width="content")
        if job and job.error:
            show_error(job.error, analysis.name)
        run = tab.runs.get(slot)
        if show_stale and run and (run.settings != settings or not is_current(run.result, cohort)):
            changed = "settings have" if is_current(run.result, cohort) else "cohort has"
            st.warning(f"This result is stale: the {changed} changed since. Run again.", icon=":material/history:")
    return run.result if run else None


def _scroll_once_to(result: Result) -> None:
    """On a small screen, a new result would appear below the fold."""
    seen = current_tab().state.setdefault("scrolled_to", WeakSet())
    if result not in seen:
        seen.add(result)
        scroll = "document.querySelector('.st-key-result')?.scrollIntoView({behavior: 'smooth'})"
        st.html(f"<script>setTimeout(() => {scroll}, 250) // {id(result)}</script>", unsafe_allow_javascript=True)


def analysis_page(
    analysis: Analysis[Any],
    cohort: Cohort | Cohorts,
    views: Mapping[str, View] | None = None,
    hidden: Collection[str] = (),
    extra: Extra | None = None,
    label: str = "Run",
    offered: Cohorts | None = None,
) -> Result | None:
    """Settings, Run and the result: all of a method page below its header. The form lists the columns of `offered`."""
    if is_refused(analysis, cohort):
        return None
    with st.container(gap="xsmall"):
        settings = settings_form(analysis, offered or cohort, hidden, extra)
    result = run_panel(analysis, cohort, settings, label)
    if result is not None:
        with st.container(key="result"):
            show_result(result, views if is_current(result, cohort) else None)
        _scroll_once_to(result)
    return result
