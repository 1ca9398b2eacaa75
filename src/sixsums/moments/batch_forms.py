"""What second passes need of a batch of regressions: forms in the centred columns, and sandwiches.

Where a regression is centred, a form takes the constant and each other column less its mean, so that an offset in the
data cancels nothing. The numbers are symbols or arrays, and every result is a ratio for the batched solver.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ..caching import cached_property
from ..exact.algebra.inverse import dot
from ..exact.batch.sweep import BatchSolution
from .moments import Moments, Ratio
from .products import Products
from .regression import Regression


def total_weight(moments: Products) -> Ratio:
    return moments.entry(-1, {(): 1}, -1, {(): 1}), moments.divisor


def mean(regression: Regression, column: int) -> Ratio:
    """Return the weighted mean of a column of a centred regression."""
    gram = regression.moments.gram
    return gram[0][column], gram[0][0] * regression.moments.divisors[column]


def _rows_of_inverse(regression: Regression) -> list[Ratio]:
    """Return each row of the inverse of the Gram matrix, as numerators and their denominator."""
    size = regression.rank
    return [regression.solution.inverse.solve([int(i == k) for i in range(size)]) for k in range(size)]


def centred_bread(regression: Regression) -> Iterator[tuple[int, int, Ratio]]:
    """Yield the lower triangle of (XᵀWX)⁻¹ for the centred columns, without its zeros."""
    moments, first = regression.moments, int(regression.centred)
    if regression.centred:
        yield 0, 0, (moments.divisor, moments.gram[0][0])
    for i, (row, denominator) in enumerate(_rows_of_inverse(regression)):
        for j in range(first, i + 1):
            yield i, j, (row[j] * (moments.divisors[i] * moments.divisors[j] * moments.divisor), denominator)


class BatchSandwich:
    """factor · (XᵀWX)⁻¹ · meat · (XᵀWX)⁻¹."""

    def __init__(self, regression: Regression, meat: Moments, factor: Ratio) -> None:
        self._regression, self._units = regression, regression.moments.divisors
        pairs = list(zip(self._units, meat.divisors, strict=False))
        common = math.lcm(*(theirs // math.gcd(ours, theirs) for ours, theirs in pairs))
        scales = [ours * common // theirs for ours, theirs in pairs]
        # The meat is counted in the units of the regression's columns.
        self._meat = [
            [entry * (a * b) for entry, b in zip(row, scales, strict=True)]
            for row, a in zip(meat.gram, scales, strict=True)
        ]
        self._scale = factor[0] * regression.moments.divisor**2, factor[1] * meat.divisor * common**2

    def _times_meat(self, vector: Sequence[Any]) -> list[Any]:
        return [dot(row, vector) for row in self._meat]

    def _entry(self, i: int, j: int, product: Any, denominator: Any) -> Ratio:
        return product * self._scale[0] * (self._units[i] * self._units[j]), denominator * self._scale[1]

    def variances(self) -> Iterator[Ratio]:
        for k, (row, denominator) in enumerate(_rows_of_inverse(self._regression)):
            yield self._entry(k, k, dot(row, self._times_meat(row)), denominator * denominator)

    def centred(self) -> Iterator[tuple[int, int, Ratio]]:
        """Yield the lower triangle of the covariance of the centred columns' coefficients."""
        regression, rows = self._regression, _rows_of_inverse(self._regression)
        if regression.centred:
            rows[0] = [int(not k) for k in range(regression.rank)], regression.moments.gram[0][0]
        for i, (row, below) in enumerate(rows):
            mixed = self._times_meat(row)
            for j, (other, other_below) in enumerate(rows[: i + 1]):
                yield i, j, self._entry(i, j, dot(other, mixed), below * other_below)

    @cached_property
    def _tested(self) -> tuple[list[list[Any]], BatchSolution]:
        """XᵀWX with Xᵀy as a last column, and the meat's solution, both for the centred columns but the constant.

        If the regression is centred, the first is times Σw, and the meat is times the square of that.
        """
        gram, meat, size = self._regression.moments.gram, self._meat, self._regression.rank
        products = gram[:size]
        if self._regression.centred:
            weight, totals, others = gram[0][0], gram[0], range(1, size)
            products = [[weight * gram[i][j] - totals[i] * totals[j] for j in (*others, size)] for i in others]
            halves = [[weight * meat[i][j] - totals[i] * meat[0][j] for j in range(size)] for i in others]
            meat = [[weight * row[j] - totals[j] * row[0] for j in others] for row in halves]
        side = [row[-1] for row in products]
        # A solution needs a last column to regress, though only its inverse is used.
        bordered = [*([*row, entry] for row, entry in zip(meat, side, strict=True)), [*side, gram[-1][-1]]]
        return products, BatchSolution(bordered)

    def wald(self) -> Ratio:
        """Return Wald's χ² of all the coefficients but the intercept, which is (Xᵀy)ᵀ · meat⁻¹ · Xᵀy."""
        products, solution = self._tested
        side = [row[-1] for row in products]
        solved, denominator = solution.inverse.solve(side)
        return dot(solved, side) * self._scale[1], denominator * self._scale[0] * self._units[-1] ** 2

    def shortfall(self, variance: Ratio) -> Ratio:
        """Return the classical variance over the robust one, summed over the directions that `wald` tests.

        It is undefined if the meat is singular, and then `wald` means nothing.
        """
        (products, solution), moments = self._tested, self._regression.moments
        solutions = [solution.inverse.solve(row[:-1]) for row in products]
        trace = sum(solved[k] for k, (solved, _) in enumerate(solutions))
        weight, pivots = moments.gram[0][0] if self._regression.centred else 1, math.prod(solution.pivots)
        return (
            trace * weight * variance[0] * self._scale[1] * moments.divisor * pivots,
            solutions[0][1] * variance[1] * self._scale[0] * pivots,
        )
