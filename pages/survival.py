"""Kaplan-Meier curves that follow their widgets, Cox models, and the genome-wide screen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.frame.analysis_page import analysis_page, need_cohort, run_panel
from pages.frame.shell import LIVE_STYLE, header
from pages.inputs.cox_form import cox_settings
from pages.inputs.factor_input import FactorForm
from pages.inputs.work.earlier_runs import earlier_runs
from pages.state.session import current_tab
from pages.views.result import is_current, lazy_tabs, show_result
from pages.views.text import guarded, md
from pages.views.volcano import screen_caption, show_volcano
from prognos_core.analyses.base import Analysis, AnalysisSettings
from prognos_core.analyses.cox.models_telling import cox
from prognos_core.analyses.cox.settings import CoxSettings
from prognos_core.analyses.repeats import each_patient_once
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.factors import outcome_with_events
from prognos_core.analyses.survival.screen_telling import VOLCANO, screen
from prognos_core.analyses.survival.split import SurvivalSettings, first_division, models_to_validate
from prognos_core.analyses.survival.split_telling import survival

header("Survival", "Kaplan-Meier curves and Cox models", "Does a gene, a score or a clinical factor go with survival?")
cohort = need_cohort("survival", example="breast_unc_gse1992")
outcome = outcome_with_events(cohort)
form = FactorForm(each_patient_once(cohort)[0])


def show_at_once[S: AnalysisSettings](analysis: Analysis[S], settings: S) -> None:
    """Run without a button. Each new choice is recorded, so that the report can list all that was tried."""
    here, slot = current_tab(), (cohort.name, analysis.name)
    run = here.runs.get(slot)
    if run is None or run.settings != settings or not is_current(run.result, cohort):
        here.record(slot, settings, analysis(cohort, settings))
    show_result(here.runs[slot].result)
    earlier_runs(slot)


def keeping_scores[S: AnalysisSettings](analysis: Analysis[S]) -> Analysis[S]:
    compute: Callable[..., Numbers] = analysis.compute
    return replace(analysis, compute=partial(compute, kept=form.kept))


def split_settings() -> SurvivalSettings:
    chosen = form.factor("Split by")
    chosen |= form.split(chosen) | form.common()
    if second := form.factor("Then by", "then_"):
        # Only the groups' names are wanted here, so the fewest shuffles will do.
        first = SurvivalSettings(**chosen, draws=99)
        chosen |= second | form.split(second, "then_")
        if not first.by or not first.by.startswith("model:"):
            groups = [None, *first_division(form.cohort, first, form.kept).groups.categories]
            each = {"format_func": lambda group: group or "Each group", "placeholder": "Each group"}
            chosen["within"] = form.ask(st.selectbox, "Within", "within", None, options=groups, **each)
    if chosen["by"].startswith("model:"):
        chosen["permutations"] = form.number("permutations", step=100)
    with st.popover("More settings", type="tertiary"):
        chosen["landmark"] = form.number("landmark", value=None, step=1.0, format="%g", placeholder=outcome.at())
        chosen |= {name: form.number(name) for name in ("metagenes", "seed")}
    if chosen["landmark"] is not None and not 0 < chosen["landmark"] <= outcome.time.max():
        limits = f"after the start and by {outcome.at(outcome.time.max())}, when follow-up ends"
        st.warning(md(f"Choose a landmark {limits}. Until then it is {outcome.at()}."), icon=":material/warning:")
        chosen["landmark"] = None
    return SurvivalSettings(**chosen).without_idle()


def show_split(settings: SurvivalSettings) -> None:
    analysis = keeping_scores(survival)
    if not models_to_validate(cohort, settings, form.kept):
        show_at_once(analysis, settings)
        return
    st.write("A model learns from these patients' outcomes, so each patient is grouped by fits that left them out.")
    run_panel(analysis, cohort, settings, "Cross-validate", show_stale=False)


def show_cox(settings: CoxSettings) -> None:
    show_at_once(keeping_scores(cox), settings)


def live_view(analysis: str, ask: Callable[[], Any], show: Callable[[Any], None]) -> None:
    """The widgets in a row that wraps, so that the figure below them has the page's width."""
    st.html(LIVE_STYLE)
    with st.container(key="result", gap="xsmall"), guarded(analysis):
        with st.container(horizontal=True, vertical_alignment="bottom", key="controls"):
            settings = ask()
        with st.container():
            screen_caption(cohort, settings.by or "")
        show(settings)


task, tab = lazy_tabs(["Curves", "Cox models", *(["Gene screen"] if len(cohort.genes) else [])], "survival_task")
with tab:
    if task == "Curves":
        live_view(survival.name, split_settings, show_split)
    elif task == "Cox models":
        live_view(cox.name, partial(cox_settings, form), show_cox)
    else:
        analysis_page(screen, cohort, {VOLCANO: partial(show_volcano, cohort)}, hidden=["seed"], label="Screen")
