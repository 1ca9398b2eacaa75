"""Clustered errors of a fit with absorbed effects, some of which may be nested in the clusters."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from ..design.rows import Rows
from ..estimators.absorbed.estimate import Absorbed
from ..estimators.rowwise.influence import Influence
from ..exact.sums.plan import Array
from ..moments.effects.keys import loosely_keyed, united
from .base import Inference, Meat
from .clustered import Clustered
from .multiway import MultiwayGatherer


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
    pile: Any
    nestings: dict[tuple[int, int], _Nesting]
    """For each effect and way of clustering, while that effect may be nested in it."""
    cells = 0

    def __add__(self, other: "_Scores") -> "_Scores":
        both = {pair: own.joined(other.nestings[pair]) for pair, own in self.nestings.items() if pair in other.nestings}
        return _Scores(self.pile + other.pile, {pair: nesting for pair, nesting in both.items() if nesting})


class _Gatherer(MultiwayGatherer):
    """As in fixest, an effect that is nested in the clusters takes no degrees of freedom from (n − 1)/(n − p)."""

    estimate: Absorbed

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

    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> Any:
        absorption, nestings = self.estimate.absorption, {}
        clusters = [loosely_keyed(rows, way) for way in self.estimate.design.clusterings] if self._open else []
        for effect, way in self._open:
            levels = absorption.levels_of(rows)[0][effect] - absorption.system.spans[effect].start
            if nesting := _Nesting.of(levels, absorption.system.sizes[effect], *clusters[way]):
                nestings[effect, way] = nesting
        return _Scores(super().gathered(rows, multipliers, influence), nestings)

    def meat(self, total: Any) -> Meat:
        e, meat = self.estimate, super().meat(total.pile)
        if meat.moments is None or self.inference.se != "HC1":
            return meat
        freed = sum(e.absorption.sizes[k] - 1 for k in self._surely_nested | {k for k, _ in total.nestings})
        return replace(meat, moments=meat.moments.times(Fraction(e.df_resid, e.df_resid + freed)))


class Nested(Clustered):
    gatherer = _Gatherer
