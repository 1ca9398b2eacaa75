"""The sums of a model: an immutable value whose `+` serves streaming, threads, merging and clusters alike."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from operator import add
from typing import Any, TypeAlias

import numpy as np

from ...caching import cached_property
from .by_cell import NO_CELLS, ByCell, Cell
from .plan import Monomial

Factors: TypeAlias = tuple[int, ...]
"""Some of the categorical columns, by position."""


@dataclass(frozen=True, eq=False)
class Sums:
    """The exact sums of products of some rows, by cell.

    Every cell starts with the levels of its group; without grouping, the one group is ().
    """

    monomials: Mapping[Factors, tuple[Monomial, ...]]
    """What is summed within the cells of each set of factors. The first monomial is (), which counts rows."""
    denominators: tuple[int, ...]
    """Column c is counted in units of 1 / denominators[c], which makes every total a whole number."""
    totals: Mapping[Factors, ByCell]
    extents: ByCell = field(default_factory=lambda: NO_CELLS)
    """For each group and column in turn: minus the least value, the greatest value, and the noise."""
    left_out: ByCell = field(default_factory=lambda: NO_CELLS)
    """For each group, the rows not summed, counted by reason."""
    effects: Mapping[Cell, Any] = field(default_factory=dict)
    """For each group, its sums within the levels of absorbed effects. A later pass does without them."""

    @classmethod
    def empty(cls, monomials: Mapping[Factors, tuple[Monomial, ...]], columns: int) -> "Sums":
        return cls(monomials, (1,) * columns, dict.fromkeys(monomials, NO_CELLS))

    @property
    def cells(self) -> int:
        """Return the number of groups that have rows, counting ungrouped rows as one group."""
        return len(self.totals[()])

    @property
    def rows(self) -> Any:
        """Return the number of rows in ungrouped sums."""
        return self.totals[()][()][0]

    def __add__(self, other: "Sums") -> "Sums":
        common = tuple(map(math.lcm, self.denominators, other.denominators))
        totals = {
            factors: self._counted_in(common, factors).merged(other._counted_in(common, factors), add)
            for factors in self.monomials
        }
        extents, left_out = self.extents.merged(other.extents, max), self.left_out.merged(other.left_out, add)
        effects = dict(self.effects)
        for group, sums in other.effects.items():
            effects[group] = effects[group] + sums if group in effects else sums
        return Sums(self.monomials, common, totals, extents, left_out, effects)

    def __sub__(self, other: "Sums") -> "Sums":
        """Return the sums without some of their own rows, keeping the extents as bounds."""
        negated = {factors: cells.times([-1]) for factors, cells in other.totals.items()}
        return self + Sums(self.monomials, other.denominators, negated)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sums) or self.monomials != other.monomials:
            return False
        if self.effects and other.effects and self.effects != other.effects:
            return False
        common = tuple(map(math.lcm, self.denominators, other.denominators))
        return all(self._counted_in(common, key) == other._counted_in(common, key) for key in self.monomials)

    def _counted_in(self, denominators: tuple[int, ...], factors: Factors) -> ByCell:
        if denominators == self.denominators or not self.totals[factors]:
            return self.totals[factors]
        ratios = [new // old for new, old in zip(denominators, self.denominators, strict=True)]
        scales = [math.prod(map(ratios.__getitem__, monomial)) for monomial in self.monomials[factors]]
        return self.totals[factors].times(scales)

    def leaving_out(self, left_out: Mapping[Cell, list[int]]) -> "Sums":
        return Sums(self.monomials, self.denominators, self.totals, self.extents, ByCell.of(left_out))

    def rows_left_out(self) -> list[int]:
        """Return the number of rows left out for each reason, over all groups."""
        return [sum(self.left_out.column(reason)) for reason in range(3)] if self.left_out.cells else [0, 0, 0]

    def denominator(self, monomial: Monomial) -> int:
        return math.prod(map(self.denominators.__getitem__, monomial))

    def total(self, monomial: Monomial) -> Fraction:
        """Return the sum of a monomial over all rows."""
        index = self.monomials[()].index(monomial)
        return Fraction(sum(self.totals[()].column(index)), self.denominator(monomial))

    def extent(self, column: int) -> tuple[float, float, float]:
        """Return the least value, the greatest value and the noise of a column, in ungrouped sums."""
        low, high, noise = self.extents[()][3 * column : 3 * column + 3]
        return 0.0 - low, high, noise

    def range_of(self, column: int) -> tuple[float, float]:
        """Return the least and the greatest value of a column, over all groups."""
        return -max(self.extents.column(3 * column)), max(self.extents.column(3 * column + 1))

    def of_group(self, group: Cell) -> "Sums":
        """Return the sums of one group, as if its rows had been summed alone."""
        totals = {factors: ByCell.of(cells.get(group, {})) for factors, cells in self._within_groups.items()}
        totals[()] = ByCell([()], self.totals[()][group])
        left_out = ByCell([()], self.left_out[group]) if group in self.left_out else NO_CELLS
        effects: dict[Cell, Any] = {(): self.effects[group]} if self.effects else {}
        return Sums(self.monomials, self.denominators, totals, ByCell([()], self.extents[group]), left_out, effects)

    def pooled(self) -> "Sums":
        """Return the sums of all the groups together, without their factors."""
        totals = self.totals[()]
        whole = ByCell([()], [sum(totals.column(k)) for k in range(totals.width)])
        return Sums(self.monomials, self.denominators, {(): whole}, self._widest_extents())

    def _widest_extents(self) -> ByCell:
        return ByCell([()], [max(self.extents.column(k)) for k in range(self.extents.width)])

    def stacked(self, most: int) -> Iterator["Sums"]:
        """Yield batches of groups without factors, each as one group with arrays for totals and the widest extents."""
        table = np.array(self.totals[()].flat, object).reshape(self.cells, -1)
        widest = self._widest_extents()
        for start in range(0, len(table), most):
            yield Sums(
                self.monomials, self.denominators, {(): ByCell([()], list(table[start : start + most].T))}, widest
            )

    @cached_property
    def _within_groups(self) -> dict[Factors, dict[Cell, dict[Cell, list[int]]]]:
        found: dict[Factors, dict[Cell, dict[Cell, list[int]]]] = {factors: {} for factors in self.totals}
        for factors, cells in self.totals.items():
            for cell, row in cells.rows.items() if factors else ():
                found[factors].setdefault(cell[: -len(factors)], {})[cell[-len(factors) :]] = row
        return found
