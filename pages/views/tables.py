"""A table on the page: a short one in full, with text that wraps, and a long one in a grid that scrolls and sorts."""

from html import escape
from typing import Any

import pandas as pd
import streamlit as st
from pandas.api.types import is_numeric_dtype

from pages.state.session import is_narrow
from pages.views.text import unbroken
from pages.views.verdict import term_help
from prognos_core.analyses.glossary import explained
from prognos_core.analyses.titles import readable
from prognos_core.data.signature import FINGERPRINTS

_MOST_ROWS_IN_FULL, _COLUMNS_ON_A_PHONE = 25, 3
_NUMBER_LETTERS = 12
_LETTER, _LETTERS_IN_A_LINE = 6.2, 64  # a letter's width in pixels
_PROSE, _PARAGRAPH = 20, 200  # a column with a longer text gets more room


def _longest(cells: pd.Series) -> int:
    return max((len(str(cell)) for cell in cells.dropna()), default=0)


def _digits(column: pd.Series) -> str | None:
    """The format of a column of fractions; None for any other."""
    if column.dtype != float or not (column.dropna() % 1).any():
        return None
    size = column.abs()
    return "%.5g" if size.max() >= 100 else "%.3f" if size.min() >= 0.1 else "%.3g"


def _cells(name: str, column: pd.Series) -> list[str]:
    """As HTML, the heading first."""
    words = "paragraph" if (letters := _longest(column)) > _PARAGRAPH else "prose" if letters > _PROSE else "text"
    kind = "number" if is_numeric_dtype(column) else words
    digits = _digits(column) or ("%.0f" if column.dtype == float else "%s")
    tip = escape(" ".join(explained(name)))
    heading = f'<abbr title="{tip}">{escape(name)}</abbr>' if tip else escape(name)
    texts = ("" if gap else unbroken(escape(digits % (cell,))) for cell, gap in zip(column, column.isna(), strict=True))
    return [f'<th scope="col" class="{kind}">{heading}</th>', *(f'<td class="{kind}">{text}</td>' for text in texts)]


def table_html(table: pd.DataFrame) -> str:
    columns = [_cells(str(name), column) for name, column in table.items()]
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    return f'<div class="short-table" tabindex="0"><table>{rows}</table></div>'


def _show_grid(table: pd.DataFrame) -> None:
    columns: dict[Any, Any] = {}
    longest = 0
    for name, column in table.items():
        tip, heading = term_help(str(name)), len(str(name)) + 2
        if digits := _digits(column):
            # The grid would size the column for a tiny p-value written out with all its zeros.
            tiny = column.abs().between(0, 1e-6, inclusive="neither").any()
            pixels = round(max(_NUMBER_LETTERS, heading) * _LETTER + 22) if tiny else None
            columns[name] = st.column_config.NumberColumn(help=tip, format=digits, width=pixels)
        elif is_numeric_dtype(column):
            columns[name] = st.column_config.Column(help=tip)
        else:
            # It would size this one by its usual cell, and cut off the longer ones.
            longest = max(longest, letters := _longest(column))
            pixels = round(min(max(letters, heading), _LETTERS_IN_A_LINE) * _LETTER + 22)
            columns[name] = st.column_config.Column(help=tip, width=pixels)
    lines = -(-longest // (_LETTERS_IN_A_LINE - 6))
    # Text wraps only in rows of more than this height.
    row_height = min(max(19 * lines + 14, 62), 150) if longest > _LETTERS_IN_A_LINE else None
    st.dataframe(table, row_height=row_height, hide_index=True, column_config=columns, placeholder="")
    if is_narrow() and len(table.columns) > _COLUMNS_ON_A_PHONE:
        st.caption(f"Scroll sideways for all {len(table.columns)} columns →")


def _says_nothing(name: str, column: pd.Series) -> bool:
    if name in ("among", "subgroup"):
        return all(str(cell).casefold() == "all patients" for cell in column)
    return name == "note" and not _longest(column)


def show_frame(table: pd.DataFrame) -> None:
    """With rounded numbers, and titles for the names that are terse in the files."""
    table = readable(table).drop(columns=FINGERPRINTS, errors="ignore")
    table = table.drop(columns=[name for name, column in table.items() if _says_nothing(str(name), column)])
    if len(table) <= _MOST_ROWS_IN_FULL:
        st.html(table_html(table))
    else:
        _show_grid(table)
