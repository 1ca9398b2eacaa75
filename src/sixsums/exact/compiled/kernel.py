"""The loop over blocks, and its compilation."""

import contextlib
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np

from ..plan import Array, NotFiniteError, Plan, RawSums
from . import ledger, limbs
from .limbs import BITS, COUNT, EXPONENT, HIGH, LIMB_BYTES, LIMBS, LOW, NODE_FIELDS, SHIFTS, WHOLE, WIDE
from .machine import Pointer, address_of, compiled, floats_at, integers_at
from .vectors import (
    BLOCK,
    LANES,
    LIMB_BITS,
    LIMB_STRIDE,
    LINE_BLOCKS,
    LINE_LIMBS,
    LINE_SLOTS,
    MOST_LIMBS,
    STEP,
    line_block,
)

_KINDS = {np.dtype("float64"): limbs.FLOAT64, np.dtype("float32"): limbs.FLOAT32, np.dtype("int64"): limbs.INT64}
# A column's fields. FINEST is the lowest exponent used so far; GUESS, the unit that `line_block` tries.
_ADDRESS, _STRIDE, _KIND, _FINEST, _GUESS, _COLUMN_FIELDS = range(6)
_LINE_PAIRS = [(1, 0), (2, 0), (1, 1), (1, 2), (2, 2)]
_IN_ORDER = np.empty(0, np.int64)


@compiled
def _record(table: int, fields: int, index: int) -> Pointer:
    return integers_at(table + 8 * fields * index)


@compiled
def _split(
    column: Pointer, picked: Pointer, start: int, rows: int, node: Pointer, extent: Pointer, scratch: int
) -> bool:
    """Turn a block of a column into limbs: the rows from `start` on, or if that is negative, those picked."""
    padded, source = (rows + STEP - 1) & -STEP, column[_ADDRESS] + max(start, 0) * column[_STRIDE]
    if start < 0 or column[_KIND] != limbs.FLOAT64 or column[_STRIDE] != 8 or rows != padded:
        if start < 0:
            limbs.gather(source, column[_STRIDE], column[_KIND], picked, rows, scratch)
        else:
            limbs.copy(source, column[_STRIDE], column[_KIND], rows, scratch)
        for row in range(rows, padded):
            integers_at(scratch)[row] = 0
        source = scratch
    if column[_KIND] == limbs.INT64:
        limbs.split_integers(source, rows, padded, node, extent)
    elif not limbs.split_floats(source, rows, padded, node, extent, scratch):
        return False
    column[_FINEST] = min(column[_FINEST], node[EXPONENT])
    return True


@compiled
def _guess_unit(column: Pointer, node: Pointer, extent: Pointer) -> bool:
    """Whether the next blocks may fit `line_block`, which neither checks for whole numbers nor rescales."""
    guess = node[EXPONENT] + node[BITS] - (LIMB_BITS * LINE_LIMBS - 1)
    column[_GUESS] = guess + 1
    return bool(not node[WIDE] and node[COUNT] <= LINE_LIMBS and abs(guess) < 400 and not extent[WHOLE])


@compiled
def _sum_line(
    columns: int,
    start: int,
    blocks: int,
    accounts: int,
    width: int,
    floor: int,
    extents: Pointer,
    scratch: int,
    pool: int,
) -> int:
    x, y = _record(columns, _COLUMN_FIELDS, 0), _record(columns, _COLUMN_FIELDS, 1)
    a, b, done = x[_GUESS], y[_GUESS], 0
    totals, extremes = integers_at(scratch), floats_at(scratch + 4 * BLOCK)
    for lane in range(5 * LINE_SLOTS * LANES):
        totals[lane] = 0
    for lane in range(4 * LANES):
        extremes[lane] = -np.inf if lane & LANES else np.inf
    while done < blocks:
        offset = 8 * (start + done * BLOCK)
        if not line_block(x[_ADDRESS] + offset, y[_ADDRESS] + offset, a, b, scratch, scratch + 4 * BLOCK, pool):
            break
        done += 1
    if done:
        x[_FINEST], y[_FINEST] = min(x[_FINEST], a), min(y[_FINEST], b)
        for slot in range(5 * LINE_SLOTS):
            total = 0
            for lane in range(LANES):
                total += totals[slot * LANES + lane]
            totals[slot] = total
        for index, exponent in enumerate((a, b, 2 * a, a + b, 2 * b)):
            account = _record(accounts, width, index)
            ledger.add_limbs(account, exponent - floor, _record(scratch, LINE_SLOTS, index), LINE_SLOTS, 1)
        for column in range(2):
            for lane in range(2 * column * LANES, (2 * column + 1) * LANES):
                extents[3 * column + LOW] = min(extents[3 * column + LOW], extremes[lane])
                extents[3 * column + HIGH] = max(extents[3 * column + HIGH], extremes[lane + LANES])
    return done


def _build(source_digest: str) -> Any:
    def sum_blocks(
        column_table: Array, products: Array, pairs: Array, depths: Array, order: Array, bounds: Array, line: bool
    ) -> tuple[bool, Array, Array, Array]:
        # Numba keys its cache on this file and this closure alone, but the helpers live in other files.
        _ = source_digest
        column_count, pair_count, node_count, segments = len(column_table), len(pairs), len(depths), len(bounds) - 1
        depth = 2 * depths.max()
        floor, width = -1074 * depth, ledger.DIGITS + 70 * depth + 8

        # One spare node, for the product of a wide pair.
        node_table = np.zeros((node_count + 1, NODE_FIELDS), np.int64)
        memory = np.empty((MOST_LIMBS * (depths.sum() + depth) + node_count + 3) * LIMB_STRIDE)
        books = np.zeros((pair_count, width), np.int64)
        books[:, ledger.FIRST] = ledger.UNUSED
        columns, nodes = address_of(column_table.ctypes.data), address_of(node_table.ctypes.data)
        accounts, scratch = address_of(books.ctypes.data), (address_of(memory.ctypes.data) + 63) & -64
        ones = scratch + LIMB_BYTES
        for row in range(BLOCK):
            floats_at(ones)[row] = 1.0
        node_table[0, LIMBS], node_table[0, COUNT] = ones, 1
        for index in range(node_count + 1):
            node_table[index, SHIFTS] = ones + index * LIMB_BYTES
        pool = ones + (node_count + 1) * LIMB_BYTES

        digits = np.empty(8 * segments * pair_count + width, np.uint32)
        places = np.empty((2, segments * pair_count), np.int64)
        all_extents = np.empty((segments, 3 * column_count))
        end = 0
        for segment in range(segments):
            extents = address_of(all_extents.ctypes.data) + 24 * column_count * segment
            for column in range(column_count):
                extent = floats_at(extents + 24 * column)
                extent[LOW], extent[HIGH], extent[WHOLE] = np.inf, -np.inf, 1.0
            start, stop, guessed = bounds[segment], bounds[segment + 1], False
            while start < stop:
                if guessed and stop - start >= BLOCK:
                    blocks = min(LINE_BLOCKS, (stop - start) // BLOCK)
                    done = _sum_line(columns, start, blocks, accounts, width, floor, floats_at(extents), scratch, pool)
                    start, guessed = start + done * BLOCK, done == blocks
                    continue
                rows = min(BLOCK, stop - start)
                padded, free, guessed = (rows + STEP - 1) & -STEP, pool, line
                picked = integers_at(address_of(order.ctypes.data) + 8 * start)
                for index in range(1, node_count):
                    node = _record(nodes, NODE_FIELDS, index)
                    node[LIMBS] = free
                    if index <= column_count:
                        source, extent = (
                            _record(columns, _COLUMN_FIELDS, index - 1),
                            floats_at(extents + 24 * (index - 1)),
                        )
                        if not _split(source, picked, -1 if len(order) else start, rows, node, extent, scratch):
                            return False, digits, places, all_extents
                        guessed = guessed and _guess_unit(source, node, extent)
                    else:
                        left = _record(nodes, NODE_FIELDS, products[index - column_count - 1, 0])
                        right = _record(nodes, NODE_FIELDS, products[index - column_count - 1, 1])
                        limbs.multiply(left, right, padded, node)
                    free += node[COUNT] * LIMB_BYTES
                for index in range(pair_count):
                    account = _record(accounts, width, index)
                    left, right = (
                        _record(nodes, NODE_FIELDS, pairs[index, 0]),
                        _record(nodes, NODE_FIELDS, pairs[index, 1]),
                    )
                    if left[WIDE] or right[WIDE]:
                        node = _record(nodes, NODE_FIELDS, node_count)
                        node[LIMBS] = free
                        limbs.multiply(left, right, padded, node)
                        ledger.add_wide(account, floor, node, rows)
                        continue
                    # The last pairs each fetch one column's next block.
                    ahead, pace, column = scratch, 0, pair_count - 1 - index
                    if column < column_count and not len(order):
                        pace = column_table[column, _STRIDE]
                        ahead = column_table[column, _ADDRESS] + (start + BLOCK) * pace
                    ledger.add_products(account, floor, left, right, padded, scratch, ahead, pace)
                start += rows
            for index in range(pair_count):
                if end + width > len(digits):
                    digits = np.concatenate((digits, digits))
                places[1, segment * pair_count + index] = 32 * books[index, ledger.FIRST] + floor
                end = ledger.close(_record(accounts, width, index), digits, end)
                places[0, segment * pair_count + index] = 4 * end
        # Only raw addresses point into these two, which would otherwise be freed after their last use.
        return len(memory) + len(node_table) > 0, digits[:end], places, all_extents

    dispatcher = numba.njit(nogil=True, error_model="numpy")(sum_blocks)
    # With no writable folder for the cache, each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher


_sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_sum_blocks = _build(hashlib.sha256(_sources).hexdigest())


def sum_products(arrays: Sequence[Array], plan: Plan, order: Array | None, bounds: Sequence[int]) -> RawSums:
    """The same as `plain.sum_products`, at about a nanosecond a row."""
    described = [(array.ctypes.data, array.strides[0], _KINDS[array.dtype], 0, 0) for array in arrays]
    columns = np.array(described, np.int64)
    line = plan.pairs == _LINE_PAIRS and order is None and [c[1:3] for c in described] == [(8, limbs.FLOAT64)] * 2
    products, pairs, depths, powers = plan.tables
    finite, digits, places, extents = _sum_blocks(
        columns, products, pairs, depths, _IN_ORDER if order is None else order, np.asarray(bounds, np.int64), line
    )
    if not finite:
        raise NotFiniteError
    # A total's first digit starts up to 31 zero bits below the unit of its columns.
    exponents = columns[:, _FINEST]
    shifts = places[1].reshape(-1, len(pairs)) - (powers @ exponents)[pairs].sum(axis=1) + 32
    data, ends, read = digits.tobytes(), places[0].tolist(), int.from_bytes
    totals = [
        read(data[start:end], "little", signed=True) << shift >> 32
        for start, end, shift in zip([0, *ends], ends, shifts.ravel().tolist(), strict=False)
    ]
    return RawSums(totals, exponents.tolist(), extents.tolist())
