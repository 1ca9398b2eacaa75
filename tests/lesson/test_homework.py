"""The worked tests, intervals, predictions and searches agree with the fit, and with the textbook."""

import re

import pytest
from conftest import CARS, refused
from scipy import stats
from test_explain import SCENES

import sixsums

POINTS = {"x": [1, 2, 3, 5, 8], "y": [2, 4.5, 6, 7, 13]}


def said(explanation):
    return " ".join(str(explanation).replace("−", "-").split())


def last_number(text, start):
    """Returns what the first chain that starts so comes to."""
    chain = re.search(rf"\n +{re.escape(start)} [=≈](.|\n {{6,}}[=≈+−])*", str(text))[0].replace("−", "-")
    return [float(number) for number in re.findall(r"-?[\d.]+", re.split("[=≈]", chain)[-1])]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"level": 0.8},
        {"se": "HC3"},
        {"weights": "1/x"},
        {"intercept": False},
        {"sigma": "x", "absolute_sigma": True},
    ],
)
def test_the_working_comes_to_the_fits_own_errors_intervals_and_predictions(options):
    fit = sixsums.fit(POINTS, **options)
    text, t, at = fit.explain(at=4), "z" if "sigma" in options else "t", fit.at(4).predictions[0]
    expected = {
        "SE(α)": [fit.std_error["x"]],
        t: [fit.t["x"]],
        "R²": [fit.r2],
        "SSE": [fit.rss],
        f"α ± {t}* × SE(α)": fit.ci["x"],
        "ŷ₀": [at.fit],
        f"ŷ₀ ± {t}* × SE(ŷ₀)": [at.ci_low, at.ci_high],
        f"ŷ₀ ± {t}* × SE(y₀)": [at.pi_low, at.pi_high],
    }
    for start, values in expected.items():
        assert last_number(text, start) == pytest.approx(list(values), rel=1e-5), start


def test_the_short_solution_has_it_all_in_under_70_lines_with_the_answer_first(run):
    lines = run("explain", CARS, "--short", "--symbols", "b1,b0", "--anova", "--at", 21).out.splitlines()
    assert len(lines) < 70
    assert lines[5].strip() == "ŷ ≈ −17.5791 + 3.93241x"
    text = " ".join(" ".join(lines).split())
    for words in ("SST = SSR + SSE", "total 49 32538.98", "t* ≈ 2.01063", "reject H₀", "ŷ₀ = b₀ + b₁x₀", "r = Sxy/"):
        assert words in text
    assert len(run("explain", CARS, "--degree", 2, "--short").out.splitlines()) < 70


@pytest.mark.parametrize(
    ("hypothesis", "value", "tail", "verdict"),
    [
        ("slope = 1", 1, lambda t: 2 * stats.t.sf(t, 3), "do not reject"),
        ("b1 > 1", 1, lambda t: stats.t.sf(t, 3), "*, reject"),
        ("2 < 2*x", 1, lambda t: stats.t.sf(t, 3), "*, reject"),
        ("b_1 < 1", 1, lambda t: stats.t.cdf(t, 3), "do not reject"),
    ],
)
def test_a_hypothesis_on_one_side_or_both(hypothesis, value, tail, verdict):
    fit = sixsums.fit(POINTS)
    text, t = said(fit.explain(test=hypothesis, symbols="b1,b0")), (fit.slope - value) / fit.std_error["x"]
    assert verdict in text
    assert f"p ≈ {tail(t):.3g}" in text
    assert f"t* ≈ {stats.t.ppf(0.975 if '=' in hypothesis else 0.95, 3):.6g}" in text


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + I(x^2)"])
def test_combined_and_joint_hypotheses_are_those_of_the_fit(formula):
    fit = sixsums.fit(POINTS, formula, se="HC1")
    text = fit.explain(test=["intercept + 2*x = 3", "intercept = 0, x = 1"])
    assert last_number(text, "t")[0] ** 2 == pytest.approx(fit.test("intercept + 2*x = 3").f, rel=1e-5)
    assert f"= {fit.test('intercept = 0, x = 1').f:.4g}, p" in said(text)


@pytest.mark.parametrize(
    "sums",
    [
        "n=10,x=50,y=200,xx=286,xy=1057.6,yy=4144",
        "n=10, xbar=5, ybar=20, Sxx=36, Sxy=57.6, Syy=144",
        "n=10 x̄=5 ȳ=20 s_x=2 s_y=4 r=0.8",
    ],
)
def test_totals_in_any_form_give_one_fit_and_one_lesson(run, sums):
    found = run("fit", "--sums", sums, "--level", 0.9, "--at", 6, "--format", "json").json
    assert [term["estimate"] for term in found["terms"]] == [12, 1.6]
    assert (found["r"], found["rss"], found["level"], found["at"][0]["fit"]) == (0.8, 51.84, 0.9, 21.6)
    for short in ([], ["--short"]):
        text = run("explain", "--sums", sums, "--level", 0.9, "--at", 6, *short).out
        assert last_number(text, "α ± t* × SE(α)") == pytest.approx(
            [found["terms"][1][k] for k in ("ci_low", "ci_high")], 1e-5
        )
        assert last_number(text, "ŷ₀") == [21.6]


def test_a_fit_from_totals_is_the_fit_of_the_rows_and_can_be_saved(tmp_path):
    fit = sixsums.fit(sums={"n": 50, "x": 770, "y": 2149, "xx": 13228, "xy": 38482, "yy": 124903})
    fit.save(tmp_path / "line.json")
    whole = sixsums.fit(CARS, names="x,y", header=1)
    assert sixsums.load(tmp_path / "line.json").to_dict() == fit.to_dict() == whole.to_dict()
    assert fit.at(21).predictions == whole.at(21).predictions


def test_logarithms_are_also_stated_on_the_responses_own_scale():
    doubling = {"t": [1, 2, 4, 8], "cells": [6, 12, 48, 768]}
    for response in ("log", "log10", "log2"):
        fit = sixsums.fit(doubling, f"{response}(cells) ~ t")
        assert re.search(r"cells = 3·e\^\(0.693147\d*·t\)", said(fit.summary()))
        assert "Y ≈ 3.00000·e^(0.693147X)" in said(fit.explain())
    kepler = sixsums.fit({"a": [1, 4, 9, 16], "period": [2, 16, 54, 128]}, "log10(period) ~ log(a)")
    assert "period = 2·a^1.5" in said(kepler.summary())
    assert "Y ≈ 2.00000·X^1.50000" in said(kepler.explain())


def test_a_small_matrix_problem_shows_x_its_products_and_their_inverse():
    text = said(sixsums.fit({"g": list("aabb"), "y": [1, 2, 4, 7], "w": [1, 1, 2, 2]}, "y ~ g", weights="w").explain())
    assert "│ 1 0 │ │ 1 │ │ 1 │ X = │ 1 0 │ , y = │ 2 │ , w = │ 1 │ │ 1 1 │ │ 4 │ │ 2 │" in text
    assert "W is the matrix that has each row's weight w on its diagonal" in text
    assert "│ 6 4 │" in text
    assert "(XᵀWX)⁻¹ = 1/4 │ 2 -2 │ │ -2 3 │" in text
    assert "4 7.0 5.5 1.5 4.50" in text.replace("4 7 5.5", "4 7.0 5.5")


def test_the_sentence_on_the_slope_uses_the_labels():
    text = said(SCENES["cars"]().explain(x_label="speed (km/h)", y_label="stopping distance (m)"))
    assert "stopping distance rises by 0.7445 m for each 1 km/h that speed rises" in text
    assert "0.3048" not in text
    assert "No full model" not in said(sixsums.fit(CARS).explain())


def test_with_an_offset_the_equation_is_of_the_response_less_that():
    fit = sixsums.fit(POINTS, "y ~ x + offset(2*x)")
    assert all("y - 2*x = " in said(text) for text in (fit.summary(), fit.explain()))
    assert "The response y is y - 2*x" in said(fit.explain())


def test_an_equation_names_the_effects_that_were_absorbed():
    panel = {**POINTS, "firm": list("aabbb")}
    assert " * x + effects of firm " in said(sixsums.fit(panel, "y ~ x | firm").summary())
    assert " y = effects of firm " in said(sixsums.fit(panel, "y ~ 1 | firm").summary())


def descended(rate, steps, rows):
    slope = intercept = 0
    for _ in range(steps):
        errors = [(x, y - slope * x - intercept) for x, y in rows]
        slope += 2 * rate * sum(x * error for x, error in errors)
        intercept += 2 * rate * sum(error for _, error in errors)
    return slope, intercept


def test_gradient_descent_is_what_students_code():
    fit, rows = sixsums.fit(POINTS), list(zip(*POINTS.values(), strict=True))
    text = said(fit.explain(guess=(0, 0), learning_rate="0.001", steps=25, short=True))
    for step in (1, 5, 10, 25):
        assert " {} {:.6g} {:.6g} ".format(step, *descended(0.001, step, rows)) in text
    assert "ran out of steps" in text
    assert "It diverges" in said(fit.explain(learning_rate=0.01))
    plain, rescaled = (
        int(re.search(r"After (\d+) steps it has reached", said(sixsums.fit(CARS).explain(descent=kind)))[1])
        for kind in ("plain", "rescaled")
    )
    assert plain > 10_000 > 200 > rescaled


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sixsums.fit(CARS).explain(learning_rate=-1), "greater than zero"),
        (lambda: sixsums.fit(CARS).explain(steps=10**7), "limit"),
        (lambda: sixsums.fit(CARS).explain(digits=51), "limit"),
        (lambda: sixsums.fit(CARS, degree=2).explain(steps=5), "for a line with an intercept"),
        (lambda: sixsums.fit(CARS).explain(test="slope >= 1"), "give the alternative"),
        (lambda: sixsums.explain_sums("n=3,x=6,y=6,xx=14,xy=14", anova=True), "must include yy"),
        (lambda: sixsums.fit(sums="n=3,x=6,y=6,xx=14,xy=14"), "needs yy"),
        (lambda: sixsums.fit(sums="n=3,x=6,y=6,xx=14,xy=14,yy=15", se="HC1"), "no --se"),
        (lambda: str(sixsums.fit(CARS, deming=1).explain()), "take x as exact"),
        (lambda: str(sixsums.fit_curve(POINTS, "y ~ a*x^b").explain(short=True)), "does not take --short"),
    ],
)
def test_what_cannot_be_worked_is_refused(call, words):
    with refused(sixsums.SixsumsError, words):
        call()


def test_rows_that_were_left_out_are_mentioned_once(write, tmp_path):
    fit = sixsums.fit(write("x,y\n1,2\n2,NA\n3,5\n4,9\n5,9\n9,1\n"), where="x < 9")
    fit.save(tmp_path / "model.json")
    for each in (fit, sixsums.load(tmp_path / "model.json")):
        text = str(each.explain())
        assert (text.count("missing value"), text.count("--where: 1 row")) == (1, 1)


def test_a_category_of_two_levels_is_tested_as_its_coefficient():
    fit = sixsums.fit(CARS.with_name("assay.csv"), "area ~ conc + instrument")
    spelled_out = str(fit.explain(test="instrument[B] = 0"))
    assert str(fit.explain(test="instrument")) == spelled_out.replace("Test instrument[B] = 0", "Test instrument")
