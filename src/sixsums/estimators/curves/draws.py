"""Random values for a curve's parameters, at which each part of its formula does something within the data.

A target is handed down the formula, and each operation is solved for its unknown side at a random row. The argument of
exp() is to be of modest size, so k in exp(-k*x) is drawn near 1/x; a difference may cancel, so m in x - m is drawn
among the x. That needs no unit or scale to be known. A target of NaN stands for no preference.
"""

from collections.abc import Collection

import numpy as np

from ...design.curves.curve import CORNERS, WAVES, Curve
from ...design.curves.operations import QUICK
from ...design.curves.ranges import Bounds
from ...exact.sums.plan import Array
from .points import Stretch

_ROWS = 8
"""Each draw looks at so many random rows of its group."""


class Drawer:
    def __init__(self, curve: Curve, sample: Stretch, bounds: Bounds, seed: int) -> None:
        self.curve, self.bounds, self.random = curve, bounds, np.random.default_rng(seed)
        by_response = np.lexsort((sample.columns[-1], np.repeat(sample.groups, sample.sizes)))
        self.sample = sample._replace(order=by_response)

    def __call__(self, groups: Array, values: Array, unknown: Collection[int]) -> Array:
        """Return some values of the parameters, with the `unknown` ones drawn anew."""
        draw = _Draw(self, groups, values, unknown)
        draw.aim(self.curve.value, draw.at_row(draw.response))
        return draw.values


class _Draw:
    def __init__(self, drawer: Drawer, groups: Array, values: Array, unknown: Collection[int]) -> None:
        curve, sample, random = drawer.curve, drawer.sample, drawer.random
        self._tape, self._bounds, self._random, self._count = curve.tape, drawer.bounds, random, len(groups)
        self.values, self._unknown, self._linear = values.copy(), set(unknown), set(curve.free[: curve.linear])
        self._sizes = sample.sizes[groups]
        ranks = (random.random((len(groups), _ROWS)) * self._sizes[:, None]).astype(int)
        # A curve's features lie where the response stands out, so half of the draws put such a row first.
        extreme = (self._up_to(self._sizes) - 1).astype(int)
        extreme = np.where(self._chance(0.5), extreme, self._sizes - 1 - extreme)
        ranks[:, 0] = np.where(self._chance(0.5), extreme, ranks[:, 0])
        *self._predictors, self.response = sample.rows(sample.starts[groups, None] + ranks)[0]
        self._between = 1 / self._up_to(10 * self._sizes)
        self._by_spread = self._chance(0.5)
        self._nothing = np.full(len(groups), np.nan)

    def _chance(self, share: float) -> Array:
        return np.asarray(self._random.random(self._count) < share)

    def _up_to(self, limits: Array | float) -> Array:
        """Return numbers from 1 to some limits, whose logarithms are uniform."""
        return np.asarray(limits ** self._random.random(self._count))

    def _size(self, centre: float, spread: float, negative: float = 0.5) -> Array:
        """Return numbers whose logarithms to base 10 are normal."""
        sizes: Array = 10 ** self._random.normal(centre, spread, self._count)
        return np.where(self._chance(negative), -sizes, sizes)

    def _value(self, node: int) -> Array:
        (value,) = self._tape.run((node,), self.values.T[:, :, None], self._predictors, QUICK)
        return np.broadcast_to(value, (self._count, _ROWS))

    def at_row(self, values: Array) -> Array:
        """Return a value at the first row, or some way towards the second."""
        return np.asarray(values[:, 0] + self._between * (values[:, 1] - values[:, 0]))

    def _is_open(self, node: int) -> bool:
        return not self._unknown.isdisjoint(self._tape.parameters[node])

    def aim(self, node: int, target: Array) -> None:
        """Draw the unknown parameters of a node, so that its value is about the target."""
        if not self._is_open(node):
            return
        kind, operands, position = self._tape.nodes[node]
        if kind == "parameter":
            self._settle(position, target)
        elif kind == "negative":
            self.aim(operands[0], -target)
        elif not self._linear.isdisjoint(self._tape.parameters[node]):
            # A linear parameter will make up any size.
            for operand in self._data_first(operands):
                self.aim(operand, target if kind in ("+", "-") else self._nothing)
        elif kind == "^":
            self._aim_power(operands[0], operands[1], target)
        elif len(operands) == 2:
            self._aim_pair(kind, operands, target)
        else:
            self._aim_function(kind, operands[0], target)

    def _data_first(self, operands: tuple[int, ...]) -> list[int]:
        return sorted(operands, key=lambda operand: (self._is_open(operand), not self._tape.has_data[operand]))

    def _settle(self, parameter: int, target: Array) -> None:
        low, high = self._bounds.low[parameter], self._bounds.high[parameter]
        value = np.where(np.isfinite(target), target, self._size(0, 1.5, negative=0.3))
        if np.isfinite([low, high]).all():
            inside = self._random.uniform(low, high, self._count)
        else:
            inside = low + np.abs(value - low) if np.isfinite(low) else high - np.abs(high - value)
        self.values[:, parameter] = np.where((low <= value) & (value <= high), value, inside)
        self._unknown.remove(parameter)

    def _aim_pair(self, kind: str, operands: tuple[int, ...], target: Array) -> None:
        first, second = self._data_first(operands)
        if kind in ("*", "/"):
            self.aim(first, self._nothing)
        else:
            self.aim(first, target if kind in CORNERS else target * self._size(-0.3, 0.3, negative=0.3))
        known, is_left, has_data = self._value(first), second == operands[0], self._tape.has_data[first]
        if kind in CORNERS:
            self.aim(second, self.at_row(known))
        elif kind in ("+", "-"):
            sign = 1 if kind == "+" else -1
            own = known * sign if is_left else known
            added = np.where(np.isnan(target), self._addend(own, has_data), target - self.at_row(own))
            self.aim(second, added if is_left else added * sign)
        else:
            # The first row may be where a difference was made to cancel, so the last is taken.
            size = np.where(self._by_spread & has_data, np.ptp(known, axis=1), known[:, -1])
            if has_data:
                target = np.where(np.isnan(target), self._size(0, 1, negative=0.3), target)
            self.aim(second, target / size if kind == "*" else target * size if is_left else size / target)

    def _addend(self, known: Array, has_data: bool) -> Array:
        """Return what matters when added to a value: its like, or what cancels it at a row or just beyond the rows."""
        alike = known[:, -1] * self._size(0, 1, negative=0.25)
        if not has_data:
            return np.asarray(alike)
        gap = np.ptp(known, axis=1) * self._size(-0.3, 0.7)
        beyond = gap + np.where(gap > 0, known.max(axis=1), known.min(axis=1))
        return np.where(self._chance(0.5), -self.at_row(known), np.where(self._chance(0.7), alike, -beyond))

    def _aim_power(self, base: int, exponent: int, target: Array) -> None:
        if not self._is_open(exponent):
            root = np.abs(target) ** (1 / self._value(exponent)[:, 0])
            self.aim(base, np.where(self._chance(0.8) | (target > 0), root, -root))
        elif self._tape.has_data[base]:
            self.aim(base, np.where(self._chance(0.6), self._size(0, 0.2, negative=0), np.nan))
            self.aim(exponent, self._size(0, 0.4, negative=0.4))
        else:
            self.aim(base, np.exp(self._exponent(exponent, self._nothing) / np.ptp(self._value(exponent), axis=1)))
            self.aim(exponent, self._exponent(exponent, target) / np.log(self._value(base)[:, 0]))

    def _exponent(self, node: int, target: Array) -> Array:
        """Return a target for the argument of exp(), which either sets a size or follows the data."""
        sets_size = np.isfinite(target) & self._chance(0.3 if self._tape.has_data[node] else 1)
        # A feature only a few rows wide has a large argument at most rows, or if that is a square, a very large one.
        steepness = np.where(self._chance(0.3), self._up_to(self._sizes**2 / 10), 1)
        return np.where(sets_size, np.log(np.abs(target)), self._size(0.5, 0.8) * steepness)

    def _aim_function(self, kind: str, argument: int, target: Array) -> None:
        has_data = self._tape.has_data[argument]
        if kind == "exp":
            self.aim(argument, self._exponent(argument, target))
        elif kind in WAVES:
            # Up to about half a turn from row to row, beyond which evenly spaced rows cannot tell waves apart.
            by_spread, self._by_spread = self._by_spread, np.ones(self._count, bool)
            self.aim(argument, self._up_to(2.5 * self._sizes if has_data else np.pi))
            self._by_spread = by_spread
        elif kind in ("atan", "tanh"):
            self.aim(argument, self._size(0.3, 0.8))
        elif kind == "sqrt":
            self.aim(argument, np.where(self._chance(0.5 if has_data else 1), target**2, np.nan))
        else:
            self.aim(argument, target if kind == "abs" and not has_data else self._nothing)
