"""White's errors, HC0 to HC3, whose meat is Σ u²xxᵀ. It is summed exactly, so bad scaling costs no digits."""

from dataclasses import dataclass
from fractions import Fraction

from ..caching import cached_property
from ..design.layout import Layout
from ..design.rows import Rows
from ..estimators.rowwise.influence import Influence
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..exact.sums.summing import sum_columns
from ..exact.sums.sums import Sums
from ..moments.products import Products
from .base import Meat
from .sandwich import Sandwich, ScoreGatherer


@dataclass(frozen=True)
class _Squares:
    sums: Sums
    has_full_leverage: bool
    cells = 1

    def __add__(self, other: "_Squares") -> "_Squares":
        return _Squares(self.sums + other.sums, self.has_full_leverage or other.has_full_leverage)


class _Gatherer(ScoreGatherer):
    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.blocks(), {(0,): Fraction(1)})

    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> _Squares:
        squares, is_full = multipliers**2 * influence.counts, False
        if power := {"HC2": 1, "HC3": 2}.get(self.inference.se or ""):
            is_full = not influence.complement.all()
            squares = 0 * squares if is_full else squares / influence.complement**power
        columns = [Numbers(squares), *rows.atoms]
        return _Squares(sum_columns(columns, [], rows.factors, self._layout.monomials, with_extents=False), is_full)

    def meat(self, total: _Squares) -> Meat:
        e, kind = self.estimate, self.inference.se
        if total.has_full_leverage:
            return Meat(remark=f"A row has leverage 1, so {kind} errors are undefined. HC0 and HC1 are not.")
        moments = Products(
            self._layout, total.sums, [e.columns.items[column] for column in e.kept], e.kept_moments.names
        )
        return Meat(moments.times(self.unit * (Fraction(e.n, e.df_resid) if kind == "HC1" else 1)))


class Heteroscedastic(Sandwich):
    gatherer = _Gatherer

    @property
    def description(self) -> str:  # type: ignore[override]
        return f"The errors and tests are robust ({self.inference.se})."
