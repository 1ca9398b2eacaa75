"""The sums of many cells, held as arrays, are those of Python's own integers."""

import math
import pickle
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sixsums.exact.kernel import engine as kernel
from sixsums.exact.sums import engines, long_integers, plain
from sixsums.exact.sums.cells import Keys, Labels, sort_into_cells
from sixsums.exact.sums.names import TextNames, WholeNames, as_text
from sixsums.exact.sums.numbers import Numbers
from sixsums.exact.sums.plan import Multiples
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


def _keys(random, form, count, width):
    """Return distinct cells, with their names in some form. The forms spell the same names, but for the words."""
    numbers = np.array([*range(-5, 600), 2**63 - 1, -(2**63)] if "sparse" in form else range(-5, 600))
    levels = []
    for size in (len(numbers), 3, 400)[:width]:
        names = WholeNames(random.permutation(numbers[-size:]))
        if "whole" not in form:
            names = [*list(names)[1:], "007", "é"]
        levels.append(
            Labels(random.integers(len(names), size=count), TextNames(as_text(names)) if form == "text" else names)
        )
    return sort_into_cells(levels, count).cells


FORMS = ("whole", "sparse whole", "text", "list")


@pytest.mark.parametrize(("first", "second"), list(product(FORMS, FORMS)))
def test_cells_are_found_and_united_as_tuples_are(first, second):
    random = np.random.default_rng(3)
    for width, count in product((1, 2, 3), (1, 30, 3000)):
        own, other = _keys(random, first, 2000, width), _keys(random, second, count, width)
        places = {cell: place for place, cell in enumerate(own)}
        # Often enough for every way of searching.
        for _ in range(10 if count == 30 else 1):
            assert own.places_of(other).tolist() == [places.get(cell, -1) for cell in other]
        cells, found = own.united(other)
        assert list(cells) == list(dict.fromkeys([*own, *other]))
        assert list(cells.take(found)) == list(other)
        assert all(len(set(labels.names)) == len(labels.names) for labels in cells.levels)
        strangers = [("+1",) * width, ("9" * 19,) * width, ("-0",) * width, ("1",) * (width + 1)]
        for cell in [*strangers, own[-1], *list(other)[:30]]:
            assert own.place(cell) == places.get(cell, -1)


def test_a_row_with_a_missing_level_has_no_cell():
    cells = Keys.of([("a", "x"), ("a", "y"), ("b", "x")])
    rows = [Labels(np.array([0, 0, -1, 1, 2]), ["b", "a", "c"]), Labels(np.array([0, -1, 0, 1, 0]), ["x", "y"])]
    assert cells.places_of_rows(rows).tolist() == [2, -1, -1, 1, -1]


edges = st.builds(
    lambda k, sign, step: sign * 2**k + step, st.integers(0, 130), st.sampled_from([1, -1]), st.integers(-1, 1)
)
pairs = st.lists(edges | st.integers(), min_size=2, max_size=2)
parts = st.tuples(st.lists(st.tuples(st.integers(0, 2), pairs), min_size=1, max_size=5), st.none() | pairs)


@given(st.lists(parts, min_size=1, max_size=3))
@example([([(0, [-(2**31), 1])], [-1, 1])])
@example([([(0, [2**30 - 1, 1])] * 5, None)])
def test_long_integers_are_scaled_and_added_exactly(given_parts):
    expected, multiples = [0] * 6, []
    for rows, scales in given_parts:
        for (place, row), k in product(rows, range(2)):
            expected[2 * place + k] += row[k] * (scales[k] if scales else 1)
        digits = long_integers.as_digits([number for _, row in rows for number in row], 2)
        multiples.append(Multiples(digits, np.array([place for place, _ in rows]), scales))
    most = sum(len(rows) for rows, _ in given_parts)
    for engine in (plain, kernel):
        assert long_integers.as_list(engine.add_up(multiples, 3, 2, most)) == expected


def test_parts_add_up_to_the_whole_and_subtract_from_it(engine):
    random = np.random.default_rng(4)
    x, y = random.normal(size=900), random.normal(size=900)
    # Each part has units of its own, and some groups of its own.
    x[:300], y[300:600] = x[:300].round(3), y[300:600] * 1e-40
    codes = np.arange(900) // 3 + random.integers(40, size=900)

    def summed(rows):
        groups = Labels(codes[rows], WholeNames(np.arange(400)))
        return sum_columns([Numbers(x[rows], decimal=True), Numbers(y[rows])], [groups], [], {(): LINE})

    first, second, third, whole = map(summed, (slice(300), slice(300, 600), slice(600, None), slice(None)))
    merged = pickle.loads(pickle.dumps(third + first + second))
    assert merged == whole
    assert dict(merged.extents) == dict(whole.extents)
    assert list(merged.extents) == list(merged.totals[()])
    assert first + second != whole
    assert whole + first != whole
    assert whole + first - first == whole
    group = (str(codes[450]),)
    assert merged.of_group(group).total((0, 1)) == summed(codes == codes[450]).total((0, 1))
    assert merged.total((1,)) == sum(map(Fraction, y))
    assert merged.totals[()].counts().tolist() == [row[0] for row in merged.totals[()].values()]


def test_a_total_whose_digits_are_all_ones_is_long_enough(engine):
    for power in range(64, 100):
        digits, _ = sum_runs([Numbers(np.array([1.0, -(2.0**power)]))], np.arange(3), ((), (0,)))
        assert long_integers.to_integers(digits) == [1, 1, 1, -(2**power)]


@pytest.mark.parametrize("size", [5, 3000, 70_000])
@pytest.mark.parametrize("arrangement", ["shuffled", "sorted", "sorted but for the end"])
def test_the_kernel_sorts_rows_into_cells(size, arrangement, monkeypatch):
    monkeypatch.setattr(engines, "engine", lambda work: kernel)
    random = np.random.default_rng(size)
    codes = random.integers(size, size=5000, dtype=np.int32 if size == 3000 else np.int64)
    if arrangement != "shuffled":
        codes[: None if arrangement == "sorted" else -9].sort()
    groups, values = Labels(codes, WholeNames(np.arange(size))), random.integers(1000, size=(5000, 2))
    columns = [Numbers(values[:, 0]), Numbers(values[:, 1].astype(np.float32))]
    totals = sum_columns(columns, [groups], [], {(): ((), (0, 1))}).totals[()]
    used = np.unique(codes)
    assert list(totals) == [(str(code),) for code in used]
    assert totals.column(0) == np.bincount(codes)[used].tolist()
    assert totals.column(1) == np.bincount(codes, values.prod(axis=1))[used].tolist()
    assert np.array_equal(sort_into_cells([groups], 5000).order(), np.argsort(codes, kind="stable"))


@pytest.mark.parametrize("codes", [[-1], [0, 1, -1], [1, 0, 2], [0, 2]])
def test_a_code_without_a_name_is_refused(engine, codes):
    for kind in (np.int32, np.int64):
        with pytest.raises(ValueError, match="has no name"):
            sort_into_cells([Labels(np.array(codes, kind), ["a", "b"])], len(codes))
