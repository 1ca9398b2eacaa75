"""Residuals, leverages and what follows from them, row by row."""

from dataclasses import dataclass
from fractions import Fraction

import flint
import numpy as np

from ..caching import cached_property
from ..exact.large import precision
from ..exact.plan import Array
from ..exact.rounding import nearest
from ..model.polynomial import ONE
from ..model.prepare import Rows
from .arithmetic import BALLS, ball, floats_of_balls
from .estimates import Estimates
from .features import binary_exponent
from .rowwise import RowForms, inverse_gram

COLUMNS = ("fitted", "residual", "leverage", "standardized", "studentized", "cooks_distance")


class Residuals:
    """Works out the `Influence` of any of a fit's rows."""

    def __init__(self, e: Estimates, leverage: bool = True) -> None:
        self.estimates, self._leverage = e, leverage
        self.forms = RowForms(e, residuals=True, covariance=inverse_gram(e) if leverage else None)
        # Residuals and weights are kept in units near their own size, so that no square overflows.
        self.weight_exponent = 2 * binary_exponent(e.design.total_weight / e.n)
        self._rss = Fraction(*e.rss) / Fraction(2) ** (2 * self.forms.linear_exponent + self.weight_exponent)
        self.rss = nearest(self._rss)

    @cached_property
    def fitted(self) -> RowForms:
        return RowForms(self.estimates, residuals=False, covariance=None)

    def __call__(self, rows: Rows) -> "Influence":
        model, forms = self.estimates.model, self.forms
        weights: Array = np.ones(1)
        counts = weights
        if model.weight is not None and model.weighting == "counts":
            counts = rows.evaluate(model.weight)
        elif model.weight is not None:
            weights = np.ldexp(rows.evaluate(model.weight), -self.weight_exponent)
        residual, quadratic = forms(rows, allowance=float(np.max(weights, initial=1)) ** -0.5)
        if not self._leverage:
            return Influence(self, rows, weights, counts, residual, *[np.full(1, np.nan)] * 3)
        exponent = 2 * forms.quadratic_exponent + self.weight_exponent
        leverage = np.ldexp(weights * quadratic, exponent)
        with np.errstate(all="ignore"):
            complement = 1 - leverage
            remaining = 1 - weights / self.rss * residual**2 / complement
        # Both are differences, which lose their digits in the few rows that dominate the fit.
        dominant = np.flatnonzero((complement < 0.2) | (remaining < 0.2))
        if len(dominant):
            some = rows.take(dominant)
            with precision(forms.bits):
                e, q = forms.exactly(some)
                weight = BALLS.polynomial(
                    ONE if model.weighting == "counts" else model.layout.weight, some.atom, len(some)
                )
                left = 1 - weight * q * flint.arb(4) ** forms.quadratic_exponent
                share = weight * flint.arb(2) ** -self.weight_exponent * e * e / (left * ball(self._rss))
                complement[dominant], remaining[dominant] = floats_of_balls(left), floats_of_balls(1 - share)
                leverage[dominant], residual[dominant] = floats_of_balls(1 - left), floats_of_balls(e)
        return Influence(self, rows, weights, counts, residual, leverage, complement, remaining)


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
    """1 − leverage, to full relative accuracy."""
    remaining: Array
    """The share of the residual sum of squares that would be left without this row."""

    @cached_property
    def weighted_residual(self) -> Array:
        """√w · e, in the units in which the sum of its squares is `source.rss`."""
        return np.sqrt(self.weights) * self.scaled_residual

    @property
    def residual(self) -> Array:
        return _unscaled(self.scaled_residual, self.source.forms.linear_exponent)

    @cached_property
    def fitted(self) -> Array:
        return _unscaled(self.source.fitted(self.rows).linear, self.source.fitted.linear_exponent)

    def _over(self, variance: Array | float) -> Array:
        with np.errstate(all="ignore"):
            return np.where(self.complement > 0, self.weighted_residual / np.sqrt(variance * self.complement), np.nan)

    @cached_property
    def standardized(self) -> Array:
        """√w · e / (s √(1 − h))."""
        return self._over(self.source.rss / (self.source.estimates.df_resid or np.nan))

    @cached_property
    def studentized(self) -> Array:
        """The same, with s from the fit without this row."""
        df = self.source.estimates.df_resid - 1
        return self._over(self.source.rss * self.remaining / (df if df > 0 else np.nan))

    @cached_property
    def cooks_distance(self) -> Array:
        """standardized² · h / (p (1 − h))."""
        with np.errstate(all="ignore"):
            return np.asarray(self.standardized**2 * self.leverage / (self.source.estimates.rank * self.complement))


def _unscaled(values: Array, exponent: int) -> Array:
    with np.errstate(over="ignore"):
        return np.ldexp(values, exponent)
