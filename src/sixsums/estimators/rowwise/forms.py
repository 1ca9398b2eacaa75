"""Fitted values, residuals and xᵀMx for each row, in the cheapest arithmetic whose error bound is met."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import flint
import numpy as np

from ...design.rows import Rows
from ...exact.algebra.blas import single_threaded
from ...exact.algebra.large import precision
from ...exact.sums.plan import Array
from ..estimate import Estimate
from .arithmetic import BALLS, DOUBLE_DOUBLES, FLOATS, Arithmetic, ball, floats_of_balls
from .features import Features, binary_exponent

TOLERANCE = 1e-11
MOST_STACKED = 32
"""The most columns with which the rows of many groups are worked on together."""
_ACCURACY = 160
_VALUES_AT_ONCE = 1 << 17
SMALLEST = 2.0**-900
"""In the units of a form, a value below this may have lost digits to underflow on its way."""
# Sums of fewer bits than this come from data whose scaled products stay far within the range of float64.
_WIDE_BITS = 400
# Limits on extra bits × terms³, which is about what the bits cost in the inverse.
_EFFORT, _EFFORT_IF_WIDE = 1 << 26, 1 << 34

Matrix = Callable[[int], tuple[Array, int]]
"""Given the bits wanted, returns balls for a matrix over the kept columns, and the precision used."""


class RowValues(NamedTuple):
    linear: Array
    """The residual or the fitted value, in units of 2 ** RowForms.linear_exponent."""
    quadratic: Array
    """In units of 4 ** RowForms.quadratic_exponent."""


class RowForms:
    def __init__(self, e: Estimate, residuals: bool, matrix_of: Matrix | None, skips_floats: bool = False) -> None:
        kept, self._rank = e.kept, e.rank
        self._arithmetics = (DOUBLE_DOUBLES,) if skips_floats else (FLOATS, DOUBLE_DOUBLES)
        self._residuals, self._perfect = residuals, residuals and not e.rss[0]
        self._features = features = Features(e, [*kept, len(e.names)] if residuals else kept)
        mean_square = (Fraction(*e.rss) if residuals else e.moments.product(-1, -1)) / e.moments.total_weight
        self.linear_exponent = binary_exponent(mean_square or Fraction(1))
        # Where rows differ vastly in size, a difference such as 1 − h cancels as many bits as the sums have.
        width = e.moments.bits
        self.is_wide = width > _WIDE_BITS
        affordable = (_EFFORT_IF_WIDE if self.is_wide else _EFFORT) // max(e.rank, 1) ** 3
        self._accuracy = _ACCURACY + min(2 * width, affordable)
        self.quadratic_exponent, self.bits = 0, _ACCURACY + self._accuracy
        matrix = None if matrix_of is None else self._in_features(matrix_of)

        sign, linear = -1 if residuals else 1, [Fraction(0)] * features.count
        coefficients = [*(sign * value for value in e.regressed), Fraction(1)]
        for feature, k, value in features.entries:
            linear[feature] += value * coefficients[k]
        linear = [value / Fraction(2) ** self.linear_exponent for value in linear]
        self.bits += 2 * max(0, *(binary_exponent(value**2) for value in linear))
        with precision(self.bits):
            self._balls = np.array([ball(value) for value in linear], object), matrix
        self._converted: dict[Arithmetic, tuple[Any, Any]] = {}
        self._sizes = _sizes(self._balls[0]), None if matrix is None else np.sqrt(_sizes(matrix.diagonal()))

    def _in_features(self, matrix_of: Matrix) -> Array:
        """Return A M Aᵀ, where the design columns are the features times A."""
        entries = [entry for entry in self._features.entries if entry[1] < self._rank]
        accuracy = self._accuracy
        while True:
            matrix, bits = matrix_of(accuracy)
            with precision(bits):
                for _ in range(2):
                    result = np.full((self._features.count, matrix.shape[1]), flint.arb(0), object)
                    for feature, k, value in entries:
                        result[feature] += matrix[k] * ball(value)
                    matrix = result.T
                largest = max(entry.abs_upper() for entry in matrix.diagonal())
                # A robust variance may be exactly zero, and then no relative accuracy is ever reached.
                if accuracy > 20 * self._accuracy or all(
                    entry.rel_accuracy_bits() > self._accuracy - 32
                    or entry.rad() < largest * flint.arb(2) ** (-4 * self._accuracy)
                    for entry in matrix.diagonal()
                ):
                    self.bits = max(self.bits, bits)
                    self.quadratic_exponent = int(float(largest.log_base(4))) if largest > 0 else 0
                    return np.asarray(matrix * flint.arb(4) ** -self.quadratic_exponent)
            accuracy *= 2

    def _constants(self, arithmetic: Arithmetic) -> tuple[Any, Any]:
        if arithmetic not in self._converted:
            linear, matrix = self._balls
            with precision(self.bits):
                converted = arithmetic.of_balls(linear), None if matrix is None else arithmetic.of_balls(matrix)
            self._converted[arithmetic] = converted
        return self._converted[arithmetic]

    def _forms(self, values: Any, indices: list[Array], arithmetic: Arithmetic) -> tuple[Any, Any]:
        (coefficients, matrix), dense = self._constants(arithmetic), self._features.dense
        linear = linear_form(coefficients, values, dense, indices)
        if matrix is None:
            return linear, linear
        mixed = matrix[:dense, :dense] @ values[:dense]
        quadratic = arithmetic.of_array(np.ones(dense)) @ (mixed * values[:dense])
        for a, index in enumerate(indices):
            # The matrix is symmetric, so what lies off the diagonal counts twice.
            beside = matrix[index, 0] * values[0]
            for b, other in enumerate([*range(1, dense), *indices[:a]], 1):
                beside = beside + matrix[index, other] * values[b]
            value = values[dense + a]
            quadratic = quadratic + (matrix[index, index] * value + beside + beside) * value
        return linear, quadratic

    def exactly(self, rows: Rows) -> tuple[Array, Array]:
        """Return both forms in balls. Call it within `precision(self.bits)`."""
        features = self._features
        values = features.values(features.atoms(rows, BALLS), len(rows), BALLS)
        return self._forms(values, features.indices(rows), BALLS)

    def unscaled(self, rows: Rows, linear: Array) -> Array:
        """Return residuals or fitted values in the data's units, which may hold what the scaled ones could not."""
        with np.errstate(over="ignore"):
            values = np.ldexp(linear, self.linear_exponent)
        if not self.is_wide:
            return values
        lost = ~np.isfinite(linear)
        if not self._residuals:
            lost |= np.abs(linear) < SMALLEST
        for some in in_lots(np.flatnonzero(lost)):
            with precision(self.bits):
                values[some] = floats_of_balls(self.exactly(rows.take(some))[0] * flint.arb(2) ** self.linear_exponent)
        return values

    def _attempt(self, rows: Rows, arithmetic: Arithmetic, allowance: float) -> tuple[RowValues, Array]:
        """Return the forms in one arithmetic, and which rows are within their tolerance."""
        features, count = self._features, len(rows)
        all_atoms, all_indices = features.atoms(rows, arithmetic), features.indices(rows)
        errors = (features.amplification(rows, arithmetic) + len(features.slots))[:, None]
        result = RowValues(np.empty(count), np.empty(count))
        step = max(_VALUES_AT_ONCE // len(features.slots) // (1 if arithmetic is FLOATS else 4), 256)
        parts = [slice(start, min(start + step, count)) for start in range(0, count, step)]
        for part in parts:
            atoms = {atom: values[part] for atom, values in all_atoms.items()}
            values = features.values(atoms, part.stop - part.start, arithmetic)
            forms = self._forms(values, [index[part] for index in all_indices], arithmetic)
            result.linear[part], result.quadratic[part] = map(arithmetic.to_floats, forms)

        def within(part: slice, sizes: dict[int, Array], length: int) -> Any:
            found, indices = RowValues(*(side[part] for side in result)), [index[part] for index in all_indices]
            at_least_one = features.values({atom: np.maximum(z, 1) for atom, z in sizes.items()}, length, FLOATS)
            return self._within(found, indices, errors, arithmetic.epsilon, allowance, at_least_one)

        # One bound from the largest values usually covers every row, and costs far less than a bound for each.
        floats, good = {atom: arithmetic.to_floats(z) for atom, z in all_atoms.items()}, np.empty(count, bool)
        largest = {atom: np.array([max(z.max(initial=0), -z.min(initial=0))]) for atom, z in floats.items()}
        good[:] = within(slice(None), largest, 1)
        for part in () if good.all() else parts:
            good[part] = within(part, {atom: np.abs(z[part]) for atom, z in floats.items()}, part.stop - part.start)
        return result, good

    def _within(
        self, found: RowValues, indices: list[Array], errors: Array, epsilon: float, allowance: float, sizes: Array
    ) -> Any:
        """Return whether the tolerance is met, if no feature exceeds its size."""
        features, slips = self._features, sizes * errors
        error = epsilon * linear_form(self._sizes[0], slips, features.dense, indices)
        good = error <= TOLERANCE * (allowance if self._residuals else np.abs(found.linear))
        if self._sizes[1] is None:
            return good
        reach, slip = (linear_form(self._sizes[1], side, features.dense, indices) for side in (sizes, slips))
        slip *= epsilon
        # The error in q is at most fixed + 2 · slip · √q, which is within TOLERANCE · q from one root on.
        fixed = epsilon * len(features.slots) * reach**2 + slip**2
        least = ((slip + np.sqrt(slip**2 + TOLERANCE * fixed)) / TOLERANCE) ** 2
        return found.quadratic >= np.where(good, least, np.nan)

    def __call__(self, rows: Rows, allowance: float = 1.0) -> RowValues:
        """Return the forms: residuals to TOLERANCE · allowance in their unit, and others relative to themselves."""
        allowance = np.inf if self._perfect else allowance
        with np.errstate(all="ignore"), single_threaded():
            result, good = self._attempt(rows, self._arithmetics[0], allowance)
            rest = np.flatnonzero(~(good & np.isfinite(result.linear)))
            if len(rest) and FLOATS in self._arithmetics:
                part = rows if len(rest) == len(rows) else rows.take(rest)
                (result.linear[rest], result.quadratic[rest]), good = self._attempt(part, DOUBLE_DOUBLES, allowance)
                rest = rest[~(good & np.isfinite(result.linear[rest]))]
        for some in in_lots(rest):
            with precision(self.bits):
                result.linear[some], result.quadratic[some] = map(floats_of_balls, self.exactly(rows.take(some)))
        if self._perfect:
            result.linear[:] = 0
        return result


def in_lots(positions: Array) -> list[Array]:
    """Cut positions of rows into lots whose balls take little memory."""
    return [positions[start : start + 4096] for start in range(0, len(positions), 4096)]


def _sizes(balls: Array) -> Array:
    """Return the constants' sizes, with NaN for one too small for float64, so that no error bound is then met."""
    sizes = np.abs(floats_of_balls(balls))
    for k in np.flatnonzero(sizes < SMALLEST):
        if not balls[k].contains(0):
            sizes[k] = np.nan
    return np.asarray(sizes)


def linear_form(coefficients: Any, values: Any, dense: int, indices: list[Array]) -> Any:
    """Return Σ coefficient · feature in each row, for one vector of coefficients or a matrix of them."""
    total = coefficients[..., :dense] @ values[:dense]
    for slot, index in enumerate(indices, dense):
        total = total + coefficients[..., index] * values[slot]
    return total
