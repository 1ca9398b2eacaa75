"""Meats of the form Σ vvᵀ, where each v sums the scores of some rows: a cluster, or a window.

Each v is found in double-doubles, and the kernel sums the products of their parts exactly.
"""

from abc import abstractmethod
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any, ClassVar

import numpy as np

from ...design.columns import DesignColumn
from ...design.layout import Block, Layout
from ...design.polynomial import ONE
from ...estimators.estimate import Estimate
from ...estimators.rowwise.arithmetic import DOUBLE_DOUBLES
from ...estimators.rowwise.forms import TOLERANCE
from ...estimators.rowwise.stacked_influence import StackedInfluence
from ...exact.sums.cells import Labels
from ...exact.sums.numbers import Numbers
from ...exact.sums.plan import Array
from ...exact.sums.summing import sum_columns
from ...exact.sums.sums import Sums
from ...moments.moments import Moments, Ratio
from ...moments.products import Products
from .base import StackedGatherer
from .meats import StackedMeats


@cache
def _layout(columns: int) -> Layout:
    return Layout([Block({(k,): Fraction(1), (columns + k,): Fraction(1)}) for k in range(columns)], ONE)


def outer_products(groups: list[Labels], vectors: Array) -> Sums:
    """Return Σ vvᵀ within each group. The vectors' axes are the high or the low part, the column, and the vector."""
    parts = [Numbers(column) for part in vectors for column in part]
    return sum_columns(parts, groups, [], _layout(vectors.shape[1]).monomials, with_extents=False)


@dataclass(eq=False)
class VectorMeats(StackedMeats):
    columns: list[DesignColumn] = field(kw_only=True)

    @abstractmethod
    def factor(self, e: Estimate, vectors: Any) -> Ratio:
        """Return the factor on the sum over so many vectors."""

    def middle(self, e: Estimate, totals: Sums) -> tuple[Moments, Ratio]:
        own = [DesignColumn(self.columns.index(e.columns.items[column]), ()) for column in e.kept]
        names = [e.names[column] for column in e.kept]
        return Products(_layout(len(self.columns)), totals, own, names), self.factor(e, totals.rows)


class VectorGatherer(StackedGatherer):
    additions: ClassVar[int]
    """The most additions in double-doubles that make a vector."""

    def of_each_row(self, influence: StackedInfluence) -> dict[str, Array]:
        forms, members = self.forms, influence.members
        multipliers = DOUBLE_DOUBLES.of_array(influence.weights * influence.residual * influence.counts)
        scores, slip = np.empty((2, len(forms.columns), len(members))), np.zeros(len(members))
        for k, column in enumerate(forms.values(influence.rows, DOUBLE_DOUBLES)):
            score = multipliers if column is None else multipliers * column[0]
            scores[:, k] = score.high, score.low
            slip += (DOUBLE_DOUBLES.epsilon if column is None else column[1]) * forms.gains[k].take(members)
        # This bounds the error in the whitened columns, whose size is 1. Each addition of a score may add as much.
        return {"scores": scores, "is_sure": influence.is_sure & (slip * self.additions < TOLERANCE)}
