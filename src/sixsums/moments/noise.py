"""How far the rounding of stored data can move a combination of design columns. See docs/method.md."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..caching import cached_property
from ..design.design import Design
from ..design.evaluate import Scope
from ..design.expression import Call, Expression, Name
from ..design.uses import LOGARITHMS
from ..exact.algebra.rounding import ratio
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Monomial
from .products import Products


class _Source(NamedTuple):
    """A relative error of `size` in one atom moves column i by size · movements[i]."""

    size: float
    movements: dict[int, Mapping[Monomial, int]]


class StorageNoise:
    def __init__(self, design: Design, moments: Products) -> None:
        self._design, self._moments = design, moments
        # The noise of each atom's own values. In a batch, the noisiest group's bounds that of every group.
        self._sizes = moments.sums.extents[()][2::3]

    @cached_property
    def _sources(self) -> list[_Source]:
        design, moments = self._design, self._moments
        movements: dict[int, dict[int, Mapping[Monomial, int]]] = {}
        for column, (block, *_) in enumerate(moments.columns):
            terms = moments.blocks[block].terms
            for atom in {atom for monomial in terms for atom in monomial}:
                moved = {m: value * m.count(atom) for m, value in terms.items() if atom in m}
                movements.setdefault(atom, {})[column] = moved
        sources = []
        for atom, moved_columns in movements.items():
            node, size = design.atoms[atom], self._sizes[atom]
            if not isinstance(node, Name) and size:
                inputs = [design.atom_position[Name(n)] for n in node.names() if Name(n) in design.atom_position]
                size = max([size, *(self._sizes[position] for position in inputs)])
            if size:
                sources.append(_Source(size, moved_columns))
            if size and (shift := self._shift(node)):
                unit = moments.sums.denominators[atom]
                shifts: dict[int, Mapping[Monomial, int]] = {
                    i: {(): moved[(atom,)] * unit} for i, moved in moved_columns.items() if (atom,) in moved
                }
                sources.append(_Source(size * shift, shifts))
        return sources

    def _shift(self, node: Expression) -> float:
        """Return how far a relative error of 1 in its argument moves a function, however small its value is."""
        if not isinstance(node, Call) or node.function not in ("sin", "cos"):
            return float(isinstance(node, Call) and node.function in LOGARITHMS)
        design, sums = self._design, self._moments.sums
        ends = {
            name: Numbers(np.array(sums.extent(k)[:2]))
            for name in node.names()
            if (k := design.atom_position.get(Name(name))) is not None
        }
        if len(ends) < len(node.names()):
            return 1.0
        angles = Scope(design.schema, ends, {}, design.conversions).number(node.arguments[0])
        # The angle is off by a few roundings, which is a tenth of the usual noise.
        return max(1.0, float(np.nan_to_num(np.abs(angles), posinf=0).max()) / 10)

    def energy(self, combination: Mapping[int, int]) -> Fraction:
        energy = Fraction(0)
        for size, movements in self._sources:
            involved = [(i, combination[i], moved) for i, moved in movements.items() if i in combination]
            length = sum(a * b * self._moments.entry(i, p, j, q) for i, a, p in involved for j, b, q in involved)
            energy += Fraction(size) ** 2 * length
        return energy

    @cached_property
    def shares(self) -> list[float]:
        design = self._design
        if not design.has_plain_terms:
            return self._shares()
        # For plain products of columns they depend on the sizes alone.
        key = tuple(self._sizes)
        if key not in design.noise_shares:
            design.noise_shares[key] = self._shares()
        return design.noise_shares[key]

    def _shares(self) -> list[float]:
        moments = self._moments
        shares = [0.0] * len(moments.columns)
        for i, factor, moved in self.movements():
            terms = moments.blocks[moments.columns[i].block].terms
            if len(terms) == 1 and moved.keys() == terms.keys():
                relative = (sum(moved.values()) // sum(terms.values())) ** 2.0
            else:
                relative = ratio(moments.entry(i, moved, i, moved), moments.gram[i][i] or 1)
            shares[i] += factor * relative
        return shares

    def movements(self) -> Iterator[tuple[int, float, Mapping[Monomial, int]]]:
        """Yield a column i, a factor k and a movement v, such that energy(c) ≤ Σ k cᵢ² ‖v‖² for every c."""
        # By Cauchy and Schwarz, ‖Σ cᵢvᵢ‖² ≤ m Σ cᵢ²‖vᵢ‖² for m vectors.
        for size, movements in self._sources:
            for i, moved in movements.items():
                yield i, size**2 * len(movements), moved
