"""A curve's loss on its rows, or on a sample of them: the path down to the minimum, and the ground around it."""

from collections.abc import Sequence

import numpy as np

from ..caching import cached_property
from ..design.curves.curve import Curve
from ..design.curves.design import CurveDesign
from ..estimators.curves.descent import descend
from ..estimators.curves.loss import Loss, Trials, Visits
from ..estimators.curves.points import Held
from ..estimators.curves.triangles import back_substituted, length, solved
from ..exact.sums.plan import Array

_PROFILE_STEPS, _PROFILE_TOLERANCE = 12, 0.02
_RISE = 2.5
"""The loss is shown up to about this many times its minimum, in the quadratic approximation."""


class Landscape:
    def __init__(self, design: CurveDesign, sample: Held, total: int) -> None:
        self._design, self._sample, self.rows, self._total = design, sample, int(sample.counts[0]), total
        self._solution, self._bounds = design.solutions[()], design.bounds

    @property
    def note(self) -> str:
        if self.rows == self._total:
            return ""
        return f"S is that of a random sample of {self.rows:,} of the {self._total:,} rows; the fit uses them all."

    def _loss(self, held: Sequence[int] = ()) -> Loss:
        return Loss(self._design.curve.but(held=held, bounded=self._bounds.limited), self._sample)

    @cached_property
    def path(self) -> list[tuple[Array, float]]:
        """The parameters and the loss at the start, and after each step that lowered the loss."""
        loss, steps = self._loss(), list[tuple[Array, float]]()

        def note(visits: Visits) -> None:
            if not steps or visits.misfit[0] ** 2 < steps[-1][1]:
                steps.append((_with_best_linear(loss.curve, visits)[0], float(visits.misfit[0] ** 2)))

        with np.errstate(all="ignore"):
            note(descend(loss, _trials(np.array([self._solution.start])), self._bounds, watch=note))
        return steps

    @cached_property
    def _bottom(self) -> Visits:
        with np.errstate(all="ignore"):
            return descend(self._loss(), _trials(np.array([self._solution.values])), self._bounds)

    @property
    def best(self) -> Array:
        return np.asarray(self._bottom.values[0])

    @property
    def floor(self) -> float:
        return float(self._bottom.misfit[0] ** 2)

    @cached_property
    def _inverse(self) -> Array:
        """R⁻¹ with its rows in the order of the parameters. Times its transpose, it is (JᵀWJ)⁻¹."""
        free = self._loss().curve.free
        return np.asarray(back_substituted(self._bottom.factors[:, :-1, :-1], np.eye(len(free)))[0][np.argsort(free)])

    @property
    def spreads(self) -> Array:
        """How far each parameter moves for the loss to rise by 1, in the quadratic approximation."""
        return length(self._inverse)

    @property
    def rise(self) -> float:
        """How far above its floor the loss is shown: enough for its shape to show even in a near-perfect fit."""
        return max((_RISE - 1) * self.floor, float(self._bottom.size[0] / 300) ** 2)

    def range_of(self, k: int) -> tuple[float, float]:
        """Return a range for a parameter that shows the rise, and the steps that are not far beyond that."""
        reach = 1.25 * np.sqrt(self.rise) * self.spreads[k]
        steps = [1.1 * (values[k] - self.best[k]) for values, _ in self.path]
        shown = [-reach, reach, *(step for step in steps if abs(step) < 4 * reach)]
        low, high = np.clip(
            self.best[k] + np.array([min(shown), max(shown)]), self._bounds.low[k], self._bounds.high[k]
        )
        return float(low), float(high)

    def heights(self, held: list[int], values: Sequence[Array]) -> Array:
        """Return the loss at some values of one or two parameters, with the others at their best; NaN if undefined."""
        given, spreads = np.array([np.ravel(own) for own in values]), self.spreads[held, None]
        # The others start where the quadratic approximation puts them.
        moves = np.linalg.pinv(self._inverse[held] / spreads) @ ((given - self.best[held, None]) / spreads)
        starts = np.clip(self.best + (self._inverse @ moves).T, *self._bounds)
        starts[:, held] = given.T
        loss, trials = self._loss(held), _trials(starts)
        with np.errstate(all="ignore"):
            if loss.curve.linear == len(loss.curve.free):
                misfit = loss.with_best_linear(trials.groups, trials.values)[1]
            else:
                misfit = descend(loss, trials, self._bounds, _PROFILE_TOLERANCE, _PROFILE_STEPS).misfit
            return np.where(np.isfinite(misfit**2), misfit**2, np.nan).reshape(np.shape(values[0]))


def _trials(values: Array) -> Trials:
    return Trials(np.zeros(len(values), int), values, values)


def _with_best_linear(curve: Curve, visits: Visits) -> Array:
    values = visits.values.copy()
    values[:, curve.free[: curve.linear]] += solved(visits.factors, curve.linear, visits.factors[:, :, -1])
    return values
