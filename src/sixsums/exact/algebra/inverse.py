"""What is needed of the inverse of a Gram matrix: exact solutions, and bounds on its diagonal."""

from collections.abc import Callable, Sequence
from operator import mul
from typing import Any, Protocol, TypeAlias

Matrix: TypeAlias = Sequence[Sequence[int]]

SMALL = 6
"""Up to this size, plain integers are quicker than FLINT."""


class Inverse(Protocol):
    @property
    def diagonal(self) -> list[tuple[int, int, int]]:
        """Return a lower bound, an upper bound and their denominator for each diagonal entry of the inverse."""

    def solve(self, right: Sequence[int]) -> tuple[list[int], int]:
        """Return the exact solution x of gram · x = right, as numerators over a positive denominator."""

    def bound(self, right: Sequence[int], square: int) -> tuple[list[int], list[int], int] | None:
        """Return lower and upper bounds on the solution x and, last, on square − x · right; and their denominator."""


def dot(left: Sequence[Any], right: Sequence[Any]) -> Any:
    """Return the dot product, without the initial 0 that would cost an array of integers a whole pass."""
    products = map(mul, left, right)
    return sum(products, next(products, 0))


def bareiss(gram: Sequence[Sequence[Any]], count: int) -> tuple[list[list[Any]], list[Any], Any]:
    """Sweep the first few columns by Bareiss's elimination, in which every division is exact.

    Returns the swept matrix, the pivots, and the matrix's denominator. The swept block is minus the inverse; beside it
    are the other columns' coefficients, and the rest is the Gram matrix of their residuals. Entries may be arrays or
    symbols, to do many matrices at once. After a pivot of zero the result means nothing.
    """
    matrix, pivots, previous = [list(row) for row in gram], [], 1
    for k, pivot_row in enumerate(matrix[:count]):
        pivots.append(pivot_row[k])
        pivot = pivot_row[k] + (pivot_row[k] == 0)
        for i, row in enumerate(matrix):
            for j in range(i + 1):
                if k not in (i, j):
                    entry = pivot * row[j] - pivot_row[i] * pivot_row[j]
                    row[j] = matrix[j][i] = entry // previous if k else entry
        pivot_row[k], previous = -previous, pivot
    return matrix, pivots, previous


class SmallInverse:
    def __init__(self, adjugate: list[list[int]], determinant: int) -> None:
        self._adjugate, self._determinant = adjugate, determinant
        self.diagonal = [(row[i], row[i], determinant) for i, row in enumerate(adjugate)]

    def solve(self, right: Sequence[int]) -> tuple[list[int], int]:
        return [dot(row, right) for row in self._adjugate], self._determinant

    def bound(self, right: Sequence[int], square: int) -> None:
        """Return None, since the exact solution of a small system is as quick as bounds on it."""


def invert(gram: Matrix) -> Inverse | None:
    """Return the inverse of a Gram matrix, or None if the matrix is singular."""
    if len(gram) <= SMALL:
        swept, pivots, determinant = bareiss(gram, len(gram))
        return SmallInverse([[-entry for entry in row] for row in swept], determinant) if all(pivots) else None
    from .bordered import bordered_inverse
    from .large import LargeInverse, is_regular

    return bordered_inverse(gram) or (LargeInverse(gram) if is_regular(gram) else None)


def rounded_diagonal(inverse: Inverse, index: int, rounded: Callable[[int, int], Any]) -> Any:
    """Return a monotone function of a diagonal entry, which is solved for exactly only if its bounds round apart."""
    low, high, denominator = inverse.diagonal[index]
    value = rounded(low, denominator)
    if low is high or value == rounded(high, denominator):
        return value
    numerators, denominator = inverse.solve([int(i == index) for i in range(len(inverse.diagonal))])
    return rounded(numerators[index], denominator)
