"""An input file, on disk or in memory."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class Upload:
    """A file that exists only in memory: uploaded or pasted."""

    name: str
    content: bytes = field(repr=False)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


# A str is the name of a bundled item where there is one, else a path.
Source = Upload | Path | str


def names_column(source: object) -> bool:
    """Where a clinical column may stand for a file, it is written clinical:NAME. That never leads into a folder."""
    return isinstance(source, str) and source.startswith("clinical:") and ".." not in source


def source_name(source: Source) -> str:
    """The source as one would type it on the command line."""
    return source.name if isinstance(source, Upload) else str(source)


def files_in(folder: Path | str) -> Iterator[Path]:
    """The files at any depth, except hidden ones. Links to folders are not followed."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (path for name in names if not name.startswith(".") and (path := Path(parent, name)).is_file())


def source_digest(source: Source) -> str:
    """SHA-256 of the file, or of a folder's names and files. A bundled item is fixed by the version of Prognos."""
    if isinstance(source, Upload):
        return source.digest
    if Path(source).is_dir():
        listing = [(path.relative_to(source).as_posix(), source_digest(path)) for path in sorted(files_in(source))]
        return hashlib.sha256(repr(listing).encode()).hexdigest()
    if not Path(source).is_file():
        return "bundled"
    with Path(source).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
