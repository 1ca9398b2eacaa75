"""A tape run in balls, on a block of fits at a time, so that each step is one vector loop."""

from typing import Any, NamedTuple

import numpy as np

from . import balls
from . import tape_fields as t
from .balls import UNDERFLOW, UNIT, Ball
from .fields import FLOAT32, FLOAT64
from .machine import Pointer, bytes_at, compiled, float_of, floats_at, fma, inlined, integers_at, singles_at
from .tape_fields import BALL_WORDS, LANES

_SHORTEST_SLIDE = 8 * LANES
_WIDEST_BALL = 2.0**-70


class Block(NamedTuple):
    """The fits that are in the lanes."""

    rows: int
    """The address of three tables by lane: the row that enters, the row that leaves, and the rows then in the window.

    -1 stands for no row.
    """
    places: int
    """The address of the lane in which each fit is complete."""
    first: int
    fits: int
    is_steady: bool
    """Whether each lane has the next row on either side, and the next fit."""
    is_fresh: bool
    """Whether the running totals start at zero."""


@inlined
def _get(register: Pointer, lane: int) -> Ball:
    return register[lane], register[LANES + lane], register[2 * LANES + lane]


@inlined
def _put(register: Pointer, lane: int, ball: Ball) -> None:
    register[lane], register[LANES + lane], register[2 * LANES + lane] = ball


def _in_every_lane(operation: Any) -> Any:
    def run(target: Pointer, left: Pointer, right: Pointer) -> None:
        for lane in range(LANES):
            _put(target, lane, operation(_get(left, lane), _get(right, lane)))

    return compiled(run)


_add, _subtract, _multiply = map(_in_every_lane, (balls.add, balls.subtract, balls.multiply))


@compiled
def _reciprocal(target: Pointer, source: Pointer) -> None:
    for lane in range(LANES):
        _put(target, lane, balls.reciprocal(_get(source, lane)))


@compiled
def _root(target: Pointer, source: Pointer) -> None:
    for lane in range(LANES):
        _put(target, lane, balls.root(_get(source, lane)))


@compiled
def _load(target: Pointer, column: Pointer, rows: Pointer, is_steady: bool) -> None:
    address, stride, scale = column[t.ADDRESS], column[t.STRIDE], float_of(column[t.SCALE])
    if is_steady and column[t.KIND] == FLOAT64 and stride == 8:
        values = floats_at(address + 8 * rows[0])
        for lane in range(LANES):
            _put(target, lane, (values[lane] * scale, 0.0, UNDERFLOW))
        return
    for lane in range(LANES):
        at = address + max(rows[lane], 0) * stride
        if column[t.KIND] == FLOAT64:
            high, low = floats_at(at)[0], 0.0
        elif column[t.KIND] == FLOAT32:
            high, low = np.float64(singles_at(at)[0]), 0.0
        else:
            high, low = balls.of_integer(integers_at(at)[0])
        _put(target, lane, (high * scale, low * scale, UNDERFLOW))


@compiled
def _hold(target: Pointer, source: Pointer, rows: Pointer) -> None:
    """Fill a register with the value of the first row that enters."""
    first = 0
    while first < LANES - 1 and rows[first] < 0:
        first += 1
    for lane in range(LANES):
        _put(target, lane, (source[first], 0.0, 0.0))


@compiled
def _changes(target: Pointer, entering: Pointer, leaving: Pointer, rows: Pointer) -> None:
    for lane in range(LANES):
        gain, loss = _get(entering, lane), _get(leaving, lane)
        gain = gain if rows[lane] >= 0 else (0.0, 0.0, 0.0)
        loss = loss if rows[LANES + lane] >= 0 else (0.0, 0.0, 0.0)
        _put(target, lane, balls.subtract(gain, loss))


@compiled
def _accumulate(register: Pointer, is_fresh: bool) -> None:
    """Replace each lane by the running total. The lows have a chain of their own, so that neither waits."""
    carried = 3 * LANES
    high, low, radius = (
        (0.0, 0.0, 0.0) if is_fresh else (register[carried], register[carried + 1], register[carried + 2])
    )
    for lane in range(LANES):
        high, error = balls.two_sum(high, register[lane])
        small = error + register[LANES + lane]
        low += small
        radius += fma(UNIT, abs(small) + abs(low), register[2 * LANES + lane])
        _put(register, lane, (high, low, radius))
    for lane in range(LANES):
        register[lane], register[LANES + lane] = balls.two_sum(register[lane], register[LANES + lane])
    register[carried], register[carried + 1], register[carried + 2] = _get(register, LANES - 1)


@compiled
def _write(output: int, values: int, block: Block) -> None:
    target, source, places = floats_at(output + 8 * block.first), floats_at(values), integers_at(block.places)
    if block.is_steady:
        for lane in range(LANES):
            target[lane] = source[lane]
    else:
        for fit in range(block.fits):
            target[fit] = source[places[fit]]


@compiled
def _result(step: Pointer, outputs: Pointer, source: int, spare: int, block: Block) -> None:
    """Write a result. The spare register has room for it, and then a number for each lane that is NaN if in doubt."""
    values, found, doubts = floats_at(source), floats_at(spare), floats_at(spare + 8 * LANES)
    if step[t.OPERATION] == t.ROUNDED:
        for lane in range(LANES):
            value = balls.nearest(_get(values, lane))
            found[lane] = value
            doubts[lane] += 0 * value
        _write(outputs[step[t.TARGET]], spare, block)
    elif step[t.OPERATION] == t.SMALL:
        for lane in range(LANES):
            doubts[lane] += 0.0 if balls.is_small(_get(values, lane)) else np.nan
    else:
        for lane in range(LANES):
            doubts[lane] += 0.0 if values[2 * LANES + lane] < _WIDEST_BALL * abs(values[lane]) else np.nan
        for part in range(3):
            _write(outputs[step[t.TARGET] + part], source + 8 * LANES * part, block)


@compiled
def _run_block(job: Pointer, block: Block) -> None:
    registers, size, rows = job[t.REGISTERS], 8 * BALL_WORDS, integers_at(block.rows)
    doubts = floats_at(registers + 8 * LANES)
    for lane in range(LANES):
        doubts[lane] = 0.0
    for index in range(job[t.STEP_COUNT] if block.fits else job[t.SUMMING_COUNT]):
        step = integers_at(job[t.STEPS] + 8 * t.STEP_FIELDS * index)
        operation, target = step[t.OPERATION], floats_at(registers + size * step[t.TARGET])
        left, right = floats_at(registers + size * step[t.LEFT]), floats_at(registers + size * step[t.RIGHT])
        if operation == t.MULTIPLY:
            _multiply(target, left, right)
        elif operation == t.SUBTRACT:
            _subtract(target, left, right)
        elif operation == t.ADD:
            _add(target, left, right)
        elif operation == t.LOAD:
            column = integers_at(job[t.INPUTS] + 8 * t.INPUT_FIELDS * step[t.LEFT])
            _load(target, column, integers_at(block.rows + 8 * LANES * step[t.RIGHT]), block.is_steady)
        elif operation == t.ACCUMULATE:
            _changes(target, left, right, rows)
            _accumulate(target, block.is_fresh)
        elif operation == t.RECIPROCAL:
            _reciprocal(target, left)
        elif operation == t.ROOT:
            _root(target, left)
        elif operation == t.COUNT:
            for lane in range(LANES):
                _put(target, lane, (floats_at(block.rows)[2 * LANES + lane], 0.0, 0.0))
        elif operation == t.ORIGIN:
            if block.is_fresh:
                _hold(target, left, rows)
        else:
            _result(step, integers_at(job[t.OUTPUTS]), registers + size * step[t.LEFT], registers, block)
    verdicts, places = bytes_at(job[t.VERDICTS] + block.first), integers_at(block.places)
    for fit in range(block.fits):
        verdicts[fit] = t.SOLVED if doubts[places[fit]] == 0 else t.DOUBTFUL


@compiled
def _run_fits(job: Pointer, rows: int, places: int) -> None:
    for first in range(0, job[t.FIT_COUNT], LANES):
        count = min(LANES, job[t.FIT_COUNT] - first)
        for lane in range(LANES):
            integers_at(rows)[lane], integers_at(places)[lane] = first + min(lane, count - 1), lane
        _run_block(job, Block(rows, places, first, count, count == LANES, False))


@compiled
def _slides_steadily(starts: Pointer, ends: Pointer, window: int, left: int, entered: int) -> bool:
    differences = 0
    for lane in range(LANES):
        differences |= (starts[window + lane] - left - 1 - lane) | (ends[window + lane] - entered - 1 - lane)
    return differences == 0


@compiled
def _run_windows(job: Pointer, rows_address: int, places_address: int) -> None:
    """Go through windows whose starts and ends never fall. In each lane a row may enter, and a row may leave."""
    starts, ends, count = integers_at(job[t.STARTS]), integers_at(job[t.ENDS]), job[t.FIT_COUNT]
    rows, places, sizes = integers_at(rows_address), integers_at(places_address), floats_at(rows_address + 16 * LANES)
    window = entered = left = origin = 0
    while window < count:
        # A fresh start forgets the errors of rows that have left, and centres the columns anew. It costs a window.
        is_stale = left - origin > max(_SHORTEST_SLIDE, 8 * (ends[window] - starts[window]))
        is_fresh = is_stale or starts[window] >= entered
        if is_fresh:
            entered = left = origin = starts[window]
        first = window
        is_steady = window + LANES <= count and _slides_steadily(starts, ends, window, left, entered)
        if is_steady:
            for lane in range(LANES):
                rows[lane], rows[LANES + lane], places[lane] = entered + lane, left + lane, lane
                sizes[lane] = entered - left
            window, entered, left = window + LANES, entered + LANES, left + LANES
        for lane in range(0 if is_steady else LANES):
            enters, leaves = window < count and entered < ends[window], window < count and left < starts[window]
            rows[lane], rows[LANES + lane] = entered if enters else -1, left if leaves else -1
            entered, left = entered + enters, left + leaves
            sizes[lane] = entered - left
            if window < count and entered == ends[window] and left == starts[window]:
                places[window - first] = lane
                window += 1
        _run_block(job, Block(rows_address, places_address, first, window - first, is_steady, is_fresh))


def run_tape(address: int) -> int:
    job = integers_at(address)
    rows, places = job[t.REGISTERS] + 8 * BALL_WORDS, job[t.REGISTERS] + 16 * BALL_WORDS
    if job[t.STARTS]:
        _run_windows(job, rows, places)
    else:
        _run_fits(job, rows, places)
    return 0
