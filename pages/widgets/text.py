"""Text from users and files, kept as text."""

import re

import streamlit as st


def md(text: object) -> str:
    """Escape for anything that Streamlit reads as Markdown: labels, captions, messages, tabs and tooltips."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    # Streamlit finds addresses, :icons: and arrows even in escaped text; a word joiner keeps them apart.
    return re.sub(r"(\\[:@](?=\S)|www(?=\\\.)|\\[<>-](?=\\[-=>]))", "\\1\u2060", escaped, flags=re.I)


def show_error(error: object) -> None:
    st.error(md(error), icon=":material/error:")


def duration(seconds: float) -> str:
    """Rounded, as befits an estimate."""
    if seconds < 55:
        return f"{max(round(seconds), 1) if seconds < 10 else 5 * round(seconds / 5)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
