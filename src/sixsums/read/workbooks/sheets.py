"""Excel and ODS workbooks. A sheet is written out as text, so that it is understood just as a CSV is."""

import csv
import io
import zipfile
from dataclasses import replace
from datetime import timedelta
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ...errors import DataError
from ...wording import listed, quoted
from ..byte_source import ByteSource
from ..table import Kind, Reading, Table
from ..text.delimited import DelimitedTable
from ..values.conventions import Conventions
from ..values.spelling import is_number

MOST_UNPACKED_BYTES = 1 << 30
MOST_CELLS = 20_000_000


def open_workbook(content: ByteSource, reading: Reading) -> Table:
    content.keep(on_disk=True)
    assert content.path
    try:
        if zipfile.is_zipfile(content.path):
            with zipfile.ZipFile(content.path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                    raise _too_large(content.source, f"{MOST_UNPACKED_BYTES >> 30} GB unpacked")
        with open(content.path, "rb") as file, CalamineWorkbook.from_filelike(file) as workbook:  # noqa: PTH123
            return _chosen_sheet(workbook, content.source, reading)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(f"{content.source} is not a workbook that can be read: {error}") from error


def _too_large(source: str, limit: str) -> DataError:
    return DataError(f"{source} is over the limit of {limit} for workbooks. Save the sheet as CSV, which has none.")


def _chosen_sheet(workbook: CalamineWorkbook, source: str, reading: Reading) -> Table:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if (wanted := reading.sheet) is not None:
        found = [name for name in names if name.casefold() == wanted.casefold()]
        found += names[int(wanted) - 1 : int(wanted)] if wanted.isdecimal() else []
        if not found:
            raise DataError(
                f"{source} has no sheet {quoted(wanted)}. Its sheets are {listed([*map(quoted, names)], 30)}."
            )
        return _sheet(workbook, found[0], source, reading) or _refuse_empty(f"Sheet {quoted(found[0])} of {source}")
    first = None
    for name in (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible):
        table = _sheet(workbook, name, source, reading)
        first = first or table
        if table and len(table.schema.names) > 1 and any(c.kind is Kind.NUMBER for c in table.schema.columns):
            if len(names) > 1:
                table.notes = [*table.notes, f"Read sheet {quoted(name)} of {source}; --sheet chooses another."]
            return table
    return first or _refuse_empty(source)


def _refuse_empty(source: str) -> Table:
    raise DataError(f"{source} is empty.")


def _sheet(workbook: CalamineWorkbook, name: str, source: str, reading: Reading) -> Table | None:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.height * sheet.width > MOST_CELLS:
        raise _too_large(source, f"{MOST_CELLS:,} cells a sheet")
    if sheet.start is None:
        return None
    rows = sheet.to_python(preserve_errors=True)
    # Numbers stored as text follow the user's locale, and stored numbers are then written to match.
    conventions = Conventions.of(reading)
    typed = (cell for row in rows for cell in row if type(cell) is str and is_number(cell.strip()))
    mark = None if conventions.learn_decimal(typed) else conventions.decimal or "."
    text = io.StringIO("\n" * sheet.start[0])
    text.seek(0, io.SEEK_END)
    csv.writer(text, lineterminator="\n").writerows([_as_text(cell, mark) for cell in row] for row in rows)
    content = ByteSource(f"{source}, sheet {quoted(name)}", head=text.getvalue().encode(), encoding="utf_8")
    return DelimitedTable(content, replace(reading, decimal=mark), separator=",", line_word="row")


def _as_text(cell: Any, mark: str | None) -> str:
    if type(cell) is float:
        if cell.is_integer() and abs(cell) < 1e15:
            return str(int(cell))
        if mark:
            return repr(cell).replace(".", mark)
        # While the mark is in doubt, a number is written without one.
        digits, _, places = f"{cell:.16e}".replace(".", "").partition("e")
        return f"{digits}e{int(places) - 16}"
    if isinstance(cell, CellError):
        return cell.value if cell.value.startswith("#") else "#VALUE!"
    if isinstance(cell, timedelta):
        return _as_text(cell / timedelta(days=1), mark)
    # A line break in a cell would put the numbers of later rows out.
    return str(cell).upper() if isinstance(cell, bool) else " ".join(str(cell).splitlines())
