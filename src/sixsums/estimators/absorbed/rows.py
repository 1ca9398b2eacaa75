"""Each row's residual, fitted value, leverage and whitened columns, in a fit with absorbed effects."""

from fractions import Fraction

import flint
import numpy as np

from ...caching import cached_property
from ...design.rows import Rows
from ...exact.algebra.rounding import nearest
from ...exact.sums.plan import Array
from ..estimate import Estimate
from ..rowwise.influence import Influence, Residuals
from ..rowwise.whitening import Whitening
from .combinations import CELLS_AT_ONCE, Combinations
from .estimate import Absorbed

_FULL_LEVERAGE = 1e-9
"""Leverage is worked out in float64, and counts as 1 within this."""


class WithinWhitening(Whitening):
    cells_at_once = CELLS_AT_ONCE

    def _prepare(self, e: Estimate) -> None:
        assert isinstance(e, Absorbed)
        turn = np.array([list(map(_fraction, row)) for row in self._turn], object)
        self.combinations = e.absorption.combinations((turn.T @ np.array(e.score_combinations(), object)).tolist())

    def _of(self, rows: Rows) -> Array:
        return self.combinations(rows)


def _fraction(ball: flint.arb) -> Fraction:
    mantissa, exponent = map(int, ball.mid().man_exp())
    return mantissa * Fraction(2) ** exponent


class WithinResiduals(Residuals):
    """Residuals and weights stay in the data's units, whose range the effects limit."""

    estimate: Absorbed
    weight_exponent = score_exponent = 0

    def __init__(self, e: Absorbed, leverage: bool) -> None:
        self.estimate, self._leverage, self.rss = e, leverage, nearest(Fraction(*e.rss))
        self.combination = e.absorption.combinations([e.residual_combination()])

    @cached_property
    def _fits(self) -> Combinations:
        *terms, response = (-value for value in self.estimate.residual_combination())
        return Combinations(self.estimate.absorption, [[*terms, Fraction(0)]], [[*terms, response]])

    def fits(self, rows: Rows) -> Array:
        """Return offset + Xb + the effects, which needs no response."""
        return np.asarray(rows.design.offset(rows) + self._fits(rows)[0])

    @property
    def effects(self) -> Array:
        """The estimated effect of each level, up to constants that can move between the effects."""
        return np.asarray(self._fits.shifts[0])

    @cached_property
    def _whitening(self) -> Whitening:
        return self.estimate.whitening()

    def variances(self, rows: Rows) -> Array:
        """Return the classical variance of each row's fitted value, over σ²."""
        e = self.estimate
        levels, is_known = e.absorption.levels_of(rows)
        found = np.where(is_known, e.absorption.solver.variances(levels), np.nan)
        for part, columns in self._whitening.lots(rows) if e.rank else ():
            found[part] += (columns**2).sum(axis=0) / nearest(e.moments.total_weight)
        return found

    def __call__(self, rows: Rows) -> "WithinInfluence":
        design = self.estimate.design
        given = np.ones(1) if design.weight is None else rows.evaluate(design.weight)
        weights, counts = (np.ones(1), given) if design.weighting == "counts" else (given, np.ones(1))
        residual = self.combination(rows)[0]
        if not self.rss:
            residual *= 0
        if not self._leverage:
            unknown = np.full(1, np.nan)
            return WithinInfluence(self, rows, weights, counts, residual, unknown, unknown, unknown, [])
        leverage = weights * self.variances(rows)
        leverage[leverage > 1 - _FULL_LEVERAGE] = 1
        with np.errstate(all="ignore"):
            remaining = 1 - weights * residual**2 / (self.rss * (1 - leverage))
        full = np.flatnonzero(leverage == 1)
        undefined = dict.fromkeys(("standardized", "studentized", "cooks_distance"), np.full(len(full), np.nan))
        settled = [(full, {**undefined, "weighted_residual": np.zeros(len(full))})]
        return WithinInfluence(self, rows, weights, counts, residual, leverage, 1 - leverage, remaining, settled)


class WithinInfluence(Influence):
    source: WithinResiduals

    @property
    def residual(self) -> Array:
        return self.scaled_residual

    @cached_property
    def fitted(self) -> Array:
        return self.source.fits(self.rows)
