"""The effects taken out exactly: the largest by subtracting Σ s sᵀ / w over its levels, and the others as columns."""

import math
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import flint
import numpy as np

from ...exact.algebra.blas import single_threaded
from ...exact.algebra.rounding import nearest
from ...exact.sums.digits import Digits
from ...exact.sums.dot_products import dot_products
from ...exact.sums.plan import Array
from .system import System

MOST_SMALL_LEVELS = 100
"""The most levels in all the effects but the largest."""
_MOST_CROSSED = 1 << 27
"""The limit on those levels times the levels of the largest."""
_MOST_WEIGHTS = 10_000
_MOST_BITS, _MOST_BITS_IN_ALL = 20_000, 200_000
"""The limits on the length of the common denominator, and on that times the small levels."""
_LARGEST_SLOPES = 16
"""How many times a column's sum of squares its small effects may have, for float64 to find the large one from them."""


class Eliminated(NamedTuple):
    moments: Array
    """The moments without the effects, in fractions."""
    slopes: Array
    """The effect of each small level on each column, in fractions."""
    crossed: list[Digits] | None
    """For each small effect, the table of its weights within the large one's levels; unless that is mostly empty."""

    def effects(self, system: System) -> Array | None:
        """Return the effect of each level on each column in float64, or None if that would lose digits."""
        if self.crossed is None:
            return None
        span, weights = system.spans[system.largest], system.weights.floats()
        small, effects = np.r_[0 : span.start, span.stop : system.size], np.empty((system.size, len(system.columns)))
        effects[small] = np.frompyfunc(nearest, 1, 1)(self.slopes)
        with np.errstate(over="ignore"):
            squares = weights[small] @ effects[small] ** 2
        if (squares > [_LARGEST_SLOPES * nearest(own) for own in system.gram.diagonal()]).any():
            return None
        large = effects[span]
        for k, column in enumerate(system.columns):
            large[:, k] = column.take(span).floats()
        for effect, table in zip(system.others, self.crossed, strict=True):
            with single_threaded():
                large -= _floats(table).reshape(-1, len(large)).T @ effects[system.spans[effect]]
        large /= weights[span, None]
        return effects


def _floats(values: Digits) -> Array:
    is_plain = list(values.planes) == [0] and values.denominator == 1
    return values.planes[0] if is_plain else values.floats()


def eliminated(system: System) -> Eliminated | None:
    """Take the effects out; or return None if the denominators would be too long."""
    span = system.spans[system.largest]
    small = system.small_levels
    if small > MOST_SMALL_LEVELS or small * system.sizes[system.largest] > _MOST_CROSSED:
        return None
    shares = _reciprocals(system.weights.take(span), min(_MOST_BITS, _MOST_BITS_IN_ALL // max(small, 1)))
    if shares is None:
        return None
    runs, unit = shares
    crossed = [_crossed(system, effect, system.largest) for effect in system.others]
    columns = [row for table in crossed for row in _rows(table, system.sizes[system.largest])]
    columns += [column.take(span) for column in system.columns]
    within = _with_indicators(system) - dot_products(columns, columns, runs) * unit
    is_full = sum(map(len, crossed)) <= 4 * len(system.cells)
    return Eliminated(*_partialled(within, small), crossed if is_full else None)


def _reciprocals(weights: Digits, most_bits: int) -> tuple[list[tuple[Array, int]], Fraction] | None:
    """Return the levels of each weight w with 1/w as a whole number, and the unit of those; or None if too long."""
    floats = weights.floats()
    keys = floats.astype(np.uint16) if floats.max() < 1 << 16 and not (floats % 1).any() else floats
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    if len(starts) > _MOST_WEIGHTS:
        return None
    distinct = weights.take(order[starts])
    if len(weights.planes) > 1:
        # Weights that round alike may differ.
        repeated = distinct.take(np.repeat(np.arange(len(starts)), np.diff(starts, append=len(order))))
        if not (weights.take(order) - repeated).is_zero():
            return _reciprocals_of_few(weights, most_bits)
    return _over_one_denominator(np.split(order, starts[1:]), *distinct.wholes(), most_bits)


def _reciprocals_of_few(weights: Digits, most_bits: int) -> tuple[list[tuple[Array, int]], Fraction] | None:
    wholes, denominator = weights.wholes()
    members: dict[int, list[int]] = {}
    for level, whole in enumerate(wholes):
        members.setdefault(whole, []).append(level)
    return _over_one_denominator(list(map(np.array, members.values())), list(members), denominator, most_bits)


def _over_one_denominator(
    members: list[Array], wholes: list[int], denominator: int, most_bits: int
) -> tuple[list[tuple[Array, int]], Fraction] | None:
    common = 1
    for whole in wholes:
        common = math.lcm(common, whole)
        if common.bit_length() > most_bits:
            return None
    return [(own, common // whole) for own, whole in zip(members, wholes, strict=True)], Fraction(denominator, common)


def _crossed(system: System, first: int, second: int) -> Digits:
    most = 0 if system.cells.weights is not None else int(_floats(system.weights.take(system.spans[second])).max())
    return system.cells.crossed(first, second, system.sizes[first], system.sizes[second], most)


def _rows(table: Digits, width: int) -> list[Digits]:
    return [table.take(slice(start, start + width)) for start in range(0, len(table), width)]


def _with_indicators(system: System) -> Array:
    """Return the moments of the small effects' indicators and, after them, of the columns."""
    if not system.others:
        return system.gram
    levels = np.r_[tuple(system.spans[effect] for effect in system.others)]
    starts = np.cumsum([0, *(system.sizes[effect] for effect in system.others)])
    corner = np.diag(system.weights.take(levels).fractions())
    for (i, first), (j, second) in combinations(enumerate(system.others), 2):
        table = _crossed(system, first, second).fractions().reshape(system.sizes[first], -1)
        rows, columns = slice(starts[i], starts[i + 1]), slice(starts[j], starts[j + 1])
        corner[rows, columns], corner[columns, rows] = table, table.T
    border = np.array([column.take(levels).fractions() for column in system.columns])
    return np.block([[corner, border.T], [border, system.gram]])


def _partialled(moments: Array, count: int) -> tuple[Array, Array]:
    """Return the moments of the later columns' residuals on the first few, which may be dependent; and the slopes."""
    slopes = np.full((count, len(moments) - count), Fraction(0), object)
    reduced, rank = _matrix(moments[:count]).rref()
    if not rank:
        return moments[count:, count:], slopes
    # The rows of a Gram matrix depend on each other as its columns do, so every pivot is among the first columns.
    pivots = [next(column for column in range(count) if reduced[row, column]) for row in range(rank)]
    found = flint.fmpq_mat([row[count:] for row in reduced.tolist()[:rank]])
    slopes[pivots] = _fractions(found)
    return _fractions(_matrix(moments[count:, count:]) - _matrix(moments[count:, pivots]) * found), slopes


def _fractions(matrix: flint.fmpq_mat) -> Array:
    return np.array([[Fraction(int(value.p), int(value.q)) for value in row] for row in matrix.tolist()], object)


def _matrix(fractions: Array) -> flint.fmpq_mat:
    return flint.fmpq_mat([[flint.fmpq(value.numerator, value.denominator) for value in row] for row in fractions])
