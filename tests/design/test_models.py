"""Formulas, categories, weights, units, and what is dropped or undefined."""

from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import CARS
from oracle import Oracle, typed

import sixsums
from sixsums import DataError, ModelError, UsageError

random = np.random.default_rng(5)
DATA = {
    **{name: np.round(random.uniform(1, 9, 36), 2).tolist() for name in ("y", "a", "b", "c")},
    "g": list("uvw") * 12,
    "h": list("ppqq") * 9,
}


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ a + b + a", "Intercept a b"),
        ("y ~ a:b + c", "Intercept c a:b"),
        ("y ~ a*b - a:b", "Intercept a b"),
        ("y ~ (a + b + c)^2", "Intercept a b c a:b a:c b:c"),
        ("y ~ (a + b)**2", "Intercept a b a:b"),
        ("y ~ a/b", "Intercept a a:b"),
        ("y ~ . - c - h", "Intercept a b g[v] g[w]"),
        ("y ~ 0 + a", "a"),
        ("y ~ a - 1", "a"),
        ("y ~ -1 + a", "a"),
        ("y ~ 1", "Intercept"),
        ("y ~ 0 + g + h", "g[u] g[v] g[w] h[q]"),
        ("y ~ a:g", "Intercept a:g[u] a:g[v] a:g[w]"),
        ("y ~ a*g", "Intercept a g[v] g[w] a:g[v] a:g[w]"),
        ("y ~ a:h + h", "Intercept h[q] a:h[p] a:h[q]"),
        ("y ~ g/a", "Intercept g[v] g[w] g[u]:a g[v]:a g[w]:a"),
        ("y ~ h*g", "Intercept h[q] g[v] g[w] h[q]:g[v] h[q]:g[w]"),
        ("y ~ C(g, Treatment('w'))", "Intercept g[u] g[v]"),
        ("y ~ C(g, Treatment(reference='v'))", "Intercept g[u] g[w]"),
        ("y ~ relevel(factor(g), ref = 'v')", "Intercept g[u] g[w]"),
        ("y ~ I(a^2) + I(a**3) + np.log(b) + sqrt(c)", "Intercept a^2 a^3 log(b) sqrt(c)"),
        ("y ~ poly(a, 2, raw=TRUE)", "Intercept a a^2"),
        ("Y ~ `a` + Q('b')", "Intercept a b"),
    ],
)
def test_terms_are_those_of_r(formula, terms):
    fit = sixsums.fit(DATA, formula)
    assert list(fit.coef) == terms.split()
    assert sixsums.fit(DATA, fit.formula).to_dict() == fit.to_dict()


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("I(a*1.61 - b/3)", lambda a, b: typed(a) * Fraction("1.61") - typed(b) / 3),
        ("I(-a^2 + 2^-1*b)", lambda a, b: -(typed(a) ** 2) + typed(b) / 2),
        ("I((a - 5)^3 * b)", lambda a, b: (typed(a) - 5) ** 3 * typed(b)),
        ("I(a - (b - 1) - 2)", lambda a, b: typed(a) - typed(b) - 1),
        ("I(a/b)", lambda a, b: Fraction(a / b)),
        ("I(2/a*b)", lambda a, b: Fraction(2 / a) * typed(b)),
        ("I(sqrt(a)^2*b)", lambda a, b: Fraction(a**0.5) ** 2 * typed(b)),
        ("abs(a - b)", lambda a, b: Fraction(abs(a - b))),
        ("I(a > 4)", lambda a, b: Fraction(a > 4)),
    ],
)
def test_arithmetic_is_exact_where_promised(term, value):
    oracle = Oracle([[1] * 36, list(map(value, DATA["a"], DATA["b"]))], list(map(typed, DATA["y"])))
    fit = sixsums.fit(DATA, f"y ~ {term}")
    assert list(fit.exact.values()) == oracle.coef
    assert list(sixsums.fit(DATA, fit.formula).exact.values()) == oracle.coef


@pytest.mark.parametrize("name", ["log", "log10", "log2", "exp", "sin", "cos"])
def test_functions(name):
    computed = {"x": getattr(np, name)(DATA["a"]), "y": DATA["y"]}
    assert sixsums.fit(DATA, f"y ~ np.{name}(a)").slope == sixsums.fit(computed).slope


@pytest.mark.parametrize(
    ("formula", "words", "marked"),
    [
        ("y ~ a + a**2", "I(a**2)", "a**2"),
        ("y ~ a^2", "I(a^2)", "a^2"),
        ("y ~ 2*a", "I(2*a)", "2*a"),
        ("y ~ a +", "Expected a column", " "),
        ("y ~ a b", "operator is missing", "b"),
        ("y ~ log(a", 'Expected ")"', " "),
        ("y = a", "Write ~", "="),
        ("y ~ `a", "not closed", "`"),
        ("y ~ __import__('os')", "no function", "__import__"),
        ("y ~ I(a/0)", "divides by zero", "0"),
        ("y ~ I(a^21)", "limit of 20", "a^21"),
        ("y ~ I(a*9^9^9)", "too large", "9^9^9"),
    ],
)
def test_an_error_marks_the_bad_token(formula, words, marked):
    with pytest.raises(ModelError) as caught:
        sixsums.fit(DATA, formula)
    message, _, shown, carets = str(caught.value).splitlines()
    assert words in message
    assert "".join(sign for sign, caret in zip(shown + " ", carets, strict=False) if caret == "^") == marked


def test_limits_are_refused_with_their_cause():
    ids = {"id": [f"p{k}x" for k in range(3000)], "y": range(3000)}
    wide = {f"x{k}": [1, 2] for k in range(600)}
    for data, formula, words in [
        (ids, "y ~ id", '"id".*IDs'),
        (wide, "x0 ~ .", "500"),
        (wide, f"x0 ~ ({' + '.join(list(wide)[1:40])})^9", "500"),
        (wide, "x0 ~ I((x1 + x2 + x3 + x4 + x5 + x6)^20)", "products"),
        (DATA, "y ~ " + "(" * 99 + "a" + ")" * 99, "nested"),
        (DATA, "y ~ " + "a + " * 20_000 + "a", "characters"),
    ]:
        with pytest.raises(ModelError, match=words):
            sixsums.fit(data, formula)


def test_a_factor_of_500_levels_gives_the_group_means():
    levels, y = np.arange(5000) % 500, np.random.default_rng(6).integers(0, 99, 5000)
    fit = sixsums.fit({"g": levels, "y": y}, "y ~ C(g)")
    totals = np.bincount(levels, y).astype(int).tolist()
    assert fit.coef["g[499]"] == (totals[499] - totals[0]) / 10
    assert fit.std_error["g[7]"] == pytest.approx(fit.sigma * 0.2**0.5, rel=1e-15)


def test_levels_sort_by_value_by_code_point_or_as_declared():
    y = [1, 2, 4, 3, 7, 5]
    assert list(sixsums.fit({"g": [10, 9, 0.5] * 2, "y": y}, "y ~ C(g)").coef)[1:] == ["g[9]", "g[10]"]
    assert list(sixsums.fit({"g": list("aZb") * 2, "y": y}).coef)[1:] == ["g[a]", "g[b]"]
    sizes, order = ["lo", "hi", "mid"] * 2, ["lo", "mid", "none", "hi"]
    for g in (pd.Series(pd.Categorical(sizes, order)), pl.Series(sizes, dtype=pl.Enum(order))):
        assert list(sixsums.fit({"g": g, "y": y}).coef)[1:] == ["g[mid]", "g[hi]"]
    with pytest.raises(ModelError, match='base level "z"'):
        sixsums.fit(DATA, "y ~ C(g, base='z')")


def test_levels_that_look_alike_are_pointed_out():
    data = {"g": ["north", "North.", "south"] * 2, "y": [1, 2, 4, 3, 7, 5]}
    for fit in (sixsums.fit(data), sixsums.fit_groups(data, "y ~ 1", by="g")):
        assert fit.warnings == ['g has both "North." and "north", which count as different levels.']


def test_a_level_may_first_turn_up_in_the_last_chunk(write, small_chunks):
    rows = [("mid" if k % 2 else "north", k % 7) for k in range(3000)] + [("east", 50), ("east", 52)]
    fit = sixsums.fit(write("g,y\n" + "".join(f"{g},{y}\n" for g, y in rows)))
    assert fit.exact["Intercept"] == 51


def test_numbers_that_only_start_late_do_not_make_a_category(write, small_chunks):
    path = write("x,y\n" + "absent,1\n" * 600 + "".join(f"{k},{k % 5}\n" for k in range(700)))
    with pytest.raises(DataError, match='"absent"'):
        sixsums.fit(path)


def test_counts_are_repeated_rows():
    counts = [k % 4 for k in range(36)]
    repeated = {name: np.repeat(column, counts).tolist() for name, column in DATA.items()}
    for options in ({}, {"se": "HC3"}, {"se": "HC1"}, {"cluster": "g"}):
        ours = sixsums.fit({**DATA, "k": counts}, "y ~ a + h", counts="k", **options).to_dict()
        theirs = sixsums.fit(repeated, "y ~ a + h", **options).to_dict()
        for key in ("n", "rss", "sigma", "r2", "f", "aic", "bic"):
            assert ours[key] == theirs[key]
        for term, other in zip(ours["terms"], theirs["terms"], strict=True):
            assert term["std_error"] == pytest.approx(other["std_error"], rel=1e-12)


def test_sigma_is_rescaled_unless_it_is_absolute():
    oracle = Oracle(
        [[1] * 36, [*map(typed, DATA["a"])]], [*map(typed, DATA["y"])], [Fraction(1.0 / (s * s)) for s in DATA["b"]]
    )
    rescaled, absolute = (sixsums.fit(DATA, "y ~ a", sigma="b", absolute_sigma=flag) for flag in (False, True))
    assert list(rescaled.std_error.values()) == oracle.std_errors()
    assert rescaled.to_dict()["chi2_per_df"] == float(oracle.rss / 34)
    assert absolute.std_error["a"] == pytest.approx(float(oracle.inverse[1][1]) ** 0.5, rel=1e-15)
    assert "χ²/df" in repr(rescaled)
    assert "inverse variances" in sixsums.fit(DATA, "y ~ a", weights="1/a").summary("markdown")


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("weights", -1, "negative"),
        ("sigma", 0, "not positive"),
        ("counts", 1.5, "not a count"),
        ("sigma", 1e200, "underflows"),
        ("sigma", 1e-200, "too large"),
    ],
)
def test_a_bad_weight_names_its_row(option, value, words):
    with pytest.raises(DataError, match=f"row 3.*{words}"):
        sixsums.fit(x=[1, 2, 3, 4], y=[1, 3, 2, 5], **{option: [1, 1, value, 1]})


@pytest.mark.parametrize(
    ("where", "keep"),
    [
        ("a > 3 & b <= 7", lambda row: row.a > 3 and row.b <= 7),
        ("2 < a < 8 or not g == 'u'", lambda row: 2 < row.a < 8 or row.g != "u"),
        ("g %in% c('u', 'w')", lambda row: row.g != "v"),
        ("g not in ['u'] and log(a) != 0", lambda row: row.g != "u"),
    ],
)
def test_where_keeps_some_rows_and_counts_the_rest(where, keep):
    kept = [row.Index for row in pd.DataFrame(DATA).itertuples() if keep(row)]
    fit = sixsums.fit(DATA, "y ~ c", where=where)
    assert fit.exact == sixsums.fit({name: [DATA[name][k] for k in kept] for name in "cy"}).exact
    assert fit.to_dict()["excluded"] == 36 - len(kept)


def test_where_comes_before_a_logarithm_of_zero():
    assert sixsums.fit({"x": [0, 1, 2, 4], "y": [9, 0, 1, 2]}, "y ~ log2(x)", where="x > 0").slope == 1


def test_units_convert_exactly():
    fit = sixsums.fit(CARS, unit=["speed: mph -> km/h", "dist: ft -> m"])
    assert fit.exact == {"Intercept": Fraction(-57348501, 10703125), "speed": Fraction(8979, 12056)}
    fit = sixsums.fit({"c": [0, 10, 100], "f": [32, 50, 212]}, unit={"f": "degF -> degC"})
    assert (fit.slope, fit.intercept, fit.rss) == (1, 0, 0)
    for unit, error in [
        ("speed: mph -> kg", ModelError),
        ("speed: blip -> m", ModelError),
        ("speed", UsageError),
        ("speed: m^9^9^9 -> m", ModelError),
    ]:
        with pytest.raises(error):
            sixsums.fit(CARS, unit=unit)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("others", [0, 12])
def test_a_sum_that_differs_only_by_rounding_is_dropped_and_named(dtype, others):
    columns = np.random.default_rng(7).normal(size=(4 + others, 60)).astype(dtype)
    data = {"a": columns[0], "b": columns[1], "c": columns[0] + columns[1]} | {
        f"z{k}": z for k, z in enumerate(columns[3:])
    }
    data["y"] = columns[2]
    fit = sixsums.fit(data, "y ~ .")
    assert [name for name, value in fit.coef.items() if value is None] == ["c"]
    assert "c = a + b" in fit.warnings[0]
    assert fit.rss == sixsums.fit(data, "y ~ . - c").rss
    assert sixsums.fit(data, "y ~ .", keep_all=True).coef["c"] is not None


def test_coarser_rounding_is_warned_of():
    a, b, y = np.random.default_rng(8).normal(size=(3, 60))
    fit = sixsums.fit({"a": a, "b": b, "c": np.round(a + b, 3), "y": y}, "y ~ .")
    assert None not in fit.coef.values()
    assert fit.warnings[0].startswith("a, b and c are nearly dependent")


def test_other_dependence_up_to_rounding():
    a, y = np.random.default_rng(9).uniform(1, 1.001, (2, 40))
    assert sixsums.fit({"a": a, "b": a * a, "y": y}, "y ~ log(a) + log(b)").coef["log(b)"] is None
    assert sixsums.fit({"a": a, "b": a * 1.8 + 32, "y": y, "w": y}, "y ~ a + b", weights="w").coef["b"] is None
    assert sixsums.fit(x=(a + 0.3) - a, y=y).slope is None
    assert "constant up to rounding" in sixsums.fit(x=y, y=np.array([0.3, 0.1 + 0.2] * 20)).warnings[0]


def test_a_sine_that_is_zero_up_to_rounding_is_dropped():
    fit = sixsums.fit({"m": range(1, 601), "y": np.arange(600) % 7}, "y ~ cos(np.pi*m) + sin(np.pi*m) + sin(m)")
    assert fit.warnings == ["sin(np.pi*m) is zero up to rounding, so its coefficient is undefined."]


def test_a_dependence_with_a_large_offset_is_named_in_full():
    e = np.array([0.1, 60.1, 130.1, 200.1, 290.1, 400.1])
    assert "t = 1700000000 + e up to" in sixsums.fit({"e": e, "t": 1.7e9 + e, "y": e**2}, "y ~ e + t").warnings[0]


def test_conditions_do_not_mislead():
    data = {
        "t": [17 * 10**17 + k for k in range(6)],
        "day": [f"2024-01-0{k}" for k in range(1, 7)],
        "y": [1, 3, 2, 5, 4, 7],
    }
    assert sixsums.fit(data, "y ~ t", where="t - 1700000000000000000 > 2").n == 3
    for where, words in (("day >= 2024-01-03", "in quotes"), ("y > '10'", "without quotes")):
        with pytest.raises(ModelError, match=words):
            sixsums.fit(data, "y ~ t", where=where)
    with pytest.raises(DataError, match="row 1: log"):
        sixsums.fit(data, "t ~ I(log(y - 2) > 0)")


def test_nested_factors_lose_just_the_dependent_levels():
    towns = np.arange(400) % 40
    fit = sixsums.fit({"state": towns // 10, "town": towns, "y": np.arange(400) ** 2 % 17}, "y ~ C(state) + C(town)")
    assert [name for name, value in fit.coef.items() if value is None] == ["town[19]", "town[29]", "town[39]"]


@pytest.mark.parametrize(
    "x", [1.8e9 + np.arange(0, 3e6, 1e5), np.arange(1990.5, 2020), 1_800_000_000 * 10**9 + np.arange(30)]
)
def test_badly_scaled_data_keep_every_term_without_a_warning(x):
    fit = sixsums.fit(x=x, y=np.arange(30) ** 2 % 7, degree=3)
    assert None not in fit.coef.values()
    assert fit.warnings == []


@pytest.mark.parametrize(
    ("x", "y", "null", "reason"),
    [
        ([1], [2], "sigma", "one row"),
        ([1, 2], [3, 5], "f", "undefined"),
        ([1, 2, 3], [4, 4, 4], "r2", "constant"),
        ([1, 2, 3], [2, 4, 6], "aic", "perfect"),
        ([1e-300, 2e-300, 4e-300], [1e300, 3e300, 2e300], "rss", "range"),
    ],
)
def test_what_is_undefined_is_null_with_a_reason(x, y, null, reason):
    fit = sixsums.fit(x=x, y=y)
    assert fit.to_dict()[null] is None
    assert any(reason in warning for warning in fit.warnings)
    assert "NaN" not in fit.summary("json")


def test_lists_are_decimal_and_arrays_binary_unless_told_otherwise():
    x, y = [0.1, 0.2, 0.3], [0.3, 0.6, 0.9]
    as_typed, as_stored = sixsums.fit(x=x, y=y), sixsums.fit(x=np.array(x), y=np.array(y))
    assert (as_typed.rss, as_typed.to_dict()["floats"]) == (0, "decimal")
    assert (as_stored.rss > 0, as_stored.to_dict()["floats"]) == (True, "binary")
    assert sixsums.fit(x=x, y=y, floats="binary").exact == as_stored.exact
    for dtype in (np.float64, np.float32):
        assert sixsums.fit(x=np.array(x, dtype), y=np.array(y, dtype), floats="decimal").exact == as_typed.exact


def test_x_and_y_in_a_weight_stand_for_the_predictor_and_the_response():
    for letters, names in (("1/x^2", "1/speed^2"), ("1/y", "1/dist")):
        assert sixsums.fit(CARS, weights=letters) == sixsums.fit(CARS, weights=names)
    assert sixsums.fit(CARS, degree=2, sigma="x") == sixsums.fit(CARS, degree=2, sigma="speed")
    # A column of that name comes first.
    assert sixsums.fit(DATA, "a ~ b", weights="1/y").coef != sixsums.fit(DATA, "a ~ b", weights="1/a").coef
    with pytest.raises(ModelError, match="not just one predictor"):
        sixsums.fit(DATA, "y ~ a + b", weights="1/x")


def test_pi_and_the_functions_of_curves_in_a_linear_model():
    a, b = np.array(DATA["a"]), np.array(DATA["b"])
    fit = sixsums.fit(DATA, "y ~ atan(a) + tanh(b/pi) + pmax(a - 5, 0) + np.minimum(a, b)")
    columns = np.c_[np.ones(36), np.arctan(a), np.tanh(b / np.pi), np.maximum(a - 5, 0), np.minimum(a, b)]
    assert list(fit.coef.values()) == pytest.approx(np.linalg.lstsq(columns, DATA["y"])[0], rel=1e-9)
    assert fit.derive("pi*tanh(atan(Intercept))").estimate == pytest.approx(np.pi * np.tanh(np.arctan(fit.intercept)))
    assert sixsums.fit({"pi": a, "y": b}, "y ~ pi").slope == sixsums.fit(x=a, y=b).slope
    with pytest.raises(ModelError, match="takes two arguments"):
        sixsums.fit(DATA, "y ~ pmax(a)")


def test_is_na_of_a_column_that_cannot_be_missing():
    fit = sixsums.fit({"a": [0, 1, 2], "y": [1.0, 2, 4]}, "y ~ is.na(a)")
    assert fit.warnings == ["is.na(a) is zero in every row, so its coefficient is undefined."]
