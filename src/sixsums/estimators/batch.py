"""The estimate of many fits at once: the formulas of one fit, on symbols or on arrays of Python integers."""

import copy
import math
from collections.abc import Collection
from fractions import Fraction
from typing import Any

from ..design.columns import Columns
from ..design.design import Design
from ..exact.sums.sums import Sums
from ..moments.moments import Ratio
from ..moments.noise import StorageNoise
from ..moments.products import Products
from ..moments.regression import Regression
from .estimate import Estimate


class BatchEstimate(Estimate):
    """Ordinary least squares for fits that have the same levels, and leave out the same columns."""

    merges = True

    def __init__(self, design: Design, sums: Sums, dropped: Collection[str] = ()) -> None:
        self.design, self.sums, self.columns = design, sums, _without(Columns(design, sums), dropped)
        moments = self._moments()
        # Rounding a count to a whole number is more than a tape can do, so `is_recordable` sees that none needs it.
        is_whole = moments.divisor == 1
        if design.weighting != "counts":
            self.n = self._rows()
        else:
            self.n = moments.entry(-1, {(): 1}, -1, {(): 1}) if is_whole else moments.repeated_rows
        Regression.__init__(self, moments, design.formula.intercept)

    def _moments(self) -> Products:
        return Products(self.design.layout, self.sums, self.columns.items, (*self.columns.names, ""))

    def _rows(self) -> Any:
        return self.sums.rows

    @staticmethod
    def suits(design: Design) -> bool:
        is_special = design.is_curve or design.has_errors_in_x or design.spec.penalty is not None
        return not (is_special or design.effects or design.formula.instruments)

    @property
    def risk(self) -> Ratio:
        """Σ k ‖v‖² (XᵀWX)⁻¹ᵢᵢ over the movements of the noise, as `solve` defines it."""
        if self.design.spec.keep_all:
            return 0, 1
        moved = [each for each in StorageNoise(self.design, self.moments).movements() if each[0] < self.rank]
        # Powers of two, rounded up, keep the constants short.
        factors = [Fraction(2) ** math.frexp(factor)[1] for _, factor, _ in moved]
        unit, diagonal = max((factor.denominator for factor in factors), default=1), self.solution.inverse.diagonal
        risks = (
            int(factor * unit) * self.moments.entry(i, movement, i, movement) * diagonal[i][0]
            for factor, (i, _, movement) in zip(factors, moved, strict=True)
        )
        return sum(risks), unit * diagonal[0][2]


def _without(columns: Columns, dropped: Collection[str]) -> Columns:
    kept, narrower = [k for k, name in enumerate(columns.names) if name not in dropped], copy.copy(columns)
    narrower.names = tuple(columns.names[k] for k in kept)
    narrower.items = (*(columns.items[k] for k in kept), columns.items[-1])
    return narrower
