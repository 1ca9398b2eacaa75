"""A saved symmetric matrix for each group, held as sums so that the batched solver takes it."""

import math
from collections.abc import Sequence

from ..exact.sums import long_integers
from ..exact.sums.by_cell import ByCell
from ..exact.sums.cells import Keys
from ..exact.sums.sums import Sums
from .moments import Moments


def triangles_of(groups: Keys, matrices: Sequence[Moments]) -> Sums:
    """Return some groups' matrices, each filled out with zeros to the size of the largest.

    The monomials are (), then (u,) for the matrix's divisor, then (j, i, u) for each entry with j ≤ i. The last column,
    u, has a unit that cancels, and that keeps the totals within the range of float64.
    """
    size = max(len(matrix.gram) for matrix in matrices)
    divisors = [math.lcm(*{m.divisors[k] for m in matrices if k < len(m.gram)}) for k in range(size)]
    flat, pairs = list[int](), [(j, i) for i in range(size) for j in range(i + 1)]
    for matrix in matrices:
        scales = [common // own for common, own in zip(divisors, matrix.divisors, strict=False)]
        flat += 1, matrix.divisor
        flat += (matrix.gram[i][j] * scales[i] * scales[j] if i < len(scales) else 0 for j, i in pairs)
    monomials = ((), (size,), *((*pair, size) for pair in pairs))
    totals = ByCell(groups, long_integers.as_digits(flat, len(monomials)))
    return Sums({(): monomials}, (*divisors, 1 << matrices[0].divisor.bit_length()), {(): totals})


def matrix_of(triangle: Sums, columns: Sequence[int], names: Sequence[str]) -> Moments:
    """Return some columns of the matrix of one group, or of a batch."""
    _, divisor, *entries = triangle.totals[()][()]
    gram = [[entries[max(i, j) * (max(i, j) + 1) // 2 + min(i, j)] for j in columns] for i in columns]
    return Moments(names, gram, [triangle.denominators[column] for column in columns], divisor)
