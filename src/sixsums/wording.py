"""Lists, quotations and numbers as they stand in a sentence."""

import math
import re
import shlex
from collections.abc import Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

import numpy as np


def printable(text: str) -> str:
    """Return text from the data, on one line and unable to steer a terminal."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() else " " if character.isspace() else ascii(character)[1:-1]
        for character in text
    )


def quoted(text: str) -> str:
    return f'"{printable(text if len(text) <= 80 else text[:77] + "...")}"'


def in_shell(text: str) -> str:
    """Quote text for a suggested command: in double quotes, which every shell takes, unless one would expand it."""
    return shlex.quote(printable(text)) if re.search(r'["$`\\!]', text) else f'"{printable(text)}"'


def listed(items: Sequence[str], most: int = 8, joiner: str = "and") -> str:
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _context(digits: int) -> Context:
    return Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)


def to_decimal(value: Fraction | float, digits: int) -> Decimal:
    """Round a value once to some significant digits, at any magnitude."""
    exact = Fraction(value)
    return _context(digits).divide(Decimal(exact.numerator), exact.denominator)


def square_root(value: Fraction) -> Fraction:
    """Return a square root to twenty digits, at any magnitude."""
    return Fraction(_context(20).sqrt(to_decimal(value, 45)))


def rounded_to_step(value: Fraction, step: Fraction) -> Fraction:
    """Round a value at the decimal place of the first digit of `step`."""
    unit = Fraction(10) ** to_decimal(step, 6).adjusted()
    return round(value / unit) * unit


def short_number(value: Fraction | float, digits: int = 6, zeros: bool = False) -> str:
    """Write a number as the format "g" does, but plainly up to ten digits. `zeros` keeps a rounded one's last zeros."""
    rounded = to_decimal(value, digits)
    if digits <= rounded.adjusted() < 10:
        return str(round(value))
    is_plain = not rounded or -5 < rounded.adjusted() < max(digits, 10)
    mantissa, _, exponent = f"{rounded:{'f' if is_plain else 'e'}}".partition("e")
    if "." in mantissa and (not zeros or float(rounded) == value):
        mantissa = mantissa.rstrip("0").rstrip(".")
    return mantissa if is_plain else f"{mantissa}e{int(exponent)}"


def stated(name: str, value: Fraction, digits: int = 6) -> str:
    """Write "name = value", with ≈ if the value is rounded."""
    text = short_number(value, digits)
    return f"{name} {'=' if Fraction(text) == value else '≈'} {text.replace('-', '−', text.startswith('-'))}"


def share(value: float, digits: int) -> str:
    """Write a share such as R², with digits enough that it is never rounded up to 1."""
    if 0.99 < abs(value) < 1:
        digits = min(17, max(digits, 1 - math.floor(math.log10(1 - abs(value)))))
    return short_number(value, digits, zeros=True)


def short_date(days: float) -> str:
    """Write days since 1970 as a date, to the second."""
    moment = str(np.datetime64(round(days * 86_400), "s"))
    return moment.removesuffix("T00:00:00").replace("T", " ")
