"""How pandas' tables are stored."""

from typing import Any

import numpy as np
import pandas as pd

from prognos_core.store.codec import Kind

_NULLABLE = {"Int64", "Int32", "Float64", "boolean", "string", "str"}


def _table_parts(table: pd.DataFrame) -> list[Any]:
    if table.shape[1] and (table.dtypes == np.float64).all():
        return [table.index, table.columns, table.to_numpy()]
    columns = [values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array for _, values in table.items()]
    return [table.index, table.columns, columns]


def _table(parts: list[Any]) -> pd.DataFrame:
    index, columns, values = parts
    if isinstance(values, np.ndarray):
        return pd.DataFrame(values, index, columns, copy=False)
    typed = {at: pd.Series(column, dtype=column.dtype) for at, column in enumerate(values)}
    return pd.DataFrame(typed, range(len(index))).set_axis(index).set_axis(columns, axis=1)


def _nullable(parts: list[Any]) -> Any:
    if parts[0] not in _NULLABLE:
        raise ValueError("unknown type of column")
    # Pandas 2 has no "str" array, and `pd.array` would spell a gap as "None".
    return pd.Series(parts[1], dtype=parts[0]).values


TABLE_KINDS = {
    "table": Kind(pd.DataFrame, _table_parts, _table),
    "series": Kind(pd.Series, pd.Series.to_frame, lambda table: table.iloc[:, 0]),
    "categories": Kind(
        pd.Categorical,
        lambda values: [values.codes, values.categories, bool(values.ordered)],
        lambda parts: pd.Categorical.from_codes(*parts),
    ),
    "nullable": Kind(
        pd.api.extensions.ExtensionArray,
        lambda values: [str(values.dtype), values.to_numpy(object, na_value=None).tolist()],
        _nullable,
    ),
}
