"""The meats of many groups, held in arrays. One group's `Meat` is made only when it is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from ...caching import cached_property
from ...design.design import Design
from ...estimators.estimate import Estimate
from ...estimators.ordinary import Ordinary
from ...exact.sums.by_cell import Cell
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ...moments.batch_forms import BatchSandwich
from ...moments.moments import Moments, Ratio
from ...moments.triangles import matrix_of, triangles_of
from ..base import Inference, Meat, without_residuals


@dataclass(eq=False)
class MeatArrays(ABC):
    design: Design
    sums: Sums
    inference: Inference
    totals: Sums
    """What the meats are made from."""
    is_defined: Array
    """Like the other arrays, it has an entry for each group, in the order of the sums."""
    clusters: Array | None = None
    alone: dict[Cell, Meat] = field(default_factory=dict)
    """The meats that are not in the arrays."""

    @abstractmethod
    def middle(self, e: Estimate, totals: Sums) -> tuple[Moments, Ratio]:
        """Return the meat of one group or of a batch, as moments and a factor on them."""

    def sandwich(self, e: Estimate, totals: Sums) -> BatchSandwich:
        return BatchSandwich(e, *self.middle(e, totals))

    @property
    def is_held(self) -> Array:
        """Whether the arrays speak for each group."""
        is_held = np.ones(self.sums.cells, bool)
        is_held[list(map(self.sums.totals[()].cells.place, self.alone))] = False
        return is_held

    def df(self, df_resid: Array, places: Array | slice = slice(None)) -> Array:
        """Return the degrees of freedom of some groups' tests, with NaN for a group that has no errors."""
        return np.where(
            self.is_defined[places], df_resid if self.clusters is None else self.clusters[places] - 1, np.nan
        )


class StackedMeats(MeatArrays, Mapping[Cell, Meat]):
    @abstractmethod
    def described(self, e: Estimate, place: int, moments: Moments | None) -> Meat:
        """Return a group's moments with what is to be said of them, or the reason why it has none."""

    @cached_property
    def _totals_with_extents(self) -> Sums:
        return replace(self.totals, extents=self.sums.extents)

    def __getitem__(self, group: Cell) -> Meat:
        if group in self.alone:
            return self.alone[group]
        e, place = Ordinary(self.design, self.sums.of_group(group)), self.sums.totals[()].cells.place(group)
        if not self.is_defined[place]:
            return without_residuals(e, self.inference) or self.described(e, place, None)
        moments, factor = self.middle(e, self._totals_with_extents.of_group(group))
        return self.described(e, place, moments.times(Fraction(*factor)))

    def __contains__(self, group: object) -> bool:
        return group in self.sums.extents

    def __iter__(self) -> Iterator[Cell]:
        return iter(self.sums.extents)

    def __len__(self) -> int:
        return self.sums.cells


class _Listed(MeatArrays):
    def middle(self, e: Estimate, totals: Sums) -> tuple[Moments, Ratio]:
        # Only a group without a meat can have more columns than the largest, and what is found for it is not used.
        last = len(totals.denominators) - 2
        return matrix_of(totals, [min(k, last) for k in range(e.rank)], e.names), (1, 1)


def as_arrays(design: Design, sums: Sums, inference: Inference, meats: Mapping[Cell, Meat]) -> MeatArrays | None:
    """Return the meats of all groups as arrays, also those of a saved model; or None if no group has one."""
    if isinstance(meats, MeatArrays):
        return meats
    groups = sums.totals[()].cells
    each = [meats.get(group, Meat()) for group in groups]
    is_defined = np.array([meat.moments is not None for meat in each])
    if not is_defined.any():
        return None
    totals = triangles_of(groups.take(np.flatnonzero(is_defined)), [meat.moments for meat in each if meat.moments])
    clusters = np.array([min(meat.clusters, default=0) for meat in each]) if design.clusterings else None
    return _Listed(design, sums, inference, totals, is_defined, clusters)
