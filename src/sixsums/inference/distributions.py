"""Tail probabilities and quantiles. SciPy is imported on first use, which the summary of a large fit does not need."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from ..exact.sums.plan import Array
from . import large_samples


@cache
def _special() -> Any:
    return import_module("scipy.special")


def _is_large(df_model: Any, df_resid: Any) -> Any:
    is_narrow = (df_model >= 1) & (df_model <= large_samples.MOST_MODEL_DF)
    return is_narrow & (df_resid >= large_samples.FEWEST_RESIDUAL_DF) & (df_resid < math.inf)


def _tail(by_scipy: Callable[..., Any], statistic: Any, df_model: Any, df_resid: Any, is_t: bool = False) -> Any:
    """Return tails, each from the series if its fit is large, so that it has the same bits alone as among others."""
    is_large = _is_large(df_model, df_resid)
    if is_large is False or not np.any(is_large):
        return by_scipy(statistic, df_model, df_resid)
    if is_large is True and isinstance(statistic, float):
        return large_samples.f_tail(statistic * statistic if is_t else statistic, int(df_model), df_resid)
    *given, is_large = np.broadcast_arrays(np.asarray(statistic, float), df_model, df_resid, is_large)
    tails = np.empty(is_large.shape)
    if not is_large.all():
        tails[~is_large] = by_scipy(*(values[~is_large] for values in given))
    for df in set(given[1][is_large].tolist()) if np.ndim(df_model) else [df_model]:
        own = is_large & (given[1] == df)
        with np.errstate(over="ignore", invalid="ignore"):
            f = given[0][own] ** 2 if is_t else given[0][own]
            tails[own] = large_samples.f_tail(f, int(df), given[2][own].astype(float))
    return tails[()]


def two_sided_p(t: Any, df: Any) -> Any:
    return _tail(lambda t, _, df: 2 * _special().stdtr(df, -abs(t)), t, 1, df, is_t=True)


def t_quantile(level: float, df: Any) -> Any:
    """Return half the width of an interval, in standard errors, for one number of degrees of freedom or an array."""
    if not isinstance(df, np.ndarray):
        return _t_quantile(level, float(df))
    df = df.astype(float, copy=False)
    if df.size and df.min() == df.max():
        return np.full(df.shape, _t_quantile(level, float(df.min())))
    quantiles, is_large = np.empty(df.shape), _is_large(1, df)
    quantiles[is_large] = large_samples.t_quantile(level, df[is_large])
    if not is_large.all():
        quantiles[~is_large] = _looked_up(level, df[~is_large])
    return quantiles


def _looked_up(level: float, df: Array) -> Array:
    """Return the quantiles of small fits. SciPy searches for each, so it is asked once for each whole number."""
    is_whole = (df >= 0) & (df < large_samples.FEWEST_RESIDUAL_DF) & (df == np.floor(df))
    wholes = np.where(is_whole, df, 0).astype(np.intp)
    table = np.bincount(wholes).astype(float)
    present = np.flatnonzero(table)
    table[present] = _searched(level, present.astype(float))
    quantiles = table[wholes]
    quantiles[~is_whole] = _searched(level, df[~is_whole])
    return quantiles


def _searched(level: float, df: Any) -> Any:
    return -_special().stdtrit(df, (1 - level) / 2)


@lru_cache(maxsize=4096)
def _t_quantile(level: float, df: float) -> float:
    return float(large_samples.t_quantile(level, df) if _is_large(1, df) else _searched(level, df))


def f_tail(f: Any, df_model: Any, df_resid: Any) -> Any:
    if type(df_resid) is float and math.isinf(df_resid):
        return _special().chdtrc(df_model, f * df_model)
    return _tail(lambda f, top, bottom: _special().fdtrc(top, bottom, f), f, df_model, df_resid)


def chi_square_tail(statistic: float, df: int) -> float:
    return float(_special().chdtrc(df, statistic))


def normal_quantiles(values: Array) -> Array:
    """Return where each value would lie among as many normal ones. The plotting positions are R's."""
    count = int(np.isfinite(values).sum())
    shift = 3 / 8 if count <= 10 else 1 / 2
    ranks = np.argsort(np.argsort(values)) + 1
    return np.where(
        np.isfinite(values), _special().ndtri(np.minimum((ranks - shift) / max(count + 1 - 2 * shift, 1), 1)), np.nan
    )


def defined(value: Any) -> float | None:
    """Return a number as a float, or None if it is undefined or infinite."""
    return float(value) if value is not None and math.isfinite(value) else None


def normal_below(z: float) -> float:
    return float(_special().ndtr(z))


def weighted_squares_below_zero(weights: Array) -> float:
    """Return the chance that Σ weight · z² < 0 for independent normal z, to full relative accuracy in the tail.

    The generating function is inverted along a line through its saddle point, where the integrand does not cancel.
    """
    if weights.min() >= 0 or weights.max() <= 0:
        return float(weights.min() < 0)
    low, high = 0.5 / weights.min(), 0.0
    for _ in range(60):
        saddle = (low + high) / 2
        low, high = (saddle, high) if np.sum(weights / (1 - 2 * saddle * weights)) < 1 / saddle else (low, saddle)
    width = (np.sum(2 * (weights / (1 - 2 * saddle * weights)) ** 2) + saddle**-2) ** -0.5
    step = 1 / 32
    angles = np.arange(step / 2, 60, step)
    points = saddle + 1j * width * np.sinh(angles)
    integrand = np.exp(-np.log(1 - 2 * np.outer(points, weights)).sum(axis=1) / 2) / -points
    return min(float(np.sum(integrand.real * np.cosh(angles)) * width * step / np.pi), 1.0)
