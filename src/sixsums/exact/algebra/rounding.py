"""An exact result on its way out: rounded once to the nearest float64, or written in full."""

import math
from enum import Enum
from fractions import Fraction
from operator import floordiv, lshift
from typing import Any, NamedTuple

import numpy as np

from ..sums.plan import Array

_SQUARE_BITS = 116

Wanted = Enum("Wanted", ["ROUNDED", "ROOT", "ENCLOSED"])


class Pending(NamedTuple):
    """A result of a batch of fits, as a ratio that the batched solver is still to work out."""

    wanted: Wanted
    numerator: Any
    denominator: Any


def ratio(numerator: int, denominator: int) -> float:
    """Return the float nearest to a ratio of integers of any size, or infinity if it overflows."""
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if (numerator < 0) == (denominator < 0) else -math.inf


def nearest(value: Fraction) -> float:
    return ratio(value.numerator, value.denominator)


def root(numerator: int, denominator: int) -> float:
    """Return the float nearest to √(numerator / denominator)."""
    shift = max(0, (_SQUARE_BITS - numerator.bit_length() + denominator.bit_length()) >> 1)
    square, remainder = divmod(numerator << 2 * shift, denominator)
    whole = math.isqrt(square)
    # With 58 bits or more in hand, a further 1 bit stands for any remainder without changing the rounding.
    return ratio(2 * whole + (bool(remainder) or whole * whole != square), 2 << shift)


def close_root(value: Fraction, bits: int) -> Fraction:
    """Return a square root to some bits, and exactly if it is a short fraction."""
    root = Fraction(math.isqrt(value.numerator * value.denominator << 2 * bits), value.denominator << bits)
    return shortened(root, bits)


def shortened(value: Fraction, bits: int) -> Fraction:
    """Return a fraction as it is if it is short, and otherwise rounded to some significant bits."""
    above, below = value.numerator.bit_length(), value.denominator.bit_length()
    if min(above, below) <= bits:
        return value
    unit = Fraction(2) ** (above - below - bits)
    return round(value / unit) * unit


def ratios(numerators: Any, denominators: Any) -> Array:
    """Return the `ratio` of each pair in arrays of Python integers, with NaN where the denominator is zero."""
    try:
        return np.asarray(numerators / denominators, float)
    except ArithmeticError:
        pairs = zip(*(side.tolist() for side in np.broadcast_arrays(numerators, denominators)), strict=True)
        return np.array([ratio(a, b) if b else math.nan for a, b in pairs])


def roots(numerators: Array, denominators: Array) -> Array:
    """Return the `root` of each pair in arrays of Python integers, with NaN where either is not positive."""
    valid = (numerators > 0) & (denominators > 0)
    tops, bottoms = (np.where(valid, side, 1).tolist() for side in (numerators, denominators))
    lengths = [np.fromiter(map(int.bit_length, side), np.int64, len(side)) for side in (tops, bottoms)]
    # Each ratio is scaled to lie between 2⁶⁰ and 2⁶³, and rounded down.
    shifts = (62 - lengths[0] + lengths[1]) >> 1
    scaled_tops = map(lshift, tops, np.maximum(2 * shifts, 0).tolist())
    scaled_bottoms = map(lshift, bottoms, np.maximum(-2 * shifts, 0).tolist()) if (shifts < 0).any() else bottoms
    squares = np.fromiter(map(floordiv, scaled_tops, scaled_bottoms), np.int64, len(tops))
    # One Newton step from a whole number. The remainder is small, so it is exact though its terms wrap around.
    starts = np.sqrt(squares) * 2.0**22
    steps = ((squares << 44) - starts.astype(np.int64) ** 2) / (2 * starts)
    # What was rounded off adds less than 2⁻⁹ to a root.
    lows, highs = starts + (steps - 2.0**-20), starts + (steps + 2.0**-8)
    found = np.ldexp(lows, -22 - shifts.clip(-900, 900))
    for k in np.flatnonzero((lows != highs) | (np.abs(shifts) > 900)).tolist():
        found[k] = root(tops[k], bottoms[k])
    return np.where(valid, found, np.nan)


def rounded(value: tuple[Any, Any]) -> Any:
    """Round a numerator over a denominator, or for a batch ask for that; NaN where the denominator is zero."""
    if type(value[0]) is not int or type(value[1]) is not int:
        return Pending(Wanted.ROUNDED, *value)
    return ratio(*value) if value[1] else math.nan


def rounded_root(square: tuple[Any, Any]) -> Any:
    """Round the root of such a ratio, or for a batch ask for that; NaN where the denominator is zero."""
    if type(square[0]) is not int or type(square[1]) is not int:
        return Pending(Wanted.ROOT, *square)
    return root(max(square[0], 0), square[1]) if square[1] else math.nan


def enclosed(value: tuple[Any, Any]) -> Pending:
    """Ask for a ratio of each fit in a batch as a ball: a high part, a low part, and a radius under 2⁻⁷⁰ of it."""
    return Pending(Wanted.ENCLOSED, *value)


def logarithm(numerator: int, denominator: int) -> float:
    """Return the logarithm of a positive ratio, even of one beyond the range of float64."""
    rounded = ratio(numerator, denominator)
    if 1e-300 < rounded < math.inf:
        return math.log(rounded)
    reduced = Fraction(numerator, denominator)
    return math.log(reduced.numerator) - math.log(reduced.denominator)


def fraction_text(numerator: int, denominator: int) -> str:
    """Return a fraction as text in lowest terms, even beyond the 4,300 digits that Python will print."""
    import flint

    return str(flint.fmpq(numerator, denominator))
