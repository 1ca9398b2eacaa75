"""Which of the first rows of a file names the columns, and whether the next gives their units."""

import re
from collections.abc import Collection, Sequence

from ..table import Kind
from ..values.spelling import SPREADSHEET_ERROR, is_value, kind_of
from .syntax import Record

LAST_HEADER_ROW = 100
_JUDGED_ROWS = 200
_BRACKETED = re.compile(r"[(\[].*[)\]]").fullmatch
_UNIT_WORDS = (
    "second minute hour day week month year meter metre gram count unit liter litre volt amp ampere watt joule newton "
    "pound ounce inche mile dollar euro percent kelvin celsius degree"
)
_UNIT_PART = (
    r"([GMkdcmuµμnp]?(m|g|s|l|L|M|A|V|W|J|N|K|Pa|Hz|mol|Wh|eV|bar|ohm|Ω|cal|B)|°?[CF]|deg\w*|°|%|-|1|[$€£]|USD|EUR|GBP|"
    r"mph|kph|ft|feet|in|inch|mi|lbs?|oz|psi|atm|rpm|pp[mb]|a\.?u\.?|AU|OD|dB|rad|min|h|hrs?|d|yr|sec|"
    rf"(?i:(kilo|centi|milli|micro)?({_UNIT_WORDS.replace(' ', '|')})s?))(\^?-?\d|[²³])?"
)
_UNIT = re.compile(rf"{_UNIT_PART}([/*· ]{_UNIT_PART})*").fullmatch
_ALSO_NAMES = ("day", "week", "month", "year", "hour", "count", "unit", "min", "percent", "degree")


class Top:
    """The first rows, judged by the columns that hold numbers or dates further down."""

    def __init__(self, records: Sequence[Record], width: int, missing: Collection[str]) -> None:
        self._records, self._missing, self._width = records[:LAST_HEADER_ROW], missing, width
        self._rows = [cells for _, cells in self._records]
        body = [cells for _, cells in records[len(records) // 2 :][:_JUDGED_ROWS] if len(cells) == width]
        # Remarks beside a table fill only a few of its rows.
        columns = {
            k: cells for k, cells in enumerate(zip(*body, strict=True)) if 2 * sum(map(bool, cells)) >= len(cells)
        }
        self._valued = [k for k, cells in columns.items() if kind_of(cells, missing) in (Kind.NUMBER, Kind.DATE)]
        self._filled = len(columns) if body else width

    def _judged(self, cells: list[str]) -> list[str]:
        cells = [""] * (len(cells) == self._width - 1 and self._filled == self._width) + cells
        present = (cells[k].strip() for k in self._valued if k < len(cells))
        return [cell for cell in present if cell not in self._missing]

    def _tally(self, cells: list[str]) -> tuple[int, int]:
        """The values and the words among a row's cells in those columns."""
        judged = self._judged(cells)
        values = sum(is_value(cell) or bool(SPREADSHEET_ERROR.fullmatch(cell)) for cell in judged)
        return values, len(judged) - values

    def _is_full(self, cells: list[str]) -> bool:
        return sum(bool(cell.strip()) for cell in cells) >= max(self._filled - 1, min(self._filled, 2))

    def _is_words(self, cells: list[str]) -> bool:
        values, words = self._tally(cells)
        return bool(words) and not values

    def _is_data(self, cells: list[str]) -> bool:
        values, words = self._tally(cells)
        return len(cells) >= self._width - 1 and not words and values >= min(2, len(self._valued))

    def is_units(self, cells: list[str]) -> bool:
        units = [cell.strip() for cell in cells if cell.strip()]
        known = [unit for unit in units if _BRACKETED(unit) or _UNIT(unit)]
        telling = [unit for unit in known if unit.lower() not in _ALSO_NAMES]
        most_are = len(known) == len(units) or 2 * sum(len(unit) > 1 or not unit.isalpha() for unit in telling) >= len(
            units
        )
        return self._is_words(cells) and len(cells) >= self._width - 1 and bool(telling) and most_are

    def first_full_row(self) -> int:
        return next((k for k, cells in enumerate(self._rows) if len(cells) == self._width), 0)

    def _follows_a_gap(self, k: int) -> bool:
        return self._records[k].line > self._records[k - 1].line + 1

    def header(self) -> int | None:
        rows = self._rows
        if not self._valued:
            return next((k for k, cells in enumerate(rows) if self._is_full(cells)), 0)
        is_data, is_names = list(map(self._is_data, rows)), [self._is_full(r) and self._is_words(r) for r in rows]
        first = is_data.index(True) if True in is_data else len(rows)
        # Export details such as "Samples,50" look like data, but a gap sets the table off from them.
        for k in range(first + 1, min(len(rows) // 2 + 1, 31)):
            if is_names[k] and self._follows_a_gap(k):
                first = next((j for j in range(k, len(rows)) if is_data[j]), len(rows))
        worded = [k for k in range(first) if is_names[k]]
        while len(worded) > 1 and worded[-2] == worded[-1] - 1 and self._is_under_header(rows[worded[-1]]):
            worded.pop()
        if worded:
            return worded[-1]
        for k in range(first):
            if len(rows[k]) >= self._width - 1 and self._is_full(rows[k]) and self._tally(rows[k])[1]:
                return k
        start = self.first_full_row()
        if start and len(rows[start - 1]) > 1 and self._is_words(rows[start - 1]) and not self._follows_a_gap(start):
            return start - 1
        return start if self._numbers_are_names(rows[start], rows[start + 1 :]) else None

    def _is_under_header(self, cells: list[str]) -> bool:
        """Units, or a first row of data with the same word in place of several numbers."""
        words = self._judged(cells)
        return self.is_units(cells) or len(set(words)) == 1 < len(words)

    def _numbers_are_names(self, cells: list[str], below: list[list[str]]) -> bool:
        """As in "country,2019,2020" or pandas' ",0,1": whole numbers that count on, in this row alone."""

        def counts_on(row: list[str]) -> bool:
            numbers = [int(cell) if cell.isdecimal() and len(cell) < 9 else -9 for cell in self._judged(row)]
            return len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))

        are_years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in self._judged(cells))
        return counts_on(cells) and (are_years or not cells[0].strip()) and not any(map(counts_on, below[:5]))
