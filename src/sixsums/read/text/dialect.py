"""The layout of a text table, worked out from its first lines."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ...errors import DataError
from ...wording import counted
from ..table import Column, Kind
from ..values.spelling import is_value, kind_of
from .header import LAST_HEADER_ROW, Top
from .syntax import Record, Syntax, find_syntax

_SAMPLE_CELLS = 4000


@dataclass(frozen=True)
class Dialect:
    syntax: Syntax
    columns: tuple[Column, ...]
    fewest_cells: int
    """That a row may have."""
    first_line: int
    """Of the data."""
    sample: list[Record]
    notes: tuple[str, ...]


def sniff(
    lines: list[str], source: str, missing: Collection[str], header_line: int | None, separator: str | None
) -> Dialect:
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*[\r\n]*', lines[0])):
        separator, lines = declared[1], ["", *lines[1:]]
    above = max((header_line or 1) - 1, 0)
    syntax, width = find_syntax(lines[above : above + 3 * LAST_HEADER_ROW], separator)
    records = list(syntax.records(lines[above:], above + 1))
    if header_line and (not records or records[0].line != header_line):
        raise DataError(f"Line {header_line} of {source} holds no header.")
    if not records:
        raise DataError(f"{source} is empty.")

    top, notes, units = Top(records, width, missing), [], []
    header = top.header() if header_line is None else 0 if header_line else None
    start = top.first_full_row() if header is None else header + 1
    skipped = records[: start if header is None else header]
    _check_skipped(skipped, source)
    if header is None:
        names = _commented_header(lines[: records[0].line - 1], syntax, width)
        if not names:
            names = ["x", "y"] if width == 2 else [f"column{number}" for number in range(1, width + 1)]
            notes.append(
                f"{source} has no header, so its columns are called {', '.join(names[:3])}{'...' * (width > 3)}."
            )
    else:
        names = [name.strip() for name in records[header].cells]
        if start < len(records) and top.is_units(records[start].cells):
            units = [cell.strip(" ()[]").strip("-") for cell in records[start].cells]
            notes.append(f"Line {records[start].line} of {source} was read as units.")
            start += 1
    if skipped:
        notes.insert(
            0, f"The table in {source} starts on line {records[len(skipped)].line}; what is above it was skipped."
        )

    sample = records[start:][: max(_SAMPLE_CELLS // width, 50)]
    names = _aligned(names, sample, width, source, lines, syntax)
    columns = tuple(
        Column(name, kind_of((cells[k] for _, cells in sample if k < len(cells)), missing), "".join(units[k : k + 1]))
        for k, name in enumerate(names)
    )
    first_line = records[start].line if start < len(records) else len(lines) + 1
    # A comment before the first row may be a row that was commented out.
    while header is not None and lines[first_line - 2].startswith("#") and first_line - 1 > records[start - 1].line:
        first_line -= 1
    return Dialect(syntax, columns, _fewest_cells(columns, sample), first_line, sample, tuple(notes))


def _check_skipped(skipped: list[Record], source: str) -> None:
    for line, cells in skipped:
        filled = [cell for cell in map(str.strip, cells) if cell]
        if len(filled) > 1 and all(map(is_value, filled)):
            raise DataError(
                f"{source}, line {line} looks like data, but a table of another shape or with its own header "
                "follows it. Keep one table in the file, or name the line of its header with --header."
            )


def _commented_header(above: list[str], syntax: Syntax, width: int) -> list[str]:
    """NumPy and gnuplot write the names as the last comment."""
    last = [line.strip() for line in above if line.strip()][-1:]
    for _, cells in syntax.records([line[1:] for line in last if line.startswith("#")]):
        if len(cells) == width and not any(map(is_value, cells)):
            return [cell.strip() for cell in cells]
    return []


def _aligned(
    names: list[str], sample: list[Record], width: int, source: str, lines: list[str], syntax: Syntax
) -> list[str]:
    while len(names) > width and not names[-1]:
        names.pop()
    rows = [record for record in sample if len(record.cells) == width]
    if len(names) < width and any(cell.strip() for _, cells in rows for cell in cells[len(names) :]):
        # R writes no name for its row names. Between commas and unquoted, they could as well be half a number.
        firsts = {cells[0].strip() for _, cells in rows}
        are_quoted = all(lines[line - 1].lstrip().startswith('"') for line, _ in rows)
        are_plain = syntax.separator != "," and all(first.isdigit() or not is_value(first) for first in firsts)
        if len(names) != width - 1 or len(firsts) < len(rows) or not (are_quoted or are_plain):
            raise DataError(
                f"The header of {source} has {counted(len(names), 'name')}, but its rows have {width} cells. "
                "If cells hold the separator, such as a decimal comma, save the file with another separator."
            )
        names.insert(0, "")
    # pandas gives this name to an unnamed index.
    return ["" if re.fullmatch(r"Unnamed: \d+", name) else name for name in names] + [""] * (width - len(names))


def _fewest_cells(columns: tuple[Column, ...], sample: list[Record]) -> int:
    """People leave out empty remarks at the end of a row. Otherwise a short row is a sign of damage."""
    named = max((k + 1 for k, column in enumerate(columns) if column.name), default=0)
    valued = max((k + 1 for k, column in enumerate(columns) if column.kind in (Kind.NUMBER, Kind.DATE)), default=named)
    return max(min(valued, named), min([named, *(len(cells) for _, cells in sample[:-1])]))
