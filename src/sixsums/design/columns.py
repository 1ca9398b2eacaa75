"""The columns of the design matrix, with their levels and their names."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import permutations, product
from typing import TYPE_CHECKING, NamedTuple

from ..errors import ModelError
from ..exact.sums.by_cell import Cell
from ..exact.sums.sums import Sums
from ..wording import listed, printable, quoted
from .expression import Chain, Expression, Name, label
from .formula import Category
from .levels import by_value, sort_levels
from .limits import MOST_COEFFICIENTS

if TYPE_CHECKING:
    from .design import Design

INTERCEPT = "Intercept"


def check_width(design: "Design", level_counts: Sequence[int]) -> None:
    width = sum(
        math.prod(
            level_counts[factor] - dropped for factor, dropped in zip(block.factors, block.contrasts, strict=True)
        )
        for block in design.layout.blocks[not design.formula.intercept : -1]
    )
    if width > MOST_COEFFICIENTS:
        count, category = max(zip(level_counts, design.categories, strict=True), key=lambda pair: pair[0])
        has_own_term = (category,) in design.formula.written
        absorbing = f"To absorb its effects, write {_absorbing(design, category)}. " if has_own_term else ""
        raise ModelError(
            f"The model has more than {MOST_COEFFICIENTS:,} coefficients, which is the limit: the category "
            f"{quoted(category.column)} has {count:,} levels or more. Is it a column of IDs, or of numbers with "
            f"text among them? {absorbing}To fit each level by itself, use --by."
        )


def _absorbing(design: "Design", category: Category) -> str:
    """Return the formula with a category's own term moved behind the bar."""
    formula = design.formula
    if category.expression or [term for term in formula.written if category in term] != [(category,)]:
        return f"it behind a bar, as in {quoted(f'y ~ x | {Name(category.column)}')}"
    written = tuple(term for term in formula.written if category not in term)
    absorbed = (*formula.absorbed, (category.column,))
    return f'"{printable(replace(formula, written=written, absorbed=absorbed).spelled())}"'


class DesignColumn(NamedTuple):
    block: int
    cell: Cell
    others: tuple[tuple[Cell, int], ...] = ()
    """Under sum contrasts, the further cells in which the column is not zero, each with its sign there."""

    @property
    def signed_cells(self) -> tuple[tuple[Cell, int], ...]:
        return (self.cell, 1), *self.others


class Columns:
    """A design's columns in R's order, for the levels that some sums have. The last item is the response."""

    def __init__(self, design: "Design", sums: Sums) -> None:
        self.design = design
        self.levels = [self._levels(category, factor, sums) for factor, category in enumerate(design.categories)]
        self.items, self.names = _named_columns(design, tuple(map(tuple, self.levels)))

    def _levels(self, category: Category, factor: int, sums: Sums) -> list[str]:
        key = min((key for key in sums.totals if factor in key), key=len)
        seen = {cell[key.index(factor)] for cell in sums.totals[key]}
        levels = sort_levels(list(seen), self.design.levels_of(category))
        base = next((level for level in (category.base, by_value(category.base or "")) if level in seen), None)
        return sorted(levels, key=lambda level: level != base)

    def missing_bases(self) -> list[str]:
        """Describe each base level that no row has: a fault in the whole, though not in a part still to be merged."""
        return [
            f"The base level {quoted(category.base)} of {quoted(category.column)} is not among its levels, "
            f"{listed([quoted(level) for level in levels])}."
            for category, levels in zip(self.design.categories, self.levels, strict=True)
            if category.base is not None and levels[:1] not in ([category.base], [by_value(category.base)])
        ]

    def spellings(self) -> dict[str, str]:
        """Map the other ways in which a formula spells a column, such as I(x**2) or C(g)[b], to its name."""
        found: dict[str, str] = {}
        for name, (block, cell, _) in zip(self.names, self.items, strict=False):
            levels, ways = iter(cell), []
            for variable in self.design.formula.terms[block - 1] if block else ():
                if isinstance(variable, Category):
                    level, bare = next(levels), Category(variable.column)
                    marks = ("", "S." if variable.sums_to_zero else "T.")
                    ways.append([f"{own}[{t}{level}]" for own in (variable.column, variable, bare) for t in marks])
                else:
                    ways.append([str(variable), f"I({variable})", _factor_label(variable, True)])
            for spelling in product(*ways) if 0 < len(ways) < 4 else ():
                found |= {":".join(order): name for order in permutations(spelling)}
        return found

    def sources(self, column: int) -> set[str]:
        """Return the columns of the data that a design column is made from."""
        block = self.items[column].block
        term = self.design.formula.terms[block - 1] if block else ()
        return {name for v in term for name in ([v.column] if isinstance(v, Category) else v.names())}


@lru_cache(maxsize=32)
def _named_columns(
    design: "Design", levels: tuple[tuple[str, ...], ...]
) -> tuple[tuple[DesignColumn, ...], tuple[str, ...]]:
    """Return the columns and their names. Small fits come in long loops, and groups mostly share their levels."""
    columns = []
    for position, block in enumerate(design.layout.blocks):
        if position or design.has_intercept:
            choices = [
                _coding(levels[f], is_contrast, design.categories[f].sums_to_zero)
                for f, is_contrast in zip(block.factors, block.contrasts, strict=True)
            ]
            # The first factor varies fastest.
            columns += [_column(position, codes[::-1]) for codes in product(*choices[::-1])]
    names: dict[str, None] = {}
    for column in columns[:-1]:
        name = _name(design, column)
        while name in names:
            name = f"`{name}`"
        names[name] = None
    return tuple(columns), tuple(names)


def _coding(levels: Sequence[str], is_contrast: bool, sums_to_zero: bool) -> list[dict[str, int]]:
    """Return each column of one factor, as its value at the levels where it is not zero."""
    if not is_contrast:
        return [{level: 1} for level in levels]
    if sums_to_zero:
        return [{level: 1, levels[-1]: -1} for level in levels[:-1]]
    return [{level: 1} for level in levels[1:]]


def _column(block: int, codes: Sequence[dict[str, int]]) -> DesignColumn:
    own, *others = product(*codes)
    signs = (math.prod(code[level] for code, level in zip(codes, cell, strict=True)) for cell in others)
    return DesignColumn(block, own, tuple(zip(others, signs, strict=True)))


def _name(design: "Design", column: DesignColumn) -> str:
    if not column.block:
        return INTERCEPT
    term, names = design.formula.terms[column.block - 1], []
    levels = zip(column.cell, design.layout.blocks[column.block].contrasts, strict=True)
    for variable in term:
        if isinstance(variable, Category):
            level, is_contrast = next(levels)
            names.append(f"{variable.column}[{'S.' if is_contrast and variable.sums_to_zero else ''}{level}]")
        else:
            names.append(_factor_label(variable, len(term) > 1))
    return ":".join(names)


def _factor_label(node: Expression, in_product: bool) -> str:
    return f"({node})" if in_product and isinstance(node, Chain) and node.operators != ("^",) else label(node)
