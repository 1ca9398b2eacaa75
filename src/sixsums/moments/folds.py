"""The sums of some rows within each fold. The rows outside a fold have the whole less that fold's sums."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..caching import cached_property
from ..design.columns import DesignColumn
from ..design.layout import Layout
from ..errors import ModelError
from ..exact.sums.by_cell import ByCell, Cell
from ..exact.sums.cells import Keys, Labels, WholeNames
from ..exact.sums.plan import Array
from ..exact.sums.sums import Factors, Sums
from .products import Products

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

    def of(self, name: str) -> Sums:
        """Return the sums of one fold."""
        totals = {factors: ByCell.of(cells.get(name, {})) for factors, cells in self._by_fold.items()}
        return Sums(self.sums.monomials, self.sums.denominators, totals)

    @cached_property
    def _by_fold(self) -> dict[Factors, dict[str, dict[Cell, list[int]]]]:
        found: dict[Factors, dict[str, dict[Cell, list[int]]]] = {factors: {} for factors in self.sums.totals}
        for factors, cells in self.sums.totals.items():
            for cell, row in cells.items():
                found[factors].setdefault(cell[0], {})[cell[1:]] = row
        return found

    def grams(self, layout: Layout, columns: Sequence[DesignColumn]) -> tuple[Array, Products]:
        """Return each fold's Gram matrix of some columns in whole numbers, and moments that have their units."""
        places, totals = {name: k for k, name in enumerate(self.names)}, {}
        for factors, cells in self.sums.totals.items():
            tables: dict[Cell, Array] = {}
            for cell, row in cells.items():
                if cell[1:] not in tables:
                    tables[cell[1:]] = np.zeros((len(row), len(self)), object)
                tables[cell[1:]][:, places[cell[0]]] = row
            totals[factors] = ByCell.of({cell: list(table) for cell, table in tables.items()})
        moments = Products(
            layout, Sums(self.sums.monomials, self.sums.denominators, totals), columns, [""] * len(columns)
        )
        grams = np.zeros((len(self), len(columns), len(columns)), object)
        for i, row in enumerate(moments.gram):
            for j, entry in enumerate(row):
                grams[:, i, j] = entry
        return grams, moments


def check_fold_sums(count: int) -> None:
    if count > MOST_FOLD_SUMS:
        raise ModelError(f"The folds need more than {MOST_FOLD_SUMS:,} sums, which is the limit. Use fewer --folds.")


def _turned(cells: ByCell, turn: int, count: int) -> ByCell:
    """Return the same totals, each in the fold that lies `turn` further round."""
    folds, *factors = cells.cells.levels
    numbers = (np.fromiter(map(int, folds.names), np.int64) - 1 + turn) % count + 1
    return ByCell(Keys([Labels(folds.codes, WholeNames(numbers)), *factors], len(cells)), cells.digits())
