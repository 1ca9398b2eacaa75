"""Sources that arrive as a stream of batches: lazy frames, Dask frames and Arrow readers."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

from ...errors import DataError
from ..table import Batch, Kind, Part, Reading, Request, Table
from ..values.conventions import Conventions, Evidence
from .arrow import SAMPLE_ROWS
from .columns import columns_of
from .memory import MemoryTable, conventions_of

Columns: TypeAlias = Mapping[str, Any]


def arrow_columns(batch: Any) -> dict[str, Any]:
    return dict(zip(batch.column_names, batch.columns, strict=True))


class Deferred(NamedTuple):
    """A batch that may not have been read yet."""

    size: int
    read: Callable[[], Columns]

    @classmethod
    def at_hand(cls, batch: Columns) -> "Deferred":
        return cls(max(map(len, batch.values()), default=0), lambda: batch)


class StreamTable(Table):
    can_be_read_again = True

    def __init__(self, sample: Columns, reading: Reading, source: str) -> None:
        self.reading, self._first_row = reading, 0
        self._empty = {name: column[:0] for name, column in sample.items()}
        self.schema = MemoryTable(sample, reading, source).schema

    @abstractmethod
    def _batches(self, names: list[str], rows: int) -> Iterator[Columns]:
        """Yield batches of about so many rows that hold at least these columns."""

    def _deferred(self, names: list[str], rows: int) -> Iterator[Deferred]:
        """Yield the batches. A source that knows their sizes can leave the reading to the thread that takes each."""
        return map(Deferred.at_hand, self._batches(names, rows))

    def _tables(self, request: Request) -> Iterator[Callable[[], MemoryTable]]:
        used = (self.schema[name].name for name in request.numbers + request.labels + request.shown)
        is_whole = request.verbatim and not request.shown
        names = [column.name for column in self.schema.columns] if is_whole else list(dict.fromkeys(used))
        schema, start = replace(self.schema, columns=tuple(self.schema[name] for name in names)), self._first_row

        def table(read: Callable[[], Columns], first_row: int) -> MemoryTable:
            batch = read()
            return MemoryTable({name: batch[name] for name in names}, self.reading, schema.source, first_row, schema)

        for size, read in self._deferred(names, request.streamed_rows):
            yield partial(table, read, start)
            start += size
        if start == self._first_row:
            yield partial(table, lambda: self._empty, start)

    def parts(self, request: Request) -> Iterator[Part]:
        def survey(kind: Kind) -> Iterator[Evidence]:
            for table in self._tables(request) if self.can_be_read_again else ():
                yield from table().evidence(request, kind)

        conventions = conventions_of(self.reading, self.schema.source, survey)
        return (partial(self._decode, table, request, conventions) for table in self._tables(request))

    def _decode(self, table: Callable[[], MemoryTable], request: Request, conventions: Conventions) -> Batch:
        return table().whole(request, conventions)


class LazyPolarsTable(StreamTable):
    def __init__(self, frame: Any, reading: Reading) -> None:
        super().__init__(arrow_columns(frame.head(SAMPLE_ROWS).collect().to_arrow()), reading, "the data")
        self._frame = frame

    def _batches(self, names: list[str], rows: int) -> Iterator[Columns]:
        import polars as pl

        for frame in self._frame.select(pl.selectors.by_name(names)).collect_batches(chunk_size=rows):
            yield arrow_columns(frame.to_arrow())


class ArrowStreamTable(StreamTable):
    """Anything with Arrow's stream protocol. A reader can be read once; a frame gives a new stream each time."""

    def __init__(self, data: Any, reading: Reading) -> None:
        self._data, self.can_be_read_again = data, False
        reader = pa.RecordBatchReader.from_stream(data)
        first = next((batch for batch in reader if batch.num_rows), None)
        self._unread: Iterator[Any] | None = chain([] if first is None else [first], reader)
        super().__init__(arrow_columns(reader.schema.empty_table() if first is None else first), reading, "the data")

    def _batches(self, names: list[str], rows: int) -> Iterator[Columns]:
        batches, self._unread = self._unread, None
        if batches is None and isinstance(self._data, pa.RecordBatchReader):
            raise DataError("This needs the rows again, but an Arrow stream can be read only once. Pass a table.")
        return map(arrow_columns, batches or pa.RecordBatchReader.from_stream(self._data))


class DaskTable(StreamTable):
    def __init__(self, frame: Any, reading: Reading) -> None:
        for partition in frame.partitions:
            if len(sample := partition.map_partitions(lambda part: part.head(SAMPLE_ROWS)).compute()):
                break
        super().__init__(columns_of(sample.reset_index(drop=True)) or {}, reading, "the data")
        columns = []
        for column, name in zip(self.schema.columns, frame.columns, strict=True):
            # One partition's levels are not the frame's, and its lack of values says nothing of the others.
            if column.levels and not getattr(getattr(frame[name], "cat", None), "known", True):
                column = column._replace(levels=())
            columns.append(column._replace(kind=Kind.TEXT) if column.kind is Kind.EMPTY else column)
        self.frame, self.schema = frame, replace(self.schema, columns=tuple(columns))

    def _batches(self, names: list[str], rows: int) -> Iterator[Columns]:
        return (columns_of(partition.compute()) or {} for partition in self.frame[names].to_delayed())
