"""Fingerprints as the cells of a table's column. Each cell stands alone, so rows may be sorted, deleted or merged."""

import hashlib
import math
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

import numpy as np

from prognos_core.stats.samples.fingerprints import ENOUGH_GENES, Fingerprints

_GENES_PER_CELL = 48
_LONGEST_CELL = 30_000  # Spreadsheets cut a cell at 32,767 characters.


def _text(values: np.ndarray) -> str:
    return b64encode(values.tobytes(), b"-_").decode().rstrip("=")


def _array(text: str, kind: str) -> np.ndarray:
    return np.frombuffer(b64decode(text + "==", b"-_"), kind)


def to_cells(prints: Fingerprints, rows: int) -> list[str]:
    """One text per row: the first rows hold all patients' bits for some of the genes, and the rest are empty."""
    bits = np.packbits(np.unpackbits(prints.sides, axis=1, count=len(prints.genes)).T, axis=1)
    genes = [(gene, f"{cut}~{_text(row)}") for gene, cut, row in zip(prints.genes, prints.cuts, bits, strict=True)]
    room = _LONGEST_CELL // (prints.patients // 6 + 40) + 1
    size = min(max(_GENES_PER_CELL, math.ceil(len(genes) / max(rows, 1))), room)
    cohort = hashlib.sha256(prints.sides.tobytes() + prints.digests.tobytes()).hexdigest()[:8]
    # Digests matter only where genes or patients are few.
    digests = _text(prints.digests) if min(len(genes), prints.patients) < ENOUGH_GENES else ""

    def cell(start: int) -> str:
        head = {"cohort": cohort, "patients": prints.patients, "from": start, "copies": "" if start else digests}
        return urlencode([*head.items(), *genes[start : start + size]])

    return [cell(row * size) if row * size < len(genes) else "" for row in range(rows)]


def _read(cell: str) -> tuple[tuple[str, int], int, Fingerprints]:
    """The cohort, the place among its genes, and these genes' part, whose bits are not yet packed."""
    (_, cohort), (_, patients), (_, start), (_, digests), *entries = parse_qsl(cell, keep_blank_values=True)
    cuts, bits = zip(*(entry.split("~") for _, entry in entries), strict=True)
    sides = np.unpackbits(np.stack([_array(text, "u1") for text in bits]), axis=1)
    if not 0 <= sides.shape[1] - int(patients) < 8:
        raise ValueError("not one bit for each patient")
    genes = tuple(gene for gene, _ in entries)
    part = Fingerprints(genes, np.array(cuts, float), sides[:, : int(patients)].T, _array(digests, "<i8"))
    return (cohort, int(patients)), int(start), part


def from_cells(cells: Iterable[str]) -> list[Fingerprints]:
    """One for each cohort that the cells tell of. A damaged cell counts as lost."""
    cohorts: dict[tuple[str, int], dict[int, Fingerprints]] = defaultdict(dict)
    for cell in cells:
        with suppress(ValueError):
            cohort, start, part = _read(cell)
            cohorts[cohort][start] = part
    return [
        Fingerprints(
            tuple(gene for part in parts for gene in part.genes),
            np.concatenate([part.cuts for part in parts]),
            np.packbits(np.hstack([part.sides for part in parts]), axis=1),
            parts[0].digests,
        )
        for parts in ([found[start] for start in sorted(found)] for found in cohorts.values())
    ]
