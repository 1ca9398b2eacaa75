"""Rows of a table that are not data: totals, and the footnotes under them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Literal

from ...errors import DataError
from ..table import Column, Footing, Kind
from ..values.spelling import is_value
from .syntax import Record


def _label(words: str) -> re.Pattern[str]:
    return re.compile(rf"(grand |sub-?|overall )?({words})\.?\s*([:(=].*)?", re.IGNORECASE)


_SUM = _label("totals?|totale?s|totale|totaal|sums?|summe|suma|somme|gesamt|gesamtsumme|overall|Σ|合計|合计|总计")
_STATISTIC = _label(r"mean|average|avg|mittelwert|moyenne|median|std\.? ?dev|stdev|standard deviation")
# These are also names, states and ratings, so alone they prove nothing.
_LESSER = _label("sd|se|sem|std|n|count|min|max|minimum|maximum|var|variance|range|cv|rsd|%rsd|mode|standard error")
_LONGEST_FOOTER = 15
# With fewer rows above it, a last row is too often their sum by chance: 1, 2, 3.
_ROWS_TO_WARN, _ROWS_TO_REFUSE = 3, 5

Role = Literal["sum", "statistic", "lesser", "note", "data"]


class Footer:
    def __init__(self, columns: Sequence[Column], sample: Sequence[Record]) -> None:
        self._columns, self._sample = columns, sample

    def _role(self, record: Record, repeated: set[str]) -> Role:
        filled = [(k, cell) for k, cell in enumerate(map(str.strip, record.cells[: len(self._columns)])) if cell]
        named = [(k, cell) for k, cell in filled if (self._columns[k].name or not k) and cell not in repeated]
        first = next(((k, cell) for k, cell in filled if self._columns[k].name or not is_value(cell)), (-1, ""))
        if any(_SUM.fullmatch(cell) for _, cell in named):
            return "sum"
        if first in named and _STATISTIC.fullmatch(first[1]):
            return "statistic"
        in_text = self._columns[first[0]].kind is Kind.TEXT
        if first in named and _LESSER.fullmatch(first[1]):
            return "lesser" if in_text else "statistic"
        is_sentence = (
            len(filled) == 1 and not first[0] and not is_value(first[1]) and re.search(r"[^\W\d]{2}", first[1])
        )
        # Under a column of names, one word alone is a row with its values missing.
        stands_out = re.search(": |^[*†]", first[1]) or (" " in first[1] and (not in_text or len(record.cells) == 1))
        return "note" if is_sentence and stands_out and len(self._columns) > 1 else "data"

    def _repeated(self, records: Iterable[Record]) -> set[str]:
        """A label that comes again is a level, such as the rating "Average"."""
        cells = Counter(cell.strip() for cells in dict(records).values() for cell in set(cells))
        return {cell for cell, count in cells.items() if count > 1}

    def split_off(self, records: Sequence[Record], choice: str | None) -> list[tuple[Record, str]]:
        """The last records that are "totals" or "a note"."""
        repeated, tail = self._repeated([*self._sample, *records]), records[1:][-_LONGEST_FOOTER:]
        roles = [self._role(record, repeated) for record in tail]
        allowed = ("note",) if choice == "keep" else ("sum", "statistic", "lesser", "note")
        start = len(tail)
        while start and roles[start - 1] in allowed:
            start -= 1
        while start < len(tail) and roles[start] == "lesser":
            start += 1
        if choice == "drop" and start and "sum" not in roles[start:]:
            start -= 1
        return [(tail[k], "a note" if roles[k] == "note" else "totals") for k in range(start, len(tail))]

    def among(self, records: Sequence[Record], used: set[int]) -> Record | None:
        """A row of totals among the data, unless the model takes its label into account."""
        repeated = {cell for cell in self._repeated([*self._sample, *records]) if not _SUM.fullmatch(cell)}
        for record in records:
            words = [cell.strip() for k, cell in enumerate(record.cells) if k not in used and self._is_text(k)]
            is_labelled = any(_SUM.fullmatch(word) or _STATISTIC.fullmatch(word) for word in words)
            if is_labelled and self._role(record, repeated) in ("sum", "statistic"):
                return record
        return None

    def _is_text(self, position: int) -> bool:
        return position < len(self._columns) and self._columns[position].kind is Kind.TEXT


def _is_sum(value: float, of_all: float) -> bool:
    """A total may be shown with fewer decimal places than it has."""
    last_place = 0.0 if value.is_integer() else 10.0 ** int(Decimal(repr(value)).as_tuple().exponent)
    return bool(value) and math.isclose(
        of_all - value, value, rel_tol=1e-7, abs_tol=min(last_place / 2, abs(value) / 100)
    )


def check_last_rows(footings: Iterable[Footing]) -> list[str]:
    """Warn of, or refuse, an unlabelled last row that is the sum of those above it in every column used."""
    warnings = []
    running: dict[str, tuple[int, list[float]]] = {}
    for source, rows, totals, last_row in footings:
        before, earlier = running.get(source, (0, [0.0] * len(totals)))
        running[source] = rows, totals = before + rows, [a + b for a, b in zip(earlier, totals, strict=True)]
        if last_row is None or rows <= _ROWS_TO_WARN:
            continue
        place, values = last_row
        if values and all(map(math.isfinite, values)) and all(map(_is_sum, values, totals)):
            finding = f"{place}: the last row equals the sum of the rows above it"
            if rows > _ROWS_TO_REFUSE:
                raise DataError(f"{finding}. If it holds totals, say --totals drop; if it is data, --totals keep.")
            warnings.append(f"{finding}, and was kept. If it holds totals, say --totals drop.")
    return warnings
