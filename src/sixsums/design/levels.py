"""The order and the spelling of the levels of a category."""

import math
import re
from collections.abc import Sequence

from ..read.values.spelling import is_number


def sort_levels(levels: Sequence[str], declared: Sequence[str] = ()) -> list[str]:
    """Return the levels in the declared order, or else by value if all are numbers, or else by code point."""
    try:
        values = map(int if all(map(str.isdecimal, levels)) else _number, levels)
        ordered = [level for _, level in sorted(zip(values, levels, strict=True))]
    except ValueError:
        ordered = sorted(levels)
    rank = {level: position for position, level in enumerate(declared)}
    return sorted(ordered, key=lambda level: rank.get(level, len(rank))) if declared else ordered


def _number(level: str) -> float:
    if not is_number(level):
        raise ValueError(level)
    return float(level)


def by_value(level: str) -> str:
    """Return a level as a numeric category spells it, without trailing zeros: 0.50 becomes 0.5."""
    return level.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d*0", level) else level


def level_value(level: str) -> float:
    """Return the number that a level spells, with TRUE as 1; or NaN."""
    try:
        return float(level == "TRUE") if level in ("TRUE", "FALSE") else _number(level)
    except ValueError:
        return math.nan
