"""A tape run in whole numbers, a fit at a time. It settles what balls cannot: zeros, and differences that cancel."""

import numpy as np

from . import balls, wholes
from . import tape_fields as t
from .machine import Pointer, bytes_at, compiled, float_of, floats_at, integers_at
from .wholes import signed_length

_WIDEST_EXPONENT = 900


@compiled
def _result(step: Pointer, outputs: Pointer, fit: int, above: int, below: int) -> bool:
    """Write a result of a ratio, NaN if its denominator is zero. Return False at a tie, or near the ends of float64."""
    operation, exponent = step[t.OPERATION], 0
    is_trivial = not signed_length(above) or not signed_length(below)
    ball = (0.0 if signed_length(below) else np.nan, 0.0, 0.0)
    if not is_trivial:
        (top, top_exponent), (bottom, bottom_exponent) = wholes.leading(above), wholes.leading(below)
        ball, exponent = balls.multiply(top, balls.reciprocal(bottom)), top_exponent - bottom_exponent
        if operation == t.ROUNDED_ROOT:
            ball, exponent = balls.root(ball), exponent >> 1
    scale = float_of((min(max(exponent, -_WIDEST_EXPONENT), _WIDEST_EXPONENT) + 1023) << 52)
    if operation == t.SMALL:
        return balls.is_small((ball[0] * scale, 0.0, ball[2] * scale))
    if operation == t.ENCLOSED:
        for part, value in enumerate(ball):
            floats_at(outputs[step[t.TARGET] + part])[fit] = value * scale
        return abs(exponent) <= _WIDEST_EXPONENT
    value = ball[0] if is_trivial else balls.nearest(ball) * scale
    floats_at(outputs[step[t.TARGET]])[fit] = value
    return is_trivial or (value == value and abs(exponent) <= _WIDEST_EXPONENT)


@compiled
def _run_fit(job: Pointer, fit: int) -> int:
    registers, size = job[t.REGISTERS], 8 * job[t.CAPACITY]
    for index in range(job[t.STEP_COUNT]):
        step = integers_at(job[t.STEPS] + 8 * t.STEP_FIELDS * index)
        operation, target = step[t.OPERATION], registers + size * step[t.TARGET]
        left, right = registers + size * step[t.LEFT], registers + size * step[t.RIGHT]
        if operation == t.LOAD:
            column = integers_at(job[t.INPUTS] + 8 * t.INPUT_FIELDS * step[t.LEFT])
            wholes.load(target, integers_at(column[t.ADDRESS] + fit * column[t.STRIDE]), column[t.WIDTH])
        elif abs(signed_length(left)) + abs(signed_length(right)) + 2 > job[t.CAPACITY]:
            return t.DOUBTFUL
        elif operation == t.MULTIPLY:
            wholes.multiply(target, left, right)
        elif operation <= t.SUBTRACT:
            wholes.add(target, left, right, operation == t.SUBTRACT)
        elif operation == t.DIVIDE:
            wholes.divide(target, left, right, registers + size)
        elif operation == t.PIVOT:
            if not signed_length(left):
                return int(step[t.TARGET])
        elif not _result(step, integers_at(job[t.OUTPUTS]), fit, left, right):
            return t.DOUBTFUL
    return t.SOLVED


def run_tape(address: int) -> int:
    job = integers_at(address)
    for fit in range(job[t.FIT_COUNT]):
        bytes_at(job[t.VERDICTS])[fit] = _run_fit(job, fit)
    return 0
