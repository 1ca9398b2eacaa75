"""The studentized range, by the trapezoidal rule, which converges geometrically on these integrands.

SciPy's loses a small tail: it gives 7e-13 for 1e-18.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from ..exact.sums.plan import Array
from .distributions import t_quantile, two_sided_p

_STEP = 1 / 8


def _range_tail(widths: Array, count: int) -> Array:
    """Return the chance that so many normal deviates span more than each width.

    It is k ∫ φ(z) Φ(z)ᵏ⁻¹ (1 − (1 − Φ(z − w)/Φ(z))ᵏ⁻¹) dz, where z is the greatest of them.
    """
    widths = np.minimum(widths, 80)[:, None]
    z = widths / 2 + np.arange(-10, 10, _STEP)
    below = special.ndtr(z)
    with np.errstate(divide="ignore"):
        some_far_below = -np.expm1((count - 1) * np.log1p(-np.minimum(special.ndtr(z - widths) / below, 1)))
    density = np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    return np.asarray(count * _STEP * np.sum(density * below ** (count - 1) * some_far_below, axis=1))


def _nodes(centre: float, df: float) -> tuple[Array, Array]:
    """Return values of u = log(s/σ) around a centre, and the density of u, up to a factor, times their spacing."""
    spread = (2 * df) ** -0.5
    step = min(0.04, 0.4 * spread)
    u = centre + np.arange(-40 / df - 10 * spread, 14 * spread, step)
    return u, step * np.exp(df * (u - np.expm1(2 * u) / 2))


def tukey_p(t: float, count: int, df: float) -> float:
    """Return the chance that the largest t among the pairs of `count` equal means exceeds |t|."""
    if count <= 2 or math.isinf(t * t):
        return float(two_sided_p(t, df))
    width = abs(t) * math.sqrt(2)
    if math.isinf(df):
        return min(1.0, float(_range_tail(np.array([width]), count)[0]))
    # A wide range comes mostly from a small s, so the nodes move there.
    u, masses = _nodes(-math.log1p(t * t / df) / 2, df)
    return min(1.0, float(masses @ _range_tail(width * np.exp(u), count) / _nodes(0, df)[1].sum()))


@lru_cache(maxsize=256)
def tukey_quantile(level: float, count: int, df: float) -> float:
    """Return half the width, in standard errors, of intervals that hold all differences of `count` means at once."""
    from scipy.optimize import brentq

    single = float(t_quantile(level, df))
    if count <= 2:
        return single
    bonferroni = t_quantile(1 - (1 - level) / count**2, df)
    return float(brentq(lambda t: tukey_p(t, count, df) - (1 - level), single, bonferroni, xtol=1e-13))
