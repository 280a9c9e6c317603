"""A gallery of cohorts, each one click from a result."""

from functools import partial

import streamlit as st

from pages.frame.shell import header
from pages.frame.signature_views import VIEWS
from pages.inputs.examples import open_example
from pages.inputs.work.saved_work import recent_work, your_data
from pages.state.session import current_tab, turn_to
from pages.views.text import guarded, md
from prognos_core.readers.examples import EXAMPLES

_SAMPLE_TRACES = [{"type": "heatmap", "z": [[0, 1]]}, {"y": [0, 1], "showlegend": True}]


def show_result_for(name: str) -> None:
    from prognos_core.analyses.catalogue import load_analysis

    cohort = open_example(name)
    if not EXAMPLES[name].genes:
        current_tab().state.pop("tabs/survival_task", None)
        turn_to("survival")
    command, page = ("added-value", "clinical_genes") if EXAMPLES[name].synthetic else ("ntp", "subtypes")
    analysis, tab = load_analysis(command), current_tab()
    settings = analysis.settings(**tab.drafts.get((cohort.name, command), {}))
    tab.start(analysis, cohort, settings)
    tab.state.pop("tabs/subtypes", None)
    turn_to(page)


state = current_tab().state
if state.get("start/tour") is not None:
    from pages.frame.tour import show_tour

    show_tour()
    st.stop()

# Before anything is drawn, since this page is about to be left.
if asked := st.session_state.pop("start/example", None):
    with guarded():
        show_result_for(asked)

header(
    "Prognos",
    question="From gene expression and clinical data to an honestly validated prognosis. "
    "Your data stay on the machine that runs Prognos.",
)
with st.container(horizontal=True, vertical_alignment="center"):
    left_at = state.get("start/tour_left_at")
    st.button(
        "Take the two-minute tour" if left_at is None else "Continue the tour",
        type="primary",
        on_click=state.update,
        args=({"start/tour": left_at or 0, "start/tour_left_at": None},),
    )
    st.page_link("pages/data.py", label="Upload your own cohort", icon=":material/upload_file:")
    st.page_link("pages/patient.py", label="Use a model on one patient", icon=":material/person:")
with st.container(horizontal=True, key="pictures"):
    for view in VIEWS:
        with st.container(border=True, height="stretch", gap="xxsmall"):
            st.image(view.picture, width="stretch", alt=f"{view.title} of a breast cancer cohort")
            chosen = st.button(f"**{view.title}**", f"picture/{view.figure}", type="tertiary")
            st.caption(view.question)
            if chosen:
                view.explore()
recent_work()
st.subheader("Or start from an example")
names = list(EXAMPLES)
for row in range(0, len(names), 3):
    for column, name in zip(st.columns(3), names[row : row + 3], strict=False):
        example = EXAMPLES[name]
        with column.container(border=True, height="stretch", gap="xsmall"):
            st.markdown(f"**{md(example.title)}**")
            st.markdown(md(example.description))
            st.caption(md(example.credit))
            st.space("stretch")
            ask = partial(st.session_state.__setitem__, "start/example", name)
            st.button("Show a result", key=f"example/{name}", icon=":material/play_arrow:", on_click=ask)
your_data()
# The browser takes seconds to load and compile what results are drawn with. It does so now, while the user reads.
with st.container(key="unseen-plot"):
    st.plotly_chart({"data": _SAMPLE_TRACES, "layout": {"template": {}}}, theme=None, config={"staticPlot": True})
