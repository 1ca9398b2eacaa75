"""Tables of results: held in memory for the library, streamed to a file for the command."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, Literal

import numpy as np
import pyarrow as pa

from ..errors import UsageError
from ..exact.sums.plan import Array
from ..files import PathLike, replacing, suffix_of
from ..read.buffers import as_arrow, as_texts, single
from ..report.answers import Printable
from .suffixes import SUFFIXES

Finish = Callable[[Any], Any]
"""Applied to each Arrow table of a stream, on the thread that made it."""
Stream = Callable[[Literal["text", "typed"], Finish], Iterator[Any]]


class Frame(Printable):
    """A table of results. `frame["fit"]` is a NumPy array, with NaN where a number is undefined."""

    def __init__(self, table: Any, notes: Sequence[str] = (), index: Any = None) -> None:
        self._table, self._index = table, index
        self.notes = list(notes)
        """What is to be known of the results."""

    @classmethod
    def of_rows(cls, rows: list[dict[str, Any]], notes: Sequence[str] = ()) -> "Frame":
        """Return the table of some rows, in which a column of nothing but None holds numbers."""
        table = pa.Table.from_pylist(rows)
        kinds = [pa.float64() if pa.types.is_null(kind) else kind for kind in table.schema.types]
        return cls(table.cast(pa.schema(zip(table.column_names, kinds, strict=True))), notes)

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._table.column_names)

    def __len__(self) -> int:
        return int(self._table.num_rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._table[name].to_numpy())

    def to_arrow(self) -> Any:
        """Return it as an Arrow table."""
        return self._table

    def to_pandas(self) -> Any:
        """Return it as a pandas frame, with the index that the rows had."""
        frame = self._table.to_pandas()
        if self._index is None:
            return frame
        # The levels of a named index come first among the columns, unless a column has their name.
        levels = [name for name in self._index.names if name is not None]
        leading = [name for name in self.columns[: len(levels)] if name in levels]
        return frame.drop(columns=leading).set_axis(self._index)

    def to_polars(self) -> Any:
        """Return it as a Polars frame."""
        import polars as pl

        return pl.from_arrow(self._table)

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return a dict for each row."""
        return list(self._table.to_pylist())

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._table.__arrow_c_stream__(requested_schema)

    def _blocks(self) -> list[Any]:
        from ..report.tables import frame_blocks

        first = [column.to_pylist() for column in self._table.slice(0, 20).columns]
        return frame_blocks(self.columns, first, len(self), self.notes)


def collected(stream: Stream) -> Any:
    return pa.concat_tables(stream("typed", lambda table: table), promote_options="permissive")


def with_columns(table: Any, columns: dict[str, Any]) -> Any:
    """Add columns after the input's own, which keep their names."""
    for name, values in columns.items():
        while name in table.column_names:
            name += "_"
        table = table.append_column(name, as_arrow(values) if isinstance(values, np.ndarray) else values)
    return table


def write(
    stream: Stream,
    path: PathLike | IO[bytes],
    inputs: Iterable[PathLike],
    kind: str = "rows",
    format: str | None = None,
) -> None:
    """Write to a file in the format that its name ends in, or to an open one in the format given, or else as CSV."""
    writers = {"csv": _write_csv, "json": _write_json, "parquet": _write_parquet}
    if format not in (None, "csv", "json"):
        raise UsageError(f"--format must be csv or json, not {format!r}.")
    if not isinstance(path, str | os.PathLike):
        writers[format or "csv"](stream, path)
        return
    suffix = suffix_of(path, [f".{format}"] if format else SUFFIXES[kind])
    with replacing(path, inputs) as file:
        writers[suffix[1:]](stream, file)


def _write_json(stream: Stream, file: IO[bytes]) -> None:
    """Write an array with an object for each row."""
    is_first = True
    for lines in filter(len, stream("typed", _json_lines)):
        file.write(b"[" if is_first else b",")
        file.write(lines[1:])
        is_first = False
    file.write(b"[]\n" if is_first else b"\n]\n")


def _json_lines(table: Any) -> Any:
    """Return each row as an object, after a comma and a line end."""
    import pyarrow.compute as pc

    if not table.num_rows:
        return b""
    pieces = []
    for position, (name, column) in enumerate(zip(table.column_names, map(single, table.columns), strict=True)):
        text = column.cast(pa.string())
        if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type) or column.type == pa.bool_()):
            coded = text.dictionary_encode()
            text = as_texts(json.dumps(each, ensure_ascii=False) for each in coded.dictionary.to_pylist()).take(
                coded.indices
            )
        pieces += [as_texts([(", " if position else ",\n{") + json.dumps(name, ensure_ascii=False) + ": "])[0], text]
    lines = pc.binary_join_element_wise(*pieces, *as_texts(["}", ""]), null_handling="replace", null_replacement="null")
    return _content(lines)


def _write_parquet(stream: Stream, file: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    tables = stream("typed", lambda table: table)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema, use_dictionary=False) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _write_csv(stream: Stream, file: IO[bytes]) -> None:
    for position, (names, lines) in enumerate(
        stream("text", lambda table: (table.column_names, _csv_lines(table.columns)))
    ):
        if not position:
            file.write(_csv_lines([as_texts([name]) for name in names]))
        file.write(lines)


def _csv_lines(columns: Sequence[Any]) -> Any:
    """Return the lines of some columns. Arrow's writer would quote all text, numbers that pass through included."""
    import pyarrow.compute as pc

    if not len(columns[0]):
        return b""
    cells, (nothing, quote, comma, line_end) = [], as_texts(["", '"', ",", "\n"])
    for column in map(single, columns):
        is_number = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type) or isinstance(column.type, pa.UuidType):
            column = pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())
        text = column.cast(pa.string())
        if not is_number and any(sign in (text.buffers()[2] or pa.py_buffer(b"")).to_pybytes() for sign in b'",\r\n'):
            quoted = pc.binary_join_element_wise(quote, pc.replace_substring(text, '"', '""'), quote, nothing)
            text = pc.if_else(pc.match_substring_regex(text, '[",\r\n]'), quoted, text)
        cells.append(text)
    cells[-1] = pc.binary_join_element_wise(cells[-1], nothing, line_end, null_handling="replace")
    lines = pc.binary_join_element_wise(*cells, comma, null_handling="replace")
    return _content(lines)


def _content(lines: Any) -> Any:
    return lines.buffers()[2][: int(np.frombuffer(lines.buffers()[1], np.int32)[len(lines)])]
