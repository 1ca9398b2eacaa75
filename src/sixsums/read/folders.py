"""Several files as one table, with their columns matched by name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import DataError
from ..wording import quoted
from .table import Batch, Kind, Part, Request, Schema, Table

_MOST_NOTES = 10


class SeveralFiles(Table):
    def __init__(self, source: str, paths: Sequence[str], open_file: Callable[[str], Table]) -> None:
        self.paths, self._open = paths, open_file
        self._first = open_file(paths[0])
        columns, self.notes = list(self._first.schema.columns), self._first.notes
        # A column may have no value in the first files.
        for path in paths[1:]:
            if all(column.kind is not Kind.EMPTY or not column.name for column in columns):
                break
            later = open_file(path).schema
            columns = [
                later[column.name] if column.kind is Kind.EMPTY and len(later.matches(column.name)) == 1 else column
                for column in columns
            ]
        self.schema = replace(self._first.schema, source=source, columns=tuple(columns))
        if self._first.size == Path(paths[0]).stat().st_size:
            self.size = sum(Path(path).stat().st_size for path in paths)

    def _tables(self) -> Iterator[Table]:
        yield self._first
        yield from map(self._open, self.paths[1:])

    def parts(self, request: Request) -> Iterator[Part]:
        known: dict[str, tuple[str, str]] = {}
        for table in self._tables():
            if len(self.notes) < _MOST_NOTES:
                self.notes = list(dict.fromkeys([*self.notes, *table.notes]))
            for name in request.numbers:
                kinds = {self.schema[name].kind, table.schema[name].kind} - {Kind.EMPTY}
                if Kind.DATE in kinds and len(kinds) > 1:
                    raise DataError(
                        f"Column {quoted(name)} holds dates in only one of {self.paths[0]} and {table.schema.source}."
                    )
                unit = table.schema[name].unit
                if unit and (earlier := known.setdefault(name, (unit, table.schema.source)))[0] != unit:
                    raise DataError(
                        f"Column {quoted(name)} is in {quoted(earlier[0])} in {earlier[1]}, "
                        f"but in {quoted(unit)} in {table.schema.source}."
                    )
            for part in table.parts(request):
                yield (
                    partial(self._lined_up, table.schema, part)
                    if request.verbatim and table is not self._first
                    else part
                )

    def _lined_up(self, schema: Schema, part: Part) -> Batch:
        """With its columns in the order of the first file."""
        names = [column.name for column in self.schema.columns]
        order = [position for name in dict.fromkeys(names) for position in schema.matches(name)]
        if not len(order) == len(names) == len(schema.columns):
            raise DataError(
                f"{schema.source} and {self.paths[0]} have different columns, so their rows cannot be written as one "
                "table."
            )
        batch = part()
        batch.verbatim = batch.verbatim.select(order).rename_columns(names)
        return batch

    def pieces(self, split: bool) -> Sequence[Table]:
        return [piece for table in self._tables() for piece in table.pieces(split)]
