"""The sums of many cells, held as arrays, are those of Python's own integers."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from sixsums.exact.kernel import engine as kernel
from sixsums.exact.sums import engines, long_integers, plain
from sixsums.exact.sums.cells import Labels
from sixsums.exact.sums.numbers import Numbers
from sixsums.exact.sums.summing import sum_columns, sum_runs

LINE = ((), (0,), (1,), (0, 0), (0, 1), (1, 1))


@pytest.fixture(params=[plain, kernel], ids=["plain", "kernel"])
def engine(request, monkeypatch):
    monkeypatch.setattr(engines, "engine", lambda work: request.param)


@pytest.mark.parametrize("monomials", [LINE, ((), (1,), (0, 0, 1)), ((),)])
def test_sums_over_runs_are_exact(engine, monomials):
    random = np.random.default_rng(1)
    bounds = np.cumsum([0, 1, 1, 2, 700, 1, 33, 5])
    columns = [Numbers(random.normal(size=bounds[-1])), Numbers(random.normal(size=bounds[-1]).round(2), decimal=True)]
    digits, denominators = sum_runs(columns, bounds, monomials)
    rows = list(zip(*(column.fractions() for column in columns), strict=True))
    assert digits.dtype == np.uint32
    for found, (start, stop) in zip(digits, pairwise(bounds), strict=True):
        for total, monomial in zip(long_integers.to_integers(found), monomials, strict=True):
            expected = sum(math.prod(row[k] for k in monomial) for row in rows[start:stop])
            assert Fraction(total, math.prod(denominators[k] for k in monomial)) == expected


@pytest.mark.parametrize("bounds", [[0], [1, 4], [0, 5], [0, 2, 2, 4]])
def test_bounds_that_do_not_divide_the_rows_are_refused(bounds):
    with pytest.raises(ValueError, match="must rise"):
        sum_runs([Numbers(np.ones(4))], np.array(bounds), ((), (0,)))


def test_the_digits_of_cells_are_their_totals(engine):
    random = np.random.default_rng(2)
    groups = Labels(random.integers(3, size=50), ["a", "b", "c"])
    totals = sum_columns([Numbers(column) for column in random.normal(size=(2, 50))], [groups], [], {(): LINE}).totals
    assert list(map(long_integers.to_integers, totals[()].digits())) == list(totals[()].values())
