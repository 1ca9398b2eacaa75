"""A node of a curve's tape as a formula again, so that a derivative can be read."""

from fractions import Fraction

from ...wording import short_number
from ..expression import PRECEDENCE, Call, Chain, Expression, Name, Number, Unary
from .curve import Curve

_MOST_OPERATIONS = 80
_OPERATORS = {"+": "+", "-": "-", "*": "*", "chain": "*", "/": "/", "^": "^"}


def spelled(curve: Curve, output: int) -> str | None:
    """Return a node as text, or None if that would be too long to read. A node may stand in it many times."""
    found: dict[int, Expression] = {}
    sizes: dict[int, int] = {}
    for position in curve.tape.needed([output]):
        kind, operands, value = curve.tape.nodes[position]
        sizes[position] = 1 + sum(sizes[operand] for operand in operands)
        if sizes[position] > _MOST_OPERATIONS:
            return None
        if kind == "number":
            found[position] = signed_number(short_number(value))
        elif kind == "parameter":
            found[position] = Name(curve.parameters[value])
        elif kind == "column":
            found[position] = curve.inputs[value]
        else:
            found[position] = _applied(kind, [found[operand] for operand in operands])
    return str(found[output])


def signed_number(text: str) -> Expression:
    size = text.removeprefix("-")
    number = Number(Fraction(size), size)
    return number if size == text else Unary("-", number)


def _applied(kind: str, operands: list[Expression]) -> Expression:
    if kind == "negative":
        return _negated(operands[0])
    if kind == "step":
        return Chain((operands[0], signed_number("0")), (">",))
    if kind not in _OPERATORS:
        return Call(kind, tuple(operands))
    operator, (left, right) = _OPERATORS[kind], operands
    if operator in "*/" and _is_negative(right):
        return _negated(_applied(kind, [left, _negated(right)]))
    if operator == "*" and str(right) == "1":
        return left
    if operator in "+-" and _is_negative(right):
        return _applied("-" if operator == "+" else "+", [left, _negated(right)])
    if operator == "*" and _is_product(right):
        assert isinstance(right, Chain)
        return Chain((left, *right.operands), ("*", *right.operators))
    return Chain((left, right), (operator,))


def _is_product(node: Expression) -> bool:
    return isinstance(node, Chain) and PRECEDENCE[node.operators[0]] == PRECEDENCE["*"]


def _is_negative(node: Expression) -> bool:
    if isinstance(node, Chain) and _is_product(node):
        return _is_negative(node.operands[0])
    return isinstance(node, Unary) and node.operator == "-"


def _negated(node: Expression) -> Expression:
    """Return minus an expression, with the sign of a product at its front."""
    if isinstance(node, Chain) and _is_product(node):
        return Chain((_negated(node.operands[0]), *node.operands[1:]), node.operators)
    return node.operand if isinstance(node, Unary) and node.operator == "-" else Unary("-", node)
