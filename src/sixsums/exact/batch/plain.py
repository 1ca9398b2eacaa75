"""A question answered in arrays of Python integers: for few fits, and for the ties that the kernel leaves open."""

import math
from typing import Any

import numpy as np

from ..algebra.rounding import Wanted, ratio, ratios, roots
from ..kernel.tape_fields import DOUBTFUL, SOLVED
from ..sums.plan import Array
from .playing import Answers, Question


def answer(question: Question, count: int) -> Answers:
    def each(value: Any) -> Array:
        return np.broadcast_to(np.asarray(value, object), count)

    results = {}
    with np.errstate(all="ignore"):
        is_certain = ratios(*map(each, question.risk)) < 0.5
        for key, (wanted, *sides) in question.results.items():
            above, below = map(each, sides)
            is_zero = (above == 0) & (below != 0)
            values = np.where(is_zero, 0.0, (roots if wanted is Wanted.ROOT else ratios)(above, below))
            # Near the ends of float64, what is worked out from a result needs more than its rounded value.
            is_certain &= is_zero | (below == 0) | ((np.abs(values) > 2.0**-900) & (np.abs(values) < 2.0**900))
            results[key] = _enclosed(values, above, below) if wanted is Wanted.ENCLOSED else values
    verdicts = np.where(is_certain, SOLVED, DOUBTFUL).astype(np.int8)
    for column in reversed(range(len(question.pivots))):
        verdicts[each(question.pivots[column]) == 0] = min(column + 1, np.iinfo(np.int8).max)
    return Answers(verdicts, results)


def _enclosed(highs: Array, above: Array, below: Array) -> Array:
    def low(high: float, numerator: int, denominator: int) -> float:
        if not math.isfinite(high):
            return 0.0
        top, bottom = high.as_integer_ratio()
        return ratio(numerator * bottom - top * denominator, denominator * bottom)

    lows = np.array(list(map(low, highs.tolist(), above, below)))
    return np.array([highs, lows, np.abs(highs) * 2.0**-105])
