"""The effects taken out exactly: the largest by subtracting Σ s sᵀ / w over its levels, and the others as columns."""

import math
from fractions import Fraction
from itertools import combinations

import flint
import numpy as np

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


def eliminated(system: System) -> Array | None:
    """Return the moments without the effects, in fractions; or None if their denominators would be too long."""
    span = system.spans[system.largest]
    small = system.small_levels
    if small > MOST_SMALL_LEVELS or small * system.sizes[system.largest] > _MOST_CROSSED:
        return None
    shares = _reciprocals(system.weights.take(span), min(_MOST_BITS, _MOST_BITS_IN_ALL // max(small, 1)))
    if shares is None:
        return None
    runs, unit = shares
    columns = [row for effect in system.others for row in _crossed(system, effect, system.largest)]
    columns += [column.take(span) for column in system.columns]
    within = _with_indicators(system) - dot_products(columns, columns, runs) * unit
    return _partialled(within, small) if small else within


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


def _crossed(system: System, first: int, second: int) -> list[Digits]:
    """Return, for each level of one effect, its weight within each level of another."""
    height, width, cells = system.sizes[first], system.sizes[second], system.cells
    table = cells.exact_weights.summed_by(cells.codes[first] * width + cells.codes[second], height * width)
    return [table.take(slice(row * width, (row + 1) * width)) for row in range(height)]


def _with_indicators(system: System) -> Array:
    """Return the moments of the small effects' indicators and, after them, of the columns."""
    if not system.others:
        return system.gram
    levels = np.r_[tuple(system.spans[effect] for effect in system.others)]
    starts = np.cumsum([0, *(system.sizes[effect] for effect in system.others)])
    corner = np.diag(system.weights.take(levels).fractions())
    for (i, first), (j, second) in combinations(enumerate(system.others), 2):
        table = np.array([row.fractions() for row in _crossed(system, first, second)])
        rows, columns = slice(starts[i], starts[i + 1]), slice(starts[j], starts[j + 1])
        corner[rows, columns], corner[columns, rows] = table, table.T
    border = np.array([column.take(levels).fractions() for column in system.columns])
    return np.block([[corner, border.T], [border, system.gram]])


def _partialled(moments: Array, count: int) -> Array:
    """Return the moments of the later columns' residuals on the first few, which may depend on each other."""
    reduced, rank = _matrix(moments[:count]).rref()
    # The rows of a Gram matrix depend on each other as its columns do, so every pivot is among the first columns.
    pivots = [next(column for column in range(count) if reduced[row, column]) for row in range(rank)]
    if not rank:
        return moments[count:, count:]
    slopes = flint.fmpq_mat([row[count:] for row in reduced.tolist()[:rank]])
    rest = _matrix(moments[count:, count:]) - _matrix(moments[count:, pivots]) * slopes
    return np.array([[Fraction(int(value.p), int(value.q)) for value in row] for row in rest.tolist()], object)


def _matrix(fractions: Array) -> flint.fmpq_mat:
    return flint.fmpq_mat([[flint.fmpq(value.numerator, value.denominator) for value in row] for row in fractions])
