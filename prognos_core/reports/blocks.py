"""What a report is made of. All text is plain text, which each format escapes in its own way."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import plotly.graph_objects as go

from prognos_core.analyses.result import Verdict
from prognos_core.reports.finished.table import Table

# XML cannot hold most of these, Word reads three as the bounds of a field, and the rest reverse what follows them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MINUS = re.compile(r"(?<![^\s(])-(?=\d)|(?<=\de)-(?=\d+\b)")
_STATED = re.compile(r"\b(p|n|FDR) ([=<>]) (?=\d)")


def printable(text: str) -> str:
    return re.sub("[\t\r\x0b\x0c]", " ", _UNPRINTABLE.sub("", text))


def typeset(text: str) -> str:
    """No line can break inside a p-value, or after a minus sign."""
    return _STATED.sub("\\1\u00a0\\2\u00a0", _MINUS.sub("−", printable(text)))


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    """`lead` is in bold, before the text."""

    text: str
    lead: str = ""
    small: bool = False


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class Items:
    texts: tuple[str, ...]


@dataclass(frozen=True)
class Finding:
    verdict: Verdict


@dataclass(frozen=True)
class Picture:
    """It is drawn when a format needs it."""

    title: str
    reading: str
    draw: Callable[[], go.Figure]


@dataclass(frozen=True)
class Numbered:
    """`label` is as in 'Figure 2' or 'Table S1', and empty for what has none."""

    label: str
    content: Table | Picture
    supplementary: bool = False

    @property
    def caption(self) -> str:
        return f"{self.label}. {self.content.title}" if self.label else self.content.title


type Block = Heading | Paragraph | Command | Items | Finding | Numbered


@dataclass(frozen=True)
class Document:
    title: str
    blocks: tuple[Block, ...]
