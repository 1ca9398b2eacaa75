"""Everything that is said about one fit. Each output format is a view of this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from ..caching import cached_property
from ..errors import UsageError
from ..exact.rounding import fraction_text
from ..model.prepare import EXCLUDED, MISSING, WEIGHTLESS
from ..wording import listed
from .distributions import chi_square_tail
from .estimates import Estimates
from .summary import Summary, rounded, summarise

if TYPE_CHECKING:
    from .robust import Meat

ROBUST = ("HC0", "HC1", "HC2", "HC3")


def named_counts(left_out: Sequence[int]) -> dict[str, int]:
    """Of the rows left out, as they are reported."""
    missing, weightless = left_out[MISSING], left_out[WEIGHTLESS]
    return {"dropped": missing + weightless, "zero_weight": weightless, "excluded": left_out[EXCLUDED]}


@dataclass(frozen=True)
class Inference:
    level: float = 0.95
    se: str | None = None
    """One of ROBUST, or None for classical errors."""
    absolute_sigma: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise UsageError(f"--level must lie between 0 and 1, such as 0.95, not {self.level}.")
        if self.se is not None and self.se not in ROBUST:
            raise UsageError(f"--se must be one of {', '.join(ROBUST)}, not {self.se!r}.")
        if self.se and self.absolute_sigma:
            raise UsageError("--absolute-sigma trusts the given errors, and robust errors distrust them. Choose one.")


@dataclass
class Report:
    estimates: Estimates
    inference: Inference
    meat: "Meat | str | None"
    """None for classical errors; text if robust ones were asked for and cannot be had."""
    floats: str
    reading_warnings: Sequence[str] = field(default=())

    @cached_property
    def _robust_errors(self) -> list[float | None]:
        e = self.estimates
        if self.meat is None or isinstance(self.meat, str):
            return [None] * e.rank
        # One that is zero comes out as the rounding of the residuals, far below the classical error.
        errors = enumerate(self.meat.std_errors(e))
        return [None if error is None or error < 1e-9 * (e.std_error(k) or 0) else error for k, error in errors]

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.estimates, self.inference.level, None if self.meat is None else self._robust_errors)

    @property
    def warnings(self) -> list[str]:
        found, e = [*self.reading_warnings, *self.summary.warnings], self.estimates
        if isinstance(self.meat, str):
            found.append(self.meat)
        elif self.meat and None in self._robust_errors:
            names = [
                e.design.names[c]
                for c, error in zip(e.solution.kept, self._robust_errors, strict=True)
                if error is None
            ]
            found.append(
                f"The robust error of {listed(names)} is undefined: the fit leaves no residual to estimate it from, "
                "as when a level has only one row or one cluster."
            )
        return found

    @property
    def clusters(self) -> int | None:
        return getattr(self.meat, "clusters", None)

    def covariance(self) -> list[list[Fraction]] | None:
        """Of the kept coefficients, exactly; for a few of them. None if their errors are undefined."""
        e, meat = self.estimates, self.meat
        if isinstance(meat, str) or not e.error_scale[1]:
            return None
        inverse = np.array([e.real_inverse_column(k) for k in range(e.rank)], object)
        if meat is None:
            return list((inverse * Fraction(*e.error_scale)).tolist())
        half = inverse / np.array(meat.divisors, object)
        return list((half @ np.array(meat.matrix, object) @ half.T * meat.scale).tolist())

    def to_dict(self, exact: bool = False) -> dict[str, Any]:
        e, summary, model = self.estimates, self.summary, self.estimates.model
        terms = [row._asdict() for row in summary.terms]
        for term, value in zip(terms, e.exact if exact else (), strict=False):
            term["exact"] = None if value is None else fraction_text(value.numerator, value.denominator)
        result: dict[str, Any] = {
            "formula": model.spec.formula,
            "n": summary.n,
            **named_counts(e.sums.rows_left_out()),
            **dict(zip(Summary._fields[1:-1], summary[1:-1], strict=True)),
            "centred": e.centred,
            "level": self.inference.level,
            "se": "cluster" if model.spec.cluster else self.inference.se or "classical",
            "floats": self.floats,
            "weighting": model.weighting,
            "warnings": self.warnings,
            "terms": terms,
        }
        if model.spec.cluster:
            result["clusters"] = self.clusters
        if model.units:
            result["units"] = {name: unit.target for name, unit in model.units.items()}
        if model.weighting == "sigma" or self.inference.absolute_sigma:
            p = chi_square_tail(summary.rss, e.df_resid) if e.df_resid and summary.rss is not None else None
            result |= {"chi2_per_df": rounded(e.variance), "chi2_p": p, "absolute_sigma": self.inference.absolute_sigma}
        return result
