"""Workbooks, Parquet, h5ad, SPSS, SAS and Stata files as lines of text, so that one parser serves all."""

import csv
import datetime
import importlib
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from itertools import chain
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prognos_core.data.cohort import Note
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.objects import TYPED
from prognos_core.data.sources.source import Source, Upload
from prognos_core.readers.files.cells import MISSING, MISSING_NUMBER, clean
from prognos_core.readers.files.limits import check_limit, check_shape, check_unpacked
from prognos_core.readers.files.text import Text, file_name, file_size, open_bytes, read_text

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>/]*>""")
_NO_ANSWER = re.compile(
    r"(?i)unknown|missing|refused|n.t know|no (answer|data)|not (done|assessed|asked|recorded|tested)"
)
_STATS_FORMATS = {"sav": "sav", "zsav": "sav", "dta": "dta", "sas7bdat": "sas7bdat", "xpt": "xport"}


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """These libraries report a damaged file by many exception types, Rust's panics among them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except PrognosError:
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise PrognosError(
            f"{name} cannot be read as {kind}: it is damaged, protected or of another kind. "
            "Download it again, or save the table as CSV."
        ) from None


def _extra(module: str, extra: str, name: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise PrognosError(f"To read {name}, install an extra: pip install 'prognos[{extra}]'") from None


def _cell(value: Any) -> Any:
    if value is None or value is pd.NaT or value is pd.NA:
        return ""
    if isinstance(value, datetime.timedelta):
        value /= datetime.timedelta(days=1)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return value.date() if isinstance(value, datetime.datetime) else value


def _lines(rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter="\t", lineterminator="\n").writerow(map(_cell, row))
        yield line.getvalue()


def _from_rows(name: str, rows: Sequence[Iterable[Any]]) -> Text:
    return Text(name, lambda: _lines(rows), len(rows), "\t")


def from_frame(name: str, frame: pd.DataFrame) -> Text:
    return _from_rows(name, [frame.columns, *frame.to_numpy(object)])


def typed_cells(values: Iterable[Any]) -> list[str]:
    """How typed values are spelled where they are matched or quoted."""
    return ["" if value != value else clean(str(value)) for value in map(_cell, values)]


def _typed(name: str, frame: pd.DataFrame) -> Text:
    def lines() -> Iterator[str]:
        return _lines(chain([frame.columns], (frame.iloc[[at]].to_numpy(object)[0] for at in range(len(frame)))))

    return Text(name, lines, len(frame) + 1, "\t", typed=frame.set_axis(range(2, len(frame) + 2)))


def _check_workbook(source: Source) -> None:
    """The reader lays a sheet out in full, so two cells in opposite corners would exhaust memory."""
    name = file_name(source)
    with open_bytes(source) as file, zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(name, "unpacked bytes in a workbook or GraphML file", unpacked)
        check_unpacked(name, file_size(source), unpacked)
        archive.getinfo("xl/workbook.xml")
        for member in archive.infolist():
            rows, letters = 0, {b""}
            with archive.open(member) as part:
                while chunk := part.read(1 << 22):
                    if cells := _FILLED_CELL.findall(chunk + part.peek(200)[:200]):  # type: ignore[attr-defined]
                        rows = max(rows, max(int(row) for _, row in cells))
                        letters.update(column for column, _ in cells)
            last = max(letters, key=lambda column: (len(column), column))
            check_limit(name, "cells in a workbook", rows * reduce(lambda n, c: 26 * n + c - 64, last, 0))


def _workbook(source: Source, zipped: bool, sheets: Sequence[str], about: str) -> Text:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    name = file_name(source)
    with reading(name, "an Excel workbook"), open_bytes(source) as file:
        if zipped:
            _check_workbook(source)
        book = CalamineWorkbook.from_filelike(file)
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        named = [title for title in sheets if title in book.sheet_names]
        candidates = named or [title for title in titles if re.search(about, title, re.I)] or titles
        found = {title: book.get_sheet_by_name(title) for title in candidates}
        filled = [title for title, sheet in found.items() if sheet.height] or candidates[:1]
        # A sheet of one column beside a table is a page of notes.
        filled = [title for title in filled if found[title].width > 1] or filled
        if len(filled) > 1 and not named:
            message = f"{name} has several sheets ({some(filled)}). Say which to read with `sheet`."
            raise PrognosError(message, "sheet", filled)
        rows = found[filled[0]].to_python(skip_empty_area=False)
    return _from_rows(f"{name}, sheet {filled[0]}" if len(titles) > 1 else name, rows)


def _parquet(source: Source) -> Text:
    from pyarrow import parquet

    name = file_name(source)
    with reading(name, "Parquet"), open_bytes(source) as file:
        opened = parquet.ParquetFile(file)
        metadata = opened.metadata
        check_shape(name, metadata.num_rows, metadata.num_columns)
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
        check_unpacked(name, file_size(source), sum(group.total_byte_size for group in groups))
        if TYPED.encode() in (opened.schema_arrow.metadata or {}):
            return _typed(name, opened.read().to_pandas())
        # pandas stores its index, usually the ids, after the other columns.
        stored = (opened.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        index = [column for column in stored if isinstance(column, str)]
        # An index of evenly spaced numbers is only described. Unnamed and from 0, it is no id.
        spans = [s for s in stored if isinstance(s, dict) and (s["name"] or (s["start"], s["step"]) != (0, 1))]
        fields = list(opened.schema_arrow)
        names = [field.name for field in fields]
        nested = [field.name for field in fields if pa.types.is_nested(field.type)]
        flat = [at for at, column in enumerate(names) if column not in nested]
        order = sorted(flat, key=lambda at: names[at] not in index)
    spells = [field.name for field in fields if pa.types.is_duration(field.type)]
    notes = tuple(
        Note("Clinical", f"In {name}, {what}: {some(columns)}.", len(columns))
        for what, columns in (("columns of lists were left out", nested), ("durations were read as days", spells))
        if columns
    )

    def lines() -> Iterator[str]:
        header = ["" if names[at].startswith("__index_level") else names[at] for at in order]
        yield from _lines([[span["name"] for span in spans] + header])
        unpacked = done = 0
        with open_bytes(source) as file:
            batches = parquet.ParquetFile(file).iter_batches(min(2000, 4_000_000 // len(names)))
            while True:
                with reading(name, "Parquet"):
                    if (batch := next(batches, None)) is None:
                        return
                    check_limit(name, "unpacked bytes", unpacked := unpacked + batch.nbytes)
                    places = np.arange(done, done := done + len(batch))
                    counted = [pa.array(span["start"] + span["step"] * places) for span in spans]
                    columns = [_as_cells(column) for column in (*counted, *map(batch.column, order))]
                    rows = pc.binary_join_element_wise(*columns, "\t", null_handling="replace").to_pylist()
                yield from (row + "\n" for row in rows)

    return Text(name, lines, metadata.num_rows + 1, "\t", notes)


def _as_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_duration(column.type):
        column = pa.array(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "D"))
    elif pa.types.is_timestamp(column.type):
        column = pc.cast(column, pa.date32())
    cells = pc.cast(column, pa.string())
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return cells
    return pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")


def _labelled(values: pd.Series, labels: dict[Any, str]) -> tuple[pd.Series, str]:
    """Labels on all values make categories. On some values of a number they are remarks, or mark it as missing."""
    seen = set(values.dropna())
    used = {value: label for value, label in labels.items() if value in seen}
    gaps = {value for value, label in used.items() if label.lower() in MISSING or _NO_ANSWER.search(label)}
    words = {value: label for value, label in used.items() if value not in gaps}
    plain = seen - set(used)
    # Of a status with one label, the label may be all that tells which value is the event.
    status = len(seen - gaps) == 2 and not any(label.lower() in MISSING_NUMBER for label in words.values())
    if values.dtype.kind not in "fiu" and not all(isinstance(value, int | float) for value in seen):
        plain = set()
    if not plain or (status and words):
        return values.map(lambda value: used.get(value, value)), ""
    remarks = [
        f"{value:g} ('{label}') {'is missing' if value in gaps else 'stays a number'}" for value, label in used.items()
    ]
    return values.mask(values.isin(gaps)), some(remarks)


def _stats_file(source: Source, suffix: str) -> Text:
    name = file_name(source)
    read = getattr(_extra("pyreadstat", "stats-files", name), f"read_{_STATS_FORMATS[suffix]}")
    with reading(name, "an SPSS, SAS or Stata file"):
        with open_bytes(source) as file:
            _, about = read(file, metadataonly=True)
        check_shape(name, about.number_rows or 0, about.number_columns)
        check_limit(name, "cells of text", (about.number_rows or 0) * about.number_columns)
        with open_bytes(source) as file:
            frame, about = read(file)
    notes = []
    for column, labels in about.variable_value_labels.items():
        frame[column], remark = _labelled(frame[column], labels)
        if remark:
            notes.append(Note("Clinical", f"In '{column}', {remark}."))
    return replace(from_frame(name, frame), notes=tuple(notes))


def _magic(source: Source) -> bytes:
    file_size(source)  # refuses a pipe, which this read would drain
    with open_bytes(source) as file:
        return file.read(8)


def is_h5ad(source: Source) -> bool:
    return _magic(source).startswith(b"\x89HDF")


@contextmanager
def open_h5ad(source: Source) -> Iterator[tuple[Any, Callable[[str], Any]]]:
    """The store, and the function that reads its element at a path."""
    name = file_name(source)
    anndata, h5py = _extra("anndata", "h5ad", name), _extra("h5py", "h5ad", name)
    with reading(name, "h5ad"), open_bytes(source) as file, h5py.File(file, "r") as store:
        sizes: list[int] = []
        store.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        check_unpacked(name, file_size(source), sum(sizes))

        def read(path: str) -> Any:
            if f"{TYPED}/{path}" not in store:
                return anndata.io.read_elem(store[path])
            table = cast(pd.DataFrame, _parquet(Upload(name, store[TYPED][path][:].tobytes())).typed)
            return table.iloc[:, 1:].set_axis(table.iloc[:, 0])

        yield store, read


def h5ad_samples(name: str, store: Any, obs: pd.DataFrame) -> Text:
    """The samples' annotation, with their ids first."""
    table = obs.reset_index(names="sample" if "sample" not in obs else "obs_name")
    return _typed(name, table) if TYPED in store else from_frame(name, table)


def open_text(source: Source, sheets: Sequence[str] = (), about: str = "$^") -> Text:
    """Any table as text. In a workbook, the first of `sheets`, else the sheet whose title matches `about`."""
    magic, suffix = _magic(source), file_name(source).rpartition(".")[2].lower()
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(source, magic.startswith(b"PK"), sheets, about)
    if magic.startswith(b"PAR1\x15"):
        return _parquet(source)
    if is_h5ad(source):
        with open_h5ad(source) as (store, read):
            return h5ad_samples(file_name(source), store, read("obs"))
    return _stats_file(source, suffix) if suffix in _STATS_FORMATS else read_text(source)
