"""Columns in, exact sums out."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial, reduce
from operator import or_

import numpy as np

from . import decimals, engines, long_integers
from .by_cell import NO_CELLS, ByCell
from .cells import ONE_CELL, Keys, Labels, Runs, sort_into_cells
from .numbers import Numbers
from .plan import Array, Monomial, Plan, RawSums, Values
from .sums import Factors, Sums

_MANY_ROWS = 8192


def sum_columns(
    columns: Sequence[Numbers],
    groups: Sequence[Labels],
    factors: Sequence[Labels],
    monomials: Mapping[Factors, tuple[Monomial, ...]],
    with_extents: bool = True,
) -> Sums:
    """Sum each monomial within each group and cell. Raises NotFiniteError at NaN or infinity."""
    rows = len(columns[0].values)
    if not rows:
        return Sums.empty(monomials, len(columns))
    summed = partial(_sum_cells, groups, factors, monomials)
    mixed = [column for column in columns if column.is_mostly_binary] if rows >= _MANY_ROWS else []
    if not 0 < len(mixed) <= 4 or groups or factors:
        return summed(with_extents, columns)
    # Decimals among floats take twice the limbs. So sum all rows as floats, and put the few others right.
    stored = [column.as_stored() if column in mixed else column for column in columns]
    sums = summed(with_extents, stored)
    few = np.flatnonzero(reduce(or_, (decimals.may_be_decimal(column.values) for column in mixed)))
    if not len(few):
        return sums
    right = [column.take(few) for column in columns]
    wrong = [part.as_stored() if column in mixed else part for column, part in zip(columns, right, strict=True)]
    return sums + summed(False, right) - summed(False, wrong)


def _sum_cells(
    groups: Sequence[Labels],
    factors: Sequence[Labels],
    monomials: Mapping[Factors, tuple[Monomial, ...]],
    with_extents: bool,
    columns: Sequence[Numbers],
) -> Sums:
    sums, rows = None, len(columns[0].values)
    for key in monomials:
        runs = sort_into_cells([*groups, *(factors[factor] for factor in key)], rows)
        part = _sum_runs(columns, runs, monomials, key, with_extents and not key)
        sums = part if sums is None else sums + part
    assert sums is not None
    return sums


def sum_runs(
    columns: Sequence[Numbers], bounds: Array, monomials: tuple[Monomial, ...]
) -> tuple[Array, tuple[int, ...]]:
    """Sum each monomial, of which the first is (), over the rows from each bound to the next.

    Returns long integers by run and monomial, and the denominators of the columns' units, as in `Sums`. There must be
    a run, and the bounds must rise strictly from 0 to the number of rows. Raises NotFiniteError at NaN or
    infinity.
    """
    bounds = np.ascontiguousarray(bounds, np.int64)
    if len(bounds) < 2 or bounds[0] != 0 or bounds[-1] != len(columns[0].values) or (bounds[1:] <= bounds[:-1]).any():
        raise ValueError("The bounds of runs must rise from 0 to the number of rows.")
    raw, denominators = _raw_sums(columns, Runs(Keys((), len(bounds) - 1), bounds), monomials, with_extents=False)
    return long_integers.as_digits(raw.totals, len(monomials)), denominators


def _sum_runs(
    columns: Sequence[Numbers],
    runs: Runs,
    monomials: Mapping[Factors, tuple[Monomial, ...]],
    key: Factors,
    with_extents: bool,
) -> Sums:
    raw, denominators = _raw_sums(columns, runs, monomials[key], with_extents)
    own = ByCell(runs.cells, long_integers.as_list(raw.totals) if runs.cells is ONE_CELL else raw.totals)
    totals = {other: own if other == key else NO_CELLS for other in monomials}
    if not with_extents:
        return Sums(monomials, denominators, totals)
    return Sums(monomials, denominators, totals, ByCell(runs.cells, _extents(columns, raw.extents, runs.cells)))


def _raw_sums(
    columns: Sequence[Numbers], runs: Runs, monomials: tuple[Monomial, ...], with_extents: bool
) -> tuple[RawSums, tuple[int, ...]]:
    """Return what an engine finds, and the denominator of each column's unit."""
    summed = _columns_in(monomials)
    # The first arrays give each column's extent.
    arrays = [column.values for column in columns] if with_extents else []
    shape: list[tuple[int, ...]] = [()] * len(columns)
    for index in summed:
        own = columns[index].factors[0]
        if with_extents and own[0] is arrays[index]:
            shape[index] = (index,)
        else:
            shape[index] = tuple(range(len(arrays), len(arrays) + len(own)))
            arrays += own
    denominators = [1] * len(columns)
    if not arrays:
        counts = np.diff(runs.bounds).astype("<i8").view("<u4").reshape(-1, 1, 2)
        return RawSums(counts, [], []), tuple(denominators)
    plan = _plan(monomials, tuple(shape), len(arrays))
    work = len(arrays[0]) * (len(plan.pairs) + len(plan.products) + len(arrays))
    raw = engines.engine(work).sum_products(arrays, plan, runs)
    for index in summed:
        denominators[index] = columns[index].factors[1] << -sum(map(raw.exponents.__getitem__, shape[index]))
    return raw, tuple(denominators)


def _extents(columns: Sequence[Numbers], found: Values, cells: Keys) -> Values:
    """Return the columns' extents as `Sums` keeps them, from those of the arrays, whose first are the columns."""
    # Each entry is a float, or an array with one for each cell.
    entries = long_integers.as_list(found) if cells is ONE_CELL else np.reshape(found, (len(cells), -1)).T
    extents = []
    for index, column in enumerate(columns):
        (low, high, is_whole), (noise, limit) = entries[3 * index : 3 * index + 3], column.rounding
        is_exact = is_whole * (low <= limit) * (high <= limit)
        extents += [low / column.divisor, high / column.divisor, noise * (1 - is_exact)]
    return extents if cells is ONE_CELL else np.array(extents).T


@lru_cache(maxsize=64)
def _columns_in(monomials: tuple[Monomial, ...]) -> dict[int, None]:
    return dict.fromkeys(sorted({column for monomial in monomials for column in monomial}))


@lru_cache(maxsize=64)
def _plan(monomials: tuple[Monomial, ...], shape: tuple[tuple[int, ...], ...], arrays: int) -> Plan:
    return Plan(monomials, shape, arrays)
