"""The last column of some moments, regressed on the others. Every result is a true value, in the data's units."""

import copy
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from ..caching import cached_property
from ..exact.algebra.inverse import rounded_diagonal
from ..exact.algebra.rounding import ratio, rounded_root
from ..exact.algebra.solve import Noise, NoNoise, Solution, Values, solve
from ..exact.sums.plan import Array
from .dependence import Dependence
from .moments import Moments, Ratio

if TYPE_CHECKING:
    from ..exact.batch.sweep import BatchSolution


class Regression:
    """The solution of XᵀWX b = XᵀWy. A column that depends on earlier ones, up to the noise, is left out.

    The formulas use only products and differences, so they serve one fit, or a batch whose numbers are symbols or
    arrays. A batch keeps every column, and its `pivots` say in which of its fits that is impossible.
    """

    def __init__(
        self, moments: Moments, centred: bool = False, noise: Noise | None = None, keep_all: bool = False
    ) -> None:
        """`centred` says that the first column is the constant, and `keep_all` that only exact dependence counts."""
        self.moments, self.centred, self._noise = moments, centred, noise or NoNoise(len(moments.gram))
        gram = self._gram = moments.gram
        solution: Solution = self._solved(NoNoise(len(gram)) if keep_all else self._noise)
        self.solution, self.kept, self.rank = solution, solution.kept, len(solution.kept)
        self._square = moments.divisors[-1] ** 2 * moments.divisor
        self._spread = self._spread_of(-1)

    def _solved(self, noise: Noise) -> Any:
        if isinstance(self._gram[-1][-1], int):
            return solve(self._gram, noise)
        from ..exact.batch.sweep import BatchSolution

        return BatchSolution(self._gram)

    def _spread_of(self, column: int) -> Ratio:
        gram = self._gram
        if self.centred:
            return gram[0][0] * gram[column][column] - gram[0][column] ** 2, gram[0][0]
        return gram[column][column], 1

    @property
    def pivots(self) -> list[Any]:
        """For each column of a batch, a number that is zero in the fits where it depends on the columns before it."""
        return list(cast("BatchSolution", self.solution).pivots)

    @cached_property
    def dependences(self) -> dict[int, Dependence]:
        """For each column that was left out, how it follows from the others."""
        found = self.solution.dependent.items()
        return {column: Dependence(self.moments, column, each, self._noise, self.centred) for column, each in found}

    @cached_property
    def _values(self) -> Values:
        return self.solution.values()

    def bounded(self) -> list[Self]:
        """Return copies with a lower and an upper bound in place of the exact values; none if those are at hand."""
        copies = []
        for bound in () if "_values" in vars(self) else self.solution.bounds() or ():
            copies.append(copy.copy(self))
            copies[-1]._values = bound
        return copies

    def coefficient(self, k: int) -> Ratio:
        """Return the coefficient of the k-th kept column."""
        divisors = self.moments.divisors
        return self._values.numerators[k] * divisors[self.kept[k]], self._values.denominator * divisors[-1]

    @cached_property
    def rss(self) -> Ratio:
        return self._values.rss, self._values.denominator * self._square

    @property
    def tss(self) -> Ratio:
        """Σw(y − ȳ)², or Σwy² if the regression is not centred."""
        return self._spread[0], self._spread[1] * self._square

    @cached_property
    def unexplained(self) -> Ratio:
        """RSS / TSS."""
        return self._values.rss * self._spread[1], self._spread[0] * self._values.denominator

    @property
    def is_response_lost_in_noise(self) -> bool:
        """Whether the response varies about its mean by no more than the rounding of its storage."""
        (spread, total), share = self._spread, self._noise.shares[-1]
        if not (self.centred and spread and share) or ratio(spread, total * self._gram[-1][-1]) > share:
            return False
        return bool(spread <= total * self._noise.energy({len(self._gram) - 1: 1}))

    def _unit(self, k: int) -> int:
        return self.moments.divisors[self.kept[k]] ** 2 * self.moments.divisor

    def root_of_bread(self, k: int, factor: Ratio) -> Any:
        """Return √(factor · (XᵀWX)⁻¹ₖₖ), rounded once."""
        above, below = factor[0] * self._unit(k), factor[1]
        return rounded_diagonal(self.solution.inverse, k, lambda a, b: rounded_root((a * above, b * below)))

    def inflation(self, k: int) -> float:
        """Return the variance inflation factor: 1 / (1 − R²) of the k-th kept column on the others."""
        above, below = self._spread_of(self.kept[k])
        return float(rounded_diagonal(self.solution.inverse, k, lambda a, b: ratio(a * above, b * below)))

    @cached_property
    def kept_moments(self) -> Moments:
        return self.moments.select(self.kept)

    def bread_times(self, vector: list[Fraction]) -> list[Fraction]:
        """Return (XᵀWX)⁻¹ · vector, exactly."""
        right, below = self.kept_moments.in_whole_numbers(vector, 1)
        numerators, denominator = self.solution.inverse.solve(right)
        scale = Fraction(self.moments.divisor, denominator * below)
        return [value * divisor * scale for value, divisor in zip(numerators, self.kept_moments.divisors, strict=True)]

    def bread_column(self, k: int) -> list[Fraction]:
        return self.bread_times([Fraction(i == k) for i in range(self.rank)])

    def sandwich_diagonal(self, meat: Moments, accuracy: int) -> tuple[Array, int] | None:
        """Return balls for the diagonal of bread · meat · bread, and the precision; or None if it needs all of it."""
        import flint

        from ..exact.algebra.bordered import BorderedInverse
        from ..exact.algebra.large import precision

        if not isinstance(inverse := self.solution.inverse, BorderedInverse):
            return None
        divisors = [self.moments.divisors[column] for column in self.kept]
        diagonal, bits = inverse.sandwich_diagonal(meat.gram, divisors, meat.divisors, accuracy)
        with precision(bits):
            units = np.array([flint.arb(divisor * self.moments.divisor) ** 2 for divisor in divisors], object)
            return diagonal * units / meat.divisor, bits

    def bread(self, accuracy: int) -> tuple[Array, int]:
        """Return balls that hold (XᵀWX)⁻¹, its diagonal to `accuracy` bits; and the precision used."""
        import flint

        from ..exact.algebra.large import ball_inverse, precision

        inverse, bits = ball_inverse(self.kept_moments.gram, accuracy)
        with precision(bits):
            units = np.array([flint.arb(divisor) for divisor in self.kept_moments.divisors], object)
            return inverse * (units * self.moments.divisor) * units[:, None], bits
