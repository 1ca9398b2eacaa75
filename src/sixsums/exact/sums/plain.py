"""The engine for inputs too small to be worth loading a compiler: Python's own integers, and NumPy."""

import math
from collections.abc import Sequence
from itertools import cycle, pairwise
from operator import add, lshift, mul
from typing import TYPE_CHECKING

import numpy as np

from ..kernel.fields import PLANE_DIGIT_BITS
from .long_integers import as_list
from .places import TENS, in_full, scaled
from .plan import Array, Multiples, NotFiniteError, Plan, RawSums, Values

if TYPE_CHECKING:
    from .cells import Runs


def _integers(array: Array) -> tuple[list[int], int]:
    """Return whole numbers m and an exponent e ≤ 0 with array = m · 2ᵉ."""
    if array.dtype.kind == "i":
        return array.tolist(), 0
    fractions, exponents = np.frexp(array.astype(np.float64, copy=False))
    significands = (fractions * 2.0**53).astype(np.int64)
    lowest = min(int(exponents.min()), 53)
    integers = list(map(lshift, significands.tolist(), (exponents - lowest).tolist()))
    common = math.gcd(1 << (53 - lowest), *integers).bit_length() - 1
    return [integer >> common for integer in integers] if common else integers, lowest - 53 + common


def sum_products(arrays: Sequence[Array], plan: Plan, runs: "Runs") -> RawSums:
    spans, order = [slice(start, stop) for start, stop in pairwise(runs.bounds.tolist())], runs.order()
    nodes: list[list[int]] = [[]]
    exponents = []
    extents: list[list[float]] = [[] for _ in spans]
    for array in (array[order] for array in arrays):
        if not np.isfinite(array).all():
            raise NotFiniteError
        integers, exponent = _integers(array)
        nodes.append(integers)
        exponents.append(exponent)
        values, fraction = array.tolist(), (1 << -exponent) - 1
        for run, extent in zip(spans, extents, strict=True):
            whole = not fraction or not any(integer & fraction for integer in integers[run])
            extent += 0.0 - min(values[run]), 0.0 + max(values[run]), float(whole)
    for left, right in plan.products:
        nodes.append(list(map(mul, nodes[left], nodes[right])))
    totals: list[int] = []
    for run in spans:
        sides = ((nodes[left][run], nodes[right][run]) for left, right in plan.pairs)
        totals += run.stop - run.start, *(sum(map(mul, left, right)) if right else sum(left) for left, right in sides)
    return RawSums(totals, exponents, [value for extent in extents for value in extent])


def count_codes(codes: Array, size: int) -> tuple[Array, bool] | None:
    try:
        counts = np.bincount(codes, minlength=size)
    except ValueError:
        return None
    return (counts, False) if len(counts) == size else None


def add_up(parts: Sequence[Multiples], cells: int, width: int, most: int) -> Values:
    totals = [0] * (cells * width)
    for values, places, scales in parts:
        flat = list(map(mul, as_list(values), cycle(scales))) if scales else as_list(values)
        if places is None:
            totals[: len(flat)] = map(add, totals, flat)
            continue
        for start, target in zip(range(0, len(flat), width), (places * width).tolist(), strict=True):
            totals[target : target + width] = map(add, totals[target : target + width], flat[start : start + width])
    return totals


def with_places(values: Array, places: int) -> Array | None:
    with np.errstate(all="ignore"):
        digits, right = scaled(values, TENS[places])
    return digits if right.all() else None


def with_all_places(values: Array) -> tuple[Array, Array]:
    with np.errstate(all="ignore"):
        return in_full(values)


def sum_by_code(values: Array, codes: Array, size: int) -> None:
    """Return None, since NumPy has no quicker way than that of `Digits`."""


def gather_carried(planes: Sequence[Array | None], positions: Array, found: Array) -> list[int]:
    used: list[int] = []
    carries, base = np.zeros(len(positions)), 2.0**PLANE_DIGIT_BITS
    for place, plane in enumerate(planes):
        values = carries if plane is None else carries + plane[positions]
        carries = np.rint(values / base)
        found[len(used)] = values - carries * base
        if found[len(used)].any():
            used.append(place)
    return used
