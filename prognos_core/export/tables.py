"""Tables as files that are safe to open in a spreadsheet."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.data.cohort import Cohort
from prognos_core.data.source import Upload

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.]+(e[+-]?\d+)?$).|[\t\r]", re.S)


def _as_text(value: Any) -> Any:
    return "'" + value if isinstance(value, str) and _FORMULA.match(value) else value


def table_bytes(table: pd.DataFrame) -> bytes:
    """TSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.copy(deep=False)
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position].astype(object).map(_as_text))
    header = [_as_text(str(name)) for name in table.columns]
    return safe.to_csv(sep="\t", index=False, header=header, lineterminator="\n").encode()


def safe_name(name: str) -> str:
    """Any text as a file name without folders."""
    return re.sub(r"[^\w.+ ()-]+", "_", name).strip(". ")[:120] or "file"


def matrix_upload(cohort: Cohort) -> Upload:
    """A cohort's prepared matrix as an input file, for use as another analysis's reference."""
    file = io.BytesIO()
    cohort.expression.T.rename_axis("gene").reset_index().to_parquet(file, index=False)
    return Upload(f"{safe_name(cohort.name)}.parquet", file.getvalue())


def figure_table(figure: go.Figure) -> pd.DataFrame:
    """The numbers that a figure draws: one row per point or cell."""
    tables = []
    for trace in figure.data:
        x, y, z = (trace[axis] if axis in trace else None for axis in "xyz")  # noqa: SIM401
        points: dict[str, Any]
        if z is not None:
            cells = np.asarray(z, float)
            rows, columns = np.indices(cells.shape).reshape(2, -1)
            points = {
                "x": columns if x is None else np.asarray(x)[columns],
                "y": rows if y is None else np.asarray(y)[rows],
                "z": cells.ravel(),
            }
        else:
            points = {axis: list(values) for axis, values in (("x", x), ("y", y)) if values is not None}
            if "text" in trace and isinstance(trace.text, tuple | np.ndarray):
                points["text"] = list(trace.text)
        table = pd.DataFrame({name: pd.Series(values, dtype=object) for name, values in points.items()})
        tables.append(table.dropna(how="all").assign(series=trace.name or ""))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame({"series": []})
