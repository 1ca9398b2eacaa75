"""The layout of a text table, worked out from its first lines: separator, header, units and kinds of column."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..errors import DataError
from ..wording import counted
from .spelling import SPREADSHEET_ERROR, is_date, kind_of, looks_numeric
from .table import Column, Kind

_SEPARATORS = ("\t", ";", ",", "|", " ")
_RULE = re.compile(r"```\w*|[-=+|:\s]*(---|===)[-=+|:\s]*").fullmatch
_JUDGED_ROWS = 200
_LAST_HEADER_ROW = 100
_BRACKETED = re.compile(r"[(\[].*[)\]]").fullmatch
_UNIT_PART = (
    r"([GMkdcmuµμnp]?(m|g|s|l|L|M|A|V|W|J|N|K|Pa|Hz|mol|Wh|eV|bar|ohm|Ω|cal|B)|°?[CF]|deg\w*|°|%|-|1|[$€£]|USD|EUR|GBP|"
    r"mph|kph|ft|feet|in|inch|mi|lbs?|oz|psi|atm|rpm|pp[mb]|a\.?u\.?|AU|OD|dB|rad|min|h|hrs?|d|yr|sec|"
    r"(second|minute|hour|day|week|month|year|met(er|re)|gram|count|unit)s?)(\^?-?\d|[²³])?"
)
_UNIT = re.compile(rf"{_UNIT_PART}([/*· ]{_UNIT_PART})*").fullmatch

csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))


class Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Syntax:
    separator: str
    """A space stands for any run of spaces and tabs."""
    spaced_quotes: bool = False
    hash_starts_data: bool = False
    """Whether a first cell may start with #, as a colour or a ticket number does."""

    def is_decoration(self, line: str) -> bool:
        """A comment or a ruled line."""
        line = line.strip()
        if line.startswith("#"):
            is_data = self.hash_starts_data and self.separator in line and line[1:2] not in " #"
            return not (is_data or SPREADSHEET_ERROR.match(line))
        return line[:1] in "-=+|`" and bool(_RULE(line))

    def records(self, lines: Iterable[str], first_line: int = 1, strict: bool = False) -> Iterator[Record]:
        """The rows that hold anything, each with the number of its first line."""
        start: int | None = None

        def meaningful() -> Iterator[str]:
            nonlocal start
            for number, line in enumerate(lines, first_line):
                if start is None:
                    if self.is_decoration(line):
                        continue
                    start = number
                yield line.replace("\t", " ").strip() if self.separator == " " else line

        spaced = self.spaced_quotes or self.separator == " "
        try:
            for cells in csv.reader(meaningful(), delimiter=self.separator, skipinitialspace=spaced, strict=strict):
                line, start = start or 0, None
                if any(map(str.strip, cells)):
                    yield Record(line, cells)
        except csv.Error as error:
            raise UnclosedQuoteError(start) from error


class UnclosedQuoteError(Exception):
    """Its argument is the line."""


@dataclass(frozen=True)
class Dialect:
    syntax: Syntax
    columns: tuple[Column, ...]
    first_line: int
    """Of the data."""
    sample: list[list[str]]
    notes: tuple[str, ...]


def sniff(
    lines: list[str], source: str, missing: Collection[str], header_line: int | None, separator: str | None
) -> Dialect:
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*[\r\n]*', lines[0])):
        separator, lines = declared[1], ["", *lines[1:]]
    top = lines[max((header_line or 1) - 1, 0) :][: _LAST_HEADER_ROW + _JUDGED_ROWS]
    scores = {candidate: _score(Syntax(candidate), top) for candidate in ([separator] if separator else _SEPARATORS)}
    separator = max(scores, key=lambda candidate: scores[candidate][0])
    width = scores[separator][1]
    if width == 1 and len(scores) > 1:
        separator = ","
    syntax = Syntax(separator, hash_starts_data=True)
    if any(
        re.match(' +"', cell) for _, cells in syntax.records(line for line in top if ' "' in line) for cell in cells
    ):
        syntax = replace(syntax, spaced_quotes=True)
    records = list(syntax.records(lines))
    if not records:
        raise DataError(f"{source} is empty.")
    body = [cells for _, cells in records[len(records) // 2 :][:_JUDGED_ROWS] if len(cells) == width]
    kinds = [kind_of(cells, missing) for cells in zip(*body, strict=True)] or [Kind.TEXT] * width
    if kinds[0] is not Kind.TEXT:
        syntax = replace(syntax, hash_starts_data=False)
        records = [record for record in records if not syntax.is_decoration(lines[record.line - 1])]

    top_rows = _Top(records[:_LAST_HEADER_ROW], kinds, missing)
    header = top_rows.header() if header_line is None else top_rows.at_line(header_line, records, source)
    names = _commented_header(lines, records, syntax, width) if header is None else list(records[header].cells)
    start = top_rows.first_full_row() if header is None else header + 1
    notes, units = [], [""] * width
    if header is not None:
        if separator == " " and len(records[header].cells) > width:
            names = re.split(r"\s{2,}|\t", lines[records[header].line - 1].strip())
        if header:
            notes.append(f"The header of {source} is on line {records[header].line}; what is above it was skipped.")
        if start < len(records) and top_rows.is_units(records[start].cells):
            units = [cell.strip(" ()[]") for cell in records[start].cells] + units
            notes.append(f"Line {records[start].line} of {source} was read as units.")
            start += 1
    elif names is None:
        names = ["x", "y"] if width == 2 else [f"column{number}" for number in range(1, width + 1)]
        notes.append(f"{source} has no header, so its columns are called {', '.join(names[:3])}{'...' * (width > 3)}.")
    assert names is not None
    sample = [cells for _, cells in records[start:][: max(1000 * 4 // width, 50)]]
    names = _aligned([name.strip() for name in names], sample, width, source)
    columns = tuple(
        Column(name, kind_of((row[k] for row in sample if k < len(row)), missing), (units + [""] * k)[k].strip("-"))
        for k, name in enumerate(names)
    )
    first_line = records[start].line if start < len(records) else len(lines) + 1
    return Dialect(syntax, columns, first_line, sample, tuple(notes))


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or bool(is_date(cell))


def _score(syntax: Syntax, lines: Sequence[str]) -> tuple[float, int]:
    """How well a separator makes rows of one width that are full of values; and that width."""
    scores: Counter[int] = Counter()
    if any(syntax.separator in line for line in lines):
        for _, cells in replace(syntax, spaced_quotes=True, hash_starts_data=True).records(lines):
            if len(cells) > 1:
                filled = [cell for cell in map(str.strip, cells[:20]) if cell] or [""]
                scores[len(cells)] += 100 + 100 * sum(map(_is_value, filled)) // len(filled)
    return max(((score, width) for width, score in scores.items()), default=(0, 1))


def _commented_header(lines: list[str], records: list[Record], syntax: Syntax, width: int) -> list[str] | None:
    """NumPy and gnuplot write the names as the last comment."""
    above = [line.strip() for line in lines[: records[0].line - 1] if line.strip()] if records else []
    for _, cells in syntax.records([line[1:] for line in above[-1:] if line.startswith("#")]):
        if len(cells) == width and not any(map(_is_value, cells)):
            return cells
    return None


def _aligned(names: list[str], sample: list[list[str]], width: int, source: str) -> list[str]:
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) < width:
        rows = [row for row in sample if len(row) == width]
        if not any(cell.strip() for row in rows for cell in row[len(names) :]):
            return names + [""] * (width - len(names))
        # R writes no name for its row names, which are quoted or count the rows.
        firsts = [row[0].strip() for row in rows]
        if len(names) == width - 1 and len(set(firsts)) == len(firsts) and _could_name_rows(firsts):
            return ["", *names]
    if len(names) != width and sample:
        raise DataError(
            f"The header of {source} has {counted(len(names), 'name')}, but its rows have {width} cells. "
            "If cells hold the separator, such as a decimal comma, save the file with another separator."
        )
    # pandas gives this name to an unnamed index.
    return ["" if re.fullmatch(r"Unnamed: \d+", name) else name for name in names]


def _could_name_rows(cells: list[str]) -> bool:
    if all(cell.isdigit() for cell in cells):
        return cells[0] in ("0", "1") and cells == sorted(cells, key=int)
    return not any(map(_is_value, cells))


class _Top:
    """The first rows of a file, judged by the columns that hold numbers or dates further down."""

    def __init__(self, records: list[Record], kinds: list[Kind], missing: Collection[str]) -> None:
        self._records, self._missing, self._width = records, missing, len(kinds)
        self._valued = [k for k, kind in enumerate(kinds) if kind in (Kind.NUMBER, Kind.DATE)]
        self._filled = sum(kind is not Kind.EMPTY for kind in kinds)

    def _tally(self, cells: list[str]) -> tuple[int, int]:
        """The values and the words among a row's cells in those columns."""
        cells = [""] * (len(cells) == self._width - 1 and self._filled == self._width) + cells
        present = [cells[k].strip() for k in self._valued if k < len(cells)]
        present = [cell for cell in present if cell not in self._missing]
        values = sum(_is_value(cell) or bool(SPREADSHEET_ERROR.fullmatch(cell)) for cell in present)
        return values, len(present) - values

    def _is_full(self, cells: list[str]) -> bool:
        return sum(bool(cell.strip()) for cell in cells) >= max(self._filled - 1, min(self._filled, 2))

    def _is_words(self, cells: list[str]) -> bool:
        values, words = self._tally(cells)
        return bool(words) and not values

    def is_units(self, cells: list[str]) -> bool:
        units = [cell.strip() for cell in cells if cell.strip()]
        known = sum(bool(_BRACKETED(unit) or _UNIT(unit)) for unit in units)
        return self._is_words(cells) and len(cells) >= self._width - 1 and 2 * known >= len(units)

    def first_full_row(self) -> int:
        return next((k for k, (_, cells) in enumerate(self._records) if len(cells) == self._width), 0)

    def at_line(self, line: int, records: list[Record], source: str) -> int | None:
        found = next((k for k, record in enumerate(records) if record.line == line), None)
        if line and found is None:
            raise DataError(f"Line {line} of {source} holds no header.")
        return found

    def header(self) -> int | None:
        rows = [cells for _, cells in self._records]
        if not self._valued:
            return next((k for k, cells in enumerate(rows) if self._is_full(cells)), 0)
        is_data = [len(cells) >= self._width - 1 and self._tally(cells) == (len(self._valued), 0) for cells in rows]
        first = is_data.index(True) if True in is_data else len(rows)
        # Export details such as "Samples,50" look like data, but a gap sets the table off from them.
        for k in range(first + 1, len(rows) // 2 + 1):
            gap = self._records[k].line > self._records[k - 1].line + 1
            if (
                gap
                and self._is_full(rows[k])
                and self._is_words(rows[k])
                and not self._is_words(rows[k - 1]) | (k > 30)
            ):
                first = next((j for j in range(k, len(rows)) if is_data[j]), len(rows))
        worded = [k for k in range(first) if self._is_full(rows[k]) and self._is_words(rows[k])]
        while len(worded) > 1 and worded[-2] == worded[-1] - 1 and self._is_under_header(rows[worded[-1]]):
            worded.pop()
        if worded:
            return worded[-1]
        start = self.first_full_row()
        for k in range(first):
            if len(rows[k]) >= self._width - 1 and self._is_full(rows[k]) and self._tally(rows[k])[1]:
                return k
        if (
            start
            and len(rows[start - 1]) > 1
            and self._is_words(rows[start - 1])
            and self._records[start - 1].line + 1 == self._records[start].line
        ):
            return start - 1
        return start if self._numbers_are_names(rows[start], rows[start + 1 :]) else None

    def _is_under_header(self, cells: list[str]) -> bool:
        """Units, or a first row of data with the same word in several cells."""
        words = [cell.strip() for cell in cells if cell.strip()]
        return self.is_units(cells) or len(set(words)) == 1 < len(words)

    def _numbers_are_names(self, cells: list[str], below: list[list[str]]) -> bool:
        """As in "country,2019,2020" or pandas' ",0,1": whole numbers that count on, in this row alone."""

        def counts_on(row: list[str]) -> bool:
            numbers = [row[k].strip() for k in self._valued if k < len(row) and row[k].strip()]
            if len(numbers) < 2 or not all(number.isdecimal() for number in numbers):
                return False
            return [int(number) for number in numbers] == list(range(int(numbers[0]), int(numbers[0]) + len(numbers)))

        years = all(re.fullmatch(r"(19|20)\d\d", cells[k].strip()) for k in self._valued if k < len(cells))
        return counts_on(cells) and (years or not cells[0].strip()) and not any(map(counts_on, below[:5]))
