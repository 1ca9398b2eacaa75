"""Where a job's tables lie."""

from typing import NamedTuple

from .fields import ADDRESS, COLUMN_FIELDS, LEFT, PAIR_FIELDS, RIGHT, SLOT, STRIDE
from .limbs import NODE_FIELDS
from .machine import Pointer, compiled, integers_at
from .vectors import BLOCK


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
    tiles: int


@compiled
def record(table: int, fields: int, index: int) -> Pointer:
    return integers_at(table + 8 * fields * index)


@compiled
def pair(work: Workspace, index: int) -> tuple[Pointer, Pointer, Pointer]:
    """Return the account and the two nodes of a pair, or of the last pair if the index is past the end."""
    sides = record(work.pairs, PAIR_FIELDS, min(index, work.pair_count - 1))
    left, right = record(work.nodes, NODE_FIELDS, sides[LEFT]), record(work.nodes, NODE_FIELDS, sides[RIGHT])
    return record(work.accounts, work.account_width, sides[SLOT]), left, right


@compiled
def upcoming(work: Workspace, start: int, turn: int, turns: int) -> tuple[int, int]:
    """Return the part of the next block that one of several loops should fetch, as its address and its bytes a row.

    The late turns get no bytes.
    """
    halvings = 0
    while halvings < 3 and turns >> (halvings + 1) >= work.column_count:
        halvings += 1
    if turn >> halvings >= work.column_count:
        return work.scratch, 0
    column = record(work.columns, COLUMN_FIELDS, turn >> halvings)
    pace, part = column[STRIDE] >> halvings, turn & ((1 << halvings) - 1)
    return column[ADDRESS] + (start + BLOCK) * column[STRIDE] + part * BLOCK * pace, pace
