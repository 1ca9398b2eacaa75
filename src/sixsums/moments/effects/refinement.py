"""Each column's effects by iterative refinement: float64 proposes a step, and exact sums say what it leaves.

For any effects α, the moments of X − Dα are XᵀWX − αᵀS − Rᵀα, with R = S − Aα, and these are worked out exactly. The
true effects explain RᵀA⁺R more. Once that gain is small enough, float64's error in it does not matter.
"""

from fractions import Fraction
from typing import NamedTuple

import flint
import numpy as np

from ...errors import DataError, ModelError
from ...exact.algebra.large import precision
from ...exact.algebra.rounding import nearest
from ...exact.sums.digits import Digits
from ...exact.sums.dot_products import dot_products
from ...exact.sums.plan import Array
from .elimination import MOST_SMALL_LEVELS
from .solver import Solver
from .system import System

RESOLUTION = Fraction(1, 2**120)
"""The share of a column's sum of squares that is added to it, so that rounding leaves no direction negative."""
_TOLERANCE = 1e-11
_MOST_ROUNDS = 12
_LARGEST = 10**120
_fractions = np.frompyfunc(Fraction, 1, 1)


class Refined(NamedTuple):
    moments: Array
    """The moments without the effects, in fractions."""
    effects: list[Digits]
    """For each column, the effect of each level."""


def refined(system: System, solver: Solver) -> Refined:
    check_range(system)
    effects, residuals, left = _about_the_means(system)
    margin = np.diag(system.gram.diagonal() * RESOLUTION)
    # Where only the weights kept a fit from being exact, a second round squares the error, which gives the last bit.
    fewest_rounds = 2 if system.small_levels <= MOST_SMALL_LEVELS else 1
    for rounds in range(1, _MOST_ROUNDS + 1):
        sums = np.stack([residual.floats() for residual in residuals], axis=1)
        steps = solver.solve(sums)
        # Pairwise summation, which a matrix product does not promise, keeps the error free of the number of levels.
        by_column = np.ascontiguousarray(steps.T)
        gain = np.array([(by_column * column).sum(axis=1) for column in np.ascontiguousarray(sums.T)])
        if not np.isfinite(gain).all():
            break
        moments = left - _fractions((gain + gain.T) / 2) + margin
        is_settled = rounds >= fewest_rounds and _is_settled(moments, solver.accuracy * np.abs(gain.diagonal()))
        taken = by_column if is_settled else map(_shortened, by_column)
        effects = [effect + Digits.of_floats(step) for effect, step in zip(effects, taken, strict=True)]
        if is_settled:
            return Refined(moments, effects)
        residuals = [column - system.times(effect) for column, effect in zip(system.columns, effects, strict=True)]
        left = system.gram - dot_products(effects, system.columns)
        left -= dot_products(residuals, effects)
    raise ModelError(
        "The absorbed effects did not converge: their levels are too loosely connected, or the weights too uneven. "
        "Leave out an effect, or fit the well-connected part with --where."
    )


def check_range(system: System) -> None:
    weight = system.pooled.total_weight
    for size in (weight**2, *(system.gram.diagonal() / weight)):
        if size and not Fraction(1, _LARGEST) < size < _LARGEST:
            raise DataError("With absorbed effects, columns and weights must be of a size from 1e-60 to 1e60. Rescale.")


def _about_the_means(system: System) -> tuple[list[Digits], list[Digits], Array]:
    """Return effects that give every row the mean of its column, with their R and their moments."""
    weight, is_first = system.pooled.total_weight, np.arange(system.size) < system.sizes[0]
    totals = np.array(list(map(system.pooled.total, range(len(system.columns)))), object)
    means = np.array([nearest(total / weight) for total in totals])
    effects, residuals = [], []
    for column, mean in zip(system.columns, means, strict=True):
        constant = Digits.of_floats(np.array([mean]))
        effects.append(Digits.of_integers(is_first) * constant)
        residuals.append(column - system.weights * constant)
    exact = _fractions(means)
    return effects, residuals, system.gram - np.outer(exact, totals) - np.outer(totals - exact * weight, exact)


def _shortened(step: Array) -> Array:
    """Round a step to 60 bits below its largest entry, since every further bit costs work in each cell."""
    unit = 2.0 ** max(int(np.frexp(np.abs(step).max())[1]) - 60, -1000)
    return np.asarray(np.rint(step / unit) * unit)


def _is_settled(moments: Array, doubts: Array) -> bool:
    """Say whether errors of these sizes in the diagonal are within the tolerance in every direction."""
    used = [k for k in range(len(doubts)) if moments[k, k] or doubts[k]]
    with precision(400):
        matrix = flint.arb_mat([[flint.fmpq(*moments[i, j].as_integer_ratio()) for j in used] for i in used])
        try:
            inverse = matrix.inv()
        except ZeroDivisionError:
            return False
        return bool(sum(abs(inverse[k, k]) * float(doubts[column]) for k, column in enumerate(used)) < _TOLERANCE)
