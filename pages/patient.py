"""One patient's risk from a frozen model; and, for the biostatistician, freezing and testing such a model."""

from functools import partial
from typing import Any

import streamlit as st

from pages.frame.analysis_page import analysis_page, is_refused, need_cohort, run_panel
from pages.frame.one_patient import one_patient
from pages.frame.shell import header
from pages.frame.validated import VALIDATED_VIEWS
from pages.inputs.form import settings_form
from pages.inputs.model_input import (
    FROZEN_HERE,
    ask_for_lacking,
    choices,
    frozen_here,
    loaded_training,
    model_input,
    open_model,
    sheet_words_input,
)
from pages.state.session import current_tab
from pages.views.places import go_to
from pages.views.result import download, lazy_tabs, show_result
from pages.views.tables import show_frame
from pages.views.text import SHEET_WORDS, guarded, md
from prognos_core.analyses.across.external import FOR_A_RISK
from prognos_core.analyses.across.external_telling import external
from prognos_core.analyses.parts.training_patients import is_training_cohort
from prognos_core.analyses.patient.fit_telling import CARD, fit
from prognos_core.data.cohort import Cohort
from prognos_core.data.event_names import UNNAMED_EVENT
from prognos_core.data.outcome import Survival
from prognos_core.frozen.calculator import CALCULATOR_FILE
from prognos_core.frozen.model import FrozenRisk
from prognos_core.readers.examples import EXAMPLES

ONE_PATIENT, FREEZE, EXTERNAL = "One patient", "Freeze a model", "External validation"
here = current_tab()


def use_in(task: str, cohort: Cohort) -> None:
    choices()["way"] = FROZEN_HERE + cohort.name
    here.state["tabs/patient"] = task
    here.reset_widgets()


def known_words(cohort: Cohort) -> dict[str, str]:
    """What a sheet would say unasked. A file's name does not describe a population."""
    example, outcome = EXAMPLES.get(cohort.origin.value("--example")), cohort.outcome
    noun = outcome.noun if isinstance(outcome, Survival) else cohort.predicted()
    return {
        "disease": example.disease if example else "",
        "predicts": "" if noun == UNNAMED_EVENT else noun,
        "population": cohort.name if example else "",
    }


def ask_for_sheet_words(cohort: Cohort, draft: dict[str, Any]) -> None:
    sheet_words_input(known_words(cohort), draft, f"{cohort.name}/fit")


def freeze() -> None:
    if is_refused(fit, cohort := need_cohort(example="breast_norway_gse4335")):
        return
    st.markdown(md(f"Train a model on all of '{cohort.name}', and save it as one file that names no patient."))
    with (form := st.container(gap="xsmall")):
        settings = settings_form(fit, cohort, SHEET_WORDS, partial(ask_for_sheet_words, cohort))
    known = known_words(cohort)
    if settings and settings.model == "ntp" and settings.signature:
        known["predicts"] = "the signature's classes"
    lacking = [name for name in SHEET_WORDS if settings and not (getattr(settings, name).strip() or known[name])]
    with form:  # so that the button keeps its place among the page's elements
        if lacking:
            ask_for_lacking(lacking)
    if result := run_panel(fit, cohort, settings, "Freeze", ready=not lacking):
        _, file = frozen_here()[cohort.name]
        with st.container(horizontal=True):
            download("Save the model file", lambda: file.content, file.name, type="primary")
            if CALCULATOR_FILE in result.files:
                download("Save the calculator", lambda: result.files[CALCULATOR_FILE], CALCULATOR_FILE)
            st.button("Use it for a patient", on_click=use_in, args=(ONE_PATIENT, cohort))
            st.button("Test it on another cohort", on_click=use_in, args=(EXTERNAL, cohort))
            if "metrics" in result.tables and st.button("Test it on several"):
                use_in(FREEZE, cohort)
                go_to("external-across")
        show_result(result, {CARD: lambda result: show_frame(result.shown.get("card", result.tables["card"]))})


def validate_externally() -> None:
    if is_refused(external, cohort := need_cohort(example="breast_duke_gse3143")):
        return
    st.markdown(md(f"Apply a frozen model, unchanged, to '{cohort.name}'."))
    with st.columns(2)[0].container(gap="xsmall"):
        source = model_input()
    if source is None:
        st.info("Open a model that was trained on another cohort.", icon=":material/info:")
        return
    frozen = open_model(source)
    if is_training_cohort(frozen, cohort):
        st.info("The model was trained on this cohort. Choose another in the sidebar.", icon=":material/info:")
        st.page_link("pages/data.py", label="Or add a cohort", icon=":material/upload_file:")
        return
    draft: dict[str, Any] = here.drafts.setdefault((cohort.name, external.name), {})
    draft["model"] = source
    # Once for each model and set of cohorts, so that the user's own choice stays.
    situation, key = [frozen.card.identity, *here.workspace.cohorts], f"patient/training/{cohort.name}"
    if (earlier := here.state.get(key)) != situation:
        here.state[key] = situation
        kept = draft.get("training") if earlier and earlier[0] == situation[0] else None
        draft["training"] = loaded_training(frozen) or kept
        here.reset_widgets()
        st.rerun()
    risk = isinstance(frozen, FrozenRisk)
    unused = ("truth", "match") if risk else FOR_A_RISK
    for name in unused:
        draft.pop(name, None)
    analysis_page(external, cohort, VALIDATED_VIEWS if risk else None, ("model", "seed", *unused), label="Validate")


header("Patient", "From a validated model to one person")
task, tab = lazy_tabs([ONE_PATIENT, FREEZE, EXTERNAL], "patient")
with tab, guarded():
    {ONE_PATIENT: one_patient, FREEZE: freeze, EXTERNAL: validate_externally}[task]()
