"""One pass over a table: rows in, sums out."""

from collections.abc import Callable, Iterator
from contextlib import closing
from contextvars import ContextVar
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import TypeVar

import numpy as np

from ..design import limits
from ..design.columns import check_width
from ..design.design import Design
from ..design.named_levels import levels_present
from ..design.rows import MISSING, Rows, by_group, count_gaps, usable_rows
from ..exact.sums.by_cell import ByCell
from ..exact.sums.plan import Array, NotFiniteError
from ..exact.sums.summing import sum_columns
from ..exact.sums.sums import Sums
from ..read.frames.memory import MemoryTable
from ..read.table import Batch, Request, Table
from .codes import spreads_in
from .group_count import Found, can_be_read_again, check_groups, likely_groups, likely_groups_in_memory
from .tally import Tally, total
from .threads import in_order, thread_count

Result = TypeVar("Result")

_CACHED_ROWS = 1 << 18
_ROWS_A_GROUP_AND_THREAD = 16
"""With fewer, a further thread's totals cost more to merge than it saves."""
_FEW_ROWS = 1 << 14
_COUNTED_ROWS = 1 << 21

progress: ContextVar[Callable[[int, int | None], None] | None] = ContextVar("progress", default=None)
"""Told how much of a pass is done, and of how much; and told (0, 0) when it ends."""


def each_batch(
    table: Table, request: Request, work: Callable[[Batch], Result], threads: int | None
) -> Iterator[Result]:
    def decode_and_work(part: Callable[[], Batch]) -> tuple[int, Result]:
        batch = part()
        return batch.size, work(batch)

    report, done = progress.get(), 0
    try:
        with closing(in_order(decode_and_work, table.parts(request), thread_count(threads))) as results:
            for size, result in results:
                done += size
                if report:
                    report(done, table.size)
                yield result
    finally:
        if report:
            report(0, 0)


def sum_rows(rows: Rows) -> Sums:
    design = rows.design
    if design.categories:
        check_width(design, [int(np.count_nonzero(np.bincount(factor.codes))) for factor in rows.factors])
    return sum_columns(rows.atoms, rows.groups, rows.factors, design.layout.monomials)


def _sum_if_complete(rows: Rows, summed: Callable[[Rows], Sums] = sum_rows) -> Sums | None:
    """Return the sums, or None if a value is missing. The kernel notices that for free, with no search."""
    if rows.design.is_direct and len(rows) and all(labels.codes.min() >= 0 for labels in rows.labels.values()):
        try:
            return summed(rows)
        except NotFiniteError:
            pass
    return None


def _sum_filtered(rows: Rows, summed: Callable[[Rows], Sums] = sum_rows) -> tuple[Rows, Sums]:
    usable, left_out = usable_rows(rows)
    return usable, summed(usable).leaving_out(left_out)


def sum_usable(rows: Rows, summed: Callable[[Rows], Sums] = sum_rows) -> tuple[Rows, Sums]:
    sums = _sum_if_complete(rows, summed)
    return _sum_filtered(rows, summed) if sums is None else (rows, sums)


def _sum_around_gaps(rows: Rows) -> Sums:
    """Sum after moving the last complete rows into the gaps. That is far quicker than closing them up."""
    if rows.design.is_direct and not rows.labels:
        present = rows.present()
        count = int(np.count_nonzero(present))
        gaps, spares = np.flatnonzero(~present[:count]), count + np.flatnonzero(present[count:])

        def filled(values: Array) -> Array:
            kept = values[:count].copy()
            kept[gaps] = values[spares]
            return kept

        numbers = {name: column.rearranged(filled) for name, column in rows.numbers.items()}
        if sums := _sum_if_complete(Rows(rows.design, Batch(count, numbers, {}, rows.place), numbers, {})):
            return sums.leaving_out(ByCell([()], [len(rows) - count, 0, 0]))
    return _sum_filtered(rows)[1]


def _sum_any(rows: Rows) -> Sums:
    if rows.design.spec.folds is not None:
        from .folds import sum_in_folds

        return sum_usable(rows, sum_in_folds)[1]
    if rows.design.effects:
        from ..moments.effects.sums import effect_sums

        usable, sums = sum_usable(rows)
        return replace(sums, effects={group: effect_sums(part) for group, part in by_group(usable)})
    if rows.design.spec.by:
        return sum_usable(rows)[1]
    stretches = (rows.stretch(start, start + _CACHED_ROWS) for start in range(0, len(rows) or 1, _CACHED_ROWS))
    return _sum_if_complete(rows) or reduce(add, map(_sum_around_gaps, stretches))


def tally_batch(design: Design, batch: Batch) -> Tally:
    rows = Rows.of(design, batch)
    readings = frozenset(filter(None, (column.reading for column in rows.numbers.values())))
    names = frozenset((*rows.numbers, *rows.labels))
    sums = _sum_any(rows)
    filled = names if sums.extents.cells else frozenset(name for name in names if rows.present([name]).any())
    gaps = count_gaps(rows) if sums.left_out.cells and sums.rows_left_out()[MISSING] else None
    spread = spreads_in(design, sums, lambda name: usable_rows(rows)[0].numbers[name].values)
    named = levels_present(rows) if design.where else frozenset()
    return Tally(sums, readings, filled, spread, gaps, batch.notes, batch.warnings, named)


def batch_request(design: Design, table: Table, threads: int | None, groups: float = 0) -> Request:
    """Size the batches: long ones save calls and work on each group; short ones keep temporary arrays in the cache."""
    request = design.request
    columns = len(request.numbers) + len(request.labels)
    if not table.size or table.size * columns**2 < 1 << 19:
        return request
    threads = thread_count(threads)
    if design.spec.by:
        longest = (1 << 24) // columns
        threads = max(1, min(threads, int(table.size / (_ROWS_A_GROUP_AND_THREAD * groups + 1))))
    elif design.effects:
        longest = max((1 << 23) // columns, 1 << 12)
    elif design.is_direct and not request.labels and design.spec.floats != "decimal":
        longest = 1 << 23
    else:
        longest = min(max((1 << 22) // columns, 1 << 12), _CACHED_ROWS)
    batches = -(-table.size // (longest * threads)) * threads
    return request._replace(batch_rows=-(-table.size // batches))


def scan(design: Design, table: Table, threads: int | None) -> Tally:
    if design.spec.by:
        return total(design, _tallies_of_groups(design, table, threads))
    request = batch_request(design, table, threads)
    if isinstance(table, MemoryTable) and (table.size or 0) <= request.batch_rows:
        return tally_batch(design, table.whole(request))
    return total(design, each_batch(table, request, lambda batch: tally_batch(design, batch), threads))


def _tallies_of_groups(design: Design, table: Table, threads: int | None) -> Iterator[Tally]:
    """Yield each batch's tally. If there seem to be too many groups, count them first, which takes far less."""

    def check_count(likely: float) -> None:
        if likely > limits.MOST_GROUPS:
            request = design.request._replace(batch_rows=_COUNTED_ROWS)
            check_groups(design, each_batch(table, request, partial(Found.in_batch, design), threads))

    def tallied(batch: Batch) -> tuple[Tally, float]:
        tally, share = tally_batch(design, batch), batch.size / table.size if table.size and batch.size else 1
        return tally, likely_groups(tally.sums.cells, batch.rows, share)

    is_large = isinstance(table, MemoryTable) and (table.size or 0) > _FEW_ROWS
    check_count(groups := likely_groups_in_memory(design, table) if is_large else 0)
    request = batch_request(design, table, threads, groups)
    for position, (tally, likely) in enumerate(each_batch(table, request, tallied, threads)):
        # The size of a file's first batch takes in what was read ahead.
        if position == 1 and can_be_read_again(table):
            check_count(likely)
        yield tally
