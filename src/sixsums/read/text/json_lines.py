"""JSON Lines: one object a line, whose numbers are typed ones."""

import io
import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from ...errors import DataError
from ...exact.numbers import Numbers
from ..buffers import floats_of
from ..byte_source import ByteSource, Chunk
from ..table import Batch, Column, Kind, Part, Reading, Request, Schema, Table
from ..values.cells import Cells, matching, may_hold_long_integers
from ..values.conventions import Conventions
from ..values.dates import read_dates
from ..values.spelling import kind_of

_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return str(value).upper() if isinstance(value, bool) else json.dumps(value)


class JsonLinesTable(Table):
    def __init__(self, content: ByteSource, reading: Reading) -> None:
        self._content, self._conventions = content, Conventions.of(reading)
        self._conventions.decimal = reading.decimal or "."
        sample = content.sample()
        self._start = 3 * sample.startswith("\ufeff".encode())
        rows = [row for _, row in self._objects(Chunk(sample[self._start :], 1, 0))]
        names = dict.fromkeys(name for row in rows for name in row)
        cells = {name: [_as_text(row.get(name)) or "" for row in rows] for name in names}
        columns = tuple(Column(name, kind_of(cells[name], self._conventions.missing)) for name in names)
        self.schema, self.size = Schema(content.source, columns), content.size

    def keep(self) -> None:
        self._content.keep()

    def pieces(self, split: bool) -> Sequence[Table]:
        return [self] if self.paths else super().pieces(split)

    def parts(self, request: Request) -> Iterator[Part]:
        keys = {name: self.schema[name].name for name in request.numbers + request.labels}
        chunks = self._content.chunks(self._start, 1, quotes=False, request=request)
        return (partial(self._batch, chunk, request, keys) for chunk in chunks)

    def _objects(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(self._content.as_utf8(chunk.data).splitlines(), chunk.first_line):
            if line.strip():
                try:
                    row = _decode(line.decode())
                except (ValueError, RecursionError):
                    row = None
                if not isinstance(row, dict):
                    raise DataError(
                        f"{self._content.source}, line {number} is not a whole JSON object. "
                        "JSON Lines has one object on each line. Is the file truncated?"
                    )
                yield number, row

    def _text_table(self, chunk: Chunk, keys: Sequence[str]) -> Any:
        rows = [row for _, row in self._objects(chunk)]
        return pa.table({key: pa.array([_as_text(row.get(key)) for row in rows], pa.string()) for key in keys})

    def _clean_table(self, chunk: Chunk, request: Request, keys: dict[str, str]) -> Any:
        """Arrow's quicker reading, or None if a value is not of its column's type."""
        numeric = {keys[name] for name in request.numbers if self.schema[name].kind is Kind.NUMBER}
        if request.verbatim or numeric.intersection(keys[name] for name in request.labels):
            return None
        whole = {keys[name] for name in request.labels if self.schema[name].kind is Kind.NUMBER}
        types = {
            key: pa.float64() if key in numeric else pa.int64() if key in whole else pa.string()
            for key in keys.values()
        }
        try:
            table = pyarrow.json.read_json(
                io.BytesIO(self._content.as_utf8(chunk.data)),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(chunk.data) + 1),
                pyarrow.json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore"),
            )
        except pa.ArrowInvalid:
            return None
        if any(may_hold_long_integers(floats_of(table[key])) for key in numeric):
            return None
        return pa.table({key: table[key] if key in numeric else table[key].cast(pa.string()) for key in types})

    def _survey(self, pattern: str) -> Iterator[list[str]]:
        dates = [column.name for column in self.schema.columns if column.kind is Kind.DATE]
        for chunk in () if self._content.pipe else self._content.chunks(self._start, 1, quotes=False):
            yield matching(self._text_table(chunk, dates).columns, pattern)

    def _batch(self, chunk: Chunk, request: Request, keys: dict[str, str]) -> Batch:
        def place(row: int) -> str:
            return f"{self.schema.source}, line {next(islice(self._objects(chunk), row, None))[0]}"

        table = self._clean_table(chunk, request, keys)
        if table is None:
            table = self._text_table(chunk, self.schema.names if request.verbatim else list(keys.values()))
        cells = {name: Cells(name, table[key], place, self._conventions, self._survey) for name, key in keys.items()}
        numbers = {name: self._conventions.without_sentinels(self._numbers(cells[name])) for name in request.numbers}
        labels = {name: cells[name].typed_labels(self.schema[name].kind) for name in request.labels}
        return Batch(table.num_rows, numbers, labels, place, table, chunk.size)

    def _numbers(self, cells: Cells) -> Numbers:
        if cells.text.type == pa.float64():
            return Numbers(floats_of(cells.text), decimal=True)
        return read_dates(cells) if self.schema[cells.name].kind is Kind.DATE else cells.numbers()
