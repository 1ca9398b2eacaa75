"""Comparisons of a column with something, by the column's own type."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from ..errors import ModelError
from ..exact.algebra.rounding import nearest
from ..exact.sums.cells import Labels
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..read.table import DAY, Column, Kind
from ..read.values.spelling import standard_level
from ..wording import listed, quoted
from .levels import level_value

Compare: TypeAlias = Callable[[Any, Any], Any]

SIGNS: dict[str, Compare] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def read_moment(text: str, column: Column) -> Fraction:
    """Return the days of a date or a duration that was typed on its own, to be compared with this column."""
    from ..read.frames.memory import MemoryTable
    from ..read.table import Reading, Request

    table = MemoryTable({column.name: [text]}, Reading(), "the condition")
    found = table.schema[column.name]
    if column.kind is Kind.DATE and found.kind is not Kind.DATE:
        raise ModelError(f'{quoted(text)} is not a date. Write it like "2024-03-31".')
    if column.kind is not Kind.DATE and found.unit != DAY:
        raise ModelError(f'{quoted(text)} is not a duration. Write it like "1:30:00".')
    return table.whole(Request((column.name,))).numbers[column.name].fractions()[0]


def numbers_with_constant(column: Numbers, sign: str, constant: Fraction) -> Any:
    """Compare in the column's own type, so that large integers and timestamps compare exactly."""
    compare, threshold = SIGNS[sign], constant * column.divisor
    if threshold.denominator > 1 or abs(threshold) >= 2**63:
        return compare(column.values, nearest(threshold))
    if column.wholes is None:
        return compare(column.values, int(threshold))
    return np.where(column.wholes != 0, compare(column.wholes, int(threshold)), compare(column.values, int(threshold)))


def levels_with_number(column: Column, labels: Labels, sign: str, number: Any) -> Any:
    """Compare levels by their values. A level that is no number is unequal to any, and cannot be put in order."""
    values = np.array([*map(level_value, labels.names), np.nan])
    if sign[0] in "<>" and len(words := np.flatnonzero(np.isnan(values[:-1]))):
        raise ModelError(
            f"{quoted(column.name)} has the level {quoted(labels.names[words[0]])}, which is no number, so it cannot "
            f"be compared with {sign}. Name the levels to keep, as in {column.name} in ['a', 'b']."
        )
    return SIGNS[sign](values[labels.codes], number)


def levels_with_levels(column: Column, labels: Labels, sign: str, others: Labels) -> Array:
    """Compare levels in their declared order, or else by value if all are numbers, or else as text."""
    names = [*labels.names, *map(standard_level, others.names)]
    keys = np.array(_order_of(column, names) if sign[0] in "<>" else names, object)
    # Where a level is missing, the result is not used.
    own, other = np.r_[keys[: len(labels.names)], keys[:1]], np.r_[keys[len(labels.names) :], keys[:1]]
    if len(others.codes) == 1:
        return np.asarray(SIGNS[sign](own, other[others.codes]), bool)[labels.codes]
    return np.asarray(SIGNS[sign](own[labels.codes], other[others.codes]), bool)


def _order_of(column: Column, names: Sequence[str]) -> Sequence[Any]:
    if not column.levels:
        values = list(map(level_value, names))
        return names if np.isnan(values).any() else values
    ranks = {level: rank for rank, level in enumerate(column.levels)}
    if unknown := [name for name in names if name not in ranks]:
        raise ModelError(
            f"{quoted(unknown[0])} has no place in the order of {quoted(column.name)}, whose levels are "
            f"{listed([*map(quoted, column.levels)])}."
        )
    return [ranks[name] for name in names]
