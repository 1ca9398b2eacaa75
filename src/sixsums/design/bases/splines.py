"""bs() and ns(): B-splines and natural cubic splines, with the columns that R's have."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from ...exact.sums.plan import Array
from ..expression import Basis, Call
from ..limits import MOST_TERMS
from .arguments import Arguments

_HIGHEST_DEGREE = 10
Quantiles = Callable[[Sequence[float], float, float], list[float]]
"""Gives some quantiles of those values of a basis's argument that lie within a range."""


@dataclass(frozen=True)
class Spline(Basis):
    """What is learned is all the knots: the two at the ends, and those between."""

    degree: int = 3
    has_intercept: bool = False
    inner: tuple[float, ...] | int = 0
    """The inner knots, or how many of them are to stand at quantiles."""
    ends: tuple[float, ...] = ()

    @property
    def is_given(self) -> bool:
        """Whether the formula itself says where all the knots are."""
        return bool(self.ends) and (isinstance(self.inner, tuple) or not self.inner)

    def learned_from(self, quantiles: Quantiles) -> tuple[Fraction, ...]:
        inner, ends = self.inner if isinstance(self.inner, tuple) else (), self.ends
        count = 0 if isinstance(self.inner, tuple) else self.inner
        found = [] if self.is_given else quantiles(np.linspace(0, 1, count + 2).tolist(), *(ends or (-np.inf, np.inf)))
        knots = [(ends or found)[0], *(inner or found[1:-1]), (ends or found)[-1]]
        if knots != sorted(knots) or knots[0] == knots[-1]:
            raise self.error(f"The knots of {self} must lie within its range, which is {knots[0]:g} to {knots[-1]:g}.")
        return tuple(map(Fraction, knots))

    def with_fixed_knots(self) -> str:
        """Return the call with what was learned written into it."""
        first, *inner, last = (repr(float(knot)).removesuffix(".0") for knot in self.learned)
        kept = [f"{name}={value}" for name, value in self.keywords if name in ("degree", "intercept")]
        knots = [f"knots=c({', '.join(inner)})"] if inner else []
        arguments = [str(self.arguments[0]), *knots, f"Boundary.knots=c({first}, {last})", *kept]
        return f"{self.function}({', '.join(arguments)})"

    def values(self, x: Array, memo: dict[Any, Any]) -> Array:
        knots = tuple(map(float, self.learned))
        starts, pieces = _pieces(knots, self.degree, self.has_intercept, self.function == "ns")
        # All the columns of a basis share the search for each row's piece.
        if self.whole not in memo:
            places = np.searchsorted(starts[1:], x, side="right")
            # The first piece reaches down from the first knot, and the last up from the last.
            memo[self.whole] = places, (x - np.r_[knots[0], starts[1:]][places]) / (knots[-1] - knots[0])
        places, distance = memo[self.whole]
        *lower, value = (coefficients[places] for coefficients in pieces[self.position].T)
        for coefficient in reversed(lower):
            value = value * distance + coefficient
        return np.asarray(value)


@lru_cache(maxsize=32)
def _pieces(knots: tuple[float, ...], degree: int, has_intercept: bool, is_natural: bool) -> tuple[Array, Array]:
    """Return where each piece starts, and each column's polynomial on each piece, by rising powers.

    A polynomial is in the distance from its piece's knot, as a share of the range.
    """
    distinct = np.unique(knots)
    padded = np.r_[[knots[0]] * degree, knots, [knots[-1]] * degree]
    # Beyond either end, the nearest polynomial goes on.
    lefts, origins = np.r_[distinct[0], distinct[:-1], distinct[-2]], np.r_[distinct[0], distinct]
    span = knots[-1] - knots[0]
    found = [
        _b_splines((padded - origin) / span, (left - origin) / span, degree)
        for left, origin in zip(lefts, origins, strict=True)
    ]
    pieces = np.stack(found, axis=1)[0 if has_intercept else 1 :]
    if is_natural:
        # The combinations that do not bend at either end, which go on straight.
        straight = np.linalg.qr(pieces[:, [0, -1], 2], mode="complete").Q[:, 2:]
        pieces = np.tensordot(straight.T, pieces, axes=1)
        pieces[:, [0, -1], 2:] = 0
    return np.r_[-math.inf, distinct], pieces


def _b_splines(knots: Array, left: float, degree: int) -> Array:
    """Return each B-spline as a polynomial, on the piece that starts at a knot: the recursion of Cox and de Boor."""
    splines = np.zeros((len(knots) - 1, degree + 1))
    splines[np.searchsorted(knots, left, side="right") - 1, 0] = 1
    for order in range(1, degree + 1):
        widths = knots[order:] - knots[:-order]
        shares = splines / np.where(widths > 0, widths, np.inf)[:, None]
        times_x = np.roll(shares, 1, axis=1)
        splines = (times_x - knots[:-order, None] * shares)[:-1] + (knots[order:, None] * shares - times_x)[1:]
    return splines


def _spline(call: Call, given: Arguments, degree: int, fewest: int) -> Basis:
    """`fewest` is the number of columns with no inner knot and no intercept."""
    has_intercept, ends = given.flag("intercept", False), tuple(given.numbers("Boundary.knots"))
    fewest += has_intercept
    if "df" in given and "knots" in given:
        raise call.error(f"Give {call.function}() either df or knots, not both.")
    if ("Boundary.knots" in given and len(ends) != 2) or not np.isfinite([*ends, *given.numbers("knots")]).all():
        raise call.error("Knots are finite numbers, and there are two Boundary.knots, as in c(0, 100).")
    inner = tuple(given.numbers("knots")) or given.whole("df", fewest, fewest, MOST_TERMS) - fewest
    width = fewest + (len(inner) if isinstance(inner, tuple) else inner)
    return Spline.of(call, width=width, degree=degree, has_intercept=has_intercept, inner=inner, ends=ends)


def b_spline(call: Call) -> Basis:
    given = Arguments(call, ("df", "knots", "degree", "intercept", "Boundary.knots"))
    degree = given.whole("degree", 3, 1, _HIGHEST_DEGREE)
    return _spline(call, given, degree, degree)


def natural_spline(call: Call) -> Basis:
    return _spline(call, Arguments(call, ("df", "knots", "intercept", "Boundary.knots")), 3, 1)
