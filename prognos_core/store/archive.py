"""The container of model and project files: a zip of JSON and plain arrays, with a checksum and limits."""

import hashlib
import io
import json
import math
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Source
from prognos_core.readers.files.text import file_name, file_size, open_bytes
from prognos_core.store.migrations import VERSION
from prognos_core.version import __version__

SUFFIX = ".prognos"
MANIFEST = "manifest.json"
CONTENT = "content.json"
MOST_MEMBERS = 50_000
_LARGEST_MANIFEST = 10_000
_LARGEST_DEFLATED = 20_000_000
_PLAIN_KINDS = "biuf"


class Refused(PrognosError):
    """A reason that is more telling than "damaged"."""


@dataclass(frozen=True)
class Format:
    """`largest` bounds the bytes of the file, packed and unpacked; `largest_json` those of its JSON.

    A matrix of more than `largest_deflated` bytes is stored as it is: it hardly shrinks, and trying is slow.
    """

    name: str
    notice: str
    largest: int
    largest_json: int
    largest_deflated: int = _LARGEST_DEFLATED


def checksum(members: Mapping[str, bytes]) -> str:
    lines = (f"{hashlib.sha256(members[name]).hexdigest()}  {name}\n" for name in sorted(members))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def array_bytes(array: np.ndarray) -> bytes:
    if array.dtype.kind not in _PLAIN_KINDS:
        raise TypeError(f"An array of {array.dtype} cannot be stored.")
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version=(1, 0), allow_pickle=False)
    return file.getvalue()


def read_array(content: bytes) -> np.ndarray:
    """The header is checked first, because NumPy allocates whatever it announces."""
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    fits = math.prod(shape) * dtype.itemsize == len(content) - file.tell()
    if dtype.kind not in _PLAIN_KINDS or not fits or max(shape, default=0) > max(len(content), 10**7):
        raise ValueError("not a plain array")
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def zipped(files: Iterable[tuple[str, bytes]], largest_deflated: int = _LARGEST_DEFLATED) -> bytes:
    """Members carry no date, so that the same content gives the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files:
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            stored = name.endswith(".npy") and len(content) > largest_deflated
            archive.writestr(member, content, zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED, 3)
    return buffer.getvalue()


def check_size(name: str, amount: int, limit: int, what: str = "bytes") -> None:
    if amount > limit:
        raise Refused(f"{name} is past the limit of {limit:,} {what}. Make it again with fewer genes or results.")


def _check_members(name: str, kind: Format, sizes: list[tuple[str, int]]) -> None:
    check_size(name, len(sizes), MOST_MEMBERS, "parts")
    check_size(name, sum(size for _, size in sizes), kind.largest, "unpacked bytes")
    check_size(name, sum(size for member, size in sizes if member == CONTENT), kind.largest_json, "bytes of JSON")


def pack(kind: Format, members: Mapping[str, bytes]) -> bytes:
    """A file that could not be opened again is not written."""
    manifest = {
        "format": kind.name,
        "version": VERSION,
        "notice": kind.notice,
        "written_by": __version__,
        "sha256": checksum(members),
    }
    files = [(MANIFEST, json.dumps(manifest, indent=2).encode()), *members.items()]
    _check_members(f"The {kind.name} file", kind, [(name, len(content)) for name, content in files])
    return zipped(files, kind.largest_deflated)


@contextmanager
def refusing(source: Source, kind: Format) -> Iterator[None]:
    """Whatever goes wrong while a file is opened is the file's fault."""
    check_size(file_name(source), file_size(source), kind.largest)
    try:
        yield
    except Refused:
        raise
    except Exception:
        raise Refused(
            f"{file_name(source)} is damaged, has been edited, or is not a {kind.name} file. "
            "Copy it again from where it came, or make it anew."
        ) from None


def unpack(source: Source, kind: Format) -> tuple[dict[str, bytes], int]:
    """The checked members, and their format's version. Call it inside `refusing`."""
    name = file_name(source)
    with open_bytes(source) as file, zipfile.ZipFile(file) as archive:

        def read(member: zipfile.ZipInfo) -> bytes:
            # Only with these methods, and a size to read, does zipfile unpack no more than was announced.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("unknown compression")
            with archive.open(member) as stream:
                return stream.read(member.file_size)

        check_size(name, archive.getinfo(MANIFEST).file_size, _LARGEST_MANIFEST, "bytes in its manifest")
        manifest = json.loads(read(archive.getinfo(MANIFEST)))
        if manifest["format"] != kind.name:
            raise Refused(
                f"{name} is a {manifest['format']!s:.30} file, and this needs a {kind.name} file. "
                "Models open on the Patient page, projects on the Report page."
            )
        if manifest["version"] > VERSION:
            raise Refused(
                f"{name} is from a newer Prognos: its format is version {manifest['version']}, and this "
                f"Prognos ({__version__}) reads up to version {VERSION}. Update Prognos."
            )
        listed = archive.infolist()
        _check_members(name, kind, [(member.filename, member.file_size) for member in listed])
        members = {member.filename: read(member) for member in listed if member.filename != MANIFEST}
    if checksum(members) != manifest["sha256"] or manifest["version"] < 1:
        raise ValueError("wrong checksum")
    return members, manifest["version"]
