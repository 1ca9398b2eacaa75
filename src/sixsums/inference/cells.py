"""Averages and contrasts over the cells of a model's categories, as combinations of its coefficients."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product

from ..design.design import Design
from ..design.expression import Expression
from ..estimators.estimate import Estimate

Product = tuple[Expression, ...]
"""Some numeric variables multiplied together. The empty product is the constant."""
Shares = Mapping[str, Fraction]
"""A weight for some levels of a category."""


def numeric_part(design: Design, block: int) -> Product:
    term = design.formula.terms[block - 1] if block else ()
    return tuple(variable for variable in term if isinstance(variable, Expression))


def equal_shares(e: Estimate) -> list[Shares]:
    return [dict.fromkeys(levels, Fraction(1, len(levels))) for levels in e.columns.levels]


def averaged_columns(e: Estimate, shares: Sequence[Shares]) -> list[Fraction]:
    """Return each design column summed over all cells, each weighted by the product of its levels' shares.

    Numeric variables count as 1.
    """
    totals, values = [sum(own.values()) for own in shares], []
    for column in e.columns.items[:-1]:
        factors = e.design.layout.blocks[column.block].factors
        value = sum(
            sign * math.prod(shares[factor].get(level, 0) for factor, level in zip(factors, cell, strict=True))
            for cell, sign in column.signed_cells
        )
        if value:
            value *= math.prod(total for factor, total in enumerate(totals) if factor not in factors)
        values.append(Fraction(value))
    return values


def empty_cells(e: Estimate) -> list[str]:
    """Return the names of the combinations of levels that a term of the model crosses and no row has."""
    design, names = e.design, []
    for factors in dict.fromkeys(block.factors for block in design.layout.blocks if len(block.factors) > 1):
        for cell in product(*(e.columns.levels[factor] for factor in factors)):
            if cell not in e.sums.totals[factors]:
                names.append(cell_name(design, factors, cell))
    return names


def cell_name(design: Design, factors: Sequence[int], levels: Sequence[str]) -> str:
    return ":".join(f"{design.categories[f].column}[{level}]" for f, level in zip(factors, levels, strict=True))
