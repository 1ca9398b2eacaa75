"""What the gatherers of many groups' scores share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ...design.design import Design
from ...design.rows import Rows
from ...estimators.rowwise.arithmetic import Arithmetic
from ...estimators.rowwise.stacked_forms import StackedForms, attempted
from ...estimators.rowwise.stacked_influence import StackedInfluence, StackedResiduals
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ..base import Inference
from .meats import StackedMeats


class StackedGatherer(ABC):
    """Gathers products of the scores u·x, where u = w·e, within each group."""

    def __init__(self, design: Design, sums: Sums, inference: Inference, forms: StackedForms) -> None:
        self.design, self.sums, self.inference, self.forms = design, sums, inference, forms
        self._residuals = StackedResiduals(forms, inference.needs_leverage)
        self.is_stacked = forms.is_stacked & (forms.n > forms.rank)
        """For each group, whether it is gathered here."""
        self.is_undefined = forms.n == forms.rank
        """For each group, whether it is known to have no errors, so that nothing is gathered."""

    def __call__(self, rows: Rows, members: Array) -> tuple[Any, Array]:
        """Return what some rows add to their groups' meats, as a value with `+`; and the groups that must go alone."""

        def attempt(some: Rows, own: Array, arithmetic: Arithmetic) -> dict[str, Array]:
            influence = self._residuals(some, own, arithmetic)
            return {"is_sure": influence.is_sure, **self.of_each_row(influence)}

        columns = attempted(rows, members, attempt, self._residuals.is_small)
        unsure = np.flatnonzero(~columns.pop("is_sure"))
        for values in columns.values():
            values[..., unsure] = 0
        return self.gathered(rows, members, columns), members[unsure]

    @abstractmethod
    def of_each_row(self, influence: StackedInfluence) -> dict[str, Array]:
        """Return the columns that `gathered` needs. One called is_sure replaces that of the influence."""

    @abstractmethod
    def gathered(self, rows: Rows, members: Array, columns: dict[str, Array]) -> Any: ...

    @abstractmethod
    def meats(self, total: Any) -> StackedMeats: ...
