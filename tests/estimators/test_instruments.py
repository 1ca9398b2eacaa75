import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy

import sixsums
from sixsums.errors import ModelError, UsageError


def _data(rows=240):
    random = np.random.default_rng(14)
    w, z, u, t, shock, a, b, c = random.normal(size=(8, rows))
    firm, year, g = random.integers(0, 20, rows), random.integers(0, 8, rows), random.integers(0, 3, rows)
    x = z + u / 2 + w / 2 + g / 2 + firm / 9 + shock + a * (1 + abs(z))
    v = u - t + shock / 2 + b
    y = 1 + 2 * x - v + w + firm / 5 + year / 4 + 2 * shock + c * (1 + abs(w))
    numbers = {"y": y, "x": x, "v": v, "w": w, "z": z, "u": u, "t": t, "p": random.uniform(0.5, 2, rows)}
    labels = {"firm": firm, "year": year, "g": np.array(list("abc"))[g], "k": random.integers(1, 4, rows)}
    return pd.DataFrame({name: values.round(3) for name, values in numbers.items()} | labels)


DATA = _data()
MODEL, ABSORBING = "y ~ w | x + v ~ z + u + t + g", "y ~ w | firm + year | x + v ~ z + u + t + g"
ERRORS = {
    "classical": {},
    "weights": {"weights": "p"},
    "HC1": {"se": "HC1"},
    "clusters": {"cluster": "firm", "weights": "p"},
    "two ways": {"cluster": ["firm", "year"]},
    "HAC": {"se": "HAC", "lags": 3},
}
# From fixest 0.14: the estimate and error of x, the error of w, and the Wald F of x's first stage. That is None
# where the covariance of the instruments' coefficients is singular, once its negative variances are raised to zero.
FIXEST = {
    (MODEL, "classical"): [2.0057721338, 0.15065889745, 0.2091761713, 18.948490443],
    (MODEL, "weights"): [1.9231550465, 0.15367314599, 0.21261888218, 20.621654511],
    (MODEL, "HC1"): [2.0057721338, 0.15157736863, 0.23620134852, 13.813401704],
    (MODEL, "clusters"): [1.9231550465, 0.14689433207, 0.24394388302, 16.026353522],
    (MODEL, "two ways"): [2.0057721338, 0.11764812409, 0.2838147978, 52.521351814],
    (MODEL, "HAC"): [2.0057721338, 0.15723030195, 0.23959104767, 12.598386479],
    (ABSORBING, "classical"): [1.9823698206, 0.16250543398, 0.19903839919, 15.612062307],
    (ABSORBING, "weights"): [1.9277054662, 0.16312215768, 0.20995370743, 17.34562834],
    (ABSORBING, "HC1"): [1.9823698206, 0.16243356551, 0.24108143876, 13.192376744],
    (ABSORBING, "clusters"): [1.9277054662, 0.15191846959, 0.24707058883, 12.996758936],
    (ABSORBING, "two ways"): [1.9823698206, 0.12710859296, 0.21400766602, None],
    (ABSORBING, "HAC"): [1.9823698206, 0.16342385051, 0.24416183201, 11.003867048],
}
STATISTICS = [
    (MODEL, [9.1973502508, 0.026778884701, 6.5742995361, 0.0016678285673, 0.22415155254, 0.21428907228, 0]),
    (
        ABSORBING,
        [9.0622451627, 0.02847464889, 3.7871194125, 0.024238919656, 0.43475773992, 0.35670047544, 0.19944018011],
    ),
]


@pytest.mark.parametrize(("formula", "errors"), list(FIXEST))
def test_estimates_errors_and_first_stages_are_those_of_fixest(formula, errors):
    fit = sixsums.fit(DATA, formula, **ERRORS[errors])
    found = fit.coef["x"], fit.std_error["x"], fit.std_error["w"], fit.first_stage["x"]["f"]
    np.testing.assert_allclose(np.array(found, float), np.array(FIXEST[formula, errors], float), rtol=1e-8)


@pytest.mark.parametrize(("formula", "expected"), STATISTICS)
def test_the_statistics_are_those_of_fixest(formula, expected):
    fit = sixsums.fit(DATA, formula)
    found = fit.sargan["chi2"], fit.sargan["p"], fit.wu_hausman["f"], fit.wu_hausman["p"], fit.r2, fit.adj_r2
    np.testing.assert_allclose([*found, fit.r2_within or 0], expected, rtol=1e-8)
    assert fit.f == pytest.approx(fit.test("x = 0, v = 0, w = 0").f, rel=1e-12)
    assert fit.aic is None


def test_the_coefficients_and_their_variances_are_exact():
    data = DATA[:30]

    def matrix(names):
        return sympy.Matrix([[sympy.Rational(str(value)) for value in row] for row in data.assign(one=1)[names].values])

    x, z, y = matrix(["one", "x", "w"]), matrix(["one", "w", "z", "u"]), matrix(["y"])
    fitted = z * (z.T * z).inv() * (z.T * x)
    bread = (fitted.T * fitted).inv()
    b = bread * fitted.T * y
    variance = (y - x * b).dot(y - x * b) / 27
    fit = sixsums.fit(data, "y ~ w | x ~ z + u", floats="decimal")
    assert list(fit.exact.values()) == [Fraction(value.p, value.q) for value in b]
    assert fit.exact_statistics().variances["x"] == variance * bread[1, 1]


def test_the_conditional_f_is_sanderson_and_windmeijers():
    left = sixsums.fit(DATA, "x ~ w | v ~ z + u + t").residuals
    test = sixsums.fit(DATA.assign(left=left), "left ~ w + z + u + t").test("z = 0, u = 0, t = 0")
    found = sixsums.fit(DATA, "y ~ w | x + v ~ z + u + t").first_stage["x"]["conditional_f"]
    assert found == pytest.approx(test.f * 3 / 2, rel=1e-10)


@pytest.mark.parametrize("errors", [{}, {"se": "HC0"}, {"cluster": "year"}])
def test_a_shift_of_a_trillion_costs_no_digit(errors):
    whole = DATA.assign(**{name: (1000 * DATA[name]).round().astype(int) for name in "xz"})
    near, far = (sixsums.fit(whole.assign(x=whole.x + k, z=whole.z + k), MODEL, **errors) for k in (0, 10**12))
    assert far.coef["x"] == near.coef["x"]
    assert far.std_error["x"] == pytest.approx(near.std_error["x"], rel=1e-10)
    assert far.first_stage["x"]["f"] == pytest.approx(near.first_stage["x"]["f"], rel=1e-10)


def test_absorbing_an_effect_is_having_its_category():
    absorbed = sixsums.fit(DATA, "y ~ w | firm | x ~ z + g", se="HC1")
    spelled = sixsums.fit(DATA, "y ~ w + C(firm) | x ~ z + g", se="HC1")
    assert (absorbed.exact["x"], absorbed.r2, absorbed.sargan) == (spelled.exact["x"], spelled.r2, spelled.sargan)
    assert absorbed.first_stage["x"]["f"] == pytest.approx(spelled.first_stage["x"]["f"], rel=1e-9)
    np.testing.assert_allclose(absorbed.residuals, spelled.residuals, atol=1e-10)


def test_counts_are_repeated_rows():
    counted, repeated = sixsums.fit(DATA, MODEL, counts="k"), sixsums.fit(DATA.loc[DATA.index.repeat(DATA.k)], MODEL)
    for name in ("coef", "std_error", "first_stage", "sargan", "wu_hausman", "r2"):
        assert getattr(counted, name) == getattr(repeated, name)


@pytest.mark.parametrize("formula", [MODEL, "y ~ w | firm | x ~ z", "y ~ poly(w, 2) | x + x:w ~ poly(z, 2) + z:w"])
def test_merged_parts_are_the_whole(formula):
    merged = sixsums.fit(DATA[:100], formula) + sixsums.fit(DATA[100:], formula)
    assert merged.to_dict() == sixsums.fit(DATA, formula).to_dict()


@pytest.mark.parametrize("formula", [MODEL, ABSORBING])
@pytest.mark.parametrize("errors", ["classical", "clusters"])
def test_a_saved_fit_predicts_without_the_instruments(formula, errors, tmp_path):
    fit = sixsums.fit(DATA, formula, **ERRORS[errors])
    fit.save(tmp_path / "fit.json")
    for loaded in (sixsums.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit))):
        assert loaded.to_dict() == fit.to_dict()
        predicted = loaded.predict(DATA[["x", "v", "w", "firm", "year"]]).to_pandas()["fit"]
        np.testing.assert_allclose(predicted, DATA.y - fit.residuals, atol=1e-9)
    assert fit.rss == pytest.approx(sum(DATA.get(ERRORS[errors].get("weights"), 1) * fit.residuals**2))


def test_a_prediction_has_the_error_of_its_combination():
    fit = sixsums.fit(DATA, "y ~ 1 | x ~ g + z", se="HC1")
    at, derived = fit.at(3).predictions[0], fit.derive("Intercept + 3*x")
    assert (at.fit, at.ci_low) == pytest.approx((derived.estimate, derived.ci_low), rel=1e-10)


@pytest.mark.parametrize("errors", ["classical", "HC1"])
def test_groups_are_fitted_alone_and_one_may_fail(errors):
    data = DATA.assign(z=DATA.z.where(DATA.g != "c", 1))
    fits = sixsums.fit_groups(data, "y ~ w | x ~ z", by="g", **ERRORS[errors])
    first, _, last = fits.to_dict()["groups"]
    alone = sixsums.fit(data[data.g == "a"], "y ~ w | x ~ z", **ERRORS[errors])
    assert first["first_stage"] == [pytest.approx(alone.first_stage["x"])]
    assert fits.to_dicts()[0]["x"] == alone.coef["x"]
    assert "too few instruments" in last["status"]
    assert [last["r2"], *(row["estimate"] for row in last["terms"])] == [None] * 4
    with pytest.raises(ModelError, match="A group has no fit"):
        fits.predict(data)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ w | x ~ t", "weak for x: the first stage's F is"),
        ("y ~ 1 | x + v ~ z + u + I(z + u)", "Left out of the instruments, as .*: z \\+ u"),
        ("y ~ 1 | x + I(x + p) ~ z + u", "given the other instrumented terms"),
        ("y ~ w | I(z + u) ~ z + u", "fit z \\+ u perfectly"),
        ("y ~ x:w | x ~ z", "x:w is made from x"),
    ],
)
def test_doubtful_instruments_are_warned_of(formula, words):
    assert pd.Series(sixsums.fit(DATA, formula).warnings).str.contains(words).any()
    assert not sixsums.fit(DATA, MODEL).warnings


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ w | x + v ~ z", {}, "too few instruments: 1 for 2 instrumented terms, x and v"),
        ("y ~ w | x ~ I(2*w)", {}, "does not count: 2\\*w"),
        ("y ~ w | firm | x ~ log(firm + 1)", {}, "too few instruments: 0"),
        ("y ~ x | x ~ z", {}, "goes only before the second ~"),
        ("y ~ w | x ~ w + z", {}, "its own instrument already"),
        ("y ~ w | x ~ y", {}, "is the response"),
        ("y ~ w | x ~ z - 1", {}, "goes before the bar"),
        ("y ~ 0 + w | g ~ z + u + t", {}, "needs its intercept"),
        ("y ~ w | g ~ z + u + t", {"intercept": False}, "needs its intercept"),
        (MODEL, {"degree": 2}, "leave out degree"),
        (MODEL, {"se": "HC3"}, "HC1"),
        ("y ~ 1 | x ~ z", {"deming": 1}, "for a line"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, options, words):
    with pytest.raises(ModelError, match=words):
        sixsums.fit(DATA, formula, **options)


def test_too_few_clusters_for_a_first_stage_leave_it_the_classical_f():
    fit = sixsums.fit(DATA, MODEL, cluster="k")
    assert (fit.first_stage["x"]["f"], round(fit.first_stage["x"]["classical_f"], 6)) == (None, 18.94849)
    assert "The first stage's F for x is undefined. 3 clusters are too few" in " ".join(fit.warnings)


def test_a_group_with_weak_instruments_says_so_in_its_status():
    data = DATA.assign(z=DATA.z.where(DATA.g != "c", DATA.t))
    first, _, last = sixsums.fit_groups(data, "y ~ w | x ~ z", by="g").to_dicts()
    assert (first["status"], last["status"][:30]) == ("ok", "The instruments are weak for x")


def test_an_instrument_that_is_unrelated_in_the_sample_identifies_nothing():
    with pytest.raises(ModelError, match="say nothing of x"):
        sixsums.fit({"y": [1, 5, 2, 3], "x": [1, 1, 2, 2], "z": [0, 1, 0, 1]}, "y ~ 1 | x ~ z")


@pytest.mark.parametrize("formula", ["y ~ 1 | x ~ z", "y ~ x | firm"])
@pytest.mark.parametrize(
    "ask",
    [
        lambda fit: fit.check(),
        lambda fit: fit.explain(),
        lambda fit: fit.plot(),
        lambda fit: fit.anova(3),
        lambda fit: fit.compare("y ~ 1"),
        lambda fit: fit.calibrate(3),
        lambda fit: fit.detection_limits(),
        lambda fit: fit.predict([3], inverse=True),
        lambda fit: sixsums.fit(DATA, "y ~ x + z").compare(fit),
        lambda fit: sixsums.fit(DATA, "y ~ x + z").compare(fit.formula),
    ],
)
def test_questions_for_ordinary_fits_are_refused(formula, ask):
    with pytest.raises((ModelError, UsageError), match="is not for fits with"):
        ask(sixsums.fit(DATA, formula))
