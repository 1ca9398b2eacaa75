"""The levels of a column of --by: their order, and the values that stand for them in JSON and in Python."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np

from ..caching import cached_property
from ..design.levels import level_order
from ..exact.sums.by_cell import Cell
from ..exact.sums.cells import Labels
from ..exact.sums.names import FEW_NAMES, TextNames, WholeNames, as_text, names_at, packed
from ..inference.caveats import look_alikes
from ..read.table import Column, Kind
from ..read.values.spelling import level_name, looks_numeric, standard_level


class Levels:
    """The distinct levels of some groups, in order. Many are never spelled one by one, unless they are odd."""

    def __init__(self, labels: Labels, column: Column) -> None:
        codes, names = labels.without_unused()
        names = packed(names)
        order = level_order(names, column.levels)
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        self.ranks = ranks[codes]
        """The place of each group's level."""
        self._names, self._column = names_at(names, order), column

    def __len__(self) -> int:
        return len(self._names)

    @cached_property
    def values(self) -> Any:
        """Each level as JSON has it, a number or text: in a list, a NumPy array or an Arrow array."""
        names = self._names
        if isinstance(names, WholeNames) and names.numbers.min() > -(2**63):
            return names.numbers
        if isinstance(names, TextNames) and _as_numbers(list(names[:FEW_NAMES])) is None:
            return names.text
        return _as_numbers(spelled := list(names)) or spelled

    @cached_property
    def _are_numbers(self) -> bool:
        values = self.values
        return isinstance(values, np.ndarray) or (isinstance(values, list) and not isinstance(values[0], str))

    @cached_property
    def keys(self) -> Any:
        """Each level in the type that the column had."""
        names, column = self._names, self._column
        if len(names) <= 2 and set(names) <= {"FALSE", "TRUE"}:
            return [level == "TRUE" for level in names]
        if column.kind is Kind.DATE and (moments := _as_moments(names, column)) is not None:
            return moments
        if self._are_numbers and column.stored == "float":
            return np.asarray(self.values, float)
        if self._are_numbers and column.stored == "text":
            return names if isinstance(names, list) else as_text(names)
        return self.values

    def warnings(self, name: str) -> list[str]:
        """Warn of levels that may be one typed twice."""
        if self._are_numbers:
            return []
        if not isinstance(self._names, TextNames):
            return look_alikes(name, self._names)
        from ..read.values.many_levels import possible_twins

        return look_alikes(name, possible_twins(self._names.text))


def cell_of(key: Any) -> Cell:
    """Return the levels that a key, or a tuple of keys, stands for."""
    parts = (
        part.item() if isinstance(part, np.number | np.bool_) else part
        for part in (key if isinstance(key, tuple) else (key,))
    )
    return tuple(
        level_name(part) if isinstance(part, float) and math.isfinite(part) else standard_level(str(part))
        for part in parts
    )


def _as_numbers(levels: list[str]) -> list[Any] | None:
    """Return numbers if every level is the plain spelling of one, so that 007 stays text."""
    for kind, spelled in ((int, str), (float, level_name)):
        with suppress(ValueError, OverflowError):
            values = list(map(kind, levels))
            if list(map(spelled, values)) == levels and max(map(abs, values)) < 2**63:
                return values
    return None


def _as_moments(names: Sequence[str], column: Column) -> Any:
    """Return days or moments that are spelled just as the levels are, or else the levels; or None if one is no date."""
    may_be_days = column.stored != "timestamp"
    if isinstance(names, TextNames):
        from ..read.values.many_levels import as_moments

        if (moments := as_moments(names.text, may_be_days)) is not None:
            return moments
    levels = list(names)
    try:
        keys: list[date] = list(map(datetime.fromisoformat, levels))
    except ValueError:
        return None
    if may_be_days and all(len(level) == 10 for level in levels):
        keys = [date(key.year, key.month, key.day) for key in keys]
    return keys if [cell_of(key)[0] for key in keys] == levels else levels


def group_label(columns: Sequence[str], cell: Cell, is_short: bool) -> str:
    """Return what a figure calls a group. A short label leaves out the column, unless its level is a bare number."""
    levels = zip(columns, cell, strict=True)
    return ", ".join(level if is_short and not looks_numeric(level) else f"{name} = {level}" for name, level in levels)
