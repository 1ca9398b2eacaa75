"""The loss over two coefficients, and the window on it that shows a bowl."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..exact.algebra.rounding import nearest
from ..exact.sums.plan import Array
from ..report.numerals import magnitude
from ..wording import rounded_to_step, short_number, square_root
from .template.formula import Formula, choose, lifted, nice, root
from .template.values import Values

Point: TypeAlias = tuple[Fraction, Fraction]
Range: TypeAlias = tuple[Fraction, Fraction]

_NARROW = Fraction(1, 100)
"""1 − ρ², below which the contours on plain axes would look like a line."""
_MARGIN = Fraction(112, 100)


def pivot_of(a: Formula, b: Formula, c: Formula) -> Formula:
    """Return a round p such that over (first, second + p · first) a bowl of this curvature is wide enough to see."""
    return choose(a * c - b * b < a * c * _NARROW, nice(b / c, root(a / c - (b / c) ** 2)), 0)


class Axis(NamedTuple):
    """An axis that draws a value as (value − origin) / unit, which differs from it only where floats would fail."""

    name: str
    low: float
    high: float
    origin: Fraction = Fraction(0)
    unit: Fraction = Fraction(1)

    @classmethod
    def spanning(cls, name: str, low: Fraction, high: Fraction) -> "Axis":
        width = high - low
        origin = rounded_to_step(low, width * 10) if width * 10**6 < abs(low) else Fraction(0)
        decade = magnitude(width)
        unit = Fraction(10) ** decade if not -5 < decade < 6 else Fraction(1)
        return cls(name, nearest((low - origin) / unit), nearest((high - origin) / unit), origin, unit)

    def place(self, value: Fraction) -> float:
        return nearest((value - self.origin) / self.unit)

    def value(self, place: float) -> Fraction:
        return Fraction(place) * self.unit + self.origin

    @property
    def label(self) -> str:
        shift = f" {'−' if self.origin > 0 else '+'} {short_number(abs(self.origin), 30)}" if self.origin else ""
        return self.name + shift + (f"  (×{short_number(self.unit, 1)})" if self.unit != 1 else "")


@dataclass(frozen=True)
class Loss:
    """The loss S = floor + dᵀ H d over two coefficients, where d is the distance from the best point."""

    best: Point
    curvature: tuple[Fraction, Fraction, Fraction]
    """H₁₁, H₁₂ and H₂₂."""
    floor: Fraction

    def __call__(self, point: Point) -> Fraction:
        (a, b, c), p, q = self.curvature, point[0] - self.best[0], point[1] - self.best[1]
        return self.floor + a * p * p + 2 * b * p * q + c * q * q

    def lowest_along(self, axis: int, point: Point) -> Point:
        """Return the point of least loss along one axis, with the other coefficient held where `point` has it."""
        slide = -self.curvature[1] / self.curvature[2 * axis] * (point[1 - axis] - self.best[1 - axis])
        return (point[0], self.best[1] + slide) if axis else (self.best[0] + slide, point[1])

    @property
    def pivot(self) -> Fraction:
        return Values({}).of(pivot_of(*map(lifted, self.curvature)))

    def sheared(self, pivot: Fraction) -> "Loss":
        a, b, c = self.curvature
        best = self.best[0], self.best[1] + pivot * self.best[0]
        return Loss(best, (a - 2 * b * pivot + c * pivot**2, b - c * pivot, c), self.floor)

    def reach(self, axis: int, rise: Fraction) -> Range:
        """Return the extent along an axis of the contour that lies `rise` above the floor, with a margin."""
        a, b, c = self.curvature
        half = square_root(rise * (c if axis == 0 else a) / (a * c - b * b)) * _MARGIN
        return self.best[axis] - half, self.best[axis] + half


@dataclass(frozen=True)
class Surface:
    """A loss in the coordinates in which it is drawn."""

    axes: tuple[Axis, Axis]
    height: Axis
    pivot: Fraction
    best: tuple[float, float]
    curvature: tuple[float, float, float]
    floor: float
    rise: float
    """The height of the highest closed contour above the floor."""
    is_framed: bool
    """Whether the user chose a range, so that the contours may leave it."""

    @classmethod
    def of(
        cls,
        loss: Loss,
        rise: Fraction,
        names: tuple[str, str, str],
        pivot: Fraction,
        ranges: tuple[Range | None, Range | None],
    ) -> "Surface":
        loss = loss.sheared(pivot)
        spans = [ranges[k] or loss.reach(k, rise) for k in range(2)]
        first, second = (Axis.spanning(name, *span) for name, span in zip(names, spans, strict=False))
        top = max(loss((p, q)) for p in spans[0] for q in spans[1]) if any(ranges) else loss.floor + rise
        height = Axis.spanning(names[2], loss.floor, top)
        units = first.unit**2, first.unit * second.unit, second.unit**2
        a, b, c = (nearest(h * unit / height.unit) for h, unit in zip(loss.curvature, units, strict=True))
        best = first.place(loss.best[0]), second.place(loss.best[1])
        return cls((first, second), height, pivot, best, (a, b, c), height.low, height.high - height.low, any(ranges))

    def place(self, point: Point) -> tuple[float, float]:
        return self.axes[0].place(point[0]), self.axes[1].place(point[1] + self.pivot * point[0])

    def __call__(self, first: Any, second: Any) -> Any:
        (a, b, c), p, q = self.curvature, first - self.best[0], second - self.best[1]
        # As a sum of squares, which no rounding can make negative.
        return self.floor + max(a - b * b / c, 0) * p * p + c * (q + b / c * p) ** 2

    def rings(self, radii: Array, spokes: int) -> tuple[Array, Array]:
        """Return points on the contours that lie radius² · rise above the floor, with a row for each radius."""
        (a, b, c), angles = self.curvature, np.linspace(0, 2 * np.pi, spokes + 1)
        scales = np.sqrt(self.rise) * radii[:, None]
        p = scales * np.cos(angles) / np.sqrt(a - b * b / c)
        return self.best[0] + p, self.best[1] + scales * np.sin(angles) / np.sqrt(c) - b / c * p


class Slice(NamedTuple):
    """The parabola in one coefficient, with the other held at its guess."""

    axis: Axis
    height: Axis
    places: Array
    heights: Array
    lowest: Point

    @classmethod
    def of(
        cls, loss: Loss, axis: int, guess: Point, rise: Fraction, names: tuple[str, str], span: Range | None
    ) -> "Slice":
        lowest = loss.lowest_along(axis, guess)
        half = square_root(max(rise, 2 * (loss(guess) - loss(lowest))) / loss.curvature[2 * axis])
        low, high = span or (lowest[axis] - half, lowest[axis] + half)
        values = [low + (high - low) * k / 120 for k in range(121)]
        losses = [loss((guess[0], value) if axis else (value, guess[1])) for value in values]
        along, height = Axis.spanning(names[0], low, high), Axis.spanning(names[1], min(losses), max(losses))
        return cls(along, height, np.array([*map(along.place, values)]), np.array([*map(height.place, losses)]), lowest)
