"""The search for the lowest minimum on a sample of the rows: many seeded draws, of which the best descend."""

from collections.abc import Collection, Iterator

import numpy as np

from ...design.curves.curve import Curve
from ...design.curves.ranges import Bounds
from ...exact.sums.plan import Array
from .descent import descend
from .draws import Drawer
from .loss import Loss, Trials, Visits
from .points import Held

SEED = 6
FINALISTS = 3
_EFFORTS = {1: (128, 4), 2: (768, 10), 3: (2048, 24)}
"""By the number of parameters to search for: how many draws there are, and how many of them descend."""
_MORE_FOR_WAVES, _MORE_FOR_CORNERS = 16, 4
_STEPS, _TOLERANCE = 40, 1e-3
_MOST_ROUNDS = 6
_DRAWS_AT_ONCE = 1 << 16
SAME = 1e-7
"""Misfits that differ by a smaller share are taken to be those of one minimum."""


def search(curve: Curve, sample: Held, groups: Array, given: Array, bounds: Bounds) -> Visits:
    """Return the best few distinct minima of each group. `given` holds the user's start, with NaN for the unknown."""
    searcher = _Searcher(curve, sample, bounds)
    searched = curve.free[curve.linear :]
    unknown = [k for k in searched if np.isnan(given[k])]
    found = best(searcher.improved(groups, np.tile(np.nan_to_num(given), (len(groups), 1)), unknown), FINALISTS)
    # With several parts, a draw seldom has them all right. So keep the best curve, and draw one part of it again.
    for _ in range(_MOST_ROUNDS if len(searched) > 2 or curve.angles else 0):
        leaders = best(found.take(np.isin(found.groups, groups)), 1)
        redrawn = [searcher.improved(groups, leaders.values, part) for part in _parts(curve)]
        found = best(found.together_with(*redrawn), FINALISTS)
        misfit = best(found.take(np.isin(found.groups, groups)), 1).misfit
        groups = groups[misfit < leaders.misfit * (1 - 1e-3) - leaders.rounding]
        if not len(groups):
            break
    return found


class _Searcher:
    def __init__(self, curve: Curve, sample: Held, bounds: Bounds) -> None:
        self._curve, self._bounds, self._draw = curve, bounds, Drawer(curve, next(sample.stretches()), bounds, SEED)
        self._loss = Loss(curve, sample, with_bends=False)

    def improved(self, groups: Array, values: Array, unknown: Collection[int]) -> Visits:
        """Return the ends of the descents from the best draws of some parameters, for each group."""
        draws, kept = _EFFORTS[min(max(len(unknown), 1), max(_EFFORTS))]
        if self._curve.angles:
            draws = min(draws * _MORE_FOR_WAVES, 8192)
        if self._curve.corners:
            draws, kept = draws * _MORE_FOR_CORNERS, kept * _MORE_FOR_CORNERS
        chosen = []
        for some in np.array_split(np.arange(len(groups)), -(-len(groups) * draws // _DRAWS_AT_ONCE)):
            owners, known = np.repeat(groups[some], draws), np.repeat(values[some], draws, axis=0)
            candidates = self._draw(owners, known, unknown)
            candidates, misfit = self._loss.with_best_linear(owners, candidates)
            ranked = np.argsort(misfit.reshape(-1, draws), axis=1)[:, :kept] + draws * np.arange(len(some))[:, None]
            chosen.append(Trials(owners, candidates, candidates).take(ranked.ravel()))
        return descend(self._loss, chosen[0].together_with(*chosen[1:]), self._bounds, _TOLERANCE, _STEPS, afresh=False)


def _parts(curve: Curve) -> Iterator[list[int]]:
    """Yield sets of parameters to draw again: those of each term, each other one, and then all."""
    searched = curve.free[curve.linear :]
    parts = [part for part in curve.terms if len(part) < len(searched)]
    yield from parts
    yield from ([k] for k in searched if not any(k in part for part in parts))
    yield searched


def best(visits: Visits, count: int) -> Visits:
    """Return each group's lowest few visits, with one for each minimum.

    Of curves that fit equally, as a wave and its aliases do, the one that its parameters move least is taken.
    """
    ranked = visits.take(np.lexsort((visits.misfit, visits.groups)))
    is_first = np.r_[True, np.diff(ranked.groups) != 0]
    is_new = is_first | np.r_[True, np.diff(ranked.misfit) > (SAME * ranked.misfit + ranked.rounding)[:-1]]
    minimum = np.cumsum(is_new)
    ranked = ranked.take(np.lexsort((ranked.rounding, ~ranked.has_settled, minimum)))
    rank = minimum - np.maximum.accumulate(minimum * is_first)
    return ranked.take(is_new & (rank < count))
