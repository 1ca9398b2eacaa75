"""A table with further columns, which hold the values of earlier rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..errors import DataError, UsageError
from ..exact.sums.by_cell import Cell
from ..exact.sums.cells import Labels, sort_into_cells
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..wording import listed, quoted
from .table import Batch, Derived, Kind, Part, Request, Table


class Lag(NamedTuple):
    column: str
    rows: int
    by: str | None
    """A column whose groups the lag stays within, besides those of the fit."""


class Lagging(Derived):
    def __init__(self, table: Table, lags: Mapping[str, Lag], by: tuple[str, ...]) -> None:
        self._lags, self._by = lags, by
        groups = listed(list(dict.fromkeys(name for lag in lags.values() for name in self._within(lag))))
        within = f" within each {groups}" if groups else ""
        super().__init__(table, f"Lags follow the order of the rows{within}, before any is left out.")
        added = []
        for name, lag in lags.items():
            column = table.schema[lag.column]
            if column.kind is Kind.TEXT:
                raise DataError(f"Only numbers and dates have lags, and {quoted(lag.column)} holds text.")
            # Like an index, a lag is no part of the "." of a formula.
            added.append(column._replace(name=name, aliases=(), is_index=True))
        self.schema = replace(table.schema, columns=(*table.schema.columns, *added))

    def pieces(self, split: bool) -> Sequence[Table]:
        raise UsageError("Lags reach from one piece of the data into the next, so a cluster cannot share the work.")

    def _within(self, lag: Lag) -> tuple[str, ...]:
        return self._by if lag.by is None else (*self._by, lag.by)

    def parts(self, request: Request) -> Iterator[Part]:
        """Yield batches that are decoded already, since each needs the end of the one before."""
        wanted = {
            name: _Shifter(self._lags[name].rows) for name in request.numbers + request.labels if name in self._lags
        }
        if not wanted.keys().isdisjoint(request.labels):
            raise DataError(
                "A lag holds numbers. To make a category of one, put it in an expression, as in C(lag(x) + 0)."
            )
        numbers = [self._lags[name].column if name in wanted else name for name in request.numbers]
        labels = [*request.labels, *(by for name in wanted for by in self._within(self._lags[name]))]
        own = request._replace(
            numbers=tuple(dict.fromkeys(numbers)), labels=tuple(dict.fromkeys(labels)), batch_rows=request.streamed_rows
        )
        for part in self._table.parts(own):
            batch = part()
            for name, shifter in wanted.items():
                lag = self._lags[name]
                batch.numbers[name] = shifter(batch.numbers[lag.column], [batch.labels[by] for by in self._within(lag)])
            yield partial(self._asked_for, batch, request)

    def _asked_for(self, batch: Batch, request: Request) -> Batch:
        def spellings(name: str, rows: Array) -> Mapping[str, int]:
            return {"": len(rows)} if name in self._lags or not batch.spellings else batch.spellings(name, rows)

        numbers, labels = (
            {name: batch.numbers[name] for name in request.numbers},
            {name: batch.labels[name] for name in request.labels},
        )
        return replace(batch, numbers=numbers, labels=labels, spellings=spellings)


class _Shifter:
    """Gives each row of batch after batch the value of an earlier row of its group, and remembers the last few."""

    def __init__(self, rows: int) -> None:
        self._rows, self._last = rows, dict[Cell, Array]()
        self._nothing, self._is_decimal, self._is_integral = np.zeros(0), False, True

    def __call__(self, column: Numbers, groups: list[Labels]) -> Numbers:
        values, shifted = column.floats(), np.full(len(column.values), np.nan)
        for cell, places in _places(groups, len(values)):
            own = np.concatenate([self._last.get(cell, self._nothing), values[places]])
            earlier = own[: -self._rows]
            shifted[places[len(places) - len(earlier) :]] = earlier
            self._last[cell] = own[-self._rows :].copy()
        self._is_decimal |= column.reading == "decimal"
        self._is_integral &= column.reading is None and column.divisor == 1
        return Numbers(shifted, self._is_decimal, integral=self._is_integral)


def _places(groups: list[Labels], count: int) -> Iterator[tuple[Cell, Array]]:
    """Yield each group with its rows, in order. A row with no group is in none."""
    known = np.flatnonzero(np.all([np.ones(count, bool), *(group.codes >= 0 for group in groups)], axis=0))
    runs = sort_into_cells([group.take(known) for group in groups], len(known)) if len(known) else None
    if runs:
        ordered = known[runs.order()]
        for cell, (start, stop) in zip(runs.cells, pairwise(runs.bounds), strict=True):
            yield cell, ordered[start:stop]
