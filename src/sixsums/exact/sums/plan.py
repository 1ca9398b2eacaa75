"""Which multiplications yield a list of sums of products. Both arithmetic paths follow the same plan."""

from array import array
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...caching import cached_property

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Monomial: TypeAlias = tuple[int, ...]
"""A product of columns, by their sorted positions: (0, 0, 1) is x²y, and () is 1."""
Values: TypeAlias = list[Any] | Array
"""A row of numbers for each of some cells: end to end in a list, or an array by cell. Totals are long integers."""


class NotFiniteError(ArithmeticError):
    """A column holds NaN or infinity."""


class RawSums(NamedTuple):
    totals: Values
    """For each run of rows, the sum of each monomial.

    Array k is counted in units of 2 ** exponents[k].
    """
    exponents: list[int]
    """The binary exponent of each array's unit, which is never above zero."""
    extents: Values
    """For each run of rows, and each array: minus the least value, the greatest value, and whether all are whole.

    These may be a view that keeps all the engine's working memory.
    """


class Multiples(NamedTuple):
    """Some cells' totals, as they go into a sum."""

    values: Values
    places: Array | None = None
    """The cell of the sum that each cell goes to, as int64, or None if they go to the first ones in order."""
    scales: Sequence[int] | None = None
    """A factor for each of a cell's totals."""


class Plan:
    """The multiplications that yield some sums of products, as a list of nodes.

    Node 0 is the number 1, the next nodes are the arrays, and the rest are `products` of earlier nodes.
    Each monomial after the first, which is (), is the dot product of one of the `pairs` of nodes.
    Column c is the product of the arrays `factors[c]`.
    """

    def __init__(self, monomials: Sequence[Monomial], factors: Sequence[Sequence[int]], arrays: int) -> None:
        self.products: list[tuple[int, int]] = []
        self._depths = [0, *[1] * arrays]
        self._known: dict[tuple[int, int], int] = {}
        columns = [self._chain([1 + member for member in column]) for column in factors]
        self.pairs: list[tuple[int, int]] = []
        for monomial in monomials[1:]:
            nodes = [columns[column] for column in monomial]
            middle = (len(nodes) + 1) // 2
            self.pairs.append((self._chain(nodes[:middle]), self._chain(nodes[middle:])))

    def _chain(self, nodes: Sequence[int]) -> int:
        product = nodes[0] if nodes else 0
        for node in nodes[1:]:
            if (product, node) not in self._known:
                self._known[product, node] = len(self._depths)
                self._depths.append(self._depths[product] + self._depths[node])
                self.products.append((product, node))
            product = self._known[product, node]
        return product

    @cached_property
    def tables(self) -> tuple["array[int]", "array[int]", list[int]]:
        """Return the products, the pairs with their places, and each node's number of factors."""
        # Pairs that share their right node run together, while it and two left nodes are in the fastest cache.
        order = sorted(range(len(self.pairs)), key=lambda k: (self.pairs[k][0] // 2, self.pairs[k][1]))
        pairs = array("q", chain.from_iterable((*self.pairs[k], k) for k in order))
        return array("q", chain.from_iterable(self.products)), pairs, self._depths
