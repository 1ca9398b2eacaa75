"""One curve may have several sets of parameters: a width has two signs, a phase many turns, and like terms any order.

The set that is reported is the one most like the user's start. Without a start it has positive signs, angles within
half a turn of zero, and like terms in rising order, so that groups can be compared.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import combinations

import numpy as np

from ...design.curves.curve import Curve
from ...design.curves.ranges import Bounds
from ...exact.sums.plan import Array
from .loss import Loss, Trials, Visits
from .search import SAME, SEED

_SCREENED_ROWS = 6
"""So many more rows than linear parameters show that most changes alter the curve, and spare a pass over all."""


def in_standard_form(loss: Loss, ends: Visits, start: Array, bounds: Bounds) -> Visits:
    """Try each change that would make the parameters more standard, and keep it where the curve stays the same."""
    screen = cache(lambda: Loss(loss.curve, loss.points.sample(loss.curve.linear + _SCREENED_ROWS, SEED)))
    for change in _changes(loss.curve, start):
        values, starts = ends.values.copy(), ends.starts.copy()
        change(values, starts)
        is_inside = ((bounds.low < values) & (values < bounds.high)).all(axis=1)
        places = np.flatnonzero((values != ends.values).any(axis=1) & is_inside & ends.has_settled)
        if len(places):
            before, after = (
                screen().with_best_linear(ends.groups[places], each[places])[1] for each in (ends.values, values)
            )
            places = places[np.abs(after - before) <= SAME * ends.size[places]]
        if len(places):
            here = ends.take(places)
            there = loss.visit(Trials(here.groups, values[places], starts[places]), afresh=True)
            there.has_settled, there.is_at_corner = here.has_settled, here.is_at_corner
            is_same = np.abs(there.misfit - here.misfit) <= SAME**2 * here.misfit + here.rounding
            ends.put(places[is_same], there.take(is_same))
    return ends


def _changes(curve: Curve, start: Array) -> Iterator[Callable[[Array, Array], None]]:
    """Yield functions that alter the values where they are not standard, and their starts in the same way."""
    for k in curve.free[curve.linear :]:
        yield partial(_flip, k, -1 if start[k] < 0 else 1)
    for k in curve.angles:
        scaling = [j for j in curve.free[: curve.linear] if k in curve.tape.parameters[curve.gradient[j]]]
        if len(scaling) == 1 and np.isnan(start[k]):
            yield partial(_half_turn, k, scaling[0])
        yield partial(_turn, k, np.nan_to_num(start[k]))
    alone = [[k] for k in curve.free[curve.linear :]]
    for first, second in (*combinations(curve.terms, 2), *combinations(alone, 2)):
        if len(first) == len(second) and set(first).isdisjoint(second):
            is_falling = start[first[0]] > start[second[0]]
            yield partial(_swap, *((second, first) if is_falling else (first, second)))


def _flip(k: int, sign: int, values: Array, starts: Array) -> None:
    is_wrong = values[:, k] * sign < 0
    for each in (values, starts):
        each[is_wrong, k] *= -1


def _half_turn(k: int, amplitude: int, values: Array, starts: Array) -> None:
    is_negative = values[:, amplitude] < 0
    for each in (values, starts):
        each[is_negative, k] += np.pi


def _turn(k: int, centre: float, values: Array, starts: Array) -> None:
    turns = np.round((values[:, k] - centre) / (2 * np.pi))
    for each in (values, starts):
        each[:, k] -= 2 * np.pi * turns


def _swap(lower: list[int], higher: list[int], values: Array, starts: Array) -> None:
    wrong = np.flatnonzero(values[:, lower[0]] > values[:, higher[0]])[:, None]
    for each in (values, starts):
        each[wrong, lower + higher] = each[wrong, higher + lower]
