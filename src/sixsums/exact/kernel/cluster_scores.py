"""The scores of a fit with absorbed effects, summed within clusters in one sweep and in float64.

The rows go a block at a time, so that each step is a short loop whose look-ups do not wait for each other.
"""

from .fetching import prefetch
from .machine import compiled, floats_at, integers_at
from .panels import BLOCK


@compiled
def _take_out(codes: int, levels_of_codes: int, rows: int, effects: int, width: int, found: int, within: int) -> None:
    """Subtract each row's effects from its columns, and leave its level in `found`, or −1."""
    levels, values = integers_at(found), floats_at(within)
    for row in range(rows):
        levels[row] = integers_at(levels_of_codes)[integers_at(codes)[row]]
        prefetch(effects + 8 * width * levels[row])
    for column in range(width):
        for row in range(rows):
            values[column * BLOCK + row] -= floats_at(effects)[max(levels[row], 0) * width + column]


@compiled
def _combine(factors: int, width: int, within: int, rows: int, found: int) -> None:
    for row in range(rows):
        floats_at(found)[row] = 0.0
    for column in range(width):
        factor, values = floats_at(factors)[column], floats_at(within + 8 * BLOCK * column)
        if factor:
            for row in range(rows):
                floats_at(found)[row] += factor * values[row]


def add_scores(
    rows: int,
    columns: int,
    width: int,
    lookups: int,
    count: int,
    effects: int,
    matrix: int,
    height: int,
    weights: int,
    clusters: int,
    sums: int,
    room: int,
) -> int:
    """Add each row's scores to its cluster's row of `sums`, and return how many rows were left out for a level of −1.

    `columns` has `width` addresses, and `lookups` two for each of `count` effects: the rows' codes, and the level of
    each code. The first row of the matrix makes the residual, and each other what multiplies it. A row of `sums`
    starts with the number of one of its rows, from 1. `room` has `width` + 4 blocks, and `weights` may be 0.
    """
    within, left_out = room + 8 * 4 * BLOCK, 0
    levels, places, residuals, combined = room, room + 8 * BLOCK, room + 16 * BLOCK, room + 24 * BLOCK
    for start in range(0, rows, BLOCK):
        size, cells = min(BLOCK, rows - start), integers_at(places)
        for column in range(width):
            values = floats_at(integers_at(columns)[column] + 8 * start)
            for row in range(size):
                floats_at(within)[column * BLOCK + row] = values[row]
        for row in range(size):
            cells[row] = integers_at(clusters)[start + row] * height
            prefetch(sums + 8 * cells[row])
        for effect in range(count):
            codes, levels_of_codes = integers_at(lookups)[2 * effect], integers_at(lookups)[2 * effect + 1]
            _take_out(codes + 8 * start, levels_of_codes, size, effects, width, levels, within)
            for row in range(size):
                cells[row] |= integers_at(levels)[row] >> 63
        _combine(matrix, width, within, size, residuals)
        for row in range(size if weights else 0):
            floats_at(residuals)[row] *= floats_at(weights)[start + row]
        for row in range(size):
            if cells[row] < 0:
                left_out += 1
            else:
                floats_at(sums)[cells[row]] = start + row + 1
        for score in range(1, height):
            _combine(matrix + 8 * score * width, width, within, size, combined)
            for row in range(size):
                if cells[row] >= 0:
                    floats_at(sums)[cells[row] + score] += floats_at(residuals)[row] * floats_at(combined)[row]
    return left_out
