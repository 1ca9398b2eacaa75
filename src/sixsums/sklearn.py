"""The fits as scikit-learn estimators. They need the `sklearn` extra."""

from fractions import Fraction
from functools import reduce
from numbers import Real
from operator import add
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from .api.entry import fitted
from .api.fit import Fit
from .api.unit_weights import with_unit_weights
from .exact.algebra.rounding import nearest
from .exact.sums.plan import Array

_KEPT_AS_THEY_ARE = [np.float64, np.float32, np.int64]
_CELLS_AT_ONCE = 1 << 23


class _Linear(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    fit_intercept: bool
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _validated(self, X: Any, y: Any, weights: Any, **checks: Any) -> tuple[Any, Array, Array | None]:
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=_KEPT_AS_THEY_ARE, y_numeric=True, multi_output=True, **checks
        )
        if weights is not None:
            weights = np.full(len(y), weights) if isinstance(weights, int | float) else weights
            weights = check_array(weights, ensure_2d=False, input_name="sample_weight")
            check_consistent_length(weights, y)
        return X, y, weights

    def _fits(self, X: Any, y: Array, weights: Array | None, **model: Any) -> list[Fit]:
        return [self._fitted(X, target, weights, model) for target in y.reshape(len(y), -1).T]

    def _fitted(self, X: Any, y: Array, weights: Array | None, model: dict[str, Any]) -> Fit:
        """Return the fit of one target, without a reference to its rows. Sparse ones are made dense a few at a time."""
        is_sparse, threads = hasattr(X, "toarray"), self.n_jobs if self.n_jobs and self.n_jobs > 0 else None
        step = max(_CELLS_AT_ONCE // X.shape[1], 1) if is_sparse else len(y)
        stretches = [slice(start, start + step) for start in range(0, len(y), step)]
        stretches = [rows for rows in stretches if weights is None or weights[rows].any()] or stretches
        records = []
        for rows in stretches:
            given = {"y": y, "weights": weights, **model}
            options: Any = {key: value[rows] if np.ndim(value) else value for key, value in given.items()}
            options |= {"x": X[rows].toarray() if is_sparse else X, "intercept": self.fit_intercept, "threads": threads}
            records.append(fitted(None, None, None, options)[0])
        return Fit(reduce(add, records))

    def _adopt(self, fits: list[Fit], y: Array) -> None:
        self.fits_ = fits
        found = np.array([[nearest(value or Fraction(0)) for value in fit._record.estimate().exact] for fit in fits])
        found = found[0] if y.ndim == 1 else found
        self.coef_ = found[..., int(self.fit_intercept) :]
        self.intercept_ = found.T[0] if self.fit_intercept else 0.0

    def predict(self, X: Any) -> Array:
        """Return the fitted values of new rows."""
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, accept_sparse="csr", reset=False) @ self.coef_.T + self.intercept_)


class LinearRegression(_Linear):
    """Least squares with exact coefficients, in place of scikit-learn's class of the same name.

    A feature that depends on earlier ones gets the coefficient 0. `fits_` has the `sixsums.Fit` of each
    target, with its standard errors and warnings. X is never changed, whatever `copy_X` says.
    """

    def __init__(self, *, fit_intercept: bool = True, copy_X: bool = True, n_jobs: int | None = None) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit each target to the rows of X, which may be sparse."""
        return self._take_in(X, y, sample_weight, earlier=None)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take in more rows. The result is that of one `fit` on all of them, bit for bit."""
        return self._take_in(X, y, sample_weight, earlier=getattr(self, "fits_", None))

    def _take_in(self, X: Any, y: Any, weights: Any, earlier: list[Fit] | None) -> Self:
        X, y, weights = self._validated(X, y, weights, reset=not earlier)
        fits = self._fits(X, y, weights)
        self._adopt(list(map(_joined, earlier, fits)) if earlier else fits, y)
        self.rank_ = self.fits_[0].n - self.fits_[0].df_resid - self.fit_intercept
        return self


class _Penalised(_Linear):
    l1_ratio: float

    def __init__(
        self, *, strength: float | None = None, cv: Any = None, fit_intercept: bool = True, n_jobs: int | None = None
    ) -> None:
        self.strength = strength
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit each target to the rows of X, which may be sparse. `groups` are for a `cv` such as GroupKFold."""
        X, y, weights = self._validated(X, y, sample_weight, ensure_min_samples=2 if self.strength is None else 1)
        folds = _folds(self.cv, X, y, groups)
        fits = self._fits(X, y, weights, penalty=self.l1_ratio, strength=self.strength, folds=folds)
        if any(fit.strength is None for fit in fits):
            raise ValueError("The rows that have a weight are all in one fold, so no strength can be chosen. Give one.")
        self._adopt(fits, y)
        strengths, errors = (np.array([getattr(fit, key) for fit in fits], float) for key in ("strength", "cv_rmse"))
        self.strength_, self.cv_rmse_ = (own.item() if y.ndim == 1 else own for own in (strengths, errors))
        return self


class Ridge(_Penalised):
    """Exact ridge regression on standardised features, whose strength 10 folds choose unless it is given.

    `strength` is λ in RSS/2n + λ‖b‖²/2, so after a StandardScaler, scikit-learn's alpha is n times it. `cv` is a number
    of folds, dealt in turn, or any splitter that holds each row out once. `coef_` is on the scale of X.
    """

    l1_ratio = 0.0


class Lasso(_Penalised):
    """The lasso on standardised features, whose strength 10 folds choose unless it is given.

    `strength` is λ in RSS/2n + λ‖b‖₁, which is scikit-learn's alpha after a StandardScaler. `cv` is a number of folds,
    dealt in turn, or any splitter that holds each row out once. `coef_` is on the scale of X.
    """

    l1_ratio = 1.0


class ElasticNet(_Penalised):
    """A penalty that is `l1_ratio` of `Lasso`'s and the rest of `Ridge`'s."""

    def __init__(
        self,
        *,
        strength: float | None = None,
        l1_ratio: float = 0.5,
        cv: Any = None,
        fit_intercept: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(strength=strength, cv=cv, fit_intercept=fit_intercept, n_jobs=n_jobs)
        self.l1_ratio = l1_ratio


def _folds(cv: Any, X: Any, y: Array, groups: Any) -> Any:
    """Return a number of folds as it is, or else each row's fold."""
    if groups is not None and not hasattr(cv, "split"):
        raise ValueError("groups are for a splitter, as in cv=GroupKFold(10).")
    if cv is None or isinstance(cv, Real):
        return cv
    from sklearn.model_selection import check_cv

    folds, times_held_out = np.zeros(len(y), np.int64), np.zeros(len(y), np.int64)
    is_partition = True
    for number, (train, test) in enumerate(check_cv(cv).split(X, y, groups), 1):
        folds[test] = number
        times_held_out[test] += 1
        is_partition &= np.array_equal(np.sort(np.arange(len(y))[train]), np.flatnonzero(folds != number))
    if not (is_partition and (times_held_out == 1).all()):
        raise ValueError(
            "cv must hold each row out once and train on all the others, as KFold and GroupKFold do. "
            "For another kind, search over strength with GridSearchCV."
        )
    return folds


def _joined(earlier: Fit, later: Fit) -> Fit:
    """Return the fit of both batches. Beside a weighted one, the rows of an unweighted one have the weight 1."""
    first, second = earlier._record, later._record
    return Fit(with_unit_weights(first, second.design) + with_unit_weights(second, first.design))
