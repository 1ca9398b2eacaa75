"""One instrumented column's regression on the instruments, as an estimate, so that it can have robust errors."""

import copy
from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING

from ...design.design import Design
from ...moments.combinations import column_alone, dense
from ...moments.regression import Regression
from ..absorbed.estimate import Absorbed
from ..estimate import Estimate

if TYPE_CHECKING:
    from .two_stage import AbsorbedTwoStage, Instrumented


class FirstStage(Estimate):
    merges = True

    def __init__(self, second: "Instrumented", column: int) -> None:
        stages = second.stages
        self.design, self.sums, self.n = stages.columns.design, second.sums, second.n
        self._chosen = [*stages.instruments, column]
        self.columns = copy.copy(stages.columns)
        self.columns.items = tuple(stages.columns.items[k] for k in self._chosen)
        self.columns.names = tuple(stages.names(stages.instruments))
        moments, _ = stages.combined(list(map(column_alone, self._chosen)), stages.names(self._chosen))
        # The instruments have been found independent already, so no noise is needed.
        Regression.__init__(self, moments, second.centred)
        self.excluded = [k for k, own in enumerate(stages.instruments) if own in stages.excluded]
        """The positions of the instruments that are no regressors."""

    @staticmethod
    def suits(design: Design) -> bool:
        return False


class AbsorbedFirstStage(FirstStage, Absorbed):
    def __init__(self, second: "AbsorbedTwoStage", column: int) -> None:
        super().__init__(second, column)
        self.absorption = second.absorption

    def over_all_columns(self, values: Iterable[Fraction], response: int = 0) -> list[Fraction]:
        combination = dict(zip(self._chosen, [*values, Fraction(response)], strict=True))
        return dense(combination, len(self.absorption.pooled.columns))
