"""The coefficients that minimise RSS/2n + λ(α‖b‖₁ + (1 − α)‖b‖²/2), where b is on standardised columns."""

from fractions import Fraction
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from ...caching import cached_property
from ...design.columns import Columns
from ...design.design import Design
from ...errors import ModelError
from ...exact.sums.numbers import typed_number
from ...exact.sums.sums import Sums
from ...moments.moments import Ratio
from ...moments.noise import StorageNoise
from ...moments.products import Products
from ...moments.regression import Regression
from ...moments.standardised import Splits
from ..estimate import Estimate
from .path import Path

if TYPE_CHECKING:
    from ..rowwise.influence import Residuals

MOST_COEFFICIENTS, MOST_FOLDS = 1_000, 10_000
MOST_ENTRIES = 12_000_000
"""The limit on the folds times the square of the coefficients."""


class Penalised(Estimate):
    """It keeps the columns whose coefficients are not zero, and has no bread."""

    merges = True
    has_leverage = False

    def __init__(self, design: Design, sums: Sums) -> None:
        self.design, self.sums, self.columns = design, sums, Columns(design, sums)
        self.moments = Products(design.layout, sums, self.columns.items, (*self.columns.names, ""))
        self.n = self.moments.repeated_rows if design.weighting == "counts" else sums.rows
        self.centred, self.dependences, self.is_exact = design.formula.intercept, {}, design.spec.penalty == 0
        folds = sums.folds.get(())
        _check_size(len(self.names), len(folds or ()))
        noise = [0.0] * len(self.columns.items) if design.spec.keep_all else StorageNoise(design, self.moments).shares
        self._splits = Splits(self.moments, folds if folds and len(folds) > 1 else None, self.centred, noise)
        self.constant: list[int] = (np.flatnonzero(~self._splits.varies[0, :-1]) + self.centred).tolist()
        """The columns that cannot be standardised."""
        self.has_strength = bool(design.spec.strength) or len(self._splits) > 1
        """False if the folds were to choose one, and there is only one fold."""
        self.is_solved = self.has_strength or not self._splits.varies[0, :-1].any()
        found = self._coefficients() if self.is_solved else [None] * len(self.names)
        self.exact = [None if column in self.constant else value for column, value in enumerate(found)]
        self.kept = [column for column, value in enumerate(self.exact) if value]
        self.rank = len(self.kept)

    @staticmethod
    def suits(design: Design) -> bool:
        return design.spec.penalty is not None

    @cached_property
    def path(self) -> Path:
        assert self.design.spec.penalty is not None
        return Path(self._splits, self.design.spec.penalty, self.design.spec.strength, self.n)

    def _coefficients(self) -> list[Fraction | None]:
        if self.design.spec.penalty:
            return [*self.path.coefficients()]
        strength = typed_number(repr(self.design.spec.strength or self.path.strength))
        ridge = Regression(self._splits.with_ridge(strength))
        values = (Fraction(*ridge.coefficient(k)) for k in range(ridge.rank))
        return [None if column in self.constant else next(values) for column in range(len(self.names))]

    @property
    def unlearned(self) -> dict[int, list[int]]:
        """For each fold by its place, the columns that vary only through its rows."""
        varies = self._splits.varies[:, :-1]
        found: dict[int, list[int]] = {}
        for fold, column in np.argwhere(varies[0] & ~varies[1:]).tolist():
            found.setdefault(fold, []).append(column + self.centred)
        return found

    def coefficient(self, k: int) -> Ratio:
        return (self.exact[self.kept[k]] or Fraction(0)).as_integer_ratio()

    @property
    def df_model(self) -> int:
        """The number of coefficients that are not zero, besides the intercept."""
        return sum(column >= self.centred for column in self.kept)

    @cached_property
    def rss(self) -> Ratio:
        residual = [*self.regressed, Fraction(-1)]
        return self.moments.select([*self.kept, -1]).quadratic_form(residual, residual).as_integer_ratio()

    @property
    def tss(self) -> Ratio:
        moments = self.moments
        explained = moments.product(0, -1) ** 2 / moments.total_weight if self.centred else 0
        return (moments.product(-1, -1) - explained).as_integer_ratio()

    @cached_property
    def unexplained(self) -> Ratio:
        return self.rss[0] * self.tss[1], self.rss[1] * self.tss[0]

    def residuals(self, leverage: bool = True) -> "Residuals":
        """Return what gives any row its residual. Leverage is that of an unpenalised fit, so there is none."""
        self.require_strength()
        return super().residuals(leverage=False)

    def require_strength(self) -> None:
        if not self.is_solved:
            rows = "The rows of a group" if self.design.spec.by else "The rows"
            raise ModelError(f"{rows} are all in one fold, so no strength was chosen. Give one with --strength.")

    def bread(self, accuracy: int) -> NoReturn:
        raise ModelError("A penalised fit has no standard errors.")


def _check_size(width: int, folds: int) -> None:
    if width > MOST_COEFFICIENTS:
        raise ModelError(f"The model has {width:,} coefficients; with --penalty the limit is {MOST_COEFFICIENTS:,}.")
    most = min(MOST_FOLDS, MOST_ENTRIES // max(width, 1) ** 2)
    if folds > most:
        raise ModelError(
            f"There are {folds:,} folds; with --penalty and {width:,} coefficients the limit is {most:,}. "
            "Use fewer --folds."
        )
