"""Expressions computed in float64: functions, ratios and conditions."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from ..data.table import Kind, Schema
from ..errors import ModelError
from ..exact.cells import Labels
from ..exact.numbers import Numbers
from ..exact.plan import Array
from ..exact.rounding import nearest
from ..wording import listed, quoted
from .expression import COMPARISONS, Call, Chain, Expression, Name, Number, Text, Unary
from .units import Unit

FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "I": np.positive,
    "abs": np.abs,
    "cos": np.cos,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sin": np.sin,
    "sqrt": np.sqrt,
    "tan": np.tan,
}
LOGARITHMS = ("log", "log10", "log2")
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
_ADVICE = {
    "C": "A category cannot be used in arithmetic.",
    "offset": "Subtract an offset from the response instead, as in I(y - z) ~ x.",
    "scale": "Centre and scale with numbers instead, as in I((x - 10)/2).",
}


def uses(node: Expression, schema: Schema) -> Iterator[tuple[str, bool]]:
    """Check an expression, and yield each column in it, with whether it is read as labels."""
    match node:
        case Name(name):
            if not schema.matches(name) and name == "pi":
                raise node.error('There is no column "pi". For the number, write np.pi.')
            schema.position(name)
            yield name, False
        case Call(function, arguments, keywords):
            if function not in FUNCTIONS:
                known = f"There is no function {function}(). There are {listed(list(FUNCTIONS), 20)}."
                raise node.error(_ADVICE.get(function, known))
            if len(arguments) != 1 or keywords:
                raise node.error(f"{function}() takes one argument.")
            yield from uses(arguments[0], schema)
        case Chain(operands, operators) if operators[0] in COMPARISONS:
            for sign, sides in zip(operators, pairwise(operands), strict=True):
                for item in _items(sides[1]) if sign.endswith("in") else sides[1:]:
                    yield from _compared_uses(sides[0], sign, item, schema)
        case Chain(_, operators) if operators[0] in ("~", ":"):
            raise node.marks[0].error(f'"{operators[0]}" has no meaning in arithmetic.')
        case Chain() | Unary():
            for child in node.children():
                yield from uses(child, schema)
        case Number():
            pass
        case _:
            raise node.error("Expected a column or a number here. A column's name goes in `backticks`, not quotes.")


def _items(node: Expression) -> tuple[Expression, ...]:
    return node.arguments if isinstance(node, Call) and node.function == "c" else (node,)


def _compared_uses(left: Expression, sign: str, right: Expression, schema: Schema) -> Iterator[tuple[str, bool]]:
    for side, other in ((left, right), (right, left)):
        if (
            isinstance(side, Name)
            and isinstance(other, Name)
            and not schema.matches(other.name)
            and schema[side.name].kind is Kind.TEXT
        ):
            raise other.error(f"There is no column {quoted(other.name)}. If it is a value, put it in quotes.")
        if (
            isinstance(side, Name)
            and schema[side.name].kind is Kind.DATE
            and isinstance(other, Chain)
            and not other.names()
        ):
            raise other.error("Put a date in quotes, or it is read as arithmetic.")
        if (
            isinstance(side, Name)
            and schema[side.name].kind is Kind.NUMBER
            and isinstance(other, Text)
            and sign[0] in "<>"
        ):
            raise other.error(f"{side} holds numbers. Write the number without quotes.")
        if isinstance(side, Name) and _is_label(side, other, schema):
            yield side.name, True
        elif not isinstance(side, Text) or not isinstance(other, Name):
            yield from uses(side, schema)


def _is_label(side: Name, other: Expression, schema: Schema) -> bool:
    kind = schema[side.name].kind
    return kind is Kind.TEXT or (isinstance(other, Text) and kind is not Kind.DATE)


def constant_value(node: Expression) -> Fraction:
    value = float(Scope(Schema("", ()), {}, {}).number(node))
    if not math.isfinite(value):
        raise node.error(f"{node} is not a finite number.")
    return Fraction(value)


def read_date(text: str) -> Fraction:
    """A date typed on its own, in days since 1970."""
    from ..data.memory import MemoryTable
    from ..data.table import Reading, Request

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
                        found = np.any([self._compare(left, "==", item) for item in _items(right)], axis=0)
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
        if _is_label(left, right, self.schema):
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
