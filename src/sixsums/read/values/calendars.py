"""Which day "01/02/03" is: the order of its parts and its century, from the evidence of the other days."""

import re
from collections.abc import Callable, Collection, Iterable
from datetime import date
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from ...errors import DataError
from ...wording import listed, quoted

Locate: TypeAlias = Callable[[str], str]
"""Gives the file, line and column in which some text stands."""

NO_DAY = -(2**40)
ORDERS = {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"}
needs_order = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d+").fullmatch

_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_USUAL_FIRST_YEAR = 1969
"""POSIX's rule for two-digit years."""
_LATEST_LIKELY_YEAR = 2039


class Calendar(NamedTuple):
    order: str = "dmy"
    first_year: int = _USUAL_FIRST_YEAR


def _parts(text: str, order: str) -> tuple[str, int, int]:
    """Return the year as it is written, the month and the day."""
    digits, names = re.findall("[0-9]+", text), re.findall("[a-z]{3,}", text.lower())
    is_year_first = len(digits[0]) == 4 or (order == "ymd" and not names and len(digits[-1]) < 4)
    year = digits.pop(0 if is_year_first else -1)
    first, second, *_ = (*map(int, digits), 1, 1)
    if names:
        return year, next((k for k, name in enumerate(_MONTHS, 1) if name.startswith(names[0])), 0), first
    return (year, first, second) if is_year_first or len(digits) == 1 or order == "mdy" else (year, second, first)


@lru_cache(maxsize=1 << 16)
def day_number(text: str, calendar: Calendar) -> int:
    """Return the days from 1970-01-01 to a date, or NO_DAY if there is no such date."""
    if not text:
        return NO_DAY
    year, month, day = _parts(text, calendar.order)
    full_year = calendar.first_year + (int(year) - calendar.first_year) % 100 if len(year) == 2 else int(year)
    try:
        return date(full_year, month, day).toordinal() - _EPOCH if len(year) > 1 else NO_DAY
    except ValueError:
        return NO_DAY


def has_short_year(text: str) -> bool:
    return bool(text) and not re.search(r"\d{4}", text)


def could_be_two_years(text: str) -> bool:
    """Return whether a month such as 2001-02 could as well be a fiscal or a school year."""
    found = re.fullmatch(r"([0-9]{4})[-/]([0-9]{2})", text)
    return bool(found and (int(found[1]) + 1) % 100 == int(found[2]))


def check_months(stretches: Iterable[Collection[str]], day: str, where: Locate) -> None:
    """Raise DataError if every date could be a span of two years, and say so of `day`."""
    if all(could_be_two_years(text) for stretch in stretches for text in stretch):
        raise DataError(
            f"{where(day)}: {quoted(day)} could be a month, or the years {day[:4]} and {int(day[:4]) + 1}, and so "
            "could every other date. For years, give only the first of each pair. For months, add --date-order ymd."
        )


def find_order(stretches: Iterable[Collection[str]], where: Locate) -> str:
    """Return the one order in which the most days exist. Raises DataError if several do, and they disagree."""
    days: dict[str, None] = {}
    best: dict[str, list[int]] = {"dmy": []}
    for stretch in stretches:
        days |= dict.fromkeys(filter(needs_order, stretch))
        orders = list(ORDERS) if any(map(has_short_year, days)) else ["dmy", "mdy"]
        readings = {order: [day_number(day, Calendar(order)) for day in days] for order in orders}
        fewest = min(reading.count(NO_DAY) for reading in readings.values())
        best = {order: reading for order, reading in readings.items() if reading.count(NO_DAY) == fewest}
        if len(best) == 1:
            break
    # Nearly any 13/02/24 could be a day in 2013, but few write it so unless with dashes, and the days would scatter.
    if list(best) == ["dmy", "ymd"] and not all("-" in day for day in days):
        spans = {order: max(reading) - min(reading) for order, reading in best.items()}
        if spans["dmy"] <= spans["ymd"]:
            return "dmy"
    for day, *readings_of_day in zip(days, *best.values(), strict=True):
        if len(set(readings_of_day)) > 1:
            could, options = [ORDERS[order] for order in best], [f"--date-order {order}" for order in best]
            raise DataError(
                f"{where(day)}: {quoted(day)} could have {listed(could, joiner='or')}, and no other date settles it. "
                f"Say which with {listed(options, joiner='or')}."
            )
    return next(iter(best))


def find_years(days: Iterable[str], order: str, where: Locate) -> tuple[int, int]:
    """Return the first and last two-digit year by POSIX's rule. Raises DataError unless that keeps them together."""
    short = {int(_parts(day, order)[0]): day for day in days if has_short_year(day)}
    years = sorted(_USUAL_FIRST_YEAR + (year - _USUAL_FIRST_YEAR) % 100 for year in short)
    # The years run from the end of the longest stretch of the century that has none.
    start = max(zip(years, [years[-1] - 100, *years], strict=False), key=lambda pair: pair[0] - pair[1])[0]
    if start != years[0] or years[-1] > _LATEST_LIKELY_YEAR:
        year = start % 100
        raise DataError(
            f"{where(short[year])}: {quoted(short[year])} could be in {1900 + year} or {2000 + year}. "
            f"Name the first year that the dates can have, as in --first-year {1900 + year}"
        )
    return years[0], years[-1]
