"""The columns of dicts and of each library's frames, as NumPy or Arrow arrays."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from ...errors import DataError
from ...exact.sums.numbers import WHOLE_LIMIT
from ...exact.sums.plan import Array
from ...wording import quoted
from ..values.spelling import is_marked_number, without_mark


class Plain(NamedTuple):
    values: Array
    typed: bool = False


class Typed(NamedTuple):
    """Python values as Arrow text, which is understood as the cells of a file are."""

    text: Any
    mark: str | None = None
    """The decimal mark, if no text among them holds one."""


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def loaded(name: str, column: Any) -> Any:
    """Return a column as `Plain` NumPy numbers if it can be that, and otherwise as `Typed` text or an Arrow array."""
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
    if values.dtype.kind == "O" or (typed and values.dtype.kind not in "Mm"):
        return _objects_as_arrow(column if typed else values, typed)
    return _array_as_arrow(values, mask is not None)


def _series_as_arrow(name: str, series: Any) -> Any:
    import pyarrow as pa

    try:
        if library_of(series) == "polars":
            return _objects_as_arrow(series.to_list(), False) if series.dtype.is_object() else series.to_arrow()
        if series.dtype.name == "category":
            levels = series.array.as_ordered()
            return pa.array(levels.rename_categories(_level_of) if levels.categories.dtype.kind == "O" else levels)
        if series.dtype.name.startswith("period"):
            return pa.array(series.array.to_timestamp())
        return pa.array(series.array.to_dense() if series.dtype.name.startswith("Sparse") else series)
    except pa.ArrowException as error:
        raise DataError(f"Column {quoted(name)}, of type {series.dtype}, cannot be read: {error}") from error


def _level_of(category: Any) -> Any:
    """Name an interval, as `pandas.cut` makes them, like (33.5, 49]."""
    if type(category).__name__ == "Interval":
        return str(category).replace(".0,", ",").replace(".0]", "]").replace(".0)", ")")
    return str(category) if type(category).__name__ == "Period" else category


def _array_as_arrow(values: Any, is_masked: bool) -> Any:
    import pyarrow as pa

    if values.dtype.kind in "Mm" and np.datetime_data(values.dtype)[0] in "YMWDhm":
        values = values.astype(f"{values.dtype.kind}8[s]")
    values = values.astype(str) if values.dtype.kind == "S" else values
    array = pa.array(np.asarray(values), mask=np.ma.getmaskarray(values) if is_masked else None)
    return Typed(array) if values.dtype.kind == "U" else array


def _objects_as_arrow(values: Any, typed: bool) -> Any:
    import pyarrow as pa

    try:
        array = pa.array(values, from_pandas=True)
        # Arrow goes by the first values, and would take the times off any datetimes after a date.
        loses_times = pa.types.is_date(array.type) and any(isinstance(value, datetime) for value in values)
        if not (pa.types.is_floating(array.type) or loses_times):
            return Typed(array) if typed and pa.types.is_string(array.type) else array
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    has_marks = any(isinstance(value, str) and is_marked_number(value) for value in values)
    return Typed(pa.array([_written(value, has_marks) for value in values], pa.string()), None if has_marks else ".")


def _written(value: Any, beside_marks: bool) -> str | None:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool):
        return str(int(value))
    text = repr(float(value)) if type(value).__name__ == "Fraction" else str(value)
    if isinstance(value, str):
        return text
    return None if text == "nan" else without_mark(text) if beside_marks else text


def columns_of(data: Any) -> dict[str, Any] | None:
    """Return the columns of a dict or a frame, not yet converted; or None if it is neither."""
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


def index_names(data: Any) -> list[str]:
    """Return the names of a pandas frame's index, which serve as columns only when they are asked for."""
    if library_of(data) != "pandas" or not hasattr(data, "columns"):
        return []
    return [str(name) for name in data.index.names if name is not None and name not in data.columns]


def matched_by_index(columns: dict[str, Any], frame: Any = None) -> dict[str, Any]:
    """Put pandas Series in the order of the frame's index, or of the first one's. Raises DataError if that fails."""
    series = {
        name: column for name, column in columns.items() if hasattr(column, "reindex") and hasattr(column, "iloc")
    }
    if not series:
        return columns
    is_frame = library_of(frame) == "pandas" and hasattr(frame, "columns")
    leader, index = ("the frame", frame.index) if is_frame else next((quoted(n), s.index) for n, s in series.items())
    matched = dict(columns)
    for name, column in series.items():
        if column.index is index or column.index.equals(index):
            continue
        is_clear = is_frame or (len(series) == len(columns) and len(column) == len(index) and index.is_unique)
        if not (is_clear and column.index.is_unique and index.isin(column.index).all()):
            raise DataError(
                f"The index of {quoted(name)} differs from that of {leader}, so their rows cannot be matched. Take "
                "all from one frame or, to match them by position, pass them with .to_numpy()."
            )
        matched[name] = column.reindex(index)
    return matched
