"""The jackknife's errors of Deming's line: (n − 1)/n times the scatter of the n lines that each leave one row out."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..design.rows import Rows
from ..estimators.errors_in_x import Deming
from ..exact.algebra.rounding import nearest, root
from ..exact.sums.plan import Array
from ..moments.moments import Moments
from .base import Inference, Meat
from .sandwich import Sandwich

_VERTICAL = 1e-12
_UNDEFINED = "The line has no slope, or has none without one of its rows, so the jackknife's errors are undefined."


@dataclass(frozen=True)
class _Changes:
    products: Array
    """The sums of products of 1, and of how much leaving a row out changes the height at x̄ and the slope."""
    cells = 1

    def __add__(self, other: "_Changes") -> "_Changes":
        return _Changes(self.products + other.products)


class _Gatherer:
    """Works where x is scaled by √λ, so that Deming's line is the long axis of the points.

    With u along that axis and e across it, Σue is zero. Leaving a row out turns the axis by half the angle of
    (Σu² − Σe², 2Σue), which is found with no difference of nearly equal slopes.
    """

    def __init__(self, estimate: Deming, inference: Inference) -> None:
        self._estimate, self._residuals = estimate, estimate.residuals()
        (xx, xy, yy), ratio, slope = estimate.spreads, estimate.ratio, estimate.exact[1] or Fraction(0)
        along, across = ratio * xx + 2 * slope * xy + slope**2 * yy / ratio, yy - 2 * slope * xy + slope**2 * xx
        self._root_ratio, self._total = root(*ratio.as_integer_ratio()), estimate.moments.total_weight
        self._slope = nearest(slope) / self._root_ratio
        self._gap = nearest((along - across) / self._total)

    def __call__(self, rows: Rows) -> _Changes:
        e, design, slope = self._estimate, self._estimate.design, self._slope
        weights = np.ones(len(rows)) if design.weight is None else rows.evaluate(design.weight)
        counts, own = (weights, 1.0) if design.weighting == "counts" else (1.0, weights)
        across = self._residuals(rows).residual
        with np.errstate(all="ignore"):
            x = self._root_ratio * (rows.evaluate(design.numeric[0]) - nearest(e.means[0]))
            along, share = x * (1 + slope**2) + slope * across, own / (nearest(self._total) - own)
            sine, cosine = -2 * share * along * across, self._gap - share * (along**2 - across**2)
            turn = np.arctan2(sine, cosine) / 2
            run = np.cos(turn) - slope * np.sin(turn)
            has_slope = (np.abs(run) > _VERTICAL) & (np.hypot(sine, cosine) > _VERTICAL * self._gap)
            of_slope = np.where(has_slope, np.sin(turn) * (1 + slope**2) / run, np.nan)
            changes = np.array([np.ones(len(rows)), share * (of_slope * x - across), of_slope * self._root_ratio])
            return _Changes(np.einsum("in,jn->ij", changes * counts, changes))

    def meat(self, total: _Changes) -> Meat:
        e = self._estimate
        if e.rank < 2 or not np.isfinite(total.products).all():
            return Meat(remark=_UNDEFINED)
        scatter = Moments.of_numbers(["", "", ""], total.products).partial_out(1).times(Fraction(e.n - 1, e.n))
        # A sandwich's middle is XᵀWX · V · XᵀWX, and the intercept is the height at x̄ less x̄ slopes.
        gram = [[e.moments.product(i, j) for j in range(2)] for i in range(2)]
        rows = [[first, second - e.means[0] * first] for first, second in gram]
        return Meat(Moments.of_numbers(e.names, [[scatter.quadratic_form(a, b) for b in rows] for a in rows]))


class Jackknife(Sandwich):
    gatherer = _Gatherer
    description = "The errors and tests are the jackknife's."
