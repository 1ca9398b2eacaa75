"""Sums over pairs of rows that lie near each other, taken a stretch of rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...exact.algebra.blas import single_threaded
from ...exact.sums.plan import Array


@dataclass(frozen=True)
class Lagged:
    """The value of `summed` for some consecutive rows, with enough of their ends to join them to their neighbours."""

    summed: Callable[[Array], Array]
    """Sums over the pairs that are at most `reach` apart. Its argument has a column for each row."""
    reach: int
    total: Array
    head: Array
    tail: Array
    cells = 1

    @classmethod
    def of(cls, values: Array, summed: Callable[[Array], Array], reach: int) -> "Lagged":
        with single_threaded():
            return cls(summed, reach, summed(values), values[:, :reach].copy(), _last(values, reach))

    def __add__(self, later: "Lagged") -> "Lagged":
        with single_threaded():
            seam = self.summed(np.hstack([self.tail, later.head])) - self.summed(self.tail) - self.summed(later.head)
        head, tail = np.hstack([self.head, later.head]), np.hstack([self.tail, later.tail])
        return Lagged(
            self.summed, self.reach, self.total + later.total + seam, head[:, : self.reach], _last(tail, self.reach)
        )


def _last(values: Array, count: int) -> Array:
    return values[:, max(values.shape[1] - count, 0) :].copy()
