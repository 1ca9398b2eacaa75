"""The two stages, from the moments of the regressors X, the instruments Z and the response y.

The first stage regresses X on Z, and gives X̂. The coefficients b are those of y on X̂, but the residuals are y − Xb.
Both are what ordinary least squares finds for the response y − (X − X̂)b, so that fit's errors and F are right too.
"""

from collections.abc import Sequence
from fractions import Fraction

from ...design.columns import Columns
from ...exact.algebra.solve import Noise
from ...moments.combinations import Combination, Combined, CombinedNoise, column_alone, summed
from ...moments.products import Products
from ...moments.regression import Regression
from ...wording import counted, listed


class Stages:
    """Every column is given by its position among the moments, which hold the regressors, the instruments and y."""

    def __init__(self, columns: Columns, moments: Products, noise: Noise, centred: bool) -> None:
        formula = columns.design.formula
        self.columns, self.moments, self._noise, self._centred = columns, moments, noise, centred
        self.endogenous = _columns_of(columns, formula.blocks_of(formula.endogenous))
        self.excluded = _columns_of(columns, formula.blocks_of(formula.instruments))
        """The instruments that are no regressors."""
        self.regressors = range(len(columns.names) - len(self.excluded))
        self.exogenous = [column for column in self.regressors if column not in self.endogenous]
        self.response = column_alone(len(columns.names))

        instruments = [*self.exogenous, *self.excluded]
        self.first = self.regression(list(map(column_alone, instruments)), self.response)
        """The reduced form, y on Z, whose inverse serves every regression on Z."""
        self.instruments = [instruments[k] for k in self.first.kept]
        """The columns of Z that do not depend on earlier ones."""
        self.fits = [
            self._fit_on_instruments(column) if column in self.endogenous else column_alone(column)
            for column in self.regressors
        ]
        """The columns of X̂."""
        self.ordinary = self.regression(list(map(column_alone, self.regressors)), self.response)
        self.second = second = self.regression(self.fits, self.response)
        self.is_identified = second.rank >= self.ordinary.rank
        self._coefficients = {column: Fraction(*second.coefficient(k)) for k, column in enumerate(second.kept)}

    def combined(self, columns: Sequence[Combination], names: Sequence[str]) -> tuple[Combined, Noise]:
        moments = Combined(self.moments, columns, names)
        return moments, CombinedNoise(moments, self._noise)

    def regression(self, columns: Sequence[Combination], response: Combination) -> Regression:
        moments, noise = self.combined([*columns, response], [""] * (len(columns) + 1))
        return Regression(moments, self._centred and bool(columns), noise, self.columns.design.spec.keep_all)

    def _fit_on_instruments(self, column: int) -> Combination:
        products = [self.moments.product(instrument, column) for instrument in self.instruments]
        return dict(zip(self.instruments, self.first.bread_times(products), strict=True))

    def first_residual(self, column: int) -> Combination:
        """Return x − x̂."""
        return summed([(Fraction(1), column_alone(column)), (Fraction(-1), self.fits[column])])

    @property
    def residual(self) -> Combination:
        """y − Xb."""
        return {**self.response, **{column: -value for column, value in self._coefficients.items()}}

    def second_stage(self) -> tuple[Combined, Noise]:
        """Return the moments of X̂ and y − (X − X̂)b. If b is not identified, X̂ is zero, so that no term is kept."""
        names = [*self.columns.names[: len(self.regressors)], ""]
        if not self.is_identified:
            return self.combined([*({} for _ in self.fits), self.response], names)
        shifts = [(-value, self.first_residual(column)) for column, value in self._coefficients.items()]
        return self.combined([*self.fits, summed([(Fraction(1), self.response), *shifts])], names)

    def names(self, columns: Sequence[int]) -> list[str]:
        return [self.columns.names[column] for column in columns]

    @property
    def useless(self) -> list[int]:
        """The excluded instruments that depend on the exogenous regressors, or on earlier instruments."""
        return [column for column in self.excluded if column not in self.instruments]

    @property
    def why_unidentified(self) -> str:
        endogenous, usable = self.names(self.endogenous), len(self.excluded) - len(self.useless)
        if usable >= len(endogenous):
            return (
                f"The instruments say nothing of {listed(endogenous)} beyond what the other terms say, so the "
                "coefficients are not identified. Choose instruments that move each instrumented term in its own way."
            )
        message = (
            f"There are too few instruments: {usable} for {counted(len(endogenous), 'instrumented term')}, "
            f"{listed(endogenous)}. Name at least one for each, after the second ~."
        )
        if self.useless:
            message += (
                f" What is constant or follows from other terms does not count: {listed(self.names(self.useless))}."
            )
        return message


def _columns_of(columns: Columns, blocks: set[int]) -> list[int]:
    return [column for column, item in enumerate(columns.items) if item.block in blocks]
