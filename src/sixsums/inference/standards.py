"""How well a calibration gives its own standards back: recovery, precision and lack of fit."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..covariance.base import Covariance
from ..exact.algebra.rounding import root
from ..exact.sums.plan import Array
from ..report.answers import LackOfFit, Level, Standard
from .distributions import defined, f_tail


class Standards(NamedTuple):
    """Columns with an entry for each standard."""

    nominal: Array
    reading: Array
    found: Array
    """The x that the reading gives, or NaN."""
    residual: Array
    weight: Array
    repeats: Array

    def levels(self) -> tuple[Array, Array]:
        """Return the distinct nominal values, and each standard's position among them."""
        return np.unique(self.nominal, return_inverse=True)


def _percent(part: float, whole: float) -> float | None:
    return defined(100 * part / whole) if whole else None


def back_calculated(standards: Standards) -> list[Standard]:
    rows = zip(standards.nominal.tolist(), standards.reading.tolist(), standards.found.tolist(), strict=True)
    return [Standard(nominal, reading, defined(x), _percent(x, nominal)) for nominal, reading, x in rows]


def by_level(standards: Standards) -> list[Level]:
    """Return each level's mean x, that as a percentage of the nominal, and the CV of x. A blank has neither share."""
    nominals, level = standards.levels()
    counts = np.bincount(level, standards.repeats)
    means = np.bincount(level, standards.repeats * standards.found) / counts
    with np.errstate(all="ignore"):
        shares = standards.found / means[level] - 1
        cvs = 100 * np.sqrt(np.bincount(level, standards.repeats * shares**2) / (counts - 1))
    return [
        Level(nominal, round(count), defined(mean), _percent(mean, nominal), defined(cv) if nominal else None)
        for nominal, count, mean, cv in zip(*(part.tolist() for part in (nominals, counts, means, cvs)), strict=True)
    ]


def lack_of_fit(covariance: Covariance, standards: Standards) -> LackOfFit | None:
    """Return the test of the fit against a mean for each level, or None without replicates or a level to spare.

    F = (Σ W ē² / (levels − p)) / (Σ w (e − ē)² / (n − levels)), where ē is a level's mean residual and W its weight.
    """
    e, (nominals, level) = covariance.estimate, standards.levels()
    df, df_pure = len(nominals) - e.rank, e.n - len(nominals)
    if df < 1 or df_pure < 1:
        return None
    # In units of the residual standard deviation, no square overflows.
    unit = root(*e.variance) or 1.0
    residuals, totals = standards.residual / unit, np.bincount(level, standards.weight)
    means = np.bincount(level, standards.weight * residuals) / totals
    between, within = float(totals @ means**2), float(standards.weight @ (residuals - means[level]) ** 2)
    if covariance.inference.absolute_sigma:
        f = between * float(Fraction(*e.variance)) / df
        return LackOfFit(f, df, None, float(f_tail(f, df, math.inf)))
    if within < 1e-20 * (between or 1):
        return LackOfFit(None, df, df_pure, None)
    f = between / df / (within / df_pure)
    return LackOfFit(f, df, df_pure, float(f_tail(f, df, float(df_pure))))
