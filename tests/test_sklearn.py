"""The estimator keeps scikit-learn's contract."""

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

from sixsums.sklearn import LinearRegression


def test_scikit_learns_own_checks():
    outcomes = check_estimator(LinearRegression(), on_fail=None, on_skip=None)
    assert len(outcomes) > 40
    assert [(o["check_name"], o["exception"]) for o in outcomes if o["status"] == "failed"] == []


def test_a_cubic_in_years_in_a_pipeline():
    years = np.arange(2020.0, 2026)[:, None]
    pipeline = make_pipeline(PolynomialFeatures(3), LinearRegression()).fit(years, (years[:, 0] - 2020) ** 3)
    assert (pipeline[-1].intercept_, *pipeline[-1].coef_) == (-8242408000, 0, 12241200, -6060, 1)


def test_partial_fits_equal_one_fit():
    x, y = np.random.default_rng(15).normal(size=(2, 50, 3))
    in_parts = LinearRegression().partial_fit(x[:2], y[:2]).partial_fit(x[2:], y[2:])
    assert np.array_equal(in_parts.coef_, LinearRegression().fit(x, y).coef_)
