"""A calibration reads any monotone fit backwards, and says how far its results can be trusted."""

import numpy as np
import pytest
from conftest import ROOT, refused

import sixsums
from sixsums import ModelError, UsageError
from sixsums.inference.fieller import LineInversion
from sixsums.inference.monotone import CurveInversion
from sixsums.inference.undoing import undoing

ASSAY = ROOT / "examples" / "assay.csv"
A = "instrument == 'A'"
BENT = {
    "conc": np.repeat([0, 1, 2, 5, 10, 20], 2),
    "area": [0.3, -0.1, 10.2, 9.6, 19.0, 19.7, 45.4, 44.6, 79.5, 80.6, 120.4, 119.5],
}


@pytest.mark.parametrize("weights", [None, "1/conc^2"])
@pytest.mark.parametrize(
    "formula", ["area ~ conc + I(conc^2)", "I(-log(area)) ~ log(conc) + I(log(conc)^2)", "area ~ I(conc^0.9)"]
)
def test_the_interval_ends_where_the_prediction_band_meets_the_reading(formula, weights):
    fit = sixsums.fit(ASSAY, formula, where=A, weights=weights)
    (found,) = fit.calibrate(4.0).unknowns
    reading = -np.log(4) if "log" in formula else 4
    at = fit.predict([found.x_low, found.x, found.x_high])
    of_mean, of_new = at["ci_high"] - at["fit"], at["pi_high"] - at["fit"]
    scatter = of_new[1] ** 2 - of_mean[1] ** 2
    assert at["fit"][1] == pytest.approx(reading, rel=1e-11)
    assert (at["fit"][::2] - reading) ** 2 == pytest.approx(of_mean[::2] ** 2 + scatter, rel=1e-9)
    assert found.x_low < found.x < found.x_high


@pytest.mark.parametrize("formula", ["area ~ conc", "area ~ 0 + conc", "I(-log(area)) ~ log(conc)"])
def test_solving_on_the_predictor_agrees_with_fiellers_formula(formula):
    covariance = sixsums.fit(ASSAY, formula, unit="conc: mg/L -> ug/L")._record.covariance()
    design = covariance.estimate.design
    line, curve = (
        LineInversion(covariance, undoing(design.line, design.conversions)),
        CurveInversion(covariance, "conc"),
    )
    readings, weights = np.random.default_rng(3).uniform(-4, 4, 200) ** (1 if "log" in formula else 5), np.full(200, 2)
    x = curve.x(readings)
    assert x == pytest.approx(line.x(readings - line.origin), rel=1e-10)
    assert np.array(curve.interval(readings, x, weights)) == pytest.approx(
        np.array(line.interval(readings - line.origin, x, weights)), rel=1e-10
    )


def test_a_quadratic_is_read_on_the_branch_of_its_standards():
    fit = sixsums.fit(BENT, degree=2)
    c, b, a = fit.coef.values()
    top = c - b * b / (4 * a)
    found = fit.predict([60, 122, top + 1, -30, None], inverse=True)
    assert found["x"][[0, 1, 3]] == pytest.approx(
        (np.sqrt(b * b - 4 * a * (c - np.array([60, 122, -30]))) - b) / (2 * a)
    )
    assert found["status"].tolist() == ["ok", "extrapolated", "out of range", "below detection", "missing"]
    (near_top,) = fit.calibrate(top - 0.6).unknowns
    assert (near_top.status, near_top.x_high, near_top.x_low < near_top.x) == ("unbounded", None, True)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_four_parameter_logistic_is_read_between_its_plateaus(direction):
    dose = np.repeat(10.0 ** np.arange(-12, -5.9, 0.5), 2)
    signal = direction * (2 / (1 + (1e-9 / dose) ** 0.8) + np.random.default_rng(5).normal(0, 0.02, len(dose)))
    fit = sixsums.fit_curve({"dose": dose, "signal": signal}, "signal ~ blank + (full - blank)/(1 + (mid/dose)^hill)")
    blank, full, mid, hill = (fit.coef[name] for name in ("blank", "full", "mid", "hill"))

    def dose_at(share):
        return mid * (share / (1 - share)) ** (1 / hill)

    shares = np.array([0.3, 0.9, 0.999, 1.01, -0.01])
    found = fit.calibrate(blank + shares * (full - blank))
    assert [row.x for row in found.unknowns[:3]] == pytest.approx(dose_at(shares[:3]), rel=1e-10, abs=0)
    assert [row.status for row in found.unknowns] == ["ok", "ok", "unbounded", "out of range", "below detection"]
    assert found.detection == pytest.approx(dose_at(3.3 * fit.sigma / abs(full - blank)), rel=1e-10, abs=0)
    ends = fit.predict([found.unknowns[0].x_low, found.unknowns[0].x_high])
    touching = (ends["pi_high"][0], ends["pi_low"][1]) if direction > 0 else (ends["pi_low"][0], ends["pi_high"][1])
    assert touching == pytest.approx(found.unknowns[0].readings * 2, rel=1e-10)
    means = sixsums.fit({"level": np.arange(26) // 2, "signal": signal}, "signal ~ C(level)")
    assert found.lack_of_fit.f == pytest.approx((fit.rss - means.rss) / 9 / means.sigma**2, rel=1e-9)


@pytest.mark.parametrize("options", [{"deming": 4}, {"sigma": "area/20", "sigma_x": "conc/20"}])
def test_a_line_with_errors_in_x_is_read_backwards_with_no_test_of_fit(options):
    fit = sixsums.fit(ASSAY, "area ~ conc", where=A, **options)
    found = fit.calibrate(31)
    (unknown,) = found.unknowns
    assert unknown.x == pytest.approx((31 - fit.intercept) / fit.slope, rel=1e-11)
    assert (unknown.x_low < unknown.x < unknown.x_high, found.lack_of_fit) == (True, None)
    assert found.standards[0].x == pytest.approx((2.91 - fit.intercept) / fit.slope, rel=1e-11)


def test_each_groups_readings_are_read_on_its_own_curve():
    fits = sixsums.fit_curve(ASSAY, "area ~ a * conc^b", by="instrument")
    found = fits.predict({"instrument": [*"AB"], "area": [30, 30]}, inverse=True)["x"]
    assert found == pytest.approx([(30 / fit.coef["a"]) ** (1 / fit.coef["b"]) for fit in fits.values()], rel=1e-10)


def test_the_limits_of_a_curve_lie_where_it_has_risen_by_their_sigmas():
    fit = sixsums.fit(BENT, degree=2)
    limits = fit.detection_limits()
    blank, *heights = fit.predict([0, limits.detection, limits.quantification])["fit"]
    assert np.array(heights) - blank == pytest.approx([3.3 * fit.sigma, 10 * fit.sigma])
    weighted = sixsums.fit(ASSAY, "area ~ conc", degree=2, weights="1/conc")
    assert weighted.detection_limits().sigma == pytest.approx(weighted.std_error["Intercept"])
    assert sixsums.fit(ASSAY, "area ~ 0 + conc", degree=2, weights="1/conc").detection_limits().detection is None


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("degree", [1, 2])
def test_a_result_below_a_limit_is_flagged(degree, sign):
    fit = sixsums.fit(ASSAY, f"I({sign}*area) ~ conc", where=A, degree=degree)
    limits = fit.detection_limits()
    x = np.outer(limits[:2], [0.999, 1.001]).ravel()
    readings = sign * fit.predict(x)["fit"]
    statuses = ["below detection", "below quantification", "below quantification", "ok"]
    assert fit.predict(readings, inverse=True)["status"].tolist() == statuses
    assert [unknown.status for unknown in fit.calibrate(readings).unknowns] == statuses


def test_a_scale_that_runs_below_zero_has_no_blank_to_flag_against():
    fit = sixsums.fit(x=[-20, -10, 0, 10, 20], y=[-39, -21, 1, 19, 41])
    assert fit.calibrate(-10).unknowns[0].status == "ok"


def test_standards_are_read_back_with_recovery_and_cv_by_level():
    fit = sixsums.fit(BENT)
    found, x = fit.calibrate(), (np.array(BENT["area"]) - fit.intercept) / fit.slope
    assert [row.x for row in found.standards] == pytest.approx(x)
    assert [row.recovery for row in found.standards][2:] == pytest.approx(100 * x[2:] / BENT["conc"][2:])
    pairs, (blank, *levels) = x.reshape(-1, 2)[1:], found.levels
    assert [level.recovery for level in levels] == pytest.approx(100 * pairs.mean(axis=1) / [1, 2, 5, 10, 20])
    assert [level.cv for level in levels] == pytest.approx(100 * pairs.std(axis=1, ddof=1) / pairs.mean(axis=1))
    assert (blank.n, blank.recovery, blank.cv) == (2, None, None)


@pytest.mark.parametrize(
    "options", [{}, {"weights": "1/conc"}, {"sigma": "conc/9", "absolute_sigma": True}, {"counts": "conc"}]
)
@pytest.mark.parametrize("formula", ["area ~ conc", "area ~ conc + I(conc^2)"])
def test_lack_of_fit_is_the_test_against_a_mean_for_each_level(formula, options):
    test = sixsums.fit(ASSAY, formula, where=A, **options).calibrate().lack_of_fit
    exact = sixsums.fit(ASSAY, "area ~ C(conc)", where=A, **options).compare(formula)
    assert (test.df, test.df_resid) == (exact.df, exact.df_error)
    assert (test.f, test.p) == pytest.approx((exact.f, exact.p), rel=1e-9)


def test_counts_are_repeated_standards():
    counted = sixsums.fit({**BENT, "times": [2] * 12}, "area ~ conc", counts="times").calibrate()
    repeated = sixsums.fit({name: np.tile(values, 2) for name, values in BENT.items()}).calibrate()
    assert [*counted.levels[3].values()] == pytest.approx([*repeated.levels[3].values()])


def test_lack_of_fit_is_put_in_words():
    assert "does not suit" in " ".join(repr(sixsums.fit(BENT).calibrate()).split())
    assert "no more than" in " ".join(repr(sixsums.fit(BENT, degree=2).calibrate()).split())
    assert sixsums.fit(x=[1, 2, 3], y=[1, 3, 4]).calibrate().lack_of_fit is None
    assert sixsums.fit(x=[1, 1, 2, 3], y=[1, 1, 3, 4]).calibrate().lack_of_fit.p is None


@pytest.mark.parametrize("weights", ["1/conc", "1/area^2"])
def test_an_unknown_is_what_the_saved_model_gives(run, write, weights):
    model = ASSAY, "area ~ conc", "--degree", "2", "--weights", weights, "--format", "json"
    found = run("fit", *model, "--unknown", "31", "--unknown", "14.2 14.9", "--save", "m.json").json["calibration"]
    saved = sixsums.load("m.json").predict({"s": [*"abb"], "area": [31, 14.2, 14.9]}, inverse=True, replicates="s")
    for key in ("x", "x_low", "x_high"):
        assert [row[key] for row in found["unknowns"]] == pytest.approx(saved[key][:2], rel=1e-12)
    assert (found["standards"], len(run("fit", *model, "--calibrate").json["calibration"]["standards"])) == ([], 24)
    assert (
        run("merge", "m.json", "--unknown", "31", "--format", "json").json["calibration"]["unknowns"][0]
        == (found["unknowns"][0])
    )


@pytest.mark.parametrize("degree", [1, 2])
def test_the_unknown_of_a_ratio_is_a_ratio(degree):
    fit = sixsums.fit({**BENT, "istd": [2] * 12}, "I(area/istd) ~ conc", degree=degree)
    (found,), (plain,) = fit.calibrate(30).unknowns, sixsums.fit(BENT, degree=degree).calibrate(60).unknowns
    assert (found.x, found.x_low) == pytest.approx((plain.x, plain.x_low))


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: sixsums.fit(x=[0, 1, 2, 3, 4], y=[0, 3, 4, 3, 1], degree=2).calibrate(), ModelError, "near x = 2.1"),
        (lambda: sixsums.fit(x=[-2, -1, 1, 3], y=[1, 0, 4, 3], formula="y ~ I(1/x)").calibrate(), ModelError, "breaks"),
        (lambda: sixsums.fit(ASSAY, "area ~ conc * run").calibrate(), ModelError, "--where"),
        (lambda: sixsums.fit(ASSAY, "area ~ 1").calibrate(), ModelError, "one column"),
        (lambda: sixsums.fit(BENT, "conc ~ is.na(area)").calibrate(), ModelError, "one column"),
        (lambda: sixsums.fit(BENT, se="HC3").calibrate(), UsageError, "classical"),
        (lambda: sixsums.fit(BENT).calibrate("3,100"), UsageError, "spaces between"),
        (lambda: sixsums.fit(BENT).calibrate("high"), UsageError, "not a number"),
        (lambda: (sixsums.fit(BENT) + sixsums.fit(BENT)).calibrate(), UsageError, "needs the rows"),
        (lambda: sixsums.fit(x=np.arange(100_001), y=np.arange(100_001)).calibrate(), ModelError, "up to 100,000"),
    ],
)
def test_what_cannot_be_calibrated_is_refused(call, kind, words):
    with refused(kind, words):
        call()


@pytest.mark.parametrize("formula", ["area ~ run * conc", "area ~ 0 + run + run:conc"])
def test_whether_slopes_differ_is_said_in_words(formula):
    def said(fit):
        return " ".join(fit.summary().split())

    test = sixsums.fit(ASSAY, formula).compare("area ~ run + conc")
    sentence = f"The slopes differ between the levels of run: F(3, 16) = {test.f:.4g}, p = {test.p:.3g}."
    assert sentence in said(sixsums.fit(ASSAY, formula))
    assert sentence in said(sixsums.fit_groups(ASSAY, "area ~ conc", by="run"))
    assert "slopes do not differ" in said(sixsums.fit(ASSAY, formula, where=A))
    assert "slopes" not in said(sixsums.fit(ASSAY, "area ~ run + conc"))
