"""Asking what a column's two codes mean, so that no reader meets 'ER 1'."""

from functools import partial

import streamlit as st

from pages.inputs.cohort.draft import Draft, controlled
from pages.views.text import md
from prognos_core.data.cohort import Cohort
from prognos_core.readers.display_names import customary_words, two_codes

_KEEP = "Keep the codes"
_USUAL = ("no, yes", "negative, positive", "absent, present", "female, male", "male, female")
_MOST_ASKED = 8


def with_words_for_codes(draft: Draft, cohort: Cohort) -> Cohort:
    """Only a column whose box is on the page gets words."""
    if not (coded := list(two_codes(cohort).items())[:_MOST_ASKED]):
        return cohort
    st.caption("Please check what these codes mean. Choose the words, or type two with a comma between them.")
    row, levels = st.container(horizontal=True), {}
    for name, codes in coded:
        said = draft.words.get(name) or ", ".join(customary_words(name, codes) or [_KEEP])
        with row:
            controlled(
                st.selectbox,
                md(f"{cohort.label(name)}: {codes[0]}, {codes[1]} mean"),
                said,
                partial(draft.words.__setitem__, name),
                options=list(dict.fromkeys([_KEEP, *_USUAL, said])),
                accept_new_options=True,
                width=190,
            )
        words = [" ".join(word.split()) for word in said.split(",")]
        if len(words) == len(set(words) - {""}) == 2:
            levels[name] = dict(zip(codes, words, strict=True))
        elif said != _KEEP:
            st.warning(md(f"{cohort.label(name)} keeps its codes. Type two different words, as in: low, high"))
    return cohort.renamed(levels=levels)
