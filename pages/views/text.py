"""Text on a page: users' own kept as text, and messages with the page's labels."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import streamlit as st

from pages.state.faults import UNEXPECTED, log_fault
from prognos_core.data.errors import PrognosError

if TYPE_CHECKING:
    from prognos_core.runtime.settings import Option

# The settings in which users describe a cohort for a patient's sheet.
SHEET_WORDS = ("disease", "predicts", "population")
# Screen readers are given a label with its backslashes, so marks that mean nothing where they stand are left alone.
_MARKUP = re.compile(r"[\\`*{}\[\]<>#|~$&!^@]|:(?! )|(?<![^\W_])_|_(?![^\W_])|^[-+=]|^\d+[.)](?= |$)")
_KEPT_TOGETHER = re.compile(r" (=|\\<|&lt;) |\d to [-+]?\d|\d: \d|\d (s|min|h)\b")
_ELSEWHERE = "\ue000"


def md(text: object) -> str:
    """Escape for anything that Streamlit reads as Markdown: labels, captions, messages, tabs and tooltips."""
    # Streamlit finds addresses, :icons: and arrows even in escaped text; a word joiner keeps them apart.
    apart = re.sub(r"[:@](?=\S)|www(?=\.)|[<>-](?=[-=>])", "\\g<0>\u2060", " ".join(str(text).split()), flags=re.I)
    return _MARKUP.sub(lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", apart)


def unbroken(text: str) -> str:
    """So that no line ends inside 'p = 0.01', '0.5 to 0.7', '2: 37%' or '3 s'. Escape it first."""
    return _KEPT_TOGETHER.sub(lambda words: words[0].replace(" ", "\u00a0"), text)


def page_words(message: object, analysis: str = "") -> str:
    """A message with the page's labels for the settings that it names."""
    from prognos_core.readers.settings import DataSettings
    from prognos_core.reports.wording import spelled, titled

    def label(option: Option, value: Any) -> str:
        elsewhere = option is DataSettings.options().get(option.name) and st.session_state.get("page") != "data"
        return titled(option, value) + (_ELSEWHERE if elsewhere else "")

    # Where they are is said once, after the last of them.
    head, mark, tail = spelled(message, analysis, label).rpartition(_ELSEWHERE)
    return f"{head.replace(_ELSEWHERE, '')} on the Data page{tail}" if mark else tail


def show_error(error: object, analysis: str = "") -> None:
    st.error(md(page_words(error, analysis)), icon=":material/error:")


@contextmanager
def guarded(analysis: str = "") -> Iterator[None]:
    """Show what goes wrong inside as a message."""
    try:
        yield
    except PrognosError as error:
        show_error(error, analysis)
    except Exception as error:
        log_fault(error)
        show_error(UNEXPECTED)


def duration(seconds: float) -> str:
    """Rounded, as befits an estimate."""
    if seconds < 55:
        return f"{max(round(seconds), 1) if seconds < 10 else 5 * round(seconds / 5)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
