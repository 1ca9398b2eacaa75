"""Large Gram matrices, with FLINT. An exact inverse would take a hundred times as long as all of this."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import flint
import numpy as np

from ...caching import cached_property
from ..locks import ForkSafeLock
from ..sums.plan import Array
from .blas import single_threaded
from .inverse import Matrix

_PRIME = 2**62 - 57
_GUARD_BITS = 48
_FLOAT_START_ACCURACY = 72
_lock = ForkSafeLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Set the working precision of ball arithmetic, under a lock since FLINT keeps it for the whole process."""
    with _lock, flint.ctx.workprec(bits):
        yield


def likely_independent(gram: Matrix) -> list[int]:
    """Return the columns that do not depend on earlier ones modulo a prime, and so are certainly independent."""
    reduced, rank = flint.nmod_mat([[entry % _PRIME for entry in row] for row in gram], _PRIME).rref()
    pivots = [-1]
    for row in range(rank):
        pivots.append(next(column for column in range(pivots[-1] + 1, len(gram)) if reduced[row, column]))
    return pivots[1:]


def is_regular(gram: Matrix) -> bool:
    matrix = flint.fmpz_mat(gram)
    return bool(flint.nmod_mat(matrix, _PRIME).rank() == len(gram) or matrix.rank() == len(gram))


def solve(gram: Matrix, right: Sequence[int]) -> tuple[list[int], int]:
    numerators, denominator = flint.fmpz_mat(gram).solve(flint.fmpz_mat(len(right), 1, list(right))).numer_denom()
    return [int(entry) for entry in numerators.entries()], int(denominator)


def product(left: Array, right: Array) -> Array:
    """Return the matrix product of two arrays of balls or integers."""
    if not left.size or not right.size:
        return np.zeros((len(left), right.shape[1]), object)
    return _entries(flint.arb_mat(left.tolist()) * flint.arb_mat(right.tolist()))


def _entries(matrix: Any) -> Array:
    return np.fromiter(matrix.entries(), object).reshape(matrix.nrows(), matrix.ncols())


def _dense_inverse(matrix: Array, accuracy: int) -> Array:
    """Return balls that hold the inverse of a matrix G, refined from float64's where that is accurate enough.

    With float64's inverse X and R = 1 − GX, G⁻¹ = X + XR + G⁻¹R², where the last term is tiny and is bounded.
    """
    size, balls = len(matrix), flint.arb_mat(matrix.tolist())
    if size >= 16 and accuracy <= _FLOAT_START_ACCURACY:
        with np.errstate(all="ignore"), suppress(OverflowError, np.linalg.LinAlgError), single_threaded():
            floats = matrix.astype(float)
            scales = np.ldexp(1.0, -(np.frexp(floats.diagonal())[1] // 2))
            scales = np.outer(scales, scales)
            guess = np.linalg.inv(floats * scales)
            start = flint.arb_mat((guess * scales).tolist())
            residual = 1 - balls * start
            # With G scaled to a unit diagonal, and in the norm of row sums; the factors of 2 cover their rounding.
            sizes = np.array([float(entry.abs_upper()) for entry in residual.entries()]).reshape(size, size)
            shortfall = 2 * (sizes * scales / scales.diagonal()).sum(axis=1).max()
            radius = 4 * np.abs(guess).sum(axis=1).max() * shortfall**2 + 2.0**-200
            if radius < 2.0 ** -(accuracy + 2) and scales.min() > 1e-200:
                doubt = flint.arb_mat(scales.tolist()) * flint.arb(0, radius)
                return _entries(start + start * residual + doubt)
    return _entries(balls.inv())


def _ball_inverse(matrix: Array, accuracy: int) -> Array:
    """Return balls that hold the inverse, with orthogonal columns, such as a factor's, inverted entry by entry."""
    size = len(matrix)
    linked, blocked, chosen = ~(matrix == 0), np.zeros(size, bool), np.zeros(size, bool)
    for column in np.argsort(linked.sum(axis=1), kind="stable"):
        if not blocked[column]:
            chosen[column] = True
            blocked |= linked[column]
    if size < 32 or 4 * chosen.sum() < size:
        return _dense_inverse(matrix, accuracy) if size else matrix
    lone, rest = np.flatnonzero(chosen), np.flatnonzero(~chosen)
    reciprocals, border = flint.arb(1) / matrix[lone, lone], matrix[np.ix_(lone, rest)]
    slopes = border * reciprocals[:, None]
    corner = _ball_inverse(matrix[np.ix_(rest, rest)] - product(border.T, slopes), accuracy)
    side = product(slopes, corner)
    inverse = np.empty((size, size), object)
    inverse[np.ix_(rest, rest)], inverse[np.ix_(lone, lone)] = corner, product(side, slopes.T)
    inverse[np.ix_(lone, rest)], inverse[np.ix_(rest, lone)] = -side, -side.T
    inverse[lone, lone] += reciprocals
    return inverse


def ball_inverse(gram: Matrix, accuracy: int) -> tuple[Array, int]:
    """Return balls that hold a regular matrix's inverse, its diagonal to `accuracy` bits; and the precision used."""
    bits, matrix = accuracy + _GUARD_BITS, np.array(gram, object).reshape(len(gram), len(gram))
    while True:
        with precision(bits):
            try:
                inverse = _ball_inverse(matrix, bits - _GUARD_BITS)
                if all(entry.rel_accuracy_bits() >= accuracy for entry in inverse.diagonal()):
                    return inverse, bits
            except ZeroDivisionError:
                pass
        bits *= 2


def bounds_of(balls: Iterable[Any]) -> tuple[list[int], list[int], int]:
    """Return whole lower and upper bounds on some balls, and their common denominator."""
    parts = [[int(part) for part in flint.arb(ball).mid_rad_10exp()] for ball in balls]
    lowest = min(0, *(exponent for _, _, exponent in parts))
    scaled = [(middle, radius, 10 ** (exponent - lowest)) for middle, radius, exponent in parts]
    return [(m - r) * scale for m, r, scale in scaled], [(m + r) * scale for m, r, scale in scaled], 10**-lowest


class LargeInverse:
    def __init__(self, gram: Matrix) -> None:
        self._gram = gram

    @cached_property
    def _balls(self) -> tuple[Array, int]:
        return ball_inverse(self._gram, _FLOAT_START_ACCURACY)

    @cached_property
    def diagonal(self) -> list[tuple[int, int, int]]:
        lows, highs, denominator = bounds_of(self._balls[0].diagonal())
        return [(low, high, denominator) for low, high in zip(lows, highs, strict=True)]

    def solve(self, right: Sequence[int]) -> tuple[list[int], int]:
        return solve(self._gram, right)

    def bound(self, right: Sequence[int], square: int) -> tuple[list[int], list[int], int]:
        (inverse, bits), column = self._balls, np.array(right, object)
        with precision(bits):
            solution = product(inverse, column[:, None])[:, 0]
            return bounds_of([*solution, square - solution @ column])
