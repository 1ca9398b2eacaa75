"""Residuals, leverages and what follows from them, row by row."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import flint
import numpy as np

from ...caching import cached_property
from ...design.polynomial import ONE
from ...design.rows import Rows
from ...exact.algebra.large import precision
from ...exact.algebra.rounding import nearest
from ...exact.sums.plan import Array
from ..estimate import Estimate
from .arithmetic import BALLS, ball, floats_of_balls
from .features import binary_exponent
from .forms import SMALLEST, RowForms, in_lots

COLUMNS = ("fitted", "residual", "leverage", "standardized", "studentized", "cooks_distance")
# HC3 errors and PRESS divide by the square of 1 − h in float64, which must not underflow.
_LEAST_COMPLEMENT = 2.0**-200
# Up to so many rows times columns, double-doubles take little longer than float64. They give a fit the bits that it has
# as one of many groups.
FEW_VALUES = 1 << 10


def shares_left(weights: Array, residual: Array, leverage: Array, rss: Any) -> tuple[Array, Array, Array]:
    """Return 1 − h, the share of the RSS that would be left without each row, and where either has lost digits."""
    complement = 1 - leverage
    remaining = 1 - weights / rss * residual**2 / complement
    # Both are differences, which lose their digits in the few rows that dominate the fit.
    return complement, remaining, (complement < 0.2) | (remaining < 0.2)


class Residuals:
    """Works out the `Influence` of any of a fit's rows."""

    def __init__(self, e: Estimate, leverage: bool = True) -> None:
        self.estimate, self._leverage = e, leverage
        is_small = e.is_exact and e.sums.rows * e.rank <= FEW_VALUES
        self.forms = RowForms(e, residuals=True, matrix_of=e.bread if leverage else None, skips_floats=is_small)
        # Residuals and weights are kept in units near their own size, so that no square overflows.
        self.weight_exponent = 2 * binary_exponent(e.moments.total_weight / e.n)
        self.score_exponent = self.forms.linear_exponent + self.weight_exponent
        self._rss = Fraction(*e.rss) / Fraction(2) ** (2 * self.forms.linear_exponent + self.weight_exponent)
        self.rss = nearest(self._rss)

    @cached_property
    def fitted(self) -> RowForms:
        return RowForms(self.estimate, residuals=False, matrix_of=None)

    def __call__(self, rows: Rows) -> "Influence":
        design, forms = self.estimate.design, self.forms
        weights: Array = np.ones(1)
        counts, faint = weights, np.zeros(1, bool)
        if design.weight is not None and design.weighting == "counts":
            counts = rows.evaluate(design.weight)
        elif design.weight is not None:
            weights, faint = self._weights(rows, rows.evaluate(design.weight))
        residual, quadratic = forms(rows, allowance=float(np.max(weights, initial=1)) ** -0.5)
        if not self._leverage:
            unknown = np.full(1, np.nan)
            return Influence(self, rows, weights, counts, residual, unknown, unknown, unknown, [])
        with np.errstate(all="ignore"):
            leverage = np.ldexp(weights * quadratic, 2 * forms.quadratic_exponent + self.weight_exponent)
            complement, remaining, doubtful = shares_left(weights, residual, leverage, self.rss)
            doubtful |= faint
            if forms.is_wide:
                doubtful |= np.minimum(quadratic, weights * quadratic) < SMALLEST
        settled = [(some, self._exactly(rows.take(some))) for some in in_lots(np.flatnonzero(doubtful))]
        for some, found in settled:
            residual[some], leverage[some] = found["scaled_residual"], found["leverage"]
            complement[some] = np.where(found["complement"] < _LEAST_COMPLEMENT, 0, found["complement"])
        return Influence(self, rows, weights, counts, residual, leverage, complement, remaining, settled)

    def _weights(self, rows: Rows, given: Array) -> tuple[Array, Array]:
        """Return the weights in their unit, and which of them are too faint for float64 to work with."""
        weights = np.ldexp(given, -self.weight_exponent)
        # As a float, a weight such as 1e-320 has only a few of its digits.
        for some in in_lots(np.flatnonzero(given < np.finfo(float).smallest_normal)):
            with precision(self.forms.bits):
                weights[some] = floats_of_balls(self._weight_balls(rows.take(some)))
        return weights, weights < SMALLEST

    def _weight_balls(self, rows: Rows) -> Array:
        design = self.estimate.design
        weight = BALLS.polynomial(ONE if design.weighting == "counts" else design.layout.weight, rows.atom, len(rows))
        return np.asarray(weight * flint.arb(2) ** -self.weight_exponent)

    def _exactly(self, rows: Rows) -> dict[str, Array]:
        """Work out the attributes of `Influence` in balls, which neither overflow nor hide a loss of digits."""
        forms, df, rank = self.forms, self.estimate.df_resid, self.estimate.rank
        with precision(forms.bits):
            residual, quadratic = forms.exactly(rows)
            weight, rss = self._weight_balls(rows), ball(self._rss)
            leverage = weight * quadratic * flint.arb(2) ** (2 * forms.quadratic_exponent + self.weight_exponent)
            complement, weighted = 1 - leverage, _roots(weight) * residual
            # The square of this is the share of the residual sum of squares that would go with the row.
            pull = weighted / _roots(complement * rss)
            remaining = 1 - pull * pull
            balls = {
                "scaled_residual": residual,
                "weighted_residual": weighted,
                "leverage": leverage,
                "complement": complement,
                "standardized": pull * flint.arb(df).sqrt(),
                "studentized": pull * flint.arb(max(df - 1, 0)).sqrt() / _roots(remaining),
                "cooks_distance": pull * pull * df * leverage / (complement * rank),
            }
            found = {name: floats_of_balls(values) for name, values in balls.items()}
            undefined = _may_be_zero(complement * rss)
            # Without this row, the others would be fitted perfectly.
            alone = _may_be_zero(remaining)
            found["studentized"][alone] = np.copysign(np.inf, found["standardized"][alone])
        found["standardized"][undefined] = np.nan
        found["studentized"][undefined | (df < 2)] = np.nan
        found["cooks_distance"][undefined | (rank == 0)] = np.nan
        return found


def _roots(balls: Array) -> Array:
    return np.array([value.sqrt() for value in balls], object)


def _if_positive(df: Any) -> Array:
    return np.where(df > 0, np.asarray(df, float), np.nan)


def _may_be_zero(balls: Array) -> Array:
    return np.array([not value > 0 for value in balls], bool)


@dataclass(frozen=True)
class Influence:
    """With --counts, each value is that of one of a row's repeats."""

    source: Residuals
    rows: Rows
    weights: Array
    """In units of 2 ** source.weight_exponent."""
    counts: Array
    scaled_residual: Array
    leverage: Array
    complement: Array
    """1 − leverage, to full relative accuracy; or 0 below `_LEAST_COMPLEMENT`."""
    remaining: Array
    """The share of the residual sum of squares that would be left without this row, if it is not `settled`."""
    settled: list[tuple[Array, dict[str, Array]]]
    """Positions of the rows that float64 does not serve, and their attributes as found in balls."""

    @property
    def of_fit(self) -> tuple[Any, Any, Any]:
        """The RSS, the residual degrees of freedom and the number of parameters: of one fit, or of each row's."""
        e = self.source.estimate
        return self.source.rss, e.df_resid, e.n - e.df_resid

    def _mended(self, name: str, values: Array) -> Array:
        for some, found in self.settled:
            values[some] = found[name]
        return values

    @cached_property
    def weighted_residual(self) -> Array:
        """√w · e, in the units in which the sum of its squares is `source.rss`."""
        with np.errstate(all="ignore"):
            return self._mended("weighted_residual", np.sqrt(self.weights) * self.scaled_residual)

    @property
    def residual(self) -> Array:
        return self.source.forms.unscaled(self.rows, self.scaled_residual)

    @cached_property
    def fitted(self) -> Array:
        forms = self.source.fitted
        return self.rows.design.offset(self.rows) + forms.unscaled(self.rows, forms(self.rows).linear)

    @cached_property
    def standardized(self) -> Array:
        """√w · e / (s √(1 − h))."""
        rss, df, _ = self.of_fit
        with np.errstate(all="ignore"):
            variance = rss / _if_positive(df)
            return self._mended("standardized", self.weighted_residual / np.sqrt(variance * self.complement))

    @cached_property
    def studentized(self) -> Array:
        """√w · e / (s √(1 − h)), with s from the fit without this row."""
        rss, df, _ = self.of_fit
        with np.errstate(all="ignore"):
            variance = rss * self.remaining / _if_positive(df - 1)
            return self._mended("studentized", self.weighted_residual / np.sqrt(variance * self.complement))

    @cached_property
    def cooks_distance(self) -> Array:
        """standardized² · h / (p (1 − h))."""
        with np.errstate(all="ignore"):
            distance = self.standardized**2 * self.leverage / (self.of_fit[2] * self.complement)
        return self._mended("cooks_distance", distance)
