"""The normal equations of many fits at once. Each entry of their Gram matrix is a symbol, or an array of integers."""

from collections.abc import Sequence
from typing import Any

from ..algebra.inverse import SmallInverse, bareiss
from ..algebra.solve import Relation, Values
from ..kernel.tape_fields import RECIPROCAL
from .tape import Symbol, Tape


class BatchSolution:
    """A solution that keeps every column. Where one of its pivots is zero, it means nothing."""

    def __init__(self, gram: Sequence[Sequence[Any]], origins: Sequence[Any] = ()) -> None:
        """With `origins`, the first column is the constant, and each of the others is less its origin."""
        size, last = len(gram) - 1, gram[-1][-1]
        self.pivots: list[Any]
        if isinstance(last, Symbol) and last.tape.in_balls:
            self._swept, self.pivots, self._denominator = _gauss(last.tape, gram, origins), [], 1
        else:
            self._swept, self.pivots, self._denominator = bareiss(gram, size)
        self.kept, self.dependent = list(range(size)), dict[int, Relation]()
        self.inverse = SmallInverse([[-entry for entry in row[:size]] for row in self._swept[:size]], self._denominator)

    def values(self) -> Values:
        *numerators, rss = self._swept[-1]
        return Values(numerators, rss, self._denominator)

    def bounds(self) -> None:
        return None


def _gauss(tape: Tape, gram: Sequence[Sequence[Any]], origins: Sequence[Any]) -> list[list[Any]]:
    """Sweep all the columns but the last, as `bareiss` does, but with true division, under which balls grow less."""
    matrix = [list(row) for row in gram]
    for k, pivot_row in enumerate(matrix[:-1]):
        reciprocal = tape.apply(RECIPROCAL, pivot_row[k])
        scaled = [entry * reciprocal for entry in pivot_row]
        for i, row in enumerate(matrix):
            for j in range(i + 1):
                if k not in (i, j):
                    row[j] = matrix[j][i] = row[j] - pivot_row[i] * scaled[j]
        for i, row in enumerate(matrix):
            # Once the constant is swept, its row has the means, and nothing else depends on the origins.
            row[k] = pivot_row[i] = scaled[i] + origins[i] if origins and not k else scaled[i]
        pivot_row[k] = -reciprocal
    return matrix
