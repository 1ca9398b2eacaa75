"""An exact result on its way out: rounded once to the nearest float64, or written in full."""

import math
from fractions import Fraction
from operator import floordiv, lshift
from typing import Any

import numpy as np

from .plan import Array

_SQUARE_BITS = 116
_LOW_BITS = 2**62 - 1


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
    shift = max(0, (_SQUARE_BITS - numerator.bit_length() + denominator.bit_length()) >> 1)
    square, remainder = divmod(numerator << 2 * shift, denominator)
    whole = math.isqrt(square)
    # With 58 bits or more in hand, a further 1 bit stands for any remainder without changing the rounding.
    return ratio(2 * whole + (bool(remainder) or whole * whole != square), 2 << shift)


def ratios(numerators: Any, denominators: Any) -> Array:
    """`ratio` over arrays of Python integers; NaN where the denominator is zero."""
    try:
        return np.asarray(numerators / denominators, float)
    except ArithmeticError:
        pairs = zip(*(side.tolist() for side in np.broadcast_arrays(numerators, denominators)), strict=True)
        return np.array([ratio(a, b) if b else math.nan for a, b in pairs])


def roots(numerators: Array, denominators: Array) -> Array:
    """`root` over arrays of Python integers; NaN where either is not positive."""
    valid = (numerators > 0) & (denominators > 0)
    tops, bottoms = (np.where(valid, side, 1).tolist() for side in (numerators, denominators))
    lengths = [np.fromiter(map(int.bit_length, side), np.int64, len(side)) for side in (tops, bottoms)]
    shifts = (_SQUARE_BITS - lengths[0] + lengths[1]) >> 1
    squares = map(floordiv, map(lshift, tops, np.maximum(2 * shifts, 0).tolist()), bottoms)
    wholes = np.fromiter(map(_LOW_BITS.__and__, map(math.isqrt, squares)), np.int64, len(tops))
    found = np.ldexp(wholes.astype(np.float64), -shifts.clip(0, 1000))
    # The remainder matters only at what looks like a tie, and a tie ends in four zero bits.
    for k in np.flatnonzero((wholes & 15 == 0) | (shifts < 0) | (shifts > 1000)).tolist():
        found[k] = root(tops[k], bottoms[k])
    return np.where(valid, found, np.nan)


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
