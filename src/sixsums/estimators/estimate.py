"""What every estimator returns: coefficients, the bread of their covariance, and the means to score a row."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar

from ..caching import cached_property
from ..design.columns import Columns
from ..design.design import Design
from ..design.rows import Rows
from ..exact.algebra.rounding import nearest
from ..exact.sums.sums import Sums
from ..moments.moments import Ratio
from ..moments.products import Products
from ..moments.regression import Regression

if TYPE_CHECKING:
    from .rowwise.influence import Residuals
    from .rowwise.whitening import Whitening


class Estimate(Regression, ABC):
    """An estimator is a subclass that builds its moments from a design's sums, and regresses them."""

    merges: ClassVar[bool]
    """Whether the sums of some rows and of others add up to those that all the rows need."""
    is_exact = True
    """Whether the coefficients are exact fractions, and not the end of an iteration or a root."""
    has_leverage = True
    design: Design
    sums: Sums
    columns: Columns
    moments: Products
    n: Any
    """The observations: the rows, or with --counts the rows that they stand for."""

    @abstractmethod
    def __init__(self, design: Design, sums: Sums) -> None: ...

    @staticmethod
    @abstractmethod
    def suits(design: Design) -> bool: ...

    def residuals(self, leverage: bool = True) -> "Residuals":
        """Return what gives any row its residual, and with that its score w·e·x."""
        from .rowwise.influence import Residuals

        return Residuals(self, leverage)

    def whitening(self) -> "Whitening":
        """Return what gives any row the columns of its score, made uncorrelated."""
        from .rowwise.whitening import Whitening

        return Whitening(self)

    @property
    def risk(self) -> Ratio:
        """For a batch, a ratio that is below a half only where no column is within its noise of the others."""
        return 0, 1

    def counted(self, rows: Rows) -> Rows:
        """Return those of some summed rows that count as observations."""
        return rows

    @property
    def log_weights(self) -> float:
        """Σ log w, which the likelihood needs."""
        return sum(nearest(self.sums.total(monomial)) for monomial in self.design.layout.extra)

    @property
    def names(self) -> tuple[str, ...]:
        return self.columns.names

    @property
    def df_model(self) -> int:
        return self.rank - self.centred

    @cached_property
    def df_resid(self) -> Any:
        return self.n - self.rank

    @cached_property
    def variance(self) -> Ratio:
        """s² = RSS / (n − p)."""
        return self.rss[0], self.rss[1] * self.df_resid

    @cached_property
    def r2(self) -> Ratio:
        """1 − RSS / TSS."""
        residual, total = self.unexplained
        return total - residual, total

    @property
    def adj_r2(self) -> Ratio:
        """1 − (RSS / (n − p)) / (TSS / (n − 1))."""
        residual, total = self.unexplained[0], self.unexplained[1] * self.df_resid
        return total - residual * (self.n - self.centred), total

    @property
    def f(self) -> Ratio:
        """The classical ((TSS − RSS) / (p − 1)) / s²."""
        return self.r2[0] * self.df_resid, self.unexplained[0] * self.df_model

    @property
    def further_statistics(self) -> dict[str, Any]:
        """What this kind of estimate adds to the summary of a fit."""
        return {}

    @cached_property
    def exact(self) -> list[Fraction | None]:
        """A coefficient for each column; None for one that was dropped."""
        found = {column: Fraction(*self.coefficient(k)) for k, column in enumerate(self.kept)}
        return [found.get(column) for column in range(len(self.names))]

    @property
    def regressed(self) -> list[Fraction]:
        """The coefficients of the last column on the kept ones. They are the estimates, unless those are iterated."""
        return [self.exact[column] or Fraction(0) for column in self.kept]

    def inflated_columns(self, threshold: float) -> dict[int, float]:
        """Return the columns with a larger inflation factor, unless they are one column's powers or interactions."""
        if self.df_model < 2:
            return {}
        factors = ((column, self.inflation(k)) for k, column in enumerate(self.kept))
        inflated = {column: factor for column, factor in factors if factor > threshold}
        sources = [self.columns.sources(column) for column in inflated]
        return {} if set().union(*sources) in sources else inflated
