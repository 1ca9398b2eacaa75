"""Where bounds cannot settle a rounding or a rank, exact arithmetic does. Values are planted where that happens."""

import random
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from oracle import Oracle, dot, inverse, nearest_root
from sympy.solvers.diophantine.diophantine import sum_of_four_squares

import sixsums
from sixsums.exact.algebra import large
from sixsums.exact.algebra.rounding import root, roots

ROWS = 64
# Hadamard's vectors: orthogonal, of length 8, and the first is the constant.
AXES = np.array([[(-1) ** (i & j).bit_count() for j in range(ROWS)] for i in range(ROWS)], object)
# Balls start at 7 coefficients, a first guess in float64 at 16, and the elimination of orthogonal columns at 32.
SIZES = [7, 16, 32]
HAIR = Fraction(1, 2**200)
# Each is halfway between two floats. The first rounds down to the even one, and the second up.
TIES = [2**53 + 1, 2**53 + 3]
NEAR_TIES = {"down": (TIES[0], 0), "up": (TIES[1], 0), "above": (TIES[0], HAIR), "below": (TIES[1], -HAIR)}
near_ties = pytest.mark.parametrize(("tie", "hair"), NEAR_TIES.values(), ids=NEAR_TIES)
sizes = pytest.mark.parametrize("size", SIZES)


def vector(coordinates):
    return tuple(np.array(coordinates, object) @ AXES[: len(coordinates)])


@cache
def design(size):
    """Column k lies in the first k + 1 axes, and is 3 along the last of them. Of 32, half are orthogonal."""
    draw, orthogonal = random.Random(size).randint, 16 if size == 32 else 0
    return vector([1]), *(vector([*(draw(1, 4) * (k >= orthogonal) for _ in range(k)), 3]) for k in range(1, size))


def nearly_dependent(size, closeness):
    """The last column is within about 2^−closeness of a multiple of the one before."""
    *others, last = design(size)
    return *others, tuple(a + b * 2**closeness for a, b in zip(last, others[-1], strict=True))


def gram_of(columns):
    return (np.array(columns, object) @ np.array(columns, object).T).tolist()


@cache
def bread_of(columns):
    return inverse(gram_of(columns))


def fit(columns, y, **options):
    """Fit through the public API. A column that no float holds is given as an exact sum of several."""
    data, terms = {}, []
    for k, column in enumerate([y, *columns[1:]]):
        if all(type(value) is int and abs(value) < 2**63 for value in column):
            data[f"x{k}"] = np.array(column)
            terms.append(f"x{k}")
            continue
        rest, parts = list(map(Fraction, column)), []
        while any(rest):
            parts.append(f"x{k}_{len(parts)}")
            data[parts[-1]] = np.array(rest, float)
            rest = [value - Fraction(float(value)) for value in rest]
        terms.append(f"I({' + '.join(parts)})")
    return sixsums.fit(data, f"{terms[0]} ~ {' + '.join(terms[1:])}", floats="binary", **options)


def assert_rounded_once(columns, y):
    bread, right = bread_of(columns), [dot(column, y) for column in columns]
    coef, df = [dot(row, right) for row in bread], ROWS - len(columns)
    rss, tss = dot(y, y) - dot(coef, right), dot(y, y) - right[0] ** 2 / ROWS
    found = fit(columns, y)
    # As text, so that -0.0 is not taken for 0.0.
    assert list(map(repr, found.coef.values())) == [repr(float(value)) for value in coef]
    assert list(found.std_error.values()) == [nearest_root(rss / df * row[k]) for k, row in enumerate(bread)]
    assert (found.rss, found.sigma, found.r2) == (float(rss), nearest_root(rss / df), float(1 - rss / tss))
    assert found.adj_r2 == float(1 - rss / df / (tss / (ROWS - 1)))
    assert found.f == (float((tss - rss) / (len(columns) - 1) / (rss / df)) if rss else None)
    return found


def response(columns, coef, residual=(5, 7)):
    errors = vector([*[0] * len(columns), *residual])
    return [dot(row, coef) + error for row, error in zip(zip(*columns, strict=True), errors, strict=True)]


def of_length(square, count, hair=0):
    """Coordinates whose squares add up to this, or to slightly more or less as the hair is."""
    *small, largest = map(int, sorted(sum_of_four_squares(square)))
    return [*small, largest + hair, *[0] * (count - 4)]


@sizes
def test_bounds_alone_settle_an_ordinary_fit(size, monkeypatch):
    """Otherwise the tests below would pass without meeting a guard."""
    monkeypatch.setattr(large, "solve", lambda *_: pytest.fail("solved exactly"))
    assert_rounded_once(design(size), vector(random.Random(size).sample(range(1000), ROWS)))


@sizes
@near_ties
def test_a_coefficient_near_a_tie(size, tie, hair):
    assert_rounded_once(design(size), response(design(size), [*range(1, size), Fraction(tie + hair, 2**53)]))


@sizes
@near_ties
def test_a_standard_error_near_a_tie(size, tie, hair):
    found = assert_rounded_once(design(size), vector([*range(1, size + 1), *[3 * (tie + hair)] * (ROWS - size)]))
    assert list(found.std_error.values())[-1] == float(tie + hair)


@sizes
@near_ties
@pytest.mark.parametrize("name", ["rss", "sigma", "r2", "f"])
def test_a_statistic_near_a_tie(name, size, tie, hair):
    df = ROWS - size
    explained, residual, scale = {
        "rss": (range(1, size), of_length(tie, df, hair), 64),
        "sigma": (range(1, size), [tie + hair] * df, 8),
        "r2": (of_length(tie, size - 1, hair), of_length(2**54 - tie, df), 2.0**-54),
        "f": (of_length(tie * (size - 1), size - 1, hair), [1] * df, 1),
    }[name]
    found = assert_rounded_once(design(size), vector([1, *explained, *residual]))
    assert getattr(found, name) == float(tie + hair) * scale


@sizes
@near_ties
def test_an_inflation_factor_near_a_tie(size, tie, hair):
    last = vector([3 * value for value in (0, *of_length(tie - 1, size - 2, hair), 1)])
    found = fit((*design(size)[:-1], last), vector(range(ROWS)))
    assert list(found.vif().values())[-1] == float(tie + hair)


@sizes
@pytest.mark.parametrize("residual", [(), (HAIR,), (5, 7)], ids=["perfect", "nearly perfect", "noisy"])
@pytest.mark.parametrize("least", [0, 1])
def test_zeros_among_the_coefficients_or_the_residuals(size, residual, least):
    assert_rounded_once(design(size), response(design(size), [least + k % 3 for k in range(size)], residual))


@sizes
def test_a_zero_whose_bounds_both_underflow_has_no_sign_and_no_warning(size):
    *others, last = design(size)
    columns = (*others, tuple(value * 2**500 for value in last))
    y = [value / 2**500 for value in response(columns, [*range(1, size), 0])]
    assert not any("range of float64" in warning for warning in assert_rounded_once(columns, y).warnings)


def dropped(columns):
    return [k for k, value in enumerate(fit(columns, vector(range(ROWS))).coef.values()) if value is None]


@sizes
def test_a_column_is_dropped_if_it_depends_on_earlier_ones_exactly_or_within_its_rounding(size):
    columns = design(size)
    a, b, new = (np.array(column) for column in (columns[1], columns[2], AXES[size].tolist()))
    assert dropped((*columns[:3], (a - 2 * b).tolist(), *columns[3:])) == [3]
    assert dropped((*columns, a / 7 + b / 11 + new * 1e-15)) == [size]
    assert dropped((*columns, a / 7 + b / 11 + new * 1e-12)) == []


@sizes
def test_a_column_that_vanishes_modulo_the_prime_is_kept(size):
    columns = (*design(size)[:-1], vector([*[0] * (size - 1), large._PRIME]))
    assert_rounded_once(columns, vector(range(ROWS)))


@sizes
def test_the_later_of_two_columns_is_dropped_though_the_earlier_vanishes_modulo_the_prime(size):
    assert dropped((*design(size), vector([*[0] * size, large._PRIME]), vector([*[0] * size, 1]))) == [size + 1]


def test_a_column_lost_in_rounding_is_dropped_after_two_whose_rounding_cancels():
    """The two give an enormous risk. The later columns are orthogonal to them, and add too little to change a float."""
    draws = np.random.default_rng(2).random((5, 8))
    a, (b, c, d, e), y = draws[0].repeat(8), np.tile(draws[1:], 8), np.arange(ROWS)
    data = {"y": y, "a": a, "b": b, "c": c, "d": d, "e": e, "k": y // 8, "lost": b / 7 + c / 11}
    found = sixsums.fit(data, "y ~ a + I(a + k * 1e-40) + b + c + d + e + lost")
    assert [name for name, value in found.coef.items() if value is None] == ["lost"]


@pytest.mark.parametrize("closeness", [35, 55, 70, 120])
def test_robust_errors_and_f_get_more_bits_where_the_sandwich_cancels(closeness):
    columns, y = nearly_dependent(7, closeness), random.Random(3).sample(range(1000), ROWS)
    found, oracle = fit(columns, y, se="HC0", keep_all=True), Oracle(columns, y)
    scores = [[e * pull for pull in row[1:]] for e, row in zip(oracle.residuals, oracle.pulls(), strict=True)]
    slopes, weights = oracle.coef[1:], inverse(gram_of(list(zip(*scores, strict=True))))
    assert list(found.std_error.values()) == pytest.approx(oracle.robust_errors(0), rel=1e-12, abs=0)
    assert found.f == pytest.approx(float(dot(slopes, [dot(row, slopes) for row in weights]) / 6), rel=1e-10)


def test_a_group_with_a_column_lost_in_rounding_is_not_summarised_with_the_others():
    a, b, y = np.random.default_rng(1).random((3, 20))
    b[:10] = a[:10] / 7
    fits = sixsums.fit_groups({"g": ["p"] * 10 + ["q"] * 10, "a": a, "b": b, "y": y}, "y ~ a + b", by="g")
    assert [row["b"] is None for row in fits.to_dicts()] == [True, False]


@sizes
@pytest.mark.parametrize(("closeness", "scale"), [(0, 0), (12, 0), (22, 0), (40, 0), (100, 0), (0, 1008), (0, 1100)])
def test_bounds_hold_the_inverse_and_are_narrow(size, closeness, scale):
    """Adding a multiple of one column to another changes just one entry on the diagonal of the inverse."""
    exact, gram = bread_of(design(size)), gram_of(nearly_dependent(size, closeness))
    diagonal = [row[k] for k, row in enumerate(exact)]
    diagonal[-2] += 4**closeness * exact[-1][-1] - 2 * 2**closeness * exact[-1][-2]
    gram, diagonal = [[entry << scale for entry in row] for row in gram], [value / 2**scale for value in diagonal]
    balls, bounds = large.ball_inverse(gram, 72)[0].diagonal(), large.LargeInverse(gram).diagonal
    for value, ball, (low, high, denominator) in zip(diagonal, balls, bounds, strict=True):
        middle, radius = (int(m) * Fraction(2) ** int(e) for m, e in (ball.mid().man_exp(), ball.rad().man_exp()))
        assert abs(middle - value) <= radius <= value / 2**70
        assert low <= value * denominator <= high


@pytest.mark.parametrize(("tie", "hair"), [*NEAR_TIES.values(), (TIES[0], 1)], ids=[*NEAR_TIES, "clear"])
@pytest.mark.parametrize("exponent", [-1000, -53, 0, 900])
def test_a_root_near_a_tie_or_near_the_ends_of_the_range(tie, hair, exponent):
    value = (tie + hair) * Fraction(2) ** exponent
    top, bottom = (value**2).as_integer_ratio()
    assert root(top, bottom) == roots(np.array([top], object), np.array([bottom], object))[0] == float(value)
