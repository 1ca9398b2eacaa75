"""Which new rows a fit can predict, when terms of its categories were dropped."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ..design.rows import Rows
from ..estimators.estimate import Estimate
from ..estimators.rowwise.arithmetic import FLOATS
from ..exact.algebra.rounding import nearest
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from .rational import independent

_TOLERANCE = 1e-9


def dependences_of_categories(e: Estimate) -> list[dict[int, Fraction]]:
    """Return the combinations of columns, some of them of a category, that are exactly zero in all the data."""
    exact = ((column, found) for column, found in e.dependences.items() if found.is_exact)
    return [
        {**found.weights, column: Fraction(-1)}
        for column, found in exact
        if any(e.columns.items[k].cell for k in (column, *found.parts))
    ]


def shortfalls(e: Estimate, row: Sequence[Fraction]) -> list[Fraction]:
    """Return by how much a value for each column breaks each exact dependence. All are zero if it can be estimated."""
    return [
        row[column] - sum(weight * row[part] for part, weight in found.weights.items())
        for column, found in e.dependences.items()
        if found.is_exact
    ]


def estimable_part(e: Estimate, rows: Sequence[Sequence[Fraction]]) -> list[list[Fraction]]:
    """Return the combinations of these rows that can be estimated, over the kept columns, in reduced echelon form."""
    reduced = independent([[*shortfalls(e, row), *(row[column] for column in e.kept)] for row in rows])
    return [row[len(row) - e.rank :] for row in reduced if not any(row[: len(row) - e.rank])]


def inestimable(e: Estimate, rows: Rows) -> Array:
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
        largest = max(map(abs, combination.values()))
        total, size = np.zeros(len(rows)), np.zeros(len(rows))
        for column, weight in combination.items():
            block = e.columns.items[column].block
            if block not in values:
                values[block] = FLOATS.polynomial(design.layout.blocks[block].polynomial, rows.atom, len(rows))
            for cell, sign in e.columns.items[column].signed_cells:
                own = rows_in(block, cell)
                part = nearest(sign * weight / largest) * values[block][own]
                total[own] += part
                size[own] += np.abs(part)
        broken |= np.abs(total) > _TOLERANCE * size
    return broken
