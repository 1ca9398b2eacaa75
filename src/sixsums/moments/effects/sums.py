"""What absorbed effects need of the rows: each column's sum within each level, and the weight of each cell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...design.layout import Block
from ...design.limits import MOST_LEVEL_SUMS, MOST_LEVELS
from ...design.rows import Rows
from ...errors import ModelError
from ...exact.sums.by_cell import Cell
from ...exact.sums.cells import Labels, WholeNames, cell_codes, sort_into_cells
from ...exact.sums.digits import Digits
from ...exact.sums.numbers import Numbers
from ...exact.sums.plan import Array, Monomial
from ...exact.sums.sums import Factors
from .keys import Keyed, keyed, united

Summand: TypeAlias = tuple[Monomial, Factors, Cell]
"""The weight times a product of atoms, in the rows that lie in one cell of some ordinary categories."""
WEIGHT: Summand = ((), (), ())
Values: TypeAlias = Numbers | Digits | None
"""A column as it was read, a product of columns, or None for values that are all 1."""

_LOOSE_CELLS = 1 << 22
"""Up to this many cells may repeat, since finding the repeats takes a sort."""
_CELLS_AT_ONCE = 1 << 14
"""So many at a time need no fresh memory."""


class Effect(NamedTuple):
    keys: Any
    sums: Mapping[Summand, Digits]


@dataclass(frozen=True, eq=False)
class Cells:
    """The combinations of levels that occur. Until it is `distinct`, a combination may be listed more than once."""

    codes: Sequence[Array]
    """For each effect, the position of each cell's level among its keys."""
    rows: Array
    weights: Digits | None
    """None if each row has the weight 1."""
    settled: int = 0
    """How many cells there were when repeats were last combined."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def exact_weights(self) -> Digits:
        return Digits.of_integers(self.rows) if self.weights is None else self.weights

    def crossed(self, first: int, second: int, height: int, width: int, most: int) -> Digits:
        """Return the weight of each level of one effect within each level of another, row after row.

        Without weights, `most` bounds the rows of any pair of levels.
        """
        if self.weights is not None:
            places = self.codes[first].astype(np.intp) * width + self.codes[second]
            return self.weights.summed_by(places, height * width)
        # In short integers, much more of the table stays in the cache.
        table = np.zeros(height * width, np.min_scalar_type(most))
        for some in (slice(start, start + _CELLS_AT_ONCE) for start in range(0, len(self), _CELLS_AT_ONCE)):
            places = self.codes[first][some] * np.intp(width) + self.codes[second][some]
            np.add.at(table, places, self.rows[some].astype(table.dtype, copy=False))
        return Digits.of_integers(table)

    def distinct(self, sizes: Sequence[int]) -> "Cells":
        """Return the cells without repeats, ordered by their codes."""
        factors = [Labels(own, WholeNames(np.arange(size))) for own, size in zip(self.codes, sizes, strict=True)]
        codes, size = cell_codes(factors)
        members = np.full(size, -1)
        members[codes] = np.arange(len(codes))
        used = np.flatnonzero(members >= 0)
        rows = np.bincount(codes, self.rows, size)[used].astype(np.int64)
        weights = None if self.weights is None else self.weights.summed_by(codes, size).take(used)
        return Cells([own[members[used]] for own in self.codes], rows, weights, len(used))


@dataclass(frozen=True, eq=False)
class EffectSums:
    effects: Sequence[Effect]
    cells: Cells

    @property
    def sizes(self) -> list[int]:
        return [len(effect.keys) for effect in self.effects]

    def __len__(self) -> int:
        """Return the number of levels and cells, which measures what an addition costs."""
        return sum(self.sizes) + len(self.cells)

    def __add__(self, other: "EffectSums") -> "EffectSums":
        effects, codes = [], []
        for k, (left, right) in enumerate(zip(self.effects, other.effects, strict=True)):
            keys, places = united([left.keys, right.keys])
            summands = dict.fromkeys([*left.sums, *right.sums])
            _check_size(len(keys), len(summands))
            sums = {}
            for summand in summands:
                held = [
                    (part.sums[summand], own)
                    for part, own in zip((left, right), places, strict=True)
                    if summand in part.sums
                ]
                sums[summand] = Digits.overlaid([own for own, _ in held], [own for _, own in held], len(keys))
            effects.append(Effect(keys, sums))
            codes.append(_recoded([self.cells.codes[k], other.cells.codes[k]], places))
        parts = self.cells, other.cells
        weights = None if self.cells.weights is None else Digits.joined([part.exact_weights for part in parts])
        cells = Cells(codes, np.concatenate([part.rows for part in parts]), weights, max(p.settled for p in parts))
        if len(effects) == 1 or len(cells) > max(_LOOSE_CELLS, 2 * cells.settled):
            cells = cells.distinct([len(effect.keys) for effect in effects])
        return EffectSums(effects, cells)

    def __eq__(self, other: object) -> bool:
        from .stored import stored

        return isinstance(other, EffectSums) and stored(self) == stored(other)


def _recoded(parts: Sequence[Array], places: Sequence[Array]) -> Array:
    """Return the codes of several parts end to end, each through its own table of places."""
    found, done = np.empty(sum(map(len, parts)), np.int32), 0
    for codes, table in zip(parts, (own.astype(np.int32) for own in places), strict=True):
        is_in_place = np.array_equal(table, np.arange(len(table)))
        for some in (codes[start : start + _CELLS_AT_ONCE] for start in range(0, len(codes), _CELLS_AT_ONCE)):
            found[done : done + len(some)] = some if is_in_place else table.take(some)
            done += len(some)
    return found


def _check_size(levels: int, summands: int) -> None:
    if levels > MOST_LEVELS:
        raise ModelError(f"An absorbed effect has more than {MOST_LEVELS:,} levels, which is the limit.")
    if levels * summands > MOST_LEVEL_SUMS:
        raise ModelError(
            f"The {levels:,} levels of an absorbed effect times the model's columns exceed the limit of "
            f"{MOST_LEVEL_SUMS:,}. If a category has many levels, absorb it too."
        )


def effect_sums(rows: Rows) -> EffectSums:
    """Return the sums of some usable rows, of which there is at least one."""
    design = rows.design
    levels = [keyed(rows, columns) for columns in design.effects]
    weights = None
    if design.weight is not None:
        terms = design.layout.weight.items()
        weights = reduce(add, (_product(rows, monomial, None).times(value) for monomial, value in terms)).carried()
    sums: list[dict[Summand, Digits]] = [{} for _ in levels]
    for summand, members, values in _summands(rows, weights):
        for level, own in zip(levels, sums, strict=True):
            _check_size(len(level.keys), len(own) + 1)
            own[summand] = _within(level, members, values)
    effects = [Effect(level.keys, own) for level, own in zip(levels, sums, strict=True)]
    if len(levels) > 1:
        codes = [level.codes.astype(np.int32) for level in levels]
        return EffectSums(effects, Cells(codes, np.ones(len(rows), np.uint8), weights))
    counts = levels[0].counts
    return EffectSums(effects, Cells([np.arange(len(counts))], counts, None if weights is None else sums[0][WEIGHT]))


def _product(rows: Rows, monomial: Monomial, weights: Digits | None) -> Digits:
    factors = [Digits.of_column(rows.atoms[atom]) for atom in monomial]
    if weights is not None:
        factors.append(weights)
    return reduce(mul, factors) if factors else Digits.of_integers(np.ones(len(rows), np.int64))


def _summands(rows: Rows, weights: Digits | None) -> Iterator[tuple[Summand, Array | slice, Values]]:
    """Yield each summand with its rows and its values in them."""
    blocks: Sequence[Block] = rows.design.layout.blocks
    for monomial in dict.fromkeys(monomial for block in blocks for monomial in block.polynomial):
        values: Values = weights
        if len(monomial) == 1 and weights is None:
            values = rows.atoms[monomial[0]]
        elif monomial:
            values = _product(rows, monomial, weights)
        for factors in dict.fromkeys(block.factors for block in blocks if monomial in block.polynomial):
            if not factors:
                yield (monomial, (), ()), slice(None), values
                continue
            runs = sort_into_cells([rows.factors[factor] for factor in factors], len(rows))
            for cell, members in zip(runs.cells, np.split(np.asarray(runs.order()), runs.bounds[1:-1]), strict=True):
                yield (monomial, factors, cell), members, None if values is None else values.take(members)


def _within(level: Keyed, members: Array | slice, values: Values) -> Digits:
    size = len(level.keys)
    if isinstance(values, Numbers):
        return Digits.sums_of_column(values, level.codes[members], size)
    if values is not None:
        return values.summed_by(level.codes[members], size, int(level.counts.max()))
    is_all = isinstance(members, slice)
    return Digits.of_integers(level.counts if is_all else np.bincount(level.codes[members], minlength=size))
