"""One expression file as a matrix, whatever its layout."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from prognos_core.data.cohort import RULES, Note
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.source import Source, source_name
from prognos_core.readers import vocabulary as names
from prognos_core.readers.clinical.columns import (
    gct_parts,
    is_gct,
    is_row_number,
    records_of,
    refuse_other_kinds,
    series_records,
)
from prognos_core.readers.expression.h5ad import read_h5ad
from prognos_core.readers.expression.layout import marker_columns, samples_in_rows
from prognos_core.readers.expression.long_tables import pivot
from prognos_core.readers.expression.matrix import SUMMARY, Matrix, check_samples
from prognos_core.readers.expression.measures import choose, is_count, is_measure, is_quality
from prognos_core.readers.expression.shapes import (
    add_header_lines,
    below_header_lines,
    check_id_column,
    one_measure,
    starts_with_data,
)
from prognos_core.readers.files.cells import is_number, name_key
from prognos_core.readers.files.containers import is_h5ad, open_text
from prognos_core.readers.files.geo import platforms
from prognos_core.readers.files.table import Table, read_table
from prognos_core.readers.files.text import file_name, file_stem
from prognos_core.readers.genes.symbols import translate
from prognos_core.readers.settings import DataSettings

_COUNTS_SUFFIX = re.compile(
    r"[._-]?(ReadsPerGene\.out|(rna_seq\.augmented_)?star_gene_counts|htseq([._-]counts?)?|\.counts?|"
    r"quant(\.genes)?\.sf|(genes|isoforms)\.results|abundance)$"
)
_ESTIMATED_COUNTS = ("num_reads", "est_counts", "expected_count")  # Salmon, kallisto, RSEM
_ROW_CLASS = names.Names(r"code_?class|class_name|(control|probe|feature)_?(type|class)", whole=True)
_CONTROL_CLASS = re.compile(r"(?i:pos(itive)?|neg(ative)?|control|spike.?in|ligation|binding|purification)\b|-?1$")
_STRANDS = {"unstranded": "unstranded", "forward": "stranded_first", "reverse": "stranded_second"}


def sample_of_file(source: Source) -> str:
    return _COUNTS_SUFFIX.sub("", file_stem(source)) or Path(source_name(source)).parent.name or "sample"


def _with_header(table: Table, source: Source) -> Table:
    """Counting tools write no header."""
    if table.header[0] == "N_unmapped" and len(table.header) == 4:
        return table.headless(["gene", *_STRANDS.values()])
    if is_gct(table) or not starts_with_data(table):
        return table
    if len(table.header) > 2:
        raise PrognosError(
            f"{table.name}, line {table.start}: the first row ({some(table.header, 3)}) holds values, not names. "
            "Add a header row that names the columns, and call the first one 'id'."
        )
    named = table.above and len(table.above[-1]) == 1 and not re.search("[# ]", table.above[-1][0])
    return table.headless(["gene", table.above[-1][0] if named else sample_of_file(source)])


def _sample_columns(table: Table, used: list[int]) -> list[int]:
    """The columns that are not annotation. The ids come first, unless a later column is named for them."""
    header, first = table.header, used[0]
    described = (names.GENE_ID, names.PROBE_ID, names.GENE_ANNOTATION, _ROW_CLASS)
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


def _counts_column(table: Table, settings: DataSettings) -> list[int]:
    """In a counting tool's file for one sample, the column to read."""
    keys = [name_key(name) for name in table.header]
    found = [keys.index(key) for key in (_STRANDS[settings.strand], *_ESTIMATED_COUNTS) if key in keys][:1]
    return [table.header.index(str(settings.measure))] if found and settings.measure in table.header else found


def _genes_in_rows(table: Table, source: Source, settings: DataSettings) -> Matrix:
    declared: list[int] = []
    records = series_records(table)
    if is_gct(table):
        table, declared, records = gct_parts(table)
    table, lines = (table, []) if declared else below_header_lines(table)
    header, keys = table.header, [name_key(name) for name in table.header]
    used = [at for at, name in enumerate(header) if name or any(table.column(at))]
    one_sample = _counts_column(table, settings)
    numbers = [at for at in used if at > declared[2]] if declared else one_sample or _sample_columns(table, used)
    others = sorted({*used} - {*numbers})
    if not numbers or not others:
        raise PrognosError(
            f"{table.name} has no column of expression values; its columns are {some(header)}. It needs gene "
            "ids in the first column and a column of numbers for each sample."
        )
    columns, measure, notes = one_measure(table, numbers, lines, settings.measure)
    kinds = [header[at] for at in numbers if not is_quality(header[at])]
    if kinds and len(numbers) > 1 and len(set(kinds)) == len(kinds) and all(map(is_measure, kinds)):
        chosen = choose(f"{table.name} has several columns of values", kinds, kinds, settings.measure)
        one_sample = [header.index(chosen)]
    if one_sample:
        columns, measure = {one_sample[0]: sample_of_file(source)}, header[one_sample[0]]
    numbers, samples = list(columns), list(columns.values())
    check_samples(table.name, samples, [at + 1 for at in numbers], "column")
    classes = [at for at in others if header[at] in _ROW_CLASS]
    id_columns = [
        at
        for rank, at in enumerate(others)
        if header[at] in names.GENE_ID
        or (rank < 3 and keys[at] not in ("chr", "start", "end", "strand", "length") and at not in classes)
    ] or others[:1]
    first = id_columns[0]
    if id_columns[1:] and is_row_number(table.column(first)) and header[first] not in names.PROBE_ID:
        id_columns = id_columns[1:]
    words, values = table.read(list(dict.fromkeys(id_columns + classes)), numbers)
    if declared and declared[:2] != list(values.shape):
        raise PrognosError(
            f"{table.name}, line 2 announces {declared[0]:,} rows and {declared[1]:,} samples, but the file has "
            f"{len(values):,} and {len(samples):,}. It may be cut short; if you edited it, correct line 2."
        )
    counts = name_key(measure) in _STRANDS.values() or is_count(measure) or {"geneid", "chr", "length"} <= set(keys)
    ids = [words[at].tolist() for at in id_columns]
    matrix = Matrix(table.name, ids, samples, values, records, notes, counts, measure, platforms(table))
    if lines:
        add_header_lines(matrix, numbers, lines)
    for at in classes:
        matrix.controls |= {name for name, kind in zip(ids[0], words[at], strict=True) if _CONTROL_CLASS.match(kind)}
    if one_sample:
        matrix.note("Layout", f"Values were taken from the column '{measure}'.")
    elif aside := [header[at] or f"column {at + 1}" for at in others if at != id_columns[0]]:
        matrix.note("Layout", f"Columns taken as annotation, not samples: {some(aside)}.", len(aside))
    return matrix


def _samples_in_rows(table: Table, settings: DataSettings) -> Matrix:
    markers = marker_columns(table, settings)
    others = sorted(set(range(len(table.header))) - set(markers))
    words, values = table.read(others, markers)
    records = records_of(table, words)
    id_column = records.own_ids(None if settings.clinical else settings.id_column)
    notes = list(table.text.notes) if len(records.frame.columns) == 1 else []
    if summary := list(filter(SUMMARY.fullmatch, records.frame[id_column])):
        keep = ~records.frame[id_column].isin(summary).to_numpy()
        records, values = replace(records, frame=records.frame[keep]), values[keep]
        notes.append(Note("Samples", f"Summary rows were left out: {some(summary)}.", len(summary)))
    samples = records.frame[id_column].tolist()
    check_samples(table.name, samples, list(records.frame.index), "line")
    genes = [table.header[at] for at in markers]
    message = f"Samples are in rows, with {len(genes):,} marker columns ({some(genes)})."
    if clinical := [name for name in records.frame if name != id_column]:
        message += f" These columns are clinical data: {some(clinical, 12)}."
    notes.insert(0, Note("Layout", f"{message} To change this, use `layout` or `markers`."))
    tables = [replace(records, id_column=id_column)] if clinical else []
    return Matrix(table.name, [genes], samples, np.ascontiguousarray(values.T), tables, notes, transposed=True)


def _from_table(source: Source, settings: DataSettings, known_samples: Collection[str]) -> Matrix:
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
    if settings.layout == "auto" and not is_gct(table) and (long := pivot(table, known_samples, settings.measure)):
        return long
    check_id_column(table, known_samples)
    if samples_in_rows(table, settings, known_samples):
        return _samples_in_rows(table, settings)
    matrix = _genes_in_rows(table, source, settings)
    if series_records(table) and not any("series_matrix_table_end" in line for line in text.lines()):
        raise PrognosError(f"{table.name} is cut short: its last line is missing. Download it again.")
    matrix.notes += text.notes
    return matrix


def read_matrix(
    source: Source, settings: DataSettings, known_samples: Collection[str] = (), rules: int = RULES
) -> Matrix:
    """`known_samples`, the ids in the clinical files, help to tell which way round the file is."""
    matrix = read_h5ad(source, settings.measure) if is_h5ad(source) else _from_table(source, settings, known_samples)
    matrix.drop_non_genes(rules)
    if not matrix.samples or not (len(matrix.values) or matrix.transposed):
        raise PrognosError(
            f"{file_name(source)} has no row with a gene id and values. Check that it was saved in full."
        )
    return matrix
