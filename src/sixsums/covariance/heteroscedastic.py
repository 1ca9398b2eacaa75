"""White's errors, HC0 to HC3, whose meat is Σ u²xxᵀ. It is summed exactly, so bad scaling costs no digits."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from ..caching import cached_property
from ..design.design import Design
from ..design.layout import Layout
from ..design.rows import Rows
from ..estimators.estimate import Estimate
from ..estimators.rowwise.influence import Influence
from ..exact.sums.cells import Labels
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..exact.sums.summing import sum_columns
from ..exact.sums.sums import Sums
from ..moments.moments import Moments, Ratio
from ..moments.products import Products
from .base import Inference, Meat, score_blocks, small_sample_factor
from .sandwich import Sandwich, ScoreGatherer


@dataclass(frozen=True)
class Squares:
    sums: Any
    """Σ u²xxᵀ, as exact sums or as a matrix in whitened columns."""
    has_full_leverage: bool
    cells = 1

    def __add__(self, other: "Squares") -> "Squares":
        return Squares(self.sums + other.sums, self.has_full_leverage or other.has_full_leverage)


def squared_multipliers(multipliers: Array, influence: Influence, inference: Inference) -> tuple[Array, Array]:
    """Return each row's u², over 1 − h for HC2 and its square for HC3; and where a leverage of 1 forbids that."""
    squares = multipliers**2 * influence.counts
    power = {"HC2": 1, "HC3": 2}.get(inference.se or "")
    if not power:
        return squares, np.zeros(len(squares), bool)
    is_full = influence.complement == 0
    return squares / (influence.complement + is_full) ** power, is_full


def full_leverage(inference: Inference) -> Meat:
    return Meat(remark=f"A row has leverage 1, so {inference.se} errors are undefined. HC0 and HC1 are not.")


def layout_of_squares(design: Design) -> Layout:
    return Layout(score_blocks(design), {(0,): Fraction(1)})


def summed_squares(layout: Layout, rows: Rows, groups: Sequence[Labels], squares: Array) -> Sums:
    return sum_columns([Numbers(squares), *rows.atoms], groups, rows.factors, layout.monomials, with_extents=False)


def middle_of(e: Estimate, inference: Inference, layout: Layout, sums: Sums) -> tuple[Moments, Ratio]:
    """Return Σ u²xxᵀ and the factor on it, for one fit or a batch."""
    columns, names = [e.columns.items[column] for column in e.kept], [e.names[column] for column in e.kept]
    return Products(layout, sums, columns, names), small_sample_factor(e, inference)


class _Gatherer(ScoreGatherer):
    @cached_property
    def _layout(self) -> Layout:
        return layout_of_squares(self.estimate.design)

    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> Squares:
        squares, is_full = squared_multipliers(multipliers, influence, self.inference)
        return Squares(summed_squares(self._layout, rows, [], squares), bool(is_full.any()))

    def meat(self, total: Squares) -> Meat:
        if total.has_full_leverage:
            return full_leverage(self.inference)
        moments, factor = middle_of(self.estimate, self.inference, self._layout, total.sums)
        return Meat(moments.times(self.unit * Fraction(*factor)))


class Heteroscedastic(Sandwich):
    gatherer: ClassVar[type[ScoreGatherer]] = _Gatherer

    @property
    def description(self) -> str:  # type: ignore[override]
        return f"The errors and tests are robust ({self.inference.se})."
