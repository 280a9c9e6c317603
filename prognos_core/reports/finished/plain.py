"""Any table of a result, finished by the names of its columns."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from prognos_core.analyses.titles import readable
from prognos_core.data.errors import some
from prognos_core.data.signature import FINGERPRINTS
from prognos_core.reports.finished import cells
from prognos_core.reports.finished.table import Footnotes, Row, Table

_SHARES = ("share", "share_of_splits", "chosen_in_splits", "I²", "i2", "missing_information")
_SIGNED = ("difference", "gain", "lead")
_HEADINGS = {"p": "p", "df": "df", "i2": "I²", "chi_square": "χ²", "log_rank": "Log-rank χ²"}
_LONGEST_LIST = 12
_WORDED = re.compile(r"\S+ \(95% CI \S+ to \S+\)")
_EMPTY_MEDIAN = re.compile(r"An empty median was not reached\. ?")


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return cells.form_of(pd.Series([value]))(value)
    genes = str(value).split(", ")
    is_list = len(genes) > _LONGEST_LIST and not any(" " in gene for gene in genes)
    return some(genes, _LONGEST_LIST) if is_list else str(value)


def _is_number(values: pd.Series) -> bool:
    return values.dtype.kind in "fiu"


def _column(name: str, values: pd.Series, precise: bool) -> list[str]:
    if name == "gene_set":
        return [_text(value).replace("_", " ") for value in values]
    if not _is_number(values):
        return list(map(_text, values))
    if name in ("p", "fdr") or name.endswith("_p"):
        return list(map(cells.p_cell, values))
    form = cells.precise if precise else cells.percent if name in _SHARES else cells.form_of(values)
    return ["" if pd.isna(value) else form(value) for value in values]


def _intervals(name: str, numbers: pd.DataFrame) -> list[str]:
    rows = numbers.to_numpy(float, na_value=float("nan"))
    if name.endswith("ratio"):
        return [cells.ratio_cell(*row) for row in rows]
    form = cells.form_of(numbers, name in _SIGNED)
    gap = cells.NOT_REACHED * (name == "median")
    return [cells.interval_cell(value, low, high, form, gap) for value, low, high in rows]


def _columns(table: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    """An estimate and the two ends that follow it become one column."""
    seen, names, at = readable(table), list(map(str, table)), 0
    # A reader may compute a risk from a model's equation and its baseline.
    precise = "centre" in names or {"survival", "slope"} <= set(names)
    while at < len(names):
        name, values, trio = names[at], seen.iloc[:, at], seen.iloc[:, at : at + 3]
        heading = _HEADINGS.get(name) or cells.capital(str(seen.columns[at]).strip()).replace(" per sd", " per SD")
        ends = names[at + 1 : at + 3] in (["low", "high"], [f"{name}_low", f"{name}_high"])
        if ends and all(_is_number(each) for _, each in trio.items()):
            yield f"{heading} (95% CI)", _intervals(name, trio)
            at += 3
        else:
            texts = _column(name, values, precise)
            if any(texts) and all(_WORDED.fullmatch(text) for text in texts if text):
                heading, texts = f"{heading} (95% CI)", [text.replace("95% CI ", "") for text in texts]
            yield heading, texts
            at += 1


def plain_table(table: pd.DataFrame, title: str, *notes: str) -> Table:
    """Every row, and every column that holds anything. A column `note` becomes footnotes."""
    footnotes = Footnotes()
    noted = "note" in list(table)[1:]
    remarks = table["note"].map(_text) if noted else [""] * len(table)
    table = table.drop(
        columns=[FINGERPRINTS, *(["note"] if noted else []), *(["pooled"] if "cohort" in table else [])],
        errors="ignore",
    )
    if {"log_rank", "df", "p"} <= set(table) and table["p"].nunique() <= 1:
        # One test is of all the groups.
        table = table.assign(**{name: table[name].iloc[:1] for name in ("log_rank", "df", "p")})
    columns = [(heading, texts) for heading, texts in _columns(table) if any(texts)] or [("", [""] * len(table))]
    headings, body = zip(*columns, strict=True)
    rows = tuple(
        Row((first + footnotes.mark(remark), *rest)) for remark, first, *rest in zip(remarks, *body, strict=True)
    )
    reached = (
        "NR, not reached." if "median" in table and any(re.search(r"\bNR\b", str(row.cells)) for row in rows) else ""
    )
    text = " ".join(_EMPTY_MEDIAN.sub("", " ".join([*notes, reached])).split())
    return Table(title, headings, rows, tuple(filter(None, [text, *footnotes])))
