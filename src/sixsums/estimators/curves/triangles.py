"""Small least-squares problems in float64, many at once. The first axis of every array counts the problems."""

import numpy as np

from ...exact.sums.plan import Array

_DEPENDENT = 1e-13
"""A column of which a smaller share is new is taken to depend on the earlier ones."""
_LEAST_PIVOT = 1e-6


def length(vectors: Array, axis: int = -1) -> Array:
    """Return the lengths of short vectors, with no overflow in their squares."""
    return np.asarray(np.hypot.reduce(vectors, axis=axis, initial=0))


def triangle(columns: Array) -> Array:
    """Return R of the QR factors, by modified Gram-Schmidt, with a row of zeros for a column that adds nothing.

    `columns` is indexed by problem, column and row, and is overwritten.
    """
    count, width, _ = columns.shape
    squares, units = np.vecdot(columns, columns), None
    if not ((squares > 1e-200) & (squares < 1e200)).all():
        units = np.maximum(np.abs(columns).max(axis=2), 1e-300)
        columns /= units[:, :, None]
        squares = np.vecdot(columns, columns)
    factor = np.zeros((count, width, width))
    for k in range(width):
        products = np.vecdot(columns[:, k, None], columns[:, k:])
        is_spent = products[:, :1] <= (_DEPENDENT**2 * squares[:, k, None] if k + 1 < width else 0)
        square = np.where(is_spent, np.inf, products[:, :1])
        factor[:, k, k:] = products / np.sqrt(square)
        if k + 1 < width:
            columns[:, k + 1 :] -= (products[:, 1:] / square)[:, :, None] * columns[:, k, None]
    return factor if units is None else factor * units[:, None, :]


def joined(upper: Array, lower: Array) -> Array:
    """Return the triangles of the rows of both."""
    return triangle(np.concatenate([upper.mT, lower.mT], axis=2))


def back_substituted(factor: Array, right: Array) -> Array:
    """Return R⁻¹ · right for matrices on the right, with zeros in the rows of the columns that add nothing."""
    solution = np.array(np.broadcast_to(right, (len(factor), *right.shape[-2:])))
    for k in reversed(range(factor.shape[1])):
        pivot = factor[:, k, k, None]
        solution[:, k] /= np.where(pivot == 0, np.inf, pivot)
        solution[:, :k] -= factor[:, :k, k, None] * solution[:, k, None]
    return solution


def solved(factor: Array, count: int, right: Array) -> Array:
    """Return the coefficients of the first few columns, given what their part of R is to make."""
    return back_substituted(factor[:, :count, :count], right[:, :count, None])[:, :, 0]


def solved_if_definite(matrix: Array, right: Array) -> tuple[Array, Array]:
    """Solve symmetric systems whose size is near 1, and say which of them are positive definite."""
    system = np.concatenate([matrix, right[:, :, None]], axis=2)
    size = right.shape[1]
    for k in range(size - 1):
        system[:, k + 1 :] -= (system[:, k + 1 :, k] / system[:, k, k, None])[:, :, None] * system[:, k, None]
    is_definite = (np.diagonal(system, axis1=1, axis2=2) > _LEAST_PIVOT).all(axis=1)
    return solved(system, size, system[:, :, -1]), np.asarray(is_definite)


def novelty(factor: Array) -> Array:
    """Return, for each column but the last, the share of it that the earlier ones do not have."""
    pivots = np.diagonal(factor, axis1=1, axis2=2)
    return np.asarray(np.nan_to_num(pivots / length(factor, axis=1))[:, :-1])
