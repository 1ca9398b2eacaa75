"""Wald tests and derived values: their laws, R's values, and how often they reject a true hypothesis."""

import csv
import io
import math
import re
from fractions import Fraction

import numpy as np
import pytest
from conftest import CARS, ROOT, refused

import sixsums
from sixsums import ModelError, UsageError

CURVE = "dist ~ speed + I(speed^2)"
ASSAY = ROOT / "examples" / "assay.csv"
KINDS = [{}, {"se": "HC3"}, {"se": "HAC"}, {"cluster": "speed"}, {"sigma": "speed", "absolute_sigma": True}]


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_every_route_to_a_test_uses_the_errors_of_the_fit(options):
    fit = sixsums.fit(CARS, CURVE, **options)
    for test in (fit.compare("dist ~ speed"), fit.test("I(speed^2) = 0"), fit.anova().to_dicts()[1]):
        assert (test["f"], test["p"]) == pytest.approx((fit.t["speed^2"] ** 2, fit.p["speed^2"]), rel=1e-11)
    slopes = np.array([*fit.coef.values()][1:])
    wald = slopes @ np.linalg.solve(fit.vcov[1:, 1:], slopes) / 2
    for test in (fit.compare("dist ~ 1"), fit.test("speed = 0, speed^2 = 0"), fit.test("speed = speed^2 = 0")):
        assert (test.f, test.p, fit.f) == pytest.approx((wald, fit.f_p, wald), rel=1e-10)
    assert np.sqrt(fit.vcov.diagonal()) == pytest.approx([*fit.std_error.values()], rel=1e-14)
    at, derived = fit.at(20).predictions[0], fit.derive("Intercept + 20*speed + 400*I(speed^2)")
    assert (derived.estimate, derived.ci_high) == pytest.approx((at.fit, at.ci_high), rel=1e-11)


def test_against_r():
    # waldtest(vcov = vcovHC(type = "HC3")), and car's deltaMethod with HC1.
    compared = sixsums.fit(CARS, CURVE, se="HC3").compare("dist ~ 1")
    assert (compared.f, compared.p) == pytest.approx((58.6948933845, 1.66433637986e-13), rel=1e-10)
    root = sixsums.fit(CARS, se="HC1").derive("-Intercept/speed")
    assert (root.estimate, root.std_error) == pytest.approx((4.47031220997, 1.01683933222), rel=1e-10)


def test_a_linear_function_is_rounded_once_however_much_it_cancels():
    start, y = 1_800_000_000_000, [1.5, 2.25, 2.5, 4, 4.75]
    far, near = (sixsums.fit(x=[origin + k for k in range(5)], y=y) for origin in (start, 0))
    derived = far.derive(f"Intercept + {start}*x")
    assert (derived.estimate, derived.std_error) == (near.intercept, near.std_error["Intercept"])
    assert far.derive("x/3 + 0.1").estimate == float(far.exact["x"] / 3 + Fraction(1, 10))


@pytest.mark.parametrize(
    ("text", "function", "slope"),
    [
        ("exp(x)", math.exp, math.exp),
        ("log(x)", math.log, lambda b: 1 / b),
        ("log10(x)", math.log10, lambda b: 1 / b / math.log(10)),
        ("sqrt(x)", math.sqrt, lambda b: 0.5 / math.sqrt(b)),
        ("2^x", lambda b: 2**b, lambda b: 2**b * math.log(2)),
        ("1/(1 + x*x)", lambda b: 1 / (1 + b * b), lambda b: 2 * b / (1 + b * b) ** 2),
    ],
)
def test_the_delta_method(text, function, slope):
    fit = sixsums.fit(x=[1, 2, 3, 4], y=[1, 3, 4, 7])
    derived, expected = fit.derive(text), (function(fit.slope), slope(fit.slope) * fit.std_error["x"])
    assert (derived.estimate, derived.std_error) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    ("ask", "text", "words"),
    [
        ("test", "sped = 0", "speed"),
        ("test", "speed*Intercept = 1", "linear"),
        ("test", "speed = 1, speed = 2", "contradict"),
        ("test", "speed >= 0", "equation"),
        ("test", "speed[b] = 0", r'no coefficient "speed\[b\]"'),
        ("test", "1 = 1", "coefficient"),
        ("derive", "__import__('os')", ""),
        ("derive", "q = ", ""),
    ],
)
def test_a_question_without_meaning_is_refused(ask, text, words):
    with refused((UsageError, ModelError), words):
        getattr(sixsums.fit(CARS), ask)(text)


def test_levels_are_named_as_the_table_or_the_formula_has_them():
    data = {"g": ["a", "b, <c>", "(1, 2]"] * 5, "x": range(15), "y": np.arange(15) ** 2 % 7}
    fit = sixsums.fit(data, 'y ~ x * C(g, base="a")')
    for name in fit.coef:
        assert fit.test(f"{name} = 0").p == pytest.approx(fit.p[name]) == fit.derive(f"2*{name}").p


def test_more_hypotheses_than_the_clusters_can_test():
    data = {"x": range(30), "y": np.arange(30) ** 2 % 7, "g": np.arange(30) % 3}
    fit = sixsums.fit(data, x="x", y="y", degree=3, cluster="g")
    assert (fit.f, fit.f_p) == (None, None)
    with pytest.warns(UserWarning, match="cluster"):
        assert fit.compare("y ~ 1").p is None


def test_a_fixed_trait_beside_dummies_is_marked_as_not_identified():
    person = np.arange(60) % 6
    data = {"person": person, "height": 150 + person**2, "x": np.arange(60) % 7, "y": np.arange(60) ** 2 % 13}
    with pytest.warns(sixsums.DroppedTermWarning, match=r"person\[5\]"):
        fit = sixsums.fit(data, "y ~ x + height + C(person)")
    notes = {term["term"]: term.get("note") for term in fit.to_dicts()}
    assert ("not identified" in notes["height"], notes["x"]) == (True, None)
    for format in ("text", "markdown", "latex"):
        assert ("height (!)" in fit.summary(format), "Not identified" in fit.summary(format)) == (True, True)
    assert "not identified" in next(line for line in fit.summary("csv").splitlines() if line.startswith("height"))
    with pytest.warns(UserWarning, match="dropped"):
        assert fit.derive("2*height").estimate is None
    assert fit.derive("2*x").t == pytest.approx(fit.t["x"])


@pytest.mark.parametrize("format", ["text", "csv", "markdown", "latex", "json"])
@pytest.mark.parametrize("by", [[], ["--by", "instrument"]], ids=["one", "groups"])
def test_the_answers_reach_every_format(run, format, by):
    asked = {
        "--vcov": lambda fit: fit.vcov[0, 1],
        "--test=conc = 2": lambda fit: fit.test("conc = 2").f,
        "--derive=q = 1/conc": lambda fit: fit.derive("1/conc").estimate,
    }
    fit = sixsums.fit_groups(ASSAY, "area ~ conc", by="instrument")["B"] if by else sixsums.fit(ASSAY, "area ~ conc")
    for flag, answer in asked.items():
        printed = run("fit", ASSAY, "area ~ conc", *by, flag, "--format", format).out
        numbers = map(float, re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", printed))
        assert any(math.isclose(number, answer(fit), rel_tol=6e-4) for number in numbers), flag


def test_a_name_for_a_derived_value_stays_text(run):
    printed = run("fit", CARS, "--derive=-speed", "--test=+speed = 1", "--format", "csv").out
    assert [row[0] for row in csv.reader(io.StringIO(printed))][-2:] == ["'-speed", "'+speed = 1"]


def clustered(random):
    # With fewer than 50 clusters the tests reject too often, and the fit warns of that.
    g = np.arange(1000) // 10
    x, z, y = random.normal(size=(3, 100))[:, g] + 0.5 * random.normal(size=(3, 1000))
    return {"x": x, "z": z, "y": y, "g": g}, {"cluster": "g"}


def clustered_two_ways(random):
    g, h = np.divmod(np.arange(2500), 50)
    x, z, y = (random.normal(size=(3, 50))[:, g] + random.normal(size=(3, 50))[:, h]) + random.normal(size=(3, 2500))
    return {"x": x, "z": z, "y": y, "g": g, "h": h}, {"cluster": ["g", "h"]}


def fanning_out(random):
    x, z, noise = random.normal(size=(3, 300))
    return {"x": x, "z": z, "y": noise * (x * x + z * z)}, {"se": "HC3"}


def following_time(random):
    x, z, y = np.lib.stride_tricks.sliding_window_view(random.normal(size=(3, 2003)), 4, axis=1).sum(axis=2)
    return {"x": x, "z": z, "y": y}, {"se": "HAC", "lags": 20}


@pytest.mark.parametrize("draw", [clustered, clustered_two_ways, fanning_out, following_time])
def test_tests_at_five_percent_reject_about_five_percent(draw):
    random, robust, classical = np.random.default_rng(2027), [], []
    for _ in range(400):
        data, options = draw(random)
        fit = sixsums.fit(data, "y ~ x + z", **options)
        robust.append([fit.p["x"], fit.f_p, fit.compare("y ~ x").p, fit.anova()["p"][0], fit.test("x = z").p])
        classical.append(sixsums.fit(data, "y ~ x + z").f_p)
    rates = np.mean(np.array(robust) < 0.05, axis=0)
    # With 400 draws a rate has a standard error of 0.011, and sandwiches are somewhat too small in finite samples.
    assert 0.02 < rates.min() <= rates.max() < 0.1
    assert np.mean(np.array(classical) < 0.05) > 0.2


@pytest.mark.parametrize(
    ("text", "f", "df"),
    [("ns(experience,3)", 64.9115, 3), ("region = 0", 7.8789, 3), ("C(region)", 7.8789, 3), ("union", 16.0559, 1)],
)
def test_a_term_by_itself_stands_for_all_its_coefficients_as_in_car(text, f, df):
    formula = "log(wage) ~ school + ns(experience, 3) + union + region"
    test = sixsums.fit(ROOT / "examples" / "wages.csv", formula, se="HC1").test(text)
    assert (round(test.f, 4), test.df) == (f, df)
