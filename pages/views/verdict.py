"""A verdict on the page. Its terms explain themselves on hover."""

from functools import partial

import streamlit as st

from pages.views.text import md, page_words, unbroken
from prognos_core.analyses.glossary import explained
from prognos_core.analyses.result import Result

_LONGEST_NUMBER = 24  # a longer value is a sentence or a list of genes


def term_help(text: str) -> str | None:
    """A tooltip for the glossary's terms in a text, if it has any."""
    return "\n\n".join(map(md, explained(text))) or None


def show_verdict(result: Result) -> None:
    say = partial(page_words, analysis=result.provenance.analysis)
    verdict = result.verdict.worded(say)
    answer = unbroken(md(verdict.answer))
    # A result saved by 0.1.0 has a whole paragraph for its answer.
    st.info(answer if verdict.answer == verdict.text else f"**{answer}**", icon=":material/lightbulb:")
    if verdict.keys:
        with st.container(horizontal=True, gap="small", key=f"verdict-keys-{result.provenance.analysis}"):
            for key in verdict.keys:
                long = len(key.value) > _LONGEST_NUMBER
                with st.container(border=True, gap=None, width=380 if long else 250, height="stretch"):
                    st.caption(md(key.label), help=term_help(key.text))
                    st.markdown(md(key.value) if long else f"#### {md(key.value)}", anchors=False)
                    if key.interval:
                        st.caption(unbroken(md(key.interval)))
    for caution in verdict.cautions:
        st.markdown(f":orange[:material/warning:] {unbroken(md(caution))}", help=term_help(caution))
    if folded := [*verdict.details, *map(say, result.notes)]:
        with st.expander(f"Details and notes ({len(folded)})", type="compact"):
            st.markdown("\n".join(f"- {md(text)}" for text in folded), help=term_help(" ".join(folded)))
