"""The check names what is wrong, counts it rightly, gives advice that can be followed, and owns up to its gaps."""

import math
import re

import numpy as np
import pytest
from conftest import CARS

import sixsums

X = np.arange(1.0, 201)
NOISE = np.random.default_rng(5).normal(size=200)


def said(fit, kind):
    return " ".join(finding.message for finding in fit.check().findings if finding.kind == kind)


# From R: lmtest's bptest and dwtest, which takes no weights.
@pytest.mark.parametrize(
    ("formula", "weights", "statistic", "p", "serial_p"),
    [
        ("dist ~ speed", None, 3.21487992717, 0.0729715450541, 0.0952170898021),
        ("dist ~ speed", "1/speed", 0.744048007912, 0.388367234486, None),
        ("dist ~ 0 + speed + I(speed^2)", None, 1.68494581828, 0.19426856375, 0.159492270315),
        ("dist ~ 0 + speed + I(speed^2)", "1/speed", 0.71733666139, 0.397018924478, None),
    ],
)
def test_as_in_lmtest(formula, weights, statistic, p, serial_p):
    check = sixsums.fit(CARS, formula, weights=weights).check()
    assert [*check.breusch_pagan_lmtest.values()] == pytest.approx([statistic, 1, p], rel=1e-10)
    assert weights or check.durbin_watson_p == pytest.approx(serial_p, rel=1e-9)


def test_durbin_watson_on_many_rows_as_in_lmtest(reference):
    check = sixsums.fit(reference / "family/data/seatbelts.csv", "drivers ~ kms + law").check()
    assert check.durbin_watson_p == pytest.approx(1.33840507824e-17, rel=1e-9, abs=0)


def test_durbin_watson_with_two_degrees_of_freedom_has_a_closed_form():
    x = np.array([1, 2, 3, 12.0])
    check = sixsums.fit(x=x, y=[2, 4.5, 6, 3]).check()
    steps = np.diff(np.linalg.svd([np.ones(4), x])[2][2:])
    low, high = np.linalg.eigvalsh(steps @ steps.T) - check.durbin_watson
    assert check.durbin_watson_p == pytest.approx(2 / math.pi * math.atan(math.sqrt(-low / high)), rel=1e-9)


def test_four_points_are_not_called_fine(run, tmp_path):
    points = "--points", "1,2 2,4.5 3,6 12,3"
    run("explain", *points, "-o", "page.html")
    for text in (run("fit", *points, "--check").out, (tmp_path / "page.html").read_text(encoding="utf-8")):
        text = " ".join(text.split())
        assert "Nothing looks wrong" not in text
        assert ("distance 49.4" in text, "4 rows are too few" in text) == (True, True)


def test_sound_data_is_called_fine():
    check = sixsums.fit(x=X, y=X + NOISE).check()
    assert (check.findings, check.unchecked) == ([], [])
    assert "Nothing looks wrong" in repr(check)


def test_many_outliers_are_counted():
    y = np.random.default_rng(6).normal(size=100_000)
    y[::199] += 40
    assert said(sixsums.fit(x=np.arange(len(y)), y=y), "outlier").startswith("503 points")


def test_two_equal_outliers_do_not_hide_each_other():
    y = X[:14] + NOISE[:14] / 10
    y[[5, 6]] += 9
    assert said(sixsums.fit(x=X[:14], y=y), "outlier").startswith("2 points")


@pytest.mark.parametrize(("sigma", "words"), [(0.3, "too small"), (3, "too large"), (1, None)])
def test_a_poor_chi_square_is_named(sigma, words):
    message = said(sixsums.fit(x=X, y=X + NOISE, sigma=np.full(200, sigma)), "chi-square")
    assert words in message if words else not message
    assert "p = 0)" not in message


@pytest.mark.parametrize(
    ("formula", "options", "advised", "not_advised"),
    [
        ("up ~ x", {}, ["--se HC3", "logarithm of up"], []),
        ("up ~ x", {"se": "HC3"}, ["logarithm"], ["--se"]),
        ("both ~ x", {}, ["--se HC3"], ["logarithm"]),
        ("log(up) ~ x", {}, ["--se HC3"], ["logarithm"]),
    ],
)
def test_advice_can_be_followed(formula, options, advised, not_advised):
    data = {"x": X, "both": X * NOISE, "up": 2000 + X * NOISE}
    message = said(sixsums.fit(data, formula, **options), "unequal spread")
    assert [words for words in advised + not_advised if words in message] == advised


def test_no_p_is_printed_as_zero(run, write):
    text = run("fit", write("x,y\n" + "".join(f"{k},{k * k + k % 3}\n" for k in range(5000))), "--check").out
    assert "p < " in text
    assert not re.search(r"p =\s0(?![.\d])|\s0$", text, re.MULTILINE)


def test_a_saturating_curve_is_checked_for_a_bend_and_its_slopes_count_once():
    x = np.linspace(0.2, 8, 40)
    y = x**3 / (8 + x**3) + np.random.default_rng(2).normal(0, 0.01, len(x))
    right, wrong = (sixsums.fit_curve(x=x, y=y, shape=shape).check() for shape in ("4pl", "michaelis-menten"))
    assert (right.breusch_pagan.df, right.curvature.p > 0.01) == (3, True)
    assert "Try another shape" in next(found.message for found in wrong.findings if found.kind == "curvature")


def test_the_parameters_of_a_curve_have_no_variance_inflation():
    check = sixsums.fit_curve(CARS, "dist ~ a*speed^b").check()
    assert check.vif == check.gvif == {}
    assert "VIF" not in str(check)
