"""CSV and its kin. A clean chunk goes straight to Arrow's parser; only an untidy one is read more slowly."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import DataError
from ...exact.cells import Labels
from ...exact.numbers import Numbers
from ...wording import quoted
from ..buffers import floats_of, nulls_of, values_of
from ..byte_source import ByteSource, Chunk
from ..frames import arrays
from ..table import Batch, Footing, Kind, Part, Place, Reading, Request, Schema, Table
from ..values.cells import Cells, matching, may_hold_long_integers
from ..values.conventions import Conventions
from ..values.spelling import kind_of
from .dialect import sniff
from .lines import count_line_ends, lines_of
from .splitting import Splitter
from .totals import Footer

PIECE_BYTES = 1 << 26
_FOOTER_BYTES = 1 << 14
_HEADER_HINT = " If another line is the header, name it with --header."
_LABELS = pa.dictionary(pa.int32(), pa.string())


class DelimitedTable(Table):
    def __init__(
        self, content: ByteSource, reading: Reading, separator: str | None = None, line_word: str = "line"
    ) -> None:
        self._content, self._totals = content, reading.totals
        self._conventions = Conventions.of(reading)
        sample = content.sample()
        lines = lines_of(content.as_utf8(sample).removeprefix("\ufeff".encode()))
        if sum("\0" in line for line in lines) * 2 > len(lines):
            raise DataError(f"{content.source} is not a table in text, Parquet, JSON Lines or a workbook.")
        dialect = sniff(lines, content.source, self._conventions.missing, reading.header, separator)
        self._dialect, self._first_line, self.notes = dialect, dialect.first_line, dialect.notes
        self._splitter = Splitter(content, dialect, line_word)
        self.schema, self.size = (
            Schema(content.source, dialect.columns, _HEADER_HINT * bool(dialect.notes)),
            content.size,
        )
        self._start = sum(map(len, sample.splitlines(keepends=True)[: self._first_line - 1]))
        self._start = self._start or 3 * sample.startswith("\ufeff".encode())
        self._has_gaps = bool(reading.missing)
        self._stop: int | None = None
        self._whole: DelimitedTable | None = None

        cells = [[row[k].strip() for _, row in dialect.sample if k < len(row)] for k in range(len(dialect.columns))]
        self._long_integers = {
            k for k, own in enumerate(cells) if any(len(c) > 15 and c.lstrip("-").isdigit() for c in own)
        }
        # A column with leading zeros holds codes, such as the month 01.2024, and says nothing of the decimal mark.
        self._codes = {k for k, own in enumerate(cells) if any(re.match(r"0\d", cell) for cell in own)}
        numbers, dates = (
            [
                cell
                for k, column in enumerate(dialect.columns)
                if column.kind is kind and k not in skip
                for cell in cells[k]
            ]
            for kind, skip in ((Kind.NUMBER, self._codes), (Kind.DATE, ()))
        )
        self._conventions.separator = dialect.syntax.separator if line_word == "line" else None
        self._conventions.check_year_last(dates, content.source)
        if self._conventions.learn_decimal(numbers) or self._conventions.learn_date_order(dates):
            self.keep()
        if any(column.name and column.kind is Kind.EMPTY for column in dialect.columns) and not content.pipe:
            self._look_further()

    def _look_further(self) -> None:
        """For the kinds of columns that have no value in the sample."""
        with suppress(DataError):
            table = self._splitter.as_text(next(self._chunks()), [])
            missing, columns = self._conventions.missing, list(self.schema.columns)
            for k, column in enumerate(columns):
                if column.name and column.kind is Kind.EMPTY:
                    columns[k] = column._replace(kind=kind_of(table.column(k).unique()[:1000].to_pylist(), missing))
            self.schema = replace(self.schema, columns=tuple(columns))

    def keep(self) -> None:
        self._content.keep()

    def _chunks(self, request: Request | None = None) -> Iterator[Chunk]:
        return self._content.chunks(self._start, self._first_line, self._stop, request=request)

    def parts(self, request: Request) -> Iterator[Part]:
        positions = {name: self.schema.position(name) for name in request.numbers + request.labels}
        return (partial(self._decode, chunk, request, positions) for chunk in self._chunks(request))

    def pieces(self, split: bool) -> Sequence[Table]:
        if not self.paths:
            return super().pieces(split)
        if not split or self._content.compression or self._content.is_wide:
            return [self]
        offsets = range(self._start + PIECE_BYTES, (self.size or 0) - PIECE_BYTES // 2, PIECE_BYTES)
        pieces = []
        for start, stop in pairwise([self._start, *filter(None, map(self._content.line_start_after, offsets)), None]):
            assert start is not None
            pieces.append(copy.copy(self))
            pieces[-1]._start, pieces[-1]._stop, pieces[-1]._whole = start, stop, self
        return pieces

    def _decode(self, chunk: Chunk, request: Request, positions: dict[str, int]) -> Batch:
        warnings: list[str] = []
        if chunk.last:
            chunk, warnings = self._without_footer(chunk, set(map(positions.__getitem__, request.labels)))

        def place(row: int) -> str:
            return self._splitter.at(next(islice(self._splitter.records(chunk), row, None)).line)

        batch = None if request.verbatim else self._decode_clean(chunk, request, positions, place)
        if batch is None:
            table = self._splitter.as_text(chunk, warnings)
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

    def _footing(self, batch: Batch, chunk: Chunk) -> Footing:
        columns = [numbers.values for numbers in batch.numbers.values() if numbers.divisor == 1]
        with np.errstate(all="ignore"):
            totals = [float(column.sum(dtype=float)) for column in columns]
            totals = [
                float(np.nansum(c)) if total != total else total for c, total in zip(columns, totals, strict=True)
            ]
        last_line = chunk.first_line + chunk.line_ends - chunk.data.endswith((b"\n", b"\r"))
        last_row = (self._splitter.at(last_line), [float(column[-1]) for column in columns]) if chunk.last else None
        return Footing(self.schema.source, batch.rows, totals, last_row)

    def _without_footer(self, chunk: Chunk, labels: set[int] | None) -> tuple[Chunk, list[str]]:
        """With `labels`, the columns that are read as such, totals among the first and last rows are refused."""
        syntax, sample, data = self._dialect.syntax, self._dialect.sample, chunk.data.rstrip(b"\r\n\x1a")
        lines = data[-_FOOTER_BYTES:].splitlines(keepends=True)[len(data) > _FOOTER_BYTES :]
        first_line = chunk.first_line + count_line_ends(data) + 1 - len(lines)
        records = list(syntax.records(lines_of(self._content.as_utf8(b"".join(lines))), first_line))
        footer = Footer(self.schema.columns, sample)
        found = footer.split_off(records, self._totals)
        above = [*(record for record in sample if record.line < first_line), *records[: len(records) - len(found)]]
        if labels is not None and self._totals != "keep" and (stray := footer.among(above, labels)):
            raise DataError(
                f"{self._splitter.at(stray.line)} looks like totals among the data: "
                f"{quoted(syntax.separator.join(stray.cells))}. Leave such rows out with --where, or say --totals keep."
            )
        if found:
            data = data[: len(data) - sum(map(len, lines[found[0][0].line - first_line :]))]
        warnings = [
            f"{self._splitter.at(line)} was left out as {what}: {quoted(syntax.separator.join(cells))}."
            + " If it is data, say --totals keep." * (what == "totals" and self._totals is None)
            for (line, cells), what in found
        ]
        return chunk._replace(data=data, line_ends=count_line_ends(data)), warnings

    def _decode_clean(self, chunk: Chunk, request: Request, positions: dict[str, int], place: Place) -> Batch | None:
        types = {}
        for position in map(positions.__getitem__, request.numbers):
            whole = self._conventions.decimal is None or position in self._long_integers
            is_date = self.schema.columns[position].kind is Kind.DATE
            types[position] = pa.string() if is_date else pa.int64() if whole else pa.float64()
        as_labels = dict.fromkeys(map(positions.__getitem__, request.labels), _LABELS)
        data = self._content.as_utf8(chunk.data) if request.labels else chunk.data
        # Arrow reads 0x10 as an integer.
        if pa.int64() in types.values() and (b"x" in data or b"X" in data) and re.search(rb"0[xX]", data):
            return None
        parse = partial(self._splitter.by_arrow, chunk, data, mark=self._conventions.decimal)
        # Checking each cell for the spellings of a gap costs a tenth of the time, so it starts at the first gap.
        table = None if self._has_gaps else parse(as_labels | types)
        if table is None:
            table = parse(as_labels | types, list(self._conventions.missing))
            self._has_gaps |= table is not None
        labelled = table
        if as_labels.keys() & types.keys():
            labelled = parse(as_labels)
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
        if _has_empty_row(numbers, labels) and self._splitter.has_bare_separators(data):
            return None
        return Batch(table.num_rows, numbers, labels, place)

    def _survey(self, pattern: str) -> Iterator[list[str]]:
        if not self._content.pipe:
            valued = [
                k
                for k, column in enumerate(self.schema.columns)
                if column.kind is Kind.DATE or (column.kind is not Kind.TEXT and k not in self._codes)
            ]
            for chunk in (self._whole or self)._chunks():
                table = self._splitter.as_text(self._without_footer(chunk, None)[0] if chunk.last else chunk, [])
                yield matching([table.column(k) for k in valued], pattern)

    def _cells(self, name: str, text: Any, place: Place) -> Cells:
        return Cells(name, text, place, self._conventions, self._survey)

    def _numbers(self, cells: Cells) -> Numbers:
        if self.schema[cells.name].kind is not Kind.DATE:
            return cells.numbers()
        from ..values.dates import read_dates

        return read_dates(cells)


def _has_empty_row(numbers: Mapping[str, Numbers], labels: Mapping[str, Labels]) -> bool:
    empty = None
    for gaps in (
        *(partial(np.isnan, n.values) for n in numbers.values()),
        *(partial(np.less, c.codes, 0) for c in labels.values()),
    ):
        empty = gaps() if empty is None else empty & gaps()
        if not empty.any():
            return False
    return True
