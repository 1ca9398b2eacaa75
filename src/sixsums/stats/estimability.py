"""Which new rows a fit can predict, when terms of its categories were dropped."""

from fractions import Fraction

import numpy as np

from ..exact.by_cell import Cell
from ..exact.plan import Array
from ..exact.rounding import nearest
from ..model.prepare import Rows
from .arithmetic import FLOATS
from .estimates import Estimates

_TOLERANCE = 1e-9


def dependences_of_categories(e: Estimates) -> list[dict[int, int]]:
    found = (dependence.combination for dependence in e.solution.dependent.values() if dependence.exact)
    return [combination for combination in found if any(e.design.columns[column].cell for column in combination)]


def inestimable(e: Estimates, rows: Rows) -> Array:
    """Return which rows break a dependence that held in all the data, as one in a cell that the data lack does."""
    design, broken = e.design, np.zeros(len(rows), bool)
    members: dict[tuple[int, Cell], Array] = {}
    values: dict[int, Array] = {}

    def rows_in(block: int, cell: Cell) -> Array:
        if (block, cell) not in members:
            factors = (rows.factors[factor] for factor in design.layout.blocks[block].factors)
            inside = (
                np.array([n == level for n in names])[codes]
                for (codes, names), level in zip(factors, cell, strict=True)
            )
            members[block, cell] = np.flatnonzero(np.all([np.ones(len(rows), bool), *inside], axis=0))
        return members[block, cell]

    for combination in dependences_of_categories(e):
        largest = max(abs(weight) * design.divisors[column] for column, weight in combination.items())
        total, size = np.zeros(len(rows)), np.zeros(len(rows))
        for column, weight in combination.items():
            block, cell = design.columns[column]
            if block not in values:
                values[block] = FLOATS.polynomial(design.layout.blocks[block].polynomial, rows.atom, len(rows))
            own = rows_in(block, cell)
            part = nearest(Fraction(weight * design.divisors[column], largest)) * values[block][own]
            total[own] += part
            size[own] += np.abs(part)
        broken |= np.abs(total) > _TOLERANCE * size
    return broken
