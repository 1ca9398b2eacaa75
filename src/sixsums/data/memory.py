"""Columns that are already in memory: arrays, lists, dicts and frames. Numbers are read where they lie."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import DataError
from ..exact.cells import Labels
from ..exact.numbers import WHOLE_LIMIT, Numbers
from ..exact.plan import Array
from ..wording import counted, quoted
from . import arrays
from .conventions import Conventions
from .table import Batch, Column, Kind, Part, Place, Reading, Request, Schema, Table

if TYPE_CHECKING:
    from .cells import Cells

_SAMPLE_ROWS = 1000


# Small fits come in long loops, which then share one schema and its index of names.
_schema = lru_cache(maxsize=16)(Schema)


class _Plain(NamedTuple):
    values: Array
    typed: bool = False


def _library(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def _loaded(name: str, column: Any) -> Any:
    """A column as plain NumPy numbers if it can be that, and otherwise as Arrow."""
    if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "fiub":
        return _Plain(column)
    library = _library(column)
    if library == "pyarrow":
        return column
    if library == "polars" and column.dtype.is_float() and not column.has_nulls() and column.n_chunks() == 1:
        return _Plain(column.to_numpy())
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
        return _Plain(values, typed)
    return _as_arrow(column if typed and values.dtype.kind not in "Mm" else values, mask)


def _series_as_arrow(name: str, series: Any) -> Any:
    import pyarrow as pa

    try:
        if _library(series) == "polars":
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
    library = _library(data)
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


class MemoryTable(Table):
    def __init__(
        self, columns: Mapping[str, Any], reading: Reading, source: str = "the data", first_row: int = 0
    ) -> None:
        self._names, self._first_row = list(columns), first_row
        self._columns = [list(column) if hasattr(column, "__next__") else column for column in columns.values()]
        self._conventions = Conventions.of(reading, typed=False)
        self._ready: dict[int, Any] = {}
        self.schema = _schema(source, tuple(map(self._described, range(len(columns)))))
        lengths = [len(column) for column in self._columns]
        self.size = self._rows = lengths[0] if lengths else 0
        for name, length in zip(self._names, lengths, strict=True):
            if length != self._rows:
                raise DataError(
                    f"The columns differ in length: {quoted(self._names[0])} has {counted(self._rows, 'value')} "
                    f"and {quoted(name)} has {length:,}."
                )

    def _column(self, position: int) -> Any:
        if position not in self._ready:
            self._ready[position] = _loaded(self._names[position], self._columns[position])
        return self._ready[position]

    def _described(self, position: int) -> Column:
        name, column = self._names[position], self._columns[position]
        if type(column) is np.ndarray and column.dtype.kind in "fiu":
            self._column(position)
            return Column(name, Kind.NUMBER)
        try:
            # Converting a whole column of text is dear, and it may never be used.
            is_long = _library(column) in ("pandas", "polars") and len(column) > _SAMPLE_ROWS
            found = (
                self._described_by(name, _loaded(name, getattr(column, "iloc", column)[:_SAMPLE_ROWS]))
                if is_long
                else None
            )
            return found if found and found.kind is not Kind.EMPTY else self._described_by(name, self._column(position))
        except DataError:
            # A frame may hold any object, which matters only if the column is used.
            if _library(column) not in ("pandas", "polars"):
                raise
            return Column(name, Kind.NUMBER)

    def _described_by(self, name: str, sample: Any) -> Column:
        if isinstance(sample, _Plain):
            return Column(name, Kind.NUMBER)
        from . import arrow

        return arrow.describe(name, sample, self._conventions.missing)

    def _wanted(self, request: Request) -> dict[str, Any]:
        return {name: self._column(self.schema.position(name)) for name in request.numbers + request.labels}

    def parts(self, request: Request) -> Iterator[Part]:
        wanted, count = self._wanted(request), -(-self._rows // request.batch_rows) or 1
        for part in range(count):
            yield partial(self._batch, request, wanted, part * self._rows // count, (part + 1) * self._rows // count)

    def whole(self, request: Request) -> Batch:
        return self._batch(request, self._wanted(request), 0, self._rows)

    def _batch(self, request: Request, wanted: dict[str, Any], start: int, stop: int) -> Batch:
        def place(row: int) -> str:
            return f"{self.schema.source}, row {self._first_row + start + row + 1:,}"

        numbers = {name: self._numbers(name, wanted[name], start, stop, place) for name in request.numbers}
        labels = {name: self._labels(name, wanted[name], start, stop, place) for name in request.labels}
        verbatim = self._verbatim(start, stop) if request.verbatim else None
        return Batch(stop - start, numbers, labels, place, verbatim, size=stop - start)

    def _cells(self, name: str, column: Any, start: int, stop: int, place: Place) -> "Cells":
        from .cells import Cells, matching

        def survey(pattern: str) -> Iterator[list[str]]:
            yield matching([column.cast("large_string")], pattern)

        return Cells(name, column.slice(start, stop - start), place, self._conventions, survey)

    def _numbers(self, name: str, column: Any, start: int, stop: int, place: Place) -> Numbers:
        if isinstance(column, _Plain):
            numbers = arrays.numbers_of(name, column.values[start:stop], typed=column.typed)
        else:
            from . import arrow

            numbers = arrow.numbers_of(
                self._cells(name, column, start, stop, place), self.schema[name].kind is Kind.DATE
            )
        return self._conventions.without_sentinels(numbers)

    def _labels(self, name: str, column: Any, start: int, stop: int, place: Place) -> Labels:
        if isinstance(column, _Plain):
            return arrays.labels_of(column.values[start:stop])
        from . import arrow

        return arrow.labels_of(self._cells(name, column, start, stop, place))

    def _verbatim(self, start: int, stop: int) -> Any:
        import pyarrow as pa

        columns = map(self._column, range(len(self._names)))
        parts = [c.values[start:stop] if isinstance(c, _Plain) else c.slice(start, stop - start) for c in columns]
        return pa.table(parts, names=self._names)
