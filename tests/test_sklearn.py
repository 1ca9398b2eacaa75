"""The estimator keeps scikit-learn's contract."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import linear_model
from sklearn.model_selection import GroupKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import sixsums
from sixsums.sklearn import ElasticNet, Lasso, LinearRegression, Ridge


@pytest.mark.parametrize("kind", [LinearRegression, Ridge, Lasso, ElasticNet])
def test_scikit_learns_own_checks(kind, monkeypatch):
    # The checks make hundreds of fits, and a shorter path keeps the same contract.
    monkeypatch.setattr("sixsums.estimators.penalised.path.STRENGTHS", 3)
    outcomes = check_estimator(kind(), on_fail=None, on_skip=None)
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


def test_the_penalties_are_scikit_learns_on_standardised_features():
    x = np.random.default_rng(18).normal(size=(40, 4)) * [1, 100, 0.01, 1]
    y = x @ [1, 0.01, 30, 0] + np.sin(np.arange(40))
    for ours, theirs in (
        (Ridge(strength=0.1), linear_model.Ridge(alpha=4)),
        (Lasso(strength=0.1), linear_model.Lasso(alpha=0.1, tol=1e-14)),
        (ElasticNet(strength=0.1, l1_ratio=0.2), linear_model.ElasticNet(alpha=0.1, l1_ratio=0.2, tol=1e-14)),
    ):
        expected = make_pipeline(StandardScaler(), theirs).fit(x, y).predict(x)
        assert ours.fit(x, y).predict(x) == pytest.approx(expected, abs=1e-10)


def test_a_splitter_names_the_folds_if_it_holds_each_row_out_once():
    x, y = np.random.default_rng(19).normal(size=(2, 30, 2))
    groups = np.arange(30) // 10
    fit, found = sixsums.fit(x=x, y=y[:, 0], penalty="lasso", folds=groups), Lasso(cv=GroupKFold(3))
    assert (found.fit(x, y, groups=groups).strength_[0], found.cv_rmse_[0]) == (fit.strength, fit.cv_rmse)
    for cv in (ShuffleSplit(random_state=0), TimeSeriesSplit(), [([], range(15)), (range(15), range(15, 30))]):
        with pytest.raises(ValueError, match="each row out once"):
            Lasso(cv=cv).fit(x, y)
    with pytest.raises(ValueError, match="groups are for a splitter"):
        Lasso().fit(x, y, groups=groups)
    with pytest.raises(ValueError, match="all in one fold"):
        found.fit(x, y, sample_weight=1.0 * (groups == 0), groups=groups)
