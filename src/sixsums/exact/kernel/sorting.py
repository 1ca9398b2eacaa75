"""Rows sorted by their codes, by counting. A code takes 4 or 8 bytes."""

import numpy as np

from .fetching import prefetch
from .fields import ADDRESS, COLUMN_FIELDS, FLOAT32, FLOAT64, INT64, KIND, STRIDE
from .machine import Pointer, compiled, digits_at, floats_at, integers_at, singles_at

_TILE = 128
"""The rows whose places are fetched ahead together."""
_MOST_STREAMS = 1024
"""With more codes than this, a place in each column for each of them no longer stays in the cache."""


@compiled
def _code(codes: int, size: int, row: int) -> int:
    return int(integers_at(codes)[row] if size == 8 else np.int64(digits_at(codes)[row]))


def count_codes(codes: int, size: int, rows: int, counts: int, code_count: int) -> int:
    """Add one to the count of each row's code. Return 1 if the codes never fall, 0 if they do, and −1 at a bad one."""
    start = previous = 0
    # Adding to one count again and again would wait for each addition, so rows in order are counted by the run.
    for row in range(rows):
        code = _code(codes, size, row)
        if code != previous:
            if not previous < code < code_count:
                break
            integers_at(counts)[previous] += row - start
            start, previous = row, code
    else:
        integers_at(counts)[previous] += rows - start
        return 1
    for row in range(start, rows):
        code = _code(codes, size, row)
        if not 0 <= code < code_count:
            return -1
        integers_at(counts)[code] += 1
    return 0


@compiled
def sort_columns(
    table: int,
    columns: int,
    codes: int,
    size: int,
    rows: int,
    cursors: Pointer,
    code_count: int,
    copies: int,
    work: int,
) -> None:
    """Copy each row to the next place of its code, and point the columns at the copies."""
    # With many codes a row's values go side by side, so that they cost one miss of the cache.
    stride, gap = (8 * columns, 8) if code_count > _MOST_STREAMS else (8, 8 * rows)
    offsets = integers_at(work)
    for start in range(0, rows, _TILE):
        count = min(_TILE, rows - start)
        for row in range(0, count, 8):
            prefetch(codes + (start + _TILE + row) * size)
        for row in range(count):
            code = _code(codes, size, start + row)
            offsets[row] = cursors[code] * stride
            cursors[code] += 1
            prefetch(copies + offsets[row])
        for index in range(columns):
            column = integers_at(table + 8 * COLUMN_FIELDS * index)
            step, target = column[STRIDE], copies + gap * index
            source = column[ADDRESS] + start * step
            # The misses of the copies keep the processor from fetching ahead by itself.
            for row in range(0, count, 8):
                prefetch(source + (_TILE + row) * step)
            if column[KIND] == FLOAT32:
                for row in range(count):
                    floats_at(target + offsets[row])[0] = singles_at(source + row * step)[0]
            else:
                for row in range(count):
                    integers_at(target + offsets[row])[0] = integers_at(source + row * step)[0]
    for index in range(columns):
        column = integers_at(table + 8 * COLUMN_FIELDS * index)
        column[ADDRESS], column[STRIDE] = copies + gap * index, stride
        column[KIND] = INT64 if column[KIND] == INT64 else FLOAT64
