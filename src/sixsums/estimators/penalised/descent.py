"""The minimum of bᵀAb/2 − cᵀb + Σ (ridgeⱼ bⱼ²/2 + lassoⱼ |bⱼ|), for many problems at once, in floats or in balls.

Given which coefficients are zero and the signs of the rest, the minimum solves a linear system. So the search is for
those signs, as in Lawson and Hanson's method. It moves towards the system's solution until a coefficient reaches zero,
and on arriving frees each coefficient whose pull exceeds its threshold. The loss never rises, and a solve is as good
on collinear columns as on any, where descent by coordinates crawls.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...errors import ModelError
from ...exact.sums.plan import Array


class Problems(NamedTuple):
    """A problem for each entry of the first axis."""

    gram: Array
    target: Array
    lasso: Array
    ridge: Array

    def take(self, which: Array) -> "Problems":
        return self if len(which) == len(self.gram) else Problems(*(part[which] for part in self))

    def pulls(self, slopes: Array) -> Array:
        """Return minus the gradient of all but the lasso's part of the loss."""
        return np.asarray(self.target - (self.gram @ slopes[:, :, None])[:, :, 0] - self.ridge * slopes)

    def excess(self, pulls: Array, signs: Array) -> Array:
        """Return how far each pull is from its threshold, or for a slope of zero, how far beyond it."""
        return np.where(signs, np.abs(pulls - self.lasso * signs), np.abs(pulls) - self.lasso)


class Arithmetic(NamedTuple):
    floor: Any
    """Somewhat more than the rounding error of a pull, if no slope is above 1."""
    solve: Callable[[Array, Array], Array]
    """Solves a stack of systems, each for one column."""
    settle: Callable[[Array], Array]
    """Forgets the radii of balls, which would otherwise grow with each step."""


def in_floats(width: int) -> Arithmetic:
    return Arithmetic(max(width, 8) * 2.0**-50, np.linalg.solve, np.asarray)


def minimum(problems: Problems, start: Array, arithmetic: Arithmetic) -> Array:
    """Return slopes that meet the conditions for a minimum, to the floor of the arithmetic."""
    found, unsettled = start.copy(), np.arange(len(start))
    slopes, signs, has_arrived = start, _signs(start), np.ones(len(start), bool)
    for _ in range(_most_steps(start.shape[1])):
        pulls = problems.pulls(slopes)
        is_unmet = problems.excess(pulls, signs) > tolerance(slopes, arithmetic)
        going = np.flatnonzero(is_unmet.any(axis=1))
        found[unsettled] = slopes
        if not len(going):
            return found
        signs = np.where(is_unmet & (signs == 0) & has_arrived[:, None], _signs(pulls), signs)
        problems, unsettled = problems.take(going), unsettled[going]
        slopes, signs, pulls = slopes[going], signs[going], pulls[going]

        steps = solved(problems, signs != 0, pulls - problems.lasso * signs, arithmetic)
        crosses = ((slopes + steps) * signs < 0) & (problems.lasso > 0)
        shares = np.where(crosses, -slopes, 1) / np.where(crosses, steps, 1)
        share = shares.min(axis=1, keepdims=True)
        leaves = crosses & ~(shares > share)
        slopes = arithmetic.settle(np.where(leaves, 0, slopes + share * steps))
        signs, has_arrived = np.where(leaves, 0, signs), ~crosses.any(axis=1)
    raise ModelError("The penalised fit did not converge. Try a greater --strength, or leave out terms that repeat.")


def _most_steps(width: int) -> int:
    return 100 + 20 * width


def _signs(values: Array) -> Array:
    return np.asarray((values > 0).astype(np.int8) - (values < 0))


def tolerance(slopes: Array, arithmetic: Arithmetic) -> Array:
    """Return how far each problem's conditions may be missed."""
    return np.asarray((1 + np.abs(slopes).max(axis=1, keepdims=True, initial=0)) * arithmetic.floor)


def solved(problems: Problems, is_free: Array, pulls: Array, arithmetic: Arithmetic) -> Array:
    """Return the changes in the free slopes that would cancel some pulls on them.

    The floor on the diagonal makes dependent columns give a long step, and not a singular system.
    """
    columns = np.flatnonzero(is_free.any(axis=0))
    is_free, diagonal = is_free[:, columns], np.arange(len(columns))
    matrices = problems.gram[:, columns[:, None], columns]
    if not is_free.all():
        matrices *= is_free[:, :, None] & is_free[:, None, :]
    matrices[:, diagonal, diagonal] += np.where(is_free, problems.ridge[:, columns] + arithmetic.floor, 1)
    steps = np.zeros_like(pulls)
    steps[:, columns] = arithmetic.solve(matrices, np.where(is_free, pulls[:, columns], 0)[:, :, None])[:, :, 0]
    return steps
