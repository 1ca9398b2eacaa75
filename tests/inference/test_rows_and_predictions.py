"""What needs the rows again or a distribution is good to 1e-10, also on badly scaled data."""

import csv
import gc
import io
import math
import tracemalloc
from fractions import Fraction

import mpmath
import numpy as np
import pyarrow.parquet as pq
import pytest
from conftest import CARS
from oracle import Oracle, dot, nearest_root, typed

import sixsums
from sixsums import DataError, ModelError

random = np.random.default_rng(10)
STEPS, NOISE = np.sort(random.uniform(0, 1, 40)), random.normal(size=40)
HARD = {
    "a cubic in Unix seconds": ((1_800_000_000 + 86_400 * STEPS).astype(int).tolist(), NOISE.round(3).tolist(), 3),
    "nanoseconds": ((1_800_000_000 * 10**9 + (1e4 * STEPS).astype(int)).tolist(), NOISE.round(3).tolist(), 2),
    "decimals far from zero": ((1.8e9 + STEPS).round(3).tolist(), (1e9 + NOISE).round(4).tolist(), 2),
    "a fit within rounding": (STEPS.tolist(), (3 * STEPS + 0.1).tolist(), 1),
    "tiny numbers": ((1e-170 * STEPS).tolist(), (1e-170 * NOISE).tolist(), 1),
    "a gross outlier": (STEPS.tolist(), [*NOISE[:-1].tolist(), 1e12], 1),
    "a remote point": ([*STEPS[:-1].tolist(), 1e7], NOISE.tolist(), 1),
    "neighbouring integers": ([2**52 + k % 7 for k in range(40)], NOISE.tolist(), 1),
    "degree 10": ((3 + 6 * STEPS).round(6).tolist(), NOISE.round(4).tolist(), 10),
}


def assert_rows_agree(fitted, oracle):
    rows, leverages = fitted().rows(), oracle.leverages()
    spread = nearest_root(oracle.rss / len(leverages))
    np.testing.assert_allclose(rows["residual"], [*map(float, oracle.residuals)], rtol=0, atol=1e-10 * spread)
    np.testing.assert_allclose(rows["leverage"], [*map(float, leverages)], rtol=1e-10)
    np.testing.assert_allclose(rows["fitted"], [float(dot(row, oracle.coef)) for row in oracle.rows], rtol=1e-10)
    deleted = [w * e * e / (1 - h) for w, e, h in zip(oracle.weights, oracle.residuals, leverages, strict=True)]
    studentized = [nearest_root(share * (oracle.df - 1) / (oracle.rss - share)) for share in deleted]
    np.testing.assert_allclose(np.abs(rows["studentized"]), studentized, rtol=1e-10, atol=1e-10)
    for kind, power in (("HC0", 0), ("HC2", 1), ("HC3", 2)):
        np.testing.assert_allclose(list(fitted(se=kind).std_error.values()), oracle.robust_errors(power), rtol=1e-10)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", HARD)
def test_rows_and_robust_errors_on_hard_data(name, weighted):
    x, y, degree = HARD[name]
    weights = [1 + k % 5 for k in range(40)] if weighted else None
    oracle = Oracle([[typed(value) ** power for value in x] for power in range(degree + 1)], [*map(typed, y)], weights)
    assert_rows_agree(lambda **options: sixsums.fit(x=x, y=y, degree=degree, weights=weights, **options), oracle)


@pytest.mark.parametrize(("name", "degree"), [("filip", 10), ("longley", 1)])
def test_rows_and_robust_errors_on_nist(reference, name, degree):
    path = reference / "nist" / f"{name}.csv"
    header, *rows = csv.reader(path.read_text().splitlines())
    columns = {key: [*map(Fraction, cells)] for key, cells in zip(header, zip(*rows, strict=True), strict=True)}
    y = columns.pop("y")
    design = [
        [1] * len(y),
        *([value**power for value in x] for x in columns.values() for power in range(1, degree + 1)),
    ]
    assert_rows_agree(lambda **options: sixsums.fit(path, "y ~ .", degree=degree, **options), Oracle(design, y))


def rounded(value):
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def true_rows(oracle):
    """For each row, what `rows()` should give, with NaN for what is undefined."""
    for row, w, e, h in zip(oracle.rows, oracle.weights, oracle.residuals, oracle.leverages(), strict=True):
        standardized = studentized = distance = math.nan
        if h != 1 and oracle.rss:
            share, sign = w * e * e / (1 - h) / oracle.rss, -1 if e < 0 else 1
            standardized = sign * nearest_root(share * oracle.df)
            distance = rounded(share * oracle.df * h / (1 - h) / len(row))
            if oracle.df > 1:
                studentized = sign * (math.inf if share == 1 else nearest_root(share * (oracle.df - 1) / (1 - share)))
        yield rounded(dot(row, oracle.coef)), rounded(e), rounded(h), standardized, studentized, distance


@pytest.mark.parametrize(
    "extremes",
    [[1e300, 1e-320], [1e300, -1e300, 1e-320, 3e-320, 1e150, 1e-160, 1.7e308, 5e-324, 0], [1e30, 1e-30, 1e18]],
)
def test_rows_with_the_ends_of_float64_side_by_side(extremes):
    random, checked = np.random.default_rng(7), 0

    def column(rows):
        ordinary = random.integers(1, 10, rows) * random.choice([1, 1, 1, 1e-300, 1e290])
        return np.where(random.random(rows) < random.choice([0, 0.2, 0.5, 1]), random.choice(extremes, rows), ordinary)

    for _ in range(150):
        rows, degree, intercept = random.choice([3, 4, 6]), int(random.choice([1, 1, 2])), random.random() < 0.7
        x, y, w = column(rows).tolist(), column(rows).tolist(), [abs(value) or 1.0 for value in column(rows).tolist()]
        design = [[typed(value) ** power for value in x] for power in range(0 if intercept else 1, degree + 1)]
        try:
            oracle = Oracle(design, [*map(typed, y)], [*map(typed, w)])
        except ZeroDivisionError:
            continue
        found = sixsums.fit(x=x, y=y, weights=w, degree=degree, intercept=intercept, keep_all=True).rows()
        spread = nearest_root(oracle.rss / sum(oracle.weights))
        floors = {
            "fitted": 0,
            "residual": spread,
            "leverage": 0,
            "standardized": 1,
            "studentized": 1,
            "cooks_distance": 1,
        }
        for (name, floor), expected in zip(floors.items(), zip(*true_rows(oracle), strict=True), strict=True):
            assert found[name].tolist() == pytest.approx(expected, rel=1e-10, abs=1e-10 * floor + 1e-323, nan_ok=True)
        checked += 1
    assert checked > 100


def test_a_slope_that_is_too_small_for_float64_beside_the_response():
    x, y, w = [-1, -1, 1, 1, 1e60], [1e150, -1e150, 1e150, -1e150, 1e-98], [1, 1, 1, 1, 1e-130]
    oracle = Oracle([[*map(typed, x)]], [*map(typed, y)], [*map(typed, w)])
    fitted = sixsums.fit(x=x, y=y, weights=w, intercept=False).rows()["fitted"]
    np.testing.assert_allclose(fitted, [row[0] for row in true_rows(oracle)], rtol=1e-10)


def test_a_leverage_next_to_one_has_its_rows_but_no_hc3_errors():
    fit = sixsums.fit(x=[1, 2, 3, 1e100], y=[1, 3, 4, 2], se="HC3")
    assert np.isfinite(fit.rows()["studentized"]).all()
    assert fit.std_error["x"] is None
    assert any("leverage 1" in warning for warning in fit.warnings)


def test_a_slope_for_each_category_on_timestamps():
    g, t = np.arange(40) % 3, (1_800_000_000 + 1e3 * STEPS).astype(int) + 10**8 * (np.arange(40) % 3)
    dummies = [(g == level).astype(int) for level in (1, 2)]
    design = [column.tolist() for column in (g * 0 + 1, *dummies, t, *(dummy * t for dummy in dummies))]
    data = {"g": g, "t": t, "y": NOISE}
    assert_rows_agree(
        lambda **options: sixsums.fit(data, "y ~ C(g) * t", **options), Oracle(design, [*map(Fraction, NOISE)])
    )


def test_predictions_on_timestamps():
    x, y, _ = HARD["a cubic in Unix seconds"]
    oracle = Oracle([[value**power for value in x] for power in range(4)], [*map(typed, y)])
    fit, row = sixsums.fit(x=x, y=y, degree=3), [1_800_100_000**power for power in range(4)]
    predicted, term = fit.predict([row[1]]), fit.to_dict()["terms"][0]
    quantile = (term["ci_high"] - term["estimate"]) / term["std_error"]
    variance = oracle.rss / oracle.df * dot(row, [dot(line, row) for line in oracle.inverse])
    assert predicted["fit"][0] == pytest.approx(float(dot(row, oracle.coef)), rel=1e-10)
    assert predicted["ci_high"][0] - predicted["fit"][0] == pytest.approx(quantile * nearest_root(variance), rel=1e-10)
    assert "Extrapolation" in predicted.notes[0]


@pytest.mark.parametrize("rows", [3, 4, 12, 500])
def test_p_values_and_intervals_against_mpmath(rows):
    def tail(t):
        return mpmath.betainc((rows - 2) / 2, 0.5, 0, (rows - 2) / (rows - 2 + mpmath.mpf(t) ** 2), regularized=True)

    x, noise = np.random.default_rng(rows).normal(size=(2, rows))
    result = sixsums.fit(x=x, y=x + noise, level=0.99).to_dict()
    with mpmath.workdps(40):
        for term in result["terms"]:
            assert term["p"] == pytest.approx(float(tail(term["t"])), rel=1e-10, abs=0)
            assert float(tail((term["ci_high"] - term["estimate"]) / term["std_error"])) == pytest.approx(
                0.01, rel=1e-10
            )
    assert result["f_p"] == pytest.approx(result["terms"][1]["p"], rel=1e-10, abs=0)


def test_the_second_pass_does_not_depend_on_the_chunks(write, request):
    x, noise = np.random.default_rng(11).normal(size=(2, 900)).round(3)
    path = write(
        "x,y,g\n" + "".join(f"{a},{a + b * a:.3f},{k % 11}\n" for k, (a, b) in enumerate(zip(x, noise, strict=True)))
    )

    def results():
        check = sixsums.fit(path, "y ~ x").check()
        errors = [sixsums.fit(path, "y ~ x", **options).std_error["x"] for options in ({"se": "HC3"}, {"cluster": "g"})]
        return [check["press"], check["durbin_watson"], check["breusch_pagan"]["statistic"], *errors]

    whole = results()
    request.getfixturevalue("small_chunks")
    assert results() == pytest.approx(whole, rel=1e-12)


def test_rows_that_changed_are_refused(write):
    path = write(CARS.read_text())
    fit = sixsums.fit(path)
    path.write_text(CARS.read_text().replace("25,85", "25,86"))
    for work in (fit.rows, fit.check, fit.plot, lambda: fit.save_rows(path.with_name("rows.csv"))):
        with pytest.raises(DataError, match="no longer match"):
            work()
    assert [child.name for child in path.parent.iterdir()] == ["data.csv"]


def test_rows_go_to_csv_and_parquet(run):
    assert run("fit", CARS, "--rows", "rows.csv").code == run("fit", CARS, "--rows", "rows.parquet").code == 0
    expected = sixsums.fit(CARS).rows().to_dicts()
    assert pq.read_table("rows.parquet").to_pylist() == expected
    with open("rows.csv") as file:  # noqa: PTH123
        assert [{key: float(cell) for key, cell in row.items()} for row in csv.DictReader(file)] == expected


def test_the_f_test_of_one_more_term_is_its_t_test():
    larger = sixsums.fit(CARS, degree=2)
    for smaller in (sixsums.fit(CARS), "dist ~ speed", "speed"):
        test = larger.compare(smaller)
        assert (test["df"], test["f"], test["p"]) == pytest.approx((1, larger.t["speed^2"] ** 2, larger.p["speed^2"]))
    assert sixsums.fit(CARS, "dist ~ C(speed)").compare("dist ~ speed")["df"] == 17
    with pytest.raises(ModelError, match="not nested"):
        larger.compare("dist ~ log(speed)")


def test_a_comparison_uses_the_same_rows():
    data = {"a": [1, 2, 3, 4, 5, 6], "b": [2, None, 1, 7, 3, 3], "y": [1, 9, 2, 6, 4, 7]}
    larger = sixsums.fit(data, "y ~ a + b")
    assert larger.compare("y ~ a")["f"] == pytest.approx(larger.t["b"] ** 2)
    with pytest.raises(ModelError, match="rows"):
        larger.compare(sixsums.fit(data, "y ~ a"))


def test_fits_of_other_data_are_not_compared():
    data = {"x": [1, 2, 3, 4, 5, 6], "z": [2, 1, 5, 3, 8, 1], "y": [1, 2, 3, 4, 5, 7]}
    for other in ({"y": [4, 5, 7, 1, 2, 3]}, {"x": [1, 2, 1, 3, 1, 2]}):
        with pytest.raises(ModelError, match="differ"):
            sixsums.fit(data, "y ~ x + z").compare(sixsums.fit(data | other, "y ~ x"))


def test_an_f_that_is_undefined_is_null():
    assert sixsums.fit(x=[1, 2], y=[2, 4]).anova().to_dicts()[0]["f"] is None
    assert sixsums.fit(CARS).compare("dist ~ speed")["p"] is None


def test_a_robust_error_with_nothing_to_rest_on_is_null():
    data = {"g": list("aabbbc"), "zero": [0] * 6, "y": [1.1, 2.3, 2.9, 4.4, 4.8, 6.3]}
    fit = sixsums.fit(data, "y ~ 0 + g", se="HC1")
    assert ([error is None for error in fit.std_error.values()], "g[c]" in fit.warnings[0]) == (
        [False, False, True],
        True,
    )
    assert set(sixsums.fit(data, "y ~ g", cluster="g").p.values()) == {None}
    assert sixsums.fit(data, "y ~ 0 + zero", se="HC1").predict([1])["fit"].tolist() == [0]


def test_replicates_with_weights_of_their_own_share_one_interval():
    fit = sixsums.fit(STANDARDS | {"w": [1, 2, 1, 2, 1, 2]}, "area ~ conc", weights="w")
    first, second = fit.predict(
        {"area": [30, 34], "w": [1, 3], "s": ["a", "a"]}, inverse=True, replicates="s"
    ).to_dicts()
    (alone,) = fit.predict({"area": [33], "w": [4]}, inverse=True).to_dicts()
    assert first["x_high"] == second["x_high"] == pytest.approx(alone["x_high"])


def test_the_check_names_what_was_planted():
    x, noise, other = np.random.default_rng(12).normal(size=(3, 400))
    x = np.abs(x) + 0.2

    def kinds(y, predictors=x):
        return [finding["kind"] for finding in sixsums.fit(x=predictors, y=y).check()["findings"]]

    assert kinds(x + noise) == []
    assert "unequal spread" in kinds(x + x * noise)
    assert "autocorrelation" in kinds(x + np.cumsum(noise))
    assert kinds(x + noise, np.c_[x, x + other / 20]) == ["collinearity"]


def test_predict_keeps_every_row_and_column(run, write):
    run("fit", CARS, "log(dist) ~ speed", "--unit", "speed: mph -> km/h", "--save", "model.json")
    new = 'id,fit,speed\n007,"a, ""b""",10.0\n=1+1,,\n8, x ,99\n'
    outcome = run("predict", "model.json", write(new))
    header, *rows = csv.reader(io.StringIO(outcome.out))
    assert [row[:3] for row in (header, *rows)] == list(csv.reader(io.StringIO(new)))
    assert header[3:] == ["fit_", "ci_low", "ci_high", "pi_low", "pi_high"]
    plain = sixsums.fit(CARS, "log(dist) ~ speed")
    assert float(rows[0][3]) == pytest.approx(plain.intercept + 10 * plain.slope)
    assert rows[1][3:] == [""] * 5
    assert "Extrapolation in 1 row" in outcome.err
    assert "log scale" in outcome.err


def test_an_unseen_level_is_named():
    fit = sixsums.fit({"site": list("abab"), "y": [1, 2, 3, 5]})
    with pytest.raises(DataError, match=r'row 2, column "site".*"c"'):
        fit.predict({"site": ["a", "c"]})


STANDARDS = {"conc": [1, 2, 5, 10, 20, 50], "area": [2.3, 4.1, 10.6, 19.5, 41.2, 99.1]}


@pytest.mark.parametrize(
    "formula", ["area ~ conc", "area ~ 0 + conc", "log(area) ~ log(conc)", "I(-area) ~ I(2*conc + 1)"]
)
def test_fiellers_ends_are_where_the_prediction_band_meets_the_reading(formula):
    fit = sixsums.fit(STANDARDS, formula)
    found = fit.predict([30.0], inverse=True).to_dicts()[0]
    band = fit.predict([found["x_low"], found["x"], found["x_high"]])
    reading = np.log(30) if "log" in formula else -30 if "-" in formula else 30
    low, high = ("pi_low", "pi_high") if reading < 0 else ("pi_high", "pi_low")
    assert [band[low][0], band["fit"][1], band[high][2]] == pytest.approx([reading] * 3, rel=1e-12)
    assert found["status"] == "ok"


def test_replicates_and_weights_taken_at_the_estimate():
    fit = sixsums.fit(STANDARDS, weights="1/conc")
    readings = {"sample": ["s", "t", "s", "t"], "area": [29.0, 500.0, 31.0, None]}
    first, second, third, fourth = fit.predict(readings, inverse=True, replicates="sample").to_dicts()
    assert first["x"] == third["x"] == pytest.approx((30 - fit.intercept) / fit.slope)
    assert [row["status"] for row in (first, second, fourth)] == ["ok", "extrapolated", "missing"]
    at_end, at_estimate = fit.predict([first["x_high"], first["x"]]).to_dicts()
    one_reading = (at_estimate["pi_high"] - at_estimate["fit"]) ** 2 - (
        at_estimate["ci_high"] - at_estimate["fit"]
    ) ** 2
    assert (at_end["fit"] - 30) ** 2 == pytest.approx((at_end["ci_high"] - at_end["fit"]) ** 2 + one_reading / 2)


def test_a_slope_that_is_not_significant_gives_no_interval():
    found = sixsums.fit(x=[1, 2, 3, 4], y=[2, 1, 3, 2]).predict([2.0], inverse=True).to_dicts()[0]
    assert (found["x_low"], found["x_high"], found["status"]) == (None, None, "unbounded")


def test_detection_limits_say_which_sigma():
    fit = sixsums.fit(STANDARDS)
    assert fit.detection_limits()[:3] == pytest.approx(
        (3.3 * fit.sigma / fit.slope, 10 * fit.sigma / fit.slope, fit.sigma)
    )
    assert "residual standard deviation" in fit.predict([3.0], inverse=True).notes[1]
    weighted = sixsums.fit(STANDARDS, weights="1/conc")
    assert weighted.detection_limits().sigma == weighted.std_error["Intercept"]


@pytest.mark.parametrize("work", ["predict", "rows", "check", "HC3", "inverse"])
def test_no_batch_waits_for_the_cycle_collector(work):
    """It runs so rarely that memory would grow with the rows."""
    random = np.random.default_rng(0)
    data = {"x": random.normal(size=300_000), "y": random.normal(size=300_000)}
    fit = sixsums.fit(data, "y ~ x")
    do = {
        "predict": lambda: fit.predict(data),
        "inverse": lambda: fit.predict(data, inverse=True),
        "HC3": lambda: sixsums.fit(data, "y ~ x", se="HC3"),
    }.get(work) or getattr(fit, work)
    do()
    gc.disable()
    tracemalloc.start()
    try:
        do()
        assert tracemalloc.get_traced_memory()[0] < 500_000
    finally:
        tracemalloc.stop()
        gc.enable()


@pytest.mark.parametrize(
    ("point", "words"),
    [("abc", "as in 1500.5"), ("1,500", "as in 1500.5"), ("inf", "infinite"), ("speed=1, speed=2", "a column twice")],
)
def test_a_point_that_cannot_be_read_gets_advice_for_a_point(run, point, words):
    outcome = run("fit", CARS, "--at", point)
    assert outcome.code
    assert words in outcome.err
    assert not any(flag in outcome.err for flag in ("--missing", "--decimal", "--where"))


def test_a_comma_in_a_point_is_noted():
    assert "the one number 10.2" in sixsums.fit(CARS).at("10,20").notes[0]
    assert not sixsums.fit(CARS).at("10.20").notes
