"""Background runs, on every page: how far they are, and the way to their results."""

import streamlit as st

from pages.state.jobs import Job
from pages.state.session import current_tab, current_workspace, redraw_unasked, turn_to
from pages.state.workspace import Slot
from pages.views.text import duration, md, unbroken

_MOST_FINISHED = 3


def show_progress(job: Job) -> None:
    text = md(job.stage)
    if job.total:
        text += f": {job.share:.0%}"
    if (left := job.seconds_left) is not None:
        text += f", about {duration(left)} left"
    st.progress(job.share, text)


def note_place(job: Job) -> None:
    """The open page and its sub-tabs are where this job's result belongs."""
    sub_tabs = {key: title for key, title in current_tab().state.items() if key.startswith("tabs/")}
    if page := st.session_state.get("page"):
        job.place = job.place or (page, sub_tabs)


def _show_job(job: Job, slot: Slot) -> None:
    with st.container(gap=None):
        icon = "hourglass_top" if job.active else "error" if job.error else "check_circle"
        if st.button(md(job.title), f"job/{id(job)}", icon=f":material/{icon}:", type="tertiary") and job.place:
            tab, (page, sub_tabs) = current_tab(), job.place
            tab.follow_job(job)
            tab.state |= sub_tabs
            turn_to(page)
        state = "" if job.active else f", {'failed' if job.error else 'finished'} after {duration(job.seconds)}"
        st.caption(unbroken(md(slot[0] + state)))
        if job.active:
            show_progress(job)


def _show_runs(running: list[Job]) -> None:
    if not all(job.active for job in running):
        redraw_unasked()
    jobs = [(job, slot) for job, slot in list(current_workspace().jobs.items()) if not job.cancelled.is_set()]
    finished = [pair for pair in jobs if not pair[0].active][-_MOST_FINISHED:]
    if jobs:
        with st.container(key="runs", gap="xsmall"):
            st.markdown("Runs")
            for job, slot in [*(pair for pair in jobs if pair[0].active), *reversed(finished)]:
                _show_job(job, slot)


def runs_panel() -> None:
    running = current_workspace().running()
    st.fragment(_show_runs, run_every=1 if running else None)(running)
