"""A minimum that was found in float64, found again with hundreds of bits."""

import math
from fractions import Fraction
from typing import Any

import flint
import numpy as np

from ...exact.algebra.large import precision
from ...exact.sums.plan import Array
from ...moments.standardised import Splits, Standardised
from .descent import Arithmetic, Problems, minimum

FEWEST_BITS = 100

_balls = np.frompyfunc(flint.arb, 1, 1)
_middles = np.frompyfunc(lambda value: flint.arb(value).mid(), 1, 1)
_wholes = np.frompyfunc(lambda ball: int((ball + 0.5).mid().floor().unique_fmpz()), 1, 1)


def problems_of(data: Standardised, lasso: Any, ridge: Any) -> Problems:
    """Return the problems with these strengths of the two penalties, which act on columns of deviation 1."""
    thresholds = np.minimum(data.deviations / data.units[:, -1:] * lasso, 2)
    return Problems(data.gram, data.target, thresholds, data.deviations * data.deviations * ridge)


def bits_for(problems: Problems) -> int:
    """Return how many binary places of the slopes matter. A faint penalty and a crushing one both need more."""
    weakest = np.where(problems.lasso > 0, problems.lasso, problems.ridge).min(initial=1)
    return FEWEST_BITS + 2 * math.ceil(math.log2(1 + problems.ridge.max(initial=0)) - math.log2(max(weakest, 5e-324)))


def polished(splits: Splits, which: int, share: Fraction, strength: Fraction, start: Array, bits: int) -> Array:
    """Return the slopes of one set of rows, in the whole numbers that `Splits` takes."""
    with precision(2 * bits + 64):
        data = splits.standardised(lambda above, below: _balls(above) / below, [which])
        problems = problems_of(data, _ball(strength * share), _ball(strength * (1 - share)))
        # Where dependent columns leave a choice, a ridge too faint to show picks the smallest slopes.
        problems = problems._replace(ridge=problems.ridge + flint.arb(2) ** (-bits - 30))
        arithmetic = Arithmetic(flint.arb(2) ** (-2 * bits - 44), _solve, _middles)
        slopes = minimum(Problems(*map(_middles, problems)), _balls(start[None]), arithmetic)
        return np.asarray(_wholes(slopes * data.scales[:, -1:] / data.scales[:, :-1] * 2**bits)[0])


def _ball(value: Fraction) -> Any:
    return flint.arb(value.numerator) / value.denominator


def _solve(matrices: Array, columns: Array) -> Array:
    found = flint.arb_mat(matrices[0].tolist()).solve(flint.arb_mat(columns[0].tolist()), algorithm="approx")
    return np.array(found.entries(), object).reshape(columns.shape)
