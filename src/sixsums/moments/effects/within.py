"""The moments of some columns with the effects taken out, and the noise in those."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from ...exact.algebra.rounding import ratio
from ...exact.algebra.solve import Noise
from ...exact.sums.plan import Array, Monomial
from ..products import Products


class Within(Products):
    """It has the columns and the divisors of the `pooled` moments, and their totals."""

    def __init__(self, pooled: Products, fractions: Array) -> None:
        super().__init__(pooled.layout, pooled.sums, pooled.columns, pooled.names)
        divisors = np.array(pooled.divisors, object)
        scaled = fractions * np.outer(divisors, divisors * pooled.divisor)
        self.pooled, self.scale = pooled, math.lcm(*(value.denominator for value in scaled.flat))
        self.gram = [[value.numerator * (self.scale // value.denominator) for value in row] for row in scaled]
        self.divisor = pooled.divisor * self.scale

    def total_of(self, monomial: Monomial) -> Fraction:
        return self.pooled.total_of(monomial)

    def total(self, column: int) -> Fraction:
        return Fraction(0)


class WithinNoise:
    """The noise of the stored columns, which the effects do not take out, and a `floor` on its share of each."""

    def __init__(self, within: Within, stored: Noise, floor: Fraction) -> None:
        self._within, self._stored, self._floor = within, stored, floor
        self._squares = [row[k] * within.scale for k, row in enumerate(within.pooled.gram)]
        self.shares = [
            (share + float(floor) * len(self._squares)) * min(ratio(square, within.gram[k][k] or 1), 1e300)
            for k, (share, square) in enumerate(zip(stored.shares, self._squares, strict=True))
        ]

    def energy(self, combination: Mapping[int, int]) -> Fraction:
        floor = self._floor * sum(value**2 * self._squares[k] for k, value in combination.items())
        return self._stored.energy(combination) * self._within.scale + floor
