"""The estimator keeps scikit-learn's contract."""

import numpy as np
import pytest
from scipy.sparse import csr_array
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


def test_sparse_input_copy_x_and_the_rank():
    x, y = np.random.default_rng(16).integers(0, 3, (40, 3)).astype(float), np.arange(40.0) % 7
    x = np.c_[x, x[:, 0] + x[:, 1]]
    dense, sparse = (LinearRegression(copy_X=False).fit(each, y) for each in (x, csr_array(x)))
    assert (dense.rank_, sparse.coef_.tolist()) == (3, dense.coef_.tolist())
    assert sparse.predict(csr_array(x)) == pytest.approx(dense.predict(x))


@pytest.mark.parametrize("weighted", [(0,), (1,), (0, 2)])
def test_weighted_and_unweighted_batches_mix(weighted):
    x, y, w = np.random.default_rng(17).uniform(1, 2, (3, 3, 10))
    in_parts = LinearRegression()
    for k in range(3):
        w[k] = w[k] if k in weighted else 1
        in_parts.partial_fit(x[k][:, None], y[k], w[k] if k in weighted else None)
    assert in_parts.coef_ == LinearRegression().fit(x.reshape(-1, 1), y.ravel(), w.ravel()).coef_
