"""Expressions computed in float64: functions, ratios and conditions."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from ..errors import ModelError
from ..exact.cells import Labels
from ..exact.numbers import Numbers
from ..exact.plan import Array
from ..exact.rounding import nearest
from ..read.table import Kind, Schema
from ..wording import quoted
from .expression import COMPARISONS, Call, Chain, Expression, Name, Number, Text, Unary
from .units import Unit
from .uses import FUNCTIONS, is_label, listed_items

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def constant_value(node: Expression) -> Fraction:
    value = float(Scope(Schema("", ()), {}, {}).number(node))
    if not math.isfinite(value):
        raise node.error(f"{node} is not a finite number.")
    return Fraction(value)


def read_date(text: str) -> Fraction:
    """A date typed on its own, in days since 1970."""
    from ..read.frames.memory import MemoryTable
    from ..read.table import Reading, Request

    table = MemoryTable({"date": [text]}, Reading(), "the call")
    if table.schema["date"].kind is not Kind.DATE:
        raise ModelError(f'{quoted(text)} is not a date. Write it like "2024-03-31".')
    return table.whole(Request(("date",))).numbers["date"].fractions()[0]


@dataclass(frozen=True)
class Scope:
    """The columns of a batch. What is undefined comes out as NaN or infinity, for the caller to report."""

    schema: Schema
    numbers: Mapping[str, Numbers]
    labels: Mapping[str, Labels]
    units: Mapping[str, Unit] = field(default_factory=dict)

    def number(self, node: Expression) -> Any:
        with np.errstate(all="ignore"):
            return self.unguarded(node)

    def unguarded(self, node: Expression) -> Any:
        """Under the caller's choice of what floating-point faults do."""
        match node:
            case Number(value):
                return np.float64(nearest(value))
            case Name(name):
                # NumPy's functions may round differently on strided arrays.
                values = np.ascontiguousarray(self.numbers[name].floats())
                unit = self.units.get(name)
                return values * nearest(unit.scale) + nearest(unit.offset) if unit else values
            case Call(function, (argument,)):
                return FUNCTIONS[function](self.unguarded(argument))
            case Unary("+" | "-" as prefix, operand):
                return _OPERATORS[prefix](0.0, self.unguarded(operand))
            case Chain(operands, operators) if operators[0] in "+-*/^":
                difference = self._whole_difference(operands[0], operands[1]) if operators[0] == "-" else None
                done = difference is not None
                result = difference if done else self.unguarded(operands[0])
                for sign, operand in zip(operators[done:], operands[1 + done :], strict=True):
                    result = _OPERATORS[sign](result, self.unguarded(operand))
                return result
        return np.asarray(self.condition(node), np.float64)

    def _whole_difference(self, left: Expression, right: Expression) -> Array | None:
        """Of integers too large for float64, such as timestamps, taken before they are rounded."""
        sides = []
        for side in (left, right):
            if isinstance(side, Number) and side.value.denominator == 1 and side.value < 2**63:
                sides.append(np.array(int(side.value)))
            elif (
                isinstance(side, Name)
                and side.name not in self.units
                and (column := self.numbers[side.name]).divisor == 1
            ):
                if column.wholes is not None:
                    sides.append(np.where(column.wholes != 0, column.wholes, 0))
                elif column.values.dtype.kind == "i":
                    sides.append(column.values)
        if len(sides) < 2:
            return None
        are_large = (sides[0] > 0) & (sides[1] > 0)
        return np.asarray(np.where(are_large, sides[0] - sides[1], self.unguarded(left) - self.unguarded(right)))

    def condition(self, node: Expression) -> Any:
        match node:
            case Unary("not", operand):
                return np.logical_not(self.condition(operand))
            case Chain(operands, operators) if operators[0] in ("and", "or"):
                combine = np.logical_and if operators[0] == "and" else np.logical_or
                return combine.reduce(np.broadcast_arrays(*map(self.condition, operands)))
            case Chain(operands, operators) if operators[0] in COMPARISONS:
                result: Any = np.True_
                for sign, (left, right) in zip(operators, pairwise(operands), strict=True):
                    if sign.endswith("in"):
                        found = np.any([self._compare(left, "==", item) for item in listed_items(right)], axis=0)
                        result = result & (found == (sign == "in"))
                    else:
                        result = result & self._compare(left, sign, right)
                return result
        return self.number(node) != 0

    def _compare(self, left: Expression, sign: str, right: Expression) -> Any:
        compare = _OPERATORS[sign]
        if isinstance(right, Name) and not isinstance(left, Name):
            left, right, compare = right, left, lambda a, b: _OPERATORS[sign](b, a)
        if not isinstance(left, Name):
            return compare(self.number(left), self.number(right))
        if is_label(left, right, self.schema):
            return self._compare_labels(self.labels[left.name], compare, right)
        if not isinstance(right, Text | Number) or left.name in self.units:
            return compare(self.number(left), self.number(right))
        # In the column's own type, so that large integers and timestamps compare exactly.
        column = self.numbers[left.name]
        threshold = (read_date(right.value) if isinstance(right, Text) else right.value) * column.divisor
        if threshold.denominator > 1 or abs(threshold) >= 2**63:
            return compare(column.values, nearest(threshold))
        if column.wholes is None:
            return compare(column.values, int(threshold))
        return np.where(
            column.wholes != 0, compare(column.wholes, int(threshold)), compare(column.values, int(threshold))
        )

    def _compare_labels(self, labels: Labels, compare: Callable[[Any, Any], Any], other: Expression) -> Array:
        names = np.array([*labels.names, ""], object)
        if isinstance(other, Name):
            if other.name not in self.labels:
                raise other.error("Text cannot be compared with a column of numbers.")
            others = np.array([*self.labels[other.name].names, ""], object)[self.labels[other.name].codes]
            return np.asarray(compare(names[labels.codes], others), bool)
        text = other.value if isinstance(other, Text) else str(other)
        if isinstance(other, Number) and text in ("TRUE", "FALSE"):
            names = np.array([name.upper() for name in names], object)
        return np.asarray(compare(names, text), bool)[labels.codes]
