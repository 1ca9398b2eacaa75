"""Calibration: the x at which a line reaches a measured y, with Fieller's interval."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..covariance.base import Covariance
from ..design.expression import Call, Name, label
from ..design.polynomial import Atoms, Polynomial, plus
from ..design.rows import Rows
from ..errors import ModelError, UsageError
from ..estimators.rowwise.arithmetic import DOUBLE_DOUBLES
from ..exact.algebra.rounding import nearest, root
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..wording import short_number
from .distributions import defined, t_quantile
from .new_rows import new_weights

COLUMNS = ("x", "x_low", "x_high", "status")
MEANINGS = {
    "missing": "there is no reading",
    "ok": "x lies within the standards",
    "extrapolated": "x lies outside the standards",
    "unbounded": "the slope is not significant, so no finite interval holds x",
    "no weight": "the weight is unknown or not positive at x, so there is no interval",
    "no error": "the line has no residual degrees of freedom, so there is no interval",
}
STATUSES = tuple(MEANINGS)
_INVERSES: dict[str, Callable[[Array], Array]] = {
    "log": np.exp,
    "log10": lambda values: 10.0**values,
    "log2": np.exp2,
    "log1p": np.expm1,
    "sqrt": lambda values: np.maximum(values, 0) ** 2,
}


class DetectionLimits(NamedTuple):
    """The limits of detection and quantification, and the σ that they rest on."""

    detection: float | None
    quantification: float | None
    sigma: float | None
    basis: str


def _affine(polynomial: Polynomial) -> tuple[int, Fraction, Fraction] | None:
    """Return the atom, scale and offset of a polynomial of the first degree in one atom."""
    monomials = [monomial for monomial in polynomial if monomial]
    if len(monomials) != 1 or len(monomials[0]) != 1:
        return None
    return monomials[0][0], polynomial[monomials[0]], polynomial.get((), Fraction(0))


def _unscaled(scale: float, offset: float, values: Array) -> Array:
    return (values - offset) / scale


class Calibrator:
    def __init__(self, covariance: Covariance) -> None:
        e = covariance.estimate
        design, moments, self._covariance = e.design, e.moments, covariance
        if covariance.inference.se:
            raise UsageError("Fieller's interval rests on classical errors. Fit the line with weights, and no --se.")
        affine = _affine(design.layout.blocks[1].polynomial) if design.line else None
        if affine is None:
            raise ModelError(
                f"Calibration needs a straight line in one column or its logarithm, not {design.spec.formula}."
            )
        if e.exact[-1] is None:
            raise ModelError(f"The slope of {design.spec.formula} is undefined, so no x can be read from a y.")
        self._estimate, self._slope = e, e.exact[-1]
        self._steps, self._scale = self._undoing(affine), affine[1]
        self._name = design.line.names()[0] if design.line else ""
        self._range = e.sums.extent(design.atom_position[Name(self._name)])[:2]
        total = moments.total_weight
        self._mean_x, self._mean_y = (moments.product(0, k) / total if e.centred else Fraction(0) for k in (-2, -1))
        spread = moments.product(-2, -2) - total * self._mean_x**2
        self._spread, self._mean_variance = root(spread.numerator, spread.denominator), nearest(1 / total) * e.centred
        self._margin = math.nan
        if covariance.is_defined and self._slope:
            variance = Fraction(*covariance.scale) / self._slope**2
            self._margin = t_quantile(covariance.inference.level, covariance.df) * root(
                variance.numerator, variance.denominator
            )

    def _undoing(self, affine: tuple[int, Fraction, Fraction]) -> list[Callable[[Array], Array]]:
        """Return the steps from the predictor back to its column, in that column's original unit."""
        design, atoms = self._estimate.design, self._estimate.design.atoms
        steps: list[Callable[[Array], Array]] = []
        while True:
            atom, scale, offset = affine
            steps.append(partial(_unscaled, nearest(scale), nearest(offset)))
            if isinstance(node := atoms[atom], Name):
                return steps
            inner = Atoms(design.conversions)
            found = _affine(inner.polynomial(node.arguments[0])) if isinstance(node, Call) else None
            if not isinstance(node, Call) or node.function not in _INVERSES or found is None:
                raise ModelError(
                    f"Calibration cannot undo {node}. Fit the line on a column, or on its logarithm or root."
                )
            steps.append(_INVERSES[node.function])
            affine, atoms = found, list(inner.positions)

    def _in_column(self, offsets: Array) -> Array:
        values = nearest(self._mean_x) + offsets
        for step in self._steps:
            values = step(values)
        return values

    def deviations(self, rows: Rows) -> Array:
        """Return y − ȳ, which may be far smaller than y."""
        polynomial = plus(self._estimate.design.layout.blocks[-1].polynomial, {(): -self._mean_y})
        with np.errstate(all="ignore"):
            return DOUBLE_DOUBLES.to_floats(DOUBLE_DOUBLES.polynomial(polynomial, rows.atom, len(rows)))

    def __call__(self, rows: Rows, deviations: Array, readings: Any = 1, weighed: bool = False) -> dict[str, Array]:
        """Solve (y − ȳ − b·d)² = t²s² (1/(mw) + 1/Σw + d²/Sxx) for d = x − x̄, with m readings of weight w.

        If they are `weighed` already, `readings` is their total weight.
        """
        with np.errstate(all="ignore"):
            offset = deviations / np.float64(nearest(self._slope))
            x = self._in_column(offset)
            at_estimate = Rows(
                rows.design, rows.batch, {**rows.numbers, self._name: Numbers(x)}, rows.labels, rows.positions
            )
            weights = 0 * readings + 1 if weighed else new_weights(at_estimate)
            slack = 1 - np.float64(self._margin / self._spread) ** 2
            variance = slack * (1 / (readings * weights) + self._mean_variance) + (offset / self._spread) ** 2
            ends = [self._in_column((offset + sign * self._margin * np.sqrt(variance)) / slack) for sign in (-1, 1)]
        code = STATUSES.index
        codes = np.where((x < self._range[0]) | (x > self._range[1]), code("extrapolated"), code("ok"))
        codes[np.isnan(weights)] = code("no weight")
        if not slack > 0:
            codes[:] = code("no error" if self._slope and math.isnan(self._margin) else "unbounded")
            ends = [np.full(len(x), np.nan)] * 2
        return dict(zip(COLUMNS, (x, np.minimum(*ends), np.maximum(*ends), codes), strict=True))

    def limits(self) -> DetectionLimits:
        """Return 3.3 σ / slope and 10 σ / slope, as in ICH Q2."""
        e = self._estimate
        if e.design.weighting in (None, "counts"):
            sigma, basis = root(*e.variance) if e.df_resid else None, "the residual standard deviation"
        else:
            sigma, basis = (
                defined(self._covariance.std_errors()[0]) if e.centred else None,
                "the standard error of the intercept",
            )
        if sigma is None or math.isinf(sigma) or not self._slope or len(self._steps) > 1:
            return DetectionLimits(None, None, sigma, basis)
        spread = nearest(Fraction(sigma) / abs(self._slope * self._scale))
        return DetectionLimits(defined(3.3 * spread), defined(10 * spread), sigma, basis)

    def notes(self) -> list[str]:
        limits, design = self.limits(), self._estimate.design
        unit = design.units[self._name].source if self._name in design.units else design.unit(Name(self._name))
        notes = [f"x is {label(Name(self._name))}{f', in {unit}' if unit else ''}."] * (self._name != "x" or bool(unit))
        if limits.detection is None or limits.quantification is None or limits.sigma is None:
            return [*notes, "This line has no limits of detection and quantification."]
        return [
            *notes,
            f"The limit of detection is {short_number(limits.detection, 4)} (3.3 σ / slope), and the limit of "
            f"quantification is {short_number(limits.quantification, 4)} (10 σ / slope), where σ = "
            f"{short_number(limits.sigma, 4)} is {limits.basis}.",
        ]
