"""What the robust kinds share: (XᵀWX)⁻¹ · meat · (XᵀWX)⁻¹, where the meat sums products of the rows' scores."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import flint
import numpy as np

from ..caching import cached_property
from ..design.rows import Rows
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..estimators.rowwise.arithmetic import floats_of_balls
from ..estimators.rowwise.forms import MOST_STACKED
from ..estimators.rowwise.influence import Influence
from ..exact.algebra.bordered import FEWEST
from ..exact.algebra.large import precision, product
from ..exact.sums.plan import Array
from ..moments.bordered import bordered_wald, has_empty_directions
from ..wording import listed
from .base import Covariance, Inference, Meat

NEGLIGIBLE = 1e-9
"""A robust error that is zero comes out as the rounding of the residuals, below this share of the classical one."""


class ScoreGatherer(ABC):
    """Gathers products of the scores u·x, where u = w·e."""

    def __init__(self, estimate: Estimate, inference: Inference) -> None:
        self.estimate, self.inference = estimate, inference
        self._residuals = estimate.residuals(leverage=inference.needs_leverage)
        self.unit = Fraction(4) ** self._residuals.score_exponent
        """What a product of two values of u is counted in."""

    def __call__(self, rows: Rows) -> Any:
        rows = self.estimate.counted(rows)
        if not len(rows):
            return None
        influence = self._residuals(rows)
        with np.errstate(all="ignore"):
            multipliers = influence.weights * influence.scaled_residual
            if not np.isfinite(multipliers**2).all():
                raise DataError("The rows differ too much in size for robust errors to be worked out in float64.")
        return self.gathered(rows, multipliers, influence)

    @abstractmethod
    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> Any:
        """Return what some rows add to the meat, given each one's u."""

    @abstractmethod
    def meat(self, total: Any) -> Meat: ...


class Sandwich(Covariance):
    def __init__(self, estimate: Estimate, inference: Inference, meat: Meat) -> None:
        super().__init__(estimate, inference, meat)
        self.df = estimate.df_resid
        self._shapes: dict[int, tuple[Array, int]] = {}

    @property
    def is_defined(self) -> bool:
        return self.meat.moments is not None

    def shape(self, accuracy: int) -> tuple[Array, int]:
        assert self.meat.moments
        if self.estimate.rank <= MOST_STACKED:
            # Enough for errors and F to be rounded once, as those in a table of groups are.
            accuracy = max(accuracy, 512)
        if accuracy not in self._shapes:
            bread, bits = self.estimate.bread(accuracy)
            with precision(bits):
                self._shapes[accuracy] = product(product(bread, self.meat.moments.balls()), bread), bits
        return self._shapes[accuracy]

    def quadratic_form(self, left: list[Fraction], right: list[Fraction]) -> Fraction:
        assert self.meat.moments
        return self.meat.moments.quadratic_form(self.estimate.bread_times(left), self.estimate.bread_times(right))

    def _variances(self, accuracy: int) -> tuple[Array, int]:
        assert self.meat.moments
        if found := self.estimate.sandwich_diagonal(self.meat.moments, accuracy):
            return found
        shape, bits = self.shape(accuracy)
        return shape.diagonal(), bits

    def overall_statistic(self) -> float | None:
        e, meat = self.estimate, self.meat.moments
        if meat is None or e.rank < FEWEST or not e.is_exact or e.design.has_errors_in_x or self.lacks_overall_test():
            return None
        return bordered_wald(e, meat, Fraction(*e.variance) * Fraction(NEGLIGIBLE))

    def lacks_overall_test(self) -> bool:
        """Say whether some combination of the coefficients but the intercept plainly has no variance."""
        e, meat = self.estimate, self.meat.moments
        if meat is None or e.rank < FEWEST or e.design.has_errors_in_x:
            return False
        return has_empty_directions(e, meat, Fraction(*e.variance) * Fraction(NEGLIGIBLE) ** 2)

    def std_errors(self) -> list[float]:
        return self._errors

    @cached_property
    def _errors(self) -> list[float]:
        e = self.estimate
        if not self.is_defined:
            return [math.nan] * e.rank
        # A variance of exactly zero never reaches a relative accuracy, so the effort is bounded.
        for accuracy in (96, 512):
            variances, bits = self._variances(accuracy)
            if all(flint.arb(entry).rel_accuracy_bits() > 48 for entry in variances):
                break
        with precision(bits):
            errors = floats_of_balls([flint.arb(entry).nonnegative_part().sqrt() for entry in variances])
        classical = (e.root_of_bread(k, e.variance) for k in range(e.rank))
        errors = np.where(np.isnan(errors), 0, errors).tolist()
        return [
            math.nan if error < NEGLIGIBLE * usual else error for error, usual in zip(errors, classical, strict=True)
        ]

    @property
    def warnings(self) -> list[str]:
        found = [self.meat.remark] if self.meat.remark else []
        names = [
            name
            for name, error in zip(self.estimate.kept_moments.names, self._errors, strict=True)
            if math.isnan(error)
        ]
        if self.is_defined and names:
            found.append(
                f"The robust error of {listed(names)} is undefined: the fit leaves no residual to estimate it from, "
                "as when a level has only one row or one cluster."
            )
        return found
