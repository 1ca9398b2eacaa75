"""Replicates that stand side by side, as one column with a row for each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import DataError
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..wording import listed, quoted
from .table import Batch, Column, Derived, Kind, Part, Request, Table


class Stacked(Derived):
    def __init__(self, table: Table, replicates: Sequence[str], response: str) -> None:
        self._replicates, self._response = tuple(replicates), response
        self._positions = {table.schema.position(name) for name in replicates}
        columns = [table.schema[name] for name in replicates]
        units = list(dict.fromkeys(column.unit for column in columns if column.unit))
        if len(self._positions) < len(replicates) or len(units) > 1 or any(c.kind is Kind.DATE for c in columns):
            raise DataError(f"To be stacked, {self._named} must be different columns of numbers in one unit.")
        others = tuple(column for k, column in enumerate(table.schema.columns) if k not in self._positions)
        if any(column.name == response for column in others):
            raise DataError(f"The stacked response cannot be called {quoted(response)}, since another column is.")
        super().__init__(table, f"{self._named} were stacked as {quoted(response)}.")
        stacked = Column(response, Kind.NUMBER, "".join(units))
        self.schema = replace(table.schema, columns=(*others, stacked), hint=f" {self._note}{table.schema.hint}")

    @property
    def _named(self) -> str:
        return listed([quoted(name) for name in self._replicates])

    def pieces(self, split: bool) -> Sequence[Table]:
        return [Stacked(piece, self._replicates, self._response) for piece in self._table.pieces(split)]

    def parts(self, request: Request) -> Iterator[Part]:
        numbers = dict.fromkeys((*(name for name in request.numbers if name != self._response), *self._replicates))
        # The replicates are taken out of the verbatim columns by their positions, so all must be there.
        wide = request._replace(numbers=tuple(numbers), shown=())
        return (partial(self._stacked, part) for part in self._table.parts(wide))

    def _stacked(self, part: Part) -> Batch:
        wide, count = part(), len(self._replicates)
        response = self._interleaved([wide.numbers.pop(name) for name in self._replicates])
        batch = wide.take(np.arange(wide.rows).repeat(count))
        batch.numbers[self._response], of_others = response, batch.spellings

        def spellings(name: str, rows: Array) -> Mapping[str, int]:
            assert wide.spellings
            assert of_others
            if name != self._response:
                return of_others(name, rows)
            each = (wide.spellings(own, rows[rows % count == k] // count) for k, own in enumerate(self._replicates))
            return sum(map(Counter, each), Counter())

        batch.spellings = wide.spellings and spellings
        if batch.verbatim is not None:
            from .buffers import as_arrow, as_texts

            others = batch.verbatim.select([k for k in range(batch.verbatim.num_columns) if k not in self._positions])
            others = others.append_column("replicate", as_texts(self._replicates * wide.rows))
            batch.verbatim = others.append_column(self._response, as_arrow(response.floats()))
        return batch

    def _interleaved(self, columns: list[Numbers]) -> Numbers:
        filled = [column for column in columns if not np.isnan(column.values).all()] or columns
        readings, divisors = {column.reading for column in filled} - {None}, {column.divisor for column in filled}
        if len(readings) > 1 or len(divisors) > 1:
            raise DataError(
                f"{self._named} are stored in different ways, so they cannot be stacked. Give them one type."
            )
        floats = [
            Numbers.of_integers(c.values, np.zeros(len(c.values), bool)) if c.values.dtype.kind == "i" else c
            for c in columns
        ]
        wholes = None
        if any(column.wholes is not None for column in floats):
            wholes = np.column_stack(
                [np.zeros(len(c.values), np.int64) if c.wholes is None else c.wholes for c in floats]
            ).ravel()
        values = np.column_stack([column.values for column in floats]).ravel()
        return Numbers(values, "decimal" in readings, wholes, divisors.pop(), integral=not readings)
