"""A row of numbers for each cell, kept in one flat list so that many cells cost no Python loop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, cycle
from operator import mul
from typing import Any, TypeAlias

from . import long_integers
from .plan import Array

Cell: TypeAlias = tuple[str, ...]
"""A level for each of some factors."""


class ByCell(Mapping[Cell, list[Any]]):
    __slots__ = ("_rows", "cells", "flat", "width")

    def __init__(self, cells: list[Cell], flat: list[Any]) -> None:
        self.cells, self.flat, self.width = cells, flat, len(flat) // len(cells) if cells else 0
        self._rows: dict[Cell, list[Any]] | None = {cells[0]: flat} if len(cells) == 1 else None

    @classmethod
    def of(cls, rows: Mapping[Cell, list[Any]]) -> "ByCell":
        return cls(list(rows), list(chain.from_iterable(rows.values())))

    @property
    def rows(self) -> dict[Cell, list[Any]]:
        if self._rows is None:
            self._rows = {cell: self.flat[k * self.width : (k + 1) * self.width] for k, cell in enumerate(self.cells)}
        return self._rows

    def __getitem__(self, cell: Cell) -> list[Any]:
        return self.rows[cell]

    def __iter__(self) -> Iterator[Cell]:
        return iter(self.cells)

    def __len__(self) -> int:
        return len(self.cells)

    def __reduce__(self) -> tuple[Any, ...]:
        return ByCell, (self.cells, self.flat)

    def digits(self) -> Array:
        """Return whole numbers as long integers, in a uint32 array of the shape (cells, width, digits)."""
        digits = long_integers.from_integers(self.flat)
        return digits.reshape(len(self), self.width, digits.shape[-1])

    def column(self, position: int) -> list[Any]:
        return self.flat[position :: self.width or 1]

    def times(self, scales: Sequence[int]) -> "ByCell":
        return ByCell(self.cells, list(map(mul, self.flat, cycle(scales))))

    def merged(self, other: "ByCell", combine: Callable[[Any, Any], Any]) -> "ByCell":
        if not self.cells or not other.cells:
            return self if self.cells else other
        if self.cells == other.cells:
            return ByCell(self.cells, list(map(combine, self.flat, other.flat)))
        places, flat, width = dict(zip(self.cells, range(len(self)), strict=True)), self.flat.copy(), self.width
        for k, cell in enumerate(other.cells):
            row, start = other.flat[k * width : (k + 1) * width], places.setdefault(cell, len(places)) * width
            flat[start : start + width] = map(combine, flat[start : start + width], row) if start < len(flat) else row
        return ByCell(list(places), flat)


NO_CELLS = ByCell([], [])
