"""The middle of a sandwich, in whole numbers: written out, or as Σ s sᵀ over many short vectors s.

A category of 1,000 levels has a million entries there, but its clusters' scores are at most as many as its rows.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple

import flint
import numpy as np

from ...caching import cached_property
from ..sums.plan import Array
from .blas import single_threaded
from .inverse import Matrix

_ENTRIES_AT_ONCE = 1 << 20


class Sparse(NamedTuple):
    """One entry of each of the vectors that have it."""

    vectors: Array
    """Distinct positions among the vectors."""
    values: Array
    """Python's integers."""


class Written:
    def __init__(self, rows: Matrix) -> None:
        self._rows = rows
        self.diagonal = np.array([row[k] for k, row in enumerate(rows)], object)

    def times(self, balls: Array) -> Array:
        """Return the product with some columns of balls. Call it within `precision`."""
        rows, size = self._rows, len(self._rows)
        if balls.size and sum(row.count(0) for row in rows) < 0.9 * size**2:
            return np.array((flint.arb_mat(flint.fmpz_mat(rows)) * flint.arb_mat(balls.tolist())).tolist(), object)
        found = np.empty(balls.shape, object)
        for k, row in enumerate(rows):
            used = list(compress(range(size), row))
            found[k] = np.array([row[column] for column in used], object) @ balls[used]
        return found

    def correlations(self, chosen: list[int]) -> Array:
        """Return some rows and columns in float64, scaled to a diagonal of ones wherever that is not zero."""
        lengths = _lengths(self.diagonal[chosen] << 128)
        block = np.array(self._rows, object)[np.ix_(chosen, chosen)]
        return np.asarray(((block << 128) / np.outer(lengths, lengths)).astype(float))


class OuterProducts(Sequence[list[int]]):
    """factor · Σ s sᵀ over `count` vectors. It has the methods of `Written`, and writes its rows only if asked."""

    def __init__(self, entries: Sequence[Sparse], count: int, factor: int) -> None:
        self._entries, self._count, self._factor = entries, count, factor
        self.held = sum(len(entry.vectors) for entry in entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, row: Any) -> Any:
        return self.rows[row]

    def __iter__(self) -> Iterator[list[int]]:
        return iter(self.rows)

    @cached_property
    def _squares(self) -> Array:
        return np.array([values @ values for _, values in self._entries], object)

    @property
    def diagonal(self) -> Array:
        return self._squares * self._factor

    def times(self, balls: Array) -> Array:
        # Whole numbers multiply several times as fast as balls, and |Mᵢⱼ| ≤ lengthᵢ · lengthⱼ bounds their rounding.
        lengths = _lengths(self._squares) + 1
        shares = lengths @ np.abs(balls) / flint.arb(lengths.sum())
        units = np.array([_power_below(share) for share in shares], object)
        scaled = balls / units
        wholes = np.frompyfunc(_whole_part, 1, 1)(scaled)
        doubts = np.array([flint.arb(0, total.upper()) for total in lengths @ np.abs(scaled - wholes)], object)
        projections = np.zeros((self._count, len(units)), object)
        for (vectors, values), row in zip(self._entries, wholes, strict=True):
            for k in np.flatnonzero(row):
                projections[vectors, k] += values * row[k]
        found = np.array([values @ projections[vectors] for vectors, values in self._entries], object)
        return np.asarray((found + np.outer(lengths, doubts)) * (units * self._factor))

    def correlations(self, chosen: list[int]) -> Array:
        from scipy.sparse import csr_array

        entries, lengths = [self._entries[k] for k in chosen], _lengths(self._squares[chosen] << 128)
        floats = [(own.values / length).astype(float) * 2.0**64 for own, length in zip(entries, lengths, strict=True)]
        places, ends = np.concatenate([own.vectors for own in entries]), np.cumsum([0, *map(len, floats)])
        matrix = csr_array((np.concatenate(floats), places, ends), (len(chosen), self._count))
        if 20 * matrix.nnz < len(chosen) * self._count:
            return np.asarray((matrix @ matrix.T).toarray())
        with single_threaded():
            full = matrix.toarray()
            return np.asarray(full @ full.T)

    @cached_property
    def rows(self) -> list[list[int]]:
        size, counts = len(self), [len(entry.vectors) for entry in self._entries]
        vectors, values = map(np.concatenate, zip(*self._entries, strict=True))
        order = np.argsort(vectors, kind="stable")
        listed = vectors[order], np.repeat(np.arange(size), counts)[order], values[order]
        # FLINT multiplies a pair, zeros and all, about 25 times as fast as Python does, and Python needs only half.
        is_sparse = 25 * int((np.bincount(vectors) ** 2).sum()) < self._count * size**2
        total = _pair_by_pair(*listed, size) if is_sparse else _as_matrices(*listed, size, self._count)
        rows: list[list[int]] = (total if self._factor == 1 else total * self._factor).tolist()
        return rows


def middle_of(gram: Any) -> Written | OuterProducts:
    return gram if isinstance(gram, OuterProducts) else Written(gram)


def _lengths(squares: Array) -> Array:
    return np.array([math.isqrt(square) or 1 for square in squares], object)


def _power_below(size: Any) -> Any:
    """Return the power of two that is as far below a ball's size as the working precision reaches."""
    mantissa, exponent = map(int, size.upper().man_exp())
    return flint.arb(2) ** (mantissa.bit_length() + exponent - flint.ctx.prec)


def _whole_part(ball: Any) -> int:
    mantissa, exponent = map(int, ball.mid().man_exp())
    return mantissa << exponent if exponent >= 0 else mantissa >> -exponent


def _pair_by_pair(vectors: Array, places: Array, values: Array, size: int) -> Array:
    """Return Σ s sᵀ from a list of entries, in the order of their vectors and then of their places."""
    upper, firsts, gap = np.zeros((size, size), object), np.arange(len(vectors)), 0
    while len(firsts):
        np.add.at(upper, (places[firsts], places[firsts + gap]), values[firsts] * values[firsts + gap])
        gap += 1
        firsts = firsts[firsts + gap < len(vectors)]
        firsts = firsts[vectors[firsts] == vectors[firsts + gap]]
    return np.where(np.tri(size, dtype=bool), upper.T, upper)


def _as_matrices(vectors: Array, places: Array, values: Array, size: int, count: int) -> Array:
    total, step = flint.fmpz_mat(size, size), min(max(_ENTRIES_AT_ONCE // size, 1), count)
    for start, stop in pairwise(np.searchsorted(vectors, range(0, count + step, step))):
        block = np.zeros((step, size), object)
        block[vectors[start:stop] % step, places[start:stop]] = values[start:stop]
        matrix = flint.fmpz_mat(step, size, block.ravel().tolist())
        total += matrix.transpose() * matrix
    return np.fromiter(map(int, total.entries()), object).reshape(size, size)
