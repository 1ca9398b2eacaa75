"""Which rows a window holds: the last few, those of a span of time, or all so far."""

import math
import re
from collections.abc import Sequence
from datetime import timedelta
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ..errors import UsageError
from ..exact.sums.numbers import WHOLE_LIMIT, Numbers
from ..exact.sums.plan import Array
from ..read.table import DAY, Column, Kind
from ..wording import quoted

_SECOND = Fraction(1, 86_400)
_DAYS = {
    "ms millisecond": _SECOND / 1000,
    "s sec second": _SECOND,
    "min minute": 60 * _SECOND,
    "h hr hour": Fraction(1, 24),
    "d day": Fraction(1),
    "w wk week": Fraction(7),
}
_MONTHS = {"mo month": 1, "q quarter": 3, "y yr year": 12}
_SPAN = re.compile(r"(\d{1,18}\.?\d{0,18}|\.\d{1,18})\s*([a-z]*)")
_LONGEST = 1 << 62
_MOST_MONTHS = 12 * 100_000


class Window(NamedTuple):
    """One of `rows`, `days`, `months` and `width` is given; none if the window expands."""

    rows: int = 0
    days: Fraction = Fraction(0)
    months: int = 0
    width: Fraction = Fraction(0)
    """A span in the units of a column of plain numbers."""

    @property
    def is_span(self) -> bool:
        return bool(self.days or self.months or self.width)

    def check_column(self, column: Column | None, dates: Sequence[str]) -> None:
        """Refuse a column of --on that cannot order the rows or measure this window."""
        if column is None:
            if self.is_span:
                example = f", such as --on {quoted(dates[0])}" if dates else ""
                raise UsageError(f"A span needs --on, the column of dates or times that it is measured on{example}.")
            return
        name, is_date = quoted(column.name), column.kind is Kind.DATE
        if column.kind is Kind.TEXT:
            raise UsageError(f"--on takes a column of dates or numbers, and {name} holds text.")
        if self.width and is_date:
            raise UsageError(f'{name} holds dates, so give the span as a time, such as "30 days".')
        if (self.months and not is_date) or (self.days and not is_date and column.unit != DAY):
            raise UsageError(f'{name} holds numbers, not dates. Give the span in their own units, as in "30 units".')

    def starts(self, groups: Array | None, times: Numbers | None, count: int) -> Array:
        """Return the first row of each row's window. The rows are in order of their groups, and then of their times."""
        if self.is_span:
            assert times is not None
            return _first_after(self._earlier(times), groups)
        starts = np.arange(1 - self.rows, count + 1 - self.rows) if self.rows else np.zeros(count, np.int64)
        if groups is not None:
            return np.maximum(starts, np.searchsorted(groups, np.arange(groups[-1] + 1))[groups], out=starts)
        starts[: self.rows - 1] = 0
        return starts

    def _earlier(self, times: Numbers) -> tuple[Array, Array]:
        """Return whole numbers that compare as the times do, and as each time less the span does with those."""
        (ticks, *others), per_unit = times.factors
        if ticks.dtype.kind == "f":
            if others or np.abs(ticks).max() >= WHOLE_LIMIT or (ticks != np.rint(ticks)).any():
                return _ranked(times, self.days or self.width)
            ticks = ticks.astype(np.int64)
        if self.months:
            return ticks, _months_before(ticks, per_unit, self.months)
        # No window reaches further back than just before the first time, which keeps the difference in range.
        span, floor = math.ceil((self.days or self.width) * per_unit), int(ticks.min()) - 1
        if span > int(ticks.max()) - floor:
            return ticks, np.full(len(ticks), floor)
        return ticks, np.maximum(ticks, floor + span) - span


def _months_before(ticks: Array, per_day: int, months: int) -> Array:
    """Return the same day and time so many months before or, if that month is too short, its last instant."""
    days = ticks // per_day
    month = days.astype("M8[D]").astype("M8[M]")
    own, first, following = ((month + shift).astype("M8[D]").astype(np.int64) for shift in (0, -months, 1 - months))
    lowest = int(days.min())
    earlier, is_short = np.minimum(first + days - own, following - 1), first + days - own >= following
    within = np.where(is_short, per_day - 1, ticks - days * per_day)
    cutoffs: Array = np.where(earlier < lowest, ticks.min() - 1, np.maximum(earlier, lowest) * per_day + within)
    return cutoffs


def _ranked(times: Numbers, span: Fraction) -> tuple[Array, Array]:
    """Return the rank of each time among the distinct ones, and that of the last one at or before it less the span."""
    distinct, firsts, ranks = np.unique(times.floats(), return_index=True, return_inverse=True)
    cutoffs, margin = distinct - float(span), 2.0**-50 * (np.abs(distinct) + float(span))
    lows, highs = (np.searchsorted(distinct, cutoffs + sign * margin, "right") for sign in (-1, 1))
    if len(close := np.flatnonzero(lows != highs)):
        exact = times.take(firsts).fractions()
        for k in close.tolist():
            lows[k] += sum(exact[j] <= exact[k] - span for j in range(lows[k], highs[k]))
    return ranks, (lows - 1)[ranks]


def _first_after(times_and_cutoffs: tuple[Array, Array], groups: Array | None) -> Array:
    times, cutoffs = times_and_cutoffs
    if groups is None:
        return np.searchsorted(times, cutoffs, "right")
    # With ranks in place of the times, a group and a time make one key.
    distinct, ranks = np.unique(times, return_inverse=True)
    offsets = groups.astype(np.int64) * (len(distinct) + 1)
    return np.asarray(np.searchsorted(offsets + ranks, offsets + np.searchsorted(distinct, cutoffs, "right")))


def read_window(given: Any) -> Window:
    if isinstance(given, np.timedelta64) and np.datetime_data(given.dtype)[0] in ("Y", "M"):
        given = f"{given.astype('m8[M]').astype(int)} months"
    elif isinstance(given, timedelta | np.timedelta64):
        length = given.to_numpy() if hasattr(given, "to_numpy") else np.timedelta64(given)
        tick = np.ones((), length.dtype).astype("m8[ns]").astype(np.int64)
        if (days := int(length.astype(np.int64)) * int(tick) * _SECOND / 10**9) > 0:
            return Window(days=days)
    text = str(given).strip().lower()
    if text == "expanding":
        return Window()
    found = _SPAN.fullmatch(text)
    if found and (size := Fraction(found[1])):
        unit_name = found[2] if found[2] in ("s", "ms") else found[2].removesuffix("s")
        if not found[2] and size.denominator == 1:
            return Window(rows=min(int(size), _LONGEST))
        if unit_name == "unit":
            return Window(width=size)
        for names, days in _DAYS.items():
            if unit_name in names.split():
                return Window(days=size * days)
        for names, months in _MONTHS.items():
            if unit_name in names.split() and (size * months).denominator == 1:
                return Window(months=min(int(size * months), _MOST_MONTHS))
    kinds = 'a number of rows, a span such as "30 days" or "6 months", or expanding'
    raise UsageError(f"--window takes {kinds}; not {quoted(str(given))}.")
