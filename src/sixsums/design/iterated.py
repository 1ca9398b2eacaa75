"""A design some of whose columns depend on the estimates, which an iteration has found for each group."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ..exact.sums.by_cell import Cell
from .design import Design
from .rows import Rows


class Solution(NamedTuple):
    """Where an iteration ended. For a batch of groups, each number is an array with an entry for each."""

    values: Any
    start: Any
    is_at_corner: Any = False
    """Whether the loss has a corner there, so that its slope is not zero."""
    needs_digits: Any = False
    """Whether the residuals are too small to be worked out in float64."""


class IteratedDesign(Design):
    solutions: Mapping[Cell, Solution] = {}

    def at(self, solutions: Mapping[Cell, Solution], failures: Mapping[Cell, str]) -> Self:
        design = copy.copy(self)
        design.solutions, design.failures = solutions, failures
        return design

    def within(self, group: Cell) -> Design:
        return self._with_one(self.solutions[group])

    def stacked(self, groups: Sequence[Cell]) -> Design:
        return self._with_one(
            Solution(*(np.array(field).T for field in zip(*map(self.solutions.__getitem__, groups), strict=True)))
        )

    def _with_one(self, solution: Solution) -> Design:
        assert isinstance(self.ungrouped, IteratedDesign)
        return self.ungrouped.at({(): solution}, {})

    def solved(self, rows: Rows, field: str) -> Any:
        """Return a field of the solution. With groups, each of its numbers becomes an array of one for each row."""
        if not self.spec.by:
            return np.array(getattr(self.solutions[()], field))
        cells, places = rows.grouping
        table = np.array([getattr(self.solutions[cell], field) for cell in cells])
        return table.T.take(places, axis=-1)
