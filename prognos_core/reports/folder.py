"""A result as a folder of files. Prognos replaces only what it wrote itself, and does so whole or not at all."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from prognos_core.analyses.result import Result
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.source import source_digest
from prognos_core.figures.saving.files import figure_sheet
from prognos_core.figures.saving.style import FigureStyle, checked_formats
from prognos_core.reports.first_release import COPY, first_release_files
from prognos_core.reports.html import result_html
from prognos_core.reports.tables import safe_name, table_bytes
from prognos_core.reports.wording import reworded
from prognos_core.store.archive import zipped
from prognos_core.store.disk import RECORD, refuse_others, swap, try_writing, writing

REPORT, WORD_REPORT = "report.html", "report.docx"
NOT_SAVED = "figures/not_saved.txt"


def _record_bytes(record: Mapping[str, Any], digests: Mapping[str, str]) -> bytes:
    """provenance.json. It lists the folder's files by SHA-256, and itself by that of its other content."""
    own = hashlib.sha256(json.dumps([record, digests], sort_keys=True).encode()).hexdigest()
    return json.dumps({**record, "files": {**digests, RECORD: own}}, indent=2).encode()


def _is_plain_file(folder: Path, name: str) -> bool:
    """Inside the folder, and not through a link."""
    path = folder.resolve() / name
    return path.is_file() and path.resolve() == path and path.is_relative_to(folder.resolve())


def _recorded(folder: Path) -> tuple[dict[str, bool], bool]:
    """For each file that provenance.json claims, whether it is as it was written; and whether that is proven."""
    if not _is_plain_file(folder, RECORD):
        return {}, True
    content = (folder / RECORD).read_bytes()
    try:
        record = json.loads(content)
        if "prognos" not in record["versions"]:
            return {}, True
        if "files" not in record:
            return first_release_files(folder, record), False
        digests = dict(record.pop("files"))
        del digests[RECORD]
    except ValueError, LookupError, TypeError:
        return {}, True
    present = [name for name in digests if _is_plain_file(folder, name)]
    intact = {name: source_digest(folder / name) == digests[name] for name in present}
    return intact | {RECORD: _record_bytes(record, digests) == content}, True


def check_folder(folder: Path, inputs: Iterable[Path] = (), word: bool = False) -> tuple[list[str], bool]:
    """Refuse a folder that cannot take a result. Gives the earlier result's files, and whether digests prove them."""
    with writing(folder):
        if folder.is_file():
            raise PrognosError(f"{folder} is a file. Name a folder.")
        try_writing(folder)
        recorded, proven = _recorded(folder)
        intact = {name: same for name, same in recorded.items() if _is_plain_file(folder, name)}
        needed = set(map(os.path.realpath, inputs))
        if read := [name for name in intact if os.path.realpath(folder / name) in needed]:
            raise PrognosError(f"Writing to {folder} would replace the input {some(read)}. Name another folder.")
        if edited := [name for name, same in intact.items() if not same]:
            raise PrognosError(
                f"The earlier result in {folder} was changed after Prognos wrote it: {some(edited)}. "
                "Move or delete what was changed, or name another folder."
            )
        refuse_others(folder, (RECORD, REPORT, *([WORD_REPORT] if word else [])), intact)
    return list(intact), proven


def figure_files(result: Result, formats: Sequence[str], style: FigureStyle | None) -> Iterator[tuple[str, bytes]]:
    """A figure that cannot be saved in this style must not cost the result, so a text file gives the reason."""
    faults = []
    for name in result.figures if formats else ():
        sheet = None
        for file_format in formats:
            path = f"figures/{safe_name(name)}.{file_format}"
            try:
                sheet = sheet or figure_sheet(result.figures[name], style)
                yield path, sheet.file(file_format)
            except PrognosError as error:
                faults.append(f"{path}: {error}\n")
    if faults:
        yield NOT_SAVED, "".join(faults).encode()


def _contents(result: Result, report: bool, word: bool) -> Iterator[tuple[str, bytes]]:
    for name, table in reworded(result).tables.items():
        yield f"{name}.tsv", table_bytes(table)
    yield from ((safe_name(name), content) for name, content in result.files.items())
    yield from ((f"inputs/{safe_name(upload.name)}", upload.content) for upload in result.uploads)
    if report:
        yield REPORT, result_html(result).encode()
    if word:
        from prognos_core.reports.word import result_word

        yield WORD_REPORT, result_word(result)


def result_files(
    result: Result,
    report: bool = True,
    figures: Sequence[str] = (),
    style: FigureStyle | None = None,
    word: bool = False,
) -> Iterator[tuple[str, bytes]]:
    worded, digests = reworded(result), {}
    for name, content in chain(_contents(result, report, word), figure_files(result, figures, style)):
        digests[name] = hashlib.sha256(content).hexdigest()
        yield name, content
    record = {"summary": worded.summary, "notes": worded.notes, "command": result.provenance.command}
    yield RECORD, _record_bytes(record | asdict(result.provenance), digests)


def write_result(
    result: Result,
    folder: Path | str,
    keep: Iterable[Path] = (),
    figures: str | Sequence[str] = (),
    style: FigureStyle | None = None,
    word: bool = False,
) -> None:
    """Every table as TSV, any further files, the provenance, and report.html, in the place of an earlier result.

    With `figures`, such as 'pdf,svg,png', every figure is also saved in those formats and in this `style`.
    With `word`, the report is also written as report.docx.

    Raises:
        PrognosError: The folder cannot be written to, or a file that is not Prognos's own, was edited, is an input
            or is in `keep` would be lost. The folder is then as it was.
    """
    folder = Path(folder)
    earlier, proven = check_folder(folder, [*keep, *map(Path, result.provenance.inputs)], word)
    files: Iterable[tuple[str, bytes]] = result_files(result, figures=checked_formats(figures), style=style, word=word)
    with writing(folder):
        if not proven:
            files = [*files, (COPY, zipped((name, (folder / name).read_bytes()) for name in earlier))]
        swap(folder, files, earlier)
