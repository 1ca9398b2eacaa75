"""An expression checked against a table: which columns it uses, and how."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from ..read.table import DAY, Kind, Schema
from ..wording import listed, quoted
from .expression import COMPARISONS, AtEstimate, Basis, Call, Chain, Expression, Name, Number, Text, Unary
from .levels import level_value

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": np.positive,
    "abs": np.abs,
    "as.numeric": np.positive,
    "asinh": np.arcsinh,
    "atan": np.arctan,
    "cos": np.cos,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "pmax": np.maximum,
    "pmin": np.minimum,
    "sin": np.sin,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "tanh": np.tanh,
}
_ARGUMENTS = {"pmax": (2, "two arguments"), "pmin": (2, "two arguments"), "ifelse": (3, "a condition and two values")}

LOGARITHMS = ("log", "log10", "log2")

_ADVICE = {
    "C": "A category cannot be used in arithmetic.",
    "i": "For fixest's i(period, treat, 5), write C(period, base=5):treat + treat.",
    "l": "For fixest's l(x), write lag(x, by=id). It counts rows, not periods.",
    "max": "For the greater of two values in each row, write pmax().",
    "min": "For the lesser of two values in each row, write pmin().",
    "offset": "An offset is added to the terms of a linear model, as in y ~ x + offset(z).",
    **{
        name: f"{name}() is a term of a linear model, and cannot be used within arithmetic."
        for name in ("bs", "cut", "ns", "poly")
    },
    **dict.fromkeys(("center", "scale"), "Here, centre and scale with numbers, as in (x - 10)/2."),
}


def uses(node: Expression, schema: Schema) -> Iterator[tuple[str, bool]]:
    """Check an expression, and yield each column in it, with whether it is read as labels."""
    match node:
        case Name(name):
            schema.position(name)
            yield name, False
        case Call("is.na", (Name(name),), ()):
            yield name, schema[name].kind is Kind.TEXT
        case Call("is.na"):
            raise node.error("is.na() takes the name of a column.")
        case Basis(_, (argument, *_)):
            yield from uses(argument, schema)
        case Call(_, arguments):
            check_call(node)
            for argument in arguments:
                yield from uses(argument, schema)
        case Chain(operands, operators) if operators[0] in COMPARISONS:
            for sign, sides in zip(operators, pairwise(operands), strict=True):
                for item in listed_items(sides[1]) if sign.endswith("in") else sides[1:]:
                    yield from _compared_uses(sides[0], sign, item, schema)
        case Chain(_, operators) if operators[0] in ("~", ":"):
            raise node.marks[0].error(f'"{operators[0]}" has no meaning in arithmetic.')
        case Chain() | Unary() | AtEstimate():
            for child in node.children():
                yield from uses(child, schema)
        case Number():
            pass
        case _:
            raise node.error("Expected a column or a number here. A column's name goes in `backticks`, not quotes.")


def check_call(call: Call) -> None:
    if call.function not in (*FUNCTIONS, *_ARGUMENTS):
        known = (
            f"There is no function {call.function}(). There are {listed([*FUNCTIONS, 'ifelse', 'is.na'], 30)}; and as "
            "terms, C, poly, bs, ns, cut, scale, center, lag, diff and offset."
        )
        raise call.error(_ADVICE.get(call.function, known))
    count, wanted = _ARGUMENTS.get(call.function, (1, "one argument"))
    if len(call.arguments) != count or call.keywords:
        raise call.error(f"{call.function}() takes {wanted}.")


def needed_names(node: Expression) -> list[str]:
    """Return the columns without which an expression has no value: all but those that is.na() asks about."""
    if isinstance(node, Call) and node.function == "is.na":
        return []
    if isinstance(node, Call) and node.function == "ifelse":
        asked = set(node.arguments[0].names()) - set(needed_names(node.arguments[0]))
        return [name for child in node.children() for name in needed_names(child) if name not in asked]
    return (
        [node.name] if isinstance(node, Name) else [name for child in node.children() for name in needed_names(child)]
    )


def is_condition(node: Expression) -> bool:
    match node:
        case Chain(_, (operator, *_)) | Unary(operator) | Call(operator):
            return operator in (*COMPARISONS, "and", "or", "not", "is.na")
    return False


def listed_items(node: Expression) -> tuple[Expression, ...]:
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
            and is_label(side, other, schema)
            and sign[0] in "<>"
        ):
            raise other.error(f"{side} holds numbers. Write the number without quotes.")
        if isinstance(side, Name) and is_label(side, other, schema):
            yield side.name, True
        elif not isinstance(side, Text) or not isinstance(other, Name):
            yield from uses(side, schema)


def is_label(side: Name, other: Expression, schema: Schema) -> bool:
    """Return whether a column is read as levels in order to be compared with something."""
    column = schema[side.name]
    if column.kind is not Kind.TEXT:
        return isinstance(other, Text) and column.kind is not Kind.DATE and column.unit != DAY
    # Declared levels that are all words can be compared with a number only through their codes, if they have any.
    return not (isinstance(other, Number) and column.levels and all(map(math.isnan, map(level_value, column.levels))))
