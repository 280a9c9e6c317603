"""One workspace on the disk: an index, and a file for each matrix, cohort, result and upload that it names.

A part is named after its content and written once. The index is replaced last, in one step, so a save that is cut
short leaves the one before it whole.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.sources.source import Upload
from prognos_core.project import CODEC, FORMAT, Project, opened, portable, untold
from prognos_core.store.codec import Codec, Kind

INDEX = "index"
# It is written while a page is being drawn, so time counts for more than room.
_FORMAT = replace(FORMAT, name="Prognos saved work", largest_deflated=100_000)
# What each holder keeps in files of their own. So a new name for a cohort does not write its matrix again.
_APART: dict[type, tuple[type, ...]] = {
    Project: (Result, Cohort, Upload),
    Result: (Cohort, Upload),
    Cohort: (pd.DataFrame,),
}


@dataclass(frozen=True, eq=False)
class _Part:
    value: Any
    name: str
    inner: list[_Part]


def _with_inner(parts: Iterable[_Part]) -> Iterator[_Part]:
    for part in parts:
        yield part
        yield from _with_inner(part.inner)


def write_whole(path: Path, content: bytes) -> None:
    """Readable by this account alone."""
    handle, scratch = tempfile.mkstemp(".writing", dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(handle)
        os.replace(scratch, path)
    finally:
        Path(scratch).unlink(missing_ok=True)


def _sync_names(folder: Path) -> None:
    """So that a power cut cannot keep a later step and lose an earlier one. Windows cannot open a folder."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


class WorkFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._parts = path, path / "parts"
        self._known: dict[int, _Part] = {}  # by the id of the value, which never changes once it is in a workspace
        self._read: dict[str, _Part] = {}
        self._index = b""

    def _codec(self, holder: type, found: list[_Part]) -> Codec:
        """Adds the parts that it meets to `found`."""

        def write(kind: type, value: Any) -> str:
            found.append(self._known.get(id(value)) or self._write_part(kind, value))
            return found[-1].name

        def read(kind: type, name: str) -> Any:
            found.append(self._read.get(name) or self._read_part(kind, name))
            return found[-1].value

        apart = {
            f"part {place}": Kind(kind, partial(write, kind), partial(read, kind))
            for place, kind in (("result", Result), ("cohort", Cohort), ("upload", Upload), ("table", pd.DataFrame))
            if kind in _APART.get(holder, ())
        }
        return Codec(_FORMAT, CODEC.names, {**apart, **CODEC.kinds})

    def _write_part(self, kind: type, value: Any) -> _Part:
        inner: list[_Part] = []
        content = self._codec(kind, inner).dump(untold(value) if kind is Result else value)
        path = self._parts / hashlib.sha256(content).hexdigest()[:32]
        if not path.exists():
            write_whole(path, content)
        return self._known.setdefault(id(value), _Part(value, path.name, inner))

    def _read_part(self, kind: type, name: str) -> _Part:
        inner: list[_Part] = []
        return self._read.setdefault(name, _Part(self._codec(kind, inner).load(self._parts / name), name, inner))

    def write(self, projects: list[Project]) -> None:
        self._parts.mkdir(0o700, exist_ok=True)
        present = set(os.listdir(self._parts))
        if any(part.name not in present for part in self._known.values()):
            self._known, self._index = {}, b""
        found: list[_Part] = []
        index = self._codec(Project, found).dump([portable(project) for project in projects])
        self._known = {id(part.value): part for part in _with_inner(found)}
        if index == self._index:
            return
        _sync_names(self._parts)
        write_whole(self.path / INDEX, index)
        _sync_names(self.path)
        self._index = index
        for name in set(os.listdir(self._parts)) - {part.name for part in self._known.values()}:
            (self._parts / name).unlink()
        for scratch in self.path.glob("*.writing"):
            scratch.unlink()

    def read(self) -> list[Project]:
        found: list[_Part] = []
        projects = self._codec(Project, found).load(self.path / INDEX)
        self._read, self._known = {}, {id(part.value): part for part in _with_inner(found)}
        return [opened(project) for project in projects]
