"""A table as stretches of rows with their windows. Between stretches, only what a later window needs is kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from ..caching import cached_property
from ..design.design import Design
from ..design.evaluate import FALSE
from ..design.lags import has_lags
from ..design.rows import Rows, usable_rows
from ..design.series import Series, joined_labels, joined_numbers
from ..design.windows import Window
from ..errors import DataError
from ..exact.sums.cells import Labels, cell_codes
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..read.frames.memory import MemoryTable
from ..read.table import Batch, Column, Place
from ..wording import listed, quoted
from .revisit import Source
from .scan import each_batch

PLACED, EXCLUDED, UNPLACED = range(3)
"""A row has a window, or --where excludes it, or it lacks a value of --by or --on."""


class Rolling(NamedTuple):
    """What makes a window of each row."""

    design: Design
    """It has no groups, since those only part the windows."""
    window: Window
    by: tuple[str, ...]
    on: Column | None
    """The column that orders the rows, under the name that it was given."""

    @property
    def timed(self) -> tuple[str, ...]:
        return (self.on.name,) if self.on else ()


@dataclass
class Timeline:
    """Rows that have windows, usable or not."""

    count: int
    groups: Sequence[Labels]
    times: Numbers | None
    is_usable: Array | None
    """None if all are."""
    series: Series
    """The usable ones."""

    @cached_property
    def usable_before(self) -> Array:
        """How many usable rows there are before each row, and in all."""
        assert self.is_usable is not None
        return np.concatenate([[0], np.cumsum(self.is_usable)])

    def take(self, rows: Array) -> "Timeline":
        is_usable, usable = None, rows
        if self.is_usable is not None:
            is_usable = self.is_usable[rows]
            usable = self.usable_before[rows[is_usable]]
        times = self.times and self.times.take(rows)
        return Timeline(
            len(rows), [group.take(rows) for group in self.groups], times, is_usable, self.series.take(usable)
        )

    @classmethod
    def joined(cls, parts: Sequence["Timeline"]) -> "Timeline":
        if len(parts) == 1:
            return parts[0]
        groups = list(map(joined_labels, zip(*(part.groups for part in parts), strict=True)))
        times = [part.times for part in parts if part.times]
        masks = [np.ones(part.count, bool) if part.is_usable is None else part.is_usable for part in parts]
        is_usable = None if all(part.is_usable is None for part in parts) else np.concatenate(masks)
        series = Series.joined([part.series for part in parts])
        return cls(sum(map(len, masks)), groups, joined_numbers(times) if times else None, is_usable, series)


class _Part(NamedTuple):
    timeline: Timeline
    states: Array
    """For each row of the batch, whether it has a window."""
    keys: Any
    place: Place


class Stretch(NamedTuple):
    """Some consecutive rows of the input, and the windows of those that have one, in an order in which they slide."""

    states: Array
    keys: Any
    """The columns of --by and --on as they came, in an Arrow table; None if there are none."""
    timeline: Timeline
    """The rows of the windows, with any that were kept from before."""
    starts: Array
    """The first row of each window in the timeline."""
    lasts: Array | None
    """The last row of each window in the timeline; None if each row ends one."""
    rows: Array | None
    """The row of the stretch that each window belongs to; None if they are all of them, in order."""

    def bounds(self, some: slice = slice(None)) -> tuple[Array, Array, Array]:
        """Return where some windows start and end among the usable rows, and how many rows of any kind they have."""
        starts, own = self.starts[some], range(1, len(self.starts) + 1)[some]
        ends = np.arange(own.start, own.stop) if self.lasts is None else self.lasts[some] + 1
        if self.timeline.is_usable is None:
            return starts, ends, ends - starts
        return self.timeline.usable_before[starts], self.timeline.usable_before[ends], ends - starts


def stretches(
    rolling: Rolling, source: Source, verbatim: Literal["text", "typed"], is_streamed: bool, is_complete: bool
) -> Iterator[Stretch]:
    """Yield one sorted stretch of all the rows or, if streamed, a series. `is_complete` says that all are usable."""
    request, table, keys = rolling.design.request, source.table, (*rolling.by, *rolling.timed)
    request = request._replace(
        numbers=tuple(dict.fromkeys(request.numbers + rolling.timed)),
        labels=tuple(dict.fromkeys(request.labels + rolling.by)),
        verbatim=verbatim if keys else None,
        shown=keys,
    )
    if isinstance(table, MemoryTable) and not is_streamed:
        request = request._replace(batch_rows=table.size or 1)
    names = list(dict.fromkeys(table.schema[name].name for name in keys))
    kept, waiting, count = list[Timeline](), list[_Part](), 0
    for part in each_batch(table, request, partial(_part_of, rolling, names, is_complete), source.threads):
        waiting.append(part)
        count += part.timeline.count
        # Each stretch goes through the kept rows again, so it waits for as many new ones.
        if is_streamed and count >= sum(timeline.count for timeline in kept):
            stretch, kept = _stretch_of(rolling, kept, waiting, is_streamed)
            waiting, count = [], 0
            yield stretch
    if waiting:
        yield _stretch_of(rolling, kept, waiting, is_streamed)[0]


def _part_of(rolling: Rolling, key_names: list[str], is_complete: bool, batch: Batch) -> _Part:
    rows, states = Rows.of(rolling.design, batch), np.zeros(batch.rows, np.int8)
    if key_names:
        states[~rows.present((*rolling.by, *rolling.timed))] = UNPLACED
    if rolling.design.where is not None:
        states[rows.chosen() == FALSE] = EXCLUDED
    if states.any():
        rows = rows.take(np.flatnonzero(states == PLACED))
    if rolling.timed:
        Rows(
            rows.design, batch, {name: rows.numbers[name] for name in rolling.timed}, {}, rows.positions
        ).check_finite()
    usable, is_usable = rows if is_complete else usable_rows(rows)[0], None
    if len(usable) < len(rows):
        is_usable = np.zeros(batch.rows, bool)
        is_usable[usable.positions] = True
        is_usable = is_usable[states == PLACED]
    times = rows.numbers[rolling.timed[0]] if rolling.timed else None
    timeline = Timeline(
        len(rows),
        [rows.labels[name] for name in rolling.by],
        times and joined_numbers([times]),
        is_usable,
        Series(usable.atoms, usable.factors),
    )
    return _Part(timeline, states, batch.verbatim.select(key_names) if key_names else None, rows.place)


def _stretch_of(
    rolling: Rolling, kept: list[Timeline], parts: list[_Part], is_streamed: bool
) -> tuple[Stretch, list[Timeline]]:
    """Return a stretch, and what is to be kept of it."""
    timeline, old = Timeline.joined([*kept, *(part.timeline for part in parts)]), sum(each.count for each in kept)
    states, keys = np.concatenate([part.states for part in parts]), _joined_keys([part.keys for part in parts])
    if timeline.count == old:
        return Stretch(states, keys, timeline, *[np.zeros(0, np.int64)] * 3), kept
    groups = cell_codes(timeline.groups)[0] if timeline.groups else None
    order = None if groups is None or (groups[1:] >= groups[:-1]).all() else _stable_order(groups)
    if timeline.times and (fall := _first_fall(timeline.times.values, groups, order)) is not None:
        if is_streamed or has_lags(rolling.design.schema.names):
            raise _unsorted(rolling, parts, fall - old)
        order = np.lexsort((timeline.times.values, *([] if groups is None else [groups])))
    if order is not None:
        timeline, groups = timeline.take(order), None if groups is None else groups[order]
    starts = rolling.window.starts(groups, timeline.times, timeline.count)
    kept = [timeline.take(_in_last_windows(starts, groups))] if is_streamed else []
    lasts, rows = None, order
    if old:
        lasts = np.arange(old, timeline.count) if order is None else np.flatnonzero(order >= old)
        starts, rows = starts[lasts], None if order is None else order[lasts] - old
    if states.any():
        placed = np.flatnonzero(states == PLACED)
        rows = placed if rows is None else placed[rows]
    return Stretch(states, keys, timeline, starts, lasts, rows), kept


def _stable_order(codes: Array) -> Array:
    # NumPy sorts short integers by radix, in linear time.
    return np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")


def _joined_keys(tables: list[Any]) -> Any:
    if len(tables) == 1 or tables[0] is None:
        return tables[0]
    import pyarrow as pa

    return pa.concat_tables(tables, promote_options="permissive")


def _first_fall(times: Array, groups: Array | None, order: Array | None) -> int | None:
    """Return the first row that is earlier than the one before it in its group, if there is one."""
    if order is not None and groups is not None:
        times, groups = times[order], groups[order]
    falls = times[1:] < times[:-1]
    found = np.flatnonzero(falls if groups is None else falls & (groups[1:] == groups[:-1])) + 1
    return int((found if order is None else order[found]).min()) if len(found) else None


def _unsorted(rolling: Rolling, parts: list[_Part], row: int) -> DataError:
    ends = np.cumsum([part.timeline.count for part in parts])
    own = int(np.searchsorted(ends, row, "right"))
    within = f" of the same {listed(list(map(quoted, rolling.by)))}" if rolling.by else ""
    place = parts[own].place(row - int(ends[own]) + parts[own].timeline.count)
    remedy = "A stream must be in order. Add --sort to hold the rows in memory and sort them."
    if has_lags(rolling.design.schema.names):
        remedy = "Lags follow the order of the rows, so they could reach into the future. Sort the data first."
    return DataError(f"{place}: {quoted(rolling.timed[0])} is less than in the row before{within}. {remedy}")


def _in_last_windows(starts: Array, groups: Array | None) -> Array:
    """Return the rows that are in the last window of their group."""
    if groups is None:
        return np.arange(starts[-1], len(starts))
    lasts = np.searchsorted(groups, np.arange(groups[-1] + 1), "right") - 1
    return np.flatnonzero(np.arange(len(starts)) >= starts[lasts[groups]])
