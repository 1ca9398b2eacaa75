"""Classical errors, σ² (XᵀWX)⁻¹, with σ estimated or taken as known."""

import math
from fractions import Fraction
from typing import Any

from ..caching import cached_property
from ..estimators.estimate import Estimate
from ..exact.algebra.inverse import dot
from ..exact.sums.plan import Array
from ..moments.moments import Ratio
from .base import Covariance, Inference, Meat


class Classical(Covariance):
    def __init__(self, estimate: Estimate, inference: Inference, meat: Meat) -> None:
        super().__init__(estimate, inference, meat)
        # Errors that are known outright make t a normal deviate.
        self.df = math.inf if inference.absolute_sigma else estimate.df_resid

    @cached_property
    def scale(self) -> Ratio:  # type: ignore[override]
        """The variance of a row. It needs the exact solution, which a summary from bounds does without."""
        return self.row_variance

    @property
    def is_defined(self) -> bool:
        return bool(self.scale[1])

    def shape(self, accuracy: int) -> tuple[Array, int]:
        return self.estimate.bread(accuracy)

    def quadratic_form(self, left: list[Fraction], right: list[Fraction]) -> Fraction:
        return Fraction(dot(left, self.estimate.bread_times(right))) * Fraction(*self.scale)

    def std_errors(self) -> list[Any]:
        return [self.estimate.root_of_bread(k, self.scale) for k in range(self.estimate.rank)]
