"""Sources that arrive as a stream of Arrow batches: Parquet files, lazy frames and Arrow readers."""

import contextlib
import copy
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from ...errors import DataError
from ..byte_source import ByteSource
from ..table import Batch, Part, Reading, Request, Table
from .arrow import SAMPLE_ROWS
from .memory import MemoryTable


class StreamTable(Table):
    def __init__(self, sample: Any, reading: Reading, source: str) -> None:
        self._reading, self._first_row = reading, 0
        self._empty = sample.slice(0, 0)
        self.schema = MemoryTable(dict(zip(sample.column_names, sample.columns, strict=True)), reading, source).schema

    @abstractmethod
    def _batches(self, names: list[str], rows: int) -> Iterator[Any]:
        """Arrow tables or record batches that hold at least these columns."""

    def parts(self, request: Request) -> Iterator[Part]:
        used = (self.schema[name].name for name in request.numbers + request.labels)
        names = [column.name for column in self.schema.columns] if request.verbatim else list(dict.fromkeys(used))
        start = self._first_row
        for batch in self._batches(names, request.streamed_rows):
            yield partial(self._decode, batch, names, start, request)
            start += batch.num_rows
        if start == self._first_row:
            yield partial(self._decode, self._empty, names, start, request)

    def _decode(self, batch: Any, names: list[str], start: int, request: Request) -> Batch:
        table = MemoryTable({name: batch.column(name) for name in names}, self._reading, self.schema.source, start)
        table.schema = replace(self.schema, columns=tuple(self.schema[name] for name in names))
        return table.whole(request)


class ParquetTable(StreamTable):
    def __init__(self, content: ByteSource, reading: Reading) -> None:
        content.keep(on_disk=True)
        self._content = content
        with self._open() as file:
            counts = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
            first = next(file.iter_batches(SAMPLE_ROWS), None)
            sample = file.schema_arrow.empty_table() if first is None else first
        super().__init__(sample, reading, content.source)
        self._groups, self.size = dict(enumerate(counts)), sum(counts)
        # pandas stores an unnamed index as a column.
        named = (column for column in self.schema.columns if not column.name.startswith("__index_level_"))
        self.schema = replace(self.schema, columns=tuple(named))

    @contextlib.contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow.parquet as pq

        try:
            # An open file, since a name would be taken for a URL.
            with pa.OSFile(self._content.path) as file:
                yield pq.ParquetFile(file, page_checksum_verification=True, buffer_size=1 << 20, pre_buffer=False)
        except (OSError, pa.ArrowException) as error:
            raise DataError(f"{self._content.source} is truncated or corrupt: {error}") from error

    def _batches(self, names: list[str], rows: int) -> Iterator[Any]:
        with self._open() as file:
            for group in self._groups:
                yield from file.iter_batches(rows, row_groups=[group], columns=names)

    def pieces(self, split: bool) -> Sequence[Table]:
        if not self.paths:
            return super().pieces(split)
        pieces, start = [], 0
        for group, rows in self._groups.items():
            pieces.append(copy.copy(self))
            pieces[-1]._groups, pieces[-1]._first_row = {group: rows}, start
            start += rows
        return pieces or [self]


class LazyPolarsTable(StreamTable):
    def __init__(self, frame: Any, reading: Reading) -> None:
        super().__init__(frame.head(SAMPLE_ROWS).collect().to_arrow(), reading, "the data")
        self._frame = frame

    def _batches(self, names: list[str], rows: int) -> Iterator[Any]:
        import polars as pl

        for frame in self._frame.select(pl.selectors.by_name(names)).collect_batches(chunk_size=rows):
            yield frame.to_arrow()


class ArrowStreamTable(StreamTable):
    """Anything with Arrow's stream protocol. A reader can be read once; a frame gives a new stream each time."""

    def __init__(self, data: Any, reading: Reading) -> None:
        self._data = data
        reader = pa.RecordBatchReader.from_stream(data)
        first = next(iter(reader), None)
        self._unread: Iterator[Any] | None = chain([] if first is None else [first], reader)
        super().__init__(reader.schema.empty_table() if first is None else first, reading, "the data")

    def _batches(self, names: list[str], rows: int) -> Iterator[Any]:
        batches, self._unread = self._unread, None
        if batches is None and isinstance(self._data, pa.RecordBatchReader):
            raise DataError("This needs the rows again, but an Arrow stream can be read only once. Pass a table.")
        yield from batches or pa.RecordBatchReader.from_stream(self._data)


class DaskTable(StreamTable):
    def __init__(self, frame: Any, reading: Reading) -> None:
        super().__init__(
            pa.Table.from_pandas(
                frame.partitions[0].map_partitions(lambda part: part.head(SAMPLE_ROWS)).compute(), preserve_index=False
            ),
            reading,
            "the data",
        )
        self.frame, self.reading = frame, reading

    def _batches(self, names: list[str], rows: int) -> Iterator[Any]:
        for partition in self.frame[names].to_delayed():
            yield pa.Table.from_pandas(partition.compute(), preserve_index=False)
