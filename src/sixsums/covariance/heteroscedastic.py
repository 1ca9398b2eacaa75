"""White's errors, HC0 to HC3, whose meat is Σ u²xxᵀ. It is summed exactly, so bad scaling costs no digits."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

from ..caching import cached_property
from ..design.layout import Layout
from ..design.rows import Rows
from ..estimators.rowwise.influence import Influence
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..exact.sums.summing import sum_columns
from ..moments.products import Products
from .base import Inference, Meat
from .sandwich import Sandwich, ScoreGatherer


@dataclass(frozen=True)
class Squares:
    sums: Any
    """Σ u²xxᵀ, as exact sums or as a matrix in whitened columns."""
    has_full_leverage: bool
    cells = 1

    def __add__(self, other: "Squares") -> "Squares":
        return Squares(self.sums + other.sums, self.has_full_leverage or other.has_full_leverage)


def squared_multipliers(multipliers: Array, influence: Influence, inference: Inference) -> tuple[Array, bool]:
    """Return each row's u², over 1 − h for HC2 and its square for HC3; and whether a leverage of 1 forbids that."""
    squares = multipliers**2 * influence.counts
    power = {"HC2": 1, "HC3": 2}.get(inference.se or "")
    if not power:
        return squares, False
    if not influence.complement.all():
        return 0 * squares, True
    return squares / influence.complement**power, False


def full_leverage(inference: Inference) -> Meat:
    return Meat(remark=f"A row has leverage 1, so {inference.se} errors are undefined. HC0 and HC1 are not.")


class _Gatherer(ScoreGatherer):
    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.blocks(), {(0,): Fraction(1)})

    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> Squares:
        squares, is_full = squared_multipliers(multipliers, influence, self.inference)
        columns = [Numbers(squares), *rows.atoms]
        return Squares(sum_columns(columns, [], rows.factors, self._layout.monomials, with_extents=False), is_full)

    def meat(self, total: Squares) -> Meat:
        e, kind = self.estimate, self.inference.se
        if total.has_full_leverage:
            return full_leverage(self.inference)
        moments = Products(
            self._layout, total.sums, [e.columns.items[column] for column in e.kept], e.kept_moments.names
        )
        return Meat(moments.times(self.unit * (Fraction(e.n, e.df_resid) if kind == "HC1" else 1)))


class Heteroscedastic(Sandwich):
    gatherer: ClassVar[type[ScoreGatherer]] = _Gatherer

    @property
    def description(self) -> str:  # type: ignore[override]
        return f"The errors and tests are robust ({self.inference.se})."
