"""The design columns rewritten in centred variables, in which float64 loses few digits."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ...design.polynomial import Polynomial, plus, product_of
from ...design.rows import Rows
from ...errors import DataError
from ...exact.sums.by_cell import Cell
from ...exact.sums.plan import Array, Monomial
from ...exact.sums.sums import Factors
from ...wording import listed, quoted
from ..estimate import Estimate
from .arithmetic import FLOATS, Arithmetic


class Slot(NamedTuple):
    """A monomial in the centred atoms. With factors, it is a different feature in each of their cells."""

    factors: Factors
    monomial: Monomial


def binary_exponent(square: Fraction) -> int:
    """Return k such that 2ᵏ is near the root of a number."""
    return (square.numerator.bit_length() - square.denominator.bit_length()) // 2


class Features:
    """Each chosen design column is Σ coefficient · feature. The features of slots without factors come first."""

    def __init__(self, e: Estimate, columns: Sequence[int]) -> None:
        self._estimate, layout, levels = e, e.design.layout, e.columns.levels
        blocks = {e.columns.items[column].block for column in columns}
        atoms = sorted({atom for block in blocks for monomial in layout.blocks[block].polynomial for atom in monomial})
        self._frames = {atom: self._frame(atom) for atom in atoms}
        centred = {block: self.centred(layout.blocks[block].polynomial) for block in blocks}
        found = {Slot(layout.blocks[block].factors, m) for block in blocks for m in centred[block]}
        self.slots = sorted({Slot((), ()), *found}, key=lambda slot: (slot.factors, len(slot.monomial), slot.monomial))
        self.dense = sum(not slot.factors for slot in self.slots)

        positions: dict[tuple[Slot, Cell], int] = {(slot, ()): k for k, slot in enumerate(self.slots[: self.dense])}
        self.entries: list[tuple[int, int, Fraction]] = []
        """The feature, the position among the chosen columns, and the coefficient."""
        for k, column in enumerate(columns):
            block = e.columns.items[column].block
            for cell, sign in e.columns.items[column].signed_cells:
                for monomial, coefficient in centred[block].items():
                    key = Slot(layout.blocks[block].factors, monomial), cell
                    self.entries.append((positions.setdefault(key, len(positions)), k, sign * coefficient))
        self.count = len(positions) + 1
        """The last feature has no coefficient, and stands for the cells that have no column."""
        self._tables = {
            slot: np.full([len(levels[factor]) for factor in slot.factors], self.count - 1)
            for slot in self.slots[self.dense :]
        }
        self._ranks = [{level: k for k, level in enumerate(own)} for own in levels]
        for (slot, cell), position in positions.items():
            if slot.factors:
                index = tuple(self._ranks[factor][level] for factor, level in zip(slot.factors, cell, strict=True))
                self._tables[slot][index] = position

    def _frame(self, atom: int) -> tuple[Fraction, Fraction]:
        """Return a centre, and a power of two near the spread: the mean and deviation if the sums hold them."""
        low, high, _ = map(Fraction, self._estimate.sums.extent(atom))
        try:
            total, first, second = (self._estimate.moments.total_of((atom,) * power) for power in range(3))
            centre, square = first / total, second / total - (first / total) ** 2
        except KeyError:
            centre, square = (low + high) / 2, (high - low) ** 2 / 16
        spread = Fraction(2) ** binary_exponent(square or centre**2 or Fraction(1))
        # In sixteenths of the spread, or in coarser steps where float64 could not hold that many.
        step = spread / 16 * 2 ** max(0, round(centre / spread * 16).bit_length() - 53)
        return round(centre / step) * step, spread

    def centred(self, polynomial: Polynomial) -> Polynomial:
        total: Polynomial = {}
        for monomial, coefficient in polynomial.items():
            factors: list[Polynomial] = [{(): self._frames[a][0], (a,): self._frames[a][1]} for a in monomial]
            total = plus(total, product_of(factors), coefficient)
        return total

    def indices(self, rows: Rows) -> list[Array]:
        """Return, for each slot with factors, each row's feature."""
        ranks = [self._level_ranks(rows, factor) for factor in range(len(self._ranks))]
        return [table[tuple(ranks[factor] for factor in slot.factors)] for slot, table in self._tables.items()]

    def _level_ranks(self, rows: Rows, factor: int) -> Array:
        codes, names = rows.factors[factor]
        ranks: Array = np.array([self._ranks[factor].get(name, -1) for name in names], np.intp)[codes]
        for row in np.flatnonzero(ranks < 0)[:1]:
            column = self._estimate.design.categories[factor].column
            raise DataError(
                f"{rows.place(row)}, column {quoted(column)}: the model has not "
                f"seen the level {quoted(names[codes[row]])}. It knows {listed([*map(quoted, self._ranks[factor])])}."
            )
        return ranks

    def atoms(self, rows: Rows, arithmetic: Arithmetic) -> dict[int, Any]:
        return {
            atom: arithmetic.column(rows.atom(atom), 1 / spread) + arithmetic.constant(-centre / spread)
            for atom, (centre, spread) in self._frames.items()
        }

    def values(self, atoms: dict[int, Any], count: int, arithmetic: Arithmetic) -> Any:
        """Return the features' values, with a row for each slot."""
        known: dict[Monomial, Any] = {(atom,): values for atom, values in atoms.items()}
        known[()] = arithmetic.of_array(np.ones(count))
        for _, monomial in self.slots:
            for length in range(2, len(monomial) + 1):
                if monomial[:length] not in known:
                    known[monomial[:length]] = known[monomial[: length - 1]] * atoms[monomial[length - 1]]
        return arithmetic.stack([known[slot.monomial] for slot in self.slots])

    def amplification(self, rows: Rows, arithmetic: Arithmetic) -> Array:
        """Return each slot's error in units of epsilon and of its size, with each atom's size taken as at least 1."""
        errors = {}
        for atom, (centre, spread) in self._frames.items():
            numbers = rows.atom(atom)
            arrays, denominator = numbers.factors
            stored_exactly = len(arrays) == 1 and denominator == 1
            if arithmetic is FLOATS and arrays[0].dtype.kind == "i":
                stored_exactly &= abs(centre) + 2**20 * spread < 2**53
            offset = 0.0 if stored_exactly else min(abs(centre / spread), Fraction(10**300)) + 1
            errors[atom] = 2 + (len(arrays) + 1) * float(offset)
        return np.array([math.fsum(map(errors.__getitem__, slot.monomial)) for slot in self.slots])
