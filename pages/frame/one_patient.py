"""One patient's tab: model and sample, the suitability check, the form, and a result that prints on one page."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.inputs.model_input import (
    ask_for_lacking,
    cached,
    choices,
    model_input,
    open_model,
    sheet_words_input,
)
from pages.inputs.patient_form import chosen_sample, patient_form, sample_input, use_example, without_sample
from pages.views.result import download
from pages.views.saving_figures import save_menu
from pages.views.tables import show_frame
from pages.views.text import md, page_words, show_error
from prognos_core.analyses.patient.model_telling import shown_card
from prognos_core.analyses.patient.predict import predicted
from prognos_core.analyses.patient.sheet import patient_sheet
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.figures.theme import plot_config
from prognos_core.frozen import suitability
from prognos_core.frozen.applying import checked
from prognos_core.frozen.model import Frozen, FrozenRisk, with_cut
from prognos_core.reports.html import result_html, sheet_parts
from prognos_core.reports.wording import reworded

# Plotly does not lay a figure out again for paper, so the sheet keeps its width and is scaled down.
_PRINT_STYLE = """<style>
.st-key-sheet { max-width: 980px; }
@media print {
  .behind .st-key-sheet > * { display: none !important; }
  .behind .st-key-sheet::before { content: "The result of the last change was not in yet. Print again."; }
  @page { margin: 10mm; }
  html { font-size: 18px !important; }
  [data-testid=stSidebar], [data-testid=stHeader], [role=tablist],
  [data-testid=stMain] :is([data-testid=stElementContainer], [data-testid=stLayoutWrapper]):not(
    :has(.st-key-sheet), .st-key-sheet *) { display: none !important; }
  [data-testid=stMainBlockContainer], [role=tabpanel] { padding: 0 !important; }
  .st-key-sheet { width: 980px !important; min-width: 980px; zoom: 0.72; }
  .st-key-sheet [data-testid=stHorizontalBlock] { display: flex !important; flex-wrap: nowrap; }
  .st-key-sheet [data-testid=stColumn] { flex: 1 1 0; min-width: 0 !important; }
  .st-key-sheet :is(.st-key-sheet_actions, :has(> [class*=st-key-save-menu])) { display: none !important; }
  html, body, #root, .stApp, .stApp div, .stApp section, .main-svg { background: none !important; color-scheme: light; }
  .st-key-sheet * { color: #111 !important; }
  .st-key-sheet svg text { fill: #111 !important; }
  .st-key-sheet svg .bg { fill: none !important; }
  .st-key-sheet svg :is(.xgrid, .ygrid) { stroke: #ddd !important; }
}
</style>"""
_EXPRESSION_CHECKS = (suitability.COVERAGE, suitability.SCALE, suitability.DISTANCE)


def _show_checks(checks: pd.DataFrame) -> None:
    for row in checks.itertuples():
        st.markdown(f"**{md(row.check)}, {row.status}.** {md(page_words(row.finding, 'predict'))}")


def _refuse(checks: pd.DataFrame) -> bool:
    failed = checks[checks["status"].isin(suitability.REFUSED)].head(1)
    for row in failed.itertuples():
        show_error(f"No prediction: this patient does not suit the model. {row.finding}", "predict")
    return not failed.empty


def _show_sheet(result: Result) -> None:
    style, head, foot = sheet_parts(reworded(result, page_words))
    st.html(style + _PRINT_STYLE)
    with st.container(key="sheet", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(md(result.title), width="stretch")
            with (actions := st.container(horizontal=True, width="content", key="sheet_actions")):
                st.button("Print", key="print", icon=":material/print:")
                download("Save the page", lambda: result_html(result), f"{result.title}.html", key="save_patient")
        if drawn := {each.title: partial(result.figures.get, name) for name, each in result.figure_captions.items()}:
            save_menu(actions, "patient", drawn, "Save a figure", titled=True)
        st.html(head)
        names = list(result.figures)
        for start in range(0, len(names), 2):
            for column, name in zip(st.columns(2), names[start : start + 2], strict=False):
                caption, config = result.figure_captions[name], plot_config() | {"displayModeBar": False}
                with column.container(gap=None):
                    st.markdown(f"**{md(caption.title)}**")
                    st.plotly_chart(result.figures[name], key=f"patient/{name}", config=config, alt=caption.title)
                    st.caption(md(caption.text))
        st.html(foot)


def _described(frozen: Frozen) -> Frozen:
    """Asks for what the model's maker left unsaid."""
    if not (unstated := frozen.card.unstated()):
        return frozen
    st.caption("The model file does not say this, and a sheet must. What you fill in is printed on it.")
    scope = f"words/{frozen.card.identity}"
    words = sheet_words_input(dict.fromkeys(unstated, ""), choices().setdefault(scope, {}), scope)
    return replace(frozen, card=frozen.card.described(**words))


def _inputs() -> tuple[Frozen, Cohort] | None:
    left, right = (column.container(gap="xsmall") for column in st.columns(2))
    with left:
        source = model_input()
        frozen = None if source is None else open_model(source)
        if frozen:
            st.caption(md(f"Predicts {frozen.card.predicted()}. Trained on {frozen.card.trained_on()}."))
    with right:
        if frozen and not len(frozen.genes):
            return frozen, without_sample()
        file = sample_input()
        return (frozen, chosen_sample(frozen, file)) if frozen and file else None


def one_patient() -> None:
    st.html("<style>.st-key-patient_form [data-testid^=stNumberInputStep] { display: none; }</style>")
    if (chosen := _inputs()) is None:
        st.info("Open a model and upload one patient's sample. No cohort is needed.", icon=":material/info:")
        st.button(
            "Use the example model and patient", type="primary", icon=":material/play_arrow:", on_click=use_example
        )
        return
    frozen, sample = chosen
    key = frozen.card.identity, sample.digest, sample.preparation.scale
    checks = cached("checks", key, lambda: suitability.check(frozen, suitability.align(frozen, sample)))
    checks = checks[checks["check"].isin(_EXPRESSION_CHECKS)]
    if _refuse(checks):
        return
    title = ":material/check_circle: The sample suits the model. Checks and model card" if len(checks) else "Model card"
    with st.expander(title, type="compact"):
        _show_checks(checks)
        show_frame(shown_card(frozen))
    frozen = _described(frozen)
    with st.container(key="patient_form"):
        answers = patient_form(frozen, sample)
    if answers is None:
        return
    patient, at, cut = answers
    aligned, checks = checked(frozen, patient)
    if _refuse(checks):
        return
    if frozen.card.unstated():
        ask_for_lacking(frozen.card.unstated())
        return
    genes = cached(
        "genes", key, lambda: frozen.leading_genes(aligned.features) if isinstance(frozen, FrozenRisk) else []
    )
    frozen = with_cut(frozen, cut)
    _show_sheet(patient_sheet(frozen, predicted(frozen, aligned, checks, at, genes)))
