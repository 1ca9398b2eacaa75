"""Which sums the terms of a model need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..exact.plan import Monomial
from ..exact.sums import Factors
from .polynomial import Polynomial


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

    def pairs(self) -> Iterator[tuple[int, int]]:
        last = len(self.blocks) - 1
        if self.response_only:
            return ((block, last) for block in range(last))
        return ((a, b) for a in range(last + 1) for b in range(a, last + 1))

    @cached_property
    def monomials(self) -> dict[Factors, tuple[Monomial, ...]]:
        found: dict[Factors, set[Monomial]] = {(): {(), *self.extra}}
        for a, b in self.pairs():
            left, right = self.blocks[a], self.blocks[b]
            needed = found.setdefault(union(left.factors, right.factors), {()})
            needed.update(self.weight)
            needed.update(
                tuple(sorted(p + q + w)) for p in left.polynomial for q in right.polynomial for w in self.weight
            )
        return {factors: tuple(sorted(needed, key=lambda m: (len(m), m))) for factors, needed in found.items()}

    @cached_property
    def positions(self) -> dict[Factors, dict[Monomial, int]]:
        return {key: {monomial: k for k, monomial in enumerate(row)} for key, row in self.monomials.items()}
