"""Expressions computed in float64: functions, ratios and conditions."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from ..exact.algebra.rounding import nearest
from ..exact.sums.cells import Labels
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..read.table import Schema
from . import comparisons
from .expression import COMPARISONS, AtEstimate, Basis, Call, Chain, Expression, Name, Number, Text, Unary
from .units import Unit
from .uses import FUNCTIONS, is_label, listed_items, needed_names, uses

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
}


FALSE, UNKNOWN, TRUE = np.int8(0), np.int8(1), np.int8(2)
"""In this order "and" is the least of its parts and "or" the greatest, so that true-or-missing is true."""


def constant_value(node: Expression) -> Fraction:
    value = float(Scope(Schema("", ()), {}, {}).number(node))
    if not math.isfinite(value):
        raise node.error(f"{node} is not a finite number.")
    return Fraction(value)


def constant(node: Expression) -> float:
    """Return the value of something that the user typed where a number belongs."""
    if node.names():
        raise node.error("Expected a number here.")
    list(uses(node, Schema("", ())))
    return float(constant_value(node))


@dataclass(frozen=True)
class Scope:
    """The columns of a batch. What is undefined comes out as NaN or infinity, for the caller to report."""

    schema: Schema
    numbers: Mapping[str, Numbers]
    labels: Mapping[str, Labels]
    units: Mapping[str, Unit] = field(default_factory=dict)
    at_estimates: Callable[[str], Sequence[Array]] | None = None
    """Gives the columns of one role among those that depend on the estimates."""
    memo: dict[Any, Any] = field(default_factory=dict)

    def number(self, node: Expression) -> Any:
        with np.errstate(all="ignore"):
            return self.unguarded(node)

    def unguarded(self, node: Expression) -> Any:
        """Return the value of an expression, leaving the caller to choose what floating-point faults do."""
        match node:
            case Number(value):
                return np.float64(nearest(value))
            case Name(name):
                # NumPy's functions may round differently on strided arrays.
                values = np.ascontiguousarray(self.numbers[name].floats())
                unit = self.units.get(name)
                return values * nearest(unit.scale) + nearest(unit.offset) if unit else values
            case AtEstimate(role, position) if self.at_estimates:
                return self.at_estimates(role)[position]
            case Basis(_, (argument, *_)):
                return node.values(self.unguarded(argument), self.memo)
            case Call("ifelse", (condition, chosen, otherwise)):
                return np.where(self.truth(condition) == TRUE, self.unguarded(chosen), self.unguarded(otherwise))
            case Call(function, arguments) if function in FUNCTIONS:
                return FUNCTIONS[function](*map(self.unguarded, arguments))
            case Unary("+" | "-" as prefix, operand):
                return OPERATORS[prefix](0.0, self.unguarded(operand))
            case Chain(operands, operators) if operators[0] in OPERATORS:
                difference = self._whole_difference(operands[0], operands[1]) if operators[0] == "-" else None
                done = difference is not None
                result = difference if done else self.unguarded(operands[0])
                for sign, operand in zip(operators[done:], operands[1 + done :], strict=True):
                    result = OPERATORS[sign](result, self.unguarded(operand))
                return result
        return np.asarray(self.truth(node) == TRUE, np.float64)

    def _whole_difference(self, left: Expression, right: Expression) -> Array | None:
        """Return left − right taken before rounding if both are integers, such as timestamps, and otherwise None."""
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

    def truth(self, node: Expression) -> Any:
        """Return FALSE, TRUE or, where a missing value leaves it open, UNKNOWN."""
        match node:
            case Unary("not", operand):
                return TRUE - self.truth(operand)
            case Call("is.na", (argument,)):
                return TRUE * self._is_missing(argument)
            case Chain(operands, operators) if operators[0] in ("and", "or"):
                return reduce(np.minimum if operators[0] == "and" else np.maximum, map(self.truth, operands))
            case Chain(operands, operators) if operators[0] in COMPARISONS:
                return reduce(np.minimum, map(self._compared, operands, operators, operands[1:]))
        return self._unless_missing(self.number(node) != 0, node)

    def _is_missing(self, *nodes: Expression) -> Any:
        missing: Any = np.False_
        for name in (name for node in nodes for name in needed_names(node)):
            if name in self.numbers and self.numbers[name].values.dtype.kind == "f":
                missing = missing | np.isnan(self.numbers[name].values)
            if name in self.labels:
                missing = missing | (self.labels[name].codes < 0)
        return missing

    def _unless_missing(self, holds: Any, *nodes: Expression) -> Any:
        return np.where(self._is_missing(*nodes), UNKNOWN, TRUE * holds)

    def _compared(self, left: Expression, sign: str, right: Expression) -> Any:
        if sign.endswith("in"):
            found = reduce(np.maximum, (self._compared(left, "==", item) for item in listed_items(right)), FALSE)
            return found if sign == "in" else TRUE - found
        if isinstance(right, Name) and not (isinstance(left, Name) and is_label(left, right, self.schema)):
            left, sign, right = right, comparisons.MIRRORED[sign], left
        if isinstance(left, Name) and is_label(left, right, self.schema):
            return self._compared_levels(left, sign, right)
        if isinstance(left, Name) and isinstance(right, Text | Number) and left.name not in self.units:
            constant = (
                comparisons.read_moment(right.value, self.schema[left.name]) if isinstance(right, Text) else right.value
            )
            return self._unless_missing(
                comparisons.numbers_with_constant(self.numbers[left.name], sign, constant), left
            )
        return self._unless_missing(comparisons.SIGNS[sign](self.number(left), self.number(right)), left, right)

    def _compared_levels(self, left: Name, sign: str, right: Expression) -> Any:
        column, labels = self.schema[left.name], self.labels[left.name]
        if isinstance(right, Text):
            holds = comparisons.levels_with_levels(column, labels, sign, Labels(np.zeros(1, int), [right.value]))
            # A blank cell is unequal to any text.
            if sign in ("==", "!="):
                return TRUE * np.where(labels.codes < 0, (right.value == "") == (sign == "=="), holds)
        elif isinstance(right, Name) and is_label(right, left, self.schema):
            holds = comparisons.levels_with_levels(column, labels, sign, self.labels[right.name])
        else:
            holds = comparisons.levels_with_number(column, labels, sign, self.number(right))
        return self._unless_missing(holds, left, right)
