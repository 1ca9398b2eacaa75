"""Which sums the terms of a model need."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ..caching import cached_property
from ..exact.sums.plan import Monomial
from ..exact.sums.sums import Factors
from .polynomial import Polynomial

Ingredient: TypeAlias = tuple[int, Monomial, Monomial, Monomial]
"""The position of a total in its cell, and the monomials of two terms and of the weight that it is the sum of."""


class Block(NamedTuple):
    """The columns of one term: a polynomial, times the indicator of each cell of some factors."""

    polynomial: Polynomial
    factors: Factors = ()
    contrasts: tuple[bool, ...] = ()
    """For each factor, whether its base level is left out."""


def union(left: Factors, right: Factors) -> Factors:
    return tuple(sorted({*left, *right})) if left and right else left or right


@dataclass(frozen=True, eq=False)
class Layout:
    blocks: Sequence[Block]
    """The constant, which is there even without an intercept; the terms; the response."""
    weight: Polynomial
    extra: tuple[Monomial, ...] = ()
    """Unweighted sums that are wanted besides."""
    response_only: bool = False
    """Whether Xᵀy will do, without XᵀX."""
    watched: Polynomial | None = None
    """A column that is no block, but whose weighted sum and sum of squares are wanted."""
    census: tuple[Monomial, ...] = ()
    """The sums that orthogonal polynomials learn from."""
    like: "Layout | None" = None
    """The layout under which the sums were taken, if it had other coefficients."""

    def pairs(self) -> Iterator[tuple[int, int]]:
        last = len(self.blocks) - 1
        if self.response_only:
            return ((block, last) for block in range(last))
        return ((a, b) for a in range(last + 1) for b in range(a, last + 1))

    @cached_property
    def monomials(self) -> dict[Factors, tuple[Monomial, ...]]:
        if self.like:
            return self.like.monomials
        found: dict[Factors, set[Monomial]] = {(): {(), *self.extra, *self.census}}
        for a, b in self.pairs():
            left, right = self.blocks[a], self.blocks[b]
            needed = found.setdefault(union(left.factors, right.factors), {()})
            needed.update(self.weight)
            needed.update(
                tuple(sorted(p + q + w)) for p in left.polynomial for q in right.polynomial for w in self.weight
            )
        if self.watched:
            pairs = ((p, q) for p in self.watched for q in [(), *self.watched])
            found[()].update(tuple(sorted(p + q + w)) for p, q in pairs for w in self.weight)
        return {factors: tuple(sorted(needed, key=lambda m: (len(m), m))) for factors, needed in found.items()}

    @cached_property
    def positions(self) -> dict[Factors, dict[Monomial, int]]:
        return {key: {monomial: k for k, monomial in enumerate(row)} for key, row in self.monomials.items()}

    def recipe(self, left: Iterable[Monomial], right: Iterable[Monomial], factors: Factors) -> list[Ingredient]:
        position = self.positions[factors]
        return [(position[tuple(sorted(a + b + w))], a, b, w) for a in left for b in right for w in self.weight]

    @cached_property
    def recipes(self) -> list[tuple[int, int, Factors, list[Ingredient]]]:
        """Return, for each pair of blocks, the factors whose cells hold its sums, and which of those sums it needs."""
        found = []
        for a, b in self.pairs():
            left, right = self.blocks[a], self.blocks[b]
            factors = union(left.factors, right.factors)
            found.append((a, b, factors, self.recipe(left.polynomial, right.polynomial, factors)))
        return found
