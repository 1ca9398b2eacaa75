"""Arrays of exact numbers, held as planes of digits so that millions of them take no Python object each."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import itemgetter, mul

import numpy as np

from ..kernel.fields import PLANE_DIGIT_BITS as BITS
from . import engines
from .numbers import Numbers
from .plan import Array

_BASE = 1 << BITS
_DIGIT = _BASE // 2
_EXACT = 2**52
"""Whole numbers up to this size add without error in float64, with room for a carry."""


@dataclass(frozen=True, eq=False)
class Digits:
    """The numbers Σ planes[k] · 2^(20k) / denominator. Each plane, of one or more, holds whole numbers in float64."""

    planes: Mapping[int, Array]
    bound: int
    """No entry of a plane is larger in size."""
    denominator: int = 1

    @classmethod
    def of_floats(cls, values: Array) -> "Digits":
        rest, planes = values.astype(np.float64), {}
        while largest := max(rest.max(initial=0), -rest.min(initial=0)):
            # Cutting two digits at a time halves the planes to be summed.
            place = -(-math.frexp(largest)[1] // BITS) - 2
            planes[place] = np.trunc(_shifted(rest, -BITS * place))
            rest -= _shifted(planes[place], BITS * place)
        return cls(planes or {0: rest}, _BASE**2)

    @classmethod
    def of_integers(cls, values: Array) -> "Digits":
        largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        if largest < _BASE**2:
            return cls({0: values.astype(np.float64)}, largest)
        values = values.astype(np.int64, copy=False)
        low, high = values & (_BASE**2 - 1), values >> 2 * BITS
        return cls({0: low.astype(np.float64), 2: high.astype(np.float64)}, _BASE**2)

    @classmethod
    def of_wholes(cls, wholes: Sequence[int], denominator: int = 1) -> "Digits":
        """Return Python's integers, of any length, over a denominator."""
        signs, sizes = np.array([-1.0 if whole < 0 else 1.0 for whole in wholes]), list(map(abs, wholes))
        places = range(max(sizes, default=0).bit_length() // BITS + 1)
        planes = {k: signs * [(size >> BITS * k) % _BASE for size in sizes] for k in places}
        return cls(_without_empty(planes), _BASE, denominator)

    @classmethod
    def of_column(cls, column: Numbers) -> "Digits":
        arrays, denominator = column.factors
        parts = (cls.of_integers(array) if array.dtype.kind == "i" else cls.of_floats(array) for array in arrays)
        return reduce(mul, parts).times(Fraction(1, denominator))

    @classmethod
    def sums_of_column(cls, column: Numbers, codes: Array, size: int) -> "Digits":
        """Return a column's sum for each code, through the kernel if each value is one float."""
        (values, *others), denominator = column.factors
        are_floats = values.dtype.kind == "f" or -_EXACT <= values.min() <= values.max() <= _EXACT
        found = engines.engine(len(values)).sum_by_code(values, codes, size) if are_floats and not others else None
        if found is None:
            return cls.of_column(column).summed_by(codes, size)
        lowest, planes = found
        return cls(_without_empty({2 * k: plane for k, plane in enumerate(planes, lowest)}), _BASE**2, denominator)

    @classmethod
    def joined(cls, parts: Sequence["Digits"]) -> "Digits":
        """Return the numbers of several arrays, end to end."""
        if len(parts) == 1:
            return parts[0]
        denominator = math.lcm(*(part.denominator for part in parts))
        parts = [part._over(denominator) for part in parts]
        places = {place for part in parts for place in part.planes}
        planes = dict(zip(places, np.empty((len(places), sum(map(len, parts)))), strict=True))
        for place, plane in planes.items():
            np.concatenate([part.planes.get(place, np.broadcast_to(0.0, len(part))) for part in parts], out=plane)
        return cls(planes, max(part.bound for part in parts), denominator)

    @classmethod
    def overlaid(cls, parts: Sequence["Digits"], positions: Sequence[Array], size: int) -> "Digits":
        """Return the sum of several arrays, each put at its own distinct positions among `size`."""
        denominator = math.lcm(*(part.denominator for part in parts))
        parts = [part._over(denominator) for part in parts]
        if sum(part.bound for part in parts) > _EXACT:
            parts = [part.carried() for part in parts]
        places = {place for part in parts for place in part.planes}
        # One large block is far quicker to get from the system than several small ones.
        planes = dict(zip(places, np.zeros((len(places), size)), strict=True))
        for part, own in zip(parts, positions, strict=True):
            for place, plane in part.planes.items():
                np.add.at(planes[place], own, plane)
        return cls(planes, sum(part.bound for part in parts), denominator)

    def __len__(self) -> int:
        return len(next(iter(self.planes.values())))

    def _each(self, change: Callable[[Array], Array], growth: int = 1) -> "Digits":
        """Apply a linear map to each plane, which makes no entry more than `growth` times larger."""
        own = self if self.bound * growth <= _EXACT else self.carried()
        return Digits({k: change(plane) for k, plane in own.planes.items()}, own.bound * growth, own.denominator)

    def take(self, rows: Array | slice) -> "Digits":
        return self._each(itemgetter(rows) if isinstance(rows, slice) else lambda plane: plane.take(rows))

    def summed_by(self, codes: Array, size: int, most: int | None = None) -> "Digits":
        """Return the sum for each code. `most` bounds how often a code occurs."""
        return self._each(lambda plane: np.bincount(codes, plane, size), len(codes) if most is None else most)

    def carried(self) -> "Digits":
        """Return the same numbers in digits of at most 2¹⁹ in size."""
        if self.bound <= _DIGIT:
            return self
        planes, waiting = {}, dict(self.planes)
        while waiting:
            place = min(waiting)
            plane = waiting.pop(place)
            carry = np.floor(plane * (1 / _BASE) + 0.5)
            if carry.any():
                plane = plane - carry * _BASE
                waiting[place + 1] = waiting[place + 1] + carry if place + 1 in waiting else carry
            planes[place] = plane
        return Digits(_without_empty(planes), _DIGIT, self.denominator)

    def _over(self, denominator: int) -> "Digits":
        if denominator == self.denominator:
            return self
        scaled = self * Digits.of_wholes([denominator // self.denominator])
        return Digits(scaled.planes, scaled.bound, denominator)

    def times(self, factor: Fraction) -> "Digits":
        scaled = self if factor.numerator == 1 else self * Digits.of_wholes([factor.numerator])
        return Digits(scaled.planes, scaled.bound, self.denominator * factor.denominator)

    def __neg__(self) -> "Digits":
        return self._each(np.negative)

    def __add__(self, other: "Digits") -> "Digits":
        denominator = math.lcm(self.denominator, other.denominator)
        left, right = self._over(denominator), other._over(denominator)
        if left.bound + right.bound > _EXACT:
            left, right = left.carried(), right.carried()
        planes = dict(left.planes)
        for place, plane in right.planes.items():
            planes[place] = planes[place] + plane if place in planes else plane
        return Digits(planes, left.bound + right.bound, denominator)

    def __sub__(self, other: "Digits") -> "Digits":
        return self + -other

    def __mul__(self, other: "Digits") -> "Digits":
        left, right = self, other
        if left.bound * right.bound * min(len(left.planes), len(right.planes)) > _EXACT:
            left, right = left.carried(), right.carried()
        planes: dict[int, Array] = {}
        for i, a in left.planes.items():
            for j, b in right.planes.items():
                planes[i + j] = planes[i + j] + a * b if i + j in planes else a * b
        bound = left.bound * right.bound * min(len(left.planes), len(right.planes))
        return Digits(planes, bound, left.denominator * right.denominator)

    def is_zero(self) -> bool:
        return not any(plane.any() for plane in self.carried().planes.values())

    def floats(self) -> Array:
        """Return each number to within a few roundings."""
        total = np.zeros(len(self))
        length = self.denominator.bit_length()
        with np.errstate(over="ignore", invalid="ignore"):
            # From the top down the total is exact until it passes 53 bits, and then the rest is too small to cancel it.
            for place, plane in sorted(self.planes.items(), reverse=True):
                total += _shifted(plane, BITS * place - length + 1)
            total *= (1 << length - 1) / self.denominator
        return total

    def wholes(self) -> tuple[list[int], int]:
        """Return Python's integers, and the least denominator that they can share."""
        lowest = min(0, *self.planes)
        parts = (plane.astype(np.int64).astype(object) << BITS * (k - lowest) for k, plane in self.planes.items())
        numerators, denominator = np.asarray(sum(parts)), self.denominator << -BITS * lowest
        common = math.gcd(denominator, *numerators)
        return (numerators // common).tolist(), denominator // common

    def fractions(self) -> Array:
        numerators, denominator = self.wholes()
        return np.array([Fraction(numerator, denominator) for numerator in numerators], object)

    def total(self) -> Fraction:
        return Fraction(self._each(lambda plane: plane.sum(keepdims=True), len(self)).fractions()[0])


def _shifted(values: Array, bits: int) -> Array:
    return np.asarray(values * 2.0**bits if abs(bits) < 1000 else np.ldexp(values, bits))


def _without_empty(planes: dict[int, Array]) -> dict[int, Array]:
    return {place: plane for place, plane in planes.items() if plane.any()} or dict([next(iter(planes.items()))])
