"""The exact sums of some windows, as differences of running totals."""

from dataclasses import replace

import numpy as np

from ...design.series import Series
from ...exact.batch.totals import Key, Totals, signed_digits
from ...exact.sums.numbers import Numbers
from ...exact.sums.plan import Array, Monomial
from ...exact.sums.summing import sum_runs
from ...exact.sums.sums import Sums


def window_totals(series: Series, whole: Sums, starts: Array, ends: Array) -> Totals:
    """Return the totals of windows that have rows, and whose starts and ends never fall, in each cell of the whole."""
    first, last = int(starts[0]), int(ends[-1])
    series, starts, ends = series.take(slice(first, last)), starts - first, ends - first
    columns, monomials, spans = list(series.atoms), list[Monomial](), {}
    for factors, cells in whole.totals.items():
        for cell in cells:
            # A cell's sums are those of the monomials times its indicator.
            key, within = Key(0, factors, cell), (len(columns),) if factors else ()
            columns += [Numbers(series.indicator(key.levels))] if factors else []
            spans[key] = slice(len(monomials), len(monomials) + len(whole.monomials[factors]))
            monomials += [(*monomial, *within) for monomial in whole.monomials[factors]]
    is_bound = np.zeros(last - first + 1, bool)
    is_bound[starts] = is_bound[ends] = True
    runs, denominators = sum_runs(columns, np.flatnonzero(is_bound), tuple(monomials))
    running = np.zeros((len(runs) + 1, *runs.shape[1:]), np.int64)
    np.cumsum(signed_digits(runs), axis=0, out=running[1:])
    places = np.cumsum(is_bound) - 1
    digits = running[places[ends]]
    digits -= running[places[starts]]
    like = replace(whole, denominators=denominators[: len(series.atoms)])
    return Totals((like,), {key: digits[:, span] for key, span in spans.items()})
