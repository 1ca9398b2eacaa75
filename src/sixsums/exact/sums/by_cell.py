"""A row of numbers for each cell. Many cells are held in arrays, and take Python's objects only when asked for."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from . import engines, long_integers, plain
from .cells import ONE_CELL, Keys, Union
from .cells import Cell as Cell
from .plan import Array, Multiples, Values

_FEW = 2048


class ByCell(Mapping[Cell, list[Any]]):
    __slots__ = ("_rows", "_values", "cells", "width")

    def __init__(self, cells: Keys | list[Cell], values: Values) -> None:
        self.cells = cells if isinstance(cells, Keys) else Keys.of(cells)
        self._values, count = values, self.cells.size
        self.width: int = values.shape[1] if not isinstance(values, list) else len(values) // count if count else 0
        self._rows: dict[Cell, list[Any]] | None = None
        if self.cells is ONE_CELL and isinstance(values, list):
            self._rows = {(): values}

    @classmethod
    def of(cls, rows: Mapping[Cell, list[Any]]) -> "ByCell":
        return cls(list(rows), list(chain.from_iterable(rows.values())))

    @property
    def flat(self) -> list[Any]:
        """Every cell's numbers, end to end, as Python's objects."""
        return long_integers.as_list(self._values)

    @property
    def rows(self) -> dict[Cell, list[Any]]:
        if self._rows is None:
            flat, width = self.flat, self.width
            self._rows = {cell: flat[k * width : (k + 1) * width] for k, cell in enumerate(self.cells)}
        return self._rows

    def __getitem__(self, cell: Cell) -> list[Any]:
        if self._rows is not None:
            return self._rows[cell]
        if self.cells.size <= _FEW:
            return self.rows[cell]
        if (place := self.cells.place(cell)) < 0:
            raise KeyError(cell)
        return self.row(place)

    def row(self, place: int) -> list[Any]:
        if isinstance(self._values, list):
            return self._values[place * self.width : (place + 1) * self.width]
        return long_integers.as_list(self._values[place : place + 1])

    def __contains__(self, cell: object) -> bool:
        return cell in (self.cells if self._rows is None else self._rows)

    def __iter__(self) -> Iterator[Cell]:
        return iter(self.cells)

    def __len__(self) -> int:
        return self.cells.size

    def __reduce__(self) -> tuple[Any, ...]:
        return ByCell, (self.cells, self._values)

    def digits(self) -> Array:
        """Return totals as long integers, in a uint32 array of the shape (cells, width, digits)."""
        return long_integers.as_digits(self._values, self.width)

    def array(self) -> Array:
        """Return floats or small counts as an array of the shape (cells, width)."""
        return np.asarray(self._values).reshape(len(self), self.width)

    def counts(self) -> Array:
        """Return the first of each cell's totals, which counts its rows."""
        if isinstance(self._values, list):
            return np.array(self.column(0), np.int64)
        low = self._values[:, 0, 0].astype(np.int64)
        return low if self._values.shape[2] == 1 else low | self._values[:, 0, 1].astype(np.int64) << 32

    def column(self, position: int) -> list[Any]:
        if isinstance(self._values, list):
            return self._values[position :: self.width or 1]
        return long_integers.as_list(self._values[:, position : position + 1])

    def greatest(self, position: int) -> float:
        """Return the greatest of the floats at a position."""
        return float(max(self.column(position)) if isinstance(self._values, list) else self._values[:, position].max())

    def take(self, places: Array | slice) -> "ByCell":
        if isinstance(self._values, list):
            chosen = range(len(self))[places] if isinstance(places, slice) else places.tolist()
            return ByCell(self.cells.take(places), list(chain.from_iterable(map(self.row, chosen))))
        return ByCell(self.cells.take(places), self._values[places])

    def plus(
        self, other: "ByCell", union: Union, scales: Sequence[int] | None, other_scales: Sequence[int] | None
    ) -> "ByCell":
        """Return the totals of both in all their cells, after multiplying each one's rows by its scales, if any."""
        if not other.cells.size and not (scales and self.cells.size):
            return self
        if not self.cells.size and not other_scales:
            return other
        cells, places = union
        parts = [Multiples(self._values, None, scales)] if self else []
        parts += [Multiples(other._values, places, other_scales)] if other else []
        return _added_up(parts, cells, max(self.width, other.width), len(parts))

    def pooled(self) -> list[int]:
        """Return each total over all the cells."""
        if len(self) <= 1:
            return self.flat
        return _added_up([Multiples(self._values, np.zeros(len(self), np.int64))], ONE_CELL, self.width, len(self)).flat

    def is_zero(self) -> bool:
        return not (any(self._values) if isinstance(self._values, list) else self._values.any())

    def merged(self, other: "ByCell", union: Union, combine: np.ufunc) -> "ByCell":
        """Return the floats or small counts of both in all their cells, as np.maximum or np.add combines them."""
        if not self.cells.size or not other.cells.size:
            return self if self.cells.size else other
        cells, places = union
        own, theirs = self.array(), other.array()
        if places is None:
            merged = combine(own, theirs)
        else:
            merged = np.full((len(cells), self.width), -np.inf if combine is np.maximum else 0, own.dtype, "F")
            merged[: len(self)] = own
            # A column at a time, which keeps the temporary arrays small.
            for column, others in zip(merged.T, theirs.T, strict=True):
                column[places] = combine(column[places], others)
        return ByCell(cells, merged.ravel().tolist() if cells is ONE_CELL else merged)


def _added_up(parts: Sequence[Multiples], cells: Keys, width: int, most: int) -> ByCell:
    # Between lists and digits, the conversion alone would take as long as adding in Python.
    are_lists = all(isinstance(part.values, list) for part in parts)
    engine = plain if are_lists else engines.engine(max(len(cells), most) * width)
    return ByCell(cells, engine.add_up(parts, len(cells), width, most))


NO_CELLS = ByCell([], [])
