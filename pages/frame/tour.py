"""Four views of one real cohort, for a first look or a live demonstration."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from pages.frame.signature_views import VIEWS
from pages.state.session import current_tab
from pages.views.result import show_figure
from pages.views.text import md

STEP = "start/tour"
# On a projector of 720 lines, the plot then fits below the story.
_MOST_HEIGHT = 580


def show_tour() -> None:
    state = current_tab().state
    step = state[STEP]
    stop = VIEWS[step]

    def button(label: str, to: int | None, **style: Any) -> None:
        st.button(label, on_click=state.update, args=({STEP: to},), **style)

    # The buttons keep their places, so that the pointer can rest on Next.
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(f"{step + 1} of {len(VIEWS)}: {stop.title}", width="stretch")
        if st.button("Explore this further", type="tertiary"):
            # Start must be its usual self when the user comes back.
            state |= {STEP: None, "start/tour_left_at": step}
            stop.explore()
        button("Back", step - 1, disabled=not step)
        button("Next", step + 1, type="primary", disabled=step + 1 == len(VIEWS))
        button("End the tour", None)
    st.markdown(md(stop.story))
    result = stop.result()
    caption = result.figure_captions[stop.figure]
    figure = go.Figure(result.figures[stop.figure])
    figure.update_layout(height=min(figure.layout.height, _MOST_HEIGHT))
    show_figure(figure, f"tour_{stop.figure}", caption.title, caption.text)
