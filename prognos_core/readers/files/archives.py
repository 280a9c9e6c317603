"""The files in a folder, zip or tar archive. Archives are unpacked in memory, within the limits."""

import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import IO, Any

from prognos_core.data.sources.source import Source, Upload, files_in, source_name
from prognos_core.readers.files.containers import reading
from prognos_core.readers.files.limits import check_limit, check_unpacked
from prognos_core.readers.files.text import file_name, file_size, open_bytes, unpacked

_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.gz)$", re.I)
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/|~\$)")


def _kind(source: Source) -> str:
    """'folder', 'zip' or 'tar'; empty for anything else, a workbook too."""
    if not isinstance(source, Upload) and Path(source).is_dir():
        return "folder"
    file_size(source)  # refuses a pipe, which this read would drain
    with unpacked(source) as file:
        start = file.read(262)
    if not start.startswith(b"PK\x03\x04"):
        return "tar" if start[257:] == b"ustar" else ""
    with (
        reading(file_name(source), "a workbook or an archive"),
        open_bytes(source) as raw,
        zipfile.ZipFile(raw) as book,
    ):
        return "" if {"[Content_Types].xml", "mimetype"} & set(book.namelist()) else "zip"


def is_download(source: Source) -> bool:
    return bool(_kind(source))


@dataclass
class _Budget:
    """What one download has used up, archives within it included."""

    name: str
    packed: int = 0
    unpacked: int = 0
    files: int = 0

    def add_bytes(self, count: int) -> None:
        self.unpacked += count
        check_unpacked(self.name, self.packed, self.unpacked)

    def read(self, file: IO[bytes], size: int) -> bytes:
        self.add_bytes(len(data := file.read(size)))
        return data

    def add_file(self) -> None:
        self.files += 1
        check_limit(self.name, "files in a folder or archive", self.files)


def _members(source: Source, kind: str, budget: _Budget, wanted: Callable[[str], bool]) -> list[Upload]:
    """An archive's regular files. Nothing is written to disk, so their paths are only names."""
    found = []

    def take(path: str, open_member: Callable[[Any], Any], member: Any) -> None:
        if not _HIDDEN.search(path := path.replace("\\", "/")):
            budget.add_file()
            content = open_member(member).read() if _ARCHIVE.search(path) or wanted(path) else b""
            found.append(Upload(f"{source_name(source)}/{PurePosixPath(path)}", content))

    with reading(file_name(source), "an archive"), unpacked(source) as file:
        if kind == "zip":
            with zipfile.ZipFile(file) as archive:
                budget.add_bytes(sum(entry.file_size for entry in archive.infolist()))
                for entry in archive.infolist():
                    if not entry.is_dir():
                        take(entry.filename, archive.open, entry)
        else:
            # A tar's headers and the members that are skipped count as well.
            stream: Any = SimpleNamespace(read=partial(budget.read, file))
            with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as tar:
                for member in tar:
                    if member.isfile() and not member.issparse():
                        take(member.name, tar.extractfile, member)
                    else:
                        check_limit(budget.name, "files in a folder or archive", len(tar.members) // 2)  # type: ignore[attr-defined]
    return found


def _contents(source: Source, wanted: Callable[[str], bool], budget: _Budget, depth: int) -> Iterator[Source]:
    kind = _kind(source)
    found: list[Source] = []
    if kind == "folder":
        for path in files_in(source_name(source)):
            budget.add_file()
            found.append(path)
    elif kind:
        check_limit(budget.name, "archives within one another", depth := depth + 1)
        budget.packed += file_size(source) if depth == 1 else 0
        found += _members(source, kind, budget, wanted)
    else:
        yield source
    for file in sorted(found, key=source_name):
        yield from _contents(file, wanted, budget, depth) if _ARCHIVE.search(file_name(file)) else [file]


def contents(source: Source, wanted: Callable[[str], bool]) -> list[Source]:
    """Every file at any depth, in order of name. Members whose path is not `wanted` are left empty."""
    return list(_contents(source, wanted, _Budget(file_name(source)), 0))
