"""The exact fit as a scikit-learn estimator. It needs the `sklearn` extra."""

from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from .api.entry import fitted
from .api.fit import Fit
from .api.unit_weights import with_unit_weights
from .exact.sums.plan import Array
from .options.fitting import FitOptions

_KEPT_AS_THEY_ARE = [np.float64, np.float32, np.int64]
_CELLS_AT_ONCE = 1 << 23


class LinearRegression(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares with exact coefficients, in place of scikit-learn's class of the same name.

    A feature that depends on earlier ones gets the coefficient 0. `fits_` has the `sixsums.Fit` of each
    target, with its standard errors and warnings. X is never changed, whatever `copy_X` says.
    """

    def __init__(self, *, fit_intercept: bool = True, copy_X: bool = True, n_jobs: int | None = None) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit each target to the rows of X, which may be sparse."""
        return self._take_in(X, y, sample_weight, earlier=None)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take in more rows. The result is that of one `fit` on all of them, bit for bit."""
        return self._take_in(X, y, sample_weight, earlier=getattr(self, "fits_", None))

    def _take_in(self, X: Any, y: Any, weights: Any, earlier: list[Fit] | None) -> Self:
        X, y = validate_data(
            self,
            X,
            y,
            accept_sparse="csr",
            dtype=_KEPT_AS_THEY_ARE,
            y_numeric=True,
            multi_output=True,
            reset=not earlier,
        )
        if weights is not None:
            weights = np.full(len(y), weights) if isinstance(weights, int | float) else weights
            weights = check_array(weights, ensure_2d=False, input_name="sample_weight")
            check_consistent_length(weights, y)
        fits = [self._fitted(X, target, weights) for target in y.reshape(len(y), -1).T]
        self.fits_ = list(map(_joined, earlier, fits)) if earlier else fits
        self.rank_ = self.fits_[0].n - self.fits_[0].df_resid - self.fit_intercept
        found = np.array([[float(value or 0) for value in each.exact.values()] for each in self.fits_])
        found = found[0] if y.ndim == 1 else found
        self.coef_ = found[..., int(self.fit_intercept) :]
        self.intercept_ = found.T[0] if self.fit_intercept else 0.0
        return self

    def _fitted(self, X: Any, y: Array, weights: Array | None) -> Fit:
        """Return the fit of one target, without a reference to its rows. Sparse ones are made dense a few at a time."""
        is_sparse, threads = hasattr(X, "toarray"), self.n_jobs if self.n_jobs and self.n_jobs > 0 else None
        step = max(_CELLS_AT_ONCE // X.shape[1], 1) if is_sparse else len(y)
        stretches = [slice(start, start + step) for start in range(0, len(y), step)]
        stretches = [rows for rows in stretches if weights is None or weights[rows].any()] or stretches
        records = []
        for rows in stretches:
            options: FitOptions = {"x": X[rows].toarray() if is_sparse else X, "y": y[rows], "threads": threads}
            options |= {"weights": None if weights is None else weights[rows], "intercept": self.fit_intercept}
            records.append(fitted(None, None, None, options)[0])
        return Fit(reduce(add, records))

    def predict(self, X: Any) -> Array:
        """Return the fitted values of new rows."""
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, accept_sparse="csr", reset=False) @ self.coef_.T + self.intercept_)


def _joined(earlier: Fit, later: Fit) -> Fit:
    """Return the fit of both batches. Beside a weighted one, the rows of an unweighted one have the weight 1."""
    first, second = earlier._record, later._record
    return Fit(with_unit_weights(first, second.design) + with_unit_weights(second, first.design))
