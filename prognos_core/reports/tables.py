"""Tables as files that are safe to open in a spreadsheet."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from prognos_core.data.cohort import Cohort
from prognos_core.data.sources.source import Upload

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.]+(e[+-]?\d+)?$).|[\t\r]", re.S)
_CELLS_AT_ONCE = 20_000_000


def _as_text(value: object) -> str:
    return "'" + value if isinstance(value, str) and _FORMULA.match(value) else str(value)


def _cells(values: pd.Series) -> pa.Array:
    if values.dtype.kind in "fiu":
        return pa.array(values)
    return pa.array([None if gap else _as_text(v) for v, gap in zip(values, values.isna(), strict=True)], pa.string())


def table_bytes(table: pd.DataFrame) -> bytes:
    """TSV whose numbers read back exactly. Text that a spreadsheet would run as a formula gets an apostrophe."""
    header = [_as_text(str(name)) for name in table.columns]
    file = io.BytesIO()
    table.iloc[:0].to_csv(file, sep="\t", index=False, header=header, lineterminator="\n")
    step = _CELLS_AT_ONCE // max(len(header), 1)
    for start in range(0, len(table), step):
        columns = [_cells(values) for _, values in table.iloc[start : start + step].items()]
        # Arrow quotes all text or none.
        texts = (column for column in columns if column.type == pa.string())
        quoted = any(pc.any(pc.match_substring_regex(column, r'["\t\r\n]')).as_py() for column in texts)
        options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="needed" if quoted else "none")
        csv.write_csv(pa.table(columns, header), file, options)
    return file.getvalue()


def safe_name(name: str) -> str:
    """Any text as a file name without folders."""
    return re.sub(r"[^\w.+ ()-]+", "_", name).strip(". ")[:120] or "file"


def matrix_name(cohort: Cohort) -> str:
    return f"{safe_name(cohort.name)}.parquet"


def matrix_upload(cohort: Cohort) -> Upload:
    """A cohort's prepared matrix as an input file, for use as another analysis's reference."""
    file = io.BytesIO()
    cohort.expression.T.rename_axis("gene").reset_index().to_parquet(file, index=False)
    return Upload(matrix_name(cohort), file.getvalue())


def figure_table(figure: go.Figure) -> pd.DataFrame:
    """The numbers that a figure draws: one row per point or cell."""
    tables = []
    for trace in figure.data:
        x, y, z = (trace[axis] if axis in trace else None for axis in "xyz")
        points: dict[str, Any]
        if z is not None:
            cells = np.asarray(z, float)
            rows, columns = np.indices(cells.shape).reshape(2, -1)
            across, down = columns if x is None else np.asarray(x)[columns], rows if y is None else np.asarray(y)[rows]
            points = {"x": across, "y": down, "z": cells.ravel()}
        else:
            points = {axis: list(values) for axis, values in (("x", x), ("y", y)) if values is not None}
            if "text" in trace and isinstance(trace.text, tuple | np.ndarray):
                points["text"] = list(trace.text)
        table = pd.DataFrame({name: pd.Series(values, dtype=object) for name, values in points.items()})
        tables.append(table.dropna(how="all").assign(series=trace.name or ""))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame({"series": []})
