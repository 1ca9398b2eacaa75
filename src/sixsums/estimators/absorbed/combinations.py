"""Combinations of the design columns in each row, less the effects of the row's levels."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from ...caching import cached_property
from ...design.columns import DesignColumn
from ...design.rows import Rows
from ...exact.algebra.rounding import nearest
from ...exact.sums.plan import Array
from ..rowwise.arithmetic import DOUBLE_DOUBLES, FLOATS
from .absorption import Absorption

Matrix = Sequence[Sequence[Fraction]]

CELLS_AT_ONCE = 1 << 23
"""Each stretch of rows looks its levels up, so long ones save work."""
_MOST_CANCELLED = 1e4
"""Float64 serves while the parts of a combination are at most this many times its own size."""


class Combinations:
    def __init__(self, absorption: Absorption, matrix: Matrix, of_effects: Matrix | None = None) -> None:
        """`of_effects` gives the combinations whose effects are subtracted, if they are other than the `matrix`."""
        self._absorption, self._matrix, self._of_effects = absorption, matrix, of_effects or matrix
        self.are_plain = of_effects is None and all(map(self._cancels_little, matrix))
        """Whether float64 serves."""
        self._arithmetic = FLOATS if self.are_plain else DOUBLE_DOUBLES
        self._of_columns = absorption.effects_in(self._arithmetic)

    @cached_property
    def _effects(self) -> list[Any]:
        size = self._absorption.system.size
        return [self._combined([-own for own in row], self._of_columns.__getitem__, size) for row in self._of_effects]

    def _cancels_little(self, row: Sequence[Fraction]) -> bool:
        pooled = self._absorption.pooled
        if any(len(pooled.layout.blocks[column.block].polynomial) > 1 for column in pooled.columns):
            # The products that make such a column may cancel each other.
            return False
        reach = sum(nearest(value**2 * pooled.product(k, k)) ** 0.5 for k, value in enumerate(row))
        return bool(reach**2 <= _MOST_CANCELLED**2 * nearest(self._absorption.moments.quadratic_form(row, row)))

    def _combined(self, row: Sequence[Fraction], column: Any, count: int) -> Any:
        parts = [column(k) * self._arithmetic.constant(value) for k, value in enumerate(row) if value]
        return reduce(add, parts) if parts else self._arithmetic.of_array(np.zeros(count))

    def _column(self, rows: Rows, column: DesignColumn) -> Any:
        block = self._absorption.pooled.layout.blocks[column.block]
        match list(block.polynomial.items()):
            case [((atom,), scale)]:
                values = self._arithmetic.column(rows.atom(atom), scale)
            case _:
                values = self._arithmetic.polynomial(block.polynomial, rows.atom, len(rows))
        if not block.factors:
            return values
        signs = np.zeros(len(rows))
        for cell, sign in column.signed_cells:
            factors = zip((rows.factors[factor] for factor in block.factors), cell, strict=True)
            inside = [np.array([name == level for name in names], bool)[codes] for (codes, names), level in factors]
            signs[np.all(inside, axis=0)] = sign
        return values * self._arithmetic.of_array(signs)

    def _remembered_column(self, rows: Rows, column: DesignColumn) -> Any:
        return rows.remembered((column, self._arithmetic), partial(self._column, rows, column))

    def products_within(
        self, others: "Combinations", rows: Rows, weights: Array | None, cells: Array, size: int
    ) -> tuple[Array, int]:
        """Sum weight · this one combination · each of the `others` within cells, through the kernel.

        Return a row for each cell, which starts with the number of one of its rows, or 0; and how many rows were
        left out since the fit lacks their level. All the combinations must be plain.
        """
        from ...exact.kernel.panels import cluster_scores

        absorption = self._absorption
        matrix = np.array([list(map(FLOATS.constant, row)) for row in (*self._matrix, *others._matrix)])
        columns = [self._remembered_column(rows, column) for column in absorption.pooled.columns]
        lookups = absorption.lookups(rows)
        return cluster_scores(columns, lookups, absorption.rounded_effects, matrix, weights, cells, size)

    def __call__(self, rows: Rows) -> Array:
        """Return a row for each combination, with NaN where the fit lacks a level."""
        step = max(CELLS_AT_ONCE // len(self._absorption.pooled.columns), 1)
        if len(rows) > step:
            return np.hstack([self(rows.stretch(start, start + step)) for start in range(0, len(rows), step)])
        levels, is_known = self._absorption.levels_of(rows)
        columns = {
            k: self._remembered_column(rows, column)
            for k, column in enumerate(self._absorption.pooled.columns)
            if any(row[k] for row in self._matrix)
        }
        found = np.empty((len(self._matrix), len(rows)))
        for k, (row, effects) in enumerate(zip(self._matrix, self._effects, strict=True)):
            values = self._combined(row, columns.__getitem__, len(rows))
            found[k] = self._arithmetic.to_floats(sum((effects[own] for own in levels), values))
        if not is_known.all():
            found[:, ~is_known] = np.nan
        return found

    @property
    def shifts(self) -> Array:
        """What each level adds to each combination."""
        return np.array([self._arithmetic.to_floats(effects) for effects in self._effects])
