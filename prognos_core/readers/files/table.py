"""Lines of text as a table: its delimiter, its header and its cells, a block at a time."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prognos_core.data.errors import PrognosError
from prognos_core.readers.files.cells import clean, decimal_mark, is_number, is_word, to_numbers
from prognos_core.readers.files.containers import typed_cells
from prognos_core.readers.files.limits import check_limit, check_shape
from prognos_core.readers.files.text import Text
from prognos_core.runtime.progress import report

Row = tuple[int, list[str]]  # the line's number and its cells

_COMMENT = re.compile(r'\s*"?(#(?!N/A)|[!^][A-Za-z]|```)')
_BLANK = ' \t\n,;"\xa0\x1a'
_FIRST_CELLS = re.compile(r'(?:(?:"[^"]*"|[^\t;,\n])*+[\t;,]?){0,40}')
# Padding and decimal commas beside a tab, and the fields that GENCODE packs into one id.
_NOT_A_DELIMITER = re.compile(r" +(?=\t)|(?<=\t)( +|-?\d+,(?=\d))|\|ENS[A-Z]*G\d[^\s,;\"]*")
_BLOCK_CHARACTERS = 2_000_000
_HEAD_ROWS = 200
_MOST_COMMENTS = 5000


def _take(lines: Iterator[str], characters: int, most: int) -> list[str]:
    taken = []
    for line in islice(lines, most):
        taken.append(line)
        if (characters := characters - len(line)) < 0:
            break
    return taken


def _plain_delimiter(lines: list[str]) -> str | None:
    """A tab or a comma, if the first line has no other delimiter, and each line has as many of it."""
    found = "".join(set("\t;,| ").intersection(*lines[:1]))
    return found if found in ("\t", ",") and len({line.count(found) for line in lines}) == 1 else None


def find_delimiter(text: Text) -> str:
    if text.delimiter:
        return text.delimiter
    lines = (line for line in islice(text.lines(), _MOST_COMMENTS) if line.strip(_BLANK))
    content = list(islice((line for line in lines if not _COMMENT.match(line)), 30))
    # The start of each line is enough, and a line of 60,000 cells would take minutes.
    starts = [match[0].strip(" ") for line in content if (match := _FIRST_CELLS.match(line[:2000]))]
    if plain := _plain_delimiter(starts):
        return plain
    from clevercsv import Detector  # slow to import

    dialect = Detector().detect(_NOT_A_DELIMITER.sub("", "\n".join(starts)), delimiters=list("\t;,| "))
    return (dialect and dialect.delimiter) or "\t"


def _split(name: str, delimiter: str, lines: list[str], more: Iterator[str], before: int) -> Iterator[Row]:
    """The cells of `lines`. Only a quoted cell that is still open draws on `more`."""
    stream: Iterator[str] = chain(lines, more)
    if delimiter == " ":
        stream = (line.strip() + "\n" for line in stream)
    # csv would close an open cell at the end of the file without a word. None makes it raise instead.
    reader = csv.reader(chain[Any](stream, [None]), delimiter=delimiter, skipinitialspace=True)
    while (done := reader.line_num) < len(lines):
        try:
            cells = next(reader)
        except csv.Error:
            raise PrognosError(
                f"{name}, line {before + done + 1}: a cell does not end. Close its quotation mark; if the "
                "file is cut short, save it again."
            ) from None
        yield before + reader.line_num, cells


def split_rows(text: Text, delimiter: str, after: int = 0) -> Iterator[Row]:
    """Every row below the line `after` that is not empty, as it is: rows may differ in length."""
    lines = islice(text.lines(), after, None)
    for line in lines:
        if _COMMENT.match(line) and line.count('"') % 2:
            line = line.replace('"', "")
        after, cells = next(_split(text.name, delimiter, [line], lines, after))
        check_limit(text.name, "columns", len(cells))
        if any(cells := [clean(cell) for cell in cells]):
            yield after, cells


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def is_comment(cells: list[str]) -> bool:
    return bool(_COMMENT.match(cells[0]))


@dataclass(frozen=True)
class Table:
    """`above` holds the rows over the header and `head` the first rows under it, which ends at line `start`."""

    text: Text
    delimiter: str
    above: list[list[str]]
    header: list[str]
    start: int
    head: list[list[str]]
    decimal: str

    @property
    def name(self) -> str:
        return self.text.name

    def column(self, position: int) -> list[str]:
        """The first cells of a column."""
        return [row[position] if position < len(row) else "" for row in self.head]

    def holds_words(self, position: int) -> bool:
        cells = self.column(position)[:50]
        return sum(map(is_word, cells)) > sum(map(is_number, cells))

    def headless(self, header: list[str]) -> Table:
        """The same table if what was taken for its header is its first row."""
        if self.text.typed is not None:
            return self
        return replace(self, header=header, start=self.start - 1, head=[self.header, *self.head])

    def _fitted(self, number: int, cells: list[str], may_be_short: bool) -> list[str] | None:
        """The row at the header's width, or None for an empty row or a remark."""
        width = len(self.header)
        if not any(map(str.strip, cells[1:])):
            first = clean(cells[0]).strip("\x1a") if cells else ""
            if not first or is_comment(cells) or (width > 1 and first.count(" ") > 2):
                return None
        elif is_comment(cells) and (len(cells) < width or cells[0].startswith("# ")):
            return None
        if any(map(str.strip, cells[width:])) or (len(cells) < width and not may_be_short):
            cause = (
                "The file may be cut short; save it again, or write NA in each gap."
                if len(cells) < width
                else "Look for a stray delimiter, or put quotation marks around a cell that holds one."
            )
            raise PrognosError(
                f"{self.name}, line {number} ('{cells[0][:40]}'): {len(cells)} cells, but the header has "
                f"{width}. {cause}"
            )
        return cells[:width] + [""] * (width - len(cells))

    def _blocks(self, may_be_short: bool) -> Iterator[tuple[Sequence[int], pa.Array]]:
        """Line numbers, and the cells of those lines in one flat array."""
        lines, done, width = islice(self.text.lines(), self.start, None), self.start, len(self.header)
        while block := _take(lines, _BLOCK_CHARACTERS, 1 + 1_000_000 // width):
            report(f"Reading {self.name}", done, self.text.most_lines)
            if width > 1 and self.delimiter != " " and not any('"' in s or s[0] in "#!^`" + _BLANK for s in block):
                rows = pc.split_pattern(pc.ascii_rtrim(pa.array(block, pa.string()), "\n"), self.delimiter)
                if (pc.list_value_length(rows).to_numpy() == width).all():
                    yield range(done + 1, (done := done + len(block)) + 1), rows.flatten()
                    continue
            numbers: list[int] = []
            flat: list[str] = []
            cut = not block[-1].endswith("\n")
            last = done + len(block)
            for number, cells in _split(self.name, self.delimiter, block, lines, done):
                done = number
                if fitted := self._fitted(number, cells, may_be_short and not (cut and number == last)):
                    numbers.append(number)
                    flat += fitted
            yield numbers, pa.array(flat, pa.string())

    def read(
        self, words: Sequence[int], numbers: Sequence[int] = (), ragged: bool = False
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The columns `words` as text, indexed by line, and the columns `numbers` as a matrix."""
        width, most = len(self.header), self.text.most_lines
        check_shape(self.name, most - self.start, width)
        check_limit(self.name, "cells of text", (most - self.start) * len(words))
        if self.text.typed is not None:
            rows = self.text.typed.loc[self.start + 1 :]
            measured = rows.iloc[:, list(numbers)]
            # Otherwise the text is read, which names the cell that is no finite number.
            if all(kind.kind in "fiub" for kind in measured.dtypes):
                values = np.array(measured.to_numpy(float), order="C")
                if not np.isinf(values).any():
                    spelled = {at: typed_cells(rows.iloc[:, at]) for at in words}
                    return pd.DataFrame(spelled, index=rows.index, dtype=object), values
        values = np.empty((most, len(numbers)))
        wanted = np.isin(np.arange(width), numbers)
        lines: list[int] = []
        texts: dict[int, list[str]] = {position: [] for position in words}
        for block_lines, cells in self._blocks(ragged):
            first, count = len(lines), len(block_lines)
            lines += block_lines
            for position, column in texts.items():
                column += map(clean, cells.take(np.arange(count) * width + position).to_pylist())
            if count and numbers:
                chosen = cells.filter(np.tile(wanted, count))
                parsed, strays = to_numbers(chosen, self.decimal, self.name)
                if len(strays):
                    row, at = divmod(int(strays[0]), len(numbers))
                    raise PrognosError(
                        f"{self.name}, line {block_lines[row]} ('{str(cells[row * width])[:40]}'), column "
                        f"'{self.header[numbers[at]]}': '{str(chosen[strays[0]])[:40]}' is not a finite "
                        "number. Correct it, or write NA for a missing value."
                    )
                values[first : first + count] = parsed.reshape(count, -1)
        return pd.DataFrame(texts, index=lines, dtype=object), values[: len(lines)]


def _header_row(rows: list[list[str]]) -> int:
    """The first row that is neither a comment nor a title."""
    skip = 2 if re.fullmatch(r"#1\.[23]", rows[0][0]) else 0  # GCT's version and size
    first = next((at for at in range(skip, len(rows)) if not is_comment(rows[at])), None)
    if first is None:
        return len(rows) - 1
    content = [at for at in range(first, len(rows)) if not is_comment(rows[at])]
    fullness = sorted(_filled(rows[at]) for at in content)
    usual = fullness[len(fullness) * 3 // 4]
    at = next(at for at in content if _filled(rows[at]) + (rows[at][0] == "") >= 0.6 * usual)

    def has_numbers(row: list[str]) -> bool:
        return any(map(is_number, row[1:]))

    # A title may fill as many cells as a header. The header is then the fuller row of words below it.
    while (
        at + 2 < len(rows)
        and not has_numbers(rows[at + 1])
        and sum(map(is_word, rows[at + 1])) > _filled(rows[at]) + (rows[at][0] == "")
        and has_numbers(rows[at + 2])
    ):
        at += 1
    before = rows[at - 1] if at > skip else [""]
    commented_out = before[0].startswith("#") and _filled(before) >= max(len(rows[at]), 2)
    return at - 1 if commented_out and has_numbers(rows[at]) and not has_numbers(before) else at


def read_table(text: Text, decimal: str = "auto") -> Table:
    if (typed := text.typed) is not None and len(typed.columns):
        first = typed.head(min(_HEAD_ROWS, 12 + 20_000 // len(typed.columns))).to_numpy(object)
        return Table(text, "\t", [], typed_cells(typed.columns), 1, list(map(typed_cells, first)), "point")
    delimiter = find_delimiter(text)
    rows: list[Row] = []
    content = cells_seen = 0
    for row in islice(split_rows(text, delimiter), _MOST_COMMENTS):
        rows.append(row)
        content += not is_comment(row[1])
        check_limit(text.name, "cells of text", cells_seen := cells_seen + len(row[1]))
        if content > _HEAD_ROWS or (content > 12 and cells_seen > 20_000):
            break
    if not rows:
        raise PrognosError(f"{text.name} is empty. Check that it was saved or downloaded in full.")
    at = _header_row([cells for _, cells in rows])
    start, header = rows[at]
    head = [cells for _, cells in rows[at + 1 :] if not (is_comment(cells) and _filled(cells) == 1)]
    header = [header[0].lstrip("# ") or header[0], *header[1:]]
    longer = [row for row in head if len(row) == len(header) + 1]
    if 2 * len(longer) > len(head) and any(row[-1] for row in longer):
        header = ["", *header]  # R leaves the row names' column without a name.
    usual = Counter(map(len, head)).most_common(1)[0][0] if head else 0
    while len(header) > usual and not header[-1]:
        header.pop()
    # A workbook's or Parquet's stored numbers have a point, whatever was declared for a text file beside it.
    if decimal == "auto" or text.delimiter:
        shown = decimal_mark((cell for row in head for cell in row[1:]), delimiter)
        decimal = shown if decimal == "auto" or shown == "point" else decimal
    return Table(text, delimiter, [cells for _, cells in rows[:at]], header, start, head, decimal)
