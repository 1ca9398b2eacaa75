"""How the lines of a text table split into cells, and which separator does that."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...caching import cached_property
from ..values.spelling import SPREADSHEET_ERROR, is_value
from .chunks import after_last_line

SPACES, GAPS = " ", "  "
"""Any run of spaces and tabs; and a run of at least two spaces, so that a cell may hold one."""
_SEPARATORS = ("\t", ";", ",", "|", SPACES, GAPS)
is_blank = re.compile(r"[\s\x1a]*|```\w*|[-=+|:\s]*(---|===)[-=+|:\s]*").fullmatch
"""Whether a line's cells, run together, are nothing but space or a ruled line."""


class Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Syntax:
    separator: str
    quote: str = '"'
    comment: str = "#"
    has_spaced_quotes: bool = False

    @property
    def is_aligned(self) -> bool:
        return self.separator in (SPACES, GAPS)

    @property
    def delimiter(self) -> str:
        """The one character between the cells of regular text."""
        return self.separator.replace(GAPS, "\t")

    @cached_property
    def _quoted(self) -> str:
        quote = re.escape(self.quote)
        return rf"{quote}((?:[^{quote}]++|{quote}{quote})*+){quote}" if quote else "(?!)()"

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        delimiter = re.escape(self.delimiter)
        return re.compile(rf"{self._quoted} *?(?={delimiter}|[\r\n]|\Z)|[^{delimiter}\r\n]*")

    def regular(self, data: bytes) -> bytes:
        """Return the same lines with one delimiter between cells, and no space before an opening quote."""
        if self.separator == SPACES:
            codes = np.frombuffer(b"\n" + data.replace(b"\t", b" ") + b"\n", np.uint8)
            codes = codes[:-1][(codes[:-1] != 32) | (codes[1:] > 32)]
            return bytes(codes[1:][(codes[1:] != 32) | (codes[:-1] > 32)].data)
        if self.separator == GAPS:
            return re.sub(rb"[ \t]{2,}|\t", b"\t", re.sub(rb"(?m)^[ \t]+|[ \t]+(?=[\r\n]|\Z)", b"", data))
        if self.has_spaced_quotes:
            return re.sub(rf"(?<![^{re.escape(self.delimiter)}\r\n]) *({self._quoted})".encode(), rb"\1", data)
        return data

    def split(self, text: str, start: int = 0) -> tuple[list[str], int]:
        """Return the trimmed cells of the row that starts here in regular text, and where it ends."""
        cells = []
        while found := self._cell.match(text, start):
            cells.append((found[0] if found[1] is None else found[1].replace(2 * self.quote, self.quote)).strip())
            start = found.end() + 1
            if text[found.end() : start] != self.delimiter:
                break
        return cells, start - 1

    def records(self, lines: Sequence[bytes], first_line: int = 1) -> Iterator[Record]:
        """Yield the rows and comments among some lines, each with the number of its first line."""
        regular = [line.decode() for line in self.regular(b"".join(lines)).splitlines(keepends=True)]
        text, start, end = "".join(regular), 0, 0
        for number, line in enumerate(regular, first_line):
            if start >= end:
                if self.quote and self.quote in line and not self.is_comment(line):
                    cells, end = self.split(text, start)
                else:
                    cells = [cell.strip() for cell in line.split(self.delimiter)]
                if not is_blank("".join(cells)):
                    yield Record(number, cells)
            start += len(line)

    def is_comment(self, start: str) -> bool:
        """Return whether a line that starts so has the comment sign, as #N/A has not."""
        start = start.lstrip()
        return bool(self.comment) and start.startswith(self.comment) and not SPREADSHEET_ERROR.match(start)

    def has_quote(self, data: bytes) -> bool:
        return bool(self.quote) and self.quote.encode() in data

    def has_comment(self, data: bytes) -> bool:
        sign = self.comment.encode()
        return bool(sign) and sign in data and bool(re.search(rb"[\r\n][ \t]*" + re.escape(sign), b"\n" + data))

    def has_blank_cells_alone(self, data: bytes) -> bool:
        """Return whether a line has nothing but delimiters."""
        delimiter, padded = re.escape(self.delimiter).encode(), b"\n" + data + b"\n"
        row = rb'[ "]*' + delimiter + rb'[ \t"' + delimiter + rb"]*[\r\n]"
        return any(end in padded and re.search(end + row, padded) for end in (b"\n", b"\r"))

    def end_of_rows(self, data: bytes) -> int:
        """Return the position after the last line end that is not within quotes, or 0."""
        cut = after_last_line(data)
        while self.quote and (opening := self._open_quote(data, cut)) is not None:
            cut = after_last_line(data, opening)
        return cut

    def _open_quote(self, data: bytes, end: int) -> int | None:
        """Return where the quoted cell that is open at `end` starts, if there is one.

        Doubled quotes change nothing. A single one at the start of a cell opens or closes it. Anywhere else it closes
        a cell or is a stray one, as in 5" pipe: either way no cell is open after it, so the search ends there.
        """
        quote, starts, toggles = self.quote.encode(), f"\r\n{self.separator}".encode(), []
        while (last := data.rfind(quote, 0, end)) >= 0:
            end = last
            while data[max(end - 1, 0) : end] == quote:
                end -= 1
            if (last - end) % 2 == 0:
                before = data[max(end - 99, 0) : end]
                if (before.rstrip(b" ") if self.has_spaced_quotes else before)[-1:] not in starts:
                    break
                toggles.append(end)
        return toggles[0] if len(toggles) % 2 else None


class _Trial(NamedTuple):
    agreement: int = 0
    """2 if a row of words has the usual width too, and 1 if one is a cell off."""
    is_all_values: bool = False
    width: int = 1
    rows: int = 0
    """How many lines have that width, and a number or a date in them."""


def _tried(syntax: Syntax, lines: Sequence[bytes], needs_values: bool) -> _Trial:
    if not any(syntax.separator.encode() in line for line in lines):
        return _Trial()
    rows = [cells for _, cells in syntax.records(lines) if len(cells) > 1 and not syntax.is_comment(cells[0])]
    filled = [list(filter(None, cells[:20])) for cells in rows]
    values = [sum(is_value(cell) and not cell.endswith(",") for cell in cells) for cells in filled]
    widths = Counter(len(row) for row, count in zip(rows, values, strict=True) if count >= needs_values)
    if not widths:
        return _Trial()
    width = max(widths, key=lambda width: (widths[width], width))
    body = [k for k, row in enumerate(rows) if len(row) == width and values[k] >= needs_values]
    middle = body[len(body) // 2]
    # A separator at the end of every row needs no name.
    needed = {width, width - (not any(rows[k][-1] for k in body))}
    gaps = [abs(len(rows[k]) - count) for k in range(middle + 1) if not values[k] for count in needed]
    return _Trial(max(2 - min(gaps, default=2), 0), all(values[k] == len(filled[k]) for k in body), width, len(body))


def find_syntax(lines: Sequence[bytes], given: Syntax) -> tuple[Syntax, int]:
    """Return the syntax and the usual number of cells. Of separators that split most rows alike, the header chooses."""
    if given.quote and re.search(rf"[,;|\t] +{re.escape(given.quote)}".encode(), b"".join(lines)):
        given = replace(given, has_spaced_quotes=True)
    if len(lines) > 250:
        lines = [*lines[:50], *lines[50 :: len(lines) // 200]]
    filled = sum(bool(line.strip()) and not given.is_comment(line.decode()) for line in lines[len(lines) // 2 :])
    # Words with spaces between them are one column of text, unless numbers stand beside them.
    for needs_values, separators in ((True, _SEPARATORS), (False, _SEPARATORS[:-2])):
        candidates = [given] if given.separator else [replace(given, separator=sign) for sign in separators]
        trials = {syntax: _tried(syntax, lines, needs_values) for syntax in candidates}
        most = max(trial.rows for trial in trials.values())
        if most and 12 * most >= filled:
            best = max((syntax for syntax in trials if 2 * trials[syntax].rows > most), key=lambda s: trials[s][:2])
            if best.separator == "," and _is_one_column_of_decimals(lines):
                return replace(given, separator=";"), 1
            return best, trials[best].width
    return replace(given, separator=given.separator or ","), 1


def _is_one_column_of_decimals(lines: Sequence[bytes]) -> bool:
    name, *numbers = filter(None, (line.decode().strip() for line in lines))
    is_named = "," not in name and not is_value(name) and len(name.split()) < 3
    return is_named and all(re.fullmatch(r"-?\d+(,\d+)?", number) for number in numbers)
