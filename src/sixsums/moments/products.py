"""The moments of some design columns, put together from the sums of products of their atoms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..caching import cached_property
from ..design.columns import DesignColumn
from ..design.layout import Ingredient, Layout
from ..design.polynomial import Polynomial
from ..exact.sums.by_cell import Cell
from ..exact.sums.cells import Keys
from ..exact.sums.plan import Array, Monomial
from ..exact.sums.sums import Sums
from .moments import Moments, Ratio

_MOST_HELD = 1 << 21
"""Beyond so many entries in their vectors, outer products take less memory when they are written out."""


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
        self, totals: Any, recipe: list[Ingredient], left: Mapping[Monomial, int], right: Mapping[Monomial, int]
    ) -> Any:
        value, weight = None, self.weight.terms
        for position, a, b, w in recipe:
            multiple = left[a] * right[b] * weight[w]
            part = totals[position] if multiple == 1 else totals[position] * multiple
            value = part if value is None else value + part
        return 0 if value is None else value

    def entry(self, i: int, left: Mapping[Monomial, int], j: int, right: Mapping[Monomial, int]) -> Any:
        """Return Σ w · left · right over the rows that lie in the cells of both columns, with their signs."""
        first, second = self.columns[i], self.columns[j]
        if not (first.others or second.others):
            return self._in_both(first, left, second, right)
        return sum(
            s * t * self._in_both(DesignColumn(first.block, a), left, DesignColumn(second.block, b), right)
            for (a, s), (b, t) in product(first.signed_cells, second.signed_cells)
        )

    def _in_both(
        self, first: DesignColumn, left: Mapping[Monomial, int], second: DesignColumn, right: Mapping[Monomial, int]
    ) -> Any:
        levels: dict[int, str] = {}
        for block, cell, _ in (first, second):
            for factor, level in zip(self.layout.blocks[block].factors, cell, strict=True):
                if levels.setdefault(factor, level) != level:
                    return 0
        factors = tuple(sorted(levels))
        row = self.sums.totals[factors].rows.get(tuple(levels[factor] for factor in factors))
        return self._combined(row, self.layout.recipe(left, right, factors), left, right) if row else 0

    def _entries(self) -> Iterator[tuple[int, int, Any]]:
        """Yield what each cell adds to the entries on one side of the diagonal."""
        index: list[dict[Cell, list[tuple[int, int]]]] = [{} for _ in self.blocks]
        for position, column in enumerate(self.columns):
            for cell, sign in column.signed_cells:
                index[column.block].setdefault(cell, []).append((position, sign))
        for a, b, factors, recipe in self.layout.recipes:
            left, right = self.blocks[a].terms, self.blocks[b].terms
            picks = [[factors.index(f) for f in self.layout.blocks[k].factors] for k in (a, b)] if factors else None
            for cell, row in self.sums.totals[factors].rows.items():
                firsts = index[a].get(tuple(map(cell.__getitem__, picks[0])) if picks else (), ())
                seconds = index[b].get(tuple(map(cell.__getitem__, picks[1])) if picks else (), ())
                for i, s in firsts:
                    for j, t in seconds:
                        if a != b or i <= j:
                            value = self._combined(row, recipe, left, right)
                            yield i, j, value if s == t else -value

    @cached_property
    def gram(self) -> list[list[Any]]:
        gram = [[0] * len(self.columns) for _ in self.columns]
        share_cells = any(column.others for column in self.columns)
        for i, j, value in self._entries():
            gram[i][j] = gram[j][i] = gram[i][j] + value if share_cells else value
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

    def cut_off_last_column(self, is_cut: Any) -> None:
        """Set the products of the last column with the others to zero: in a batch, for some of its groups."""
        is_kept = np.logical_not(is_cut).astype(int).astype(object)
        for k in range(len(self.columns) - 1):
            self.gram[k][-1] = self.gram[-1][k] = self.gram[k][-1] * is_kept

    def mean(self, polynomial: Polynomial) -> Fraction:
        """Return the weighted mean of a column without factors."""
        return (
            sum((value * self.total_of(monomial) for monomial, value in polynomial.items()), Fraction(0))
            / self.total_weight
        )

    def spread(self, polynomial: Polynomial) -> Ratio:
        """Return Σ w (p − p̄)² for a column without factors."""
        terms, divisor = scaled(polynomial, self.sums)
        one: Mapping[Monomial, int] = {(): 1}
        weight, total, squares = (self.entry(-1, a, -1, b) for a, b in ((one, one), (one, terms), (terms, terms)))
        return weight * squares - total**2, weight * divisor**2 * self.divisor

    def total(self, column: int) -> Fraction:
        """Return Σ w · column."""
        block = self.columns[column].block
        total = sum(
            sign * self._in_both(DesignColumn(block, cell), self.blocks[block].terms, DesignColumn(0, ()), {(): 1})
            for cell, sign in self.columns[column].signed_cells
        )
        return Fraction(total, self.divisors[column] * self.divisor)

    def outer_products(self, width: int, factor: Fraction) -> Moments:
        """Return factor · Σ s sᵀ over groups of `width` levels, with s a group's products with the last column."""
        from ..exact.algebra.bordered import FEWEST
        from ..exact.algebra.middles import OuterProducts, Sparse

        by_block = {block: self._by_cell(block, width) for block in {column.block for column in self.columns[:-1]}}
        entries = []
        for column in self.columns[:-1]:
            groups, values = by_block[column.block][column.cell]
            if column.others:
                parts = [(*by_block[column.block][cell], sign) for cell, sign in column.signed_cells]
                groups, places = np.unique(np.concatenate([own for own, _, _ in parts]), return_inverse=True)
                values = np.zeros(len(groups), object)
                np.add.at(values, places, np.concatenate([own * sign for _, own, sign in parts]))
            entries.append(Sparse(groups, values))
        gram = OuterProducts(entries, self.sums.cells, factor.numerator)
        is_kept = len(gram) >= FEWEST and gram.held <= _MOST_HELD
        divisor = (self.divisors[-1] * self.divisor) ** 2 * factor.denominator
        return Moments(self.names[:-1], gram if is_kept else gram.rows, self.divisors[:-1], divisor)

    def _by_cell(self, block: int, width: int) -> dict[Cell, tuple[Array, Array]]:
        """Return, for each cell of a block's columns, its groups and their products with the last column."""
        factors = tuple(sorted(self.layout.blocks[block].factors))
        left, right, totals = self.blocks[block].terms, self.blocks[-1].terms, self.sums.totals[factors]
        recipe = self.layout.recipe(left, right, factors)
        sums = {position: np.array(totals.column(position), object) for position, *_ in recipe}
        values = self._combined(sums, recipe, left, right) if recipe else np.zeros(len(totals), object)
        if not factors:
            return {(): (np.arange(len(totals)), values)}
        groups = self.sums.totals[()].cells.places_of(totals.cells.first(width))
        cells = list({cell: None for own in self.columns if own.block == block for cell, _ in own.signed_cells})
        levels = [totals.cells.levels[width + factors.index(own)] for own in self.layout.blocks[block].factors]
        places = Keys.of(cells).places_of_rows(levels)
        order = np.argsort(places, kind="stable")
        # The first part has the cells of no column, such as the base level.
        parts = np.split(order, np.searchsorted(places[order], range(len(cells))))[1:]
        return {cell: (groups[own], values[own]) for cell, own in zip(cells, parts, strict=True)}


class Recombined(Products):
    """The moments of other polynomials in place of some columns without factors, whose products the sums also hold."""

    def __init__(self, moments: Products, polynomials: Sequence[Polynomial]) -> None:
        super().__init__(moments.layout, moments.sums, moments.columns, moments.names)
        self.blocks = [scaled(polynomial, self.sums) for polynomial in polynomials]
        self.divisors = [block.divisor for block in self.blocks]
        columns = [(k, block.terms) for k, block in enumerate(self.blocks)]
        self.gram = [[self.entry(*left, *right) for right in columns] for left in columns]
