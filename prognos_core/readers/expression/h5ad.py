"""The matrix of an AnnData file: X, a layer or raw."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.source import Source
from prognos_core.readers import vocabulary as names
from prognos_core.readers.clinical.columns import records_of
from prognos_core.readers.expression.layout import gene_share
from prognos_core.readers.expression.matrix import Matrix, check_samples
from prognos_core.readers.expression.measures import choose
from prognos_core.readers.files.containers import h5ad_samples, open_h5ad
from prognos_core.readers.files.limits import check_shape
from prognos_core.readers.files.table import read_table
from prognos_core.readers.files.text import file_name

_CELL_BARCODE = re.compile(r"[ACGT]{12}")
_OF_CELLS = names.Names(r"cell_?types?|leiden|louvain|seurat_clusters|n_genes|n_?count_rna|pct_counts_mt|doublet")


def _refuse_cells(name: str, obs: pd.DataFrame) -> None:
    """One cell would otherwise stand for its patient, or each cell count as a patient."""
    owners = [column for column in obs if column in names.PATIENT_ID or column in names.SAMPLE_ID]
    each = max((len(obs) / max(obs[column].nunique(), 1) for column in owners), default=1)
    barcodes = obs.index.astype(str).str.contains(_CELL_BARCODE).mean() > 0.5
    if barcodes or (each >= 3 and any(column in _OF_CELLS for column in obs)):
        raise PrognosError(
            f"{name} seems to hold single cells ({some(obs.index, 2)}), and Prognos needs one profile for each "
            "patient. Sum the raw counts by patient first, as scanpy.get.aggregate does, and save that."
        )


def read_h5ad(source: Source, measure: str | None) -> Matrix:
    name = file_name(source)
    with open_h5ad(source) as (store, read):
        obs = read("obs")
        _refuse_cells(name, obs)
        paths = {"X": "X", **{layer: f"layers/{layer}" for layer in store.get("layers", ())}, "raw": "raw/X"}
        if "raw" in store.get("layers", ()):
            paths["layers/raw"] = "layers/raw"
        items = {kind: store[path] for kind, path in paths.items() if path in store}
        shapes = {kind: item.attrs.get("shape", getattr(item, "shape", None)) for kind, item in items.items()}
        genes = {kind: int(shape[1]) for kind, shape in shapes.items() if shape is not None and len(shape) == 2}
        if not genes:
            raise PrognosError(f"{name} holds no values: X is empty, and it has no layer. Use it as the clinical file.")
        chosen = choose(f"{name} holds several matrices", list(genes), ["X"] if "X" in genes else list(genes), measure)
        check_shape(name, genes[chosen], len(obs))
        values, var = read(paths[chosen]), read("raw/var" if chosen == "raw" else "var")
        values = values.toarray() if hasattr(values, "toarray") else values
        if gene_share(obs.index.astype(str)) > 0.5 > gene_share(var.index.astype(str)):
            values, obs, var = values.T, var, obs
        values = values.T.astype(float, order="C").reshape(len(var), len(obs))
        text = h5ad_samples(name, store, obs)
    records = records_of(read_table(text))
    id_column = records.frame.columns[0]
    samples = records.frame[id_column].tolist()
    check_samples(name, samples, range(1, len(samples) + 1), "observation")
    if np.isinf(values).any():
        gene, sample = np.argwhere(np.isinf(values))[0]
        raise PrognosError(f"{name}: {var.index[gene]} is infinite in {samples[sample]}. Make it NaN.")
    ids = [list(map(str, column)) for column in (var.index, *(var[each] for each in var if each in names.GENE_ID))]
    matrix = Matrix(name, ids, samples, values, [replace(records, id_column=id_column)], measure=chosen)
    described = {kind: f"{kind} ({count:,} genes)" for kind, count in genes.items()}
    message = f"Values were read from {described.pop(chosen)}."
    if described:
        message += f" Not read: {some(described.values())}. To read another, use `measure`."
    if described or chosen != "X":
        matrix.note("Layout", message)
    return matrix
