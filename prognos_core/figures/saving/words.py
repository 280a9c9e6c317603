"""Text: read from Plotly's markup, measured, wrapped and placed. Lengths are Plotly's pixels, and y runs downward."""

import html
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from prognos_core.figures.saving.fonts import advance, by_font

BASE_SIZE = 13.0
LEADING = 1.2
INK = "#000000"
_TAG = re.compile(r"(</?[a-z][^<>]*>)")
# A line may end after a space, or else after one of these marks.
_PIECES = (re.compile(r"\S+ *| +"), re.compile(r"[^-_/,.]*[-_/,.]* *"), re.compile("."))

type Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Run:
    text: str
    bold: bool = False
    colour: str = ""

    @property
    def width(self) -> float:
        return sum(advance(*part) for part in by_font(self.text, self.bold))


type Line = tuple[Run, ...]


def _printable(text: str) -> str:
    """XML cannot hold control characters, and no font draws them."""
    kinds = ((letter, unicodedata.category(letter)) for letter in unicodedata.normalize("NFC", text))
    return "".join(" " if kind in ("Cc", "Cs", "Cn", "Zl", "Zp") else letter for letter, kind in kinds)


def _joined(runs: Sequence[Run]) -> Line:
    alike = groupby(runs, lambda run: (run.bold, run.colour))
    line = [Run("".join(run.text for run in group), *look) for look, group in alike]
    line[-1:] = [replace(run, text=run.text.rstrip()) for run in line[-1:]]
    return tuple(run for run in line if run.text)


def _width(line: Line) -> float:
    return sum(run.width for run in line)


def _pieces(run: Run, width: float, level: int = 0) -> Iterator[Run]:
    for text in filter(None, _PIECES[level].findall(run.text)):
        piece = replace(run, text=text)
        if level + 1 < len(_PIECES) and _width(_joined([piece])) > width:
            yield from _pieces(piece, width, level + 1)
        else:
            yield piece


def _wrapped(line: Line, width: float) -> Iterator[Line]:
    taken: list[Run] = []
    for piece in (piece for run in line for piece in _pieces(run, width)):
        if taken and _width(_joined([*taken, piece])) > width:
            yield _joined(taken)
            taken = []
        taken.append(piece)
    yield _joined(taken)


@dataclass(frozen=True)
class Words:
    lines: tuple[Line, ...]
    size: float = BASE_SIZE
    colour: str = INK
    halo: bool = False

    @classmethod
    def read(cls, markup: object, size: float = BASE_SIZE, colour: str = INK, bold: bool = False) -> Words:
        lines: list[list[Run]] = [[]]
        heavy, tint = bold, ""
        for at, part in enumerate(_TAG.split("" if markup is None else str(markup))):
            if at % 2 == 0:
                lines[-1].append(Run(_printable(html.unescape(part)), heavy, tint))
            elif part == "<br>":
                lines.append([])
            elif part in ("<b>", "</b>"):
                heavy = bold or part == "<b>"
            elif span := re.fullmatch(r'<span style="color:([^";]+)">|</span>', part):
                tint = span[1] or ""
            elif part not in ("<i>", "</i>"):
                warnings.warn(f"A saved figure leaves out the markup {part}.", stacklevel=2)
        joined = tuple(map(_joined, lines))
        return cls(joined if any(joined) else (), size, colour)

    def __bool__(self) -> bool:
        return bool(self.lines)

    @property
    def text(self) -> str:
        return " ".join("".join(run.text for run in line) for line in self.lines)

    @cached_property
    def widths(self) -> list[float]:
        return [self.size * _width(line) for line in self.lines]

    @property
    def width(self) -> float:
        return max(self.widths, default=0.0)

    @property
    def height(self) -> float:
        return LEADING * self.size * len(self.lines)

    def flat(self) -> Words:
        spaced = ((*line, replace(line[-1], text=" ")) for line in self.lines if line)
        return replace(self, lines=(_joined([run for line in spaced for run in line]),)) if self else self

    def wrapped(self, width: float) -> Words:
        if self.width <= width:
            return self
        return replace(self, lines=tuple(part for line in self.lines for part in _wrapped(line, width / self.size)))


@dataclass(frozen=True)
class Label:
    """`across` and `down` say which point of its box is at x and y: 0 is the left or top, and 1 the right or bottom.

    Attributes:
        turned: It reads upward.
        room: The side of a square that it keeps to itself, such as the box that it is written in.
    """

    words: Words
    x: float
    y: float
    across: float = 0.0
    down: float = 0.0
    turned: bool = False
    room: float = 0.0

    @property
    def box(self) -> Box:
        """Left, top, right and bottom."""
        width, height = (self.words.height, self.words.width) if self.turned else (self.words.width, self.words.height)
        width, height = max(width, self.room), max(height, self.room)
        left, top = self.x - self.across * width, self.y - self.down * height
        return left, top, left + width, top + height

    def within(self, left: float, right: float) -> Label:
        """Moved sideways, if it sticks out."""
        start, _, end, _ = self.box
        return replace(self, x=self.x + max(left - start, 0) - max(end - right, 0))


def overlaps(box: Box, others: np.ndarray) -> int:
    """Side by side, texts need a space between them. One above the other, their leading is enough."""
    left, top, right, bottom = box
    across = (others[:, 0] < right + 2.5) & (others[:, 2] > left - 2.5)
    return int((across & (others[:, 1] < bottom - 0.6) & (others[:, 3] > top + 0.6)).sum())


def boxes(labels: Sequence[Label]) -> np.ndarray:
    return np.array([label.box for label in labels]).reshape(-1, 4)
