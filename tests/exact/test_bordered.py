"""A category with many levels is eliminated, and gives what the whole inverse does."""

import numpy as np
import pytest

import sixsums
from sixsums.exact.algebra import bordered
from sixsums.inference.wald import wald_test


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
    monkeypatch.setattr(bordered, "_FEWEST", 10**6)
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


def test_no_shortcut_where_a_level_has_no_residual():
    assert sixsums.fit(rows(119, 0), "y ~ x + C(level)", se="HC1")._record.covariance().overall_statistic() is None
