"""The operations of a tape in float64."""

from typing import Any

import numpy as np

from ...exact.algebra.rounding import nearest
from ..evaluate import OPERATORS
from ..uses import FUNCTIONS
from .tape import Operations


def _chain(left: Any, right: Any) -> Any:
    return np.where((left == 0) | (right == 0), 0.0, left * right)


QUICK: Operations = {
    **OPERATORS,
    **FUNCTIONS,
    "number": lambda value: np.float64(nearest(value)),
    "negative": np.negative,
    "step": lambda value: (np.sign(value) + 1) / 2,
    "chain": np.multiply,
}
AT_LIMITS: Operations = {**QUICK, "chain": _chain}
"""Slower, but it gives a derivative its limit where that is 0 · ∞: at a dose of zero, or far out on a sigmoid."""
