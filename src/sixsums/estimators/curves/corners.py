"""Curves with corners, such as a bent line. The loss has a crease wherever the corner meets a row.

A minimum may lie in a crease, across which steps zigzag and never settle. So the corners are rounded off, ever more
finely, and the minima of those smooth curves are followed to radius zero. And there may be a minimum between any two
creases, so the neighbours of the first one found are tried too.
"""

import numpy as np

from ...design.curves.curve import Curve
from ...design.curves.operations import QUICK
from ...design.curves.ranges import Bounds
from ...exact.sums.plan import Array
from .descent import descend, has_independent_slopes
from .loss import Loss, Trials, Visits
from .points import Held, Points
from .search import SAME, SEED, best
from .triangles import back_substituted

_RADII = 10.0 ** -np.arange(3, 11)
"""As shares of how far the rows lie from the corner."""
_STEPS, _STEPS_WHEN_ROUNDED = 15, 40
_NEIGHBOURS = 24
_NEIGHBOURHOOD = 1.5
"""In standard errors."""


def descend_with_corners(
    curve: Curve, points: Points, sample: Held, trials: Trials, bounds: Bounds, looks_around: bool
) -> Visits:
    """Return the end of each group's best trial."""
    loss = Loss(curve, points)
    ends = best(descend(loss, trials, bounds, most_steps=_STEPS), 1)
    if looks_around:
        ends = best(ends.together_with(descend(loss, _neighbours(loss, ends, bounds), bounds, most_steps=_STEPS)), 1)
    stuck = np.flatnonzero(~ends.has_settled & np.isfinite(ends.misfit))
    if len(stuck):
        here = ends.take(stuck)
        values, is_followed = _followed(curve, points, here, _reaches(curve, sample, here), bounds)
        there = descend(loss, Trials(here.groups, values, here.starts), bounds, most_steps=1)
        is_lowest = is_followed & (there.misfit <= here.misfit * (1 + SAME**2) + here.rounding)
        there.is_at_corner, there.has_settled = ~there.has_settled, has_independent_slopes(there)
        ends.put(stuck[is_lowest], there.take(is_lowest))
    return ends


def _neighbours(loss: Loss, ends: Visits, bounds: Bounds) -> Trials:
    """Return values about some ends, scattered as their errors are."""
    free, errors = loss.curve.free, ends.misfit / np.sqrt(loss.points.counts[ends.groups])
    moves = np.random.default_rng(SEED).normal(0, _NEIGHBOURHOOD, (len(free), _NEIGHBOURS))
    changes = back_substituted(ends.factors[:, :-1, :-1], errors[:, None, None] * moves)
    values = np.repeat(ends.values, _NEIGHBOURS, axis=0)
    values[:, free] += changes.mT.reshape(-1, len(free))
    values = np.clip(values, *bounds)
    return Trials(np.repeat(ends.groups, _NEIGHBOURS), values, values)


def _followed(curve: Curve, points: Points, visits: Visits, reaches: Array, bounds: Bounds) -> tuple[Array, Array]:
    """Return where the minima of ever sharper curves lead, and whether they could be followed.

    Near a crease the minimum moves in proportion to the radius, so two of them give the next one and the limit. A
    radius that is lost in the rounding of the parameters does not settle, and ends the chain.
    """
    smooth, count = Loss(curve.but(bounded=bounds.limited, rounded=True), points), len(curve.parameters)
    last, limits = visits.values.copy(), visits.values.copy()
    going, is_followed = np.arange(len(visits)), np.zeros(len(visits), bool)
    for stage, radius in enumerate(_RADII):
        guesses = limits[going] + (last[going] - limits[going]) / 10
        trials = Trials(visits.groups[going], np.c_[guesses, radius * reaches[going]], visits.starts[going])
        found = descend(smooth, trials, bounds, tolerance=1e-9, most_steps=_STEPS_WHEN_ROUNDED)
        going, minima = going[found.has_settled], found.values[found.has_settled, :count]
        if not len(going):
            break
        limits[going] = np.clip(minima + (minima - last[going]) / 9, *bounds) if stage else minima
        last[going], is_followed[going] = minima, stage > 0
    return limits, is_followed


def _reaches(curve: Curve, sample: Held, visits: Visits) -> Array:
    """Return, for each visit and corner, the mean size over some rows of what is zero at that corner."""
    rows = next(sample.stretches())
    shares = np.linspace(0, 1, 32, endpoint=False)
    places = rows.starts[visits.groups, None] + (shares * rows.sizes[visits.groups, None]).astype(int)
    gaps = curve.tape.run(tuple(curve.corners), visits.values.T[:, :, None], rows.rows(places)[0][:-1], QUICK)
    return np.stack([np.abs(gap).mean(axis=1) for gap in gaps], axis=1)
