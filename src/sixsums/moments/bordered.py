"""The robust test of all the coefficients, where XᵀWX has a diagonal block for a category's levels.

With G = XᵀWX, the inverse of the covariance is P = G · meat⁻¹ · G, and Wald's χ² is bᵀPb − (Pb)₀² / P₀₀.
G·b is XᵀWy, and G's first column is what the intercept multiplies.
"""

from fractions import Fraction
from itertools import combinations, islice

import flint
import numpy as np

from ..exact.algebra.blas import single_threaded
from ..exact.algebra.bordered import BorderedInverse, bordered_inverse
from ..exact.algebra.large import precision, product
from ..exact.algebra.middles import OuterProducts, middle_of
from ..exact.algebra.rounding import nearest
from ..exact.sums.plan import Array
from .moments import Moments
from .regression import Regression

_WORST_CONDITION = 1e11
_LARGEST_CORRECTION = 1e-8


def bordered_wald(regression: Regression, meat: Moments, least: Fraction) -> float | None:
    """Return Wald's χ² of all but the intercept; or None unless G is bordered and the meat well above `least` · G."""
    if inverse := None if isinstance(meat.gram, OuterProducts) else bordered_inverse(meat.gram):
        found = _of_bordered_meat(regression, meat, inverse, least)
        if found is not None:
            return found
    bread = regression.solution.inverse
    return _of_any_meat(regression, meat, bread, least) if isinstance(bread, BorderedInverse) else None


def has_empty_directions(regression: Regression, meat: Moments, least: Fraction) -> bool:
    """Say whether the meat is below `least` · G in more columns than the intercept can make up for."""
    moments, squares = regression.moments, middle_of(meat.gram).diagonal
    empty = [
        column
        for column, square, divisor in zip(regression.kept, squares, meat.divisors, strict=True)
        if square <= least * moments.product(column, column) * divisor**2 * meat.divisor
    ]
    if not regression.centred:
        return bool(empty)
    return any(not moments.product(*pair) for pair in islice(combinations(empty, 2), 100))


def _of_bordered_meat(regression: Regression, meat: Moments, inverse: BorderedInverse, least: Fraction) -> float | None:
    moments, kept = regression.moments, regression.kept
    ratios = (
        nearest(least * moments.product(column, column) * Fraction(high * divisor**2 * meat.divisor, below))
        for column, (_, high, below), divisor in zip(kept, inverse.diagonal, meat.divisors, strict=True)
    )
    if not sum(ratios) < 1:
        return None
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


def _of_any_meat(regression: Regression, meat: Moments, bread: BorderedInverse, least: Fraction) -> float | None:
    """χ² is the greatest 2 xᵀGb − xᵀ · meat · x among the x with (Gx)₀ = 0.

    Float64 finds x, in a basis in which G is the identity. Balls give the value there, whose error is of second order.
    """
    moments, kept, middle = regression.moments, regression.kept, middle_of(meat.gram)
    ones, fitted = (np.array([moments.product(column, other) for column in kept], object) for other in (kept[0], -1))
    if regression.centred:
        fitted -= ones * (fitted[0] / ones[0])
    lone, rest, mixed, bits = bread.orthogonal_basis(meat.gram, [moments.divisors[k] for k in kept], meat.divisors)
    with precision(bits):
        # The meat's whole numbers count each column in a unit of their own.
        units = np.array(list(map(flint.arb, meat.divisors)), object)
        ones, fitted = _balls(ones) * units, _balls(fitted) * units
        rest, mixed = (each * flint.arb(moments.divisor).sqrt() for each in (rest, mixed))
        own = (
            np.array([ball.rsqrt() for ball in _balls([moments.product(kept[k], kept[k]) for k in lone])]) / units[lone]
        )

        def in_basis(vector: Array) -> Array:
            return np.concatenate([vector[lone] * own, vector @ rest])

        def of_basis(floats: Array) -> Array:
            found = rest @ floats[len(lone) :].astype(object) if rest.size else np.zeros(len(kept), object)
            found[lone] += own * floats[: len(lone)].astype(object)
            return np.asarray(found)

        unit = _balls([least * meat.divisor])[0]
        border = (np.vstack([mixed[lone] * own[:, None], product(rest.T, mixed)]) / unit).astype(float)
        sizes = np.sqrt((middle.diagonal[lone] * own * own / unit).astype(float))
        matrix = np.c_[np.r_[middle.correlations(lone) * np.outer(sizes, sizes), border[: len(lone)].T], border]
        across = _direction(in_basis(ones))[0] if regression.centred else None
        inverse = _inverse_across(matrix, across)
        if inverse is None or not inverse.trace() < 1:
            return None
        direction, length = _direction(in_basis(fitted))
        best = of_basis(inverse @ direction) * (length / unit)
        if across is not None:
            best[0] -= best @ ones / ones[0]
        image = middle.times(best[:, None])[:, 0]
        statistic, left = best @ (2 * fitted - image), fitted - image
        direction, length = _direction(in_basis(left - ones * (left[0] / ones[0]) if regression.centred else left))
        correction = length**2 / unit * float(direction @ inverse @ direction)
        if not (abs(correction) < _LARGEST_CORRECTION * statistic and statistic.rel_accuracy_bits() > 60):
            return None
        return float((statistic + correction) * meat.divisor)


def _balls(fractions: Array | list[Fraction]) -> Array:
    return np.array([flint.arb(value.numerator) / value.denominator for value in fractions], object)


def _direction(balls: Array) -> tuple[Array, flint.arb]:
    """Return a vector in float64 at about the length 1, and what it was divided by."""
    length = flint.arb(balls.dot(balls)).upper().sqrt().mid()
    return (balls / length).astype(float) if length > 0 else np.zeros(len(balls)), length


def _inverse_across(matrix: Array, normal: Array | None) -> Array | None:
    """Return the inverse of a matrix within the plane that is orthogonal to a vector; None if it is nearly singular."""
    with np.errstate(all="ignore"), single_threaded():
        if normal is not None:
            # This changes nothing within the plane, and mends a matrix that is singular only outside it.
            matrix = matrix + np.outer(normal, normal * np.median(matrix.diagonal()))
        scales = np.outer(*[matrix.diagonal() ** -0.5] * 2)
        try:
            inverse = np.linalg.inv(matrix * scales)
        except np.linalg.LinAlgError:
            return None
        if not np.linalg.norm(matrix * scales, 1) * np.linalg.norm(inverse, 1) < _WORST_CONDITION:
            return None
        inverse *= scales
        if normal is not None:
            image = inverse @ normal
            inverse -= np.outer(image, image / (image @ normal))
        return np.asarray(inverse)
