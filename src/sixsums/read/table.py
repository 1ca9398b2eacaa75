"""What every source of rows looks like to the rest of the program."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, NamedTuple, TypeAlias

from ..caching import cached_property
from ..errors import DataError
from ..exact.sums.cells import Labels
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..wording import listed, quoted

Place: TypeAlias = Callable[[int], str]
"""Says where a row of a batch came from: "cars.csv, line 14"."""
Spellings: TypeAlias = Callable[[str, Array], Mapping[str, int]]
"""Counts the ways in which a column's missing values are written, in some rows of a batch."""

DAY = "day"
"""The unit of dates and durations."""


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
    """The order of a category's levels, where the source declares one."""
    declared: bool = False
    """Whether the source itself says that this is a category."""
    sign: str = ""
    """What its numbers are written with: a currency sign, "%", or the colon of a duration."""
    aliases: tuple[str, ...] = ()
    """Its names in the other lines of a header of several."""
    is_index: bool = False
    """Whether it is a frame's index, which a model takes only if it names it."""
    stored: str = ""
    """The type that a frame holds it in, where its levels do not show that: "float", "text" or "timestamp"."""


def truth_column(name: str) -> Column:
    return Column(name, Kind.TEXT, levels=("FALSE", "TRUE"), declared=True)


def loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Schema:
    source: str
    columns: tuple[Column, ...]
    hint: str = ""
    """Added to the message for a column that is not there."""
    arguments: tuple[str, ...] = ()
    """What a command needs in order to read the same table."""

    def __hash__(self) -> int:
        return hash((self.source, len(self.columns), self.columns[:2]))

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, column in enumerate(self.columns):
            positions.setdefault(column.name, []).append(position)
        return positions

    def matches(self, name: str) -> list[int]:
        """Return the columns of that very name or, failing that, of that name in another letter case or line."""
        return (
            self._positions.get(name)
            or [k for k, column in enumerate(self.columns) if loosely(column.name) == loosely(name)]
            or [k for k, column in enumerate(self.columns) if name in column.aliases]
        )

    def position(self, name: str) -> int:
        found = self.matches(name)
        if len(found) == 1:
            return found[0]
        if found:
            raise DataError(
                f"{self.source} has {len(found)} columns named {quoted(name)}. Rename all but one.{self.hint}"
            )
        from difflib import get_close_matches

        close = get_close_matches(name, self.names, n=1)
        guess = f" Did you mean {quoted(close[0])}?" if close else ""
        names = listed([quoted(name) for name in self.names], most=30)
        raise DataError(f"{self.source} has no column {quoted(name)}.{guess} Its columns are {names}.{self.hint}")

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.position(name)]

    @property
    def names(self) -> list[str]:
        """The names of the usable columns. An unnamed one is an index, or what a trailing separator leaves."""
        return [column.name for column in self.columns if column.name]


@dataclass(frozen=True)
class Reading:
    """The user's word on how a source is written."""

    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    first_year: int | None = None
    totals: str | None = None
    sheet: str | None = None
    range: str | None = None
    header: int | None = None
    names: tuple[str, ...] = ()
    comment: str | None = None
    quote: str | None = None
    replicates: tuple[str, ...] = ()
    """The columns to stack as one response."""
    response: str = ""
    """The name of the stacked column."""

    def flags(self) -> list[str]:
        """Spell the options that were given, as the command takes them."""
        given = {**vars(self), "names": ",".join(self.names) or None, "replicates": (), "response": None}
        return [
            f"--{name.replace('_', '-')}={each}"
            for name, value in given.items()
            for each in (value if isinstance(value, tuple) else [value])
            if each is not None
        ]


class Request(NamedTuple):
    numbers: tuple[str, ...]
    """Columns to read as numbers; dates become days."""
    labels: tuple[str, ...] = ()
    batch_rows: int = 1 << 17
    """A wish, which sources follow as far as they can."""
    verbatim: Literal["text", "typed"] | None = None
    """Whether every column is wanted too, as it came; if "typed", with numbers read from text as numbers."""
    known_levels: tuple[str, ...] = ()
    """Levels that the user has named, so that a row labelled with one is never taken for a total."""
    shown: tuple[str, ...] = ()
    """With `verbatim`, the only columns that are needed as they came. A source may give more."""

    @property
    def streamed_rows(self) -> int:
        """The length of a batch, for a source whose batches each take memory of their own."""
        return min(self.batch_rows, 1 << 18)


@dataclass
class Batch:
    rows: int
    numbers: dict[str, Numbers]
    labels: dict[str, Labels]
    place: Place
    verbatim: Any = None
    """Every column as it came, in an Arrow table, if the request asked for that."""
    size: int = 0
    """The share of `Table.size` that these rows took up."""
    spellings: Spellings | None = None
    """None if the source stores missing values, and does not spell them."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def take(self, rows: Array) -> "Batch":
        """Return the batch of these rows, which keep their places in the source."""
        place, spellings = self.place, self.spellings
        return replace(
            self,
            rows=len(rows),
            numbers={name: column.take(rows) for name, column in self.numbers.items()},
            labels={name: column.take(rows) for name, column in self.labels.items()},
            place=lambda row: place(int(rows[row])),
            verbatim=None if self.verbatim is None else self.verbatim.take(rows),
            spellings=None if spellings is None else lambda name, some: spellings(name, rows[some]),
        )


Part: TypeAlias = Callable[[], Batch]
"""A batch still to be decoded, which any thread may do."""


class Table(ABC):
    schema: Schema
    size: int | None = None
    """The size of the source, in whatever unit its batches count, for a progress bar."""
    notes: Sequence[str] = ()
    """What was assumed in reading it."""
    paths: Sequence[str] = ()
    is_standard_input = False
    is_file = False
    """Whether it was opened from stored bytes, and not handed over as a frame or as arrays."""
    has_lines = False
    """Whether it is a text table or a sheet, whose layout the user may describe."""

    @property
    def inputs(self) -> Sequence[str]:
        """The files that no output may overwrite."""
        return ["-"] if self.is_standard_input else self.paths

    @abstractmethod
    def parts(self, request: Request) -> Iterator[Part]:
        """Yield the rows, in order."""

    def keep(self) -> None:  # noqa: B027
        """Prepare for being read more than once."""

    def pieces(self, split: bool) -> Sequence["Table"]:
        """Return tables that together hold these rows, and that other machines can read for themselves."""
        raise DataError(f"The workers of a cluster cannot read {self.schema.source}. Give them files, or a Dask frame.")


class Derived(Table):
    """A table whose rows are made from those of another, which is the one that is stored."""

    def __init__(self, table: Table, note: str) -> None:
        self._table, self._note = table, note
        self.size, self.is_file, self.has_lines = table.size, table.is_file, table.has_lines

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return list(dict.fromkeys([*self._table.notes, self._note]))

    @property
    def inputs(self) -> Sequence[str]:
        return self._table.inputs

    def keep(self) -> None:
        self._table.keep()
