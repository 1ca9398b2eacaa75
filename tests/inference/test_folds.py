"""The cross-validated error is that of fits without each fold, however the rows arrive."""

import csv
import json
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from conftest import CARS, ROOT, refused
from oracle import Oracle, dot, nearest_root
from sites import DATA

import sixsums
from sixsums import ModelError, UsageError


def held_out_error(columns, y, folds, weights=None):
    """Fit the rows outside each fold in fractions, and predict those in it."""
    table = np.array([[Fraction(float(value)) for value in own] for own in (*columns, y)])
    weights = np.array([Fraction(float(w)) for w in (np.ones(len(y)) if weights is None else weights)])
    total = 0
    for inside in (np.asarray(folds) == fold for fold in set(folds)):
        *others, response = table[:, ~inside]
        coef = Oracle([own for own in others if own.any()], list(response), list(weights[~inside])).coef
        used = [*(own.any() for own in others), True]
        total += dot(weights[inside], [dot(row, [*coef, -1]) ** 2 for row in table[used][:, inside].T])
    return nearest_root(total / weights.sum())


ROWS = DATA.iloc[::5].reset_index(drop=True)
ONES = np.ones(len(ROWS))


@pytest.mark.parametrize("count", [2, 7, 48, 1000])
@pytest.mark.parametrize("weights", [None, "w"])
def test_dealt_folds_give_the_exact_error(count, weights):
    fit = sixsums.fit(ROWS, "y ~ x", folds=count, weights=weights)
    assert fit.cv_rmse == held_out_error([ONES, ROWS.x], ROWS.y, ROWS.index % count, weights and ROWS.w)
    assert fit.to_dict()["folds"] == min(count, 48)
    assert fit.coef == sixsums.fit(ROWS, "y ~ x", weights=weights).coef


def test_named_folds_with_categories_a_dropped_term_and_no_intercept():
    dummies = [ROWS.kind == level for level in "abcd"]
    fit = sixsums.fit(ROWS, "y ~ 0 + kind + x + I(2*x)", folds="site")
    assert fit.cv_rmse == held_out_error([*dummies, ROWS.x], ROWS.y, ROWS.site)
    assert not any("fold" in warning for warning in fit.warnings)
    assert sixsums.fit(ROWS[::-1], fit.formula, folds=ROWS.site[::-1].to_numpy()).cv_rmse == fit.cv_rmse


def test_leaving_one_out_is_press():
    fit = sixsums.fit(
        ROOT / "examples" / "wages.csv", "log(wage) ~ poly(school, 2) + bs(experience, df=4) + region", folds=400
    )
    assert fit.cv_rmse == pytest.approx((fit.check()["press"] / 400) ** 0.5, rel=1e-11)


def test_a_perfect_fit_has_no_error():
    assert sixsums.fit(x=range(60), y=range(0, 180, 3), folds=60).cv_rmse == 0


def test_counts_stay_together_and_an_offset_is_predicted():
    rows = ROWS.assign(times=ROWS.index % 3 + 1, fold=ROWS.index % 5)
    fit = sixsums.fit(rows, "y ~ x + offset(w)", counts="times", folds=5)
    assert fit.cv_rmse == sixsums.fit(rows.loc[rows.index.repeat(rows.times)], "I(y - w) ~ x", folds="fold").cv_rmse
    assert "repeats of a row are in one fold" in " ".join(str(fit).split())


@pytest.mark.parametrize("count", [4, 48])
def test_a_level_that_only_one_fold_has(count):
    rows = ROWS.assign(kind=["a", "b", "rare", *"ab" * 22, "a"])
    fit = sixsums.fit(rows, "y ~ x + kind", folds=count)
    assert fit.cv_rmse == held_out_error(
        [ONES, rows.x, rows.kind == "b", rows.kind == "rare"], rows.y, rows.index % count
    )
    assert 'only fold 3 has kind = "rare"' in fit.warnings[0]
    assert 'only fold 3 has kind = "rare"' in sixsums.fit(rows, "y ~ kind", folds=count, penalty="ridge").warnings[0]
    assert "z needs fold 3" in sixsums.fit(rows.assign(z=1 * (rows.kind == "rare")), "y ~ z", folds=count).warnings[0]


def test_one_fold_gives_no_error_until_it_is_merged():
    parts = [sixsums.fit(rows, "y ~ x", folds="site") for _, rows in ROWS.groupby("site")]
    assert (parts[0].cv_rmse, "all in one fold" in parts[0].warnings[0]) == (None, True)
    assert sum(parts).cv_rmse == sixsums.fit(ROWS, "y ~ x", folds="site").cv_rmse


@pytest.mark.parametrize("options", [{}, {"penalty": "lasso"}], ids=["plain", "lasso"])
def test_numbered_folds_follow_the_used_rows_and_nothing_else(options, small_chunks, monkeypatch, tmp_path):
    import dask.dataframe as dd

    monkeypatch.setattr("sixsums.passes.folds._VALUES_AT_ONCE", 50)
    rows = DATA.assign(y=DATA.y.where(DATA.index % 11 > 0))
    used = rows.query("y == y and year > 999")
    keywords = {"where": "year > 999", "floats": "binary", **options}

    def fitted(data, **more):
        return sixsums.fit(data, "y ~ x + w + kind", **{"folds": 7, **keywords, **more})

    whole = fitted(rows)
    assert whole.cv_rmse == fitted(used, folds=np.arange(len(used)) % 7).cv_rmse
    rows.to_csv(tmp_path / "rows.csv", index=False)
    for other in (
        fitted(tmp_path / "rows.csv", threads=3),
        fitted(dd.from_pandas(rows, npartitions=5)),
        fitted(rows[:100]) + fitted(rows[100:]),
    ):
        assert (other == whole, other.cv_rmse, other.coef) == (True, whole.cv_rmse, whole.coef)
    assert fitted(rows[100:]) + fitted(rows[:100]) != whole


def test_the_file_is_read_once(monkeypatch):
    from sixsums.passes import scan

    passes, each_batch = [], scan.each_batch
    monkeypatch.setattr(scan, "each_batch", lambda *given: passes.append(1) or each_batch(*given))
    assert "Cross-validated" in str(sixsums.fit(CARS, penalty="lasso"))
    assert len(passes) == 1


@pytest.mark.parametrize("options", [{"folds": "kind", "se": "HC1"}, {"penalty": 0.5, "folds": 4}], ids=str)
def test_each_group_has_folds_of_its_own(options, small_chunks, tmp_path):
    rows = pd.concat([DATA, DATA[:1].assign(site="alone"), DATA[:1].assign(site="empty", y=np.nan)])
    rows.to_csv(tmp_path / "rows.csv", index=False)
    fits = sixsums.fit_groups(tmp_path / "rows.csv", "y ~ x + w", by="site", floats="binary", **options)
    table = fits.to_pandas().set_index("site")
    for site, own in DATA.groupby("site"):
        alone = sixsums.fit(own, "y ~ x + w", **options)
        assert (fits[site].cv_rmse, table.cv_rmse[site], table.w[site]) == (
            alone.cv_rmse,
            alone.cv_rmse,
            alone.coef["w"],
        )
        assert fits.predict(own)["fit"] == pytest.approx(alone.predict(own)["fit"], rel=1e-10)
        assert fits.rows()["residual"][:240][DATA.site == site] == pytest.approx(alone.residuals, abs=1e-10)
        assert table.get("strength", {}).get(site) == alone.strength
    assert (table.cv_rmse[["alone", "empty"]].isna().all(), table.status["alone"] != "ok") == (True, True)
    assert all("cv_rmse" in fits.summary(format).replace("\\_", "_") for format in ("text", "csv", "json", "latex"))
    fits.save(tmp_path / "model.json")
    assert sixsums.load(tmp_path / "model.json").summary("csv") == fits.summary("csv")
    assert pickle.loads(pickle.dumps(fits)) == fits


def test_a_saved_lasso_still_opens():
    fit = sixsums.load(ROOT / "tests" / "models" / "penalised" / "v2-lasso.json")
    assert fit.to_dict() == sixsums.fit(CARS, "dist ~ speed + I(speed^2)", penalty="lasso", folds=3).to_dict()


def test_every_format_shows_the_error(run):
    command = "fit", CARS, "--folds", "5", "--format"
    error = run(*command, "json").json["cv_rmse"]
    assert error == sixsums.fit(CARS, folds=5).cv_rmse
    assert {row["cv_rmse"] for row in csv.DictReader(run(*command, "csv").out.splitlines())} == {repr(error)}
    assert all(
        f"RMSE {error:.4g}" in " ".join(run(*command, format).out.split()) for format in ("text", "markdown", "latex")
    )


def test_a_column_of_folds_is_no_predictor_and_must_have_a_value():
    fit = sixsums.fit(ROWS[["y", "x"]].assign(part=[None, *np.arange(47) % 3]), "y ~ .", folds="part")
    assert (fit.formula, fit.n, fit.dropped) == ("y ~ x", 47, 1)


def test_a_model_without_folds_is_saved_without_their_keys(tmp_path):
    sixsums.fit(CARS).save(tmp_path / "model.json")
    assert not {"folds", "penalty", "strength"} & json.loads((tmp_path / "model.json").read_text())["model"].keys()


@pytest.mark.parametrize(
    ("formula", "options", "kind", "words"),
    [
        *(("y ~ x", {"folds": bad}, UsageError, "from 2 to") for bad in (1, "0", "-3", 2.5, "2.5", True, 10**7)),
        ("y ~ x", {"folds": object()}, UsageError, "each row's fold"),
        ("y ~ x", {"folds": 5, "deming": 1}, UsageError, "take x as exact"),
        ("y ~ x | site", {"folds": 5}, ModelError, "as categories"),
        ("y ~ 1 | x ~ w", {"folds": 5}, ModelError, "instruments"),
        ("y ~ x", {"folds": "site", "by": "site"}, ModelError, "same column"),
    ],
)
def test_what_cannot_have_folds_is_refused(formula, options, kind, words):
    with refused(kind, words):
        (sixsums.fit_groups if "by" in options else sixsums.fit)(ROWS, formula, **options)


def test_too_many_sums_other_folds_and_a_figure_are_refused(monkeypatch, run):
    with refused(ModelError, "differ in their folds"):
        sixsums.fit(CARS, folds=5) + sixsums.fit(CARS, folds=6)
    assert "sixsums fit" in run("plot", CARS, "--folds", "5", "-o", "figure.png").err
    monkeypatch.setattr("sixsums.moments.folds.MOST_FOLD_SUMS", 200)
    half = sixsums.fit(ROWS[:24], "y ~ x", folds=48)
    for call in (lambda: sixsums.fit(ROWS, "y ~ x", folds=48), lambda: half + half):
        with refused(ModelError, "fewer --folds"):
            call()


@pytest.mark.parametrize("formula", ["y ~ x * site + kind", "y ~ w + I(2*w) + I(exp(log(w)))", "I(3*year) ~ year"])
@pytest.mark.parametrize("is_compiled", [True, False])
def test_many_folds_are_solved_together_with_the_bits_of_single_fits(formula, is_compiled, monkeypatch):
    from sixsums.inference import cross_validation

    rows, singly, held_out = DATA[::2].assign(kind=["first", *"ab" * 59, "only"]), [], cross_validation._held_out
    monkeypatch.setattr("sixsums.estimators.batch_solver.is_compiled", lambda *_: is_compiled)
    monkeypatch.setattr("sixsums.estimators.batch_solver._FEWEST_FITS", 1)
    monkeypatch.setattr("sixsums.estimators.batch_folds.fits_at_once", lambda *_: 70)
    monkeypatch.setattr(cross_validation, "_held_out", lambda *given: singly.append(1) or held_out(*given))
    together = sixsums.fit(rows, formula, weights="w", folds=120).to_dict()
    assert len(singly) <= 2
    monkeypatch.setattr("sixsums.estimators.batch_folds.MOST_COLUMNS", 0)
    assert sixsums.fit(rows, formula, weights="w", folds=120).to_dict() == together


def test_an_error_whose_rounding_is_in_doubt_is_found_exactly(monkeypatch):
    expected = sixsums.fit(CARS, folds=5).cv_rmse
    monkeypatch.setattr("sixsums.inference.cross_validation.solve_folds", lambda *_: (np.ones(5, bool), 12000, 999))
    assert sixsums.fit(CARS, folds=5).cv_rmse == expected
