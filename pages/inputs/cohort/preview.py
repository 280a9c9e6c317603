"""What a cohort would be, shown before the user accepts it."""

import math

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.views.text import md, page_words
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.outcome import Survival
from prognos_core.figures.survival.kaplan_meier import kaplan_meier_figure
from prognos_core.stats.survival.curves import event_curve

_WARNINGS = ("Covariates", "Files disagree")


def show_notes(cohort: Cohort) -> None:
    lines = [
        f"- **{note.topic}**{f' ({note.count:,})' if note.count else ''}: {md(page_words(note.message))}"
        for note in cohort.notes
    ]
    st.markdown("\n".join(lines) or "Nothing needed repair.")


def _medians(outcome: Survival) -> str:
    """Follow-up is by reverse Kaplan-Meier."""
    medians = (event_curve(each).median() for each in (outcome.reversed(), outcome))
    follow_up, survival = ("not reached" if math.isnan(median) else outcome.about(median) for median in medians)
    since = "" if outcome.entry is None else " from entry"
    return f"Median follow-up{since}: {follow_up}. Median time to {outcome.noun}: {survival}."


def _curve(outcome: Survival) -> None:
    figure = kaplan_meier_figure({"All": event_curve(outcome)}, outcome)
    # At this size there is no room for the numbers at risk.
    figure.data = [trace for trace in figure.data if trace.yaxis != "y2"]
    figure.layout.annotations = ()
    figure.update_layout(height=220, showlegend=False, margin={"t": 8}, yaxis_domain=[0, 1], yaxis2_visible=False)
    st.plotly_chart(figure, config={"staticPlot": True}, key="figure/preview", alt="The outcome of all patients")


def preview(cohort: Cohort) -> DeltaGenerator:
    """Gives the place, beside the curve, for the button that accepts it."""
    outcome = cohort.outcome
    left_out = [f"{step.excluded:,} ({step.reason})" for step in cohort.flow if step.excluded]
    lines = [f"{cohort.describe()}." + (f" Excluded: {some(left_out)}." if left_out else "")]
    lines += [page_words(note.message) for note in cohort.notes if note.topic == "Outcome"]
    if isinstance(outcome, Survival):
        words, figure = st.columns([5, 3])
        lines.append(_medians(outcome))
        with figure:
            _curve(outcome)
    else:
        words = st.container()
    words.success("  \n".join(map(md, lines)), icon=":material/check:")
    for note in cohort.notes:
        if "`probe_map`" in note.message or note.topic in _WARNINGS:
            words.warning(md(page_words(note.message)), icon=":material/warning:")
    if cohort.notes:
        with st.expander(f"What was understood and repaired ({len(cohort.notes)})", type="compact"):
            show_notes(cohort)
    return words
