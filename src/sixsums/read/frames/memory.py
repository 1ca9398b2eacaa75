"""Columns that are already in memory: arrays, lists, dicts and frames. Numbers are read where they lie."""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import DataError
from ...exact.cells import Labels
from ...exact.numbers import Numbers
from ...wording import counted, quoted
from ..table import Batch, Column, Kind, Part, Place, Reading, Request, Schema, Table
from ..values.conventions import Conventions
from . import arrays
from .columns import Plain, library_of, loaded

if TYPE_CHECKING:
    from ..values.cells import Cells

_SAMPLE_ROWS = 1000


# Small fits come in long loops, which then share one schema and its index of names.
_schema = lru_cache(maxsize=16)(Schema)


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
            self._ready[position] = loaded(self._names[position], self._columns[position])
        return self._ready[position]

    def _described(self, position: int) -> Column:
        name, column = self._names[position], self._columns[position]
        if type(column) is np.ndarray and column.dtype.kind in "fiu":
            self._column(position)
            return Column(name, Kind.NUMBER)
        try:
            # Converting a whole column of text is dear, and it may never be used.
            is_long = library_of(column) in ("pandas", "polars") and len(column) > _SAMPLE_ROWS
            found = (
                self._described_by(name, loaded(name, getattr(column, "iloc", column)[:_SAMPLE_ROWS]))
                if is_long
                else None
            )
            return found if found and found.kind is not Kind.EMPTY else self._described_by(name, self._column(position))
        except DataError:
            # A frame may hold any object, which matters only if the column is used.
            if library_of(column) not in ("pandas", "polars"):
                raise
            return Column(name, Kind.NUMBER)

    def _described_by(self, name: str, sample: Any) -> Column:
        if isinstance(sample, Plain):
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
        from ..values.cells import Cells, matching

        def survey(pattern: str) -> Iterator[list[str]]:
            yield matching([column.cast("large_string")], pattern)

        return Cells(name, column.slice(start, stop - start), place, self._conventions, survey)

    def _numbers(self, name: str, column: Any, start: int, stop: int, place: Place) -> Numbers:
        if isinstance(column, Plain):
            numbers = arrays.numbers_of(name, column.values[start:stop], typed=column.typed)
        else:
            from . import arrow

            numbers = arrow.numbers_of(
                self._cells(name, column, start, stop, place), self.schema[name].kind is Kind.DATE
            )
        return self._conventions.without_sentinels(numbers)

    def _labels(self, name: str, column: Any, start: int, stop: int, place: Place) -> Labels:
        if isinstance(column, Plain):
            return arrays.labels_of(column.values[start:stop])
        from . import arrow

        return arrow.labels_of(self._cells(name, column, start, stop, place))

    def _verbatim(self, start: int, stop: int) -> Any:
        import pyarrow as pa

        columns = map(self._column, range(len(self._names)))
        parts = [c.values[start:stop] if isinstance(c, Plain) else c.slice(start, stop - start) for c in columns]
        return pa.table(parts, names=self._names)
