"""The products of many nodes with each other, in six multiplications a pair where long multiplication takes nine.

For nodes of three limbs, aᵢbⱼ + aⱼbᵢ = (aᵢ + aⱼ)(bᵢ + bⱼ) − aᵢbᵢ − aⱼbⱼ. So each node gets six planes: its limbs, and
their sums in pairs. Only planes of one kind are multiplied, a tile of nodes at a time, so they stay in the cache.
"""

import math
from typing import Any

from numba import types

from . import ledger
from .limbs import COUNT, EXPONENT, LIMB_BYTES, LIMBS, MEMBER, NODE_FIELDS, WIDE
from .machine import F64, I64, Pointer, compiled, instruction, integers_at
from .vectors import FLOATS, LANES, LIMB_STRIDE, MOST_RUNNING, Code, every_lane
from .workspace import Workspace, pair, record, upcoming

LIMB_COUNT, PLANES = 3, 6
SIDE = math.isqrt(MOST_RUNNING)
OUTSIDE = -1
_SUMMED = (0, 1), (0, 2), (1, 2)
_CELLS = SIDE * SIDE


@compiled
def words_for_tiles(nodes: int, pairs: int) -> int:
    """Return the room for the members' addresses and then their totals, which are fewer than the products spared."""
    return nodes + SIDE + LIMB_COUNT**2 * pairs


@instruction(types.boolean, types.int64, types.int64)
def _add_planes(builder: Any, limbs: Any, rows: Any) -> Any:
    """Write the sums of limbs after the limbs, and return whether each lane's sum of their squares is below 2⁵³.

    A sum of limbs has a bit too many for the usual bound. But by Cauchy and Schwarz, that check bounds every running
    sum of products of two such planes. Limbs that are evenly spread pass it.
    """
    code = Code(builder)
    squares = [code.variable(code.spread(F64(0))) for _ in _SUMMED]
    with code.loop(I64(0), rows, LANES) as row:
        own = [code.load(limbs, row, limb) for limb in range(LIMB_COUNT)]
        for plane, (i, j) in enumerate(_SUMMED):
            value = builder.fadd(own[i], own[j])
            builder.store(value, code.at(limbs, row, FLOATS, (LIMB_COUNT + plane) * LIMB_STRIDE), align=8)
            code.add_product(squares[plane], value, value)
    too_large = code.variable(every_lane(0))
    for total in squares:
        code.flag(too_large, builder.fcmp_ordered(">=", builder.load(total), code.spread(F64(2.0**53))))
    return code.none(too_large)


@instruction(types.void, *[types.int64] * 7)
def _multiply_tile(
    builder: Any, lefts: Any, rights: Any, offset: Any, rows: Any, totals: Any, ahead: Any, pace: Any
) -> None:
    """Write the dot product of each of SIDE planes with each of SIDE others, at an offset from tables of addresses."""
    code = Code(builder)
    left, right = (
        [builder.add(builder.load(code.at(table, I64(k), I64)), offset) for k in range(SIDE)]
        for table in (lefts, rights)
    )
    sums = [code.variable(code.spread(F64(0))) for _ in range(_CELLS)]
    with code.loop(I64(0), rows, LANES) as row:
        code.prefetch(builder.add(ahead, builder.mul(row, pace)))
        for cell, total in enumerate(sums):
            code.add_product(total, code.load(left[cell // SIDE], row), code.load(right[cell % SIDE], row))
    for cell, total in enumerate(sums):
        builder.store(code.total(code.integers(builder.load(total))), code.at(totals, I64(cell), I64))


@compiled
def _suits(node: Pointer) -> bool:
    return bool(node[COUNT] == LIMB_COUNT and not node[WIDE])


@compiled
def _triangle(side: int) -> int:
    return side * (side + 1) >> 1


@compiled
def _pays(work: Workspace) -> bool:
    nodes = pairs = 0
    for index in range(work.node_count):
        nodes += _suits(record(work.nodes, NODE_FIELDS, index))
    for index in range(work.pair_count if nodes > SIDE else 0):
        _, left, right = pair(work, index)
        pairs += _suits(left) and _suits(right)
    return PLANES * (_CELLS * _triangle((nodes + SIDE - 1) // SIDE) + nodes) < LIMB_COUNT**2 * pairs


@compiled
def _totals(work: Workspace, left: int, right: int) -> int:
    """Return the address of the totals of a tile, plane by plane. It lies on or below the diagonal."""
    return work.tiles + 8 * (work.node_count + SIDE + PLANES * _CELLS * (_triangle(left) + right))


@compiled
def multiply_members(work: Workspace, start: int, rows: int) -> bool:
    """Choose the members among the nodes, multiply each with each, and return whether there are any."""
    members, count, pays = integers_at(work.tiles), 0, _pays(work)
    for index in range(work.node_count):
        node = record(work.nodes, NODE_FIELDS, index)
        node[MEMBER] = OUTSIDE
        if pays and _suits(node) and _add_planes(node[LIMBS], rows):
            node[MEMBER], members[count] = count, node[LIMBS]
            count += 1
    side, turn = (count + SIDE - 1) // SIDE, 0
    for spare in range(count, side * SIDE):
        members[spare] = members[0]
    for plane in range(PLANES):
        for left in range(side):
            for right in range(left + 1):
                ahead, pace = upcoming(work, start, turn, PLANES * _triangle(side))
                lefts, rights = work.tiles + 8 * SIDE * left, work.tiles + 8 * SIDE * right
                totals = _totals(work, left, right) + 8 * _CELLS * plane
                _multiply_tile(lefts, rights, plane * LIMB_BYTES, rows, totals, ahead, pace)
                turn += 1
    return count > 0


@compiled
def add_product(work: Workspace, account: Pointer, left: Pointer, right: Pointer) -> None:
    """Add the product of two members to an account."""
    i, j = max(left[MEMBER], right[MEMBER]), min(left[MEMBER], right[MEMBER])
    found = integers_at(_totals(work, i // SIDE, j // SIDE) + 8 * (SIDE * (i % SIDE) + j % SIDE))
    low, middle, high, totals = found[0], found[_CELLS], found[2 * _CELLS], integers_at(work.scratch)
    totals[0], totals[4] = low, high
    totals[1] = found[3 * _CELLS] - low - middle
    totals[2] = found[4 * _CELLS] - low - high + middle
    totals[3] = found[5 * _CELLS] - middle - high
    ledger.add_limbs(account, left[EXPONENT] + right[EXPONENT] - work.floor, totals, 2 * LIMB_COUNT - 1, 1)
