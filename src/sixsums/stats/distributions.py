"""Tail probabilities and quantiles. SciPy is imported on first use."""

import math
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from ..exact.plan import Array


@cache
def _special() -> Any:
    return import_module("scipy.special")


def two_sided_p(t: Any, df: Any) -> Any:
    return 2 * _special().stdtr(df, -abs(t))


@lru_cache(maxsize=4096)
def t_quantile(level: float, df: float) -> float:
    """Half the width of an interval, in standard errors."""
    return float(-_special().stdtrit(df, (1 - level) / 2))


def f_tail(f: Any, df_model: Any, df_resid: Any) -> Any:
    return _special().fdtrc(df_model, df_resid, f)


def chi_square_tail(statistic: float, df: int) -> float:
    return float(_special().chdtrc(df, statistic))


def normal_quantiles(values: Array) -> Array:
    """Where each value would lie among as many normal ones. The plotting positions are R's."""
    count = int(np.isfinite(values).sum())
    shift = 3 / 8 if count <= 10 else 1 / 2
    ranks = np.argsort(np.argsort(values)) + 1
    return np.where(
        np.isfinite(values), _special().ndtri(np.minimum((ranks - shift) / max(count + 1 - 2 * shift, 1), 1)), np.nan
    )


def defined(value: Any) -> float | None:
    """None for what is undefined or infinite."""
    return float(value) if value is not None and math.isfinite(value) else None
