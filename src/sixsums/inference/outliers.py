"""Rows that stand out, also where several hide each other."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..design.rows import Rows
from ..estimators.estimate import Estimate
from ..exact.sums.plan import Array
from .distributions import t_quantile

SIGNIFICANCE = 0.01
MOST_HIDDEN = 10
"""How many outliers may hide each other and still be found."""


class Suspect(NamedTuple):
    size: float
    rows: Rows | str
    """Just that row, which is asked for its place only if it is reported; or the place itself."""
    residual: float = 0.0
    """√w · e / √RSS."""
    basis: Array | None = None
    """Its row of an orthonormal basis of the design."""

    @property
    def place(self) -> str:
        return self.rows if isinstance(self.rows, str) else self.rows.place(0)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel from a worker without the row, which holds its whole batch."""
        return Suspect, (self.size, self.place, self.residual, self.basis)


class Standouts(NamedTuple):
    """The rows in which some quantity is largest, and the number of all in which it is beyond a limit."""

    largest: list[Suspect]
    count: int  # type: ignore[assignment]

    def joined(self, later: "Standouts") -> "Standouts":
        most = max(len(self.largest), len(later.largest), 1)
        most = most if self.largest[0].basis is None else 2 * MOST_HIDDEN
        both = sorted(self.largest + later.largest, key=lambda suspect: -suspect.size)
        return Standouts(both[:most], self.count + later.count)


def outlier_limit(n: int, df_resid: int) -> float:
    """Return the studentized residual that the largest of n exceeds by chance once in a hundred, after Bonferroni."""
    return t_quantile(1 - SIGNIFICANCE / n, df_resid - 1) if df_resid > 1 else math.inf


def hidden_outliers(e: Estimate, suspects: Sequence[Suspect]) -> list[Suspect]:
    """Take out the worst row, refit, and go on. The outliers are all up to the last that then stands out.

    This is Rosner's generalised extreme studentized deviate. A refit is one step of elimination on 1 − H.
    """
    basis, residuals = np.array([suspect.basis for suspect in suspects]), np.array([s.residual for s in suspects])
    remainder, rss, taken, found = np.eye(len(suspects)) - basis @ basis.T, 1.0, [], 0
    for step in range(min(MOST_HIDDEN, e.df_resid // 3, len(suspects))):
        diagonal, df = remainder.diagonal(), e.df_resid - step
        shares = np.where(diagonal > 1e-6, residuals**2 / np.maximum(diagonal, 1e-6), 0)
        worst = int(shares.argmax())
        if not shares[worst]:
            break
        taken.append(suspects[worst])
        rss -= shares[worst]
        # Each further step is a further chance of a false alarm, so the later ones are held to a tenth.
        limit = outlier_limit((e.n - step) * (10 if step else 1), df)
        if shares[worst] * (df - 1) > limit**2 * rss:
            found = step + 1
        if rss < 1e-9:
            break
        pull = remainder[worst] / diagonal[worst]
        residuals, remainder = residuals - pull * residuals[worst], remainder - np.outer(pull, remainder[worst])
    return taken[:found]
