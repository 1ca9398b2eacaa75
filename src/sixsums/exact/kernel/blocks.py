"""The work on one block of rows: split the columns, multiply out the products, and add to each sum."""

from typing import NamedTuple

import numpy as np

from . import ledger, limbs
from .fields import (
    ADDRESS,
    COLUMN_FIELDS,
    FINEST,
    FLOAT64,
    GUESS,
    INT64,
    KIND,
    LEFT,
    PAIR_FIELDS,
    RIGHT,
    SLOT,
    STRIDE,
)
from .limbs import BITS, COUNT, EXPONENT, HIGH, LIMB_BYTES, LIMBS, LOW, NODE_FIELDS, WHOLE, WIDE
from .machine import Pointer, bit_length, compiled, floats_at, integers_at
from .vectors import BLOCK, LANES, LIMB_BITS, LINE_LIMBS, LINE_SLOTS, STEP, line_block


class Workspace(NamedTuple):
    """The addresses and sizes of the kernel's tables."""

    columns: int
    column_count: int
    products: int
    nodes: int
    node_count: int
    """One spare node follows these, for the product of a wide pair."""
    pairs: int
    pair_count: int
    accounts: int
    account_width: int
    floor: int
    scratch: int
    pool: int


@compiled
def record(table: int, fields: int, index: int) -> Pointer:
    return integers_at(table + 8 * fields * index)


@compiled
def _split(column: Pointer, start: int, rows: int, padded: int, node: Pointer, extent: Pointer, scratch: int) -> bool:
    source = column[ADDRESS] + start * column[STRIDE]
    if column[KIND] != FLOAT64 or column[STRIDE] != 8 or rows != padded:
        limbs.copy(source, column[STRIDE], column[KIND], rows, scratch)
        for row in range(rows, padded):
            integers_at(scratch)[row] = 0
        source = scratch
    if column[KIND] == INT64:
        limbs.split_integers(source, rows, padded, node, extent)
    elif not limbs.split_floats(source, rows, padded, node, extent, scratch):
        return False
    column[FINEST] = min(column[FINEST], node[EXPONENT])
    return True


@compiled
def _pair(work: Workspace, index: int) -> tuple[Pointer, Pointer, Pointer]:
    """Return the account and the two nodes of a pair, or of the last pair if the index is past the end."""
    sides = record(work.pairs, PAIR_FIELDS, min(index, work.pair_count - 1))
    left, right = record(work.nodes, NODE_FIELDS, sides[LEFT]), record(work.nodes, NODE_FIELDS, sides[RIGHT])
    return record(work.accounts, work.account_width, sides[SLOT]), left, right


@compiled
def _add_pairs(work: Workspace, start: int, rows: int, padded: int, free: int) -> None:
    halvings = min(max(bit_length(work.pair_count // work.column_count) - 1, 0), 3)
    index = turn = 0
    while index < work.pair_count:
        # Each turn fetches a part of some column's next block or, failing that, a limb that is needed soon.
        if turn >> halvings < work.column_count:
            column = record(work.columns, COLUMN_FIELDS, turn >> halvings)
            pace, part = column[STRIDE] >> halvings, turn & ((1 << halvings) - 1)
            ahead = column[ADDRESS] + (start + BLOCK) * column[STRIDE] + part * BLOCK * pace
        else:
            ahead, pace = _pair(work, index + 2)[2][LIMBS] + (index & 1) * LIMB_BYTES, 8
        (account, left, right), (twin_account, twin, twin_right) = _pair(work, index), _pair(work, index + 1)
        if left[WIDE] or right[WIDE]:
            product = record(work.nodes, NODE_FIELDS, work.node_count)
            product[LIMBS] = free
            limbs.multiply(left, right, padded, product)
            ledger.add_wide(account, work.floor, product, rows)
        elif limbs.are_twins(left, right, twin, twin_right):
            accounts = account, twin_account
            ledger.add_twin_products(accounts, work.floor, (left, twin), right, padded, work.scratch, ahead, pace)
            index += 1
        else:
            ledger.add_products(account, work.floor, left, right, padded, work.scratch, ahead, pace)
        index, turn = index + 1, turn + 1


@compiled
def add_block(work: Workspace, start: int, rows: int, extents: int) -> bool:
    """Add a block of rows to every sum, and return False if a value is not finite."""
    padded, free = (rows + STEP - 1) & -STEP, work.pool
    for index in range(work.node_count - 1):
        node = record(work.nodes, NODE_FIELDS, index + 1)
        node[LIMBS] = free
        if index < work.column_count:
            column = record(work.columns, COLUMN_FIELDS, index)
            if not _split(column, start, rows, padded, node, floats_at(extents + 24 * index), work.scratch):
                return False
        else:
            sides = record(work.products, 2, index - work.column_count)
            left, right = record(work.nodes, NODE_FIELDS, sides[LEFT]), record(work.nodes, NODE_FIELDS, sides[RIGHT])
            limbs.multiply(left, right, padded, node)
        free += node[COUNT] * LIMB_BYTES
    _add_pairs(work, start, rows, padded, free)
    return True


@compiled
def guess_units(work: Workspace, extents: int) -> bool:
    """Guess both columns' units, and return whether the next blocks may suit `line_block`.

    That function neither checks for whole numbers nor rescales.
    """
    for index in range(2):
        column, node = record(work.columns, COLUMN_FIELDS, index), record(work.nodes, NODE_FIELDS, index + 1)
        # With one bit of room for a larger value.
        column[GUESS] = node[EXPONENT] + node[BITS] + 2 - LIMB_BITS * LINE_LIMBS
        is_plain = column[KIND] == FLOAT64 and column[STRIDE] == 8 and not node[WIDE]
        if (
            not is_plain
            or node[COUNT] > LINE_LIMBS
            or abs(column[GUESS]) > 400
            or floats_at(extents)[3 * index + WHOLE]
        ):
            return False
    return True


@compiled
def add_line_blocks(work: Workspace, start: int, blocks: int, extents: Pointer) -> int:
    """Add blocks to a line's sums until the guessed units do not suit one, and return the number added."""
    x, y = record(work.columns, COLUMN_FIELDS, 0), record(work.columns, COLUMN_FIELDS, 1)
    a, b, done, beside = x[GUESS], y[GUESS], 0, work.scratch + 4 * BLOCK
    totals, extremes = integers_at(work.scratch), floats_at(beside)
    for lane in range(5 * LINE_SLOTS * LANES):
        totals[lane] = 0
    for lane in range(4 * LANES):
        extremes[lane] = -np.inf if lane & LANES else np.inf
    while done < blocks:
        offset = 8 * (start + done * BLOCK)
        if not line_block(x[ADDRESS] + offset, y[ADDRESS] + offset, a, b, work.scratch, beside, work.pool):
            break
        done += 1
    if not done:
        return 0
    x[FINEST], y[FINEST] = min(x[FINEST], a), min(y[FINEST], b)
    for slot in range(5 * LINE_SLOTS):
        total = 0
        for lane in range(LANES):
            total += totals[slot * LANES + lane]
        totals[slot] = total
    for index, exponent in enumerate((a, b, 2 * a, a + b, 2 * b)):
        account = record(work.accounts, work.account_width, index)
        ledger.add_limbs(account, exponent - work.floor, record(work.scratch, LINE_SLOTS, index), LINE_SLOTS, 1)
    for column in range(2):
        for lane in range(2 * column * LANES, (2 * column + 1) * LANES):
            extents[3 * column + LOW] = min(extents[3 * column + LOW], extremes[lane])
            extents[3 * column + HIGH] = max(extents[3 * column + HIGH], extremes[lane + LANES])
    return done
