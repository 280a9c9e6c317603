"""Signatures and gene sets."""

import io
from pathlib import Path

import pandas as pd

from prognos_core.data.paths import ASSETS
from prognos_core.data.signature import Signature
from prognos_core.data.source import Source, Upload, source_name
from prognos_core.readers.genes import to_symbols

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


def _bytes(source: Source) -> bytes:
    return source.content if isinstance(source, Upload) else Path(source).read_bytes()


def read_signature(source: Source) -> Signature:
    file = ASSETS / "signatures" / f"{source}.tsv" if source in SIGNATURES else source
    table = pd.read_csv(io.BytesIO(_bytes(file)), sep="\t", dtype={"class": str})
    return Signature(Path(source_name(source)).stem, table.assign(gene=to_symbols(table["gene"])))


def read_gene_sets(source: Source) -> dict[str, tuple[str, ...]]:
    file = ASSETS / "signatures" / f"{source}.gmt" if source in GENE_SETS else source
    rows = [line.split("\t") for line in _bytes(file).decode().splitlines()]
    return {row[0]: tuple(to_symbols(row[2:])) for row in rows}
