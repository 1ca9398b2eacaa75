"""The order and the spelling of the levels of a category."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ..exact.sums.names import FEW_NAMES, TextNames, WholeNames
from ..exact.sums.plan import Array
from ..read.values.spelling import is_number


def sort_levels(levels: Sequence[str], declared: Sequence[str] = ()) -> list[str]:
    """Return the levels in the declared order, or else by value if all are numbers, or else by code point."""
    values = _values(levels)
    ordered = sorted(levels) if values is None else [level for _, level in sorted(zip(values, levels, strict=True))]
    rank = {level: position for position, level in enumerate(declared)}
    return sorted(ordered, key=lambda level: rank.get(level, len(rank))) if declared else ordered


def level_order(levels: Sequence[str], declared: Sequence[str]) -> Array:
    """Return the positions of distinct levels in the order of `sort_levels`, without spelling many if it can."""
    if isinstance(levels, WholeNames) and not declared:
        return np.argsort(levels.numbers, kind="stable")
    if isinstance(levels, TextNames) and not declared:
        import pyarrow.compute as pc

        from ..read.buffers import values_of

        text = levels.text
        are_padded = pc.all(pc.ascii_is_decimal(text)).as_py() and len(pc.unique(pc.binary_length(text))) == 1
        if are_padded or _values(list(levels[:FEW_NAMES])) is None:
            # UTF-8 sorts by its bytes as by its code points.
            return values_of(pc.sort_indices(text)).astype(np.int64)
    positions = {level: position for position, level in enumerate(levels)}
    return np.array([positions[level] for level in sort_levels(list(positions), declared)], np.int64)


def _values(levels: Sequence[str]) -> list[float] | None:
    """Return the numbers that the levels spell, or None if one spells none."""
    try:
        return list(map(int if all(map(str.isdecimal, levels)) else _number, levels))
    except ValueError:
        return None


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
