"""Ridge is exact, the lasso meets its conditions, and the folds choose as separate fits would."""

import io
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from conftest import CARS, ROOT, refused
from oracle import dot, inverse
from sites import DATA

import sixsums
from sixsums import ModelError, UsageError

WAGES = ROOT / "examples" / "wages.csv"
FORMULA = "log(wage) ~ school + experience + region + distance"


def planted(kind, seed=0):
    """Return columns of a kind that troubles other solvers, and a response."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(12, 20) if kind == "wide" else (30, 6))
    x = {
        "nearly equal": x[:, :1] + 1e-9 * x,
        "repeated": x[:, [0, 1, 0, 1, 2, 0]] * [1, 1, -2, 0.1, 1, 1],
        "powers": random.uniform(3, 9, (30, 1)) ** np.arange(1, 11),
        "scaled": x[:, :6] * 10.0 ** np.array([-100, 100, 0, 30, -8, 8]),
        "offset": x + 1.7e9,
        "dummies": 1.0 * (x > 0.8),
    }.get(kind, x)
    signal = (x - x.mean(axis=0)) / x.std(axis=0) @ random.normal(size=x.shape[1])
    return x, signal + 0.3 * random.normal(size=len(x))


KINDS = ["plain", "wide", "nearly equal", "repeated", "powers", "scaled", "offset", "dummies"]


def missed_conditions(x, y, weights, coef, strength, share):
    """Return by how much of the strength the conditions for a minimum are missed, in 80 digits."""
    with localcontext(prec=80):
        x, y, w = (np.vectorize(Decimal, otypes=[object])(own) for own in (x, y, weights))
        intercept, coef = np.split(np.array([Decimal(b.numerator) / b.denominator for b in coef]), [-x.shape[1]])
        w, strength, share = w / w.sum(), Decimal(repr(strength)), Decimal(repr(share))
        residuals, deviations = y - x @ coef - intercept.sum(), np.sqrt(w @ (x - w @ x) ** 2)
        pulls = w * residuals @ x / deviations / strength - (1 - share) * coef * deviations
        misses = [
            abs(pull - share.copy_sign(b)) if b else abs(pull) - share for pull, b in zip(pulls, coef, strict=True)
        ]
        return max(*misses, abs(w @ residuals) * len(intercept))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("share", "strength", "intercept", "is_weighted"),
    [(1, 0.05, True, False), (1, 1e-9, True, True), (0.5, 0.001, True, False), (1, 0.01, False, True)],
)
def test_the_conditions_for_a_minimum_hold(kind, share, strength, intercept, is_weighted):
    x, y = planted(kind)
    weights = np.random.default_rng(1).uniform(0.1, 9, len(y)) if is_weighted else None
    fit = sixsums.fit(x=x, y=y, penalty=share, strength=strength, intercept=intercept, weights=weights)
    coef = fit._record.estimate().exact
    assert missed_conditions(x, y, weights if is_weighted else np.ones(len(y)), coef, strength, share) < 1e-20
    assert list(fit.coef.values()) == list(map(float, coef))


@pytest.mark.parametrize("kind", ["repeated", "scaled", "offset"])
@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_is_exact(kind, intercept):
    x, y = planted(kind)
    weights = np.arange(1, 31)
    fit = sixsums.fit(x=x, y=y, weights=weights, penalty="ridge", strength=0.1, intercept=intercept)
    w, y = [Fraction(int(k), 465) for k in weights], list(map(Fraction, y))
    columns = np.array([list(map(Fraction, own)) for own in [np.ones(30)] * intercept + [*x.T]])
    gram = columns * w @ columns.T + np.diag([(own - own @ w) ** 2 @ w / 10 for own in columns])
    coef = [dot(row, columns * w @ y) for row in inverse(gram.tolist())]
    assert (list(fit.exact.values()), list(fit.coef.values())) == (coef, list(map(float, coef)))
    assert fit.rss == float((y - coef @ columns) ** 2 @ w * 465)


@pytest.mark.parametrize(
    ("kind", "share", "strength"),
    [("plain", 1, None), ("wide", 0.5, None), ("offset", 0, None), ("powers", 1, 1e-10), ("powers", 0, 1e-14)],
)
def test_the_error_is_that_of_a_fit_without_each_fold(kind, share, strength):
    x, y = planted(kind)
    w, folds = np.linspace(1, 3, len(y)), np.arange(len(y)) % 3
    fit, total = sixsums.fit(x=x, y=y, weights=w, penalty=share, strength=strength, folds=3), 0
    for inside in (folds == fold for fold in range(3)):
        outside = sixsums.fit(x=x[~inside], y=y[~inside], weights=w[~inside], penalty=share, strength=fit.strength)
        total += w[inside] @ (y[inside] - outside.predict(x[inside])["fit"]) ** 2
    assert fit.cv_rmse == pytest.approx((total / w.sum()) ** 0.5, rel=1e-10)
    assert fit.coef == sixsums.fit(x=x, y=y, weights=w, penalty=share, strength=fit.strength).coef


@pytest.mark.parametrize("seed", range(4))
def test_the_error_of_an_all_but_perfect_fit_keeps_its_digits(seed):
    """With one column and folds that are alike, each residual is the strength times the standardised x."""
    x = np.repeat(np.random.default_rng(seed).integers(0, 1000, 9), 2)
    fit = sixsums.fit(x=x, y=3 * x, penalty=1, strength=1e-10, folds=2)
    assert fit.cv_rmse == pytest.approx(1e-10, rel=1e-10, abs=0)


@pytest.mark.parametrize("share", [1, 0.3])
def test_the_path_its_errors_and_the_choice_are_scikit_learns(share):
    from sklearn.linear_model import enet_path

    def predictions(x, y, new):
        mean, deviation = x.mean(axis=0), x.std(axis=0)
        settings = {"alphas": path["strength"], "l1_ratio": share, "tol": 1e-14, "max_iter": 10**5}
        slopes = enet_path((x - mean) / deviation, y - y.mean(), **settings)[1] / deviation[:, None]
        return slopes, y.mean() + (new - mean) @ slopes

    x, y = planted("plain", seed=3)
    y = y + 2 * np.sin(np.arange(30.0))
    fit = sixsums.fit(x=x, y=y, penalty=share)
    path, penalty = fit.path(), fit.to_dict()["penalty"]
    slopes = predictions(x, y, x)[0]
    assert np.array([path[f"x{k}"] for k in range(1, 7)]) == pytest.approx(slopes, abs=1e-8)
    assert (path["nonzero"][0], path["nonzero"][1] > 0) == (0, True)
    assert path["nonzero"].tolist() == np.count_nonzero(slopes, axis=0).tolist()
    folds = [np.arange(30) % 10 == fold for fold in range(10)]
    squares = np.array([((y[own, None] - predictions(x[~own], y[~own], x[own])[1]) ** 2).mean(axis=0) for own in folds])
    means, errors = squares.mean(axis=0), squares.std(axis=0) / 3
    best = means.argmin()
    assert path["cv_rmse"] == pytest.approx(means**0.5, rel=1e-8)
    assert path["cv_std_error"] == pytest.approx(errors / 2 / means**0.5, rel=1e-7)
    assert (0 < best < 99, fit.strength, penalty["chosen_by"]) == (True, path["strength"][best], "folds")
    assert penalty["strength_1se"] == path["strength"][means <= means[best] + errors[best]].max()


def test_the_units_of_the_response_do_not_decide_what_is_tried():
    x, y = planted("plain")
    for share in (0, 0.5, 1):
        small, large = (sixsums.fit(x=x, y=y * scale, penalty=share).cv_rmse / scale for scale in (1e-9, 1e9))
        assert max(small, large) < 1.01 * sixsums.fit(x=x, y=y, folds=10).cv_rmse


@pytest.mark.parametrize("share", [0, 1])
def test_weaker_strengths_are_tried_while_the_error_falls(share):
    common, apart, noise = np.random.default_rng(4).normal(size=(3, 40))
    rows = {"x": np.c_[common, common + 1e-3 * apart], "y": common + 0.1 * apart + 0.001 * noise}
    fit = sixsums.fit(**rows, penalty=share)
    assert (len(fit.path()) > 100, fit.cv_rmse < 1.05 * sixsums.fit(**rows, folds=10).cv_rmse) == (True, True)
    assert len(sixsums.fit(CARS, penalty=share).path()) == 100


def test_ridge_is_exact_where_its_whole_numbers_just_pass_63_bits():
    x, y = [0, 2**31], [0, 1]
    assert sixsums.fit(x=x, y=y, penalty="ridge", strength=3).exact["x"] == Fraction(1, 2**33)


def test_copies_share_their_coefficient_and_constants_are_named():
    x, y = planted("plain")
    rows = {"y": y, "a": x[:, 0], "b": x[:, 1], "copy": -2 * x[:, 0], "one": np.ones(30), "tenths": 0.1 * 3 + y - y}
    fit, alone = (sixsums.fit(rows, f"y ~ {terms}", penalty="lasso", strength=0.01) for terms in (".", "a + b"))
    half = alone.coef["a"] / 2
    assert fit.coef == {**alone.coef, "a": half, "copy": -half / 2, "one": None, "tenths": None}
    assert [warning.split(", so")[0] for warning in fit.warnings] == [
        "Left out, since a constant cannot be standardised: one and tenths.",
        "a and copy depend on each other",
    ]
    assert sixsums.fit(rows, "y ~ tenths", penalty="ridge", strength=1, keep_all=True).coef["tenths"] is not None


def test_nothing_to_explain_or_to_choose_by():
    flat = sixsums.fit(x=[1, 2, 4], y=[5, 5, 5], penalty="lasso")
    assert (flat.coef, flat.cv_rmse, flat.r2) == ({"Intercept": 5, "x": 0}, 0, None)
    assert "do not help to predict" in " ".join(str(flat).split())
    one = sixsums.fit(x=[1, 2, 4], y=[5, 6, 5], folds=["a"] * 3, penalty="lasso")
    assert (one.slope, one.strength, "No strength could be chosen" in str(one)) == (None, None, True)
    for call in (lambda: one.predict([1]), lambda: one.residuals):
        with refused(ModelError, "--strength"):
            call()


def test_a_search_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr("sixsums.estimators.penalised.descent._most_steps", lambda width: 1)
    with refused(ModelError, "did not converge"):
        sixsums.fit(CARS, penalty="lasso")


def test_saving_predicting_and_tabulating(run):
    for name, options in (("lasso", ["--penalty", "lasso"]), ("plain", ["--folds", "10"])):
        saved = run("fit", WAGES, FORMULA, *options, "--save", f"{name}.json", "--format", "json").json
        assert sixsums.load(f"{name}.json").to_dict() == saved
    fit = sixsums.load("lasso.json")
    assert {row[key] for row in fit.to_dicts() for key in ("std_error", "t", "p", "ci_low", "ci_high")} == {None}
    rows, b = fit.rows(WAGES).to_pandas(), fit.coef
    expected = rows.region.map(lambda level: b.get(f"region[{level}]", 0)) + b["Intercept"]
    expected += sum(b[name] * rows[name] for name in ("school", "experience", "distance"))
    predicted = run("predict", "lasso.json", WAGES)
    assert np.genfromtxt(io.StringIO(predicted.out), delimiter=",", names=True)["fit"] == pytest.approx(
        expected, rel=1e-12
    )
    assert ("no intervals" in predicted.err, predicted.out.splitlines()[1].endswith(",,,,")) == (True, True)
    assert (rows.residual**2).sum() == pytest.approx(fit.rss, rel=1e-12)
    assert rows.leverage.isna().all()
    models = run("table", "plain.json", "lasso.json", "--format", "json", "--plot", "both.png").json["models"]
    assert [(own["penalty"], own["strength"]) for own in models] == [(None, None), ("lasso", fit.strength)]
    for format in ("text", "markdown", "html", "csv", "latex"):
        text = run("table", "plain.json", "lasso.json", "--format", format).out
        assert all(word in text for word in ("lasso", f"{fit.strength:g}", f"{fit.cv_rmse:.6f}"[:5]))


@pytest.mark.parametrize("format", ["text", "markdown", "latex"])
def test_the_summary_says_how_the_strength_came_about(run, format):
    chosen, given = (
        " ".join(run("fit", CARS, "--penalty", "ridge", "--format", format, *more).out.split())
        for more in ([], ["--strength", "0.25", "--at", "9"])
    )
    assert all(words in chosen for words in ("least cross-validated error", "into 10 folds", "100 strengths"))
    assert ("strength 0.25" in given, "as given" in given, "fold" in given, "NA" in given) == (True, True, False, False)


def test_the_figure_shows_the_path(run):
    from matplotlib.figure import Figure

    fit = sixsums.fit(WAGES, FORMULA, penalty="lasso")
    path, (top, bottom) = fit.path(), fit.plot().axes
    school = next(line for line in top.lines if len(line.get_xdata()) == 100)
    assert top.get_legend().get_texts()[0].get_text() == "school"
    assert school.get_ydata() == pytest.approx(path["school"] * fit.rows()["school"].std())
    assert (bottom.lines[0].get_xdata()[0], *bottom.lines[1].get_ydata()) == (fit.strength, *path["cv_rmse"])
    assert run("plot", CARS, "--penalty", "0.5", "--strength", "1", "--kind", "path", "-o", "path.svg").code == 0
    with refused(UsageError, "does not take --log-y"):
        fit.plot(log_y=True)
    with refused(UsageError, "one axes, or two"):
        fit.plot(ax=Figure().subplots(3))
    with refused(ModelError, "is for penalised fits"):
        sixsums.fit(CARS).plot("path")
    with refused(ModelError, "too large or too small to draw"):
        sixsums.fit(CARS, penalty=1, strength=1e301).plot()


def test_whatever_needs_standard_errors_is_refused(run):
    assert "--anova is not for penalised" in run("fit", "unread.csv", "--penalty", "lasso", "--anova").err
    fit, plain = (sixsums.fit(DATA, "y ~ w + site", **options) for options in ({"penalty": "ridge"}, {}))
    groups = sixsums.fit_groups(DATA, "y ~ w", by="site", penalty="ridge", strength=1)
    calls = [fit.anova, fit.vif, fit.check, fit.calibrate, fit.detection_limits, fit.explain, fit.page, groups.plot]
    calls += [fit.exact_statistics, lambda: fit.vcov, lambda: fit.test("w = 0"), lambda: fit.derive("2*w")]
    calls += [lambda: fit.means("site"), lambda: fit.compare("y ~ w"), lambda: plain.compare(fit)]
    calls += [lambda: fit.plot("diagnostics"), lambda: fit.predict([1], inverse=True), lambda: fit.report(vcov=True)]
    for call in [*calls, lambda: groups.summary(test="w = 0")]:
        with refused(ModelError, "not for penalised fits"):
            call()
    assert not hasattr(fit, "df_resid")
    with refused(UsageError, "those of ridge are"):
        sixsums.fit(CARS, penalty="lasso").to_dict(exact=True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *(({"penalty": bad}, "ridge, lasso, or") for bad in ("l1", 1.5, -0.1, "nan", True, [1])),
        *(({"penalty": "ridge", "strength": bad}, "positive number") for bad in (0, -1, np.inf, np.nan, "x")),
        ({"strength": 1}, "Add --penalty"),
        *(
            ({"penalty": 1, key: value}, f"take --{key}")
            for key, value in (("se", "HC1"), ("cluster", "speed"), ("level", 0.9))
        ),
    ],
)
def test_wrong_options_are_refused(options, words):
    with refused(UsageError, words):
        sixsums.fit(CARS, "dist ~ speed", **options)


def test_models_that_cannot_be_penalised_are_refused():
    ids = {"y": np.arange(10_001.0), "x": np.arange(10_001) % 1_001}
    for call, words in (
        (lambda: sixsums.fit(CARS, "dist ~ 1", penalty=1), "no term to penalise"),
        (lambda: sixsums.fit(ids, "y ~ C(x)", penalty=1, strength=1), "limit is 1,000"),
        (lambda: sixsums.fit(ids, "y ~ x", penalty=1, folds=20_000), "limit is 10,000"),
        (lambda: sixsums.fit(CARS, "I(dist*1e-200*1e-200) ~ speed", penalty=1), "range of float64"),
        (lambda: sixsums.fit(x=[1, 2, 3, 1e200], y=[1, 2, 3, 4], penalty=1), "range of float64"),
        (lambda: sixsums.fit(CARS, penalty=1) + sixsums.fit(CARS, penalty=0), "differ in their penalty"),
        (lambda: sixsums.fit(CARS, penalty=1, folds=10, strength=1) + sixsums.fit(CARS, penalty=1), "strength"),
    ):
        with refused(ModelError, words):
            call()
