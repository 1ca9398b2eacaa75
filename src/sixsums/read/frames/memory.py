"""Columns that are already in memory: arrays, lists, dicts and frames. Numbers are read where they lie."""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import DataError
from ...exact.sums.cells import Labels
from ...exact.sums.numbers import Numbers
from ...wording import counted, quoted
from ..table import Batch, Column, Kind, Part, Place, Reading, Request, Schema, Table, truth_column
from ..values.conventions import Conventions, Evidence, Survey, without_coded_levels, without_codes
from . import arrays
from .columns import Plain, Typed, library_of, loaded

if TYPE_CHECKING:
    from ..values.cells import Cells

_SAMPLE_ROWS = 1000

# Small fits come in long loops, which then share one schema and its index of names.
_schema = lru_cache(maxsize=16)(Schema)


def conventions_of(reading: Reading, source: str, survey: Survey) -> Conventions:
    """Return the conventions of text in a frame, where "1.234" has a decimal point, as it has between commas."""
    return Conventions(reading, source, survey, separator=",")


class MemoryTable(Table):
    def __init__(
        self,
        columns: Mapping[str, Any],
        reading: Reading,
        source: str = "the data",
        first_row: int = 0,
        schema: Schema | None = None,
    ) -> None:
        """A part of a larger table comes with the `schema` of the whole, whatever this part looks like."""
        self._names, self._reading, self._first_row = list(columns), reading, first_row
        self._columns = [list(column) if hasattr(column, "__next__") else column for column in columns.values()]
        self._ready: dict[int, Any] = {}
        self.schema = schema or _schema(source, tuple(map(self._described, range(len(columns)))))
        lengths = [len(column) for column in self._columns]
        self.size = self._rows = lengths[0] if lengths else 0
        for name, length in zip(self._names, lengths, strict=True):
            if length != self._rows:
                raise DataError(
                    f"The columns differ in length: {quoted(self._names[0])} has {counted(self._rows, 'value')} "
                    f"and {quoted(name)} has {length:,}."
                )

    def redescribe(self, names: Collection[str], **changes: Any) -> None:
        """Change what the schema says of some columns."""
        columns = (column._replace(**changes) if column.name in names else column for column in self.schema.columns)
        self.schema = _schema(self.schema.source, tuple(columns)) if names else self.schema

    def _column(self, position: int) -> Any:
        if position not in self._ready:
            self._ready[position] = loaded(self._names[position], self._columns[position])
        return self._ready[position]

    def _described(self, position: int) -> Column:
        name, column = self._names[position], self._columns[position]
        if type(column) is np.ndarray and column.dtype.kind in "fiu":
            return self._described_by(name, self._column(position))
        is_series = library_of(column) in ("pandas", "polars")
        try:
            # Converting a whole column of text is dear, and it may never be used.
            if is_series and len(column) > _SAMPLE_ROWS:
                sample = loaded(name, getattr(column, "iloc", column)[:_SAMPLE_ROWS])
                if getattr(sample, "null_count", 0) < _SAMPLE_ROWS:
                    return self._described_by(name, sample)
            return self._described_by(name, self._column(position))
        except DataError:
            # A frame may hold any object, which matters only if the column is used.
            if not is_series:
                raise
            return Column(name, Kind.NUMBER)

    def _described_by(self, name: str, sample: Any) -> Column:
        if isinstance(sample, Plain):
            kind = sample.values.dtype.kind
            stored = "float" if kind == "f" else ""
            return truth_column(name) if kind == "b" else Column(name, Kind.NUMBER, stored=stored)
        from . import arrow

        return arrow.column_of(name, _as_arrow(sample), self._reading, typed=isinstance(sample, Typed))

    def evidence(self, request: Request, kind: Kind) -> Iterator[Evidence]:
        """Survey the columns of text that are read as numbers or dates."""
        from ..values.cells import evidence_in
        from .arrow import is_text

        found = {}
        for name in request.numbers:
            column = self._column(self.schema.position(name))
            is_written = not isinstance(column, Plain) and is_text(_as_arrow(column).type)
            is_of_kind = (self.schema[name].kind is Kind.DATE) == (kind is Kind.DATE)
            if is_written and is_of_kind and (kind is Kind.DATE or not getattr(column, "mark", None)):
                found[name] = evidence_in(_as_arrow(column), kind)
        yield found

    def _wanted(self, request: Request) -> dict[str, Any]:
        return {name: self._column(self.schema.position(name)) for name in request.numbers + request.labels}

    def _conventions(self, request: Request) -> Conventions:
        return conventions_of(self._reading, self.schema.source, partial(self.evidence, request))

    def parts(self, request: Request) -> Iterator[Part]:
        batch = partial(self._batch, request, self._wanted(request), self._conventions(request))
        count = -(-self._rows // request.batch_rows) or 1
        for part in range(count):
            yield partial(batch, part * self._rows // count, (part + 1) * self._rows // count)

    def whole(self, request: Request, conventions: Conventions | None = None) -> Batch:
        return self._batch(request, self._wanted(request), conventions or self._conventions(request), 0, self._rows)

    def _batch(
        self, request: Request, wanted: dict[str, Any], conventions: Conventions, start: int, stop: int
    ) -> Batch:
        def place(row: int) -> str:
            return f"{self.schema.source}, row {self._first_row + start + row + 1:,}"

        rows = slice(start, stop)
        numbers = {name: self._numbers(name, wanted[name], rows, place, conventions) for name in request.numbers}
        labels = {name: self._labels(name, wanted[name], rows, place, conventions) for name in request.labels}
        verbatim = self._verbatim(rows, request.shown) if request.verbatim else None
        return Batch(stop - start, numbers, labels, place, verbatim, stop - start, notes=list(conventions.notes))

    def _cells(self, name: str, column: Any, rows: slice, place: Place, conventions: Conventions) -> "Cells":
        from ..values.cells import Cells

        return Cells(self.schema[name]._replace(name=name), _as_arrow(column)[rows], place, conventions)

    def _numbers(self, name: str, column: Any, rows: slice, place: Place, conventions: Conventions) -> Numbers:
        if isinstance(column, Plain):
            numbers = arrays.numbers_of(name, column.values[rows], typed=column.typed)
        else:
            from . import arrow

            cells = self._cells(name, column, rows, place, conventions)
            numbers = arrow.numbers_of(cells, getattr(column, "mark", None))
        return without_codes(numbers, self._reading)

    def _labels(self, name: str, column: Any, rows: slice, place: Place, conventions: Conventions) -> Labels:
        if isinstance(column, Plain):
            return without_coded_levels(arrays.labels_of(column.values[rows]), self._reading)
        from . import arrow

        return without_coded_levels(arrow.labels_of(self._cells(name, column, rows, place, conventions)), self._reading)

    def _verbatim(self, rows: slice, shown: tuple[str, ...]) -> Any:
        import pyarrow as pa

        positions = sorted(set(map(self.schema.position, shown))) or range(len(self._names))
        columns = [(c.values if isinstance(c, Plain) else _as_arrow(c))[rows] for c in map(self._column, positions)]
        return pa.table(columns, names=[self._names[k] for k in positions])


def _as_arrow(column: Any) -> Any:
    return column.text if isinstance(column, Typed) else column
