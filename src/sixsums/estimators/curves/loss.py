"""The loss of a curve near some values of its parameters: a linear fit, from one pass over the rows."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from ...design.curves.curve import Curve
from ...design.curves.operations import AT_LIMITS, QUICK
from ...design.curves.tape import Operations
from ...exact.sums.plan import Array
from .points import BLOCK, Block, Points, ranges
from .triangles import joined, length, solved, triangle

_ROUNDING = 2.0**-50
_STALE = 0.1
"""If an amplitude is off by this share, the slopes that it scales are worked out again."""


@dataclass
class Trials:
    """Some sets of values of the parameters, each for one group. They are in the order of their groups."""

    groups: Array
    values: Array
    starts: Array
    """The values that each began from."""

    def __len__(self) -> int:
        return len(self.groups)

    def take(self, chosen: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def put(self, places: Array, others: Self) -> None:
        for field in fields(self):
            getattr(self, field.name)[places] = getattr(others, field.name)

    def together_with(self, *others: Self) -> Self:
        columns = (np.concatenate([getattr(part, field.name) for part in (self, *others)]) for field in fields(self))
        all_of_them = type(self)(*columns)
        return all_of_them.take(np.argsort(all_of_them.groups, kind="stable"))


@dataclass
class Visits(Trials):
    """Trials, with the loss about each."""

    factors: Array
    """R in √w · [slopes, residual] = QR."""
    bends: Array
    """Σ w · residual · second derivative, for each pair of parameters."""
    misfit: Array
    """√RSS with the linear parameters at their best; infinite where the curve is undefined."""
    size: Array
    """A bound on the length of the weighted response."""
    rounding: Array
    """How far the rounding of float64 may have moved the misfit."""
    has_settled: Array
    """Whether a descent has shown it to be a minimum."""
    is_at_corner: Array


class Loss:
    def __init__(self, curve: Curve, points: Points, with_bends: bool = True) -> None:
        self.curve, self.points = curve, points
        self._bends = curve.bends if with_bends else {}

    def with_best_linear(self, groups: Array, values: Array) -> tuple[Array, Array]:
        """Return the values with the linear parameters solved outright, and the misfit."""
        linear, values = self.curve.free[: self.curve.linear], values.copy()
        values[:, linear] = 0
        factors = self._pass(groups, values, len(linear), {})[0]
        values[:, linear] = solved(factors, len(linear), factors[:, :, -1])
        return values, np.where(np.isfinite(values).all(axis=1), _or_infinite(factors[:, -1, -1]), np.inf)

    def visit(self, trials: Trials, afresh: bool = False) -> Visits:
        """Return the loss about some trials. Their linear parameters are solved anew if `afresh`, or if far off."""
        curve, groups, values = self.curve, trials.groups, trials.values
        if afresh and curve.linear:
            values = self.with_best_linear(groups, values)[0]
        factors, bends, size = self._pass(groups, values, len(curve.free), self._bends)
        is_defined = np.isfinite(factors).all(axis=(1, 2))
        misfit = np.where(is_defined, length(factors[:, curve.linear :, -1]), np.inf)
        reach = np.vecdot(np.abs(values[:, curve.free]), length(factors[:, :, :-1], axis=1))
        bends[~np.isfinite(bends)] = 0
        own, flags = (groups.copy(), values.copy(), trials.starts.copy()), np.zeros((2, len(groups)), bool)
        visits = Visits(*own, factors, bends, misfit, size, _ROUNDING * (size + reach), *flags)
        if not afresh and curve.amplitudes:
            changes = solved(factors, curve.linear, factors[:, :, -1])[:, [*map(curve.free.index, curve.amplitudes)]]
            stale = np.flatnonzero(~(np.abs(changes) <= _STALE * np.abs(values[:, curve.amplitudes])).all(axis=1))
            if len(stale):
                visits.put(stale, self.visit(trials.take(stale), afresh=True))
        return visits

    def _pass(
        self, groups: Array, values: Array, width: int, pairs: dict[tuple[int, int], int]
    ) -> tuple[Array, Array, Array]:
        """Return R for the first few slopes and the residual; the bends; and a bound on the response's length."""
        count = len(groups)
        factors, bends, size = np.zeros((count, width + 1, width + 1)), np.zeros((count, width, width)), np.zeros(count)
        is_begun = np.zeros(count, bool)

        def of_block(block: Block) -> list[tuple[Any, ...]]:
            with np.errstate(all="ignore"):
                return [
                    (trials, *self._of_lot(lot, values[trials], width, pairs), lot.size)
                    for trials, lot in _lots(block, groups)
                ]

        for found in self.points.each_block(of_block):
            for trials, own_factors, own_bends, own_size in found:
                factors[trials] = joined(factors[trials], own_factors) if is_begun[trials].any() else own_factors
                bends[trials] += own_bends
                size[trials] = np.hypot(size[trials], own_size)
                is_begun[trials] = True
        return factors, bends, size

    def _of_lot(
        self, lot: Block, values: Array, width: int, pairs: dict[tuple[int, int], int], operations: Operations = QUICK
    ) -> tuple[Array, Array]:
        curve = self.curve
        outputs = (curve.value, *curve.slopes[:width], *pairs.values())
        fitted, *derivatives = curve.tape.run(outputs, values.T[:, :, None], lot.predictors, operations)
        columns = np.empty((len(values), width + 1, lot.response.shape[1]))
        for k in range(width):
            columns[:, k] = derivatives[k]
        np.subtract(lot.response, fitted, out=columns[:, width])
        if lot.roots is not None:
            columns *= lot.roots[:, None]
        bends = np.zeros((len(values), width, width))
        pulls = columns[:, width] if lot.roots is None or not pairs else columns[:, width] * lot.roots
        for (i, j), second in zip(pairs, derivatives[width:], strict=True):
            bends[:, i, j] = bends[:, j, i] = np.vecdot(pulls, np.broadcast_to(second, pulls.shape))
        factors = triangle(columns)
        if operations is QUICK and width and np.isnan(factors.sum() + bends.sum()):
            is_spoilt = np.isnan(factors.sum(axis=(1, 2)) + bends.sum(axis=(1, 2))) & np.isfinite(fitted).all(axis=-1)
            if len(again := np.flatnonzero(is_spoilt)):
                factors[again], bends[again] = self._of_lot(lot.take(again), values[again], width, pairs, AT_LIMITS)
        return factors, bends


def _lots(block: Block, groups: Array) -> Iterator[tuple[Array, Block]]:
    """Yield the trials that concern a block, a few at a time, each with its group's rows."""
    first, last = np.searchsorted(groups, [block.groups, block.groups + 1])
    trials, rows = ranges(first, last - first), np.repeat(np.arange(len(first)), last - first)
    step = max(BLOCK // block.response.shape[1], 1)
    for start in range(0, len(trials), step):
        yield trials[start : start + step], block.take(rows[start : start + step])


def _or_infinite(values: Array) -> Array:
    return np.where(np.isnan(values), np.inf, values)
