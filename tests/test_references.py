"""Agreement with NIST's certified values, with R, and with the known traps."""

import json
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import pytest
from conftest import REFERENCE, reference_cases
from oracle import nearest_root

import sixsums


def fifteen_digits(value):
    exact = Fraction(value)
    return Context(prec=15).divide(Decimal(exact.numerator), exact.denominator)


def fifteen_digits_of_root(square):
    wide = Context(prec=60)
    return Context(prec=15).plus(wide.sqrt(wide.divide(Decimal(square.numerator), square.denominator)))


@pytest.mark.parametrize("name", reference_cases(lambda: json.loads((REFERENCE / "nist/certified.json").read_text())))
def test_nist_in_all_fifteen_digits(reference, name):
    case = json.loads((reference / "nist/certified.json").read_text())[name]
    model = case["model"]
    fit = sixsums.fit(
        reference / "nist" / case["file"],
        x=model["predictors"],
        y=model["response"],
        degree=model["degree"],
        intercept=model["intercept"],
    )
    assert [fifteen_digits(value) for value in fit.exact.values()] == [*map(Decimal, case["coefficients"])]
    exact = fit.exact_statistics()
    assert [fifteen_digits_of_root(v) for v in exact["variances"].values()] == [*map(Decimal, case["coefficient_sd"])]
    assert fifteen_digits_of_root(exact["variance"]) == Decimal(case["residual_sd"])
    assert fifteen_digits(exact["r2"]) == Decimal(case["r_squared"])
    assert fifteen_digits(exact["rss"]) == Decimal(case["residual_ss"])
    assert exact["f"] is None if case["f"] == "Infinity" else fifteen_digits(exact["f"]) == fifteen_digits(case["f"])

    # What is reported is the nearest float64 to those exact values.
    assert list(fit.coef.values()) == [float(value) for value in fit.exact.values()]
    assert list(fit.std_error.values()) == [nearest_root(v) for v in exact["variances"].values()]
    assert (fit.sigma, fit.r2, fit.rss) == (nearest_root(exact["variance"]), float(exact["r2"]), float(exact["rss"]))


def close(ours, theirs, tolerance=2e-8):
    ours, theirs = (np.array(side, float) for side in (ours, theirs))
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=1e-11)


def our_name(term):
    """R's name for a coefficient, reduced to the letters and digits that ours must have too."""
    return "".join(filter(str.isalnum, term.replace("factor(", "").replace("I(", "")))


@pytest.mark.parametrize("spelling", ["formula", "formula_r"])
@pytest.mark.parametrize("name", reference_cases(lambda: sorted(p.stem for p in (REFERENCE / "r/cases").iterdir())))
def test_r_in_every_stored_quantity(reference, name, spelling):
    case = json.loads((reference / f"r/cases/{name}.json").read_text())
    data = reference / "r" / case["data"]

    def fitted(**options):
        return sixsums.fit(data, case[spelling], weights=case["weights"], **options)

    fit = fitted()
    result = fit.to_dict()
    assert [our_name(term) for term in fit.coef] == [our_name(term) for term in case["terms"]]
    assert [term for term, value in fit.coef.items() if value is None] == case["aliased"]
    assert (result["n"], result["dropped"]) == (case["n_used"], case["n_dropped"])
    assert result["zero_weight"] == len(case["rows_zero_weight"])
    assert result["df_model"] + case["intercept"] == case["rank"]
    for key in ("sigma", "df_model", "df_resid", "rss", "r2", "adj_r2", "f", "f_p", "loglik", "aic", "bic"):
        close(result[key], case[key])
    for ours, theirs in zip(
        ["estimate", "std_error", "t", "p", "ci_low", "ci_high"],
        ["coef", "se", "t", "p", "ci_low", "ci_high"],
        strict=True,
    ):
        close([term[ours] for term in result["terms"]], case[theirs])

    for kind, errors in case["hc_se"].items():
        # R's sandwich keeps only seven digits on Longley. test_inference.py checks ours there against exact values.
        tolerance = 1e-7 if name == "longley" else 2e-8
        close(list(fitted(se=kind).std_error.values()), errors or [None] * len(case["terms"]), tolerance)
    if case["cluster"]:
        clustered = fitted(cluster=case["cluster"]["column"])
        close(list(clustered.std_error.values()), case["cluster"]["se"])
        assert clustered.to_dict()["clusters"] == case["cluster"]["n_clusters"]

    anova = fit.anova()
    assert [our_name(term) for term in anova["term"]] == [our_name(term) for term in case["anova"]["term"]]
    for key in ("df", "ss", "ms", "f", "p"):
        close(anova[key], case["anova"][key])
    check = fit.check()
    close(check["press"], case["press"])
    close(check["durbin_watson"], case["durbin_watson"])
    close(list(check["breusch_pagan"].values()), [case["breusch_pagan"][key] for key in ("statistic", "df", "p")])
    if case["vif"]:
        close(list(check["vif"].values()), case["vif"]["vif"])
        close(list(check["gvif"].values()), case["vif"]["gvif"])

    rows, expected = fit.rows(), dict(case["rows"])
    used = expected.pop("index")
    assert len(rows) == case["n_rows"]
    assert np.flatnonzero(~np.isnan(rows["residual"])).tolist() == used
    for key, values in expected.items():
        close(rows[key.replace("cooks_d", "cooks_distance")][used], values)

    predicted, expected = fit.predict(data), dict(case["predictions"])
    chosen = expected.pop("index")
    quantile = (result["terms"][0]["ci_high"] - result["terms"][0]["estimate"]) / result["terms"][0]["std_error"]
    close((predicted["ci_high"] - predicted["fit"])[chosen] / quantile, expected.pop("se_fit"))
    for key, values in expected.items():
        close(predicted[key][chosen], values)


@pytest.mark.parametrize(
    "trap",
    reference_cases(lambda: json.loads((REFERENCE / "traps.json").read_text())),
    ids=lambda trap: trap["name"] if isinstance(trap, dict) else trap,
)
def test_trap(reference, run, write, trap):
    outcome = run("fit", write(trap["csv"]), *trap["args"], "--format", "json", "--exact")
    if "fails" in trap:
        assert (outcome.code, outcome.out) == (1, "")
        assert all(word in outcome.err for word in trap["fails"])
        return
    result = outcome.json
    assert [term["exact"] for term in result["terms"]] == trap["coef"]
    assert [term["estimate"] for term in result["terms"]] == [c and float(Fraction(c)) for c in trap["coef"]]
    assert {key: result[key] for key in trap.get("fields", {})} == trap.get("fields", {})
    assert all(any(word in warning for warning in result["warnings"]) for word in trap.get("warns", []))


def test_cars_as_first_saved(reference, run):
    from conftest import CARS

    saved = run("fit", reference / "cars-cr.csv", "--format", "json").json
    assert saved == run("fit", CARS, "--format", "json").json
    assert saved["formula"] == "dist ~ speed"


def test_the_check_tells_anscombes_sets_apart(reference):
    def kinds(k):
        check = sixsums.fit(reference / "r/data/anscombe.csv", f"y{k} ~ x{k}").check()
        return [finding["kind"] for finding in check["findings"]]

    assert [kinds(k) for k in range(1, 5)] == [[], ["curvature"], ["outlier"], ["leverage"]]


@pytest.mark.parametrize(
    "case",
    reference_cases(lambda: json.loads((REFERENCE / "files.json").read_text())),
    ids=lambda case: case["name"] if isinstance(case, dict) else case,
)
def test_untidy_file(reference, run, write, case):
    command = ["fit", write(case["text"], case["file"]), *case["args"], "--format", "json", "--exact"]
    outcomes = [run(*command)]
    if "then" in case:
        if outcomes[0].code:
            assert case["then"][0] in outcomes.pop().err
        outcomes.append(run(*command, *case["then"]))
    for result in (outcome.json for outcome in outcomes):
        assert (result["n"], result["terms"][1]["exact"]) == (case["n"], case["slope"])


@pytest.mark.parametrize(
    "name",
    [
        *("few clusters", "two-way clusters", "joint test", "robust joint test", "Newey-West"),
        *("a ratio of coefficients", "one absorbed effect", "two absorbed effects, clustered"),
        *("instruments", "instruments with absorbed effects"),
        *("savings lasso", "savings ridge", "savings cross-validated"),
    ],
)
def test_the_family_of_least_squares(reference, run, name):
    case = next(case for case in json.loads((reference / "family/cases.json").read_text()) if case["name"] == name)
    result = run(case["command"], reference / "family" / case["data"], *case["args"], "--format", "json").json
    for path, expected in case["expect"].items():
        key, _, field = path.partition(".")
        found = [row[field] for row in result[key]] if field else result[key]
        if isinstance(expected, dict):
            assert [row["term"] for row in result[key]] == [*expected]
            expected = [*expected.values()]
        np.testing.assert_allclose(found, expected, rtol=case["tol"])
