"""The columns of dicts and of each library's frames, as NumPy or Arrow arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import DataError
from ...exact.numbers import WHOLE_LIMIT
from ...exact.plan import Array
from ...wording import quoted


class Plain(NamedTuple):
    values: Array
    typed: bool = False


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def loaded(name: str, column: Any) -> Any:
    """A column as plain NumPy numbers if it can be that, and otherwise as Arrow."""
    if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "fiub":
        return Plain(column)
    library = library_of(column)
    if library == "pyarrow":
        return column
    if library == "polars" and column.dtype.is_float() and not column.has_nulls() and column.n_chunks() == 1:
        return Plain(column.to_numpy())
    if library == "polars" or (library == "pandas" and not isinstance(column.dtype, np.dtype)):
        return _series_as_arrow(name, column)
    typed = not hasattr(column, "__array__")
    if typed and (isinstance(column, str | bytes | Mapping | set) or not hasattr(column, "__len__")):
        raise DataError(f"Column {quoted(name)} must be a list or an array, not {type(column).__name__}.")
    if typed and not isinstance(column, Sequence):
        column = list(column)
    try:
        values = np.asanyarray(column)
    except ValueError as error:
        raise DataError(f"The rows of {quoted(name)} differ in length.") from error
    if values.ndim == 2 and values.shape[1] == 1:
        values, column = values[:, 0], np.asarray(column, object)[:, 0] if typed else column
    if values.ndim != 1:
        raise DataError(f"Column {quoted(name)} must have one dimension, but has the shape {values.shape}.")
    if values.dtype.kind == "c":
        raise DataError(f"Column {quoted(name)} holds complex numbers.")
    mask = getattr(values, "mask", None)
    # NumPy rounds large integers that share a list with floats.
    rounded = typed and values.dtype.kind == "f" and (np.abs(values) >= WHOLE_LIMIT).any()
    if values.dtype.kind in "fiub" and mask is None and not rounded:
        return Plain(values, typed)
    return _as_arrow(column if typed and values.dtype.kind not in "Mm" else values, mask)


def _series_as_arrow(name: str, series: Any) -> Any:
    import pyarrow as pa

    try:
        if library_of(series) == "polars":
            return series.to_arrow()
        if series.dtype.name == "category":
            return pa.array(series.array.as_ordered())
        if series.dtype.name.startswith("period"):
            return pa.array(series.array.to_timestamp())
        return pa.array(series.array.to_dense() if series.dtype.name.startswith("Sparse") else series)
    except pa.ArrowException as error:
        raise DataError(f"Column {quoted(name)}, of type {series.dtype}, cannot be read: {error}") from error


def _as_arrow(values: Any, mask: Any) -> Any:
    import pyarrow as pa

    if isinstance(values, np.ndarray) and values.dtype.kind != "O":
        if values.dtype.kind in "Mm" and np.datetime_data(values.dtype)[0] in "YMWDhm":
            values = values.astype(f"{values.dtype.kind}8[s]")
        values = values.astype(str) if values.dtype.kind == "S" else values
        return pa.array(np.asarray(values), mask=None if mask is None else np.ma.getmaskarray(values))
    try:
        array = pa.array(values, from_pandas=True)
        if not pa.types.is_floating(array.type):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([_typed(value) for value in values], pa.string())


def _typed(value: Any) -> str | None:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool):
        return str(int(value))
    if type(value).__name__ == "Fraction":
        return repr(float(value))
    return None if isinstance(value, float) and value != value else str(value)


def columns_of(data: Any) -> dict[str, Any] | None:
    """The columns of a dict or a frame, not yet converted. None if it is neither."""
    library = library_of(data)
    if isinstance(data, Mapping):
        pairs = list(data.items())
    elif library == "pandas" and hasattr(data, "columns"):
        levels = [name for name in data.index.names if name is not None and name not in data.columns]
        pairs = [*((name, data.index.get_level_values(name)) for name in levels), *data.items()]
    elif library == "polars" and hasattr(data, "get_columns"):
        pairs = [(column.name, column) for column in data.get_columns()]
    elif library == "pyarrow" and hasattr(data, "column_names"):
        pairs = list(zip(data.column_names, data.columns, strict=True))
    elif isinstance(data, np.ndarray) and data.dtype.names:
        pairs = [(name, data[name]) for name in data.dtype.names]
    else:
        return None
    columns = {str(name): column for name, column in pairs}
    if len(columns) < len(pairs):
        names = [str(name) for name, _ in pairs]
        repeated = next(name for name in names if names.count(name) > 1)
        raise DataError(f"The data have several columns named {quoted(repeated)}. Rename all but one.")
    return columns
