"""Passes over a fit's rows: the first, which sums them, and later ones, which check that they are the same rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any, Literal, TypeVar

from ..errors import DataError, ModelError
from ..exact.by_cell import Cell
from ..exact.cells import sort_into_cells
from ..exact.running import RunningTotal
from ..exact.sums import Sums
from ..model.codes import without_real_values
from ..model.model import Model
from ..model.prepare import Rows
from ..model.scan import each_batch, scan, sum_usable
from ..model.tally import review
from ..read.table import Batch
from ..stats.report import Inference
from .options import Source
from .record import Record

Result = TypeVar("Result")


def first_pass(model: Model, source: Source, inference: Inference, scheduler: Any = None) -> Record:
    table = source.table
    if inference.se:
        table.keep()
    if scheduler is not None or hasattr(table, "frame"):
        from .cluster import scan_on_cluster

        tally = scan_on_cluster(model, table, scheduler)
    else:
        tally = scan(model, table, source.threads)
    if source.reading.not_missing:
        tally.spreads = without_real_values(tally.spreads, source.reading.not_missing)
    notes = tuple(review(model, tally, table))
    record = Record(
        model, tally.sums, inference, tally.readings, tuple(tally.warnings), notes=notes, spreads=tally.spreads
    )
    if any(category.base for category in model.categories) and not model.spec.by:
        for message in record.report().estimates.design.missing_bases():
            raise ModelError(message)
    return _with_meats(record, source) if inference.se else record


def revisit(
    record: Record, source: Source, work: Callable[[Rows], Result], verbatim: Literal["text", "typed"] | None = None
) -> Iterator[Result]:
    """`work` is given the usable rows of each batch. Fails at the end if they do not add up to the fit's sums."""
    model, running = record.model, RunningTotal[Sums]()
    model.check_columns(source.table.schema, model.request)

    def summed_and_worked(batch: Batch) -> tuple[Sums, Result]:
        rows, sums = sum_usable(Rows.of(model, batch))
        return sums, work(rows)

    for part, result in each_batch(
        source.table, model.request._replace(verbatim=verbatim), summed_and_worked, source.threads
    ):
        running.take_in(part)
        yield result
    if running.whole() != record.sums:
        raise DataError(
            f"The rows of {source.table.schema.source} no longer match the sums of the fit: they have changed, "
            "or are other data. Fit them again."
        )


def by_group(rows: Rows) -> Iterator[tuple[Cell, Rows]]:
    if not len(rows):
        return
    runs = sort_into_cells(rows.groups, len(rows))
    order = runs.order()
    for cell, (start, stop) in zip(runs.cells, pairwise(runs.bounds), strict=True):
        yield cell, rows if isinstance(order, slice) else rows.take(order[start:stop])


def for_group(record: Record, group: Cell, make: Callable[..., Result]) -> Result:
    if group not in record.sums.extents:
        raise DataError("The data have a group that the fit does not have. Fit them again.")
    return make(record.report(group).estimates)


def gather(record: Record, source: Source, make: Callable[..., Any]) -> dict[Cell, tuple[Any, Any]]:
    """For each group, the gatherer that `make` builds from its estimates, and the sum of what that gathers."""
    gatherer = cache(lambda group: for_group(record, group, make))
    if not record.model.spec.by:
        gatherer(())
    totals: dict[Cell, RunningTotal[Any]] = defaultdict(RunningTotal)
    for found in revisit(record, source, lambda rows: {group: gatherer(group)(part) for group, part in by_group(rows)}):
        for group, part in found.items():
            totals[group].take_in(part)
    return {group: (gatherer(group), total.whole()) for group, total in totals.items()}


def _with_meats(record: Record, source: Source) -> Record:
    from ..stats.robust import MeatGatherer

    kind = record.inference.se or ""
    gathered = gather(record, source, lambda estimates: MeatGatherer(estimates, kind))
    return replace(record, meats={group: gatherer.meat(scores) for group, (gatherer, scores) in gathered.items()})
