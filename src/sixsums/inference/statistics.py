"""The formulas behind a summary. Each takes the numbers of one fit, or those of a batch."""

import math
from typing import Any

import numpy as np

from ..estimators.estimate import Estimate
from ..exact.algebra.rounding import rounded, rounded_root
from .distributions import f_tail, t_quantile, two_sided_p


def as_floats(count: Any) -> Any:
    return count.astype(float) if isinstance(count, np.ndarray) else float(count)


def goodness(e: Estimate) -> dict[str, Any]:
    """Return how well the fit describes its rows, with NaN for what is undefined."""
    return {"rss": rounded(e.rss), "sigma": rounded_root(e.variance), "r2": rounded(e.r2), "adj_r2": rounded(e.adj_r2)}


def rounded_f(e: Estimate, is_sigma_known: bool) -> Any:
    """Return F for all the terms together. If σ is known, that is (TSS − RSS) / (p − 1)."""
    residual, total = e.unexplained
    return rounded(((total - residual) * e.tss[0], total * e.tss[1] * e.df_model) if is_sigma_known else e.f)


def classical_f(e: Estimate, is_sigma_known: bool) -> tuple[float, float]:
    """Return F for all the terms of one fit together, and its p-value."""
    f = rounded_f(e, is_sigma_known)
    return f, f_tail(f, e.df_model, math.inf if is_sigma_known else float(e.df_resid))


def tested(estimate: Any, error: Any, t: Any, df: Any, level: float) -> dict[str, Any]:
    """Return a row of estimates: with the p-value of t, and the interval."""
    df = as_floats(df)
    reach = t_quantile(level, df) * error
    p = two_sided_p(t, df)
    return {
        "estimate": estimate,
        "std_error": error,
        "t": t,
        "p": p,
        "ci_low": estimate - reach,
        "ci_high": estimate + reach,
    }


def log_likelihood(log_rss: float, n: int, log_weights: float) -> float:
    """Return the log-likelihood of normal errors, at the variance RSS / n."""
    return (log_weights - n * (math.log(2 * math.pi) + 1 - math.log(n) + log_rss)) / 2
