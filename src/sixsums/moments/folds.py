"""The sums of some rows within each fold. The rows outside a fold have the whole less that fold's sums."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..caching import cached_property
from ..design.columns import DesignColumn
from ..design.layout import Layout
from ..errors import ModelError
from ..exact.algebra.inverse import dot
from ..exact.sums.by_cell import ByCell, Cell
from ..exact.sums.cells import Keys, Labels, WholeNames, sort_into_cells
from ..exact.sums.plan import Array
from ..exact.sums.sums import Factors, Sums
from .moments import Ratio
from .products import Products
from .regression import Regression

MOST_FOLD_SUMS = 10_000_000
"""The limit on the folds times the sums of each."""


@dataclass(frozen=True)
class Folds:
    sums: Sums
    """With the folds as its groups, and no extents."""
    dealt: int | None
    """Into how many folds the rows were dealt in turn, from fold 1; None if a column names the folds."""

    def __len__(self) -> int:
        return len(self.sums.totals[()])

    def __add__(self, later: "Folds") -> "Folds":
        """Return the folds of these rows and then the later ones.

        Each part deals from fold 1, and the later one is turned on by the rows before it. So no part needs to know its
        place, and the result does not depend on where the rows were cut.
        """
        count, sums = self.dealt, later.sums
        if count and (turn := int(self.sums.totals[()].counts().sum()) % count):
            sums = replace(sums, totals={key: _turned(cells, turn, count) for key, cells in sums.totals.items()})
        both = Folds(self.sums + sums, count)
        check_fold_sums(sum(len(cells) * len(sums.monomials[key]) for key, cells in both.sums.totals.items()))
        return both

    @cached_property
    def names(self) -> list[str]:
        """The folds that have rows, in an order that does not depend on that of the rows."""
        return sorted((cell[0] for cell in self.sums.totals[()]), key=lambda name: (len(name), name))

    @cached_property
    def places(self) -> dict[tuple[Factors, Cell], Array]:
        """For each cell of the categories, where each fold's totals in it are, or −1."""
        folds, found = Keys([Labels(np.arange(len(self)), self.names)], len(self)), {}
        for factors, totals in self.sums.totals.items():
            levels, owners = totals.cells.levels, folds.places_of(totals.cells.first(1))
            runs = sort_into_cells(levels[1:], len(totals))
            order = np.arange(len(totals))[runs.order()]
            for cell, own in zip(runs.cells, np.split(order, runs.bounds[1:-1]), strict=True):
                found[factors, cell] = np.full(len(self), -1)
                found[factors, cell][owners[own]] = own
        return found

    def of(self, fold: int) -> Sums:
        """Return the sums of one fold, given by its place among the names."""
        places = self.places.items()
        return self._as_sums({key: self.sums.totals[key[0]].row(own[fold]) for key, own in places if own[fold] >= 0})

    def _as_sums(self, rows: Mapping[tuple[Factors, Cell], list[Any]]) -> Sums:
        totals: dict[Factors, dict[Cell, list[Any]]] = {factors: {} for factors in self.sums.totals}
        for (factors, cell), row in rows.items():
            totals[factors][cell] = row
        return replace(self.sums, totals={factors: ByCell.of(cells) for factors, cells in totals.items()})

    def grams(self, layout: Layout, columns: Sequence[DesignColumn]) -> tuple[Array, Products]:
        """Return each fold's Gram matrix of some columns in whole numbers, and moments that have their units."""
        # A last row of zeros serves the folds that lack a cell.
        tables = {
            factors: np.array([*cells.flat, *[0] * cells.width], object).reshape(-1, cells.width)
            for factors, cells in self.sums.totals.items()
        }
        stacked = self._as_sums({key: list(tables[key[0]][own].T) for key, own in self.places.items()})
        moments = Products(layout, stacked, columns, [""] * len(columns))
        grams = np.zeros((len(self), len(columns), len(columns)), object)
        for i, row in enumerate(moments.gram):
            for j, entry in enumerate(row):
                grams[:, i, j] = entry
        return grams, moments


def held_out_rss(fit: Regression, moments: Products, sums: Sums) -> Ratio:
    """Return Σ w e² of a fit, or of a batch of them, over other rows whose sums are in the same units as its own."""
    held_out = Products(moments.layout, sums, moments.columns, moments.names).select([*fit.kept, -1])
    numerators, _, denominator = fit.solution.values()
    weights = [*numerators, -denominator]
    total = dot(weights, [dot(row, weights) for row in held_out.gram])
    return total, denominator**2 * held_out.divisors[-1] ** 2 * held_out.divisor


def check_fold_sums(count: int) -> None:
    if count > MOST_FOLD_SUMS:
        raise ModelError(f"The folds need more than {MOST_FOLD_SUMS:,} sums, which is the limit. Use fewer --folds.")


def _turned(cells: ByCell, turn: int, count: int) -> ByCell:
    """Return the same totals, each in the fold that lies `turn` further round."""
    folds, *factors = cells.cells.levels
    numbers = (np.fromiter(map(int, folds.names), np.int64) - 1 + turn) % count + 1
    return ByCell(Keys([Labels(folds.codes, WholeNames(numbers)), *factors], len(cells)), cells.digits())
