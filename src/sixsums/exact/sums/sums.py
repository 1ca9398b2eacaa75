"""The sums of a model: an immutable value whose `+` serves streaming, threads, merging and clusters alike."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from ...caching import cached_property
from .by_cell import NO_CELLS, ByCell, Cell
from .cells import ONE_CELL, Keys, Union
from .plan import Array, Monomial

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
    folds: Mapping[Cell, Any] = field(default_factory=dict)
    """For each group, its sums within folds, whose `+` puts later rows after earlier ones."""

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
        common, totals, groups = self._plus(other, 1)
        if self.extents.cells is not self.totals[()].cells or other.extents.cells is not other.totals[()].cells:
            groups = self.extents.cells.united(other.extents.cells)
        extents = self.extents.merged(other.extents, groups, np.maximum)
        left_out = self.left_out.merged(other.left_out, self.left_out.cells.united(other.left_out.cells), np.add)
        effects, folds = _added(self.effects, other.effects), _added(self.folds, other.folds)
        return Sums(self.monomials, common, totals, extents, left_out, effects, folds)

    def __sub__(self, other: "Sums") -> "Sums":
        """Return the sums without some of their own rows, keeping the extents as bounds."""
        common, totals, _ = self._plus(other, -1)
        return Sums(self.monomials, common, totals, self.extents, self.left_out, self.effects)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sums) or self.monomials != other.monomials:
            return False
        if self.effects and other.effects and self.effects != other.effects:
            return False
        if self.folds and other.folds and self.folds != other.folds:
            return False
        return all(
            len(difference) == len(self.totals[factors]) == len(other.totals[factors]) and difference.is_zero()
            for factors, difference in self._plus(other, -1)[1].items()
        )

    def _plus(self, other: "Sums", sign: int) -> tuple[tuple[int, ...], dict[Factors, ByCell], Union]:
        """Return common denominators, the totals of self + sign · other in their units, and the groups of both."""
        common, totals, unions = tuple(map(math.lcm, self.denominators, other.denominators)), {}, {}
        for factors, own in self.totals.items():
            theirs = other.totals[factors]
            union = unions[factors] = own.cells.united(theirs.cells)
            scales = self._scales(common, factors, 1), other._scales(common, factors, sign)
            totals[factors] = own.plus(theirs, union, *scales)
        return common, totals, unions[()]

    def _scales(self, denominators: tuple[int, ...], factors: Factors, sign: int) -> list[int] | None:
        """Return what counts each total in finer units, with a sign, or None if nothing would change."""
        if (denominators == self.denominators and sign == 1) or not self.totals[factors]:
            return None
        ratios = [new // old for new, old in zip(denominators, self.denominators, strict=True)]
        return [sign * math.prod(map(ratios.__getitem__, monomial)) for monomial in self.monomials[factors]]

    def leaving_out(self, left_out: ByCell) -> "Sums":
        return Sums(self.monomials, self.denominators, self.totals, self.extents, left_out, self.effects, self.folds)

    def rows_left_out(self) -> list[int]:
        """Return the number of rows left out for each reason, over all groups."""
        if len(self.left_out) <= 1:
            return list(self.left_out.flat) or [0, 0, 0]
        return list(self.left_out.array().sum(axis=0).tolist())

    def denominator(self, monomial: Monomial) -> int:
        return math.prod(map(self.denominators.__getitem__, monomial))

    def total(self, monomial: Monomial) -> Fraction:
        """Return the sum of a monomial over all rows."""
        index = self.monomials[()].index(monomial)
        return Fraction(self.totals[()].pooled()[index], self.denominator(monomial))

    def extent(self, column: int) -> tuple[float, float, float]:
        """Return the least value, the greatest value and the noise of a column, in ungrouped sums."""
        low, high, noise = self.extents[()][3 * column : 3 * column + 3]
        return 0.0 - low, high, noise

    def range_of(self, column: int) -> tuple[float, float]:
        """Return the least and the greatest value of a column, over all groups."""
        return -self.extents.greatest(3 * column), self.extents.greatest(3 * column + 1)

    def of_group(self, group: Cell) -> "Sums":
        """Return the sums of one group, as if its rows had been summed alone."""
        totals, place = {}, self.totals[()].cells.place(group)
        if place < 0:
            raise KeyError(group)
        for factors, (order, bounds) in self._within_groups.items():
            part = self.totals[factors].take(order[bounds[place] : bounds[place + 1]])
            totals[factors] = ByCell(Keys(part.cells.levels[-len(factors) :], len(part)), part.flat)
        totals[()] = ByCell(ONE_CELL, self.totals[()].row(place))
        left_out = ByCell([()], self.left_out[group]) if group in self.left_out else NO_CELLS
        effects: dict[Cell, Any] = {(): self.effects[group]} if self.effects else {}
        folds: dict[Cell, Any] = {(): self.folds[group]} if self.folds else {}
        extents = ByCell([()], self.extents[group])
        return Sums(self.monomials, self.denominators, totals, extents, left_out, effects, folds)

    def pooled(self) -> "Sums":
        """Return the sums of all the groups together, without their factors."""
        whole = ByCell(ONE_CELL, self.totals[()].pooled())
        return Sums(self.monomials, self.denominators, {(): whole}, self.widest_extents())

    def widest_extents(self) -> ByCell:
        """Return the extents of all the groups together."""
        return ByCell([()], list(map(self.extents.greatest, range(self.extents.width))))

    def of_groups(self, places: Array) -> "Sums":
        """Return the sums of some of the groups, which have no factors, by their places."""
        return Sums(self.monomials, self.denominators, {(): self.totals[()].take(places)}, self.extents.take(places))

    @cached_property
    def _within_groups(self) -> dict[Factors, tuple[Array, Array]]:
        """For each set of factors, its cells in the order of their groups, and where each group's start."""
        groups, found = self.totals[()].cells, {}
        for factors in filter(None, self.totals):
            places = groups.places_of(self.totals[factors].cells.first(len(groups.levels)))
            order = np.argsort(places, kind="stable")
            found[factors] = order, np.searchsorted(places[order], np.arange(len(groups) + 1))
        return found


def _added(earlier: Mapping[Cell, Any], later: Mapping[Cell, Any]) -> dict[Cell, Any]:
    both = dict(earlier)
    for group, sums in later.items():
        both[group] = both[group] + sums if group in both else sums
    return both
