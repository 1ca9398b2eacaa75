"""A design's effects, taken out of the moments of some columns and out of their rows."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from ...caching import cached_property
from ...design.design import Design
from ...design.rows import Rows
from ...exact.sums.digits import Digits
from ...exact.sums.plan import Array
from ...moments.effects.elimination import eliminated
from ...moments.effects.keys import Index, loosely_keyed
from ...moments.effects.refinement import RESOLUTION, Refined, check_range, refined
from ...moments.effects.singletons import singletons_of
from ...moments.effects.solver import Solver
from ...moments.effects.system import System
from ...moments.effects.within import Within, WithinNoise
from ...moments.noise import StorageNoise
from ...moments.products import Products
from ..rowwise.arithmetic import DOUBLE_DOUBLES, FLOATS, Arithmetic

if TYPE_CHECKING:
    from .combinations import Combinations

_FLOOR = 1024 * RESOLUTION
"""After an iteration, what is left of a column counts as nothing below this share of its sum of squares."""


class Absorption:
    def __init__(self, design: Design, pooled: Products) -> None:
        self.design, self.pooled = design, pooled
        self.system = System(pooled.sums.effects[()], pooled)
        self._eliminated = eliminated(self.system)
        self.is_exact = self._eliminated is not None
        if self._eliminated is not None:
            within = self._eliminated.moments
        else:
            within = self._refined.moments.copy()
            for column in np.flatnonzero(within.diagonal() <= _FLOOR * self.system.gram.diagonal()):
                within[column, :] = within[:, column] = Fraction(0)
        self.moments = Within(pooled, within)
        self.noise = WithinNoise(self.moments, StorageNoise(design, pooled), Fraction(0) if self.is_exact else _FLOOR)

        are_counts = design.weighting == "counts"
        self.left_out = singletons_of(self.system, are_counts)
        self.singletons = self.left_out.rows
        self.n = (pooled.repeated_rows if are_counts else pooled.sums.rows) - self.singletons
        self.sizes = [int(np.count_nonzero(~self.left_out.is_emptied[span])) for span in self.system.spans]
        """How many levels of each effect are left without the singletons."""
        self.parameters = 1 + sum(size - 1 for size in self.sizes) if self.n else 0
        """The degrees of freedom that the effects take, as fixest counts them."""

    @cached_property
    def tss(self) -> Fraction:
        """Σw(y − ȳ)² of the last column, without the singletons."""
        whole = self.pooled.total_weight, self.pooled.total(-1), self.pooled.product(-1, -1)
        weight, total, squares = (own - gone for own, gone in zip(whole, self.left_out.sums, strict=True))
        return squares - total**2 / weight if weight else Fraction(0)

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.system)

    @cached_property
    def _refined(self) -> Refined:
        return refined(self.system, self.solver)

    @cached_property
    def rounded_effects(self) -> Array:
        """The effect of each level on each column."""
        check_range(self.system)
        direct = None if self._eliminated is None else self._eliminated.effects(self.system)
        return np.stack([effect.floats() for effect in self._refined.effects], axis=1) if direct is None else direct

    @cached_property
    def _long_effects(self) -> list[Any]:
        highs = [effect.floats() for effect in self._refined.effects]
        return [
            DOUBLE_DOUBLES.of_array(high) + DOUBLE_DOUBLES.of_array((exact - Digits.of_floats(high)).floats())
            for exact, high in zip(self._refined.effects, highs, strict=True)
        ]

    def effects_in(self, arithmetic: Arithmetic) -> list[Any]:
        """Return, for each column, the effect of each level on it."""
        return list(self.rounded_effects.T) if arithmetic is FLOATS else self._long_effects

    @cached_property
    def _indexes(self) -> list[Index]:
        return [Index(effect.keys) for effect in self.system.sums.effects]

    def levels_of(self, rows: Rows) -> tuple[list[Array], Array]:
        """Return each row's level of each effect, and whether the fit has them all. If not, they are arbitrary."""
        found: tuple[list[Array], Array] = rows.remembered(self, lambda: self._looked_up(rows))
        return found

    def without_singletons(self, rows: Rows) -> Rows:
        levels, is_known = self.levels_of(rows)
        if is_known.all():
            return rows
        kept = rows.where(is_known)
        kept.remembered(self, lambda: ([own[is_known] for own in levels], np.ones(len(kept), bool)))
        return kept

    def lookups(self, rows: Rows) -> list[tuple[Array, Array]]:
        """Return, for each effect, a code for each row and the level of each code, which is −1 if the fit lacks it."""
        found: list[tuple[Array, Array]] = rows.remembered((self, "codes"), lambda: list(self._lookups(rows)))
        return found

    def _lookups(self, rows: Rows) -> Iterator[tuple[Array, Array]]:
        for columns, index, span in zip(self.design.effects, self._indexes, self.system.spans, strict=True):
            codes, keys = loosely_keyed(rows, columns)
            places = index.find(keys)
            is_lacking = (places < 0) | self.left_out.is_emptied[span][places]
            places += span.start
            places[is_lacking] = -1
            yield codes, places

    def _looked_up(self, rows: Rows) -> tuple[list[Array], Array]:
        levels, is_known = [], np.ones(len(rows), bool)
        for (codes, of_codes), span in zip(self.lookups(rows), self.system.spans, strict=True):
            own = of_codes.take(codes)
            is_known &= own >= 0
            levels.append(np.maximum(own, span.start, out=own))
        return levels, is_known

    @cached_property
    def _free_direction(self) -> Array:
        """A change of the effects, drawn at random, that moves the fit of no cell of the data."""
        drawn = np.random.default_rng(0).integers(-(2**18), 2**18, self.system.size)
        rest = Digits.of_integers(drawn)
        for _ in range(2):
            rest -= Digits.of_floats(self.solver.solve(self.system.times(rest).floats()[:, None])[:, 0])
        return rest.floats()

    def are_connected(self, levels: list[Array]) -> Any:
        """Say of each row whether the data decide the sum of the effects of its levels."""
        return len(levels) == 1 or np.abs(sum(self._free_direction[own] for own in levels)) < 1e-3

    def combinations(self, matrix: Sequence[Sequence[Fraction]]) -> "Combinations":
        """Return what gives some combinations of the columns in any rows, with the effects taken out."""
        from .combinations import Combinations

        return Combinations(self, matrix)
