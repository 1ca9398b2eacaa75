"""Minima at a corner, as when the knot of a bent line falls on a row's x. Steps zigzag across it and never settle.

So the corners are rounded off, ever more finely, and the minima of those smooth curves are followed to radius zero.
"""

import numpy as np

from ...design.curves.curve import Curve
from ...design.curves.operations import QUICK
from ...design.curves.ranges import Bounds
from ...exact.sums.plan import Array
from .descent import descend
from .loss import Loss, Trials, Visits
from .points import Held, Points

_RADII = 10.0 ** -np.arange(3, 9)
"""As shares of how far the rows lie from the corner."""
_STEPS = 40


def settled_at_corners(curve: Curve, points: Points, sample: Held, visits: Visits, bounds: Bounds) -> Visits:
    """Return the minima near some visits. Those that are no lower than the visits have not settled."""
    count = len(curve.parameters)
    smooth = Loss(curve.but(bounded=bounds.limited, rounded=True), points)
    reaches, values = _reaches(curve, sample, visits), visits.values
    earlier, next_radii = None, [*_RADII[1:], 0]
    for radius, next_radius in zip(_RADII, next_radii, strict=True):
        trials = Trials(visits.groups, np.c_[values, radius * reaches], visits.starts)
        found = descend(smooth, trials, bounds, tolerance=1e-9, most_steps=_STEPS)
        values = later = found.values[:, :count]
        # Near a corner the minimum moves in proportion to the radius.
        if earlier is not None:
            values = np.clip(later + (later - earlier) * (radius - next_radius) / (9 * radius), *bounds)
        earlier = later
    ends = Loss(curve, points).visit(Trials(visits.groups, values, visits.starts), afresh=True)
    ends.has_settled = found.has_settled & (ends.misfit <= visits.misfit + visits.rounding)
    ends.is_at_corner[:] = True
    return ends


def _reaches(curve: Curve, sample: Held, visits: Visits) -> Array:
    """Return, for each visit and corner, the mean size over some rows of what is zero at that corner."""
    rows = next(sample.stretches())
    shares = np.linspace(0, 1, 32, endpoint=False)
    places = rows.starts[visits.groups, None] + (shares * rows.sizes[visits.groups, None]).astype(int)
    gaps = curve.tape.run(tuple(curve.corners), visits.values.T[:, :, None], rows.rows(places)[0][:-1], QUICK)
    return np.stack([np.abs(gap).mean(axis=1) for gap in gaps], axis=1)
