"""The estimate of a model with instruments."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ...caching import cached_property
from ...design.columns import Columns
from ...design.design import Design
from ...design.instruments import without_instruments
from ...design.roles import check_intercept
from ...errors import ModelError
from ...exact.algebra.rounding import rounded
from ...exact.sums.sums import Sums
from ...moments.combinations import dense
from ...moments.moments import Ratio
from ...moments.noise import StorageNoise
from ...moments.products import Products
from ...moments.regression import Regression
from ..absorbed.estimate import Absorbed
from ..estimate import Estimate
from .first_stage import AbsorbedFirstStage, FirstStage
from .stages import Stages

if TYPE_CHECKING:
    from ..rowwise.influence import Residuals
    from ..rowwise.whitening import Whitening


class Instrumented(Estimate):
    """Its design is the equation without the instruments, and its moments are those of the second stage."""

    merges = True
    has_leverage = False
    stages: Stages

    def _solve(self, stages: Stages) -> None:
        design = stages.columns.design
        # One group's failure leaves the others their fits.
        if not stages.is_identified and not design.spec.by:
            raise ModelError(stages.why_unidentified)
        self.stages, self.design = stages, without_instruments(design)
        self.columns = Columns(self.design, self.sums)
        moments, noise = stages.second_stage()
        Regression.__init__(
            self, moments, stages.ordinary.centred and stages.is_identified, noise, design.spec.keep_all
        )

    @property
    def instrumented(self) -> list[int]:
        """The kept columns that are endogenous."""
        return [column for column in self.stages.endogenous if column in self.kept]

    @cached_property
    def first_stages(self) -> list[FirstStage]:
        return [FirstStage(self, column) for column in self.instrumented]

    @property
    def regressed(self) -> list[Fraction]:
        if not self.stages.is_identified:
            raise ModelError(f"A group has no fit, so its rows have no results. {self.stages.why_unidentified}")
        return super().regressed

    def inflated_columns(self, threshold: float) -> dict[int, float]:
        """Return the regressors that are nearly dependent themselves. In X̂, weak instruments would look the same."""
        ordinary = self.stages.ordinary
        own = {column for k, column in enumerate(ordinary.kept) if ordinary.inflation(k) > threshold}
        return {column: factor for column, factor in super().inflated_columns(threshold).items() if column in own}


class TwoStage(Instrumented):
    def __init__(self, design: Design, sums: Sums) -> None:
        check_intercept(design.formula)
        self.sums, columns = sums, Columns(design, sums)
        moments = Products(design.layout, sums, columns.items, (*columns.names, ""))
        self.n = moments.repeated_rows if design.weighting == "counts" else sums.rows
        self._solve(Stages(columns, moments, StorageNoise(design, moments), design.formula.intercept))

    @staticmethod
    def suits(design: Design) -> bool:
        return bool(design.formula.instruments) and not design.effects

    def whitening(self) -> "Whitening":
        from .scores import FittedWhitening

        return FittedWhitening(self)

    def residuals(self, leverage: bool = True) -> "Residuals":
        """Return what gives any row its residual y − Xb. The fit is no projection of y, so there is no leverage."""
        return super().residuals(leverage=False)

    @cached_property
    def r2(self) -> Ratio:
        """The share of y that X̂ explains, as in fixest. One from the residuals y − Xb could be negative."""
        residual, total = self.stages.second.unexplained
        return total - residual, total

    @property
    def adj_r2(self) -> Ratio:
        explained, total = self.r2
        return total * self.df_resid - (total - explained) * (self.n - self.centred), total * self.df_resid

    @property
    def f(self) -> Ratio:
        """Wald's F, which is the second stage's own."""
        residual, total = self.unexplained
        return (total - residual) * self.df_resid, residual * self.df_model


class AbsorbedTwoStage(Instrumented, Absorbed):
    def __init__(self, design: Design, sums: Sums) -> None:
        Absorbed.__init__(self, design, sums)
        self._solve(Stages(self.columns, self.absorption.moments, self.absorption.noise, centred=False))

    @staticmethod
    def suits(design: Design) -> bool:
        return bool(design.formula.instruments and design.effects)

    @cached_property
    def first_stages(self) -> list[FirstStage]:
        return [AbsorbedFirstStage(self, column) for column in self.instrumented]

    @cached_property
    def r2(self) -> Ratio:
        """The share of y that X̂ and the effects explain."""
        (residual, below), tss = self.stages.second.rss, self.absorption.tss
        return tss.numerator * below - residual * tss.denominator, tss.numerator * below

    @property
    def further_statistics(self) -> dict[str, Any]:
        residual, total = self.stages.second.unexplained
        return super().further_statistics | {"r2_within": rounded((total - residual, total)) if total else None}

    def score_combinations(self) -> list[list[Fraction]]:
        return [dense(self.stages.fits[column], len(self.absorption.pooled.columns)) for column in self.kept]
