"""One call of the kernel. It allocates nothing, so its machine code stands alone, without Numba's runtime."""

import numpy as np

from . import blocks, ledger
from . import fields as f
from .blocks import Workspace, record
from .limbs import COUNT, HIGH, LIMB_BYTES, LIMBS, LOW, NODE_FIELDS, SHIFTS, WHOLE
from .machine import Pointer, compiled, digits_at, floats_at, integers_at
from .vectors import BLOCK, LINE_BLOCKS, MOST_LIMBS

# For each total: where its digits start and end, and the exponent of the first.
_FIRST, _LAST, _SHIFT, _SPAN_FIELDS = range(4)


@compiled
def _clear(address: int, words: int) -> None:
    for word in range(words):
        integers_at(address)[word] = 0


@compiled
def _prepare(work: Workspace) -> None:
    _clear(work.nodes, (work.node_count + 1) * NODE_FIELDS)
    _clear(work.accounts, work.pair_count * work.account_width)
    for slot in range(work.pair_count):
        record(work.accounts, work.account_width, slot)[ledger.FIRST] = ledger.UNUSED
    ones = work.scratch + LIMB_BYTES
    for row in range(BLOCK):
        floats_at(ones)[row] = 1.0
    for index in range(work.node_count + 1):
        record(work.nodes, NODE_FIELDS, index)[SHIFTS] = ones + index * LIMB_BYTES
    integers_at(work.nodes)[LIMBS], integers_at(work.nodes)[COUNT] = ones, 1


@compiled
def _sum_run(work: Workspace, start: int, stop: int, extents: int, is_line: bool) -> bool:
    for index in range(work.column_count):
        extent = floats_at(extents + 24 * index)
        extent[LOW], extent[HIGH], extent[WHOLE] = np.inf, -np.inf, 1.0
    guessed = False
    while start < stop:
        if guessed and stop - start >= BLOCK:
            wanted = min(LINE_BLOCKS, (stop - start) // BLOCK)
            done = blocks.add_line_blocks(work, start, wanted, floats_at(extents))
            start, guessed = start + done * BLOCK, done == wanted
        elif blocks.add_block(work, start, min(BLOCK, stop - start), extents):
            start, guessed = start + BLOCK, is_line and blocks.guess_units(work, extents)
        else:
            return False
    for index in range(work.column_count):
        extent = floats_at(extents + 24 * index)
        # Adding 0.0 leaves no negative zero.
        extent[LOW], extent[HIGH] = 0.0 - extent[LOW], 0.0 + extent[HIGH]
    return True


@compiled
def _count_in_units(work: Workspace, spans: int, runs: int) -> int:
    """Make each total's exponent relative to the units of its columns, and return the most digits needed."""
    units, width = integers_at(work.pool), 2
    units[0] = 0
    for index in range(work.node_count - 1):
        if index < work.column_count:
            units[index + 1] = record(work.columns, f.COLUMN_FIELDS, index)[f.FINEST]
        else:
            sides = record(work.products, 2, index - work.column_count)
            units[index + 1] = units[sides[f.LEFT]] + units[sides[f.RIGHT]]
    for run in range(runs):
        for index in range(work.pair_count):
            sides = record(work.pairs, f.PAIR_FIELDS, index)
            span = record(spans, _SPAN_FIELDS, run * work.pair_count + sides[f.SLOT])
            span[_SHIFT] -= units[sides[f.LEFT]] + units[sides[f.RIGHT]]
            width = max(width, span[_LAST] - span[_FIRST] + (span[_SHIFT] >> 5) + 1)
    return width


@compiled
def _write_totals(
    spans: int, bounds: Pointer, runs: int, pairs: int, digits: Pointer, width: int, totals: Pointer
) -> None:
    """Write every total in `width` digits, with each run's number of rows before its totals."""
    for run in range(runs):
        row = run * (pairs + 1) * width
        for place in range(width):
            totals[row + place] = (bounds[run + 1] - bounds[run]) >> 32 * place if place < 2 else 0
        for slot in range(pairs):
            span = record(spans, _SPAN_FIELDS, run * pairs + slot)
            for place in range(width):
                digit = ledger.shifted_digit(digits, span[_FIRST], span[_LAST], span[_SHIFT], place)
                totals[row + (slot + 1) * width + place] = digit


def run_job(address: int) -> int:
    job = integers_at(address)
    columns, nodes, pairs, runs = job[f.COLUMN_COUNT], job[f.NODE_COUNT], job[f.PAIR_COUNT], job[f.RUN_COUNT]
    bounds = integers_at(job[f.BOUNDS])
    rows, account_width = bounds[runs], ledger.DIGITS + 70 * job[f.DEPTH] + 8

    scratch = (job[f.MEMORY] + 63) & -64
    pool = scratch + (nodes + 2) * LIMB_BYTES
    node_table = pool + MOST_LIMBS * (job[f.DEPTHS] + job[f.DEPTH]) * LIMB_BYTES
    accounts = node_table + 8 * (nodes + 1) * NODE_FIELDS
    extents = accounts + 8 * pairs * account_width
    spans = extents + 24 * columns * runs
    cursors = spans + 8 * _SPAN_FIELDS * pairs * runs
    copies = cursors + 8 * job[f.CODE_COUNT]
    digits = copies + (8 * rows * columns if job[f.CODES] else 0)
    room = (job[f.MEMORY] + job[f.MEMORY_BYTES] - digits) >> 2
    # Most totals take under 16 digits, once as they are closed and once more as they are handed over.
    wanted = digits - job[f.MEMORY] + 128 * (pairs + 1) * runs + 4 * account_width + 64
    if job[f.MEMORY_BYTES] + 64 < wanted:
        return int(wanted)

    table = address + 8 * f.JOB_FIELDS
    floor = -1074 * job[f.DEPTH]
    work = Workspace(
        table,
        columns,
        job[f.PRODUCTS],
        node_table,
        nodes,
        job[f.PAIRS],
        pairs,
        accounts,
        account_width,
        floor,
        scratch,
        pool,
    )
    _prepare(work)
    for index in range(columns if job[f.CODES] else 0):
        for code in range(job[f.CODE_COUNT]):
            integers_at(cursors)[code] = integers_at(job[f.STARTS])[code]
        column = record(table, f.COLUMN_FIELDS, index)
        blocks.sort_column(column, integers_at(job[f.CODES]), rows, integers_at(cursors), copies + 8 * rows * index)

    used = 0
    for run in range(runs):
        if not _sum_run(work, bounds[run], bounds[run + 1], extents + 24 * columns * run, job[f.IS_LINE] != 0):
            return f.NOT_FINITE
        for slot in range(pairs):
            if used + account_width > room:
                return int(2 * job[f.MEMORY_BYTES] + 8 * used * runs // (run + 1))
            account, span = record(accounts, account_width, slot), record(spans, _SPAN_FIELDS, run * pairs + slot)
            span[_FIRST], span[_SHIFT] = used, 32 * account[ledger.FIRST] + floor
            used = span[_LAST] = ledger.close(account, digits_at(digits), used)

    width = _count_in_units(work, spans, runs)
    if used + width * (pairs + 1) * runs > room:
        return int(wanted + 4 * (used + width * (pairs + 1) * runs))
    _write_totals(spans, bounds, runs, pairs, digits_at(digits), width, digits_at(digits + 4 * used))
    job[f.EXTENTS], job[f.TOTALS], job[f.TOTAL_DIGITS] = (
        extents - job[f.MEMORY],
        digits + 4 * used - job[f.MEMORY],
        width,
    )
    return f.DONE
