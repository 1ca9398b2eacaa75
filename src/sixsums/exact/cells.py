"""Rows sorted into the cells of some categorical columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .plan import Array
from .sums import Cell


class Labels(NamedTuple):
    """A categorical column. Names are distinct, and some may be unused."""

    codes: Array
    """Positions in `names`; -1 marks a missing value."""
    names: Sequence[str]

    def take(self, rows: Array | slice) -> "Labels":
        return Labels(self.codes[rows], self.names)

    def renamed(self, names: Sequence[str | None]) -> "Labels":
        """With new names, which may repeat, or be None for a missing value."""
        distinct = [name for name in dict.fromkeys(names) if name is not None]
        if len(distinct) == len(names):
            return Labels(self.codes, distinct)
        codes: dict[str | None, int] = {name: code for code, name in enumerate(distinct)}
        return Labels(np.array([*(codes.get(name, -1) for name in names), -1], np.int32)[self.codes], distinct)


class Runs(NamedTuple):
    """Rows `order[bounds[k]:bounds[k + 1]]` are those of `cells[k]`."""

    cells: list[Cell]
    order: Array | None
    bounds: list[int]


def cell_codes(factors: Sequence[Labels]) -> tuple[Array, int]:
    """A code for each row's combination of levels, and a bound on the codes that is at most about the rows."""
    codes, size = factors[0].codes, len(factors[0].names)
    for factor in factors[1:]:
        codes, size = codes.astype(np.int64) * len(factor.names) + factor.codes, size * len(factor.names)
        if size > len(codes):
            distinct, codes = np.unique(codes, return_inverse=True)
            size = len(distinct)
    return codes, size


def sort_into_cells(factors: Sequence[Labels], rows: int) -> Runs:
    if not factors:
        return Runs([()], None, [0, rows])
    codes, size = cell_codes(factors)
    # NumPy sorts short integers by radix, in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(size)), kind="stable")
    counts = np.bincount(codes)
    bounds = np.concatenate(([0], np.cumsum(counts[counts > 0])))
    firsts = order[bounds[:-1]]
    levels = [map(factor.names.__getitem__, factor.codes[firsts].tolist()) for factor in factors]
    return Runs(list(zip(*levels, strict=True)), order, bounds.tolist())
