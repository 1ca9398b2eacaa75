"""The x at which a straight line reaches a reading, with Fieller's interval, in closed form."""

import math
from fractions import Fraction

import numpy as np

from ..covariance.base import Covariance
from ..design.polynomial import plus
from ..design.rows import Rows
from ..errors import ModelError
from ..estimators.rowwise.arithmetic import DOUBLE_DOUBLES
from ..exact.algebra.rounding import nearest, root
from ..exact.sums.plan import Array
from .distributions import t_quantile
from .undoing import Undoing


class LineInversion:
    """Readings are counted from ȳ, since they may differ from it by far less than their size."""

    def __init__(self, covariance: Covariance, to_column: Undoing) -> None:
        e, moments = covariance.estimate, covariance.estimate.moments
        if e.exact[-1] is None:
            raise ModelError(f"The slope of {e.design.spec.formula} is undefined, so no x can be read from a y.")
        self._covariance, self._slope, self._to_column = covariance, e.exact[-1], to_column
        total = moments.total_weight
        self._mean_x, self._mean_y = (moments.product(0, k) / total if e.centred else Fraction(0) for k in (-2, -1))
        self.origin = nearest(self._mean_y)
        spread = moments.product(-2, -2) - total * self._mean_x**2
        self._spread = root(spread.numerator, spread.denominator)
        self._mean_variance = nearest(1 / total) if e.centred else 0.0
        self._margin = math.nan
        if covariance.is_defined and self._slope:
            variance = Fraction(*covariance.scale) / self._slope**2
            quantile = t_quantile(covariance.inference.level, covariance.df)
            self._margin = quantile * root(variance.numerator, variance.denominator)
        with np.errstate(all="ignore"):
            self._slack = 1 - np.float64(self._margin / self._spread) ** 2
        self.is_flat = not self._slope or bool(self._slack <= 0)

    def readings(self, rows: Rows) -> Array:
        polynomial = plus(rows.design.layout.blocks[-1].polynomial, {(): -self._mean_y})
        with np.errstate(all="ignore"):
            return DOUBLE_DOUBLES.to_floats(DOUBLE_DOUBLES.polynomial(polynomial, rows.atom, len(rows)))

    def _offsets(self, readings: Array) -> Array:
        return readings / np.float64(nearest(self._slope))

    def x(self, readings: Array) -> Array:
        with np.errstate(all="ignore"):
            return self._to_column(nearest(self._mean_x) + self._offsets(readings))

    def interval(self, readings: Array, x: Array, weights: Array) -> tuple[Array, Array]:
        """Solve (y − ȳ − b·d)² = t²s² (1/w + 1/Σw + d²/Sxx) for d = x − x̄."""
        if not self._slack > 0:
            return np.full(len(x), np.nan), np.full(len(x), np.nan)
        with np.errstate(all="ignore"):
            offsets = self._offsets(readings)
            variance = self._slack * (1 / weights + self._mean_variance) + (offsets / self._spread) ** 2
            reach = self._margin * np.sqrt(variance)
            ends = [self._to_column(nearest(self._mean_x) + (offsets + side) / self._slack) for side in (-reach, reach)]
        return np.minimum(*ends), np.maximum(*ends)

    def blank_error(self) -> float:
        return float(self._covariance.std_errors()[0]) if self._covariance.estimate.centred else math.nan

    def x_above_blank(self, signal: float) -> float:
        if not self._slope or not self._to_column.is_linear:
            return math.nan
        return nearest(Fraction(signal) / abs(self._slope * self._to_column.steps[0].scale))
