"""The sums of a model: an immutable value whose `+` serves streaming, threads, merging and clusters alike."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from operator import add, mul
from typing import TypeAlias, TypeVar

from .plan import Monomial

Factors: TypeAlias = tuple[int, ...]
"""Some of the categorical columns, by position."""
Cell: TypeAlias = tuple[str, ...]
"""A level for each of some factors."""
Row = TypeVar("Row")


@dataclass(frozen=True, eq=False)
class Sums:
    """Every cell starts with the levels of its group; without grouping, the one group is ()."""

    monomials: Mapping[Factors, tuple[Monomial, ...]]
    """What is summed within the cells of each set of factors. The first monomial is (), which counts rows."""
    denominators: tuple[int, ...]
    """Column c is counted in units of 1 / denominators[c], which makes every total a whole number."""
    totals: Mapping[Factors, Mapping[Cell, list[int]]]
    extents: Mapping[Cell, list[float]]
    """For each group and column in turn: minus the least value, the greatest value, and the noise."""
    left_out: Mapping[Cell, list[int]]
    """For each group, the rows not summed, counted by reason."""

    @classmethod
    def empty(cls, monomials: Mapping[Factors, tuple[Monomial, ...]], columns: int) -> "Sums":
        return cls(monomials, (1,) * columns, {factors: {} for factors in monomials}, {}, {})

    def __add__(self, other: "Sums") -> "Sums":
        common = tuple(map(math.lcm, self.denominators, other.denominators))
        totals = {
            factors: _merged(self._counted_in(common, factors), other._counted_in(common, factors), add)
            for factors in self.monomials
        }
        extents, left_out = _merged(self.extents, other.extents, max), _merged(self.left_out, other.left_out, add)
        return Sums(self.monomials, common, totals, extents, left_out)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sums) or self.monomials != other.monomials:
            return False
        common = tuple(map(math.lcm, self.denominators, other.denominators))
        return all(self._counted_in(common, key) == other._counted_in(common, key) for key in self.monomials)

    def _counted_in(self, denominators: tuple[int, ...], factors: Factors) -> Mapping[Cell, list[int]]:
        if denominators == self.denominators or not self.totals[factors]:
            return self.totals[factors]
        ratios = [new // old for new, old in zip(denominators, self.denominators, strict=True)]
        scales = [math.prod(map(ratios.__getitem__, monomial)) for monomial in self.monomials[factors]]
        return {cell: list(map(mul, row, scales)) for cell, row in self.totals[factors].items()}

    def leaving_out(self, left_out: Mapping[Cell, list[int]]) -> "Sums":
        return Sums(self.monomials, self.denominators, self.totals, self.extents, left_out)

    def rows_left_out(self) -> list[int]:
        """By reason, over all groups."""
        return [sum(counts) for counts in zip([0, 0, 0], *self.left_out.values(), strict=True)]

    def denominator(self, monomial: Monomial) -> int:
        return math.prod(map(self.denominators.__getitem__, monomial))

    def total(self, monomial: Monomial) -> Fraction:
        """The sum of a monomial over all rows."""
        index = self.monomials[()].index(monomial)
        return Fraction(sum(row[index] for row in self.totals[()].values()), self.denominator(monomial))

    def extent(self, column: int) -> tuple[float, float, float]:
        """The least value, the greatest value and the noise of a column, in ungrouped sums."""
        low, high, noise = self.extents[()][3 * column : 3 * column + 3]
        return 0.0 - low, high, noise

    def by_group(self, width: int) -> Iterator[tuple[Cell, "Sums"]]:
        """Each group with its own sums, where `width` levels name a group."""
        parts: dict[Cell, dict[Factors, dict[Cell, list[int]]]] = {
            group: {factors: {} for factors in self.monomials} for group in {**self.extents, **self.left_out}
        }
        for factors, cells in self.totals.items():
            for cell, row in cells.items():
                parts[cell[:width]][factors][cell[width:]] = row
        for group, totals in parts.items():
            extents: dict[Cell, list[float]] = {(): self.extents[group]} if group in self.extents else {}
            left_out: dict[Cell, list[int]] = {(): self.left_out[group]} if group in self.left_out else {}
            yield group, Sums(self.monomials, self.denominators, totals, extents, left_out)


def _merged(
    left: Mapping[Cell, list[Row]], right: Mapping[Cell, list[Row]], combine: Callable[[Row, Row], Row]
) -> Mapping[Cell, list[Row]]:
    if not left or not right:
        return left or right
    merged = dict(left)
    for cell, row in right.items():
        merged[cell] = list(map(combine, left[cell], row)) if cell in left else row
    return merged
