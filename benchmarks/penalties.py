"""Contests on penalties and folds, against scikit-learn."""

from functools import partial

import numpy as np
from sklearn import linear_model
from sklearn.model_selection import cross_val_predict

import sixsums

from .timing import Contest


def _rows(count, width):
    """Half of the predictors matter."""
    random = np.random.default_rng(15)
    x = random.normal(size=(count, width))
    return x, x @ (random.normal(size=width) * (np.arange(width) % 2)) + random.normal(size=count)


def penalised(penalty, peer, count=500_000, width=40):
    x, y = _rows(count, width)
    return Contest(lambda: sixsums.fit(x=x, y=y, penalty=penalty).coef, {type(peer).__name__: lambda: peer.fit(x, y)})


def folds(count, width):
    x, y = _rows(count, width)
    peer = partial(cross_val_predict, linear_model.LinearRegression(), x, y, cv=10)
    return Contest(lambda: sixsums.fit(x=x, y=y, folds=10).cv_rmse, {"cross_val_predict": peer})


def leaving_one_out(count, width):
    """RidgeCV finds this from the leverages, which need the rows in memory."""
    x, y = _rows(count, width)
    peer = linear_model.RidgeCV(alphas=[1e-9])
    return Contest(lambda: sixsums.fit(x=x, y=y, folds=count).cv_rmse, {"RidgeCV": lambda: peer.fit(x, y)})


CASES = {
    "lasso, 10 folds, 500k rows by 40": partial(penalised, "lasso", linear_model.LassoCV(cv=10)),
    "elastic net, 10 folds, 500k rows by 40": partial(penalised, 0.5, linear_model.ElasticNetCV(cv=10)),
    "ridge, 100 strengths, 500k rows by 40": partial(
        penalised, "ridge", linear_model.RidgeCV(alphas=np.geomspace(5, 5e8, 100))
    ),
    "lasso, 10 folds, 1,000 rows by 100": partial(penalised, "lasso", linear_model.LassoCV(cv=10), 1_000, 100),
    "10 folds, 500k rows by 40": partial(folds, 500_000, 40),
    "leave-one-out, 50k rows by 5": partial(leaving_one_out, 50_000, 5),
}
