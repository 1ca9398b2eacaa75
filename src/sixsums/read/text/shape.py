"""What a row of one table looks like, by which any line of its file is judged."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..values.spelling import SPREADSHEET_ERROR, is_value


@dataclass(frozen=True)
class Shape:
    width: int
    valued: tuple[int, ...]
    """The columns that hold numbers or dates."""
    missing: frozenset[str]
    fewest_cells: int
    """The fewest cells that a row may have, since people leave out empty remarks at its end."""
    filled: int
    """How many columns are mostly filled."""

    def fits(self, cells: Sequence[str]) -> bool:
        """Return whether a line has the table's cells, and at most a remark after them."""
        beyond = next(filter(None, cells[self.width :]), None)
        if beyond is None:
            return len(cells) >= self.fewest_cells
        # After a column of text, it could as well be that a cell held the separator and pushed the others along.
        return self.width - 1 in self.valued and not is_value(beyond) and not self.words(cells)

    def _judged(self, cells: Sequence[str]) -> list[str]:
        return [cells[k] for k in self.valued if k < len(cells) and cells[k] not in self.missing]

    def values(self, cells: Sequence[str]) -> list[str]:
        """Return the numbers, dates and spreadsheet errors that stand where a value should."""
        return [cell for cell in self._judged(cells) if is_value(cell) or SPREADSHEET_ERROR.fullmatch(cell)]

    def words(self, cells: Sequence[str]) -> list[str]:
        """Return what stands where a value should, and is neither one nor missing."""
        return [cell for cell in self._judged(cells) if not (is_value(cell) or SPREADSHEET_ERROR.fullmatch(cell))]

    def could_be_row(self, cells: Sequence[str]) -> bool:
        return self.fits(cells) and len(self.values(cells)) >= max(len(self.words(cells)), 1)

    def is_full(self, cells: Sequence[str]) -> bool:
        """Return whether a line fills about as many cells as a row does."""
        return sum(map(bool, cells)) >= max(self.filled - 1, min(self.filled, 2))

    def could_be_names(self, cells: Sequence[str]) -> bool:
        return self.is_full(cells) and not self.values(cells)


def holds_numbers(cells: Sequence[str]) -> bool:
    """Return whether a line of any shape is figures rather than prose."""
    filled = list(filter(None, cells))
    values = sum(map(is_value, filled))
    return values == len(filled) or (values > 1 and 2 * values >= len(filled))
