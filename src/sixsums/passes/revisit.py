"""Later passes over a fit's rows, which check that they are the same rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

from ..design.design import Design
from ..design.rows import Rows, by_group, usable_rows
from ..errors import DataError
from ..exact.sums.by_cell import Cell
from ..exact.sums.cells import Keys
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
    request = design.request._replace(verbatim=verbatim)
    design.check_columns(source.table.schema, request)
    if source.just_summed and isinstance(source.table, MemoryTable):
        has_gaps = any(sums.rows_left_out())
        # Each batch costs some work for each group.
        request = request._replace(batch_rows=max(request.batch_rows, min(32 * sums.cells, 1 << 21)))

        def worked(batch: Batch) -> Result:
            rows = Rows.of(design, batch)
            return work(usable_rows(rows)[0] if has_gaps else rows)

        yield from each_batch(source.table, request, worked, source.threads)
        return

    running = RunningTotal[Sums]()
    summed_and_worked = partial(_summed_and_worked, design, sums.extents.cells, work)
    for part, result in each_batch(source.table, request, summed_and_worked, source.threads):
        running.take_in(part)
        yield result
    _check_same(running.whole(), sums, source)


def _summed_and_worked(
    design: Design, groups: Keys, work: Callable[[Rows], Result], batch: Batch
) -> tuple[Sums, Result]:
    rows, part = sum_usable(Rows.of(design, batch))
    if (groups.places_of(part.extents.cells) < 0).any():
        raise DataError("The data have a group that the fit does not have. Fit them again.")
    return part, work(rows)


def _check_same(found: Sums, sums: Sums, source: Source) -> None:
    if found != sums:
        raise DataError(
            f"The rows of {source.table.schema.source} no longer match the sums of the fit: they have changed, "
            "or are other data. Fit them again."
        )


def total_of(design: Design, sums: Sums, source: Source, work: Callable[[Rows], Any], names_rows: bool = False) -> Any:
    """Return the sum, in the order of the rows, of what `work` makes of each batch; or None if that is always None.

    On Dask the workers do this, each with a copy of `work`. Say so if it `names_rows` by their places.
    """
    if source.scheduler is not None or hasattr(source.table, "frame"):
        from .dask import NoClusterError, on_cluster

        design.check_columns(source.table.schema, design.request)
        of_piece = partial(_of_piece, design, sums.extents.cells, work)
        try:
            found, total = on_cluster(design, source.table, source.scheduler, of_piece, _both_totals, names_rows)
        except NoClusterError:
            # A fit can outlive its cluster, and its rows can still be read here.
            if source.just_summed:
                raise
        else:
            _check_same(found, sums, source)
            return total
    return _total(revisit(design, sums, source, work))


def _of_piece(design: Design, groups: Keys, work: Callable[[Rows], Any], piece: Table) -> tuple[Sums, Any]:
    return _both_totals(each_batch(piece, design.request, partial(_summed_and_worked, design, groups, work), 1))


def _both_totals(pairs: Iterable[tuple[Sums, Any]]) -> tuple[Sums, Any]:
    running = RunningTotal[Sums]()

    def results() -> Iterator[Any]:
        for part, result in pairs:
            running.take_in(part)
            yield result

    total = _total(results())
    return running.whole(), total


def _total(parts: Iterable[Any]) -> Any:
    running, is_empty = RunningTotal[Any](), True
    for part in parts:
        if part is not None:
            running.take_in(part)
            is_empty = False
    return None if is_empty else running.whole()


@dataclass(frozen=True)
class _OfGroups:
    parts: dict[Cell, Any]

    @property
    def cells(self) -> int:
        return sum(1 + part.cells for part in self.parts.values())

    def __add__(self, later: "_OfGroups") -> "_OfGroups":
        own = self.parts
        return _OfGroups(
            own | {group: own[group] + part if group in own else part for group, part in later.parts.items()}
        )


def _of_groups(gatherers: Mapping[Cell, Any], rows: Rows) -> _OfGroups:
    found = ((group, gatherers[group](part)) for group, part in by_group(rows) if gatherers[group])
    return _OfGroups({group: part for group, part in found if part is not None})


def gather(design: Design, sums: Sums, source: Source, make: Callable[[Cell], Any]) -> dict[Cell, tuple[Any, Any]]:
    """Return each group's gatherer, which `make` builds or declines with None, and the sum of what that gathers.

    A gatherer that reports the places of rows says so with an attribute `names_rows`.
    """
    gatherers = {group: make(group) for group in sums.extents}
    names_rows = any(getattr(own, "names_rows", False) for own in gatherers.values())
    total = total_of(design, sums, source, partial(_of_groups, gatherers), names_rows)
    return {group: (gatherers[group], part) for group, part in total.parts.items()}
