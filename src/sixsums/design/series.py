"""Usable rows, reduced to what a model sums, so that they can be joined across batches and put in order."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import DataError
from ..exact.sums.cells import Labels
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array


@dataclass(frozen=True)
class Series:
    atoms: Sequence[Numbers]
    factors: Sequence[Labels]

    def __len__(self) -> int:
        return len(self.atoms[0].values)

    def take(self, rows: Array | slice) -> "Series":
        return Series([atom.take(rows) for atom in self.atoms], [factor.take(rows) for factor in self.factors])

    @classmethod
    def joined(cls, parts: Sequence["Series"]) -> "Series":
        atoms, factors = (
            zip(*(part.atoms for part in parts), strict=True),
            zip(*(p.factors for p in parts), strict=True),
        )
        return cls(list(map(joined_numbers, atoms)), list(map(joined_labels, factors)))

    def indicator(self, levels: Iterable[tuple[int, str]]) -> Array:
        """Return 1.0 in the rows that have all these levels, each of a factor, and 0.0 in the others."""
        found = np.ones(len(self))
        for factor, level in levels:
            codes, names = self.factors[factor]
            found *= codes == (list(names).index(level) if level in names else -2)
        return found


def joined_labels(parts: Sequence[Labels]) -> Labels:
    codes: dict[str, int] = {}
    recoded = []
    for part in parts:
        used = np.flatnonzero(np.bincount(part.codes, minlength=1))
        own = np.zeros(len(part.names), np.int64)
        own[used] = [codes.setdefault(name, len(codes)) for name in part.names_of(used)]
        recoded.append(own[part.codes])
    return Labels(np.concatenate(recoded), list(codes))


def joined_numbers(parts: Sequence[Numbers]) -> Numbers:
    """Return one column with the exact values of several, none of them missing."""
    parts = [part for part in parts if len(part.values)] or parts[:1]
    floats = [part for part in parts if part.reading]
    if len({(part.reading, part.values.dtype) for part in floats}) > 1 or any(
        part.divisor != 1 for part in (parts if floats else ())
    ):
        raise DataError("A column's type changes from one file to the next, so no window can span them. Join them.")
    if not floats:
        divisor = math.lcm(*(part.divisor for part in parts))
        return Numbers(np.concatenate([_integers(part, divisor // part.divisor) for part in parts]), divisor=divisor)
    parts = [part if part.reading else _as_floats(part, floats[0]) for part in parts]
    wholes = None
    if any(part.wholes is not None for part in parts):
        wholes = np.concatenate([np.zeros(len(p.values), np.int64) if p.wholes is None else p.wholes for p in parts])
    return Numbers(np.concatenate([part.values for part in parts]), floats[0].decimal, wholes)


def _integers(column: Numbers, times: int) -> Array:
    """Return a column of integers as int64, in a unit so many times finer."""
    if column.wholes is None:
        integers = column.values.astype(np.int64, copy=False)
    else:
        integers = np.where(column.wholes, 0, column.values).astype(np.int64) + column.wholes
    if times > 1 and max(-int(integers.min()), int(integers.max())) * times >= 2**63:
        raise DataError("A column of times has parts too fine for its range. Round them to microseconds.")
    return integers * times if times > 1 else integers


def _as_floats(column: Numbers, like: Numbers) -> Numbers:
    integers = _integers(column, 1)
    held = Numbers.of_integers(integers, np.zeros(len(integers), bool))
    return Numbers(held.values, like.decimal, held.wholes)
