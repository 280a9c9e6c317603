"""The way back to an earlier result and its settings."""

from typing import Any

import streamlit as st

from pages.state.runs import Run
from pages.state.session import current_tab
from pages.state.tab import Tab
from pages.state.workspace import Slot
from pages.views.text import md, page_words
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import some
from prognos_core.runtime.settings import Option


def go_back(tab: Tab, slot: Slot, run: Run) -> None:
    """Show it in this tab, with its settings in the form."""
    run.retell(tab.workspace.cohorts.get(slot[0]))
    tab.shown[slot], tab.drafts[slot] = run, dict(run.settings)
    tab.reset_widgets()


def _value(value: Any, option: Option, cohort: Cohort | Cohorts) -> str:
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    if isinstance(value, tuple):
        return some([_value(each, option, cohort) for each in value]) or "none"
    return option.labels.get(value) or cohort.label(str(value).removeprefix("gene:").removeprefix("clinical:"))


def _differences(runs: list[Run], cohort: Cohort | Cohorts) -> list[list[str]]:
    """For each run, its value of each setting in which they differ."""
    values, options = [run.settings.plain() for run in runs], runs[0].settings.options()
    varied = [option for name, option in options.items() if any(own[name] != values[0][name] for own in values)]
    return [[f"{option.title}: {_value(own[option.name], option, cohort)}" for option in varied] for own in values]


def earlier_runs(slot: Slot, cohort: Cohort | Cohorts | None = None) -> None:
    """`cohort` is the workspace's of that name, unless it is given."""
    tab = current_tab()
    runs = sorted(tab.workspace.all_runs(slot), key=lambda run: run.result.provenance.created)
    if len(runs) < 2:
        return
    cohort, key = cohort or tab.workspace.cohorts[slot[0]], f"{tab.generation}/runs/{slot[1]}"
    box = st.popover(f"All runs ({len(runs)})", icon=":material/history:", type="tertiary", key=key, on_change="rerun")
    if not box.open:
        return
    for number, (run, about) in reversed(list(enumerate(zip(runs, _differences(runs, cohort), strict=True), 1))):
        made, shown = run.result.provenance, run.repeats(tab.runs[slot])
        if made.cohort_digest != cohort.digest:
            about.append("before the cohort was changed")
        with box.container(horizontal=True, vertical_alignment="center", width=600):
            answer = md(page_words(run.result.verdict.answer, slot[1]))
            title = f"**Run {number}{', shown now' if shown else ''}** :gray[{md(made.created)}]"
            st.markdown("  \n".join(filter(None, [title, md("; ".join(about)), f":gray[{answer}]"])), width="stretch")
            label = "Use its settings" if shown else "Go back to it"
            st.button(label, f"back/{slot[1]}/{number}", on_click=go_back, args=(tab, slot, run))
