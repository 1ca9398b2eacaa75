"""A Gram matrix, put together from the sums."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from ..caching import cached_property
from ..exact.by_cell import Cell
from ..exact.plan import Monomial
from ..exact.sums import Sums
from .layout import Ingredient, Layout
from .polynomial import ONE, Polynomial


class Scaled(NamedTuple):
    """A polynomial in the whole-number units of the sums, over a divisor."""

    terms: Mapping[Monomial, int]
    divisor: int


class DesignColumn(NamedTuple):
    block: int
    cell: Cell


def scaled(polynomial: Polynomial, sums: Sums) -> Scaled:
    if len(polynomial) == 1:
        ((monomial, value),) = polynomial.items()
        return Scaled({monomial: value.numerator}, value.denominator * sums.denominator(monomial))
    denominators = {m: value.denominator * sums.denominator(m) for m, value in polynomial.items()}
    divisor = math.lcm(*denominators.values())
    return Scaled({m: value.numerator * (divisor // denominators[m]) for m, value in polynomial.items()}, divisor)


class Products:
    """Weighted sums of products of design columns. The real value is the integer over the divisors."""

    def __init__(self, layout: Layout, sums: Sums, columns: Sequence[DesignColumn]) -> None:
        self.layout, self.sums, self.columns = layout, sums, columns
        self.blocks = [scaled(block.polynomial, sums) for block in layout.blocks]
        self.weight = scaled(layout.weight, sums)
        self.divisors = [self.blocks[column.block].divisor for column in columns]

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
        """Σ w · left · right over the rows that lie in the cells of both columns."""
        levels: dict[int, str] = {}
        for block, cell in (self.columns[i], self.columns[j]):
            for factor, level in zip(self.layout.blocks[block].factors, cell, strict=True):
                if levels.setdefault(factor, level) != level:
                    return 0
        factors = tuple(sorted(levels))
        row = self.sums.totals[factors].rows.get(tuple(levels[factor] for factor in factors))
        return self._combined(row, self.layout.recipe(left, right, factors), left, right) if row else 0

    def entries(self, width: int = 0) -> Iterator[tuple[Cell, int, int, Any]]:
        """Those not known to be zero, on one side of the diagonal, each with its group of `width` levels."""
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
        for _, i, j, value in self.entries():
            gram[i][j] = gram[j][i] = value
        return gram

    @cached_property
    def total_weight(self) -> Fraction:
        recipe, one = self.layout.recipe([()], [()], ()), dict.fromkeys(ONE, 1)
        return Fraction(self._combined(self.sums.totals[()][()], recipe, one, one), self.weight.divisor)

    def real_total(self, column: int) -> Fraction:
        """Σ w · column."""
        total = self.entry(column, self.blocks[self.columns[column].block].terms, column, {(): 1})
        return Fraction(total, self.divisors[column] * self.weight.divisor)

    def real(self, i: int, j: int) -> Fraction:
        return Fraction(self.gram[i][j], self.divisors[i] * self.divisors[j] * self.weight.divisor)
