"""Lines with errors in x.

Each row (x, y) has a most likely place on the line, at x + d. The line is then the ordinary fit of y + slope · d on
x + d, which gives it its residuals, its χ², and York's errors.
"""

from abc import abstractmethod
from fractions import Fraction
from typing import TYPE_CHECKING

from ..caching import cached_property
from ..design.design import Design
from ..design.polynomial import ONE, Polynomial, plus
from ..exact.algebra.rounding import close_root
from ..exact.sums.numbers import typed_number
from ..exact.sums.sums import Sums
from ..moments.moments import Ratio
from ..moments.noise import StorageNoise
from ..moments.products import Recombined
from ..moments.regression import Regression
from .estimate import Estimate
from .ordinary import Ordinary

if TYPE_CHECKING:
    from .rowwise.influence import Residuals

_BITS = 256


class ErrorsInX(Estimate):
    is_exact = False

    def __init__(self, design: Design, sums: Sums) -> None:
        self.ordinary = ordinary = Ordinary(design, sums)
        """The fit that takes x as exact. Its moments are those of the rows as they are."""
        self.design, self.sums, self.columns, self.n = design, sums, ordinary.columns, ordinary.n
        _, x, y = (block.polynomial for block in design.layout.blocks)
        slope, shift = self._slope_and_shift(x, y) if ordinary.rank == 2 else (Fraction(0), {})
        moments = Recombined(ordinary.moments, [ONE, plus(x, shift), plus(y, shift, slope)])
        Regression.__init__(self, moments, centred=True, noise=StorageNoise(design, moments))

    @abstractmethod
    def _slope_and_shift(self, x: Polynomial, y: Polynomial) -> tuple[Fraction, Polynomial]: ...

    @property
    def is_vertical(self) -> bool:
        return self.rank < self.ordinary.rank

    def residuals(self, leverage: bool = True) -> "Residuals":
        """Return what gives any row its residual. Leverage is that of a known x, so there is none."""
        return super().residuals(leverage=False)

    @property
    def tss(self) -> Ratio:
        return self.ordinary.tss

    @cached_property
    def unexplained(self) -> Ratio:
        """1 − r², where r is the correlation of x and y."""
        return self.ordinary.unexplained


class Deming(ErrorsInX):
    merges = True

    @staticmethod
    def suits(design: Design) -> bool:
        return design.spec.deming is not None

    @cached_property
    def ratio(self) -> Fraction:
        """λ, the variance of the errors in y over that of the errors in x."""
        return typed_number(repr(self.design.spec.deming))

    @cached_property
    def means(self) -> tuple[Fraction, Fraction]:
        moments = self.ordinary.moments
        return moments.total(1) / moments.total_weight, moments.total(2) / moments.total_weight

    @cached_property
    def spreads(self) -> tuple[Fraction, Fraction, Fraction]:
        """Sxx, Sxy and Syy, about the means."""
        centred = self.ordinary.moments.partial_out(1)
        return centred.product(0, 0), centred.product(0, 1), centred.product(1, 1)

    def _slope_and_shift(self, x: Polynomial, y: Polynomial) -> tuple[Fraction, Polynomial]:
        """The slope is the root of Sxy b² − (Syy − λ Sxx) b − λ Sxy that has the sign of Sxy."""
        (xx, xy, yy), (mean_x, mean_y) = self.spreads, self.means
        excess = yy - self.ratio * xx
        if not xy and excess >= 0:
            return Fraction(0), plus({(): mean_x}, x, Fraction(-1))
        root = close_root(excess**2 + 4 * self.ratio * xy**2, _BITS)
        slope = (excess + root) / (2 * xy) if excess > 0 else 2 * self.ratio * xy / (root - excess)
        residual = plus(plus(y, x, -slope), {(): slope * mean_x - mean_y})
        return slope, plus({}, residual, slope / (self.ratio + slope**2))


class York(ErrorsInX):
    merges = False

    @staticmethod
    def suits(design: Design) -> bool:
        return design.has_errors_in_x and design.sigma_x is not None

    def _slope_and_shift(self, x: Polynomial, y: Polynomial) -> tuple[Fraction, Polynomial]:
        from ..design.errors_in_x import YorkDesign

        design = self.design
        assert isinstance(design, YorkDesign)
        return Fraction(design.solutions[()].values[0]), {(design.atom_position[design.shift],): Fraction(1)}
