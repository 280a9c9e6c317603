"""Python objects as uploads in a binary form that keeps their types.

So they have a digest, travel in a project, and reach the same readers as files do.
"""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_integer_dtype, is_list_like, is_numeric_dtype
from pyarrow import parquet

from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.network import Network
from prognos_core.data.signature import FINGERPRINTS, Signature
from prognos_core.data.sources.source import Upload

TYPED = "prognos_typed"  # marks a table whose header and types are known, and so need no guessing


def _column(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.rename_categories(lambda v: f"{v:.15g}" if isinstance(v, float) else str(v))
    try:
        return pa.array(values, from_pandas=True)
    except pa.ArrowException, TypeError:  # words among numbers, or a type that Arrow lacks
        return pa.array(values.astype(object).map(str, na_action="ignore"), from_pandas=True)


def _index_is_id(frame: pd.DataFrame) -> bool:
    """Unnamed whole numbers are only row labels if they count from 0, or if the first column names the rows."""
    if frame.index.name is not None or not is_integer_dtype(frame.index) or frame.empty:
        return True
    first = frame.iloc[:, 0]
    named = infer_dtype(first) == "string" and 2 * first.nunique() > len(first)
    return not (named or frame.index.equals(pd.RangeIndex(len(frame))))


def _parquet(frame: pd.DataFrame) -> bytes:
    if frame.columns.nlevels > 1:
        raise PrognosError("The table's columns have several levels. Keep one, with droplevel.")
    ids = enumerate(frame.index.names) if _index_is_id(frame) else ()
    columns = [*((name or "", pd.Series(frame.index.get_level_values(at))) for at, name in ids), *frame.items()]
    names = [str(name) for name, _ in columns]
    table = pa.Table.from_arrays([_column(values) for _, values in columns], names, metadata={TYPED: ""})
    coded = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    parquet.write_table(table, file := io.BytesIO(), use_dictionary=coded, write_statistics=False)
    return file.getvalue()


def _h5ad(data: Any) -> bytes:
    """The format has no dates, so the annotation goes in as Parquet."""
    import anndata
    import h5py

    data = data.to_memory() if data.isbacked else data
    parts = {"X": data.X, "layers": {name: layer for name, layer in data.layers.items() if name}, "raw": data.raw}
    parts[TYPED] = {axis: np.frombuffer(_parquet(getattr(data, axis)), np.uint8) for axis in ("obs", "var")}
    with h5py.File(file := io.BytesIO(), "w") as store:
        for name, part in parts.items():
            anndata.io.write_elem(store, name, part)
    return file.getvalue()


def _links(pairs: Any, directed: bool) -> pd.DataFrame:
    return pd.DataFrame(pairs, columns=["regulator", "target"] if directed else ["gene_a", "gene_b"])


def _gene_table(genes: Any) -> Any:
    """From genes, {class: genes}, {gene: weight} or {gene: class}."""
    if isinstance(genes, Mapping) and all(map(is_list_like, genes.values())):
        return pd.DataFrame(
            [(gene, name) for name in genes for gene in _listed(genes[name])], columns=["gene", "class"]
        )
    if isinstance(genes, Mapping) or (isinstance(genes, pd.Series) and not is_integer_dtype(genes.index)):
        values = pd.Series(genes)
        return values.rename_axis("gene").reset_index(name="weight" if is_numeric_dtype(values) else "class")
    if isinstance(genes, pd.Series) and genes.dtype.kind == "f":  # weights by Entrez id
        return _gene_table(genes.set_axis(genes.index.astype(str)))
    return pd.DataFrame({"gene": _listed(genes)})


def _listed(genes: Any) -> list[Any]:
    listed = sorted(genes, key=str) if isinstance(genes, set | frozenset) else list(genes)
    if any(map(is_list_like, listed)):
        raise PrognosError("A list must hold single genes. Give pairs as a DataFrame with named columns.")
    return listed


def as_source(value: Any, name: str) -> Any:
    """An upload called `name` for a table, AnnData, graph or collection of genes. Anything else passes through."""
    if hasattr(value, "obs_names"):
        return Upload(f"{name}.h5ad", _h5ad(value))
    is_graph = isinstance(value, Network) or hasattr(value, "is_directed")
    is_genes = not is_graph and not isinstance(value, pd.DataFrame) and is_list_like(value)
    if is_genes if name == "network" else is_graph:
        wanted = "a networkx graph or a DataFrame of links" if is_genes else "no graph"
        raise PrognosError(f"`{name}` takes {wanted}, and was given a {type(value).__name__}.", name)
    if isinstance(value, Cohort):
        value = value.expression.T.rename_axis("gene")
    elif isinstance(value, Signature):
        markers = value.table.filter(["probe", "gene", "class", "weight"]).reset_index(drop=True)
        name, value = value.name, pd.concat([markers, pd.Series(value.fingerprints, name=FINGERPRINTS)], axis=1)
    elif isinstance(value, Network):
        name, value = value.name, _links(value.genes.to_numpy()[value.edges], value.directed)
    elif is_graph:
        value = _links(list(value.edges()), value.is_directed())
    elif is_genes:
        value = _gene_table(value)
    return Upload(f"{name}.parquet", _parquet(value)) if isinstance(value, pd.DataFrame) else value


def as_sources(value: Any, name: str, seen: dict[int, Any]) -> tuple[Any, ...]:
    """For a setting of several tables. An object that is given twice, as `seen` tells, is one file."""
    given = value if isinstance(value, list | tuple | set) else () if value is None else (value,)
    for at, each in enumerate(given):
        if isinstance(each, np.ndarray | Mapping):
            raise PrognosError(f"`{name}` needs the names of samples and columns. Give a DataFrame.", name)
        if id(each) not in seen:
            table = each.to_frame() if isinstance(each, pd.Series) else each
            seen[id(each)] = as_source(table, f"{name}_{at + 1}" if at else name)
    return tuple(seen[id(each)] for each in given)
