"""Text cells as numbers or labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ...errors import DataError
from ...exact.sums.cells import Labels
from ...exact.sums.names import FEW_NAMES
from ...exact.sums.numbers import WHOLE_LIMIT, Numbers
from ...exact.sums.plan import Array
from ...wording import in_shell, quoted
from ..buffers import as_arrow, as_texts, floats_of, nulls_of, single, true_rows, values_of
from ..table import Column, Kind, Place
from .calendars import Locate
from .conventions import Conventions, missing_spellings, without_coded_levels
from .spelling import FORTRAN, NUMBER, SPACERS, SPREADSHEET_ERROR, UNCALCULATED, standard_level

if TYPE_CHECKING:
    from .many_levels import Tidy

MARKED = r"^[^a-zA-Z]*([0-9][.,]|[.,][0-9])"
"""A number that holds a point or a comma."""
_ALL_ONES = bytes.maketrans(b"23456789", b"11111111")


def evidence_in(text: Any, kind: Kind) -> list[str]:
    """Return the distinct days in some cells, or their numbers with each digit but 0 as 1, so that few remain."""
    text = single(text).cast(pa.string()).drop_null()
    if kind is Kind.DATE:
        from .dates import distinct_days

        return distinct_days(text)
    _, offsets, characters = text.buffers()
    shapes = pa.py_buffer(bytes(characters or b"").translate(_ALL_ONES))
    return list(pa.StringArray.from_buffers(len(text), offsets, shapes, offset=text.offset).unique().to_pylist())


def count_spellings(text: Any, rows: Array) -> Counter[str]:
    counts = Counter[str]()
    for entry in single(text).take(as_arrow(rows)).value_counts().to_pylist():
        counts[(entry["values"] or "").strip()] += entry["counts"]
    return counts


@dataclass(frozen=True)
class Cells:
    """One column's stretch of text, and what is needed to read it or say why that fails."""

    column: Column
    text: Any
    place: Place
    conventions: Conventions

    @property
    def locate(self) -> Locate:
        return self.conventions.locator(self.column.name, (cell.as_py() for cell in self.text), self.place)

    def where(self, row: int) -> str:
        return f"{self.place(int(row))}, column {quoted(self.column.name)}"

    def present(self) -> Any:
        """Return the cells trimmed, with null for what is missing."""
        import pyarrow.compute as pc

        text = pc.utf8_trim_whitespace(single(self.text))
        missing = as_texts(missing_spellings(self.conventions.reading) | {""}).cast(text.type)
        return pc.if_else(pc.is_in(text, missing), pa.nulls(1, text.type)[0], text)

    def refusal(self, row: int, expected: str, advice: str = "") -> DataError:
        cell = self.text[int(row)].as_py().strip()
        if cell == UNCALCULATED:
            return DataError(
                f"{self.where(row)} is a formula with no stored value. Open the workbook in a spreadsheet, and save it."
            )
        if SPREADSHEET_ERROR.fullmatch(cell):
            fault, advice = "is a spreadsheet error", ""
        else:
            fault = f"is not {expected}"
        return DataError(
            f"{self.where(row)}: {quoted(cell)} {fault}. "
            f"Fix the cell, or mark it as missing with --missing {in_shell(cell)}.{advice}"
        )

    def numbers(self, mark: str | None = None) -> Numbers:
        """Read the cells as their column's kind says. `mark` is given for numbers that a program wrote out."""
        import pyarrow.compute as pc

        from .dates import read_dates, read_durations

        if self.column.kind is Kind.DATE:
            return read_dates(self)
        if self.column.sign == ":":
            return read_durations(self)
        text, mark = self._unsigned(self.present()), mark or self.conventions.decimal
        if self.column.kind is Kind.TEXT:
            text = pc.replace_substring_regex(pc.replace_substring_regex(text, "^(?i:true)$", "1"), "^(?i:false)$", "0")
        if mark is None and len(marked := true_rows(pc.match_substring_regex(text, MARKED))):
            at_hand, cell = {self.column.name: evidence_in(self.text, Kind.NUMBER)}, text[int(marked[0])].as_py()
            mark = self.conventions.settle_decimal(at_hand, cell, self.locate)
        try:
            values = None if mark == "," else floats_of(text.cast(pa.float64()))
        except pa.ArrowInvalid:
            values = None
        if values is None:
            text = self._plainly_written(text, mark or ".")
            values = floats_of(text.cast(pa.float64()))
        return Numbers(values, decimal=True, wholes=_long_integers(text, values))

    def _unsigned(self, text: Any) -> Any:
        """Take the column's currency sign or % off its numbers. Accountants put a negative amount in brackets."""
        import pyarrow.compute as pc

        if not (sign := self.column.sign):
            return text
        # A bare 0.05 among percentages may mean 5%.
        if sign == "%" and len(bare := true_rows(pc.match_substring_regex(text, "^[^%]*[1-9][^%]*$"))):
            raise self.refusal(bare[0], "a percentage, as the rest of its column is")
        text = pc.replace_substring_regex(text, f"[{SPACERS}]*[{sign}][{SPACERS}]*", "", max_replacements=1)
        return pc.replace_substring_regex(text, r"^\((.*)\)$", r"-\1")

    def _plainly_written(self, text: Any, mark: str) -> Any:
        import pyarrow.compute as pc

        other = "," if mark == "." else "."
        if len(wrong := true_rows(pc.invert(pc.match_substring_regex(text, f"^(?:{NUMBER[mark]}|(?i:nan))$")))):
            if re.fullmatch(FORTRAN, text[int(wrong[0])].as_py()):
                return self._plainly_written(pc.replace_substring_regex(text, f"^{FORTRAN}$", r"\1e\2"), mark)
            name = self.column.name
            advice = f" If {quoted(name)} is a category, write it as C({name if name.isidentifier() else f'`{name}`'})."
            if re.fullmatch(NUMBER[other], text[int(wrong[0])].as_py()):
                advice = f' The decimal mark was taken to be "{mark}"; if it is "{other}", say --decimal "{other}".'
            raise self.refusal(wrong[0], f"a number in {self.column.sign}" if self.column.sign else "a number", advice)
        text = pc.replace_substring_regex(text, f"[{other}{SPACERS}]", "")
        return pc.replace_substring(pc.replace_substring(text, "−", "-"), ",", ".")

    def labels(self) -> Labels:
        """Read text that was stored as such, which is missing only if it is empty or the user says so."""
        return self._relabelled(*self._encoded(), None)

    def typed_labels(self) -> Labels:
        """Read typed text, trimmed. Among numbers 2.0 is the level 2, but 007 is not 7, nor 1.10 the same as 1.1."""
        codes, distinct = self._encoded()
        labels = self._relabelled(codes, distinct, partial(self._tidied, codes))
        return without_coded_levels(labels, self.conventions.reading)

    def _tidied(self, codes: Array, typed: Sequence[str | None], their_codes: Sequence[int]) -> list[str | None]:
        names = [name and unicodedata.normalize("NFC", name.strip().rstrip("\0")) for name in typed]
        missing = missing_spellings(self.conventions.reading)
        for code, name in zip(their_codes, names, strict=True):
            if name and name.startswith("#") and name not in missing and SPREADSHEET_ERROR.fullmatch(name):
                raise self.refusal(int((codes == code).argmax()), "a level")
        if self.column.kind is Kind.NUMBER:
            # Without the mark, three places may as well be thousands.
            mark = re.escape(self.conventions.decimal) if self.conventions.decimal else r"(?:\.|,(?!\d{3}$))"
            decimal = re.compile(rf"^(-?\d+){mark}(?:0+|(\d+))$")
            names = [name if not name or name.isdigit() else decimal.sub(_with_point, name) for name in names]
        return names

    def _encoded(self) -> tuple[Array, Any]:
        encoded = single(self.text)
        if not pa.types.is_dictionary(encoded.type):
            encoded = encoded.dictionary_encode()
        codes = values_of(encoded.indices)
        if (nulls := nulls_of(encoded.indices)) is not None:
            codes = np.where(nulls, -1, codes.astype(np.int64))
        return codes, encoded.dictionary

    def _relabelled(self, codes: Array, distinct: Any, tidy: "Tidy | None") -> Labels:
        missing = missing_spellings(self.conventions.reading, typed=tidy is not None)
        if len(distinct) > FEW_NAMES:
            from .many_levels import many_labels

            return many_labels(codes, distinct, missing, tidy)
        names = tidy(distinct.to_pylist(), range(len(distinct))) if tidy else distinct.to_pylist()
        return Labels(codes, []).renamed([None if n is None or n in missing else standard_level(n) for n in names])


def _with_point(number: re.Match[str]) -> str:
    return f"{number[1]}.{number[2]}" if number[2] else number[1]


def rows_of_long_integers(values: Array) -> Array:
    """Return the rows whose floats may have lost digits of an integer that fits int64."""
    if not len(values) or not max(-np.fmin.reduce(values), np.fmax.reduce(values)) >= WHOLE_LIMIT:
        return np.zeros(0, int)
    sizes = np.abs(values)
    return np.flatnonzero((sizes >= WHOLE_LIMIT) & (sizes <= 2.0**63))


def _long_integers(text: Any, values: Array) -> Array | None:
    import pyarrow.compute as pc

    if not len(rows := rows_of_long_integers(values)):
        return None
    rows = rows[true_rows(pc.match_substring_regex(text.take(rows), "^[-+]?[0-9]+$"))]
    exact = pc.utf8_ltrim(text.take(rows), "+").cast(pa.decimal128(20))
    fits = true_rows(pc.and_(pc.greater_equal(exact, -(2**63)), pc.less_equal(exact, 2**63 - 1)))
    wholes = np.zeros(len(values), np.int64)
    wholes[rows[fits]] = values_of(exact.take(fits).cast(pa.int64()))
    return wholes
