"""One call of the kernel. It allocates nothing, so its machine code stands alone, without Numba's runtime."""

import numpy as np

from . import blocks, karatsuba, ledger, line, sorting
from . import fields as f
from .limbs import COUNT, HIGH, LIMB_BYTES, LIMBS, LOW, NODE_FIELDS, SHIFTS, WHOLE
from .machine import Pointer, compiled, digits_at, floats_at, integers_at
from .vectors import BLOCK, MOST_LIMBS
from .workspace import Workspace, record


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
            wanted = min(line.LINE_BLOCKS, (stop - start) // BLOCK)
            done = line.add_line_blocks(work, start, wanted, floats_at(extents))
            start, guessed = start + done * BLOCK, done == wanted
        elif blocks.add_block(work, start, min(BLOCK, stop - start), extents):
            start, guessed = start + BLOCK, is_line and line.guess_units(work, extents)
        else:
            return False
    for index in range(work.column_count):
        extent = floats_at(extents + 24 * index)
        # Adding 0.0 leaves no negative zero.
        extent[LOW], extent[HIGH] = 0.0 - extent[LOW], 0.0 + extent[HIGH]
    return True


@compiled
def _find_units(work: Workspace, places: Pointer) -> int:
    """Write the place of each total's unit, the product of its columns' units, and return the most digits needed."""
    units, length = integers_at(work.pool), 2
    units[0] = 0
    for index in range(work.node_count - 1):
        if index < work.column_count:
            units[index + 1] = record(work.columns, f.COLUMN_FIELDS, index)[f.FINEST]
        else:
            sides = record(work.products, 2, index - work.column_count)
            units[index + 1] = units[sides[f.LEFT]] + units[sides[f.RIGHT]]
    for index in range(work.pair_count):
        sides = record(work.pairs, f.PAIR_FIELDS, index)
        place = places[sides[f.SLOT]] = units[sides[f.LEFT]] + units[sides[f.RIGHT]] - work.floor
        top = record(work.accounts, work.account_width, sides[f.SLOT])[ledger.TOP]
        length = max(length, ((top - place) >> 5) + 1)
    return length


def write_totals(address: int, totals: int) -> int:
    """Write a finished job's totals as long integers, with each run's number of rows before its own."""
    job = integers_at(address)
    bounds, units, length, start = integers_at(job[f.BOUNDS]), integers_at(job[f.UNITS]), job[f.TOTAL_DIGITS], 0
    for run in range(job[f.RUN_COUNT]):
        for place in range(length):
            digits_at(totals)[place] = (bounds[run + 1] - bounds[run]) >> 32 * place if place < 2 else 0
        totals += 4 * length
        for slot in range(job[f.PAIR_COUNT]):
            start = ledger.write_closed(digits_at(job[f.CLOSED]), start, units[slot], digits_at(totals), length)
            totals += 4 * length
    return 0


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
    units = extents + 24 * columns * runs
    tiles = units + 8 * pairs
    cursors = tiles + 8 * karatsuba.words_for_tiles(nodes, pairs)
    copies = (cursors + 8 * job[f.CODE_COUNT] + 63) & -64
    digits = copies + (8 * rows * columns if job[f.CODES] else 0)
    room = (job[f.MEMORY] + job[f.MEMORY_BYTES] - digits) >> 2
    # Most totals take under 16 digits when they are closed.
    wanted = digits - job[f.MEMORY] + 64 * pairs * runs + 4 * account_width + 64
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
        tiles,
    )
    _prepare(work)
    if job[f.CODES]:
        codes, size, count = job[f.CODES], job[f.CODE_BYTES], job[f.CODE_COUNT]
        for code in range(count):
            integers_at(cursors)[code] = integers_at(job[f.STARTS])[code]
        sorting.sort_columns(table, columns, codes, size, rows, integers_at(cursors), count, copies, scratch)

    used = 0
    for run in range(runs):
        if not _sum_run(work, bounds[run], bounds[run + 1], extents + 24 * columns * run, job[f.IS_LINE] != 0):
            return f.NOT_FINITE
        for slot in range(pairs):
            if used + account_width > room:
                return int(wanted + 8 * (used + account_width) * runs // (run + 1))
            used = ledger.close(record(accounts, account_width, slot), digits_at(digits), used)

    job[f.EXTENTS], job[f.CLOSED], job[f.UNITS] = extents, digits, units
    job[f.TOTAL_DIGITS] = _find_units(work, integers_at(units))
    return f.DONE
