"""From a curve and its rows to a solution for each group, or the reason why there is none.

The start is the user's, or else comes from a search on a small sample. If the rows are many, it descends on a large
sample first, so that they are read only a few times.
"""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from ...caching import cached_property
from ...design.curves.curve import Curve
from ...design.curves.ranges import Bounds
from ...exact.algebra.blas import single_threaded
from ...exact.sums.plan import Array
from .corners import descend_with_corners
from .descent import descend
from .failures import reasons
from .loss import Loss, Trials, Visits
from .points import BLOCK, Held, Points
from .search import SEED, best, search
from .symmetries import in_standard_form

SEARCHED_ROWS = 1_000
_SAMPLED_ROWS = 1 << 21
"""The most rows in a sample of all the groups together, as long as each group has `_FEWEST_ROWS`."""
_FEWEST_ROWS = 64
# OpenBLAS shares longer sums among its threads.
_ROWS_FOR_BLAS = 10_000


class Outcome(NamedTuple):
    """The end of each group's descent."""

    ends: Visits
    failures: dict[int, str]
    searched: int
    """The number of groups in which the user's start led nowhere, and a search did."""


def solve(curve: Curve, points: Points, start: Array, bounds: Bounds) -> Outcome:
    """`start` has NaN for each parameter that the user gave no value."""
    with np.errstate(all="ignore"), single_threaded() if points.counts.max() > _ROWS_FOR_BLAS else nullcontext():
        return _Solver(curve, points, bounds).outcome(start)


class _Solver:
    def __init__(self, curve: Curve, points: Points, bounds: Bounds) -> None:
        self._curve, self._points, self._bounds = curve, points, bounds
        self._most_sampled = int(np.clip(_SAMPLED_ROWS // len(points.counts), _FEWEST_ROWS, BLOCK))
        self._kept_in = curve.but(bounded=bounds.limited)
        """The curve whose linear parameters are only those that may take any value."""
        is_linear = np.isin(np.arange(len(curve.parameters)), curve.free[: curve.linear])
        self._loose = Bounds(np.where(is_linear, -np.inf, bounds.low), np.where(is_linear, np.inf, bounds.high))

    @cached_property
    def _large_sample(self) -> Held:
        return self._points.sample(self._most_sampled, SEED)

    @cached_property
    def _sample(self) -> Held:
        is_small = self._large_sample.counts.max() <= SEARCHED_ROWS
        return self._large_sample if is_small else self._large_sample.sample(SEARCHED_ROWS, SEED)

    def outcome(self, start: Array) -> Outcome:
        curve, groups = self._curve, np.arange(len(self._points.counts))
        is_given = not np.isnan(start[curve.free[curve.linear :]]).any()
        ends = self._finished(self._given(groups, start) if is_given else self._searched(groups, start))
        failed, searched = np.flatnonzero(~self._is_solution(ends)), 0
        if len(failed) and not np.isnan(start[curve.free[curve.linear :]]).all():
            others = self._finished(self._searched(failed, np.full_like(start, np.nan)))
            is_better = others.misfit <= ends.misfit[failed] + others.rounding
            ends.put(failed[is_better], others.take(is_better))
            searched = int(np.count_nonzero(self._is_solution(ends)[failed]))
            failed = np.flatnonzero(~self._is_solution(ends))
        failures = {}
        if len(failed):
            found = reasons(Loss(self._kept_in, self._sample), ends.take(failed), self._bounds)
            failures = dict(zip(failed.tolist(), found, strict=True))
        ends = in_standard_form(Loss(self._kept_in, self._points, with_bends=False), ends, start, self._bounds)
        return Outcome(ends, failures, searched)

    def _is_solution(self, ends: Visits) -> Array:
        is_inside = ((self._bounds.low < ends.values) & (ends.values < self._bounds.high)).all(axis=1)
        return np.asarray(ends.has_settled & is_inside)

    def _given(self, groups: Array, start: Array) -> Trials:
        values = np.tile(np.nan_to_num(start), (len(groups), 1))
        if self._kept_in.linear < self._curve.linear:
            solved = Loss(self._curve, self._sample).with_best_linear(groups, values)[0]
            values = np.clip(np.where(np.isnan(start), solved, start), *self._bounds)
        return Trials(groups, values, values)

    def _searched(self, groups: Array, start: Array) -> Trials:
        found = search(self._curve, self._sample, groups, start, self._loose)
        return Trials(found.groups, np.clip(found.values, *self._bounds), np.clip(found.starts, *self._bounds))

    def _finished(self, trials: Trials) -> Visits:
        """Return the end of each group's best trial on all the rows."""
        is_near = False
        if self._points.counts.max() > 4 * self._most_sampled:
            ends = best(self._descended(self._large_sample, trials, afresh=True), 1)
            # What a sample cannot settle, more rows may.
            is_near = bool(ends.has_settled.all())
            trials = Trials(ends.groups, np.where(ends.has_settled[:, None], ends.values, ends.starts), ends.starts)
        return best(self._descended(self._points, trials, afresh=not is_near), 1)

    def _descended(self, points: Points, trials: Trials, afresh: bool) -> Visits:
        if not self._curve.corners:
            return descend(Loss(self._kept_in, points), trials, self._bounds, afresh=afresh)
        # Among very many rows, neighbouring minima differ by a small part of a standard error.
        looks_around = points.counts.max() <= BLOCK
        return descend_with_corners(self._kept_in, points, self._sample, trials, self._bounds, looks_around)
