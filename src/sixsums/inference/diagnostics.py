"""Tests on the residuals, gathered in one further pass over the rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from ..design.columns import DesignColumn
from ..design.layout import Block, Layout
from ..design.polynomial import ONE
from ..design.rows import Rows
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..estimators.rowwise.features import binary_exponent
from ..estimators.rowwise.influence import Influence
from ..estimators.rowwise.lagged import Lagged
from ..estimators.rowwise.whitening import Whitening
from ..exact.algebra.rounding import nearest, rounded
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..exact.sums.summing import sum_columns
from ..exact.sums.sums import Sums
from ..moments.moments import Moments
from ..moments.products import Products
from ..moments.regression import Regression
from .distributions import chi_square_tail, defined, f_tail
from .outliers import MOST_HIDDEN, Standouts, Suspect, hidden_outliers, outlier_limit
from .serial import durbin_watson_p, neighbours_of

MOST_WHITENED = 200
"""Beyond so many coefficients, Durbin-Watson's p-value would take far longer than the fit."""
# Among more rows than this, a few outliers add too little to the variance to hide each other.
_MOST_ROWS_TO_HIDE_IN = 2_000


class Test(NamedTuple):
    statistic: float | None
    df: int
    p: float | None
    share: float = 0.0
    """The share of the variation that the alternative would explain."""


@dataclass(frozen=True)
class Diagnostics:
    press: float | None
    durbin_watson: float | None
    durbin_watson_p: float | None
    breusch_pagan: Test
    breusch_pagan_lmtest: Test
    curvature: Test
    skewness: float | None
    excess_kurtosis: float | None
    studentized: Standouts
    cooks_distance: Standouts
    leverage: Standouts
    hidden: list[Suspect]
    """The outliers that show once the worst rows are taken out one by one."""


@dataclass(frozen=True)
class Evidence:
    """What a stretch of consecutive rows adds to the diagnostics."""

    spread: Sums
    bend: Sums
    totals: list[float]
    """The sums of the squared deleted residuals, the squared steps, (e² − σ²)², and four powers of the residuals."""
    ends: tuple[float, float]
    standouts: list[Standouts]
    neighbours: Lagged | None
    cells = 1

    def __add__(self, later: "Evidence") -> "Evidence":
        totals = list(map(add, self.totals, later.totals))
        totals[1] += (later.ends[0] - self.ends[1]) ** 2
        standouts = list(map(Standouts.joined, self.standouts, later.standouts))
        neighbours = self.neighbours + later.neighbours if self.neighbours and later.neighbours else None
        ends = self.ends[0], later.ends[1]
        return Evidence(self.spread + later.spread, self.bend + later.bend, totals, ends, standouts, neighbours)


class DiagnosticsGatherer:
    names_rows = True

    def __init__(self, e: Estimate) -> None:
        self._estimate, self._residuals, design = e, e.residuals(), e.design
        layout, first, total_weight = design.layout, len(design.atoms), e.moments.total_weight
        terms, extra = layout.blocks[:-1], [Block({(atom,): Fraction(1)}) for atom in range(first, first + 3)]
        # Breusch and Pagan regress the squared residuals on the terms; Ramsey adds the squared fitted values.
        self._spread = Layout([*terms, extra[0]], layout.weight if design.weighting == "counts" else ONE)
        self._is_plain = e.centred and design.weighting in (None, "counts")
        self._bend = Layout([*terms, *extra[: 2 if self._is_plain else 3]], layout.weight)
        self._centre = nearest(e.moments.product(0, -1) / total_weight) if e.centred else 0.0
        if design.is_curve:
            self._centre = nearest(e.moments.mean(layout.watched or layout.blocks[-1].polynomial))
        self._exponent = binary_exponent(Fraction(*e.tss) / total_weight or Fraction(1))
        has_order = design.weighting != "counts" and 0 < e.rank <= MOST_WHITENED and e.rss[0]
        self._whitening = Whitening(e) if has_order else None
        self._weight_unit = Fraction(2) ** self._residuals.weight_exponent

    def __call__(self, rows: Rows) -> Evidence:
        e, influence = self._estimate, self._residuals(rows)
        residual, unweighted = influence.weighted_residual, influence.scaled_residual
        with np.errstate(all="ignore"):
            heights = np.ldexp(influence.fitted - self._centre, -self._exponent)
            # A saturating curve's square is a sum of its slopes, and then the small cubic part is what gets tested.
            bent = heights**2 * (1 + heights / 100) if e.design.is_curve else heights**2
            curve = np.nan_to_num(bent, posinf=0, neginf=0)
            square = residual**2
            if not (np.isfinite(square).all() and np.isfinite(unweighted).all()):
                raise DataError("The rows differ too much in size for their residuals to be checked in float64.")
            mean_square = 0 if self._is_plain else self._residuals.rss / e.n * nearest(self._weight_unit)
            excess = np.zeros(1) if self._is_plain else np.nan_to_num(unweighted**2 - mean_square)
            powers = square / influence.complement**2, excess**2, residual, square, square * residual, square**2
            press, *moments = (float(np.sum(influence.counts * power)) for power in powers)
            steps = float(np.sum(np.diff(residual) ** 2))
        bases = list(self._bases(rows, influence))
        standouts = [
            self._standouts(influence, "studentized", outlier_limit(e.n, e.df_resid), may_hide=bool(bases)),
            self._standouts(influence, "cooks_distance", 1),
            self._standouts(influence, "leverage", 0.99),
        ]
        return Evidence(
            _summed(rows, self._spread, [square]),
            _summed(rows, self._bend, [curve, unweighted, *([] if self._is_plain else [excess])]),
            [press, steps, *moments],
            (residual[0], residual[-1]),
            standouts,
            reduce(add, bases) if bases else None,
        )

    def _basis(self, rows: Rows, weights: Array) -> Iterator[Array]:
        """Yield the rows of an orthonormal basis of √w · X, a stretch at a time."""
        assert self._whitening
        lengths = np.sqrt(
            np.broadcast_to(weights, len(rows)) * nearest(self._weight_unit / self._estimate.moments.total_weight)
        )
        return (z * lengths[part] for part, z in self._whitening.lots(rows))

    def _bases(self, rows: Rows, influence: Influence) -> Iterator[Lagged]:
        return map(neighbours_of, self._basis(rows, influence.weights) if self._whitening else ())

    def _standouts(self, influence: Influence, name: str, limit: float, may_hide: bool = False) -> Standouts:
        sizes = np.fmax(np.abs(getattr(influence, name)), 0)
        count = int(np.count_nonzero(sizes > limit))
        if not may_hide or self._estimate.n > _MOST_ROWS_TO_HIDE_IN:
            return Standouts([Suspect(float(sizes.max()), influence.rows.take(sizes.argmax(keepdims=True)))], count)
        chosen = np.argsort(-sizes, kind="stable")[: 2 * MOST_HIDDEN]
        weights = np.broadcast_to(influence.weights, len(sizes))[chosen]
        basis = np.hstack(list(self._basis(influence.rows.take(chosen), weights))).T
        residuals = influence.weighted_residual[chosen] / math.sqrt(self._residuals.rss)
        rows = (influence.rows.take(chosen[k : k + 1]) for k in range(len(chosen)))
        return Standouts(list(map(Suspect, sizes[chosen].tolist(), rows, residuals.tolist(), basis)), count)

    def diagnostics(self, evidence: Evidence) -> Diagnostics:
        e, residuals = self._estimate, self._residuals
        press, steps, excess, *powers = evidence.totals
        unit = Fraction(4) ** residuals.forms.linear_exponent * self._weight_unit
        mean, second, third, fourth = (total / e.n for total in powers)
        variance = second - mean**2
        skewness = kurtosis = None
        if variance > 1e-12 * second:
            skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
            kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2 - 3
        d = steps / residuals.rss if residuals.rss else None
        studentized, cooks_distance, leverage = evidence.standouts
        breusch_pagan, bend = self._breusch_pagan(evidence.spread), self._moments(self._bend, evidence.bend, False)
        return Diagnostics(
            defined(nearest(Fraction(press) * unit)) if math.isfinite(press) else None,
            d,
            durbin_watson_p(d, e.n, evidence.neighbours) if d is not None and evidence.neighbours else None,
            breusch_pagan,
            breusch_pagan if self._is_plain else self._as_in_lmtest(bend, excess),
            self._curvature(bend),
            skewness,
            kurtosis,
            studentized,
            cooks_distance,
            leverage,
            [] if studentized.largest[0].basis is None else hidden_outliers(e, studentized.largest),
        )

    def _moments(self, layout: Layout, sums: Sums, adds_constant: bool) -> Moments:
        """Return the moments of the kept columns and then of those that the layout adds."""
        e = self._estimate
        columns = [*([DesignColumn(0, ())] if adds_constant else []), *(e.columns.items[column] for column in e.kept)]
        columns += [DesignColumn(block, ()) for block in range(len(e.design.layout.blocks) - 1, len(layout.blocks))]
        return Products(layout, sums, columns, [""] * len(columns))

    def _breusch_pagan(self, sums: Sums) -> Test:
        """Return Koenker's studentized form: n R² of the squares of √w · e on a constant and the terms."""
        moments = self._moments(self._spread, sums, adds_constant=not self._estimate.centred)
        if self._estimate.design.is_curve:
            moments = _without_near_dependence(moments)
        regression = Regression(moments, centred=True)
        df = regression.rank - 1
        if not df or Fraction(*regression.tss) * 10**20 <= moments.product(-1, -1):
            return Test(None, df, None)
        residual, total = regression.unexplained
        share = rounded((total - residual, total))
        return Test(self._estimate.n * share, df, chi_square_tail(self._estimate.n * share, df), share)

    def _as_in_lmtest(self, bend: Moments, excess: float) -> Test:
        """Return n Σw f² / Σu², where f is the weighted fit of u = e² − RSS/n on the terms, with no constant added."""
        e = self._estimate
        if e.rank < 2 or not 0 < excess < math.inf:
            return Test(None, max(e.rank - 1, 0), None)
        explained = bend.product(-1, -1) - Fraction(*Regression(bend.select([*range(e.rank), -1])).rss)
        statistic = nearest(e.n * explained / Fraction(excess))
        return Test(defined(statistic), e.rank - 1, chi_square_tail(statistic, e.rank - 1))

    def _curvature(self, bend: Moments) -> Test:
        """Return the F test of the squared fitted values as one more term."""
        square, residual, df = self._estimate.rank, self._estimate.rank + 1, self._estimate.df_resid - 1
        new = Fraction(*Regression(bend.select(range(square + 1))).rss)
        # With a coefficient for every distinct row, the square differs from the terms only by its rounding.
        if df < 1 or not bend.product(residual, residual) or new * 10**12 <= bend.product(square, square):
            return Test(None, 1, None)
        share = min(nearest(bend.product(square, residual) ** 2 / (new * bend.product(residual, residual))), 1.0)
        f = df * share / (1 - share) if share < 1 else math.inf
        return Test(defined(f), 1, float(f_tail(f, 1, float(df))), share)


def _without_near_dependence(moments: Moments) -> Moments:
    """Leave out the slope of a curve that adds up with the earlier ones to the constant, but for their rounding."""
    columns = range(len(moments.names))
    for k in columns[1:-1]:
        if Fraction(*Regression(moments.select(range(k + 1))).rss) * 10**24 < moments.product(k, k):
            return moments.select([j for j in columns if j != k])
    return moments


def _summed(rows: Rows, layout: Layout, extra: list[Array]) -> Sums:
    return sum_columns([*rows.atoms, *map(Numbers, extra)], [], rows.factors, layout.monomials)
