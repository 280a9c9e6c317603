"""A result as a folder or a zip of files."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from prognos_core.analyses.result import Result
from prognos_core.data.errors import PrognosError
from prognos_core.export.html import result_html
from prognos_core.export.tables import safe_name, table_bytes
from prognos_core.frozen.archive import zipped

__all__ = ["result_files", "write_atomically", "write_result", "zipped"]


def result_files(result: Result, report: bool = True) -> Iterator[tuple[str, bytes]]:
    for name, table in result.tables.items():
        yield f"{name}.tsv", table_bytes(table)
    yield from ((safe_name(name), content) for name, content in result.files.items())
    yield from ((f"inputs/{safe_name(upload.name)}", upload.content) for upload in result.uploads)
    record = {"summary": result.summary, "notes": result.notes, "command": result.provenance.command}
    yield "provenance.json", json.dumps(record | asdict(result.provenance), indent=2).encode()
    if report:
        yield "report.html", result_html(result).encode()


def write_atomically(path: Path, content: bytes) -> None:
    """The file is whole or as it was, never half written."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            partial = Path(folder) / path.name
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    except OSError as error:
        raise PrognosError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def write_result(result: Result, folder: Path | str, keep: Iterable[Path] = ()) -> None:
    """Every table as TSV, any further files, the provenance, and report.html. Files in `keep` are safe."""
    names = [*(f"{name}.tsv" for name in result.tables), *map(safe_name, result.files)]
    if clash := {(Path(folder) / name).resolve() for name in names} & {path.resolve() for path in keep}:
        raise PrognosError(f"Writing to {folder} would overwrite the input {min(clash).name}. Name another folder.")
    for name, content in result_files(result):
        write_atomically(Path(folder) / name, content)
