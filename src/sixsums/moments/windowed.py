"""The moments of a sliding window, as symbols: each is a running total over the rows that enter and leave."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..caching import cached_property
from ..design.columns import DesignColumn
from ..design.layout import Layout
from ..exact.batch.tape import Tape
from ..exact.kernel.tape_fields import ACCUMULATE, ORIGIN
from ..exact.sums.plan import Monomial
from ..exact.sums.sums import Sums
from .products import Products


class RowInputs(NamedTuple):
    """Which of a tape's inputs make up a row."""

    atoms: tuple[tuple[int, ...], ...]
    """For each atom, the inputs whose product it is, in the units of the sums."""
    levels: tuple[tuple[int, str], ...]
    """The factor and the level that each of the first inputs indicates."""


class _Column(NamedTuple):
    """A column less its origin, in the row that enters and in the row that leaves."""

    entering: Any
    leaving: Any
    origin: Any = 0


_ONE = _Column(1, 1)


class Windowed(Products):
    """Beside a constant, `gram` is of the columns less their `origins`, so that an offset costs no digits."""

    def __init__(
        self,
        layout: Layout,
        sums: Sums,
        columns: Sequence[DesignColumn],
        names: Sequence[str],
        tape: Tape,
        inputs: RowInputs,
    ) -> None:
        super().__init__(layout, sums, columns, names)
        self._tape, self._inputs, self._has_constant = tape, inputs, columns[0].block == 0
        self._weights = [self._polynomial(self.weight.terms, is_leaving) for is_leaving in (False, True)]

    def _polynomial(self, terms: Mapping[Monomial, int], is_leaving: bool) -> Any:
        def atom(position: int) -> Any:
            return math.prod(self._tape.load(source, is_leaving) for source in self._inputs.atoms[position])

        return sum(math.prod(map(atom, monomial)) * multiple for monomial, multiple in terms.items())

    def _indicator(self, column: DesignColumn, is_leaving: bool) -> Any:
        def level(factor: int, name: str) -> Any:
            return self._tape.load(self._inputs.levels.index((factor, name)), is_leaving)

        factors = self.layout.blocks[column.block].factors
        return sum(math.prod(map(level, factors, cell)) * sign for cell, sign in column.signed_cells)

    def _column(self, position: int, terms: Mapping[Monomial, int]) -> _Column:
        entering, leaving = (
            self._polynomial(terms, is_leaving) * self._indicator(self.columns[position], is_leaving)
            for is_leaving in (False, True)
        )
        if isinstance(entering, int) or not self._has_constant:
            return _Column(entering, leaving)
        origin = self._tape.apply(ORIGIN, entering)
        return _Column(entering - origin, leaving - origin, origin)

    def _total(self, left: _Column, right: _Column) -> Any:
        entering, leaving = (weight * left[side] * right[side] for side, weight in enumerate(self._weights))
        if isinstance(entering, int):
            return self._tape.count() * entering
        return self._tape.apply(ACCUMULATE, entering, leaving)

    @cached_property
    def _own_columns(self) -> list[_Column]:
        return [self._column(k, self.blocks[column.block].terms) for k, column in enumerate(self.columns)]

    @property
    def origins(self) -> list[Any]:
        return [column.origin for column in self._own_columns] if self._has_constant else []

    @cached_property
    def gram(self) -> list[list[Any]]:
        own = self._own_columns
        return [[self._total(own[min(i, j)], own[max(i, j)]) for j in range(len(own))] for i in range(len(own))]

    def entry(self, i: int, left: Mapping[Monomial, int], j: int, right: Mapping[Monomial, int]) -> Any:
        a, b = self._column(i, left), self._column(j, right)
        with_a, with_b, weight = self._total(_ONE, a), self._total(_ONE, b), self._total(_ONE, _ONE)
        return self._total(a, b) + b.origin * with_a + a.origin * (with_b + b.origin * weight)
