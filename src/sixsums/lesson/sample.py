"""The rows that are drawn or tabulated."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ..design.design import Design
from ..design.expression import Expression, Name
from ..exact.sums.plan import Array

MOST_POINTS = 2_000
SEED = 6
WHOLE_TABLE = 20
"""Up to so many rows, the hand table has them all. Beyond, it has the first few and the last few."""
FIRST_ROWS, LAST_ROWS = 5, 2


class HandRow(NamedTuple):
    number: int
    weight: Fraction
    x: Fraction
    y: Fraction


class AskedPoint(NamedTuple):
    """A value of --at for a line."""

    x: Fraction
    weight: Fraction | None = None
    text: str = ""
    """The value as it was asked for, if that is not x itself."""


class MatrixRow(NamedTuple):
    weight: Fraction
    columns: list[Fraction]
    """The kept columns of X."""
    y: Fraction


@dataclass(frozen=True)
class Sample:
    total: int
    """The number of rows that the sample was drawn from."""
    columns: Mapping[str, Array]
    """The columns "row" (among those used), "y", "weight", and those of `Influence`; and "x", "sigma" and
    "sigma_x" where the fit has them."""
    cells: list[tuple[str, ...]]
    hand_rows: list[HandRow]
    """The first and last rows of a line, exactly."""
    looks_typed: bool
    """Whether floats were read as binary though all are short decimals."""

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def note(self) -> str:
        if len(self) == self.total:
            return ""
        return f"The points are a random sample of {len(self):,} of the {self.total:,} rows; the fit uses all of them."


def abscissa(design: Design) -> Expression | None:
    """Return what a fit is drawn against: its one numeric variable, or the one column behind them all, or None."""
    request = design.predictor_request
    if design.line:
        return design.line
    if len(request.numbers) != 1 or set(request.labels) - {category.column for category in design.categories}:
        return None
    return design.numeric[0] if len(design.numeric) == 1 else Name(request.numbers[0])
