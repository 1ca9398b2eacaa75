"""CSV and its kin. A clean chunk goes straight to Arrow's parser; only an untidy one is read more slowly."""

import copy
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ..errors import DataError
from ..exact.cells import Labels
from ..exact.numbers import Numbers
from ..wording import counted, quoted
from . import arrays
from .buffers import floats_of, nulls_of, values_of
from .cells import Cells, matching, may_hold_long_integers
from .conventions import Conventions
from .dialect import Record, UnclosedQuoteError, sniff
from .octets import Chunk, Octets, count_byte, count_line_ends
from .table import Batch, Footing, Kind, Part, Place, Reading, Request, Schema, Table
from .totals import footer

PIECE_BYTES = 1 << 26
_FOOTER_BYTES = 1 << 14
_LABELS = pa.dictionary(pa.int32(), pa.string())


def _lines(data: bytes) -> list[str]:
    return [line.decode() for line in data.splitlines(keepends=True)]


class DelimitedTable(Table):
    def __init__(self, octets: Octets, reading: Reading, separator: str | None = None, line_word: str = "line") -> None:
        self._octets, self._totals, self._line_word = octets, reading.totals, line_word
        self._conventions = Conventions.of(reading)
        sample = octets.sample()
        lines = _lines(octets.as_utf8(sample).removeprefix("\ufeff".encode()))
        if sum("\0" in line for line in lines) * 2 > len(lines):
            raise DataError(f"{octets.source} is not a table in text, Parquet, JSON Lines or a workbook.")
        dialect = sniff(lines, octets.source, self._conventions.missing, reading.header, separator)
        self._syntax, self._first_line, self.notes = dialect.syntax, dialect.first_line, dialect.notes
        self.schema, self.size = Schema(octets.source, dialect.columns), octets.size
        self._start = sum(map(len, sample.splitlines(keepends=True)[: self._first_line - 1]))
        self._start = self._start or 3 * sample.startswith("\ufeff".encode())
        self._has_gaps = bool(reading.missing)
        self._stop: int | None = None
        self._whole: DelimitedTable | None = None

        cells = [[row[k] for row in dialect.sample if k < len(row)] for k in range(len(dialect.columns))]
        of_kind = {
            kind: [cell for k, column in enumerate(dialect.columns) if column.kind is kind for cell in cells[k]]
            for kind in Kind
        }
        self._conventions.points_may_group = self._syntax.separator == ";"
        if self._conventions.learn_decimal(of_kind[Kind.NUMBER]) or self._conventions.learn_date_order(
            of_kind[Kind.DATE]
        ):
            self.keep()
        self._long_integers = {
            k for k, column in enumerate(cells) if any(len(cell) > 15 and cell.lstrip("-").isdigit() for cell in column)
        }
        self._common_labels = {cell.strip() for cell, count in Counter(of_kind[Kind.TEXT]).items() if count > 1}

    def keep(self) -> None:
        self._octets.keep()

    def _chunks(self, fine: bool = False) -> Iterator[Chunk]:
        return self._octets.chunks(self._start, self._first_line, self._stop, fine=fine)

    def parts(self, request: Request) -> Iterator[Part]:
        positions = {name: self.schema.position(name) for name in request.numbers + request.labels}
        return (partial(self._decode, chunk, request, positions) for chunk in self._chunks(fine=bool(request.verbatim)))

    def pieces(self, split: bool) -> Sequence[Table]:
        if not self.paths:
            return super().pieces(split)
        if not split or self._octets.compression or self._octets.is_wide:
            return [self]
        offsets = range(self._start + PIECE_BYTES, (self.size or 0) - PIECE_BYTES // 2, PIECE_BYTES)
        pieces = []
        for start, stop in pairwise([self._start, *filter(None, map(self._octets.line_start_after, offsets)), None]):
            assert start is not None
            pieces.append(copy.copy(self))
            pieces[-1]._start, pieces[-1]._stop, pieces[-1]._whole = start, stop, self
        return pieces

    def _decode(self, chunk: Chunk, request: Request, positions: dict[str, int]) -> Batch:
        warnings: list[str] = []
        if chunk.last:
            chunk, warnings = self._without_footer(chunk)

        def place(row: int) -> str:
            return self._at(next(islice(self._records(chunk), row, None)).line)

        batch = None if request.verbatim else self._decode_clean(chunk, request, positions, place)
        if batch is None:
            table = self._text_table(chunk)
            cells = {name: self._cells(name, table.column(position), place) for name, position in positions.items()}
            numbers = {name: self._numbers(cells[name]) for name in request.numbers}
            labels = {name: cells[name].typed_labels(self.schema[name].kind) for name in request.labels}
            for name in request.numbers if request.verbatim == "typed" else ():
                position = positions[name]
                if self.schema[name].kind is Kind.NUMBER and position not in self._long_integers and name not in labels:
                    table = table.set_column(position, name, pa.array(numbers[name].values, from_pandas=True))
            verbatim = table.rename_columns([column.name for column in self.schema.columns])
            batch = Batch(table.num_rows, numbers, labels, place, verbatim)
        batch.numbers = {name: self._conventions.without_sentinels(numbers) for name, numbers in batch.numbers.items()}
        batch.size, batch.warnings = chunk.size, warnings
        if self._totals is None and batch.rows:
            batch.footing = self._footing(batch, chunk)
        return batch

    def _at(self, line: int) -> str:
        return f"{self.schema.source}, {self._line_word} {line}"

    def _footing(self, batch: Batch, chunk: Chunk) -> Footing:
        columns = [numbers.values for numbers in batch.numbers.values() if numbers.divisor == 1]
        with np.errstate(all="ignore"):
            totals = [float(column.sum(dtype=float)) for column in columns]
            totals = [
                float(np.nansum(c)) if total != total else total for c, total in zip(columns, totals, strict=True)
            ]
        last_line = chunk.first_line + chunk.line_ends - chunk.data.endswith((b"\n", b"\r"))
        last_row = (self._at(last_line), [float(column[-1]) for column in columns]) if chunk.last else None
        return Footing(self.schema.source, batch.rows, totals, last_row)

    def _without_footer(self, chunk: Chunk) -> tuple[Chunk, list[str]]:
        data = chunk.data.rstrip(b"\r\n\x1a")
        lines = data[-_FOOTER_BYTES:].splitlines(keepends=True)[len(data) > _FOOTER_BYTES :]
        first_line = chunk.first_line + count_line_ends(data) + 1 - len(lines)
        records = list(self._syntax.records(_lines(self._octets.as_utf8(b"".join(lines))), first_line))
        text_columns = [k for k, column in enumerate(self.schema.columns) if column.kind is Kind.TEXT]
        labels = Counter(cells[k].strip() for _, cells in records for k in text_columns if k < len(cells))
        common = self._common_labels | {label for label, count in labels.items() if count > 1}
        found = footer(records, self.schema.columns, common, self._totals == "keep")
        if self._totals == "drop" and len(found) < len(records) and all(what != "totals" for _, what in found):
            found.insert(0, (records[-1 - len(found)], "totals"))
        if found:
            data = data[: len(data) - sum(map(len, lines[found[0][0].line - first_line :]))]
        warnings = [
            f"{self._at(line)} was left out as {what}: {quoted(self._syntax.separator.join(cells))}."
            + " If it is data, say --totals keep." * (what == "totals" and self._totals is None)
            for (line, cells), what in found
        ]
        return chunk._replace(data=data, line_ends=count_line_ends(data)), warnings

    def _parse(self, chunk: Chunk, data: bytes, types: Mapping[int, Any], nulls: Sequence[str] = ()) -> Any:
        """Arrow's reading of a chunk, or None unless it has one plain row a line."""
        if self._syntax.spaced_quotes or not data or (b"#" in data and re.search(rb"[\r\n]\s*#", b"\n" + data)):
            return None
        has_quotes = b'"' in data
        if self._syntax.separator == " ":
            data = _single_spaced(data)
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=[str(k) for k in range(len(self.schema.columns))],
                ),
                csv.ParseOptions(delimiter=self._syntax.separator, quote_char='"' if has_quotes else False),
                csv.ConvertOptions(
                    column_types={str(k): kind for k, kind in types.items()},
                    include_columns=[str(k) for k in types],
                    null_values=list(nulls),
                    decimal_point=self._conventions.decimal or ".",
                ),
            )
        except pa.ArrowInvalid:
            return None
        # Arrow lets an unclosed quote swallow the rows after it.
        lines = chunk.line_ends + (not data.endswith((b"\n", b"\r")))
        return None if has_quotes and (table.num_rows != lines or count_byte(data, b'"') % 2) else table

    def _decode_clean(self, chunk: Chunk, request: Request, positions: dict[str, int], place: Place) -> Batch | None:
        types = {}
        for position in map(positions.__getitem__, request.numbers):
            whole = self._conventions.decimal is None or position in self._long_integers
            is_date = self.schema.columns[position].kind is Kind.DATE
            types[position] = pa.string() if is_date else pa.int64() if whole else pa.float64()
        as_labels = dict.fromkeys(map(positions.__getitem__, request.labels), _LABELS)
        data = self._octets.as_utf8(chunk.data) if request.labels else chunk.data
        # Arrow reads 0x10 as an integer.
        if pa.int64() in types.values() and (b"x" in data or b"X" in data) and re.search(rb"0[xX]", data):
            return None
        # Checking each cell for the spellings of a gap costs a tenth of the time, so it starts at the first gap.
        table = None if self._has_gaps else self._parse(chunk, data, as_labels | types)
        if table is None:
            table = self._parse(chunk, data, as_labels | types, list(self._conventions.missing))
            self._has_gaps |= table is not None
        labelled = table
        if as_labels.keys() & types.keys():
            labelled = self._parse(chunk, data, as_labels)
        if table is None or labelled is None:
            return None
        numbers = {}
        for name in request.numbers:
            column = table.column(str(positions[name]))
            if column.type == pa.string():
                numbers[name] = self._numbers(self._cells(name, column, place))
            elif column.type == pa.int64():
                numbers[name] = arrays.numbers_of(name, values_of(column), nulls_of(column))
            else:
                numbers[name] = Numbers(floats_of(column), decimal=True)
                if may_hold_long_integers(numbers[name].values):
                    return None
        labels = {
            name: self._cells(name, labelled.column(str(positions[name])), place).typed_labels(self.schema[name].kind)
            for name in request.labels
        }
        if _has_empty_row(numbers, labels) and self._has_bare_separators(data):
            return None
        return Batch(table.num_rows, numbers, labels, place)

    def _has_bare_separators(self, data: bytes) -> bool:
        separator = re.escape(self._syntax.separator).encode()
        return any(
            re.search(end + rb'[ "]*' + separator + rb'[ \t"' + separator + rb"]*[\r\n]", b"\n" + data + b"\n")
            for end in (b"\n", b"\r")
        )

    def _records(self, chunk: Chunk) -> Iterator[Record]:
        lines = _lines(self._octets.as_utf8(chunk.data))
        # A space after a closing quote is harmless, but a strict reader refuses it.
        tidy = [line.rstrip(" \r\n") + "\n" if line.rstrip(" \r\n").endswith('"') else line for line in lines]
        try:
            yield from self._syntax.records(tidy, chunk.first_line, strict=True)
        except UnclosedQuoteError as error:
            raise DataError(
                f"{self._at(error.args[0])}: a quoted cell is not closed where it should be. "
                "The file may be truncated; a quote within a quoted cell must be doubled."
            ) from error

    def _text_table(self, chunk: Chunk) -> Any:
        """Every cell as text."""
        width = len(self.schema.columns)
        data = self._octets.as_utf8(chunk.data)
        if not self._has_bare_separators(data) and b"---" not in data:
            table = self._parse(chunk, data, dict.fromkeys(range(width), pa.string()))
            if table is not None:
                return table
        least = max((k + 1 for k, column in enumerate(self.schema.columns) if column.name), default=0)
        rows = []
        for line, cells in self._records(chunk):
            if len(cells) != width:
                if len(cells) < least or any(map(str.strip, cells[width:])):
                    advice = (
                        "Is the file truncated?" if len(cells) < least else "Quote a cell that holds the separator."
                    )
                    raise DataError(
                        f"{self._at(line)} has {counted(len(cells), 'cell')}, but the table has {width} columns: "
                        f"{quoted(self._syntax.separator.join(cells))}. {advice}"
                    )
                cells = (cells + [""] * width)[:width]
            rows.append(cells)
        columns = zip(*rows, strict=True) if rows else [()] * width
        return pa.table([pa.array(cells, pa.string()) for cells in columns], names=[str(k) for k in range(width)])

    def _survey(self, pattern: str) -> Iterator[list[str]]:
        if not self._octets.pipe:
            valued = [k for k, column in enumerate(self.schema.columns) if column.kind is not Kind.TEXT]
            for chunk in (self._whole or self)._chunks():
                table = self._text_table(self._without_footer(chunk)[0] if chunk.last else chunk)
                yield matching([table.column(k) for k in valued], pattern)

    def _cells(self, name: str, text: Any, place: Place) -> Cells:
        return Cells(name, text, place, self._conventions, self._survey)

    def _numbers(self, cells: Cells) -> Numbers:
        if self.schema[cells.name].kind is not Kind.DATE:
            return cells.numbers()
        from .dates import read_dates

        return read_dates(cells)


def _has_empty_row(numbers: Mapping[str, Numbers], labels: Mapping[str, Labels]) -> bool:
    empty: Any = True
    for gaps in (
        *(partial(np.isnan, n.values) for n in numbers.values()),
        *(partial(np.less, c.codes, 0) for c in labels.values()),
    ):
        empty = empty & gaps()
        if not empty.any():
            return False
    return True


def _single_spaced(data: bytes) -> bytes:
    """With one space between cells, and none at the ends of a line."""
    codes = np.frombuffer(b"\n" + data.replace(b"\t", b" ") + b"\n", np.uint8)
    codes = codes[:-1][(codes[:-1] != 32) | (codes[1:] > 32)]
    return bytes(codes[1:][(codes[1:] != 32) | (codes[:-1] > 32)].data)
