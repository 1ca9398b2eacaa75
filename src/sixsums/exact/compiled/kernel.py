"""The loop over runs and blocks, and its compilation."""

import contextlib
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np

from ..cells import Runs
from ..plan import Array, NotFiniteError, Plan, RawSums
from . import blocks, ledger, limbs
from .blocks import COLUMN_FIELDS, FINEST, LEFT, RIGHT, SLOT, Workspace, record
from .limbs import COUNT, HIGH, LIMB_BYTES, LIMBS, LOW, NODE_FIELDS, SHIFTS, WHOLE
from .machine import address_of, floats_at
from .vectors import BLOCK, LIMB_STRIDE, LINE_BLOCKS, MOST_LIMBS

_KINDS = {np.dtype("f8"): limbs.FLOAT64, np.dtype("f4"): limbs.FLOAT32, np.dtype("i8"): limbs.INT64}
_LINE_PAIRS = [(1, 0), (2, 0), (1, 1), (1, 2), (2, 2)]


def _build(source_digest: str) -> Any:
    def sum_runs(
        columns: Array,
        products: Array,
        pairs: Array,
        depths: Array,
        codes: Array,
        starts: Array,
        copies: Array,
        bounds: Array,
        line: bool,
    ) -> tuple[bool, Array, Array]:
        # Numba keys its cache on this file and this closure alone, but the helpers live in other files.
        _ = source_digest
        runs, depth, node_count = len(bounds) - 1, 2 * depths.max(), len(depths)
        nodes = np.zeros((node_count + 1, NODE_FIELDS), np.int64)
        accounts = np.zeros((len(pairs), ledger.DIGITS + 70 * depth + 8), np.int64)
        accounts[:, ledger.FIRST] = ledger.UNUSED
        memory = np.empty((MOST_LIMBS * (depths.sum() + depth) + node_count + 3) * LIMB_STRIDE)
        scratch = (address_of(memory.ctypes.data) + 63) & -64
        ones = scratch + LIMB_BYTES
        for row in range(BLOCK):
            floats_at(ones)[row] = 1.0
        nodes[0, LIMBS], nodes[0, COUNT] = ones, 1
        for index in range(node_count + 1):
            nodes[index, SHIFTS] = ones + index * LIMB_BYTES
        work = Workspace(
            columns=address_of(columns.ctypes.data),
            column_count=len(columns),
            products=address_of(products.ctypes.data),
            nodes=address_of(nodes.ctypes.data),
            node_count=node_count,
            pairs=address_of(pairs.ctypes.data),
            pair_count=len(pairs),
            accounts=address_of(accounts.ctypes.data),
            account_width=accounts.shape[1],
            floor=-1074 * depth,
            scratch=scratch,
            pool=ones + (node_count + 1) * LIMB_BYTES,
        )
        for index in range(len(copies)):
            column, target = record(work.columns, COLUMN_FIELDS, index), address_of(copies[index].ctypes.data)
            blocks.sort_column(column, codes, starts.copy(), target)

        digits, used = np.empty(8 * runs * len(pairs) + work.account_width, np.uint32), 0
        spans = np.zeros((runs, len(pairs), 3), np.int64)
        extents = np.empty((runs, len(columns), 3))
        for run in range(runs):
            for index in range(len(columns)):
                extents[run, index, LOW], extents[run, index, HIGH], extents[run, index, WHOLE] = np.inf, -np.inf, 1.0
            own = address_of(extents.ctypes.data) + run * extents.strides[0]
            start, stop, guessed = bounds[run], bounds[run + 1], False
            while start < stop:
                if guessed and stop - start >= BLOCK:
                    wanted = min(LINE_BLOCKS, (stop - start) // BLOCK)
                    done = blocks.add_line_blocks(work, start, wanted, floats_at(own))
                    start, guessed = start + done * BLOCK, done == wanted
                elif blocks.add_block(work, start, min(BLOCK, stop - start), own):
                    start, guessed = start + BLOCK, line and blocks.guess_units(work, own)
                else:
                    return False, np.zeros((0, 0), np.uint32), extents
            for slot in range(len(pairs)):
                if used + work.account_width > len(digits):
                    digits = np.concatenate((digits, digits))
                spans[run, slot, 0], spans[run, slot, 2] = used, 32 * accounts[slot, ledger.FIRST] + work.floor
                used = spans[run, slot, 1] = ledger.close(record(work.accounts, work.account_width, slot), digits, used)

        # Only now is each column's unit known, and with it that of each sum.
        units = np.zeros(node_count, np.int64)
        for index in range(node_count - 1):
            made = index - len(columns)
            units[index + 1] = (
                columns[index, FINEST] if made < 0 else units[products[made, LEFT]] + units[products[made, RIGHT]]
            )
        width = 1
        for run in range(runs):
            for index in range(len(pairs)):
                span = spans[run, pairs[index, SLOT]]
                span[2] -= units[pairs[index, LEFT]] + units[pairs[index, RIGHT]]
                width = max(width, span[1] - span[0] + (span[2] >> 5) + 1)
        totals = np.zeros((runs * (len(pairs) + 1), width), np.uint32)
        for run in range(runs):
            for slot in range(len(pairs)):
                first, last, shift = spans[run, slot, 0], spans[run, slot, 1], spans[run, slot, 2]
                for place in range(width):
                    totals[run * (len(pairs) + 1) + slot + 1, place] = ledger.shifted_digit(
                        digits, first, last, shift, place
                    )
        # Only raw addresses point into these two, which would otherwise be freed after their last use.
        return len(memory) + len(nodes) > 0, totals, extents

    dispatcher = numba.njit(nogil=True, error_model="numpy")(sum_runs)
    # With no writable folder for the cache, each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher


_sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_sum_runs = _build(hashlib.sha256(_sources).hexdigest())


def _read_only(array: Array) -> Array:
    """Numba would compile once for writable arrays and again for the others."""
    view = array.view()
    view.flags.writeable = False
    return view


_UNSORTED = _read_only(np.empty(0, np.int64)), np.empty(0, np.int64), np.empty((0, 0), np.int64)


def sum_products(arrays: Sequence[Array], plan: Plan, runs: Runs) -> RawSums:
    """The same as `plain.sum_products`, at about a nanosecond a row."""
    columns = np.array([(array.ctypes.data, array.strides[0], _KINDS[array.dtype], 0, 0) for array in arrays], np.int64)
    codes, starts, copies = _UNSORTED
    if runs.codes is not None:
        codes, starts, copies = _read_only(runs.codes), runs.starts, np.empty((len(arrays), len(runs.codes)), np.int64)
    bounds, is_line = np.array(runs.bounds, np.int64), plan.pairs == _LINE_PAIRS and len(arrays) == 2
    finite, totals, extents = _sum_runs(columns, *plan.tables, codes, starts, copies, bounds, is_line)
    if not finite:
        raise NotFiniteError
    read, as_bytes = int.from_bytes, totals.view(f"V{4 * totals.shape[1]}").ravel().tolist()
    return RawSums(
        [read(total, "little", signed=True) for total in as_bytes],
        columns[:, FINEST].tolist(),
        extents.ravel().tolist(),
    )
