"""How messages name the lines of a text file, or the rows of a sheet."""

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import DataError
from ...wording import listed


class Origin(NamedTuple):
    source: str
    letters: tuple[str, str] | None = None
    """The first and last column of a sheet."""

    def at(self, line: int) -> str:
        return f"{self.source}, {'row' if self.letters else 'line'} {line}"

    def range(self, first: int, last: int | None) -> str:
        """Spell some lines as --range takes them."""
        left, right = self.letters or ("", "")
        return f"{left}{first}:{right}{last or ''}"

    def several_blocks(self, line: int, text: str, ranges: Sequence[str]) -> DataError:
        choices = listed([f"--range {choice}" for choice in ranges], joiner="or")
        return DataError(f"{self.at(line)}: {text} belongs to another block than the table. Choose one with {choices}")
