"""Rows sorted into the cells of some categorical columns."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...caching import cached_property
from . import engines, plain
from .names import FEW_NAMES, NameIndex, NumberIndex, joined_names, names_at
from .names import WholeNames as WholeNames
from .plan import Array

Cell: TypeAlias = tuple[str, ...]
"""A level for each of some factors."""


class Labels(NamedTuple):
    """A categorical column. Names are distinct, and some may be unused."""

    codes: Array
    """Positions in `names`; -1 marks a missing value."""
    names: Sequence[str]

    def take(self, rows: Array | slice) -> "Labels":
        return Labels(self.codes[rows], self.names)

    def names_of(self, codes: Array) -> Iterator[str]:
        return iter(names_at(self.names, codes))

    def without_unused(self) -> "Labels":
        """Return the labels with only the names that some row has."""
        is_used = np.zeros(len(self.names) + 1, bool)
        is_used[self.codes] = True
        used = np.flatnonzero(is_used[:-1])
        if len(used) == len(self.names):
            return self
        codes = np.full(len(is_used), -1)
        codes[used] = np.arange(len(used))
        return Labels(codes[self.codes], names_at(self.names, used))

    def without_names(self, names: Sequence[str]) -> "Labels":
        """Return the labels with some distinct names taken for missing values."""
        codes = NameIndex(self.names).find(names) if self.names and names else np.zeros(0, np.int64)
        if not (codes >= 0).any():
            return self
        return Labels(
            np.where(np.isin(self.codes, codes), -1, self.codes.astype(np.int64)), self.names
        ).without_unused()

    def with_missing_as(self, name: str) -> "Labels":
        """Return the labels with a name for the missing values."""
        if not (self.codes < 0).any():
            return self
        codes, names = self.without_unused()
        if not names or (code := int(NameIndex(names).find([name])[0])) < 0:
            code, names = len(names), joined_names(names, [name])
        return Labels(np.where(codes < 0, code, codes.astype(np.int64)), names)

    def renamed(self, names: Sequence[str | None]) -> "Labels":
        """Return the labels under new names, which may repeat, or be None for a missing value."""
        distinct = [name for name in dict.fromkeys(names) if name is not None]
        if len(distinct) == len(names):
            return Labels(self.codes, distinct)
        codes: dict[str | None, int] = {name: code for code, name in enumerate(distinct)}
        return Labels(np.array([*(codes.get(name, -1) for name in names), -1], np.int32)[self.codes], distinct)


class Union(NamedTuple):
    """The cells of two parts: those of the first, and then those that only the second has."""

    cells: "Keys"
    places: Array | None
    """Where the second's cells are among them, or None if they are all of them, in order."""


class Keys(Sequence[Cell]):
    """Some cells, as a column of labels for each factor. The tuples are made only when they are read."""

    def __init__(self, levels: Sequence[Labels], size: int) -> None:
        self.levels, self.size = levels, size
        self._searches = 0

    @staticmethod
    def of(cells: list[Cell]) -> "Keys":
        if cells == [()]:
            return ONE_CELL
        levels = []
        for names in zip(*cells, strict=True):
            codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
            levels.append(Labels(np.fromiter(map(codes.__getitem__, names), np.int64, len(names)), list(codes)))
        return Keys(levels, len(cells))

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return self.take(place)
        return tuple(names[codes[place]] for codes, names in self.levels) if self.levels else list(self)[place]

    def __iter__(self) -> Iterator[Cell]:
        if not self.levels:
            return iter([()] * self.size)
        return zip(*(labels.names_of(labels.codes) for labels in self.levels), strict=True)

    def __contains__(self, cell: Any) -> bool:
        return self.place(cell) >= 0

    def __reduce__(self) -> str | tuple[Any, ...]:
        return "ONE_CELL" if self is ONE_CELL else (Keys, (self.levels, self.size))

    def take(self, places: Array | slice) -> "Keys":
        size = len(range(self.size)[places] if isinstance(places, slice) else places)
        return Keys([labels.take(places) for labels in self.levels], size)

    def first(self, count: int) -> "Keys":
        """Return each cell's levels of the first factors, which may repeat."""
        return Keys(self.levels[:count], self.size)

    def place(self, cell: Cell) -> int:
        """Return the place of a cell, or −1."""
        # A search costs as much as spelling a hundred cells, so a loop over the cells is better served by a dict.
        self._searches += 1
        if self.size <= FEW_NAMES + 100 * self._searches:
            return self._spelled.get(cell, -1)
        return int(self.places_of(Keys.of([cell]))[0]) if len(cell) == len(self.levels) else -1

    def places_of(self, others: "Keys") -> Array:
        """Return the place of each of some other cells, or −1."""
        return self.places_of_rows(others.levels) if self.levels else np.full(others.size, 0 if self.size else -1)

    def places_of_rows(self, levels: Sequence[Labels]) -> Array:
        """Return the place of each row's cell, or −1 if there is none or a level is missing. There must be a factor."""
        if not self.size or not levels:
            return np.full(len(levels[0].codes) if levels else 0, -1)
        return self._places_of_codes([self._own_codes(k, labels) for k, labels in enumerate(levels)])

    def united(self, other: "Keys") -> Union:
        if self is other or not self.size or not (other.size and self.levels):
            return Union(self if self.size else other, None)
        codes = [self._own_codes(k, labels) for k, labels in enumerate(other.levels)]
        places = self._places_of_codes(codes)
        new = np.flatnonzero(places < 0)
        if not len(new):
            return Union(self, None if np.array_equal(places, np.arange(self.size)) else places)
        places[new] = self.size + np.arange(len(new))
        levels = []
        for own, theirs, known in zip(self.levels, other.levels, codes, strict=True):
            added = known[new]
            is_unknown = added < 0
            unknown = theirs.take(new[is_unknown]).without_unused()
            added[is_unknown] = len(own.names) + unknown.codes.astype(np.int64)
            levels.append(Labels(np.concatenate([own.codes, added]), joined_names(own.names, unknown.names)))
        return Union(Keys(levels, self.size + len(new)), places)

    def _own_codes(self, factor: int, labels: Labels) -> Array:
        """Return the codes that some labels have here, or −1."""
        if labels.names is self.levels[factor].names or not labels.names:
            return labels.codes.astype(np.int64, copy=False)
        return np.append(self._names[factor].find(labels.names), -1).take(labels.codes)

    def _places_of_codes(self, codes: Sequence[Array]) -> Array:
        places = np.zeros((), np.int64)
        for own, labels, index in zip(codes, self.levels, self._prefixes, strict=True):
            # A place of −1 makes a negative number, which is not found.
            places = index.find(np.where(own < 0, -1, places * len(labels.names) + own))
        return places

    @cached_property
    def _names(self) -> list[NameIndex]:
        return [NameIndex(labels.names) for labels in self.levels]

    @cached_property
    def _prefixes(self) -> list[NumberIndex]:
        """For each factor, an index of the cells by their levels so far: the place found before it, and its code."""
        indexes: list[NumberIndex] = []
        numbers = self.levels[0].codes.astype(np.int64, copy=False)
        for labels in self.levels[1:]:
            indexes.append(NumberIndex(numbers))
            numbers = indexes[-1].find(numbers) * len(labels.names) + labels.codes
        return [*indexes, NumberIndex(numbers)]

    @cached_property
    def _spelled(self) -> dict[Cell, int]:
        return dict(zip(self, range(self.size), strict=True))


ONE_CELL = Keys((), 1)
"""The cell of ungrouped rows."""


class Runs(NamedTuple):
    """Sorted by their codes, the rows from `bounds[k]` to `bounds[k + 1]` are those of `cells[k]`."""

    cells: Keys
    bounds: Array
    """Contiguous int64."""
    codes: Array | None = None
    """The code of each row's cell, or None if all rows are in one cell."""
    starts: Array = np.zeros(1, np.int64)
    """For each code, where its rows start."""
    are_sorted: bool = False
    """Whether the rows are known to be in the order of their codes already."""

    def places(self) -> tuple[Keys, Array]:
        """Return the cells, and the place of each row's cell among them."""
        if self.codes is None:
            return self.cells, np.zeros(self.bounds[-1], np.intp)
        return self.cells, np.searchsorted(self.bounds, self.starts)[self.codes]

    def order(self) -> Array | slice:
        if self.codes is None:
            return slice(None)
        if self.are_sorted:
            return np.arange(len(self.codes))
        if len(self.starts) < 1 << 16:
            # NumPy sorts short integers by radix, in linear time.
            return np.argsort(self.codes.astype(np.min_scalar_type(len(self.starts))), kind="stable")
        # Sorting values, with the row in their low bits, is several times as quick as a stable argsort.
        bits = len(self.codes).bit_length()
        return np.sort(self.codes.astype(np.int64) << bits | np.arange(len(self.codes))) & ((1 << bits) - 1)


def cell_codes(factors: Sequence[Labels]) -> tuple[Array, int]:
    """Return a code for each row's combination of levels, and a bound on the codes that is at most about the rows."""
    codes, size = factors[0].codes, len(factors[0].names)
    for factor in factors[1:]:
        codes, size = codes.astype(np.int64) * len(factor.names) + factor.codes, size * len(factor.names)
        if size > len(codes):
            distinct, codes = np.unique(codes, return_inverse=True)
            size = len(distinct)
    return codes, size


def united_numbers(parts: Sequence[Array]) -> tuple[Array, list[Array]]:
    """Return the distinct whole numbers of several arrays in order, and where each array's own are among them."""
    numbers = np.concatenate(parts)
    low, high = int(numbers.min()), int(numbers.max())
    if high - low > 4 * len(numbers):
        distinct, places = np.unique(numbers, return_inverse=True)
    else:
        numbers -= low
        is_used = np.zeros(high - low + 1, bool)
        is_used[numbers] = True
        distinct, places = np.flatnonzero(is_used) + low, (np.cumsum(is_used) - 1)[numbers]
    return distinct, np.split(places, np.cumsum(list(map(len, parts)))[:-1])


def sort_into_cells(factors: Sequence[Labels], rows: int) -> Runs:
    if not factors:
        return Runs(ONE_CELL, np.array([0, rows], np.int64))
    codes, size = cell_codes(factors)
    codes = np.require(codes, np.int32 if codes.dtype == np.int32 else np.int64, ["C", "A"])
    if not (counted := (engines.engine(rows) if size else plain).count_codes(codes, size)):
        raise ValueError("A row's level has no name, so the row has no cell.")
    counts, are_sorted = counted
    starts, used = np.cumsum(counts) - counts, np.flatnonzero(counts)
    levels = [used]
    if len(factors) > 1:
        members = np.empty(len(counts), np.intp)
        members[codes] = np.arange(rows)
        levels = [factor.codes[members[used]] for factor in factors]
    keys = [Labels(own, factor.names) for factor, own in zip(factors, levels, strict=True)]
    keys = [labels.without_unused() if len(labels.names) > FEW_NAMES else labels for labels in keys]
    return Runs(Keys(keys, len(used)), np.append(starts[used], rows), codes, starts, are_sorted)
