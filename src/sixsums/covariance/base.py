"""What every kind of covariance gives: its matrix, a quadratic form, and its degrees of freedom."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Protocol

from ..design.design import Design
from ..design.layout import Block
from ..design.rows import Rows
from ..estimators.estimate import Estimate
from ..exact.sums.plan import Array
from ..moments.moments import Moments, Ratio


@dataclass(frozen=True)
class Inference:
    """The user's choice of errors and intervals."""

    level: float = 0.95
    se: str | None = None
    """None for classical errors."""
    absolute_sigma: bool = False
    lags: int | None = None

    @property
    def needs_leverage(self) -> bool:
        return self.se in ("HC2", "HC3")


def small_sample_factor(e: Estimate, inference: Inference, clusters: Any = None) -> Ratio:
    """Return n/(n − p) for HC1 and HAC. For G clusters it is G/(G − 1), and for HC1 that times (n − 1)/(n − p)."""
    is_scaled = inference.se in ("HC1", "HAC")
    if clusters is None:
        return (e.n, e.df_resid) if is_scaled else (1, 1)
    return (clusters * (e.n - 1), (clusters - 1) * e.df_resid) if is_scaled else (clusters, clusters - 1)


def score_blocks(design: Design) -> list[Block]:
    """Return the design's terms with room for u as the first atom, where the kernel shares its products."""
    return [
        block._replace(polynomial={tuple(atom + 1 for atom in m): value for m, value in block.polynomial.items()})
        for block in design.layout.blocks[:-1]
    ]


@dataclass(frozen=True)
class Meat:
    """The middle of a sandwich, over the kept columns, and what is to be said of it."""

    moments: Moments | None = None
    remark: str = ""
    """The reason why there are no moments, or a warning about them."""
    clusters: tuple[int, ...] = ()
    """How many clusters each --cluster gave."""
    lags: int | None = None
    first_stages: tuple["Meat", ...] = ()
    """With instruments, the meat of each instrumented column's regression on them."""


def without_residuals(e: Estimate, inference: Inference) -> Meat | None:
    """Return the meat of a fit that has no scores to gather, or None if it has some."""
    if e.rank and e.df_resid:
        return None
    reason = "no residual degrees of freedom" if e.rank else "no term kept"
    return Meat(remark=f"With {reason}, {inference.se} errors are undefined.")


class Gatherer(Protocol):
    def __call__(self, rows: Rows) -> Any:
        """Return what some rows add to the meat, as a value with `+`."""

    def meat(self, total: Any) -> Meat: ...


class Covariance(ABC):
    """The covariance of the kept coefficients, as `scale` times a `shape`."""

    gatherer: ClassVar[Any] = None
    """Builds a `Gatherer` from an estimate and the `Inference`. None if the sums are enough."""
    scale: Ratio = (1, 1)
    df: Any
    """The degrees of freedom of every test and interval."""
    description = ""
    """A sentence on what kind of errors these are."""

    def __init__(self, estimate: Estimate, inference: Inference, meat: Meat) -> None:
        self.estimate, self.inference, self.meat = estimate, inference, meat

    @property
    @abstractmethod
    def is_defined(self) -> bool: ...

    @abstractmethod
    def shape(self, accuracy: int) -> tuple[Array, int]:
        """Return balls for the matrix without its scale, to about `accuracy` bits; and the precision used."""

    @abstractmethod
    def quadratic_form(self, left: list[Fraction], right: list[Fraction]) -> Fraction:
        """Return the covariance of two combinations of the coefficients, exactly."""

    @abstractmethod
    def std_errors(self) -> Sequence[Any]:
        """Return the standard error of each kept coefficient, with NaN where it is undefined."""

    def overall_statistic(self) -> float | None:
        """Return Wald's χ² of all the coefficients but the intercept, if there is a shortcut to it."""
        return None

    @property
    def row_variance(self) -> Ratio:
        """The variance of a new row of weight 1."""
        return (1, 1) if self.inference.absolute_sigma else self.estimate.variance

    @property
    def warnings(self) -> list[str]:
        return []
