"""The sums are exact, whichever engine takes them and however the rows are arranged."""

import math
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np
import pytest
from conftest import posix_only
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import Oracle, nearest_root, typed
from threadpoolctl import threadpool_info, threadpool_limits

import sixsums
from sixsums.exact.algebra.rounding import root, roots
from sixsums.exact.kernel import engine as kernel
from sixsums.exact.sums import decimals, engines, plain, summing
from sixsums.exact.sums.cells import Labels
from sixsums.exact.sums.numbers import Numbers

LINE = ((), (0,), (1,), (0, 0), (0, 1), (1, 1))
HIGHER = ((), (1,), (0, 0, 1), (0, 0, 0, 1, 1), (1, 1, 1, 1, 1, 1))
finite = st.floats(allow_nan=False, allow_infinity=False)
short_decimals = st.builds(lambda m, k: float(f"{m}e{k}"), st.integers(1 - 10**15, 10**15 - 1), st.integers(-335, 290))


def sums_by(engine, columns, monomials, groups=()):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "engine", lambda work: engine)
        return summing.sum_columns([replace(column) for column in columns], groups, [], {(): monomials})


def assert_exact(columns, monomials, meaning=Fraction):
    values = [[meaning(value) for value in column.values.tolist()] for column in columns]
    rows = list(zip(*values, strict=True))
    expected = [sum(math.prod(row[k] for k in monomial) for row in rows) for monomial in monomials]
    for engine in (plain, kernel):
        sums = sums_by(engine, columns, monomials)
        assert [sums.total(monomial) for monomial in monomials] == expected
        assert [sums.extent(k)[:2] for k in range(2)] == [
            (float(c.values.min()), float(c.values.max())) for c in columns
        ]


@given(st.lists(st.tuples(finite, finite), min_size=1, max_size=40))
@example([(1e300, 1e-300), (1e-300, 1e300), (5e-324, -sys.float_info.max), (-0.0, 0.0)])
def test_any_finite_floats(rows):
    assert_exact([Numbers(np.array(column)) for column in zip(*rows, strict=True)], LINE + HIGHER[2:])


@given(
    st.lists(
        st.tuples(st.integers(-(2**63), 2**63 - 1), st.floats(width=32, allow_nan=False, allow_infinity=False)),
        min_size=1,
    )
)
def test_int64_beside_float32(rows):
    x, y = zip(*rows, strict=True)
    assert_exact([Numbers(np.array(x, np.int64)), Numbers(np.array(y, np.float32))], LINE + HIGHER[2:])


@given(
    st.lists(st.tuples(short_decimals | finite, st.decimals(-1000, 1000, places=3).map(float)), min_size=1, max_size=12)
)
@example([(1e23, 0.1), (5e-324, 0.2), (999999999999999.0, 0.3), (1e15, 1e-22), (1.5e-23, 0.1 + 0.2), (1e-8, 0.0)])
def test_typed_decimals(rows):
    assert_exact(
        [Numbers(np.array(column), decimal=True) for column in zip(*rows, strict=True)], LINE + HIGHER[2:4], typed
    )


@pytest.mark.parametrize("engine", [plain, kernel])
def test_the_decimal_rule_at_every_magnitude(engine, monkeypatch):
    monkeypatch.setattr(engines, "engine", lambda work: engine)
    random = np.random.default_rng(0)
    texts = [f"{m}e{k}" for k in range(-330, 294) for m in (1, 999999999999999, *random.integers(1, 10**15, 2))]
    values = np.array([float(text) for text in texts])
    values = np.concatenate([values, np.nextafter(values, 0), np.nextafter(values, np.inf)])
    assert Numbers(values, decimal=True).fractions() == [typed(value) for value in values.tolist()]
    differing = np.array([value for value in values.tolist() if typed(value) != value])
    assert decimals.may_be_decimal(np.concatenate([differing, -differing])).all()


def spiked(random, rows):
    values = random.normal(size=rows)
    values[random.integers(0, rows, 6)] = [1e300, 1e-300, 5e-324, 1e-12, 40.0, -1e9]
    return values


KINDS = {
    "normal": lambda random, rows: random.normal(size=rows),
    "lognormal": lambda random, rows: random.lognormal(0, 3, rows),
    "spiked": spiked,
    "wide": lambda random, rows: random.normal(size=rows) * 10.0 ** random.integers(-60, 60, rows),
    "growing": lambda random, rows: random.normal(size=rows) * np.geomspace(1e-3, 1e6, rows),
    "largest limbs": lambda random, rows: np.full(rows, 1 - 2.0**-24 - 2.0**-48 - 2.0**-53),
    "large sums of limbs": lambda random, rows: (
        random.integers(2**23 - 2**18, 2**23, (rows, 2)) @ [1, 2**24] + (random.integers(1, 2**14, rows) << 48)
    ),
    "whole": lambda random, rows: random.integers(-(2**40), 2**40, rows).astype(float),
    "extreme integers": lambda random, rows: random.choice([-(2**63), 2**63 - 1, 2**23, -1], rows),
    "float32": lambda random, rows: random.normal(size=rows).astype(np.float32),
    "strided": lambda random, rows: random.normal(size=(rows, 3))[::-1, 1],
    "unaligned": lambda random, rows: np.frombuffer(b"." + random.normal(size=rows).tobytes(), offset=1),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_kernel_equals_plain_integers_over_many_blocks(kind):
    random, rows = np.random.default_rng(1), 40_037
    columns = [Numbers(KINDS[kind](random, rows)), Numbers(KINDS[kind](random, rows))]
    groups = [Labels(random.geometric(0.3, rows) - 1, [str(k) for k in range(99)])]
    for monomials, by in ((LINE, ()), (HIGHER, ()), (LINE, groups)):
        compiled, expected = (sums_by(engine, columns, monomials, by) for engine in (kernel, plain))
        assert compiled == expected
        assert compiled.extents == expected.extents


@pytest.mark.parametrize(
    "kinds",
    [
        ["normal"] * 7,
        ["normal"] * 17,
        ["normal", "normal", "lognormal", "whole", "normal", "spiked"] * 4,
        ["normal", "extreme integers", "large sums of limbs"] * 6,
    ],
)
def test_the_kernel_equals_plain_integers_on_many_columns(kinds):
    random = np.random.default_rng(5)
    columns = [Numbers(KINDS[kind](random, 2500)) for kind in kinds]
    columns += [Numbers(random.integers(-99, 99, 2500)) for _ in range(4)]
    monomials = tuple(m for degree in range(3) for m in combinations_with_replacement(range(len(columns)), degree))
    assert sums_by(kernel, columns, monomials) == sums_by(plain, columns, monomials)


@pytest.mark.parametrize("late", [0.5, 0.123456789, 1e15, 123456789012345.0, 0.1 + 0.2, 1e-30, -1e300])
def test_a_late_value_that_does_not_suit_the_places_of_the_first(late):
    values = np.r_[np.arange(-300, 300) / 100, late, 0.25]
    assert_exact([Numbers(values, decimal=True), Numbers(values[::-1], decimal=True)], LINE, typed)


def test_a_few_decimals_among_full_precision_floats():
    x, y = np.random.default_rng(17).lognormal(0, 9, size=(2, 9000)) * [[1], [-1]]
    x[::13] = [float(f"{value:.15g}") for value in x[::13]]
    assert Numbers(y, decimal=True).is_mostly_binary
    assert_exact([Numbers(x, decimal=True), Numbers(y, decimal=True)], LINE, typed)


def test_products_of_hundreds_of_limbs():
    values = np.array([1.5e-300, 7.25e290, 0.1, 3.3e-150] * 3)
    assert_exact([Numbers(values, decimal=True), Numbers(values[::-1], decimal=True)], ((), (0, 0, 0, 1, 1, 1)), typed)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_is_noticed_in_any_block(bad):
    x, y = np.random.default_rng(2).normal(size=(2, 9000))
    for row in (0, 700, 5000, 8999):
        spoiled = y.copy()
        spoiled[row] = bad
        with pytest.raises(ArithmeticError):
            sums_by(kernel, [Numbers(x), Numbers(spoiled)], LINE)


@given(st.integers(0, 10**400), st.integers(1, 10**400))
@example((2**53 + 1) ** 2, 1)
@example((2**53 + 1) ** 2 + 1, 1)
@example((2**53 + 3) ** 2, 2**2300)
def test_roots_are_rounded_once(numerator, denominator):
    expected = nearest_root(Fraction(numerator, denominator))
    assert root(numerator, denominator) == expected
    if numerator:
        assert roots(np.array([numerator], object), np.array([denominator], object))[0] == expected


@given(st.integers(2**52, 2**53 - 1), st.integers(-(2**48), 2**48), st.integers(1, 10**40), st.integers(0, 5))
def test_roots_near_a_tie_are_rounded_once(below, offset, denominator, shift):
    numerator = ((2 * below + 1) ** 2 + offset) * denominator << 2 * shift
    found = roots(np.array([numerator, 1], object), np.array([denominator, 4], object))
    assert found.tolist() == [nearest_root(Fraction(numerator, denominator)), 0.5]


@pytest.mark.parametrize("predictors", [1, 2, 5, 9, 24])
def test_results_are_the_nearest_floats_to_the_exact_ones(predictors):
    random = np.random.default_rng(predictors)
    x, y = random.integers(-999, 999, (40, predictors)) / 8 + 100, random.normal(size=40)
    oracle = Oracle([[1] * 40, *([*map(Fraction, column)] for column in x.T)], [*map(Fraction, y)])
    fit = sixsums.fit(x=x, y=y)
    assert list(fit.coef.values()) == [float(value) for value in oracle.coef]
    assert list(fit.std_error.values()) == oracle.std_errors()
    assert (fit.rss, fit.sigma) == (float(oracle.rss), nearest_root(oracle.rss / oracle.df))
    assert list(fit.exact.values()) == oracle.coef


@given(st.lists(st.tuples(finite, short_decimals, finite), min_size=2, max_size=25), st.randoms())
def test_shuffled_equals_sorted_and_merged_equals_whole(rows, random):
    def fitted(rows):
        return sixsums.fit(dict(zip("aby", map(list, zip(*rows, strict=True)), strict=True)), "y ~ a + b")

    whole, shuffled, cut = fitted(sorted(rows)), random.sample(rows, len(rows)), random.randrange(1, len(rows))
    for other in (fitted(shuffled), fitted(shuffled[:cut]) + fitted(shuffled[cut:])):
        assert other == whole
        assert other.to_dict(exact=True) == whole.to_dict(exact=True)


@pytest.fixture(scope="module")
def many_rows():
    x, noise = np.random.default_rng(3).normal(size=(2, 1_200_000))
    return {"x": x, "y": x + noise}


def test_threads_change_no_bit(many_rows):
    results = [sixsums.fit(many_rows, threads=threads).to_dict(exact=True) for threads in (1, 2, 7)]
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("share", [0.03, 0.9])
def test_rows_with_gaps_count_as_if_they_were_not_there(many_rows, share):
    random = np.random.default_rng(6)
    data = {name: np.where(random.random(len(values)) < share, np.nan, values) for name, values in many_rows.items()}
    data["x"][300_000:900_000] = np.nan
    complete = ~np.isnan(data["x"] + data["y"])
    fit = sixsums.fit(data)
    assert fit == sixsums.fit({name: values[complete] for name, values in data.items()})
    assert fit.dropped == np.count_nonzero(~complete)
    last = np.flatnonzero(complete)[-1]
    data["y"][last] = np.inf
    with pytest.raises(sixsums.DataError, match=f"row {last + 1:,}, column"):
        sixsums.fit(data)


def test_the_data_are_not_copied(many_rows):
    sixsums.fit(many_rows).to_dict()
    tracemalloc.start()
    sixsums.fit(many_rows, threads=2).to_dict()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < many_rows["x"].nbytes / 4


def test_calls_from_several_threads(many_rows):
    def results(degree):
        return sixsums.fit(many_rows, degree=degree).to_dict()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(results, [1, 7] * 3)) == [results(1), results(7)] * 3


def test_the_threads_of_the_linear_algebra_are_left_as_they_were(many_rows):
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        list(pool.map(lambda _: sixsums.fit(many_rows, se="HC3").to_dict(), range(4)))
        assert [library for library in before if library not in threadpool_info()] == []


SCRIPT = """
import os, sys, numpy as np, sixsums
x, y = np.random.default_rng(4).lognormal(size=(2, 700_000))
def results():
    return [sixsums.fit(x=x, y=y, degree=degree).exact for degree in (1, 3)]
"""


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT + code], env=os.environ | environment, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@posix_only
def test_after_a_fork():
    python("before = results()\nif not os.fork(): os._exit(results() != before)\nsys.exit(os.wait()[1] != 0)")


def test_without_a_writable_cache_and_without_avx512_the_bits_are_the_same(write):
    nowhere = str(write("") / "cache")
    elsewhere = python("print(results(), 'numba' in sys.modules)", XDG_CACHE_HOME=nowhere, NUMBA_CPU_NAME="generic")
    assert elsewhere == python("print(results(), True)")


def test_a_small_input_never_waits_for_the_compiler(tmp_path):
    code = "sixsums.fit(x=x[:2000], y=y[:2000]).to_dict(); print('numba' in sys.modules)"
    assert python(code, XDG_CACHE_HOME=str(tmp_path)) == "False\n"


def test_once_compiled_the_kernel_loads_without_numba():
    assert python("results(); print('numba' in sys.modules, 'llvmlite' in sys.modules)") == "False True\n"
