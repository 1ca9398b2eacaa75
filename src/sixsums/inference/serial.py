"""Durbin and Watson's statistic, and its p-value against positive autocorrelation as R's lmtest has it."""

import math

import numpy as np

from ..estimators.rowwise.lagged import Lagged
from ..exact.sums.plan import Array
from .distributions import normal_below, weighted_squares_below_zero

EXACT_BELOW = 100
"""With fewer rows than this, the p-value is exact. With more, d is taken as normal with its exact mean and variance."""


def _neighbours(z: Array) -> Array:
    """Return Σ zₜ zₜ₋₁ᵀ and, on the diagonal of a second matrix, Σ zₜ zₜ₋₂ for each column."""
    return np.stack([z[:, 1:] @ z[:, :-1].T, np.diag(np.einsum("ij,ij->i", z[:, 2:], z[:, :-2]))])


def neighbours_of(basis: Array) -> Lagged:
    """Return what the p-value needs of some rows of an orthonormal basis of the design, each as a column."""
    return Lagged.of(basis, _neighbours, EXACT_BELOW)


def durbin_watson_p(d: float, n: int, neighbours: Lagged) -> float | None:
    """Return the chance of a d this small. It is eᵀAe / eᵀe, where A takes differences of neighbouring rows."""
    rank = len(neighbours.head)
    if n - rank < 2:
        return None
    if n < EXACT_BELOW:
        residual_space = np.linalg.svd(neighbours.head)[2][rank:]
        steps = np.diff(residual_space, axis=1)
        return weighted_squares_below_zero(np.linalg.eigvalsh(steps @ steps.T) - d)
    (once, twice), (first, second), (before, last) = neighbours.total, neighbours.head.T[:2], neighbours.tail.T[-2:]
    zaz = 2 * np.eye(rank) - np.outer(first, first) - np.outer(last, last) - once - once.T
    zaaz = 6 * rank - 4 * (first @ first + last @ last) - 8 * once.trace()
    zaaz += 2 * (first @ second + before @ last + twice.trace())
    trace, trace_of_square = 2 * (n - 1) - zaz.trace(), 2 * (3 * n - 4) - 2 * zaaz + np.sum(zaz**2)
    mean = trace / (n - rank)
    variance = 2 * (trace_of_square - trace * mean) / ((n - rank) * (n - rank + 2))
    return normal_below((d - mean) / math.sqrt(variance))
