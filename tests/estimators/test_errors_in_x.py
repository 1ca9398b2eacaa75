"""Deming's line and York's."""

import json

import mpmath
import numpy as np
import pytest
from conftest import CARS, refused
from scipy.optimize import minimize_scalar

import sixsums
from sixsums import DataError, ModelError, UsageError

# Pearson's points (1901), with the weights of York (1966).
PEARSON = {
    "x": [0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4],
    "y": [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5],
    "wx": [1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1],
    "wy": [1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500],
}
YORK = {"sigma": "1/sqrt(wy)", "sigma_x": "1/sqrt(wx)"}


def noisy(count, seed=1, offset=0.0):
    random = np.random.default_rng(seed)
    true = random.uniform(0, 10, count)
    x, y = offset + true + random.normal(size=count), 2 - 1.5 * true + random.normal(size=count)
    return {"x": x, "y": y, "w": random.integers(1, 4, count), "g": np.arange(count) % 3}


def deming(x, y, w, ratio):
    """The textbook's formula, in the precision of its arguments."""
    mean_x, mean_y = (w * x).sum() / w.sum(), (w * y).sum() / w.sum()
    xx, xy, yy = ((w * a * b).sum() for a, b in ((x - mean_x,) * 2, (x - mean_x, y - mean_y), (y - mean_y,) * 2))
    slope = (yy - ratio * xx + ((yy - ratio * xx) ** 2 + 4 * ratio * xy**2) ** 0.5) / (2 * xy)
    return [mean_y - slope * mean_x, slope]


@pytest.mark.parametrize(("ratio", "offset", "weights"), [(1, 0, None), (0.04, 0, "w"), (25, 1e5, None)])
def test_deming_and_its_jackknife_are_the_textbooks(ratio, offset, weights):
    data = noisy(15, offset=offset)
    fit = sixsums.fit(data, "y ~ x", deming=ratio, weights=weights)
    with mpmath.workdps(50):
        x, y, w = (
            np.array([mpmath.mpf(float(v)) for v in c]) for c in (data["x"], data["y"], data.get(weights, [1] * 15))
        )
        lines = np.array([deming(*(np.delete(c, k) for c in (x, y, w)), ratio) for k in range(15)])
        changes = (lines - lines.sum(axis=0) / 15).astype(float)
        assert list(fit.coef.values()) == pytest.approx(list(map(float, deming(x, y, w, ratio))), rel=1e-15)
    assert fit.vcov == pytest.approx(14 / 15 * changes.T @ changes, rel=1e-10)
    assert fit.test("slope = 0").f == pytest.approx(fit.f)
    assert fit.r == sixsums.fit(data, "y ~ x", weights=weights).r


def test_the_laws_of_deming():
    data = noisy(60)
    fit = sixsums.fit(data, "y ~ x", deming=4)
    assert sixsums.fit(data, "x ~ y", deming=0.25).slope == pytest.approx(1 / fit.slope, rel=1e-15)
    assert sixsums.fit(data, "y ~ x", deming=1e18).slope == pytest.approx(sixsums.fit(data, "y ~ x").slope, rel=1e-15)
    assert fit.residuals == pytest.approx(data["y"] - fit.intercept - fit.slope * data["x"])
    assert fit.rss == pytest.approx(np.sum(fit.residuals**2))
    counted = sixsums.fit(data, "y ~ x", deming=4, counts="w")
    repeated = sixsums.fit({name: np.repeat(data[name], data["w"]) for name in "xy"}, deming=4)
    assert (counted.coef, counted.vcov) == (repeated.coef, pytest.approx(repeated.vcov, rel=1e-12))


def test_deming_merges_without_its_errors():
    data = noisy(60)
    parts = [sixsums.fit(data, "y ~ x", deming=2, where=f"g == {k}") for k in range(3)]
    groups = sixsums.fit_groups(data, "y ~ x", by="g", deming=2)
    assert [groups[k].std_error for k in range(3)] == [pytest.approx(part.std_error) for part in parts]
    halves = [{name: values[half] for name, values in data.items()} for half in (slice(25), slice(25, None))]
    merged = sum(sixsums.fit(half, "y ~ x", deming=2) for half in halves)
    assert (merged.coef, merged.std_error["x"]) == (sixsums.fit(data, "y ~ x", deming=2).coef, None)
    with refused(ModelError, "ratio"):
        sixsums.fit(halves[0], "y ~ x", deming=2) + sixsums.fit(halves[1], "y ~ x", deming=3)


def test_the_deming_case_of_r(run, reference):
    case = next(c for c in json.loads((reference / "family" / "cases.json").read_text()) if c["name"] == "Deming")
    found = run("fit", reference / "family" / case["data"], *case["args"], "--format", "json").json
    assert [term["estimate"] for term in found["terms"]] == pytest.approx(case["expect"]["terms.estimate"], rel=1e-13)
    assert (found["se"], found["deming"], found["aic"]) == ("jackknife", 4, None)


def test_lines_that_deming_leaves_undefined():
    upright = sixsums.fit(x=[1, -1, 0, 0], y=[0, 0, 2, -2], deming=1)
    assert (upright.slope, "vertical" in upright.warnings[0]) == (None, True)
    assert sixsums.fit(x=[1, -1, 0, 0], y=[0, 0, 2, -2], deming=9).slope == 0
    assert "constant" in sixsums.fit(x=[1, 1, 1], y=[1, 2, 3], deming=1).warnings[0]
    leaning = sixsums.fit(x=[1, 1, 1, 2], y=[1, 2, 3, 5], deming=1)
    assert (leaning.std_error["x"], "without one of its rows" in leaning.warnings[0]) == (None, True)


def test_york_on_pearsons_points():
    fit = sixsums.fit(PEARSON, absolute_sigma=True, **YORK)
    assert (round(fit.intercept, 5), round(fit.std_error["Intercept"], 5)) == (5.47991, 0.29497)
    assert (round(fit.slope, 6), round(fit.std_error["x"], 6)) == (-0.480533, 0.057985)
    rescaled = sixsums.fit(PEARSON, **YORK)
    assert rescaled.std_error["x"] == pytest.approx(fit.std_error["x"] * np.sqrt(fit.rss / 8))
    assert rescaled.f == pytest.approx(rescaled.t["x"] ** 2)
    turned = sixsums.fit(PEARSON, "x ~ y", sigma=YORK["sigma_x"], sigma_x=YORK["sigma"])
    assert (turned.slope, turned.rss) == pytest.approx((1 / fit.slope, fit.rss), rel=1e-12)
    point = fit.at(3).predictions[0]
    assert point.fit == pytest.approx(fit.intercept + 3 * fit.slope)
    assert point.ci_high - point.fit == pytest.approx(1.959963985 * np.sqrt([1, 3] @ fit.vcov @ [1, 3]))


def test_york_becomes_deming_and_the_weighted_line():
    data = noisy(40, offset=1.7e9) | {"s": np.full(40, 3.0)}
    assert sixsums.fit(data, "y ~ x", sigma="s", sigma_x=1.5).coef == pytest.approx(
        sixsums.fit(data, "y ~ x", deming=4).coef, rel=1e-10
    )
    exact_x, weighted = sixsums.fit(data, "y ~ x", sigma="w", sigma_x=0), sixsums.fit(data, "y ~ x", sigma="w")
    assert (exact_x.coef, exact_x.std_error) == (pytest.approx(weighted.coef), pytest.approx(weighted.std_error))


@pytest.mark.parametrize("seed", range(8))
def test_york_finds_the_lowest_of_several_minima(seed):
    random = np.random.default_rng(seed)
    x, y, sx, sy = *random.normal(size=(2, 8)), *10 ** random.uniform(-1.5, 0.5, (2, 8))

    def loss(angle):
        weights, across = 1 / (sy**2 + (np.tan(angle) * sx) ** 2), y - np.tan(angle) * x
        return weights @ (across - np.average(across, weights=weights)) ** 2

    near = min(np.linspace(-np.pi / 2, np.pi / 2, 1000), key=loss)
    lowest = minimize_scalar(loss, bounds=(near - 0.004, near + 0.004), options={"xatol": 1e-10}).fun
    assert sixsums.fit(x=x, y=y, sigma=sy, sigma_x=sx).rss == pytest.approx(lowest, rel=1e-9)


def test_york_by_groups_and_saved(tmp_path):
    data = noisy(45)
    data["x"][data["g"] == 2] = 1
    options = {"sigma": "w", "sigma_x": "0.1*w"}
    fits = sixsums.fit_groups(data, "y ~ x", by="g", **options)
    fits.save(tmp_path / "york.json")
    assert list(fits) == [0, 1]
    assert fits[1].coef == pytest.approx(sixsums.fit(data, "y ~ x", where="g == 1", **options).coef, rel=1e-11)
    assert sixsums.load(tmp_path / "york.json").to_dict() == fits.to_dict()
    assert "no slope" in fits.to_dicts()[2]["status"]
    with refused(ModelError, "cannot be merged"):
        fits + fits


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"deming": 0}, UsageError, "positive number"),
        ({"deming": 1, "degree": 2}, ModelError, "line with an intercept"),
        ({"deming": 1, "intercept": False}, ModelError, "line with an intercept"),
        ({"deming": 1, "se": "HC3"}, UsageError, "take x as exact"),
        ({"deming": 1, "sigma": "speed", "absolute_sigma": True}, UsageError, "jackknife"),
        ({"deming": 1, "sigma_x": "1"}, UsageError, "only one"),
        ({"sigma_x": "1"}, UsageError, "needs --sigma"),
        ({"sigma_x": "5 - speed", "sigma": "dist"}, DataError, "line 4.*negative"),
    ],
)
def test_what_does_not_go_with_errors_in_x(options, kind, message):
    with refused(kind, message):
        sixsums.fit(CARS, **options)
