"""Any input file as lines of text, read as a stream and within the limits."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Note
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.source import Source, Upload, source_name
from prognos_core.readers.files.limits import check_limit, check_unpacked

_CHUNK = 1 << 20
_SUFFIXES = re.compile(
    r"(\.(gz|zip|tar|tgz|tsv|csv|txt|tab|gct|gmt|grp|sif|graphml|xlsx?|parquet|h5ad|sav|dta))+$", re.I
)


@dataclass(frozen=True)
class Text:
    """`lines` starts afresh on each call. `most_lines` is an upper bound on their number.

    `typed` is the same table with the values that it had in Python, indexed by line. They outrank the text.
    """

    name: str
    lines: Callable[[], Iterator[str]]
    most_lines: int
    delimiter: str | None = None
    notes: tuple[Note, ...] = ()
    typed: pd.DataFrame | None = None


def file_name(source: Source) -> str:
    return Path(source_name(source)).name


def file_stem(source: Source) -> str:
    return _SUFFIXES.sub("", file_name(source)) or file_name(source)


def open_bytes(source: Source) -> IO[bytes]:
    if isinstance(source, Upload):
        return io.BytesIO(source.content)
    try:
        return Path(source).open("rb")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise PrognosError(f"Cannot open {source}: {cause}. Check the name and the folder.") from None


def check_source(source: Source, library: Iterable[str]) -> None:
    if isinstance(source, str) and not os.path.exists(source):
        raise PrognosError(f"'{source}' is neither a file nor one of the bundled: {some(library, 20)}.")


def file_size(source: Source) -> int:
    with open_bytes(source) as file:
        if not file.seekable():
            raise PrognosError(f"{source_name(source)} is a pipe. Save its content to a file and give that.")
        size = file.seek(0, io.SEEK_END)
    check_limit(file_name(source), "bytes", size)
    return size


@contextmanager
def unpacked(source: Source) -> Iterator[Any]:
    with open_bytes(source) as file:
        zipped = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        try:
            yield gzip.GzipFile(fileobj=file) if zipped else file
        except EOFError, OSError, zlib.error:
            raise PrognosError(
                f"{file_name(source)} is cut short or damaged and cannot be unpacked. Download or save it again."
            ) from None
        except UnicodeError:
            raise _not_text(source) from None


def _not_text(source: Source) -> PrognosError:
    return PrognosError(
        f"{file_name(source)} is not a table that Prognos can read: it is not text in UTF-8, UTF-16 or "
        "Windows-1252. Save it as CSV (UTF-8), TSV, xlsx or Parquet; of archives, zip and tar.gz are read."
    )


def _survey(source: Source) -> tuple[int, bytes]:
    """Enforce the limits before any parsing. Gives a bound on the lines, and bytes that show the encoding."""
    name, size = file_name(source), file_size(source)
    total = lines = unbroken = 0
    telling = b""
    with unpacked(source) as file:
        while chunk := file.read(_CHUNK):
            while chunk[-1] > 127 and len(chunk) < 2 * _CHUNK and (more := file.read(64)):
                chunk += more  # so that no character is cut in two
            if not telling and not chunk.isascii():
                telling = chunk
            total += len(chunk)
            lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == 10))
            lines += chunk.count(b"\r") - chunk.count(b"\r\n") if b"\r" in chunk else 0
            unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
            check_unpacked(name, size, total)
            check_limit(name, "rows", lines)
            check_limit(name, "bytes in one line", unbroken)
    return lines + 1, telling


def _encoding(telling: bytes) -> str | None:
    from bs4.dammit import UnicodeDammit  # slow to import, and ASCII needs none

    return UnicodeDammit(telling, user_encodings=["utf-8", "windows-1252"]).original_encoding


def read_text(source: Source) -> Text:
    """A text file, gzipped or not."""
    most_lines, telling = _survey(source)
    encoding = _encoding(telling) if telling else "utf-8"

    def lines() -> Iterator[str]:
        with unpacked(source) as file, io.TextIOWrapper(file, encoding) as stream:
            for line in stream:
                if "\0" in line:
                    raise _not_text(source)
                yield line.removeprefix("\ufeff")

    return Text(file_name(source), lines, most_lines)
