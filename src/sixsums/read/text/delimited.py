"""CSV and its kin, as a table."""

import copy
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

from ...errors import DataError, UsageError
from ...wording import quoted
from ..byte_source import ByteSource
from ..table import Kind, Part, Reading, Request, Schema, Table
from ..values.spelling import describe
from .chunks import Chunk, Span, after_last_line, chunks, first_lines, span_of_lines
from .decoding import Decoder, text_of
from .head import HEAD_BYTES, HEAD_LINES, LIMIT_HINT, read_head
from .origin import Origin

PIECE_BYTES = 1 << 26


class DelimitedTable(Table):
    is_file = has_lines = True

    def __init__(
        self, content: ByteSource, reading: Reading, sheet: Origin | None = None, stored: Collection[int] = ()
    ) -> None:
        """A `sheet` comes already cut to its range, and with the columns whose numbers were `stored` and not typed."""
        self._content, self._stored, self.size = content, stored, content.size
        first, last = (1, None) if sheet else _lines_of(reading.range)
        span = span_of_lines(content, max(first, reading.header or 1), last)
        lines = first_lines(content, span, HEAD_BYTES)[: HEAD_LINES + 50]
        texts = content.as_utf8(b"".join(lines)).splitlines(keepends=True)
        if 2 * sum(b"\0" in line for line in texts) > len(texts):
            raise DataError(f"{content.source} is not a table in text, Parquet, JSON Lines or a workbook.")
        self._head = head = read_head(texts, span.first_line, sheet or Origin(content.source), reading)
        above = sum(map(len, lines[: head.first_line - span.first_line]))
        self._span = self._whole = span._replace(start=span.start + above, first_line=head.first_line)
        if any(column.name and column.kind is Kind.EMPTY for column in head.columns) and not content.pipe:
            self._look_further()
        names, hint = [column.name for column in head.columns if column.name], ""
        if head.notes or len(set(names)) < len(names):
            hint = " If another line is the header, name it with --header; --names gives new names."
        is_cut_short = len(lines) > HEAD_LINES or sum(map(len, lines)) > HEAD_BYTES * 0.9
        hint += LIMIT_HINT if is_cut_short and len(head.shape.valued) < 2 else ""
        self.schema, self.notes = Schema(content.source, self._head.columns, hint), head.notes

    def _look_further(self) -> None:
        """Find the kinds of the columns that have no value in the first rows."""
        head, columns = self._head, list(self._head.columns)
        with suppress(DataError):
            cells = text_of(head, self._content, next(self._chunks(self._span)), ()).cells
            for k, column in enumerate(columns):
                if column.name and column.kind is Kind.EMPTY:
                    found = describe(column.name, cells[k].unique()[:1000].to_pylist(), head.shape.missing)
                    columns[k] = found._replace(unit=found.unit or column.unit, aliases=column.aliases)
        self._head = replace(head, columns=tuple(columns))

    def keep(self) -> None:
        self._content.keep()

    def _chunks(self, span: Span, request: Request | None = None) -> Iterator[Chunk]:
        return chunks(self._content, span, self._head.syntax.end_of_rows, request)

    def parts(self, request: Request) -> Iterator[Part]:
        positions = {name: self.schema.position(name) for name in request.numbers + request.labels}
        all_chunks, is_piece = partial(self._chunks, self._whole), self._span != self._whole
        decoder = Decoder(self._head, self._content, request, positions, all_chunks, self._stored, is_piece)
        return map(decoder.part, self._chunks(self._span, request))

    def pieces(self, split: bool) -> Sequence[Table]:
        if not self.paths:
            return super().pieces(split)
        content, whole = self._content, self._whole
        if not split or content.compression or content.is_wide:
            return [self]
        offsets = range(whole.start + PIECE_BYTES, (whole.stop or self.size or 0) - PIECE_BYTES // 2, PIECE_BYTES)
        cuts = [offset + within for offset in offsets if (within := after_last_line(content.peek(1 << 14, offset)))]
        pieces = []
        for start, stop in pairwise([whole.start, *cuts, whole.stop]):
            assert start is not None
            pieces.append(copy.copy(self))
            pieces[-1]._span = whole._replace(start=start, stop=stop, is_last=stop == whole.stop)
        return pieces


def _lines_of(text: str | None) -> tuple[int, int | None]:
    first, colon, last = (text or ":").partition(":")
    if not colon or not (first + last + "0").isdecimal() or not 0 < int(first or 1) <= int(last or first or 1):
        raise UsageError(
            f"--range {quoted(text or '')} should be the first and last line, as in 5:1104, or 5: for all from 5."
        )
    return int(first or 1), int(last) if last else None
