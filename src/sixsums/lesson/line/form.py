"""What shapes the lesson for a line, apart from its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ..hypothesis import Hypothesis
from ..meaning import Logarithms
from ..six_sums import GivenAs
from ..template.working import Precision


@dataclass(frozen=True)
class Form:
    symbols: tuple[str, str] = ("α", "β")
    precision: Precision = field(default_factory=Precision)
    level: Fraction = Fraction(95, 100)
    is_short: bool = False
    with_anova: bool = False
    with_descent: bool = False
    hypotheses: Sequence[Hypothesis] = ()
    predictions: int = 0
    has_intercept: bool = True
    has_points: bool = True
    is_weighted: bool = False
    knows_yy: bool = True
    knows_sigma: bool = False
    given_as: GivenAs = "sums"
    logarithms: Logarithms | None = None

    @property
    def intercept_first(self) -> bool:
        """Whether the symbols are those of a textbook that writes ŷ = b₀ + b₁x or ŷ = a + bx."""
        return self.symbols[1].endswith("₀") or self.symbols[1] in ("a", "α")

    def for_plain_points(self) -> "Form":
        """Return the same lesson for two columns of numbers, as a reader pastes them."""
        return replace(
            self, has_points=True, is_weighted=False, knows_yy=True, knows_sigma=False, given_as="sums", logarithms=None
        )
