"""What looks wrong with a fit, in plain words. A finding needs both significance and a size that matters."""

import math
from collections.abc import Iterator

from ..covariance.base import Covariance
from ..design.expression import Name, label
from ..estimators.estimate import Estimate
from ..exact.algebra.rounding import rounded
from ..report.answers import Check, Finding, Statistic
from ..report.phrases import p_phrase
from ..wording import counted, listed, short_number
from .diagnostics import Diagnostics
from .distributions import chi_square_tail
from .inflation import generalised_inflation, inflation_factors
from .outliers import SIGNIFICANCE, Standouts, Suspect

_LEAST_SHARE = 0.01
# With fewer residual degrees of freedom, even a gross fault is seldom significant.
_FEWEST_FOR_ONE_ROW, _FEWEST_FOR_A_PATTERN = 4, 9


def check_of(covariance: Covariance, d: Diagnostics) -> Check:
    e = covariance.estimate
    found = [*_curvature(e, d), *_single_rows(e, d), *_unequal_spread(covariance, d), *_autocorrelation(covariance, d)]
    found = [*(found or _shape(e, d)), *_chi_square(covariance), *_collinearity(e)]
    return Check(
        findings=found,
        unchecked=_unchecked(e, d),
        press=d.press,
        durbin_watson=d.durbin_watson,
        durbin_watson_p=d.durbin_watson_p,
        breusch_pagan=Statistic(*d.breusch_pagan[:3]),
        breusch_pagan_lmtest=Statistic(*d.breusch_pagan_lmtest[:3]),
        curvature=Statistic(*d.curvature[:3]),
        skewness=d.skewness,
        excess_kurtosis=d.excess_kurtosis,
        # A curve's parameters are no predictors, which could be correlated or left out.
        vif={} if e.design.is_curve else inflation_factors(e),
        gvif={} if e.design.is_curve else generalised_inflation(e),
    )


def _unchecked(e: Estimate, d: Diagnostics) -> list[str]:
    if not e.rss[0]:
        return ["the residuals, since all are zero"]
    too_few = [] if e.df_resid >= _FEWEST_FOR_ONE_ROW else ["curvature", "outliers"]
    too_few += [] if e.df_resid >= _FEWEST_FOR_A_PATTERN else ["unequal spread", "serial patterns", "normality"]
    found = [f"{listed(too_few)}, since {counted(e.n, 'row')} are too few"] if too_few else []
    if d.curvature.p is None and e.design.numeric and "curvature" not in too_few:
        found.append("curvature, since the terms can already follow any bend in these rows")
    if e.design.weighting == "counts" and "serial patterns" not in too_few:
        found.append("serial patterns, since counted rows have no order")
    return found


def _curvature(e: Estimate, d: Diagnostics) -> Iterator[Finding]:
    test = d.curvature
    if test.p is not None and test.p < SIGNIFICANCE and test.share > _LEAST_SHARE:
        remedy = f"{'--degree 2' if e.design.line else 'a higher power, an interaction'} or a transformation"
        yield Finding(
            "curvature",
            f"The data curve away from the fit: a bend would explain {test.share:.0%} of what is left "
            f"({p_phrase(test.p)}). Try {'another shape' if e.design.is_curve else remedy}.",
        )


def _points(worst: Suspect, count: int) -> str:
    return f"One point ({worst.place})" if count == 1 else f"{count:,} points, of which the worst is {worst.place},"


def _single_rows(e: Estimate, d: Diagnostics) -> Iterator[Finding]:
    worst, count = d.studentized.largest[0], max(d.studentized.count, len(d.hidden))
    if count == 1:
        distance = "that all the other rows fit exactly"
        if math.isfinite(worst.size):
            distance = f"of the other rows, by {worst.size:,.1f} standard deviations"
        yield Finding("outlier", f"{_points(worst, 1)} is an outlier: it misses the fit {distance}. Check it.")
    elif count > 1:
        places = [suspect.place for suspect in (d.hidden if len(d.hidden) == count <= 3 else [worst])]
        which = f"({'; '.join(places)})" if len(places) > 1 else f"(the worst is {places[0]})"
        yield Finding("outlier", f"{count:,} points {which} are outliers. Check them; --rows lists every residual.")
    if e.df_resid and d.leverage.count:
        yield Finding("leverage", _dominance(d.leverage))
    elif d.cooks_distance.count and not (count and d.cooks_distance.largest[0].place == worst.place):
        strongest, many = d.cooks_distance.largest[0], d.cooks_distance.count
        yield Finding(
            "influence",
            f"{_points(strongest, many)} {'moves' if many == 1 else 'each move'} the fit a great deal (Cook's distance "
            f"{strongest.size:.3g}). See whether the result stands without it.",
        )


def _dominance(leverage: Standouts) -> str:
    worst = leverage.largest[0]
    subject = f"{_points(worst, 1)} has a leverage of {worst.size:.3g}: it"
    if leverage.count > 1:
        subject = f"{leverage.count:,} points, such as {worst.place}, have a leverage over 0.99: each"
    effect = "alone decides a coefficient, and the fit passes through it whatever its value"
    return f"{subject} {effect}. Collect more data near it."


def _unequal_spread(covariance: Covariance, d: Diagnostics) -> Iterator[Finding]:
    test, e = d.breusch_pagan, covariance.estimate
    if test.p is None or test.p >= SIGNIFICANCE or test.share <= _LEAST_SHARE / 2:
        return
    design, response, is_robust = e.design, e.design.formula.response, covariance.inference.se
    remedies = [
        *([] if is_robust else ["--se HC3"]),
        "other weights" if design.weighting in ("weights", "sigma") else "weights",
    ]
    is_column = isinstance(response, Name) and response.name not in design.conversions and not design.is_date(response)
    if is_column and e.sums.extent(design.atom_position[response])[0] > 0:
        remedies.append(f"the logarithm of {label(response)}")
    harm = (
        "The errors in use allow for that, but prediction intervals do not."
        if is_robust
        else "Classical errors mislead."
    )
    yield Finding(
        "unequal spread",
        f"The scatter is wider in some places than in others (Breusch-Pagan {p_phrase(test.p)}). {harm} "
        f"Try {listed(remedies, joiner='or')}.",
    )


def _autocorrelation(covariance: Covariance, d: Diagnostics) -> Iterator[Finding]:
    e = covariance.estimate
    correlation = 0 if d.durbin_watson is None or e.design.weighting == "counts" else 1 - d.durbin_watson / 2
    if abs(correlation) <= max(0.2, 3.3 / math.sqrt(e.n)):
        return
    advice = "If the rows follow time or come in groups, the errors are wrong: try --se HAC for time, or --cluster."
    if e.design.clusterings:
        advice = "The errors in use allow for that within each cluster."
    elif covariance.meat.lags is not None:
        advice = f"The errors in use allow for that over {counted(covariance.meat.lags, 'lag')}."
    yield Finding(
        "autocorrelation", f"Residuals of neighbouring rows are related (Durbin-Watson {d.durbin_watson:.2f}). {advice}"
    )


def _shape(e: Estimate, d: Diagnostics) -> list[Finding]:
    if d.skewness is None or d.excess_kurtosis is None or not (abs(d.skewness) > 1 or d.excess_kurtosis > 2):
        return []
    if chi_square_tail(e.n / 6 * (d.skewness**2 + d.excess_kurtosis**2 / 4), 2) >= SIGNIFICANCE / 10:
        return []
    shape = "skewed" if abs(d.skewness) > 1 else "heavy-tailed"
    return [Finding("not normal", f"The residuals are {shape}, so prediction intervals will be off.")]


def _chi_square(covariance: Covariance) -> Iterator[Finding]:
    e, is_known = covariance.estimate, covariance.inference.absolute_sigma
    if (
        not (e.design.weighting == "sigma" or is_known)
        or not e.df_resid
        or not 0 < (ratio := rounded(e.variance)) < math.inf
    ):
        return
    p = chi_square_tail(rounded(e.rss), e.df_resid)
    if p < SIGNIFICANCE:
        fault = f"more than their σ allow ({p_phrase(p)}): the σ are too small, or the model does not fit."
    elif p > 1 - SIGNIFICANCE:
        fault = "less than their σ say: the σ are too large."
    else:
        return
    harm = " The errors take σ as given, so they are off too." if is_known else ""
    yield Finding("chi-square", f"χ²/df = {short_number(ratio, 3)}. The rows scatter {fault}{harm}")


def _collinearity(e: Estimate) -> Iterator[Finding]:
    if inflated := e.inflated_columns(10) if e.centred else {}:
        names = listed([e.names[column] for column in inflated])
        yield Finding(
            "collinearity",
            f"{names} move together (variance inflation up to {max(inflated.values()):.3g}), "
            "so their separate effects are poorly known.",
        )
