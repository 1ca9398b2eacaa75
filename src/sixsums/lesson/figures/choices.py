"""The size of a figure and the ends of its axes, as they may be typed."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from ...errors import UsageError
from ...exact.algebra.rounding import nearest
from ...options.figures import PrintOptions
from ...wording import quoted
from ..six_sums import typed_value

Limits = tuple[float | None, float | None]

_PER_INCH = {"mm": 25.4, "cm": 2.54, "in": 1.0}
_SHORTEST_MM, _LONGEST_MM = 30, 2_000
_MOST_PIXELS = 100_000_000


def read_size(given: Any) -> tuple[float, float]:
    """Return the width and height in inches, from text such as "85x60mm" or from a pair of inches."""
    text = given if isinstance(given, str) else "x".join(map(str, np.ravel(given))) + "in"
    number = r"\s*(\d+\.?\d*|\.\d+)\s*"
    found = re.fullmatch(rf"{number}(mm|cm|in)?\s*[x×]{number}(mm|cm|in)\s*", text.lower())
    if not found:
        raise UsageError(f'--size takes a width and a height in mm, cm or in, such as "85x60mm", not {quoted(text)}.')
    size = float(found[1]) / _PER_INCH[found[2] or found[4]], float(found[3]) / _PER_INCH[found[4]]
    if not all(_SHORTEST_MM <= round(side * _PER_INCH["mm"], 6) <= _LONGEST_MM for side in size):
        raise UsageError(f"Each side of --size must be from {_SHORTEST_MM} to {_LONGEST_MM:,} mm, not {quoted(text)}.")
    return size


def read_dpi(options: PrintOptions, size: tuple[float, float]) -> int:
    dpi = options.get("dpi") or (160 if options.get("size") is None else 300)
    if size[0] * size[1] * dpi**2 > _MOST_PIXELS:
        raise UsageError(f"The figure would have more than {_MOST_PIXELS:,} pixels, which is the limit. Lower --dpi.")
    return dpi


def read_limits(given: Any, flag: str, is_log: bool, is_date: bool = False) -> Limits:
    """Return the ends of an axis, with None for one that is left to the data. Dates count in days since 1970."""
    if given is None:
        return None, None
    parts = given.split(",") if isinstance(given, str) else list(np.ravel(np.array(given, object)))
    if len(parts) != 2:
        raise UsageError(f'{flag} takes two values with a comma between, such as "0,50", or "0," for one end.')
    low, high = (_end(part, flag, is_date) for part in parts)
    if low is not None and high is not None and low >= high:
        raise UsageError(f"{flag} takes the lower end first.")
    if is_log and any(end is not None and end <= 0 for end in (low, high)):
        raise UsageError(f"On a logarithmic axis, the ends of {flag} must be above zero.")
    return low, high


def _end(given: Any, flag: str, is_date: bool) -> float | None:
    text = "" if given is None else str(given).strip()
    if not text:
        return None
    if not is_date:
        return nearest(typed_value(given, flag))
    if re.match(r"[1-9]\d{3}-", text):
        with suppress(ValueError):
            return float((np.datetime64(text, "us") - np.datetime64("1970-01-01")) / np.timedelta64(1, "D"))
    raise UsageError(f'{flag}: {quoted(text)} is not a date such as "2024-03-01".')
