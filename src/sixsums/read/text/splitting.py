"""A chunk of lines into cells: by Arrow if it is tidy, and otherwise row by row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ...errors import DataError
from ...wording import counted, quoted
from ..byte_source import ByteSource, Chunk
from ..values.spelling import is_value
from .dialect import Dialect
from .lines import count_byte, count_line_ends, lines_of
from .syntax import SPACES, Record, UnclosedQuoteError

_FEWEST_LINES, _CELLS_AT_ONCE = 100, 1 << 15


@dataclass(frozen=True)
class Splitter:
    content: ByteSource
    dialect: Dialect
    line_word: str

    def at(self, line: int) -> str:
        return f"{self.content.source}, {self.line_word} {line}"

    def by_arrow(
        self, chunk: Chunk, data: bytes, types: Mapping[int, Any], nulls: Sequence[str] = (), mark: str | None = None
    ) -> Any:
        """The columns at some positions, each named by its position; None unless there is one plain row a line."""
        syntax = self.dialect.syntax
        if not syntax.suits_arrow or not data:
            return None
        # Where the first cell must be a number, a comment fails by itself.
        is_strict = types.get(0) in (pa.float64(), pa.int64()) and not nulls
        comment = rb"[\r\n]\s*#[ #]" if syntax.hash_starts_data else rb"[\r\n]\s*#"
        if not is_strict and b"#" in data and re.search(comment, b"\n" + data):
            return None
        names = list(map(str, range(len(self.dialect.columns))))
        data = _single_spaced(data) if syntax.separator == SPACES else data
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                csv.ParseOptions(delimiter=syntax.separator, quote_char='"' if chunk.has_quotes else False),
                csv.ConvertOptions(
                    column_types={names[k]: kind for k, kind in types.items()},
                    include_columns=[names[k] for k in types],
                    null_values=list(nulls),
                    decimal_point=mark or ".",
                ),
            )
        except pa.ArrowInvalid:
            return None
        # Arrow lets an unclosed quote swallow the rows after it.
        lines = chunk.line_ends + (not data.endswith((b"\n", b"\r")))
        return None if chunk.has_quotes and (table.num_rows != lines or count_byte(data, b'"') % 2) else table

    def has_bare_separators(self, data: bytes) -> bool:
        separator, padded = re.escape(self.dialect.syntax.separator).encode(), b"\n" + data + b"\n"
        row = rb'[ "]*' + separator + rb'[ \t"' + separator + rb"]*[\r\n]"
        return any(end in padded and re.search(end + row, padded) for end in (b"\n", b"\r"))

    def records(self, chunk: Chunk) -> Iterator[Record]:
        try:
            yield from self.dialect.syntax.records(
                lines_of(self.content.as_utf8(chunk.data)), chunk.first_line, strict=True
            )
        except UnclosedQuoteError as error:
            raise DataError(
                f"{self.at(error.args[0])}: a quoted cell is not closed where it should be. "
                "The file may be truncated; a quote within a quoted cell must be doubled."
            ) from error

    def as_text(self, chunk: Chunk, warnings: list[str]) -> Any:
        """Every cell."""
        hidden: list[int] = []
        table = pa.concat_tables(self._text_tables(chunk, hidden)).combine_chunks()
        if hidden:
            more = f", as were {counted(len(hidden) - 1, 'more line')}" * (len(hidden) > 1)
            warnings.append(
                f"{self.at(hidden[0])} looks like a row, but is a comment or lies within quotes. It was left out{more}."
            )
        return table

    def _text_tables(self, chunk: Chunk, hidden: list[int]) -> Iterator[Any]:
        """Without quotes any line ends a row, so the search narrows down to the few that are untidy."""
        types, data = dict.fromkeys(range(len(self.dialect.columns)), pa.string()), self.content.as_utf8(chunk.data)
        may_be_tidy = not self.has_bare_separators(data) and b"---" not in data
        if may_be_tidy and (table := self.by_arrow(chunk, data, types)) is not None:
            yield table
        elif chunk.has_quotes or chunk.line_ends < 2 * _FEWEST_LINES or not self.dialect.syntax.suits_arrow:
            yield from self._row_by_row(chunk, data, hidden)
        else:
            lines = chunk.data.splitlines(keepends=True)
            step = max(len(lines) // 16, _FEWEST_LINES)
            for start in range(0, len(lines), step):
                piece = b"".join(lines[start : start + step])
                yield from self._text_tables(Chunk(piece, chunk.first_line + start, count_line_ends(piece)), hidden)

    def _row_by_row(self, chunk: Chunk, data: bytes, hidden: list[int]) -> Iterator[Any]:
        width, records, starts = len(self.dialect.columns), self.records(chunk), set[int]()
        names = list(map(str, range(width)))
        yield pa.table([pa.array([], pa.string())] * width, names=names)
        while some := list(islice(records, _CELLS_AT_ONCE // width + 1)):
            starts.update(line for line, _ in some)
            rows = (cells if len(cells) == width else self._padded(line, cells) for line, cells in some)
            yield pa.table([pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)], names=names)
        if b"#" in data or b'"' in data:
            hidden += self._hidden_rows(lines_of(data), chunk.first_line, starts)

    def _padded(self, line: int, cells: list[str]) -> list[str]:
        width, is_short = len(self.dialect.columns), len(cells) < self.dialect.fewest_cells
        if is_short or any(map(str.strip, cells[width:])):
            raise DataError(
                f"{self.at(line)} has {counted(len(cells), 'cell')}, but the table has {width} columns: "
                f"{quoted(self.dialect.syntax.separator.join(cells))}. "
                + ("Is the file truncated?" if is_short else "Quote a cell that holds the separator.")
            )
        return (cells + [""] * width)[:width]

    def _hidden_rows(self, lines: list[str], first_line: int, starts: set[int]) -> list[int]:
        """The lines that have the shape of a row, but are comments or lie within a quoted cell."""
        separator, hidden = self.dialect.syntax.separator.strip(" ") or None, []
        for number, line in enumerate(lines, first_line):
            cells = () if number in starts else line.split(separator)
            # The last line of a quoted cell has the rest of its own row after it.
            if len(cells) == len(self.dialect.columns) and (line[0] == '"' or '"' not in line):
                hidden += [number] * any(is_value(cell.strip()) for cell in cells[1:])
        return hidden


def _single_spaced(data: bytes) -> bytes:
    """With one space between cells, and none at the ends of a line."""
    codes = np.frombuffer(b"\n" + data.replace(b"\t", b" ") + b"\n", np.uint8)
    codes = codes[:-1][(codes[:-1] != 32) | (codes[1:] > 32)]
    return bytes(codes[1:][(codes[1:] != 32) | (codes[:-1] > 32)].data)
