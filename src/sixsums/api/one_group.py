"""The rows of one group, as a table of their own."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from ..read.table import Batch, Part, Request, Table


class OneGroup(Table):
    def __init__(self, table: Table, by: tuple[str, ...], cell: Cell) -> None:
        self._table, self._by, self._cell = table, by, cell
        self.schema, self.size, self.paths = table.schema, table.size, table.inputs

    def _members(self, batch: Batch) -> Array:
        own = (
            np.r_[[name == level for name in batch.labels[by].names], False]
            for by, level in zip(self._by, self._cell, strict=True)
        )
        return np.asarray(
            np.all([is_level[batch.labels[by].codes] for is_level, by in zip(own, self._by, strict=True)], axis=0)
        )

    def _part(self, part: Part, request: Request) -> Batch:
        batch = part()
        batch = batch.take(np.flatnonzero(self._members(batch)))
        batch.labels = {name: batch.labels[name] for name in request.labels}
        return batch

    def parts(self, request: Request) -> Iterator[Part]:
        with_groups = request._replace(labels=tuple(dict.fromkeys(request.labels + self._by)))
        return (partial(self._part, part, request) for part in self._table.parts(with_groups))

    def mask(self) -> Array:
        """Return which rows of the whole table these are."""
        return np.concatenate([self._members(part()) for part in self._table.parts(Request((), self._by))])
