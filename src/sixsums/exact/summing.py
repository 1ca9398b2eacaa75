"""Columns in, exact sums out."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from . import plain
from .cells import Labels, Runs, sort_into_cells
from .numbers import Numbers
from .plan import Array, Monomial, Plan, RawSums
from .sums import Cell, Factors, Sums

# Work is counted in rows times sums. Plain integers do about 15 million of those a second.
_ALWAYS_PLAIN = 250
_SMALL = 25_000
_WORTH_LOADING = 4_000_000
_KERNEL = f"{__package__}.compiled.kernel"
_plain_work = 0


def sum_columns(
    columns: Sequence[Numbers],
    groups: Sequence[Labels],
    factors: Sequence[Labels],
    monomials: Mapping[Factors, tuple[Monomial, ...]],
) -> Sums:
    """Sum each monomial within each group and cell. Raises NotFiniteError at NaN or infinity."""
    rows = len(columns[0].values)
    if not rows:
        return Sums.empty(monomials, len(columns))
    sums = None
    for key in monomials:
        runs = sort_into_cells([*groups, *(factors[factor] for factor in key)], rows)
        part = _sum_runs(columns, runs, monomials, key)
        sums = part if sums is None else sums + part
    assert sums is not None
    return sums


def _sum_runs(
    columns: Sequence[Numbers], runs: Runs, monomials: Mapping[Factors, tuple[Monomial, ...]], key: Factors
) -> Sums:
    summed = _columns_in(monomials[key])
    # The first arrays give each column's extent, unless only totals are wanted.
    arrays: dict[int, Array] = {} if key else {id(column.values): column.values for column in columns}
    for index in summed:
        arrays.update((id(array), array) for array in columns[index].factors[0])
    position = {identity: index for index, identity in enumerate(arrays)}
    shape = tuple(
        tuple(position[id(array)] for array in column.factors[0]) if index in summed else ()
        for index, column in enumerate(columns)
    )
    plan = _plan(monomials[key], shape, len(arrays))
    raw = RawSums([], [], [])
    if arrays:
        summing = _arithmetic(runs.bounds[-1] * (len(plan.pairs) + len(plan.products) + len(arrays)))
        raw = summing(list(arrays.values()), plan, runs.order, runs.bounds)

    width, bounds = len(plan.pairs), runs.bounds
    totals: dict[Factors, dict[Cell, list[int]]] = {other: {} for other in monomials}
    totals[key] = {
        cell: [bounds[run + 1] - bounds[run], *raw.totals[run * width : (run + 1) * width]]
        for run, cell in enumerate(runs.cells)
    }
    denominators = tuple(
        column.factors[1] << -sum(map(raw.exponents.__getitem__, members)) if members else 1
        for column, members in zip(columns, shape, strict=True)
    )
    extents = {}
    if not key:
        gauges = [(3 * position[id(column.values)], column.divisor, *column.rounding) for column in columns]
        extents = {cell: _extent(found, gauges) for cell, found in zip(runs.cells, raw.extents, strict=True)}
    return Sums(monomials, denominators, totals, extents, {})


def _extent(found: list[float], gauges: list[tuple[int, int, float, float]]) -> list[float]:
    extent: list[float] = []
    for start, divisor, noise, limit in gauges:
        low, high, whole = found[start : start + 3]
        exact = whole and -limit <= low and high <= limit
        extent += 0.0 - low / divisor, high / divisor + 0.0, 0.0 if exact else noise
    return extent


@lru_cache(maxsize=64)
def _columns_in(monomials: tuple[Monomial, ...]) -> dict[int, None]:
    return dict.fromkeys(sorted({column for monomial in monomials for column in monomial}))


@lru_cache(maxsize=64)
def _plan(monomials: tuple[Monomial, ...], shape: tuple[tuple[int, ...], ...], arrays: int) -> Plan:
    return Plan(monomials[1:], shape, arrays)


def _arithmetic(work: int) -> Callable[[Sequence[Array], Plan, np.ndarray | None, Sequence[int]], RawSums]:
    """Plain integers until they have cost about as much as loading the compiled kernel would."""
    global _plain_work
    if _KERNEL not in sys.modules:
        _plain_work += work
        if work <= _SMALL or _plain_work <= _WORTH_LOADING:
            return plain.sum_products
    elif work <= _ALWAYS_PLAIN:
        return plain.sum_products
    from .compiled import kernel

    return kernel.sum_products
