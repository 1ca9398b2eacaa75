"""Dates and timestamps in text, as exact days since 1970-01-01 UTC."""

import contextlib
import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...exact.numbers import Numbers
from ...exact.plan import Array
from ..buffers import nulls_of, true_rows, values_of
from .cells import Cells
from .conventions import NUMERIC_DAY
from .spelling import DATE

TICKS_A_DAY = {"s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_INVALID = -(2**40)


def read_dates(cells: Cells) -> Numbers:
    text = cells.present()
    for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with contextlib.suppress(pa.ArrowInvalid):
            # A cast that fails is slow to say so.
            text.slice(0, 64).cast(iso)
            return Numbers.of_integers(values_of(text.cast(iso)), nulls_of(text), TICKS_A_DAY["us"])

    parts = pc.extract_regex(text, f"^(?:{DATE})$")
    order = _order(cells, text)
    days = _by_distinct_value(parts.field("day"), lambda day: _day_number(day, order))
    zones = _by_distinct_value(parts.field("zone"), _zone_seconds)
    noon = _by_distinct_value(parts.field("half"), lambda half: {"": -1, "am": 0, "pm": 12}[half.lower()])
    hours, minutes, seconds = (
        _by_distinct_value(parts.field(name), lambda digits: int(digits or 0)) for name in ("hour", "minute", "second")
    )
    nanoseconds = values_of(pc.utf8_rpad(parts.field("fraction"), 9, "0").cast(pa.int64()))
    unit = "ns" if (nanoseconds % 1000).any() else "us"
    wrong = (days == _INVALID) | (hours > np.where(noon < 0, 24, 12)) | (minutes > 59) | (seconds > 60)
    wrong |= np.abs(days) >= 2**63 // TICKS_A_DAY[unit] - 2
    for row in true_rows(pc.and_(pa.array(wrong), text.is_valid()))[:1]:
        first = {"dmy": " with the day first", "mdy": " with the month first", "ymd": " with the year first"}[order]
        raise cells.refusal(row, "a date" + first * bool(re.match(NUMERIC_DAY, text[int(row)].as_py())))
    for row in np.flatnonzero(zones == _INVALID)[:1]:
        raise cells.refusal(row, "a time with a known zone", " Write the zone as an offset, such as +01:00.")
    hours = np.where(noon < 0, hours, hours % 12 + noon)
    per_second = TICKS_A_DAY[unit] // 86_400
    whole_seconds = days * 86_400 + hours * 3600 + minutes * 60 + seconds - zones
    ticks = whole_seconds * per_second + nanoseconds // (10**9 // per_second)
    return Numbers.of_integers(ticks, nulls_of(text), TICKS_A_DAY[unit])


def _order(cells: Cells, text: Any) -> str:
    if cells.conventions.date_order:
        return cells.conventions.date_order
    day_and_month = pc.extract_regex(text, NUMERIC_DAY.replace("([", "(?P<a>[", 1).replace("([", "(?P<b>[", 1))
    first, second = (pc.utf8_ltrim(day_and_month.field(name), "0") for name in "ab")
    for row in true_rows(pc.not_equal(first, second))[:1]:
        return cells.conventions.settle_date_order(text[int(row)].as_py(), partial(cells.where, row), cells.evidence)
    return "dmy"


def _by_distinct_value(text: Any, read: Callable[[str], int]) -> Array:
    encoded = text.fill_null("").dictionary_encode()
    result: Array = np.array([*map(read, encoded.dictionary.to_pylist()), 0])[values_of(encoded.indices)]
    return result


@lru_cache(maxsize=1 << 16)
def _day_number(text: str, order: str) -> int:
    digits = re.findall("[0-9]+", text)
    names = re.findall("[a-z]{3,}", text.lower())
    if not digits:
        return _INVALID
    year = digits.pop(0 if len(digits[0]) == 4 or (order == "ymd" and not names and len(digits[-1]) < 4) else -1)
    rest = [int(part) for part in digits]
    if names:
        month = next((k for k, name in enumerate(_MONTHS, 1) if name.startswith(names[0])), 0)
        day = rest[0] if rest else 1
    elif (text.startswith(year) and len(year) == 4) or len(rest) == 1 or order == "ymd":
        month, day = [*rest, 1][:2]
    else:
        month, day = rest if order == "mdy" else rest[::-1]
    # POSIX's rule for two-digit years.
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        return date(century + int(year), month, day).toordinal() - _EPOCH
    except ValueError:
        return _INVALID


def _zone_seconds(zone: str) -> int:
    if zone in ("", "Z", "UTC", "GMT"):
        return 0
    offset = re.fullmatch(r"(?:UTC|GMT)?([-+])([0-9]{1,2}?):?([0-9]{2})?", zone)
    if not offset:
        return _INVALID
    return int(offset[1] + "1") * (int(offset[2]) * 3600 + int(offset[3] or 0) * 60)
