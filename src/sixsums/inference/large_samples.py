"""The t and F distributions of a large fit, as series about their limits.

SciPy has them for any size, but importing it takes as long as reading some millions of rows.
"""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

# Within these, what the series leave out is under 1e-13 of any tail that a float can hold.
FEWEST_RESIDUAL_DF = 100_000
MOST_MODEL_DF = 100


def t_quantile(level: float, df: Any) -> Any:
    """Return half the width of an interval in standard errors, by Fisher's series in 1/df."""
    if level == 1:
        return math.inf
    z = -NormalDist().inv_cdf((1 - level) / 2)
    first = (z**3 + z) / 4
    second = (5 * z**5 + 16 * z**3 + 3 * z) / 96
    third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + (first + (second + third / df) / df) / df


@np.errstate(all="ignore")
def f_tail(f: Any, df_model: int, df_resid: Any) -> Any:
    """Return the chance of a larger F, for one or an array, as a weighted mean of χ² tails.

    With b = df_model/2 and T = (df_resid + b − 1)/2, the density of s = log(1 + F·df_model/df_resid) is proportional
    to exp(−Ts)·s^(b−1)·(sinh(s/2)/(s/2))^(b−1). Each power of s² in the last factor makes that a gamma density.
    """
    b, c = df_model / 2, df_model / 2 - 1
    rate = (df_resid + c) / 2
    # Every tail here is zero long before 2,000.
    u = np.minimum(rate * np.log1p(f * (df_model / df_resid)), 2000.0)
    series = (1, c / 24, c**2 / 1152 - c / 2880, c**3 / 82944 - c**2 / 69120 + c / 181440)
    tail, total, moment, log_u = 0.0, 0.0, 1.0, np.log(u)
    shape, gamma_tail = b % 1, _erfc(np.sqrt(u)) if df_model % 2 else 0.0
    for power, coefficient in enumerate(series):
        while shape < b + 2 * power:
            # A gamma tail grows by Poisson's term when its shape grows by one.
            gamma_tail = gamma_tail + np.exp((shape * log_u if shape else 0) - u - math.lgamma(shape + 1))
            shape += 1
        tail, total = tail + coefficient * moment * gamma_tail, total + coefficient * moment
        moment = moment * (shape * (shape + 1)) / (rate * rate)
    return np.minimum(tail / total, 1.0)


def _erfc(values: Any) -> Any:
    return np.frompyfunc(math.erfc, 1, 1)(values).astype(float) if np.ndim(values) else math.erfc(values)
