"""What the XML of a sheet says and calamine does not: hidden rows, formulas never calculated, and merges in ODS."""

import posixpath
import re
from typing import NamedTuple, TypeAlias
from xml.etree import ElementTree
from zipfile import ZipFile

Position: TypeAlias = tuple[int, int]
"""A cell's row and column, from 0."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row\s(?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')
_FORMULA = re.compile(
    rb'<(?:\w+:)?c\s(?=[^>]*?\br="([A-Z]+)(\d+)")([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?'
)


class Markup(NamedTuple):
    hidden_rows: list[range]
    uncalculated: list[Position]
    merges: list[tuple[Position, Position]] | None
    """None if calamine has to be asked."""


def column_number(letters: str) -> int:
    """Return 0 for A, and 26 for AA."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1


def column_letters(number: int) -> str:
    return (column_letters(number // 26 - 1) if number >= 26 else "") + chr(65 + number % 26)


def read_markup(archive: ZipFile | None, sheet: str) -> Markup:
    members = archive.namelist() if archive else []
    if archive and "xl/workbook.xml" in members:
        return _of_xlsx(archive, sheet)
    if archive and "content.xml" in members:
        return _of_ods(archive.read("content.xml"), sheet)
    return Markup([], [], None)


def _of_xlsx(archive: ZipFile, sheet: str) -> Markup:
    book = archive.read("xl/workbook.xml")
    entry = next(entry for entry in ElementTree.fromstring(book).iterfind(".//{*}sheet") if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.get("Target", "") for each in links if each.get("Id") == link)
    xml = archive.read(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))
    hidden = [range(int(row) - 1, int(row)) for row in _HIDDEN_ROW.findall(xml)] if b"hidden=" in xml else []
    formulas = _FORMULA.findall(xml) if b"f>" in xml else []
    # XlsxWriter stores 0 for every formula, and leaves them for the spreadsheet to calculate.
    are_stand_ins = b'fullCalcOnLoad="1"' in book and all(value in (b"", b"0") for *_, value in formulas)
    uncalculated = [
        (int(row) - 1, column_number(letters.decode()))
        for letters, row, attributes, value in formulas
        if are_stand_ins or (not value and b't="str"' not in attributes)
    ]
    return Markup(hidden, uncalculated, None if b"mergeCell" in xml else [])


def _of_ods(xml: bytes, sheet: str) -> Markup:
    found, merges, row = Markup([], [], None), [], 0
    signs = (b'-spanned="', b':visibility="', b":formula=")
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table") if any(sign in xml for sign in signs) else ()
    for line in (
        line for table in tables if table.get(f"{_TABLE}name") == sheet for line in table.iter(f"{_TABLE}table-row")
    ):
        column, repeats = 0, int(line.get(f"{_TABLE}number-rows-repeated", 1))
        if line.get(f"{_TABLE}visibility", "visible") != "visible":
            found.hidden_rows.append(range(row, row + repeats))
        for cell in line:
            down, across = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
            if down * across > 1:
                merges.append(((row, column), (row + down - 1, column + across - 1)))
            if cell.get(f"{_TABLE}formula") and not cell.get(f"{_OFFICE}value-type") and not len(cell):
                found.uncalculated.append((row, column))
            column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        row += repeats
    return found._replace(merges=merges)
