"""One pass over a text table. Arrow converts a tidy chunk at once; any other is first split into text and judged."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ...errors import DataError
from ...exact.sums.cells import Labels
from ...exact.sums.numbers import Numbers
from ...exact.sums.plan import Array
from ..buffers import as_arrow, as_texts, floats_of, nulls_of, values_of
from ..byte_source import ByteSource
from ..frames import arrays
from ..table import Batch, Kind, Part, Place, Request
from ..values.cells import MARKED, Cells, count_spellings, evidence_in, rows_of_long_integers
from ..values.conventions import Conventions, Evidence, without_codes
from ..values.spelling import is_date
from .chunks import Chunk
from .grid import parse, split
from .head import Head
from .totals import Label, Sifted, ends_far_out, find_labels, has_afterthoughts, sift, sift_last_row

if TYPE_CHECKING:
    from .extent import Text

_LABELS = pa.dictionary(pa.int32(), pa.string())
_is_marked = re.compile(MARKED).match


def text_of(head: Head, content: ByteSource, chunk: Chunk, used: Collection[int]) -> "Text":
    """Return the rows of a chunk as text, without the lines that are no rows."""
    # Arrow's functions take longer to import than a small tidy file takes to fit.
    from .extent import Extent

    grid = split(head.syntax.regular(content.as_utf8(chunk.data)), chunk.first_line, head)
    return Extent(head, chunk, grid, used).text()


@dataclass
class Decoder:
    head: Head
    content: ByteSource
    request: Request
    positions: Mapping[str, int]
    all_chunks: Callable[[], Iterator[Chunk]]
    stored: Collection[int]
    """The columns of a sheet whose numbers were stored, and so have a decimal point."""
    is_piece: bool
    """Whether the pass reads only a piece of the table, and knows neither the lines nor the rows before it."""

    def __post_init__(self) -> None:
        head = self.head
        self._used = [self.positions[name] for name in self.request.numbers]
        separator = None if head.origin.letters else head.syntax.separator
        self._conventions = Conventions(head.reading, head.origin.source, self._survey, separator)
        self._gaps: frozenset[str] = frozenset()
        """The spellings of a missing value met so far. Checking for all of them would cost a tenth of the time."""
        self._sifted: list[Chunk | Sifted] = []
        """For each chunk so far, its totals, or itself while a thread is still at work on it."""
        self._texts = [k for k, column in enumerate(head.columns) if column.kind is Kind.TEXT]
        # A total's label stands before its numbers.
        before = [k for k in range(max(self._used, default=0)) if k in self._texts]
        self._labelling = [] if head.reading.totals == "keep" or not self._used else sorted({0, *before})
        self._sample = sample = {k: ["".join(cells[k : k + 1]) for _, cells in head.sample] for k in self._used}
        self._long_integers = [k for k in sample if any(len(c) > 15 and c.lstrip("-").isdigit() for c in sample[k])]
        # What the first rows need is settled now, while a pipe can still be kept for a survey.
        for k, cells in sample.items():
            where = self._conventions.locator(
                head.columns[k].name, cells, lambda row: head.origin.at(head.sample[row].line)
            )
            if head.columns[k].kind is Kind.DATE:
                self._conventions.calendar(_days(cells), where)
            elif (
                k not in self.stored
                and not self._conventions.decimal
                and (marked := next(filter(_is_marked, cells), ""))
            ):
                self._conventions.settle_decimal({}, marked, where)

    def _survey(self, kind: Kind) -> Iterator[Evidence]:
        """Yield what the used columns of one kind hold: in the first rows, and then chunk by chunk."""
        head, is_dates = self.head, kind is Kind.DATE
        surveyed = [k for k in self._used if (head.columns[k].kind is Kind.DATE) == is_dates]
        surveyed = [k for k in surveyed if is_dates or k not in self.stored]
        yield {head.columns[k].name: _days(self._sample[k]) if is_dates else self._sample[k] for k in surveyed}
        self.content.keep()
        for chunk in self.all_chunks() if self.content.can_be_read else ():
            cells = self._texts_of(chunk, surveyed)
            yield {head.columns[k].name: evidence_in(cells[str(k)], kind) for k in surveyed}

    def _texts_of(self, chunk: Chunk, positions: list[int]) -> Any:
        """Return some columns as text, the quick way unless a line could be something other than a row."""
        head = self.head
        if not chunk.is_last and not head.syntax.has_comment(chunk.data):
            with suppress(pa.ArrowInvalid):
                data = head.syntax.regular(self.content.as_utf8(chunk.data))
                return parse(data, head, dict.fromkeys(positions, pa.string()))
        return self._text(chunk).cells

    def _text(self, chunk: Chunk) -> "Text":
        return text_of(self.head, self.content, chunk, self._used)

    def part(self, chunk: Chunk) -> Part:
        self._sifted.append(chunk)
        return partial(self._batch, chunk, len(self._sifted) - 1)

    def _batch(self, chunk: Chunk, number: int) -> Batch:
        decoded = None
        # The slower way finds any fault again, and knows whether its line is a row at all.
        with suppress(pa.ArrowInvalid, DataError):
            decoded = None if self.request.verbatim else self._tidy(chunk)
        batch, labels = decoded or self._untidy(chunk)
        batch.numbers = {name: without_codes(numbers, self.head.reading) for name, numbers in batch.numbers.items()}
        batch.size, batch.notes = chunk.size, self._conventions.notes + batch.notes
        sifted = self._sifted[number] = self._sift(batch, labels, number, chunk)
        if self.is_piece and (batch.warnings or labels or (chunk.is_last and ends_far_out(batch))):
            raise DataError(f"{self.head.origin.source} cannot be read in pieces.")
        return batch.take(np.delete(np.arange(batch.rows), sifted.totals)) if sifted.totals else batch

    def _sift(self, batch: Batch, labels: dict[int, Label], number: int, chunk: Chunk) -> Sifted:
        """Find the totals among a batch's rows. Raises DataError for a row that may or may not be one."""
        choice = self.head.reading.totals
        if choice == "keep":
            return Sifted([], [])
        earlier = cache(lambda: [self._sifted_of(before) for before in range(number)])
        sifted = sift(batch, labels, choice, lambda: [block for each in earlier() for block in each.blocks])
        if chunk.is_last and choice is None and has_afterthoughts(batch, labels, sifted):
            head, line = self.head, self._text(chunk).lines[sifted.totals[-1]]
            raise DataError(
                f"{batch.place(sifted.totals[-1] + 1)} comes after the table's totals. If such rows hold statistics, "
                f"say --range {head.origin.range(head.top, line)}; if they are data, --totals drop."
            )
        may_end_in_totals = chunk.is_last and batch.rows and (choice or not number or ends_far_out(batch))
        if may_end_in_totals and not any(each.totals for each in (*earlier(), sifted)):
            return sift_last_row(batch, [each.blocks[0] for each in (*earlier(), sifted)], choice)
        return sifted

    def _sifted_of(self, number: int) -> Sifted:
        """Return the totals of an earlier chunk. Doing another thread's work again is simpler than waiting for it."""
        while isinstance(entry := self._sifted[number], Chunk):
            self._batch(entry, number)
        return entry

    def _cells(self, name: str, text: Any, place: Place) -> Cells:
        return Cells(self.head.columns[self.positions[name]]._replace(name=name), text, place, self._conventions)

    def _untidy(self, chunk: Chunk) -> tuple[Batch, dict[int, Label]]:
        head, request, positions = self.head, self.request, self.positions
        table, lines, notes, warnings = self._text(chunk)

        def place(row: int) -> str:
            return head.origin.at(lines[row])

        found = find_labels({k: table[k] for k in self._labelling}, self._texts, request.known_levels)
        numbers, verbatim = {}, table
        for name, k in zip(request.numbers, self._used, strict=True):
            text = _blanked(table[k], [row for row, label in found.items() if label.column == k])
            numbers[name] = self._parsed_numbers(name, text, place)
            is_plain = head.columns[k].kind is Kind.NUMBER and k not in self._long_integers
            if request.verbatim == "typed" and is_plain and name not in request.labels:
                verbatim = verbatim.set_column(k, name, as_arrow(numbers[name].floats()))
        labels = {name: self._cells(name, table[positions[name]], place).typed_labels() for name in request.labels}
        verbatim = verbatim.rename_columns([column.name for column in head.columns]) if request.verbatim else None
        batch = Batch(table.num_rows, numbers, labels, place, verbatim, notes=notes, warnings=warnings)
        batch.spellings = lambda name, rows: count_spellings(table[positions[name]], rows)
        return batch, found

    def _tidy(self, chunk: Chunk) -> tuple[Batch, dict[int, Label]] | None:
        """Return the batch if every line is plainly a row, and Arrow can read its numbers."""
        head, request, positions = self.head, self.request, self.positions
        mark = "." if set(self._used) <= set(self.stored) else self._conventions.decimal
        if mark == "," and not set(self._used).isdisjoint(self.stored):
            return None
        as_text = dict.fromkeys(self._labelling, pa.string()) | {positions[name]: _LABELS for name in request.labels}
        as_numbers = {k: self._number_type(k, mark) for k in self._used}
        starts_with_number = as_numbers.get(0, pa.string()) != pa.string()
        if starts_with_number and as_text.get(0) == pa.string():
            del as_text[0]
        data = head.syntax.regular(chunk.data)
        if as_text or pa.string() in as_numbers.values():
            data = self.content.as_utf8(data)
        # A comment fails by itself where a number must come first.
        if not starts_with_number and head.syntax.has_comment(data):
            return None
        # Arrow reads 0x10 as an integer.
        if pa.int64() in as_numbers.values() and (b"x" in data or b"X" in data) and re.search(rb"0[xX]", data):
            return None
        nulls = self._gaps
        try:
            table = parse(data, head, as_text | as_numbers, nulls, mark or ".")
        except pa.ArrowInvalid:
            nulls = head.shape.missing
            table = parse(data, head, as_text | as_numbers, nulls, mark or ".")
        # Arrow skips blank lines, and lets an unclosed quote swallow the rows after it.
        may_have_gaps = starts_with_number or head.is_double_spaced
        if table.num_rows != chunk.lines and (not may_have_gaps or head.syntax.has_quote(data)):
            return None
        if chunk.is_last and head.syntax.end_of_rows(data + b"\n\n") <= len(data):
            return None

        texts = parse(data, head, as_text) if as_text.keys() & as_numbers.keys() else table
        found = find_labels(
            {k: texts[str(k)] for k in self._labelling if k in as_text}, self._texts, request.known_levels
        )
        written = cache(lambda k: parse(data, head, {k: pa.string()})[0])
        if nulls != self._gaps:
            for k in (k for k in self._used if table[str(k)].null_count):
                self._gaps |= set(written(k).filter(table[str(k)].is_null()).unique().to_pylist())

        def place(row: int) -> str:
            return head.origin.at(self._text(chunk).lines[row])

        def spellings(name: str, rows: Array) -> Mapping[str, int]:
            k = positions[name]
            if (
                len(nulls) == 1
                and name not in request.labels
                and table[str(k)].take(as_arrow(rows)).null_count == len(rows)
            ):
                return dict.fromkeys(nulls, len(rows))
            return count_spellings(texts[str(k)] if k in as_text else written(k), rows)

        numbers = {name: self._parsed_numbers(name, table[str(positions[name])], place) for name in request.numbers}
        labels = {name: self._cells(name, texts[str(positions[name])], place).typed_labels() for name in request.labels}
        if len(empty := _empty_rows(list(numbers.values()), list(labels.values()))):
            may_be_footer = chunk.is_last and empty[-1] + 1 == table.num_rows
            firsts = texts["0"].take(empty).unique().to_pylist() if 0 in as_text else []
            has_heading = any(head.shape.words([cell.strip()]) for cell in firsts)
            if may_be_footer or has_heading or head.syntax.has_blank_cells_alone(data):
                return None
        if any(rows_of_long_integers(n.values).size for n in numbers.values() if n.decimal and n.wholes is None):
            return None
        return Batch(table.num_rows, numbers, labels, place, spellings=spellings), found

    def _number_type(self, position: int, mark: str | None) -> Any:
        column = self.head.columns[position]
        if column.kind in (Kind.DATE, Kind.TEXT) or column.sign:
            return pa.string()
        return pa.int64() if mark is None or position in self._long_integers else pa.float64()

    def _parsed_numbers(self, name: str, column: Any, place: Place) -> Numbers:
        if column.type == pa.string():
            return self._cells(name, column, place).numbers("." if self.positions[name] in self.stored else None)
        if column.type == pa.int64():
            return arrays.numbers_of(name, values_of(column), nulls_of(column))
        return Numbers(floats_of(column), decimal=True)


def _days(cells: list[str]) -> list[str]:
    return [found["day"] for cell in dict.fromkeys(cells) if (found := is_date(cell))]


def _blanked(column: Any, rows: list[int]) -> Any:
    if not rows:
        return column
    import pyarrow.compute as pc

    return pc.if_else(as_arrow(np.isin(np.arange(len(column)), rows)), as_texts([""])[0], column)


def _empty_rows(numbers: list[Numbers], labels: list[Labels]) -> Array:
    """Return the rows that have none of the numbers or, if no numbers are read, none of the labels."""
    first, *others = [column.values for column in numbers] or [np.where(c.codes < 0, np.nan, 0) for c in labels]
    rows = np.flatnonzero(np.isnan(first))
    for values in others:
        rows = rows[np.isnan(values[rows])]
    return rows
