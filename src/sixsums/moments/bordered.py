"""The robust test of all the coefficients, where the meat has a diagonal block for a category's levels."""

from fractions import Fraction

import numpy as np

from ..exact.algebra.bordered import bordered_inverse
from ..exact.algebra.large import precision
from ..exact.algebra.rounding import nearest
from .moments import Moments
from .regression import Regression


def bordered_wald(regression: Regression, meat: Moments, least: Fraction) -> float | None:
    """Return Wald's χ² of all but the intercept; or None unless the meat is bordered and well above `least` · XᵀWX.

    With G = XᵀWX, the inverse of the covariance is P = G · meat⁻¹ · G, and χ² is bᵀPb − (Pb)₀² / P₀₀.
    """
    inverse, moments, kept = bordered_inverse(meat.gram), regression.moments, regression.kept
    if inverse is None:
        return None
    ratios = (
        nearest(least * moments.product(column, column) * Fraction(high * divisor**2 * meat.divisor, below))
        for column, (_, high, below), divisor in zip(kept, inverse.diagonal, meat.divisors, strict=True)
    )
    if not sum(ratios) < 1:
        return None
    # G·b is XᵀWy, and G's first column is what the intercept multiplies.
    sides = ([moments.product(column, other) for column in kept] for other in (-1, kept[0]))
    (fit, below_fit), (first, _) = (meat.in_whole_numbers(side, 1) for side in sides)
    fitted, ones = np.array(fit, object), np.array(first, object)
    solved, bits = inverse.ball_solution(fitted)
    with precision(bits):
        statistic = solved @ fitted
        if regression.centred:
            statistic -= (solved @ ones) ** 2 / (inverse.ball_solution(ones)[0] @ ones)
        statistic = statistic * meat.divisor / below_fit**2
        return float(statistic) if statistic.rel_accuracy_bits() > 60 else None
