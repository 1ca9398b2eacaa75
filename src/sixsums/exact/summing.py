"""Columns in, exact sums out."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from importlib import import_module
from operator import sub

from . import plain
from .by_cell import NO_CELLS, ByCell
from .cells import Labels, Runs, sort_into_cells
from .numbers import Numbers
from .plan import Array, Monomial, Plan, RawSums
from .sums import Factors, Sums

# Work is counted in rows times sums. Plain integers do about 15 million of those a second.
_ALWAYS_PLAIN = 250
_SMALL = 25_000
_WORTH_LOADING = 4_000_000
_KERNEL = f"{__package__}.compiled.kernel"
_plain_work = 0

Summing = Callable[[Sequence[Array], Plan, Runs], RawSums]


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
        raw = summing(list(arrays.values()), plan, runs)

    flat = raw.totals or [0] * len(runs.cells)
    flat[:: len(monomials[key])] = map(sub, runs.bounds[1:], runs.bounds)
    totals = {other: ByCell(runs.cells, flat) if other == key else NO_CELLS for other in monomials}
    denominators = [1] * len(columns)
    for index in summed:
        denominators[index] = columns[index].factors[1] << -sum(map(raw.exponents.__getitem__, shape[index]))
    if key:
        return Sums(monomials, tuple(denominators), totals)

    extents, stride = [0.0] * (3 * len(columns) * len(runs.cells)), 3 * len(columns)
    for index, column in enumerate(columns):
        start, step, (noise, limit) = 3 * position[id(column.values)], 3 * len(arrays), column.rounding
        found = zip(
            raw.extents[start::step], raw.extents[start + 1 :: step], raw.extents[start + 2 :: step], strict=True
        )
        at, divisor = 3 * index, column.divisor
        for low, high, whole in found:
            extents[at], extents[at + 1] = 0.0 - low / divisor, high / divisor + 0.0
            if not whole or low < -limit or high > limit:
                extents[at + 2] = noise
            at += stride
    return Sums(monomials, tuple(denominators), totals, ByCell(runs.cells, extents))


@lru_cache(maxsize=64)
def _columns_in(monomials: tuple[Monomial, ...]) -> dict[int, None]:
    return dict.fromkeys(sorted({column for monomial in monomials for column in monomial}))


@lru_cache(maxsize=64)
def _plan(monomials: tuple[Monomial, ...], shape: tuple[tuple[int, ...], ...], arrays: int) -> Plan:
    return Plan(monomials, shape, arrays)


def _arithmetic(work: int) -> Summing:
    """Plain integers until they have cost about as much as loading the compiled kernel would."""
    global _plain_work
    kernel = sys.modules.get(_KERNEL)
    if kernel is None:
        _plain_work += work
        if work <= _SMALL or _plain_work <= _WORTH_LOADING:
            return plain.sum_products
    elif work <= _ALWAYS_PLAIN:
        return plain.sum_products
    # Another thread may still be in the middle of loading it.
    summing: Summing = getattr(kernel, "sum_products", None) or import_module(_KERNEL).sum_products
    return summing
