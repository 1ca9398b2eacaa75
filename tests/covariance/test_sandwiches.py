"""Clustered and Newey-West errors, against fractions and against R."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from conftest import CARS, refused
from oracle import Oracle, nearest_root, typed
from scipy import stats

import sixsums
from sixsums import ModelError, UsageError

ROWS = np.arange(50)
CARS_IN_GROUPS = pd.read_csv(CARS).assign(a=ROWS % 5, b=ROWS // 13, c=ROWS % 3)
CURVE = "dist ~ speed + I(speed^2)"


def errors(fit):
    return list(fit.std_error.values())


# From R: fixest 0.14.2, feols(cluster =), which raises negative eigenvalues to zero in all but a:b.
@pytest.mark.parametrize(
    ("cluster", "expected", "p"),
    [
        (["a", "b"], [11.6037896241, 1.70856199919, 0.0562009059687], 0.630048655684),
        ("a:b", [9.67724661857, 1.63423113697, 0.0604129657155], 0.582792552029),
        (["a", "b", "c"], [8.97610620839, 1.51586798976, 0.0529311277269], 0.608063762013),
        (["b", "c"], [0.0125412367486, 0.722885012887, 0.0282608455261], 0.333778285362),
    ],
)
def test_clusters_as_in_fixest(cluster, expected, p):
    fit = sixsums.fit(CARS_IN_GROUPS, CURVE, cluster=cluster)
    assert [*errors(fit), fit.p["speed"]] == pytest.approx([*expected, p], rel=1e-10)
    assert any("raised to zero" in warning for warning in fit.warnings) == (cluster != "a:b")


def test_weighted_newey_west_as_in_sandwich():
    # From R: NeweyWest(lag = 3, prewhite = FALSE, adjust = TRUE).
    fit = sixsums.fit(CARS, weights="1/speed", se="HAC", lags=3)
    assert errors(fit) == pytest.approx([4.32441215318, 0.373943777368], rel=1e-10)


@pytest.mark.parametrize(("count", "warns"), [(49, True), (50, False)])
def test_clustered_tests_have_one_degree_fewer_than_the_clusters(count, warns):
    fit = sixsums.fit(CARS_IN_GROUPS.assign(g=ROWS % count), "dist ~ speed", cluster="g")
    assert fit.p["speed"] == pytest.approx(2 * stats.t.sf(fit.t["speed"], count - 1), rel=1e-12)
    assert (fit.to_dict()["df_error"], fit.df_resid) == (count - 1, 48)
    assert any(f"only {count} clusters" in warning for warning in fit.warnings) == warns


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("start", [0, 1_800_000_000])
def test_a_cubic_in_seconds_against_fractions(start, weighted):
    random, n = np.random.default_rng(3), 120
    x, y = (start + np.sort(random.integers(0, 86_400, n))).tolist(), random.normal(size=n).cumsum().round(3).tolist()
    data = {"x": x, "y": y, "a": np.arange(n) // 6, "b": np.arange(n) // 2 % 30, "w": 1 + np.arange(n) % 4 * weighted}
    oracle = Oracle([[Fraction(v) ** k for v in x] for k in range(4)], [*map(typed, y)], data["w"].tolist())
    shifts = np.array(oracle.pulls()) * np.array(oracle.residuals)[:, None]

    def fitted(**options):
        return errors(sixsums.fit(data, x="x", y="y", degree=3, weights="w" if weighted else None, **options))

    def within(labels):
        return sum(shifts[labels == label].sum(axis=0) ** 2 for label in set(labels))

    two_way = within(data["a"]) + within(data["b"]) - within(data["a"] * 100 + data["b"])
    expected = map(nearest_root, two_way * Fraction(20, 19) * Fraction(n - 1, n - 4))
    assert fitted(cluster=["a", "b"]) == pytest.approx([*expected], rel=1e-10)
    lagged = sum(2 * Fraction(6 - j, 6) * (shifts[j:] * shifts[:-j]).sum(axis=0) for j in range(1, 6))
    expected = map(nearest_root, ((shifts**2).sum(axis=0) + lagged) * Fraction(n, n - 4))
    assert fitted(se="HAC", lags=5) == pytest.approx([*expected], rel=1e-10)


def test_kinds_that_must_coincide():
    def fitted(**options):
        return errors(sixsums.fit(CARS_IN_GROUPS.assign(row=ROWS, same=ROWS % 5), CURVE, **options))

    assert fitted(se="HAC", lags=0) == pytest.approx(fitted(se="HC1"), rel=1e-12)
    for pair in combinations(["a", "same", "row"], 2):
        assert fitted(cluster=list(pair)) == pytest.approx(fitted(cluster="a"), rel=1e-12)


@pytest.mark.parametrize(("n", "lags"), [(20, 2), (100, 4), (1000, 6), (51_200, 16)])
def test_the_usual_lags(n, lags):
    assert sixsums.fit(x=np.arange(n), y=np.arange(n) ** 2 % 11, se="HAC").to_dict()["lags"] == lags


@pytest.mark.parametrize("options", [{"se": "HAC", "lags": 3}, {"se": "HAC", "lags": 400}, {"cluster": ["g", "h"]}])
def test_chunks_groups_and_saving_change_nothing(write, small_chunks, tmp_path, options):
    random, n = np.random.default_rng(4), 3000
    frame = pd.DataFrame(random.normal(size=(n, 2)).round(3), columns=["x", "y"])
    frame = frame.assign(g=random.integers(0, 40, n), h=np.arange(n) // 70, by=random.integers(0, 2, n))
    path = write(frame.to_csv(index=False))
    fit = sixsums.fit(path, "y ~ x", **options)
    assert errors(fit) == pytest.approx(errors(sixsums.fit(frame, "y ~ x", floats="decimal", **options)), rel=1e-11)
    fit.save(tmp_path / "model.json")
    loaded = sixsums.load(tmp_path / "model.json")
    assert (loaded.to_dict(), loaded.at(1), loaded.test("x = 1")) == (fit.to_dict(), fit.at(1), fit.test("x = 1"))
    alone = sixsums.fit(path, "y ~ x", where="by == 1", **options)
    assert errors(sixsums.fit_groups(path, "y ~ x", by="by", **options)[1]) == pytest.approx(errors(alone), rel=1e-11)
    assert errors(fit + fit) == [None, None]


def test_a_pile_of_scores_is_summed_on_the_way_and_has_a_limit(write, small_chunks, monkeypatch):
    path = write("x,y,g,h\n" + "".join(f"{k % 17},{k * k % 31},{k % 9},{k % 10}\n" for k in range(3000)))
    expected = errors(sixsums.fit(path, "y ~ x", cluster=["g", "h"]))
    monkeypatch.setattr("sixsums.covariance.multiway.MOST_CLUSTER_SCORES", 180)
    assert errors(sixsums.fit(path, "y ~ x", cluster=["g", "h"])) == pytest.approx(expected, rel=1e-9)
    monkeypatch.setattr("sixsums.covariance.multiway.MOST_CLUSTER_SCORES", 179)
    with pytest.raises(sixsums.DataError, match="limit of 179"):
        sixsums.fit(path, "y ~ x", cluster=["g", "h"])


def test_counts_are_repeated_rows_in_two_way_clusters():
    data = CARS_IN_GROUPS.assign(k=1 + ROWS % 4)
    counted = sixsums.fit(data, CURVE, counts="k", cluster=["a", "b"])
    repeated = sixsums.fit(data.loc[data.index.repeat(data.k)], CURVE, cluster=["a", "b"])
    assert errors(counted) == pytest.approx(errors(repeated), rel=1e-10)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"lags": 2}, "--se HAC"),
        ({"se": "HAC", "cluster": "a"}, "--cluster"),
        ({"se": "HAC", "counts": "speed"}, "--counts"),
        ({"se": "HAC", "lags": -1}, "--lags"),
        ({"se": "HAC", "lags": 10**6}, "100,000"),
        ({"cluster": ["a", "b", "c", "a:b", "a:c"]}, "4"),
    ],
)
def test_what_has_no_meaning_is_refused(options, words):
    with refused((UsageError, ModelError), words):
        sixsums.fit(CARS_IN_GROUPS, CURVE, **options)
