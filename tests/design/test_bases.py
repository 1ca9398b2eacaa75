"""Offsets, bases that learn from the data, computed categories, lags, and formulas that lean on another."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import refused

import sixsums
from sixsums import DataError, ModelError, UsageError
from sixsums.passes import quantiles

ROW = np.arange(1, 41)
X = np.round(5 + 4 * np.sin(ROW**2), 2)
DATA = pd.DataFrame({"x": X, "z": ROW % 7, "g": np.array(["a", "b"])[ROW % 2], "w": 1 + ROW % 3})
DATA["y"] = np.round(np.log(X) * (1 + ROW % 2) + np.cos(ROW) + DATA["z"] / 3, 3)
NEW = {"x": [0.5, 4, 12], "z": [1, 2, 6], "g": ["a", "b", "b"], "w": [1, 1, 1]}

# From R's lm with weights w: the second and the last coefficient, and the top of the confidence interval at NEW.
FROM_R = {
    "y ~ poly(x, 3)*g": ([1.4837492656, -3.2079031820], [1.3796878633, 4.9078237232, 18.3845225266]),
    "y ~ poly(log(x), 2) + scale(z, scale=FALSE)": (
        [7.58908855941, 0.52583810325],
        [1.8887689973, 3.1463288456, 8.3812712928],
    ),
    "scale(y) ~ scale(x)*scale(z)": ([0.72532088492, 0.15690802015], [-0.99736197886, -0.20097072869, 4.87557948130]),
    "y ~ bs(x, df=6, degree=2)": ([1.2487939822, 4.1187725182], [5.8969353788, 4.2088239862, 165.0765878498]),
    "y ~ 0 + bs(x, knots=c(4, 6), intercept=TRUE)": (
        [3.3476662351, 3.9210059808],
        [2.1349007578, 4.1746893684, 80.1310980349],
    ),
    "y ~ ns(x, 4):z + z": ([0.0095303616701, 0.8582172969600], [2.0489224732, 2.8578294997, 15.2858483172]),
    "y ~ ns(x, df=3, Boundary.knots=c(2, 8))": (
        [2.0667502081, 1.5009384859],
        [1.8942353730, 4.3739072076, 6.1711688567],
    ),
    "y ~ ns(x, 2)*poly(z, 2)": ([5.0752239445, 1.4685922630], [0.96233014884, 3.70419183366, 18.94270382028]),
    "y ~ x + offset(z/3) + offset(log(x))": (
        [0.15259034243, 0.15259034243],
        [0.35293881659, 3.04648842774, 7.35081509366],
    ),
    "y ~ asinh(x) + I(-z%%3) + ifelse(x > 5, x, 0)": (
        [2.24828287952, -0.10796620305],
        [1.4577562144, 4.2363276692, 6.2192848157],
    ),
    "y ~ cut(x, c(0, 3, 7, Inf)) + factor(z%%2)": (
        [1.99893322313, 0.18170020243],
        [2.7980633181, 4.6245923788, 4.9203491915],
    ),
}


@pytest.mark.parametrize("formula", FROM_R)
def test_the_fit_and_its_saved_predictions_are_those_of_r(formula, tmp_path):
    fit, (coefficients, tops) = sixsums.fit(DATA, formula, weights="w"), FROM_R[formula]
    estimates = list(fit.coef.values())
    assert [estimates[1], estimates[-1]] == pytest.approx(coefficients, rel=1e-9)
    fit.save(tmp_path / "model.json")
    loaded = sixsums.load(tmp_path / "model.json")
    assert (loaded, loaded.to_dict()) == (fit, fit.to_dict())
    assert [row["ci_high"] for row in loaded.predict(NEW).to_dicts()] == pytest.approx(tops, rel=1e-9)
    assert sixsums.fit(DATA, fit.formula, weights="w") == fit
    if formula.startswith("y"):
        assert (fit.fitted + fit.residuals).to_numpy() == pytest.approx(DATA["y"].to_numpy())


def test_the_cases_of_the_family(run, reference):
    cases = json.loads((reference / "family" / "cases.json").read_text())
    cases = [case for case in cases if "--at" in case["args"]]
    assert len(cases) == 6
    for case in cases:
        found = run("fit", reference / "family" / case["data"], *case["args"], "--format", "json").json
        for key, wanted in case["expect"].items():
            table, _, field = key.partition(".")
            assert ([row[field] for row in found[table]] if field else found[key]) == pytest.approx(
                wanted, rel=1e-12
            ), key


@pytest.mark.parametrize("formula", ["y ~ poly(x, 3)*g", "scale(y) ~ I(center(x)^2) + scale(log(w))"])
def test_what_is_learned_from_the_sums_merges_exactly(formula):
    parts = [sixsums.fit(part, formula) for part in (DATA[:1], DATA[1:17], DATA[17:])]
    assert (sum(parts), sum(parts).exact) == (sixsums.fit(DATA, formula), sixsums.fit(DATA, formula).exact)


def test_a_scale_within_arithmetic_is_not_learned_again_from_new_rows():
    scaled, plain = (sixsums.fit(DATA, f"y ~ z + I({inner}^2)").predict(NEW).to_pandas() for inner in ("scale(z)", "z"))
    pd.testing.assert_frame_equal(scaled, plain, rtol=1e-12)


def test_orthogonal_polynomials_on_hard_rows():
    # With a mean of zero, some powers cancel. The sums must stay those that were taken.
    even = sixsums.fit(x=[-2, -1, 0, 1, 2], y=[4, 1, 0, 1, 4.5], formula="y ~ poly(x, 2) + I(center(x)^3)")
    assert even.rss == sixsums.fit(x=[-2, -1, 0, 1, 2], y=[4, 1, 0, 1, 4.5], degree=3).rss
    remote, near = (sixsums.fit(x=ROW + origin, y=X, formula="y ~ poly(x, 5)") for origin in (1_800_000_000, 0))
    assert remote.coef == pytest.approx(near.coef, rel=1e-15)
    assert near.vcov[1:, 1:] == pytest.approx(near.sigma**2 * np.eye(5), abs=1e-14)
    assert "poly(w, 3)[3]" in sixsums.fit(DATA, "y ~ poly(w, 3)").warnings[0]
    assert near.test("poly(x, 5)[4] = 0, poly(x,5)[5] = 0").f == pytest.approx(near.compare("poly(x, 3)").f)


@pytest.mark.parametrize("formula", ["y ~ bs(x, 5)", "y ~ ns(x, 3, intercept=TRUE) + 0", "y ~ cut(x, 3)"])
def test_parts_whose_knots_differ_say_how_to_fix_them(formula):
    first, second = (sixsums.fit(part, formula) for part in (DATA[:30], DATA[30:]))
    with refused(ModelError, "placed the knots") as caught:
        first + second
    fixed = formula.replace(str(first._record.design.formula.bases[0]), caught.value.for_command.split("\n\n")[1])
    inside = DATA[DATA["x"].between(DATA["x"][:30].min(), DATA["x"][:30].max())]
    assert sixsums.fit(inside[:30], fixed).rss == first.rss
    assert sixsums.fit(inside[:30], fixed) + sixsums.fit(inside[30:], fixed) == sixsums.fit(inside, fixed)


def test_a_basis_learns_from_the_rows_that_are_fitted():
    formula = "y ~ ns(x, 3) + poly(z, 2)"
    counted, repeated = (
        sixsums.fit(DATA, formula, counts="w"),
        sixsums.fit(DATA.loc[DATA.index.repeat(DATA["w"])], formula),
    )
    assert counted.coef == repeated.coef
    assert sixsums.fit(DATA, formula, where="z > 1").coef == sixsums.fit(DATA[DATA["z"] > 1], formula).coef
    groups, crossed = sixsums.fit_groups(DATA, formula, by="g"), sixsums.fit(DATA, "y ~ (ns(x, 3) + poly(z, 2))*g")
    assert dict(groups["a"].coef) == pytest.approx({name: crossed.coef[name] for name in groups["a"].coef})
    assert groups.to_dicts()[0]["poly(z, 2)[2]"] == groups["a"].coef["poly(z, 2)[2]"]
    assert [row["fit"] for row in groups.predict(NEW).to_dicts()] == pytest.approx(
        [row["fit"] for row in crossed.predict(NEW).to_dicts()]
    )
    robust = sixsums.fit(DATA, "y ~ bs(x, 4)", se="HC3")
    assert robust.compare("y ~ poly(x, 3)").df == 1


@pytest.mark.parametrize("held", [10**6, 10])
def test_quantiles_are_exact_however_many_values_there_are(monkeypatch, held):
    monkeypatch.setattr(quantiles, "MOST_HELD", held)
    random, shares = np.random.default_rng(1), [0, 0.1, 1 / 3, 0.5, 1]
    values = np.r_[random.normal(size=300) * 10.0 ** random.integers(-200, 200, 300), np.zeros(40), 1 + ROW * 2.0**-52]
    repeats = random.integers(1, 4, len(values))
    for own in (None, repeats):
        parts = [(values[k::3], None if own is None else own[k::3].astype(float)) for k in range(3)]
        wanted = np.quantile(values if own is None else np.repeat(values, own), shares)
        assert quantiles.quantiles(lambda parts=parts: iter(parts), shares) == pytest.approx(wanted, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("kind", "from_r"),
    [
        (1, [40.116397475080, 26.825745679176, 82.456120784396, 1.654140143168]),
        (2, [26.598322121073, 39.984763930335, 52.340748523992, 1.654140143168]),
        (3, [24.9668212212530, 0.8359696716103, 52.3407485239925, 1.6541401431683]),
    ],
)
def test_a_basis_is_one_term_of_an_analysis_of_variance(kind, from_r):
    *rows, _ = sixsums.fit(DATA, "y ~ ns(x, 3)*g + z").anova(type=kind).to_dicts()
    assert [(row["term"], row["df"]) for row in rows] == [("ns(x, 3)", 3), ("g", 1), ("z", 1), ("ns(x, 3):g", 3)]
    assert [row["f"] for row in rows] == pytest.approx(from_r, rel=1e-10)


def test_marginal_means_have_the_offset():
    fit = sixsums.fit(DATA, "y ~ g + ns(x, 2) + offset(z/3)")
    points = fit.at([{"g": level, "x": X.mean(), "z": DATA["z"].mean()} for level in "ab"]).predictions
    assert [row["estimate"] for row in fit.means("g").to_dicts()] == pytest.approx([point.fit for point in points])


def test_categories_of_expressions():
    thirds = sixsums.fit(DATA, "y ~ cut(x, 3)")
    wanted = {
        "Intercept": 1.893277777778,
        "cut(x, 3)[(3.67,6.33]]": 1.922540404040,
        "cut(x, 3)[(6.33,9.01]]": 2.140813131313,
    }
    assert dict(thirds.coef) == pytest.approx(wanted, rel=1e-11)
    closed = sixsums.fit(DATA, "y ~ 0 + cut(z, c(0, 2, 6), include.lowest=TRUE, right=FALSE)")
    assert [name.rpartition(")[")[2] for name in closed.coef] == ["[0,2)]", "[2,6]]"]
    assert list(closed.coef.values()) == pytest.approx(list(DATA.groupby(DATA["z"] >= 2)["y"].mean()))
    gappy = DATA.assign(x=DATA["x"].mask(ROW == 3), high=DATA["x"] > 5, rest=DATA["z"] % 3)
    computed = sixsums.fit(gappy, "y ~ C(x > 5)*C(z %% 3, base=2)", se="HC1")
    stored = sixsums.fit(gappy.dropna(), "y ~ high*C(rest, base=2)", se="HC1")
    assert (computed.dropped, list(computed.std_error.values())) == (1, list(stored.std_error.values()))
    assert computed.coef["C(x > 5)[TRUE]"] == stored.coef["high[TRUE]"]


def test_ifelse_can_fill_a_gap():
    gappy = DATA.assign(x=DATA["x"].mask(DATA["z"] == 3))
    filled = sixsums.fit(gappy, "y ~ ifelse(is.na(x), 5, x)")
    assert (filled.dropped, filled.slope) == (0, pytest.approx(sixsums.fit(gappy.fillna(5), "y ~ x").slope))
    assert sixsums.fit(gappy, "y ~ np.where(z > 3, log(z), x)").dropped == 6


def test_lags_are_the_shifted_columns(write, small_chunks):
    random = np.random.default_rng(2)
    frame = pd.DataFrame(
        {"firm": random.choice(list("abc"), 900, p=[0.9, 0.09, 0.01])}
        | dict(zip("xy", random.integers(1, 999, (2, 900)) / 10, strict=True))
    )
    frame.loc[5, "x"] = np.nan
    path, within = write(frame.to_csv(index=False)), frame.groupby("firm")
    shifted = frame.assign(
        y1=frame["y"].shift(), x3=frame["x"].shift(3), own=within["x"].shift(2), x1=frame["x"].shift()
    )
    for lagged, plain in {
        "diff(y) ~ lag(y) + lag(lag(x), 2)": "I(y - y1) ~ y1 + x3",
        "y ~ diff(log(x)) + lag(x, 2, by=firm)": "y ~ I(log(x) - log(x1)) + own",
    }.items():
        ours, theirs = (sixsums.fit(*given, se="HAC", where="y > 9") for given in ((path, lagged), (shifted, plain)))
        assert (ours.n, list(ours.coef.values())) == (theirs.n, pytest.approx(list(theirs.coef.values()), rel=1e-12))
        assert ours.vcov == pytest.approx(theirs.vcov, rel=1e-10)
        assert ours.formula == lagged.replace("lag(lag(x), 2)", "lag(x, 3)")
    groups = sixsums.fit_groups(path, "y ~ lag(x, 2)", by="firm")
    for firm, fit in groups.items():
        assert fit.slope == sixsums.fit(shifted, "y ~ own", where=f"firm == '{firm}'", floats="decimal").slope
    assert "within each firm" in groups.notes[0]


@pytest.mark.parametrize("inner", ["diff(x)", "x - z", "x*z", "x/w", "-x", "x^2", "x > 0.5"])
def test_the_lag_of_arithmetic_is_one_term(inner):
    bare, wrapped = (sixsums.fit(DATA, f"y ~ lag({each})") for each in (inner, f"I({inner})"))
    assert len(bare.coef) == 2
    assert list(bare.coef.values()) == list(wrapped.coef.values())


def test_a_fit_with_lags_predicts_and_compares():
    fit = sixsums.fit(DATA, "y ~ lag(y) + diff(x)")
    assert fit.predict(DATA).to_pandas()["fit"].to_numpy() == pytest.approx(fit.fitted.to_numpy(), nan_ok=True)
    assert fit.rows(DATA).to_dicts() == fit.rows().to_dicts()
    point = fit.at(f"lag(y)={DATA['y'][0]}, x={X[1]}, lag(x)={X[0]}").predictions[0]
    assert point.fit == pytest.approx(fit.fitted[1])
    assert sixsums.fit(DATA, "y ~ x + lag(x)").compare("diff(x)").df == 1
    assert sixsums.fit(DATA[["x", "y"]], "y ~ . + diff(x)").formula == "y ~ x + diff(x)"
    with refused(ModelError, "lags cannot be merged"):
        fit + fit


def test_dots_in_a_comparison_are_the_sides_of_the_larger_model():
    fit = sixsums.fit(DATA, "log(y + 2) ~ ns(x, 2)*g + z + offset(w)")
    assert fit.compare(". ~ . - ns(x, 2):g") == fit.compare("log(y + 2) ~ ns(x, 2) + g + z + offset(w)")
    assert fit.compare(". ~ . - z").f == pytest.approx(fit.t["z"] ** 2)


@pytest.mark.parametrize(
    ("formula", "kind", "message"),
    [
        ("y ~ (x + z)^0", ModelError, "at least 1"),
        ("y ~ x*offset(z)", ModelError, "added by itself"),
        ("y ~ log(scale(x))", ModelError, "known only from the sums"),
        ("y ~ I(2*bs(x))", ModelError, "cannot be used within arithmetic"),
        ("y ~ bs(x, df=2)", ModelError, "df must be a whole number from 3"),
        ("y ~ bs(x, df=5, knots=4)", ModelError, "either df or knots"),
        ("y ~ ns(x, knots=40)", ModelError, "within its range"),
        ("y ~ ns(x, dof=3)", ModelError, "perhaps df="),
        ("y ~ bs(x, 400)*ns(z, 2)", ModelError, "limit"),
        ("y ~ scale(x, 2)", ModelError, "numbers of your own"),
        ("y ~ cut(x, c(2, 5, 10))", DataError, r"row \d+: x is outside the breaks"),
        ("y ~ cut(x, c(2, 2))", ModelError, "distinct breaks"),
        ("y ~ ifelse(x > 2, 1)", ModelError, "a condition and two values"),
        ("y ~ lag(x, -1)", ModelError, r"Write lag\(x\)"),
        ("y ~ lag(g)", DataError, "holds text"),
        ("y ~ lag(xx)", DataError, 'no column "xx"'),
        ("y ~ C(lag(z))", DataError, r"C\(lag\(x\) \+ 0\)"),
    ],
)
def test_what_is_refused(formula, kind, message):
    with refused(kind, message):
        sixsums.fit(DATA, formula)


def test_lags_do_not_run_on_a_cluster(write):
    with refused(UsageError, "cluster cannot share"):
        sixsums.fit(write(DATA.to_csv(index=False)), "y ~ lag(x)")._source.table.pieces(split=True)
