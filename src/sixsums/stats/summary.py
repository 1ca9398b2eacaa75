"""The numbers that describe a fit: one table with a row for each term, and one row for the model."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..exact.rounding import logarithm, nearest, ratio, root
from . import distributions
from .caveats import caveats
from .distributions import defined
from .estimates import Estimates, Ratio

_SMALLEST_NORMAL = 2.0**-1022


class TermRow(NamedTuple):
    term: str
    estimate: float | None = None
    std_error: float | None = None
    t: float | None = None
    p: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None


class Summary(NamedTuple):
    terms: list[TermRow]
    n: int
    rss: float | None
    sigma: float | None
    r: float | None
    r2: float | None
    adj_r2: float | None
    f: float | None
    f_p: float | None
    df_model: int
    df_resid: int
    loglik: float | None
    aic: float | None
    bic: float | None
    warnings: list[str]


def rounded(quantity: Ratio) -> float | None:
    return defined(ratio(*quantity)) if quantity[1] else None


def error_df(estimates: Estimates) -> float:
    """Errors that are known outright make t a normal deviate."""
    return math.inf if estimates.absolute_sigma else float(estimates.df_resid)


def log_likelihood(log_rss: Any, n: Any, log_n: Any, log_weights: Any) -> Any:
    """Of normal errors, at the variance RSS / n."""
    return (log_weights - n * (math.log(2 * math.pi) + 1 - log_n + log_rss)) / 2


def summarise(estimates: Estimates, level: float, robust_errors: Sequence[float | None] | None = None) -> Summary:
    # Each statistic is monotone in one bounded value, so where the bounds round alike, so does the exact value.
    bounds = [_summarise(bound, level, robust_errors) for bound in estimates.bounded()]
    return bounds[0] if bounds and bounds[0] == bounds[1] else _summarise(estimates, level, robust_errors)


def _summarise(e: Estimates, level: float, robust_errors: Sequence[float | None] | None) -> Summary:
    warnings = caveats(e)
    terms, overflowed = _term_rows(e, level, robust_errors)
    rss, r2 = rounded(e.rss), rounded(e.r2)
    sigma = defined(root(*e.variance)) if e.df_resid else None
    f = f_p = loglik = aic = bic = r = None
    if e.df_resid and e.df_model and any(exact_f := e.f):
        f = rounded(exact_f)
        f_p = 0.0 if f is None else float(distributions.f_tail(f, e.df_model, float(e.df_resid)))
    if e.values.rss:
        log_weights = sum(nearest(e.sums.total(monomial)) for monomial in e.model.layout.extra)
        loglik = log_likelihood(logarithm(*e.rss), e.n, math.log(e.n), log_weights)
        aic, bic = (penalty * (e.rank + 1) - 2 * loglik for penalty in (2, math.log(e.n)))
        overflowed |= not rss
    if e.model.line and e.centred and e.rank == 2 and r2 is not None:
        r = root(*e.r2) * (-1 if e.values.numerators[1] < 0 else 1)
    if overflowed:
        warnings.append("Some results lie beyond the range of float64, and are given as null or 0. Rescale the data.")
    return Summary(
        terms, e.n, rss, sigma, r, r2, rounded(e.adj_r2), f, f_p, e.df_model, e.df_resid, loglik, aic, bic, warnings
    )


def _term_rows(e: Estimates, level: float, robust_errors: Sequence[float | None] | None) -> tuple[list[TermRow], bool]:
    """And whether a value did not fit float64."""
    rows: dict[int, TermRow] = {}
    names, overflowed, df = e.design.names, False, error_df(e)
    quantile = distributions.t_quantile(level, df) if df else math.nan
    for k, column in enumerate(e.solution.kept):
        estimate = ratio(*e.coefficient(k))
        error = e.std_error(k) if robust_errors is None else robust_errors[k]
        overflowed |= math.isinf(estimate) or error == math.inf or (not estimate and e.values.numerators[k] != 0)
        if error is None:
            rows[column] = TermRow(names[column], defined(estimate))
            continue
        if _SMALLEST_NORMAL < error < math.inf and (not estimate or _SMALLEST_NORMAL < abs(estimate) < math.inf):
            t = estimate / error
        elif robust_errors is None and e.error_scale[0]:
            t = e.t(k)
        else:
            t = estimate / error if error else math.inf * estimate
        p = distributions.two_sided_p(t, df)
        values = estimate, error, t, p, estimate - quantile * error, estimate + quantile * error
        rows[column] = TermRow(names[column], *map(defined, values))
    return [rows.get(column) or TermRow(name) for column, name in enumerate(names)], overflowed
