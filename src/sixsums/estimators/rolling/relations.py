"""Runs of windows in which a column is exactly a combination of others, which no ball can prove.

A relation that holds on all the rows of a run holds in each of its windows, so one exact fit of those rows proves it.
"""

from typing import Any

import numpy as np

from ...design.design import Design
from ...design.series import Series
from ...exact.algebra.rounding import rounded
from ...exact.kernel.tape_fields import DOUBTFUL
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ..batch_solver import Ask, BatchSolver, Solved
from ..estimate import Estimate
from .sliding import Slider
from .totals import window_totals

LONGEST_RUNS = 256, 16
"""For each of two tries. A run costs about as much as a window in whole numbers, and fails if a relation ends in it."""
_SHORTEST_RUN = 4
_ROWS = None, "n"


class Relations:
    """Settles windows with a term that depends exactly on others, as a stale price does; and perfect fits."""

    def __init__(
        self, design: Design, whole: Sums, ask: Ask, slider: Slider, names: tuple[str, ...], may_copy: bool
    ) -> None:
        """`ask` has keys as a summary has. With `may_copy`, a perfect fit's results do not depend on its rows."""
        self._whole, self._ask, self._slider, self._names, self._may_copy = whole, ask, slider, names, may_copy
        self._of_runs = BatchSolver(design, self._ask_of_run, drops_columns=True)
        self._regularity = Slider(design, whole, _ask_if_regular)

    def _ask_of_run(self, e: Estimate) -> dict[Any, Any]:
        # Zero over zero is undefined, where a tiny RSS could round to zero.
        return {**self._ask(e), "has errors": rounded((e.rss[0], e.rss[0]))}

    def solve(self, series: Series, starts: Array, ends: Array, longest: int) -> Solved:
        """Solve what it can of some windows, in runs of at most `longest`."""
        solved, firsts = Solved.nothing(len(starts)), _firsts_of_runs(starts, ends, longest)
        lengths = np.diff(firsts, append=len(starts))
        if not len(long := np.flatnonzero(lengths >= _SHORTEST_RUN)):
            return solved
        firsts, lengths = firsts[long], lengths[long]
        runs = self._of_runs.solve(window_totals(series, self._whole, starts[firsts], ends[firsts + lengths - 1]))
        if not runs.is_solved.any():
            return solved
        nowhere = np.full(len(firsts), np.nan)
        estimates = [runs.results.get((name, "estimate"), nowhere) for name in self._names]
        lacks = np.isnan([*estimates, runs.results.pop("has errors")]).T
        is_wanted = runs.is_solved & lacks.any(axis=1) & (self._may_copy | ~lacks[:, -1])
        for kind in np.unique(lacks[is_wanted], axis=0):
            own = np.flatnonzero(is_wanted & (lacks == kind).all(axis=1))
            run, before = np.repeat(own, lengths[own]), np.cumsum(lengths[own]) - lengths[own]
            windows = np.arange(len(run)) + np.repeat(firsts[own] - before, lengths[own])
            dropped = tuple(self._names[k] for k in np.flatnonzero(kind[:-1]))
            slider = self._regularity if kind[-1] else self._slider
            if (answers := slider.slide(series, [], starts[windows], ends[windows], dropped=dropped)) is None:
                continue
            if kind[-1]:
                rows = answers.results[_ROWS]
                # With no row to spare, a window has no errors, where its run has errors of zero.
                answers.verdicts[rows <= len(self._names) - len(dropped)] = DOUBTFUL
                copies = {key: rows if key == _ROWS else values[run] for key, values in runs.results.items()}
                answers = answers._replace(results=copies)
            solved.enter(windows, answers)
        return solved


def _ask_if_regular(e: Estimate) -> dict[Any, Any]:
    """Ask for what is finite only where no column depends on the others. There, a perfect fit is the only one."""
    return {_ROWS: rounded((e.n, 1))} | {k: e.root_of_bread(k, (1, 1)) for k in range(e.rank)}


def _firsts_of_runs(starts: Array, ends: Array, longest: int) -> Array:
    """Return where each run of windows begins. Within one, a window drops few of the rows of the one before."""
    is_first = np.arange(len(starts)) % longest == 0
    is_first[1:] |= 2 * starts[1:] > starts[:-1] + ends[:-1]
    return np.flatnonzero(is_first)
