"""The columns of the design matrix, and their Gram matrix put together from the sums."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from ..caching import cached_property
from ..data.spelling import is_number
from ..errors import ModelError
from ..exact.by_cell import Cell
from ..exact.plan import Monomial
from ..exact.sums import Sums
from ..wording import listed, quoted
from .expression import Chain, Expression, label
from .formula import Category
from .layout import Ingredient, Layout
from .limits import MOST_COEFFICIENTS
from .polynomial import ONE, Polynomial
from .prepare import by_value

if TYPE_CHECKING:
    from .model import Model

INTERCEPT = "Intercept"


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


def sort_levels(levels: Sequence[str], declared: Sequence[str] = ()) -> list[str]:
    """In the declared order; numbers by value; text by code point."""
    try:
        values = map(int if all(map(str.isdecimal, levels)) else _number, levels)
        ordered = [level for _, level in sorted(zip(values, levels, strict=True))]
    except ValueError:
        ordered = sorted(levels)
    rank = {level: position for position, level in enumerate(declared)}
    return sorted(ordered, key=lambda level: rank.get(level, len(rank))) if declared else ordered


def _number(level: str) -> float:
    if not is_number(level):
        raise ValueError(level)
    return float(level)


def check_width(model: "Model", level_counts: Sequence[int]) -> None:
    width = sum(
        math.prod(
            level_counts[factor] - dropped for factor, dropped in zip(block.factors, block.contrasts, strict=True)
        )
        for block in model.layout.blocks[not model.formula.intercept : -1]
    )
    if width > MOST_COEFFICIENTS:
        count, category = max(zip(level_counts, model.categories, strict=True), key=lambda pair: pair[0])
        raise ModelError(
            f"The model has more than {MOST_COEFFICIENTS:,} coefficients, which is the limit: the category "
            f"{quoted(category.column)} has {count:,} levels or more. Is it a column of IDs, or of numbers with "
            "text among them? To fit each level by itself, use --by."
        )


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


class Design(Products):
    """A model's columns in R's order, and last the response."""

    def __init__(self, model: "Model", sums: Sums) -> None:
        self.model = model
        self.levels = [self._levels(category, factor, sums) for factor, category in enumerate(model.categories)]
        columns, self.names = _named_columns(model, tuple(map(tuple, self.levels)))
        super().__init__(model.layout, sums, columns)

    def _levels(self, category: Category, factor: int, sums: Sums) -> list[str]:
        key = min((key for key in sums.totals if factor in key), key=len)
        seen = {cell[key.index(factor)] for cell in sums.totals[key]}
        levels = sort_levels(list(seen), self.model.schema[category.column].levels)
        base = next((level for level in (category.base, by_value(category.base or "")) if level in seen), None)
        return sorted(levels, key=lambda level: level != base)

    def missing_bases(self) -> list[str]:
        """A base level that no row has is a fault in the whole, though not in a part still to be merged."""
        return [
            f"The base level {quoted(category.base)} of {quoted(category.column)} is not among its levels, "
            f"{listed([quoted(level) for level in levels])}."
            for category, levels in zip(self.model.categories, self.levels, strict=True)
            if category.base is not None and levels[:1] not in ([category.base], [by_value(category.base)])
        ]

    def sources(self, column: int) -> set[str]:
        """The columns of the data that a design column is made from."""
        block = self.columns[column].block
        term = self.model.formula.terms[block - 1] if block else ()
        return {name for v in term for name in ([v.column] if isinstance(v, Category) else v.names())}


@lru_cache(maxsize=32)
def _named_columns(
    model: "Model", levels: tuple[tuple[str, ...], ...]
) -> tuple[tuple[DesignColumn, ...], tuple[str, ...]]:
    """The response has no name. Small fits come in long loops, and groups mostly share their levels."""
    columns = []
    for position, block in enumerate(model.layout.blocks):
        if position or model.formula.intercept:
            choices = [levels[f][dropped:] for f, dropped in zip(block.factors, block.contrasts, strict=True)]
            # The first factor varies fastest.
            columns += [DesignColumn(position, cell[::-1]) for cell in product(*choices[::-1])]
    names: dict[str, None] = {}
    for column in columns[:-1]:
        name = _name(model, column)
        while name in names:
            name = f"`{name}`"
        names[name] = None
    return tuple(columns), tuple(names)


def _name(model: "Model", column: DesignColumn) -> str:
    if not column.block:
        return INTERCEPT
    term, levels = model.formula.terms[column.block - 1], iter(column.cell)
    return ":".join(
        f"{v.column}[{next(levels)}]" if isinstance(v, Category) else _factor_label(v, len(term) > 1) for v in term
    )


def _factor_label(node: Expression, in_product: bool) -> str:
    return f"({node})" if in_product and isinstance(node, Chain) and node.operators != ("^",) else label(node)
