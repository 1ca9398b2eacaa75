"""The columns of the design matrix, with their levels and their names."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING

from ..errors import ModelError
from ..exact.sums import Sums
from ..wording import listed, quoted
from .expression import Chain, Expression, label
from .formula import Category
from .levels import by_value, sort_levels
from .limits import MOST_COEFFICIENTS
from .products import DesignColumn, Products

if TYPE_CHECKING:
    from .model import Model

INTERCEPT = "Intercept"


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
