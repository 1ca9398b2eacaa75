"""An exact result on its way out: rounded once to the nearest float64, or written in full."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from .plan import Array


def ratio(numerator: int, denominator: int) -> float:
    """Python divides integers of any size with correct rounding."""
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if (numerator < 0) == (denominator < 0) else -math.inf


def nearest(value: Fraction) -> float:
    return ratio(value.numerator, value.denominator)


def root(numerator: int, denominator: int) -> float:
    """√(numerator / denominator)."""
    shift = (116 - numerator.bit_length() + denominator.bit_length()) >> 1
    if 0 <= shift < 1000:
        whole = math.isqrt((numerator << 2 * shift) // denominator)
        # With 57 bits or more in hand, a 1 in the last two rules out a tie, and the rest cannot matter.
        if whole & 3:
            return math.ldexp(whole, -shift)
    shift = max(shift, 0)
    square, remainder = divmod(numerator << 2 * shift, denominator)
    whole = math.isqrt(square)
    # A further 1 bit stands for any remainder.
    return ratio(2 * whole + (bool(remainder) or whole * whole != square), 2 << shift)


def _each(rounded: Callable[[int, int], float], numerators: Any, denominators: Any) -> Array:
    pairs = zip(*(side.tolist() for side in np.broadcast_arrays(numerators, denominators)), strict=True)
    return np.array([rounded(a, b) if b > 0 else math.nan for a, b in pairs])


def ratios(numerators: Any, denominators: Any) -> Array:
    """`ratio` over arrays of Python integers; NaN where the denominator is not positive."""
    try:
        return np.asarray(np.where(denominators > 0, numerators / denominators, np.nan), float)
    except ArithmeticError:
        return _each(ratio, numerators, denominators)


def roots(numerators: Any, denominators: Any) -> Array:
    return _each(root, np.abs(numerators), denominators)


def logarithm(numerator: int, denominator: int) -> float:
    """The logarithm of a positive ratio, also beyond the range of float64."""
    rounded = ratio(numerator, denominator)
    if 1e-300 < rounded < math.inf:
        return math.log(rounded)
    reduced = Fraction(numerator, denominator)
    return math.log(reduced.numerator) - math.log(reduced.denominator)


def fraction_text(numerator: int, denominator: int) -> str:
    """In lowest terms. Python itself refuses to print integers of more than 4,300 digits."""
    import flint

    return str(flint.fmpq(numerator, denominator))
