"""poly(), scale() and center(): polynomials whose coefficients follow from the sums, so that they need no pass.

The monic orthogonal polynomials obey pₖ₊₁ = (x − aₖ) pₖ − bₖ pₖ₋₁, with aₖ = Σx pₖ² / Σpₖ² and bₖ = Σpₖ² / Σpₖ₋₁².
What is learned is a, b and a factor for each degree. center(x) is p₁, and the others scale theirs.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ...exact.algebra.rounding import close_root, nearest, shortened
from ...exact.sums.plan import Array
from ..expression import Basis, Call
from .arguments import Arguments
from .powers import degree_of

_BITS = 192


@dataclass(frozen=True)
class Orthogonal(Basis):
    scaling: str = ""
    """Whether each column gets a "length" of 1, a standard "deviation" of 1, or stays as it is."""

    def learned_from(self, totals: Sequence[Fraction]) -> tuple[Fraction, ...]:
        """Return the constants, given Σxʲ for j up to twice the degree."""
        earlier, current, constants = np.zeros(1, object), np.ones(1, object), []
        earlier_square = Fraction(0)
        for _ in range(self.width):
            square = _summed(np.convolve(current, current), totals)
            centre = _summed(np.convolve(current, current), totals[1:]) / square if square else Fraction(0)
            share = square / earlier_square if earlier_square else Fraction(0)
            earlier, current, earlier_square = current, _next(earlier, current, centre, share), square
            constants += [centre, share, self._factor(_summed(np.convolve(current, current), totals), totals[0])]
        return tuple(shortened(constant, _BITS) for constant in constants)

    def _factor(self, square: Fraction, count: Fraction) -> Fraction:
        if not square or not self.scaling:
            return Fraction(1)
        return close_root((1 if self.scaling == "length" else count - 1) / square, _BITS)

    @property
    def _constants(self) -> Sequence[Fraction]:
        """What was learned; or before that, stand-ins with which no power of x cancels, so that all are summed."""
        seed = zlib.crc32(ascii(str(self.whole)).encode())
        return self.learned or [Fraction(seed + k, 2**31 + k * k) for k in range(3 * self.width)]

    def coefficients(self) -> list[Fraction]:
        """Return this column's coefficient of each power of x."""
        earlier, current, constants = np.zeros(1, object), np.ones(1, object), self._constants
        for k in range(self.position + 1):
            earlier, current = current, _next(earlier, current, *constants[3 * k : 3 * k + 2])
        return [Fraction(value * constants[3 * self.position + 2]) for value in current]

    def values(self, x: Array, memo: dict[Any, Any]) -> Array:
        earlier, current, constants = np.zeros_like(x), np.ones_like(x), list(map(nearest, self.learned))
        for k in range(self.position + 1):
            earlier, current = current, (x - constants[3 * k]) * current - constants[3 * k + 1] * earlier
        return current * constants[3 * self.position + 2]


def _summed(coefficients: Array, totals: Sequence[Fraction]) -> Fraction:
    return Fraction(sum(value * total for value, total in zip(coefficients, totals, strict=False)))


def _next(earlier: Array, current: Array, centre: Fraction, share: Fraction) -> Array:
    following = np.convolve(current, np.array([-centre, 1], object))
    following[: len(earlier)] -= share * earlier
    return following


def orthogonal(call: Call) -> Basis:
    return Orthogonal.of(call, width=degree_of(call), scaling="length")


def centred(call: Call) -> Basis:
    Arguments(call, ())
    return Orthogonal.of(call)


def scaled(call: Call) -> Basis:
    if len(call.arguments) > 1:
        raise call.error("Write scale(x), or center(x). With numbers of your own, write I((x - 10)/2).")
    return Orthogonal.of(call, scaling="deviation" if Arguments(call, ("scale",)).flag("scale", True) else "")
