"""Parquet files, with what pandas has noted in them of its categories, periods and index."""

import contextlib
import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import DataError
from ..buffers import nulls_of, single, values_of
from ..byte_source import ByteSource
from ..table import Column, Kind, Reading, Table
from .arrow import SAMPLE_ROWS
from .streams import Columns, Deferred, StreamTable, arrow_columns

_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()  # noqa: SIM905
_WEEKDAYS = "MON TUE WED THU FRI SAT SUN".split()  # noqa: SIM905
_PERIOD = re.compile(r"period\[\d*([A-Za-z]+)(?:-(\w+))?\]")
_CLOCK_UNITS = {
    "D": "D",
    "h": "h",
    "H": "h",
    "min": "m",
    "T": "m",
    "s": "s",
    "S": "s",
    "ms": "ms",
    "us": "us",
    "ns": "ns",
}


class ParquetTable(StreamTable):
    is_file = True

    def __init__(self, content: ByteSource, reading: Reading) -> None:
        content.keep(on_disk=True)
        self._content, self._metadata = content, None
        with self._open() as file:
            self._metadata = file.metadata
            counts = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
            first, stored = next(file.iter_batches(SAMPLE_ROWS), None), file.schema_arrow
        self._groups, self.size = dict(enumerate(counts)), sum(counts)
        noted = stored.pandas_metadata or {"columns": [], "index_columns": []}
        by_name = {entry.get("field_name"): entry for entry in noted["columns"]}
        self._periods = {
            name: found.groups() for name in by_name if (found := _PERIOD.match(str(by_name[name]["numpy_type"])))
        }
        self._categories = {name for name, entry in by_name.items() if entry["pandas_type"] == "categorical"}
        # An index that merely counts is stored as its start and step.
        self._ranges = {
            str(entry["name"]): range(entry["start"], entry["stop"], entry["step"])
            for entry in noted["index_columns"]
            if isinstance(entry, dict) and entry["name"] is not None and entry["name"] not in stored.names
        }
        self._ranges = {name: values for name, values in self._ranges.items() if len(values) == self.size}
        super().__init__(self._restored(stored.empty_table() if first is None else first, 0), reading, content.source)
        indices = {*self._ranges, *(entry for entry in noted["index_columns"] if isinstance(entry, str))}
        named = (column for column in self.schema.columns if not column.name.startswith("__index_level_"))
        self.schema = replace(self.schema, columns=tuple(self._described(column, indices) for column in named))

    def _described(self, column: Column, indices: set[str]) -> Column:
        if column.name in self._categories:
            column = column._replace(kind=Kind.TEXT, declared=True)
        return column._replace(is_index=column.name in indices)

    def _restored(self, batch: Any, start: int) -> Columns:
        ranges = {name: values[start : start + batch.num_rows] for name, values in self._ranges.items()}
        columns = {name: np.arange(r.start, r.stop, r.step) for name, r in ranges.items()} | arrow_columns(batch)
        for name in columns.keys() & self._periods:
            columns[name] = _period_starts(single(columns[name]), *self._periods[name])
        for name in columns.keys() & self._categories:
            if pa.types.is_dictionary((column := single(columns[name])).type):
                columns[name] = pa.DictionaryArray.from_arrays(column.indices, column.dictionary, ordered=True)
        return columns

    @contextlib.contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            # An open file, since a name would be taken for a URL. In nanoseconds, INT96 would wrap after 2262.
            with pa.OSFile(self._content.path) as file:
                yield pq.ParquetFile(
                    file,
                    metadata=self._metadata,
                    page_checksum_verification=True,
                    buffer_size=1 << 20,
                    pre_buffer=False,
                    coerce_int96_timestamp_unit="us",
                )
        except (OSError, pa.ArrowException) as error:
            raise DataError(f"{self._content.source} is truncated or corrupt: {error}") from error

    def _batches(self, names: list[str], rows: int) -> Iterator[Columns]:
        start, stored = self._first_row, [name for name in names if name not in self._ranges]
        with self._open() as file:
            for group in self._groups:
                for batch in file.iter_batches(rows, row_groups=[group], columns=stored):
                    yield self._restored(batch, start)
                    start += batch.num_rows

    def _deferred(self, names: list[str], rows: int) -> Iterator[Deferred]:
        """Short row groups are each read by one thread. A long one streams, with a thread for each column."""
        if max(self._groups.values(), default=0) > rows:
            yield from super()._deferred(names, rows)
            return
        start, stored = self._first_row, [name for name in names if name not in self._ranges]
        for group, size in self._groups.items():
            yield Deferred(size, partial(self._row_group, group, stored, start))
            start += size

    def _row_group(self, group: int, names: list[str], start: int) -> Columns:
        with self._open() as file:
            return self._restored(file.read_row_group(group, names, use_threads=False), start)

    def pieces(self, split: bool) -> Sequence[Table]:
        if not self.paths:
            return super().pieces(split)
        pieces, start = [], 0
        for group, rows in self._groups.items():
            pieces.append(copy.copy(self))
            pieces[-1]._groups, pieces[-1]._first_row = {group: rows}, start
            # A piece travels to a worker, and the metadata describe every row group.
            pieces[-1]._metadata = None
            start += rows
        return pieces or [self]


def _period_starts(periods: Any, unit: str, end: str | None) -> Any:
    """Return the first moments of periods, which pandas counts from the one that holds 1970-01-01."""
    periods = getattr(periods, "storage", periods)
    counts = values_of(periods)
    if months := {"M": 1, "Q": 3, "Y": 12, "A": 12}.get(unit):
        starts = (counts * months + _MONTHS.index(end or "DEC") - 11).astype("M8[M]")
    elif unit == "W":
        starts = (counts * 7 - 16 + _WEEKDAYS.index(end or "SUN") + 7 * (end != "SUN")).astype("M8[D]")
    elif unit in _CLOCK_UNITS:
        starts = counts.astype(f"M8[{_CLOCK_UNITS[unit]}]")
    else:
        return pa.StructArray.from_arrays([periods], [f"period[{unit}]"])
    return pa.array(starts if unit in ("ms", "us", "ns") else starts.astype("M8[s]"), mask=nulls_of(periods))
