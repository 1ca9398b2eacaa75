"""A curve's estimate: the last Gauss-Newton step, an exact linear fit of the residuals on the slopes."""

from fractions import Fraction

import numpy as np

from ...caching import cached_property
from ...design.columns import Columns
from ...design.design import Design
from ...design.iterated import IteratedDesign
from ...exact.sums.sums import Sums
from ...moments.moments import Ratio
from ...moments.products import Products
from ...moments.regression import Regression
from ..estimate import Estimate

_as_ratios = np.frompyfunc(float.as_integer_ratio, 1, 2)


class LastStep(Estimate):
    merges = is_exact = False

    def __init__(self, design: Design, sums: Sums) -> None:
        assert isinstance(design, IteratedDesign)
        self.design, self.sums, self.columns = design, sums, Columns(design, sums)
        self._reached = design.solutions[()]
        moments = Products(design.layout, sums, self.columns.items, (*self.columns.names, ""))
        self.n = moments.repeated_rows if design.weighting == "counts" else sums.rows
        if np.any(self._reached.is_at_corner):
            # At a corner the loss slopes on either side, and any step would lead uphill.
            moments.cut_off_last_column(self._reached.is_at_corner)
        Regression.__init__(self, moments)

    @staticmethod
    def suits(design: Design) -> bool:
        return design.is_curve

    def coefficient(self, k: int) -> Ratio:
        (step, below_step), (value, below) = super().coefficient(k), _as_ratios(self._reached.values[self.kept[k]])
        return value * below_step + step * below, below * below_step

    @property
    def regressed(self) -> list[Fraction]:
        return [Fraction(*Regression.coefficient(self, k)) for k in range(self.rank)]

    @cached_property
    def tss(self) -> Ratio:
        assert self.design.layout.watched
        return self.moments.spread(self.design.layout.watched)

    @cached_property
    def unexplained(self) -> Ratio:
        return self.rss[0] * self.tss[1], self.rss[1] * self.tss[0]

    @property
    def adj_r2(self) -> Ratio:
        residual, total = self.unexplained[0], self.unexplained[1] * self.df_resid
        return total - residual * (self.n - 1), total

    def inflated_columns(self, threshold: float) -> dict[int, float]:
        """Return none: a curve's parameters nearly always move together, and their errors show the cost."""
        return {}
