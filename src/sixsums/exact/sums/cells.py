"""Rows sorted into the cells of some categorical columns."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .by_cell import Cell
from .plan import Array


class WholeNames(Sequence[str]):
    """The names of levels that are whole numbers. They are spelled only when read, since IDs come by the million."""

    def __init__(self, numbers: Array) -> None:
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, code: Any) -> Any:
        return WholeNames(self.numbers[code]) if isinstance(code, slice) else str(self.numbers.item(code))

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers.tolist())


class Labels(NamedTuple):
    """A categorical column. Names are distinct, and some may be unused."""

    codes: Array
    """Positions in `names`; -1 marks a missing value."""
    names: Sequence[str]

    def take(self, rows: Array | slice) -> "Labels":
        return Labels(self.codes[rows], self.names)

    def names_of(self, codes: Array) -> Iterator[str]:
        if isinstance(self.names, WholeNames):
            return iter(WholeNames(self.names.numbers[codes]))
        return map(self.names.__getitem__, codes.tolist())

    def renamed(self, names: Sequence[str | None]) -> "Labels":
        """Return the labels under new names, which may repeat, or be None for a missing value."""
        distinct = [name for name in dict.fromkeys(names) if name is not None]
        if len(distinct) == len(names):
            return Labels(self.codes, distinct)
        codes: dict[str | None, int] = {name: code for code, name in enumerate(distinct)}
        return Labels(np.array([*(codes.get(name, -1) for name in names), -1], np.int32)[self.codes], distinct)


class Runs(NamedTuple):
    """Sorted by their codes, the rows from `bounds[k]` to `bounds[k + 1]` are those of `cells[k]`."""

    cells: list[Cell]
    bounds: Array
    """Contiguous int64."""
    codes: Array | None = None
    """The code of each row's cell, or None if all rows are in one cell."""
    starts: Array = np.zeros(1, np.int64)
    """For each code, where its rows start."""

    def order(self) -> Array | slice:
        if self.codes is None:
            return slice(None)
        # NumPy sorts short integers by radix, in linear time.
        return np.argsort(self.codes.astype(np.min_scalar_type(len(self.starts))), kind="stable")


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
        return Runs([()], np.array([0, rows], np.int64))
    codes = np.require(cell_codes(factors)[0], np.int64, "C")
    counts = np.bincount(codes)
    starts, used = np.cumsum(counts) - counts, np.flatnonzero(counts)
    levels = [used]
    if len(factors) > 1:
        members = np.empty(len(counts), np.intp)
        members[codes] = np.arange(rows)
        levels = [factor.codes[members[used]] for factor in factors]
    names = (factor.names_of(own) for factor, own in zip(factors, levels, strict=True))
    return Runs(list(zip(*names, strict=True)), np.append(starts[used], rows), codes, starts)
