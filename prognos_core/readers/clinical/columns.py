"""Clinical files as tables of text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import islice

import pandas as pd

from prognos_core.data.cohort import Note
from prognos_core.data.errors import PrognosError, either, some
from prognos_core.data.sources.source import Source
from prognos_core.readers import vocabulary as names
from prognos_core.readers.files.cells import MISSING_NUMBER, is_number, is_word, name_key
from prognos_core.readers.files.containers import open_text
from prognos_core.readers.files.geo import describe_series
from prognos_core.readers.files.table import Table, read_table, split_rows
from prognos_core.readers.files.text import Text
from prognos_core.readers.settings import DataSettings

_MOST_HEADERS = 3
_GENE_CORNERS = ("gene", "gene_id", "geneid", "hugo_symbol", "gene_symbol")


def find_column(columns: Iterable[str], name: str, setting: str) -> str:
    """The column that the user means, whatever its case and punctuation."""
    columns = list(columns)
    alike = [column for column in columns if name_key(column) == name_key(name) != ""]
    if name in columns or len(alike) == 1:
        return name if name in columns else alike[0]
    ranked = list(dict.fromkeys([*get_close_matches(name, columns, 5, 0.5), *columns]))
    has = f"The columns are: {some(ranked, 15)}." if columns else "Give a clinical file with `clinical`."
    raise PrognosError(f"There is no column '{name}' (`{setting}`). {has}", setting, ranked)


def ask_for_ids(problem: str, columns: Iterable[str]) -> PrognosError:
    return PrognosError(f"{problem} Name the ids' column with `id_column`.", "id_column", [*dict.fromkeys(columns)])


def id_rank(name: str) -> int:
    kinds = (names.SAMPLE_ID, names.PATIENT_ID, names.ANY_ID)
    return next((rank for rank, kind in enumerate(kinds) if name in kind), 3 if name == "column 1" else 4)


def is_row_number(cells: list[str]) -> bool:
    return any(cells[:50] == [str(first + n) for n in range(len(cells[:50]))] for first in (0, 1))


@dataclass(frozen=True, eq=False)
class Records:
    """One clinical table as text, indexed by line. A CLS file has no ids and is `in_order` of the samples.

    `typed` has, for a column that came from Python, the value behind each distinct cell.
    """

    name: str
    frame: pd.DataFrame
    decimal: str = "auto"
    id_column: str | None = None
    in_order: bool = False
    notes: tuple[Note, ...] = ()
    typed: dict[str, pd.Series] = field(default_factory=dict)

    def id_candidates(self) -> list[str]:
        """Columns that could name the rows, the likeliest first."""
        if self.id_column:
            return [self.id_column, *(name for name in self.frame if name in names.ANY_ID)]
        distinct = [
            name
            for at, (name, cells) in enumerate(self.frame.items())
            if at == 0
            or id_rank(name) < 4
            or (cells.nunique() > len(cells) / 2 and not all(map(is_number, filter(None, cells))))
        ]
        return [] if self.in_order else sorted(distinct, key=lambda name: (id_rank(name), "submitter" not in name))

    def may_count_rows(self, column: str) -> bool:
        """Whole numbers that run down the rows, or have no title, as R and pandas write their row labels."""
        cells = self.frame[column].tolist()
        return is_row_number(cells) or (id_rank(column) >= 3 and all(map(str.isdigit, cells)))

    def own_ids(self, chosen: str | None) -> str:
        """The id column where no other file says what the samples are called."""
        if chosen:
            return find_column(self.frame, chosen, "id_column")
        if self.in_order:
            raise PrognosError(f"{self.name} has labels but no sample ids. Add its expression file (`expression`).")
        candidates = self.id_candidates()
        if id_rank(candidates[0]) == 4 and names.sounds_clinical(candidates[0]):
            problem = f"{self.name} seems to have no column of sample ids; its columns are {some(self.frame)}."
            raise ask_for_ids(f"{problem} Add one if it has none.", self.frame)
        column = candidates[0]
        ids = self.frame.drop_duplicates()[column]
        # Rows are merged by their id, so a column of centres or projects would make one patient of many.
        if id_rank(column) > 1 and not (ids := ids[ids != ""]).is_unique and 2 * ids.nunique() <= len(ids):
            problem = f"{self.name}: '{ids[ids.duplicated()].iloc[0]}' in column '{column}' has rows that differ."
            raise ask_for_ids(problem, [*candidates[1:], *self.frame])
        return column


def _more_headers(frame: pd.DataFrame) -> int:
    """Leading rows of other names, codes or units: they have no number, and words where the rest have numbers."""
    for count, row in enumerate(frame.head(_MOST_HEADERS).to_numpy().tolist()):
        below = frame.iloc[count + 1 : count + 200]
        over_numbers = 0
        for cell, (_, cells) in zip(row, below.items(), strict=True):
            if cell[:1].isdigit() or is_number(cell.lstrip("<>=")):
                return count
            if is_word(cell) and cell not in cells.to_numpy():
                rest = [each for each in cells.iloc[_MOST_HEADERS - count - 1 :] if each.lower() not in MISSING_NUMBER]
                over_numbers += bool(rest) and all(each.lstrip("-<>")[:1].isdigit() for each in rest)
        if over_numbers < (1 if row[0] in ("", frame.columns[0]) else 2):
            return count
    return _MOST_HEADERS


def records_of(table: Table, words: pd.DataFrame | None = None) -> Records:
    """The columns `words`, by default all, under distinct names and without empty unnamed ones."""
    if words is None:
        words = table.read(range(len(table.header)), ragged=True)[0]
    columns: dict[str, pd.Series] = {}
    typed: dict[str, pd.Series] = {}
    for at, cells in words.items():
        name = " ".join(table.header[at].split()) or f"column {at + 1}"
        if name in columns and not cells.equals(columns[name]):
            raise PrognosError(f"{table.name}: two columns are named '{name}' but differ. Rename column {at + 1}.")
        if table.header[at] or any(cells):
            columns[name] = cells
        if table.text.typed is not None:
            typed[name] = table.text.typed.iloc[:, at].loc[cells.index].set_axis(cells)[~cells.duplicated().to_numpy()]
    if words.empty or not columns:
        raise PrognosError(f"{table.name} has a header but no patients. Check that it was saved in full.")
    frame, notes = pd.DataFrame(columns), table.text.notes
    if skipped := _more_headers(frame):
        notes += (Note("Clinical", f"Further header lines of {table.name} were skipped.", skipped),)
    return Records(table.name, frame.iloc[skipped:], table.decimal, notes=notes, typed=typed)


def series_records(table: Table) -> list[Records]:
    """The samples' description in a GEO series matrix."""
    found = describe_series(table)
    return [Records(table.name, found[0], id_column="sample", notes=found[1])] if found else []


def is_gct(table: Table) -> bool:
    return bool(table.above) and table.above[0][0] in ("#1.2", "#1.3")


def gct_parts(table: Table) -> tuple[Table, list[int], list[Records]]:
    """The table below any column data; the rows, samples and annotation columns declared; that data."""
    sizes = [cell for row in table.above[1:2] for cell in row if cell]
    if len(sizes) < 2 or not all(re.fullmatch("[0-9]{1,9}", size) for size in sizes):
        raise PrognosError(f"{table.name}, line 2: a GCT file gives its numbers of rows and samples here.")
    rows, samples, annotations, column_data = [*map(int, sizes), 1, 0][:4] if len(sizes) != 3 else (0, 0, 0, 0)
    header = table.header[1 + annotations :]
    data = list(islice(split_rows(table.text, table.delimiter, table.start), column_data))
    columns = {cells[0]: (cells[1 + annotations :] + [""] * len(header))[: len(header)] for _, cells in data}
    frame = pd.DataFrame(columns | {"sample": header}).replace("-666", "")  # GCT's missing value
    below = replace(table, start=data[-1][0], head=table.head[len(data) :]) if data else table
    records = [Records(table.name, frame, id_column="sample")] if data else []
    return below, [rows, samples, annotations], records


def refuse_other_kinds(table: Table, wanted: str) -> None:
    """A file given in the wrong place would otherwise load as nonsense, or fail on some detail."""
    keys = {name_key(name) for name in table.header}
    if re.search(r"\.cls(\.gz)?$", table.name, re.I):
        kind = "clinical"
    elif re.search(r"\.sif(\.gz)?$", table.name, re.I) or {"node1", "node2"} <= keys or keys == {"source", "target"}:
        kind = "network"
    elif (
        re.search(r"\.gmt(\.gz)?$", table.name, re.I)
        or ({"probeid", "gene_name"} <= keys and len(keys) == 4)
        or {"gene", "class"} <= keys <= {"gene", "class", "weight"}
    ):
        kind = "signature"
    elif any({"#STRING", "#NUMBER"} & set(row) for row in table.above) and "hugo_symbol" not in keys:
        kind = "clinical"
    elif is_gct(table) or table.header[0] == "N_unmapped" or name_key(table.header[0]) in _GENE_CORNERS:
        kind = "expression"
    else:
        return
    if kind != wanted:
        raise PrognosError(f"{table.name} holds no {wanted} data: it looks like a file for `{kind}`. Give it there.")


def _cls(text: Text, order: str) -> Records | None:
    lines = [line.strip() for line in islice(text.lines(), 1000) if line.strip()]
    if len(lines) < 3 or not lines[1].startswith("#"):
        return None
    classes, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
    if lines[0] == "#numeric":
        columns = {name[1:].strip(): cells.split() for name, cells in zip(lines[1::2], lines[2::2], strict=False)}
        return Records(text.name, pd.DataFrame({n: pd.Series(v) for n, v in columns.items()}).fillna(""), in_order=True)
    if not (sizes := re.fullmatch(r"(\d{1,9})\s+\d+\s+1", lines[0])):
        return None
    seen = list(dict.fromkeys(labels))
    if len(labels) != int(sizes[1]) or len(seen) > len(classes):
        raise PrognosError(
            f"{text.name} announces {sizes[1]} samples in {len(classes)} classes, but line 3 has {len(labels)} "
            f"labels of {len(seen)} kinds. Correct the file."
        )
    if not set(labels) <= set(classes):
        numbered = [str(number) for number in range(len(classes))]
        codes = numbered if set(seen) <= set(numbered) else sorted(seen) if all(map(is_number, seen)) else seen
        if order == "auto" and codes[: len(seen)] != seen:
            problem = f"{text.name}: the labels appear in the order {some(seen)}, which programs read in two ways."
            ways = f"By number, as in GenePattern, {codes[0]} is '{classes[0]}'; by appearance, as in GSEA, {seen[0]}"
            raise either(f"{problem} {ways} is.", "cls_order", "number", "appearance")
        meaning = dict(zip(seen if order == "appearance" else codes, classes, strict=False))
        labels = [meaning[label] for label in labels]
    return Records(text.name, pd.DataFrame({"class": labels}), in_order=True)


def read_records(source: Source, settings: DataSettings) -> Records:
    text = open_text(source, settings.sheet[::-1], "clin|pheno|patient|sample|surviv|outcome")
    if labels := _cls(text, settings.cls_order):
        return labels
    table = read_table(text, settings.decimal)
    if is_gct(table) and (column_data := gct_parts(table)[2]):
        return column_data[0]
    if source not in settings.expression:
        refuse_other_kinds(table, "clinical")
    return next(iter(series_records(table)), None) or records_of(table)
