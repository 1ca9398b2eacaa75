"""Three arithmetics of rising precision with the same operators, so that a formula over rows is written once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple

import flint
import numpy as np

from ...exact.sums.numbers import Numbers
from ...exact.sums.plan import Array, Monomial

_FEW_PRODUCTS = 1 << 14


@dataclass(slots=True)
class DoubleDouble:
    """Arrays of high + low, good to about 30 digits. The exact steps are Dekker's and Knuth's."""

    high: Any
    low: Any

    def __getitem__(self, index: Any) -> "DoubleDouble":
        return DoubleDouble(self.high[index], self.low[index])

    def __add__(self, other: "DoubleDouble") -> "DoubleDouble":
        total = self.high + other.high
        share = total - self.high
        return _normal(total, (self.high - (total - share)) + (other.high - share) + (self.low + other.low))

    def __sub__(self, other: "DoubleDouble") -> "DoubleDouble":
        total = self.high - other.high
        share = total - self.high
        return _normal(total, (self.high - (total - share)) - (other.high + share) + (self.low - other.low))

    def __mul__(self, other: "DoubleDouble") -> "DoubleDouble":
        product, (a, b), (c, d) = self.high * other.high, _halves(self.high), _halves(other.high)
        error = ((a * c - product) + a * d + b * c) + b * d
        return _normal(product, error + (self.high * other.low + self.low * other.high))

    def __matmul__(self, other: "DoubleDouble") -> "DoubleDouble":
        if self.high.size * other.high.shape[1] <= _FEW_PRODUCTS:
            # With few rows the time goes to NumPy's calls, so all the products are taken in one.
            products = self[..., None] * other
            terms = (products[..., k, :] for k in range(len(other.high)))
        else:
            terms = (self[..., k, None] * other[k] for k in range(len(other.high)))
        total = next(terms)
        for term in terms:
            total = total + term
        return total


def _halves(value: Array) -> tuple[Array, Array]:
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high


def _normal(high: Array, low: Array) -> DoubleDouble:
    total = high + low
    return DoubleDouble(total, low - (total - high))


def ball(value: Fraction) -> Any:
    return flint.arb(flint.fmpq(value.numerator, value.denominator))


def _settled(value: Any) -> float:
    """Take a ball that may be zero for zero, since it is far narrower than anything reported."""
    return 0.0 if flint.arb(value).contains(0) else float(value)


def floats_of_balls(balls: Any) -> Array:
    balls = np.asarray(balls, object)
    return np.fromiter(map(_settled, balls.flat), float, balls.size).reshape(balls.shape)


def _double_of_array(array: Array) -> DoubleDouble:
    if array.dtype.kind != "i":
        return DoubleDouble(array.astype(np.float64, copy=False), np.zeros(array.shape))
    return _normal((array & ~0x7FF).astype(np.float64), (array & 0x7FF).astype(np.float64))


def _double_of_balls(balls: Any) -> DoubleDouble:
    high = floats_of_balls(balls)
    return DoubleDouble(high, floats_of_balls(balls - high.astype(object)))


class Arithmetic(NamedTuple):
    epsilon: float
    """A bound on the relative error of one operation."""
    of_array: Callable[[Array], Any]
    of_balls: Callable[[Any], Any]
    stack: Callable[[Sequence[Any]], Any]
    to_floats: Callable[[Any], Array]

    def __reduce__(self) -> str:
        """Travel to a worker by name, since an arithmetic is known by its identity."""
        return "FLOATS" if self is FLOATS else "BALLS" if self is BALLS else "DOUBLE_DOUBLES"

    def constant(self, value: Fraction) -> Any:
        """Return a value, or NaN if float64 cannot hold its digits, which sends the rows on to the last arithmetic."""
        if self is BALLS:
            return np.array(ball(value), object)
        high = float(value) if not value or 1e-280 < abs(value) < 1e280 else np.nan
        if self is FLOATS:
            return np.float64(high)
        return DoubleDouble(np.float64(high), np.float64(value - Fraction(high) if high == high else high))

    def column(self, numbers: Numbers, scale: Fraction = Fraction(1)) -> Any:
        arrays, denominator = numbers.factors
        result = self.of_array(arrays[0])
        for array in arrays[1:]:
            result = result * self.of_array(array)
        return result if scale == denominator else result * self.constant(scale / denominator)

    def polynomial(self, polynomial: Mapping[Monomial, Fraction], atom: Callable[[int], Numbers], rows: int) -> Any:
        terms = []
        for monomial, coefficient in polynomial.items():
            factors = [self.column(atom(position)) for position in monomial] or [self.of_array(np.ones(rows))]
            terms.append(reduce(mul, factors if coefficient == 1 else [*factors, self.constant(coefficient)]))
        return reduce(add, terms) if terms else self.of_array(np.zeros(rows))


FLOATS = Arithmetic(2.0**-53, lambda array: array.astype(np.float64, copy=False), floats_of_balls, np.stack, np.asarray)
DOUBLE_DOUBLES = Arithmetic(
    2.0**-103,
    _double_of_array,
    _double_of_balls,
    lambda rows: DoubleDouble(np.stack([row.high for row in rows]), np.stack([row.low for row in rows])),
    lambda values: values.high,
)
BALLS = Arithmetic(
    0.0, lambda array: np.fromiter(map(flint.arb, array.tolist()), object), np.asarray, np.stack, floats_of_balls
)
