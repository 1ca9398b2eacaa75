"""Arithmetic on balls: a double-double, high + low, and a radius within which the true value lies.

With u = 2⁻⁵³, |low| ≤ u·|high| in every result. A radius is itself rounded, so each step may make it too small by a
few u; `nearest` widens it by a hundredth, which covers any number of steps that a tape can have. An overflow ends as
NaN or in an infinite radius, and so in doubt.
"""

from typing import TypeAlias

import numpy as np

from .machine import fma, inlined, sqrt

Ball: TypeAlias = tuple[float, float, float]

UNIT = 2.0**-53
UNDERFLOW = 2.0**-500
"""More than an underflow can lose, and large enough that the product of two radii is not subnormal, which is slow."""


@inlined
def two_sum(a: float, b: float) -> tuple[float, float]:
    """Return the rounded sum and its exact error (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@inlined
def _normal(high: float, low: float, radius: float) -> Ball:
    """Return a ball from a high part and a smaller low one, exactly (Dekker)."""
    total = high + low
    return total, low - (total - high), radius


@inlined
def add(a: Ball, b: Ball) -> Ball:
    """Only the two sums of small parts are rounded, each by at most u times its result."""
    high, error = two_sum(a[0], b[0])
    lows = a[1] + b[1]
    low = error + lows
    high, rest = two_sum(high, low)
    return high, rest, fma(UNIT, abs(lows) + abs(low), a[2] + b[2])


@inlined
def subtract(a: Ball, b: Ball) -> Ball:
    return add(a, (-b[0], -b[1], b[2]))


@inlined
def multiply(a: Ball, b: Ball) -> Ball:
    """The product of the lows is left out, and two sums are rounded: at most (1 + 2 + 3) u² of the product."""
    high = a[0] * b[0]
    low = fma(a[0], b[1], fma(a[1], b[0], fma(a[0], b[0], -high)))
    own = fma(8 * UNIT**2, abs(high), UNDERFLOW)
    return _normal(high, low, fma(abs(a[0]), b[2], fma(abs(b[0]) + b[2], a[2], own)))


@inlined
def reciprocal(a: Ball) -> Ball:
    """1/a = q (1 + ρ + ρ² + …) with ρ = 1 − q·a, at most 2u. Two roundings and the series lose (2 + 2 + 4) u²."""
    high = 1 / a[0]
    low = high * fma(-high, a[1], fma(-high, a[0], 1.0))
    relative = a[2] * abs(high)
    # Moving a by r moves 1/a by at most r / (|a| (|a| − r)).
    moved = 1.01 * relative if relative <= 2.0**-8 else np.inf
    return _normal(high, low, fma(moved + 16 * UNIT**2, abs(high), UNDERFLOW))


@inlined
def root(a: Ball) -> Ball:
    """One step of Newton's method, which with its two roundings loses under 5 u² of the root."""
    high = sqrt(a[0])
    low = (fma(-high, high, a[0]) + a[1]) / (2 * high)
    return _normal(high, low, fma(8 * UNIT**2, high, (a[2] + UNDERFLOW) / high))


@inlined
def nearest(a: Ball) -> float:
    """Return the float that every value in the ball rounds to, or NaN."""
    # The share of the low part covers its own rounding here, and keeps a tie out.
    reach = fma(1.01, a[2], fma(2.0**-48, abs(a[1]), UNDERFLOW))
    is_certain = ((a[0] + (a[1] + reach)) - a[0] == 0) & ((a[0] + (a[1] - reach)) - a[0] == 0)
    return a[0] if is_certain else np.nan


@inlined
def is_small(a: Ball) -> bool:
    return abs(a[0]) + a[2] < 0.49


@inlined
def of_integer(value: int) -> tuple[float, float]:
    return two_sum(float(value >> 32) * 2.0**32, float(value & 0xFFFFFFFF))
