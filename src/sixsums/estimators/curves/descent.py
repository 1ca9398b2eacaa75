"""From some values of the parameters down to a minimum of the loss.

The linear parameters follow the others exactly (variable projection). The others take Gauss-Newton steps within a
region of trust, and Newton's once they are near, which doubles their digits each time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...design.curves.ranges import Bounds
from ...exact.sums.plan import Array
from .loss import Loss, Trials, Visits
from .triangles import back_substituted, length, novelty, solved, solved_if_definite, triangle

MOST_STEPS = 200
TOLERANCE = 1e-6
"""The last step, as a share of the errors and of the parameters. What Newton's step leaves is about its square."""
LEAST_NOVELTY = 1e-11
_NEAR = 0.3
"""Newton's step is tried once Gauss-Newton's would move the curve by less than this share of the misfit."""
_MOST_IDLE_STEPS = 6


class _Step(NamedTuple):
    change: Array
    size: Array
    """How far it moves the curve."""
    is_convex: Array


def descend(
    loss: Loss,
    trials: Trials,
    bounds: Bounds,
    tolerance: float = TOLERANCE,
    most_steps: int = MOST_STEPS,
    afresh: bool = True,
    watch: Callable[[Visits], None] | None = None,
) -> Visits:
    """Return where the descent of each trial ends. `watch` is shown all of them before each step."""
    curve = loss.curve
    free, linear = curve.free, curve.linear
    low, high = bounds.low[free], bounds.high[free]
    visits = loss.visit(trials, afresh)
    scales = _sensitivities(visits.factors, linear)
    # The first step changes the parameters by a part of their size only, so that it does not leap over a pole.
    sizes = length(scales * visits.values[:, free[linear:]])
    radii = np.clip(sizes / 3, visits.misfit / 1000, 2 * visits.misfit)
    idle, moving = np.zeros(len(visits), int), np.flatnonzero(np.isfinite(visits.misfit))
    for _ in range(most_steps):
        if watch:
            watch(visits)
        here = visits.take(moving)
        factors = _without_blocked(here.factors, here.values[:, free], low, high, linear)
        step = _full_step(factors, here.bends, here.misfit)
        # Where a parameter hardly acts, Newton's step is short though the linear fit would go far. That is no minimum.
        size = step.size if curve.is_rounded else np.maximum(step.size, length(factors[:, :-1, -1]))
        is_small = step.is_convex & (size <= tolerance * here.misfit / np.sqrt(loss.points.counts[here.groups]))
        # A parameter on its way to infinity has an error so large that any step is a small part of it.
        is_small &= (np.abs(step.change) <= tolerance * np.abs(here.values[:, free])).all(axis=1)
        is_done, is_in_noise = is_small | (size <= here.rounding), ~is_small | (here.rounding > tolerance * here.misfit)
        if is_done.any():
            last = here.take(is_done)
            last.values[:, free] = np.clip(last.values[:, free] + step.change[is_done], low, high)
            last.has_settled = _is_determined(loss, last, is_in_noise[is_done])
            visits.put(moving[is_done], last)
            moving, here, factors = moving[~is_done], here.take(~is_done), factors[~is_done]
            step = _Step(*(part[~is_done] for part in step))
        if not len(moving):
            break

        scales[moving] = np.maximum(scales[moving], _sensitivities(here.factors, linear))
        change, promised = _trusted_step(factors, step.change, scales[moving], radii[moving], linear)
        values = here.values.copy()
        values[:, free] = np.clip(values[:, free] + change, low, high)
        there = loss.visit(Trials(here.groups, values, here.starts))
        stride = length(scales[moving] * change[:, linear:])
        radii[moving], is_lower, is_idle = _judged(here, there, promised, stride, radii[moving])
        visits.put(moving[is_lower], there.take(is_lower))
        idle[moving] += is_idle
        moving = moving[idle[moving] < _MOST_IDLE_STEPS]
        if not len(moving):
            break
    return visits


def _judged(here: Visits, there: Visits, promised: Array, stride: Array, radii: Array) -> tuple[Array, Array, Array]:
    """Return the radii after some steps, whether each is to be taken, and whether it promised no more than rounding."""
    hoped, gained = np.minimum(promised / here.misfit, 1) ** 2, 1 - (there.misfit / here.misfit) ** 2
    noise = 2 * here.rounding / here.misfit
    is_fair, is_good = gained + noise >= hoped / 4, gained + noise >= hoped * 3 / 4
    radii = np.where(is_good, np.maximum(radii, 2 * stride), np.where(is_fair, radii, stride / 4))
    return radii, gained + noise > 0, ~(hoped > noise)


def _sensitivities(factors: Array, linear: int) -> Array:
    """Return how fast each parameter that is not linear moves the curve, beyond what the linear ones can undo."""
    return np.maximum(length(factors[:, linear:-1, linear:-1], axis=1), 1e-300)


def _without_blocked(factors: Array, values: Array, low: Array, high: Array, linear: int) -> Array:
    """Return the factors without the slopes of the parameters that press against a bound."""
    if not ((values == low) | (values == high)).any():
        return factors
    downhill = (factors[:, linear:, :-1] * factors[:, linear:, -1:]).sum(axis=1)
    is_blocked = ((values == low) & (downhill < 0)) | ((values == high) & (downhill > 0))
    columns = factors.mT.copy()
    columns[:, :-1][is_blocked] = 0
    return triangle(columns)


def _full_step(factors: Array, bends: Array, misfit: Array) -> _Step:
    """Return Newton's step where the loss is convex and its minimum near, and elsewhere that of Gauss and Newton.

    In the coordinates u = R · change, the latter is Qᵀr, and half the Hessian is 1 − R⁻ᵀ · bends · R⁻¹.
    """
    count = bends.shape[1]
    moves, is_convex = factors[:, :-1, -1], np.ones(len(factors), bool)
    if bends.any():
        inverse = back_substituted(factors[:, :-1, :-1], np.eye(count))
        newtons, is_convex = solved_if_definite(np.eye(count) - inverse.mT @ bends @ inverse, moves)
        moves = np.where((is_convex & (length(moves) < _NEAR * misfit))[:, None], newtons, moves)
    return _Step(solved(factors, count, moves), length(moves), is_convex)


def _trusted_step(factors: Array, full: Array, scales: Array, radii: Array, linear: int) -> tuple[Array, Array]:
    """Return a step of about the radius at most, and the root of the fall in RSS that the linear fit promises for it.

    A step that is too long is damped as Levenberg and Marquardt did.
    """
    change, promised = full.copy(), length(factors[:, linear:-1, -1])
    long = np.flatnonzero(~(length(scales * full[:, linear:]) <= radii))
    if len(long):
        own = factors[long]
        left, singular, right = np.linalg.svd(own[:, linear:-1, linear:-1] / scales[long, None])
        pulls = np.vecdot(left.mT, own[:, None, linear:-1, -1])
        # The least damping under which no one direction goes beyond the radius.
        damping = np.maximum((singular * np.abs(pulls) / radii[long, None] - singular**2).max(axis=1), 1e-300)
        damped = singular / (singular**2 + damping[:, None])
        others = np.vecdot(right.mT, (damped * pulls)[:, None]) / scales[long]
        rest = own[:, :linear, -1] - np.vecdot(own[:, :linear, linear:-1], others[:, None])
        change[long] = np.concatenate([solved(own, linear, rest), others], axis=1)
        shares = damped * singular
        promised[long] = length(pulls * np.sqrt(shares * (2 - shares)))
    return change, promised


def has_independent_slopes(visits: Visits) -> Array:
    return np.asarray((novelty(visits.factors) > LEAST_NOVELTY).all(axis=1))


def _is_determined(loss: Loss, visits: Visits, is_in_noise: Array) -> Array:
    """Return whether the data fix all the parameters at the ends of some descents.

    A curve can also come within rounding of its data on its way to infinity. There a change that is lost in that
    rounding still alters its slopes, which at a true minimum it does not.
    """
    is_determined = has_independent_slopes(visits)
    doubtful = np.flatnonzero(is_determined & is_in_noise)
    if len(doubtful):
        here, free = visits.take(doubtful), loss.curve.free
        here.values[:, free] += solved(here.factors, len(free), np.repeat(10 * here.rounding[:, None], len(free), 1))
        before, after = (np.diagonal(each.factors, axis1=1, axis2=2)[:, :-1] for each in (here, loss.visit(here)))
        is_determined[doubtful] = (np.abs(after / before - 1) < 0.01).all(axis=1)
    return is_determined
