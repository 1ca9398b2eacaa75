"""The exact fit as a scikit-learn estimator. It needs the `sklearn` extra."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from .exact.plan import Array
from .fits.entry import fit
from .fits.fit import Fit

_KEPT_AS_THEY_ARE = [np.float64, np.float32, np.int64]


class LinearRegression(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares with exact coefficients, in place of scikit-learn's class of the same name.

    A feature that depends on earlier ones gets the coefficient 0. `fits_` has the `sixsums.Fit` of each
    target, with its standard errors and warnings.
    """

    def __init__(self, *, fit_intercept: bool = True, n_jobs: int | None = None) -> None:
        self.fit_intercept = fit_intercept
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._take_in(X, y, sample_weight, earlier=None)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take in more rows. The result is that of one `fit` on all of them, bit for bit."""
        return self._take_in(X, y, sample_weight, earlier=getattr(self, "fits_", None))

    def _take_in(self, X: Any, y: Any, weights: Any, earlier: list[Fit] | None) -> Self:
        X, y = validate_data(self, X, y, dtype=_KEPT_AS_THEY_ARE, y_numeric=True, multi_output=True, reset=not earlier)
        if weights is not None:
            weights = np.full(len(y), weights) if isinstance(weights, int | float) else weights
            weights = check_array(weights, ensure_2d=False, input_name="sample_weight")
        threads = self.n_jobs if self.n_jobs and self.n_jobs > 0 else None
        fits = [
            fit(x=X, y=target, weights=weights, intercept=self.fit_intercept, threads=threads)._detached()
            for target in y.reshape(len(y), -1).T
        ]
        self.fits_ = [old + new for old, new in zip(earlier, fits, strict=True)] if earlier else fits
        found = np.array([[float(value or 0) for value in each.exact.values()] for each in self.fits_])
        found = found[0] if y.ndim == 1 else found
        self.coef_ = found[..., int(self.fit_intercept) :]
        self.intercept_ = found.T[0] if self.fit_intercept else 0.0
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_)
