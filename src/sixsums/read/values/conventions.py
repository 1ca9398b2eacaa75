"""What one file means by "1,234" and "01/02/2024": settled once, by evidence or by the user, never by a guess."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ...errors import DataError
from ...exact.numbers import Numbers
from ...wording import quoted
from ..table import Reading
from .spelling import MISSING, NUMBER

Survey: TypeAlias = Callable[[str], Iterator[list[str]]]
"""Goes through the file from its start, and yields each stretch's cells that match a pattern."""

MARKED = r"^\s*[-+−]?[0-9][0-9.,]*[.,][0-9]*(?:[eE][-+]?[0-9]+)?\s*$|^\s*[-+−]?[.,][0-9]|[0-9][ '’\xa0][0-9]{3}[.,]"
NUMERIC_DAY = r"^\s*([0-9]{1,2})[-/.]([0-9]{1,2})[-/.][0-9]{2}"
_READS = {mark: re.compile(pattern).fullmatch for mark, pattern in NUMBER.items()}


@dataclass
class Conventions:
    missing: frozenset[str]
    decimal: str | None
    date_order: str | None
    separator: str | None = None
    """Between commas, "1.234" has a decimal point. Between semicolons it is as doubtful as "1,234"."""
    sentinels: Sequence[float] = ()

    @classmethod
    def of(cls, reading: Reading, typed: bool = True) -> "Conventions":
        missing = frozenset((*(MISSING if typed else ("",)), *map(str.strip, reading.missing)))
        sentinels = [
            float(text.replace(",", "."))
            for text in reading.missing
            if re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?", text)
        ]
        return cls(missing, reading.decimal, reading.date_order, sentinels=sentinels)

    def without_sentinels(self, numbers: Numbers) -> Numbers:
        """With --missing -999, that number is missing however it is written or stored."""
        if not self.sentinels or numbers.divisor != 1:
            return numbers
        missing = np.isin(numbers.values, np.array(self.sentinels, np.result_type(numbers.values, np.float32)))
        if numbers.values.dtype.kind == "i":
            return Numbers.of_integers(numbers.values, missing)
        return replace(numbers, values=np.where(missing, np.nan, numbers.values))

    def learn_decimal(self, cells: Iterable[str]) -> str | None:
        """Settle the decimal mark if these cells show it; if not, return one that is in doubt, if any."""
        votes, doubtful = dict.fromkeys(_READS, 0), {}
        for cell in map(str.strip, cells):
            if self.decimal or max(votes.values()) > 100:
                break
            if "." in cell or "," in cell:
                marks = [mark for mark, reads in _READS.items() if reads(cell)]
                if len(marks) == 1 or (marks and "," not in cell and self.separator == ","):
                    votes[marks[0]] += 1
                elif marks:
                    doubtful["," in cell] = cell
        if any(votes.values()):
            self.decimal = max(votes, key=votes.__getitem__)
        elif list(doubtful) == [False] and self.separator != ";":
            self.decimal = "."
        return None if self.decimal else next(iter(doubtful.values()), None)

    def check_year_last(self, cells: Sequence[str], source: str) -> None:
        """In 24/01/30, 24/01/31, 24/02/01 it is the first number that moves like a year."""
        found = [parts for cell in cells if (parts := re.match(r"(\d\d)[-/.]\d\d[-/.](\d\d)(?!\d)", cell))]
        if (
            not self.date_order
            and len({parts[1] for parts in found if parts[1] > "12"}) * 2 < len({parts[2] for parts in found})
            and all(parts[1] > "12" and parts[2] <= "31" for parts in found)
        ):
            raise DataError(
                f"{source}: {quoted(found[0][0])} could have the year first or last. "
                "Say which with --date-order ymd or --date-order dmy."
            )

    def learn_date_order(self, cells: Iterable[str]) -> str | None:
        doubtful = None
        for cell in cells:
            if self.date_order:
                break
            if found := re.match(NUMERIC_DAY, cell):
                first, second = map(int, found.groups())
                if min(first, second) <= 12 < max(first, second):
                    self.date_order = "dmy" if first > 12 else "mdy"
                elif first != second:
                    doubtful = doubtful or cell
        return None if self.date_order else doubtful

    def settle_decimal(self, cell: str, where: str, survey: Survey) -> str:
        for cells in () if self.decimal else survey(MARKED):
            self.learn_decimal(cells)
            if self.decimal:
                break
        if self.learn_decimal([cell]):
            small, large = cell.replace(",", "."), re.sub("[.,]", "", cell)
            raise DataError(
                f"{where}: {quoted(cell)} could mean {small} or {large}, and no other number settles it. "
                'Name the decimal mark with --decimal "," or --decimal ".".'
            )
        return self.decimal or "."

    def settle_date_order(self, cell: str, where: Callable[[], str], survey: Survey) -> str:
        for cells in () if self.date_order else survey(NUMERIC_DAY):
            self.learn_date_order(cells)
            if self.date_order:
                break
        if self.learn_date_order([cell]):
            raise DataError(
                f"{where()}: {quoted(cell)} could have the day first or the month first, and no other date "
                "settles it. Say which with --date-order dmy or --date-order mdy."
            )
        return self.date_order or "dmy"
