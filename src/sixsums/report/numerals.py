"""Exact numbers as a derivation prints them. The page's numerals.js follows this file, and a test holds them equal."""

from collections.abc import Sequence
from fractions import Fraction

SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_TEN = Fraction(10)


def magnitude(value: Fraction) -> int:
    """Return the power of ten of a number's first digit, and 0 for zero."""
    if not value:
        return 0
    power = (value.numerator.bit_length() - value.denominator.bit_length() - 1) * 30103 // 100000 - 1
    while _TEN ** (power + 1) <= abs(value):
        power += 1
    return power


def rounded_at(value: Fraction, places: int) -> Fraction:
    """Round to some decimal places, with halves away from zero as at school."""
    size = (2 * abs(value) * _TEN**places + 1) // 2 / _TEN**places
    return -size if value < 0 else size


def significant(value: Fraction, digits: int) -> Fraction:
    return rounded_at(value, digits - 1 - magnitude(value))


def _power_shown(first_digit: int, full: int) -> int:
    return 0 if -5 < first_digit < max(full, 10) else first_digit


def _written(value: Fraction, places: int, power: int) -> str:
    """Write a number that ends within some decimal places, as a multiple of a power of ten."""
    decimals = max(places + power, 0)
    digits = str(int(abs(value) * _TEN ** (decimals - power))).zfill(decimals + 1)
    text = f"{digits[:-decimals]}.{digits[-decimals:]}" if decimals else digits
    return ("−" if value < 0 else "") + text + (f"×10{str(power).translate(SUPERSCRIPTS)}" if power else "")


def _fewest_places(values: Sequence[Fraction], least: int, most: int) -> int | None:
    return next((k for k in range(least, most + 1) if all(rounded_at(value, k) == value for value in values)), None)


def number_text(value: Fraction, digits: int, full: int) -> str:
    """Write a number whole if that takes at most `full` significant digits, and otherwise rounded to `digits`."""
    if not value:
        return "0"
    is_whole = significant(value, full) == value
    shown = value if is_whole else significant(value, digits)
    first = magnitude(shown)
    places = _fewest_places([value], -first, full - 1 - first) if is_whole else None
    return _written(shown, digits - 1 - first if places is None else places, _power_shown(first, full))


def column_texts(values: Sequence[Fraction | None], digits: int, full: int) -> list[str]:
    """Write numbers to one decimal place and power of ten: all whole, or all marked ≈ and rounded alike."""
    present = [value for value in values if value is not None]
    first = magnitude(max(map(abs, present), default=Fraction(0)))
    whole = _fewest_places(present, -first, full - 1 - first)
    mark, places = ("≈", digits - 1 - first) if whole is None else ("", whole)
    power = _power_shown(first, full)
    return ["" if value is None else mark + _written(rounded_at(value, places), places, power) for value in values]
