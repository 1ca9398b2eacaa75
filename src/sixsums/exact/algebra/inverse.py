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


def adjugate(gram: Sequence[Sequence[Any]]) -> tuple[list[list[Any]], Any]:
    """Return the adjugate and the determinant, by Bareiss's elimination, in which every division is exact.

    Entries may be arrays of integers, to do many matrices at once. The determinant is 0 if any pivot is.
    """
    # Sweeping keeps the matrix symmetric, and ends with minus the adjugate.
    matrix, previous, regular = [list(row) for row in gram], 1, True
    for k, pivot_row in enumerate(matrix):
        singular = pivot_row[k] == 0
        pivot, regular = pivot_row[k] + singular, regular ^ (regular & singular)
        for i, row in enumerate(matrix):
            for j in range(i + 1):
                if k not in (i, j):
                    entry = pivot * row[j] - pivot_row[i] * pivot_row[j]
                    row[j] = matrix[j][i] = entry // previous if k else entry
        pivot_row[k], previous = -previous, pivot
    return [[-entry for entry in row] for row in matrix], previous * regular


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
        matrix, determinant = adjugate(gram)
        return SmallInverse(matrix, determinant) if determinant else None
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
