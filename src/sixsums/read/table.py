"""What every source of rows looks like to the rest of the program."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple, TypeAlias

from ..caching import cached_property
from ..errors import DataError
from ..exact.cells import Labels
from ..exact.numbers import Numbers
from ..wording import listed, quoted

Place: TypeAlias = Callable[[int], str]
"""Says where a row of a batch came from: "cars.csv, line 14"."""


class Kind(StrEnum):
    NUMBER = "number"
    TEXT = "text"
    DATE = "date"
    EMPTY = "empty"
    """No value in the first rows."""


class Column(NamedTuple):
    name: str
    kind: Kind
    unit: str = ""
    levels: tuple[str, ...] = ()
    """A declared order."""
    declared: bool = False
    """Whether the source itself says that this is a category."""


def loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Schema:
    source: str
    columns: tuple[Column, ...]
    hint: str = ""
    """Added to the message for a column that is not there."""

    def __hash__(self) -> int:
        return hash((self.source, len(self.columns), self.columns[:2]))

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, column in enumerate(self.columns):
            positions.setdefault(column.name, []).append(position)
        return positions

    def matches(self, name: str) -> list[int]:
        """The columns of that very name or, failing that, of that name in another letter case."""
        return self._positions.get(name) or [
            position for position, column in enumerate(self.columns) if loosely(column.name) == loosely(name)
        ]

    def position(self, name: str) -> int:
        found = self.matches(name)
        if len(found) == 1:
            return found[0]
        if found:
            raise DataError(f"{self.source} has {len(found)} columns named {quoted(name)}. Rename all but one.")
        from difflib import get_close_matches

        close = get_close_matches(name, self.names, n=1)
        guess = f" Did you mean {quoted(close[0])}?" if close else ""
        names = listed([quoted(name) for name in self.names], most=30)
        raise DataError(f"{self.source} has no column {quoted(name)}.{guess} Its columns are {names}.{self.hint}")

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.position(name)]

    @property
    def names(self) -> list[str]:
        """Of the usable columns. An unnamed one is an index, or what a trailing separator leaves."""
        return [column.name for column in self.columns if column.name]


@dataclass(frozen=True)
class Reading:
    """The user's word on how a source is written."""

    missing: tuple[str, ...] = ()
    sheet: str | None = None
    header: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    totals: str | None = None


class Request(NamedTuple):
    numbers: tuple[str, ...]
    """Columns to read as numbers; dates become days."""
    labels: tuple[str, ...] = ()
    batch_rows: int = 1 << 17
    """A wish, which sources follow as far as they can."""
    verbatim: Literal["text", "typed"] | None = None
    """Whether every column is wanted too, as it came; if "typed", with numbers read from text as numbers."""

    @property
    def streamed_rows(self) -> int:
        """For a source whose batches each take memory of their own."""
        return min(self.batch_rows, 1 << 18)


class Footing(NamedTuple):
    """Rough column totals of a batch of a typed file, by which a last row of totals is recognised."""

    source: str
    rows: int
    totals: list[float]
    last_row: tuple[str, list[float]] | None = None


@dataclass
class Batch:
    rows: int
    numbers: dict[str, Numbers]
    labels: dict[str, Labels]
    place: Place
    verbatim: Any = None
    """An Arrow table."""
    size: int = 0
    """Its share of `Table.size`."""
    footing: Footing | None = None
    warnings: list[str] = field(default_factory=list)


Part: TypeAlias = Callable[[], Batch]
"""A batch still to be decoded, which any thread may do."""


class Table(ABC):
    schema: Schema
    size: int | None = None
    """In whatever unit the batches count, for a progress bar."""
    notes: Sequence[str] = ()
    """What was assumed in reading it."""
    paths: Sequence[str] = ()
    is_standard_input = False

    @property
    def inputs(self) -> Sequence[str]:
        """The files that no output may overwrite."""
        return ["-"] if self.is_standard_input else self.paths

    @abstractmethod
    def parts(self, request: Request) -> Iterator[Part]:
        """The rows, in order."""

    def keep(self) -> None:  # noqa: B027
        """Prepare for being read more than once."""

    def pieces(self, split: bool) -> Sequence["Table"]:
        """Tables that together hold these rows, and that other machines can read for themselves."""
        raise DataError(f"The workers of a cluster cannot read {self.schema.source}. Give them files, or a Dask frame.")
