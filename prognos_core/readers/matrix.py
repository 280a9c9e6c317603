"""An expression file's numbers, with the ids of its rows and samples, before any change of scale."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Note
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.source import Source, source_name
from prognos_core.readers import vocabulary as names
from prognos_core.readers.cells import is_number, name_key
from prognos_core.readers.clinical import (
    Records,
    gct_parts,
    is_gct,
    is_row_number,
    records_of,
    refuse_other_kinds,
    series_records,
)
from prognos_core.readers.containers import is_h5ad, open_text, read_h5ad
from prognos_core.readers.genes import translate
from prognos_core.readers.layout import marker_columns, samples_in_rows
from prognos_core.readers.settings import DataSettings
from prognos_core.readers.table import Table, read_table
from prognos_core.readers.text import file_name, file_stem

SUMMARY = re.compile(r"N_(unmapped|multimapping|noFeature|ambiguous)|__[a-z_]+|(?i:(grand )?total|sum|mean|average)")
_COUNTS_SUFFIX = re.compile(
    r"[._-]?(ReadsPerGene\.out|(rna_seq\.augmented_)?star_gene_counts|htseq([._-]counts?)?|\.counts?|quant\.sf)$"
)
_ESTIMATED_COUNTS = ("num_reads", "est_counts", "expected_count")  # Salmon, kallisto, RSEM
_STRANDS = {"unstranded": "unstranded", "forward": "stranded_first", "reverse": "stranded_second"}


@dataclass
class Matrix:
    """Rows of the file by samples.

    Attributes:
        ids: Columns that name the rows, the file's own row id first.
        records: Clinical data found in the same file.
        counts: Whether the format itself says that these are read counts.
    """

    name: str
    ids: list[list[str]]
    samples: list[str]
    values: np.ndarray
    records: list[Records] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    counts: bool = False
    transposed: bool = False

    def keep_rows(self, keep: np.ndarray) -> None:
        """In place, since the matrix may fill much of the memory."""
        rows = np.flatnonzero(keep)
        if len(rows) < len(keep):
            for start in range(0, len(rows), 1000):
                part = rows[start : start + 1000]
                self.values[start : start + len(part)] = self.values[part]
            self.values = self.values[: len(rows)]
            self.ids = [[column[row] for row in rows] for column in self.ids]


def check_samples(name: str, samples: Sequence[str], places: Sequence[int], unit: str) -> None:
    seen: dict[str, int] = {}
    for sample, place in zip(samples, places, strict=True):
        if not sample:
            raise PrognosError(f"{name}: {unit} {place} holds values but has no sample id. Name it or delete it.")
        if sample in seen:
            raise PrognosError(
                f"{name}: {unit}s {seen[sample]} and {place} have the same sample id, '{sample}'. "
                "Rename or delete one of the duplicates."
            )
        seen[sample] = place


def _sample_of_file(source: Source) -> str:
    return _COUNTS_SUFFIX.sub("", file_stem(source)) or Path(source_name(source)).parent.name or "sample"


def _with_header(table: Table, source: Source) -> Table:
    """Counting tools write no header."""
    first, width = table.header[0], len(table.header)
    if first == "N_unmapped" and width == 4:
        return table.headless(["gene", *_STRANDS.values()])
    values = table.header[1:]
    if first and first not in names.GENE_ID and first not in names.PROBE_ID and first not in names.SAMPLE_ID:
        # A gene is known or has a digit in its id; a column's title is neither.
        if width == 2 and is_number(values[0]) and (re.search(r"\d", first) or translate([first]).share):
            named = table.above and len(table.above[-1]) == 1 and not re.search("[# ]", table.above[-1][0])
            return table.headless(["gene", table.above[-1][0] if named else _sample_of_file(source)])
        if width > 2 and all(map(is_number, values)) and any(re.search(r"[.,]\d*[1-9]", v) for v in values):
            raise PrognosError(
                f"{table.name}, line {table.start}: the first row holds numbers, not sample ids. "
                "Add a header row that names the samples."
            )
    return table


def _sample_columns(table: Table, used: list[int]) -> list[int]:
    """The columns that are not annotation. The ids come first, unless a later column is named for them."""
    header, first = table.header, used[0]
    described = (names.GENE_ID, names.PROBE_ID, names.GENE_ANNOTATION)
    ids_later = header[first] and any(header[at] in names.GENE_ID for at in used[1:])
    cells = table.column(first)
    first_is_sample = ids_later and not is_row_number(cells) and not translate(cells).share > 0.9
    numbers: list[int] = []
    for at in used if first_is_sample else used[1:]:
        # Among the samples, a column with any number is one too, however many words spoil it.
        spoiled = numbers and any(map(is_number, table.column(at)[:50]))
        if not any(header[at] in kind for kind in described) and (spoiled or not table.holds_words(at)):
            numbers.append(at)
    return numbers


def _genes_in_rows(table: Table, source: Source, settings: DataSettings) -> Matrix:
    declared: list[int] = []
    records = series_records(table)
    if is_gct(table):
        table, declared, records = gct_parts(table)
    header, keys = table.header, [name_key(name) for name in table.header]
    used = [at for at, name in enumerate(header) if name or any(table.column(at))]
    one_sample = [keys.index(key) for key in (_STRANDS[settings.strand], *_ESTIMATED_COUNTS) if key in keys][:1]
    numbers = [at for at in used if at > declared[2]] if declared else one_sample or _sample_columns(table, used)
    others = sorted({*used} - {*numbers})
    if not numbers or not others:
        raise PrognosError(
            f"{table.name} has no column of expression values; its columns are {some(header)}. It needs gene "
            "ids in the first column and a column of numbers for each sample."
        )
    samples = [_sample_of_file(source)] if one_sample else [header[at] for at in numbers]
    check_samples(table.name, samples, [at + 1 for at in numbers], "column")
    id_columns = [
        at
        for rank, at in enumerate(others)
        if header[at] in names.GENE_ID or (rank < 3 and keys[at] not in ("chr", "start", "end", "strand", "length"))
    ] or others[:1]
    first = id_columns[0]
    if id_columns[1:] and is_row_number(table.column(first)) and header[first] not in names.PROBE_ID:
        id_columns = id_columns[1:]
    words, values = table.read(id_columns, numbers)
    if declared and declared[:2] != list(values.shape):
        raise PrognosError(
            f"{table.name}, line 2 announces {declared[0]:,} rows and {declared[1]:,} samples, but the file has "
            f"{len(values):,} and {len(samples):,}. It may be cut short; if you edited it, correct line 2."
        )
    counts = bool(one_sample) or {"geneid", "chr", "length"} <= set(keys)
    matrix = Matrix(table.name, [words[at].tolist() for at in words], samples, values, records, counts=counts)
    if one_sample:
        matrix.notes.append(Note("Layout", f"Counts were taken from the column '{header[numbers[0]]}'."))
    elif aside := [header[at] or f"column {at + 1}" for at in others if at != id_columns[0]]:
        matrix.notes.append(Note("Layout", f"Columns taken as annotation, not samples: {some(aside)}.", len(aside)))
    return matrix


def _samples_in_rows(table: Table, settings: DataSettings) -> Matrix:
    markers = marker_columns(table, settings)
    others = sorted(set(range(len(table.header))) - set(markers))
    words, values = table.read(others, markers)
    records = records_of(table, words)
    id_column = records.own_ids(None if settings.clinical else settings.id_column)
    samples = records.frame[id_column].tolist()
    check_samples(table.name, samples, list(words.index), "line")
    genes = [table.header[at] for at in markers]
    message = f"Samples are in rows, with {len(genes):,} marker columns ({some(genes)})."
    if clinical := [name for name in records.frame if name != id_column]:
        message += f" These columns are clinical data: {some(clinical, 12)}."
    return Matrix(
        table.name,
        [genes],
        samples,
        np.ascontiguousarray(values.T),
        [replace(records, id_column=id_column)] if clinical else [],
        [Note("Layout", f"{message} To change this, use --layout or --markers.")],
        transposed=True,
    )


def _from_h5ad(source: Source) -> Matrix:
    values, genes, text = read_h5ad(source)
    table = read_table(text)
    records = records_of(table)
    samples = records.frame.iloc[:, 0].tolist()
    check_samples(text.name, samples, range(1, len(samples) + 1), "observation")
    if np.isinf(values).any():
        gene, sample = np.argwhere(np.isinf(values))[0]
        raise PrognosError(f"{text.name}: {genes.index[gene]} is infinite in {samples[sample]}. Make it NaN.")
    columns = [genes.index, *(genes[name] for name in genes if name in names.GENE_ID)]
    ids = [column.astype(str).tolist() for column in columns]
    return Matrix(text.name, ids, samples, values, [replace(records, id_column=records.frame.columns[0])])


def read_matrix(source: Source, settings: DataSettings, known_samples: Collection[str] = ()) -> Matrix:
    """`known_samples`, the ids in the clinical files, help to tell which way round the file is."""
    if is_h5ad(source):
        matrix = _from_h5ad(source)
    else:
        text = open_text(source, settings.sheet, "expr|count|matrix|tpm|fpkm|rna|genes")
        table = read_table(text, settings.decimal)
        refuse_other_kinds(table, "expression")
        table = _with_header(table, source)
        if not table.head:
            raise PrognosError(
                f"{table.name} describes the samples but holds no expression values, as is usual for RNA-seq "
                "in GEO. Use it as the clinical file, and the series' supplementary counts as expression."
                if series_records(table)
                else f"{table.name} has a header but no expression values. Check that it was saved in full."
            )
        if samples_in_rows(table, settings, known_samples):
            matrix = _samples_in_rows(table, settings)
        else:
            matrix = _genes_in_rows(table, source, settings)
            if series_records(table) and not any("series_matrix_table_end" in line for line in text.lines()):
                raise PrognosError(f"{table.name} is cut short: its last line is missing. Download it again.")
    summary = [name for name in matrix.ids[0] if SUMMARY.fullmatch(name)]
    named = np.array([any(row) for row in zip(*matrix.ids, strict=True)], bool)
    if summary:
        matrix.notes.append(Note("Genes", f"Summary rows were left out: {some(summary)}.", len(summary)))
    if not named.all():
        matrix.notes.append(Note("Genes", "Rows without a gene id were left out.", int((~named).sum())))
    matrix.keep_rows(named & ~pd.Index(matrix.ids[0]).isin(summary))
    if not matrix.samples or not (len(matrix.values) or matrix.transposed):
        raise PrognosError(
            f"{file_name(source)} has no row with a gene id and values. Check that it was saved in full."
        )
    return matrix
