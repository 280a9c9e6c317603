"""A finished table, and how it is fitted to the width of a page without losing a column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

# In points, for type of 8.5 points between margins of 20 mm on A4.
PAGE_WIDTH, TYPE_SIZE, _PADDING = 482, 8.5, 7
_NARROW_TEXT, _WIDEST_WORD, _WIDEST_NUMBER = 80, 110, 160
# Where Arial is lacking, a word must still fit its column.
_WIDER_FONT = 1.18
_INTERVAL = re.compile(r"\(\S{1,9} to \S{1,9}\)|95% CI")
_NUMBER = re.compile(r"[<>+−-]?\d|—|NR\b|not re|too few$|at most \d|reference$|$")
_MARKS = "*†‡§¶"


@dataclass(frozen=True)
class Row:
    """A heading has only its first cell, or little more; the rows under it are indented."""

    cells: tuple[str, ...]
    heading: bool = False
    indented: bool = False


def _width(text: str) -> float:
    def ems(letter: str) -> float:
        if letter in " \u00a0.,:;'()/ijltfrI-":
            return 0.31
        return 1.0 if letter in "%—mwMW" or letter > "\u2e7f" else 0.72 if letter.isupper() else 0.57

    return TYPE_SIZE * sum(map(ems, text))


def glued(text: str) -> str:
    """A cell may break before its interval, but not inside it."""
    return _INTERVAL.sub(lambda found: found[0].replace(" ", "\u00a0"), text)


def _longest_word(texts: Iterable[str]) -> float:
    words = (word for text in texts for word in re.split("[ \n]", glued(text)))
    return _WIDER_FONT * max(map(_width, words), default=0)


@dataclass(frozen=True)
class Table:
    """All plain text. `spanners`, if any, has a heading above each column; equal neighbours share it."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...] = ()
    spanners: tuple[str, ...] = ()

    @property
    def spans(self) -> list[tuple[str, int]]:
        return [(title, len(list(run))) for title, run in groupby(self.spanners)]

    def _cells(self, at: int) -> set[str]:
        return {row.cells[at] for row in self.rows}

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers, which are centred."""
        return [
            at > 0 and all(_NUMBER.match(cell) and _width(cell) <= _WIDEST_NUMBER for cell in self._cells(at))
            for at in range(len(self.columns))
        ]

    def _needs(self) -> np.ndarray:
        """For each column, the width at which no word breaks, at which no number does, and at which nothing does."""
        needs = []
        for at, (title, numeric) in enumerate(zip(self.columns, self.numeric, strict=True)):
            cells, indent = self._cells(at), 9 * (at == 0)
            whole, word = max(map(_width, cells), default=0) + indent, _longest_word(cells) + indent
            head = min(_longest_word([title]) * 1.1, _WIDEST_WORD)
            least = max(head, word if numeric else max(min(word, _WIDEST_WORD), min(whole, _NARROW_TEXT)))
            easy = max(least, whole * numeric)
            needs.append((least, easy, max(easy, whole, min(1.1 * max(map(_width, title.split("\n"))), 120))))
        return np.array(needs).T + _PADDING

    def widths(self) -> np.ndarray:
        """In points. They fill the page's width."""
        least, easy, most = self._needs()
        if easy.sum() > PAGE_WIDTH > least.sum():
            return least + (most - least) * (PAGE_WIDTH - least.sum()) / (most - least).sum()
        if most.sum() <= PAGE_WIDTH or easy.sum() >= PAGE_WIDTH:
            return (base := most if most.sum() <= PAGE_WIDTH else least) * PAGE_WIDTH / base.sum()
        wanted = np.minimum(most - easy, PAGE_WIDTH - easy.sum())
        return easy + wanted * (PAGE_WIDTH - easy.sum()) / wanted.sum()

    def _only(self, columns: Sequence[int]) -> Table:
        def pick(cells: Sequence[str]) -> tuple[str, ...]:
            return tuple(cells[at] for at in columns) if cells else ()

        rows = tuple(replace(row, cells=pick(row.cells)) for row in self.rows)
        return Table(self.title, pick(self.columns), rows, (), pick(self.spanners))

    def parts(self) -> Iterator[Table]:
        """One below another if the page is too narrow. Each repeats the columns that name the rows."""
        least, numeric = self._needs()[0], self.numeric
        stub = list(range(min(numeric.index(True), 2) if any(numeric) else 1))
        taken = list(stub)
        for _, run in groupby(range(len(stub), len(least)), lambda at: (self.spanners and self.spanners[at]) or at):
            columns = list(run)
            if taken != stub and least[taken + columns].sum() > PAGE_WIDTH:
                yield self._only(taken)
                taken = list(stub)
            taken += columns
        yield self._only(taken)


class Footnotes:
    """Gives each distinct text a mark, in the order in which they are met."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def mark(self, text: str) -> str:
        times, at = divmod(len(self._marks), len(_MARKS))
        return self._marks.setdefault(text, _MARKS[at] * (times + 1)) if text else ""

    def __iter__(self) -> Iterator[str]:
        return (f"{mark} {text[0].upper()}{text[1:].removesuffix('.')}." for text, mark in self._marks.items())
