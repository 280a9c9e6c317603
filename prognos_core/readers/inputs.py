"""Reading a cohort's files, and joining them. This is the slow half of loading."""

from pathlib import Path

import numpy as np

from prognos_core.data.cohort import RULES, Preparation
from prognos_core.data.errors import PrognosError, either
from prognos_core.data.sources.source import Source, source_name
from prognos_core.readers.clinical.columns import Records, read_records
from prognos_core.readers.clinical.files import Files
from prognos_core.readers.clinical.joining import join_records
from prognos_core.readers.downloads import open_downloads
from prognos_core.readers.expression.matrix import SUMMARY, Matrix, side_by_side
from prognos_core.readers.expression.naming import names_from_paths, names_from_sheet
from prognos_core.readers.expression.preparation import prepare
from prognos_core.readers.expression.reading import read_matrix
from prognos_core.readers.expression.scales import recognise_scale
from prognos_core.readers.files.cells import name_key
from prognos_core.readers.files.limits import check_shape
from prognos_core.readers.files.text import file_name, file_stem
from prognos_core.readers.settings import DataSettings


def _no_matrix(tables: list[Records], id_column: str | None) -> Matrix:
    """The samples of a cohort that has only clinical files. A file of samples outranks one of patients."""
    own = [
        (records, records.own_ids(id_column if id_column in records.frame or len(tables) == 1 else None))
        for records in tables
    ]
    records, column = max(own, key=lambda pair: "sample" in pair[1].lower())
    samples = [name for name in dict.fromkeys(records.frame[column]) if name and not SUMMARY.fullmatch(name)]
    if not samples:
        raise PrognosError(f"{records.name}: the id column '{column}' is empty. Name another with `id_column`.")
    return Matrix(records.name, [[]], samples, np.empty((0, len(samples))))


def _name_samples(
    matrices: list[Matrix], settings: DataSettings, tables: list[Records], known: set[str]
) -> DataSettings:
    """Names files of one sample each, by a sample sheet among `tables` or by their paths."""
    sources, samples = settings.expression, [matrix.samples[0] for matrix in matrices]
    if len(sources) > 1:
        samples = names_from_paths(sources, samples, known)
    for at, records in enumerate(tables):
        if found := names_from_sheet(sources, records):
            listed, tables[at], file_column = found
            samples = [listed.get(place, sample) for place, sample in enumerate(samples)]
            if name_key(settings.id_column or "") == name_key(file_column):
                settings = settings.replace(id_column=None)  # it has done its work
            break
    for matrix, sample in zip(matrices, samples, strict=True):
        for records in matrix.records:
            records.frame[records.id_column] = sample
        matrix.samples = [sample]
    return settings


def _matrices(settings: DataSettings, known: set[str], like: Preparation | None) -> list[Matrix]:
    matrices: list[Matrix] = []
    for source in settings.expression:
        try:
            matrix = read_matrix(source, settings, known, like.rules if like else RULES)
        except PrognosError as error:
            if [file_name(other) for other in settings.expression].count(file_name(source)) == 1:
                raise
            folder = Path(source_name(source)).parent
            raise PrognosError(f"In {folder}: {error}", error.setting, error.choices) from None
        if settings.measure not in (None, matrix.measure) and not like:
            instead = f"Without it, '{matrix.measure}' is read." if matrix.measure else "Leave it out."
            raise PrognosError(f"{matrix.name} has no values called '{settings.measure}' (`measure`). {instead}")
        if matrices and matrix.ids == matrices[0].ids:
            matrix.ids = matrices[0].ids  # thousands of files would each hold the same list
        matrices.append(matrix)
        check_shape("The set of expression files", len(matrix.values), sum(len(m.samples) for m in matrices))
    compared = matrices if len(matrices) > 1 and settings.scale == "auto" else []
    scales = {recognise_scale(matrix, like): matrix.name for matrix in compared}
    if set(scales) in ({"log", "ct"}, {"log", "log-counts"}) and all(len(m.samples) == 1 for m in matrices):
        return matrices  # one sample says too little of these; they are judged together
    if len(scales) > 1:
        listed = "; ".join(f"{name}: {scale}" for scale, name in scales.items())
        problem = f"The expression files seem to be on different scales ({listed}). Load them as separate cohorts."
        raise either(f"{problem} Are they alike after all?", "scale", *scales)
    return matrices


def _cohort_name(source: Source) -> str:
    if file_stem(source).lower() not in ("expression", "clinical", "counts", "matrix", "data"):
        return file_stem(source)
    return Path(source_name(source)).parent.name.strip(".") or "My cohort"


def read_files(settings: DataSettings, like: Preparation | None = None) -> Files:
    if not settings.expression and not settings.clinical:
        raise PrognosError("No data was given. Use `example`, or `expression` and perhaps `clinical`.")
    title = _cohort_name((settings.expression or settings.clinical)[0])
    if like and like.measure and not settings.measure:
        settings = settings.replace(measure=like.measure)
    settings, opened = open_downloads(settings)
    tables = [read_records(source, settings) for source in settings.clinical]
    known = {name for records in tables for column in records.id_candidates()[:2] for name in records.frame[column]}
    matrices = _matrices(settings, known, like)
    if matrices and all(len(matrix.samples) == 1 for matrix in matrices):
        settings = _name_samples(matrices, settings, tables, known)
    matrix = side_by_side(matrices) if matrices else _no_matrix(tables, settings.id_column)
    markers = tuple(matrix.ids[0]) if matrix.transposed else ()
    expression, preparation = prepare(matrix, settings, like)
    # One table may have been given as both files; it counts once, without its markers.
    embedded = {records.name for records in matrix.records} if matrix.records else {matrix.name} if markers else set()
    tables = [records for records in tables if records.name not in embedded or not set(markers) <= set(records.frame)]
    tables += matrix.records
    joined = join_records(matrix.samples, tables, settings.id_column)
    columns = {name: joined.column(name, settings.decimal) for name in joined.frame}
    of_tables = [note for records in tables for note in records.notes]
    notes = (*opened, *matrix.notes, *of_tables, *joined.notes)
    return Files(title, expression, preparation, joined, columns, notes, matrix.transposed, markers)
