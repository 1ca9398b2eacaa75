"""A workbook's sheet as a table. It is written out as text, so that it is understood just as a CSV is."""

import csv
import io
import re
import zipfile
from contextlib import nullcontext
from itertools import product
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ...errors import DataError, UsageError
from ...wording import counted, listed, quoted
from ..byte_source import ByteSource
from ..table import Kind, Reading, Table
from ..text.delimited import DelimitedTable
from ..text.origin import Origin
from ..values.spelling import UNCALCULATED, is_marked_number, without_mark
from .markup import Position, column_letters, column_number, read_markup

MOST_UNPACKED_BYTES = 1 << 30
MOST_CELLS = 20_000_000
_RANGE = re.compile(r"\$?([A-Za-z]{0,3})\$?([1-9]\d*)?:\$?([A-Za-z]{0,3})\$?([1-9]\d*)?")


def open_workbook(content: ByteSource, reading: Reading) -> Table:
    if reading.quote is not None:
        raise UsageError(f"--quote is for text files, and {content.source} is a workbook.")
    content.keep(on_disk=True)
    assert content.path
    try:
        with zipfile.ZipFile(content.path) if zipfile.is_zipfile(content.path) else nullcontext() as archive:
            if archive and sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise _too_large(content.source, f"{MOST_UNPACKED_BYTES >> 30} GB unpacked")
            with open(content.path, "rb") as file, CalamineWorkbook.from_filelike(file) as workbook:  # noqa: PTH123
                return _Workbook(workbook, archive, content.source, reading).chosen_sheet()
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise DataError(f"{content.source} is not a workbook that can be read: {error}") from error


def _too_large(source: str, limit: str) -> DataError:
    return DataError(f"{source} is over the limit of {limit} for workbooks. Save the sheet as CSV, which has none.")


class _Workbook:
    def __init__(self, book: CalamineWorkbook, archive: zipfile.ZipFile | None, source: str, reading: Reading) -> None:
        self._book, self._archive, self._source, self._reading = book, archive, source, reading

    def chosen_sheet(self) -> Table:
        """Return the sheet that was asked for, or else the first visible one that holds a table of numbers."""
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names, source = [sheet.name for sheet in sheets], self._source
        if (wanted := self._reading.sheet) is not None:
            found = [name for name in names if name.casefold() == wanted.casefold()]
            found += names[int(wanted) - 1 : int(wanted)] if wanted.isdecimal() else []
            if not found:
                raise DataError(
                    f"{source} has no sheet {quoted(wanted)}. Its sheets are {listed([*map(quoted, names)], 30)}."
                )
            return self._table(found[0], self._rows(found[0]))
        visible, first = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible], None
        for name in visible:
            rows = self._rows(name)
            first = first or (rows[0] and (name, rows))
            # A page of notes or contents is no table.
            if any(sum(cell != "" for cell in row) > 1 and any(map(_is_number, row)) for row in rows[0]):
                table = self._table(name, rows)
                if len(table.schema.names) > 1 and any(column.kind is Kind.NUMBER for column in table.schema.columns):
                    if len(names) > 1:
                        table.notes = [*table.notes, f"Read sheet {quoted(name)} of {source}; --sheet chooses another."]
                    return table
        if not first:
            raise DataError(f"{source} is empty{' in that range' if self._reading.range else ''}.")
        return self._table(*first)

    def _rows(self, name: str) -> tuple[list[list[Any]], Position, list[str]]:
        """Return a sheet's cells within the range, as they are shown; the position of the first; and notes."""
        markup, source = read_markup(self._archive, name), f"{self._source}, sheet {quoted(name)}"
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=markup.merges is None)
        (top, left), notes = sheet.start or (0, 0), []
        # For calamine, a sheet ends with its last stored value.
        down = range(top, max([top + sheet.height, *(row + 1 for row, _ in markup.uncalculated)]))
        across = range(left, left + sheet.width)
        if len(down) * len(across) > MOST_CELLS:
            raise _too_large(self._source, f"{MOST_CELLS:,} cells a sheet")
        rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
        rows += [[""] * len(across) for _ in down[len(rows) :]]
        for row, column in markup.uncalculated:
            if row in down and column in across:
                rows[row - top][column - left] = UNCALCULATED
        merges = sheet.merged_cell_ranges if markup.merges is None else markup.merges
        for (row, column), (last_row, last_column) in merges:
            value = rows[row - top][column - left] if row in down and column in across else ""
            # Text across several columns is a title or a heading, which stays where it starts.
            last_column = column if isinstance(value, str) else last_column
            for i, j in product(
                range(row, min(last_row + 1, down.stop)), range(column, min(last_column + 1, across.stop))
            ):
                if value != "":
                    rows[i - top][j - left] = value
        if any(last[0] > first[0] for first, last in merges):
            notes.append(f"In {source}, a merged cell counts for each of its rows.")
        down, across = _within(self._reading.range, down, across)
        if hidden := sum(len(_shared(some, down)) for some in markup.hidden_rows):
            notes.append(
                f"{source} has {counted(hidden, 'hidden row')}. Hidden and filtered rows are read like any other."
            )
        rows = (
            [rows[row - top][across.start - left : across.stop - left] for row in down] if self._reading.range else rows
        )
        return rows, (down.start, across.start), notes

    def _table(self, name: str, found: tuple[list[list[Any]], Position, list[str]]) -> Table:
        rows, (top, left), notes = found
        width = len(rows[0]) if rows else 0
        # Numbers stored as text have the user's decimal mark, so stored numbers beside them are written without one.
        typed = {k for row in rows for k, cell in enumerate(row) if type(cell) is str and is_marked_number(cell)}
        text = io.StringIO()
        text.write("\n" * top)
        csv.writer(text, lineterminator="\n").writerows(
            [_as_text(c, k in typed) for k, c in enumerate(row)] for row in rows
        )
        origin = Origin(
            f"{self._source}, sheet {quoted(name)}", (column_letters(left), column_letters(left + width - 1))
        )
        content = ByteSource(origin.source, head=text.getvalue().encode(), encoding="utf_8")
        table = DelimitedTable(content, self._reading, origin, set(range(width)) - typed)
        table.notes = [*table.notes, *notes]
        return table


def _is_number(cell: Any) -> bool:
    return type(cell) in (int, float) or (type(cell) is str and cell.strip()[:1].isdigit())


def _shared(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def _within(text: str | None, down: range, across: range) -> tuple[range, range]:
    """Return the rows and the columns of a sheet that lie in a range such as B4:E10."""
    found = _RANGE.fullmatch(text or ":")
    if not found:
        raise UsageError(f"--range {quoted(text or '')} should be the first and last cell, as in B4:E10.")
    left, top, right, bottom = found.groups()
    return (
        _shared(down, range(int(top or 1) - 1, int(bottom or down.stop))),
        _shared(across, range(column_number(left or "A"), column_number(right) + 1 if right else across.stop)),
    )


def _as_text(cell: Any, beside_marks: bool) -> str:
    if type(cell) is float:
        if cell.is_integer() and abs(cell) < 1e15:
            return str(int(cell))
        return without_mark(repr(cell)) if beside_marks else repr(cell)
    if isinstance(cell, CellError):
        return cell.value if cell.value.startswith("#") else "#VALUE!"
    # A line break in a cell would put the numbers of later rows out.
    return str(cell).upper() if isinstance(cell, bool) else " ".join(str(cell).splitlines())
