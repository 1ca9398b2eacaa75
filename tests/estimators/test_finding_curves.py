"""A curve's minimum is found to ten digits, with or without a start; and where there is none, that is said."""

import json

import mpmath
import numpy as np
import pytest
from conftest import CARS, REFERENCE, reference_cases, refused
from planted import SHAPES, is_found

import sixsums
from sixsums import DataError, ModelError, UsageError
from sixsums.design.curves.balls import run_in_balls
from sixsums.design.curves.curve import Curve
from sixsums.design.curves.operations import QUICK
from sixsums.design.curves.spelling import spelled
from sixsums.design.evaluate import constant_value
from sixsums.design.expression import Name, substituted
from sixsums.design.parser import parse
from sixsums.design.uses import FUNCTIONS
from sixsums.estimators.curves import descent, points, reading, solving
from sixsums.inference.new_rows import rows_at

X = np.linspace(0, 10, 30)
NOISE = np.random.default_rng(0).normal(0, 0.05, 30)
DECAY, FORMULA = 3 * np.exp(-X / 2) + 1 + NOISE, "y ~ a*exp(-k*time) + c"


def fitted(y, formula=None, x=X, **options):
    return sixsums.fit_curve({"time": x, "y": y}, formula, **options)


def nist_sets():
    return json.loads((REFERENCE / "nist-nonlinear" / "certified.json").read_text())


@pytest.mark.parametrize("name", reference_cases(nist_sets))
def test_nist_from_both_starts_and_from_none(reference, name):
    case = nist_sets()[name]
    path, rss = reference / "nist-nonlinear" / case["file"], pytest.approx(float(case["rss"]), rel=1e-9, abs=0)
    for start in case["starts"]:
        fit = sixsums.fit_curve(path, case["formula"], start=start)
        for found, certified, tolerance in ((fit.coef, "parameters", 1e-10), (fit.std_error, "parameter_sd", 1e-9)):
            wanted = {parameter: float(text) for parameter, text in case[certified].items()}
            assert dict(found) == pytest.approx(wanted, rel=tolerance, abs=0)
        # The descent itself got there, and no search.
        assert (fit.rss, fit.notes) == (rss, [])
    assert sixsums.fit_curve(path, case["formula"]).rss == rss


def test_the_curves_of_r(run, reference):
    cases = [
        case for case in json.loads((reference / "family" / "cases.json").read_text()) if case["command"] == "curve"
    ]
    assert len(cases) == 2
    for case in cases:
        found = run("curve", reference / "family" / case["data"], *case["args"], "--format", "json").json
        for key, wanted in case["expect"].items():
            field = key.removeprefix("terms.")
            own = found[key] if field == key else {term["term"]: term[field] for term in found["terms"]}
            assert own == pytest.approx(wanted, rel=case["tol"])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_planted_curve_is_found_on_any_scale(shape):
    assert [seed for seed in range(25) if not is_found(shape, seed)] == []


@pytest.mark.parametrize(
    ("formula", "true"),
    [
        ("a*sin(w*time + phase) + c", {"a": 2, "w": 2.3, "phase": 1, "c": 4}),
        ("a*exp(-k*time)*cos(w*time + phase)", {"a": 2, "k": 0.2, "w": 4, "phase": -1}),
        ("pmin(a + b*time, top)", {"a": 1, "b": 1, "top": 6}),
        ("a*exp(-slow*time) + b*exp(-fast*time)", {"a": 2, "slow": 0.2, "b": 5, "fast": 3}),
        ("low + (high - low)/(1 + 10^((mid - time)*hill))", {"low": 10, "high": 90, "mid": 4, "hill": 0.7}),
        ("A*exp(-E/(8.314*(280 + 8*time)))", {"A": 1e13, "E": 8e4}),
        ("1 - exp(-(time/scale)^m)", {"scale": 4, "m": 2.5}),
        ("h/(1 + ((time - centre)/width)^2)", {"h": 1, "centre": 6, "width": 0.5}),
        ("exp(a + b*time)", {"a": 12, "b": 0.3}),
        ("a*log(time - c)", {"a": 2, "c": -0.3}),
    ],
)
def test_the_search_needs_no_knowledge_of_the_formula(formula, true):
    curve = Curve(Name("y"), parse(formula), list(true))
    (y,) = curve.tape.run((curve.value,), list(true.values()), [X], QUICK)
    found = dict(fitted(y + NOISE * np.ptp(y) / 100, f"y ~ {formula}").coef)
    assert found == pytest.approx(true, rel=0.1)


@pytest.mark.parametrize("shape", ["peak", "decay"])
def test_a_feature_a_few_rows_wide_is_found(shape):
    for seed in range(10):
        random, x = np.random.default_rng(seed), np.arange(2000.0)
        width, centre = random.uniform(3, 8), random.uniform(200, 1800)
        true = np.exp(-(((x - centre) / width) ** 2)) if shape == "peak" else np.exp(-x / width)
        y = true + random.normal(0, 0.05, 2000)
        assert fitted(y, x=x, shape=shape).rss <= np.sum((y - true) ** 2), seed


def test_many_rows_descend_on_a_sample_first(monkeypatch):
    x = np.random.default_rng(5).uniform(0, 10, 3000)
    y = 3 * np.exp(-x / 2) + 1 + np.sin(1e4 * x) / 10
    direct = fitted(y, FORMULA, x=x)
    monkeypatch.setattr(solving, "BLOCK", 100)
    for start in (None, "k=2"):
        assert fitted(y, FORMULA, x=x, start=start).std_error == pytest.approx(direct.std_error, rel=1e-11)


def lowest_bend(x, y):
    """The least RSS of a bent line: its knot is at a row, or where the lines of the rows on either side cross."""
    knots = list(x[1:-1])
    for k in range(2, len(x) - 1):
        left, right = np.polyfit(x[:k], y[:k], 1), np.polyfit(x[k:], y[k:], 1)
        knots.append(np.clip((right[1] - left[1]) / (left[0] - right[0]), x[k - 1], x[k]))
    return min((np.linalg.lstsq(np.c_[x**0, x, np.maximum(x - knot, 0)], y)[1][0], knot) for knot in knots)


def test_a_bend_has_its_lowest_minimum_also_where_that_is_at_a_row():
    at_rows = 0
    for seed in range(25):
        y = np.abs(X - 4) + np.random.default_rng(seed).normal(0, 0.6, 30)
        fit, (rss, knot) = fitted(y, "y ~ a + b*time + c*pmax(time - knot, 0)"), lowest_bend(X, y)
        assert (fit.rss, fit.coef["knot"]) == pytest.approx((rss, knot), rel=1e-10)
        assert np.sum(fit.residuals**2) == pytest.approx(rss, rel=1e-10)
        at_rows += knot in X
    assert at_rows > 2


@pytest.mark.parametrize("call", [*(name for name in FUNCTIONS if name[0] != "p"), "pmax", "pmin", "^", "/"])
def test_derivatives_are_those_of_the_formula(call):
    texts = {"^": "(a*x)^(b - x)*x^a*b^3", "/": "-a/(b - x)/a^2", "pmax": "pmax(a*x, b)*a", "pmin": "pmin(a*x, b^2)*b"}
    function = parse(texts.get(call, f"{call}(a*x^b)*b"))
    curve, values, x = Curve(Name("y"), function, ["a", "b"]), np.array([0.7, 0.6]), np.array([0.3, 1.4])

    def run(node, at):
        return np.broadcast_to(curve.tape.run((node,), at, [x], QUICK)[0], 2)

    def difference(node, k):
        step = 1e-6 * np.eye(2)[k]
        return pytest.approx((run(node, values + step) - run(node, values - step)) / 2e-6, rel=1e-7, abs=1e-8)

    rows = rows_at(sixsums.fit(x=[1, 2], y=[1, 3])._record.design, {"x": x})
    for i, (k, slope) in enumerate(zip(curve.free, curve.slopes, strict=True)):
        assert run(slope, values) == difference(curve.value, k)
        for j in range(i, 2):
            assert run(curve.bends.get((i, j), curve.tape.zero), values) == difference(slope, curve.free[j])
        in_balls = run_in_balls(curve.tape, (slope,), np.c_[values, values], curve.predictors, rows)[0]
        assert in_balls == pytest.approx(run(slope, values), rel=1e-14)
        written = substituted(parse(spelled(curve, slope)), {"a": parse("0.7"), "b": parse("0.6"), "x": parse("0.3")})
        assert float(constant_value(written)) == pytest.approx(run(slope, values)[0], rel=1e-14)


def test_residuals_far_below_the_rounding_of_float64_are_right():
    x = np.arange(12) / 10
    y = np.round(3 * np.exp(-x), 13)
    fit = sixsums.fit_curve(x=x, y=y, formula="y ~ a*exp(-k*x)", floats="decimal")
    with mpmath.workdps(50):
        rows = [(mpmath.mpf(str(a)), mpmath.mpf(str(b))) for a, b in zip(x, y, strict=True)]

        def rss(a, k):
            return sum((y - a * mpmath.exp(-k * x)) ** 2 for x, y in rows)

        best = mpmath.findroot([lambda *at, n=n: mpmath.diff(rss, at, n) for n in ((1, 0), (0, 1))], (3, 1))
        assert fit.rss == pytest.approx(float(rss(*best)), rel=1e-12, abs=0)
    assert "perfect up to rounding" in fitted(3 * np.exp(-X / 2) + 1, FORMULA).warnings[0]


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e200, 1), (1e-30, 1e-200), (1, 1e200)])
def test_the_scales_of_the_data_change_nothing_else(x_scale, y_scale):
    plain, scaled = fitted(DECAY, FORMULA), fitted(DECAY * y_scale, FORMULA, x=X * x_scale)
    assert scaled.coef["k"] * x_scale == pytest.approx(plain.coef["k"], rel=1e-12)
    assert dict(scaled.t) == pytest.approx(dict(plain.t), rel=1e-10)


def test_a_file_streams_to_the_same_fit(write, monkeypatch, small_chunks):
    random = np.random.default_rng(3)
    x, group = np.round(random.uniform(0, 10, 6000), 3), random.choice(3, 6000, p=[0.85, 0.14, 0.01])
    y = np.round((3 + group) * np.exp(-x / 2) + 1 + random.normal(0, 0.1, 6000), 3)
    path = write("time,y,g\n" + "".join(f"{a},{b},{c}\n" for a, b, c in zip(x, y, group, strict=True)) + "1,,0\n")
    held = [sixsums.fit_curve(path, FORMULA, where=f"g == {k}", weights="1 + time") for k in range(3)]
    monkeypatch.setattr(reading, "MOST_HELD", 0)
    monkeypatch.setattr(reading, "Held", None)
    monkeypatch.setattr(points, "BLOCK", 64)
    streamed = sixsums.fit_curve(path, FORMULA, by="g", weights="1 + time")
    for k, whole in enumerate(held):
        assert (streamed[k].coef, streamed[k].std_error) == (
            pytest.approx(whole.coef, rel=1e-11),
            pytest.approx(whole.std_error, rel=1e-10),
        )
    assert streamed[0].dropped == 1


def test_like_terms_keep_the_order_of_their_starts():
    y, formula = 5 * np.exp(-3 * X) + 2 * np.exp(-X / 5) + NOISE / 10, "y ~ a*exp(-p*time) + b*exp(-q*time)"
    for start, faster in ((None, "q"), ("p=1, q=20", "q"), ("p=20, q=1", "p"), ("p=0.3, q=0.29", "p")):
        assert fitted(y, formula, start=start).coef[faster] == pytest.approx(3, rel=0.01)
    # In an absorbed dose the two rates can change places, though they share one term.
    y, formula = 9 * (np.exp(-X / 5) - np.exp(-2 * X)) + NOISE, "y ~ a*(exp(-p*time) - exp(-q*time))/(q - p)"
    for scale in range(1, 6):
        assert fitted(y, formula, x=X / scale**3).coef["q"] == pytest.approx(2 * scale**3, rel=0.05)
    bell, formula = np.exp(-((X - 4) ** 2)) + NOISE, "y ~ exp(-((time - m)/w)^2)"
    assert fitted(bell, formula).coef["w"] == pytest.approx(-fitted(bell, formula, start="m=4, w=-2").coef["w"])


def test_starts_and_bounds_choose_among_minima():
    y, formula = 2 * np.exp(-((X - 2) ** 2)) + np.exp(-((X - 8) ** 2)) + NOISE, "y ~ h*exp(-((time - m)/w)^2)"
    assert fitted(y, formula).coef["m"] == pytest.approx(2, abs=0.1)
    for choice in (
        {"start": "m=7.5, w=1"},
        {"start": {"m": 8}, "bounds": "0 < w < 2"},
        {"bounds": "6 < m < 10, 0 < w < 2"},
    ):
        assert fitted(y, formula, **choice).coef["m"] == pytest.approx(8, abs=0.1)
    free = fitted(DECAY, FORMULA).coef
    assert fitted(DECAY, FORMULA, bounds={"a": (0, None), "c": (0, 2)}, start="k=2").coef == pytest.approx(
        free, rel=1e-11
    )
    lost = fitted(DECAY, FORMULA, start="k=1e6")
    assert (lost.coef, "led to no minimum" in lost.notes[0]) == (pytest.approx(free, rel=1e-11), True)


@pytest.mark.parametrize(
    ("y", "formula", "options", "kind", "message"),
    [
        (DECAY, "y ~ a*exp(-k*tmie) + c", {}, ModelError, 'no column "tmie". Did you mean "time"'),
        (DECAY, "y ~ a*exp(-k*t) + c", {}, ModelError, "uses no column"),
        (DECAY, "y ~ a*time/(K + zeit)", {}, ModelError, "cannot tell a, K and zeit apart"),
        (DECAY, "y ~ a*e^(-k*time)", {}, ModelError, "write exp"),
        (DECAY, "y ~ a*exp(b - k*time) + c", {}, ModelError, "cannot tell a and b apart"),
        (0 * X + 2, FORMULA, {}, ModelError, "say nothing of k"),
        (2 * X, "y ~ V*time/(K + time)", {}, ModelError, "at infinity.*V = .* and K = "),
        (2 * X + X**2 / 100 + NOISE, None, {"shape": "mm"}, ModelError, "at infinity"),
        ((X > 5) + NOISE, None, {"shape": "logistic"}, ModelError, "at infinity"),
        ((X > 5) * 1.0, None, {"shape": "logistic"}, ModelError, "apart|at infinity"),
        (DECAY, None, {"shape": "growth"}, ModelError, "rate at its bound, 0"),
        (DECAY, FORMULA, {"bounds": "k < 0.3"}, ModelError, "k at its bound, 0.3"),
        (DECAY, FORMULA, {"bounds": "c < 0.5"}, ModelError, "c at its bound, 0.5"),
        (DECAY, FORMULA, {"where": "time < 0.5"}, ModelError, "2 rows cannot fix 3 parameters"),
        (DECAY, "y ~ a*exp(-k*(time + 1e9)) + c", {}, ModelError, "far from zero"),
        (DECAY, "y ~ sqrt(-1 - a^2*time)", {}, ModelError, "undefined or infinite"),
        (DECAY, "y ~ a*log(time - 1)^b", {}, DataError, r"row 1: log\(time - 1\) is not defined"),
        (DECAY, "y ~ I(time - 3)", {"shape": "4pl"}, ModelError, "is for an amount"),
        (DECAY, "y ~ a*(time > k)", {}, ModelError, "cannot stand in a condition"),
        (DECAY, "y ~ a*max(time, k)", {}, ModelError, "write pmax"),
        (DECAY, "y ~ time", {}, ModelError, "no parameter"),
        (DECAY, "y ~ a*y*time", {}, ModelError, "in the response"),
        (DECAY, "y ~ " + " + ".join(f"b{k}*time^{k}" for k in range(51)), {}, ModelError, "limit is 50"),
        (DECAY, None, {}, UsageError, "formula.*or as a --shape"),
        (DECAY, None, {"shape": "wiggle"}, UsageError, "--shape must be decay"),
        (DECAY, "y ~ time + I(time^2)", {"shape": "decay"}, ModelError, "one predictor"),
        (DECAY, FORMULA, {"start": "z=1"}, UsageError, "parameters are a, k and c"),
        (DECAY, FORMULA, {"start": "1,2,3"}, UsageError, "names with values"),
        (DECAY, FORMULA, {"start": {"k": np.nan}}, UsageError, "finite number"),
        (DECAY, FORMULA, {"start": "k=2", "bounds": "k < 1"}, UsageError, "outside its bounds"),
        (DECAY, FORMULA, {"bounds": "k < a"}, UsageError, "inequalities with numbers"),
        (DECAY, FORMULA, {"bounds": "1 < k < 1"}, UsageError, "no range"),
        (DECAY, FORMULA, {"scheduler": "somewhere"}, UsageError, "on this machine"),
    ],
)
def test_what_has_no_answer_gets_a_plain_message(y, formula, options, kind, message):
    with refused(kind, message):
        fitted(y, formula, **options)


def test_a_minimum_that_the_data_do_not_fix_is_no_result():
    x = np.arange(8.0)
    # Any knot between the last two rows fits equally well.
    with refused(ModelError, "apart"):
        fitted([0.1, 0.9, 2.1, 2.9, 4.1, 4.9, 5.7, 30], x=x, shape="bend")
    # The midpoint fits the row on the slope, and the rate then has nothing to hold it.
    with refused(ModelError, "at infinity|may not fix"):
        fitted([-0.1, 0, 0, 0.4, 1, 1, 1, 1], x=x, shape="logistic")


def test_a_descent_that_is_cut_short_is_no_result(monkeypatch):
    monkeypatch.setattr(descent, "_is_determined", lambda loss, visits, _: np.zeros(len(visits), bool))
    with refused(ModelError, "did not converge"):
        fitted(DECAY, FORMULA)


def test_fit_points_to_curve_when_a_formula_needs_it(run):
    assert "sixsums curve" in (advice := run("fit", CARS, "dist ~ a*speed^b").err)
    assert advice.endswith("'dist ~ a*speed^b'\n")
    assert "curve" not in run("fit", CARS, "dist ~ speed + weight").err.replace(str(CARS), "")
