"""The sums of many fits, as digits, and as the inputs of each kind of arithmetic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..sums.by_cell import ByCell, Cell
from ..sums.plan import Array
from ..sums.sums import Factors, Sums


class Key(NamedTuple):
    """A cell within a fit."""

    part: int = 0
    factors: Factors = ()
    cell: Cell = ()

    @property
    def levels(self) -> list[tuple[int, str]]:
        return list(zip(self.factors, self.cell, strict=True))


@dataclass(frozen=True)
class Totals:
    parts: tuple[Sums, ...]
    """The fit's own sums and any further ones. Each gives only its monomials, denominators and widest extents."""
    digits: Mapping[Key, Array]
    """For each cell, by fit and monomial, signed 32-bit digits in int64, lowest first. Zero if a fit lacks the cell."""

    def __len__(self) -> int:
        return len(self.digits[Key()])

    def take(self, fits: Array) -> "Totals":
        return self if len(fits) == len(self) else Totals(self.parts, {k: d[fits] for k, d in self.digits.items()})

    def as_sums(self, total: Callable[[Key, int], Any]) -> list[Sums]:
        """Return the parts as the sums of one fit, with what a function gives for each cell and monomial in turn."""
        found = [{factors: dict[Cell, list[Any]]() for factors in part.monomials} for part in self.parts]
        for key, digits in self.digits.items():
            found[key.part][key.factors][key.cell] = [total(key, position) for position in range(digits.shape[1])]
        return [
            replace(part, totals={factors: ByCell.of(cells) for factors, cells in totals.items()})
            for part, totals in zip(self.parts, found, strict=True)
        ]

    def in_python(self) -> list[Sums]:
        """Return the parts with an array of Python's integers in place of each total."""

        def total(key: Key, position: int) -> Array:
            digits = self.digits[key][:, position].astype(object)
            return np.asarray(digits @ np.array([1 << 32 * place for place in range(digits.shape[1])], object))

        return self.as_sums(total)

    def for_whole_numbers(self) -> list[Array]:
        """Return the digits of each total in turn."""
        return [table[:, k] for table in map(np.ascontiguousarray, self.digits.values()) for k in range(table.shape[1])]

    def for_balls(self) -> tuple["Totals", list[tuple[Array, int]]]:
        """Return the totals under odd denominators, and each of their digits with its exponent, from the highest.

        With the powers of two taken out, the totals have about the sizes of the data, and so stay within float64.
        """
        twos = [[(below & -below).bit_length() - 1 for below in part.denominators] for part in self.parts]
        parts = tuple(
            replace(part, denominators=tuple(below // (below & -below) for below in part.denominators))
            for part in self.parts
        )
        inputs = [
            (digits[:, position, place], 32 * place - sum(twos[key.part][column] for column in monomial))
            for key, digits in self.digits.items()
            for position, monomial in enumerate(self.parts[key.part].monomials[key.factors])
            for place in reversed(range(digits.shape[2]))
        ]
        return Totals(parts, self.digits), inputs


def signed_digits(long_integers: Array) -> Array:
    """Return long integers in two's complement as the digits that `Totals` holds."""
    digits = long_integers.astype(np.int64)
    digits[..., -1] = long_integers[..., -1].view(np.int32)
    return digits
