"""Signatures and gene sets, from the bundled library, files or pasted text."""

import re
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.paths import ASSETS
from prognos_core.data.signature import FINGERPRINTS, Signature
from prognos_core.data.sources.objects import as_source
from prognos_core.data.sources.source import Source
from prognos_core.readers import vocabulary as names
from prognos_core.readers.clinical.levels import as_text, read_column
from prognos_core.readers.files.cells import NO_ID, clean, is_number, to_numbers
from prognos_core.readers.files.containers import open_text
from prognos_core.readers.files.limits import check_limit
from prognos_core.readers.files.table import Table, find_delimiter, is_comment, read_table, split_rows
from prognos_core.readers.files.text import Text, check_source, file_stem
from prognos_core.readers.genes.symbols import PROTEIN, translate
from prognos_core.readers.genes.typed_lists import CLASS, HEADING, ONE_CLASS, TOTAL, as_columns, gene_share, read_lists

SIGNATURES = {
    "vantveer_er": "Breast: ER status (van 't Veer 2002)",
    "vantveer_metastasis": "Breast: metastasis, good or poor (van 't Veer 2002)",
    "sotiriou_grade": "Breast: genomic grade (Sotiriou 2006)",
    "smid_breast_subtypes": "Breast: five molecular subtypes (Smid 2008)",
    "golub_all_aml": "Leukaemia: ALL or AML (Golub 1999)",
    "hoshida_liver_survival": "Liver: survival, good or poor (Hoshida 2008)",
    "hoshida_liver_subclass": "Liver: subclasses S1 to S3 (Hoshida 2009)",
}
GENE_SETS = {"msigdb_selection": "117 cancer gene sets from MSigDB"}

_WEIGHT = names.Names(
    r"weights?|^wt?$|score|coeff?(icient)?s?|betas?|^estimate$|^sign$|log2?_?fc|lfc|(log2?)?fold(change)?|correlation"
)
_RATIO = names.Names(r"^(hr|or|(hazard|odds)_?ratios?|exp_?(coef|beta|b))(_?values?)?$")
_LOG_RATIO = names.Names(r"^(ln|log)_?(hr|or|(hazard|odds)_?ratios?)$")
_REMARK = names.Names("notes?|comments?|remarks?")


def _is_gmt(text: Text) -> bool:
    """A set's name, a description, then genes. No other format has a run of genes in one row."""
    if re.search(r"\.gmt(\.gz)?$", text.name, re.I):
        return True
    rows = [cells for _, cells in islice(split_rows(text, text.delimiter or "\t"), 5) if not is_comment(cells)]
    return bool(rows) and all(
        len(row) > 3
        and translate(row[:2]).share < 1
        and translate(filter(None, row[2:50])).share > 0.6
        and not any(map(is_number, row[1:2]))
        and not (translate(row[:1]).share and any(map(is_number, row[2:4])))
        for row in rows
    )


def _gmt(text: Text) -> pd.DataFrame:
    pairs: list[tuple[str, str]] = []
    delimiter = "\t" if any("\t" in line for line in islice(text.lines(), 50)) else find_delimiter(text)
    for line, cells in split_rows(text, delimiter):
        if is_comment(cells):
            continue
        if not cells[0] or not any(cells[2:]):
            raise PrognosError(
                f"{text.name}, line {line}: a GMT line needs a set's name, a description and genes, between tabs."
            )
        pairs += [(gene, cells[0]) for gene in cells[2:] if gene]
        check_limit(text.name, "rows", len(pairs))
    return pd.DataFrame(pairs, columns=["gene", "class"])


def _names_genes(name: str) -> bool:
    return name in names.GENE_ID or name in names.PROBE_ID


def _roles(table: Table, named: bool) -> tuple[list[int], int | None, int | None]:
    """The columns of ids, class and weight: by their names, else by what they hold."""
    header = table.header
    free = [at for at in range(len(header)) if any(table.column(at)) and (header[at] or not named)]
    free = [at for at in free if header[at] != FINGERPRINTS]
    unnamed = [at for at in free if header[at] not in CLASS and header[at] not in _WEIGHT]
    ids = [at for at in free if _names_genes(header[at])] or unnamed[:1]
    if named and not any(map(_names_genes, header)) and not header[0]:
        ids = [0]  # R's row names
    elif ids and ids == unnamed[:1] and not named and len(set(first := table.column(ids[0]))) <= len(first) / 2:
        # The class comes before the gene.
        ids = [max(unnamed, key=lambda at: table.holds_words(at) and gene_share(table.column(at)))]
    if not ids:
        raise PrognosError(f"{table.name} has no column of genes; its columns are {some(header)}. Add one.")
    weights = [at for at in free if at not in ids and any(header[at] in kind for kind in (_WEIGHT, _LOG_RATIO, _RATIO))]
    weight = min(weights, key=lambda at: header[at] in _RATIO, default=None)
    label = next((at for at in free if header[at] in CLASS and at not in (*ids, weight)), None)
    unclaimed = [at for at in free if at not in (*ids, weight, label) and header[at] not in _REMARK]
    if label is None and unclaimed:

        def few(at: int) -> bool:
            cells = table.column(at)
            return all(c.isdigit() or not is_number(c) for c in cells) and len(set(cells)) <= max(len(cells) / 2, 2)

        label = next(filter(few, unclaimed[::-1] if len(header) == 3 and table.holds_words(2) else unclaimed), None)
        if len(header) == 4 and few(2) and not table.holds_words(2) and not table.holds_words(3):
            return [0, 1], 2, 3  # GenePattern's four columns, whatever their names
        if label is None and table.holds_words(unclaimed[0]) and translate(table.column(unclaimed[0])).share < 0.5:
            label = unclaimed[0] if len(table.head) < 10 else None
    rest = [at for at in unclaimed if at != label]
    if weight is None and len(rest) == 1 and not table.holds_words(rest[0]) and not named:
        weight = rest[0]
    return ids, label, weight


def _without_totals(cells: pd.DataFrame, genes: int, notes: list[str]) -> pd.DataFrame:
    """'Total' stands where a gene would, or in the first column with a count in the gene's place."""
    counted = cells.iloc[:, 0].str.fullmatch(TOTAL) & cells[genes].str.fullmatch(r"\d*")
    totals = counted | cells[genes].str.fullmatch(TOTAL)
    notes += [f"Line {line} is a total and no gene, and was left out." for line in cells.index[totals]]
    return cells[~totals]


def _columns(table: Table, named: bool, notes: list[str]) -> pd.DataFrame:
    ids, label, weight = _roles(table, named)
    prints = table.header.index(FINGERPRINTS) if FINGERPRINTS in table.header else None
    used = {*ids, label, weight, prints}
    cells = table.read(sorted(at for at in used if at is not None), ragged=True)[0]
    cells = _without_totals(cells, ids[0], notes)
    cells = cells[(cells[ids] != "").any(axis=1)]
    best = max(ids[::-1], key=lambda at: round(translate(cells[at]).share, 1))
    frame = pd.DataFrame({"gene": cells[best].mask(cells[best].isin(NO_ID), cells[ids[0]])})
    if best != ids[0]:
        frame["probe"] = cells[ids[0]]
        if not translate(cells[best]).share:
            frame["gene"] = frame.pop("probe")
    if prints is not None:
        frame[FINGERPRINTS] = cells[prints]
    if weight is not None:
        if (typed := table.text.typed) is not None and typed.dtypes.iloc[weight].kind == "f":
            frame["weight"] = typed.iloc[:, weight].astype(float)
        else:
            frame["weight"] = to_numbers(pa.array(cells[weight], pa.string()), table.decimal, table.name)[0]
        if table.header[weight] in _RATIO:
            frame["weight"] = np.log(frame["weight"].where(frame["weight"] > 0))
            notes.append(f"The column '{table.header[weight]}' holds ratios, so the weights are its logarithms.")
    if label is not None and (title := table.header[label]) and title not in CLASS:
        notes.append(f"The column '{title}' was taken as the class.")
    if unused := [name for at, name in enumerate(table.header) if name and at not in used]:
        hint = "" if weight is not None else " To weight the genes by one, name it 'weight'."
        notes.append(f"Columns of the signature that were not used: {some(unused)}.{hint}")
    if label is not None:
        frame["class"] = as_text(read_column(cells[label], "point", table.name).values).fillna(cells[label])
    else:
        signed = "weight" in frame and frame["weight"].min() < 0 < frame["weight"].max()
        frame["class"] = np.where(frame["weight"] < 0, "negative", "positive") if signed else ONE_CLASS
    for at, what, bad in (
        (label, "class", frame["class"] == ""),
        (weight, "weight", ~np.isfinite(frame.get("weight", 0))),
    ):
        if at is not None and bad.any():
            line = bad.idxmax()
            raise PrognosError(
                f"{table.name}, line {line}: the {what} of {frame.at[line, 'gene']} is "
                f"'{cells.at[line, at]}'. Give every marker a {what}, or delete the line."
            )
    return frame


def _has_names(table: Table) -> bool:
    """Whether the first row says which column is which. 'Group_A' beside a gene, or above genes, is a class."""
    header, columns = table.header, range(len(table.header))
    if any(map(is_number, header)) or any(map(_names_genes, header)):
        return not any(map(is_number, header))
    genes = [at for at in columns if table.holds_words(at) and gene_share(filter(None, table.column(at))) > 0.5]
    data = any(gene_share([header[at]]) for at in genes) or any(
        header[at] and header[at] in table.column(at) for at in columns
    )
    lists = len(genes) == len(header) and len(set(table.column(genes[-1]))) > len(table.head) / 2
    return any(name in CLASS or name in _WEIGHT for name in header) and not data and not lists


def _markers(text: Text, notes: list[str]) -> pd.DataFrame:
    """Gene and class, perhaps with weight and probe, from whichever format this is. Adds to `notes`."""
    text = as_columns(text, notes)
    if _is_gmt(text):
        return _gmt(text)
    first = next((line for line in map(clean, text.lines()) if line and not line.startswith("#")), "")
    if not first:
        return read_lists(text, notes)
    table = read_table(text)
    header, width = table.header, len(table.header)
    if (
        not table.head
        and not gene_share(header)
        and all(_names_genes(name) or name in CLASS or name in _WEIGHT for name in header)
    ):
        return pd.DataFrame()
    if _has_names(table) and width > 1 and ":" not in header[0] and (table.head or not translate(header).share):
        return _columns(table, True, notes)
    if width < 2 or not table.head or HEADING.fullmatch(first):
        return read_lists(text, notes)
    shares = [
        gene_share(c for c in table.column(at) if c and not (at and is_number(c) and len(c) < 3)) for at in range(width)
    ]
    repeats = len(set(table.column(1))) <= len(table.head) / 2 + 1 < len(table.head) or header[1] in table.column(1)
    if min(shares) > 0.5 and not repeats:
        if gene_share(header) > 0.5:
            return read_lists(text, notes)
        cells = table.read(range(width), ragged=True)[0]  # one column for each class
        cells = _without_totals(cells, 0, notes)
        return pd.DataFrame([(g, header[at]) for at in cells for g in cells[at] if g], columns=["gene", "class"])
    titled = any(not table.holds_words(at) and not is_number(header[at]) for at in range(width) if header[at])
    titled |= shares[0] > 0.5 and not gene_share(header[:1]) and header[1] not in table.column(1)
    if titled:
        notes.append(f"The first line was taken as the columns' names: {some(header)}.")
    return _columns(table if titled else table.headless([""] * width), False, notes)


def _read(source: Source) -> Signature:
    text = open_text(source, about="signature|marker|gene")
    notes: list[str] = []
    named = text.typed is not None and len(text.typed) and any(not c or _names_genes(c) for c in text.typed)
    table = _columns(read_table(text), True, notes) if named else _markers(text, notes)
    if table.empty:
        raise PrognosError(f"{text.name} lists no genes. Give a gene and its class on each line, or a list of genes.")
    prints = tuple(filter(None, table.get(FINGERPRINTS, ())))
    found = translate(table["gene"], typed=True)
    notes += [note for note, _ in found.notes()]
    if "probe" not in table and table["gene"].str.isdigit().all():
        table = table.assign(probe=table["gene"])  # Numbers may be Entrez ids or the matrix's own.
    elif "probe" not in table and PROTEIN in found.kinds:
        table = table.assign(probe=translate(table["gene"]).symbols)  # A table of stains has its own 'Ki67'.
    table = table.assign(gene=found.symbols)[[c for c in ("gene", "class", "weight", "probe") if c in table]]
    if (repeated := table.duplicated([c for c in table if c != "weight"])).any():
        notes.append(f"Markers listed twice in a class count once: {some(table['gene'][repeated])}.")
    return Signature(file_stem(source), table[~repeated].reset_index(drop=True), tuple(notes), prints)


@cache
def _bundled(name: str) -> Signature:
    return _read(ASSETS / "signatures" / f"{name}.{'gmt' if name in GENE_SETS else 'tsv'}")


def read_signature(source: Any) -> Signature:
    """A bundled signature by name, or a file, DataFrame, list or dict. A plain list has the one class 'signature'."""
    if isinstance(source, str) and source in SIGNATURES | GENE_SETS:
        shared = _bundled(source)
        return replace(shared, name=source, table=shared.table.copy(), notes=())
    check_source(source, SIGNATURES)
    return _read(as_source(source, "signature"))


def read_gene_sets(source: Source) -> dict[str, tuple[str, ...]]:
    """The sets of a GMT file, or the classes of any signature."""
    if isinstance(source, str) and source not in SIGNATURES | GENE_SETS:
        check_source(source, GENE_SETS)
    genes = read_signature(source).table.groupby("class", sort=False)["gene"]
    return {str(name): tuple(dict.fromkeys(members)) for name, members in genes}
