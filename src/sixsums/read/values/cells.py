"""Text cells as numbers or labels."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import DataError
from ...exact.cells import Labels
from ...exact.numbers import WHOLE_LIMIT, Numbers
from ...wording import quoted
from ..buffers import floats_of, nulls_of, single, true_rows, values_of
from ..table import Kind, Place
from .conventions import MARKED, Conventions, Survey
from .spelling import NUMBER, SPACERS, SPREADSHEET_ERROR, standard_level


def matching(columns: Sequence[Any], pattern: str) -> list[str]:
    """The distinct cells that match a pattern."""
    import pyarrow.compute as pc

    found = (pc.unique(cells.filter(pc.match_substring_regex(cells, pattern))) for cells in columns)
    return [cell for cells in found for cell in cells.to_pylist()]


@dataclass(frozen=True)
class Cells:
    """One column's stretch of text, and what is needed to read it or say why that fails."""

    name: str
    text: Any
    place: Place
    conventions: Conventions
    survey: Survey | None = None

    def where(self, row: int) -> str:
        return f"{self.place(int(row))}, column {quoted(self.name)}"

    def evidence(self, pattern: str) -> Iterator[list[str]]:
        if self.survey:
            yield from self.survey(pattern)
        yield matching([self.text], pattern)

    def present(self) -> Any:
        """Trimmed, with null for what is missing."""
        import pyarrow.compute as pc

        text = pc.utf8_trim_whitespace(single(self.text))
        missing = pc.is_in(text, pa.array(self.conventions.missing | {"", "NA"}, text.type))
        return pc.if_else(missing, pa.scalar(None, text.type), text)

    def refusal(self, row: int, expected: str, advice: str = "") -> DataError:
        cell = self.text[int(row)].as_py().strip()
        fault = "is a spreadsheet error" if SPREADSHEET_ERROR.fullmatch(cell) else f"is not {expected}"
        return DataError(
            f"{self.where(row)}: {quoted(cell)} {fault}. "
            f"Fix the cell, or mark it as missing with --missing {quoted(cell)}.{advice}"
        )

    def numbers(self) -> Numbers:
        import pyarrow.compute as pc

        text, mark = self.present(), self.conventions.decimal
        if mark is None:
            marked = true_rows(pc.match_substring_regex(text, MARKED))
            mark = "."
            if len(marked):
                cell = text[int(marked[0])].as_py()
                mark = self.conventions.settle_decimal(cell, self.where(marked[0]), self.evidence)
        try:
            values = floats_of(text.cast(pa.float64())) if mark == "." else None
        except pa.ArrowInvalid:
            values = None
        if values is None:
            text = self._plainly_written(text, mark)
            values = floats_of(text.cast(pa.float64()))
        return Numbers(values, decimal=True, wholes=_large_integers(text, values))

    def _plainly_written(self, text: Any, mark: str) -> Any:
        import pyarrow.compute as pc

        other = "," if mark == "." else "."
        wrong = true_rows(pc.invert(pc.match_substring_regex(text, f"^(?:{NUMBER[mark]}|(?i:nan))$")))
        if len(wrong):
            cell = text[int(wrong[0])].as_py()
            advice = f" If {quoted(self.name)} is a category, write it as C({_in_formula(self.name)})."
            if matching([text.slice(wrong[0], 1)], f"^(?:{NUMBER[other]})$"):
                advice = f' The decimal mark was taken to be "{mark}"; if it is "{other}", say --decimal "{other}".'
            raise self.refusal(wrong[0], "a number", "" if SPREADSHEET_ERROR.fullmatch(cell) else advice)
        text = pc.replace_substring_regex(text, f"[{other}{SPACERS}]", "")
        return pc.replace_substring(pc.replace_substring(text, "−", "-"), ",", ".")

    def labels(self) -> Labels:
        encoded = single(self.text)
        if not pa.types.is_dictionary(encoded.type):
            encoded = encoded.dictionary_encode()
        codes = values_of(encoded.indices)
        if (nulls := nulls_of(encoded.indices)) is not None:
            codes = np.where(nulls, -1, codes.astype(np.int64))
        return self._relabelled(codes, encoded.dictionary.to_pylist())

    def typed_labels(self, kind: Kind) -> Labels:
        """Trimmed. In a column of numbers 2.0 is the level 2, but 007 is not 7, nor 1.10 the same as 1.1."""
        codes, raw = self.labels()
        names = [unicodedata.normalize("NFC", name.strip().rstrip("\0")) for name in raw]
        for code, name in enumerate(names):
            if name.startswith("#") and name not in self.conventions.missing and SPREADSHEET_ERROR.fullmatch(name):
                raise self.refusal(int((codes == code).argmax()), "a level")
        if kind is Kind.NUMBER:
            mark = re.escape(self.conventions.decimal or ".")
            decimal = re.compile(rf"^(-?\d+){mark}(?:0+|(\d+))$")
            names = [name if name.isdigit() else decimal.sub(_with_point, name) for name in names]
        return self._relabelled(codes, names)

    def _relabelled(self, codes: np.ndarray, names: Sequence[str | None]) -> Labels:
        return Labels(codes, []).renamed(
            [None if name in self.conventions.missing else name and standard_level(name) for name in names]
        )


def _with_point(number: re.Match[str]) -> str:
    return f"{number[1]}.{number[2]}" if number[2] else number[1]


def may_hold_long_integers(values: np.ndarray) -> bool:
    if not len(values) or not max(-np.fmin.reduce(values), np.fmax.reduce(values)) >= WHOLE_LIMIT:
        return False
    sizes = np.abs(values)
    return bool(((sizes >= WHOLE_LIMIT) & (sizes <= 2.0**63)).any())


def _in_formula(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def _large_integers(text: Any, values: np.ndarray) -> np.ndarray | None:
    import pyarrow.compute as pc

    sizes = np.abs(values)
    rows = np.flatnonzero((sizes >= WHOLE_LIMIT) & (sizes <= 2.0**63))
    if not len(rows):
        return None
    rows = rows[true_rows(pc.match_substring_regex(text.take(rows), "^[-+]?[0-9]+$"))]
    exact = pc.utf8_ltrim(text.take(rows), "+").cast(pa.decimal128(20))
    fits = true_rows(pc.and_(pc.greater_equal(exact, -(2**63)), pc.less_equal(exact, 2**63 - 1)))
    wholes = np.zeros(len(values), np.int64)
    wholes[rows[fits]] = values_of(exact.take(fits).cast(pa.int64()))
    return wholes
