"""The work on one block of rows: split the columns, multiply out the products, and add to each sum."""

from . import karatsuba, ledger, limbs
from .fields import ADDRESS, COLUMN_FIELDS, FINEST, FLOAT64, INT64, KIND, LEFT, RIGHT, STRIDE
from .limbs import COUNT, EXPONENT, LIMB_BYTES, LIMBS, MEMBER, NODE_FIELDS, WIDE
from .machine import Pointer, compiled, floats_at, integers_at
from .vectors import STEP
from .workspace import Workspace, pair, record, upcoming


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
def _add_pairs(work: Workspace, start: int, rows: int, padded: int, free: int) -> None:
    has_fetched = karatsuba.multiply_members(work, start, padded)
    for index in range(work.pair_count):
        account, left, right = pair(work, index)
        if min(left[MEMBER], right[MEMBER]) != karatsuba.OUTSIDE:
            karatsuba.add_product(work, account, left, right)
        elif left[WIDE] or right[WIDE]:
            product = record(work.nodes, NODE_FIELDS, work.node_count)
            product[LIMBS] = free
            limbs.multiply(left, right, padded, product)
            ledger.add_wide(account, work.floor, product, rows)
        else:
            ahead, pace = upcoming(work, start, index, work.pair_count)
            if has_fetched or not pace:
                ahead, pace = pair(work, index + 2)[2][LIMBS] + (index & 1) * LIMB_BYTES, 8
            ledger.add_products(account, work.floor, left, right, padded, work.scratch, ahead, pace)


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
        free += LIMB_BYTES * (karatsuba.PLANES if node[COUNT] == karatsuba.LIMB_COUNT else node[COUNT])
    _add_pairs(work, start, rows, padded, free)
    return True
