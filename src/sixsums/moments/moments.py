"""A labelled exact Gram matrix."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from ..exact.algebra.solve import block
from ..exact.sums.plan import Array

Ratio: TypeAlias = tuple[Any, Any]
"""An exact value as a numerator and a denominator, not reduced. The denominator is zero where it is undefined."""


class Moments:
    """Σ w·xᵢ·xⱼ for each pair of some columns.

    It is held in whole numbers: entry (i, j) is gram[i][j] / (divisors[i] · divisors[j] · divisor). For a batch of
    groups, each entry of `gram` is an array with a number for each group.
    """

    def __init__(self, names: Sequence[str], gram: Any, divisors: Sequence[int], divisor: int = 1) -> None:
        self.names, self.gram, self.divisors, self.divisor = names, gram, divisors, divisor

    def product(self, i: int, j: int) -> Fraction:
        return Fraction(self.gram[i][j], self.divisors[i] * self.divisors[j] * self.divisor)

    @property
    def bits(self) -> int:
        """The length of the longest whole number, which bounds how many bits a difference of them can cancel."""
        return max((row[k].bit_length() for k, row in enumerate(self.gram)), default=0)

    def __add__(self, other: "Moments") -> "Moments":
        if self.names != other.names:
            raise ValueError("Only moments of the same columns add up.")
        divisors, divisor = list(map(math.lcm, self.divisors, other.divisors)), math.lcm(self.divisor, other.divisor)
        gram = sum(part._counted_in(divisors, divisor) for part in (self, other))
        return Moments(self.names, np.asarray(gram).tolist(), divisors, divisor)

    def __sub__(self, other: "Moments") -> "Moments":
        return self + other.times(Fraction(-1))

    def _counted_in(self, divisors: Sequence[int], divisor: int) -> Array:
        factors = np.array([new // old for new, old in zip(divisors, self.divisors, strict=True)], object)
        return np.asarray(self._array() * np.outer(factors, factors) * (divisor // self.divisor))

    def _array(self) -> Array:
        return np.array(self.gram, object).reshape(len(self.names), len(self.names))

    def times(self, factor: Fraction) -> "Moments":
        gram = self.gram if factor.numerator == 1 else (self._array() * factor.numerator).tolist()
        return Moments(self.names, gram, self.divisors, self.divisor * factor.denominator)

    def select(self, columns: Sequence[int]) -> "Moments":
        names, divisors = [self.names[k] for k in columns], [self.divisors[k] for k in columns]
        return Moments(names, block(self.gram, columns), divisors, self.divisor)

    def partial_out(self, count: int) -> "Moments":
        """Return the moments of the later columns' residuals on the first few, which must be independent."""
        import flint

        rest = self.select(range(count, len(self.names)))
        if not count:
            return rest
        border = flint.fmpz_mat([row[count:] for row in self.gram[:count]])
        slopes, denominator = flint.fmpz_mat(block(self.gram, range(count))).solve(border).numer_denom()
        gram = flint.fmpz_mat(rest.gram) * denominator - border.transpose() * slopes
        return Moments(
            rest.names, [list(map(int, row)) for row in gram.tolist()], rest.divisors, self.divisor * int(denominator)
        )

    def quadratic_form(self, left: Sequence[Fraction], right: Sequence[Fraction]) -> Fraction:
        """Return leftᵀ · M · right."""
        (a, below_a), (b, below_b) = self.in_whole_numbers(left, -1), self.in_whole_numbers(right, -1)
        total = np.array(a, object) @ self._array() @ np.array(b, object)
        return Fraction(int(total), below_a * below_b * self.divisor)

    def in_whole_numbers(self, vector: Sequence[Fraction], power: int) -> tuple[list[int], int]:
        """Return a vector times a power of the divisors, as numerators over one denominator."""
        scaled = [value * Fraction(divisor) ** power for value, divisor in zip(vector, self.divisors, strict=True)]
        denominator = math.lcm(*(value.denominator for value in scaled))
        return [value.numerator * (denominator // value.denominator) for value in scaled], denominator

    def balls(self) -> Array:
        """Return the matrix in balls. Call it within `precision`."""
        import flint

        units = np.array([1 / flint.arb(divisor) for divisor in self.divisors], object)
        return np.asarray(self._array() * (units / self.divisor) * units[:, None])

    @classmethod
    def of_balls(cls, names: Sequence[str], balls: Array) -> "Moments":
        """Return the middles of a symmetric matrix of balls."""
        parts = [
            [[int(part) for part in balls[max(i, j), min(i, j)].mid().man_exp()] for j in range(len(names))]
            for i in range(len(names))
        ]
        lowest = min(0, *(exponent for row in parts for _, exponent in row))
        gram = [[mantissa << (exponent - lowest) for mantissa, exponent in row] for row in parts]
        return cls(names, gram, [1] * len(names), 1 << -lowest)

    @classmethod
    def of_numbers(cls, names: Sequence[str], matrix: Any) -> "Moments":
        """Return a symmetric matrix of floats or fractions."""
        entries = [[Fraction(matrix[max(i, j)][min(i, j)]) for j in range(len(names))] for i in range(len(names))]
        divisor = math.lcm(*(entry.denominator for row in entries for entry in row))
        return cls(names, [[int(entry * divisor) for entry in row] for row in entries], [1] * len(names), divisor)

    def stored(self) -> tuple[list[list[int]], Sequence[int], Fraction]:
        """Return what a saved model keeps: the lower triangle, the divisors, and a factor on the whole."""
        return [list(row[: k + 1]) for k, row in enumerate(self.gram)], self.divisors, Fraction(1, self.divisor)

    @classmethod
    def restored(cls, lower: list[list[int]], divisors: Sequence[int], factor: Fraction) -> "Moments":
        gram = [[lower[max(i, j)][min(i, j)] for j in range(len(lower))] for i in range(len(lower))]
        return cls([""] * len(gram), gram, divisors).times(factor)
