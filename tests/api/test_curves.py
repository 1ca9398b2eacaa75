"""A curve is a fit like any other."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import refused
from scipy import stats

import sixsums
from sixsums import ModelError, UsageError

# The rates of an enzyme with and without puromycin (Treloar, 1974), as R's data sets have them.
ENZYME = {
    "conc": ([0.02, 0.02, 0.06, 0.06, 0.11, 0.11, 0.22, 0.22, 0.56, 0.56, 1.1, 1.1] * 2)[:23],
    "rate": [76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200, 67, 51, 84, 86, 98, 115, 131, 124, 144, 158, 160],
    "state": ["treated"] * 12 + ["untreated"] * 11,
}
SIMPLE, SHIFTED = "rate ~ Vm*conc/(K + conc)", "rate ~ (Vm + dV*(state == 'treated'))*conc/(K + conc)"


def near(*values):
    """R's nls differentiates numerically, which leaves its errors about 7 digits."""
    return pytest.approx(values, rel=1e-6)


def values(by_term):
    return tuple(by_term.values())


@pytest.mark.parametrize(
    ("options", "errors"),
    [
        ({}, (5.80742963263, 6.27214206274, 0.00591017590187)),
        ({"se": "HC0"}, (4.00458461722, 4.52943618404, 0.00584908442662)),
        ({"cluster": "conc"}, (3.66601257792, 3.67095128656, 0.00835429719168)),
        ({"se": "HAC", "lags": 2}, (3.79219136795, 4.91426677109, 0.00589357195007)),
    ],
)
def test_each_kind_of_error_is_that_of_r_with_sandwich(options, errors):
    fit = sixsums.fit_curve(ENZYME, SHIFTED, **options)
    assert values(fit.coef) == near(166.604096916, 42.0259734553, 0.0579718327881)
    assert values(fit.std_error) == near(*errors)
    assert (fit.aic, fit.bic) == near(178.591273236, 183.133250100)
    assert fit.test("dV = 10").f == pytest.approx(((fit.coef["dV"] - 10) / fit.std_error["dV"]) ** 2)


def test_weights_sigmas_counts_and_units():
    weighted = sixsums.fit_curve(ENZYME, SIMPLE, weights="1/x")
    assert (*values(weighted.coef), weighted.aic) == near(164.870687093, 0.0376627312207, 209.024470619)
    assert values(weighted.std_error) == near(11.5884881001, 0.00640428935209)
    known = sixsums.fit_curve(ENZYME, SIMPLE, sigma="sqrt(conc)", absolute_sigma=True)
    assert known.std_error["K"] == pytest.approx(weighted.std_error["K"] / weighted.sigma)
    counts = np.arange(23) % 3
    counted = sixsums.fit_curve(ENZYME | {"n": counts}, SIMPLE, counts="n", se="HC3")
    repeated = sixsums.fit_curve({name: np.repeat(ENZYME[name], counts) for name in ENZYME}, SIMPLE, se="HC3")
    assert (counted.std_error, counted.r2) == (pytest.approx(repeated.std_error), pytest.approx(repeated.r2))
    plain = sixsums.fit_curve(ENZYME, SIMPLE)
    converted = sixsums.fit_curve(ENZYME, SIMPLE, unit=["conc: g -> mg", "rate: 1/min -> 1/s"])
    assert values(converted.coef) == pytest.approx((plain.coef["Vm"] / 60, plain.coef["K"] * 1000))
    assert (converted.r2, converted.at(0.5).predictions[0].fit * 60) == pytest.approx(
        (plain.r2, plain.at(0.5).predictions[0].fit)
    )


def test_a_linear_curve_is_the_linear_fit():
    curve, line = sixsums.fit_curve(ENZYME, "log(rate) ~ a + b*conc"), sixsums.fit(ENZYME, "log(rate) ~ conc")
    assert (curve.r2, curve.adj_r2, curve.aic, curve.f) == (*map(pytest.approx, (line.r2, line.adj_r2, line.aic)), None)
    assert curve.vcov == pytest.approx(line.vcov, rel=1e-13)
    pd.testing.assert_frame_equal(curve.rows().to_pandas(), line.rows().to_pandas(), rtol=1e-10)
    pd.testing.assert_frame_equal(curve.predict([0, 3]).to_pandas(), line.predict([0, 3]).to_pandas(), rtol=1e-10)
    ours, theirs = curve.check(), line.check()
    assert (ours.press, ours.durbin_watson_p) == pytest.approx((theirs.press, theirs.durbin_watson_p))
    assert dict(ours.breusch_pagan) == pytest.approx(dict(theirs.breusch_pagan))


def test_predictions_and_their_inverse():
    fit = sixsums.fit_curve(ENZYME, SIMPLE)
    (top, half), point = values(fit.coef), fit.at(0.3).predictions[0]
    slopes = np.array([0.3 / (half + 0.3), -top * 0.3 / (half + 0.3) ** 2])
    quantile, variance = stats.t.ppf(0.975, 21), slopes @ fit.vcov @ slopes
    assert (point.fit, point.ci_high - point.fit) == pytest.approx((top * slopes[0], quantile * variance**0.5))
    assert point.pi_high - point.fit == pytest.approx(quantile * (variance + fit.sigma**2) ** 0.5)
    assert fit.derive("Vm*0.3/(K + 0.3)").ci_low == pytest.approx(point.ci_low)
    assert fit.fitted + fit.residuals == pytest.approx(ENZYME["rate"])
    (back,) = fit.predict([100], inverse=True).to_dicts()
    ends = fit.predict([back["x"], back["x_low"], back["x_high"]]).to_dicts()
    assert (ends[0]["fit"], ends[1]["pi_high"], ends[2]["pi_low"]) == pytest.approx((100, 100, 100))


def test_a_dose_of_zero_is_on_the_curve():
    dose = np.r_[0, 0, 10.0 ** np.arange(-10, -4.9, 0.5)]
    y = 100 - 90 * dose / (dose + 3e-8) + np.random.default_rng(2).normal(size=13)
    fit = sixsums.fit_curve(x=dose, y=y, shape="4pl")
    assert fit.coef == pytest.approx({"baseline": 100, "plateau": 10, "EC50": 3e-8, "hill": 1}, rel=0.1)
    blank = fit.at(0).predictions[0]
    assert (blank.fit, blank.ci_low) == pytest.approx((fit.coef["baseline"], fit.ci["baseline"][0]))
    # Its slopes by baseline and plateau add up to the constant of Breusch and Pagan's regression.
    assert fit.check().breusch_pagan.df == 3


def test_a_shape_reports_what_is_wanted_of_it():
    days = np.arange("2024-03-01", "2024-04-10", dtype="datetime64[D]")
    y = 5 + 80 * 0.5 ** (np.arange(40) / 8) + np.random.default_rng(1).normal(0, 0.2, 40)
    fit = sixsums.fit_curve({"day": days, "rate": y}, shape="decay")
    assert fit.formula == "rate ~ plateau + amplitude*exp(-rate_*(day - 19783))"
    half_life, lifetime, own = fit.report(derive="total = plateau + amplitude").to_dict()["derived"]
    assert (half_life["term"], half_life["ci_low"] < 8 < half_life["ci_high"]) == ("half_life", True)
    assert (lifetime["estimate"], own["estimate"]) == pytest.approx((8 / np.log(2), 85), rel=0.01)
    x = np.linspace(-30, 50, 801)
    peak = sixsums.fit_curve(x=x, y=2 * np.exp(-(((x - 7) / 3) ** 2)), shape="peak")
    width, area = (row["estimate"] for row in peak.to_dict()["derived"])
    assert (peak.at(7 + width / 2).predictions[0].fit, area) == pytest.approx((1, np.trapezoid(peak.fitted, x)))


def test_a_curve_is_compared_with_what_is_nested_in_it():
    larger, smaller = sixsums.fit_curve(ENZYME, SHIFTED), sixsums.fit_curve(ENZYME, SIMPLE)
    assert (larger.compare(smaller).f, larger.compare("V*conc/(half + conc)").f) == near(44.943324372, 44.943324372)
    bend, line = sixsums.fit_curve(ENZYME, "rate ~ conc", shape="bend"), sixsums.fit(ENZYME, "rate ~ conc")
    for form in (line, "rate ~ conc", "a + b*conc"):
        assert (bend.compare(form).df, bend.compare(form).ss) == (2, pytest.approx(line.rss - bend.rss))
    assert bend.compare("level").ss == bend.compare("~ 1").ss == pytest.approx(line.rss / (1 - line.r2) - bend.rss)
    for other in ("a*conc^b", "rate ~ conc", SHIFTED):
        with refused(ModelError, "not nested"):
            larger.compare(other)
    with refused(ModelError, "differ in their data"):
        larger.compare(sixsums.fit_curve(ENZYME, SIMPLE, where="conc < 1"))
    with refused(UsageError, "classical errors"):
        sixsums.fit_curve(ENZYME, SHIFTED, se="HC1").compare(smaller)
    with refused(ModelError, "Write both as curves"):
        line.compare(smaller)


def plate():
    """Groups of unequal size, in no order. In one the signal is a straight line, and one has two rows."""
    random = np.random.default_rng(4)
    well = random.permutation(np.repeat(np.arange(8), [20, 21, 22, 40, 9, 100, 20, 2]))
    time = random.uniform(0, 10, len(well))
    signal = (2 + well) * np.exp(-time * (1 + well) / 8) + random.normal(0, 0.02, len(well))
    return {"well": well, "time": time, "signal": np.where(well == 6, 3 * time, signal)}


@pytest.mark.parametrize("options", [{}, {"start": "k=1"}, {"se": "HC3", "weights": "1 + time"}])
def test_each_group_has_the_fit_that_it_would_have_alone(options):
    formula = "signal ~ c + a*exp(-k*time)"
    fits = sixsums.fit_curve(plate(), formula, by="well", **options)
    table = fits.to_dicts()
    assert list(fits) == list(range(6))
    for well, fit in fits.items():
        alone = sixsums.fit_curve(plate(), formula, where=f"well == {well}", **options)
        assert (fit.coef, fit.std_error) == (
            pytest.approx(alone.coef, rel=1e-10),
            pytest.approx(alone.std_error, rel=1e-10),
        )
        assert (table[well]["k"], table[well]["r2"], table[well]["status"]) == (fit.coef["k"], fit.r2, "ok")
        assert fit.residuals == pytest.approx(fits.rows().to_pandas().query(f"well == {well}")["residual"].to_numpy())
    assert [(row["k"], row["dropped"]) for row in table[6:]] == [(None, 20), (None, 2)]
    assert ("at infinity" in table[6]["status"], "2 rows cannot" in table[7]["status"]) == (True, True)
    new = fits.predict({"well": [3, 0], "time": [1, 2]}).to_dicts()
    assert [row["fit"] for row in new] == pytest.approx(
        [fits[3].at(1).predictions[0].fit, fits[0].at(2).predictions[0].fit]
    )


@pytest.mark.parametrize("by", [None, "well"])
def test_a_saved_curve_is_the_same_curve(tmp_path, by):
    fit = sixsums.fit_curve(plate(), "signal ~ time", shape="decay", by=by, where="well != 5", se="HC1")
    fit.save(tmp_path / "curve.json")
    loaded, new = sixsums.load(tmp_path / "curve.json"), {"well": [1], "time": [2.5]}
    assert (loaded, loaded.to_dict()) == (fit, fit.to_dict())
    assert loaded.predict(new).to_dicts() == fit.predict(new).to_dicts()
    assert loaded.rows(plate()).to_dicts() == fit.rows().to_dicts()
    with refused(ModelError, "cannot be merged"):
        loaded + fit


def test_every_source_gives_the_same_curve(run, write, monkeypatch):
    import dask.dataframe

    frame = pd.DataFrame(ENZYME)
    wanted = pytest.approx(sixsums.fit_curve(ENZYME, SHIFTED).coef, rel=1e-12)
    for source in (frame, pl.from_pandas(frame).lazy(), dask.dataframe.from_pandas(frame, 3)):
        assert sixsums.fit_curve(source, SHIFTED).coef == wanted
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(frame.to_csv(index=False).encode())))
    terms = run("curve", "-", SHIFTED, "--format", "json").json["terms"]
    assert {term["term"]: term["estimate"] for term in terms} == wanted


def test_the_command(run, write):
    path = write(pd.DataFrame(ENZYME).to_csv(index=False))
    text = run(
        "curve", path, SIMPLE, "--start", "K=0.1", "--bounds", "K > 0", "--check", "--save", "m.json", "--plot", "f.png"
    )
    assert "rate = 190.806*conc/(0.060389 + conc)" in text.out
    assert run("predict", "m.json", write("conc\n0\n", "new.csv")).out.splitlines()[1].startswith("0,0,0,0,-")
    table = run("curve", path, "rate ~ conc", "--shape", "michaelis-menten", "--by", "state", "--format", "csv")
    assert "initial_slope_ci_low" in table.out.splitlines()[0]
    for format in ("markdown", "latex", "csv"):
        assert "190.8" in run("curve", path, SIMPLE, "--format", format).out
    assert json.loads(run("curve", "--points", "0,8 1,4.1 2,2", "y ~ a*b^x", "--format", "json").out)["n"] == 3
    assert "for linear models" in run("curve", path, SIMPLE, "--anova").err
    assert "not for a curve" in run("plot", path, SIMPLE, "--curve", "--degree", "2", "-o", "f.png").err
