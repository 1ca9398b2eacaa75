"""The results of every window of a stretch. Each has the bits of a single fit on its rows."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..covariance.base import Inference
from ..design.series import Series
from ..estimators.batch_solver import MOST_COLUMNS, BatchSolver, Solved, fits_at_once, is_compiled
from ..estimators.estimate import Estimate
from ..estimators.ordinary import Ordinary
from ..estimators.rolling.relations import LONGEST_RUNS, Relations
from ..estimators.rolling.sliding import Slider
from ..estimators.rolling.totals import window_totals
from ..exact.algebra.rounding import rounded
from ..exact.batch.playing import Answers
from ..exact.kernel.tape_fields import DOUBTFUL, SOLVED
from ..exact.sums.plan import Array
from ..exact.sums.summing import sum_columns
from ..exact.sums.sums import Sums
from ..passes.stretches import Rolling, Stretch
from ..passes.threads import in_order, thread_count
from .stacked import Results, ask_for_coefficients, ask_for_summary

_WINDOWS_AT_ONCE = 1 << 16


class Windows(NamedTuple):
    """The results of some windows. Those of a window that was not fitted are NaN."""

    too_short: Array
    """The places of the windows that were not fitted."""
    incomplete: Array
    """The places of the fitted windows that may lack a coefficient."""
    results: Results


class WindowFitter:
    def __init__(
        self, rolling: Rolling, whole: Sums, inference: Inference | None, min_rows: int | None, threads: int | None
    ) -> None:
        """Without an `inference`, only the coefficients are found."""
        self._design, self._whole, self._threads = rolling.design, whole, thread_count(threads)
        self._has_counts = self._design.weighting == "counts"
        self._ask = partial(ask_for_summary, inference=inference) if inference else self._ask_without_errors
        everything = Ordinary(self._design, whole)
        self.names, self._levels = everything.names, everything.columns.levels
        statistics = ("n", "rss", "sigma", "r2", "adj_r2", *["f"] * (len(self.names) > self._design.formula.intercept))
        fields = ("estimate", "std_error") if inference else ("estimate",)
        self._keys: list[tuple[str | None, str]] = [(name, field) for name in self.names for field in fields]
        self._keys += [(None, field) for field in (statistics if inference else ["n"] * self._has_counts)]
        self._least = min_rows or len(self.names)
        self._shortest = 0 if min_rows else rolling.window.rows
        self._slider = Slider(self._design, whole, self._ask)
        self._solver = BatchSolver(self._design, self._ask, drops_columns=True)
        may_copy = not (inference and inference.absolute_sigma)
        self._relations = Relations(self._design, whole, self._ask, self._slider, self.names, may_copy)

    def _ask_without_errors(self, e: Estimate) -> Results:
        counts: Results = {(None, "n"): rounded((e.n, 1))} if self._has_counts else {}
        return counts | ask_for_coefficients(e)

    def fit(self, stretch: Stretch) -> Windows:
        count = len(stretch.starts)
        answers = Answers(np.empty(count, np.int8), {key: np.empty(count) for key in self._keys})

        def fit_some(some: slice) -> tuple[Array, Array]:
            starts, ends, lengths = stretch.bounds(some)
            is_wanted = (ends - starts >= self._least) & (lengths >= self._shortest)
            doubtful = self._fit_some(stretch.timeline.series, starts, ends, is_wanted, answers.part(some))
            return np.flatnonzero(~is_wanted) + some.start, doubtful + some.start

        none = np.zeros(0, np.intp)
        too_short, incomplete = zip((none, none), *in_order(fit_some, _slices(stretch), self._threads), strict=True)
        return Windows(np.concatenate(too_short), np.concatenate(incomplete), answers.results)

    def _fit_some(self, series: Series, starts: Array, ends: Array, is_wanted: Array, answers: Answers) -> Array:
        """Fill in the results, and return the windows that sliding left in doubt."""
        first, last = int(starts[0]), int(ends[-1])
        series, starts, ends = series.take(slice(first, last)), starts - first, ends - first
        slides = is_wanted.any() and len(self.names) <= MOST_COLUMNS and is_compiled(len(starts), len(self.names))
        if not (slides and self._slider.slide(series, self._levels, starts, ends, answers)):
            answers.verdicts[:] = DOUBTFUL
        unsettled = np.flatnonzero((answers.verdicts != SOLVED) | ~is_wanted)
        for values in answers.results.values():
            values[unsettled] = np.nan
        doubtful = rest = unsettled[is_wanted[unsettled]]

        def enter(windows: Array, solved: Solved) -> Array:
            for key, values in solved.results.items():
                answers.results[key][windows] = values
            return windows[~solved.is_solved]

        # A run may have levels that one of its windows lacks.
        for longest in LONGEST_RUNS if slides and not self._levels else ():
            rest = enter(rest, self._relations.solve(series, starts[rest], ends[rest], longest))
        step = fits_at_once(self._design, sum(map(len, self._whole.totals.values())))
        for some in np.split(rest, range(step, len(rest), step)) if len(rest) else ():
            solved = self._solver.solve(window_totals(series, self._whole, starts[some], ends[some]))
            for window in enter(some, solved).tolist():
                for key, value in self._fit_singly(series.take(slice(starts[window], ends[window]))).items():
                    answers.results[key][window] = value if np.isfinite(value) else np.nan
        return doubtful

    def _fit_singly(self, series: Series) -> Results:
        sums = sum_columns(series.atoms, [], series.factors, self._design.layout.monomials)
        return self._ask(Ordinary(self._design, sums))


def _slices(stretch: Stretch) -> Iterator[slice]:
    """Yield runs of windows that are long beside a window, since each run sums its first one afresh."""
    start = 0
    while start < len(stretch.starts):
        length = stretch.bounds(slice(start, start + 1))[2].item()
        stop = min(start + max(_WINDOWS_AT_ONCE, 4 * length), len(stretch.starts))
        yield slice(start, stop)
        start = stop
