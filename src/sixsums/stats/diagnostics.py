"""Tests on the residuals, gathered in one further pass over the rows."""

import math
from dataclasses import dataclass
from fractions import Fraction
from operator import add
from typing import NamedTuple

import numpy as np

from ..exact.numbers import Numbers
from ..exact.plan import Array
from ..exact.rounding import nearest, ratio
from ..exact.solve import NoNoise, block, solve
from ..exact.summing import sum_columns
from ..exact.sums import Sums
from ..model.layout import Block, Layout
from ..model.polynomial import ONE
from ..model.prepare import Rows
from ..model.products import DesignColumn, Products
from .distributions import chi_square_tail, defined, f_tail
from .estimates import Estimates
from .features import binary_exponent
from .influence import Influence, Residuals


class Extreme(NamedTuple):
    """The row in which some quantity is largest."""

    size: float
    rows: Rows | None = None
    """Just that row, which is asked for its place only if it is reported."""

    @property
    def place(self) -> str:
        return self.rows.place(0) if self.rows else ""


class Test(NamedTuple):
    statistic: float | None
    df: int
    p: float | None
    share: float = 0.0
    """Of the variation that the alternative would explain."""


@dataclass(frozen=True)
class Diagnostics:
    press: float | None
    durbin_watson: float | None
    breusch_pagan: Test
    curvature: Test
    skewness: float | None
    excess_kurtosis: float | None
    studentized: Extreme
    cooks_distance: Extreme
    leverage: Extreme


@dataclass(frozen=True)
class Evidence:
    """From a stretch of consecutive rows."""

    spread: Sums
    bend: Sums
    totals: list[float]
    """Of the squared deleted residuals, the squared steps, and the first four powers of the residuals."""
    ends: tuple[float, float]
    extremes: list[Extreme]

    @property
    def cells(self) -> int:
        return self.spread.cells

    def __add__(self, later: "Evidence") -> "Evidence":
        totals = list(map(add, self.totals, later.totals))
        totals[1] += (later.ends[0] - self.ends[1]) ** 2
        extremes = [b if b.size > a.size else a for a, b in zip(self.extremes, later.extremes, strict=True)]
        return Evidence(
            self.spread + later.spread, self.bend + later.bend, totals, (self.ends[0], later.ends[1]), extremes
        )


class DiagnosticsGatherer:
    def __init__(self, e: Estimates) -> None:
        self._estimates, self._residuals = e, Residuals(e)
        layout, first = e.model.layout, len(e.model.atoms)
        terms, extra = layout.blocks[:-1], [Block({(atom,): Fraction(1)}) for atom in (first, first + 1)]
        # Breusch and Pagan regress the squared residuals on the terms; Ramsey adds the squared fitted values.
        self._spread = Layout([*terms, extra[0]], layout.weight if e.model.weighting == "counts" else ONE)
        self._bend = Layout([*terms, *extra], layout.weight)
        total_weight = e.design.total_weight
        self._centre = nearest(e.design.real(0, -1) / total_weight) if e.centred else 0.0
        self._exponent = binary_exponent(Fraction(*e.tss) / total_weight or Fraction(1))

    def __call__(self, rows: Rows) -> Evidence:
        influence = self._residuals(rows)
        residual = influence.weighted_residual
        with np.errstate(all="ignore"):
            curve = np.nan_to_num(np.ldexp(influence.fitted - self._centre, -self._exponent) ** 2, posinf=0)
            square = residual**2
            powers = square / influence.complement**2, residual, square, square * residual, square**2
            press, *moments = (float(np.sum(influence.counts * power)) for power in powers)
        return Evidence(
            self._summed(rows, self._spread, residual**2),
            self._summed(rows, self._bend, curve, influence.scaled_residual),
            [press, float(np.sum(np.diff(residual) ** 2)), *moments],
            (residual[0], residual[-1]),
            [_extreme(influence, name) for name in ("studentized", "cooks_distance", "leverage")],
        )

    @staticmethod
    def _summed(rows: Rows, layout: Layout, *extra: Array) -> Sums:
        return sum_columns([*rows.atoms, *map(Numbers, extra)], [], rows.factors, layout.monomials)

    def diagnostics(self, evidence: Evidence) -> Diagnostics:
        e, residuals = self._estimates, self._residuals
        press, steps, *powers = evidence.totals
        unit = Fraction(2) ** (2 * residuals.forms.linear_exponent + residuals.weight_exponent)
        mean, second, third, fourth = (total / e.n for total in powers)
        variance = second - mean**2
        skewness = kurtosis = None
        if variance > 1e-12 * second:
            skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
            kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2 - 3
        return Diagnostics(
            defined(nearest(Fraction(press) * unit)) if math.isfinite(press) else None,
            steps / residuals.rss if residuals.rss else None,
            self._breusch_pagan(evidence.spread),
            self._curvature(evidence.bend),
            skewness,
            kurtosis,
            *evidence.extremes,
        )

    def _gram(self, layout: Layout, sums: Sums, intercept: bool) -> list[list[int]]:
        e = self._estimates
        kept = [e.design.columns[column] for column in e.solution.kept]
        first = [DesignColumn(0, ())] * (intercept and not e.centred)
        extra = [DesignColumn(block, ()) for block in range(len(e.model.layout.blocks) - 1, len(layout.blocks))]
        return Products(layout, sums, [*first, *kept, *extra]).gram

    def _breusch_pagan(self, sums: Sums) -> Test:
        """Koenker's studentized form: n R² of the squared residuals on the terms."""
        gram = self._gram(self._spread, sums, intercept=True)
        solution = solve(gram, NoNoise(len(gram)))
        total, df = gram[0][0] * gram[-1][-1] - gram[0][-1] ** 2, len(solution.kept) - 1
        if not df or total * 10**20 <= gram[0][0] * gram[-1][-1]:
            return Test(None, df, None)
        _, rss, denominator = solution.values()
        share = ratio(total * denominator - rss * gram[0][0], total * denominator)
        return Test(self._estimates.n * share, df, chi_square_tail(self._estimates.n * share, df), share)

    def _curvature(self, sums: Sums) -> Test:
        """The F test of the squared fitted values as one more term."""
        gram, df = self._gram(self._bend, sums, intercept=False), self._estimates.df_resid - 1
        curve = solve(block(gram, range(len(gram) - 1)), NoNoise(len(gram))).values()
        # With a coefficient for every distinct row, the square differs from the terms only by its rounding.
        if df < 1 or not gram[-1][-1] or curve.rss * 10**12 <= gram[-2][-2] * curve.denominator:
            return Test(None, 1, None)
        share = min(ratio(gram[-1][-2] ** 2 * curve.denominator, curve.rss * gram[-1][-1]), 1.0)
        f = df * share / (1 - share) if share < 1 else math.inf
        return Test(defined(f), 1, float(f_tail(f, 1, float(df))), share)


def _extreme(influence: Influence, name: str) -> Extreme:
    sizes = np.fmax(np.abs(getattr(influence, name)), 0)
    row = sizes.argmax()
    return Extreme(float(sizes[row]), influence.rows.take(np.array([row])))
