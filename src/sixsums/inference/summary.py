"""The two tables that describe one fit: a row for each term, and one row for the model."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from ..covariance.base import Covariance
from ..covariance.classical import Classical
from ..design.rows import EXCLUDED, MISSING, WEIGHTLESS
from ..exact.algebra.rounding import logarithm, root, rounded
from .caveats import caveats, unidentified
from .distributions import chi_square_tail, defined, f_tail
from .statistics import classical_f, goodness, log_likelihood, tested

_SMALLEST_NORMAL = 2.0**-1022
NO_ESTIMATE = dict.fromkeys(("estimate", "std_error", "t", "p", "ci_low", "ci_high"))
BEYOND_RANGE = "Some results lie beyond the range of float64, and are given as null or 0. Rescale the data."


class Summary(NamedTuple):
    terms: list[dict[str, Any]]
    statistics: dict[str, Any]
    warnings: list[str]


def named_counts(left_out: Sequence[int]) -> dict[str, int]:
    """Return the counts of the rows left out, as they are reported."""
    missing, weightless = left_out[MISSING], left_out[WEIGHTLESS]
    return {"dropped": missing + weightless, "zero_weight": weightless, "excluded": left_out[EXCLUDED]}


def error_df(covariance: Covariance) -> int | None:
    """Return the degrees of freedom of the tests as they are reported: None if σ is known."""
    return None if math.isinf(covariance.df) else covariance.df


def summarise(covariance: Covariance) -> Summary:
    e: Any = covariance.estimate
    if e.design.spec.penalty is not None:
        from .penalised import summarise_penalised

        return summarise_penalised(e)
    summary = _from_bounds_if_possible(covariance)
    if e.design.spec.folds is None:
        return summary
    from .cross_validation import cross_validated

    statistics, warnings = cross_validated(e)
    return Summary(summary.terms, summary.statistics | statistics, summary.warnings + warnings)


def _from_bounds_if_possible(covariance: Covariance) -> Summary:
    # Each statistic is monotone in one bounded value, so where the bounds round alike, so does the exact value.
    if isinstance(covariance, Classical) and (bounds := covariance.estimate.bounded()):
        low, high = (_summarise(Classical(bound, covariance.inference, covariance.meat)) for bound in bounds)
        if low == high:
            return low
    return _summarise(covariance)


def _summarise(covariance: Covariance) -> Summary:
    e, design = covariance.estimate, covariance.estimate.design
    warnings = caveats(e, covariance.inference.absolute_sigma) + covariance.warnings
    terms, is_beyond_range = _term_rows(covariance)
    fit = {name: defined(value) for name, value in goodness(e).items()}
    f, f_p = _overall_test(covariance, warnings)
    r = loglik = aic = bic = None
    if e.rss[0] and not (design.has_errors_in_x or design.formula.endogenous):
        loglik = log_likelihood(logarithm(*e.rss), e.n, e.log_weights)
        aic, bic = (penalty * (e.n - e.df_resid + 1) - 2 * loglik for penalty in (2, math.log(e.n)))
        is_beyond_range |= not fit["rss"]
    if design.line and e.centred and e.rank == 2 and fit["r2"] is not None:
        r = root(*e.r2) * (-1 if e.coefficient(1)[0] < 0 else 1)
    if is_beyond_range:
        warnings.append(BEYOND_RANGE)
    statistics = {"n": e.n, **named_counts(e.sums.rows_left_out()), **fit, "r": r, "f": f, "f_p": f_p}
    statistics |= {"df_model": e.df_model, "df_resid": e.df_resid, "df_error": error_df(covariance)}
    statistics |= {"loglik": loglik, "aic": aic, "bic": bic, "centred": e.centred or design.is_curve}
    if design.weighting == "sigma" or covariance.inference.absolute_sigma:
        p = chi_square_tail(fit["rss"], e.df_resid) if e.df_resid and fit["rss"] is not None else None
        statistics |= {"chi2_per_df": defined(rounded(e.variance)), "chi2_p": p}
        statistics["absolute_sigma"] = covariance.inference.absolute_sigma
    statistics |= e.further_statistics
    if design.formula.endogenous:
        from .instruments import instrument_tests

        tests, doubts = instrument_tests(covariance)
        statistics, warnings = statistics | tests, warnings + doubts
    return Summary(terms, statistics, warnings)


def _overall_test(covariance: Covariance, warnings: list[str]) -> tuple[float | None, float | None]:
    """Return F and p for the hypothesis that every coefficient but the intercept is zero."""
    e = covariance.estimate
    # A curve need not become a constant when its parameters are zero.
    if e.design.is_curve or not (e.df_model and covariance.is_defined and e.tss[0]):
        return None, None
    if not e.rss[0] and not covariance.inference.absolute_sigma:
        return None, 0.0
    if isinstance(covariance, Classical) and not e.design.has_errors_in_x:
        f, p = classical_f(e, covariance.inference.absolute_sigma)
        return defined(f), float(p)
    if e.df_model <= covariance.df and (statistic := covariance.overall_statistic()) is not None:
        f = statistic / e.df_model
        return defined(f), float(f_tail(f, e.df_model, float(covariance.df)))
    from .wald import wald_test

    test = wald_test(covariance, list(range(e.centred, e.rank)))
    if test.reason:
        warnings.append(f"F is undefined. {test.reason}")
    return test.f, test.p


def _term_rows(covariance: Covariance) -> tuple[list[dict[str, Any]], bool]:
    """Return the table of terms, and whether a value in it did not fit float64."""
    e, is_beyond_range = covariance.estimate, False
    rows: list[dict[str, Any]] = [{"term": name, **NO_ESTIMATE} for name in e.names]
    for k, (column, error) in enumerate(zip(e.kept, covariance.std_errors(), strict=True)):
        exact = e.coefficient(k)
        estimate = rounded(exact)
        is_beyond_range |= math.isinf(estimate) or error == math.inf or (not estimate and exact[0] != 0)
        if math.isnan(error):
            rows[column]["estimate"] = defined(estimate)
            continue
        if _SMALLEST_NORMAL < error < math.inf and (not estimate or _SMALLEST_NORMAL < abs(estimate) < math.inf):
            t = estimate / error
        else:
            unit = [Fraction(i == k) for i in range(e.rank)]
            t = exact_t(Fraction(*exact), covariance.quadratic_form(unit, unit) if covariance.scale[0] else Fraction(0))
        for name, value in tested(estimate, error, t, covariance.df, covariance.inference.level).items():
            rows[column][name] = defined(value)
    if e.dependences and (notes := unidentified(e)):
        for column, row in enumerate(rows):
            row["note"] = notes.get(column)
    return rows, is_beyond_range


def exact_t(estimate: Fraction, variance: Fraction) -> float:
    """Return estimate / √variance, also where either lies beyond the range of float64."""
    if variance <= 0:
        return math.inf * ((estimate > 0) - (estimate < 0))
    square = estimate**2 / variance
    return root(square.numerator, square.denominator) * (-1 if estimate < 0 else 1)
