"""White's errors for many groups. The kernel sums Σ u²xxᵀ within each, exactly."""

from dataclasses import dataclass

import numpy as np

from ...caching import cached_property
from ...design.layout import Layout
from ...design.rows import Rows
from ...estimators.estimate import Estimate
from ...estimators.rowwise.stacked_influence import StackedInfluence
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ...moments.moments import Moments, Ratio
from ..base import Meat
from ..heteroscedastic import full_leverage, layout_of_squares, middle_of, squared_multipliers, summed_squares
from .base import StackedGatherer
from .meats import StackedMeats


@dataclass(frozen=True)
class _Squares:
    sums: Sums
    full: Array
    """The groups that have a row of leverage 1."""

    @property
    def cells(self) -> int:
        return self.sums.cells

    def __add__(self, other: "_Squares") -> "_Squares":
        return _Squares(self.sums + other.sums, np.concatenate([self.full, other.full]))


class _Meats(StackedMeats):
    @cached_property
    def _layout(self) -> Layout:
        return layout_of_squares(self.design)

    def middle(self, e: Estimate, totals: Sums) -> tuple[Moments, Ratio]:
        return middle_of(e, self.inference, self._layout, totals)

    def described(self, e: Estimate, place: int, moments: Moments | None) -> Meat:
        return Meat(moments) if moments else full_leverage(self.inference)


class Gatherer(StackedGatherer):
    @cached_property
    def _layout(self) -> Layout:
        return layout_of_squares(self.design)

    def of_each_row(self, influence: StackedInfluence) -> dict[str, Array]:
        squares, is_full = squared_multipliers(influence.weights * influence.residual, influence, self.inference)
        return {"squares": squares, "is_full": is_full}

    def gathered(self, rows: Rows, members: Array, columns: dict[str, Array]) -> _Squares:
        return _Squares(
            summed_squares(self._layout, rows, rows.groups, columns["squares"]), members[columns["is_full"]]
        )

    def meats(self, total: _Squares) -> StackedMeats:
        is_defined = self.is_stacked.copy()
        is_defined[total.full] = False
        return _Meats(self.design, self.sums, self.inference, total.sums, is_defined)
