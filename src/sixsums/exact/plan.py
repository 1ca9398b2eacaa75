"""Which multiplications yield a list of sums of products. Both arithmetic paths follow the same plan."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Monomial: TypeAlias = tuple[int, ...]
"""A product of columns, by their sorted positions: (0, 0, 1) is x²y, and () is 1."""


class NotFiniteError(ArithmeticError):
    """A column holds NaN or infinity."""


class RawSums(NamedTuple):
    totals: list[int]
    """For each run of rows, each monomial's sum, with array k counted in units of 2 ** exponents[k]."""
    exponents: list[int]
    """Never above zero."""
    extents: list[list[float]]
    """For each run of rows, each array's least value, greatest value, and 1 if all are whole, else 0."""


class Plan:
    """Node 0 is the number 1, the next nodes are the arrays, and the rest are `products` of earlier nodes.

    Each monomial is the dot product of one of the `pairs` of nodes. Column c is the product of the arrays
    `factors[c]`.
    """

    def __init__(self, monomials: Sequence[Monomial], factors: Sequence[Sequence[int]], arrays: int) -> None:
        self.arrays = arrays
        self.products: list[tuple[int, int]] = []
        self._contents: list[tuple[int, ...]] = [(), *((array,) for array in range(arrays))]
        self._known: dict[tuple[int, int], int] = {}
        columns = [self._chain([1 + array for array in column]) for column in factors]
        self.pairs: list[tuple[int, int]] = []
        for monomial in monomials:
            nodes = [columns[column] for column in monomial]
            middle = (len(nodes) + 1) // 2
            self.pairs.append((self._chain(nodes[:middle]), self._chain(nodes[middle:])))

    def _chain(self, nodes: Sequence[int]) -> int:
        product = nodes[0] if nodes else 0
        for node in nodes[1:]:
            if (product, node) not in self._known:
                self._known[product, node] = len(self._contents)
                self._contents.append(self._contents[product] + self._contents[node])
                self.products.append((product, node))
            product = self._known[product, node]
        return product

    @cached_property
    def tables(self) -> tuple[Array, Array, Array, Array]:
        """The products, the pairs, each node's number of factors, and each array's power in each node."""
        powers = np.zeros((len(self._contents), self.arrays), np.int64)
        for node, contents in enumerate(self._contents):
            for array in contents:
                powers[node, array] += 1
        products = np.array(self.products, np.int64).reshape(-1, 2)
        pairs = np.array(self.pairs, np.int64).reshape(-1, 2)
        return products, pairs, powers.sum(axis=1), powers
