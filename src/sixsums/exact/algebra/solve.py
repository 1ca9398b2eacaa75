"""The normal equations XᵀX b = Xᵀy, solved in whole numbers, with dependent columns left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Protocol

from .inverse import SMALL, Inverse, Matrix, dot, invert
from .rounding import ratio


class Noise(Protocol):
    """How far rounding in the stored data can move a combination of columns."""

    def energy(self, combination: Mapping[int, int]) -> Fraction:
        """Return the squared length by which Σ cᵢ · column i is uncertain."""

    @property
    def shares(self) -> Sequence[float]:
        """Return numbers kᵢ with energy(c) ≤ Σ kᵢ cᵢ² ‖column i‖² for every c."""


class NoNoise:
    """A noise of zero, under which only exactly dependent columns are dropped."""

    def __init__(self, columns: int) -> None:
        self.shares = [0.0] * columns

    def energy(self, combination: Mapping[int, int]) -> Fraction:
        return Fraction(0)


@dataclass(frozen=True)
class Relation:
    combination: dict[int, int]
    """Σ cᵢ · column i is zero, or lost in the noise. The dependent column's own c is positive."""
    exact: bool


class Values(NamedTuple):
    numerators: list[int]
    """The numerator of each kept coefficient."""
    rss: int
    denominator: int
    """The denominator of both the coefficients and the residual sum of squares."""


class Solution(NamedTuple):
    gram: Matrix
    kept: list[int]
    inverse: Inverse
    """The inverse of the Gram matrix of the kept columns."""
    dependent: dict[int, Relation]

    def values(self) -> Values:
        return regress(self.gram, self.kept, self.inverse, len(self.gram) - 1)

    def bounds(self) -> tuple[Values, Values] | None:
        """Return lower and upper bounds on the values, or None if they would be no quicker or leave a sign open."""
        found = self.inverse.bound([self.gram[-1][column] for column in self.kept], self.gram[-1][-1])
        if found is None:
            return None
        (*lows, least), (*highs, most), denominator = found
        # Bounds on either side of zero may both underflow, and -0.0 == 0.0 would hide that they differ.
        if least <= 0 or any(low < 0 <= high for low, high in zip(lows, highs, strict=True)):
            return None
        return Values(lows, least, denominator), Values(highs, most, denominator)


def solve(gram: Matrix, noise: Noise) -> Solution:
    """Return the least-squares solution from the Gram matrix of the columns and, last, the response."""
    search = _Search(gram, noise)
    kept = search.independent(list(range(len(gram) - 1)))
    inverse = search.inverse(kept)
    assert inverse is not None
    return Solution(gram, kept, inverse, search.dependent)


def regress(gram: Matrix, columns: Sequence[int], inverse: Inverse, target: int) -> Values:
    """Return the exact coefficients and residual sum of squares of the column `target` on some others."""
    right = [gram[target][column] for column in columns]
    numerators, denominator = inverse.solve(right)
    return Values(numerators, gram[target][target] * denominator - dot(numerators, right), denominator)


def block(gram: Matrix, columns: Sequence[int]) -> Matrix:
    if len(columns) > SMALL and list(columns) == list(range(len(columns))):
        return [list(row[: len(columns)]) for row in gram[: len(columns)]]
    return [list(map(gram[row].__getitem__, columns)) for row in columns]


class _Search:
    """A search that keeps each column unless its residual on the kept columns before it is within the noise.

    Testing every column would take a solve each. But let risk = Σ kᵢ ‖column i‖² (XᵀX)⁻¹ᵢᵢ. A new column with
    residual r = Σ cᵢ · column i raises it by Σ kᵢ cᵢ² ‖column i‖² / ‖r‖², which is at least 1 if the column is
    to be dropped. So a run of columns that raises the risk by less than 1 is kept whole.
    """

    def __init__(self, gram: Matrix, noise: Noise) -> None:
        self._gram, self._noise = gram, noise
        self._inverses: dict[tuple[int, ...], Inverse | None] = {}
        self.dependent: dict[int, Relation] = {}

    def inverse(self, columns: list[int]) -> Inverse | None:
        key = tuple(columns)
        if key not in self._inverses:
            if len(self._inverses) >= 4:
                del self._inverses[next(iter(self._inverses))]
            self._inverses[key] = invert(block(self._gram, columns))
        return self._inverses[key]

    def independent(self, columns: list[int]) -> list[int]:
        if len(columns) > SMALL and (kept := self._by_modular_guess(columns)) is not None:
            return kept
        self.dependent = {}
        return self._extend([], columns)

    def _by_modular_guess(self, columns: list[int]) -> list[int] | None:
        """Return the columns to keep if a guess modulo a prime proves right, and otherwise None.

        The guess is usually right when all dependence is exact, as between nested factors.
        """
        from .bordered import bordered_inverse
        from .large import LargeInverse, likely_independent

        whole = block(self._gram, columns)
        inverse: Inverse | None = bordered_inverse(whole)
        kept = columns if inverse else likely_independent(whole)
        if not inverse:
            own = block(self._gram, kept)
            inverse = invert(own) if len(kept) <= SMALL else bordered_inverse(own) or LargeInverse(own)
        self._inverses[tuple(kept)] = inverse
        if not self._risk(kept) < 0.5:
            return None
        for column in sorted(set(columns) - set(kept)):
            if not self._depends(kept, column) or max(self.dependent[column].combination) > column:
                return None
        return kept

    def _risk(self, columns: list[int]) -> float:
        inverse = self.inverse(columns)
        if inverse is None:
            return float("inf")
        shares = self._noise.shares
        if not any(shares):
            return 0.0
        return sum(
            shares[column] * ratio(self._gram[column][column] * high, denominator)
            for column, (_, high, denominator) in zip(columns, inverse.diagonal, strict=True)
            if shares[column]
        )

    def _extend(self, kept: list[int], candidates: list[int]) -> list[int]:
        risk = self._risk(kept + candidates)
        # The margins cover the rounding of the risk itself.
        if risk < 0.5 or (risk < 1e9 and risk - self._risk(kept) < 0.5):
            return kept + candidates
        if len(candidates) == 1:
            return kept if self._depends(kept, candidates[0]) else kept + candidates
        half = len(candidates) // 2
        return self._extend(self._extend(kept, candidates[:half]), candidates[half:])

    def _depends(self, kept: list[int], column: int) -> bool:
        if not self._gram[column][column]:
            self.dependent[column] = Relation({column: 1}, exact=True)
            return True
        inverse = self.inverse(kept)
        assert inverse is not None
        numerators, residual, denominator = regress(self._gram, kept, inverse, column)
        combination = {index: -value for index, value in zip(kept, numerators, strict=True) if value}
        combination[column] = denominator
        if residual and residual * denominator > self._noise.energy(combination):
            return False
        self.dependent[column] = Relation(combination, exact=not residual)
        return True
