"""New columns that are linear combinations of those of some moments."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from ..caching import cached_property
from ..exact.algebra.rounding import ratio
from ..exact.algebra.solve import Noise
from ..exact.sums.plan import Array, Monomial
from .products import Products

Combination: TypeAlias = Mapping[int, Fraction]
"""The multiple of each column that has one, by the column's position."""


def column_alone(column: int) -> Combination:
    return {column: Fraction(1)}


def summed(parts: Iterable[tuple[Fraction, Combination]]) -> Combination:
    """Return the sum of some combinations, each times a factor."""
    total: dict[int, Fraction] = defaultdict(Fraction)
    for factor, combination in parts:
        for column, value in combination.items():
            total[column] += factor * value
    return {column: value for column, value in total.items() if value}


def dense(combination: Combination, width: int) -> list[Fraction]:
    return [combination.get(column, Fraction(0)) for column in range(width)]


class Combined(Products):
    """The moments of the combinations. The totals of the rows, such as their weight, are those of the source."""

    def __init__(self, source: Products, combinations: Sequence[Combination], names: Sequence[str]) -> None:
        super().__init__(source.layout, source.sums, (), names)
        self.source = source
        self.multiples: list[dict[int, int]] = []
        """Each new column's whole numbers, as a combination of those of the source."""
        self.divisors, self.divisor = [], source.divisor
        for combination in combinations:
            numerators, divisor = source.select(list(combination)).in_whole_numbers(list(combination.values()), -1)
            self.multiples.append(dict(zip(combination, numerators, strict=True)))
            self.divisors.append(divisor)
        self.gram = self._of_rows(self._of_rows(np.array(source.gram, object)).T).tolist()

    def _of_rows(self, matrix: Array) -> Array:
        """Return the combinations of a matrix's rows. Most are one row, so a full product would be wasteful."""
        rows = np.zeros((len(self.multiples), matrix.shape[1]), object)
        for row, multiples in zip(rows, self.multiples, strict=True):
            for column, value in multiples.items():
                row += matrix[column] * value
        return rows

    def total_of(self, monomial: Monomial) -> Fraction:
        return self.source.total_of(monomial)


class CombinedNoise:
    """The noise of the combinations, from that of their source."""

    def __init__(self, moments: Combined, noise: Noise) -> None:
        self._moments, self._noise = moments, noise

    def energy(self, combination: Mapping[int, int]) -> Fraction:
        in_source = Counter[int]()
        for row, factor in combination.items():
            in_source.update({column: factor * value for column, value in self._moments.multiples[row].items()})
        return self._noise.energy(in_source)

    @cached_property
    def shares(self) -> list[float]:
        # By Cauchy and Schwarz, (Σ aᵢ)² ≤ m Σ aᵢ² for the m combinations that a column of the source is in.
        moments, source, shares = self._moments, self._moments.source.gram, self._noise.shares
        uses = Counter(column for multiples in moments.multiples for column in multiples)
        return [
            sum(
                uses[column] * shares[column] * ratio(value**2 * source[column][column], moments.gram[row][row] or 1)
                for column, value in multiples.items()
                if shares[column]
            )
            for row, multiples in enumerate(moments.multiples)
        ]
