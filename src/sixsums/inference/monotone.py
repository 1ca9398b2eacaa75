"""The x at which a monotone curve reaches a reading, and those at which its prediction band does."""

import math
from collections.abc import Callable

import numpy as np

from ..covariance.base import Covariance
from ..design.rows import Rows
from ..errors import ModelError
from ..exact.sums.plan import Array
from ..wording import short_number
from .new_rows import column_range, rows_at
from .prediction import Predictor

_ROUNDING = 1e-10
"""A fall by less than this share of a fitted value is its rounding."""


def _probes(low: float, high: float) -> Array:
    """Return values of x that lie densely among the standards, and ever more thinly out to 10⁹ times their range."""
    steps = (high - low) * 2.0 ** np.arange(-10, 30, 1 / 8)
    parts = [np.linspace(low, high, 257), low - steps, high + steps]
    if low >= 0:
        # Standards often span decades, and a curve in log x ends at zero.
        parts += [high * 2.0 ** -np.arange(0, 80, 1 / 8), np.zeros(1)]
    return np.unique(np.concatenate(parts))


class CurveInversion:
    """The curve is tabulated as far as it stays monotone, and each x is then solved for between two entries."""

    origin = 0.0
    is_flat = False

    def __init__(self, covariance: Covariance, column: str) -> None:
        e = covariance.estimate
        self._design, self._column, self._predictor = e.design, column, Predictor(covariance)
        low, high = column_range(e, column)
        x = _probes(low, high)
        fit, error = self._fit_and_error(x)
        first, last = np.searchsorted(x, [low, high]).tolist()
        self._direction = np.sign(fit[last] - fit[first])
        with np.errstate(all="ignore"):
            is_turn = ~(self._direction * np.diff(fit) >= -_ROUNDING * np.abs(fit[1:])) | np.isinf(np.diff(fit))
        self._check_monotone(x[first:last][is_turn[first:last]])
        turns = np.flatnonzero(is_turn)
        branch = slice(turns[turns < first].max(initial=-1) + 1, turns[turns >= last].min(initial=len(x) - 1) + 1)
        self._x, self._fit, self._error = x[branch], fit[branch], error[branch]
        self._rising = np.maximum.accumulate(self._direction * self._fit)
        self._tolerances = {"xrtol": 1e-13, "xatol": 1e-22 * (high - low)}

    def _check_monotone(self, turns: Array) -> None:
        formula = self._design.spec.formula
        if len(turns):
            raise ModelError(
                f"{formula} turns or breaks near {self._column} = {short_number(turns[0], 3)}, among the standards, "
                "so a reading may have two values of x. Keep the standards on one side with --where."
            )
        if not self._direction:
            raise ModelError(
                f"{formula} is as high at the last standard as at the first, so no x can be read from a y."
            )

    def _fit_and_error(self, x: Array) -> tuple[Array, Array]:
        rows = rows_at(self._design, {self._column: x})
        fit, error = np.full((2, len(x)), np.nan)
        own = slice(None) if rows.positions is None else rows.positions
        if len(rows):
            fit[own], error[own] = self._predictor.fit_and_error(rows)
        return fit, error

    def _root(self, function: Callable[..., Array], a: Array, b: Array, *arguments: Array) -> Array:
        """Return a root between each a and b. Where the sign does not change, that is the end within rounding of it."""
        from scipy.optimize.elementwise import find_root

        if not len(a):
            return a
        found = find_root(function, (np.minimum(a, b), np.maximum(a, b)), args=arguments, tolerances=self._tolerances)
        nearer = np.where(np.abs(found.f_bracket[0]) <= np.abs(found.f_bracket[1]), *found.bracket)
        return np.asarray(np.where(found.success, found.x, nearer))

    def readings(self, rows: Rows) -> Array:
        return rows.evaluate(self._design.formula.response)

    def x(self, readings: Array) -> Array:
        """Return each reading's x; or ±∞ for one that lies beyond the curve's reach on that side."""
        heights = self._direction * readings
        x = np.where(heights < self._rising[0], -np.inf, np.inf)
        reached = (heights >= self._rising[0]) & (heights <= self._rising[-1])
        above = np.searchsorted(self._rising, heights[reached]).clip(min=1)
        x[reached] = self._root(
            lambda at, y: self._fit_and_error(at)[0] - y, self._x[above - 1], self._x[above], readings[reached]
        )
        return x

    def interval(self, readings: Array, x: Array, weights: Array) -> tuple[Array, Array]:
        """Return the stretch around x in which |y − f| ≤ t √(s²/w + var f), with NaN for an end that is open."""
        with np.errstate(all="ignore"):
            scatter = np.broadcast_to(self._predictor.sigma / np.sqrt(weights), len(x))
        return self._end(readings, x, scatter, -1), self._end(readings, x, scatter, 1)

    def _excess(self, fit: Array, error: Array, readings: Array, scatter: Array) -> Array:
        """Return how far readings lie outside the prediction band."""
        with np.errstate(all="ignore"):
            return np.asarray(np.abs(readings - fit) - self._predictor.quantile * np.hypot(error, scatter))

    def _end(self, readings: Array, x: Array, scatter: Array, step: int) -> Array:
        """Walk along the table from each x until the reading leaves the band, and solve for the place."""
        entry = np.searchsorted(self._x, x, "right") if step > 0 else np.searchsorted(self._x, x) - 1
        walking = np.flatnonzero(np.isfinite(x) & np.isfinite(scatter * self._predictor.quantile))
        has_left = np.zeros(len(x), bool)
        while len(walking := walking[(entry[walking] >= 0) & (entry[walking] < len(self._x))]):
            at = entry[walking]
            is_out = self._excess(self._fit[at], self._error[at], readings[walking], scatter[walking]) > 0
            has_left[walking[is_out]] = True
            walking = walking[~is_out]
            entry[walking] += step
        outer, before = self._x[entry[has_left]], self._x[entry[has_left] - step]
        inner = (np.maximum if step > 0 else np.minimum)(before, x[has_left])
        ends = np.full(len(x), np.nan)
        ends[has_left] = self._root(
            lambda at, *own: self._excess(*self._fit_and_error(at), *own),
            inner,
            outer,
            readings[has_left],
            scatter[has_left],
        )
        return ends

    def blank_error(self) -> float:
        return float(self._error[self._x == 0][0]) if 0 in self._x else math.nan

    def x_above_blank(self, signal: float) -> float:
        if 0 not in self._x:
            return math.nan
        return float(self.x(self._fit[self._x == 0] + self._direction * signal)[0])
