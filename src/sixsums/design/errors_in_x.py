"""Lines whose x is measured with error too: Deming's, with one ratio of variances, and York's, with each row's own."""

from collections.abc import Sequence

import numpy as np

from ..exact.sums.plan import Array
from .design import Design
from .expression import AtEstimate, Expression
from .iterated import IteratedDesign
from .polynomial import Atoms, Polynomial
from .rows import Rows

_WEIGHT, _SHIFT = "weight", "shift of x"


class DemingDesign(Design):
    has_errors_in_x = True


class YorkDesign(IteratedDesign):
    """A solution's values are the slope, and the x and y of a point on the line."""

    has_errors_in_x = True

    @property
    def _sigmas(self) -> tuple[Expression, Expression]:
        assert self.sigma_x
        assert self.given_weight
        return self.sigma_x, self.given_weight

    @property
    def shift(self) -> AtEstimate:
        """How far along x each row lies from its most likely place on the line."""
        return AtEstimate(_SHIFT, 0, "", (*self.numeric, self.formula.response, *self._sigmas))

    def _weight(self) -> Expression:
        return AtEstimate(_WEIGHT, 0, "", self._sigmas)

    def _last_columns(self, atoms: Atoms) -> tuple[Polynomial, Polynomial | None]:
        x, y = (atoms.polynomial(node) for node in (self.numeric[0], self.formula.response))
        # The square of a sum has the products of all its parts.
        return y, x | y | atoms.variable(self.shift)

    def at_estimates(self, rows: Rows, role: str) -> Sequence[Array]:
        if not len(rows):
            return [np.zeros(0)]
        slope, centre, height = self.solved(rows, "values")
        of_x, of_y = map(rows.scope.number, self._sigmas)
        weight = 1 / (of_y**2 + (slope * of_x) ** 2)
        if role == _WEIGHT:
            return [weight]
        residual = (rows.evaluate(self.formula.response) - height) - slope * (rows.evaluate(self.numeric[0]) - centre)
        return [slope * of_x**2 * weight * residual]
