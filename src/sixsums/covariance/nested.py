"""Clustered errors of a fit with absorbed effects, some of which may be nested in the clusters."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from ..design.rows import Rows
from ..errors import DataError
from ..estimators.absorbed.combinations import CELLS_AT_ONCE
from ..estimators.absorbed.estimate import Absorbed
from ..estimators.absorbed.rows import WithinResiduals, WithinWhitening
from ..exact.sums import engines, plain
from ..exact.sums.cells import cell_codes
from ..exact.sums.plan import Array
from ..moments.effects.keys import loosely_keyed, united
from .base import Inference, Meat
from .clustered import Clustered
from .multiway import CellScores, MultiwayGatherer, Pile

_FIRST_ROWS = 2048
_LARGEST_SCORE = 1e150
"""Float64 holds the square of this."""


@dataclass(frozen=True)
class _Nesting:
    """The one cluster of each level seen so far, as a position among `keys`, or −1 for a level not yet seen."""

    clusters: Array
    keys: Any

    @classmethod
    def of(cls, levels: Array, size: int, clusters: Array, keys: Any) -> "_Nesting | None":
        """Return None if a level lies in several clusters."""
        found = np.full(size, -1)
        found[levels] = clusters
        return cls(found, keys) if np.array_equal(found[levels], clusters) else None

    def joined(self, other: "_Nesting") -> "_Nesting | None":
        keys, places = united([self.keys, other.keys])
        left, right = (np.r_[own, -1][part.clusters] for own, part in zip(places, (self, other), strict=True))
        is_split = (left != right) & (left >= 0) & (right >= 0)
        return None if is_split.any() else _Nesting(np.maximum(left, right), keys)


@dataclass(frozen=True)
class _Scores:
    pile: Pile
    nestings: dict[tuple[int, int], _Nesting]
    """For each effect and way of clustering, while that effect may be nested in it."""
    cells = 0

    def __add__(self, other: "_Scores") -> "_Scores":
        both = {pair: own.joined(other.nestings[pair]) for pair, own in self.nestings.items() if pair in other.nestings}
        return _Scores(self.pile + other.pile, {pair: nesting for pair, nesting in both.items() if nesting})


class _Gatherer(MultiwayGatherer):
    """As in fixest, an effect that is nested in the clusters takes no degrees of freedom from (n − 1)/(n − p)."""

    estimate: Absorbed
    _residuals: WithinResiduals
    _whitening: WithinWhitening

    def __init__(self, estimate: Absorbed, inference: Inference) -> None:
        super().__init__(estimate, inference)
        design = estimate.design
        self._surely_nested = {
            k for k, effect in enumerate(design.effects) if any(set(way) <= set(effect) for way in design.clusterings)
        }
        self._open = [
            (k, way)
            for k in range(len(design.effects))
            for way in range(len(design.clusterings))
            if k not in self._surely_nested
        ]

    def __call__(self, rows: Rows) -> _Scores | None:
        pile = self._by_kernel(rows) or super().__call__(rows)
        if pile is None:
            return None
        # A few rows usually show that an effect is not nested.
        pairs = self._nestings(rows.stretch(0, _FIRST_ROWS), self._open) if len(rows) > _FIRST_ROWS else self._open
        return _Scores(pile, self._nestings(rows, list(pairs)))

    def _by_kernel(self, rows: Rows) -> Pile | None:
        """Return the scores, or None to leave the rows to the general way."""
        e, residual, whitened = self.estimate, self._residuals.combination, self._whitening.combinations
        if not (residual.are_plain and whitened.are_plain):
            return None
        if engines.engine(len(rows) * e.rank) is plain:
            return None
        parts, step = [], max(CELLS_AT_ONCE // len(e.absorption.pooled.columns), 1)
        for some in (rows.stretch(start, start + step) for start in range(0, len(rows), step)):
            cells, size = cell_codes([some.labels[name] for name in self._names])
            if size * e.rank > CELLS_AT_ONCE and size > len(some):
                distinct, cells = np.unique(cells, return_inverse=True)
                size = len(distinct)
            weights = None if e.design.weight is None else some.evaluate(e.design.weight)
            table, left_out = residual.products_within(whitened, some, weights, cells, size)
            used = np.flatnonzero(table[:, 0])
            members, sums = table[used, 0].astype(np.intp) - 1, table.T[1:].take(used, axis=1)
            if left_out > e.absorption.singletons:
                raise DataError("The data have a level that the fit does not have. Fit them again.")
            if not np.abs(sums).max(initial=0) < _LARGEST_SCORE:
                return None
            if len(used):
                parts.append(Pile((CellScores({name: some.labels[name].take(members) for name in self._names}, sums),)))
        return reduce(add, parts) if parts else None

    def _nestings(self, rows: Rows, pairs: list[tuple[int, int]]) -> dict[tuple[int, int], _Nesting]:
        """Return those of some pairs of an effect and a way of clustering that are nested in these rows."""
        if not pairs:
            return {}
        absorption, nestings = self.estimate.absorption, {}
        levels, is_known = absorption.levels_of(rows)
        counted = slice(None) if is_known.all() else is_known
        clusters = {way: loosely_keyed(rows, self.estimate.design.clusterings[way]) for way in {w for _, w in pairs}}
        for effect, way in pairs:
            own, (codes, keys) = levels[effect][counted] - absorption.system.spans[effect].start, clusters[way]
            if nesting := _Nesting.of(own, absorption.system.sizes[effect], codes[counted], keys):
                nestings[effect, way] = nesting
        return nestings

    def meat(self, total: Any) -> Meat:
        e, meat = self.estimate, super().meat(total.pile)
        if meat.moments is None or self.inference.se != "HC1":
            return meat
        freed = sum(e.absorption.sizes[k] - 1 for k in self._surely_nested | {k for k, _ in total.nestings})
        return replace(meat, moments=meat.moments.times(Fraction(e.df_resid, e.df_resid + freed)))


class Nested(Clustered):
    gatherer = _Gatherer
