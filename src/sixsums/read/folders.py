"""A folder or a glob as one table, with the columns of its files matched by name."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ..errors import DataError
from ..wording import counted, listed, printable, quoted
from .frames.memory import MemoryTable
from .table import Batch, Kind, Part, Reading, Request, Schema, Table

ADDED_COLUMNS = (
    ("fitted", "residual", "leverage", "standardized", "studentized", "cooks_distance"),
    ("fit", "ci_low", "ci_high", "pi_low", "pi_high"),
    ("x", "x_low", "x_high", "status"),
)
"""The last columns of the tables that sixsums itself writes."""
_DATA_FILE = re.compile(
    r"\.(csv|tsv|tab|txt|dat|parquet|pq|jsonl|ndjson|xls[xmb]?|ods|dta|z?sav|sas7bdat|xpt)(\.(gz|zst|bz2))?$",
    re.IGNORECASE,
)
_HIDDEN = (".", "_", "~$", "readme")
_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
_MOST_NOTES = 10


def open_several(name: str, reading: Reading, open_file: Callable[[str], Table]) -> Table:
    """Open the data files in a folder, or all the files that a glob matches."""
    others: list[str] = []
    if name and Path(name).is_dir():
        root, found = Path(name), list(_walk(name))
        paths = [path for path in found if _DATA_FILE.search(path)]
        others = sorted(printable(os.path.relpath(path, name)) for path in found if not _DATA_FILE.search(path))
    else:
        root = Path(re.split(r"[*?\[]", name)[0] + "_").parent
        paths = glob.glob(name, recursive=True) if re.search(r"[*?\[]", name) else []  # noqa: PTH207
    # A file that links lead to twice counts once.
    paths = sorted(
        {os.path.realpath(path): path for path in sorted(paths, reverse=True) if Path(path).is_file()}.values()
    )
    if not paths:
        if "://" in name:
            raise DataError(f"{printable(name)} is not a local file. Download it first.")
        what = "holds no data files" if name and Path(name).is_dir() else "does not exist"
        raise DataError(f"{printable(name)} {what}." if name else "The name of the data file is empty.")
    _refuse_logged_tables(paths)
    table = SeveralFiles(printable(name), {path: _partition_of(path, root) for path in paths}, reading, open_file)
    if others:
        table.notes = [*table.notes, f"Not read, for their suffixes: {listed(others, 4)}."]
    return table


def _walk(root: str) -> Iterator[str]:
    seen = set()
    for folder, folders, files in os.walk(root, followlinks=True):
        is_new = os.path.realpath(folder) not in seen
        seen.add(os.path.realpath(folder))
        folders[:] = sorted(name for name in folders if is_new and not name.lower().startswith(_HIDDEN))
        yield from (str(Path(folder, name)) for name in files if is_new and not name.lower().startswith(_HIDDEN))


def _refuse_logged_tables(paths: Sequence[str]) -> None:
    for folder in {
        folder for parent in {Path(path).parent for path in paths} for folder in (parent / "_").resolve().parents
    }:
        for pattern, kind in _LOGS.items():
            if any(folder.glob(pattern)):
                raise DataError(
                    f"{printable(str(folder))} is {kind} table, whose files also hold the rows that were removed from "
                    "it. Read it with its own library and pass the frame, or export it as plain Parquet."
                )


def _partition_of(path: str, root: Path) -> dict[str, str]:
    """Return the columns that folders such as year=2024 stand for."""
    pairs = (part.partition("=") for part in Path(os.path.relpath(path, root)).parent.parts)
    return {
        unquote(name): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, sign, value in pairs
        if name and sign
    }


def _typed(values: list[str]) -> list[Any]:
    are_whole = all(re.fullmatch(r"(0|-?[1-9]\d{0,17})?", value) for value in values)
    return [(int(value) if are_whole else value) if value else None for value in values]


def _is_output(schema: Schema) -> bool:
    names = tuple(name.rstrip("_") for name in schema.names)
    return any(names[-len(added) :] == added for added in ADDED_COLUMNS)


class SeveralFiles(Table):
    is_file = True

    def __init__(
        self, source: str, files: Mapping[str, dict[str, str]], reading: Reading, open_file: Callable[[str], Table]
    ) -> None:
        """`files` gives each path the values of its partition folders."""
        self.paths, self._files, self._open = list(files), files, open_file
        self._first = next((table for table in map(open_file, files) if not _is_output(table.schema)), None)
        self._skips_outputs = self._first is not None
        self._first = self._first or open_file(self.paths[0])
        columns, self.notes, self.has_lines = list(self._first.schema.columns), self._first.notes, self._first.has_lines
        # A column may have no value in the first files.
        for path in self.paths[1:]:
            if all(column.kind is not Kind.EMPTY or not column.name for column in columns):
                break
            later = open_file(path).schema
            columns = [later[c.name] if c.kind is Kind.EMPTY and later.names.count(c.name) == 1 else c for c in columns]
        names = dict.fromkeys(
            name for values in files.values() for name in values if name not in self._first.schema.names
        )
        self._partitions = MemoryTable(
            {name: _typed([v.get(name, "") for v in files.values()]) for name in names}, reading, source
        )
        self.schema = replace(self._first.schema, source=source, columns=(*columns, *self._partitions.schema.columns))
        if self._first.size == Path(self._first.paths[0]).stat().st_size:
            self.size = sum(Path(path).stat().st_size for path in self.paths)

    def _members(self) -> Iterator["_Member"]:
        assert self._first
        units: dict[str, tuple[str, str]] = {}
        read, outputs = [], []
        for number, path in enumerate(self._files):
            table = self._first if [str(Path(path).absolute())] == self._first.paths else self._open(path)
            if self._skips_outputs and _is_output(table.schema):
                outputs.append(printable(path))
                continue
            read.append(path)
            if len(self.notes) < _MOST_NOTES:
                self.notes = list(dict.fromkeys([*self.notes, *table.notes]))
            yield _Member(table, self.schema, self._partitions, number, units)
        self.paths, notes = read, [f"Read {counted(len(read), 'file')} of {self.schema.source}."]
        if outputs:
            notes.append(f"Not read, since sixsums wrote them from other rows: {listed(outputs, 4)}.")
        self.notes = list(dict.fromkeys([*notes, *self.notes]))

    def parts(self, request: Request) -> Iterator[Part]:
        return (part for member in self._members() for part in member.parts(request))

    def pieces(self, split: bool) -> Sequence[Table]:
        return [member.with_rows_of(piece) for member in self._members() for piece in member.table.pieces(split)]


class _Member(Table):
    """One file among several, with the columns of the whole."""

    def __init__(
        self, table: Table, whole: Schema, partitions: MemoryTable, number: int, units: dict[str, tuple[str, str]]
    ) -> None:
        """`units` is shared by all the files: each column's unit, and the file that first gave it."""
        self.table, self._whole, self._partitions, self._number, self._units = table, whole, partitions, number, units
        self.schema = replace(whole, source=table.schema.source)

    def with_rows_of(self, piece: Table) -> "_Member":
        return _Member(piece, self._whole, self._partitions, self._number, self._units)

    def parts(self, request: Request) -> Iterator[Part]:
        def among(names: tuple[str, ...], are_partitions: bool) -> tuple[str, ...]:
            return tuple(n for n in names if (self._whole[n].name in self._partitions.schema.names) == are_partitions)

        # The verbatim columns are put in the first file's order, so all must be there.
        request = request._replace(shown=())
        own, shared = (
            request._replace(numbers=among(request.numbers, a), labels=among(request.labels, a)) for a in (False, True)
        )
        for name in own.numbers + own.labels:
            self._check(name, is_number=name in own.numbers)
        return (partial(self._completed, part, shared) for part in self.table.parts(own))

    def _check(self, name: str, is_number: bool) -> None:
        schema, source = self.table.schema, self.table.schema.source
        usual, own = self._whole[name], schema[name]
        # Letter case tells symbols apart, as t and T, unless a file has all its names in another case.
        is_symbol = len(own.name) < 3 and not set(schema.names).isdisjoint(self._whole.names)
        if own.name != usual.name and (is_symbol or own.name in self._whole.names or usual.name in schema.names):
            raise DataError(
                f"{source} has {quoted(own.name)} where the other files have {quoted(usual.name)}. "
                "If they are one column, give it one name."
            )
        if (
            is_number
            and Kind.EMPTY not in (usual.kind, own.kind)
            and (usual.kind is Kind.DATE) != (own.kind is Kind.DATE)
        ):
            raise DataError(f"Column {quoted(name)} holds dates in only one of {source} and the first file.")
        if is_number and own.unit and (first := self._units.setdefault(name, (own.unit, source)))[0] != own.unit:
            raise DataError(
                f"Column {quoted(name)} is in {quoted(first[0])} in {first[1]}, but in {quoted(own.unit)} in {source}."
            )

    def _completed(self, part: Part, shared: Request) -> Batch:
        """Return a batch with the partitions' columns, and with its own in the order of the first file."""
        batch, partitions = part(), self._partitions.schema.names
        if shared.verbatim:
            names = [column.name for column in self._whole.columns if column.name not in partitions]
            order = [position for name in dict.fromkeys(names) for position in self.table.schema.matches(name)]
            if not len(order) == len(names) == len(self.table.schema.columns):
                raise DataError(
                    f"{self.schema.source} has other columns than the first file, so they cannot be written as one."
                )
            batch.verbatim = batch.verbatim.select(order).rename_columns(names)
        if partitions and (shared.numbers or shared.labels or shared.verbatim):
            constant, spellings = (
                self._partitions.whole(shared).take(np.full(batch.rows, self._number)),
                batch.spellings,
            )
            batch.numbers, batch.labels = batch.numbers | constant.numbers, batch.labels | constant.labels
            if spellings:
                batch.spellings = lambda name, rows: (
                    {"": len(rows)} if name in shared.numbers + shared.labels else spellings(name, rows)
                )
            for name in partitions if shared.verbatim else ():
                batch.verbatim = batch.verbatim.append_column(name, constant.verbatim[name])
        return batch
