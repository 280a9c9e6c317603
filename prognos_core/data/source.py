"""An input file, on disk or in memory."""

import hashlib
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


def source_name(source: Source) -> str:
    """The source as one would type it on the command line."""
    return source.name if isinstance(source, Upload) else str(source)


def source_digest(source: Source) -> str:
    """SHA-256 of the file. A bundled item is fixed by the version of Prognos."""
    if isinstance(source, Upload):
        return source.digest
    if not Path(source).is_file():
        return "bundled"
    with Path(source).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
