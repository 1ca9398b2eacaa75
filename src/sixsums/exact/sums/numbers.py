"""A column of numbers, with the rule that says which exact value each one stands for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from operator import itemgetter
from typing import Self

import numpy as np

from ...caching import cached_property
from . import decimals
from .places import EXACT_PLACES
from .plan import Array, NotFiniteError

SINGLE_NOISE = 2.0**-22
DOUBLE_NOISE = 1e-14
WHOLE_LIMIT = 2**53
"""From here on, float64 skips whole numbers."""

# Indexed by a number of places, which may be negative.
_HALVES = np.ldexp(1.0, -np.r_[0:400, -400:0])
_FIVES = np.array([float(5**power) for power in range(EXACT_PLACES + 1)])


@dataclass(eq=False)
class Numbers:
    values: Array
    """float64, float32 or int64. NaN marks a missing value."""
    decimal: bool = False
    """Whether floats follow the decimal rule, or mean their binary value."""
    wholes: Array | None = None
    """Where this is not zero, it is the integer that `values` could only approximate."""
    divisor: int = 1
    """Every value is to be divided by this, as a timestamp's ticks are by the ticks in a day."""
    integral: bool = False
    """Whether these are integers, held as floats only to make room for NaN."""

    @classmethod
    def of_integers(cls, integers: Array, missing: Array | None, divisor: int = 1) -> Self:
        if missing is None:
            return cls(integers, divisor=divisor)
        values = np.where(missing, np.nan, integers)
        large = np.abs(values) >= WHOLE_LIMIT
        return cls(values, wholes=integers * large if large.any() else None, divisor=divisor, integral=True)

    def take(self, rows: Array | slice) -> "Numbers":
        return self.rearranged(itemgetter(rows))

    def rearranged(self, arrange: Callable[[Array], Array]) -> "Numbers":
        wholes = None if self.wholes is None else arrange(self.wholes)
        return Numbers(arrange(self.values), self.decimal, wholes, self.divisor, self.integral)

    def read_as(self, floats: str | None) -> "Numbers":
        """Return the column with its floats read as "decimal" or "binary", or unchanged if `floats` is None."""
        return self if floats is None or not self.reading else replace(self, decimal=floats == "decimal")

    @property
    def reading(self) -> str | None:
        """Return "decimal" or "binary" for floats, and None for integers, which are the same either way."""
        if self.integral or self.values.dtype.kind == "i":
            return None
        return "decimal" if self.decimal else "binary"

    def floats(self) -> Array:
        """Return the nearest float64 values."""
        if self.decimal and self.values.dtype == np.float32:
            return decimals.widened(self.values)
        values = self.values.astype(np.float64, copy=False)
        return values if self.divisor == 1 else values / self.divisor

    @property
    def rounding(self) -> tuple[float, float]:
        """Return the relative noise of the storage type, and the size up to which whole numbers are free of it."""
        if self.values.dtype == np.float32:
            return SINGLE_NOISE, 2.0**24
        if self.reading != "binary" or self.wholes is not None:
            return DOUBLE_NOISE, 2.0**63
        return DOUBLE_NOISE, WHOLE_LIMIT

    @cached_property
    def factors(self) -> tuple[tuple[Array, ...], int]:
        """Return arrays and a denominator such that the arrays' product over it is exactly the column."""
        values = self.values
        if values.dtype.kind == "i" or not (self.decimal or self.wholes is not None):
            return (values,), self.divisor
        if values.dtype == np.float32:
            values = decimals.widened(values)
        if self.decimal and (common := decimals.with_common_places(values)):
            return (common[0] if common[1] else values,), 10 ** common[1] * self.divisor
        if not np.isfinite(values).all():
            raise NotFiniteError
        digits, places = decimals.with_own_places(values) if self.decimal else (values, np.zeros(len(values), int))

        # m / 10ᵏ = (m / 2ᵏ) · 5^(K − k) / 5^K, with K the most places of any value.
        arrays = [digits * _HALVES.take(places, mode="wrap")]
        if self.wholes is not None:
            whole = self.wholes != 0
            exponents = np.maximum(np.frexp(arrays[0])[1] - 53, -1074)
            significands = np.ldexp(arrays[0], -exponents).astype(np.int64)
            arrays = [np.where(whole, self.wholes, significands), np.where(whole, 1, np.ldexp(1.0, exponents))]
            places = places * ~whole
        most = max(int(places.max()), 0)
        for done in range(0, most - int(places.min()), EXACT_PLACES):
            arrays.append(_FIVES.take(most - done - places, mode="clip"))
        return tuple(arrays), 5**most * self.divisor

    @property
    def is_mostly_binary(self) -> bool:
        """Return whether the column was typed in full precision, so that few of its values are short decimals."""
        is_plain = self.decimal and self.wholes is None and self.values.dtype == np.float64
        return is_plain and bool(decimals.may_be_decimal(self.values[:512]).mean() < 0.4)

    def as_stored(self) -> "Numbers":
        """Return the column at its binary values, but with the noise of its own reading."""
        stored = replace(self)
        stored.__dict__["factors"] = (self.values,), self.divisor
        return stored

    def fractions(self) -> list[Fraction]:
        """Return the exact values as fractions, which is quick enough for a few rows only."""
        arrays, denominator = self.factors
        values = [Fraction(1, denominator)] * len(self.values)
        for array in arrays:
            values = [value * Fraction(factor) for value, factor in zip(values, array.tolist(), strict=True)]
        return values


def typed_number(text: str) -> Fraction:
    """Return the exact value of a number typed on its own, by the same rule as in a column."""
    if text.lstrip("+-").isdigit() and len(text) < 40 and -(2**63) <= int(text) < 2**63:
        return Fraction(int(text))
    return Numbers(np.array([float(text)]), decimal=True).fractions()[0]
