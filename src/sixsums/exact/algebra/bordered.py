"""A Gram matrix most of whose columns are orthogonal to each other, as those of a category's levels are.

With G = [[D, B], [Bᵀ, C]] and D diagonal, G⁻¹ = (D⁻¹ ⊕ 0) + U S⁻¹ Uᵀ, where U = [−D⁻¹B; 1] and S = C − BᵀD⁻¹B.
This is the elimination that absorbs an effect, and its work grows with the levels, not with their cube.
"""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import flint
import numpy as np

from ...caching import cached_property
from ..sums.plan import Array
from .inverse import Matrix
from .large import ball_inverse, bounds_of, is_regular, precision, product
from .middles import middle_of

FEWEST = 48
_ACCURACY = 256


def bordered_inverse(gram: Matrix) -> "BorderedInverse | None":
    """Return the inverse, or None if the matrix is singular or has no such shape."""
    size = len(gram)
    if size < FEWEST:
        return None
    lone, blocked = [], set[int]()
    zeros = [row.count(0) for row in gram]
    for column in sorted(range(size), key=zeros.__getitem__, reverse=True):
        if column not in blocked and gram[column][column]:
            lone.append(column)
            blocked.update(compress(range(size), gram[column]))
    if 4 * len(lone) < 3 * size:
        return None
    inverse = BorderedInverse(gram, lone)
    return inverse if is_regular(inverse.complement) else None


class _WithMiddle(NamedTuple):
    middle: Matrix
    accuracy: int
    reciprocals: Array
    """The diagonal of T (D⁻¹ ⊕ 0)."""
    scaled: Array
    """T U."""
    mixed: Array
    """M T U."""
    solved: Array
    """U S⁻¹."""
    bits: int


class BorderedInverse:
    _last: _WithMiddle | None = None

    def __init__(self, gram: Matrix, lone: list[int]) -> None:
        self._lone, self._rest = lone, sorted(set(range(len(gram))) - set(lone))
        self._pivots = np.array([gram[k][k] for k in lone], object)
        rows = np.array([gram[k] for k in self._rest], object).reshape(len(self._rest), len(gram))
        self._border, self._common = rows[:, lone], math.lcm(*set(self._pivots))
        self._shares = self._common // self._pivots
        explained = _whole_product(self._border * self._shares, self._border.T)
        self.complement: Matrix = (rows[:, self._rest] * self._common - explained).tolist()
        """S, times the common multiple of the pivots."""

    def solve(self, right: Sequence[int]) -> tuple[list[int], int]:
        given, found = np.array(right, object), np.empty(len(right), object)
        reduced = given[self._rest] * self._common - self._border @ (given[self._lone] * self._shares)
        solved = flint.fmpz_mat(self.complement).solve(flint.fmpz_mat(len(reduced), 1, reduced.tolist()))
        numerators, denominator = solved.numer_denom()
        of_rest, below = np.array(list(map(int, numerators.entries())), object), int(denominator)
        found[self._rest] = of_rest * self._common
        found[self._lone] = (given[self._lone] * below - of_rest @ self._border) * self._shares
        return found.tolist(), below * self._common

    def _parts(self, accuracy: int) -> tuple[Array, Array, Array, int]:
        """Return balls for the diagonal of D⁻¹ ⊕ 0, for U and for U S⁻¹; and the precision used."""
        corner, bits = ball_inverse(self.complement, accuracy)
        size, width = len(self._lone) + len(self._rest), len(self._rest)
        with precision(bits):
            reciprocals, sides = np.full(size, flint.arb(0), object), np.full((size, width), flint.arb(0), object)
            reciprocals[self._lone] = flint.arb(1) / self._pivots
            sides[self._lone] = -self._border.T * reciprocals[self._lone, None]
            sides[self._rest, range(width)] = flint.arb(1)
            return reciprocals, sides, product(sides, corner * self._common), bits

    @cached_property
    def _usual_parts(self) -> tuple[Array, Array, Array, int]:
        return self._parts(_ACCURACY)

    @cached_property
    def diagonal(self) -> list[tuple[int, int, int]]:
        reciprocals, sides, solved, bits = self._usual_parts
        with precision(bits):
            lows, highs, denominator = bounds_of(reciprocals + (sides * solved).sum(axis=1))
        return [(low, high, denominator) for low, high in zip(lows, highs, strict=True)]

    def ball_solution(self, right: Array) -> tuple[Array, int]:
        """Return balls for G⁻¹ · right, and the precision used. The exact solution can have a million digits."""
        reciprocals, sides, solved, bits = self._usual_parts
        with precision(bits):
            return reciprocals * right + solved @ (right @ sides), bits

    def bound(self, right: Sequence[int], square: int) -> tuple[list[int], list[int], int]:
        column = np.array(right, object)
        solution, bits = self.ball_solution(column)
        with precision(bits):
            return bounds_of([*solution, square - solution @ column])

    def _with_middle(self, middle: Matrix, above: Sequence[int], below: Sequence[int], accuracy: int) -> _WithMiddle:
        """The errors and F both need this, and it takes most of their time, so the last one is kept."""
        accuracy = 0 if 2 * accuracy < _ACCURACY else accuracy
        if not (last := self._last) or last.middle is not middle or last.accuracy != accuracy:
            reciprocals, sides, solved, bits = self._parts(accuracy + _ACCURACY) if accuracy else self._usual_parts
            with precision(bits):
                scales = np.array([flint.arb(a) / b for a, b in zip(above, below, strict=True)], object)
                scaled = sides * scales[:, None]
                mixed = middle_of(middle).times(scaled)
                self._last = last = _WithMiddle(middle, accuracy, reciprocals * scales, scaled, mixed, solved, bits)
        return last

    def sandwich_diagonal(
        self, middle: Matrix, above: Sequence[int], below: Sequence[int], accuracy: int
    ) -> tuple[Array, int]:
        """Return balls for the diagonal of G⁻¹ T M T G⁻¹, where T is diag(above / below); and the precision used."""
        *_, reciprocals, scaled, mixed, solved, bits = self._with_middle(middle, above, below, accuracy)
        with precision(bits):
            own = middle_of(middle).diagonal * reciprocals**2
            shared = 2 * reciprocals[:, None] * mixed + product(solved, product(scaled.T, mixed))
            return own + (shared * solved).sum(axis=1), bits

    def orthogonal_basis(
        self, middle: Matrix, above: Sequence[int], below: Sequence[int]
    ) -> tuple[list[int], Array, Array, int]:
        """Return the columns of D, balls for T Z and for M T Z, and the precision used.

        Z has the directions that are orthogonal to those columns, with ZᵀGZ = 1.
        """
        *_, scaled, mixed, solved, bits = self._with_middle(middle, above, below, 0)
        rest = solved[self._rest]
        root = np.zeros(rest.shape, object)
        with precision(bits):
            # This is Cholesky's factor of S⁻¹, a column at a time.
            for k in range(len(rest)):
                root[k:, k] = column = rest[:, 0] / rest[0, 0].sqrt()
                rest = rest[1:, 1:] - np.outer(column[1:], column[1:])
            return self._lone, product(scaled, root), product(mixed, root), bits


def _whole_product(left: Array, right: Array) -> Array:
    if not left.size:
        return np.zeros((len(left), len(left)), object)
    found = flint.fmpz_mat(left.tolist()) * flint.fmpz_mat(right.tolist())
    return np.array([list(map(int, row)) for row in found.tolist()], object)
