"""Standardised columns, of all the rows and of those outside each fold.

The sums are centred in whole numbers, so an offset or a scale in the data costs no digit of what is made of them.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..design.columns import DesignColumn
from ..exact.algebra.rounding import ratios
from ..exact.sums.plan import Array
from .folds import Folds
from .moments import Moments
from .products import Products

Divide: TypeAlias = Callable[[Array, Array], Array]
"""Gives the ratios of whole numbers, in floats or in balls."""

_CONSTANT = DesignColumn(0, ())


def _in_floats(numerators: Array, denominators: Array) -> Array:
    sides = np.broadcast_arrays(numerators, denominators)
    return ratios(*(side.ravel() for side in sides)).reshape(sides[0].shape)


class Standardised(NamedTuple):
    """Sets of rows, along the first axis. Each column has a mean square of 1, about its mean if with an intercept."""

    gram: Array
    """The mean products of the predictors. One that is constant is set apart, with those of a new column."""
    target: Array
    """The mean product of each predictor with the response."""
    deviations: Array
    """The standard deviation of each predictor, which is below 1 only without an intercept."""
    units: Array
    """What the predictors and, last, the response were divided by."""
    scales: Array
    """The same, in multiples of `Splits`' whole roots."""


class Splits:
    """The sums of all the rows, as set 0, and of those outside each fold, as the later sets."""

    def __init__(self, moments: Products, folds: Folds | None, centred: bool, noise: Sequence[float]) -> None:
        """`noise` is the share of each column's mean square up to which its variance is only rounding."""
        columns, self._centred = list(moments.columns) if centred else [_CONSTANT, *moments.columns], centred
        if folds:
            self._folds, own = folds.grams(moments.layout, columns)
        else:
            own = moments if centred else Products(moments.layout, moments.sums, columns, [""] * len(columns))
            self._folds = np.array([own.gram], object)
        self._divisors, self._divisor = np.array(own.divisors, object), own.divisor
        self._upper = np.triu_indices(len(columns))
        parts = self._folds[:, *self._upper]
        whole = parts.sum(axis=0)
        sets = np.vstack([whole, whole - parts]) if folds else parts
        self._parts, self._totals, self._weights = parts, sets[:, : len(columns)], sets[:, :1]
        self._products = self._about_means(sets)
        squares = sets[:, self._upper[0] == self._upper[1]][:, 1:] * self._weights
        self._spreads = squares - self._totals[:, 1:] ** 2
        self._squares = self._spreads if centred else squares
        self.varies: Array = (self._spreads > 0) & (_in_floats(self._spreads, squares) >= np.array(noise[centred:]))
        """For each set, which predictors and whether the response are more than a constant."""
        roots = np.frompyfunc(math.isqrt, 1, 1)(self._squares)
        self._roots = np.where(roots > 0, roots, np.maximum(roots[0], 1))

    def __len__(self) -> int:
        return len(self._weights)

    def _about_means(self, sets: Array) -> Array:
        """Return (Σw)² times each mean product, about the means if there is an intercept, as an upper triangle."""
        size = self._folds.shape[1]
        products = sets[:, size:] * sets[:, :1]
        if self._centred:
            products -= sets[:, self._upper[0][size:]] * sets[:, self._upper[1][size:]]
        return np.asarray(products)

    def standardised(self, divide: Divide = _in_floats, which: Any = slice(None)) -> Standardised:
        roots, squares, varies = self._roots[which], self._squares[which], self.varies[which, :-1]
        scales = np.sqrt(divide(np.where(squares > 0, squares, roots**2), roots**2))
        matrix = _over_roots(self._products[which], roots, divide) / scales[:, :, None] / scales[:, None, :]
        gram = np.where(varies[:, :, None] & varies[:, None, :], matrix[:, :-1, :-1], np.eye(varies.shape[1]))
        deviations = np.sqrt(
            divide(*(np.where(varies, side[which, :-1], 1) for side in (self._spreads, self._squares)))
        )
        units = divide(roots, self._weights[which] * self._divisors[1:]) * scales
        return Standardised(gram, np.where(varies, matrix[:, :-1, -1], 0), deviations, units, scales)

    @property
    def fold_shares(self) -> Array:
        """Each fold's share of the total weight."""
        return _in_floats(self._parts[:, 0], self._weights[0])

    def held_out(self, standardised: Standardised) -> Array:
        """Return each fold's mean products, standardised as the rows outside it are."""
        inside, outside = self._parts[:, :1], self._weights[1:]
        roots, scales = self._roots[1:], standardised.scales[1:]
        matrix = _over_roots(self._about_means(self._parts), roots, _in_floats)
        matrix *= _in_floats(outside, inside)[:, None] ** 2
        if self._centred:
            gaps = self._parts[:, 1 : roots.shape[1] + 1] * outside - self._totals[1:, 1:] * inside
            shifts = _in_floats(gaps, roots * inside)
            matrix += shifts[:, :, None] * shifts[:, None, :]
        return np.asarray(matrix / scales[:, :, None] / scales[:, None, :])

    def _residual_weights(self, which: Any, slopes: Array, bits: int) -> Array:
        """Return whole multiples of the constant, the predictors and the response that add up to minus a residual.

        `slopes` are in units of 2 ** -bits, and belong to the columns divided by their whole roots.
        """
        roots = self._roots[which]
        shift = max(root.bit_length() for root in roots.flat)
        weights = np.zeros((len(roots), roots.shape[1] + 1), object)
        weights[:, 1:-1], weights[:, -1] = (slopes * roots[:, -1:] << shift) // roots[:, :-1], -1 << bits + shift
        if self._centred:
            intercepts = -(weights * self._totals[which]).sum(axis=1)
            weights *= self._weights[which]
            weights[:, 0] = intercepts
        return weights

    def coefficients(self, slopes: Array, bits: int) -> list[Fraction]:
        """Return the coefficients of all the rows in the data's units, with any intercept first."""
        *numerators, denominator = self._residual_weights([0], slopes[None], bits)[0] * self._divisors
        return [Fraction(numerator, -denominator) for numerator in numerators[not self._centred :]]

    def held_out_mean_square(self, slopes: Array, bits: int) -> tuple[int, int]:
        """Return the weighted mean of all the squared errors, given the slopes of the rows outside each fold."""
        weights = self._residual_weights(slice(1, None), slopes, bits)
        totals = ((self._folds @ weights[:, :, None])[:, :, 0] * weights).sum(axis=1)
        total = ((totals << 2 * bits) // weights[:, -1] ** 2).sum()
        return total, self._weights[0, 0] * self._divisors[-1] ** 2 << 2 * bits

    def with_ridge(self, strength: Fraction) -> Moments:
        """Return the moments of all the rows, with strength · Σw · variance added to each predictor's square.

        The predictors that are constant are left out.
        """
        kept = [*[0] * self._centred, *(np.flatnonzero(self.varies[0, :-1]) + 1), -1]
        factor, gram = self._weights[0, 0] * strength.denominator, self._folds.sum(axis=0)
        gram = gram * factor + np.diag(np.array([0, *self._spreads[0, :-1] * strength.numerator, 0], object))
        names, divisors = [""] * len(kept), self._divisors[kept].tolist()
        return Moments(names, gram[np.ix_(kept, kept)].tolist(), divisors, self._divisor * factor)


def _over_roots(triangles: Array, roots: Array, divide: Divide) -> Array:
    """Return symmetric matrices from their upper triangles, with each row and column divided by its root."""
    rows, columns = np.triu_indices(roots.shape[1])
    entries = divide(triangles, roots[:, rows] * roots[:, columns])
    matrices = np.empty((*roots.shape, roots.shape[1]), entries.dtype)
    matrices[:, rows, columns] = matrices[:, columns, rows] = entries
    return matrices
