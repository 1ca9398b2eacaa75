"""How the lines of a text table split into cells, and which separator does that."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..values.spelling import SPREADSHEET_ERROR, is_value

SPACES, GAPS = " ", "  "
"""Any run of spaces and tabs; and a run of at least two spaces, so that a cell may hold one."""
_SEPARATORS = ("\t", ";", ",", "|", SPACES, GAPS)
_RULE = re.compile(r"```\w*|[-=+|:\s]*(---|===)[-=+|:\s]*").fullmatch

csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))


class Record(NamedTuple):
    line: int
    cells: list[str]


class UnclosedQuoteError(Exception):
    """Its argument is the line."""


@dataclass(frozen=True)
class Syntax:
    separator: str
    spaced_quotes: bool = False
    hash_starts_data: bool = False
    """Whether the first cells start with #, as colours and ticket numbers do."""

    @property
    def suits_arrow(self) -> bool:
        return not self.spaced_quotes and self.separator != GAPS

    def is_decoration(self, line: str) -> bool:
        """A comment or a ruled line."""
        line = line.strip()
        if line.startswith("#"):
            is_name = line.startswith(("# of ", f"#{self.separator.strip(' ') or ','}"))
            is_data = self.hash_starts_data and line[1:2] not in " #"
            return not (is_name or is_data or SPREADSHEET_ERROR.fullmatch(line.split(self.separator)[0]))
        return line[:1] in "-=+|`" and bool(_RULE(line))

    def records(self, lines: Iterable[str], first_line: int = 1, strict: bool = False) -> Iterator[Record]:
        """The rows that hold anything, each with the number of its first line."""
        start: int | None = None
        is_aligned = self.separator in (SPACES, GAPS)
        # A space after a closing quote is harmless, but a strict reader refuses it.
        after_quote = re.compile(rf'" +(?={re.escape(self.separator)}|[\r\n]*$)')

        def meaningful() -> Iterator[str]:
            nonlocal start
            for number, line in enumerate(lines, first_line):
                if start is None:
                    if self.is_decoration(line):
                        continue
                    start = number
                if is_aligned:
                    yield (
                        re.sub(r"\s{2,}", "\t", line.strip())
                        if self.separator == GAPS
                        else line.replace("\t", " ").strip()
                    )
                else:
                    yield (
                        after_quote.sub('"', line)
                        if '" ' in line and not line.count('"') % 2 and '"" ' not in line
                        else line
                    )

        delimiter, spaced = self.separator.replace(GAPS, "\t"), self.spaced_quotes or is_aligned
        try:
            for cells in csv.reader(meaningful(), delimiter=delimiter, skipinitialspace=spaced, strict=strict):
                line, start = start or 0, None
                if any(map(str.strip, cells)):
                    yield Record(line, cells)
        except csv.Error as error:
            raise UnclosedQuoteError(start) from error


class _Trial(NamedTuple):
    width: int
    rows: int
    """Of that width, with a number or a date in them."""
    agreement: int
    """2 if a row of words has that width too, and 1 if one is a cell off."""
    is_all_values: bool


def _tried(separator: str, lines: Sequence[str], needs_values: bool) -> _Trial:
    if not any(separator in line for line in lines):
        return _Trial(1, 0, 0, False)
    rows = [cells for _, cells in Syntax(separator, True, True).records(lines)]
    filled = [[cell for cell in map(str.strip, cells[:20]) if cell] for cells in rows]
    values = [sum(is_value(cell) and not cell.endswith(",") for cell in cells) for cells in filled]
    widths = Counter(
        len(row) for row, count in zip(rows, values, strict=True) if len(row) > 1 and count >= needs_values
    )
    if not widths:
        return _Trial(1, 0, 0, False)
    width = max(widths, key=lambda width: (widths[width], width))
    body = [k for k, row in enumerate(rows) if len(row) == width and values[k] >= needs_values]
    above = range(body[len(body) // 2] + (not needs_values))
    gaps = [abs(len(rows[k]) - width) for k in above if len(rows[k]) > 1 and 2 * values[k] < len(filled[k])]
    return _Trial(width, len(body), max(2 - min(gaps, default=2), 0), all(values[k] == len(filled[k]) for k in body))


def find_syntax(lines: Sequence[str], separator: str | None) -> tuple[Syntax, int]:
    """And the usual number of cells. Of the separators that split most rows alike, the header chooses."""
    width = 1
    for needs_values in (True, False):
        # Words with spaces between them are one column of text, unless numbers stand beside them.
        candidates = [separator] if separator else _SEPARATORS if needs_values else _SEPARATORS[:-2]
        trials = {candidate: _tried(candidate, lines, needs_values) for candidate in candidates}
        most = max(trial.rows for trial in trials.values())
        if most and 3 * most >= sum(line.strip()[:1] not in "#" for line in lines[len(lines) // 2 :]) / 4:
            likely = [candidate for candidate, trial in trials.items() if 2 * trial.rows > most]
            separator = max(likely, key=lambda candidate: trials[candidate][2:])
            width = trials[separator].width
            break
    separator = separator or ","
    rows = [cells for _, cells in Syntax(separator, False, True).records(lines)]
    if separator == "," and _is_one_column_of_decimals(rows):
        return Syntax(";"), 1
    firsts = [cells[0] for cells in rows if len(cells) == width]
    spaced_quotes = any(re.match(' +"', cell) for cells in rows for cell in cells)
    return Syntax(separator, spaced_quotes, 2 * sum(first.startswith("#") for first in firsts) > len(firsts)), width


def _is_one_column_of_decimals(rows: list[list[str]]) -> bool:
    is_named = len(rows) > 1 and len(rows[0]) == 1 and not is_value(rows[0][0]) and len(rows[0][0].split()) < 3
    return is_named and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(cells)) for cells in rows[1:])
