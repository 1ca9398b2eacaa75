"""Later passes over a fit's rows, which check that they are the same rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar

from ..design.design import Design
from ..design.rows import Rows, by_group, usable_rows
from ..errors import DataError
from ..exact.sums.by_cell import Cell
from ..exact.sums.running import RunningTotal
from ..exact.sums.sums import Sums
from ..read.frames.memory import MemoryTable
from ..read.table import Batch, Reading, Table
from .scan import each_batch, sum_usable

Result = TypeVar("Result")


class Source(NamedTuple):
    """Where a fit's rows can be read again."""

    table: Table
    reading: Reading
    threads: int | None
    row_index: Callable[[], Any] | None = None
    """Gives the index of the rows, if they are those of a pandas object."""
    scheduler: Any = None
    """The Dask client or address whose workers read the rows."""
    just_summed: bool = False
    """Whether the sums were taken within this call, so that rows in memory cannot have changed since."""


def revisit(
    design: Design,
    sums: Sums,
    source: Source,
    work: Callable[[Rows], Result],
    verbatim: Literal["text", "typed"] | None = None,
) -> Iterator[Result]:
    """Yield what `work` makes of each batch's usable rows. Fails at the end if they do not add up to the sums."""
    running, request = RunningTotal[Sums](), design.request._replace(verbatim=verbatim)
    design.check_columns(source.table.schema, request)
    if source.just_summed and isinstance(source.table, MemoryTable):
        has_gaps = any(sums.rows_left_out())

        def worked(batch: Batch) -> Result:
            rows = Rows.of(design, batch)
            return work(usable_rows(rows)[0] if has_gaps else rows)

        yield from each_batch(source.table, request, worked, source.threads)
        return

    def summed_and_worked(batch: Batch) -> tuple[Sums, Result]:
        rows, part = sum_usable(Rows.of(design, batch))
        if not all(group in sums.extents for group in part.extents):
            raise DataError("The data have a group that the fit does not have. Fit them again.")
        return part, work(rows)

    for part, result in each_batch(source.table, request, summed_and_worked, source.threads):
        running.take_in(part)
        yield result
    if running.whole() != sums:
        raise DataError(
            f"The rows of {source.table.schema.source} no longer match the sums of the fit: they have changed, "
            "or are other data. Fit them again."
        )


def total_of(design: Design, sums: Sums, source: Source, work: Callable[[Rows], Any]) -> Any:
    """Return the sum, in the order of the rows, of what `work` makes of each batch; or None if that is always None."""
    running, is_empty = RunningTotal[Any](), True
    for part in revisit(design, sums, source, work):
        if part is not None:
            running.take_in(part)
            is_empty = False
    return None if is_empty else running.whole()


def gather(design: Design, sums: Sums, source: Source, make: Callable[[Cell], Any]) -> dict[Cell, tuple[Any, Any]]:
    """Return each group's gatherer, which `make` builds or declines with None, and the sum of what that gathers."""
    gatherer = cache(make)
    if not design.spec.by:
        gatherer(())

    def work(rows: Rows) -> dict[Cell, Any]:
        return {group: gatherer(group)(part) for group, part in by_group(rows) if gatherer(group)}

    totals: dict[Cell, RunningTotal[Any]] = defaultdict(RunningTotal)
    for found in revisit(design, sums, source, work):
        for group, part in found.items():
            if part is not None:
                totals[group].take_in(part)
    return {group: (gatherer(group), total.whole()) for group, total in totals.items()}
