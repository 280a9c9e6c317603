"""What the sample is called where a file holds only one."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath

from prognos_core.data.cohort import Note
from prognos_core.data.errors import some
from prognos_core.data.sources.source import Source, source_name
from prognos_core.readers import vocabulary as names
from prognos_core.readers.clinical.columns import Records
from prognos_core.readers.clinical.samples import match_samples
from prognos_core.readers.expression.matrix import row_keys
from prognos_core.readers.expression.reading import sample_of_file
from prognos_core.readers.files.text import file_name, file_stem


def _without_shared(parts: Sequence[str], separators: str, at_start: bool) -> list[str]:
    """Without the words that all parts end with, and perhaps those that they start with."""
    words = [re.split(f"([{separators}])", part) for part in parts]

    def shared(step: int) -> int:
        columns = zip(*(part[::step] for part in words), strict=False)
        return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))

    start, end = shared(1) if at_start else 0, shared(-1)
    return ["".join(part[start : len(part) - end]) for part in words]


def _differing_parts(sources: Sequence[Source]) -> Iterator[list[str]]:
    """Ways to name the files, the plainest first: by the file, then by each folder above it, then by all."""
    paths = [(sample_of_file(source), *PurePath(source_name(source)).parts[-2::-1]) for source in sources]
    levels = [list(level) for level in zip(*paths, strict=False) if len(set(level)) > 1]
    for level in [*levels, ["_".join(parts[::-1]) for parts in zip(*levels, strict=True)]] if levels else []:
        yield _without_shared(level, ".", False)
        yield level
        yield _without_shared(level, "._", False)
        yield _without_shared(level, "._", True)
        yield _without_shared(level, "._ -", True)
        yield from map(list, zip(*(re.split("[._]", part) for part in level), strict=False))


def names_from_paths(sources: Sequence[Source], own: list[str], known: Collection[str]) -> list[str]:
    """The distinct names that most clinical ids match. A name inside the file comes first."""
    inside = [own] if own != list(map(sample_of_file, sources)) else []
    ways = [way for way in (*inside, *_differing_parts(sources)) if len(set(way) - {""}) == len(sources)]
    ids = list(known)
    # A running number in the files' names may match unrelated numbers in the table, so a few matches prove nothing.
    scores = [score if 2 * (score := match_samples(way, ids).score[0]) > len(way) else 0 for way in ways]
    return ways[scores.index(max(scores))] if ways else own


def names_from_sheet(sources: Sequence[Source], records: Records) -> tuple[dict[int, str], Records, str] | None:
    """A sample sheet's id for each file that it lists, its rows for them, and its column of file names."""
    files = {spelling(source): at for at, source in enumerate(sources) for spelling in (file_name, file_stem)}
    frame = records.frame
    listed = {
        name: frame[name].str.replace(r".*[/\\]", "", regex=True).map(files) for name in frame if "file" in name.lower()
    }
    column = max(listed, key=lambda name: listed[name].nunique(), default=None)
    if column is None or 2 * listed[column].nunique() <= len(sources):
        return None
    places = listed[column].dropna().astype(int).drop_duplicates().sort_values()
    rows = frame.loc[places.index]
    id_column = next((name for name in frame if name in names.SAMPLE_ID and all(rows[name])), column)
    # Two aliquots of one sample are two files under one id.
    ids = row_keys(rows[id_column].tolist())
    pairs = (f"{file_name(sources[at])} is {name}" for at, name in zip(places, ids, strict=True))
    note = Note("Samples", f"{records.name} names the files' samples: {some(pairs, 1)}.", len(ids))
    sheet = replace(records, frame=rows.assign(**{id_column: ids}), id_column=id_column, notes=(*records.notes, note))
    return dict(zip(places, ids, strict=True)), sheet, column
