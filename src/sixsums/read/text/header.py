"""The header of a text table: the lines above its rows whose names line up with their cells."""

import re
from dataclasses import dataclass, replace

from ...errors import DataError
from ...wording import counted, listed, quoted
from ..table import Column, Kind, Reading
from ..values.spelling import is_value
from .origin import Origin
from .shape import Shape
from .syntax import GAPS, Record, Syntax

_UNIT = (
    r"([GMkcmuµμnp]?(m|g|s|l|L|M|A|V|W|J|N|K|Pa|Hz|mol|Wh|eV|bar)|°?[CF]|deg\w*|USD|EUR|GBP|mph|ft|in|lbs?|psi|rpm|"
    r"pp[mb]|AU|OD|dB|min|h|hr|yr|sec|(?i:(second|minute|meter|metre|gram|volt|amp|pound|dollar)s?))\d?"
)
_is_unit = re.compile(rf"{_UNIT}([/*· ]{_UNIT})*|[\W\d].*").fullmatch
MOST_HEADER_LINES = 4


@dataclass(frozen=True)
class HeaderSearch:
    lines: dict[int, bytes]
    rows: list[Record]
    syntax: Syntax
    shape: Shape
    origin: Origin
    reading: Reading

    def header(self, above: list[Record], comments: list[Record]) -> list[Record]:
        """Return the lowest run of lines that line up. Raises DataError if one should, and none does."""
        if self.reading.header == 0:
            return []
        first_row = self.rows[0].line if self.rows else 0
        # NumPy and gnuplot write the names as the last comment.
        comments = [record for record in comments if (above[-1].line if above else 0) < record.line < first_row]
        for candidates, may_skip_units in ((above[-MOST_HEADER_LINES:], True), (comments[-2:], False)):
            header: list[Record] = []
            for line, cells in reversed(candidates):
                names = self._lined_up(Record(line, cells), is_heading=bool(header))
                if names and (not header or (line + 1 == header[0].line and not self.shape.values(names))):
                    header.insert(0, Record(line, names))
                elif header or not may_skip_units or (len(cells) > self.shape.width and not _are_units(cells)):
                    break
            if header:
                return header
        if not above or not (self.reading.header or self._is_meant_as_names(above[-1], first_row)):
            return []
        if self.reading.names:
            return above[-1:]
        (line, cells), width = above[-1], self.shape.width
        cause = " If cells hold the separator, such as a decimal comma, save the file with another separator."
        raise DataError(
            f"{self.origin.at(line)} has {counted(len(cells), 'name')}, but its rows have {width} cells: "
            f"{quoted(self.lines[line].decode().strip())}.{cause if len(cells) < width else ''} "
            f"Give each column a name, as in --names {','.join(_default_names(width))}"
        )

    def _is_meant_as_names(self, record: Record, first_row: int) -> bool:
        """Return whether a line is right above the rows, and is neither a short title nor the details of an export."""
        names = list(filter(None, record.cells))
        is_wide = len(names) > 1 and 2 * len(names) >= self.shape.filled
        return is_wide and record.line + 1 == first_row and not any(map(is_value, names))

    def _lined_up(self, record: Record, is_heading: bool) -> list[str]:
        """Return a name for each cell of the rows, or none if this line has no such names."""
        width, splits = self.shape.width, self._splits(record)
        for names in splits:
            if len(names) == width + 1 and names[0].endswith(":"):
                return names[1:]
            if not self.shape.is_full(names) and not (is_heading and any(names[1:]) and width > 2):
                continue
            if len(names) >= width and not any(names[width:]):
                return names[:width]
            # Rows may leave off empty remarks, but then some row has one.
            if len(names) > width and not self.syntax.is_aligned and any(len(r.cells) == len(names) for r in self.rows):
                return names
        return self._completed(splits[0]) if splits else []

    def _splits(self, record: Record) -> list[list[str]]:
        """Return the ways in which a line can be read as names, the likeliest first."""
        text, syntax = self.lines[record.line], self.syntax
        bare = re.sub(rb"^\s*(#+|//|[%!;] )\s*", b"", text)
        splits = [record.cells] if bare == text else []
        if syntax.is_aligned:
            for separator in (syntax.separator, GAPS, ","):
                splits += [cells for _, cells in replace(syntax, separator=separator).records([bare])]
            return [[name.rstrip(",") for name in names] for names in splits]
        # A sign before the names is no name, except in a sheet, or as in "#,x,y" and "# of items,y".
        if self.origin.letters or re.match(rb"\s*#(\s*[,;|\t]| of )", text):
            return [record.cells]
        return splits or [cells for _, cells in syntax.records([bare])]

    def _completed(self, names: list[str]) -> list[str]:
        """Return too few names with blanks for the columns that need none, or no names if that is not so."""
        shape, count = self.shape, len(names)
        if count >= shape.width or not shape.is_full(names):
            return []
        rows = [row for row in self.rows if len(row.cells) == shape.width or shape.could_be_row(row.cells)]
        have_more = [any(cells[count:]) for _, cells in rows]
        may_be_remarks = shape.valued[-1:] == (count - 1,) and not all(have_more)
        if any(have_more) and count == shape.width - 1 and self._have_row_names(rows):
            return [] if may_be_remarks else ["", *names]
        return names + [""] * (shape.width - count) if may_be_remarks or not any(have_more) else []

    def _have_row_names(self, rows: list[Record]) -> bool:
        """Return whether some rows start as those do that R writes, whose first column has no name."""
        firsts = [cells[0] for _, cells in rows]
        if len(set(firsts)) < len(rows) or any(len(cells) < self.shape.width for _, cells in rows):
            return False
        if all(self.lines[line].lstrip().startswith(b'"') for line, _ in rows):
            return True
        # Between commas and unquoted, they could as well be half a number.
        are_plain = not any(map(is_value, firsts)) or firsts == list(map(str, range(1, len(rows) + 1)))
        return are_plain and self.syntax.separator != ","

    def columns(self, header: list[Record], notes: list[str]) -> list[Column]:
        """Return the named columns. Each also answers to what the other lines of the header call it."""
        width, given = max([self.shape.width, *(len(cells) for _, cells in header)]), self.reading.names
        if given:
            most = max([self.shape.width, *(len(cells) for _, cells in self.rows[:50])])
            if not self.shape.fewest_cells <= len(given) <= most:
                raise DataError(
                    f"--names gives {len(given)}, but the rows of {self.origin.source} have {self.shape.width} cells."
                )
            return [Column(name, Kind.EMPTY) for name in (*given, *[""] * (self.shape.width - len(given)))]
        if not header:
            notes.append(
                f"{self.origin.source} has no header, so its columns are called {listed(_default_names(width), 3)}."
            )
            return [Column(name, Kind.EMPTY) for name in _default_names(width)]
        # pandas gives this name to an unnamed index.
        lines = [
            [re.sub(r"^Unnamed: \d+$", "", name) for name in (cells + [""] * width)[:width]] for _, cells in header
        ]
        names, units = _names_and_units(lines)
        # Prose may line up by chance.
        if self.syntax.is_comment(self.lines[header[0].line].decode()):
            lines.append(_default_names(width))
        aliases = (tuple(filter(None, cells)) for cells in zip(*lines, strict=True))
        return [Column(n, Kind.EMPTY, u, aliases=a) for n, u, a in zip(names, units, aliases, strict=True)]


def _default_names(width: int) -> list[str]:
    return ["x", "y"] if width == 2 else [f"column{number}" for number in range(1, width + 1)]


def _are_units(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return 3 * sum(bool(_is_unit(cell)) for cell in filled) >= len(filled)


def _names_and_units(lines: list[list[str]]) -> tuple[list[str], list[str]]:
    """Return the last line of a header as its names or, if a line has units, the line above that."""
    have_units = [_are_units(cells) and sum(map(str.isdigit, cells)) < 2 for cells in lines[1:]]
    at = [*have_units, True].index(True)
    names, below = lines[at], lines[at + 1] if lines[at + 1 :] else [""] * len(lines[at])
    if at:
        # A heading stands over the columns to its right, and tells apart those of one name.
        headings = [next(filter(None, lines[at - 1][k::-1]), "") for k in range(len(names))]
        names = [
            f"{heading} {name}".strip() if name and names.count(name) > 1 else name or upper
            for name, heading, upper in zip(names, headings, lines[at - 1], strict=True)
        ]
    return names, [
        cell.strip(" ()[]").strip("-") if cell != name else "" for cell, name in zip(below, names, strict=True)
    ]
