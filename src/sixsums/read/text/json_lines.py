"""JSON Lines: one object a line, whose numbers are typed ones."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from ...errors import DataError
from ...exact.sums.numbers import Numbers
from ..buffers import floats_of
from ..byte_source import ByteSource
from ..table import Batch, Kind, Part, Reading, Request, Schema, Table
from ..values.cells import Cells, count_spellings, evidence_in, rows_of_long_integers
from ..values.conventions import Conventions, Evidence, missing_spellings, without_codes
from ..values.spelling import describe
from .chunks import Chunk, chunks, first_lines, whole_span

_SAMPLE_BYTES = 1 << 16
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return str(value).upper() if isinstance(value, bool) else json.dumps(value)


class JsonLinesTable(Table):
    is_file = True

    def __init__(self, content: ByteSource, reading: Reading) -> None:
        self._content, self._span = content, whole_span(content)
        self._reading = replace(reading, decimal=reading.decimal or ".")
        rows = [row for _, row in self._objects(Chunk(b"".join(first_lines(content, self._span, _SAMPLE_BYTES)), 1, 0))]
        names, missing = dict.fromkeys(name for row in rows for name in row), missing_spellings(reading)
        columns = tuple(describe(name, (_as_text(row.get(name)) or "" for row in rows), missing) for name in names)
        self.schema, self.size = Schema(content.source, columns), content.size

    def keep(self) -> None:
        self._content.keep()

    def pieces(self, split: bool) -> Sequence[Table]:
        return [self] if self.paths else super().pieces(split)

    def parts(self, request: Request) -> Iterator[Part]:
        keys = {name: self.schema[name].name for name in request.numbers + request.labels}
        conventions = Conventions(self._reading, self.schema.source, partial(self._survey, request))
        batch = partial(self._batch, request, keys, conventions)
        return (partial(batch, chunk) for chunk in chunks(self._content, self._span, request=request))

    def _objects(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(self._content.as_utf8(chunk.data).splitlines(), chunk.first_line):
            if line.strip():
                try:
                    row = _decode(line.decode())
                except (ValueError, RecursionError):
                    row = None
                if not isinstance(row, dict):
                    cause = "a saved model, where the data should be" if line.strip() == b"{" else "truncated"
                    raise DataError(
                        f"{self._content.source}, line {number} is not a whole JSON object. "
                        f"JSON Lines has one object on each line. Is the file {cause}?"
                    )
                # Text that was cut within an emoji leaves half a character, which Arrow cannot hold.
                if b"\\ud" in line or b"\\uD" in line:
                    row = _decode(json.dumps(row, ensure_ascii=False).encode(errors="replace").decode())
                yield number, row

    def _text_table(self, chunk: Chunk, keys: Sequence[str]) -> Any:
        rows = [row for _, row in self._objects(chunk)]
        return pa.table({key: pa.array([_as_text(row.get(key)) for row in rows], pa.string()) for key in keys})

    def _clean_table(self, chunk: Chunk, request: Request, keys: dict[str, str]) -> Any:
        """Return Arrow's quicker reading, or None if a value is not of its column's type."""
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
        if any(rows_of_long_integers(floats_of(table[key])).size for key in numeric):
            return None
        return pa.table({key: table[key] if key in numeric else table[key].cast(pa.string()) for key in types})

    def _survey(self, request: Request, kind: Kind) -> Iterator[Evidence]:
        keys = [self.schema[name].name for name in request.numbers if self.schema[name].kind is kind]
        for chunk in chunks(self._content, self._span) if self._content.can_be_read else ():
            table = self._text_table(chunk, keys)
            yield {key: evidence_in(table[key], kind) for key in keys}

    def _batch(self, request: Request, keys: dict[str, str], conventions: Conventions, chunk: Chunk) -> Batch:
        def place(row: int) -> str:
            return f"{self.schema.source}, line {next(islice(self._objects(chunk), row, None))[0]}"

        def numbers_of(cells: Cells) -> Numbers:
            is_read = cells.text.type == pa.float64()
            return without_codes(Numbers(floats_of(cells.text), True) if is_read else cells.numbers(), self._reading)

        table = self._clean_table(chunk, request, keys)
        if table is None:
            table = self._text_table(chunk, self.schema.names if request.verbatim else list(keys.values()))
        cells = {name: Cells(self.schema[name], table[key], place, conventions) for name, key in keys.items()}
        numbers = {name: numbers_of(cells[name]) for name in request.numbers}
        labels = {name: cells[name].typed_labels() for name in request.labels}
        batch = Batch(table.num_rows, numbers, labels, place, table, chunk.size, notes=list(conventions.notes))
        batch.spellings = lambda name, rows: count_spellings(table[keys[name]].cast(pa.string()), rows)
        return batch
