"""Sums of products in Python's own integers, for inputs too small to be worth loading a compiler."""

import math
from collections.abc import Sequence
from itertools import pairwise
from operator import lshift, mul

import numpy as np

from .plan import Array, NotFiniteError, Plan, RawSums


def _integers(array: Array) -> tuple[list[int], int]:
    """Whole numbers m and an exponent e ≤ 0 with array = m · 2ᵉ."""
    if array.dtype.kind == "i":
        return array.tolist(), 0
    fractions, exponents = np.frexp(array.astype(np.float64, copy=False))
    significands = (fractions * 2.0**53).astype(np.int64)
    lowest = min(int(exponents.min()), 53)
    integers = list(map(lshift, significands.tolist(), (exponents - lowest).tolist()))
    common = math.gcd(1 << (53 - lowest), *integers).bit_length() - 1
    return [integer >> common for integer in integers] if common else integers, lowest - 53 + common


def sum_products(arrays: Sequence[Array], plan: Plan, order: Array | None, bounds: Sequence[int]) -> RawSums:
    """Sum the plan's pairs over each run `order[bounds[k]:bounds[k + 1]]` of rows. No run is empty."""
    runs = [slice(start, stop) for start, stop in pairwise(bounds)]
    nodes: list[list[int]] = [[]]
    exponents = []
    extents: list[list[float]] = [[] for _ in runs]
    for array in arrays:
        if order is not None:
            array = array[order]
        if not np.isfinite(array).all():
            raise NotFiniteError
        integers, exponent = _integers(array)
        nodes.append(integers)
        exponents.append(exponent)
        values, fraction = array.tolist(), (1 << -exponent) - 1
        for run, extent in zip(runs, extents, strict=True):
            whole = not fraction or not any(integer & fraction for integer in integers[run])
            extent += float(min(values[run])), float(max(values[run])), float(whole)
    for left, right in plan.products:
        nodes.append(list(map(mul, nodes[left], nodes[right])))
    totals = [
        sum(map(mul, nodes[left][run], nodes[right][run])) if right else sum(nodes[left][run])
        for run in runs
        for left, right in plan.pairs
    ]
    return RawSums(totals, exponents, extents)
