"""The moments of some design columns, put together from the sums of products of their atoms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from ..caching import cached_property
from ..design.columns import DesignColumn
from ..design.layout import Ingredient, Layout
from ..design.polynomial import Polynomial
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Monomial
from ..exact.sums.sums import Sums
from .moments import Moments


class Scaled(NamedTuple):
    """A polynomial in the whole-number units of the sums, over a divisor."""

    terms: Mapping[Monomial, int]
    divisor: int


def scaled(polynomial: Polynomial, sums: Sums) -> Scaled:
    if len(polynomial) == 1:
        ((monomial, value),) = polynomial.items()
        return Scaled({monomial: value.numerator}, value.denominator * sums.denominator(monomial))
    denominators = {m: value.denominator * sums.denominator(m) for m, value in polynomial.items()}
    divisor = math.lcm(*denominators.values())
    return Scaled({m: value.numerator * (divisor // denominators[m]) for m, value in polynomial.items()}, divisor)


class Products(Moments):
    def __init__(self, layout: Layout, sums: Sums, columns: Sequence[DesignColumn], names: Sequence[str]) -> None:
        self.layout, self.sums, self.columns, self.names = layout, sums, columns, names
        self.blocks = [scaled(block.polynomial, sums) for block in layout.blocks]
        self.weight = scaled(layout.weight, sums)
        self.divisors, self.divisor = [self.blocks[column.block].divisor for column in columns], self.weight.divisor

    def _combined(
        self, totals: list[Any], recipe: list[Ingredient], left: Mapping[Monomial, int], right: Mapping[Monomial, int]
    ) -> Any:
        value, weight = None, self.weight.terms
        for position, a, b, w in recipe:
            multiple = left[a] * right[b] * weight[w]
            part = totals[position] if multiple == 1 else totals[position] * multiple
            value = part if value is None else value + part
        return 0 if value is None else value

    def entry(self, i: int, left: Mapping[Monomial, int], j: int, right: Mapping[Monomial, int]) -> Any:
        """Return Σ w · left · right over the rows that lie in the cells of both columns."""
        levels: dict[int, str] = {}
        for block, cell in (self.columns[i], self.columns[j]):
            for factor, level in zip(self.layout.blocks[block].factors, cell, strict=True):
                if levels.setdefault(factor, level) != level:
                    return 0
        factors = tuple(sorted(levels))
        row = self.sums.totals[factors].rows.get(tuple(levels[factor] for factor in factors))
        return self._combined(row, self.layout.recipe(left, right, factors), left, right) if row else 0

    def _entries(self, width: int = 0) -> Iterator[tuple[Cell, int, int, Any]]:
        """Yield the entries on one side of the diagonal that may not be zero, each with its group of `width` levels."""
        index: list[dict[Cell, int]] = [{} for _ in self.blocks]
        for position, (block, cell) in enumerate(self.columns):
            index[block][cell] = position
        for a, b, factors, recipe in self.layout.recipes:
            left, right = self.blocks[a].terms, self.blocks[b].terms
            picks = (
                [[width + factors.index(f) for f in self.layout.blocks[k].factors] for k in (a, b)] if factors else None
            )
            for cell, row in self.sums.totals[factors].rows.items():
                i = index[a].get(tuple(map(cell.__getitem__, picks[0])) if picks else ())
                j = index[b].get(tuple(map(cell.__getitem__, picks[1])) if picks else ())
                if i is not None and j is not None:
                    yield cell[:width], i, j, self._combined(row, recipe, left, right)

    @cached_property
    def gram(self) -> list[list[Any]]:
        gram = [[0] * len(self.columns) for _ in self.columns]
        for _, i, j, value in self._entries():
            gram[i][j] = gram[j][i] = value
        return gram

    def _weighted_total(self, monomial: Monomial) -> Any:
        return self._combined(
            self.sums.totals[()][()], self.layout.recipe([monomial], [()], ()), {monomial: 1}, {(): 1}
        )

    def total_of(self, monomial: Monomial) -> Fraction:
        """Return Σ w · monomial. Raises KeyError if the sums do not hold it."""
        return Fraction(self._weighted_total(monomial), self.divisor * self.sums.denominator(monomial))

    @cached_property
    def total_weight(self) -> Fraction:
        return self.total_of(())

    @property
    def repeated_rows(self) -> Any:
        """Σ w as the nearest whole number, for weights that are counts."""
        return (2 * self._weighted_total(()) + self.divisor) // (2 * self.divisor)

    def total(self, column: int) -> Fraction:
        """Return Σ w · column."""
        total = self.entry(column, self.blocks[self.columns[column].block].terms, column, {(): 1})
        return Fraction(total, self.divisors[column] * self.divisor)

    def outer_products(self, width: int) -> Moments:
        """Return Σ s sᵀ over groups of `width` levels, where s holds a group's products with the last column."""
        import flint

        size, by_group = len(self.columns) - 1, dict[Cell, dict[int, int]]()
        for group, column, _, value in self._entries(width):
            by_group.setdefault(group, {})[column] = value
        total, remaining = flint.fmpz_mat(size, size), iter(by_group.values())
        while some := list(islice(remaining, max(1, (1 << 20) // size))):
            matrix = flint.fmpz_mat(len(some), size)
            for row, products in enumerate(some):
                for column, value in products.items():
                    matrix[row, column] = value
            total += matrix.transpose() * matrix
        gram = [[int(entry) for entry in row] for row in total.tolist()]
        return Moments(self.names[:-1], gram, self.divisors[:-1], (self.divisors[-1] * self.divisor) ** 2)
