"""The regression of what the effects leave of the response on what they leave of the terms (Frisch, Waugh, Lovell)."""

from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ...caching import cached_property
from ...design.columns import Columns
from ...design.design import Design
from ...design.limits import MOST_FOR_LEVERAGE
from ...design.rows import Rows
from ...exact.algebra.rounding import rounded
from ...exact.sums.sums import Sums
from ...moments.moments import Ratio
from ...moments.products import Products
from ...moments.regression import Regression
from ..estimate import Estimate

if TYPE_CHECKING:
    from .rows import WithinResiduals, WithinWhitening


class Absorbed(Estimate):
    """`tss`, `unexplained` and `f` are those within the levels. `r2` counts what the effects explain as well."""

    merges = True

    def __init__(self, design: Design, sums: Sums) -> None:
        from .absorption import Absorption

        self.design, self.sums, self.columns = design, sums, Columns(design, sums)
        pooled = Products(design.layout, sums, self.columns.items, (*self.columns.names, ""))
        self.absorption = absorption = Absorption(design, pooled)
        self.n, self.is_exact = absorption.n, absorption.is_exact
        self.has_leverage = self.has_leverage and absorption.system.small_levels <= MOST_FOR_LEVERAGE
        Regression.__init__(self, absorption.moments, False, absorption.noise, design.spec.keep_all)

    @staticmethod
    def suits(design: Design) -> bool:
        return bool(design.effects)

    @cached_property
    def df_resid(self) -> int:
        return max(int(self.n) - self.rank - self.absorption.parameters, 0)

    @cached_property
    def r2(self) -> Ratio:
        tss = self.absorption.tss
        total = tss.numerator * self.rss[1]
        return total - self.rss[0] * tss.denominator, total

    @property
    def adj_r2(self) -> Ratio:
        explained, total = self.r2
        return total * self.df_resid - (total - explained) * (self.n - 1), total * self.df_resid

    @property
    def f(self) -> Ratio:
        residual, total = self.unexplained
        return (total - residual) * self.df_resid, residual * self.df_model

    @property
    def log_weights(self) -> float:
        return super().log_weights - self.absorption.left_out.log_weights

    @property
    def further_statistics(self) -> dict[str, Any]:
        residual, total = self.unexplained
        names = map(":".join, self.design.effects)
        return {
            "r2_within": rounded((total - residual, total)) if total else None,
            "absorbed": dict(zip(names, self.absorption.sizes, strict=True)),
            "singletons": self.absorption.singletons,
            "centred": True,
        }

    def over_all_columns(self, values: Iterable[Fraction], response: int = 0) -> list[Fraction]:
        """Return a combination of the kept columns and the response as one of all the absorption's columns."""
        found = dict(zip(self.kept, values, strict=True))
        others = range(len(self.absorption.pooled.columns) - 1)
        return [*(found.get(column, Fraction(0)) for column in others), Fraction(response)]

    def residual_combination(self) -> list[Fraction]:
        """Return y − Xb."""
        return self.over_all_columns((-value for value in self.regressed), 1)

    def score_combinations(self) -> list[list[Fraction]]:
        """Return, for each kept coefficient, the column that multiplies the residual in its score."""
        return [self.over_all_columns(Fraction(i == k) for i in range(self.rank)) for k in range(self.rank)]

    def counted(self, rows: Rows) -> Rows:
        return self.absorption.without_singletons(rows) if self.absorption.singletons else rows

    def residuals(self, leverage: bool = True) -> "WithinResiduals":
        from .rows import WithinResiduals

        return WithinResiduals(self, leverage and self.has_leverage)

    def whitening(self) -> "WithinWhitening":
        from .rows import WithinWhitening

        return WithinWhitening(self)
