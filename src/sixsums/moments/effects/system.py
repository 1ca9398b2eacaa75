"""The normal equations of the effects, A α = S, with the levels of all the effects numbered in one sequence.

With D for the levels' indicators, A is DᵀWD, which the cells' weights give, and S is DᵀWX, the columns' level sums.
"""

from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np

from ...caching import cached_property
from ...design.columns import DesignColumn
from ...exact.sums.digits import Digits
from ...exact.sums.plan import Array
from ..products import Products
from .sums import WEIGHT, Effect, EffectSums


class System:
    def __init__(self, sums: EffectSums, pooled: Products) -> None:
        self.sums, self.pooled, self.cells, self.sizes = sums, pooled, sums.cells, sums.sizes
        starts = np.cumsum([0, *self.sizes]).tolist()
        self.spans, self.size = [slice(*ends) for ends in pairwise(starts)], starts[-1]
        self.largest = int(np.argmax(self.sizes))
        self.others = [k for k in range(len(self.sizes)) if k != self.largest]
        self.small_levels = self.size - self.sizes[self.largest]
        self.weights = Digits.joined([effect.sums[WEIGHT] for effect in sums.effects]).carried()
        self.columns = [
            Digits.joined([self._level_sums(effect, column) for effect in sums.effects]) for column in pooled.columns
        ]

    def _level_sums(self, effect: Effect, column: DesignColumn) -> Digits:
        block = self.pooled.layout.blocks[column.block]
        parts = [
            effect.sums[monomial, block.factors, cell].times(sign * value)
            for cell, sign in column.signed_cells
            for monomial, value in block.polynomial.items()
            if (monomial, block.factors, cell) in effect.sums
        ]
        return reduce(add, parts) if parts else Digits.of_floats(np.zeros(len(effect.keys)))

    def levels_at(self, cells: Array | slice) -> list[Array]:
        """Return, for each effect, the level of some cells."""
        return [own[cells] + np.intp(span.start) for own, span in zip(self.cells.codes, self.spans, strict=True)]

    @cached_property
    def levels(self) -> list[Array]:
        return self.levels_at(slice(None))

    @cached_property
    def gram(self) -> Array:
        """XᵀWX in fractions."""
        columns = range(len(self.columns))
        return np.array([[self.pooled.product(i, j) for j in columns] for i in columns], object)

    def times(self, effects: Digits) -> Digits:
        """Return A · effects, exactly."""
        by_cell = reduce(add, map(effects.take, self.levels)) * self.cells.exact_weights
        return reduce(add, (by_cell.summed_by(levels, self.size) for levels in self.levels))
