"""Calibration: the x behind a measured y, with its interval, its status and the limits of the method."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..caching import cached_property
from ..covariance.base import Covariance
from ..covariance.classical import Classical
from ..design.expression import Name
from ..design.rows import Rows
from ..errors import ModelError, UsageError
from ..estimators.ordinary import Ordinary
from ..exact.algebra.rounding import root
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..report.phrases import limits_sentence
from .distributions import defined
from .fieller import LineInversion
from .new_rows import column_range, new_weights
from .undoing import undoing

COLUMNS = ("x", "x_low", "x_high", "status")
MEANINGS = {
    "missing": "there is no reading",
    "ok": "x lies within the standards",
    "extrapolated": "x lies outside the standards",
    "unbounded": "the fit is too flat for its scatter, so no finite interval holds x",
    "no weight": "the weight is unknown or not positive at x, so there is no interval",
    "no error": "the fit has no residual degrees of freedom, so there is no interval",
    "out of range": "the curve never reaches the reading",
    "below quantification": "x is below the limit of quantification",
    "below detection": "x is below the limit of detection",
}
STATUSES = tuple(MEANINGS)
_DETECTION, _QUANTIFICATION = 3.3, 10


class DetectionLimits(NamedTuple):
    """The limits of detection and quantification, and the σ that they rest on."""

    detection: float | None
    quantification: float | None
    sigma: float | None
    basis: str


class Inversion(Protocol):
    """A fit read backwards. Every x is in its column's original unit."""

    origin: float
    """The response from which readings are counted."""
    is_flat: bool
    """Whether the fit is too flat for any reading to have a finite interval."""

    def readings(self, rows: Rows) -> Array: ...

    def x(self, readings: Array) -> Array: ...

    def interval(self, readings: Array, x: Array, weights: Array) -> tuple[Array, Array]: ...

    def blank_error(self) -> float:
        """Return the standard error of the fit at x = 0, or NaN."""

    def x_above_blank(self, signal: float) -> float:
        """Return the x at which the fit has moved so far from its value at x = 0, or NaN."""


def _calibrated_column(covariance: Covariance) -> str:
    design = covariance.estimate.design
    if covariance.inference.se not in (None, "jackknife"):
        raise UsageError("Calibration rests on classical errors. Fit it with weights, and no --se.")
    request = design.predictor_request
    if len(request.numbers) == 1 and design.categories:
        raise ModelError(
            f"{design.spec.formula} has a curve for each level, and calibration needs one. Leave the category out of "
            "the formula, and choose a level with --where."
        )
    if len(request.numbers) != 1 or request.labels or request.numbers[0] not in design.needed:
        raise ModelError(f"Calibration needs a line or a curve in one column, not {design.spec.formula}.")
    return request.numbers[0]


def _inversion(covariance: Covariance, column: str) -> Inversion:
    e = covariance.estimate
    to_column = undoing(e.design.line, e.design.conversions) if e.design.line else None
    if to_column and isinstance(e, Ordinary) and isinstance(covariance, Classical):
        return LineInversion(covariance, to_column)
    from .monotone import CurveInversion

    return CurveInversion(covariance, column)


class Calibrator:
    def __init__(self, covariance: Covariance) -> None:
        self.covariance, self.column = covariance, _calibrated_column(covariance)
        self.inversion = _inversion(covariance, self.column)
        self._range = column_range(covariance.estimate, self.column)

    def __call__(self, rows: Rows, readings: Array, count: Any = 1, weighed: bool = False) -> dict[str, Array]:
        """Return x, its interval and its status for readings that are each the mean of `count`.

        Their weight is taken at x. If they are `weighed` already, `count` is their total weight.
        """
        x = self.inversion.x(readings)
        at_x = Rows(rows.design, rows.batch, {**rows.numbers, self.column: Numbers(x)}, rows.labels, rows.positions)
        weights = np.broadcast_to(count if weighed else count * new_weights(at_x), len(x))
        low, high = self.inversion.interval(readings, x, weights)
        codes = self._statuses(x, np.isnan(low + high), np.isnan(weights))
        return dict(zip(COLUMNS, (np.where(np.isinf(x), np.nan, x), low, high, codes), strict=True))

    def _statuses(self, x: Array, is_open: Array, is_weightless: Array) -> Array:
        """Return the position among STATUSES of what matters most about each x."""
        if self.inversion.is_flat:
            return np.full(len(x), STATUSES.index("unbounded"))
        detection, quantification = self.limits[:2] if self.is_amount else (None, None)
        conditions = {
            "below detection": detection is not None and x < detection,
            "below quantification": quantification is not None and x < quantification,
            "out of range": np.isinf(x),
            "no error": not self.covariance.is_defined,
            "no weight": is_weightless,
            "unbounded": is_open,
            "extrapolated": (x < self._range[0]) | (x > self._range[1]),
        }
        holds = [np.broadcast_to(condition, len(x)) for condition in conditions.values()]
        return np.select(holds, list(map(STATUSES.index, conditions)), STATUSES.index("ok"))

    @property
    def is_amount(self) -> bool:
        """Whether x can be an amount of something, for which zero is a blank."""
        return self._range[0] >= 0 and not self.covariance.estimate.design.is_date(Name(self.column))

    @cached_property
    def limits(self) -> DetectionLimits:
        """The x at which the fit lies 3.3 σ and 10 σ from the blank: for a line, those over the slope, as in ICH Q2."""
        e = self.covariance.estimate
        if e.design.weighting in (None, "counts"):
            sigma, basis = root(*e.variance) if e.df_resid else math.nan, "the residual standard deviation"
        else:
            sigma = self.inversion.blank_error()
            basis = f"the standard error of the {'intercept' if e.design.line else 'fit at zero'}"
        if not math.isfinite(sigma):
            return DetectionLimits(None, None, None, basis)
        if not sigma and e.rss[0]:
            # A curve that is tied to the origin has no error there, which says nothing of a blank's scatter.
            return DetectionLimits(None, None, None, basis)
        limits = (defined(self.inversion.x_above_blank(factor * sigma)) for factor in (_DETECTION, _QUANTIFICATION))
        return DetectionLimits(next(limits), next(limits), sigma, basis)

    @property
    def unit(self) -> str:
        design = self.covariance.estimate.design
        return design.units[self.column].source if self.column in design.units else design.unit(Name(self.column))

    def notes(self) -> list[str]:
        limits = limits_sentence(*self.limits)
        if self.column == "x" and not self.unit:
            return [limits]
        return [f"x is {self.column}{f', in {self.unit}' if self.unit else ''}.", limits]
