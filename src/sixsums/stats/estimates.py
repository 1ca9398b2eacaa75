"""The exact least-squares quantities of one set of sums, each as a ratio of whole numbers."""

import copy
from fractions import Fraction
from typing import Any, TypeAlias

from ..caching import cached_property
from ..exact.inverse import rounded_diagonal
from ..exact.rounding import ratio, root
from ..exact.solve import NoNoise, Solution, Values, solve
from ..exact.sums import Sums
from ..model.design import Design
from ..model.model import Model
from ..model.noise import StorageNoise
from ..model.products import scaled

Ratio: TypeAlias = tuple[Any, Any]
"""A numerator and a denominator, which is zero where the quantity is undefined."""


class Formulas:
    """They use only products and differences, so they serve one fit, or arrays with an entry for each group."""

    def __init__(self, design: Design, solution: Solution, n: Any, absolute_sigma: bool) -> None:
        self.design, self.solution, self.n, self.absolute_sigma = design, solution, n, absolute_sigma
        self.centred = design.model.formula.intercept
        self.rank = len(solution.kept)
        self.df_model, self.df_resid = self.rank - self.centred, n - self.rank
        self._square = design.divisors[-1] ** 2 * design.weight.divisor
        gram = design.gram
        self._spread = (gram[0][0] * gram[-1][-1] - gram[0][-1] ** 2, gram[0][0]) if self.centred else (gram[-1][-1], 1)

    @cached_property
    def values(self) -> Values:
        return self.solution.values()

    @cached_property
    def _squares(self) -> tuple[Any, Any]:
        """The residual and the total sum of squares, in proportion."""
        return self.values.rss * self._spread[1], self._spread[0] * self.values.denominator

    def coefficient(self, k: int) -> Ratio:
        """Of the k-th kept column."""
        divisors = self.design.divisors
        return self.values.numerators[k] * divisors[self.solution.kept[k]], self.values.denominator * divisors[-1]

    @cached_property
    def rss(self) -> Ratio:
        return self.values.rss, self.values.denominator * self._square

    @property
    def tss(self) -> Ratio:
        """Σw(y − ȳ)², or Σwy² without an intercept."""
        return self._spread[0], self._spread[1] * self._square

    @cached_property
    def variance(self) -> Ratio:
        """s² = RSS / (n − p)."""
        return self.values.rss, self.rss[1] * self.df_resid

    @cached_property
    def r2(self) -> Ratio:
        """1 − RSS / TSS."""
        residual, total = self._squares
        return total - residual, total

    @property
    def adj_r2(self) -> Ratio:
        """1 − (RSS / (n − p)) / (TSS / (n − 1))."""
        residual, scaled_total = self._squares[0], self._squares[1] * self.df_resid
        return scaled_total - residual * (self.n - self.centred), scaled_total

    @property
    def f(self) -> Ratio:
        """((TSS − RSS) / (p − 1)) / s²."""
        return self.r2[0] * self.df_resid, self._squares[0] * self.df_model

    @property
    def error_scale(self) -> Ratio:
        """What (XᵀWX)⁻¹ is multiplied by to give the covariance of the coefficients."""
        return (1, 1) if self.absolute_sigma else self.variance

    def variance_factor(self, k: int) -> Ratio:
        """What turns the k-th diagonal entry of the whole-number inverse into that coefficient's variance."""
        numerator, denominator = self.error_scale
        return numerator * (self.design.divisors[self.solution.kept[k]] ** 2 * self.design.weight.divisor), denominator


def observations(model: Model, sums: Sums) -> Any:
    """The rows, or with --counts the rows that they stand for."""
    totals = sums.totals[()][()]
    if model.weighting != "counts":
        return totals[0]
    terms, divisor = scaled(model.layout.weight, sums)
    position = model.layout.positions[()]
    return (2 * sum(totals[position[monomial]] * value for monomial, value in terms.items()) + divisor) // (2 * divisor)


class Estimates(Formulas):
    def __init__(self, model: Model, sums: Sums, absolute_sigma: bool = False) -> None:
        design = Design(model, sums)
        self.model, self.sums = model, sums
        self.noise = StorageNoise(design, sums.extents[()][2::3])
        solution = solve(design.gram, NoNoise(len(design.columns)) if model.spec.keep_all else self.noise)
        super().__init__(design, solution, observations(model, sums), absolute_sigma)

    def bounded(self) -> list["Estimates"]:
        """Copies with a lower and an upper bound in place of the exact values; none if those are at hand."""
        copies = []
        for bound in () if "values" in vars(self) else self.solution.bounds() or ():
            copies.append(copy.copy(self))
            copies[-1].values = bound
        return copies

    @cached_property
    def exact(self) -> list[Fraction | None]:
        """A coefficient for each design column; None for one that was dropped."""
        found = {column: Fraction(*self.coefficient(k)) for k, column in enumerate(self.solution.kept)}
        return [found.get(column) for column in range(len(self.design.names))]

    def std_error(self, k: int) -> float | None:
        numerator, denominator = self.variance_factor(k)
        if not denominator:
            return None
        return rounded_diagonal(self.solution.inverse, k, lambda a, b: root(max(a, 0) * numerator, b * denominator))

    def exact_variance(self, k: int) -> Fraction | None:
        return Fraction(*self.error_scale) * self.real_inverse_column(k)[k] if self.error_scale[1] else None

    def real_inverse_column(self, k: int) -> list[Fraction]:
        """Of (XᵀWX)⁻¹, exactly."""
        numerators, denominator = self.solution.inverse.solve([int(i == k) for i in range(self.rank)])
        divisors = [self.design.divisors[column] for column in self.solution.kept]
        scale = Fraction(divisors[k] * self.design.weight.divisor, denominator)
        return [numerator * divisor * scale for numerator, divisor in zip(numerators, divisors, strict=True)]

    def t(self, k: int) -> float:
        """For when the coefficient or its error is beyond the range of float64."""
        (a, b), (c, d), (_, e, f) = self.coefficient(k), self.variance_factor(k), self.solution.inverse.diagonal[k]
        return root(a * a * d * f, b * b * c * e) * (-1 if a < 0 else 1)

    def inflation(self, k: int) -> float:
        """The variance inflation factor: 1 / (1 − R²) of the k-th kept column on the others."""
        gram, column = self.design.gram, self.solution.kept[k]
        spread, count = gram[column][column], 1
        if self.centred:
            spread, count = spread * gram[0][0] - gram[0][column] ** 2, gram[0][0]
        return rounded_diagonal(self.solution.inverse, k, lambda a, b: ratio(a * spread, b * count))

    def inflated_columns(self, threshold: float) -> dict[int, float]:
        """Those with a larger factor; none if they are only one column's powers or its own interactions."""
        if self.df_model < 2:
            return {}
        factors = ((column, self.inflation(k)) for k, column in enumerate(self.solution.kept))
        inflated = {column: factor for column, factor in factors if factor > threshold}
        sources = [self.design.sources(column) for column in inflated]
        return {} if set().union(*sources) in sources else inflated
