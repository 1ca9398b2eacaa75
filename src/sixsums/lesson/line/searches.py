"""The searches that walk to the best line step by step. The page's searches.js runs the same ones, sent as data."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from ...exact.algebra.rounding import nearest
from ..template.formula import Formula, call, choose, first_defined, given, larger, lifted, named, root
from ..template.slots import ListedRow
from ..template.values import Values
from .window import Window

USUAL_STEPS, MOST_STEPS = 100_000, 1_000_000
ARRIVED, RAN_OUT, DIVERGED = range(3)
KEPT_STEPS = sorted({*range(50), *(round(10 ** (k / 40)) for k in range(241))})
"""The steps that are kept for drawing. The first are long and the last are short."""
LISTED_STEPS = [0, 1, 2, 3, 4, 5, *(10**k for k in range(1, 7))]
SWEEP_FRAMES = (12, 24, 12)
"""The frames in which a sweep goes to one side, to the other, and to the lowest point."""


class Search(NamedTuple):
    """A search in which each step takes the distance d from the best line to d − Md."""

    moves: Sequence[Sequence[Formula]]
    """The matrices M, row by row, which are used in turn."""
    near: Sequence[Formula]
    """For each coefficient, the distance within which the search has arrived: about seven digits."""
    far: Sequence[Formula]
    """For each coefficient, the distance beyond which the search has diverged."""


def _search(window: Window, *moves: Sequence[Formula]) -> Search:
    q = window.q
    reaches = root(window.rise / q.sxx), root(window.rise * q.xx / (q.n * q.sxx))
    near = [larger(abs(best), reach / 1000) / 10**7 for best, reach in zip(q.coefficients, reaches, strict=True)]
    return Search(moves, near, [reach * 1000 for reach in reaches])


def one_at_a_time(window: Window) -> Search:
    """Return the search that makes the slope best with the height at the pivot held, then the height, and so on."""
    (a, b, _), pivot, zero = window.curvature, window.pivot, lifted(0)
    of_slope = [1 + b / a * pivot, b / a]
    return _search(window, [*of_slope, *(-pivot * part for part in of_slope)], [zero, zero, window.q.mean_x, lifted(1)])


class Descent:
    """Gradient descent with the input "rate": as students code it or, if "is_rescaled", over standardised x."""

    def __init__(self, window: Window) -> None:
        q, self.is_rescaled = window.q, given("is_rescaled")
        steepest = (q.xx + q.n) / 2 + root(((q.xx - q.n) / 2) ** 2 + q.x**2)
        self.narrowness = steepest**2 / (q.n * q.sxx)
        """The greatest curvature of the bowl over the least."""
        self.limit = 1 / choose(self.is_rescaled, q.n, steepest)
        """The learning rate above which every step overshoots by more than it mends."""
        usual = choose(self.is_rescaled, Fraction(1, 16), Fraction(2, 3)) * self.limit
        self.rate = named("η", first_defined(given("rate"), call("significant", usual, 1)))
        # Over standardised x the bowl is round, so the gradient points straight at the minimum.
        entries = zip((q.n, lifted(0), lifted(0), q.n), (q.xx, q.x, q.x, q.n), strict=True)
        self.search = _search(window, [2 * self.rate * choose(self.is_rescaled, *pair) for pair in entries])


class Path(NamedTuple):
    lines: dict[int, tuple[Fraction, Fraction]]
    """The slope and the intercept after each step that is kept, and after the last."""
    outcome: int

    def listed(self) -> Iterator[ListedRow]:
        for step, (slope, intercept) in self.lines.items():
            if step in LISTED_STEPS or step == max(self.lines):
                yield ListedRow([f"{step:,}"], {"slope": slope, "intercept": intercept})


def follow(search: Search, window: Window, values: Values, steps: int) -> Path:
    """Run a search from the guess in floats, which hold only its distance from the best line."""
    start, best = ([values.of(each) for each in line] for line in (window.guess, window.q.coefficients))
    p, q = nearest(start[0] - best[0]), nearest(start[1] - best[1])
    moves = [[nearest(values.of(entry)) for entry in move] for move in search.moves]
    near, far = ([nearest(values.of(each)) for each in pair] for pair in (search.near, search.far))
    lines, kept = {0: (start[0], start[1])}, {*KEPT_STEPS, steps}
    for step in range(1, steps + 1):
        a, b, c, d = moves[(step - 1) % len(moves)]
        p, q = p - (a * p + b * q), q - (c * p + d * q)
        if abs(p) <= near[0] and abs(q) <= near[1]:
            return Path(lines | {step: (best[0], best[1])}, ARRIVED)
        has_diverged = not (abs(p) <= far[0] and abs(q) <= far[1])
        if (step in kept or has_diverged) and math.isfinite(p + q):
            lines[step] = best[0] + Fraction(p), best[1] + Fraction(q)
        if has_diverged:
            return Path(lines, DIVERGED)
    return Path(lines, RAN_OUT)
