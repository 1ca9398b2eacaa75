"""cut(): the interval that each value lies in, as a category with R's names for its levels."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from ...exact.sums.plan import Array
from ..expression import Basis, Call
from ..limits import MOST_COEFFICIENTS
from .arguments import Arguments
from .splines import Quantiles


@dataclass(frozen=True)
class Cut(Basis):
    """Given only a number of intervals, it learns its breaks from the range of the data."""

    given_breaks: tuple[float, ...] = ()
    intervals: int = 0
    closes_right: bool = True
    closes_both_ends: bool = False

    @property
    def is_given(self) -> bool:
        return bool(self.given_breaks)

    @property
    def breaks(self) -> list[float]:
        return list(self.given_breaks or map(float, self.learned))

    def learned_from(self, quantiles: Quantiles) -> tuple[Fraction, ...]:
        if self.is_given:
            return ()
        low, high = quantiles([0, 1], -np.inf, np.inf)
        if low == high:
            raise self.error(f"{self.arguments[0]} is constant, so it cannot be cut into intervals.")
        breaks = np.linspace(low, high, self.intervals + 1)
        breaks[[0, -1]] += np.array([-1, 1]) * (high - low) / 1000
        return tuple(map(Fraction, breaks.tolist()))

    def with_fixed_knots(self) -> str:
        kept = "" if self.closes_right else ", right=FALSE"
        return f"cut({self.arguments[0]}, c({', '.join(map(repr, self.breaks))}){kept})"

    @property
    def levels(self) -> list[str]:
        breaks = self.breaks
        if self.is_given:
            texts = [f"{value:.15g}" for value in breaks]
        else:
            spellings = ([f"{float(f'{value:.{digits}g}'):.15g}" for value in breaks] for digits in range(3, 16))
            texts = next((found for found in spellings if len(set(found)) == len(breaks)), list(map(repr, breaks)))
        names = [f"({a},{b}]" if self.closes_right else f"[{a},{b})" for a, b in pairwise(texts)]
        if self.closes_both_ends:
            end = 0 if self.closes_right else -1
            names[end] = f"[{names[end][1:-1]}]"
        return [name.replace("inf", "Inf") for name in names]

    def values(self, x: Array, memo: dict[Any, Any]) -> Array:
        """Return each value's place among the levels, or -1 if it lies outside the breaks."""
        breaks = self.breaks
        places = np.searchsorted(breaks, x, side="left" if self.closes_right else "right") - 1
        if self.closes_both_ends:
            places[x == breaks[0]], places[x == breaks[-1]] = 0, len(breaks) - 2
        return np.where(places < len(breaks) - 1, places, -1)


def cut(call: Call) -> Cut:
    given = Arguments(call, ("breaks", "right", "include.lowest"))
    breaks = given.numbers("breaks")
    if len(call.arguments) > 2 or not breaks or len(set(breaks)) < len(breaks):
        raise call.error(
            "cut() takes a column and distinct breaks, as in cut(age, c(0, 18, 65, Inf)), or their number."
        )
    ends = {"closes_right": given.flag("right", True), "closes_both_ends": given.flag("include.lowest", False)}
    if len(breaks) > 1:
        return Cut.of(call, given_breaks=tuple(breaks), **ends)
    return Cut.of(call, intervals=given.whole("breaks", 2, 2, MOST_COEFFICIENTS), **ends)
