"""Why a descent found no minimum, in plain words."""

from collections.abc import Sequence

import numpy as np

from ...design.curves.ranges import Bounds
from ...exact.sums.plan import Array
from ...wording import counted, listed, short_number
from .descent import LEAST_NOVELTY
from .loss import Loss, Trials, Visits
from .triangles import back_substituted, length, novelty, solved

_RECENTRE = "If x lies far from zero, count it from a number near the data, as in exp(-k*(x - 2000))."
UNDEFINED = (
    "The curve is undefined or infinite in some row, at every start that was tried. Check its formula against the "
    "range of the data, or give values at which it is defined with --start. " + _RECENTRE
)
_WEAK = 1e-5
_FAR = 100
_HUGE = 1e250


def reasons(loss: Loss, ends: Visits, bounds: Bounds) -> list[str]:
    """Return a message for each of some ends that are no solutions. `loss` may be that of a sample of the rows."""
    starts = loss.visit(Trials(ends.groups, ends.starts, ends.starts), afresh=True)
    return [_reason(loss, starts.take(k), ends.take(k), bounds) for k in np.arange(len(ends))[:, None]]


def _reason(loss: Loss, start: Visits, end: Visits, bounds: Bounds) -> str:
    curve, values = loss.curve, end.values[0]
    names = [curve.parameters[k] for k in curve.free]
    rows = int(loss.points.counts[end.groups[0]])
    if rows < len(names):
        return (
            f"{counted(rows, 'row')} cannot fix {counted(len(names), 'parameter')}. Use more rows or a simpler curve."
        )
    if not np.isfinite(end.misfit[0]):
        return UNDEFINED
    for k in np.flatnonzero((values == bounds.low) | (values == bounds.high)):
        name, bound = curve.parameters[k], short_number(values[k], 15)
        return (
            f"The best curve has {name} at its bound, {bound}, where errors and intervals would not hold. The data may "
            f"not have this shape. If they do, widen the bound, or write {bound} in place of {name} in the formula."
        )
    if any(value and not 1 / _HUGE < abs(value) < _HUGE for value in values):
        return f"The parameters ran beyond the range of float64. {_RECENTRE}"
    tangled = _tangled(end.factors, LEAST_NOVELTY)
    if tangled and _tangled(start.factors, LEAST_NOVELTY):
        # Far from zero, an exponential overflows unless it is all but flat, and so like a constant.
        has_exponential = any(node.kind == "exp" for node in curve.tape.nodes)
        return _not_told_apart([names[k] for k in tangled]) + (f" {_RECENTRE}" if has_exponential else "")
    faint = _faint(end, curve.free)
    if faint and start.misfit[0] <= 10 * start.rounding[0]:
        return _not_told_apart([names[k] for k in faint])
    growth = np.abs(values / start.values[0])[curve.free]
    running = _tangled(end.factors, _WEAK) or faint or np.flatnonzero(growth > _FAR).tolist()
    if running:
        reached = listed([f"{names[k]} = {short_number(values[curve.free[k]], 3)}" for k in running])
        return (
            f"There is no best curve: the minimum lies at infinity. The fit went on improving, ever more slowly, past "
            f"{reached}. The data do not show the whole of this shape, so use a simpler curve or a wider range of data."
        )
    return (
        "The fit did not converge. The data may not fix all the parameters, and then a simpler curve is needed. If "
        "they do, give values near the solution with --start."
    )


def _tangled(factors: Array, least: float) -> list[int]:
    """Return the slopes of which too little is new, with those that they are made of."""
    found, sizes = set(), length(factors, axis=1)[0]
    for weak in np.flatnonzero(novelty(factors)[0] <= least).tolist():
        parts = np.abs(solved(factors, weak, factors[:, :, weak])[0]) * sizes[:weak]
        found |= {weak, *np.flatnonzero(parts > 1e-3 * sizes[weak]).tolist()}
    return sorted(found)


def _faint(end: Visits, free: Sequence[int]) -> list[int]:
    """Return the parameters whose doubling would hardly move the curve, beyond what the others can undo."""
    spreads = length(back_substituted(end.factors[:, :-1, :-1], np.eye(len(free))))[0]
    effects = np.abs(end.values[0, free]) / spreads
    faint: list[int] = np.flatnonzero(effects < max(_WEAK * end.misfit[0], 1e3 * end.rounding[0])).tolist()
    return faint


def _not_told_apart(names: list[str]) -> str:
    if len(names) == 1:
        return (
            f"The data say nothing of {names[0]}: it does not change the curve at any row. Use a simpler curve, or "
            "put a number in its place."
        )
    if "e" in names:
        return f"The data cannot tell {listed(names)} apart. Here e is a parameter: for e^x, write exp(x)."
    return (
        f"The data cannot tell {listed(names)} apart: a change in one is made up for by the rest. Put a number in "
        "place of one of them; or, if one was meant to be a column, check its spelling."
    )
