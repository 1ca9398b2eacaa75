"""One pass over a table: rows in, sums out."""

from collections.abc import Callable, Iterator
from contextlib import closing
from contextvars import ContextVar
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from ..exact.cells import cell_codes
from ..exact.plan import Array, NotFiniteError
from ..exact.summing import sum_columns
from ..exact.sums import Sums
from ..parallel import in_order, thread_count
from ..read.frames.memory import MemoryTable
from ..read.table import Batch, Request, Table
from .codes import spreads_in
from .design import check_width
from .model import Model
from .prepare import MISSING, Rows, count_gaps, usable_rows
from .tally import Tally, total

Result = TypeVar("Result")

_CACHED_ROWS = 1 << 18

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
    model = rows.model
    if model.categories:
        check_width(model, [int(np.count_nonzero(np.bincount(factor.codes))) for factor in rows.factors])
    return sum_columns(rows.atoms, rows.groups, rows.factors, model.layout.monomials)


def _sum_if_complete(rows: Rows) -> Sums | None:
    """The kernel notices a missing value for free, so complete data are never searched for one."""
    if rows.model.is_direct and len(rows) and all(labels.codes.min() >= 0 for labels in rows.labels.values()):
        try:
            return sum_rows(rows)
        except NotFiniteError:
            pass
    return None


def _sum_filtered(rows: Rows) -> tuple[Rows, Sums]:
    usable, left_out = usable_rows(rows)
    return usable, sum_rows(usable).leaving_out(left_out)


def sum_usable(rows: Rows) -> tuple[Rows, Sums]:
    sums = _sum_if_complete(rows)
    return _sum_filtered(rows) if sums is None else (rows, sums)


def _sum_around_gaps(rows: Rows) -> Sums:
    """Sums have no order, so the last complete rows move into the gaps. That is far quicker than closing them up."""
    if rows.model.is_direct and not rows.labels:
        present = rows.present()
        count = int(np.count_nonzero(present))
        gaps, spares = np.flatnonzero(~present[:count]), count + np.flatnonzero(present[count:])

        def filled(values: Array) -> Array:
            kept = values[:count].copy()
            kept[gaps] = values[spares]
            return kept

        numbers = {name: column.rearranged(filled) for name, column in rows.numbers.items()}
        if sums := _sum_if_complete(Rows(rows.model, Batch(count, numbers, {}, rows.place), numbers, {})):
            return sums.leaving_out({(): [len(rows) - count, 0, 0]})
    return _sum_filtered(rows)[1]


def _sum_any(rows: Rows) -> Sums:
    if rows.model.spec.by:
        return sum_usable(rows)[1]
    return _sum_if_complete(rows) or reduce(add, map(_sum_around_gaps, rows.stretches(_CACHED_ROWS)))


def tally_batch(model: Model, batch: Batch) -> Tally:
    rows = Rows.of(model, batch)
    readings = frozenset(filter(None, (column.reading for column in rows.numbers.values())))
    names = frozenset((*rows.numbers, *rows.labels))
    sums = _sum_any(rows)
    filled = names if sums.extents.cells else frozenset(name for name in names if rows.present([name]).any())
    gaps = count_gaps(rows) if sums.left_out.cells and sums.rows_left_out()[MISSING] else None
    spread = spreads_in(model, sums, lambda name: usable_rows(rows)[0].numbers[name].values)
    return Tally(sums, readings, filled, spread, gaps, batch.notes, batch.warnings)


def batch_request(model: Model, table: Table, threads: int | None) -> Request:
    """Long batches save calls and work on each group; short ones keep temporary arrays in the cache."""
    request = model.request
    columns = len(request.numbers) + len(request.labels)
    if not table.size or table.size * columns**2 < 1 << 19:
        return request
    threads = thread_count(threads)
    if model.spec.by:
        longest = (1 << 24) // columns
        threads = 1 if _has_many_groups(model, table) else threads
    elif model.is_direct and not request.labels and model.spec.floats != "decimal":
        longest = 1 << 23
    else:
        longest = min(max((1 << 22) // columns, 1 << 12), _CACHED_ROWS)
    batches = -(-table.size // (longest * threads)) * threads
    return request._replace(batch_rows=-(-table.size // batches))


def _has_many_groups(model: Model, table: Table) -> bool:
    """So many that a second thread, with totals of its own to merge, would cost more than it saves."""
    if not isinstance(table, MemoryTable):
        return False
    first = next(table.parts(Request((), model.spec.by, batch_rows=4096)))()
    return len(np.unique(cell_codes(list(first.labels.values()))[0])) > 0.75 * first.rows


def scan(model: Model, table: Table, threads: int | None) -> Tally:
    request = batch_request(model, table, threads)
    if isinstance(table, MemoryTable) and (table.size or 0) <= request.batch_rows and not model.spec.by:
        return tally_batch(model, table.whole(request))
    return total(model, each_batch(table, request, lambda batch: tally_batch(model, batch), threads))
