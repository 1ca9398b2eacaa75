"""Dates, timestamps and durations in text, as exact days. Dates count from 1970-01-01 UTC."""

import contextlib
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...exact.sums.numbers import Numbers
from ...exact.sums.plan import Array
from ..buffers import TICKS_A_DAY, as_arrow, as_texts, nulls_of, true_rows, values_of
from .calendars import NO_DAY, ORDERS, day_number, needs_order
from .spelling import DATE, DURATION

if TYPE_CHECKING:
    from .cells import Cells


def distinct_days(text: Any) -> list[str]:
    """Return the days that some cells name, as they are written but without their times."""
    days = pc.extract_regex(pc.utf8_trim_whitespace(text.unique()), f"^(?:{DATE})$").field("day")
    return list(filter(None, days.unique().to_pylist()))


def read_dates(cells: "Cells") -> Numbers:
    text = cells.present()
    for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with contextlib.suppress(pa.ArrowInvalid):
            # A cast that fails is slow to say so.
            text.slice(0, 64).cast(iso)
            return Numbers.of_integers(values_of(text.cast(iso)), nulls_of(text), TICKS_A_DAY["us"])

    parts = pc.extract_regex(text, f"^(?:{DATE})$")
    written = parts.field("day")
    calendar = cells.conventions.calendar(list(filter(None, written.unique().to_pylist())), cells.locate)
    days = _by_distinct_value(written, lambda day: day_number(day, calendar))
    zones = _by_distinct_value(parts.field("zone"), _zone_seconds)
    noon = _by_distinct_value(parts.field("half"), lambda half: {"": -1, "am": 0, "pm": 12}[half.lower()])
    hours, minutes, seconds = _wholes(parts, "hour", "minute", "second")
    wrong = (days == NO_DAY) | (hours > np.where(noon < 0, 24, 12)) | (minutes > 59) | (seconds > 60)
    if len(rows := true_rows(pc.and_(as_arrow(wrong), text.is_valid()))):
        is_ordered = needs_order(written[int(rows[0])].as_py() or "")
        raise cells.refusal(rows[0], f"a date with {ORDERS[calendar.order]}" if is_ordered else "a date")
    if len(rows := np.flatnonzero(zones == NO_DAY)):
        raise cells.refusal(rows[0], "a time with a known zone", " Write the zone as an offset, such as +01:00.")
    hours = np.where(noon < 0, hours, hours % 12 + noon)
    return _in_days(
        cells, text, parts, np.where(wrong, 0, days * 86_400 + hours * 3600 + minutes * 60 + seconds - zones)
    )


def read_durations(cells: "Cells") -> Numbers:
    text = cells.present()
    parts = pc.extract_regex(text, f"^(?:{DURATION})$")
    if len(rows := true_rows(pc.and_(parts.is_null(), text.is_valid()))):
        raise cells.refusal(rows[0], "a duration like 1:30:00")
    days, hours, minutes, seconds = _wholes(parts, "days", "hour", "minute", "second")
    signs = _by_distinct_value(parts.field("minus"), lambda minus: -1 if minus else 1)
    return _in_days(cells, text, parts, days * 86_400 + hours * 3600 + minutes * 60 + seconds, signs)


def _in_days(cells: "Cells", text: Any, parts: Any, seconds: Array, signs: Array | int = 1) -> Numbers:
    """Add the fractions of a second to whole seconds, in the coarsest ticks that hold them."""
    nanoseconds = values_of(pc.utf8_rpad(parts.field("fraction"), 9, "0").cast(pa.int64()))
    ticks_a_day = TICKS_A_DAY["ns" if (nanoseconds % 1000).any() else "us"]
    per_second = ticks_a_day // 86_400
    if len(rows := np.flatnonzero(np.abs(seconds) >= 2**63 // per_second - 1)):
        raise cells.refusal(rows[0], "within the 292 years that nanoseconds can count")
    ticks = signs * (seconds * per_second + nanoseconds // (10**9 // per_second))
    return Numbers.of_integers(ticks, nulls_of(text), ticks_a_day)


def _wholes(parts: Any, *names: str) -> list[Array]:
    return [_by_distinct_value(parts.field(name), lambda digits: int(digits or 0)) for name in names]


def _by_distinct_value(text: Any, read: Callable[[str], int]) -> Array:
    encoded = text.fill_null(as_texts([""]).cast(text.type)[0]).dictionary_encode()
    result: Array = np.array([*map(read, encoded.dictionary.to_pylist()), 0])[values_of(encoded.indices)]
    return result


def _zone_seconds(zone: str) -> int:
    if zone in ("", "Z", "UTC", "GMT"):
        return 0
    offset = re.fullmatch(r"(?:UTC|GMT)?([-+])([01]?[0-9]):?([0-5][0-9])?", zone)
    if not offset:
        return NO_DAY
    return int(offset[1] + "1") * (int(offset[2]) * 3600 + int(offset[3] or 0) * 60)
