"""From a source's rows to the points of a curve."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...design.design import Design
from ...design.expression import Expression
from ...design.rows import Rows, usable_rows
from ...exact.sums.cells import sort_into_cells
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ...passes.revisit import Source
from ...passes.scan import each_batch
from ...passes.threads import thread_count
from ...read.table import Batch
from .points import Held, Points, Streamed, Stretch, changed_rows

MOST_HELD = 1 << 23
"""Up to so many values are kept in memory between the steps, which is 64 MB."""
_GROUPED_BATCH = 1 << 20


def points_of(
    design: Design, sums: Sums, source: Source, predictors: Sequence[Expression], response: Callable[[Rows], Array]
) -> Points:
    """Return the rows that some sums were taken of, with their groups numbered in the order of the sums."""
    numbers = {cell: k for k, cell in enumerate(sums.totals[()])}
    counts = np.array(sums.totals[()].column(0))
    request = design.request._replace(batch_rows=_GROUPED_BATCH) if design.spec.by else design.request

    def stretch_of(rows: Rows) -> Stretch:
        runs = sort_into_cells(rows.groups, len(rows))
        if not all(cell in numbers for cell in runs.cells):
            raise changed_rows()
        columns = [*map(rows.evaluate, predictors), response(rows)]
        roots = None if design.weight is None else np.sqrt(rows.evaluate(design.weight))
        groups, order = np.array([numbers[cell] for cell in runs.cells]), runs.order()
        return Stretch(columns, roots, groups, np.diff(runs.bounds), None if isinstance(order, slice) else order)

    def each_stretch(work: Callable[[Stretch], Any]) -> Iterator[Any]:
        def of_batch(batch: Batch) -> list[Any]:
            rows = usable_rows(Rows.of(design, batch))[0]
            return [work(stretch_of(rows))] if len(rows) else []

        return (result for found in each_batch(source.table, request, of_batch, source.threads) for result in found)

    points = Streamed(each_stretch, counts)
    if counts.sum() * (len(predictors) + 2) > MOST_HELD:
        return points
    return Held(list(points.stretches()), counts, thread_count(source.threads))
