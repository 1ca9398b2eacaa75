"""Exact dot products of arrays of `Digits`, as products of their planes that float64 sums without error."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from ..algebra.blas import single_threaded
from ..kernel.fields import PLANE_DIGIT_BITS as BITS
from . import engines
from .digits import Digits
from .plan import Array

_ROWS_AT_ONCE = 1 << 12
"""2¹² products of two digits stay within 2⁵⁰."""
_ROWS_A_TOTAL = 1 << 24
"""And 2²⁴ of them within an int64."""


class _Side:
    """Some columns, with the places that their digits can have once they are carried."""

    def __init__(self, columns: Sequence[Digits]) -> None:
        # The top plane needs a bit for the carries that reach it, and one for the sign.
        self.places = [
            range(min(own.planes), max(own.planes) + (own.bound.bit_length() + 1) // BITS + 1) for own in columns
        ]
        self.units = [Fraction(2) ** (BITS * min(own.planes)) / own.denominator for own in columns]
        # No carry is left after a column's last place, so all the columns are carried as one.
        self._planes = [
            np.ascontiguousarray(column.planes[place]) if place in column.planes else None
            for column, places in zip(columns, self.places, strict=True)
            for place in places
        ]
        self.size = len(self._planes)
        self._engine = engines.engine(len(columns[0]) * len(columns))
        self._room = np.empty((self.size + 1) * min(len(columns[0]), _ROWS_AT_ONCE))

    def digits(self, positions: Array) -> tuple[list[int], Array]:
        """Return the places that have a digit at some positions, and those digits, which the next call overwrites."""
        found = self._room[: (self.size + 1) * len(positions)].reshape(-1, len(positions))
        used = self._engine.gather_carried(self._planes, np.ascontiguousarray(positions, np.int64), found)
        return used, found[: len(used)]

    def assembled(self, by_place: Array) -> Array:
        """Add up the rows that belong to each column's places, in units of its lowest."""
        rows = iter(by_place)
        return np.array([sum(next(rows) << BITS * k for k in range(len(own))) for own in self.places], object)


def dot_products(
    left: Sequence[Digits], right: Sequence[Digits], runs: Iterable[tuple[Array, int]] | None = None
) -> Array:
    """Return each Σ left[i] · right[j], in fractions.

    Each of the `runs` is some positions, and a factor on their products. By default all positions count once.
    """
    first = _Side(left)
    second = first if left is right else _Side(right)
    total = np.zeros((first.size, second.size), object)
    with single_threaded():
        for positions, factor in [(np.arange(len(left[0])), 1)] if runs is None else runs:
            for start in range(0, len(positions), _ROWS_A_TOTAL):
                products = _by_place(first, second, positions[start : start + _ROWS_A_TOTAL])
                used = products.nonzero()
                total[used] += products[used].astype(object) * factor
    units = np.outer(np.array(first.units, object), np.array(second.units, object))
    return np.asarray(second.assembled(first.assembled(total).T).T * units)


def _by_place(first: _Side, second: _Side, positions: Array) -> Array:
    total = np.zeros((first.size, second.size), np.int64)
    for start in range(0, len(positions), _ROWS_AT_ONCE):
        some = positions[start : start + _ROWS_AT_ONCE]
        rows, digits = first.digits(some)
        columns, others = (rows, digits) if first is second else second.digits(some)
        total[np.ix_(rows, columns)] += (digits @ others.T).astype(np.int64)
    return total
