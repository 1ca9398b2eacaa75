"""One pass over a table: rows in, sums out."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from ..data.memory import MemoryTable
from ..data.spelling import kind_of_counts, looks_numeric
from ..data.table import Batch, Footing, Kind, Request, Table
from ..errors import DataError
from ..exact.cells import cell_codes
from ..exact.plan import NotFiniteError
from ..exact.summing import sum_columns
from ..exact.sums import Sums
from ..parallel import in_order, thread_count
from ..wording import counted, quoted
from .design import check_width
from .limits import MOST_GROUPS
from .model import Model
from .prepare import EXCLUDED, MISSING, WEIGHTLESS, Rows, usable_rows

Result = TypeVar("Result")

_CACHED_ROWS = 1 << 18
_FIRST_ROWS, _ROWS_A_GROUP = 4096, 4096

progress: ContextVar[Callable[[int, int | None], None] | None] = ContextVar("progress", default=None)
"""Told how much of a pass is done, and of how much; and told (0, 0) when it ends."""


@dataclass
class Tally:
    """The sums of some rows, and what was learned in reading them."""

    sums: Sums
    readings: frozenset[str] = frozenset()
    """How floats were read: "decimal", "binary" or both."""
    filled: frozenset[str] = frozenset()
    """The columns that had any value."""
    warnings: list[str] = field(default_factory=list)
    footings: list[Footing] = field(default_factory=list)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.sums + other.sums,
            self.readings | other.readings,
            self.filled | other.filled,
            self.warnings + other.warnings,
            self.footings + other.footings,
        )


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


def sum_usable(rows: Rows) -> tuple[Rows, Sums]:
    if (sums := _sum_if_complete(rows)) is not None:
        return rows, sums
    usable, left_out = usable_rows(rows)
    return usable, sum_rows(usable).leaving_out(left_out)


def _sum_long(rows: Rows) -> Sums:
    if rows.model.spec.by:
        return sum_usable(rows)[1]
    parts = (rows.stretch(start, start + _CACHED_ROWS) for start in range(0, len(rows), _CACHED_ROWS))
    return _sum_if_complete(rows) or reduce(add, (sum_usable(part)[1] for part in parts))


def tally_batch(model: Model, batch: Batch) -> Tally:
    rows = Rows.of(model, batch)
    readings = frozenset(filter(None, (column.reading for column in rows.numbers.values())))
    names = frozenset((*rows.numbers, *rows.labels))
    footings = [batch.footing] if batch.footing else []
    sums = sum_usable(rows)[1] if len(rows) <= _CACHED_ROWS else _sum_long(rows)
    filled = names if sums.extents.cells else frozenset(name for name in names if rows.present([name]).any())
    return Tally(sums, readings, filled, batch.warnings, footings)


def batch_request(model: Model, table: Table, threads: int | None) -> Request:
    """Long batches save calls and work on each group; short ones keep temporary arrays in the cache."""
    request = model.request
    columns = len(request.numbers) + len(request.labels)
    if not table.size or table.size * columns**2 < 1 << 19:
        return request
    threads = thread_count(threads)
    if model.spec.by:
        groups, longest = _groups_at_first(model, table), (1 << 24) // columns
        if groups > 0.75 * _FIRST_ROWS:
            # A second thread, with totals of its own to merge, would cost more than it saves.
            threads = 1
        else:
            longest = min(max(_ROWS_A_GROUP * groups, _CACHED_ROWS), longest)
    elif model.is_direct and not request.labels and model.spec.floats != "decimal":
        longest = 1 << 23
    else:
        longest = min(max((1 << 22) // columns, 1 << 12), _CACHED_ROWS)
    batches = -(-table.size // (longest * threads)) * threads
    return request._replace(batch_rows=-(-table.size // batches))


def _groups_at_first(model: Model, table: Table) -> int:
    """Among the first rows. Only in memory is it cheap to look, so other tables are taken to have many."""
    if not isinstance(table, MemoryTable):
        return _FIRST_ROWS
    first = next(table.parts(Request((), model.spec.by, batch_rows=_FIRST_ROWS)))()
    return len(np.unique(cell_codes(list(first.labels.values()))[0]))


def scan(model: Model, table: Table, threads: int | None) -> Tally:
    request = batch_request(model, table, threads)
    if isinstance(table, MemoryTable) and (table.size or 0) <= request.batch_rows and not model.spec.by:
        return tally_batch(model, table.whole(request))
    return total(model, each_batch(table, request, lambda batch: tally_batch(model, batch), threads))


def total(model: Model, tallies: Iterable[Tally]) -> Tally:
    result = None
    for tally in tallies:
        result = tally if result is None else result + tally
        check_size(model, result.sums)
    assert result is not None
    return result


def check_size(model: Model, sums: Sums) -> None:
    if len(sums.extents) > MOST_GROUPS:
        raise DataError(f"--by gives more than {MOST_GROUPS:,} groups, which is the limit. Is it a column of IDs?")
    if model.categories:
        check_width(model, [len(_level_counts(model, sums, k)) for k in range(len(model.categories))])


def _level_counts(model: Model, sums: Sums, factor: int) -> dict[str, int]:
    key = min((key for key in sums.totals if factor in key), key=len)
    position = len(model.spec.by) + key.index(factor)
    counts: dict[str, int] = {}
    for cell, row in sums.totals[key].items():
        counts[cell[position]] = counts.get(cell[position], 0) + row[0]
    return counts


def review(model: Model, tally: Tally, source: str) -> list[str]:
    """Refuse what only the whole pass can show to be wrong, and return its warnings."""
    if not tally.sums.extents:
        raise _no_rows_error(model, tally, source)
    for factor, category in enumerate(model.categories):
        is_guess = category.inferred and not model.schema[category.column].declared
        counts = _level_counts(model, tally.sums, factor) if is_guess else {}
        if counts and kind_of_counts(counts) is Kind.NUMBER and (words := [w for w in counts if not looks_numeric(w)]):
            raise DataError(
                f"{source}, column {quoted(category.column)}: most values are numbers, but {quoted(words[0])} is not. "
                f"Mark it as missing with --missing {quoted(words[0])}, or write C({category}) for a category."
            )
    if not tally.footings:
        return tally.warnings
    from ..data.totals import check_last_rows

    return tally.warnings + check_last_rows(tally.footings)


def _no_rows_error(model: Model, tally: Tally, source: str) -> DataError:
    left_out = tally.sums.rows_left_out()
    if not any(left_out):
        return DataError(f"{source} has no rows of data.")
    for name in model.schema.names:
        if name not in tally.filled:
            return DataError(f"{source}, column {quoted(name)} has no value at all.")
    reasons = {MISSING: "missing a value", EXCLUDED: "excluded by --where", WEIGHTLESS: "of zero weight"}
    counts = [f"{counted(left_out[reason], 'row')} {text}" for reason, text in reasons.items() if left_out[reason]]
    return DataError(f"{source} has no rows to fit: {', '.join(counts)}.")
