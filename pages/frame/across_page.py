"""The steps of a tab of the page Across cohorts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pages.frame.analysis_page import analysis_page
from pages.inputs.across.choosing import choose_cohorts
from pages.inputs.across.matching import ONLY, match_cohorts
from pages.inputs.form import Extra
from pages.state.runs import Run
from pages.state.session import current_tab
from pages.state.tab import MAP
from pages.views.result import View, is_current, show_result
from pages.views.text import guarded
from prognos_core.analyses.across.lined_up.lining import AcrossSettings
from prognos_core.analyses.base import Analysis
from prognos_core.analyses.result import Result
from prognos_core.data.cohorts import SEVERAL, Cohorts

_SHARED = ("map", "only")


@dataclass(frozen=True)
class Chosen:
    """`given` is what an analysis takes. `alike` has its columns mapped, for a form to offer."""

    given: Cohorts
    alike: Cohorts
    shared: AcrossSettings

    def page(
        self,
        analysis: Analysis[Any],
        views: Mapping[str, View] | None = None,
        hidden: Collection[str] = (),
        extra: Extra | None = None,
        label: str = "Run",
    ) -> Result | None:
        """As `analysis_page`, with the mapping and the subgroup from the top of the page."""
        tab, key = current_tab(), f"across/shared/{analysis.name}"
        draft = tab.drafts.setdefault((SEVERAL, analysis.name), {})
        held = tuple(draft.get(name, ()) for name in _SHARED)
        if "map" in draft and held != tab.state.get(key, held):
            # The user has gone back to an earlier run.
            tab.state |= {MAP: list(held[0]), ONLY: list(held[1]), key: held}
            tab.reset_widgets()
            st.rerun()
        draft["map"], draft["only"] = tab.state[key] = self.shared.map, self.shared.only
        return analysis_page(analysis, self.given, views, (*hidden, *_SHARED), extra, label, offered=self.alike)

    def at_once(self, analysis: Analysis[Any]) -> None:
        """For what is quick and has no settings of its own."""
        runs, slot = current_tab().runs, (SEVERAL, analysis.name)
        settings, run = analysis.settings(**dict(self.shared)), runs.get(slot)
        if not run or run.settings != settings or not is_current(run.result, self.given):
            run = None
            with guarded(analysis.name), st.spinner("Lining the cohorts up"):
                run = runs[slot] = Run(settings, analysis(self.given, settings))
        if run:
            show_result(run.result)


def need_cohorts() -> Chosen:
    """The top of the page. It ends there until two cohorts are chosen."""
    with st.container(gap="xsmall"):
        if (given := choose_cohorts()) is None:
            st.stop()
        shared, alike = match_cohorts(given)
    return Chosen(given, alike, shared)
