"""What a source means by "1,234", "01/02/03" and "NA": the user's word, or the evidence of the columns used."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import TypeAlias

import numpy as np

from ...errors import DataError
from ...exact.sums.cells import Labels
from ...exact.sums.numbers import Numbers
from ...wording import quoted
from ..table import Kind, Place, Reading
from .calendars import (
    ORDERS,
    Calendar,
    Locate,
    check_months,
    could_be_two_years,
    find_order,
    find_years,
    has_short_year,
    needs_order,
)
from .spelling import MISSING, NUMBER, SIGNS, level_name, matcher

Evidence: TypeAlias = Mapping[str, Collection[str]]
"""For each column, in one stretch of rows: the spellings of its numbers, or its days without their times."""
Survey: TypeAlias = Callable[[Kind], Iterator[Evidence]]
"""Goes through a source from its start, for the used columns of one kind."""

_READS = {mark: matcher(pattern) for mark, pattern in NUMBER.items()}


@lru_cache(maxsize=16)
def missing_spellings(reading: Reading, typed: bool = True) -> frozenset[str]:
    """Return the texts that stand for no value. Where text is stored and not typed, "NA" is not among them."""
    return frozenset((*(MISSING if typed else ("",)), *map(str.strip, reading.missing))).difference(reading.not_missing)


def numbers_among(texts: Iterable[str]) -> list[float]:
    return [float(text.replace(",", ".")) for text in texts if re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d\d?)?", text)]


def without_codes(numbers: Numbers, reading: Reading) -> Numbers:
    """Make the numbers that --missing names missing, however they are written or stored."""
    if not reading.missing or numbers.divisor != 1 or not (codes := numbers_among(reading.missing)):
        return numbers
    with np.errstate(over="ignore"):
        missing = np.isin(numbers.values, np.array(codes, np.result_type(numbers.values, np.float32)))
    if numbers.values.dtype.kind == "i":
        return Numbers.of_integers(numbers.values, missing)
    return replace(numbers, values=np.where(missing, np.nan, numbers.values))


def without_coded_levels(labels: Labels, reading: Reading) -> Labels:
    """Make the numbers that --missing names missing where they are the levels of a category."""
    if not reading.missing:
        return labels
    return labels.without_names(list(set(map(level_name, numbers_among(reading.missing)))))


class Conventions:
    """The conventions of one pass. Each is settled when a cell first needs it, from the start of the source."""

    def __init__(self, reading: Reading, source: str, survey: Survey, separator: str | None = None) -> None:
        self.reading, self.source, self._survey, self._separator = reading, source, survey, separator
        self.decimal = reading.decimal
        self._order, self._has_century = reading.date_order, reading.first_year is not None
        self.notes: list[str] = []
        """What was chosen where another reading existed."""

    def locator(self, name: str, cells: Iterable[str | None], place: Place) -> Locate:
        """Return what finds some text among the cells of a column, or else names the column alone."""

        def locate(text: str) -> str:
            row = next((row for row, cell in enumerate(cells) if cell and text in cell), None)
            return f"{self.source if row is None else place(row)}, column {quoted(name)}"

        return locate

    def settle_decimal(self, at_hand: Evidence, cell: str, where: Locate) -> str:
        """Return the decimal mark, which `cell` needs. Raises DataError if the numbers leave it in doubt."""
        doubtful: dict[str, set[str]] = {}
        wholes: set[str] = set()
        for stretch in chain(self._survey(Kind.NUMBER), [at_hand]):
            votes = {name: Counter(map(self._vote, cells)) for name, cells in stretch.items()}
            for name, own in votes.items():
                doubtful.setdefault(name, set()).update(own.keys() & {".?", ",?"})
            wholes.update(name for name, own in votes.items() if own["whole"])
            points, commas = (sum(own[mark] for own in votes.values()) for mark in ".,")
            if points or commas:
                mark = "." if points >= commas else ","
                return self._choose(mark, mark == "," or any(doubtful[n] and not votes[n][mark] for n in votes))
        # Three places in every number are a format. Beside 650, or between semicolons, 1.150 may as well be 1150.
        if any(",?" in own or (own and (name in wholes or self._separator == ";")) for name, own in doubtful.items()):
            raise DataError(
                f"{where(cell)}: {quoted(cell)} could mean {cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}, "
                "and no other number in the columns used settles it. "
                'Name the decimal mark with --decimal "," or --decimal ".".'
            )
        return self._choose(".", any(doubtful.values()))

    def _vote(self, cell: str) -> str:
        """Return the mark that a cell proves; with "?", the sign that it holds if that could be either."""
        number = cell.strip(f" \xa0()-+−{SIGNS}")
        if "." not in number and "," not in number:
            return "whole" if number.isdigit() and number != "0" else ""
        marks = [mark for mark, reads in _READS.items() if reads(number)]
        if len(marks) < 2:
            return "".join(marks)
        # Dollars and pounds have commas between thousands, and a file with commas between cells has decimal points.
        if "," in number:
            return "." if "$" in cell or "£" in cell else ",?"
        return "." if self._separator == "," else ".?"

    def _choose(self, mark: str, is_notable: bool) -> str:
        if is_notable:
            name = "point" if mark == "." else "comma"
            self.notes.append(f"Numbers in {self.source} were read with a decimal {name}; --decimal says otherwise.")
        self.decimal = mark
        return mark

    def calendar(self, days: Collection[str], where: Locate) -> Calendar:
        """Return the calendar in which to read these days. Raises DataError if the dates leave it in doubt."""

        def all_days() -> Iterator[Collection[str]]:
            yield from (list(chain(*stretch.values())) for stretch in self._survey(Kind.DATE))
            yield days

        if days and self.reading.date_order is None and all(map(could_be_two_years, days)):
            check_months(all_days(), next(iter(days)), where)
        stretches: Iterable[Collection[str]] = all_days()
        if needs_century := not self._has_century and any(map(has_short_year, days)):
            stretches = [list(dict.fromkeys(chain.from_iterable(stretches)))]
        if self._order is None and any(map(needs_order, days)):
            order = find_order(stretches, where)
            self.notes.append(f"Dates in {self.source} were read with {ORDERS[order]}; --date-order says otherwise.")
            self._order = order
        calendar = Calendar(self._order or "dmy", self.reading.first_year or Calendar().first_year)
        if needs_century:
            first, last = find_years(chain.from_iterable(stretches), calendar.order, where)
            years = f"{first} to {last}" if last > first else first
            self.notes.append(f"Two-digit years in {self.source} were read as {years}; --first-year says otherwise.")
            self._has_century = True
        return calendar
