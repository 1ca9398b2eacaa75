"""What looks wrong with a fit, in plain words. A finding needs both significance and a size that matters."""

import math
from typing import NamedTuple

from ..model.expression import label
from ..wording import listed
from .diagnostics import Diagnostics
from .distributions import chi_square_tail, two_sided_p
from .estimates import Estimates

_SIGNIFICANCE = 0.01
_LEAST_SHARE = 0.01


class Finding(NamedTuple):
    kind: str
    message: str


def findings(e: Estimates, d: Diagnostics) -> list[Finding]:
    found = []
    if d.curvature.p is not None and d.curvature.p < _SIGNIFICANCE and d.curvature.share > _LEAST_SHARE:
        remedy = "--degree 2" if e.model.line else "a higher power, an interaction"
        found.append(
            Finding(
                "curvature",
                f"The data curve away from the fit: a bend would explain {d.curvature.share:.0%} of what is left "
                f"(p = {d.curvature.p:.2g}). Try {remedy} or a transformation.",
            )
        )
    found += _single_rows(e, d)
    spread = d.breusch_pagan
    if spread.p is not None and spread.p < _SIGNIFICANCE and spread.share > _LEAST_SHARE / 2:
        found.append(
            Finding(
                "unequal spread",
                f"The scatter is wider in some places than in others (Breusch-Pagan p = {spread.p:.2g}), so classical "
                f"errors mislead. Try --se HC3, weights, or the logarithm of {label(e.model.formula.response)}.",
            )
        )
    correlation = 0 if d.durbin_watson is None or e.model.weighting == "counts" else 1 - d.durbin_watson / 2
    if abs(correlation) > max(0.2, 3.3 / math.sqrt(e.n)):
        found.append(
            Finding(
                "autocorrelation",
                f"Residuals of neighbouring rows are related (Durbin-Watson {d.durbin_watson:.2f}). If the rows "
                "follow time or come in groups, the errors are wrong; for groups, try --cluster.",
            )
        )
    if d.skewness is not None and d.excess_kurtosis is not None and not found:
        jarque_bera = e.n / 6 * (d.skewness**2 + d.excess_kurtosis**2 / 4)
        if chi_square_tail(jarque_bera, 2) < _SIGNIFICANCE / 10 and (abs(d.skewness) > 1 or d.excess_kurtosis > 2):
            shape = "skewed" if abs(d.skewness) > 1 else "heavy-tailed"
            found.append(Finding("not normal", f"The residuals are {shape}, so prediction intervals will be off."))
    return found + _collinearity(e)


def _single_rows(e: Estimates, d: Diagnostics) -> list[Finding]:
    found = []
    # Bonferroni's correction, since the largest of n was picked.
    is_outlier = e.df_resid > 1 and e.n * two_sided_p(d.studentized.size, float(e.df_resid - 1)) < _SIGNIFICANCE
    if is_outlier:
        distance = "that all the other rows fit exactly"
        if math.isfinite(d.studentized.size):
            distance = f"of the other rows, by {d.studentized.size:,.1f} standard deviations"
        found.append(
            Finding(
                "outlier", f"One point ({d.studentized.place}) is an outlier: it misses the fit {distance}. Check it."
            )
        )
    if e.df_resid and d.leverage.size > 0.99:
        found.append(
            Finding(
                "leverage",
                f"One point ({d.leverage.place}) has a leverage of {d.leverage.size:.3g}: it alone decides a "
                "coefficient, and the fit passes through it whatever its value. Collect more data near it.",
            )
        )
    elif (
        d.cooks_distance.size > 1
        and e.df_resid > e.rank + 1
        and not (is_outlier and d.cooks_distance.place == d.studentized.place)
    ):
        found.append(
            Finding(
                "influence",
                f"One point ({d.cooks_distance.place}) moves the fit a great deal (Cook's distance "
                f"{d.cooks_distance.size:.3g}). See whether the result stands without it.",
            )
        )
    return found


def _collinearity(e: Estimates) -> list[Finding]:
    inflated = e.inflated_columns(10) if e.centred else {}
    if not inflated:
        return []
    names = listed([e.design.names[column] for column in inflated])
    return [
        Finding(
            "collinearity",
            f"{names} move together (variance inflation up to {max(inflated.values()):.3g}), "
            "so their separate effects are poorly known.",
        )
    ]
