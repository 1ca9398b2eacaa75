"""The curves that are drawn through the points, with their bands."""

from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from ..covariance.base import Covariance
from ..exact.algebra.rounding import nearest
from ..exact.sums.plan import Array
from ..inference.distributions import t_quantile
from ..inference.new_rows import column_range, rows_at
from ..inference.prediction import Predictor
from ..wording import square_root
from .sample import MOST_POINTS, Sample, abscissa

MOST_CURVES = 10


class Curve(NamedTuple):
    cell: tuple[str, ...]
    x: Array
    columns: dict[str, Array]
    """The fit and its intervals."""

    def within(self, sample: Sample) -> "Curve":
        """Return a category's curve cut to the range of its own points, or the whole curve if too little is left."""
        if not self.cell or "x" not in sample.columns or not len(self.x):
            return self
        own = sample.columns["x"][[cell == self.cell for cell in sample.cells]]
        inside = (self.x >= own.min(initial=np.inf)) & (self.x <= own.max(initial=-np.inf))
        if inside.sum() < 4:
            return self
        return Curve(self.cell, self.x[inside], {name: values[inside] for name, values in self.columns.items()})


def curves(covariance: Covariance, points: int = 200) -> list[Curve]:
    """Return a curve for each of the first cells of the categories, or a point if there is no numeric predictor."""
    e, grid = covariance.estimate, {}
    for name in e.design.predictor_request.numbers:
        low, high = column_range(e, name)
        grid[name] = np.linspace(0, 1, points) * high + np.linspace(1, 0, points) * low
    return curves_over(covariance, grid)


def curves_over(covariance: Covariance, grid: dict[str, Array]) -> list[Curve]:
    """Return the curves at some values of the numeric columns, less those at which a term is undefined."""
    e, design = covariance.estimate, covariance.estimate.design
    node, predictor, found = abscissa(design), Predictor(covariance), []
    for cell in islice(product(*e.columns.levels), MOST_CURVES if grid else MOST_POINTS):
        rows = rows_at(design, grid, cell)
        x = np.zeros(1) if node is None else rows.scope.number(node)
        order = np.argsort(x)
        found.append(Curve(cell, x[order], {name: values[order] for name, values in predictor(rows).items()}))
    return found


class Band(NamedTuple):
    """A line's confidence band has the half-width √(narrowest² + (growth · (x − waist))²)."""

    waist: float
    narrowest: float
    growth: float
    scatter: float | None
    """What a prediction band adds in the same way; None if that depends on a row's weight."""


def band_of(covariance: Covariance) -> Band | None:
    """Return the band of a line, or None if its errors are undefined."""
    if not covariance.is_defined:
        return None
    e = covariance.estimate
    first, last = ([Fraction(i == k) for i in range(e.rank)] for k in (0, e.rank - 1))
    growth = covariance.quadratic_form(last, last)
    waist = -covariance.quadratic_form(first, last) / growth if e.centred and growth else Fraction(0)
    narrowest = (
        max(covariance.quadratic_form(first, first) - growth * waist**2, Fraction(0)) if e.centred else Fraction(0)
    )
    quantile = t_quantile(covariance.inference.level, covariance.df)
    scatter = Fraction(*covariance.row_variance) if e.design.weighting in (None, "counts") else None

    def width(variance: Fraction) -> float:
        return float(quantile) * nearest(square_root(variance))

    return Band(nearest(waist), width(narrowest), width(growth), None if scatter is None else width(scatter))


def line_curve(x: Array, fit: Array, band: Band | None) -> Curve:
    of_mean = of_new = np.full(len(x), np.nan)
    if band and np.isfinite([band.narrowest, band.growth]).all():
        of_mean = np.hypot(band.narrowest, band.growth * (x - band.waist))
        of_new = np.hypot(of_mean, np.nan if band.scatter is None else band.scatter)
    ends = {"ci_low": fit - of_mean, "ci_high": fit + of_mean, "pi_low": fit - of_new, "pi_high": fit + of_new}
    return Curve((), x, {"fit": fit, **ends})
