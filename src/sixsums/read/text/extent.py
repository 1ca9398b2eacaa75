"""Which lines of a chunk are rows of the table. Every other line is accounted for, or stops the run."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from ...errors import DataError
from ...exact.sums.plan import Array
from ...wording import counted, in_shell, quoted
from ..buffers import as_texts, values_of
from ..table import Kind
from ..values.spelling import is_value
from .chunks import Chunk
from .grid import Grid
from .head import Head
from .shape import holds_numbers
from .syntax import is_blank
from .totals import is_statistic, is_total

_LIKE_A_VALUE = {Kind.NUMBER: r"^[^\pL#]*[0-9]", Kind.DATE: "^[^#]*[0-9][0-9]"}
_is_remark = re.compile(r"[*†].*|.*:( .*)?").fullmatch


class Role(Enum):
    ROW = auto()
    GAP = auto()
    """A blank line, a ruled line or a comment."""
    HEADER = auto()
    """The header again, straight after a row, as where files were joined."""
    TEXT = auto()
    FIGURES = auto()
    """Numbers that belong to something else."""
    DAMAGED = auto()
    """A row with too many cells or too few."""


class Text(NamedTuple):
    """The rows of a chunk, with every cell as it was written."""

    cells: Any
    lines: Array
    notes: list[str]
    warnings: list[str]


@dataclass
class _Block:
    first: int
    last: int | None = 0
    """The line of its last number: 0 if it has none, and None if it goes on past the chunk."""
    has_names: bool = False


class Extent:
    """The role of each line of a chunk. Only the lines that are not plainly rows are looked at one by one."""

    def __init__(self, head: Head, chunk: Chunk, grid: Grid, used: Collection[int]) -> None:
        self._head, self._chunk, self._grid = head, chunk, grid
        self._commented_rows: list[int] = []
        self._is_row = np.ones(len(grid.lines), bool)
        suspects = self._suspects(used)
        self._cells = dict(zip(suspects.tolist(), grid.rows(suspects), strict=True))
        self._roles: dict[int, Role] = {}
        above = chunk.line_above.decode(errors="replace").replace(head.syntax.delimiter, "")
        is_gap = above and not head.is_double_spaced and (is_blank(above) or head.syntax.is_comment(above))
        role = Role.GAP if is_gap else Role.ROW
        for row, cells in self._cells.items():
            if row and row - 1 not in self._roles and self._is_row[row - 1]:
                role = Role.ROW
            role = self._roles[row] = self._role(row, cells, above=role)

    def _suspects(self, used: Collection[int]) -> Array:
        """Return the lines that do not start with a value where they should, or have none, and the lines after them."""
        head, cells = self._head, self._grid.cells
        probed = [k for k in head.shape.valued if k in used or k == head.shape.valued[0]]
        likely = [values_of(pc.match_substring_regex(cells[k], _LIKE_A_VALUE[head.columns[k].kind])) for k in probed]
        if likely:
            is_missing = values_of(pc.is_in(cells[probed[0]], as_texts(head.shape.missing)))
            odd = ~(likely[0] | (is_missing & reduce(np.logical_or, likely)))
        else:
            odd = ~values_of(pc.match_substring_regex(cells[0], r"[\pL0-9]"))
        if head.syntax.comment:
            odd |= values_of(pc.starts_with(pc.utf8_ltrim_whitespace(cells[0]), head.syntax.comment))
        odd[list(self._grid.misfits)] = True
        if head.is_double_spaced:
            self._is_row = reduce(np.logical_or, (values_of(pc.binary_length(column)) > 0 for column in cells.columns))
            odd &= self._is_row
        odd[1:] |= odd[:-1].copy()
        odd[:1] = True
        return np.flatnonzero(odd & self._is_row)

    def _role(self, row: int, cells: list[str], above: Role) -> Role:
        head, shape = self._head, self._head.shape
        if is_blank("".join(cells)):
            return Role.GAP
        filled, is_set_off = list(filter(None, cells)), above not in (Role.ROW, Role.HEADER)
        # A spreadsheet shows "####" for a number that is too wide, but then the rest of the line is a row.
        is_banner = cells[0].startswith("###") and (not shape.fits(cells) or bool(shape.words(cells)))
        if head.syntax.is_comment(cells[0]) or (is_banner and head.syntax.comment == "#"):
            return self._role_of_comment(row, cells, is_set_off)
        # Each of the files that were joined may have had a byte-order mark.
        if shape.valued and (filled in head.header_cells or [c.strip('\ufeff"') for c in filled] in head.header_cells):
            return Role.TEXT if is_set_off else Role.HEADER
        if not shape.fits(cells):
            role = Role.FIGURES if holds_numbers(cells) else Role.TEXT
            if is_set_off or (role is Role.TEXT and _is_remark(cells[0])):
                return role
            starts_as_row = is_value(cells[0]) if 0 in shape.valued else any(map(is_value, cells)) or cells[0].isalnum()
            return Role.DAMAGED if starts_as_row else role
        values, words = shape.values(cells), shape.words(cells)
        if is_total(filled[0]) and values:
            return Role.ROW
        if not is_set_off:
            is_heading = len(set(words)) > 1 or (filled == words == cells[:1] and shape.width > 1)
            return Role.TEXT if is_heading and not values else Role.ROW
        if len(values) < len(words) or (shape.valued and not values and filled == cells[:1] and shape.width > 1):
            return Role.TEXT
        return Role.FIGURES if filled[0] in words or (values and is_statistic(filled[0])) else Role.ROW

    def _role_of_comment(self, row: int, cells: list[str], is_set_off: bool) -> Role:
        """Return GAP, or TEXT for the header of another block. Raises DataError if the comment could be a row."""
        head, shape = self._head, self._head.shape
        cells = [cells[0].removeprefix(head.syntax.comment).strip(), *cells[1:]]
        filled, names = list(filter(None, cells)), [column.name for column in head.columns if column.name]
        if sorted(filled) == sorted(names) and (is_set_off or filled != names) and head.reading.comment is None:
            return Role.TEXT
        if len(cells) >= shape.width and shape.could_be_row(cells) and not shape.words(cells):
            if 0 not in shape.valued and head.reading.comment is None:
                raise DataError(
                    f"{self._place(row)} could be a comment or a row: {self._quoted(row)}. "
                    f'If it is a row, say --comment ""; if it is a comment, --comment {in_shell(head.syntax.comment)}.'
                )
            self._commented_rows.append(row)
        return Role.GAP

    def _place(self, row: int) -> str:
        return self._head.origin.at(self._grid.lines[row])

    def _quoted(self, row: int) -> str:
        delimiter = self._head.syntax.delimiter
        return quoted(delimiter.join(self._grid.rows(np.array([row]))[0]).strip(delimiter))

    def text(self) -> Text:
        """Return the table's rows. Raises DataError if other numbers lie among them."""
        footer = self._footer() if self._chunk.is_last else []
        for row, role in self._roles.items():
            if role is Role.DAMAGED:
                raise self._damage(row)
            if role in (Role.TEXT, Role.FIGURES) and not (footer and row >= footer[0]):
                raise self._blocks(row)
        source, notes, warnings = self._head.origin.source, [], []
        if footer:
            more = f" and {counted(len(footer) - 1, 'more line')}" if len(footer) > 1 else ""
            notes.append(f"The text below the table in {source} was skipped: {self._quoted(footer[0])}{more}.")
        if Role.HEADER in self._roles.values():
            notes.append(f"{source} repeats its header among its rows, which were read as one table.")
        if commented := self._commented_rows:
            more = f", as were {counted(len(commented) - 1, 'more line')}" if len(commented) > 1 else ""
            warnings.append(f"{self._place(commented[0])} looks like a row, but is a comment. It was left out{more}.")
        self._is_row[[*footer, *(row for row, role in self._roles.items() if role is not Role.ROW)]] = False
        rows, cells = np.flatnonzero(self._is_row), self._grid.cells
        return Text(cells if self._is_row.all() else cells.take(rows), self._grid.lines[rows], notes, warnings)

    def _footer(self) -> list[int]:
        """Return the last lines that hold no value, if there is text among them and not only rows with gaps."""
        footer, has_text, shape = [], False, self._head.shape
        for row in reversed(np.flatnonzero(self._is_row).tolist()):
            role, cells = self._roles.get(row), self._cells.get(row, [])
            if role is Role.TEXT or (role is Role.ROW and not shape.is_full(cells) and not any(map(is_value, cells))):
                footer.append(row)
                has_text |= role is Role.TEXT or bool(shape.words(cells) or _is_remark(cells[0]))
            elif role is not Role.GAP:
                break
        return footer[::-1] if has_text else []

    def _damage(self, row: int) -> DataError:
        count, width = len(self._cells[row]), self._head.shape.width
        above = self._head.origin.range(self._head.top, self._grid.lines[row] - 1)
        if count > width:
            cause = "Quote a cell that holds the separator."
        elif self._head.syntax.is_aligned:
            cause = "Is the file truncated? Between spaces, an empty cell needs a mark such as NA."
        else:
            cause = "Is the file truncated?"
        return DataError(
            f"{self._place(row)} has {counted(count, 'cell')}, but the table has {width} columns: {self._quoted(row)}. "
            f"{cause} If the table ends above this line, say --range {above}."
        )

    def _blocks(self, stray: int) -> DataError:
        """Return the error that shows each block of numbers, from the text above it to its last number."""
        head, lines = self._head, self._grid.lines.tolist()
        roles = {row: self._roles.get(row, Role.ROW) for row in np.flatnonzero(self._is_row).tolist()}
        above = [lines[row] for row, role in roles.items() if row < stray and role is Role.ROW]
        blocks, previous = [_Block(head.top, max(above, default=lines[stray] - 1), has_names=True)], Role.ROW
        for row, role in roles.items():
            if row < stray or role is Role.GAP:
                continue
            if (role is Role.TEXT and previous is not Role.TEXT) or (role is Role.FIGURES and previous is Role.ROW):
                blocks.append(_Block(lines[row]))
            if role is not Role.TEXT:
                blocks[-1].last = lines[row]
            if role is Role.FIGURES or (role is Role.TEXT and sum(map(bool, self._cells[row])) > 1):
                blocks[-1].has_names = True
            previous = role
        if not self._chunk.is_last:
            blocks[-1].last = None
        names = f" --names {in_shell(','.join(column.name for column in head.columns))}"
        ranges = [head.origin.range(b.first, b.last) + ("" if b.has_names else names) for b in blocks if b.last != 0]
        return head.origin.several_blocks(lines[stray], self._quoted(stray), ranges)
