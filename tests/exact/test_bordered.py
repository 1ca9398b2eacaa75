"""A category with many levels is eliminated, and gives what the whole inverse does."""

from fractions import Fraction

import flint
import numpy as np
import pytest

import sixsums
from sixsums.exact.algebra import bordered, middles
from sixsums.exact.algebra.large import precision
from sixsums.inference.wald import wald_test
from sixsums.moments.bordered import _inverse_across, bordered_wald, has_empty_directions
from sixsums.moments.moments import Moments


def rows(count=400, centre=1e6):
    random = np.random.default_rng(0)
    level, x = np.arange(count) % 60, random.normal(centre, 1, count)
    columns = {"level": level, "x": x, "c": random.integers(0, 70, count), "w": random.uniform(1, 2, count)}
    return {**columns, "of_level": level**2, "y": x + np.sin(level) + random.normal(size=count)}


@pytest.mark.filterwarnings("ignore::sixsums.DroppedTermWarning")
@pytest.mark.parametrize("terms", ["x + C(level)", "0 + C(level)", "C(level) + of_level + x"])
@pytest.mark.parametrize("options", [{}, {"weights": "w", "se": "HC1"}, {"cluster": "c"}, {"cluster": "level"}])
def test_the_elimination_changes_no_result(monkeypatch, terms, options):
    fit = sixsums.fit(rows(), f"y ~ {terms}", **options)
    found = fit.to_dict(exact=True)
    assert isinstance(fit._record.estimate().solution.inverse, bordered.BorderedInverse)
    monkeypatch.setattr(bordered, "FEWEST", 10**6)
    expected = sixsums.fit(rows(), f"y ~ {terms}", **options).to_dict(exact=True)
    tolerance = 1e-11 if options else 0
    assert [row["exact"] for row in found["terms"]] == [row["exact"] for row in expected["terms"]]
    ours, theirs = ([each["f"], *(row["std_error"] for row in each["terms"])] for each in (found, expected))
    np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float), rtol=tolerance)


@pytest.mark.parametrize("terms", ["x + C(level)", "0 + C(level)"])
def test_the_shortcut_to_a_robust_f(terms):
    covariance = sixsums.fit(rows(centre=100), f"y ~ {terms}", se="HC1", weights="w")._record.covariance()
    tested = list(range(covariance.estimate.centred, covariance.estimate.rank))
    assert covariance.overall_statistic() / len(tested) == pytest.approx(wald_test(covariance, tested).f, rel=1e-10)


def test_no_shortcut_where_two_levels_have_no_residual():
    covariance = sixsums.fit(rows(118, 0), "y ~ x + C(level)", se="HC1")._record.covariance()
    assert covariance.lacks_overall_test()
    assert covariance.overall_statistic() is None
    assert wald_test(covariance, list(range(60, 0, -1))).f is None


@pytest.mark.parametrize("options", [{"se": "HC1"}, {"cluster": "c"}])
def test_the_intercept_makes_up_for_one_level_without_a_residual(options):
    data = {**rows(119, 0), "c": np.arange(119) % 100}
    covariance = sixsums.fit(data, "y ~ x + C(level)", **options)._record.covariance()
    assert covariance.overall_statistic() / 60 == pytest.approx(wald_test(covariance, list(range(1, 61))).f, rel=1e-10)


@pytest.mark.parametrize("terms", ["x + I(x^2) + C(level)", "0 + C(level)"])
@pytest.mark.parametrize("clusters", [64, 300])
def test_the_shortcut_to_a_clustered_f_keeps_its_digits_and_survives_saving(tmp_path, terms, clusters):
    data = rows()
    data |= {"c": np.random.default_rng(1).permutation(400) % clusters, "y": 1e-40 * (data["y"] + 1e8)}
    fit = sixsums.fit(data, f"y ~ {terms}", cluster="c", weights="w")
    found, covariance = fit.to_dict(), fit._record.covariance()
    assert "rows" not in vars(covariance.meat.moments.gram)
    tested = list(range(covariance.estimate.centred, covariance.estimate.rank))
    assert covariance.overall_statistic() / len(tested) == pytest.approx(wald_test(covariance, tested).f, rel=1e-10)
    fit.save(tmp_path / "model.json")
    loaded = sixsums.load(tmp_path / "model.json").to_dict()
    assert (loaded["f"], loaded["terms"]) == (found["f"], found["terms"])


def test_no_shortcut_where_the_clusters_leave_a_combination_of_levels_without_variance():
    data = rows()
    # The scores of each of these levels are a multiple of one and the same difference of two clusters.
    data["c"] = np.where(np.isin(data["level"], [1, 2, 3]), np.arange(400) // 200, np.arange(400) + 2)
    fit = sixsums.fit(data, "y ~ x + C(level)", cluster="c")
    assert fit._record.covariance().overall_statistic() is None
    assert fit.to_dict()["f"] is None


def test_no_shortcut_where_the_meat_is_as_good_as_nothing_in_some_direction():
    covariance = sixsums.fit(rows(), "y ~ x + C(level)", cluster="c")._record.covariance()
    e, meat = covariance.estimate, covariance.meat.moments
    assert bordered_wald(e, meat, Fraction(1, 10**9))
    assert bordered_wald(e, meat, Fraction(1)) is None
    # The same estimate with another meat must not use what it kept of this one.
    other = sixsums.fit(rows(), "y ~ x + C(level)", cluster="x")._record.covariance()
    assert bordered_wald(e, other.meat.moments, Fraction(1, 10**9)) == other.overall_statistic()


def test_a_large_mean_costs_the_shortcut_no_digits():
    data = rows(centre=0)
    data["y"] = np.rint(100 * data["y"]).astype(int)
    fits = (sixsums.fit({**data, "y": data["y"] + shift}, "y ~ x + C(level)", cluster="c") for shift in (0, 10**17))
    usual, shifted = (fit._record.covariance().overall_statistic() for fit in fits)
    assert shifted == pytest.approx(usual, rel=1e-10)


@pytest.mark.parametrize(("empty", "expected"), [((0, 1), False), ((2, 3), True)])
def test_only_orthogonal_empty_columns_prove_that_there_is_no_test(empty, expected):
    e = sixsums.fit(rows(), "y ~ x + C(level)")._record.estimate()
    meat = Moments([""] * e.rank, np.diag([int(k not in empty) for k in range(e.rank)]).tolist(), [1] * e.rank)
    assert has_empty_directions(e, meat, Fraction(1, 10**30)) == expected


def test_a_nearly_singular_matrix_is_not_inverted_in_float64():
    assert _inverse_across(np.array([[1, 1 - 1e-13], [1 - 1e-13, 1]]), None) is None
    assert _inverse_across(np.ones((2, 2)), None) is None


def test_a_poor_solution_in_float64_gives_no_shortcut(monkeypatch):
    covariance = sixsums.fit(rows(), "y ~ x + C(level)", cluster="c")._record.covariance()
    monkeypatch.setattr("sixsums.moments.bordered._inverse_across", lambda *given: 1.01 * _inverse_across(*given))
    assert covariance.overall_statistic() is None


def test_more_accuracy_gives_narrower_balls():
    covariance = sixsums.fit(rows(), "y ~ x + C(level)", cluster="c")._record.covariance()
    assert [covariance._variances(bits)[0][1].rel_accuracy_bits() > 512 for bits in (96, 512)] == [False, True]


@pytest.mark.parametrize("share", [0.02, 0.7])
def test_outer_products_are_their_matrix(monkeypatch, share):
    monkeypatch.setattr(middles, "_ENTRIES_AT_ONCE", 40 * 7)
    random = np.random.default_rng(0)
    vectors = (random.integers(-99, 99, (40, 50)) * (random.random((40, 50)) < share)).astype(object)
    vectors *= 3 ** random.integers(0, 900, (40, 1)).astype(object)
    entries = [middles.Sparse(np.flatnonzero(row), row[np.flatnonzero(row)]) for row in vectors]
    products, matrix = middles.OuterProducts(entries, 50, 7), 7 * vectors @ vectors.T
    assert list(products) == matrix.tolist()
    chosen = list(range(1, 40))
    written = middles.Written(matrix.tolist()).correlations(chosen)
    np.testing.assert_allclose(products.correlations(chosen), written, atol=1e-14)
    columns = random.integers(-(2**62), 2**62, (40, 2)).astype(object) * [1, 0]
    with precision(40):
        found = products.times(np.frompyfunc(flint.arb, 1, 1)(columns))
    assert all(ball.contains(exact) for ball, exact in zip(found.flat, (matrix @ columns).flat, strict=True))
